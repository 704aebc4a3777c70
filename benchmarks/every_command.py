"""Every command, and every family with the commands that follow a fit: `python -m benchmarks.every_command`.

The data are the bundled examples, or are made from the seed with the actors shuffled. Settings are the
defaults. Each line first runs in this process, which fills the compile cache, and then as a process of its
own, which is timed. A line misses if it fails, or takes more CPU time than a user would wait for.
"""

import os
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO

import tiewise as tw
from benchmarks.command import run
from benchmarks.harness import Scoreboard
from tiewise.cli import main as in_this_process
from tools.what_works import survey

ACTORS, MOST_SECONDS = 32, 10
FOLDERS = {"panel": ("directed", 1, 0), "other": ("directed", 1, 1), "pairs": ("undirected", 1, 0)}
"""The shape, the number of groups and the first group of each survey."""
CLOSURE = '\'edges + mutual + nodematch("sex") + gwesp(0.25)'
DYADIC = "--density 'memory + nodematch(\"sex\")'"
FITS = {
    "ergm": f"ergm panel {CLOSURE}' --waves 2",
    "tergm": f"tergm panel {CLOSURE} + memory'",
    "other": f"tergm other {CLOSURE} + memory'",
    "saom": "saom example:simulated_pupils 'density + recip + gwespFF + simX(\"drinking\")' "
    "--behaviour 'drinking=linear + quad + avSim'",
    "alaam": "alaam panel smokes 'density + previous + contagion'",
    **{name: f"{name} panel {DYADIC}" for name in ("p1", "j1", "p2", "j2")},
    "b2": f"b2 pairs {DYADIC}",
}
"""By the name of its file."""
AFTER_EVERY_FIT = ["gof {}", "predict {}", "simulate {}", "report {} report.html"]
LINES = [
    "describe panel",
    "draw panel --output figure.png",
    "write panel written",
    f"statistics panel {CLOSURE}'",
    "saom-statistics panel 'density + recip + gwespFF'",
    f"change-statistics panel {CLOSURE}'",
    "ladder panel --method mple",
    "dependence",
    "score tergm.tiewise",
    "suggest tergm.tiewise",
    "suggest saom.tiewise",
    "constant-coefficients saom.tiewise",
    "surprises tergm.tiewise",
    "dyad-transitions tergm.tiewise",
    "loo p2.tiewise j2.tiewise",
    "summary tergm.tiewise",
    "contrast tergm.tiewise 'edges + mutual'",
    "test tergm.tiewise 'mutual,gwesp*'",
    "probabilities tergm.tiewise sex=f,m",
    "log-odds tergm.tiewise --actors i=0-1 j=0-12",
    "marginal-effects tergm.tiewise",
    "selection-table saom.tiewise",
    "influence-table saom.tiewise",
    "autocorrelation-shares saom.tiewise",
    "actor-effects j2.tiewise",
    "draws j2.tiewise",
    "priors j2.tiewise",
    "predict-dyads j2.tiewise",
    "forecast tergm.tiewise",
    "simulate panel 'edges + mutual' --coefficients=-2,1",
    "simulate-dyadic panel j1 --coefficients density=-2 reciprocity=1",
    "power panel 'edges + memory + mutual' --coefficients=-2,2,0.5",
    "compare tergm.tiewise other.tiewise",
    "meta tergm.tiewise other.tiewise",
    "plot tergm.tiewise --output figure.png",
]


def lines(seed):
    """The fits come first, since the other commands read their files."""
    yield from (f"{line} --seed {seed} --save {name}.tiewise" for name, line in FITS.items())
    families = [name for name in FITS if name != "other"]
    yield from (line.format(f"{name}.tiewise") for name in families for line in AFTER_EVERY_FIT)
    yield from LINES


def time_line(board, line, folder):
    words, said = shlex.split(line), StringIO()
    with redirect_stdout(StringIO()), redirect_stderr(said):
        # What is written is never replaced, so the first run writes elsewhere.
        failed = in_this_process([{"written": "written first"}.get(word, word) for word in words])
    if failed:
        board.show(" ".join(words[:2]), said.getvalue().strip(), met=False)
    elif board.wants(line):
        cost = run(words, False, folder, os.environ.get("TIEWISE_CACHE", ""))
        # A child's peak memory starts at that of this process, so it is not shown.
        times = f"{cost.cpu:8.3f} s CPU {cost.wall:8.3f} s wall"
        board.show(" ".join(words[:2]).removesuffix(".tiewise"), times, met=cost.cpu <= MOST_SECONDS)


def main():
    board = Scoreboard(__doc__)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, design in FOLDERS.items():
            tw.write(survey(*design, size=ACTORS, seed=board.seed), name)
        wanted = " ".join(filter(board.wants, lines(board.seed))).split()
        for line in lines(board.seed):
            if board.wants(line) or ("--save" in line and line.split()[-1] in wanted):
                time_line(board, line, folder)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
