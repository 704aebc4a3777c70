"""Several chains on the posterior: their start, their warm-up and their steps.

They start scattered about the mode. After each stage of warm-up, the draws of all chains together give a
new preconditioner, a new proposal for the spread and a common step. Then those stay fixed, so the draws
that are kept come from one Markov kernel (`moves`), whose stationary distribution is the posterior.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.information import Penalty, dyad_weights
from tiewise.dyadic.likelihood.newton import find_mode
from tiewise.dyadic.posterior.gibbs import gamma_shapes
from tiewise.dyadic.posterior.log_density import (
    CHUNK,
    SLOPE,
    SPREAD_SIZE,
    CompiledData,
    CompiledPrior,
    covariance_of,
)
from tiewise.dyadic.posterior.moves import UNIFORMS, Noise, advance
from tiewise.dyadic.posterior.preconditioner import preconditioner_at
from tiewise.dyadic.posterior.variance_proposals import PROPOSAL_FREEDOM, SpreadProposal, coordinates_of
from tiewise.model.actors.variances import RECEIVER
from tiewise.running import Run

_WARM_UP = (12, 24, 60)
"""Iterations per chain. The preconditioner is fitted again after each stage."""
_WARM_UP_CHAINS = 4
"""Those lengths are for so many chains. Fewer run for longer, because tuning pools their draws."""
_UNUSED_ONE_IN = 4
"""Each stage opens with a quarter of its length, in which the chains settle and nothing is learnt."""
_GAIN = 0.3
"""In warm-up the log of the step changes by this times the acceptance's distance from its target."""
_FIRST_STEP = 0.5
"""An angle: three or four gradients to a move."""
_FIRST_SPREAD_VARIANCE = 0.25
"""Of the first proposals of log SDs, about 0: SDs of 0.4 to 2.7."""
_START_TOLERANCE = 0.5
"""The mode only centres the start, so less than a standard error is near enough."""
_OVERDISPERSION = 1.5
"""Chains start farther apart than the posterior's draws lie, so that R-hat can tell if they meet."""
_DYADS_PER_PIECE = 3_000_000
"""See `PosteriorChains.piece`."""
_PREDICTORS_PER_DYAD, _DYADS_PER_PARAMETER = 4, 10
"""Roughly what a level's predictor and a parameter cost in an iteration, against a dyad."""
_WEIGHED_DRAWS = 4
"""The information is averaged over so many draws. Each takes a pass over all dyads."""


@dataclass(eq=False)
class _Chain:
    random: np.random.Generator
    data: CompiledData
    state: Floats
    gradient_sum: Floats
    step: float = _FIRST_STEP


class PosteriorChains:
    """A state is the parameters of the design followed by the spread."""

    def __init__(self, design: Design, prior: CompiledPrior, chains: int, seed: int, run: Run) -> None:
        self.design, self.prior, self.run = design, prior, run
        self._varying = np.append(design.counts > 0, design.counts[RECEIVER] > 0)
        self._chains = [
            _Chain(random, self._compiled_data(), np.zeros(design.size + SPREAD_SIZE), np.zeros(design.size))
            for random in np.random.default_rng(seed).spawn(chains)
        ]

    @property
    def states(self) -> Floats:
        return np.array([chain.state for chain in self._chains])

    def _compiled_data(self) -> CompiledData:
        d = self.design
        room = np.empty((2, len(d.effect))), np.empty((4, CHUNK))
        return CompiledData(d.marginal, d.levels, d.outcomes, d.fixed, d.effect, *room)

    def _penalty(self, covariance: Floats) -> Penalty:
        """With each t prior taken as the normal of its scale."""
        rows, offsets = self.prior.standardise[:, :-1], self.prior.standardise[:, -1]
        centre = np.asarray(np.linalg.solve(rows, -offsets))
        return Penalty.normal(self.design, covariance, rows.T @ rows, centre)

    def _weights(self, parameters: Floats) -> Floats:
        return dyad_weights(self.design, self.design.odds(parameters), expected=True)

    def warm_up(self, coefficients: Floats, covariance: Floats) -> None:
        """Scatter the chains about the mode nearest these values, and tune them."""
        design, size = self.design, self.design.size
        penalty = self._penalty(covariance)
        start = design.start(coefficients)
        centre = find_mode(design, penalty, start, self.run, tolerance=_START_TOLERANCE).parameters
        gradient = np.append(np.zeros(design.coefficients), penalty.at(centre)[1][design.coefficients :])
        self._preconditioner = preconditioner_at(design, self._weights(centre), centre, gradient, penalty)
        self._fit_proposal(np.zeros(SPREAD_SIZE), _FIRST_SPREAD_VARIANCE * np.eye(SPREAD_SIZE))
        sds = (1 + self._preconditioner.rows[np.arange(size), self._preconditioner.depth]) ** -0.5
        for chain in self._chains:
            chain.state[:size] = centre + _OVERDISPERSION * sds * chain.random.standard_normal(size)
        for length in _WARM_UP:
            self.run.report(0.0, "warming up")
            length *= max(_WARM_UP_CHAINS // len(self._chains), 1)
            self.draw(length // _UNUSED_ONE_IN, gain=_GAIN)
            for chain in self._chains:
                chain.gradient_sum[:] = 0
            self._tune(self.draw(length, gain=_GAIN).reshape(-1, size + SPREAD_SIZE))

    def _tune(self, draws: Floats) -> None:
        parameters, spreads = draws[:, : self.design.size], draws[:, self.design.size :]
        some = parameters[:: len(draws) // _WEIGHED_DRAWS][:_WEIGHED_DRAWS]
        weights = self._weights(some[0])
        for draw in some[1:]:
            weights += self._weights(draw)
        penalty = self._penalty(covariance_of(np.median(spreads, axis=0)))
        # The mean gradient, paired with the mean draw, has no noise where the likelihood is quadratic.
        gradient = np.sum([chain.gradient_sum for chain in self._chains], axis=0) / len(draws)
        self._preconditioner = preconditioner_at(
            self.design, weights / len(some), parameters.mean(axis=0), gradient, penalty
        )
        points = np.array([coordinates_of(spread) for spread in spreads])
        self._fit_proposal(points.mean(axis=0), np.cov(points.T))
        step = float(np.exp(np.mean([np.log(chain.step) for chain in self._chains])))
        for chain in self._chains:
            chain.step = step

    def _fit_proposal(self, centre: Floats, covariance: Floats) -> None:
        varying = np.ix_(self._varying, self._varying)
        self._proposal_root, precision = np.zeros_like(covariance), np.zeros_like(covariance)
        self._proposal_root[varying] = np.linalg.cholesky(covariance[varying])
        precision[varying] = np.linalg.inv(covariance[varying])
        self._proposal = SpreadProposal(
            centre * self._varying, precision, int(self._varying.sum()), bool(self._varying[SLOPE])
        )

    def _noise(self, random: np.random.Generator, count: int) -> Noise:
        shapes = gamma_shapes(self.prior)
        normal = random.standard_normal((count, SPREAD_SIZE)) @ self._proposal_root.T
        momenta = random.standard_normal((count, self.design.size))
        normals = random.standard_normal((count, len(self.design.starts)))
        gammas = random.standard_gamma(shapes, (count, len(shapes)))
        uniforms = random.random((count, UNIFORMS))
        t = normal / np.sqrt(random.chisquare(PROPOSAL_FREEDOM, (count, 1)) / PROPOSAL_FREEDOM)
        return Noise(momenta, normals, gammas, uniforms, self._proposal.centre + t)

    @property
    def piece(self) -> int:
        """Iterations that take about 0.1 s. It depends on the model alone, so that a seed fixes the draws."""
        work = len(self.design.outcomes) + self.design.fixed.size // _PREDICTORS_PER_DYAD
        work += _DYADS_PER_PARAMETER * self.design.size
        return max(_DYADS_PER_PIECE // work, 1)

    def draw(self, count: int, gain: float = 0.0) -> Floats:
        """Chains by `count` by states."""

        def work(chain: _Chain) -> Floats:
            states = np.empty((length + 1, len(chain.state)))
            states[0], noise = chain.state, self._noise(chain.random, length)
            chain.step = advance(
                chain.data,
                self.prior,
                self.design.starts,
                self._preconditioner,
                self._proposal,
                noise,
                chain.step,
                gain,
                states,
                chain.gradient_sum,
            )
            chain.state = states[-1]
            return states[1:]

        pieces = []
        for done in range(0, count, self.piece):
            length = min(self.piece, count - done)
            pieces.append(np.array(self.run.map(work, self._chains)))
        return np.concatenate(pieces, axis=1)
