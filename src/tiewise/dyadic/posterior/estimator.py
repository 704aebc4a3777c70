"""Run chains until the posterior is known well enough, and summarise it.

An effective size grows in proportion to the chains' length, and R-hat less 1 falls in inverse proportion.
So each gives a factor by which the chains are too short, and they are lengthened by the largest. The
estimates are the posterior means, with Monte Carlo errors of SD / sqrt(effective size).
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.dyadic.binding.initial_conditions import InitialConditions
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.posterior.chains import PosteriorChains
from tiewise.dyadic.posterior.log_density import SPREAD_SIZE, CompiledPrior, covariance_of
from tiewise.dyadic.posterior.priors import LOADING_PRIOR, compiled_prior
from tiewise.errors import ConvergenceError, listing
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.model.estimate import Estimate
from tiewise.model.priors import Prior
from tiewise.running import OutOfTime, Run

UNCONVERGED = "The chains did not converge"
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


class _Reporter:
    """From the chains' states to the model's parameters, and to the values that the table reports."""

    def __init__(
        self, model: Regression, initial: InitialConditions | None, prior: CompiledPrior, seed: int
    ) -> None:
        self._coefficients, self._plain_draws = model.coefficients, None
        if initial:
            rows = prior.standardise[: initial.loadings.start, : initial.loadings.start]
            # The chains use this generator's children, whose streams are apart from its own.
            random = np.random.default_rng(seed)
            self._plain_draws = partial(initial.plain_draws, initial.projector(rows.T @ rows), random)

    def __call__(self, states: Floats) -> tuple[Floats, Floats]:
        parameters, covariance = states[..., :-SPREAD_SIZE], covariance_of(states[..., -SPREAD_SIZE:])
        if self._plain_draws:
            parameters, covariance = self._plain_draws(parameters, covariance)
        return parameters, self._coefficients.reported(parameters, covariance)


def _shortfall(draws: Floats, ess: int) -> Floats:
    """By parameter, the factor by which the chains seem too short."""
    by_size = ess / np.maximum(effective_size(draws), 1)
    return np.asarray(np.maximum(by_size, (r_hat(draws) - 1) / (MOST_R_HAT - 1)))


def _sample(
    sampler: PosteriorChains, reporter: _Reporter, ess: int, reported: _Kept, parameters: _Kept
) -> None:
    chains = len(sampler.states)
    wanted = max(math.ceil(_FIRST_LENGTH * ess / chains), _FEWEST_DRAWS)
    most = _ITERATIONS_PER_EFFECTIVE_DRAW * max(ess // chains, _LEAST_SIZE_PER_CHAIN)
    while reported.seen < wanted:
        states = sampler.draw(min(sampler.piece, wanted - reported.seen))
        drawn, values = reporter(states)
        reported.add(values)
        parameters.add(drawn.astype(np.float32))
        sampler.run.report(reported.seen / wanted, "sampling")
        if reported.seen == wanted and (shortfall := _shortfall(reported.draws, ess).max()) >= 1:
            wanted = min(math.ceil(wanted * min(_MARGIN * shortfall, _MOST_GROWTH)), most)


def fit_posterior(
    model: Regression,
    initial: InitialConditions | None,
    priors: Mapping[str, Prior],
    start: Mapping[str, float],
    chains: int,
    ess: int,
    seed: int,
    run: Run,
) -> Estimate:
    """Sample until every reported parameter has an effective size of `ess` and R-hat under 1.01."""
    coefficients, fitted = model.coefficients, initial or model
    coefficients.starting(start)  # a wrong name is refused before the loadings' names could be listed
    of_loadings = dict.fromkeys(fitted.coefficients.names[len(coefficients.names) :], LOADING_PRIOR)
    prior = compiled_prior(fitted.design, fitted.coefficients, {**priors, **of_loadings})
    sampler = PosteriorChains(fitted.design, prior, chains, seed, run)
    reporter = _Reporter(model, initial, prior, seed)
    reported = _Kept(max(_KEPT_PER_EFFECTIVE_DRAW * ess, _LEAST_KEPT) // chains)
    parameters = _Kept(min(reported.most, _KEPT_EFFECTS // (chains * sampler.design.size)))
    advice = "Try a simpler model, or narrower priors."
    try:
        sampler.warm_up(*fitted.coefficients.starting(start))
        _sample(sampler, reporter, ess, reported, parameters)
    except OutOfTime:
        advice = "max_time ran out: allow more."
        if reported.seen < _FEWEST_DRAWS:
            reached = reporter(sampler.states[:, None])[1].mean(axis=(0, 1))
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
        f"{UNCONVERGED}: {listing(short)} did not reach an effective size of {ess:,} with "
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
