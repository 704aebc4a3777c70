"""The values per node of the attributes that a term names, computes or combines.

A function of a whole column, such as `mean`, `scale`, `rank` or `cut`, is taken over one *population*: the
modelled actors of all groups, each once, or once for each modelled wave if its value changes. As in R, it
has both modes if both have the attribute. It is remembered from the first binding, so `age - mean(age)` keeps
its meaning in a forecast.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Array, Bools, Ints
from tiewise.errors import BlankError, DataError, listing
from tiewise.formula import Call, Formula, Name, Span, Value
from tiewise.formula.tree import is_call
from tiewise.formula.writer import deparsed, typed
from tiewise.network import Attribute
from tiewise.network.expressions import Evaluator, Vector
from tiewise.network.expressions.functions import paste, text_order
from tiewise.network.expressions.vectors import text
from tiewise.terms.modes import advice_on_blanks
from tiewise.terms.nodes import Nodes

_REMEMBERED = "~"
"""Marks the keys of `Context.levels` that hold something other than a factor's levels."""

_CATEGORICAL = f"{_REMEMBERED}categories of "


class Supposed(Attribute):
    """Values that are put in place of the actors' own, to find the probabilities for a kind of pair."""


def categorical(memory: Mapping[str, list[Any]]) -> set[str]:
    """The attributes that a formula takes as categories, though it has no term of their own levels."""
    return {key.removeprefix(_CATEGORICAL) for key in memory if key.startswith(_CATEGORICAL)}


def spelled(value: Any) -> str:
    """A value as R prints it in a name."""
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str) else f"{value:.15g}"


@dataclass(frozen=True, eq=False)
class Column:
    values: Array
    """Per node: a float, or text. Logical values are the texts TRUE and FALSE."""
    name: str
    words: str
    order: tuple[str, ...] = ()
    """The order of its text, if that is declared."""
    labels: tuple[str, ...] = ()
    """What its values stand for, if they are the codes 1, 2, ... that `cut` and `factor` give."""
    variant: str = ""
    """What tells its levels from those of another column of the same name."""

    @property
    def key(self) -> str:
        return self.variant + self.name

    @property
    def is_logical(self) -> bool:
        return self.values.dtype == object and bool(np.isin(pd.unique(self.values), ["TRUE", "FALSE"]).all())

    @property
    def sort_key(self) -> Callable[[Any], Any] | None:
        """Levels sort as their source declared, else as numbers, or as text ignoring case."""
        return text_order(self.order) if self.values.dtype == object else None

    def label(self, value: Any) -> str:
        return self.labels[int(value) - 1] if self.labels else spelled(value)


def tested_for_blanks(value: Value, inside: bool = False) -> Iterator[str]:
    """The attributes that stand inside `is.na()`: the formula itself says what their blanks mean."""
    if isinstance(value, Name) and inside:
        yield str(value)
    elif isinstance(value, Call):
        for part in (*value.arguments, *value.keywords.values()):
            yield from tested_for_blanks(part, inside or value.name == "is.na")
    elif isinstance(value, Formula):
        yield from tested_for_blanks(value.calls if value.expression is None else value.expression)
    elif isinstance(value, tuple):
        for part in value:
            yield from tested_for_blanks(part)


@dataclass(frozen=True, eq=False)
class Reader:
    frame: Nodes
    span: Span
    depth: int
    lag_of: Callable[[str, bool], int]
    """From an attribute's name and whether it changes: how many waves back to read it."""
    memory: dict[str, list[Any]]
    population: tuple[str, Bools]
    """Its name and its nodes, of either mode."""
    modes: Ints | None
    mode: int | None
    """The mode whose attributes are read, if only one's."""
    variables: Mapping[str, Array]

    @property
    def _described(self) -> Bools:
        return np.ones(self.frame.nodes, bool) if self.mode is None else np.asarray(self.modes == self.mode)

    def _of_mode(self, values: Array) -> Array:
        """No term reads the other mode's values, so any of this mode's will do there."""
        return (
            values
            if self.mode is None
            else np.where(self._described, values, values[self._described.argmax()])
        )

    def combined(self, attr: Value) -> Column:
        """Several attributes as one factor, with a level for each combination."""
        columns = self.columns(attr)
        if len(columns) == 1:
            return columns[0]
        self._note_categories(attr if isinstance(attr, tuple) else ())
        joined = paste(*(Vector.of(column.values) for column in columns), sep=text(".")).values
        if len(pd.unique(joined)) < len(set(zip(*(column.values for column in columns), strict=True))):
            raise self.span.error('Joined by dots, two combinations look alike. Use ~paste(a, b, sep="|").')
        name = ".".join(column.name for column in columns)
        if isinstance(attr, Formula) and attr.expression is not None:
            name = deparsed(attr.expression)
        words = listing(column.words for column in columns)
        return Column(joined, name, words, variant=f"{_REMEMBERED}{words}")

    def _note_categories(self, attrs: Iterable[Value]) -> None:
        for attr in attrs:
            if isinstance(name := attr.expression if isinstance(attr, Formula) else attr, str):
                self.memory[_CATEGORICAL + name] = []

    def columns(self, attr: Value) -> list[Column]:
        if isinstance(attr, tuple):
            return [column for part in attr for column in self.columns(part)]
        if is_call(attr, "COLLAPSE_SMALLEST"):
            return [self._collapsed(attr)]
        if isinstance(attr, Formula) and attr.left is None:
            tree = attr.calls[0].name if attr.expression is None else attr.expression
            return self.columns(tree) if isinstance(tree, str) else self._computed(tree)
        if not isinstance(attr, str):
            example = f", as in ~{typed(attr)}" if isinstance(attr, Call) and attr.name != "function" else ""
            raise self.span.error(f"Name an attribute in quotes, or compute one after a ~{example}.")
        attribute, lag, values = self._read(str(attr))
        suffix, when = self._timing(lag, attribute.changes)
        return [Column(self._of_mode(values), attr + suffix, attr + when, attribute.order)]

    def _timing(self, lag: int, changes: bool) -> tuple[str, str]:
        """For a name, and in words."""
        when = {0: " at the modelled wave", 1: " at the wave before"}.get(lag, f" {lag} waves before")
        return f".lag{lag}" if lag > 0 else "", when if changes and self.depth > 0 else ""

    def _actors(self, nodes: Bools) -> str:
        return listing(self.frame.network.ids[actor] for actor in np.unique(self.frame.actor[nodes]))

    def _read(self, name: str, may_be_blank: bool = False) -> tuple[Attribute, int, Array]:
        frame = self.frame
        if name in self.variables:
            return Attribute(self.variables[name][None]), 0, self.variables[name]
        try:
            attribute = frame.network.attribute(name)
        except DataError as problem:
            raise DataError(f"{self.span.text}: {problem}") from None
        lag = self.lag_of(name, attribute.changes)
        values = frame.values(attribute, lag)
        if not may_be_blank and (blank := pd.isna(values) & self._described).any():
            waves = listing(frame.network.wave_names[wave - lag] for wave in np.unique(frame.wave[blank]))
            place = f"{self._actors(blank)} at wave {waves}" if attribute.changes else self._actors(blank)
            raise BlankError(
                f"{self.span.text}: {name!r} is blank for {place}. "
                "Fill in the blanks, in the data or with with_attribute(), or leave out this term."
                + advice_on_blanks(blank, self.modes, self.mode)
            )
        return attribute, lag, values

    def remembered(self, key: str, values: Array, both_modes: bool = False) -> Array:
        """The values of the population, as they were when this key was first bound."""
        prefix, nodes = self.population
        if (key := f"{prefix}{_REMEMBERED}{'all ' if both_modes else ''}{key}") not in self.memory:
            nodes = nodes & (self._described | (~pd.isna(values) if both_modes else False))
            own = values[nodes]
            if len(self.frame.waves) > 1:
                _, firsts, actor = np.unique(self.frame.actor[nodes], return_index=True, return_inverse=True)
                codes = pd.factorize(own)[0]
                own = own[firsts] if np.array_equal(codes[firsts][actor], codes) else own
            self.memory[key] = [own]
        return np.asarray(self.memory[key][0])

    def _computed(self, tree: Value) -> list[Column]:
        tested, name = set(tested_for_blanks(tree)), deparsed(tree)
        lags: dict[str, int] = {}
        changing = set()

        def look_up(own: str) -> Vector:
            attribute, lags[own], values = self._read(own, own in tested)
            if attribute.changes:
                changing.add(own)
            return replace(Vector.of(values[None], own), labels=attribute.order, spells_numbers=False)

        def population(part: Value, column: Vector) -> Vector:
            key = f"{typed(part)} at lag {max(lags.values())}"
            return replace(column, values=self.remembered(key, column.values[0], both_modes=True))

        # In a forecast or a kind of pair, a text that the fit's actors had may be gone.
        key = f"{_REMEMBERED}{_REMEMBERED}{name}"
        try:
            vectors = Evaluator(look_up, population, doubts_texts=key not in self.memory).columns(tree)
        except BlankError:
            raise
        except DataError as problem:
            reason = str(problem).removeprefix(f"{self.span.text}: ")
            raise self.span.error(f"In {typed(tree)}: {reason}") from None
        self.memory[key] = []
        self._note_categories(tree.arguments[:1] if is_call(tree, "factor", "as.factor") else ())
        suffix, when = self._timing(max(lags.values(), default=0), bool(changing))
        return [
            replace(self._finished(vector, own + suffix, words + when), variant=f"{_REMEMBERED}{words}")
            for vector, (own, words) in zip(vectors, _names(tree, len(vectors)), strict=True)
        ]

    def _finished(self, vector: Vector, name: str, words: str) -> Column:
        shape = 1, self.frame.nodes
        undefined = vector.blank if vector.kind == "text" else ~np.isfinite(vector.values)
        undefined = np.broadcast_to(undefined, shape)
        if (nodes := undefined[0] & self.population[1] & self._described).any():
            raise self.span.error(
                f"{words} is NA or infinite for {self._actors(nodes)}. Change it so that every actor has a "
                "value, as log(x + 1) does, or cut() with wider breaks."
            )
        values = np.broadcast_to(vector.texts if vector.kind == "logical" else vector.values, shape)[0]
        # Outside the population no value is used.
        values = self._of_mode(np.where(undefined[0], values[undefined[0].argmin()], values))
        if vector.kind == "factor":
            return Column(values, name, words, labels=vector.labels)
        return Column(values if values.dtype == object else values + 0.0, name, words, vector.labels)

    def _collapsed(self, call: Call) -> Column:
        """R's `COLLAPSE_SMALLEST(attr, n, into)`: the `n` rarest levels become one."""
        keys = ("object", "n", "into")
        given = dict(zip(keys, call.arguments, strict=False)) | call.keywords
        number, into = given.get("n"), given.get("into")
        complete = set(given) == set(keys) and len(call.arguments) + len(call.keywords) == len(keys)
        if not (complete and type(number) is int and number > 0 and isinstance(into, str | int | float)):
            raise self.span.error('Write it as in COLLAPSE_SMALLEST("office", 2, "elsewhere").')
        column = self.combined(given["object"])
        self._note_categories([given["object"]])
        sizes = Counter(self.remembered(column.key, column.values))
        levels = sorted(sizes, key=column.sort_key)
        kept = {levels[k] for k in by_size([sizes[level] for level in levels])[number:]}
        values, common = column.values, pd.Series(column.values).isin(kept).to_numpy()
        if isinstance(into, str) or values.dtype == object:
            values, into = np.array(list(map(spelled, values)), object), spelled(into)
        words = f"{column.words} (the {number} rarest as {spelled(into)})"
        merged = np.where(common, values, np.array(into, values.dtype))
        return Column(merged, column.name, words, column.order, variant=f"{_REMEMBERED}{words}")


def by_size(sizes: list[int]) -> list[int]:
    """Positions from the smallest size to the largest. As in R, the later of two equals counts as larger."""
    return sorted(range(len(sizes)), key=sizes.__getitem__)


def _names(tree: Value, columns: int) -> list[tuple[str, str]]:
    """Of each column: R's name, and words."""
    if is_call(tree, "cbind"):
        parts = [*tree.arguments, *tree.keywords.values()]
        if all(isinstance(part, Name) for part in tree.arguments):
            return list(zip(map(str, (*tree.arguments, *tree.keywords)), map(typed, parts), strict=True))
        words = list(map(typed, parts))
    else:
        words = [typed(tree)] if columns == 1 else [f"{typed(tree)}, degree {k + 1}" for k in range(columns)]
    return [(deparsed(tree) + (f".{k}" if columns > 1 else ""), own) for k, own in enumerate(words, 1)]
