"""Operators that count terms on a part of the network: among some actors, on some ties, or undirected."""

from dataclasses import replace
from typing import Literal

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.engine.derived import ABOVE, BELOW, EQUAL, TEST_ROOM
from tiewise.errors import listing
from tiewise.formula import Formula, Name, Value
from tiewise.formula.parser import Builder
from tiewise.formula.syntax import COMPARISONS
from tiewise.formula.tree import is_call
from tiewise.formula.writer import deparsed, typed
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count, Dependence
from tiewise.terms.derived import filtered, symmetrized
from tiewise.terms.levels import factor, sorts_alike, spelled
from tiewise.terms.library.attributes import nodematch
from tiewise.terms.library.mixing import cell_count
from tiewise.terms.library.operators import prefixed
from tiewise.terms.registry import term

_COMPARED = {"==": np.equal, "!=": np.not_equal, "<": np.less, ">": np.greater}
_COMPARED |= {"<=": np.less_equal, ">=": np.greater_equal}
_PASSING = {
    "==": EQUAL,
    "!=": BELOW | ABOVE,
    "<": BELOW,
    ">": ABOVE,
    "<=": BELOW | EQUAL,
    ">=": ABOVE | EQUAL,
}
_RULE_WORDS = {"weak": "a tie either way", "strong": "a tie both ways"}
_RULE_WORDS |= {"upper": "a tie to the later actor", "lower": "a tie to the earlier actor"}


def _compared(context: Context, sign: str, attribute: str, wanted: str | float) -> tuple[Bools, str, str]:
    """One attribute against one value. Here text may be ordered too, if all of R's locales agree."""
    value = f'"{wanted}"' if isinstance(wanted, str) else spelled(wanted)
    if isinstance(wanted, bool):
        wanted = int(wanted) if context.attribute(attribute)[0].dtype.kind == "f" else spelled(wanted)
    values, name, words = (
        context.attribute(attribute) if isinstance(wanted, str) else context.numbers(attribute)
    )
    if isinstance(wanted, str):
        values = np.array([spelled(value) for value in values])
        declared = context.frame.network.attribute(attribute).order
        if sign not in ("==", "!=") and (declared or not sorts_alike(values.tolist(), wanted)):
            raise context.error(
                f"It is unclear which values of {attribute!r} come before {wanted!r}. Compare text with "
                "==, != or %in%."
            )
    nodes = _COMPARED[sign](values, wanted)
    first_bound = name not in context.levels
    every_level = factor(replace(context, scope=None), attribute).levels
    # A forecast binds the term again, and may then find the subgraph empty.
    if first_bound and not nodes.any():
        raise context.error(f"No actor meets the condition: {attribute!r} is {listing(every_level)}.")
    verb = {"==": "is", "!=": "is not"}.get(sign, sign)
    return nodes, f"{name}{sign}{value}", f"whose {words} {verb} {spelled(wanted)}"


def _meeting(context: Context, condition: Formula) -> tuple[Bools, str, str]:
    """The nodes that meet a condition, with its name and its words."""
    call, tree = condition.calls[0], condition.expression
    if len(condition.calls) == 1 and call.name in COMPARISONS and not call.bare and not is_call(tree, "("):
        attribute, wanted = call.arguments
        of_two = isinstance(wanted, Name) and wanted in context.frame.network.attributes
        named = isinstance(attribute, Name) or (tree is None and isinstance(attribute, str))
        if named and isinstance(wanted, str | int | float) and not of_two:
            return _compared(context, call.name, str(attribute), wanted)
    column = context.column(condition)
    if not column.is_logical:
        raise context.error(f'{column.words} is not true or false. Write a condition, as in ~sex == "girl".')
    first_bound = column.key not in context.levels
    context.levels_of(column.key, column.values)
    if first_bound and not np.any(column.values == "TRUE"):
        raise context.error(f"No actor meets the condition {column.words}.")
    return column.values == "TRUE", column.name, f"with {column.words}"


@term("S(~edges + gwesp(0.5), ~discipline == 1)")
def subgraph(
    context: Context, formula: Formula, attrs: Formula, *, levels: Literal["own", "all"] = "own"
) -> list[Count]:
    """Terms counted among the actors who meet a condition.

    With a condition on each side, as in `(age < 30) ~ (age >= 30)`, they are counted on the ties from the
    first set of actors to the second, as a network of two modes. The terms see only those actors' levels, as
    in R. With `levels="all"` they see the whole network's.
    """
    conditions = [replace(attrs, left=None)]
    if attrs.left is not None:
        conditions.insert(0, Builder().formula(attrs.left, context.span))
    sets, names, words = zip(*(_meeting(context, condition) for condition in conditions), strict=True)
    among = True if context.nodes is None else context.nodes
    nodes = np.logical_or.reduce(sets) & among
    prefix, scope = f"S({','.join(names)})", context.scope
    if levels == "own":
        scope = f"{scope[0] if scope else ''}{prefix}~", nodes
    inside = replace(context, nodes=nodes, scope=scope)
    if context.sides is not None:
        inside = replace(inside, sides=np.where(nodes, context.sides, -1))
    if len(sets) == 1:
        return prefixed(inside.bind(formula), prefix, f"Among actors {words[0]}")
    if np.any(sets[0] & sets[1] & among):
        raise context.error("Some actors meet both conditions. The two sets must have no actor in common.")
    counts = _across(inside, formula, np.where(nodes, sets[1], -1))
    return prefixed(counts, prefix, f"From actors {words[0]} to those {words[1]}")


def _across(context: Context, formula: Formula, sides: Ints) -> list[Count]:
    """On the ties from side 0 to side 1, taken as undirected."""
    if context.modes is not None:
        raise context.error(
            "These ties have two modes already. Give one condition, which actors of both meet."
        )
    context.distinctions.append(sides)
    table = np.array([[-1, 0], [-1 if context.directed else 0, -1]])
    test = cell_count(replace(context, operator=None), sides, sides, table, [""], [""])
    inside = context.undirected("S") if context.directed else replace(context, derived=True)
    counts = replace(inside, sides=sides).bind(formula)
    if context.directed:
        # Only one tie of a dyad passes the test, so the two do not come to depend on each other.
        counts = [replace(symmetrized(count, "weak", ""), dependence=count.dependence) for count in counts]
    return [filtered(count, test, "from the first set to the second") for count in counts]


def _width(count: Count) -> int:
    return len(count.names) + sum(map(_width, count.parts))


def _is_of_pairs(context: Context, count: Count) -> bool:
    """Whether what it adds for a tie is known from the pair alone."""
    plain = count.dependence is Dependence.NONE and not count.given_nearby and count.nodes is None
    own = [*count.layers] == [context.base()] and np.all(count.scale == 1)
    return bool(plain and own and all(_is_of_pairs(context, part) for part in count.parts))


def _test(context: Context, tree: Value) -> tuple[Count, int, float]:
    """The term of a filter, the sides of the threshold that pass, and the threshold."""
    passing, threshold = BELOW | ABOVE, 0.0
    if is_call(tree, "(", "!"):
        test, passing, threshold = _test(context, tree.arguments[0])
        return test, passing ^ (BELOW | EQUAL | ABOVE) if tree.name == "!" else passing, threshold
    if is_call(tree, *COMPARISONS):
        value = Builder().value(tree.arguments[1])
        if not isinstance(value, int | float):
            raise context.error('Compare the term with a number, as in ~absdiff("age") < 5.')
        passing, threshold, tree = _PASSING[tree.name], float(value), tree.arguments[0]
    everywhere = replace(context, operator=None, nodes=None)
    test, *others = everywhere.bind(Builder().formula(tree, context.span))
    if others or len(test.names) > 1 or _width(test) > TEST_ROOM or not _is_of_pairs(context, test):
        raise context.error(
            'The filter must be one statistic of attributes or covariates, such as nodematch("a"), '
            'absdiff("age") < 5 or !edgecov("x"). For two conditions, put one F() inside another.'
        )
    return test, passing, threshold


@term('F(~edges + gwesp(0.5), ~nodematch("discipline"))')
def filter_(context: Context, formula: Formula, filter: Formula) -> list[Count]:
    """Terms counted on the ties to which another term gives a value other than 0.

    That term is one of attributes or covariates. It may follow `!`, or be compared with a number, as in
    `~absdiff("citations") < 5`.
    """
    test, passing, threshold = _test(context, filter.expression)
    words = typed(filter.expression)
    if passing == BELOW | ABOVE and threshold == 0:
        words = test.labels[0][0].lower() + test.labels[0][1:]
    inside = replace(context, derived=True).bind(formula)
    counts = [filtered(count, test, f"with {words}", passing, threshold) for count in inside]
    return prefixed(counts, f"F({_with_lag(deparsed(filter.expression), test)})", f"On pairs with {words}")


def _with_lag(name: str, test: Count) -> str:
    """The fit's `lag=` is not in the filter's text."""
    _, mark, lag = test.names[0].rpartition(".lag")
    return f"{name}{mark}{lag}" if mark and lag.isdigit() and "lag=" not in name else name


@term('NodematchFilter(~edges + gwesp(0.5), "discipline")')
def nodematch_filter(context: Context, formula: Formula, attrname: AttributeName) -> list[Count]:
    """Terms counted on the ties between actors with the same value."""
    test = nodematch(replace(context, operator=None), attrname)
    words = f"s{test.labels[0][1:]}"
    counts = [
        filtered(count, test, f"of the {words}") for count in replace(context, derived=True).bind(formula)
    ]
    parts = attrname if isinstance(attrname, tuple) else (attrname,)
    name = ",".join(context.column(part).name for part in parts)
    return prefixed(counts, f"NodematchFilter({name})", f"On pairs of the {words}")


@term('Symmetrize(~edges + gwesp(0.5), "strong")', suits="directed", instead="the terms alone")
def symmetrize(
    context: Context,
    formula: Formula,
    rule: Literal["weak", "strong", "upper", "lower", "max", "min"] = "weak",
) -> list[Count]:
    """Terms of undirected ties, counted on the pairs with a tie either way ("weak") or both ways ("strong").

    "upper" takes the tie from the actor who comes first on the roster, and "lower" the tie to that actor.
    """
    own = {"max": "weak", "min": "strong"}.get(rule, rule)
    if own in ("upper", "lower"):
        context.frame.require_roster_order()
        context.distinctions.append(context.frame.actor)
    counts = [symmetrized(count, own) for count in context.undirected("Symmetrize").bind(formula)]
    return prefixed(counts, f"Symmetrize({own})", f"On pairs with {_RULE_WORDS[own]}")
