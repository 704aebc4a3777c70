"""Chained waves and forecasts, against Markov chains in time whose laws are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import tiewise as tw

CHANGE = "Form(~edges) + Persist(~edges)"
FORM, KEEP = 0.03, 0.6


def markov_waves(seed, actors, waves, form=FORM, keep=KEEP, first=0.07):
    """Each tie is a two-state Markov chain of its own."""
    random, others = np.random.default_rng(seed), ~np.eye(actors, dtype=bool)
    drawn = [(random.random((actors, actors)) < first) & others]
    for _ in range(waves - 1):
        drawn.append((random.random((actors, actors)) < np.where(drawn[-1], keep, form)) & others)
    return np.array(drawn, float)


def matrices(network):
    return np.array([network.to_matrix(wave=wave).to_numpy(float) for wave in network.waves])


def shares(before, after):
    known = ~np.isnan(before + after) & ~np.eye(before.shape[-1], dtype=bool)
    return [after[known & (before == state)].mean() for state in (0, 1)]


def test_each_wave_follows_the_simulated_one_unless_told_otherwise():
    data = markov_waves(1, 30, 4)
    network, truth = tw.read(list(data), directed=True), logit([FORM, KEEP])
    drawn = np.array([matrices(each) for each in tw.simulate(network, CHANGE, truth, 60, seed=1)])
    assert (drawn[:, 0] == data[0]).all()
    for wave in (1, 2, 3):
        assert shares(drawn[:, wave - 1], drawn[:, wave]) == pytest.approx([FORM, KEEP], rel=0.08)
    # One panel tells nothing about the next.
    unrelated = data[0] == 0
    assert (
        abs(np.corrcoef(drawn[1:, 3][:, unrelated].ravel(), drawn[:-1, 3][:, unrelated].ravel())[0, 1]) < 0.03
    )
    drawn = np.array(
        [matrices(each) for each in tw.simulate(network, CHANGE, truth, 60, given="observed", seed=1)]
    )
    observed = np.broadcast_to(data[2], drawn[:, 3].shape)
    assert shares(observed, drawn[:, 3]) == pytest.approx([FORM, KEEP], rel=0.08)


def test_a_simulated_panel_of_the_monks_refits_to_its_own_coefficients():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    formula = "Form(~edges + mutual) + Persist(~edges + mutual)"
    fit = tw.tergm(monks, formula)
    refits = pd.DataFrame(tw.tergm(drawn, formula).table["estimate"] for drawn in fit.simulate(100, seed=1))
    assert fit.table.loc["Persist~edges", "estimate"] == pytest.approx(0.46, abs=0.01)
    assert (abs(refits.median() - fit.table["estimate"]) < 0.4 * fit.table["std_error"]).all()


def test_a_non_respondents_ties_pass_through_the_wave_that_hides_them():
    data = markov_waves(2, 30, 3, keep=0.9, first=0.2)
    data[1, :10] = np.nan
    roster = {"absent": pd.DataFrame({"id": ["30", "29"], "wave": [3, 1]})}
    data[2, 29] = data[2, :, 29] = data[0, 28] = data[0, :, 28] = 0
    network = tw.read(list(data), directed=True, **roster)
    panels = tw.simulate(network, CHANGE, logit([FORM, 0.9]), 60, seed=1)
    assert all(len(each.missing) == len(network.missing) for each in panels)
    drawn = np.array([matrices(each) for each in panels])[:, :, :10, :28]
    kept = drawn[:, 2][drawn[:, 0] == 1].mean()
    assert kept == pytest.approx(0.9**2 + 0.1 * FORM, abs=0.02)


def test_a_forecast_holds_the_error_of_the_estimates():
    data = markov_waves(3, 40, 2)
    fit = tw.tergm(tw.read(list(data), directed=True), CHANGE)
    summary = fit.forecast(n=1500, seed=1).summary.set_index("statistic")
    before, now = data.sum(axis=(1, 2))
    for name, term, earlier, later in [("formed", 0, 1560 - before, 1560 - now), ("kept", 1, before, now)]:
        # A binomial count whose chance was estimated from `earlier` trials.
        chance = expit(fit.table["estimate"].iloc[term])
        spread = np.sqrt(later * chance * (1 - chance) * (1 + later / earlier))
        assert summary.loc[name, "mean"] == pytest.approx(later * chance, abs=0.15 * spread)
        assert summary.loc[name, "upper"] - summary.loc[name, "lower"] == pytest.approx(
            3.92 * spread, rel=0.1
        )


@pytest.mark.parametrize("silent_at", [[2], [1, 2], [0, 1, 2]])
def test_a_forecast_does_not_take_non_respondents_for_friendless(silent_at):
    data = markov_waves(4, 60, 3, form=0.01, keep=0.85, first=0.0625)
    data[silent_at, :12] = np.nan
    fit = tw.tergm(tw.read(list(data), directed=True), CHANGE)
    ties = fit.forecast(n=400, seed=1).ties
    sent = ties.loc[ties["source"].astype(int) <= 12, "probability"].sum()
    # The fitted chain nears its equilibrium from the last answers, or with none from the ties received.
    form, keep = expit(fit.table["estimate"])
    equilibrium, memory = form / (1 - keep + form), (keep - form) ** min(len(silent_at) + 1, 3)
    seen = data[silent_at[0] - 1, :12] if silent_at[0] else data[0, 12:, :12]
    pairs = 12 * 59 if silent_at[0] else 12 * 48
    assert sent == pytest.approx(708 * equilibrium + memory * (seen.sum() - pairs * equilibrium), rel=0.04)


def test_a_forecast_reads_each_actors_last_known_attribute():
    data, mood = markov_waves(5, 20, 3), np.random.default_rng(5).integers(3, size=(3, 20)) * 1.0
    mood[2, :4] = np.nan
    network = tw.read(list(data), directed=True).with_attribute("mood", mood)
    fit = tw.tergm(network, 'bernoulli() + absdiff("mood")', lag=1)
    assert fit.forecast(2, n=20, seed=1).summary["mean"].gt(0).all()


def test_a_degenerate_fit_gives_no_forecast():
    fit = tw.tergm(tw.example("eies").select(min_value=3), "markov()", method="mple")
    for seed in range(8):
        with pytest.raises(tw.DegeneracyError):
            fit.forecast(n=5, seed=seed)
