"""What every reader returns: couples by name, not yet checked."""

from dataclasses import dataclass
from typing import Literal

from tiewise.arrays import Ints
from tiewise.io.grid import Column, Place
from tiewise.io.headers import Table


@dataclass(frozen=True, eq=False)
class RawTies:
    """One list, matrix or graph."""

    place: Place
    shape: Literal["list", "matrix", "graph", "survey"]
    source: Column
    target: Column
    value: Column | None = None
    wave: Column | None = None
    relation: Column | None = None
    nth: tuple[int, int] | None = None
    """In a list with an item per wave: its position, and the list's length."""
    blank: float | None = None
    """The value of a blank cell, where that is clear."""
    decimal_comma: bool = False
    actors: list[str] | None = None
    """The actors that it declares, with or without ties."""
    modes: Ints | None = None
    """If it declares two modes: 0 or 1 for each of `actors`."""
    positional: bool = False
    """Whether the actors have no labels, and so are only numbered."""
    label: str = ""
    """The column of `nodes` that may hold better ids than a graph's keys."""
    answered: list[str] | None = None
    """The actors whose ties it reports, if not all."""
    absent: list[str] | None = None
    """The actors who, by its codes, were not there."""
    mentioned: tuple[Column, Place] | None = None
    """Ids in rows that name nobody."""
    directed: bool | None = None
    nodes: Table | None = None
    """Attributes, with the id in the first column."""
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source)
