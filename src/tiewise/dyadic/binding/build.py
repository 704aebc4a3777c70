"""From a specification and data to a Design."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.coefficients import (
    DIRECTED_VARIANCES,
    GROUP_VARIANCES,
    UNDIRECTED_VARIANCES,
    Coefficients,
)
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.predictors import Columns, classes
from tiewise.dyadic.binding.specification import Specification
from tiewise.dyadic.likelihood.design import GROUP_DENSITY, GROUP_RECIPROCITY, KINDS, RECEIVER, SENDER, Design
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED, outcomes_of
from tiewise.dyadic.likelihood.information import Factor, Information
from tiewise.dyadic.maximum.fixed_effects import fixed_penalty
from tiewise.errors import FormulaError, listing
from tiewise.running import Run

_INTERCEPT_LABELS = {
    "p": "Density: log-odds of a one-way tie against none",
    "j": "Density: log-odds of a tie",
    "b": "Density: log-odds of a tie",
}


@dataclass(frozen=True, eq=False)
class Effects:
    """Whose each effect is. A group's own effects stand before those of its actors."""

    kind: Ints
    owner: Ints
    """An actor or a group, by `kind`."""
    starts: Ints

    @classmethod
    def of(cls, asked: Specification, dyads: Dyads) -> "Effects":
        group, actors = dyads.frame.network.group, np.unique(dyads.frame.actor[dyads.nodes])
        groups = np.unique(group[actors])
        sides = 1 + asked.directed
        actor_kinds = [SENDER, RECEIVER][: sides * asked.actor_effects]
        grouped = asked.random and asked.group_effects and len(groups) > 1
        group_kinds = [GROUP_DENSITY, GROUP_RECIPROCITY][: sides * grouped]
        kind = np.append(np.tile(group_kinds, len(groups)), np.tile(actor_kinds, len(actors))).astype(
            np.int64
        )
        owner = np.append(np.repeat(groups, len(group_kinds)), np.repeat(actors, len(actor_kinds)))
        home = np.append(np.repeat(groups, len(group_kinds)), np.repeat(group[actors], len(actor_kinds)))
        order = np.argsort(home, kind="stable")
        return cls(kind[order], owner[order], np.append(np.searchsorted(home[order], groups), len(kind)))

    def positions(self, owners: int) -> Ints:
        """Kinds by owners; -1 where there is no such effect."""
        table = np.full((len(KINDS), owners), -1)
        table[self.kind, self.owner] = np.arange(len(self.kind))
        return table


def coefficients_of(asked: Specification, columns: dict[str, Columns], effects: Effects) -> Coefficients:
    rows = [("density", _INTERCEPT_LABELS[asked.family[0]], "density", 0.0, 1.0)]
    for part, found in columns.items():
        if part == "reciprocity":
            rows.append((part, "Reciprocity: log odds ratio of a dyad's two ties", part, 0.0, 1.0))
        for name, label, values in zip(found.names, found.labels, found.values.T, strict=True):
            rows.append((name, label, part, values.mean(), values.std(ddof=1) if np.ptp(values) else 1.0))
    names, labels, parts, means, sds = zip(*rows, strict=True)
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise FormulaError(f"The model has {listing(twice)} twice. Leave one out.")
    variances = (DIRECTED_VARIANCES if asked.directed else UNDIRECTED_VARIANCES) + GROUP_VARIANCES
    present = tuple(variance for variance in variances if asked.random and variance.row in effects.kind)
    return Coefficients(names, labels, parts, np.array(means), np.array(sds), asked.center, present)


def design_of(
    asked: Specification,
    dyads: Dyads,
    columns: dict[str, Columns],
    coefficients: Coefficients,
    effects: Effects,
) -> Design:
    network, actors = dyads.frame.network, dyads.frame.actor[dyads.nodes]
    positions = effects.positions(max(len(network.ids), len(network.group_names)))
    fixed: list[Floats] = []
    effect: list[Ints] = []

    def add_levels(part: str, values: Floats, own_effects: Ints) -> int:
        """Returns the number of the first."""
        table = np.zeros((len(values), len(coefficients.names)))
        places = [coefficients.names.index(name) for name in columns[part].names]
        table[:, places] = (values - coefficients.means[places]) / coefficients.sds[places]
        if part in coefficients.names:
            table[:, coefficients.names.index(part)] = 1
        fixed.append(table)
        effect.append(own_effects)
        return sum(map(len, fixed[:-1]))

    ends = np.searchsorted(dyads.nodes, np.arange(dyads.frame.nodes)).astype(np.uint32)[dyads.ends.T]
    group = network.group[actors][ends[0]]
    levels = np.zeros((7, len(group)), np.uint32)
    for part, kind, rows in [
        ("sender", SENDER, [0, 3]),
        ("receiver", RECEIVER, [4, 1]),
        ("actor", SENDER, [0, 1]),
    ]:
        if part in columns:
            levels[rows] = add_levels(part, columns[part].values, positions[kind, actors]) + ends
    groups, values = (
        np.broadcast_to(group[:, None], dyads.ends.shape)[dyads.possible],
        columns["density"].values,
    )
    codes, examples = classes(groups, values)
    first = add_levels("density", values[examples], positions[GROUP_DENSITY, groups[examples]])
    # An impossible couple borrows the level of its reverse, which does no harm: its scores are 0.
    density = np.zeros(dyads.ends.shape, np.uint32)
    density[dyads.possible] = first + codes
    levels[[2, 5]] = np.where(dyads.possible, density, density[:, ::-1]).T
    if asked.directed:
        values = columns["reciprocity"].by_couple(dyads)[:, 0]
        codes, examples = classes(group, values)
        levels[6] = (
            add_levels("reciprocity", values[examples], positions[GROUP_RECIPROCITY, group[examples]]) + codes
        )
    outcomes = outcomes_of(*dyads.states.T)
    return Design(
        asked.marginal,
        levels,
        outcomes,
        np.vstack(fixed),
        np.concatenate(effect),
        effects.kind,
        effects.starts,
    )


def require_distinct(
    asked: Specification, dyads: Dyads, design: Design, coefficients: Coefficients, run: Run
) -> None:
    """Refuse predictors that the observed couples cannot tell apart."""
    run.check()
    seen = dyads.states.T < UNOBSERVED
    weights = np.zeros((3, 3, len(design.outcomes)))
    weights[0, 0], weights[1, 1], weights[2, 2] = *seen, seen.all(axis=0)
    if asked.random:
        design = design.without_effects()
    sizes, axes = np.linalg.eigh(
        Factor(Information(design, weights, run), fixed_penalty(design, 1e-9), run).profile
    )
    if sizes[0] > 1e-4:
        return
    names = [name for name, share in zip(coefficients.names, axes[:, 0], strict=True) if abs(share) > 1e-4]
    slopes = [name for name in names if name not in ("density", "reciprocity")]
    if not slopes:
        raise FormulaError(
            f"Too few ties were observed to estimate {listing(names)}. Check missing= and impossible=."
        )
    cause = "is the same for all observed couples" if len(slopes) == 1 else "coincide on the observed couples"
    if len(design.kind):
        cause += ", once each actor has its own effects. Use p2 or j2, or actor_effects=False; or else"
    raise FormulaError(f"{listing(slopes)} {cause}{'' if len(design.kind) else ', so'} leave one term out.")
