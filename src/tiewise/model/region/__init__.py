"""The part of the sample space that constraints leave free."""

from tiewise.model.region.free_couples import RELEASED, Region

__all__ = ["RELEASED", "Region"]
