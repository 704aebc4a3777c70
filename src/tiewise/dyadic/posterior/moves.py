"""One Markov chain on the posterior. Each iteration makes three moves.

1. The spread is drawn given the effects, which mixes well where the data pin the effects down.
2. A new spread is proposed with the *whitened* parameters held, which mixes well where they do not.
3. Hamiltonian Monte Carlo moves all parameters. The guide's share of the dynamics is an exact
   rotation (Shahbaba et al. 2014), so two or three gradients reach a nearly independent point.
"""

import math
from typing import NamedTuple

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import callee, compiled
from tiewise.dyadic.likelihood.design import RECEIVER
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
from tiewise.dyadic.posterior.preconditioner import Guide
from tiewise.dyadic.posterior.tree_cholesky import colour, factorise, whiten, whiten_gradient
from tiewise.dyadic.posterior.variance_proposals import Jump, propose

_ACCEPTANCE = 0.85
_SHORTEST_STEP, _LONGEST_STEP = 0.02, 2.0


class Noise(NamedTuple):
    """The random numbers of some iterations, a row each."""

    momenta: Floats
    normals: Floats
    """One per group, then one for the slope."""
    gammas: Floats
    uniforms: Floats
    jumps: Floats
    """Draws of the `Jump`."""


# A point is a matrix with these rows.
_PARAMETERS, _SCORES, _WHITE, _FORCE, _SHIFT = range(5)


@callee
def _copy(source: Floats, destination: Floats) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@callee
def _renew(prior: CompiledPrior, guide: Guide, spread: Floats, rows: Floats, shift: Floats) -> float:
    """Factorise the guide at this spread, and find its whitened mean. Returns the spread's own terms."""
    for k in range(len(rows)):
        for e in range(rows.shape[1]):
            rows[k, e] = guide.rows[k, e]
    first, precision = len(rows) - len(prior.kind), precisions(spread)
    for e in range(len(prior.kind)):
        k, own = first + e, precision[prior.kind[e]]
        depth = np.int64(guide.depth[k])
        rows[k, depth] += own
        if prior.kind[e] == RECEIVER:
            rows[k, depth - 1] -= spread[SLOPE] * own
            rows[k - 1, depth - 1] += spread[SLOPE] * spread[SLOPE] * own
    volume = factorise(rows, guide.path, guide.depth)
    _copy(guide.pull, shift)
    effect_prior(prior.kind, spread, guide.centre, shift)
    whiten_gradient(rows, guide.path, guide.depth, shift)
    return volume + spread_prior(prior, spread)


@callee
def _place(data: CompiledData, guide: Guide, rows: Floats, point: Floats) -> float:
    """From the whitened parameters to the parameters, their scores and the log-likelihood."""
    parameters = point[_PARAMETERS]
    for k in range(len(parameters)):
        parameters[k] = point[_WHITE, k] + point[_SHIFT, k]
    colour(rows, guide.path, guide.depth, parameters)
    for k in range(len(parameters)):
        parameters[k] += guide.centre[k]
    return log_likelihood(data, parameters, point[_SCORES])


@callee
def _weigh(prior: CompiledPrior, guide: Guide, spread: Floats, rows: Floats, point: Floats) -> float:
    """The parameters' log-prior. Fills the force: the gradient that the guide leaves unexplained."""
    parameters, force = point[_PARAMETERS], point[_FORCE]
    _copy(point[_SCORES], force)
    total = coefficient_prior(prior, parameters, force) + effect_prior(prior.kind, spread, parameters, force)
    whiten_gradient(rows, guide.path, guide.depth, force)
    for k in range(len(force)):
        force[k] += point[_WHITE, k]
    return total


@compiled
def advance(
    data: CompiledData,
    prior: CompiledPrior,
    starts: Ints,
    guide: Guide,
    jump: Jump,
    noise: Noise,
    step: float,
    gain: float,
    states: Floats,
    pulls: Floats,
) -> float:
    """Fill each row of `states`, parameters then spread, from the row before it.

    Returns the step, which adapts at the rate `gain`. While it does, `pulls` sums each state's gradient
    of the likelihood and the coefficients' prior.
    """
    size = len(guide.centre)
    here, there = np.empty((5, size)), np.empty((5, size))
    rows, other_rows = np.empty(guide.rows.shape), np.empty(guide.rows.shape)
    _copy(states[0, :size], here[_PARAMETERS])
    fit = log_likelihood(data, here[_PARAMETERS], here[_SCORES])
    for t in range(len(states) - 1):
        spread, uniforms = states[t + 1, size:], noise.uniforms[t]
        _copy(states[t, size:], spread)
        draw_tilts(prior.kind, starts, here[_PARAMETERS], spread, noise.normals[t])
        draw_spread(prior, here[_PARAMETERS], spread, noise.gammas[t], noise.normals[t, -1])
        own = _renew(prior, guide, spread, rows, here[_SHIFT])
        for k in range(size):
            here[_WHITE, k] = here[_PARAMETERS, k] - guide.centre[k]
        whiten(rows, guide.path, guide.depth, here[_WHITE])
        for k in range(size):
            there[_WHITE, k] = here[_WHITE, k] = here[_WHITE, k] - here[_SHIFT, k]
        density = fit + _weigh(prior, guide, spread, rows, here)

        proposed, local = noise.jumps[t], uniforms[4] < (0.6 if gain > 0 else 0.2)
        correction = propose(jump, spread, proposed, local)
        new_own = _renew(prior, guide, proposed, other_rows, there[_SHIFT])
        new_fit = _place(data, guide, other_rows, there)
        new_density = new_fit + _weigh(prior, guide, proposed, other_rows, there)
        if math.log(uniforms[0]) < new_density + new_own - density - own + correction < math.inf:
            here, there, rows, other_rows, fit, density = there, here, other_rows, rows, new_fit, new_density
            _copy(proposed, spread)

        # Now and then a much shorter step frees a chain from a place where the guide is too wide.
        turn = 1.2 + 0.8 * uniforms[1]
        steps = math.ceil(turn / (step / 3 if uniforms[2] < 0.05 else step))
        angle, momenta = turn / steps, noise.momenta[t]
        cosine, sine, change = math.cos(angle), math.sin(angle), -density
        for k in range(size):
            there[_WHITE, k], there[_FORCE, k], there[_SHIFT, k] = (
                here[_WHITE, k],
                here[_FORCE, k],
                here[_SHIFT, k],
            )
            change += momenta[k] * momenta[k] / 2
        for _ in range(steps):
            for k in range(size):
                white, momentum = there[_WHITE, k], momenta[k] + angle / 2 * there[_FORCE, k]
                there[_WHITE, k], momenta[k] = (
                    cosine * white + sine * momentum,
                    cosine * momentum - sine * white,
                )
            new_fit = _place(data, guide, rows, there)
            new_density = new_fit + _weigh(prior, guide, spread, rows, there)
            for k in range(size):
                momenta[k] += angle / 2 * there[_FORCE, k]
        for k in range(size):
            change -= momenta[k] * momenta[k] / 2
        change += new_density
        acceptance = math.exp(min(change, 0.0)) if math.isfinite(change) else 0.0
        if uniforms[3] < acceptance:
            here, there, fit = there, here, new_fit
        step = min(max(step * math.exp(gain * (acceptance - _ACCEPTANCE)), _SHORTEST_STEP), _LONGEST_STEP)
        _copy(here[_PARAMETERS], states[t + 1, :size])
        if gain > 0:
            coefficient_prior(prior, here[_PARAMETERS], pulls)
            for k in range(size):
                pulls[k] += here[_SCORES, k]
    return step
