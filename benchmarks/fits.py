"""Likelihood fits beside ergmx, at defaults and without log-likelihood: `python -m benchmarks.fits`.

The first six are the reference fits. The others use further data, two of them simulated from the seed.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import tiewise as tw
from benchmarks.harness import (
    CLASSES,
    SEPARABLE,
    Scoreboard,
    apart,
    graphs,
    measure,
    peer_package,
    precision,
    reference_cases,
    school,
)

ergmx = peer_package("ergmx")

EACH, MEAN, SEEDS = 12, 30, 5
R_PROGRAM = """
suppressMessages({library(ergm); library(tergm)})
given <- commandArgs(TRUE); nodes <- read.csv(given[1]); ties <- read.csv(given[2])
waves <- lapply(split(ties[1:2], ties$wave), network, vertices=nodes, directed=as.logical(given[3]))
net <- if (length(waves) > 1) waves else waves[[1]]
set.seed(as.integer(given[5]))
model <- as.formula(paste("net ~", given[4]))
spent <- system.time(fit <- suppressMessages(
  if (length(waves) > 1) tergm(model, estimate="CMLE", eval.loglik=FALSE)
  else ergm(model, eval.loglik=FALSE)))
cat("\\n", spent[1] + spent[2], coef(fit))
"""


def other_cases(seed):
    yield "coleman", tw.example("coleman"), SEPARABLE
    offices = 'edges + mutual + nodematch("office") + nodematch("status") + gwesp(0.25, fixed=TRUE)'
    yield "lazega", tw.example("lazega").select(relation="friendship"), offices
    for actors in (100, 400):
        roster, truth = school(actors, seed)
        yield f"simulated, {actors} actors", tw.simulate(roster, CLASSES, truth, seed=seed)[0], CLASSES


def in_r(network, formula, seed):
    """R's CPU seconds for the fit alone, and its estimates; None if it fails."""
    with tempfile.TemporaryDirectory() as place:
        files = [Path(place) / name for name in ("fit.R", "nodes.csv", "ties.csv")]
        files[0].write_text(R_PROGRAM)
        network.nodes.to_csv(files[1], index=False)
        network.ties.to_csv(files[2], index=False)
        command = ["Rscript", *files, str(network.directed), formula, str(seed)]
        ended = subprocess.run(command, text=True, capture_output=True)
    if ended.returncode:
        print(ended.stderr, file=sys.stderr)
        return None
    seconds, *estimates = map(float, ended.stdout.splitlines()[-1].split())
    return seconds, estimates


def compare(board, name, network, formula, target=EACH, options=None, peer_options=None):
    """How many times faster tiewise is, in CPU and wall time. Each package gets its own further options."""
    waves = graphs(network)
    ours, theirs, data = (tw.tergm, ergmx.tergm, waves) if len(waves) > 1 else (tw.ergm, ergmx.ergm, waves[0])
    ours, theirs = partial(ours, **options or {}), partial(theirs, **peer_options or {})
    ours(network, formula, precision=0.3)
    seeds = range(board.seed, board.seed + SEEDS)
    own = measure(lambda seed: ours(network, formula, seed=seed), seeds)
    peer = measure(partial(theirs, data, formula, seed=board.seed, eval_loglik=False))
    gap, error = apart(own.result, peer.result.params), precision(own.result)
    board.beside(
        name, own, peer, target, f"| {gap:.2f} SE apart, error {error:.3f} SE", gap < 0.3 and error <= 0.05
    )
    if getattr(board.options, "r", False) and (found := in_r(network, formula, board.seed)):
        seconds, estimates = found
        board.show(
            "",
            f"R {seconds:.1f} s CPU: {seconds / own.cpu:.0f} times",
            f"{apart(own.result, estimates):.2f} SE apart",
        )
    return peer.cpu / own.cpu, peer.wall / own.wall


def show_mean(board, title, ratios):
    if ratios:
        cpu, wall = map(geometric_mean, zip(*ratios, strict=True))
        facts = f"{cpu:.1f} times in CPU, {wall:.1f} in wall time"
        board.show(f"geometric mean, {len(ratios)} {title}", facts, met=cpu >= MEAN)


def main():
    board = Scoreboard(__doc__, ("--r", "also run R's ergm and tergm, with the Rscript on the path"))
    if board.options.r and not shutil.which("Rscript"):
        print("Skipped R: there is no Rscript on the path.")
        board.options.r = False
    groups = {"reference fits": reference_cases(board.wants), "other fits": other_cases(board.seed)}
    for title, cases in groups.items():
        show_mean(board, title, [compare(board, *case) for case in cases if board.wants(case[0])])
    return board.misses


if __name__ == "__main__":
    sys.exit(main())
