"""The calibration study runs, its rule can fail, and its own samplers draw from the models that they name."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.special import expit, softmax

import tiewise as tw
from studies.calibration import gibbs, numbers, rule
from studies.calibration.__main__ import main
from studies.calibration.designs import DESIGNS
from studies.calibration.dyadic_models import dyad_cells
from studies.calibration.running import run

CHEAP = DESIGNS["static dyads: non-response"]


def judged(errors, unanswered=0, conservative="", crashed=False):
    erred = [1.0] * errors + [np.nan] * unanswered + [0.0] * (500 - errors - unanswered)
    outcomes = pd.DataFrame([rule.Outcome("a", "test", each, conservative=conservative) for each in erred])
    place = {"design": "d", "estimator": "e", "number": "n", "data_set": range(500), "crashed": crashed}
    return rule.cells(outcomes.assign(**place))["miss"].item()


def test_the_rule_has_its_stated_limits():
    assert [judged(errors) for errors in (9, 10, 40, 41)] == ["errs too seldom", "", "", "errs too often"]
    assert [judged(25, unanswered) for unanswered in (9, 10)] == ["", "refused too often"]
    assert [judged(errors, conservative="by design") for errors in (0, 41)] == ["", "errs too often"]
    assert judged(25, crashed=True) == "crashed"


def with_fit(fit):
    return replace(CHEAP, analyses=[replace(CHEAP.analyses[0], fit=fit, numbers=[numbers.coefficients])])


def test_intervals_that_are_too_narrow_miss():
    def halves(network, seed):
        return CHEAP.analyses[0].fit(network, seed=seed, level=0.5)

    cells = rule.cells(run(with_fit(halves), 20, seed=1))
    assert set(cells["miss"]) == {"errs too often"}


def test_a_fit_that_is_always_refused_misses():
    cells = rule.cells(run(with_fit(lambda network, seed: tw.ergm(network, "nonsense")), 2, seed=1))
    assert cells["miss"].tolist() == ["refused too often"]


@pytest.mark.parametrize("name", DESIGNS)
def test_every_design_gives_its_numbers(name):
    design = DESIGNS[name]
    outcomes = run(design, 1, seed=1)
    assert not outcomes["crashed"].any(), set(outcomes["reason"])
    assert outcomes["erred"].notna().any()


def test_a_data_set_is_the_same_in_any_run():
    with parallel_config("threading"):
        longer = run(CHEAP, 3, seed=2, n_jobs=2).query("data_set < 2")
    pd.testing.assert_frame_equal(*(each.drop(columns="seconds") for each in (longer, run(CHEAP, 2, seed=2))))


def test_the_command_writes_its_tables_and_resumes(tmp_path):
    arguments = [
        "--only",
        CHEAP.name,
        "--data-sets",
        "3",
        "--n-jobs",
        "1",
        "--results",
        str(tmp_path / "kept"),
    ]
    arguments += ["--csv", str(tmp_path / "cells.csv"), "--markdown", str(tmp_path / "cells.md")]
    # No rate in three data sets lies between 2% and 8%.
    assert main(arguments) == 1
    assert CHEAP.name in (tmp_path / "cells.md").read_text("utf-8")
    first = pd.read_csv(tmp_path / "cells.csv")
    (kept,) = (tmp_path / "kept").iterdir()
    pd.read_csv(kept).assign(erred=0.5).to_csv(kept, index=False)
    main(arguments)
    assert set(pd.read_csv(tmp_path / "cells.csv")["rate"]) == {0.5}
    main([*arguments, "--redo", CHEAP.name])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "cells.csv"), first)


def slow_statistics(ties, directed, decay):
    """mutual, gwesp, gwdsp and gwdegree, by their definitions."""
    weights = np.exp(decay) * (1 - (1 - np.exp(-decay)) ** np.arange(len(ties) + 1))
    partners = weights[ties @ ties] * (1 - np.eye(len(ties)))
    if directed:
        return [(ties * ties.T).sum() / 2, (ties * partners).sum(), 0, 0]
    return [0, (ties * partners).sum() / 2, partners.sum() / 2, weights[ties.sum(axis=1)].sum()]


@pytest.mark.parametrize(
    ("size", "directed", "limit", "structure"),
    [(4, True, 2, (1.0, 0.6, 0.0, 0.0)), (5, False, None, (0.0, 0.8, -0.3, 0.5))],
)
def test_the_gibbs_sampler_matches_enumeration(size, directed, limit, structure):
    free, draws, edges, decay = ~np.eye(size, dtype=bool), 3000, -0.7, 0.5
    pairs = np.nonzero(free if directed else np.triu(free))

    def statistics(ties):
        return [ties[pairs].sum(), *slow_statistics(ties.astype(int), directed, decay)]

    every = []
    for state in product([False, True], repeat=len(pairs[0])):
        ties = np.zeros_like(free)
        ties[pairs] = state
        if ties.sum(axis=1).max() <= (limit or size):
            every.append(statistics(ties if directed else ties | ties.T))
    exact = softmax(np.array(every) @ [edges, *structure]) @ every
    options = {"directed": directed, "limit": limit, "sweeps": 30, "random": np.random.default_rng(1)}
    linear = np.full(free.shape, edges)
    drawn = [
        statistics(gibbs.draw(free & False, free, linear, structure, decay, **options)) for _ in range(draws)
    ]
    assert np.all(np.abs(np.mean(drawn, axis=0) - exact) <= 4 * np.std(drawn, axis=0) / draws**0.5)


@pytest.mark.parametrize("family", ["p2", "j2"])
def test_the_dyads_have_their_stated_odds(family):
    mu = np.array([[0, -1.0], [0.5, 0]])
    mutual, alone = dyad_cells(family, mu, 2.0)
    null = 1 - mutual - alone - alone.T
    assert np.log(mutual * null / (alone * alone.T)) == pytest.approx(2.0)
    assert (mutual + alone if family == "j2" else alone / (alone + null)) == pytest.approx(expit(mu))
