"""Selection and influence tables: the objective functions at stated values of an attribute.

A cell is a weighted sum of coefficients, so its standard error and interval are those of a contrast. Groups
centre a behaviour each on its own mean, and a cell's weights are the mean of theirs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from tiewise.actor_oriented.analysis import objective
from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.binding.periods import Transition
from tiewise.actor_oriented.effects.registry import Effect
from tiewise.actor_oriented.process.state import Acts
from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.network.conditions import names_in

Values = Sequence[float | str] | None

_MOST_SHOWN, _MOST_STATED = 11, 50
"""Values: a scale from 0 to 10 is shown whole."""
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True, eq=False)
class ObjectiveTable:
    attribute: str
    table: pd.DataFrame
    effects: tuple[str, ...]
    """The names of the coefficients that it sums."""


def chosen_behaviour(panel: Panel, name: str | None) -> str:
    if not panel.behaviours:
        raise TiewiseError(
            'This fit models no behaviour. Give one, as in behaviour={"alcohol": "linear + avAlt"}.'
        )
    if name is None and len(panel.behaviours) == 1:
        return panel.behaviours[0]
    if name not in panel.behaviours:
        raise TiewiseError(f"Name one of the fit's behaviours, which are {listing(panel.behaviours)}.")
    return name


def first_periods(panel: Panel) -> list[Transition]:
    return [period for period in panel.periods if period.wave == 0]


def usual_degree(panel: Panel) -> int:
    """The mean number of ties sent, among the actors who send any, at the periods' starts."""
    sent = np.concatenate(
        [each.first_ties.sent(each.actors, panel.network.directed) for each in panel.periods]
    )
    return max(round(sent.sum() / max(np.count_nonzero(sent), 1)), 1)


def levels_of(panel: Panel, name: str, stated: Values = None) -> pd.Series:
    """The numbers that the model has for some of an attribute's values, by those values."""
    periods = first_periods(panel)
    attribute = periods[0].group.attribute(name)
    shown = np.broadcast_to(attribute.values, panel.network.absent.shape)
    coded = pd.concat(
        pd.Series(each.group.variable(name).values.ravel(), shown[:, each.group.members].ravel())
        for each in periods
    ).dropna()
    levels = coded.drop_duplicates().sort_values()
    if stated is None:
        if len(levels) <= _MOST_SHOWN or not attribute.numeric:
            return levels.head(_MOST_STATED)
        stated = coded.quantile(_QUANTILES, interpolation="nearest").unique().tolist()
    if isinstance(stated, str) or not np.iterable(stated) or not 2 <= len(set(stated)) <= _MOST_STATED:
        raise TiewiseError(
            f"values is a list of 2 to {_MOST_STATED} different values of {name}, not {stated!r}."
        )
    stated = list(dict.fromkeys(stated))
    if not attribute.numeric:
        if odd := [repr(value) for value in stated if value not in levels.index]:
            raise TiewiseError(f"{name} has no value {listing(odd)}. It has {listing(levels.index)}.")
        return levels.loc[stated]
    if not all(isinstance(value, Real) and levels.min() <= value <= levels.max() for value in stated):
        raise TiewiseError(
            f"values must be numbers from {levels.min():g} to {levels.max():g}, as {name}'s are."
        )
    numbers = np.sort(np.array(stated, float))
    return pd.Series(numbers, numbers)


def _cells(
    estimate: Estimate, names: list[str], statistics: Floats, levels: pd.Series, other: str, level: float
) -> pd.DataFrame:
    weights = np.zeros((len(levels) ** 2, len(estimate.names)))
    weights[:, [estimate.names.index(name) for name in names]] = statistics.reshape(len(names), -1).T
    values, errors = np.array([estimate.combination(row) for row in weights]).T
    reach = errors * [estimate.quantile(level, row) for row in weights]
    shown = levels.index
    if pd.api.types.is_numeric_dtype(shown) and (shown == np.round(shown)).all():
        shown = shown.astype(int)
    columns = {"estimate": values, "std_error": errors, "lower": values - reach, "upper": values + reach}
    return pd.DataFrame(
        columns, pd.MultiIndex.from_product([shown, shown], names=["ego", other])
    ).reset_index()


def choosing(period: Transition, process: int) -> list[Effect]:
    """The effects of a process's objective function, which rate effects are not."""
    return [each for each in period.effects[process] if each.part != "rate"]


def selection_table(
    panel: Panel, estimate: Estimate, name: str | None, stated: Values, level: float
) -> ObjectiveTable:
    periods = first_periods(panel)
    known = list(periods[0].group.variables)
    if name is None and 1 in (len(panel.behaviours), len(known)):
        name = known[0]
    if name not in known:
        raise TiewiseError(
            f"Name one of the attributes that this fit uses, which are {listing(known)}."
            if known
            else 'This fit uses no attribute. Add an effect of one, such as simX("age").'
        )
    for other, expression in periods[0].group.expressions.items():
        if name in names_in(panel.network, expression):
            raise TiewiseError(
                f"The model also has {other}, which a table of {name} would hold still. For a square, use "
                "egoSqX or altSqX."
            )
    levels = levels_of(panel, name, stated)
    tables = [
        objective.of_tie(each, choosing(each, 0), each.group.variable(name), levels.to_numpy())
        for each in periods
    ]
    statistics = np.mean(tables, axis=0)
    used = objective.varies(statistics, (1, 2)) if len(statistics) else np.zeros(0, bool)
    effects = [each for each, uses in zip(choosing(periods[0], 0), used, strict=True) if uses]
    if not effects:
        raise TiewiseError(
            f'By itself, {name} has no effect on ties in this model. Fit it with one, such as simX("{name}").'
        )
    names, acts = [each.name for each in effects], np.array([each.acts for each in effects])
    if (acts == Acts.ALWAYS).all():
        return ObjectiveTable(
            name, _cells(estimate, names, statistics[used], levels, "alter", level), tuple(names)
        )
    parts = {
        tie: _cells(estimate, names, statistics[used] * (acts != idle)[:, None, None], levels, "alter", level)
        for tie, idle in (("new", Acts.ON_DROPPING), ("kept", Acts.ON_CREATION))
    }
    table = pd.concat(parts, names=["tie"]).reset_index("tie").reset_index(drop=True)
    return ObjectiveTable(name, table, tuple(names))


def influence_table(
    panel: Panel, estimate: Estimate, name: str | None, stated: Values, level: float
) -> ObjectiveTable:
    name = chosen_behaviour(panel, name)
    process, levels, alters = (
        1 + panel.behaviours.index(name),
        levels_of(panel, name, stated),
        usual_degree(panel),
    )
    periods = first_periods(panel)
    tables = [
        objective.of_behaviour(
            each, choosing(each, process), each.group.variable(name), levels.to_numpy(), alters
        )
        for each in periods
    ]
    statistics = np.mean(tables, axis=0)
    if not len(statistics) or not objective.varies(statistics, 2).any():
        raise TiewiseError(
            f"The alters' {name} has no effect in this model. Add avAlt or avSim to its formula."
        )
    used = objective.varies(statistics, (1, 2))
    names = [
        f"{name}~{each.name}" for each, uses in zip(choosing(periods[0], process), used, strict=True) if uses
    ]
    return ObjectiveTable(
        name, _cells(estimate, names, statistics[used], levels, "alters", level), tuple(names)
    )
