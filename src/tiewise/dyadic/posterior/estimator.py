"""Run chains until the posterior is known well enough, and summarise it.

An effective size grows in proportion to the chains' length, and R-hat less 1 falls in inverse proportion.
So each gives a factor by which the chains are too short, and they are lengthened by the largest. The
estimates are the posterior means, with Monte Carlo errors of SD / sqrt(effective size).
"""

import math
from collections.abc import Mapping

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.dyadic.binding.coefficients import Coefficients
from tiewise.dyadic.posterior.chains import PosteriorChains
from tiewise.dyadic.posterior.log_density import SPREAD_SIZE, covariance_of
from tiewise.errors import ConvergenceError, listing
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.model.estimate import Estimate
from tiewise.running import OutOfTime

MOST_R_HAT = 1.01
"""The customary bound."""
_FEWEST_DRAWS = 20
"""Per chain. The diagnostics split each chain in two, and need autocorrelations of each half."""
_FIRST_LENGTH = 1.5
"""Iterations per effective draw before the first look: draws are seldom better than nearly independent."""
_MARGIN, _MOST_GROWTH = 1.1, 2
"""Chains grow by a little more than seems needed, but at most double, because that estimate is noisy."""
_ITERATIONS_PER_EFFECTIVE_DRAW, _LEAST_SIZE_PER_CHAIN = 400, 100
"""Where the chains give up. R-hat needs its length however few effective draws were asked for."""
_KEPT_PER_EFFECTIVE_DRAW, _LEAST_KEPT = 8, 4000
"""Beyond these, draws are thinned. That loses little, as there remain several for each effective one."""
_KEPT_EFFECTS = 20_000_000
"""Numbers in single precision: 80 MB."""


class _Kept:
    """Evenly spaced draws. Past `most` per chain every other one is dropped, so memory is bounded."""

    def __init__(self, most: int) -> None:
        self.most, self.stride, self.seen = max(most, 2 * _FEWEST_DRAWS), 1, 0
        self._pieces: list[Array] = []

    def add(self, draws: Array) -> None:
        self._pieces.append(draws[:, -self.seen % self.stride :: self.stride].copy())
        self.seen += draws.shape[1]
        while self.seen > self.most * self.stride:
            self._pieces, self.stride = [self.draws[:, ::2].copy()], 2 * self.stride

    @property
    def draws(self) -> Array:
        return np.concatenate(self._pieces, axis=1)


def _reported(coefficients: Coefficients, states: Floats) -> Floats:
    return coefficients.reported(states, covariance_of(states[..., -SPREAD_SIZE:]))


def _shortfall(draws: Floats, ess: int) -> Floats:
    """By parameter, the factor by which the chains seem too short."""
    by_size = ess / np.maximum(effective_size(draws), 1)
    return np.asarray(np.maximum(by_size, (r_hat(draws) - 1) / (MOST_R_HAT - 1)))


def _sample(
    sampler: PosteriorChains, coefficients: Coefficients, ess: int, reported: _Kept, parameters: _Kept
) -> None:
    chains = len(sampler.states)
    wanted = max(math.ceil(_FIRST_LENGTH * ess / chains), _FEWEST_DRAWS)
    most = _ITERATIONS_PER_EFFECTIVE_DRAW * max(ess // chains, _LEAST_SIZE_PER_CHAIN)
    while reported.seen < wanted:
        states = sampler.draw(min(sampler.piece, wanted - reported.seen))
        reported.add(_reported(coefficients, states))
        parameters.add(states[..., : sampler.design.size].astype(np.float32))
        sampler.run.report(reported.seen / wanted, "sampling")
        if reported.seen == wanted and (shortfall := _shortfall(reported.draws, ess).max()) >= 1:
            wanted = min(math.ceil(wanted * min(_MARGIN * shortfall, _MOST_GROWTH)), most)


def fit_posterior(
    sampler: PosteriorChains, coefficients: Coefficients, start: Mapping[str, float], ess: int
) -> Estimate:
    """Sample until every reported parameter has an effective size of `ess` and R-hat under 1.01."""
    chains = len(sampler.states)
    reported = _Kept(max(_KEPT_PER_EFFECTIVE_DRAW * ess, _LEAST_KEPT) // chains)
    parameters = _Kept(min(reported.most, _KEPT_EFFECTS // (chains * sampler.design.size)))
    advice = "Try a simpler model, or narrower priors."
    try:
        sampler.warm_up(*coefficients.starting(start))
        _sample(sampler, coefficients, ess, reported, parameters)
    except OutOfTime:
        advice = "max_time ran out: allow more."
        if reported.seen < _FEWEST_DRAWS:
            reached = _reported(coefficients, sampler.states).mean(axis=0)
            raise ConvergenceError(
                'max_time ran out before the chains gave any draws. Allow more, or use method="laplace".',
                dict(zip(coefficients.all_names, reached.tolist(), strict=True)),
            ) from None
    draws = reported.draws
    pooled, sizes = draws.reshape(-1, draws.shape[2]), effective_size(draws)
    short = [
        name
        for name, factor in zip(coefficients.all_names, _shortfall(draws, ess), strict=True)
        if factor >= 1
    ]
    warning = (
        f"The chains did not converge: {listing(short)} did not reach an effective size of {ess:,} with "
        f"R-hat under {MOST_R_HAT} (worst {sizes.min():,.0f} and {r_hat(draws).max():.3f})."
    )
    in_chains = "1 chain" if chains == 1 else f"{chains} chains"
    return Estimate(
        names=coefficients.all_names,
        labels=coefficients.all_labels,
        values=pooled.mean(axis=0),
        covariance=np.cov(pooled.T),
        mc_error=pooled.std(axis=0, ddof=1) / np.sqrt(np.maximum(sizes, 1)),
        method="mcmc",
        description=f"posterior means and SDs of {len(pooled):,} draws in {in_chains}",
        not_log_odds=coefficients.variance_names,
        draws=draws,
        notes=(warning,) if short else (),
        advice=(advice,) if short else (),
        arrays={"parameters": parameters.draws, "stride": np.array([parameters.stride // reported.stride])},
    )
