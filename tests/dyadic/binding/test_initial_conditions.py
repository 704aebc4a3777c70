"""Panels whose first wave shares the actors' effects, as real ones do."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import linregress

import tiewise as tw
from tiewise.dyadic.binding.initial_conditions import InitialConditions, initial_degrees
from tiewise.running import Run

MEMORY = 'memory(type="autoregression")'
METHODS = [{"method": "laplace"}, {"ess": 200, "chains": 2}]


def panel(size, seed, directed=True, waves=2):
    """Ties with no memory at all. Both effects have a variance of 1, and `score` a sender slope of 1."""
    random = np.random.default_rng(seed)
    score, sender, receiver = random.normal(size=(3, size))
    own = (sender + score)[:, None]
    ties = random.random((waves, size, size)) < expit(-1.5 + own + (receiver if directed else own.T))
    ties = (
        ties & ~np.eye(size, dtype=bool)
        if directed
        else np.triu(ties, 1) | np.triu(ties, 1).transpose(0, 2, 1)
    )
    return ties.astype(float), score


def network_of(ties, score, directed=True):
    return tw.read(list(ties), directed=directed, absent=[]).with_attribute("score", score)


@pytest.mark.parametrize("options", METHODS)
@pytest.mark.parametrize("family", ["p2", "j2", "b2"])
def test_lasting_differences_between_actors_are_not_taken_for_memory(family, options):
    directed = family != "b2"
    network = network_of(*panel(60, 1, directed), directed)
    part = "sender" if directed else "actor"
    table = getattr(tw, family)(network, density=MEMORY, **{part: "score"}, **options, seed=1).table
    # The yardstick is the regression of the true effects on the score, to which the ties add a little noise.
    score, own, _ = np.random.default_rng(1).normal(size=(3, 60))
    known = linregress(score, own + score)
    variance = np.var(own + score - known.slope * score, ddof=2)
    truth = pd.Series({"density.memory": 0, f"{part}.score": known.slope, f"{part}_variance": variance})
    errors = (table["estimate"] - truth) / table["std_error"]
    assert errors[truth.index].abs().max() < 2
    assert 0.95 < table.loc[f"{part}.score", "std_error"] / known.stderr < 1.35
    estimate, error = table.loc[f"{part}_variance", ["estimate", "std_error"]]
    assert 0.95 < error / (estimate * np.sqrt(2 / 58)) < 1.5


def test_memory_is_unbiased_over_many_small_panels():
    fits = [tw.p2(network_of(*panel(25, seed)), density=MEMORY, method="laplace") for seed in range(30)]
    found = np.array([fit.table.loc["density.memory", "estimate"] for fit in fits])
    assert abs(found.mean()) < 2.5 * found.std() / np.sqrt(len(found))


def test_initial_degrees_come_from_the_first_ties_that_are_given():
    ties, score = panel(12, 2, waves=3)
    ties[0, 0, 1:] = np.nan
    found = initial_degrees(tw.p2(network_of(ties, score), density=MEMORY, ess=20, seed=1).model)
    # The non-respondent's pairs are first modelled at the third wave, given the second.
    sent, expected = ties[1, 0].sum(), 11 * ties[1].sum() / (12 * 11)
    assert found[0, 0] == pytest.approx(logit((sent + 0.5) / 12) - logit((expected + 0.5) / 12))


def test_restating_a_draw_changes_no_probability():
    model = tw.j2(network_of(*panel(20, 3)), density=MEMORY, sender="score", ess=20, seed=1).model
    random = np.random.default_rng(1)
    with Run("", n_jobs=1) as run:
        initial = InitialConditions.of(model, run)
        drawn = random.normal(size=(1, 1, initial.design.size))
        plain, _ = initial.plain_draws(initial.projector(), random, drawn, np.eye(4)[None, None])
    np.testing.assert_allclose(model.design.odds(plain[0, 0]), initial.design.odds(drawn[0, 0]), rtol=1e-3)
    assert abs(plain[0, 0, 0] - drawn[0, 0, 0]) > 0.01


def test_a_narrow_prior_still_holds_its_coefficient():
    priors = {"sender.score": "normal(0.5, 0.01)"}
    fit = tw.p2(network_of(*panel(25, 4)), density=MEMORY, sender="score", priors=priors, ess=300, seed=1)
    assert list(fit.table.loc["sender.score", ["estimate", "std_error"]]) == pytest.approx(
        [0.5, 0.01], abs=0.003
    )


@pytest.mark.parametrize("options", METHODS)
def test_the_fit_has_the_usual_rows_whole_effects_and_survives_saving(options, tmp_path):
    ties, score = panel(40, 5)
    fit = tw.p2(network_of(ties, score), density=MEMORY, **options, seed=1)
    assert list(fit.table.index[:4]) == ["density", "density.memory", "reciprocity", "sender_variance"]
    assert any("first wave" in note for note in fit.estimate.notes)
    senders = fit.actor_effects.query("effect == 'sender'")["estimate"]
    assert np.polyfit(logit((ties.sum(axis=(0, 2)) + 0.5) / 79), senders, 1)[0] == pytest.approx(1.1, abs=0.2)
    assert fit.predict()["probability"].sum() == pytest.approx(ties[1].sum(), rel=0.03)
    fit.save(tmp_path / "panel.tiewise")
    again = tw.load(tmp_path / "panel.tiewise")
    pd.testing.assert_frame_equal(again.forecast(n=20, seed=1).summary, fit.forecast(n=20, seed=1).summary)


def test_a_first_wave_with_equal_degrees_adds_nothing():
    ties, score = panel(15, 6)
    ties[0] = np.roll(np.eye(15), 1, axis=1) + np.roll(np.eye(15), 4, axis=1)
    fit = tw.p2(network_of(ties, score), density=MEMORY, ess=20, seed=1)
    assert not any("first wave" in note for note in fit.estimate.notes)
