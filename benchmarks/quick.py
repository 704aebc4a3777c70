"""tiewise alone on a short list of jobs, to compare two checkouts: `python -m benchmarks quick`.

It uses the public interface and bundled or simulated data, so PYTHONPATH can name other sources:

    PYTHONPATH=../before/src python -m benchmarks.quick --save before.json
    PYTHONPATH=src python -m benchmarks.quick --against before.json

Each figure is the least CPU time of several runs, which other work disturbs least. A first run that is not
timed compiles the code. The seeds are fixed, so where a change alters the random draws, a fit can take more
steps or fewer by chance.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import tiewise as tw
from benchmarks.harness import CLASSES, SEPARABLE, school
from benchmarks.reading import write_ties

SERIAL = {"seed": 1, "n_jobs": 1}
LEAST_SECONDS = 0.5
"""A quick job is repeated until it has taken this long, since short times vary most."""


def command(*arguments):
    subprocess.run([sys.executable, "-m", "tiewise", *arguments], check=True, stdout=subprocess.DEVNULL)


def jobs(folder):
    boys, eies = tw.example("coleman"), tw.example("eies").select(min_value=3)
    lawyers = tw.example("lazega").select(relation="friendship")
    roster, truth = school(2000, seed=1)
    (pupils,) = tw.simulate(roster, CLASSES, truth, **SERIAL)
    fit = tw.tergm(boys, SEPARABLE, **SERIAL)
    offices = {"density": 'nodematch("office")', "reciprocity": 'nodematch("office")'}
    j2 = partial(tw.j2, lawyers, sender="status", **offices, **SERIAL)
    write_ties(folder / "ties.csv", 200_000)
    small_fit = ["tergm", "example:eies", "dyadic()", "--min-value", "3"]
    return {
        "statistics, 2,000 actors": partial(tw.statistics, pupils, CLASSES),
        "exact fit, EIES": partial(tw.tergm, eies, "dyadic()", **SERIAL),
        "likelihood, Coleman": partial(tw.tergm, boys, SEPARABLE, **SERIAL),
        "likelihood, tapered EIES": partial(tw.tergm, eies, "markov()", taper=True, **SERIAL),
        "likelihood, fixed out-degrees": partial(
            tw.ergm, boys.select(waves=1), "mutual + gwesp(0.25)", constraints="odegrees", **SERIAL
        ),
        "pseudolikelihood, EIES": partial(tw.tergm, eies, "markov()", method="mple", **SERIAL),
        "pseudolikelihood, 2,000 actors": partial(tw.ergm, pupils, CLASSES, method="mple", **SERIAL),
        "simulation, 2,000 actors": partial(tw.simulate, roster, CLASSES, truth, **SERIAL),
        "goodness of fit, Coleman": partial(fit.gof, n=100, seed=1),
        "p1, Lazega": partial(tw.p1, lawyers, **offices),
        "j2, Lazega": j2,
        "j2 by Laplace, Lazega": partial(j2, method="laplace"),
        "reading 200,000 ties": partial(tw.read, folder / "ties.csv"),
        "command, --help": partial(command, "--help"),
        "command, an exact fit": partial(command, *small_fit),
    }


def cpu_seconds():
    """Of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def least_time(job, repeats):
    job()
    times = []
    while len(times) < repeats or sum(times) < LEAST_SECONDS:
        started = cpu_seconds()
        job()
        times.append(cpu_seconds() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", help="a pattern for the names of the jobs to run")
    parser.add_argument("--repeats", type=int, default=3, help="the fewest timed runs of each job")
    parser.add_argument("--save", type=Path, help="write the times to this file")
    parser.add_argument("--against", type=Path, help="give each time as a multiple of that in this file")
    options = parser.parse_args()
    before = json.loads(options.against.read_text()) if options.against else {}
    print(f"CPU seconds of {Path(tw.__file__).parent}")
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        chosen = {name: job for name, job in jobs(Path(folder)).items() if re.search(options.only, name)}
        with threadpool_limits(1):
            for name, job in chosen.items():
                seconds[name] = least_time(job, options.repeats)
                ratio = (
                    f"{seconds[name] / before[name]:6.2f} times {before[name]:.4f}" if name in before else ""
                )
                print(f"{name:34}{seconds[name]:8.4f}{ratio}", flush=True)
    if options.save:
        options.save.write_text(json.dumps(seconds, indent=1))


if __name__ == "__main__":
    main()
