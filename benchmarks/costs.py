"""Jobs beside a cheaper relative, at one size and at ten times that: `python -m benchmarks.costs`.

A job misses if it takes over 3 times the CPU time of its relative, or if ten times the size takes over 15
times its time or its memory. The actors are shuffled. Memory is the peak of what Python and NumPy allocate.
"""

import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, measure

MOST_TIMES = 3
MOST_GROWTH = 15
"""Ten, and half again for data that no longer fit the processor's cache."""
REPEATS, ENOUGH_SECONDS = 5, 1.0
"""The least of so many runs counts, or of those made within this time."""
CLOSURE = "Form(~edges + mutual + gwesp(0.5, fixed=TRUE)) + Persist(~edges + mutual)"


def tables(actors, random, waves=1, degree=5):
    """Ties at random, of which about half are returned and three in five last; and the roster."""
    each = [pd.DataFrame({"source": [], "target": []}, dtype=int)]
    for wave in range(1, waves + 1):
        kept = each[-1].sample(frac=0.6, random_state=random)
        source, target = random.integers(actors, size=(2, int((actors * degree - len(kept)) / 1.3)))
        back = random.random(len(source)) < 0.3
        new = pd.DataFrame({"source": np.r_[source, target[back]], "target": np.r_[target, source[back]]})
        each.append(pd.concat([kept, new]).assign(wave=wave).query("source != target").drop_duplicates())
    roster = {"id": random.permutation(actors), "score": random.normal(size=actors).round(3)}
    return pd.concat(each[1:]), pd.DataFrame(roster)


def network(actors, random, **options):
    ties, roster = tables(round(actors), random, **options)
    return tw.read(ties, nodes=roster, directed=True)


# Each row takes a scale, 1 or 10, and gives its jobs by name, and then the cheapest way.


def actor_terms(scale, random):
    """100 actors, then ten times the pairs."""
    data = network(100 * scale**0.5, random, degree=8)
    jobs = {"sender + receiver + mutual": partial(tw.ergm, data, "edges + sender + receiver + mutual")}
    return jobs, "p1", partial(tw.p1, data)


def hub(scale, random):
    """8,000 actors, of whom one names 2,000 and is named by half of those; then ten times the ties."""
    ties, roster = tables(8000 * scale, random, degree=3)
    stars = []
    for centre in range(scale):
        named = random.choice(len(roster), 2000, replace=False)
        stars += [{"source": centre, "target": named}, {"source": named[:1000], "target": centre}]
    ties = pd.concat([ties[["source", "target"]], *map(pd.DataFrame, stars)])
    count = partial(tw.statistics, tw.read(ties, nodes=roster, directed=True))
    return {"triadcensus with hubs": partial(count, "triadcensus")}, "ttriple", partial(count, "ttriple")


def non_respondents(scale, random):
    """3,000 actors, one in ten silent at each of two waves; then ten times the pairs.

    The data list every unobserved pair, so no way to the answer is cheaper than reading them.
    """
    ties, roster = tables(round(3000 * scale**0.5), random, waves=2)
    silent = pd.concat(roster[["id"]].sample(frac=0.1, random_state=random).assign(wave=w) for w in (1, 2))
    answered = ~pd.MultiIndex.from_frame(ties[["source", "wave"]]).isin(pd.MultiIndex.from_frame(silent))
    read = partial(tw.read, ties[answered], nodes=roster, missing=silent, directed=True)
    return {"dyadic(), non-respondents": partial(tw.tergm, read(), "dyadic()")}, "reading", read


def predictions(scale, random):
    """50 actors over 5 waves, then ten times the transitions."""
    fit = partial(tw.tergm, network(50, random, waves=1 + 4 * scale, degree=4), CLOSURE, seed=1)
    fitted = fit()
    jobs = {name: partial(getattr(fitted, name), seed=1) for name in ("predict", "score", "surprises")}
    return jobs, "the fit", fit


def leave_one_out(scale, random):
    """125 actors, then ten times the pairs."""
    fit = partial(tw.j2, network(125 * scale**0.5, random), seed=1)
    return {"loo() of j2": fit().loo}, "the fit", fit


def graph_files(scale, random, folder):
    """10,000 actors with an attribute and 50,000 ties, then ten times both."""
    ties, roster = tables(10_000 * scale, random)
    graph = nx.DiGraph()
    graph.add_nodes_from(roster.set_index("id").to_dict("index").items())
    graph.add_edges_from(zip(ties["source"].tolist(), ties["target"].tolist(), strict=True))
    ties[["source", "target"]].to_csv(folder / "ties.csv", index=False)
    roster.to_csv(folder / "nodes.csv", index=False)
    jobs = {}
    for suffix in ("gml", "gexf", "graphml"):
        getattr(nx, f"write_{suffix}")(graph, folder / f"graph.{suffix}")
        jobs[f"reading {suffix}"] = partial(tw.read, folder / f"graph.{suffix}")
    return jobs, "CSV", partial(tw.read, folder / "ties.csv", nodes=folder / "nodes.csv", directed=True)


def seconds(job) -> float:
    times = [measure(job).cpu]
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        times.append(measure(job).cpu)
    return min(times)


def megabytes(job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def compare(board, row) -> None:
    random, smaller = np.random.default_rng(board.seed), {}
    for scale in (1, 10):
        jobs, way, cheapest = row(scale, random)
        if scale == 1:
            for job in (*jobs.values(), cheapest):
                job()  # It may compile.
        least = seconds(cheapest)
        for name, job in jobs.items():
            cost = np.array([seconds(job), megabytes(job)])
            growth = cost / smaller.setdefault(name, cost)
            board.show(
                name if scale == 1 else "  at ten times the size",
                f"{cost[0]:7.3f} s CPU {cost[1]:5.0f} MB",
                f"| {way} {least:.3f} s: {cost[0] / least:.1f} times",
                f"| {name} grew {growth[0]:.1f} and {growth[1]:.1f} times" if scale > 1 else "",
                met=cost[0] <= MOST_TIMES * least and growth.max() <= MOST_GROWTH,
            )


def main():
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        rows = {row.__name__: row for row in (actor_terms, hub, non_respondents, predictions, leave_one_out)}
        for name, row in (rows | {"graph_files": partial(graph_files, folder=Path(folder))}).items():
            if board.wants(name):
                compare(board, row)
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
