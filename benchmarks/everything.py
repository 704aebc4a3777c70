"""Every kind of fit with every option and call, at two sizes: `python -m benchmarks.everything`.

The list is that of `tools.what_works`, with its short runs, so a feature that enters the manual's tables is
timed here too. The data come from the seed, with the actors shuffled, and the jobs run in a shuffled order.
A job misses if it fails, or if its time grows faster than the number of pairs. `--all` prints every job.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, measure
from tools.what_works import CALLS, GROUPS, KINDS, OPTIONS, Kind, refusal

SMALL, LARGE = 16, 64
"""Actors in a group."""
MOST_GROWTH = (LARGE / SMALL) ** 2
BRIEF = 0.5
"""In CPU seconds. A job that is shorter at the larger size keeps nobody waiting, however it grew."""
SHOWN = 12
CELLS = {"the fit": Kind.fitted} | OPTIONS | CALLS


def prepared(kind, size, seed):
    """With its data read and its fits made, so that no job pays for them."""
    kind = replace(kind, size=size, seed=seed, runs=kind.runs | {"seed": seed})
    kind.data(GROUPS), kind.data(blank=True), kind.fit, kind.sibling
    return kind


def cpu_seconds(kind, cell):
    """NaN if the cell is refused. A copy of a fit has forgotten what earlier jobs worked out."""
    vars(kind).update(fit=replace(kind.fit), sibling=replace(kind.sibling))
    cost = measure(partial(refusal, cell, kind))
    return np.nan if cost.result else cost.cpu


def timed(board):
    """By kind and job, the CPU seconds at each size."""
    jobs = [(kind, name.replace("`", ""), cell) for kind in KINDS for name, cell in CELLS.items()]
    jobs = [job for job in jobs if board.wants(f"{job[0]}, {job[1]}")]
    wanted = dict.fromkeys(kind for kind, *_ in jobs)
    kinds = {name: [prepared(KINDS[name], size, board.seed) for size in (SMALL, LARGE)] for name in wanted}
    rows = {}
    for place in np.random.default_rng(board.seed).permutation(len(jobs)):
        kind, name, cell = jobs[place]
        small, large = kinds[kind]
        try:
            if np.isnan(cpu_seconds(small, cell)):  # which also imports and compiles
                continue
            rows[kind, name] = cpu_seconds(small, cell), cpu_seconds(large, cell)
        except tw.ConvergenceError as error:
            board.show(f"{kind}, {name}", error, met=False)
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), ["small", "large"])
    fits = {name: cpu_seconds(large, Kind.fitted) for name, (_, large) in kinds.items()}
    table["fits"] = table["large"] / table.index.get_level_values(0).map(fits)
    return table.assign(growth=table["large"] / table["small"]).sort_index()


def show(board, title, table):
    print(f"\n{title}")
    for (kind, name), row in table.iterrows():
        board.show(
            f"{f'{kind}, {name}':44}",
            f"{row.small:7.3f} and {row.large:7.3f} s CPU",
            f"| growth {row.growth:5.1f} | {row.fits:6.1f} times its fit",
            met=row.large < BRIEF or row.growth <= MOST_GROWTH,
        )


def main():
    board = Scoreboard(__doc__, ("--all", "print every job"))
    table = timed(board)
    totals = f"{table.small.sum():.0f} and {table.large.sum():.0f} s CPU"
    print(f"{len(table)} jobs, with {SMALL} and {LARGE} actors a group: {totals}")
    if board.options.all:
        show(board, "Every job", table)
    long = table[table["large"] >= BRIEF]
    show(board, "The slowest", long.nlargest(SHOWN, "large"))
    show(board, "The slowest against their fit", long.nlargest(SHOWN, "fits"))
    show(board, "The steepest", long.nlargest(SHOWN, "growth"))
    if len(refused := table[table["large"].isna()]):
        show(board, "Refused at the larger size alone", refused)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
