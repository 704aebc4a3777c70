"""Infinite and undetermined coefficients, under constraints and in a user's hands."""

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study


def by_sex():
    """Every tie joins two actors of one sex."""
    study = random_study(1, 14, density=0.35)
    sex = study.attributes["sex"][0]
    study.ties["tie"] *= sex[:, None] == sex
    return study.network(), tw.read(study.network().ties, nodes=study.network().nodes, groups="sex")


@pytest.mark.parametrize(("term", "limit"), [("nodematch", np.inf), ("nodemismatch", -np.inf)])
def test_separation_under_fixed_degrees_gives_the_model_within_groups(term, limit):
    whole, grouped = by_sex()
    fit = tw.ergm(whole, f'mutual + {term}("sex")', constraints="odegrees", seed=1)
    within = tw.ergm(grouped, "mutual", constraints="odegrees", seed=1)
    assert fit.table["estimate"].iloc[1] == limit
    ours, theirs = fit.table.iloc[0], within.table.iloc[0]
    assert ours["estimate"] == pytest.approx(theirs["estimate"], abs=6 * theirs["mc_error"])
    error = np.hypot(fit.log_likelihood_error, within.log_likelihood_error)
    assert fit.log_likelihood == pytest.approx(within.log_likelihood, abs=4 * error)
    assert tw.statistics(fit.simulate(1, seed=1)[0], 'nodemismatch("sex")').item() == 0


@pytest.mark.parametrize("constraints", ["edges", "odegrees"])
def test_an_actor_whom_nobody_names_under_a_fixed_count(constraints):
    lawyers = tw.example("lazega").select(relation="friendship")
    table = tw.ergm(lawyers, "mutual + receiver(nodes=44)", constraints=constraints, seed=1).table
    assert table["estimate"].iloc[1] == -np.inf
    assert table["std_error"].iloc[0] > 0


def test_a_term_that_a_constraint_holds_costs_no_parameter():
    monks = tw.example("sampson").select(relation="like", waves=3, min_value=1)
    fit = tw.ergm(monks, "edges + mutual", constraints="odegrees", seed=1)
    assert fit.aic == pytest.approx(2 - 2 * fit.log_likelihood)


def test_infinite_coefficients_still_count():
    fit = tw.ergm(by_sex()[0], 'edges + nodematch("sex")')
    assert fit.aic == pytest.approx(4 - 2 * fit.log_likelihood)


def test_advice_suits_the_constraint():
    monks = tw.example("sampson").select(relation="like", min_value=1)
    with pytest.raises(tw.ConvergenceError) as refusal:
        tw.tergm(monks, "markov()", constraints="odegrees", taper=True, seed=1)
    assert "mple" not in str(refusal.value)
    assert "edges.2" not in str(refusal.value)


def test_opposing_infinities_cannot_be_simulated_from_a_table():
    network, formula = by_sex()[0], 'edges + nodematch("sex")'
    with pytest.raises(tw.TiewiseError, match="both ways"):
        tw.simulate(network, formula, tw.ergm(network, formula).table["estimate"])
    (drawn,) = tw.simulate(network, 'nodematch("sex") + nodemismatch("sex")', [np.inf, -np.inf], seed=1)
    assert len(drawn.ties) == 2 * 7 * 6


def test_closure_of_earlier_paths_is_a_logistic_regression():
    network, formula = tw.example("eies").select(min_value=3), 'edges + memory() + gwesp(0.5, ties="112")'
    fit, rows = tw.tergm(network, formula), tw.change_statistics(network, formula)
    predictors, ties = rows.iloc[:, -3:].to_numpy(), rows.iloc[:, -4].to_numpy()
    chances = 1 / (1 + np.exp(-predictors @ fit.table["estimate"].to_numpy()))
    assert predictors.T @ (ties - chances) == pytest.approx(np.zeros(3), abs=1e-5)
    information = predictors.T * (chances * (1 - chances)) @ predictors
    assert fit.covariance.to_numpy() == pytest.approx(np.linalg.inv(information), rel=1e-5)


def test_opposing_infinite_actor_effects_are_refused():
    given = {"density": -1, "reciprocity": 0, "sender[1]": np.inf, "receiver[2]": -np.inf}
    with pytest.raises(tw.TiewiseError, match="both ways"):
        tw.simulate_dyadic(by_sex()[0], "p1", given)
