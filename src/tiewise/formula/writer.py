"""A tree of calls as text that parses to the same tree."""

from tiewise.formula.tree import Call, Formula, Name, Value

COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")


def written(formula: Formula) -> str:
    return " + ".join(map(_call, formula.calls))


def _name(name: str) -> str:
    return name if name.replace(".", "_").isidentifier() else f"`{name}`"


def _call(call: Call) -> str:
    if call.bare:
        return _name(call.name)
    if call.name == "function":
        return f"function(t) {call.arguments[0]}"
    if call.name in COMPARISONS:
        return f" {call.name} ".join(map(_value, call.arguments))
    if call.name == ":":
        factors = [factor for factor in call.arguments if isinstance(factor, Formula)]
        return ":".join(written(own) if len(own.calls) == 1 else f"({written(own)})" for own in factors)
    keywords = [f"{key}={_value(value)}" for key, value in call.keywords.items()]
    return f"{_name(call.name)}({', '.join([*map(_value, call.arguments), *keywords])})"


def _value(value: Value) -> str:
    if isinstance(value, Formula):
        return "~" + written(value)
    if isinstance(value, Call):
        return _call(value)
    if isinstance(value, tuple):
        return f"c({', '.join(map(_value, value))})"
    if isinstance(value, Name):
        return _name(value)
    if isinstance(value, str):
        return f"'{value}'" if '"' in value else f'"{value}"'
    if value is None:
        return "NULL"
    return str(value).upper() if isinstance(value, bool) else repr(value).replace("inf", "Inf")
