"""Tie probabilities in the modelled waves, and what follows from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.checks.results import Surprises
from tiewise.model.behaviour import OnFixedTies, require_modelled_ties
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Limited, Model, PredictsAllWaves, WavePrediction
from tiewise.model.valued.protocol import Valued
from tiewise.network import Couples, Network
from tiewise.options import check_choice, check_count, check_level
from tiewise.running import chosen_seed

Knowing = Literal["rest", "none"]
"""Which other ties of its wave a tie's probability is given."""
GIVEN_WORDS = {"rest": "all other ties", "none": "no other tie of its wave"}
_OUTCOMES_GIVEN = {"rest": "all other observed outcomes", "none": "no other outcome of its wave"}

_DEGREE_DRAWS = 400
"""They give the standard deviation of an actor's number of ties to about 4%."""
_DEGREE_SPACING = 0.1
"""As a share of what makes draws independent. One actor's ties change much faster."""
_LEAST_VARIANCE = 0.25
"""An actor with almost no expected ties would otherwise head the list for having one."""
_DECIMALS = 6
"""Actors whose residuals differ by rounding alone keep the roster's order."""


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
    degree_variances: Floats | None = None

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


def chosen_given(model: Model, estimate: Estimate, given: Knowing | None) -> Knowing:
    """By default, the probabilities that the estimator fitted. No outcome of a simulation decides it."""
    if given is None:
        return "rest" if model.dependent and estimate.method == "mple" else "none"
    check_choice("given", given, get_args(Knowing))
    return given


def _by_wave(
    model: Model, estimate: Estimate, relation: int, given: Knowing, seed: int, degrees: bool
) -> dict[int, WavePrediction]:
    if isinstance(model, PredictsAllWaves):
        return model.wave_predictions(estimate, relation, given == "rest", seed, degrees)
    probabilities = model.conditional_probabilities if given == "rest" else model.tie_probabilities
    return {
        wave: WavePrediction(probabilities(estimate, wave, relation, seed), None)
        for wave in model.modelled_waves
    }


def predicted(
    model: Model, estimate: Estimate, given: Knowing, seed: int, degrees: bool = False
) -> Iterator[Predicted]:
    """`degrees` asks for the variances of the actors' numbers of ties, where the model has them at hand."""
    require_modelled_ties(model, "This check")
    network = model.network
    found = {own: _by_wave(model, estimate, own, given, seed, degrees) for own in model.modelled_relations}
    for wave in model.modelled_waves:
        for relation in model.modelled_relations:
            couples, (probability, variances) = model.modelled_couples(wave, relation), found[relation][wave]
            previous = tie_states(network, couples, wave - 1, relation) if model.temporal else None
            observed = tie_states(network, couples, wave, relation)
            yield Predicted(wave, relation, couples, probability, observed, previous, variances)


def tie_probabilities(
    model: Model, estimate: Estimate, *, given: Knowing | None = None, seed: int | None = None
) -> pd.DataFrame:
    """The probability of a tie on each modelled pair, or of each actor's outcome, and what it is given."""
    given = chosen_given(model, estimate, given)
    if isinstance(model, Valued):
        from tiewise.checks.predictive.values import expected_values

        table = expected_values(model, estimate, given == "rest", chosen_seed(seed))
        return table.assign(given=GIVEN_WORDS[given])
    if isinstance(model, OnFixedTies):
        table = model.outcome_probabilities(estimate, given == "rest", chosen_seed(seed))
        return table.assign(given=_OUTCOMES_GIVEN[given])
    parts = predicted(model, estimate, given, chosen_seed(seed))
    table = pd.concat([part.table(model.network, slice(None)) for part in parts], ignore_index=True)
    return table.assign(given=GIVEN_WORDS[given])


def marginal_effects(model: Model, estimate: Estimate, *, level: float = 0.95) -> pd.DataFrame:
    """What each predictor does to the probability of a tie, on average among the pairs at risk."""
    check_level(level)
    found = model.marginal_effects(estimate)
    errors = np.sqrt(np.maximum(np.diag(found.covariance), 0))
    names = np.array(estimate.names)
    reach = errors * [estimate.quantile(level, 1.0 * (names == name)) for name in found.names]
    columns = {"effect": found.values, "std_error": errors}
    # A step is a difference of two probabilities.
    bound = np.where([kind.startswith("step") for kind in found.kinds], 1.0, np.inf)
    columns |= {
        "lower": np.maximum(found.values - reach, -bound),
        "upper": np.minimum(found.values + reach, bound),
    }
    table = pd.DataFrame(columns, index=pd.Index(found.names, name="name"))
    return table.assign(kind=found.kinds, among=found.among)


def surprises(
    model: Model, estimate: Estimate, *, n: int = 10, given: Knowing | None = None, seed: int | None = None
) -> Surprises:
    """The ties and the actors that a model explains worst.

    A pair's residual is its tie less its probability. An actor's is the sum of those of its pairs, over
    the standard deviation of that sum under the model.
    """
    check_count("n", n, 1)
    given, seed = chosen_given(model, estimate, given), chosen_seed(seed)
    dependent = model.dependent and given == "none"
    parts = list(predicted(model, estimate, given, seed, degrees=dependent))
    variances = {part: part.degree_variances for part in parts if part.degree_variances is not None}
    if dependent and not variances:
        variances = _simulated_variances(model, estimate, parts, seed)
    ties, actors = [], []
    for part in parts:
        residual = part.observed - part.probability
        rows = _largest(residual, n)
        table = part.table(model.network, rows)
        ties.append(table.assign(residual=residual[rows], given=GIVEN_WORDS[given]))
        moments = _uncorrelated_moments(model.network, part)
        moments[1] = variances.get(part, moments[1])
        if given == "rest" and isinstance(model, Limited):
            for role in range(moments.shape[1]):
                limited = model.limited_degrees(estimate, part.wave, part.relation, received=role == 1)
                if limited is not None:
                    moments[:, role] = limited
        actors.append(_actor_residuals(model.network, part, moments))
    tables = [pd.concat(parts, ignore_index=True) for parts in (ties, actors)]
    worst = [table.take(_largest(table["residual"].to_numpy(), n)).reset_index(drop=True) for table in tables]
    return Surprises(worst[0], worst[1], seed, GIVEN_WORDS[given])


def _largest(residuals: Floats, n: int) -> Ints:
    order = np.argsort(-np.abs(residuals), kind="stable")[:n]
    return order[~np.isnan(residuals[order])]


def _by_actor(network: Network, couples: Couples, weights: Floats | None = None) -> Floats:
    """Roles by actors: sums over the couples that each sends and receives, or has."""
    sums = np.array([np.bincount(end, weights, len(network.ids)) for end in (couples.source, couples.target)])
    return np.asarray(sums if network.directed else sums.sum(axis=0, keepdims=True), float)


def _simulated_variances(
    model: Model, estimate: Estimate, parts: list[Predicted], seed: int
) -> dict[Predicted, Floats]:
    """Of each actor's number of ties on the observed couples. Closure widens it, and a limit narrows it."""
    seen = {part: part.couples[~np.isnan(part.observed)].distinct() for part in parts}
    degrees: dict[Predicted, list[Floats]] = {part: [] for part in parts}
    for draw in model.simulate(estimate, _DEGREE_DRAWS, seed, spacing=_DEGREE_SPACING):
        for part, couples in seen.items():
            degrees[part].append(_by_actor(draw, draw.tie_couples(part.wave, part.relation) & couples))
    return {part: np.var(own, axis=0, ddof=1) for part, own in degrees.items()}


def _uncorrelated_moments(network: Network, part: Predicted) -> Floats:
    """The means, then the variances, by role and actor, of the numbers of ties on the observed couples."""
    probability = part.probability * ~np.isnan(part.observed)
    return np.array(
        [_by_actor(network, part.couples, each) for each in (probability, probability * (1 - probability))]
    )


def _actor_residuals(network: Network, part: Predicted, moments: Floats) -> pd.DataFrame:
    seen = ~np.isnan(part.observed)
    sums = (_by_actor(network, part.couples[seen], weights) for weights in (None, part.observed[seen]))
    roles, tables = ["sends", "receives"] if network.directed else ["has"], []
    for role, observed_couples, observed, expected, variance in zip(roles, *sums, *moments, strict=True):
        columns = {
            "wave": network.wave_names[part.wave],
            "relation": network.relation_names[part.relation],
            "actor": network.ids,
            "role": role,
            "observed": observed.astype(int),
            "expected": expected,
            "residual": ((observed - expected) / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))).round(
                _DECIMALS
            ),
        }
        tables.append(pd.DataFrame(columns)[observed_couples > 0])
    return pd.concat(tables)
