"""Predictors that the observed ties cannot tell apart, from each other or from fixed effects.

With a weight of 1 on each observed tie, the information is the cross-product X'X of the standardised
predictors. Once fixed effects have taken their share, an eigenvalue of 0 marks a combination of
coefficients that changes no observed tie's probability.
"""

import numpy as np

from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED
from tiewise.dyadic.likelihood.information import Information, InformationFactor, unit_weights
from tiewise.dyadic.maximum.fixed_effects import fixed_penalty
from tiewise.errors import FormulaError, listing
from tiewise.running import Run

_RIDGE = 1e-9
"""It lets an effect with no observed tie be factorised, and is far below `_NEGLIGIBLE`."""
_NEGLIGIBLE = 1e-4
"""For an eigenvalue, to which one tie adds about 1, and for a coefficient's part in a unit eigenvector."""


def require_distinct(model: Regression, run: Run) -> None:
    run.check()
    design = model.design.without_effects() if model.specification.random else model.design
    weights = unit_weights(model.dyads.states < UNOBSERVED)
    factor = InformationFactor(Information(design, weights, run), fixed_penalty(design, _RIDGE), run)
    sizes, axes = np.linalg.eigh(factor.profile)
    if sizes[0] > _NEGLIGIBLE:
        return
    names = np.array(model.coefficients.names)[np.abs(axes[:, 0]) > _NEGLIGIBLE].tolist()
    slopes = [name for name in names if name not in ("density", "reciprocity")]
    if not slopes:
        raise FormulaError(
            f"Too few ties were observed to estimate {listing(names)}. Check missing= and impossible=."
        )
    cause = "is the same for all observed pairs" if len(slopes) == 1 else "coincide on the observed pairs"
    if len(design.kind):
        raise FormulaError(
            f"{listing(slopes)} {cause}, once each actor has its own effects. "
            "Use p2 or j2, or actor_effects=False; or else leave one term out."
        )
    raise FormulaError(f"{listing(slopes)} {cause}, so leave one term out.")
