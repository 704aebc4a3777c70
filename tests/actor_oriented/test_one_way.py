"""Ties and behaviours that change in only one direction, against closed forms."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import poisson

import tiewise as tw
from tiewise.actor_oriented.binding import periods


@pytest.fixture(scope="module")
def pupils():
    return tw.example("simulated_pupils").select(waves=[1, 2])


@pytest.mark.parametrize("rises", [True, False])
def test_a_binary_behaviour_is_a_waiting_time(pupils, rises):
    """Half of the opportunities are taken, so a share 1 - exp(-rate / 2) of those who can change do."""
    values = 1.0 * (np.arange(60) < [[20], [32]])
    network = pupils.with_attribute("z", values if rises else 1 - values)
    fit = tw.saom(network, "density", behaviour={"z": "linear"}, precision=0.02, seed=1, n_jobs=1)
    rate, share = fit.table.loc["z~rate.1"], 12 / 40
    assert abs(rate["estimate"] + 2 * np.log(1 - share)) < 4 * rate["mc_error"]
    assert rate["std_error"] == pytest.approx(2 * np.sqrt(share / (1 - share) / 40), rel=0.15)
    assert fit.estimate.fixed == ("z~linear",)
    assert fit.table.loc["z~linear", "estimate"] == 0
    assert f"Nobody's z {'fell' if rises else 'rose'}" in str(fit)
    for draw in [*fit.simulate(3, seed=1), *fit.model.forecast(fit.estimate, 1, 3, 1)]:
        steps = np.diff(draw.attribute("z").values, axis=0)[-1]
        assert set(steps) == {0, 1 if rises else -1}


@pytest.mark.parametrize("most_weighed", [200, 0])
@pytest.mark.parametrize("grows", [True, False])
def test_ties_alone_are_a_chain_of_the_options_left(pupils, grows, most_weighed, monkeypatch):
    """An actor with k pairs that can still change takes an opportunity with probability k / (k + 1)."""
    monkeypatch.setattr(periods, "MOST_WEIGHED", most_weighed)
    first, last = map(pupils.tie_couples, range(2))
    last = first | last if grows else first & last
    sent = first.sent(60, True)
    expected, k = [np.zeros(60)], np.arange(60)
    for _ in range(40):  # by options left, the changes in so many opportunities
        expected.append((k * (1 + np.roll(expected[-1], 1)) + expected[-1]) / (k + 1))
    changes = np.array(expected)[:, 59 - sent if grows else sent].sum(axis=1)
    truth = brentq(lambda rate: poisson.pmf(range(41), rate) @ changes - abs(len(last) - len(first)), 0.1, 9)
    fit = tw.saom(pupils.with_ties({(1, 0): last}), "density", seed=1, n_jobs=1)
    assert abs(fit.table.loc["rate.1", "estimate"] - truth) < 4 * fit.table.loc["rate.1", "mc_error"]
    drawn = fit.simulate(seed=1)[0].tie_couples(1)
    assert not len(first - drawn if grows else drawn - first)


def test_groups_with_leavers_and_silent_pupils_keep_it_through_saving(tmp_path):
    schools = tw.example("simulated_schools").select(waves=[1, 2])
    fit = tw.saom(schools, "density", behaviour={"smoked": "linear"}, precision=0.2, seed=1, n_jobs=1)
    assert "smoked~linear" in fit.estimate.fixed
    assert list(fit.heterogeneity.index) == ["density"]
    fit.save(tmp_path / "fit.tiewise")
    drawn = tw.load(tmp_path / "fit.tiewise").simulate(seed=1)[0].attribute("smoked").values
    assert np.nanmin(np.diff(drawn, axis=0)) == 0
