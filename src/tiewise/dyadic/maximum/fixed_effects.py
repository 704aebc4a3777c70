"""p1 and j1: exact maximum likelihood, with a fixed effect for each sender and receiver or without.

The models are those of Holland and Leinhardt (1981) and Zijlstra (2017). Newton's method maximises the
log-likelihood less a vanishing ridge, which shows the infinite estimates (`separation`). A few effects are
held at 0 to identify the rest, and afterwards all are moved to sum to 0 (`centring`). The covariance is the
inverse of the information, and the intervals allow for the bias of order 1 / n (`bias`).
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.likelihood.design import RHO, Design
from tiewise.dyadic.likelihood.information import Penalty
from tiewise.dyadic.likelihood.newton import Mode, find_mode
from tiewise.dyadic.maximum.bias import bias_notes, finite_score_bias, lone_tie_bias
from tiewise.dyadic.maximum.centring import Centring
from tiewise.dyadic.maximum.separation import Directions, limit_notes, ridges_for, undetermined
from tiewise.dyadic.maximum.unseen import from_average, unseen_effects
from tiewise.errors import ConvergenceError
from tiewise.model.actors.variances import RECEIVER, SENDER
from tiewise.model.estimate import Estimate, Likelihood, Limit
from tiewise.running import Run

_STEP_RIDGE = 0.03
"""Small beside the information of even one tie, yet it keeps a step from undoing an infinite estimate."""
_HELD = 1e6
"""A precision that keeps an effect where it is."""
_TOLERANCE_PER_RIDGE = 1e-4
"""Along an infinite direction the information is of the ridge's order, so the tolerance must be too."""
_INFINITE_DRIFT = 0.01
"""An undetermined effect that a weaker ridge would move by more is infinite; otherwise it is unknown."""
_LEAST_ERROR = 1e-4
"""An effect with a smaller standard error is an anchor with nothing finite beside it: 0 by convention."""
_KINKED_ODDS = 1e7
"""An odds ratio above this is taken for infinite reciprocity."""
_KINK_NOTE = "With infinite reciprocity the likelihood has corners, so the standard errors are only rough."
_KINK_ADVICE = "Use j2, whose priors keep reciprocity finite."


def _anchors(design: Design) -> Ints:
    """The best-determined receiver effect of each group, and one sender effect. They are held at 0."""
    if not len(design.kind):
        return np.zeros(0, int)
    balance = np.minimum(*design.tie_counts())
    # One actor holds both where it can, so that they lie in one piece of a network that falls apart.
    merit = np.repeat(np.minimum(balance[::2], balance[1::2]), 2) * (balance.max() + 1) + balance
    senders, receivers = (np.where(design.kind == kind, merit, -1) for kind in (SENDER, RECEIVER))
    return np.array([senders.argmax(), *(group.start + receivers[group].argmax() for group in design.groups)])


def fixed_penalty(design: Design, ridge: float) -> Penalty:
    """The ridge, the anchors that make the effects identifiable, and the hold on those that are unseen."""
    count, diagonal = design.coefficients, np.full(len(design.kind), ridge)
    diagonal[_anchors(design)] = 1.0
    return Penalty(
        ridge * np.eye(count), np.zeros(count), diagonal, np.zeros_like(diagonal), from_average(design)
    )


def finite_penalty(design: Design, finite: Bools) -> Penalty:
    """For steps away from a maximum: it holds the effects that are not `finite`, and bounds the rest."""
    penalty = fixed_penalty(design, _STEP_RIDGE)
    return replace(penalty, diagonal=np.where(finite, penalty.diagonal, _HELD), contrasts={})


def _kinked(design: Design, mode: Mode) -> bool:
    """As reciprocity grows, the j family's mutual cell tends to the smaller of its two margins."""
    return design.marginal and bool(design.odds(mode.parameters)[RHO].max() > _KINKED_ODDS)


def _ridge_mode(design: Design, coefficients: Coefficients, run: Run) -> tuple[Mode, float]:
    """The maximum under the weakest ridge at which one is found, and that ridge."""
    found, parameters = None, design.start(np.zeros(design.coefficients))
    for ridge in ridges_for(design):
        try:
            mode = find_mode(
                design, fixed_penalty(design, ridge), parameters, run, tolerance=_TOLERANCE_PER_RIDGE * ridge
            )
        except np.linalg.LinAlgError:
            break  # Rounding has swamped the ridge.
        parameters = mode.parameters
        if mode.converged:
            found = mode, ridge
        if not mode.converged or _kinked(design, mode):
            break
    if found is None:
        reached = coefficients.report @ parameters[: design.coefficients]
        raise ConvergenceError(
            "The likelihood has no maximum that can be found: the model nearly determines every tie. "
            "Use fewer predictors, or the posterior of p2 or j2, whose priors keep the estimates finite.",
            dict(zip(coefficients.names, reached.tolist(), strict=True)),
        )
    return found


def separation(
    design: Design, coefficients: Coefficients, run: Run
) -> tuple[Floats, Directions, Limit | None]:
    """The maximum without effects, and what is infinite there; so it is with random effects too."""
    mode, ridge = _ridge_mode(design.without_effects(), coefficients, run)
    directions = Directions.of(mode.factor.solve(np.eye(design.coefficients)), ridge)
    return (
        mode.parameters,
        directions,
        directions.limit(coefficients, ridge * mode.factor.solve(mode.parameters)),
    )


def fit_fixed(design: Design, coefficients: Coefficients, observations: int, run: Run) -> Estimate:
    (mode, ridge), count = _ridge_mode(design, coefficients, run), design.coefficients
    factor = mode.factor
    covariance = factor.solve(np.eye(design.size, count))[:count]
    inverse = factor.inverse()
    given_coefficients = inverse[design.address + np.arange(len(design.kind))]
    unseen = unseen_effects(design)
    finite = ~unseen & ~undetermined(
        given_coefficients + np.sum(factor.response @ covariance * factor.response, 1), ridge
    )
    centred = Centring(design, finite)
    values, drift = centred(np.column_stack([mode.parameters, ridge * factor.solve(mode.parameters)])).T
    with_centred = centred.covariance_with_coefficients(factor)
    directions = Directions.of(with_centred[:count], ridge)
    limit, root = directions.limit(coefficients, drift[:count]), coefficients.report @ directions.finite
    errors = np.sqrt(np.maximum(centred.variances(factor, given_coefficients, covariance), 0))
    limits = np.where(np.abs(drift[count:]) > _INFINITE_DRIFT, np.copysign(np.inf, drift[count:]), np.nan)
    limits[unseen] = np.nan
    finite &= errors > _LEAST_ERROR
    free = design.size - int(unseen.sum()) - (len(design.groups) + 1 if design.groups else 0)
    axes = with_centred @ directions.finite / np.sum(directions.finite**2, axis=0)
    reported = coefficients.report @ values[:count]
    notes, biases = limit_notes(coefficients.names, limit), {}
    if kinked := _kinked(design, mode):
        notes += (_KINK_NOTE,)
    elif len(design.kind):
        bias = -root @ (finite_score_bias(design, mode.parameters, inverse, finite, run) @ axes)
        bias[0] += centred.to_density[:, 0] @ lone_tie_bias(design)
        notes += bias_notes(coefficients.names, reported - bias, limit)
        biases["bias"] = bias
    return Estimate(
        names=coefficients.names,
        labels=coefficients.labels,
        values=reported,
        covariance=root @ root.T,
        mc_error=np.zeros(count),
        method="exact",
        description="exact maximum likelihood",
        limit=limit,
        likelihood=Likelihood(mode.log_likelihood, 0.0, free, observations),
        notes=notes,
        advice=(_KINK_ADVICE,) if kinked else (),
        arrays={
            "parameters": values[None, None],
            "effects": np.where(finite, values[count:], limits),
            "effect_errors": np.where(finite, errors, np.nan),
            "error_axes": axes,
            **biases,
        },
    )
