"""Exact answers for tiny studies, by listing every network."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from tests.dense import Study


@dataclass
class Enumeration:
    study: Study
    formula: str
    constraints: str | None = None
    """Joined by +: "edges", "odegrees", and bd with a number or a column."""
    taper: float | None = None
    depth: int | None = None

    @cached_property
    def couples(self):
        return self.study.couples(self.depth)

    @cached_property
    def states(self):
        """Every network that the constraints allow, by couples."""
        study, size = self.study, len(self.couples)
        states = np.arange(1 << size)[:, None] >> np.arange(size) & 1
        first, allowed = study.depth(self.depth), np.ones(len(states), bool)
        for name, ties in study.with_states(self.couples, states).items():
            sent, observed = ties[:, first:].sum(axis=3), study.ties[name][first:].sum(axis=2)
            for constraint in filter(None, (self.constraints or "").split(" + ")):
                if constraint == "edges":
                    for wave, actors in study.blocks(first):
                        allowed &= (sent - observed)[:, wave - first, actors].sum(axis=1) == 0
                elif constraint == "odegrees":
                    allowed &= (sent == observed).all(axis=(1, 2))
                else:
                    received = ties[:, first:].sum(axis=2)
                    for key, limit in re.findall(r'(\w+)="?(\w+)', constraint):
                        bound = int(limit) if limit.isdigit() else study.attributes[limit][first:]
                        degrees = sent if key.endswith("out") else received
                        within = degrees <= bound if key.startswith("max") else degrees >= bound
                        allowed &= within.all(axis=(1, 2))
        return states[allowed]

    @cached_property
    def by_block(self):
        return self.study.count(self.formula, self.study.with_states(self.couples, self.states), self.depth)

    @cached_property
    def statistics(self):
        return self.by_block.sum(axis=0)

    @cached_property
    def compatible(self):
        seen = [couple[1:] not in self.study.missing for couple in self.couples]
        return (self.states == self.study.state(self.couples))[:, seen].all(axis=1)

    @cached_property
    def penalty(self):
        if self.taper is None:
            return 0.0
        centre = self.by_block[:, self.compatible]
        return ((self.by_block - centre) ** 2 / np.maximum(1, abs(centre))).sum(axis=(0, 2)) / self.taper**2

    def exponent(self, coefficients):
        """An infinite coefficient keeps the networks in which its statistic is at that extreme."""
        coefficients = np.asarray(coefficients, float)
        infinite = np.isinf(coefficients)
        extreme = self.statistics[:, infinite] @ np.sign(coefficients[infinite])
        finite = self.statistics[:, ~infinite] @ coefficients[~infinite] - self.penalty
        return np.where(extreme > extreme.max() - 1e-9, finite, -np.inf)

    def probabilities(self, coefficients):
        return softmax(self.exponent(coefficients))

    def log_likelihood(self, coefficients):
        exponent = self.exponent(coefficients)
        return logsumexp(exponent[self.compatible]) - logsumexp(exponent)

    def maximum(self, given=None):
        """The estimates and their standard errors. `given` holds fixed coefficients by position."""
        values = np.array([(given or {}).get(k, 0.0) for k in range(self.statistics.shape[1])])
        free = [k for k in range(len(values)) if k not in (given or {})]
        for _ in range(1000):
            exponent, moments = self.exponent(values), []
            for among in (self.compatible, slice(None)):
                weights, counts = softmax(exponent[among]), self.statistics[among][:, free]
                centred = counts - weights @ counts
                moments.append((weights @ counts, centred.T * weights @ centred))
            (seen, unknown), (expected, spread) = moments
            step = np.linalg.solve(spread, seen - expected)
            moved = values.copy()
            for share in 0.5 ** np.arange(30):
                moved[free] = values[free] + share * step
                if self.log_likelihood(moved) > self.log_likelihood(values) - 1e-12:
                    break
            values = moved
            if abs(step).max() < 1e-8 and abs(values[free]).max() < 10:
                errors = np.full(len(values), np.nan)
                errors[free] = np.sqrt(np.diag(np.linalg.inv(spread - unknown)))
                return values, errors
        raise AssertionError("These data have no finite estimate.")


def by_hand(*waves, actors=4, directed=True):
    """Waves by actors by actors, from texts such as "01 10 23"."""
    ties = np.zeros((len(waves), actors, actors), int)
    for wave, text in enumerate(waves):
        for i, j in text.split():
            ties[wave, int(i), int(j)] = 1
    return ties if directed else ties | ties.swapaxes(1, 2)
