"""The terms of two modes on the dense matrix of centres by leaves. `side` is the centres' mode, 0 or 1."""

import math
from functools import partial
from itertools import combinations, combinations_with_replacement

import numpy as np

from tests.terms.definitions import geometric, pick, several

_FOR_EACH_MODE = """
{b}cov("age"); {b}factor("form"); {b}factor("mood", levels=1:2); {b}sociality; {b}star(1:3); {b}star(2, "sex")
{b}degree(0:2); {b}degree(0:1, by="sex"); {b}degrange(c(1, 2), c(3, Inf))
{b}degrange(0, 2, by="form", levels=-1)
{b}degrange(0:1, 2, by="sex", homophily=TRUE); {b}mindegree(2:3); {b}concurrent; {b}concurrent("mood")
gw{b}degree(0.6); gw{b}degree(0.6, fixed=FALSE); gw{b}degree(0.3, TRUE, "sex"); {b}factordistinct("form")
{b}factordistinct("mood", levels=-1); {b}covrange("age"); {b}starmix(2, "form")
{b}starmix(2, "sex", diff=FALSE)
{b}twostar("sex", "mood"); {b}dsp(0:2); gw{b}dsp(0.7); gw{b}dsp(0.7, fixed=FALSE); {b}nodematch("sex")
{b}nodematch("form", alpha=0.5); {b}nodematch("mood", diff=TRUE, beta=0)
{b}nodematch("age", beta=0.4, levels=-1)
{b}nodematch("sex", diff=TRUE, alpha=0, by{o}attr="form"); {b}nodematch("form", beta=0.5, by{o}attr="sex")
"""
TRIED = _FOR_EACH_MODE.format(b="b1", o="b2") + _FOR_EACH_MODE.format(b="b2", o="b1") + "coincidence"
TRIED += "; Proj1(~sum(pow=2) + nonzero); Proj2(~atleast(2)); Project(~atmost(1), 2)"


def members(b, side):
    return b.study.mode[b.actors] == side


def matrix(b, side):
    """Candidates by centres by leaves."""
    return b.y[:, members(b, side)][:, :, members(b, 1 - side)]


def values(b, side, attr):
    return b.values(attr)[members(b, side)]


def levels_in(b, side, attr, levels=None):
    return pick(sorted({value for block in b.every for value in values(block, side, attr)}), levels)


def masks(b, side, attr, levels=None):
    if attr is None:
        return [np.ones(members(b, side).sum(), bool)]
    return [values(b, side, attr) == level for level in levels_in(b, side, attr, levels)]


def degrees(b, side, same=None):
    alike = 1 if same is None else np.equal.outer(values(b, side, same), values(b, 1 - side, same))
    return (matrix(b, side) * alike).sum(axis=2)


def choose(counts, size):
    return np.vectorize(math.comb, otypes=[int])(counts, size)


def roster(b, side):
    return sorted({actor for block in b.every for actor in block.actors[members(block, side)]})


def degrange(side, b, first, to=math.inf, by=None, homophily=False, levels=None):
    own = degrees(b, side, by if homophily else None)
    return [
        ((low <= own) & (own < end))[:, mask].sum(axis=1)
        for mask in masks(b, side, None if homophily else by, levels)
        for low, end in np.broadcast(several(first), to)
    ]


def gwdegree(side, b, decay, fixed=None, attr=None):
    total = partial(np.sum, axis=1)
    return [
        x for mask in masks(b, side, attr) for x in geometric(degrees(b, side)[:, mask], decay, fixed, total)
    ]


def covrange(side, b, attr):
    tied, own = matrix(b, side) == 1, values(b, 1 - side, attr)
    highest = np.where(tied, own, -np.inf).max(axis=2, initial=-np.inf)
    return [np.maximum(highest - np.where(tied, own, np.inf).min(axis=2, initial=np.inf), 0).sum(axis=1)]


def starmix(side, b, k, attr, diff=True):
    table = np.array(
        [
            [
                choose(matrix(b, side)[:, centre] @ (1 * leaf), k).sum(axis=1)
                for leaf in masks(b, 1 - side, attr)
            ]
            for centre in masks(b, side, attr)
        ]
    )
    if not diff:
        return [*table.sum(axis=1)]
    return [cell for row in (table if side else table.swapaxes(0, 1)) for cell in row]


def twostar(side, b, *attrs):
    leaves, counts = masks(b, 1 - side, attrs[1 - side]), []
    for first, second in sorted(
        combinations_with_replacement(range(len(leaves)), 2), key=lambda pair: pair[::-1]
    ):
        one, other = (matrix(b, side) @ (1 * leaves[k]) for k in (first, second))
        each = choose(one, 2) if first == second else one * other
        counts += [each[:, centre].sum(axis=1) for centre in masks(b, side, attrs[side])]
    return counts


def shared(ties):
    """Candidates by pairs of rows."""
    first, second = np.triu_indices(ties.shape[1], 1)
    return (ties[:, first] * ties[:, second]).sum(axis=2)


def nodematch(side, b, attr, diff=False, alpha=1, beta=1, byb1attr=None, byb2attr=None, levels=None):
    def count(ties):
        if alpha < 1:
            return (shared(ties) ** alpha * (shared(ties) > 0)).sum(axis=1)
        others = ties.sum(axis=1, keepdims=True) - ties
        return (ties * others**beta * (others > 0)).sum(axis=(1, 2)) / 2

    table = np.array(
        [
            [count(matrix(b, side)[:, level][:, :, via]) for via in masks(b, 1 - side, byb1attr or byb2attr)]
            for level in masks(b, side, attr, levels)
        ]
    )
    return [cell for row in table for cell in row] if diff else [*table.sum(axis=0)]


def coincidence(b):
    ends = {actor: b.y[:, b.actors == actor].sum(axis=1) for actor in roster(b, 1)}
    return [(ends[one] * ends[other]).sum(axis=1) for one, other in combinations(ends, 2)]


def project(b, formula, mode):
    functions = {
        "sum": np.power,
        "nonzero": lambda s: s > 0,
        "atleast": np.greater_equal,
        "atmost": np.less_equal,
    }
    counts = shared(matrix(b, mode - 1))
    return [
        functions[call.name](counts, *call.arguments, *call.keywords.values()).sum(axis=1)
        for call in formula.calls
    ]


_DEFINITIONS = {
    "{}cov": lambda side, b, attr: [degrees(b, side) @ values(b, side, attr)],
    "{}factor": lambda side, b, attr, levels=-1: [
        degrees(b, side) @ own for own in masks(b, side, attr, levels)
    ],
    "{}sociality": lambda side, b: [b.y.sum(axis=1) @ (b.actors == actor) for actor in roster(b, side)[1:]],
    "{}star": lambda side, b, k, attr=None: [
        choose(degrees(b, side, attr), r).sum(axis=1) for r in several(k)
    ],
    "{}degree": lambda side, b, d, by=None: degrange(side, b, d, np.add(d, 1), by),
    "{}degrange": degrange,
    "{}mindegree": degrange,
    "{}concurrent": lambda side, b, by=None: degrange(side, b, 2, by=by),
    "gw{}degree": gwdegree,
    "{}factordistinct": lambda side, b, attr, levels=None: [
        sum((matrix(b, side) @ (1 * leaf) > 0).sum(axis=1) for leaf in masks(b, 1 - side, attr, levels))
    ],
    "{}covrange": covrange,
    "{}starmix": starmix,
    "{}twostar": twostar,
    "{}dsp": lambda side, b, d: [(shared(matrix(b, side)) == k).sum(axis=1) for k in several(d)],
    "gw{}dsp": lambda side, b, decay, fixed=None: geometric(
        shared(matrix(b, side)), decay, fixed, partial(np.sum, axis=1)
    ),
    "{}nodematch": nodematch,
}
DEFINITIONS = {
    name.format(f"b{side + 1}"): partial(own, side) for name, own in _DEFINITIONS.items() for side in (0, 1)
}
DEFINITIONS |= {"coincidence": coincidence, "Project": project}
DEFINITIONS |= {f"Proj{mode}": partial(project, mode=mode) for mode in (1, 2)}
