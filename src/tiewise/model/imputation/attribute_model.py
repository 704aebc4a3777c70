"""Which value an actor with a blank is likely to have, given the ties.

Under terms such as nodematch, absdiff and nodecov, the ties make an actor's value a multinomial logit in the
number of partners who share it, its distance from their values, and the actor's degrees. That logit is fitted
to the actors whose value is known, with the other attributes, waves and the group as further predictors.

Its coefficients are drawn by the Bayesian bootstrap, which refits it under exponential weights. A bin of
values is then drawn for each blank, by adding Gumbel noise to the logits, and a known value from that bin.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Floats, Ints
from tiewise.model.imputation.donors import Donors, encoded, standardised
from tiewise.model.observed import stacked
from tiewise.network import Couples, Network
from tiewise.running import Run

_FEW_GROUPS = 4
"""Up to this many groups get indicators. More are represented by the values of an actor's group mates."""
_MOST_CELLS, _FEWEST_ROWS = 2_000_000, 500
"""The logit is fitted to a sample of actors that fills this many cells (16 MB), but to no fewer actors."""
_SLOPE, _OTHER_WAVE, _GROUP_SHARE = 0.5, 2.0, 5.0
"""Every coefficient has one prior, so a factor on a predictor says how large its effect may be. By trial."""
_PRIOR_WEIGHT = (2, 0.5)
"""The shape and scale of a gamma weight of mean 1. It stays clear of 0, which would be no prior at all."""


@dataclass(frozen=True, eq=False)
class AttributeWave:
    """One wave of one attribute."""

    name: str
    row: int
    waves: list[int]
    """The modelled waves that read it."""
    actors: Ints
    factor: bool


def tie_layers(
    network: Network, column: AttributeWave, temporal: bool, partners: Ints
) -> Iterator[tuple[Any, Any]]:
    """Ties and unobserved couples: of the waves that read the column, of those before them, and of both.

    Each is a matrix of the column's actors by `partners`.
    """
    from scipy.sparse import csr_array

    def matrix(waves: list[Couples]) -> Any:
        couples, shape = stacked(waves), (len(network.ids),) * 2
        whole = csr_array((np.ones(len(couples)), (couples.source, couples.target)), shape)
        return (whole if network.directed else whole + whole.T)[column.actors][:, partners]

    lags = (0, 1) if temporal else (0,)
    for relation in range(len(network.relation_names)):
        ties, unobserved = (
            [[listed(wave - lag, relation) for wave in column.waves] for lag in lags]
            for listed in (network.tie_couples, network.unobserved_couples)
        )
        if temporal:
            ties.append([now & before for now, before in zip(*ties, strict=True)])
            unobserved.append([now | before for now, before in zip(*unobserved, strict=True)])
        yield from zip(map(matrix, ties), map(matrix, unobserved), strict=True)


def _apart(links: Any, blank: Ints) -> list[Ints]:
    """Sets of actors with no tie between them, who can therefore be drawn at once."""
    links, colour = links.tocsr(), np.full(links.shape[0], -1)
    for actor in blank:
        taken = set(colour[links.indices[links.indptr[actor] : links.indptr[actor + 1]]].tolist())
        colour[actor] = min(set(range(len(taken) + 1)) - taken)
    return [np.flatnonzero(colour == k) for k in range(colour.max() + 1)]


def _drawn_coefficients(
    features: Floats, chosen: Ints, start: Floats, random: np.random.Generator, run: Run
) -> Floats:
    """By the Bayesian bootstrap. A made-up actor for and against each predictor keeps them finite."""
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit, log_softmax

    rows, _, width = features.shape
    weights = np.asarray(random.exponential(size=rows))
    against, towards = np.split(random.gamma(*_PRIOR_WEIGHT, 2 * width), 2)
    own = features[np.arange(rows), chosen]

    def loss(values: Floats) -> tuple[float, Floats]:
        run.check()
        logs = log_softmax(features @ values, axis=1)
        value = (
            weights @ logs[np.arange(rows), chosen]
            + towards @ log_expit(values)
            + against @ log_expit(-values)
        )
        score = weights @ (own - np.einsum("ab,abc->ac", np.exp(logs), features))
        return -value, against * expit(values) - towards * expit(-values) - score

    def information(values: Floats) -> Floats:
        shares = np.exp(log_softmax(features @ values, axis=1))
        centred = features - np.einsum("ab,abc->ac", shares, features)[:, None]
        root = (centred * np.sqrt(weights[:, None] * shares)[..., None]).reshape(-1, width)
        return np.asarray(root.T @ root + np.diag((towards + against) * expit(values) * expit(-values)))

    return np.asarray(minimize(loss, start, jac=True, hess=information, method="trust-exact").x)


class AttributeImputer:
    """The blanks of one column, whose actors are numbered from 0. `values` hold the draws, by attribute."""

    def __init__(
        self, network: Network, column: AttributeWave, temporal: bool, values: Mapping[str, Array]
    ) -> None:
        self.column, self.values, self.own = column, values, values[column.name][column.row]
        blank = network.attributes[column.name].blank(column.row)[column.actors]
        self.known = np.flatnonzero(~blank)
        self.donors = Donors.of(self.own[column.actors[self.known]], column.factor)
        self.group = pd.factorize(network.group[column.actors])[0]
        self.links: list[Any] = []
        self.unseen: list[Floats] = []
        self.rates = standardised(np.column_stack([*self._read_ties(network, temporal)]))
        self.rounds = _apart(sum(self.links), np.flatnonzero(blank))
        self.coefficients: Floats = np.zeros(0)

    def _read_ties(self, network: Network, temporal: bool) -> Iterator[Floats]:
        """Note who keeps company with whom, and give each actor's shares of observed couples with a tie."""
        couples = (np.bincount(self.group)[self.group] - 1) * len(self.column.waves)
        for ties, unobserved in tie_layers(network, self.column, temporal, self.column.actors):
            links, unknown = (part + part.T if network.directed else part for part in (ties, unobserved))
            # Unobserved couples count at the mean rate, or those who did not answer would look unusual.
            self._add_links(
                links, unknown.sum(axis=1) * ties.sum() / max(couples.sum() - unobserved.sum(), 1)
            )
            for axis in (0, 1) if network.directed else (0,):
                seen = couples - unobserved.sum(axis=axis)
                yield ties.sum(axis=axis) / np.where(seen > 0, seen, np.nan)

    def _add_links(self, links: Any, unseen: Floats) -> None:
        # Taking off the mean degree keeps the intercepts small.
        self.unseen.append(unseen - np.mean(unseen + links.sum(axis=1)))
        self.links.append(links)

    def _predictors(self, columns: list[AttributeWave]) -> Floats:
        """By actor: degrees, the other attributes as they now stand, and the group if there are few."""
        column, parts = self.column, [self.rates]
        for other in columns:
            same_actors = np.isin(other.actors, column.actors).any()
            if other.name != column.name and {*other.waves} & {*column.waves} and same_actors:
                scores = encoded(self.values[other.name][other.row, other.actors], other.factor)
                parts.append(
                    pd.DataFrame(scores, other.actors).reindex(column.actors, fill_value=0).to_numpy()
                )
        if self.group.max() < _FEW_GROUPS:
            parts.append(encoded(self.group, True))
        return np.hstack(parts)

    def _company(self, actors: Ints) -> Iterator[Floats]:
        """Actors by bins: the values of their partners, of the rest of their group, and their own nearby."""
        column, table = self.column, self.values[self.column.name]
        marks = self.donors.marks(self.own[column.actors])
        for links, unseen in zip(self.links, self.unseen, strict=True):
            yield links[actors] @ marks + np.outer(unseen[actors], marks.mean(axis=0))
        if self.group.max() >= _FEW_GROUPS:
            rest = (
                pd.DataFrame(marks).groupby(self.group).sum().to_numpy()[self.group[actors]] - marks[actors]
            )
            yield _GROUP_SHARE * rest / np.maximum(rest.sum(axis=1, keepdims=True), 1)
        for row in (column.row - 1, column.row + 1):
            if 0 <= row < len(table):
                yield _OTHER_WAVE * self.donors.marks(table[row, column.actors[actors]])

    def _features(self, actors: Ints, predictors: Floats) -> Floats:
        """Actors by bins by coefficients."""
        donors = self.donors
        sloped = np.einsum("ap,bs->abps", _SLOPE * predictors[actors], donors.slopes)
        return np.dstack(
            [
                np.broadcast_to(donors.intercepts, (len(actors), *donors.intercepts.shape)),
                sloped.reshape(len(actors), len(donors), -1),
                *(counts @ likeness for counts in self._company(actors) for likeness in donors.likeness),
            ]
        )

    def redraw(self, columns: list[AttributeWave], random: np.random.Generator, run: Run) -> None:
        """Draw the logit's coefficients, then each blank given all other values."""
        if len(self.donors) == 1:
            return
        actors, predictors = self.column.actors, self._predictors(columns)
        _, size, width = self._features(self.known[:1], predictors).shape
        most = max(_MOST_CELLS // (size * width), _FEWEST_ROWS)
        known = random.permutation(self.known)[:most]
        chosen = self.donors.marks(self.own[actors[known]]).argmax(axis=1)
        start = self.coefficients if len(self.coefficients) else np.zeros(width)
        self.coefficients = _drawn_coefficients(self._features(known, predictors), chosen, start, random, run)
        for together in self.rounds:
            for blank in np.array_split(together, -(-len(together) // most)):
                logits = self._features(blank, predictors) @ self.coefficients
                bins = np.argmax(logits + random.gumbel(size=logits.shape), axis=1)
                self.own[actors[blank]] = self.donors.draw(bins, random)
