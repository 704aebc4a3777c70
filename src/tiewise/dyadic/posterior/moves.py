"""One Markov chain on the posterior of the parameters x and the spread s. An iteration makes three moves.

At each spread the preconditioner is a normal distribution with a mean m(s) and a root C(s) of its
covariance. The *whitened* parameters w are those with x = m(s) + C(s) w.

1. Gibbs: the spread is drawn given the effects, which mixes well where the data pin the effects down.
2. Metropolis-Hastings: a spread s' is proposed with w held, which mixes well where they do not. It is
   accepted with the probability p(x', s') |C(s')| q(s | s') / (p(x, s) |C(s)| q(s' | s)), or 1 if less.
3. Hamiltonian Monte Carlo moves w. Its standard normal share of the dynamics is an exact rotation
   (Shahbaba et al. 2014), so two or three gradients reach a nearly independent point. The end is accepted
   with the probability exp(-change in energy), or 1 if less.
"""

import math
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import callee, compiled
from tiewise.dyadic.posterior.gibbs import draw_spread, draw_tilts
from tiewise.dyadic.posterior.log_density import (
    SLOPE,
    CompiledData,
    CompiledPrior,
    coefficient_prior,
    effect_prior,
    log_likelihood,
    precisions,
    spread_prior,
)
from tiewise.dyadic.posterior.preconditioner import Preconditioner
from tiewise.dyadic.posterior.tree_cholesky import colour, factorise, whiten, whiten_gradient
from tiewise.dyadic.posterior.variance_proposals import SpreadProposal, propose
from tiewise.model.actors.variances import RECEIVER

_ACCEPTANCE = 0.85
"""Of Hamiltonian moves. Warm-up tunes the step toward it."""
_SHORTEST_STEP, _LONGEST_STEP = 0.02, 2.0
"""Angles of rotation. They keep a move between 1 and a few hundred gradients."""
_LEAST_TURN, _TURN_RANGE = 1.6, 0.6
"""A move's whole angle is uniform, and a little over the quarter turn after which a normal variable is
independent. The worst directions are wider than the preconditioner, and so turn more slowly."""
_SHORT_STEP_SHARE, _SHORT_STEP_DIVISOR = 0.05, 3
"""Now and then a much shorter step frees a chain from a place where the preconditioner is too wide."""
_LOCAL_IN_WARM_UP, _LOCAL_AFTERWARDS = 0.6, 0.2
"""The share of proposed spreads that are a random walk. It is larger while their t is yet to be fitted."""

_ACCEPT_SPREAD, _TURN, _SHORTEN, _ACCEPT_PATH, _LOCAL = range(5)
"""What each of an iteration's uniform numbers decides."""
UNIFORMS = 5


class Noise(NamedTuple):
    """The random numbers of some iterations, a row each."""

    momenta: Floats
    normals: Floats
    """One per group, then one for the slope."""
    gammas: Floats
    uniforms: Floats
    proposals: Floats
    """Draws of the `SpreadProposal`."""


# A point is a matrix with these rows.
_PARAMETERS, _SCORES, _WHITE, _FORCE, _SHIFT = range(5)
_POINT_ROWS = 5


@callee
def _copy(source: Floats, destination: Floats) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@callee
def _renew(
    prior: CompiledPrior, preconditioner: Preconditioner, spread: Floats, rows: Floats, shift: Floats
) -> float:
    """Factorise the preconditioner at this spread and find its whitened mean. Returns the spread's terms."""
    for k in range(len(rows)):
        for e in range(rows.shape[1]):
            rows[k, e] = preconditioner.rows[k, e]
    first, precision = len(rows) - len(prior.kind), precisions(spread)
    for e in range(len(prior.kind)):
        k, own = first + e, precision[prior.kind[e]]
        depth = np.int64(preconditioner.depth[k])
        rows[k, depth] += own
        if prior.kind[e] == RECEIVER:
            rows[k, depth - 1] -= spread[SLOPE] * own
            rows[k - 1, depth - 1] += spread[SLOPE] * spread[SLOPE] * own
    volume = factorise(rows, preconditioner.path, preconditioner.depth)
    _copy(preconditioner.gradient, shift)
    effect_prior(prior.kind, spread, preconditioner.centre, shift)
    whiten_gradient(rows, preconditioner.path, preconditioner.depth, shift)
    return volume + spread_prior(prior, spread)


@callee
def _place(data: CompiledData, preconditioner: Preconditioner, rows: Floats, point: Floats) -> float:
    """From the whitened parameters to the parameters, their scores and the log-likelihood."""
    parameters = point[_PARAMETERS]
    for k in range(len(parameters)):
        parameters[k] = point[_WHITE, k] + point[_SHIFT, k]
    colour(rows, preconditioner.path, preconditioner.depth, parameters)
    for k in range(len(parameters)):
        parameters[k] += preconditioner.centre[k]
    return log_likelihood(data, parameters, point[_SCORES])


@callee
def _weigh(
    prior: CompiledPrior, preconditioner: Preconditioner, spread: Floats, rows: Floats, point: Floats
) -> float:
    """The parameters' log-prior. Fills the force: the gradient that the preconditioner leaves unexplained."""
    parameters, force = point[_PARAMETERS], point[_FORCE]
    _copy(point[_SCORES], force)
    total = coefficient_prior(prior, parameters, force) + effect_prior(prior.kind, spread, parameters, force)
    whiten_gradient(rows, preconditioner.path, preconditioner.depth, force)
    for k in range(len(force)):
        force[k] += point[_WHITE, k]
    return total


@compiled
def advance(
    data: CompiledData,
    prior: CompiledPrior,
    starts: Ints,
    preconditioner: Preconditioner,
    proposal: SpreadProposal,
    noise: Noise,
    step: float,
    gain: float,
    states: Floats,
    gradient_sum: Floats,
) -> float:
    """Fill each row of `states`, parameters then spread, from the row before it.

    Returns the step, which adapts at the rate `gain`. While it does, `gradient_sum` adds up each state's
    gradient of the likelihood and the coefficients' prior.
    """
    size = len(preconditioner.centre)
    here, there = np.empty((_POINT_ROWS, size)), np.empty((_POINT_ROWS, size))
    rows, other_rows = np.empty(preconditioner.rows.shape), np.empty(preconditioner.rows.shape)
    _copy(states[0, :size], here[_PARAMETERS])
    likelihood = log_likelihood(data, here[_PARAMETERS], here[_SCORES])
    for t in range(len(states) - 1):
        spread, uniforms = states[t + 1, size:], noise.uniforms[t]
        _copy(states[t, size:], spread)
        draw_tilts(prior.kind, starts, here[_PARAMETERS], spread, noise.normals[t])
        draw_spread(prior, here[_PARAMETERS], spread, noise.gammas[t], noise.normals[t, -1])
        own = _renew(prior, preconditioner, spread, rows, here[_SHIFT])
        for k in range(size):
            here[_WHITE, k] = here[_PARAMETERS, k] - preconditioner.centre[k]
        whiten(rows, preconditioner.path, preconditioner.depth, here[_WHITE])
        for k in range(size):
            there[_WHITE, k] = here[_WHITE, k] = here[_WHITE, k] - here[_SHIFT, k]
        density = likelihood + _weigh(prior, preconditioner, spread, rows, here)

        proposed, local = (
            noise.proposals[t],
            uniforms[_LOCAL] < (_LOCAL_IN_WARM_UP if gain > 0 else _LOCAL_AFTERWARDS),
        )
        correction = propose(proposal, spread, proposed, local)
        new_own = _renew(prior, preconditioner, proposed, other_rows, there[_SHIFT])
        new_likelihood = _place(data, preconditioner, other_rows, there)
        new_density = new_likelihood + _weigh(prior, preconditioner, proposed, other_rows, there)
        if math.log(uniforms[_ACCEPT_SPREAD]) < new_density + new_own - density - own + correction < math.inf:
            here, there, rows, other_rows = there, here, other_rows, rows
            likelihood, density = new_likelihood, new_density
            _copy(proposed, spread)

        turn = _LEAST_TURN + _TURN_RANGE * uniforms[_TURN]
        steps = math.ceil(
            turn / (step / _SHORT_STEP_DIVISOR if uniforms[_SHORTEN] < _SHORT_STEP_SHARE else step)
        )
        angle, momenta = turn / steps, noise.momenta[t]
        cosine, sine, change = math.cos(angle), math.sin(angle), -density
        for k in range(size):
            there[_WHITE, k] = here[_WHITE, k]
            there[_FORCE, k] = here[_FORCE, k]
            there[_SHIFT, k] = here[_SHIFT, k]
            change += momenta[k] * momenta[k] / 2
        for _ in range(steps):
            for k in range(size):
                white, momentum = there[_WHITE, k], momenta[k] + angle / 2 * there[_FORCE, k]
                there[_WHITE, k] = cosine * white + sine * momentum
                momenta[k] = cosine * momentum - sine * white
            new_likelihood = _place(data, preconditioner, rows, there)
            new_density = new_likelihood + _weigh(prior, preconditioner, spread, rows, there)
            for k in range(size):
                momenta[k] += angle / 2 * there[_FORCE, k]
        for k in range(size):
            change -= momenta[k] * momenta[k] / 2
        change += new_density
        acceptance = math.exp(min(change, 0.0)) if math.isfinite(change) else 0.0
        if uniforms[_ACCEPT_PATH] < acceptance:
            here, there, likelihood = there, here, new_likelihood
        step = min(max(step * math.exp(gain * (acceptance - _ACCEPTANCE)), _SHORTEST_STEP), _LONGEST_STEP)
        _copy(here[_PARAMETERS], states[t + 1, :size])
        if gain > 0:
            coefficient_prior(prior, here[_PARAMETERS], gradient_sum)
            for k in range(size):
                gradient_sum[k] += here[_SCORES, k]
    return step
