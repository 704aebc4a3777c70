"""Choose the estimator for a bound model, and add what every summary must say."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import cast

import numpy as np
from numba import config
from threadpoolctl import threadpool_limits

from tiewise.dyadic.binding.initial_conditions import InitialConditions
from tiewise.dyadic.maximum.collinearity import require_distinct
from tiewise.dyadic.maximum.fixed_effects import fit_fixed, separation
from tiewise.dyadic.maximum.laplace import fit_laplace
from tiewise.dyadic.model import DyadicModel
from tiewise.dyadic.posterior.estimator import fit_posterior
from tiewise.dyadic.posterior.priors import require_near_zero
from tiewise.errors import ConvergenceError, listing
from tiewise.model.estimate import Estimate
from tiewise.running import OutOfTime, Run

_INITIAL_NOTE = (
    "The actors' effects may depend on their degrees at the first wave (Wooldridge 2005), so that lasting "
    "differences between actors are not taken for an effect of earlier ties. The variances include that part."
)
_LARGE_BLOCK = 1500
"""Effects in one group, from which their Cholesky factor is given several threads."""
_ROUNDING = 1e-6
"""A coefficient with a smaller part in a unit direction has none."""


def _effect_notes(model: DyadicModel, estimate: Estimate) -> tuple[str, ...]:
    values = estimate.arrays["effects"]
    if np.isfinite(values).all():
        return ()
    table, notes = model.effect_names(), []
    for effect, does in (("sender", "sends"), ("receiver", "receives")):
        cases = {
            f"is -∞ for {{}}, as for any actor who {does} no tie": values == -np.inf,
            f"is +∞ for {{}}, as for any actor who {does} every possible tie": values == np.inf,
            "cannot be estimated for {}": np.isnan(values),
        }
        for words, holds in cases.items():
            if len(actors := table["actor"][holds & (table["effect"] == effect)]):
                notes.append(f"The {effect} effect {words.format(listing(actors))}.")
    return (*notes, "The finite effects sum to zero, and density holds for their actors.")


def _prior_notes(model: DyadicModel, run: Run) -> tuple[str, ...]:
    """A prior hides separation behind a finite estimate, so say where it does."""
    try:
        limit = separation(model.design, model.coefficients, run)[2]
    except ConvergenceError:
        return ("The predictors nearly determine every tie, so the estimates depend heavily on the priors.",)
    if limit is None:
        return ()
    names = np.array(model.coefficients.all_names)[np.abs(limit.undetermined).max(axis=1) > _ROUNDING]
    return (
        f"The data alone give no finite estimate of {listing(names)}, because some outcome of a dyad never "
        "occurs where the predictors single it out. How far from 0 they lie comes from the priors.",
    )


def _model_notes(model: DyadicModel) -> Iterator[str]:
    if model.specification.center and model.specification.texts:
        yield "Predictors are centred, so the intercepts hold at their means."
    if model.left_out:
        yield f"Dyads left out because a predictor needs an unobserved earlier tie: {model.left_out:,}."


def _linear_algebra(model: DyadicModel, run: Run) -> AbstractContextManager[object]:
    """A run holds linear algebra to one thread, which suits all but the blocks of very large groups."""
    if np.diff(model.design.starts).max(initial=0) <= _LARGE_BLOCK:
        return nullcontext()
    threads = config.NUMBA_DEFAULT_NUM_THREADS if run.n_jobs == -1 else run.n_jobs
    return cast(AbstractContextManager[object], threadpool_limits(threads, "blas"))


def _maximum(
    model: DyadicModel, initial: InitialConditions | None, start: Mapping[str, float], run: Run
) -> Estimate:
    with _linear_algebra(model, run):
        if model.specification.random:
            return fit_laplace(model, initial, start, run)
        return fit_fixed(model.design, model.coefficients, model.observations, run)


def fit(
    model: DyadicModel, method: str, start: Mapping[str, float], chains: int, ess: int, seed: int, run: Run
) -> Estimate:
    """`method` is `exact`, `laplace` or `mcmc`; `chains`, `ess` and `seed` serve the last."""
    try:
        require_distinct(model, run)
        initial = InitialConditions.of(model, run)
        if method == "mcmc":
            require_near_zero(model.coefficients, model.specification.priors)
            priors, notes = model.priors, _prior_notes(model, run)
            estimate = fit_posterior(model, initial, priors, start, chains, ess, seed, run)
        else:
            estimate = _maximum(model, initial, start, run)
            notes = _effect_notes(model, estimate)
    except np.linalg.LinAlgError:
        raise ConvergenceError(
            "The model nearly determines every tie, which leaves its estimates without a scale. Use fewer "
            'predictors, or p2 or j2 with method="mcmc" and moderate priors.'
        ) from None
    except OutOfTime:
        raise ConvergenceError("max_time ran out before there was an estimate. Allow more.") from None
    if initial:
        notes += (_INITIAL_NOTE,)
        estimate = replace(estimate, arrays={**estimate.arrays, "loading_count": np.array([initial.count])})
    return replace(estimate, notes=(*estimate.notes, *notes, *_model_notes(model)))
