"""Simulation-based calibration of p2, j2 and b2: `python -m studies.dyadic_calibration`."""

import sys

import numpy as np
import pandas as pd
from scipy import stats

import tiewise as tw
from studies.ranks import are_uniform, ranked, replicated

SCENARIOS = {
    "j2, default priors": ("j2", 12, 1, 1),
    "j2, groups, waves and gaps": ("j2", 6, 3, 2),
    "p2, groups, waves and gaps": ("p2", 6, 3, 2),
    "b2, groups, waves and gaps": ("b2", 7, 4, 2),
}
"""Family, actors per group, groups and waves."""


def roster(family, size, groups, waves, random):
    """With several groups, a tenth of the pairs are unobserved and one actor leaves."""
    count = size * groups
    ids = [str(actor) for actor in range(count)]
    nodes = pd.DataFrame({"id": ids, "x": random.normal(size=count), "class": np.arange(count) % groups})
    if groups == 1:
        return tw.read([], nodes=nodes, directed=True)
    gaps = random.random((waves, count, count)) < 0.1
    gaps = np.triu(gaps) | np.triu(gaps).transpose(0, 2, 1) if family == "b2" else gaps
    matrices = [pd.DataFrame(np.where(wave, np.nan, 0), ids, ids) for wave in gaps]
    return tw.read(matrices, nodes=nodes, groups="class", absent={2: ["0"]}, directed=family != "b2")


def prior_draw(family, network, random):
    """The predictors, the priors to fit with, and parameters drawn from those priors."""
    distance, x = 'absdiff("x")', network.nodes["x"].to_numpy()
    names = ["density", "density.absdiff.x"]
    if family == "b2":
        predictors, names = {"actor": "x", "density": distance}, [*names, "actor.x"]
        truth = {"actor_variance": random.standard_t(3) ** 2}
    else:
        predictors = {"sender": "x", "density": distance, "reciprocity": distance}
        names += ["sender.x", "reciprocity", "reciprocity.absdiff.x"]
        # Huang and Wand's prior, with 2 degrees of freedom and scales of 1.
        mixing = stats.invgamma(0.5).rvs(2, random)
        covariance = stats.invwishart(3, np.diag(4 / mixing)).rvs(random_state=random)
        entries = ["sender_variance", "receiver_variance", "sender_receiver_covariance"]
        truth = dict(zip(entries, covariance[[0, 1, 0], [0, 1, 1]], strict=True))
    if not network.group_names:
        apart = np.abs(x[:, None] - x)[~np.eye(len(x), dtype=bool)].std(ddof=1)
        scales = np.array([2.5, 2.5 / apart, 2.5 / x.std(ddof=1), 2, 2 / apart])
        return predictors, {}, truth | dict(zip(names, scales * random.standard_t(7, 5), strict=True))
    truth |= {
        f"group_{part}_variance": random.standard_t(3) ** 2
        for part in ("density", "reciprocity")
        if part in names
    }
    truth |= dict(zip(names, random.normal(size=len(names)), strict=True))
    return predictors, dict.fromkeys(names, "normal(0, 1)"), truth


def replicate(scenario, seed):
    random, family = np.random.default_rng(seed), SCENARIOS[scenario][0]
    actors = roster(*SCENARIOS[scenario], random)
    predictors, priors, truth = prior_draw(family, actors, random)
    drawing, fitting = random.integers(2**31, size=2)
    (network,) = tw.simulate_dyadic(actors, family, truth, **predictors, seed=drawing)
    fit = getattr(tw, family)(
        network, **predictors, priors=priors, pool=True, chains=2, ess=300, n_jobs=1, seed=fitting
    )
    unconverged = any("did not converge" in note for note in fit.estimate.notes)
    return [row | {"unconverged": unconverged} for row in ranked(fit, truth)]


def main():
    rows = replicated(__doc__, SCENARIOS, replicate, networks=1000)
    return int(not are_uniform(rows, unconverged=("unconverged", "sum")))


if __name__ == "__main__":
    sys.exit(main())
