"""Long work is split among eight chains, and a seed gives one result on any number of threads."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import tiewise as tw
from tests.pstar.simulation.test_panels import CHANGE, FORM, KEEP, markov_waves, matrices, shares
from tiewise.checks.gof import run as gof
from tiewise.pstar.logit import estimator
from tiewise.pstar.logit import pairs as listing
from tiewise.pstar.simulation import draws, panels
from tiewise.running import PIECES, Run


@pytest.fixture
def widest(monkeypatch):
    """All work counts as long. The list gets the number of pieces of each call."""
    for module, name in [
        (draws, "LONG_WORK"),
        (panels, "LONG_WORK"),
        (gof, "_LARGE"),
        (estimator, "_FEW_NODES"),
    ]:
        monkeypatch.setattr(module, name, 0)
    monkeypatch.setattr(gof, "_BATCH", 0)
    monkeypatch.setattr(listing, "_CHUNK_CELLS", 0)
    sizes, usual = [], Run.map

    def counted(self, work, items, threaded=True):
        sizes.append(len(items := list(items)))
        return usual(self, work, items)

    monkeypatch.setattr(Run, "map", counted)
    return sizes


@pytest.fixture(scope="module")
def fit():
    return tw.tergm(
        tw.read(list(markov_waves(1, 60, 3)), directed=True), CHANGE + " + Form(~gwesp(0.5))", seed=1
    )


@pytest.mark.parametrize(
    "job",
    [
        lambda fit: pd.concat(each.ties for each in fit.simulate(21, given="observed", seed=1)).to_csv(),
        lambda fit: pd.concat(each.ties for each in fit.simulate(75, seed=1)).to_csv(),
        lambda fit: fit.gof(40, seed=1).render("json"),
        lambda fit: fit.forecast(2, n=11, seed=1).render("json"),
        lambda fit: tw.tergm(fit.network, fit.model.formula, method="mple", seed=1).table.to_csv(),
    ],
)
def test_one_result_on_any_number_of_threads(job, fit, widest, monkeypatch):
    usual, results = Run.__init__, []
    for threads in (1, 3):
        monkeypatch.setattr(Run, "__init__", lambda run, *_, own=threads, **__: usual(run, "", n_jobs=own))
        results.append(job(fit))
    assert results[0] == results[1]
    assert max(widest) == PIECES


def test_panels_drawn_side_by_side_each_follow_their_own_waves(widest):
    network = tw.read(list(markov_waves(1, 30, 3)), directed=True)
    drawn = np.array(
        [matrices(each) for each in tw.simulate(network, CHANGE, logit([FORM, KEEP]), 83, seed=1)]
    )
    assert len(drawn) == 83
    assert max(widest) == PIECES
    for wave in (1, 2):
        assert shares(drawn[:, wave - 1], drawn[:, wave]) == pytest.approx([FORM, KEEP], rel=0.08)
