"""Sums over the pairs of a function of the value, f(y_ij), or of x_ij·f(y_ij) for what is known of a pair."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Floats
from tiewise.compiling import inlined
from tiewise.engine.graph import Graph
from tiewise.engine.native import call
from tiewise.engine.statistics import Kernel, Term
from tiewise.engine.values import log_factorial
from tiewise.terms.count import Count, Dependence
from tiewise.terms.levels import spelled
from tiewise.terms.valued.context import VALUED, ValuedContext, valued_term

Form = Literal["sum", "nonzero"]
Numbers = float | tuple[float, ...]
_MAX_POWER = 4
"""Higher powers of a count leave no digits for the small values."""

# `term.floats` holds the kind of f and its three numbers.
_POWER, _RANGE, _NONZERO, _FACTORIALS = range(4)
"""f is y to a power; whether y is in a range; whether y is not 0; or a log y! + b log((m - y)! / m!)."""
FORMS = {"sum": (_POWER, 1, 0, 0), "nonzero": (_NONZERO, 0, 0, 0)}


@inlined
def _function(floats: Floats, y: int) -> float:
    kind, first, second, trials = floats[0], floats[1], floats[2], int(floats[3])
    if kind == _POWER:
        return float(y) if first == 1 else math.pow(y, first)
    if kind == _RANGE:
        return 1.0 if first <= y <= second else 0.0
    if kind == _NONZERO:
        return 1.0 if y else 0.0
    rest = log_factorial(trials - y) - log_factorial(trials) if second else 0.0
    return float(first * log_factorial(y) + second * rest)


@Kernel
def _of_value(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    out[0] += _function(term.floats, graph.values.new) - _function(term.floats, graph.values.old)


@Kernel
def _weighted(graph: Graph, term: Term, i: int, j: int, out: Floats) -> None:
    """The one part is a binary term. Shown a new tie, it gives x_ij."""
    change = _function(term.floats, graph.values.new) - _function(term.floats, graph.values.old)
    if change:
        before, after = graph.before, graph.after
        graph.before, graph.after = 0, -1
        call(term.ints[0], (graph, term.ints[1], i, j, out))
        graph.before, graph.after = before, after
        for k in range(term.width):
            out[k] *= change


def weighted(context: ValuedContext, pair: Count, function: object, names: list[str], words: str) -> Count:
    """x_ij·f(y_ij), where x_ij is what a tie adds to the binary count `pair`, and f(0) is 0."""
    return Count(
        _weighted,
        names,
        [f"{label}{words}" for label in pair.labels],
        [context.values],
        floats=np.asarray(function, float),
        dependence=Dependence.NONE,
        scale=pair.scale,
        operator_scale=pair.operator_scale,
        per_block=pair.per_block and function == FORMS["sum"],
        parts=[pair],
    )


def as_weighted(count: Count) -> tuple[Count | None, tuple[float, ...]] | None:
    """A count's x_ij, or None if that is 1, and its f. None if it is no such sum, or if f(0) is not 0."""
    if count.kernel not in (_of_value, _weighted) or count.empty or count.offset:
        return None
    return count.parts[0] if count.parts else None, tuple(np.asarray(count.floats).tolist())


def _total(context: ValuedContext, name: str, label: str, function: tuple[float, ...]) -> Count:
    return Count(_of_value, [name], [label], [context.values], (), function, Dependence.NONE)


def _in_range(context: ValuedContext, name: str, words: str, low: float, high: float) -> Count:
    count = _total(context, name, f"Value is {words}", (_RANGE, low, high, 0))
    pairs = context.frame.couples()[:, None].astype(float)
    return replace(count, empty=lambda _: pairs) if low <= 0 <= high else count


def range_of(count: Count) -> tuple[float, float] | None:
    """The lowest and the highest value of the pairs that a count counts, if that is what it does."""
    function = np.asarray(count.floats)
    if count.kernel is not _of_value or function[0] not in (_RANGE, _NONZERO):
        return None
    return (function[1], function[2]) if function[0] == _RANGE else (-np.inf, np.inf)


def function_of(count: Count, highest: int) -> Floats | None:
    """f(0) to f(highest), if a count is the sum of f over the pairs, and f needs no upper bound."""
    function = np.asarray(count.floats, float)
    if count.kernel is not _of_value or (function[0] == _FACTORIALS and function[2]):
        return None
    return np.array([_function(function, y) for y in range(highest + 1)])


def _each(numbers: Numbers) -> tuple[float, ...]:
    return numbers if isinstance(numbers, tuple) else (numbers,)


@valued_term("sum")
def total(context: ValuedContext, pow: float = 1) -> Count:
    """The sum of the values, each to the power `pow`."""
    if not 0 < pow <= _MAX_POWER:
        raise context.error(f"pow must be above 0, and {_MAX_POWER} at most.")
    if pow == 1:
        return _total(context, "sum", "Level: the sum of the values", FORMS["sum"])
    if pow % 1:
        context.require_no_negatives("This power")
    label = f"Spread: the sum of the values to the power {spelled(pow)}"
    return _total(context, f"sum{spelled(pow)}", label, (_POWER, pow, 0, 0))


@valued_term("nonzero")
def nonzero(context: ValuedContext) -> Count:
    """The pairs whose value is not 0."""
    return _total(context, "nonzero", "Any tie: value is not 0", FORMS["nonzero"])


VALUED["edges"] = replace(VALUED["nonzero"], name="edges")


def _register_threshold(name: str, words: str, upward: bool, strict: bool) -> None:
    def build(context: ValuedContext, threshold: Numbers = 0) -> list[Count]:
        context.limit(len(_each(threshold)))
        counts = []
        for own in _each(threshold):
            if upward:
                low, high = np.floor(own) + 1 if strict else np.ceil(own), np.inf
            else:
                low, high = -np.inf, np.ceil(own) - 1 if strict else np.floor(own)
            counts.append(_in_range(context, f"{name}.{spelled(own)}", words.format(spelled(own)), low, high))
        return counts

    build.__doc__ = f"The pairs whose value is {words.format('the threshold')}."
    valued_term(f"{name}(2)")(build)


_register_threshold("atleast", "{} or more", upward=True, strict=False)
_register_threshold("greaterthan", "over {}", upward=True, strict=True)
_register_threshold("atmost", "{} or less", upward=False, strict=False)
_register_threshold("smallerthan", "under {}", upward=False, strict=True)


@valued_term("equalto(2)")
def equalto(context: ValuedContext, value: Numbers = 0, tolerance: float = 0) -> list[Count]:
    """The pairs whose value is within `tolerance` of `value`."""
    if tolerance < 0:
        raise context.error("tolerance must be 0 or more.")
    context.limit(len(_each(value)))
    within = f"within {spelled(tolerance)} of " if tolerance else ""
    return [
        _in_range(
            context,
            f"equalto.{spelled(own)}.pm.{spelled(tolerance)}",
            within + spelled(own),
            np.ceil(own - tolerance),
            np.floor(own + tolerance),
        )
        for own in _each(value)
    ]


@valued_term("ininterval(1, 3)")
def ininterval(
    context: ValuedContext,
    lower: object = -np.inf,
    upper: object = np.inf,
    open: bool | tuple[bool, ...] | Literal["()", "(]", "[)", "[]"] = True,
) -> Count:
    """The pairs whose value lies between two others. `open` says which ends are left out."""
    if not (isinstance(lower, int | float) and isinstance(upper, int | float)) or not lower <= upper:
        raise context.error("lower and upper must be numbers, in that order.")
    ends = (open[0] == "(", open[1] == ")") if isinstance(open, str) else _each(open)
    if len(ends) > 2:
        raise context.error("open has one value for each end, as in open=c(TRUE, FALSE).")
    left, right = ends[0], ends[-1]
    first, last = (
        spelled(end) if np.isfinite(end) else "-Inf" if end < 0 else "Inf" for end in (lower, upper)
    )
    name = f"ininterval{'(' if left else '['}{first},{last}{')' if right else ']'}"
    words = f"{'over' if left else 'at least'} {first} and {'under' if right else 'at most'} {last}"
    low, high = (
        np.floor(lower) + 1 if left else np.ceil(lower),
        np.ceil(upper) - 1 if right else np.floor(upper),
    )
    return _in_range(context, name, words, low, high)


@valued_term("CMP")
def conway_maxwell_poisson(context: ValuedContext) -> Count:
    """The sum of log y!. Under Poisson, a positive coefficient spreads the values more widely."""
    context.require_no_negatives("CMP")
    return _total(context, "CMP", "Spread: the sum of log(value!)", (_FACTORIALS, 1, 0, 0))


@valued_term("CMB(4)")
def conway_maxwell_binomial(context: ValuedContext, trials: int, coupled: bool = True) -> list[Count]:
    """The sum of -log C(trials, y). With `coupled=FALSE`, log y! and log (trials - y)! stand apart."""
    context.require_no_negatives("CMB")
    most = context.reference.most
    if most is None or most > trials:
        raise context.error(
            f"CMB({trials}) needs values of {trials} at most, and these can be higher. Give it the highest "
            "value of a Binomial reference, or use CMP for counts with no limit."
        )
    if coupled:
        label = f"Spread: values near 0 or {trials}"
        return [_total(context, "CMB", label, (_FACTORIALS, 1, 1, trials))]
    return [
        _total(context, "CMB.y", "Spread: the sum of log(value!)", (_FACTORIALS, 1, 0, trials)),
        _total(
            context, "CMB.n-y", f"Spread: the sum of log(({trials} - value)!)", (_FACTORIALS, 0, 1, trials)
        ),
    ]
