"""A tree of calls as text that parses to the same tree."""

from tiewise.formula.syntax import is_operator
from tiewise.formula.tree import Backticked, Call, Formula, Name, Value


def written(formula: Formula, as_typed: bool = False) -> str:
    """The terms, with their products written out.

    `as_typed` leaves the formulas in their arguments alone, which `nodecov(~a*b)` needs.
    """
    return " + ".join(_Writer(as_typed).call(call) for call in formula.calls)


def deparsed(value: Value) -> str:
    """As R spells an expression in a coefficient's name: without spaces, even in its text."""
    return _Writer(as_typed=True, for_name=True).value(value).replace(" ", "")


def typed(value: Value) -> str:
    """An expression or an argument as text."""
    return _Writer(as_typed=True).value(value)


def _name(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"


def _shortest(number: float) -> str:
    """R takes scientific notation where that is shorter."""
    digits, _, power = f"{number:.14e}".partition("e")
    scientific = f"{digits.rstrip('0').rstrip('.')}e{power}"
    return min(f"{number:.15g}", scientific, key=len) if power else str(number).replace("inf", "Inf")


class _Writer:
    def __init__(self, as_typed: bool, for_name: bool = False) -> None:
        self.as_typed, self.for_name = as_typed, for_name

    def call(self, call: Call) -> str:
        name, given = call.name, call.arguments
        if call.bare:
            return _name(name)
        if name == "function":
            return f"function(t) {given[0]}" if len(given) == 1 else f"function({given[0]}) {typed(given[1])}"
        if name == ":" and all(isinstance(factor, Formula) for factor in given):
            factors = [(own, written(own, self.as_typed)) for own in given if isinstance(own, Formula)]
            return ":".join(text if len(own.calls) == 1 else f"({text})" for own, text in factors)
        parts = list(map(self.value, given))
        if name == "[":
            return f"{parts[0]}{given[1]}"
        if is_operator(name):
            between = name if name in ("^", ":") else f" {name} "
            return between.join(parts) if len(parts) > 1 else name + parts[0]
        parts += [f"{_name(key)}={self.value(value)}" for key, value in call.keywords.items()]
        return f"{'' if name == '(' else _name(name)}({', '.join(parts)})"

    def value(self, value: Value) -> str:
        if isinstance(value, Formula):
            if value.left is not None:
                return f"{self.value(value.left)} ~ {self.value(value.expression)}"
            as_typed = self.as_typed and value.expression is not None
            return "~" + (self.value(value.expression) if as_typed else written(value, self.as_typed))
        if isinstance(value, Call):
            return self.call(value)
        if isinstance(value, tuple):
            return f"c({', '.join(map(self.value, value))})"
        if isinstance(value, Name):
            return f"`{value}`" if isinstance(value, Backticked) and not self.for_name else _name(value)
        if isinstance(value, str):
            return f"'{value}'" if '"' in value else f'"{value}"'
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return str(value).upper()
        return _shortest(value) if self.for_name else repr(value).replace("inf", "Inf")
