"""Simulation-based calibration of method="bayes": `python -m studies.pstar_posterior`.

Some networks are fitted twice. The two posterior means must then differ by no more than their Monte Carlo
errors say. A refusal depends on the data alone, so it leaves the ranks uniform, but refusals must be rare.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import tiewise as tw
from studies.ranks import are_uniform, ranked, replicated

REFIT_EVERY, MOST_SPREAD, MOST_REFUSED = 5, 1.25, 0.1


@dataclass
class Scenario:
    actors: int
    formula: str
    priors: list[tuple[float, float]]
    """The mean and scale of each coefficient's t prior, with 7 degrees of freedom."""
    directed: bool = True
    waves: int = 1
    silent: int = 0
    """The actors who do not answer at the last wave."""
    constraints: str | None = None


SCENARIOS = {
    "independent dyads, often separated": Scenario(
        8, 'edges + mutual + nodematch("sex")', [(-1, 1.5), (0, 2.5), (0, 2.5)], silent=1
    ),
    "closure and non-response": Scenario(
        12, "edges + gwesp(0.25)", [(-1.8, 0.5), (0.2, 0.4)], False, silent=1
    ),
    "three waves, a leaver and a limit": Scenario(
        10,
        "edges + memory() + gwesp(0.25) + offset(mutual, value=1)",
        [(-1, 0.5), (0.8, 0.4), (0.2, 0.3)],
        waves=3,
        constraints="bd(maxout=4)",
    ),
    "nine terms, three taken as normal": Scenario(
        16,
        'edges + mutual + gwesp(0.1) + nodematch("sex") + nodeofactor("sex") + nodeifactor("sex") '
        '+ nodeocov("x") + nodeicov("x") + absdiff("x")',
        [(-1.8, 0.3), (1, 0.4), (0.1, 0.2), (0.3, 0.3), (0, 0.3), (0, 0.3), (0, 0.3), (0, 0.3), (0, 0.2)],
    ),
}


def roster(scenario, random):
    """The actors with the gaps in their answers. A panel has a first wave, and one actor leaves it."""
    size, ids = scenario.actors, [str(actor) for actor in range(scenario.actors)]
    nodes = pd.DataFrame({"id": ids, "x": random.normal(size=size), "sex": np.resize(["f", "m"], size)})
    ties = np.zeros((scenario.waves, size, size))
    if scenario.waves > 1:
        for actor in range(size):
            ties[0, actor, (actor + random.integers(1, size, 2)) % size] = 1
    ties[-1, size - scenario.silent :] = np.nan
    if not scenario.directed:
        ties += ties.swapaxes(1, 2)
    absent = {scenario.waves: ["0"]} if scenario.waves > 1 else None
    matrices = [pd.DataFrame(wave, ids, ids) for wave in ties]
    return tw.read(matrices, nodes=nodes, directed=scenario.directed, absent=absent)


def replicate(name, seed):
    scenario, random = SCENARIOS[name], np.random.default_rng(seed)
    actors, formula = roster(scenario, random), scenario.formula
    names = tw.statistics(actors, formula).index[: len(scenario.priors)]
    stated = dict(zip(names, scenario.priors, strict=True))
    truth = {term: mean + scale * random.standard_t(7) for term, (mean, scale) in stated.items()}
    priors = {term: f"t(7, {mean}, {scale})" for term, (mean, scale) in stated.items()}
    options = {"constraints": scenario.constraints, "n_jobs": 1}
    (network,) = tw.simulate(actors, formula, truth, **options, seed=random.integers(2**31))
    function = tw.tergm if scenario.waves > 1 else tw.ergm
    try:
        fit, *again = (
            function(network, formula, method="bayes", priors=priors, **options, seed=own)
            for own in random.integers(2**31, size=1 if seed[-1] % REFIT_EVERY else 2)
        )
    except tw.TiewiseError as error:
        return [{"refusal": str(error)[:60]}]
    rows = ranked(fit, truth)
    for other in again:
        apart = fit.table["estimate"] - other.table["estimate"]
        apart /= np.hypot(fit.table["mc_error"], other.table["mc_error"])
        rows = [row | {"apart": apart[row["name"]]} for row in rows]
    return [row | {"separated": "Separation" in " ".join(fit.estimate.notes)} for row in rows]


def main():
    rows = replicated(__doc__, SCENARIOS, replicate, networks=200)
    rows = rows.reindex(columns=rows.columns.union(["refusal"]))
    uniform = are_uniform(rows, fits=("rank", "size"), separated=("separated", "sum"))
    spread = (rows["apart"] ** 2).groupby(rows["scenario"]).mean() ** 0.5
    print(f"\nThe distance between two fits, in Monte Carlo errors; over {MOST_SPREAD} would fail.")
    print(spread.round(2).to_string())
    refusals, fits = rows.groupby("scenario")["refusal"].count(), rows.groupby(["scenario", "name"]).size()
    refused = refusals / (refusals + fits.groupby("scenario").max())
    print(f"\nThe share refused; over {MOST_REFUSED} would fail.\n{refused.round(3).to_string()}")
    if refusals.any():
        print(rows.value_counts(["scenario", "refusal"]).to_string())
    return int(not (uniform and (spread <= MOST_SPREAD).all() and (refused <= MOST_REFUSED).all()))


if __name__ == "__main__":
    sys.exit(main())
