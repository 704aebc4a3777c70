"""The errors that a user can cause, and helpers for wording them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches


class TiewiseError(Exception):
    """A request that cannot be answered. The message gives the cause and the next step."""


class DataError(TiewiseError):
    """The data are malformed or ambiguous, or do not suit the model."""


class BlankError(DataError):
    """An attribute that a term reads has blanks. A function that can impute them says so."""

    imputable = False

    def __str__(self) -> str:
        advice = " Or impute them, with imputations=20." if self.imputable else ""
        return super().__str__() + advice


class FormulaError(TiewiseError):
    """A formula is malformed, or one of its terms does not suit the data."""


class ConvergenceError(TiewiseError):
    """A fit stopped before it converged. `reached` holds its last values, ready for `start=`."""

    def __init__(self, message: str, reached: Mapping[str, float] | None = None) -> None:
        super().__init__(message)
        self.reached = dict(reached or {})


class DegeneracyError(ConvergenceError):
    """The model puts its weight on networks that are nothing like the data."""

    width: float | None = None
    """That of a taper which did not hold it, if one is known."""


ADVICE_WANTED = ContextVar("advice_wanted", default=True)
"""Whether a refusal should spend time on trying nearby models."""


@contextmanager
def verdict_only() -> Iterator[None]:
    """For one of many fits, whose refusal is counted or noted and not acted on."""
    before = ADVICE_WANTED.set(False)
    try:
        yield
    finally:
        ADVICE_WANTED.reset(before)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the known word nearest to `word`; or nothing."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
