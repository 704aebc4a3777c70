"""Several chains on the posterior: their start, their warm-up and their steps."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.dyadic.likelihood.design import RECEIVER, Design
from tiewise.dyadic.likelihood.information import Penalty, dyad_weights
from tiewise.dyadic.likelihood.newton import find_mode
from tiewise.dyadic.posterior.gibbs import gamma_shapes
from tiewise.dyadic.posterior.log_density import CHUNK, SLOPE, CompiledData, CompiledPrior, covariance_of
from tiewise.dyadic.posterior.moves import Noise, advance
from tiewise.dyadic.posterior.preconditioner import guide_at
from tiewise.dyadic.posterior.variance_proposals import JUMP_FREEDOM, Jump, coordinates_of
from tiewise.running import Run

_WARM_UP = (12, 24, 60)
"""Iterations per chain. The guide is fitted again after each stage."""
_GAIN = 0.3
_DYADS_PER_PIECE = 3_000_000
_WEIGHED_DRAWS = 4


@dataclass(eq=False)
class _Chain:
    random: np.random.Generator
    data: CompiledData
    state: Floats
    pulls: Floats
    step: float = 0.5


class Sampler:
    """A state is the parameters of the design followed by the spread."""

    def __init__(self, design: Design, prior: CompiledPrior, chains: int, seed: int, run: Run) -> None:
        self.design, self.prior, self.run = design, prior, run
        self._varying = np.append(design.counts > 0, design.counts[RECEIVER] > 0)
        self._chains = [
            _Chain(random, self._likelihood(), np.zeros(design.size + SLOPE + 1), np.zeros(design.size))
            for random in np.random.default_rng(seed).spawn(chains)
        ]

    @property
    def states(self) -> Floats:
        return np.array([chain.state for chain in self._chains])

    def _likelihood(self) -> CompiledData:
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
        centre = find_mode(design, penalty, start, self.run, tolerance=0.5).parameters
        pull = np.append(np.zeros(design.coefficients), penalty.at(centre)[1][design.coefficients :])
        self._guide = guide_at(design, self._weights(centre), centre, pull, penalty)
        self._aim_jumps(np.zeros(SLOPE + 1), np.eye(SLOPE + 1) / 4)
        sds = (1 + self._guide.rows[np.arange(size), self._guide.depth]) ** -0.5
        for chain in self._chains:
            chain.state[:size] = centre + 1.5 * sds * chain.random.standard_normal(size)
        for length in _WARM_UP:
            self.run.report(0.0, "warming up")
            # Fewer chains run for longer, because the guide is fitted to all their draws together.
            length *= max(4 // len(self._chains), 1)
            self.draw(length // 4, gain=_GAIN)
            for chain in self._chains:
                chain.pulls[:] = 0
            self._tune(self.draw(length, gain=_GAIN).reshape(-1, size + SLOPE + 1))

    def _tune(self, draws: Floats) -> None:
        parameters, spreads = draws[:, : self.design.size], draws[:, self.design.size :]
        some = parameters[:: len(draws) // _WEIGHED_DRAWS][:_WEIGHED_DRAWS]
        weights = self._weights(some[0])
        for draw in some[1:]:
            weights += self._weights(draw)
        penalty = self._penalty(covariance_of(np.median(spreads, axis=0)))
        # The mean gradient, paired with the mean draw, has no noise where the likelihood is quadratic.
        pull = np.sum([chain.pulls for chain in self._chains], axis=0) / len(draws)
        self._guide = guide_at(self.design, weights / len(some), parameters.mean(axis=0), pull, penalty)
        points = np.array([coordinates_of(spread) for spread in spreads])
        self._aim_jumps(points.mean(axis=0), np.cov(points.T))
        step = float(np.exp(np.mean([np.log(chain.step) for chain in self._chains])))
        for chain in self._chains:
            chain.step = step

    def _aim_jumps(self, centre: Floats, covariance: Floats) -> None:
        varying = np.ix_(self._varying, self._varying)
        self._jump_root, precision = np.zeros_like(covariance), np.zeros_like(covariance)
        self._jump_root[varying] = np.linalg.cholesky(covariance[varying])
        precision[varying] = np.linalg.inv(covariance[varying])
        self._jump = Jump(
            centre * self._varying, precision, int(self._varying.sum()), bool(self._varying[SLOPE])
        )

    def _noise(self, random: np.random.Generator, count: int) -> Noise:
        shapes = gamma_shapes(self.prior)
        jumps = random.standard_normal((count, SLOPE + 1)) @ self._jump_root.T
        return Noise(
            momenta=random.standard_normal((count, self.design.size)),
            normals=random.standard_normal((count, len(self.design.starts))),
            gammas=random.standard_gamma(shapes, (count, len(shapes))),
            uniforms=random.random((count, 5)),
            jumps=self._jump.centre
            + jumps / np.sqrt(random.chisquare(JUMP_FREEDOM, (count, 1)) / JUMP_FREEDOM),
        )

    @property
    def piece(self) -> int:
        """Iterations that take about 0.1 s. It depends on the model alone, so that a seed fixes the draws."""
        work = len(self.design.outcomes) + self.design.fixed.size // 4 + 10 * self.design.size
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
                self._guide,
                self._jump,
                noise,
                chain.step,
                gain,
                states,
                chain.pulls,
            )
            chain.state = states[-1]
            return states[1:]

        pieces = []
        for done in range(0, count, self.piece):
            length = min(self.piece, count - done)
            pieces.append(np.array(self.run.map(work, self._chains)))
        return np.concatenate(pieces, axis=1)
