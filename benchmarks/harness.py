"""Measuring a job, and reporting it against its target."""

import argparse
import importlib
import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd

import tiewise as tw
from tests.datasets import network_of, reference, why_absent
from tiewise.model.diagnostics import effective_size
from tiewise.running import PIECES

CLASSES = 'edges + mutual + nodematch("class") + gwesp(0.25, fixed=TRUE)'
SEPARABLE = "Form(~edges + mutual + gwesp(0.25, fixed=TRUE)) + Persist(~edges + mutual)"


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float
    """The process's peak during the job; NaN where the system does not tell."""
    result: Any = None

    def __str__(self) -> str:
        return f"{self.cpu:8.3f} s CPU {self.wall:8.3f} s wall {self.megabytes:5.0f} MB"


def measure(job, seeds=(None,)) -> Cost:
    """The mean over seeds, with the last result. The job takes the seed, if there is one."""
    costs, process = [], Path("/proc/self")
    for seed in seeds:
        if process.exists():
            (process / "clear_refs").write_text("5")
        cpu, wall = time.process_time(), time.perf_counter()
        result = job() if seed is None else job(seed)
        costs.append((time.process_time() - cpu, time.perf_counter() - wall))
    peak = (
        int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])
        if process.exists()
        else np.nan
    )
    return Cost(*map(mean, zip(*costs, strict=True)), peak / 1024, result)


class Scoreboard:
    def __init__(self, description, *flags):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--seed", type=int, default=1)
        parser.add_argument("--only", default="", help="a pattern for the names of the jobs to run")
        for flag, words in flags:
            parser.add_argument(flag, action="store_true", help=words)
        self.options, self.misses = parser.parse_args(), 0
        self.seed = self.options.seed

    def wants(self, name) -> bool:
        return bool(re.search(self.options.only, name))

    def show(self, name, *facts, met=True) -> None:
        self.misses += not met
        print(f"{name:34}", *facts, "" if met else "MISSED", sep="  ", flush=True)

    def beside(self, name, ours, theirs, target, accuracy, agree=True) -> None:
        ratios = f"{theirs.cpu / ours.cpu:5.1f} times in CPU, {theirs.wall / ours.wall:5.1f} in wall time"
        self.show(
            name,
            ours,
            f"| ergmx {theirs}",
            f"| {ratios}",
            accuracy,
            met=agree and theirs.cpu >= target * ours.cpu,
        )


def peer_package(name):
    """The package to compare with. Without it the part ends here, and has not failed."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        print(f'Skipped: there is no {name} to compare with. pip install -e ".[benchmark]" brings it.')
        sys.exit(0)


def available(name, otherwise="Skipped") -> bool:
    """Whether a data set is at hand. If not, it prints what happens instead, and why."""
    if reason := why_absent(name):
        print(f"{otherwise}: {reason}.", flush=True)
    return not reason


def reference_cases(wanted):
    """The name, network and formula of each likelihood fit that R has made, if its name is wanted."""
    for case in reference("likelihood"):
        if wanted(case["data"]) and available(case["data"]):
            yield case["data"], network_of(case), case["formula"]


def graphs(network):
    """Each wave as ergmx takes it, with an unobserved pair as a tie marked `na`."""
    if network.two_mode:  # it refuses an attribute that is blank in the mode that no term reads
        for name, values in network.nodes.set_index("id").items():
            network = network.with_attribute(name, values.ffill().bfill())
    waves = [network.to_networkx(wave=wave) for wave in network.waves]
    for wave, graph in enumerate(waves):
        unknown = network.unobserved_couples(wave)
        ends = ((network.ids[i], network.ids[j]) for i, j in zip(unknown.source, unknown.target, strict=True))
        graph.add_edges_from(ends, na=True)
        for name in {"previous", "squares"} & set(network.covariates):
            table, matrix = network.covariates[name], np.zeros((len(network.ids),) * 2)
            matrix[table.source, table.target] = table.value
            graph.graph[name] = matrix if network.directed else matrix + matrix.T
    return waves


def school(actors, seed):
    """Shuffled pupils in classes of 25 with no ties, and coefficients of CLASSES for three ties each."""
    random = np.random.default_rng(seed)
    columns = {
        "class": random.permutation(actors) // 25,
        "score": random.normal(size=actors),
        "sex": random.choice(["f", "m"], actors),
    }
    across = np.log(100_000 / actors)
    roster = tw.read([], nodes=pd.DataFrame({"id": np.arange(actors), **columns}), directed=True)
    return roster, [-12 + across, 2, 8.8 - across, 0.7]


def effective_draws(draws) -> float:
    """For the worst statistic of draws by statistics, or of several runs. Chains may have taken turns."""
    runs = np.array(draws, float, ndmin=3)
    rounds = runs[:, runs.shape[1] % PIECES :].reshape(len(runs), -1, PIECES, runs.shape[2])
    in_turn = np.vstack(rounds.swapaxes(1, 2))
    return float(min(effective_size(runs).min(), effective_size(in_turn).min()))


def apart(fit, estimates) -> float:
    """The largest difference from another package's estimates, in our standard errors."""
    return float(np.max(abs(fit.table["estimate"] - np.asarray(estimates)) / fit.table["std_error"]))


def precision(fit) -> float:
    """The largest Monte Carlo error, in standard errors."""
    return float((fit.table["mc_error"] / fit.table["std_error"]).max())
