"""Probabilities that are means over simulated networks: their precision, and the degrees' variances."""

import numpy as np
import pytest

import tiewise as tw
from tests.enumeration import Enumeration
from tests.pstar.prediction.test_probabilities import fit_at
from tests.pstar.tiny import CLOSURE, MODELS, SILENT
from tiewise.pstar.prediction import simulated
from tiewise.pstar.simulation.draws import Distribution

CASES = {name: MODELS[name] for name in ("closure", "undirected", "temporal", "limit")}
CASES["unobserved"] = Enumeration(SILENT, CLOSURE), [-0.9, 0.7, 0.6]


@pytest.mark.parametrize("name", CASES)
def test_the_variances_of_degrees_are_those_of_the_list_of_networks(name):
    exact, values = CASES[name]
    fit = fit_at(exact.study.network(), exact.formula, values, exact.constraints)
    (found,) = fit.model.wave_predictions(fit.estimate, 0, False, 1, degrees=True).values()
    seen = np.array([couple[1:] not in exact.study.missing for couple in exact.couples])
    ends = np.array([couple[2:] for couple in exact.couples]).T[..., None] == np.arange(len(fit.network.ids))
    degrees = (exact.states * seen) @ (ends if fit.network.directed else ends.sum(axis=0, keepdims=True))
    chances = exact.probabilities(values)
    expected = chances @ degrees**2 - (chances @ degrees) ** 2
    np.testing.assert_allclose(found.degree_variances, expected, rtol=0.15, atol=0.01)


def test_one_run_serves_every_wave_and_has_the_precision_that_it_aims_at(monkeypatch):
    fit = tw.tergm(
        tw.example("sampson").select(relation="like", min_value=1),
        "Form(~edges + mutual + gwesp(0.25)) + Persist(~edges)",
        seed=1,
    )
    states, runs = Distribution.states, []
    monkeypatch.setattr(
        Distribution, "states", lambda *given, **named: runs.append(1) or states(*given, **named)
    )
    found = np.array([fit.predict(seed=seed)["probability"] for seed in range(4)])
    fit.surprises(seed=1)
    assert len(runs) == 5
    mean = found.mean(axis=0)
    assert mean @ (1 - mean) / found.var(axis=0, ddof=1).sum() > simulated.WORTH / 2
