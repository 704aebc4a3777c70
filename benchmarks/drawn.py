"""Models of the kind that papers fit, drawn from the seed, beside ergmx: `python -m benchmarks.drawn`.

Each has a data set with its actors shuffled, terms of some of its attributes, and weighted terms of closure
and degree. Both packages run at their defaults. ergmx is stopped once it has taken long enough to settle the
comparison, and the ratio is then a lower bound. A model that tiewise refuses is shown, and another is drawn.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import tiewise as tw
from benchmarks.fits import MEAN, SEEDS, compare
from benchmarks.harness import Scoreboard, available, measure
from tests.datasets import load

MODELS, MOST_DRAWN = 6, 20
LEAST_PATIENCE = 25
"""ergmx gets so many CPU seconds, or `MEAN` times ours if that is more."""


class Source(NamedTuple):
    name: str
    select: dict
    factors: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()


LAWYERS = ("office", "practice", "status", "gender"), ("seniority", "age")
SOURCES = [
    Source("coleman", {}),
    Source("eies", {"min_value": 3}, ("discipline",), ("citations",)),
    Source("sampson", {"relation": "like", "min_value": 1}, ("cloisterville",)),
    Source("lazega", {"relation": "friendship"}, *LAWYERS),
    Source("lazega", {"relation": "advice"}, *LAWYERS),
    Source("florentine", {"relation": "marriage"}, (), ("wealth", "priorates")),
    Source("s50", {}, ("sport_1", "smoking_1"), ("alcohol_1",)),
    Source("kapferer", {}),
    Source("zachary", {"min_value": 1}, ("club",)),
    Source("vickers", {"relation": "best_friends"}, ("sex",)),
    Source("krackhardt", {"relation": "advice"}, ("department",), ("tenure", "age")),
    Source("faux.mesa.high", {}, ("Grade", "Sex", "Race")),
]


def shuffled(network, random):
    nodes = network.nodes.sample(frac=1, random_state=random)
    ties = network.ties[["source", "target", "wave"]]
    return tw.read(ties, nodes=nodes, directed=network.directed, groups=False)


def drawn_terms(source, directed, random):
    def some(terms, share):
        return [term for term in terms if random.random() < share]

    decay = random.choice([0.1, 0.25, 0.5])
    covariates = ["absdiff", "nodeicov", "nodeocov"] if directed else ["absdiff", "nodecov"]
    weighted = ["gwdsp", "gwidegree", "gwodegree"] if directed else ["gwdsp", "gwdegree"]
    return [
        "edges",
        *["mutual"] * directed,
        *(f'nodematch("{name}")' for name in some(source.factors, 0.6)),
        *(f'{random.choice(covariates)}("{name}")' for name in some(source.numbers, 0.6)),
        *(f"{name}({decay}, fixed=TRUE)" for name in ["gwesp", *some(weighted, 0.4)]),
    ]


def drawn_case(source, random):
    """A panel gives a temporal model two times in three, and otherwise a model of one wave."""
    network = load(source.name).select(**source.select)
    terms = drawn_terms(source, network.directed, random)
    formula = " + ".join(terms)
    if len(network.waves) > 1 and random.random() < 2 / 3:
        formula = f"Form(~{formula}) + Persist(~{' + '.join(terms[: random.integers(2, len(terms) + 1)])})"
    else:
        network = network.select(waves=network.waves[random.integers(len(network.waves))])
    return shuffled(network, random), formula


def compared(board, name, network, formula):
    return compare(board, name, network, formula)[0], board.misses


def ratio_within_limit(board, name, network, formula, ours):
    """`compare`, in a process that the system ends at a limit of CPU time. None if ergmx fails."""
    patience, spent = max(LEAST_PATIENCE, MEAN * ours), sum(os.times()[2:4])
    limit = int(patience + (SEEDS + 1) * ours) + 1
    limited = partial(resource.setrlimit, resource.RLIMIT_CPU, (limit, limit))
    try:
        with ProcessPoolExecutor(1, get_context("fork"), limited) as process:
            ratio, board.misses = process.submit(compared, board, name, network, formula).result()
    except BrokenProcessPool:
        if sum(os.times()[2:4]) - spent < limit - 1:
            raise
        ratio = patience / ours
        board.show(name, f"{ours:8.3f} s CPU | ergmx stopped after {patience:.0f} s | over {ratio:.0f} times")
    except tw.TiewiseError as error:
        return board.show(name, f"refused with another seed: {error}", met=False)
    except (RuntimeError, ValueError) as error:
        return board.show(name, f"{ours:8.3f} s CPU | ergmx failed: {str(error).splitlines()[0][:80]}")
    return ratio


def main():
    board, ratios = Scoreboard(__doc__), []
    random = np.random.default_rng(board.seed)
    sources = [each for each in SOURCES if board.wants(each.name) and available(each.name)]
    for place in np.resize(random.permutation(len(sources)), MOST_DRAWN * bool(sources)):
        name, (network, formula) = sources[place].name, drawn_case(sources[place], random)
        print(formula.replace(", fixed=TRUE", ""), flush=True)
        fit = partial(tw.tergm if len(network.waves) > 1 else tw.ergm, network, formula, seed=board.seed)
        started = time.process_time()
        try:
            fit()  # compiles
            ours = measure(fit).cpu
        except tw.ConvergenceError as error:
            board.show(name, f"refused in {time.process_time() - started:.1f} s CPU: {error}")
            continue
        if ratio := ratio_within_limit(board, name, network, formula, ours):
            ratios.append(ratio)
        if len(ratios) == MODELS:
            break
    if ratios:
        mean = geometric_mean(ratios)
        board.show(f"geometric mean, {len(ratios)} drawn fits", f"{mean:.1f} times in CPU", met=mean >= MEAN)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
