"""The log-density of the posterior, compiled.

The effects' covariance is held as a *spread*: the log SD of each kind of effect, a receiver effect's
being conditional on the sender effect; and last, the slope of that regression.

Huang and Wand's (2013) prior for a covariance S of p effects, with freedom v and scales A, is an inverse
Wishart with v + p - 1 degrees of freedom and the scale 2 v diag(1 / a), mixed over
a[k] ~ inverse gamma(1/2, 1 / A[k]^2). Its density is proportional to

    |S|^(-(v + 2p) / 2) * product over k of (v inverse(S)[k, k] + 1 / A[k]^2)^(-(v + p) / 2).

Each SD is then half-t(v, A[k]), and with v = 2 the correlation is uniform. For p = 1 it is the half-t.
"""

import math
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Array, Floats, Ints
from tiewise.compiling import callee
from tiewise.dyadic.likelihood.design import (
    FIRST_DENSITY,
    FIRST_MU,
    FIRST_RECEIVER,
    FIRST_SENDER,
    RECIPROCITY,
    RHO,
    SECOND_DENSITY,
    SECOND_MU,
    SECOND_RECEIVER,
    SECOND_SENDER,
    credit_levels,
)
from tiewise.dyadic.likelihood.dyad_outcomes import score_in_place
from tiewise.model.actors.variances import GROUP_DENSITY, GROUP_RECIPROCITY, KINDS, RECEIVER, SENDER

KIND_COUNT = len(KINDS)
SLOPE = KIND_COUNT
"""The slope's place in a spread, after the kinds."""
SPREAD_SIZE = KIND_COUNT + 1
_SMALLEST_PRODUCT = 1e-100
"""Probabilities are multiplied, which saves their logarithms, until they are this near to underflow."""
_PROBABILITY = 3
"""The row of `work` after the three scores."""
CHUNK = 520
"""Dyads scored at a time: they stay in the first cache, and rows do not share its sets. A multiple of 4."""


class CompiledData(NamedTuple):
    """The fields of a `Design` that the likelihood needs, and room to work."""

    marginal: bool
    levels: Array
    outcomes: Array
    fixed: Floats
    effect: Ints
    by_level: Floats
    """Two rows: odds and scores."""
    work: Floats


class CompiledPrior(NamedTuple):
    kind: Ints
    counts: Ints
    standardise: Floats
    """Rows that turn the coefficients, with a last entry of 1, into standard t variables."""
    freedom: Floats
    """Of each of those; infinite for a normal."""
    spread_freedom: Floats
    spread_scale: Floats
    """By kind of effect."""
    wishart: bool
    """Whether sender and receiver effects have an inverse Wishart prior, rather than Huang and Wand's."""


def covariance_of(spread: Floats) -> Floats:
    """Among the four kinds of effect, for any array of spreads."""
    root = np.exp(spread[..., :KIND_COUNT, None]) * np.eye(KIND_COUNT)
    root[..., RECEIVER, SENDER] = spread[..., SLOPE] * root[..., SENDER, SENDER]
    return np.asarray(root @ np.swapaxes(root, -1, -2))


@callee
def log_likelihood(data: CompiledData, parameters: Floats, gradient: Floats) -> float:
    """Fills `gradient`. Gathering, scoring and scattering are apart so that the scoring vectorises."""
    marginal, levels, outcomes, fixed, effect, by_level, work = data
    odds, scores, coefficients = by_level[0], by_level[1], fixed.shape[1]
    for level in range(len(effect)):
        value = parameters[coefficients + effect[level]] if effect[level] >= 0 else 0.0
        for c in range(coefficients):
            value += fixed[level, c] * parameters[c]
        odds[level], scores[level] = math.exp(value), 0.0
    total, product = 0.0, 1.0
    for start in range(0, len(outcomes), CHUNK):
        count = min(CHUNK, len(outcomes) - start)
        for k in range(count):
            d = np.uint64(start + k)
            first = odds[levels[FIRST_SENDER, d]] * odds[levels[FIRST_RECEIVER, d]]
            work[FIRST_MU, k] = first * odds[levels[FIRST_DENSITY, d]]
            second = odds[levels[SECOND_SENDER, d]] * odds[levels[SECOND_RECEIVER, d]]
            work[SECOND_MU, k] = second * odds[levels[SECOND_DENSITY, d]]
            work[RHO, k] = odds[levels[RECIPROCITY, d]]
        score_in_place(marginal, work, outcomes[start : start + count])
        credit_levels(levels, start, count, work, scores)
        # Four at a time, since each product must wait for the one before it.
        cells = work[_PROBABILITY]
        for k in range(count, min(count + 3, CHUNK)):
            cells[k] = 1.0
        for k in range(0, count, 4):
            product *= (cells[k] * cells[k + 1]) * (cells[k + 2] * cells[k + 3])
            if product < _SMALLEST_PRODUCT:
                total, product = total + math.log(product), 1.0
    for k in range(len(gradient)):
        gradient[k] = 0.0
    for level in range(len(effect)):
        score = scores[level]
        if effect[level] >= 0:
            gradient[coefficients + effect[level]] += score
        for c in range(coefficients):
            gradient[c] += fixed[level, c] * score
    return total + math.log(product)


@callee
def coefficient_prior(prior: CompiledPrior, parameters: Floats, gradient: Floats) -> float:
    """Adds to `gradient`."""
    rows, count, total = prior.standardise, len(prior.freedom), 0.0
    for k in range(count):
        value, freedom = rows[k, count], prior.freedom[k]
        for c in range(count):
            value += rows[k, c] * parameters[c]
        ratio = value * value / freedom
        total -= value * value / 2 if freedom == math.inf else (freedom + 1) / 2 * math.log1p(ratio)
        for c in range(count):
            gradient[c] -= rows[k, c] * value * (1 + 1 / freedom) / (1 + ratio)
    return total


@callee
def precisions(spread: Floats) -> tuple[float, float, float, float]:
    return (
        math.exp(-2 * spread[SENDER]),
        math.exp(-2 * spread[RECEIVER]),
        math.exp(-2 * spread[GROUP_DENSITY]),
        math.exp(-2 * spread[GROUP_RECIPROCITY]),
    )


@callee
def effect_prior(kind: Ints, spread: Floats, parameters: Floats, gradient: Floats) -> float:
    """The exponent of the effects' normal density. Adds to `gradient`."""
    first, precision, total = len(parameters) - len(kind), precisions(spread), 0.0
    for e in range(len(kind)):
        k = first + e
        slope = spread[SLOPE] if kind[e] == RECEIVER else 0.0
        residual = parameters[k] - slope * parameters[k - 1]
        weighted = residual * precision[kind[e]]
        total -= residual * weighted
        gradient[k] -= weighted
        gradient[k - 1] += slope * weighted
    return total / 2


@callee
def is_paired(prior: CompiledPrior, kind: int) -> bool:
    """Whether this kind of effect is one of a correlated pair, sender and receiver."""
    return bool(kind <= RECEIVER and prior.counts[RECEIVER] > 0)


@callee
def inverse_diagonal(spread: Floats) -> tuple[float, float, float, float]:
    """The diagonal of the inverse of the covariance."""
    sender, receiver, density, reciprocity = precisions(spread)
    return sender + spread[SLOPE] * spread[SLOPE] * receiver, receiver, density, reciprocity


@callee
def conditional_freedom(prior: CompiledPrior, kind: int) -> float:
    """The power of this kind's SD in the inverse Wishart's density of the spread, negated."""
    freedom = float(prior.spread_freedom[kind])
    if not is_paired(prior, kind):
        return freedom
    wishart_freedom = freedom if prior.wishart else freedom + 1
    return wishart_freedom + 1 if kind == RECEIVER else wishart_freedom - 1


@callee
def spread_prior(prior: CompiledPrior, spread: Floats) -> float:
    """The spread's log-density, with the normalising constant of the effects' density."""
    inverse, total = inverse_diagonal(spread), 0.0
    for kind in range(KIND_COUNT):
        freedom, scale, count = prior.spread_freedom[kind], prior.spread_scale[kind], prior.counts[kind]
        if count == 0:
            continue
        total -= (count + conditional_freedom(prior, kind)) * spread[kind]
        if prior.wishart and is_paired(prior, kind):
            total -= scale * inverse[kind] / 2
        else:
            dimensions = 2 if is_paired(prior, kind) else 1
            total -= (freedom + dimensions) / 2 * math.log(freedom * inverse[kind] + 1 / (scale * scale))
    return total
