"""Every term as its textbook definition on dense matrices. Nothing here uses a change statistic.

Each definition takes a Block and the term's arguments, and returns a list with one entry per statistic.
Each file of `defined/` adds further ones in its own `DEFINITIONS`, and has in `TRIED` the formulas on
which a test tries them.
"""

import math
import operator
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from importlib import import_module
from itertools import combinations, permutations, product
from pathlib import Path
from typing import Any

import numpy as np

from tests.terms.census import census
from tiewise.formula import Call, Formula


@dataclass
class Block:
    """One group at one modelled wave."""

    study: Any
    candidates: dict
    wave: int
    actors: np.ndarray
    every: Any = None
    relation: str | None = None
    combine: Any = None
    then: tuple = ()
    """Functions of a block and its ties, which the operators F and Symmetrize apply in turn."""
    symmetrized: bool = False

    def at(self, lag=0, name=None):
        name = name or self.relation or next(iter(self.study.ties))
        given = (self.study.ties | self.study.covariates)[name][None]
        values = (given if lag else self.candidates.get(name, given))[:, self.wave - lag]
        return values[:, self.actors][:, :, self.actors]

    @property
    def y(self):
        ties = self.combine(self.at(), self.at(1)) if self.combine else self.at()
        return reduce(lambda ties, change: change(self, ties), self.then, ties)

    @property
    def directed(self):
        return self.study.directed and not self.symmetrized

    def labelled(self, ties, number):
        def one(label):
            name, _, time = label.rpartition(":")
            if time in self.study.ties | self.study.covariates:
                name, time = time, "2"
            lags = {"1": [1], "2": [0], "c": [0, 1]}.get(time) or [int(time[3:])]
            return math.prod(self.at(lag, name) for lag in lags)

        return [self.y] * number if ties is None else [one(label) for label in ties]

    def values(self, attr, lag=0):
        return self.study.attributes[attr][self.wave - lag, self.actors]

    def levels(self, attr, lag=0):
        return sorted({value for block in self.every for value in block.values(attr, lag)})

    def total(self, weights, y=None):
        """The sum of a weight over ties."""
        return ((self.y if y is None else y) * weights).sum(axis=(-1, -2)) / (2 - self.directed)

    def count(self, formula):
        return [
            value
            for call in formula.calls
            for value in every_definition()[call.name](
                self, *call.arguments, **{key.replace(".", "_"): item for key, item in call.keywords.items()}
            )
        ]


@cache
def further_files():
    paths = sorted(Path(__file__).with_name("defined").glob("*.py"))
    return [import_module(f"tests.terms.defined.{path.stem}") for path in paths]


def every_definition():
    return reduce(operator.or_, (file.DEFINITIONS for file in further_files()), DEFINITIONS)


def several(value):
    return value if isinstance(value, tuple) else (value,)


def pick(items, levels):
    if levels is None:
        return list(items)
    if isinstance(several(levels)[0], str):
        return list(several(levels))
    if several(levels)[0] < 0:
        return [item for k, item in enumerate(items, 1) if -k not in several(levels)]
    return [items[k - 1] for k in several(levels)]


def same(b, attr, lag=0):
    return 1 if attr is None else np.equal.outer(b.values(attr, lag), b.values(attr, lag))


def within(b, attr, diff=False, levels=None):
    """For each statistic, the block with only the ties that it sees."""
    if attr is None:
        return [b]
    masks = [same(b, attr) * (b.values(attr) == level) for level in pick(b.levels(attr), levels)]
    return [replace(b, then=(*b.then, lambda _, y, m=m: y * m)) for m in (masks if diff else [sum(masks)])]


def of_levels(b, by, levels=None):
    return [True] if by is None else [b.values(by) == level for level in pick(b.levels(by), levels)]


def at_ends(b, ends, values):
    return b.total(ends[0] * values[:, None] + ends[1] * values)


def nodecov(ends, b, attr, lag=0):
    return [at_ends(b, ends, b.values(attr, lag))]


def nodefactor(ends, b, attr, levels=-1, lag=0):
    return [at_ends(b, ends, 1 * (b.values(attr, lag) == one)) for one in pick(b.levels(attr, lag), levels)]


def by_actor(ends, b, attr=None, nodes=-1):
    (b,) = within(b, attr)
    everyone = sorted({actor for block in b.every for actor in block.actors})
    return [at_ends(b, ends, 1 * (b.actors == actor)) for actor in pick(everyone, nodes)]


def nodematch(b, attr, diff=False, levels=None, lag=0, y=None):
    each = [
        b.total(same(b, attr, lag) * (b.values(attr, lag) == level), y)
        for level in pick(b.levels(attr, lag), levels)
    ]
    return each if diff else [sum(each)]


def gaps(b, attr, lag=0):
    return np.subtract.outer(b.values(attr, lag), b.values(attr, lag))


def diff(b, attr, pow=1, dir="t-h", sign_action="identity"):
    gap = gaps(b, attr) * (1 if dir == "t-h" else -1)
    gap = {"identity": gap, "abs": abs(gap), "posonly": gap * (gap > 0), "negonly": gap * (gap < 0)}[
        sign_action
    ]
    return [b.total(gap**pow if pow else np.sign(gap))]


def absdiffcat(b, attr, levels=None):
    sizes = sorted({abs(u - v) for u, v in combinations(b.levels(attr), 2)})
    return [b.total(abs(gaps(b, attr)) == size) for size in pick(sizes, levels)]


def nodemix(b, attr, levels=None, levels2=-1):
    kept, values = pick(b.levels(attr), levels), b.values(attr)
    cells = [(u, v) for k, v in enumerate(kept) for u in (kept if b.directed else kept[: k + 1])]
    masks = [np.outer(values == u, values == v) for u, v in pick(cells, levels2)]
    return [b.total(mask if b.directed else mask | mask.T) for mask in masks]


@cache
def distinct(actors, size):
    return np.array(list(permutations(range(actors), size)), int).reshape(-1, size).T


def relabellings(text, labels, directed):
    """The labelled ties of a shape under each renumbering of its actors, the identity first."""
    ends = [(int(word[0]), int(word[2])) for word in text.split()]
    kind = tuple if directed else frozenset
    return [
        {kind((to[u], to[v])): label for (u, v), label in zip(ends, labels, strict=True)}
        for to in permutations(range(1 + max(map(max, ends))))
    ]


def shape(text, b, ties=None, attr=None):
    """Over all orders of distinct actors, divided by the symmetries of the labelled shape."""
    ends = [(int(word[0]), int(word[2])) for word in text.split()]
    layers = [layer * same(b, attr) for layer in b.labelled(ties, len(ends))]
    who = distinct(len(b.actors), 1 + max(map(max, ends)))
    found = math.prod(layer[:, who[u], who[v]] for (u, v), layer in zip(ends, layers, strict=True))
    forms = relabellings(text, ties or [""] * len(ends), b.directed)
    return [found.sum(axis=1) / forms.count(forms[0])]


SHAPES = {
    "edges": "0>1",
    "mutual": "0>1 1>0",
    "ostar2": "0>1 0>2",
    "istar2": "1>0 2>0",
    "twopath": "0>1 1>2",
    "ttriple": "0>1 1>2 0>2",
    "ctriple": "0>1 1>2 2>0",
}


def family(number, b, constant_tie=True):
    shapes = [*SHAPES.values()] if b.directed else ["0-1", "0-1 0-2", "0-1 1-2 0-2"]
    counts = []
    for text in shapes[:number]:
        seen = []
        for labels in product("2c" if constant_tie else "12c", repeat=len(text.split())):
            forms = relabellings(text, labels, b.directed)
            if set(labels) != {"1"} and forms[0] not in seen:
                counts += shape(text, b, labels)
                seen += forms
    return counts


def mutual(b, same=None, by=None, diff=False, levels=None, ties=None):
    if by is not None:
        return [
            ((b.y * b.y.swapaxes(1, 2)).sum(axis=2) * own).sum(axis=1) for own in of_levels(b, by, levels)
        ]
    if same is None:
        return shape(SHAPES["mutual"], b, ties)
    first, second = b.labelled(ties, 2)
    halves = 1 + (ties is None or ties[0] == ties[1])
    return nodematch(b, same, diff, levels, y=first * second.swapaxes(1, 2) / halves)


def triples(text, b, attr=None, diff=False, levels=None, ties=None):
    return [shape(text, own, ties, attr)[0] for own in within(b, attr, diff, levels)]


def triangle(b, *arguments, **keywords):
    each = [triples(SHAPES[name], b, *arguments, **keywords) for name in ("ttriple", "ctriple")]
    return [transitive + b.directed * cyclic for transitive, cyclic in zip(*each, strict=True)]


def cycle(b, k, semi=False):
    if semi:
        b = replace(b, then=(*b.then, lambda _, y: np.maximum(y, y.swapaxes(1, 2))), symmetrized=True)
    return [shape(" ".join(f"{u}>{(u + 1) % size}" for u in range(size)), b)[0] for size in several(k)]


def threetrail(b, levels=None):
    """Directed: every three distinct ties that meet as their type says."""
    if not b.directed:
        return [shape("0-1 1-2 2-3", b)[0] + 3 * shape("0-1 1-2 0-2", b)[0]]
    counts, y = [], b.y
    for first, _, last in pick(["RRR", "RRL", "LRR", "LRL"], levels):
        counts.append(0)
        for i, j, k, m in product(range(len(b.actors)), repeat=4):
            ties = {(i, j) if first == "R" else (j, i), (j, k), (k, m) if last == "R" else (m, k)}
            if len(ties) == 3 and all(u != v for u, v in ties):
                counts[-1] += math.prod(y[:, u, v] for u, v in ties)
    return counts


def geometric(counts, decay, fixed, total):
    """With an estimated decay, the derivative in the decay follows, here by a complex step."""

    def at(decay):
        return total(np.exp(decay) * (1 - (1 - np.exp(-decay)) ** counts))

    return [at(decay)] if fixed is not False else [at(decay), at(decay + 1e-30j).imag / 1e-30]


def stars(axis, b, k, attr=None, ties=None):
    if ties:
        return shape(" ".join(f"0>{end}"[:: 1 if axis == 2 else -1] for end in range(1, k + 1)), b, ties)
    degrees = (b.y * same(b, attr)).sum(axis)
    return [np.vectorize(math.comb)(degrees, size).sum(axis=1) for size in several(k)]


def degree(axis, b, d, by=None, homophily=False, levels=None):
    return degrange(axis, b, d, np.add(several(d), 1), by, homophily, levels)


def degrange(axis, b, first, to=math.inf, by=None, homophily=False, levels=None):
    degrees = (b.y * same(b, by if homophily else None)).sum(axis)
    return [
        ((low <= degrees) & (degrees < end) & among).sum(axis=1)
        for among in of_levels(b, None if homophily else by, levels)
        for low, end in np.broadcast(several(first), to)
    ]


def gwdegree(axis, b, decay, fixed=None, attr=None, levels=None, ties=None):
    degrees = b.labelled(ties, 1)[0].sum(axis)
    each = [
        geometric(degrees * own, decay, fixed, partial(np.sum, axis=1)) for own in of_levels(b, attr, levels)
    ]
    return [value for values in each for value in values]


def partners(over, b, type, ties):
    """The shared partners of each couple, and the sum over the couples that count."""
    layers = b.labelled(ties, 3)
    if type == "RTP":
        layers, type = [b.y * b.y.swapaxes(1, 2)] * 2 + [b.y], "OTP"
    pattern = {"OTP": "sik,skj", "ITP": "ski,sjk", "OSP": "sik,sjk", "ISP": "ski,skj"}[type]
    others = 1 - np.eye(len(b.actors), dtype=int)
    counted = {"e": layers[-1], "d": others, "n": others - layers[-1]}[over]
    return np.einsum(pattern + "->sij", *layers[:2]), partial(b.total, y=counted)


def exact_partners(over, b, d, type="OTP"):
    shared, total = partners(over, b, type, None)
    return [total(shared == k) for k in several(d)]


def weighted_partners(over, b, decay, fixed=None, type="OTP", ties=None):
    shared, total = partners(over, b, type, ties)
    return geometric(shared, decay, fixed, total)


def closing(type, b, attr=None):
    shared, total = partners("e", within(b, attr)[0], type, None)
    return [total(shared > 0)]


def triadcensus(b, levels=None):
    return census(b, range(1, 16 if b.directed else 4) if levels is None else several(levels))


def memory(b, type="stability", lag=1):
    x = b.at(lag)
    return [b.total({"stability": 2 * x - 1, "autoregression": x, "innovation": 1 - x, "loss": -x}[type])]


def timecov(b, x=None, minimum=1, maximum=math.inf, transform="linear"):
    time = b.wave + 1
    weight = (minimum <= time <= maximum) * {"linear": time, "step": 1, "square": time**2, "root": time**0.5}[
        transform
    ]
    return [b.total(weight * (1 if x is None else b.at(0, x)))]


def groupcov(b, attr):
    value = b.values(attr)[0]
    weights = [value == level for level in b.levels(attr)[1:]] if isinstance(value, str) else [value]
    return [b.total(weight) for weight in weights]


def on_layer(combine, sign, b, formula):
    return [sign * value for value in replace(b, combine=combine).count(formula)]


def subgraph(b, formula, attrs, levels="all"):
    """With the whole network's levels. R's own answers test the default."""
    (condition,) = attrs.calls
    compare = {"==": "eq", "!=": "ne", "<": "lt", ">": "gt", "<=": "le", ">=": "ge"}[condition.name]
    attr, wanted = condition.arguments
    return replace(b, actors=b.actors[getattr(operator, compare)(b.values(attr), wanted)]).count(formula)


def by_kind(kind, b, formula):
    return [value * (kind(b) == own) for own in sorted(set(map(kind, b.every))) for value in b.count(formula)]


def offset(b, term, value=None):
    return b.count(Formula((term if isinstance(term, Call) else Call(term, None),), None))


def weights_of(b, formula):
    """Statistics by actors by actors: the value of a network whose only tie is on that couple."""
    size, weights = b.study.shape[1], []
    for i, j in product(b.actors, b.actors):
        single = np.zeros((2, b.wave + 1, size, size), int)
        single[1, -1, i, j] = i != j
        single |= (not b.directed) * single.swapaxes(2, 3)
        alone = replace(b, candidates=dict.fromkeys(b.candidates, single), combine=None, then=())
        weights.append([np.diff(value)[0] for value in alone.count(formula)])
    return np.transpose(weights).reshape(-1, len(b.actors), len(b.actors))


def interaction(b, *factors):
    """The first factor's statistics vary fastest. A factor that is constant in a block scales any term."""
    last = weights_of(b, factors[-1])
    if factors[0].calls[0].name == "mutual" and factors[-1].calls[0].name.startswith(("node", "abs")):
        return [b.total(weights * b.y.swapaxes(1, 2)) / 2 for weights in last]
    if factors[-1].calls[0].name in ("timecov", "groupcov", "logsize"):
        return [value * weights[0, 1] for weights in last for value in b.count(factors[0])]
    each = [last, *(weights_of(b, factor) for factor in factors[-2::-1])]
    return [b.total(math.prod(weights)) for weights in product(*each)]


DEFINITIONS = {
    **{name: partial(shape, text) for name, text in SHAPES.items()},
    "ttriple": partial(triples, SHAPES["ttriple"]),
    "ctriple": partial(triples, SHAPES["ctriple"]),
    "mutual": mutual,
    "asymmetric": lambda b, *how, **more: [
        own.total(1 - own.y.swapaxes(1, 2)) for own in within(b, *how or [None], **more)
    ],
    "simmelian": partial(shape, "0>1 1>0 1>2 2>1 0>2 2>0"),
    "triangle": triangle,
    "configuration": lambda b, text, ties=None: shape(text, b, ties),
    "multiplex": lambda b, ties: [b.total(1, reduce(np.multiply, b.labelled(ties, None)))],
    "bernoulli": partial(family, 1),
    "dyadic": partial(family, 2),
    "markov": partial(family, 7),
    "nodematch": nodematch,
    "nodemismatch": lambda b, attr: [b.total(~same(b, attr))],
    "absdiff": lambda b, attr, pow=1, lag=0: [b.total(abs(gaps(b, attr, lag)) ** pow)],
    "absdiffcat": absdiffcat,
    "diff": diff,
    "nodemix": nodemix,
    "mm": nodemix,
    "edgecov": lambda b, x, lag=0: [b.total(b.at(lag, x))],
    "memory": memory,
    "delrecip": lambda b, mutuality=False, lag=1: [
        b.total((1 + mutuality) * b.at(lag).swapaxes(1, 2) - mutuality)
    ],
    "timecov": timecov,
    "groupcov": groupcov,
    "logsize": lambda b: [b.total(np.log(len(b.actors)))],
    "meandeg": lambda b: [b.y.sum(axis=(1, 2)) / max(len(b.actors), 1)],
    "density": lambda b: [b.y.sum(axis=(1, 2)) / max(math.perm(len(b.actors), 2), 1)],
    "isolates": lambda b: [(b.y.sum(axis=1) + b.y.sum(axis=2) == 0).sum(axis=1)],
    "concurrent": lambda b, by=None, levels=None: degrange(1, b, 2, by=by, levels=levels),
    "transitiveties": partial(closing, "OTP"),
    "cyclicalties": partial(closing, "ITP"),
    "triadcensus": triadcensus,
    "balance": lambda b: [sum(census(b, [2, 15] if b.directed else [1, 3]))],
    "cycle": cycle,
    "threetrail": threetrail,
    "Form": partial(on_layer, np.maximum, 1),
    "Persist": partial(on_layer, np.minimum, 1),
    "Diss": partial(on_layer, np.minimum, -1),
    "Cross": partial(on_layer, None, 1),
    "Change": partial(on_layer, lambda y, x: abs(y - x), 1),
    "Relation": lambda b, formula, name: replace(b, relation=name).count(formula),
    "S": subgraph,
    "ByWave": partial(by_kind, lambda b: b.wave),
    "ByGroup": partial(by_kind, lambda b: 0 if b.study.group is None else b.study.group[b.actors[0]]),
    "offset": offset,
    ":": interaction,
    "interaction": lambda b, factors: interaction(b, *factors),
}
for prefix, own, ends in [
    ("node", "sociality", (1, 1)),
    ("nodeo", "sender", (1, 0)),
    ("nodei", "receiver", (0, 1)),
]:
    DEFINITIONS[f"{prefix}cov"] = partial(nodecov, ends)
    DEFINITIONS[f"{prefix}factor"] = partial(nodefactor, ends)
    DEFINITIONS[own] = partial(by_actor, ends)
for side, axis in [("", 2), ("o", 2), ("i", 1)]:
    DEFINITIONS[f"{side or 'k'}star"] = partial(stars, axis)
    DEFINITIONS[f"{side}degree"] = partial(degree, axis)
    DEFINITIONS[f"{side}degrange"] = partial(degrange, axis)
    DEFINITIONS[f"{side}degree1.5"] = lambda b, axis=axis: [(b.y.sum(axis) ** 1.5).sum(axis=1)]
    DEFINITIONS[f"gw{side}degree"] = partial(gwdegree, axis)
for prefix, over in product(["", "d"], "edn"):
    DEFINITIONS[f"{prefix}{over}sp"] = partial(exact_partners, over)
    DEFINITIONS[f"{prefix}gw{over}sp"] = partial(weighted_partners, over)
ALIASES = {"ttriad": "ttriple", "ctriad": "ctriple", "m2star": "twopath", "triangles": "triangle"}
ALIASES |= {"match": "nodematch", "nodemain": "nodecov", "threepath": "threetrail"}
DEFINITIONS |= {other: DEFINITIONS[name] for other, name in ALIASES.items()}
