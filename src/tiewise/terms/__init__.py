"""How a term is bound to data. Importing a file of `library` registers its terms."""

from tiewise.terms.library import (  # noqa: F401
    attributes,
    combinations,
    configurations,
    covariates,
    degrees,
    group_models,
    interactions,
    mixing,
    neighbours,
    operators,
    other_networks,
    ratios,
    shared_partners,
    subgraphs,
    triads,
    two_mode,
)
from tiewise.terms.registry import REGISTRY, Definition
from tiewise.terms.valued import projection  # noqa: F401

__all__ = ["REGISTRY", "Definition"]
