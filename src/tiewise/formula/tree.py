"""The nodes of a parsed formula."""

from dataclasses import dataclass, field
from keyword import iskeyword
from typing import TypeAlias, TypeGuard

from tiewise.errors import FormulaError

MAX_WHOLE = 2**53
"""Below it, a float holds every whole number exactly."""
_CONTEXT = 40
"""The characters shown on each side of a fault, to keep the excerpt of a long formula short."""


@dataclass(frozen=True)
class Span:
    """A stretch of a formula's text."""

    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def error(self, message: str) -> FormulaError:
        """An error that points at this stretch."""
        first, end = max(0, self.start - _CONTEXT), min(self.end, self.start + 2 * _CONTEXT)
        line = "".join(" " if c.isspace() else c for c in self.source[first : end + _CONTEXT])
        marks = " " * (self.start - first) + "^" * max(1, end - self.start)
        return FormulaError(f"{message}\nAt position {self.start + 1} of the formula:\n  {line}\n  {marks}")


class Name(str):
    """A word without quotes, as in `edgecov(primary)`."""


class Backticked(Name):
    """A word in backticks, which is a name even if it spells `T` or `NA`."""


@dataclass(frozen=True)
class Call:
    """A term, such as `edges` or `gwesp(0.5, fixed=TRUE)`. The interaction `a:b` is a call of `:`."""

    name: str
    span: Span
    arguments: "tuple[Value, ...]" = ()
    keywords: "dict[str, Value]" = field(default_factory=dict)
    bare: bool = False
    """Written without brackets."""


@dataclass(frozen=True)
class Formula:
    """What follows a ~. Its term decides whether that is a sum of terms or an attribute to compute."""

    calls: tuple[Call, ...]
    span: Span
    expression: "Value" = field(default=None, compare=False)
    """The same as it was typed, with every operator and bracket a call. None if it was not typed."""
    left: "Value" = field(default=None, compare=False)
    """What stands before the ~, as it was typed, in `mm(a ~ b)`."""


Value: TypeAlias = "bool | int | float | str | tuple[Value, ...] | Call | Formula | None"
"""An argument. `c(1, 2)` and `1:2` are tuples, and `~a + b` is a Formula."""


def is_call(value: Value, *names: str) -> TypeGuard[Call]:
    return isinstance(value, Call) and value.name in names


def python_name(argument: str) -> str:
    """R's `sign.action` is `sign_action`, and its `from` is `from_`."""
    return f"{argument}_" if iskeyword(argument) else argument.replace(".", "_")
