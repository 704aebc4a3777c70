"""Forecasts of independent dyads, which take no chain, against the list of every network."""

from dataclasses import replace

import numpy as np
import pytest

from tests.enumeration import Enumeration
from tests.pstar.prediction.test_probabilities import fit_at
from tests.pstar.tiny import EARLIER, TIES, study
from tiewise.pstar.prediction import futures

FORMULA, VALUES = "Form(~edges + mutual) + Persist(~edges + mutual)", [-1.5, 1.5, -0.3, 1.2]


@pytest.fixture(autouse=True)
def _no_chain(monkeypatch):
    monkeypatch.setattr(futures, "Transitions", None)


@pytest.mark.parametrize("impossible", [[], [(wave, 3, 0) for wave in range(2)]])
def test_each_dyad_has_its_exact_distribution(impossible):
    fit = fit_at(study(EARLIER, TIES, impossible=impossible).network(), FORMULA, VALUES)
    exact = Enumeration(study(TIES, TIES, impossible=impossible), FORMULA)
    later = [draw.tie_couples(2) for draw in fit.model.forecast(fit.estimate, 1, 1500, 1)]
    tied = [set(zip(ties.source.tolist(), ties.target.tolist(), strict=True)) for ties in later]
    drawn = np.array([[couple[2:] in own for couple in exact.couples] for own in tied], float)
    assert drawn.sum() == sum(map(len, later))
    # The products of two ties show reciprocity too. Their errors are at most 0.013.
    expected = exact.states.T * exact.probabilities(VALUES) @ exact.states
    np.testing.assert_allclose(drawn.T @ drawn / len(drawn), expected, atol=0.045)


def test_each_step_follows_the_one_before():
    network = study(EARLIER, TIES).network()
    fit = fit_at(network, "Form(~edges) + Persist(~edges)", np.log([0.1 / 0.9, 0.8 / 0.2]).tolist())
    fit = replace(fit, options={"level": 0.95})
    means = fit.forecast(3, n=600, seed=1).summary.query("statistic == 'ties'")["mean"]
    np.testing.assert_allclose(means, 4 + 2 * 0.7 ** np.arange(1, 4), atol=0.25)
