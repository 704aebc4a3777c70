"""The verdict on a hard model, the width of its taper, and the nearby models that a refusal names."""

import re

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared
from tiewise.api.saved import archive
from tiewise.errors import verdict_only
from tiewise.pstar import nearby, simulated_fit
from tiewise.pstar.building import plain_model
from tiewise.pstar.mcmle.stability import swelling


@pytest.fixture(scope="module")
def cliques():
    """Eight cliques of four among 60 actors, with a few other ties: far more triangles than ties explain."""
    group = np.append(np.arange(32) // 4, 100 + np.arange(28))
    chance = np.triu(np.random.default_rng(0).random((60, 60)) < 0.02, 1)
    ties = ((group[:, None] == group) | chance | chance.T) & ~np.eye(60, dtype=bool)
    ids = [f"a{k}" for k in range(60)]
    return tw.read(pd.DataFrame(1 * ties, ids, ids), directed=False)


@pytest.fixture(scope="module")
def tapered(cliques):
    return tw.ergm(cliques, "edges + triangle", taper=True, seed=1)


@pytest.mark.parametrize("undone", [-3.0, 0.0, 0.5])
def test_the_swelling_is_that_of_a_normal_distribution(undone):
    """The model undoes this share of the taper along one oblique axis, and adds to it along the others."""
    random, taper = np.random.default_rng(0), np.geomspace(0.01, 1, 12)[None]
    rotation = np.linalg.qr(random.normal(size=(12, 12)))[0]
    variances = np.append(1 / (1 - undone), np.full(11, 0.1))
    draws = (random.normal(size=(2, 2000, 1, 12)) * np.sqrt(variances)) @ rotation / np.sqrt(2 * taper)
    assert swelling(draws, taper) == pytest.approx(variances[0], rel=0.1)


def test_many_statistics_do_not_inflate_the_swelling():
    draws = np.random.default_rng(0).normal(size=(2, 50, 1, 40))
    assert np.linalg.eigvalsh(np.cov(draws.reshape(-1, 40).T))[-1] > 2
    assert swelling(draws, np.full((1, 40), 0.5)) < 1.5


def test_a_refusal_is_the_same_from_any_seed_start_or_precision(cliques):
    messages = set()
    for options in ({"seed": 1}, {"seed": 2, "start": [-4, 0.1]}, {"seed": 3, "precision": 0.3, "chains": 3}):
        with verdict_only(), pytest.raises(tw.DegeneracyError) as refusal:
            tw.ergm(cliques, "edges + triangle", **options)
        messages.add(str(refusal.value))
    (message,) = messages
    assert "was tried" not in message


@pytest.mark.parametrize("stream", [1, 2])
def test_the_model_decides_the_verdict_and_not_its_random_numbers(cliques, tapered, monkeypatch, stream):
    monkeypatch.setattr(simulated_fit, "VERDICT_STREAM", stream)
    with verdict_only(), pytest.raises(tw.DegeneracyError):
        tw.ergm(cliques, "edges + triangle", seed=1)
    fit = tw.ergm(cliques, "edges + triangle", taper=True, seed=1, precision=0.3)
    assert fit.options["taper"] == tapered.options["taper"]


def test_the_models_that_a_refusal_names_do_fit(cliques):
    with pytest.raises(tw.DegeneracyError) as refusal:
        tw.ergm(cliques, "edges + triangle", seed=1)
    advice = str(refusal.value).partition("was tried, and fits:")[2]
    width, formula = re.search(r"taper=(\S+)", advice)[1], re.search(r"the formula (.*)", advice)[1]
    for seed in (2, 3):
        for fit in (
            tw.ergm(cliques, "edges + triangle", taper=float(width), seed=seed),
            tw.ergm(cliques, formula, seed=seed),
        ):
            assert (fit.table["mc_error"] <= 0.05 * fit.table["std_error"]).all()


def test_a_refusal_stands_when_time_runs_out_on_its_advice(cliques, monkeypatch):
    def late(*_):
        raise tw.running.OutOfTime

    monkeypatch.setattr(nearby, "fits_at_once", late)
    with pytest.raises(tw.DegeneracyError, match=r"This was tried, and fits:\n  taper=\S+ \(--taper \S+\)$"):
        tw.ergm(cliques, "edges + triangle", seed=1)


@pytest.mark.parametrize(
    ("formula", "nearest"),
    [
        ("edges + ttriple + ctriple + istar(2:3)", "edges + gwesp(0.5) + gwidegree(0.5)"),
        ('edges + gwesp(1.5, fixed=TRUE, type="ITP")', 'edges + gwesp(0.5, type="ITP")'),
        ("Form(~edges + gwesp(0.5)) + Persist(~edges)", "Form(~edges + gwesp(0.25)) + Persist(~edges)"),
        ("edges + gwidegree(1, fixed=FALSE) + gwodegree(1)", "edges + gwidegree(0.5) + gwodegree(1)"),
        ("markov(constant_tie=FALSE)", "dyadic(constant_tie=FALSE)"),
    ],
)
def test_the_nearest_formula_changes_only_the_risky_terms(formula, nearest):
    assert next(nearby.nearby_formulas(plain_model(tw.example("eies"), formula, 0))) == nearest


def test_the_width_is_stated_and_saved_and_repeats_the_fit(cliques, tapered, tmp_path):
    width = tapered.options["taper"]
    assert width < 16
    assert f"widest taper that holds has r = {width:g}" in " ".join(str(tapered).split())
    again = tw.ergm(cliques, "edges + triangle", taper=width, seed=1)
    pd.testing.assert_frame_equal(again.table, tapered.table)
    tapered.save(tmp_path / "fit.tiewise")
    assert tw.load(tmp_path / "fit.tiewise").options["taper"] == width


def test_a_sound_model_gets_the_widest_taper_and_nearly_its_own_estimates():
    monks = tw.example("sampson").select(relation="like", min_value=1, waves=[3])
    exact, fit = (tw.ergm(monks, "edges + mutual", taper=taper, seed=1) for taper in (False, True))
    assert fit.options["taper"] == 16
    assert (abs(fit.table["estimate"] - exact.table["estimate"]) < 0.2 * exact.table["std_error"]).all()


def test_a_file_that_records_true_meant_the_width_2(cliques, tmp_path):
    fit = tw.ergm(cliques, "edges", taper=2, seed=1, precision=0.3)
    old = archive.SavedFit("ergm", {**fit.options, "taper": True}, cliques, fit.estimate, "", fit.versions)
    archive.write(tmp_path / "old.tiewise", old)
    assert tw.load(tmp_path / "old.tiewise").options["taper"] == 2


def test_data_at_an_edge_are_not_called_degenerate():
    """Each monk names 3 or 4 others, so Σ (d - 3)(d - 4), which the census determines, is at its least."""
    monks = tw.example("sampson").select(relation="like", min_value=1, waves=[3])
    assert tw.statistics(monks, "odegree(3:4)").sum() == 18
    with pytest.raises(tw.ConvergenceError, match=r"(?s)no maximum.*fits:\n  the formula edges") as refusal:
        tw.ergm(monks, "triadcensus", seed=1)
    assert not isinstance(refusal.value, tw.DegeneracyError)


@needs_shared
def test_a_model_whose_chains_seldom_cross_between_two_modes_has_one_answer():
    """It lies so near the line that a quicker or slower sampler can change which answer that is."""
    pupils = tw.read(SHARED / "data" / "vickers").select(relation="best_friends")
    formula = 'edges + mutual + nodematch("sex") + gwesp(0.5) + gwdsp(0.5)'
    one, other = (tw.ergm(pupils, formula, seed=seed, precision=0.1) for seed in (0, 1))
    gap = abs(one.table["estimate"] - other.table["estimate"])
    assert (gap < 4 * np.hypot(one.table["mc_error"], other.table["mc_error"])).all()
    assert max(len(drawn.ties) for drawn in one.simulate(100, seed=1)) > 1.5 * len(pupils.ties)


def test_a_start_from_which_the_chains_drift_slowly_is_not_taken_for_degeneracy():
    """At the pseudolikelihood's estimate, one lawyer after another stops asking anybody, and for good."""
    lawyers = tw.example("lazega").select(relation="advice")
    formula = 'edges + mutual + nodematch("office") + nodeicov("age") + gwesp(0.1) + gwodegree(0.1)'
    fit = tw.ergm(lawyers, formula, seed=5, precision=0.15)
    drawn = pd.DataFrame([fit.model.statistics(each).sum() for each in fit.simulate(50, seed=1)])
    assert (abs(drawn.mean() - tw.statistics(lawyers, formula)) < 0.6 * drawn.std()).all()


@pytest.mark.parametrize(
    ("formula", "advice"),
    [("edges + triangle", "or adding gwdegree"), ("edges + triangle + gwdegree(0.5)", "or lower decays")],
)
def test_a_refusal_advises_adding_only_what_the_model_lacks(cliques, formula, advice):
    with pytest.raises(tw.DegeneracyError, match=advice):
        tw.ergm(cliques, formula, seed=1)
