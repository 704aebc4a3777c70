"""Fits beside RSiena's stored times and cusna, and at scale: `python -m benchmarks.actor_oriented`."""

import importlib.util
import sys
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import Scoreboard, available, measure, precision
from tests.actor_oriented.panels import agreement, options_of, panel_of
from tests.datasets import reference
from tiewise.actor_oriented.model import model_of
from tiewise.running import Run

EACH, ON_AVERAGE, GROWTH, LARGE_SECONDS = 8, 20, 3, 120
_RATE, _TIES = 5.0, 4
_DENSITY = {100: -1.75, 1000: -3.0, 10_000: -4.17}
"""By the number of actors, the coefficient that gives each about four ties."""
FORMULA = 'density + recip + gwespFF + inPop + simX("score")'
BEHAVIOUR = {"habit": "linear + quad + avSim"}


def rsienas_error(case) -> float:
    """The root mean square distance of its timed run from a longer run's estimates, in standard errors."""
    return float(np.sqrt(pd.DataFrame(case["effects"]).eval("((run_estimate - estimate) / se) ** 2").mean()))


def against_rsiena(board) -> None:
    """The time is the mean of three seeds, each with a Monte Carlo error no larger than RSiena's."""
    ratios = []
    for case in reference("actor_oriented"):
        if not (board.wants(case["name"]) and available(case["data"])):
            continue
        network, options, theirs = panel_of(case), options_of(case), rsienas_error(case)
        tw.saom_statistics(network, case["formula"], behaviour=case["behaviour"])  # compiles
        fits = []

        def job(seed, network=network, options=options, theirs=theirs, fits=fits):
            fits.append(tw.saom(network, **options, precision=min(0.05, theirs), seed=seed, n_jobs=1))

        cost = measure(job, range(board.seed, board.seed + 3))
        estimates, errors = np.max([agreement(fit, case) for fit in fits], axis=0)
        by_choice = case["absent"] == "composition change"
        ratios.append(case["cpu_seconds"] / cost.cpu)
        board.show(
            case["name"],
            cost,
            f"| RSiena {case['cpu_seconds']:6.1f} s, {ratios[-1]:5.1f} times",
            f"| Monte Carlo error {max(map(precision, fits)):.3f} against {theirs:.3f}",
            f"| estimates at {estimates:.0%} and errors at {errors:.0%} of the tolerance",
            "(RSiena goes on counting the leaver's ties)" if by_choice else "",
            met=ratios[-1] >= EACH and (by_choice or max(estimates, errors) <= 1),
        )
    if ratios:
        mean = geometric_mean(ratios)
        board.show("geometric mean", f"{mean:.1f} times RSiena", met=mean >= ON_AVERAGE)


def simulated(actors, waves, seed, with_behaviour):
    """A panel with about four ties per actor, drawn from the model, and the coefficients by column."""
    random = np.random.default_rng(seed)
    habits = {f"habit_{wave}": random.integers(1, 6, actors) for wave in range(1, waves + 3)}
    nodes = pd.DataFrame({"id": range(actors), "score": random.normal(size=actors), **habits})
    source = np.repeat(np.arange(actors), _TIES // 2)
    ties = pd.DataFrame({"source": source, "target": (source + np.tile([1, -1], actors)) % actors})
    ties = pd.concat([ties.assign(wave=wave) for wave in range(1, waves + 3)])
    options = {"formula": FORMULA, "behaviour": BEHAVIOUR if with_behaviour else None}
    model = model_of(tw.read(ties, nodes=nodes, directed=True), options)
    coefficients = [np.log(_RATE), _DENSITY[actors], np.log(actors) / 2, 0.9, -0.1, 1]
    coefficients = np.array(coefficients + [0.3, 0, -0.1, 3] * with_behaviour)
    drawn = model.draw(np.tile(coefficients, (waves + 1, 1)), random, "simulated")
    return drawn.select(waves=list(range(3, waves + 3))), options, coefficients


def ministeps(board) -> None:
    """With the scores, and with the statistics at the end of each run."""
    costs = []
    for actors in (100, 10_000):
        network, options, coefficients = simulated(actors, 2, board.seed, False)
        simulator, runs = model_of(network, options).simulator, 200_000 // actors
        with Run("Simulating", n_jobs=1) as run:
            draw = partial(
                simulator.draw, coefficients[None], random=np.random.default_rng(board.seed), run=run
            )
            draw(1)
            costs.append(measure(partial(draw, runs)).cpu / (runs * actors * _RATE))
        ties = len(network.tie_couples(0)) / actors
        facts = f"{costs[-1] * 1e6:.2f} microseconds, with {ties:.1f} ties per actor"
        board.show(f"a ministep, {actors:,} actors", facts, met=costs[-1] <= GROWTH * costs[0])


def large(board) -> None:
    network, options, coefficients = simulated(1000, 3, board.seed, True)
    cost = measure(partial(tw.saom, network, **options, seed=board.seed, n_jobs=1))
    table = cost.result.table.query("not index.str.contains('rate|linear')", engine="python")
    worst = np.max(abs(table["estimate"] - coefficients[[1, 2, 3, 4, 5, 8, 9]]) / table["std_error"])
    facts = f"| at most {worst:.1f} standard errors from the truth"
    board.show("1,000 actors with a behaviour", cost, facts, met=cost.cpu <= LARGE_SECONDS and worst < 4)


def against_cusna(board) -> None:
    """On one core, with about as many simulations as RSiena makes: its defaults are meant for a GPU."""
    if not importlib.util.find_spec("cusna"):
        print('Skipped: there is no cusna to compare with. pip install -e ".[benchmark]" brings it.')
        return
    import numba
    from cusna.saom.data import SaomData
    from cusna.saom.mom import MomEstimator
    from cusna.saom.stats import EffectSpec

    numba.set_num_threads(1)
    case = next(each for each in reference("actor_oriented") if each["name"] == "s50_network_unconditional")
    network = panel_of(case)
    data = SaomData([network.to_matrix(wave=wave).to_numpy(np.uint8) for wave in network.waves])
    effects = [
        EffectSpec(
            each["shortName"],
            network.attribute(each["interaction1"]).values[0] if each["interaction1"] else None,
        )
        for each in case["effects"]
        if each["type"] == "eval"
    ]
    estimator = partial(MomEstimator, data, effects=effects, backend="cpu", seed=board.seed)
    estimator(nsub=1, n2=(1,), batch2=8, n1=60, n3=60, nD=60).estimate(verbose=False)  # compiles
    theirs = measure(partial(estimator(batch2=6, n1=200, n3=1000, nD=200).estimate, verbose=False))
    tw.saom_statistics(network, case["formula"])
    ours = measure(partial(tw.saom, network, case["formula"], seed=board.seed, n_jobs=1))
    board.show(
        "cusna, s50",
        ours,
        f"| cusna {theirs}",
        f"| {theirs.cpu / ours.cpu:.0f} times",
        met=ours.cpu < theirs.cpu,
    )


def main() -> int:
    board = Scoreboard(__doc__)
    against_rsiena(board)
    if board.wants("ministep"):
        ministeps(board)
    if board.wants("large"):
        large(board)
    if board.wants("cusna") and available("s50"):
        against_cusna(board)
    return bool(board.misses)


if __name__ == "__main__":
    sys.exit(main())
