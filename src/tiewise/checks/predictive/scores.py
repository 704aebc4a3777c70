"""ROC and precision-recall of predicted ties."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.checks.predictive.forecast import tie_frequencies
from tiewise.checks.predictive.held_out import HeldOut, joined, later_wave
from tiewise.checks.predictive.prediction import GIVEN_WORDS, Knowing, chosen_given, predicted
from tiewise.checks.results import Scores
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.model.behaviour import require_modelled_ties
from tiewise.model.estimate import Estimate
from tiewise.model.observed import stacked
from tiewise.model.protocol import Model
from tiewise.network import Couples, Network
from tiewise.options import check_count
from tiewise.running import chosen_seed

_MOST_PAIRS = 200_000
"""Of a larger held-out wave, so many stand for the pairs that have no tie in the data or in any future."""
_DECIMALS = 12
"""Probabilities that differ by rounding alone must not be ranked by it."""
_COLUMNS = ("tie", "weight", "previous wave", "chance")
"""Of the cases, besides one for each fit."""

Predictors = Mapping[str, tuple[Model, Estimate]]


def scores(
    model: Model,
    estimate: Estimate,
    held_out: Network | None = None,
    *,
    wave: int | str | None = None,
    n: int = 200,
    given: Knowing | None = None,
    seed: int | None = None,
) -> Scores:
    """How well a fit predicts a wave that it has not seen, or else the waves that it has."""
    seed = chosen_seed(seed)
    if held_out is None:
        if wave is not None:
            raise TiewiseError("wave= names a wave of the held-out data. Give those too, with held_out=.")
        given = chosen_given(model, estimate, given)
        names = listing(model.network.wave_names[each] for each in model.modelled_waves)
        description = f"In sample, wave {names}, each tie given {GIVEN_WORDS[given]}"
        return _scored(description, _in_sample(model, estimate, given, seed), seed)
    if not isinstance(held_out, Network):
        raise TiewiseError("held_out must be a Network. Make one with tiewise.read.")
    if chosen_given(model, estimate, given or "none") == "rest":
        raise TiewiseError('A held-out wave is predicted from none of its own ties. Leave out given="rest".')
    return held_out_scores({"model": (model, estimate)}, held_out, wave, n, seed)


def held_out_scores(fits: Predictors, held_out: Network, wave: int | str | None, n: int, seed: int) -> Scores:
    """Of one fit or of several, on the same pairs."""
    check_count("n", n, 1)
    _require_same_start(fits)
    model = next(iter(fits.values()))[0]
    position, steps = later_wave(model, held_out, wave)
    targets = [joined(model, relation, held_out, position) for relation in model.modelled_relations]
    cases = pd.concat([_out_of_sample(fits, target, steps, n, seed) for target in targets])
    if any(each.temporal for each, _ in fits.values()):
        source = f"{n} forecasts {steps} {'step' if steps == 1 else 'steps'} after"
    else:
        source = "the tie probabilities of"
    description = f"Held-out wave {held_out.wave_names[position]}, from {source}"
    return _scored(f"{description} wave {model.network.wave_names[-1]}", cases, seed)


def _require_same_start(fits: Predictors) -> None:
    if taken := [name for name in fits if name in _COLUMNS]:
        raise TiewiseError(f"{taken[0]!r} has another meaning in these scores. Give that fit another name.")
    starts = {}
    for name, (model, _) in fits.items():
        require_modelled_ties(model, "score")
        network, last = model.network, len(model.network.wave_names) - 1
        kinds = network.tie_couples, network.unobserved_couples, network.structural_couples
        states = [kind(last, each).distinct().keys for each in model.modelled_relations for kind in kinds]
        arrays = [each.tobytes() for each in (network.absent[last], network.group, *states)]
        starts[name] = network.ids, network.directed, model.modelled_relations, arrays
    first = next(iter(starts))
    if others := [name for name, start in starts.items() if start != starts[first]]:
        raise TiewiseError(
            f"{listing(others)} and {first} do not end with the same wave of the same data, so their scores "
            "would not be comparable. Fit them all to one selection of the data."
        )


def _in_sample(model: Model, estimate: Estimate, given: Knowing, seed: int) -> pd.DataFrame:
    parts = []
    for part in predicted(model, estimate, given, seed):
        previous = {} if part.previous is None else {"previous wave": part.previous}
        parts.append(
            pd.DataFrame({"tie": part.observed, "weight": 1.0, "model": part.probability, **previous})
        )
    return pd.concat(parts).dropna()


def _out_of_sample(fits: Predictors, target: HeldOut, steps: int, n: int, seed: int) -> pd.DataFrame:
    """A row per known couple, or in a large network per couple that has or may get a tie, and a sample."""
    compared, relation = target.compared, target.compared.relation
    previous = compared.network.tie_couples(compared.wave, relation)
    listed = target.known(previous | target.ties)
    for model, estimate in fits.values():
        if not model.temporal:
            listed |= target.known(model.modelled_couples(model.modelled_waves[-1], relation))
        elif compared.size > _MOST_PAIRS:
            frequencies = tie_frequencies(model, estimate, steps, n, seed)[steps, relation]
            listed |= target.known(frequencies.shares()[0])
    others = _some_couples(target, np.random.default_rng(seed)) - listed
    couples, probabilities = stacked([listed, others]), {}
    for name, (model, estimate) in fits.items():
        if model.temporal:
            probabilities[name] = model.forecast_probabilities(estimate, steps, relation, couples, n, seed)
        else:
            last = model.modelled_waves[-1]
            modelled = model.modelled_couples(last, relation)
            own = pd.Series(model.tie_probabilities(estimate, last, relation, seed), modelled.keys)
            probabilities[name] = own.reindex(couples.keys, fill_value=0.0).to_numpy()
    weight = (target.size - len(listed)) / max(len(others), 1)
    columns = {
        "tie": couples.among(target.ties),
        "weight": np.repeat([1.0, weight], [len(listed), len(others)]),
        **probabilities,
        "previous wave": couples.among(previous),
    }
    return pd.DataFrame(columns, dtype=float)


def _some_couples(target: HeldOut, random: np.random.Generator) -> Couples:
    """The known couples among `_MOST_PAIRS` ordered pairs at random, or among all if there are fewer."""
    compared = target.compared
    actors = np.flatnonzero(compared.actors)
    actors = actors[np.argsort(compared.network.group[actors], kind="stable")]
    groups, others = compared.network.group[actors], compared.partners[actors]
    numbers = random.choice(compared.size, min(compared.size, _MOST_PAIRS), replace=False)
    sender = np.searchsorted(np.cumsum(others), numbers, side="right")
    receiver = np.searchsorted(groups, groups[sender]) + numbers - (np.cumsum(others) - others)[sender]
    if compared.network.mode is None:
        receiver += receiver >= sender
    else:  # a sender of the first mode passes over that whole mode
        receiver += (compared.network.mode[actors] == 0)[sender] * (compared.group_size[actors] - others)[
            sender
        ]
    pairs = Couples(actors[sender], actors[receiver])
    return target.known(pairs if compared.directed else pairs[pairs.source < pairs.target]).distinct()


def _scored(description: str, cases: pd.DataFrame, seed: int) -> Scores:
    tie, weight = cases["tie"].to_numpy(), cases["weight"].to_numpy()
    couples, ties = round(weight.sum()), round(weight @ tie)
    if not 0 < ties < couples:
        raise DataError(
            f"{description}: {ties} of {couples} pairs have a tie, so there is nothing to tell apart."
        )
    predictors = cases.drop(columns=["tie", "weight"]).assign(chance=ties / couples)
    curves = {name: curve(predictors[name].to_numpy(), tie, weight) for name in predictors}
    summary = {
        name: {
            "roc_auc": np.trapezoid(points["recall"], points["false_positive_rate"]),
            "average_precision": np.diff(points["recall"]) @ points["precision"].to_numpy()[1:],
            "brier": weight @ (tie - predictors[name].to_numpy()) ** 2 / couples,
        }
        for name, points in curves.items()
    }
    table = pd.DataFrame.from_dict(summary, orient="index").rename_axis("predictor")
    own = {name: points for name, points in curves.items() if name not in _COLUMNS}
    points, *others = own.values()
    if others:
        points = pd.concat(own, names=["predictor"]).reset_index("predictor").reset_index(drop=True)
    return Scores(description, table, points, couples, ties, seed)


def curve(probability: Floats, tie: Floats, weight: Floats) -> pd.DataFrame:
    """What follows from calling each couple a tie whose probability is at least some threshold."""
    negated, places = np.unique(-probability.round(_DECIMALS), return_inverse=True)
    hits, called = np.bincount(places, weight * tie).cumsum(), np.bincount(places, weight).cumsum()
    columns = {
        "threshold": np.r_[np.inf, np.abs(negated)],
        "false_positive_rate": np.r_[0, (called - hits) / (called - hits)[-1]],
        "recall": np.r_[0, hits / hits[-1]],
        "precision": np.r_[hits[0] / called[0], hits / called],
    }
    return pd.DataFrame(columns)
