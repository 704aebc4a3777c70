"""How a term is bound to data. Importing a file of `library` registers its terms."""

from tiewise.terms.library import (  # noqa: F401
    attributes,
    configurations,
    covariates,
    degrees,
    interactions,
    mixing,
    operators,
    shared_partners,
    triads,
    two_mode,
)
from tiewise.terms.registry import REGISTRY, Definition

__all__ = ["REGISTRY", "Definition"]
