"""Tie probabilities in the modelled waves, and what follows from them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.checks.results import Surprises
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.network import Couples, Network
from tiewise.options import check_count, check_level, normal_quantile
from tiewise.running import chosen_seed

_LEAST_VARIANCE = 0.25
"""An actor with almost no expected ties would otherwise head the list for having one."""


def tie_states(network: Network, couples: Couples, wave: int, relation: int) -> Floats:
    """1 for a tie, 0 for none, and NaN where that is not known."""
    unknown = couples.among(network.unobserved_couples(wave, relation))
    unknown |= network.absent[wave][couples.source] | network.absent[wave][couples.target]
    return np.where(unknown, np.nan, couples.among(network.tie_couples(wave, relation)))


def actor_ids(network: Network, positions: Ints) -> pd.Series:
    return pd.Series(network.ids).take(positions).reset_index(drop=True)


@dataclass(frozen=True, eq=False)
class Predicted:
    """The modelled couples of one wave and relation."""

    wave: int
    relation: int
    couples: Couples
    probability: Floats
    observed: Floats
    previous: Floats | None

    def table(self, network: Network, rows: Ints | slice) -> pd.DataFrame:
        columns = {
            "wave": network.wave_names[self.wave],
            "relation": network.relation_names[self.relation],
            "source": actor_ids(network, self.couples.source[rows]),
            "target": actor_ids(network, self.couples.target[rows]),
        }
        for name, states in (("previous", self.previous), ("observed", self.observed)):
            if states is not None:
                columns[name] = pd.array(states[rows], dtype="Int8")
        return pd.DataFrame({**columns, "probability": self.probability[rows]})


def predicted(model: Model, estimate: Estimate, seed: int) -> Iterator[Predicted]:
    network = model.network
    for wave in model.modelled_waves:
        for relation in model.modelled_relations:
            couples = model.modelled_couples(wave, relation)
            probability = model.tie_probabilities(estimate, wave, relation, seed)
            previous = tie_states(network, couples, wave - 1, relation) if model.temporal else None
            observed = tie_states(network, couples, wave, relation)
            yield Predicted(wave, relation, couples, probability, observed, previous)


def tie_probabilities(model: Model, estimate: Estimate, *, seed: int | None = None) -> pd.DataFrame:
    """The probability of a tie on each modelled couple, knowing no other tie of its wave."""
    parts = predicted(model, estimate, chosen_seed(seed))
    return pd.concat([part.table(model.network, slice(None)) for part in parts], ignore_index=True)


def marginal_effects(model: Model, estimate: Estimate, *, level: float = 0.95) -> pd.DataFrame:
    """What each predictor does to the probability of a tie, on average among the pairs at risk."""
    check_level(level)
    found = model.marginal_effects(estimate)
    errors = np.sqrt(np.maximum(np.diag(found.covariance), 0))
    reach = normal_quantile(level) * errors
    columns = {"effect": found.values, "std_error": errors}
    columns |= {"lower": found.values - reach, "upper": found.values + reach}
    table = pd.DataFrame(columns, index=pd.Index(found.names, name="name"))
    return table.assign(kind=found.kinds, among=found.among)


def surprises(model: Model, estimate: Estimate, *, n: int = 10, seed: int | None = None) -> Surprises:
    """The ties and the actors that a model explains worst.

    A couple's residual is its tie less its probability. An actor's is its number of ties less the
    expected number, over the standard deviation that independent ties would give.
    """
    check_count("n", n, 1)
    seed = chosen_seed(seed)
    ties, actors = [], []
    for part in predicted(model, estimate, seed):
        residual = part.observed - part.probability
        rows = _largest(residual, n)
        ties.append(part.table(model.network, rows).assign(residual=residual[rows]))
        actors.append(_actor_residuals(model.network, part))
    tables = [pd.concat(parts, ignore_index=True) for parts in (ties, actors)]
    worst = [table.take(_largest(table["residual"].to_numpy(), n)).reset_index(drop=True) for table in tables]
    return Surprises(worst[0], worst[1], seed)


def _largest(residuals: Floats, n: int) -> Ints:
    order = np.argsort(-np.abs(residuals), kind="stable")[:n]
    return order[~np.isnan(residuals[order])]


def _actor_residuals(network: Network, part: Predicted) -> pd.DataFrame:
    seen = ~np.isnan(part.observed)
    couples, tie, probability = part.couples[seen], part.observed[seen], part.probability[seen]
    source, target = couples.source, couples.target
    roles = {"sends": [source], "receives": [target]} if network.directed else {"has": [source, target]}
    tables = []
    for role, ends in roles.items():
        chances, observed, expected, variance = (
            np.sum([np.bincount(end, weights, len(network.ids)) for end in ends], axis=0)
            for weights in (None, tie, probability, probability * (1 - probability))
        )
        columns = {
            "wave": network.wave_names[part.wave],
            "relation": network.relation_names[part.relation],
            "actor": network.ids,
            "role": role,
            "observed": observed.astype(int),
            "expected": expected,
            "residual": ((observed - expected) / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))).round(6),
        }
        tables.append(pd.DataFrame(columns)[chances > 0])
    return pd.concat(tables)
