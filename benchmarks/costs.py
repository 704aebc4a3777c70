"""Jobs beside a cheaper relative, at one size and at ten times that: `python -m benchmarks.costs`.

A job misses if it takes over 3 times the CPU time of its relative, or if ten times the size takes over 15
times its time or its memory. The actors are shuffled. Memory is the process's peak, less what it held before.
"""

import gc
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Cost, Scoreboard, measure

MOST_TIMES = 3
MOST_GROWTH = 15
"""Ten, and half again for data that no longer fit the processor's cache."""
LEAST_MEGABYTES = 50
"""Less may come from memory that the process had in hand, so growth is counted from here."""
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


FORMATS = {
    "gml": (
        "graph [\n  directed 1\n{}{}]\n",
        '  node [\n    id {0}\n    label "{0}"\n    score {1}\n  ]\n',
        "  edge [\n    source {}\n    target {}\n  ]\n",
    ),
    "gexf": (
        '<gexf xmlns="http://gexf.net/1.3">\n<graph defaultedgetype="directed">\n<attributes class="node">'
        '<attribute id="0" title="score" type="double"/></attributes>\n'
        "<nodes>\n{}</nodes>\n<edges>\n{}</edges>\n</graph>\n</gexf>\n",
        '  <node id="{0}" label="{0}">\n    <attvalues>\n      <attvalue for="0" value="{1}" />\n'
        "    </attvalues>\n  </node>\n",
        '  <edge source="{}" target="{}" id="{}" />\n',
    ),
    "graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        '<key id="d0" for="node" attr.name="score" attr.type="double"/>\n'
        '<graph edgedefault="directed">\n{}{}</graph>\n</graphml>\n',
        '  <node id="{}">\n    <data key="d0">{}</data>\n  </node>\n',
        '  <edge source="{}" target="{}" />\n',
    ),
}
"""A file, a node and an edge, as networkx writes them. It would take longer to do so than all the reading."""


class Row(NamedTuple):
    """What each function below gives at a scale of 1 or 10."""

    jobs: dict[str, Callable]
    way: str
    cheapest: Callable
    draws: Callable[[], int] = lambda: 1
    """Where a fit decides how many there are, time is compared per draw."""


def actor_terms(scale, random):
    """100 actors, then ten times the pairs."""
    data = network(100 * scale**0.5, random, degree=8)
    jobs = {"sender + receiver + mutual": partial(tw.ergm, data, "edges + sender + receiver + mutual")}
    return Row(jobs, "p1", partial(tw.p1, data))


def hub(scale, random):
    """8,000 actors, of whom one names 2,000 and is named by half of those; then ten times the ties."""
    ties, roster = tables(8000 * scale, random, degree=3)
    stars = []
    for centre in range(scale):
        named = random.choice(len(roster), 2000, replace=False)
        stars += [{"source": centre, "target": named}, {"source": named[:1000], "target": centre}]
    ties = pd.concat([ties[["source", "target"]], *map(pd.DataFrame, stars)])
    count = partial(tw.statistics, tw.read(ties, nodes=roster, directed=True))
    return Row({"triadcensus with hubs": partial(count, "triadcensus")}, "ttriple", partial(count, "ttriple"))


def non_respondents(scale, random):
    """3,000 actors, one in ten silent at each of two waves; then ten times the pairs.

    The data list every unobserved pair, so no way to the answer is cheaper than reading them.
    """
    ties, roster = tables(round(3000 * scale**0.5), random, waves=2)
    silent = pd.concat(roster[["id"]].sample(frac=0.1, random_state=random).assign(wave=w) for w in (1, 2))
    answered = ~pd.MultiIndex.from_frame(ties[["source", "wave"]]).isin(pd.MultiIndex.from_frame(silent))
    read = partial(tw.read, ties[answered], nodes=roster, missing=silent, directed=True)
    return Row({"dyadic(), non-respondents": partial(tw.tergm, read(), "dyadic()")}, "reading", read)


def predictions(scale, random):
    """50 actors over 5 waves, then ten times the transitions."""
    fit = partial(tw.tergm, network(50, random, waves=1 + 4 * scale, degree=4), CLOSURE, seed=1)
    fitted = fit()
    jobs = {name: partial(getattr(fitted, name), seed=1) for name in ("predict", "score", "surprises")}
    return Row(jobs, "the fit", fit)


def leave_one_out(scale, random):
    """125 actors, then ten times the pairs."""
    fit, fits = partial(tw.j2, network(125 * scale**0.5, random), seed=1), []
    return Row(
        {"loo() of j2": lambda: fits[-1].loo()},
        "the fit",
        lambda: fits.append(fit()),
        lambda: len(fits[-1].draws),
    )


def graph_files(scale, random, folder):
    """10,000 actors with an attribute and 50,000 ties, then ten times both."""
    ties, roster = tables(10_000 * scale, random)
    ties[["source", "target"]].to_csv(folder / "ties.csv", index=False)
    roster.to_csv(folder / "nodes.csv", index=False)
    jobs = {}
    for suffix, (whole, node, edge) in FORMATS.items():
        nodes = map(node.format, roster["id"], roster["score"])
        edges = map(edge.format, ties["source"], ties["target"], range(len(ties)))
        (folder / f"graph.{suffix}").write_text(whole.format("".join(nodes), "".join(edges)))
        jobs[f"reading {suffix}"] = partial(tw.read, folder / f"graph.{suffix}")
    return Row(jobs, "CSV", partial(tw.read, folder / "ties.csv", nodes=folder / "nodes.csv", directed=True))


def cost_of(job) -> Cost:
    costs = []
    while len(costs) < REPEATS and sum(cost.cpu for cost in costs) < ENOUGH_SECONDS:
        costs.append(replace(measure(job), result=None))
    return min(costs, key=lambda cost: cost.cpu)


def compare(board, row) -> int:
    """The misses of one row."""
    random, smaller = np.random.default_rng(board.seed), {}
    for scale in (1, 10):
        jobs, way, cheapest, draws = row(scale, random)
        if scale == 1:
            held = measure(gc.collect).megabytes
            for job in (cheapest, *jobs.values()):
                job()  # It may compile.
        least = cost_of(cheapest).cpu
        for name, job in jobs.items():
            cost = cost_of(job)
            sizes = np.array([cost.cpu / draws(), max(cost.megabytes - held, LEAST_MEGABYTES)])
            growth = sizes / smaller.setdefault(name, sizes)
            board.show(
                name if scale == 1 else f"{name}, tenfold",
                cost,
                f"| {way} {least:.3f} s: {cost.cpu / least:.1f} times",
                f"| time grew {growth[0]:.1f} times, memory {growth[1]:.1f}" if scale > 1 else "",
                met=cost.cpu <= MOST_TIMES * least and np.nanmax(growth) <= MOST_GROWTH,
            )
    return board.misses


def main():
    board, misses = Scoreboard(__doc__), 0
    with tempfile.TemporaryDirectory() as folder:
        rows = {row.__name__: row for row in (actor_terms, hub, non_respondents, predictions, leave_one_out)}
        for name, row in (rows | {"graph_files": partial(graph_files, folder=Path(folder))}).items():
            if board.wants(name):
                # A process keeps some of the memory that it frees, so each row has a new one.
                with ProcessPoolExecutor(1) as process:
                    misses += process.submit(compare, board, row).result()
    return misses


if __name__ == "__main__":
    sys.exit(main())
