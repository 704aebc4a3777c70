"""Several waves: the questions that they raise, simulated panels, and forecasts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import tiewise as tw
from tiewise.api.repeating import python_call

MEMORY = 'memory(type="autoregression")'
CHANGE = {"density": -3.0, "density.memory": 3.5, "reciprocity": 1.0}
SPREAD = {"sender_variance": 0.5, "receiver_variance": 0.5, "sender_receiver_covariance": 0.1}


def panel(count, waves, family="j1", truth=CHANGE, seed=1):
    """Waves by actors by actors, after a first wave of density 0.12."""
    first = (np.random.default_rng(seed).random((count, count)) < 0.12) * (1 - np.eye(count))
    start = tw.read([first] + [0 * first] * (waves - 1), directed=True, absent=[])
    (drawn,) = tw.simulate_dyadic(start, family, truth, density=MEMORY, center=False, seed=seed)
    return np.array([drawn.to_matrix(wave=wave + 1) for wave in range(waves)])


def network_of(ties, absent=()):
    return tw.read(list(ties), directed=True, absent=absent or [])


@pytest.mark.parametrize("family", ["p1", "j1", "p2", "j2", "b2"])
def test_waves_with_no_earlier_tie_are_pooled_only_on_request(family):
    network = network_of(panel(16, 3))
    network = network.undirected("either") if family == "b2" else network
    fit, short = getattr(tw, family), {"ess": 50, "seed": 1} if family[1] == "2" else {}
    for density in [None] if family == "b2" else [None, "delrecip"]:
        with pytest.raises(tw.DataError, match=r"Add memory to density=.*pool=True"):
            fit(network, density=density, **short)
    assert fit(network, pool=True, **short).model.modelled_waves == (0, 1, 2)
    assert fit(network, density="memory", **short).model.modelled_waves == (1, 2)
    assert fit(network.select(waves=[2]), **short).model.modelled_waves == (0,)


@pytest.mark.parametrize(
    ("part", "plain", "lagged"),
    [
        ("sender", "mood", 'nodecov("mood", lag={})'),
        ("receiver", "mood", 'nodecov("mood", lag={})'),
        ("reciprocity", 'absdiff("mood")', 'absdiff("mood", lag={})'),
    ],
)
def test_a_changing_attribute_asks_when_to_read_it(part, plain, lagged):
    moods = np.random.default_rng(1).normal(size=(3, 20))
    network = network_of(panel(20, 3)).with_attribute("mood", moods)

    def table(term, **options):
        return tw.j1(network, density=MEMORY, actor_effects=False, **{part: term}, **options).table

    with pytest.raises(tw.TiewiseError, match="say when to read it"):
        table(plain)
    for lag in (0, 1):
        pd.testing.assert_frame_equal(table(plain, lag=lag), table(lagged.format(lag)))
    shifted = network.with_attribute("later", np.roll(moods, 1, axis=0))
    by_hand = tw.j1(
        shifted, density=MEMORY, actor_effects=False, lag=0, **{part: plain.replace("mood", "later")}
    )
    np.testing.assert_allclose(table(plain, lag=1)["estimate"], by_hand.table["estimate"])


def test_each_simulated_wave_follows_the_simulated_one_before_it():
    ties = panel(120, 4)
    kept = [(ties[wave] * ties[wave + 1]).sum() / ties[wave].sum() for wave in range(3)]
    assert kept == pytest.approx([expit(0.5)] * 3, abs=0.04)
    ties[1, :15] = np.nan
    ties[3, -1] = ties[3, :, -1] = 0
    ties[:, range(120), range(120)] = 0
    fit = tw.j1(network_of(ties, {4: ["120"]}), density=MEMORY, actor_effects=False)

    def errors(given):
        (draw,) = fit.model.simulate(fit.estimate, 1, 1, given=given)
        table = tw.j1(draw, density=MEMORY, actor_effects=False).table
        return np.abs(table["estimate"] - fit.table["estimate"]) / table["std_error"]

    assert errors("simulated").max() < 3
    assert errors("observed")["density.memory"] > 10


def test_a_forecast_carries_the_error_of_the_estimates():
    """With one transition, the error of the rate of formation doubles the variance of the ties formed."""
    ties = panel(40, 2, truth=CHANGE | {"reciprocity": 0.0})
    fit = tw.j1(network_of(ties), density=MEMORY, actor_effects=False)
    rate, before, now = expit(fit.table["estimate"].iloc[0]), *(40 * 39 - ties.sum(axis=(1, 2)))
    formed = [len(d.tie_couples(2) - d.tie_couples(1)) for d in fit.model.forecast(fit.estimate, 1, 400, 1)]
    assert np.var(formed) == pytest.approx(now * rate * (1 - rate) * (1 + now / before), rel=0.2)


@pytest.mark.parametrize(("family", "options"), [("j1", {}), ("j2", {"method": "laplace"})])
def test_drawn_effects_have_their_errors_and_keep_the_number_of_ties(family, options):
    from tiewise.dyadic.prediction.parameter_draws import parameter_draws

    ties = panel(60, 2, "j2", CHANGE | SPREAD)
    fit = getattr(tw, family)(network_of(ties), density=MEMORY, **options)
    model, random = fit.model, np.random.default_rng(1)
    draws = np.array(list(parameter_draws(model.design, model.coefficients, fit.estimate, 400, random)))
    odds = np.array([model.design.odds(draw)[:2].ravel() for draw in draws])
    assert np.mean(np.sum(odds / (1 + odds), axis=1)) == pytest.approx(ties[1].sum(), rel=0.025)
    senders = draws[:, 3::2] - draws[:, 3::2].mean(axis=1, keepdims=True) * (family == "j1")
    ratios = senders.std(axis=0) / fit.actor_effects["std_error"][:60]
    assert np.nanmedian(ratios) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("silent_waves", [[1], [0], [0, 1]])
@pytest.mark.parametrize(
    ("family", "options"), [("j1", {}), ("j2", {"ess": 100}), ("j2", {"method": "laplace"})]
)
def test_non_respondents_are_forecast_as_many_ties_as_others(family, options, silent_waves):
    rates = {"density": logit(0.03), "density.memory": logit(0.78) - logit(0.03), "reciprocity": 0.0}
    ties = panel(70, 2, truth=rates)
    ties[silent_waves, :20] = np.nan
    ties[:, range(70), range(70)] = 0
    fit = getattr(tw, family)(network_of(ties), density=MEMORY, seed=1, **options)
    sent = np.mean([d.tie_couples(2).sent(70, True) for d in fit.model.forecast(fit.estimate, 1, 30, 1)], 0)
    assert sent[:20].mean() == pytest.approx(sent[20:].mean(), rel=0.15)


def test_those_who_have_just_joined_vary_as_others_do():
    ties = panel(50, 2, "j2", CHANGE | SPREAD | {"density": -2.0, "sender_variance": 2.0})
    ties[0, 0] = ties[0, :, 0] = 0
    fit = tw.j2(network_of(ties, {1: ["1"]}), density=MEMORY, ess=100, seed=1)
    sent = [draw.tie_couples(2).sent(50, True)[0] for draw in fit.model.forecast(fit.estimate, 1, 100, 1)]
    assert np.var(sent) > 2 * np.mean(sent)  # with effects of 0 it would be under the mean


@pytest.mark.parametrize("name", ["p2", "p2-waves", "j2", "b2", "p1"])
def test_the_call_of_a_released_fit_repeats_it(name):
    saved = tw.load(Path(__file__).parents[2] / "api" / "saved" / "format-1" / f"{name}.tiewise")
    names = {"tw": tw, "net": saved.network}
    exec(python_call(saved.family, saved.network, saved.options).splitlines()[-1], names)
    again = names["fit"]
    assert again.model.observations == saved.model.observations
    if saved.draws is not None:
        pd.testing.assert_frame_equal(again.priors, saved.priors)
        assert ("inverse_wishart(3, 1, 1)" in set(again.priors["prior"])) == (name != "b2")


def test_forecast_probabilities_are_the_fitted_rates_of_forming_and_keeping():
    fit = tw.j1(network_of(panel(60, 2)), density=MEMORY, actor_effects=False)
    couples, (formed, kept) = fit.model.modelled_couples(1, 0), expit(fit.table["estimate"][:2].cumsum())
    found = fit.model.forecast_probabilities(fit.estimate, 1, 0, couples, 50, 1)
    expected = np.where(couples.among(fit.network.tie_couples(1)), kept, formed)
    np.testing.assert_allclose(found, expected, rtol=0.04)
