"""From a specification and data to a Design."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.coefficients import (
    Coefficients,
)
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.predictors import PartPredictors, classes
from tiewise.dyadic.binding.specification import Specification
from tiewise.dyadic.likelihood.design import (
    FIRST_DENSITY,
    FIRST_RECEIVER,
    FIRST_SENDER,
    LEVEL_ROWS,
    RECIPROCITY,
    SECOND_DENSITY,
    SECOND_RECEIVER,
    SECOND_SENDER,
    Design,
)
from tiewise.dyadic.likelihood.dyad_outcomes import outcomes_of
from tiewise.errors import FormulaError, listing
from tiewise.model.actors.variances import (
    DIRECTED_VARIANCES,
    GROUP_DENSITY,
    GROUP_RECIPROCITY,
    GROUP_VARIANCES,
    KINDS,
    RECEIVER,
    SENDER,
    UNDIRECTED_VARIANCES,
)


@dataclass(frozen=True, eq=False)
class EffectIndex:
    """Whose each effect is. A group's own effects stand before those of its actors."""

    kind: Ints
    owner: Ints
    """An actor or a group, by `kind`."""
    starts: Ints

    @classmethod
    def of(cls, specification: Specification, dyads: Dyads) -> "EffectIndex":
        group, actors = dyads.frame.network.group, np.unique(dyads.frame.actor[dyads.nodes])
        groups = np.unique(group[actors])
        actor_kinds = [SENDER, RECEIVER] if specification.directed else [SENDER]
        group_kinds = [GROUP_DENSITY, GROUP_RECIPROCITY] if specification.directed else [GROUP_DENSITY]
        if not specification.actor_effects:
            actor_kinds = []
        if not (specification.random and specification.group_effects and len(groups) > 1):
            group_kinds = []
        kinds = np.tile(group_kinds, len(groups)), np.tile(actor_kinds, len(actors))
        kind = np.concatenate(kinds).astype(np.int64)
        owner = np.append(np.repeat(groups, len(group_kinds)), np.repeat(actors, len(actor_kinds)))
        home = np.append(np.repeat(groups, len(group_kinds)), np.repeat(group[actors], len(actor_kinds)))
        order = np.argsort(home, kind="stable")
        return cls(kind[order], owner[order], np.append(np.searchsorted(home[order], groups), len(kind)))

    def positions(self, owners: int) -> Ints:
        """Kinds by owners; -1 where there is no such effect."""
        table = np.full((len(KINDS), owners), -1)
        table[self.kind, self.owner] = np.arange(len(self.kind))
        return table


def coefficients_of(
    specification: Specification, predictors: dict[str, PartPredictors], effects: EffectIndex
) -> Coefficients:
    event = "a one-way tie against none" if specification.directed and not specification.marginal else "a tie"
    rows = [("density", f"Density: log-odds of {event}", "density", 0.0, 1.0)]
    for part, found in predictors.items():
        if part == "reciprocity":
            rows.append((part, "Reciprocity: log odds ratio of a dyad's two ties", part, 0.0, 1.0))
        for name, label, values in zip(found.names, found.labels, found.values.T, strict=True):
            rows.append((name, label, part, values.mean(), values.std(ddof=1) if np.ptp(values) else 1.0))
    names, labels, parts, means, sds = zip(*rows, strict=True)
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise FormulaError(f"The model has {listing(twice)} twice. Leave one out.")
    variances = (DIRECTED_VARIANCES if specification.directed else UNDIRECTED_VARIANCES) + GROUP_VARIANCES
    present = tuple(
        variance for variance in variances if specification.random and variance.row in effects.kind
    )
    return Coefficients(names, labels, parts, np.array(means), np.array(sds), specification.center, present)


def design_of(
    specification: Specification,
    dyads: Dyads,
    predictors: dict[str, PartPredictors],
    coefficients: Coefficients,
    effects: EffectIndex,
) -> Design:
    network, actors = dyads.frame.network, dyads.frame.actor[dyads.nodes]
    positions = effects.positions(max(len(network.ids), len(network.group_names)))
    fixed: list[Floats] = []
    effect: list[Ints] = []

    def add_levels(part: str, values: Floats, own_effects: Ints) -> int:
        """Returns the number of the first."""
        table = np.zeros((len(values), len(coefficients.names)))
        places = [coefficients.names.index(name) for name in predictors[part].names]
        table[:, places] = (values - coefficients.means[places]) / coefficients.sds[places]
        if part in coefficients.names:
            table[:, coefficients.names.index(part)] = 1
        fixed.append(table)
        effect.append(own_effects)
        return sum(map(len, fixed[:-1]))

    ends = np.searchsorted(dyads.nodes, np.arange(dyads.frame.nodes)).astype(np.uint32)[dyads.ends.T]
    group = network.group[actors][ends[0]]
    levels = np.zeros((LEVEL_ROWS, len(group)), np.uint32)
    for part, kind, rows in [
        ("sender", SENDER, [FIRST_SENDER, SECOND_SENDER]),
        ("receiver", RECEIVER, [SECOND_RECEIVER, FIRST_RECEIVER]),
        ("actor", SENDER, [FIRST_SENDER, FIRST_RECEIVER]),
    ]:
        if part in predictors:
            levels[rows] = add_levels(part, predictors[part].values, positions[kind, actors]) + ends
    groups = np.broadcast_to(group[:, None], dyads.ends.shape)[dyads.possible]
    values = predictors["density"].values
    codes, examples = classes(groups, values)
    first = add_levels("density", values[examples], positions[GROUP_DENSITY, groups[examples]])
    # An impossible couple borrows the level of its reverse, which does no harm: its scores are 0.
    density = np.zeros(dyads.ends.shape, np.uint32)
    density[dyads.possible] = first + codes
    levels[[FIRST_DENSITY, SECOND_DENSITY]] = np.where(dyads.possible, density, density[:, ::-1]).T
    if specification.directed:
        values = predictors["reciprocity"].by_couple(dyads)[:, 0]
        codes, examples = classes(group, values)
        first = add_levels("reciprocity", values[examples], positions[GROUP_RECIPROCITY, group[examples]])
        levels[RECIPROCITY] = first + codes
    outcomes = outcomes_of(*dyads.states.T)
    return Design(
        specification.marginal,
        levels,
        outcomes,
        np.vstack(fixed),
        np.concatenate(effect),
        effects.kind,
        effects.starts,
    )
