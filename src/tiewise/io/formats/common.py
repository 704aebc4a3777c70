"""What the readers of all formats share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tiewise.errors import DataError
from tiewise.io.grid import Grid
from tiewise.io.raw_ties import RawTies

Content = Grid | RawTies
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
