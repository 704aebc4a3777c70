"""The exact conditional draws of a chain. Neither changes the likelihood."""

import math

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import callee
from tiewise.dyadic.posterior.log_density import (
    KIND_COUNT,
    SLOPE,
    CompiledPrior,
    inverse_diagonal,
    is_paired,
    precisions,
)
from tiewise.model.actors.variances import RECEIVER, SENDER


def gamma_shapes(prior: CompiledPrior) -> Floats:
    """Of the variates that `draw_spread` takes: by kind for the variances, then for the mixing scales."""
    dimensions = np.ones(KIND_COUNT)
    shapes = (prior.spread_freedom + prior.counts) / 2
    if prior.counts[RECEIVER]:
        dimensions[[SENDER, RECEIVER]] = 2
        if not prior.wishart:
            shapes[[SENDER, RECEIVER]] += 0.5
        shapes[SENDER] -= 0.5
    return np.concatenate([shapes, (prior.spread_freedom + dimensions) / 2])


@callee
def draw_spread(
    prior: CompiledPrior, parameters: Floats, spread: Floats, gammas: Floats, normal: float
) -> None:
    """Given the effects, in Huang and Wand's (2013) two steps.

    Each 1 / a[k] is gamma((v + p) / 2) with the rate v inverse(S)[k, k] + 1 / A[k]^2. Given those, S is
    inverse Wishart: the sender variance and the receivers' residual variance are inverse gamma, and the
    slope is normal.
    """
    first, inverse = len(parameters) - len(prior.kind), inverse_diagonal(spread)
    sender_squares = 0.0
    for kind in range(KIND_COUNT):
        if prior.counts[kind] == 0:
            continue
        freedom, scale = prior.spread_freedom[kind], prior.spread_scale[kind]
        if prior.wishart and is_paired(prior, kind):
            squares = scale
        else:
            squares = (
                2 * freedom * gammas[KIND_COUNT + kind] / (freedom * inverse[kind] + 1 / (scale * scale))
            )
        products = 0.0
        for e in range(len(prior.kind)):
            if prior.kind[e] == kind:
                squares += parameters[first + e] * parameters[first + e]
                products += parameters[first + e] * parameters[first + e - 1]
        if kind == SENDER:
            sender_squares = squares
        elif kind == RECEIVER:
            squares -= products * products / sender_squares
        variance = squares / (2 * gammas[kind])
        spread[kind] = math.log(variance) / 2
        if kind == RECEIVER:
            spread[SLOPE] = products / sender_squares + normal * math.sqrt(variance / sender_squares)


@callee
def draw_tilts(kind: Ints, starts: Ints, parameters: Floats, spread: Floats, normals: Floats) -> None:
    """In each group, move an amount from every receiver effect to every sender effect.

    The data cannot see that amount, so it is far less certain than any other direction of the effects.
    """
    first, precision, lever = len(parameters) - len(kind), precisions(spread), 1 + spread[SLOPE]
    for group in range(len(starts) - 1):
        gradient, information = 0.0, 0.0
        for e in range(starts[group], starts[group + 1]):
            if kind[e] == RECEIVER:
                sender, receiver = parameters[first + e - 1], parameters[first + e]
                gradient += lever * (receiver - spread[SLOPE] * sender) * precision[RECEIVER]
                gradient -= sender * precision[SENDER]
                information += precision[SENDER] + lever * lever * precision[RECEIVER]
        for e in range(starts[group], starts[group + 1]):
            if kind[e] == RECEIVER:
                tilt = gradient / information + normals[group] / math.sqrt(information)
                parameters[first + e - 1] += tilt
                parameters[first + e] -= tilt
