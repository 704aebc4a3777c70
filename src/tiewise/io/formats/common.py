"""What the readers of all formats share."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from tiewise.errors import DataError
from tiewise.io.grid import Grid, Place
from tiewise.io.raw_ties import RawTies
from tiewise.network.limits import LIMITS, require_within

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Refused:
    """A part of a file that cannot be read as ties. Its error waits, since another part may be wanted."""

    place: Place
    error: DataError
    table: Grid | None = None
    """Its cells, if they could describe actors."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """Several things with names: the parts of a file or folder, or the items of a list."""

    place: Place
    members: "Contents"
    kind: Literal["file", "folder", "list", "waves", "relations", "groups"] = "file"
    """What holds them; or what they are, where the source says so."""
    aside: tuple[str, ...] = ()
    """The names of further parts, which are read only where they are asked for."""


Content = Grid | RawTies | Refused | Bundle
Contents = list[tuple[str, Content]]
"""The tables and networks in a source, each with its name if there are several."""

MOST_DIGITS = 18
"""Of a whole number that surely fits in 64 bits."""
WHOLE_NUMBER = re.compile(f"[0-9]{{1,{MOST_DIGITS}}}")
_LONGEST_REASON = 300
"""Characters of another library's message that are shown. It may quote the whole file."""


@contextmanager
def reading(name: object, kind: str) -> Iterator[None]:
    """Turn whatever another library raises on a malformed source into a DataError."""
    try:
        yield
    except (DataError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as problem:  # a panic in Rust is no Exception
        reason = str(problem)[:_LONGEST_REASON] or type(problem).__name__
        raise DataError(
            f"{name} cannot be read as {kind}: {reason}. Check it, or save it again as CSV."
        ) from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """A parsed graph is many small objects without cycles. Searching them for garbage doubled the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def deferring(place: str, read: Callable[..., T], *arguments: Any) -> T | Refused:
    try:
        return read(*arguments)
    except DataError as error:
        return Refused(Place(place), error)


def unpacked(path: Path, opener: Callable[[Path], Any]) -> bytes:
    """The bytes of a compressed file, of which no more than the limit are unpacked."""
    with reading(path, "a compressed file"), opener(path) as file:
        data: bytes = file.read(LIMITS["unpacked bytes"] + 1)
    require_within("unpacked bytes", len(data), f"The start of {path}")
    return data
