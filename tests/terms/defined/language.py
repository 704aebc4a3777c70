"""R's rarer terms and its operators, on dense matrices."""

import math
import operator
from dataclasses import replace
from functools import partial

import numpy as np

from tests.terms.census import census
from tests.terms.definitions import SHAPES, gaps, of_levels, pick, same, several, shape, weights_of, within
from tiewise.formula import Call, Formula
from tiewise.formula.parser import Builder

ANY = """
smalldiff("age", 1.25); hamming("kin"); nodecovrange("age"); nodefactordistinct("form")
nodefactordistinct("mood", levels=-1); transitiveties("sex"); cyclicalties("form")
triangle("sex", diff=TRUE); triangle("form", levels=1:2); sociality("sex", nodes=2:3); mm(form ~ sex)
mm(. ~ form); attrcov("sex", matrix(c(1, -2, -2, 0.5), 2)); dyadcov("near")
Label(~triangle + esp(1:2), "own")
Sum(list(2 ~ edges, -1 ~ isolates), "a"); Sum(rbind(c(1, 2, 0), c(0, 1, -1)) ~ esp(0:1) + density, "b")
For(~nodecov(a), a=c("age", "mood")); I(~twopath); Passthrough(~dsp(1)); Offset(~esp(3), 1)
NodematchFilter(~edges + dsp(0:1), "sex")
F(~gwesp(0.5) + F(~isolates, ~edgecov("kin")), ~absdiff("age") < 2)
N(~edges + isolates, ~n); match("mood"); F(~hamming("kin"), ~nodematch("sex"))
"""
DIRECTED = """
transitive; intransitive; nearsimmelian; simmelianties; threetrail; cycle(3:4, semi=TRUE); mutual(by="form")
asymmetric("sex"); asymmetric("form", diff=TRUE); ttriple("sex", diff=TRUE); ctriple("form")
nodeicovrange("age"); nodeocovrange("age"); nodeifactordistinct("form"); nodeofactordistinct("form", 2:3)
idegree(0:1, "sex", TRUE); odegree(1, by="form", levels=2); idegrange(1, 3, "sex")
gwodegree(0.7, TRUE, "sex")
odegrange(2, by="sex", homophily=TRUE); esp(0:1, type="RTP"); gwdsp(0.5, type="RTP"); nsp(1, type="RTP")
gwesp(0.5, FALSE, type="RTP"); mutual:nodematch("form"); mutual:absdiff("age"); mutual:nodefactor("sex")
Symmetrize(~edges + gwesp(0.5) + degree(0:2) + F(~triangle, ~nodematch("sex")))
Symmetrize(~kstar(2) + isolatededges + nodematch("sex"):nodecov("age"), "strong")
F(~Symmetrize(~edges + triangle, "strong"), ~diff("age") >= 0); Symmetrize(~triadcensus, "upper")
Symmetrize(~degcor + edges, "lower")
"""
UNDIRECTED = """
altkstar(2); altkstar(0.8); concurrent("sex"); concurrentties; concurrentties("form", 2); isolatededges
opentriad; tripercent; tripercent("sex"); degcor; degcrossprod; degree(0:2, "sex", TRUE)
gwdegree(0.3, TRUE, "form", levels=-1); localtriangle("kin")
"""
TRIED = ANY + DIRECTED + UNDIRECTED
SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
SIGNS |= {"<=": operator.le, ">=": operator.ge}


def transposed(y):
    return y.swapaxes(-1, -2)


def then(b, change, **more):
    return replace(b, then=(*b.then, change), **more)


def filtered(b, formula, filter):
    (test,) = filter.calls

    def passes(b, call):
        if call.name == "!":
            return ~passes(b, call.arguments[0])
        term, threshold = call.arguments if call.name in SIGNS else (call, 0)
        (values,) = weights_of(replace(b, symmetrized=False), Formula((term,), None))
        return SIGNS.get(call.name, operator.ne)(values, threshold)

    return then(b, lambda b, y: y * passes(b, test)).count(formula)


def symmetrize(b, formula, rule="weak"):
    def undirected(_, y):
        half = {"upper": np.triu(y), "lower": np.tril(y)}.get(rule, y)
        return (np.minimum if rule == "strong" else np.maximum)(half, transposed(half))

    return then(b, undirected, symmetrized=True).count(formula)


def added_up(b, formulas, label):
    total = 0
    for formula in several(formulas):
        values, weights = np.array(b.count(formula), float), Builder().value(formula.left or 1)
        total += np.array(weights.arguments) @ values if isinstance(weights, Call) else weights * values
    return list(total)


def for_each(b, formula, a):
    (call,) = formula.calls
    return b.count(Formula(tuple(replace(call, arguments=(value,)) for value in a), None))


def by_size(b, formula, lm):
    """For `lm=~n`, the size of the whole group."""
    size = next(len(own.actors) for own in b.every if own.wave == b.wave and set(b.actors) <= set(own.actors))
    return [value * weight for value in b.count(formula) for weight in (1, size)]


def mm(b, attrs, levels=None, levels2=-1):
    if isinstance(attrs, str):
        return b.count(
            Formula((Call("nodemix", None, (attrs,), {"levels": levels, "levels2": levels2}),), None)
        )
    everybody = [np.ones(len(b.actors), bool)]
    rows, columns = (everybody if own == "." else of_levels(b, own) for own in (attrs.left, attrs.expression))
    return pick([(b.y * np.outer(u, v)).sum(axis=(1, 2)) for v in columns for u in rows], levels2)


def attrcov(b, attr, mat):
    codes = np.array([b.levels(attr).index(value) for value in b.values(attr)], int)
    return [b.total(np.reshape(mat.arguments[0], (-1, mat.arguments[1])).T[codes][:, codes])]


def dyadcov(b, x):
    if not b.directed:
        return [b.total(b.at(0, x))]
    there, back = b.y, transposed(b.y)
    return [b.total(np.triu(b.at(0, x)), y) for y in (there * back, back * (1 - there), there * (1 - back))]


def sides(prefix, b):
    return {"node": [b.y, transposed(b.y)][: 1 + b.directed], "nodeo": [b.y], "nodei": [transposed(b.y)]}[
        prefix
    ]


def covrange(prefix, b, attr):
    """The largest difference between two neighbours."""
    spans = [np.einsum("sij,sik,jk->sijk", y, y, gaps(b, attr)) for y in sides(prefix, b)]
    return [sum(span.max(axis=(2, 3), initial=0).sum(axis=1) for span in spans)]


def factordistinct(prefix, b, attr, levels=None):
    return [sum((sum(sides(prefix, b)) @ own > 0).sum(axis=1) for own in of_levels(b, attr, levels))]


def of_ties(function, b):
    """A function of the degrees at the two ends of the ties, each tie taken both ways."""
    each = [[y.sum(axis=1)[end] for end in np.nonzero(y)] for y in b.y]
    return [np.array([function(*ends) if len(ends[0]) else 0 for ends in each])]


def tripercent(b, attr=None):
    two, three = census(within(b, attr)[0], [2, 3])
    return [100 * three / np.maximum(two + three, 1)]


def altkstar(b, rate):
    degrees = b.y.sum(axis=1)
    stars = [np.vectorize(math.comb, otypes=[int])(degrees, k).sum(axis=1) for k in range(len(b.actors) + 3)]
    return [sum((-1 / rate) ** (k - 2) * stars[k] for k in range(2, len(stars)))]


def simmelianties(b):
    both = b.y * transposed(b.y)
    return [b.total(both * (both @ both > 0))]


def isolatededges(b):
    single = b.y.sum(axis=1) == 1
    return [b.total(single[:, None] & single[:, :, None])]


def same_terms(b, formula, *_):
    return b.count(formula)


DEFINITIONS = {
    "F": filtered,
    "NodematchFilter": lambda b, formula, attr: then(b, lambda b, y: y * same(b, attr)).count(formula),
    "Symmetrize": symmetrize,
    "Sum": added_up,
    "For": for_each,
    "N": by_size,
    **dict.fromkeys(["Label", "I", "Passthrough", "Offset"], same_terms),
    "mm": mm,
    "attrcov": attrcov,
    "dyadcov": dyadcov,
    "smalldiff": lambda b, attr, cutoff: [b.total(abs(gaps(b, attr)) <= cutoff)],
    "hamming": lambda b, x: [b.total(1, abs(b.y - b.at(0, x)))],
    "localtriangle": lambda b, x: then(b, lambda b, y: y * b.at(0, x)).count(
        Formula((Call("triangle", None),), None)
    ),
    "transitive": partial(shape, SHAPES["ttriple"]),
    "intransitive": lambda b: [b.total(b.y @ b.y, 1 - b.y - np.eye(len(b.actors)))],
    "nearsimmelian": lambda b: census(b, [14]),
    "simmelianties": simmelianties,
    "opentriad": lambda b: census(b, [2]),
    "isolatededges": isolatededges,
    "altkstar": altkstar,
    "concurrentties": lambda b, by=None, levels=None: [
        (np.maximum(b.y.sum(axis=1) - 1, 0) * own).sum(axis=1) for own in of_levels(b, by, levels)
    ],
    "tripercent": tripercent,
    "degcor": partial(of_ties, lambda u, v: np.corrcoef(u, v)[0, 1] if u.std() else 0),
    "degcrossprod": partial(of_ties, lambda u, v: np.mean(u * v) / 2),
}
for prefix in ("node", "nodeo", "nodei"):
    DEFINITIONS[f"{prefix}covrange"] = partial(covrange, prefix)
    DEFINITIONS[f"{prefix}factordistinct"] = partial(factordistinct, prefix)
