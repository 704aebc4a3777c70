import numpy as np
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared
from tiewise.pstar.logit.estimator import pilot_outcomes
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.logit.wave_bootstrap import Weightings
from tiewise.running import Run


def random_waves(waves, actors=12, density=0.25):
    ties = np.random.default_rng(0).random((waves, actors, actors)) < density
    return list(ties * (1 - np.eye(actors)))


def eies():
    return tw.example("eies").select(min_value=3)


@needs_shared
def test_the_alliances_agree_with_btergm():
    network = tw.read(SHARED / "data" / "alliances", directed=False)
    formula = 'edges + gwesp(0, fixed=TRUE) + kstar(2) + memory(type="stability")'
    fit = tw.tergm(network, formula, method="mple", errors="waves", resamples=4000, seed=1)
    assert fit.table["estimate"].tolist() == pytest.approx([-4.23669, 1.72477, 0.07425, 5.21650], abs=1e-5)
    # R's limits are quantiles of 500 resamples, so 12.5 ± 3.5 of 500 further ones lie beyond each.
    lower, upper = [-5.58, 1.49, 0.034, 4.73], [-2.72, 1.93, 0.115, 6.10]
    for beyond in (fit.draws < lower, fit.draws > upper):
        assert (abs(500 * beyond.mean() - 12.5) < 3 * 3.5).all()
    assert fit.table["lower"].tolist() == pytest.approx(fit.draws.quantile(0.025).tolist())


def test_a_weighting_is_the_fit_to_the_repeated_waves():
    waves, formula = random_waves(4), "edges + mutual + ttriple"
    fit = tw.ergm(tw.read(waves, directed=True), formula, method="mple", pool=True)
    problem, times = fit.model.problem, np.array([[2, 0, 1, 1], [0, 0, 4, 0], [1, 1, 1, 1]])
    with Run("") as run:
        table = pilot_outcomes(problem, Pairs(problem, 10**6, np.random.default_rng(0)), False, run)
        moves = Weightings.of(table, fit.estimate.values, np.eye(3), 4).maxima(times, run)
    for move, counts in zip(moves, times, strict=True):
        repeated = tw.read(list(np.repeat(waves, counts, axis=0)), directed=True)
        expected = tw.ergm(repeated, formula, method="mple", pool=True).estimate.values
        assert fit.estimate.values + move == pytest.approx(expected, abs=1e-5)


def test_resamples_without_the_only_mutual_pair_are_counted():
    waves = [np.triu(wave) for wave in random_waves(10)]
    waves[3][0, 1] = waves[3][1, 0] = 1
    network = tw.read(waves, directed=True)
    fit = tw.ergm(network, "edges + mutual", method="mple", errors="waves", pool=True, resamples=2000, seed=1)
    (note,) = (note for note in fit.estimate.notes if "no finite estimate" in note)
    lost, chance = int(note.split()[0]), 0.9**10
    sandwich = tw.ergm(network, "edges + mutual", method="mple", pool=True).table["std_error"]
    assert (fit.table["std_error"] >= 0.999 * sandwich).all()
    assert abs(lost - 2000 * chance) < 4 * np.sqrt(2000 * chance * (1 - chance))
    assert f"{lost} of the 2,000 resamples of the waves had no finite estimate" in str(fit)


def test_infinite_and_fixed_coefficients_stay_so_in_resamples():
    network = tw.read([np.triu(wave) for wave in random_waves(10)], directed=True)
    options = {"method": "mple", "errors": "waves", "pool": True, "offset_coef": 0.1, "seed": 1}
    fit = tw.ergm(network, "edges + mutual + offset(ttriple)", **options)
    assert len(fit.draws) == 500
    assert fit.table["estimate"].tolist()[1:] == [-np.inf, 0.1]
    assert fit.table["std_error"].notna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("waves", "formula", "message"),
    [
        (
            10,
            "edges + memory",
            r'10 transitions or more, and the model has 9.*errors="bootstrap" or method="mle"',
        ),
        (11, "edges + gwesp", "needs fixed decays"),
        (11, "memory + ByWave(~edges)", "had no finite estimate"),
    ],
)
def test_resampling_waves_is_refused_where_it_cannot_hold(waves, formula, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.tergm(tw.read(random_waves(waves), directed=True), formula, method="mple", errors="waves", seed=1)


def test_the_bootstrap_finds_the_exact_errors_that_naive_ones_miss():
    # For edges + mutual the two estimators are the same function of the data, so their errors must be too.
    network = eies().select(waves=[2])
    exact, naive = (
        tw.ergm(network, "edges + mutual", **o).table for o in ({}, {"method": "mple", "errors": "naive"})
    )
    fit = tw.ergm(network, "edges + mutual", method="mple", errors="bootstrap", resamples=400, seed=1)
    assert fit.table["estimate"].tolist() == pytest.approx(exact["estimate"].tolist())
    assert fit.table["std_error"].tolist() == pytest.approx(exact["std_error"].tolist(), rel=4 / np.sqrt(800))
    assert naive["std_error"]["mutual"] < 0.8 * exact["std_error"]["mutual"]
    assert fit.draws is None
    assert not fit.estimate.notes


@needs_shared
def test_a_fit_whose_networks_are_denser_than_the_data_has_no_bootstrap():
    network, formula = tw.read(SHARED / "data" / "knecht"), "bernoulli() + mutual + gwesp(1.5)"
    with pytest.raises(tw.DegeneracyError, match='errors="sandwich"'):
        tw.tergm(network, formula, method="mple", errors="bootstrap", resamples=50, seed=1)
    assert tw.tergm(network, formula, method="mple", errors="sandwich").table["std_error"].notna().all()


def test_simulated_networks_with_no_finite_estimate_are_counted():
    ties = np.triu(random_waves(1, 15, 0.2)[0])
    ties[0, 1] = ties[1, 0] = 1
    options = {"method": "mple", "errors": "bootstrap", "resamples": 200, "seed": 1}
    fit = tw.ergm(tw.read(ties, directed=True), "edges + mutual", **options)
    (note,) = (note for note in fit.estimate.notes if "no finite estimate" in note)
    chance = (1 - 1 / 105) ** 105
    assert abs(int(note.split()[0]) - 200 * chance) < 4 * np.sqrt(200 * chance * (1 - chance))
    exact = tw.ergm(fit.network, "edges + mutual").table["std_error"]["mutual"]
    assert fit.table["std_error"]["mutual"] == pytest.approx(exact, rel=0.1)


def test_the_bootstrap_of_a_limit_model_keeps_its_finite_sums():
    fit = tw.tergm(
        eies(), "dyadic(constant_tie=FALSE)", method="mple", errors="bootstrap", resamples=50, seed=1
    )
    assert fit.table["estimate"]["mutual.1c"] == np.inf
    assert 0.3 < fit.contrast("mutual.1c + mutual.cc")["std_error"] < 3


def test_a_degenerate_model_says_why_it_has_no_bootstrap():
    with pytest.raises(tw.DegeneracyError, match=r'errors="bootstrap" draws.*ran away.*errors="sandwich"'):
        tw.tergm(eies(), "markov()", method="mple", errors="bootstrap", seed=1)


def test_the_bootstrap_keeps_to_the_time_limit():
    with pytest.raises(tw.ConvergenceError, match="max_time"):
        tw.tergm(eies(), "dyadic()", method="mple", errors="bootstrap", resamples=100_000, max_time=0.5)
