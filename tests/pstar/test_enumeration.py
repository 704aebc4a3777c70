"""Fits, likelihoods, simulations and predictions against the list of every network."""

from dataclasses import replace

import numpy as np
import pytest

import tiewise as tw
from tests.enumeration import Enumeration, by_hand
from tests.pstar.tiny import (
    CLOSURE,
    DIRECTED,
    EARLIER,
    FOR_SIMULATION,
    GROUPS,
    MODELS,
    PANEL,
    RELATIONS,
    SILENT,
    TIES,
    UNDIRECTED,
    study,
)

UNCOUNTED = ("undirected limit", "ties and limit")
FITTED = {name: exact for name, (exact, _) in MODELS.items()} | {
    "unobserved": Enumeration(SILENT, "edges + twopath"),
    "unobserved under a limit": Enumeration(SILENT, "edges + twopath", "bd(maxout=2)"),
    "unobserved in a panel": Enumeration(
        replace(PANEL, missing=[(1, 3, 0), (1, 1, 3)]), "edges + memory() + twopath"
    ),
    "tapered": Enumeration(DIRECTED, CLOSURE, taper=2),
    "tapered groups": Enumeration(GROUPS, CLOSURE, taper=1),
    "three waves": Enumeration(
        study("01 23", "01 02 12", "01 23 13", directed=False), "edges + memory() + triangle"
    ),
}
EXACT = {
    "dyads": Enumeration(DIRECTED, 'edges + mutual + nodeocov("age")'),
    "unobserved": Enumeration(SILENT, "edges + mutual"),
    "zeros": Enumeration(MODELS["zeros"][0].study, "edges + mutual"),
    "panel": Enumeration(PANEL, 'edges + mutual + memory() + ttriple(ties="112")'),
    "relations": Enumeration(
        RELATIONS, 'Relation(~edges + mutual, "a") + Relation(~edges, "b") + mutual(ties=c("a", "b"))'
    ),
}


def fit_of(exact, **options):
    function = tw.tergm if exact.study.depth() else tw.ergm
    network, taper = exact.study.network(), exact.taper or False
    options = {"vary": False} | options
    return function(network, exact.formula, constraints=exact.constraints, taper=taper, seed=1, **options)


def assert_fit(fit, exact, given=None):
    values, errors = exact.maximum(given)
    table, free = fit.table, np.isfinite(errors)
    assert table["estimate"][~free].tolist() == values[~free].tolist()
    assert np.all(abs(table["estimate"] - values)[free] <= 4 * table["mc_error"][free] + 1e-6), (
        table,
        values,
    )
    if not exact.taper:
        tolerance = 0.15 if table["mc_error"].any() else 1e-5
        assert table["std_error"][free].tolist() == pytest.approx(errors[free], rel=tolerance)


def assert_likelihood(fit, exact):
    truth = exact.log_likelihood(fit.table["estimate"])
    assert fit.log_likelihood == pytest.approx(truth, abs=4 * fit.log_likelihood_error + 1e-6)
    assert fit.log_likelihood_error < 0.3


def by_couple(table, exact, wave=None):
    keyed = table.set_index(["relation", "wave", "source", "target"])["probability"]
    return keyed[[(name, wave or own + 1, str(i), str(j)) for name, own, i, j in exact.couples]].to_numpy()


def states_of(networks, exact):
    keys = [(name, wave + 1, str(i), str(j)) for name, wave, i, j in exact.couples]
    columns = ["relation", "wave", "source", "target"]
    drawn = [set(zip(*map(network.ties.get, columns), strict=True)) for network in networks]
    return np.array([[key in ties for key in keys] for ties in drawn], int)


def assert_draws(states, exact, probabilities):
    """Each is possible, and ties and statistics average as independent draws would."""
    powers = 1 << np.arange(states.shape[1])
    rows = np.searchsorted(exact.states @ powers, states @ powers)
    assert np.array_equal(exact.states[rows], states)
    assert probabilities[rows].all()
    counts = np.hstack([exact.states, exact.statistics])
    expected = probabilities @ counts
    error = np.sqrt(probabilities @ (counts - expected) ** 2 / len(states))
    assert np.all(abs(counts[rows].mean(axis=0) - expected) <= 4.5 * error + 1e-9)


@pytest.mark.parametrize("name", FITTED)
def test_monte_carlo_fits(name):
    exact = FITTED[name]
    fit = fit_of(exact, precision=0.02)
    assert_fit(fit, exact)
    truth = exact.probabilities(fit.table["estimate"]) @ exact.states
    assert by_couple(fit.predict(seed=1), exact) == pytest.approx(truth, abs=4.5 * 0.5 / 1000**0.5)
    if name in UNCOUNTED:
        with pytest.raises(tw.TiewiseError, match="no log-likelihood"):
            _ = fit.log_likelihood
    else:
        assert_likelihood(fit, exact)


@pytest.mark.parametrize("name", EXACT)
def test_exact_fits(name):
    exact = EXACT[name]
    fit = fit_of(exact)
    assert fit.estimate.method == "exact"
    assert_fit(fit, exact)
    assert_likelihood(fit, exact)
    truth = exact.probabilities(fit.table["estimate"]) @ exact.states
    assert by_couple(fit.predict(), exact) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("exact", "given"),
    [
        (Enumeration(study("01 10 12 23 30"), CLOSURE), {2: -np.inf}),
        (Enumeration(study("01 02 12 23 31"), CLOSURE), {1: -np.inf}),
        (Enumeration(UNDIRECTED, "edges + isolates"), {1: -np.inf}),
        (Enumeration(study("01 12 23 30 02"), "edges + mutual + twopath", "bd(maxout=2)"), {1: -np.inf}),
        (Enumeration(study(EARLIER, "01 13 02 30 21"), "edges + Diss(~mutual) + twopath"), {1: np.inf}),
        (Enumeration(DIRECTED, "edges + offset(ttriple, value=0.4)"), {1: 0.4}),
        (Enumeration(DIRECTED, "offset(edges, value=-1) + ttriple"), {0: -1.0}),
        (Enumeration(DIRECTED, "edges + offset(mutual, value=1.5)"), {1: 1.5}),
        (Enumeration(UNDIRECTED, "edges + offset(degree(4), value=-Inf)"), {1: -np.inf}),
    ],
    ids=lambda value: getattr(value, "formula", ""),
)
def test_statistics_at_their_bounds_and_offsets(exact, given):
    fit = fit_of(exact, precision=0.02)
    assert_fit(fit, exact, given)
    assert_likelihood(fit, exact)
    assert_draws(
        states_of(fit.simulate(100, seed=1), exact), exact, exact.probabilities(fit.table["estimate"])
    )


@pytest.mark.parametrize(
    "formula", ["Change(~edges)", 'Change(~edges) + nodeocov("age")', "Change(~twopath)"]
)
def test_as_much_change_as_earlier_ties_is_no_bound(formula):
    """An empty wave would give the same count, but a count of changes can fall as ties are added."""
    exact = Enumeration(study("01 12 23", "01 12 30 02"), formula)
    assert_fit(fit_of(exact, precision=0.02), exact)


@pytest.mark.parametrize(
    "name", ["temporal", "relations", "reciprocity", "forbidden", "ties by group", "limits"]
)
def test_simulated_networks(name):
    exact, coefficients = FOR_SIMULATION[name]
    networks = tw.simulate(
        exact.study.network(), exact.formula, coefficients, 300, constraints=exact.constraints, seed=1
    )
    assert_draws(states_of(networks, exact), exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("constraints", [None, "bd(maxout=2)"])
def test_a_forecast_follows_the_last_wave(constraints):
    formula = "edges + memory() + ttriple"
    fit = tw.tergm(PANEL.network(), formula, constraints=constraints, seed=1)
    ahead = Enumeration(study(TIES, ""), formula, constraints)
    known = replace(fit.estimate, covariance=0 * fit.estimate.covariance)
    drawn = [network.select(waves=[3]) for network in fit.model.forecast(known, 1, 300, 1)]
    states = np.array([[one.to_matrix().iloc[i, j] for *_, i, j in ahead.couples] for one in drawn], int)
    assert_draws(states, ahead, ahead.probabilities(fit.table["estimate"]))


def test_a_forecast_feeds_each_wave_into_the_next():
    """Independent ties follow a chain of two states, whose matrix squared gives two steps."""
    ties = by_hand("01 10 12 23 30 02", "01 10 12 23 30 13")
    fit = tw.tergm(replace(PANEL, ties={"tie": ties}).network(), "bernoulli()")
    moves = np.linalg.matrix_power([[5 / 6, 1 / 6], [1 / 6, 5 / 6]], 2)
    drawn = np.array([one.to_matrix(wave=4) for one in fit.model.forecast(fit.estimate, 2, 60, 1)])
    error = np.sqrt(moves[1, 1] * moves[1, 0] / (60 * 6))
    assert drawn[:, ties[1] == 1].mean() == pytest.approx(moves[1, 1], abs=4 * error)
