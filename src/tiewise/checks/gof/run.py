"""Goodness of fit: the data beside networks simulated from the fit."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Floats
from tiewise.checks.compared_part import ComparedPart
from tiewise.checks.gof import mahalanobis
from tiewise.checks.gof.behaviour import BehaviourCounts
from tiewise.checks.gof.statistics import GofStatistic, families
from tiewise.checks.gof.values import SHAPES, ValueCounts, shape_counter, value_families
from tiewise.checks.results import POOLED, GofComparison, GoodnessOfFit
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.model.actors.fixed import FixedEffects
from tiewise.model.behaviour import OnFixedTies
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.model.suggestions import Extensible
from tiewise.model.valued.protocol import Valued
from tiewise.network import Network
from tiewise.options import check_count, check_level
from tiewise.running import PIECES, Run, chosen_seed

FEWEST_SIMULATIONS = 20
"""With fewer, no p-value could fall below 0.05."""
_SIGNIFICANCE = 0.05
"""The level at which the draws are said to miss the model's own statistics."""
_NEAR = 5
"""In standard deviations. Pseudolikelihood often misses the model's statistics by a few."""
_SPACING = 1 / 12
"""Draws may lie close together, since the tests take out the model's statistics, which change most slowly."""
_EFFECTIVE = 25 / 3
"""Fewer draws lie further apart, to span as many independent ones as the default 100 do."""
_REFITTED = (
    "Simulations at the pseudolikelihood's estimates do not reproduce the model's own statistics, so report "
    "a fit by likelihood. The other families test the terms, with simulations from such a fit."
)
_SUGGEST = "To see which terms the model lacks, use fit.suggest() (tiewise suggest FIT)."
_ANY_VALUE = "Degrees, partners, distances and triads count the ties of any value but 0."
_TITLES = {"model": "Model statistics", SHAPES: "Shapes at thresholds", "formula": "Further statistics"}
_BATCH = 30_000
"""About how many actors and ties to count at once."""
_LARGE = 5_000
"""Networks with so many actors and ties are counted on threads."""


@dataclass(frozen=True)
class _Counts:
    """One family in the data and the draws, before it is tested."""

    family: str
    title: str
    unit: str
    relation: str
    labels: tuple[str, ...]
    values: Floats
    """Waves, by the data and then the draws, by labels."""
    ordered: bool = False
    behaviour: str = ""


@runtime_checkable
class _Refittable(Protocol):
    def by_likelihood(self, estimate: Estimate, seed: int) -> tuple[Model, Estimate]:
        """The same terms, fitted so that their simulations reproduce their statistics."""


@runtime_checkable
class _ByMoments(Protocol):
    def as_observed(self) -> Model:
        """The same model, on data that are blank wherever its simulations start from a guess."""

    def autocorrelation_errors(
        self, estimate: Estimate, behaviour: str, n: int, seed: int, run: Run
    ) -> Floats:
        """Waves by draws by measures: what the estimate's errors add, beyond the model's own statistics."""


def goodness_of_fit(
    model: Model,
    estimate: Estimate,
    *,
    n: int = 100,
    statistics: Sequence[str] | None = None,
    formula: str | None = None,
    level: float = 0.95,
    seed: int | None = None,
    spacing: float = _SPACING,
) -> GoodnessOfFit:
    """Compare the data with networks simulated from a fit, `spacing` times as far apart as usual."""
    check_count("n", n, FEWEST_SIMULATIONS)
    check_level(level)
    seed = chosen_seed(seed)
    if isinstance(model, _ByMoments):
        model = model.as_observed()
    compare = partial(_compared, n=n, statistics=statistics, formula=formula, level=level, seed=seed)
    result, reproduced = compare(model, estimate, spacing)
    if reproduced or not isinstance(model, _Refittable) or estimate.method != "mple":
        return result
    # Networks with other numbers of ties and triangles than the data misfit in every family, even if the
    # terms are right. Where there is no likelihood fit, the misfit is the terms' own.
    with suppress(TiewiseError):
        matched = compare(*model.by_likelihood(estimate, seed), spacing)[0]
        pairs = zip(result.comparisons, matched.comparisons, strict=True)
        comparisons = tuple(own if own.family == "model" else other for own, other in pairs)
        return replace(matched, comparisons=comparisons, notes=(_REFITTED, *matched.notes))
    return result


def _compared(
    model: Model,
    estimate: Estimate,
    spacing: float,
    *,
    n: int,
    statistics: Sequence[str] | None,
    formula: str | None,
    level: float,
    seed: int,
) -> tuple[GoodnessOfFit, bool]:
    """With whether the simulations reproduce the model's own statistics."""
    network = model.network
    suited = families(network.directed, model.temporal, network.two_mode) if model.modelled_relations else {}
    behaviours = BehaviourCounts(model)
    of_values, valued = {}, isinstance(model, Valued)
    if isinstance(model, Valued):
        of_values = value_families(model)
        # Where every pair has a tie, its presence shows nothing.
        suited = {} if model.measure.nearest_to_zero else suited
        suited.pop("transitions", None)
    names = [*of_values, *[SHAPES] * valued, *suited, *behaviours.families, "model"]
    wanted = _wanted(statistics, names, formula)
    counters: dict[str, Callable[[Network], pd.DataFrame]] = {"model": model.statistics}
    if SHAPES in wanted:
        counters = {SHAPES: shape_counter(model), **counters}
    if formula is not None:
        from tiewise.model.counting import statistics_of

        counters["formula"] = (
            model.counter(formula) if isinstance(model, OnFixedTies) else statistics_of(model, formula)
        )
    compared_parts = [
        ComparedPart(network, wave, relation, model.modelled_actors(wave))
        for relation in model.modelled_relations
        for wave in model.modelled_waves
    ]
    chosen = {name: family for name, family in suited.items() if name in wanted}
    by_value = ValueCounts({name: own for name, own in of_values.items() if name in wanted}, compared_parts)
    rows: dict[tuple[int, str], dict[int, list[Array]]] = defaultdict(lambda: defaultdict(list))
    tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
    networks = chain([network], model.simulate(estimate, n, seed, max(spacing, _EFFECTIVE / n)))
    degrees: list[Floats] = []
    fixed_effects = isinstance(model, FixedEffects) and model.fixed_actor_effects
    size = len(network.ids) + len(network.tie_table)
    at_once, pieces = 1 + _BATCH // size, PIECES if size >= _LARGE else 1

    def counted(
        batch: list[Network],
    ) -> tuple[dict[tuple[int, str, int], Array], dict[str, list[pd.DataFrame]]]:
        """The families by relation, name and wave; and the terms."""
        found = {}
        for compared in compared_parts:
            graphs = compared.graphs(batch)
            for name, family in chosen.items():
                found[compared.relation, name, compared.wave] = family.count(compared, graphs)
        return found, {name: [*map(counter, batch)] for name, counter in counters.items()}

    with Run("Goodness of fit", n_jobs=None if pieces > 1 else 1) as run:
        while drawn := list(islice(networks, at_once * pieces)):
            batches = [drawn[first : first + at_once] for first in range(0, len(drawn), at_once)]
            for of_families, of_terms in run.map(counted, batches):
                for (relation, name, wave), values in of_families.items():
                    rows[relation, name][wave].append(values)
                for name, found in of_terms.items():
                    tables[name] += found
            behaviours.add(drawn, wanted)
            by_value.add(drawn)
            if fixed_effects:
                degrees += [_degree_summary(each, compared_parts) for each in drawn]
            run.report(len(tables["model"]) / n)
        counts = [
            _Counts(name, each.title, each.unit, "", labels, values, ordered=True)
            for name, each, labels, values in by_value
        ]
        counts += [
            _stacked(name, chosen[name], network.relation_names[relation], list(found.values()))
            for (relation, name), found in rows.items()
        ]
        counts += [
            _Counts(each.family, each.title, each.unit, "", each.labels, values, each.ordered, name)
            for name, each, values in behaviours
        ]
        for each in counts:
            if each.family == "autocorrelation" and isinstance(model, _ByMoments):
                each.values[:, 1:] += model.autocorrelation_errors(estimate, each.behaviour, n, seed, run)
        terms = {name: _terms(name, found) for name, found in tables.items()}
        counts += [found for name, found in terms.items() if name in wanted and found.labels]
        waves = [network.wave_names[wave] for wave in model.modelled_waves]
        comparisons, reproduced = _tested(counts, terms["model"].values.sum(axis=0), degrees, waves, level)
    notes = _notes(compared_parts, "distance" in wanted, reproduced)
    if valued and chosen:
        notes = (_ANY_VALUE, *notes)
    result = GoodnessOfFit(comparisons, n, seed, notes)
    misfit = any(each.p_value <= _SIGNIFICANCE for each in result.overall if each.family != "model")
    if misfit and isinstance(model, Extensible) and not valued:
        result = replace(result, advice=(_SUGGEST,))
    return result, reproduced


def _wanted(statistics: Sequence[str] | None, suited: list[str], formula: str | None) -> set[str]:
    names = suited if statistics is None else [statistics] if isinstance(statistics, str) else statistics
    wanted = set() if formula is None else {"formula"}
    for name in names:
        if name == "degree" and "outdegree" in suited:
            wanted |= {"outdegree", "indegree"}
        elif f"b1{name}" in suited:
            wanted |= {f"b1{name}", f"b2{name}"}
        elif name in suited:
            wanted.add(name)
        else:
            raise TiewiseError(
                f"This model has no family of statistics {name!r}.{suggestion(str(name), suited)} "
                f"It has {listing(suited)}. Give model terms with formula=."
            )
    if not wanted:
        raise TiewiseError(f"There is nothing to compare. Name some of {listing(suited)}, or give formula=.")
    return wanted


def _stacked(name: str, family: GofStatistic, relation: str, waves: list[list[Array]]) -> _Counts:
    """Each wave has its counts in batches, each as wide as it needed."""
    width = max(batch.shape[1] for batches in waves for batch in batches)
    padded = [
        [np.pad(batch, [(0, 0), (0, width - batch.shape[1])]) for batch in batches] for batches in waves
    ]
    values = np.array([np.concatenate(batches) for batches in padded], float)
    labels = family.labels or tuple(map(str, range(width)))
    if family.zero_means:
        values, labels = np.roll(values, -1, axis=2), (*labels[1:], family.zero_means)
    return _Counts(name, family.title, family.unit, relation, labels, values, ordered=not family.labels)


def _terms(name: str, tables: list[pd.DataFrame]) -> _Counts:
    values = np.stack([table.to_numpy(float) for table in tables], axis=1)
    return _Counts(name, _TITLES[name], "value", "", tuple(tables[0].columns), values)


def _degree_summary(network: Network, compared_parts: list[ComparedPart]) -> Floats:
    """The numbers of actors who send no tie, and who receive none.

    Fixed actor effects are fitted to the degrees, so each draw adds chance to degrees that hold it already.
    It then has more such actors than the data, and fewer paths. The tests allow for that.
    """
    found = np.zeros(2)
    for compared in compared_parts:
        ties = compared.inside(network.tie_couples(compared.wave, compared.relation))
        found += [compared.actors.sum() - len(np.unique(ends)) for ends in (ties.source, ties.target)]
    return found


def _tested(
    counts: list[_Counts], own: Floats, degrees: list[Floats], waves: list[int | str], level: float
) -> tuple[tuple[GofComparison, ...], bool]:
    """The comparisons, and whether the draws reproduce `own`, the model's statistics over all waves."""
    plain = mahalanobis.constant(len(own))
    miss, own_p_value = mahalanobis.overall_test(own, plain, ordered=False)
    # Allowing for statistics that the draws miss by far would explain the misfit away.
    near = own_p_value > _SIGNIFICANCE or miss < own.shape[1] + _NEAR**2
    fitted = mahalanobis.matched(np.hstack([own, degrees]) if degrees else own) if near else plain
    comparisons = []
    for each in counts:
        parts = list(zip(waves, each.values, strict=True))
        if len(waves) > 1:
            pool = np.mean if each.family == "autocorrelation" else np.sum
            parts.insert(0, (POOLED, pool(each.values, axis=0)))
        for position, (wave, values) in enumerate(parts):
            basis = plain if each.family == "model" and position == 0 else fitted
            distance, p_value = mahalanobis.overall_test(values, basis, ordered=each.ordered)
            place = (each.family, each.title, each.unit, wave, each.relation, each.labels)
            test = distance, p_value, level
            comparisons.append(GofComparison(*place, values[0], values[1:], *test, each.behaviour))
    return tuple(comparisons), own_p_value > _SIGNIFICANCE


def _notes(compared_parts: list[ComparedPart], distances: bool, reproduced: bool) -> tuple[str, ...]:
    notes = []
    if not reproduced:
        notes.append(
            "The simulations do not reproduce the model's own statistics, so the other families may "
            "misfit for that reason alone. After pseudolikelihood, fit by likelihood, tapered if need be."
        )
    if any(
        len(compared.network.unobserved_couples(compared.wave, compared.relation))
        for compared in compared_parts
    ):
        notes.append("Pairs that were not observed are left out of the data and the simulations alike.")
    if distances and any(compared.sampled for compared in compared_parts):
        notes.append("Distances are counted from a sample of the actors, the same in every network.")
    return tuple(notes)
