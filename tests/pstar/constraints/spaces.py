"""Constrained sample spaces by enumeration, each stated on dense matrices and not read from its text."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tests.dense import Study
from tests.engine.test_sampler import chain_for
from tests.enumeration import Enumeration
from tests.pstar.tiny import study
from tiewise.network.selection import with_modes
from tiewise.running import Run

DRAWS, BATCHES = 400, 50


@dataclass
class TwoModes(Study):
    """The actors before `first` are of the first mode."""

    first: int = 3

    def network(self):
        modes = 1 * (np.arange(self.shape[1]) >= self.first)
        return with_modes(replace(super().network(), mode_doubt=""), modes)

    def couples(self, depth=None):
        return [couple for couple in super().couples(depth) if couple[2] < self.first <= couple[3]]


def two_modes(ties, actors, first):
    data = study(ties, actors=actors, directed=False)
    across = np.arange(actors)[:, None] < first
    across = across != across.T
    covariates = {name: values * across for name, values in data.covariates.items()}
    return TwoModes(**{**vars(data), "covariates": covariates}, first=first)


def given(data, **values):
    """With further attributes, as sequences, and covariates, as texts such as "01 23"."""
    waves, actors = data.shape
    attributes, covariates = dict(data.attributes), dict(data.covariates)
    for name, value in values.items():
        if isinstance(value, str):
            covariates[name] = study(*[value] * waves, actors=actors, directed=data.directed).ties["tie"]
        else:
            attributes[name] = np.tile(value, (waves, 1))
    return replace(data, attributes=attributes, covariates=covariates)


@dataclass
class Space(Enumeration):
    """`free` says of two actors whether their couple may vary, and `allows` judges a wave's matrices."""

    free: object = None
    allows: object = None

    @cached_property
    def couples(self):
        every = self.study.couples(self.depth)
        return [couple for couple in every if self.free is None or self.free(*couple[2:])]

    @cached_property
    def states(self):
        size, first = len(self.couples), self.study.depth(self.depth)
        states = (np.arange(1 << size)[:, None] >> np.arange(size) & 1).astype(np.int8)
        allowed = np.ones(len(states), bool)
        for name, ties in self.study.with_states(self.couples, states).items() if self.allows else ():
            for wave in range(first, self.study.shape[0]):
                allowed &= self.allows(ties[:, wave], self.study.ties[name][wave])
        return states[allowed].astype(int)


def keeps(axes, among=slice(None)):
    """The sums over each of these axes of the matrix are as observed: 1 for out-degrees, 0 for in-degrees."""
    return lambda drawn, seen: np.all(
        [(drawn.sum(axis=axis + 1) == seen.sum(axis=axis))[:, among].all(axis=1) for axis in axes], axis=0
    )


def both(first, second):
    return lambda drawn, seen: first(drawn, seen) & second(drawn, seen)


def within(axis, least, most):
    return lambda drawn, _: (
        ((sums := drawn.sum(axis=axis + 1)) >= least).all(axis=1) & (sums <= most).all(axis=1)
    )


def assert_reaches_all(exact):
    """With no effects, a chain visits just the allowed networks, equally often within 5 standard errors."""
    data, powers = exact.study, 2.0 ** np.arange(len(exact.couples))
    # Each couple has a power of 2, so the covariate's sum names the network. A fixed one has a fraction.
    key = np.zeros_like(data.ties["tie"], float)
    for _, wave, i, j in data.couples():
        key[wave, i, j] = 2.0**-8
    for (_, wave, i, j), power in zip(exact.couples, powers, strict=True):
        key[wave, i, j] = power
    fixed = np.sum(key * data.ties["tie"] * (key < 1))
    keyed = replace(data, covariates=data.covariates | {"key": key})
    chains = chain_for(replace(exact, study=keyed, formula='edgecov("key", lag=0)'), [0.0])
    with Run("Sampling", n_jobs=1) as run:
        keys = chains.draw(BATCHES * DRAWS, 20, run)[0].sum(axis=(1, 2)) - fixed
    found, visits = np.unique(keys, return_inverse=True)
    assert found.tolist() == sorted(exact.states @ powers)
    shares = (
        np.array([np.bincount(batch, minlength=len(found)) for batch in visits.reshape(BATCHES, -1)]) / DRAWS
    )
    error = np.sqrt(shares.var(axis=0, ddof=1).mean() / BATCHES)
    assert np.all(abs(shares.mean(axis=0) - 1 / len(found)) <= 5 * error)
