"""Text in R's syntax to a tree of calls. It knows no data."""

from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Formula, Name, Span, Value

__all__ = ["Call", "Formula", "Name", "Span", "Value", "parse"]
