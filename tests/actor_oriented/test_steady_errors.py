"""Standard errors that do not depend on the seed."""

from dataclasses import replace

import numpy as np
import pytest

import tiewise as tw
from tiewise.actor_oriented.estimation import solver
from tiewise.actor_oriented.estimation.covariance import Moments, RateDerivative
from tiewise.actor_oriented.model import model_of
from tiewise.running import Run

ACTORS, RATE = 12, 15.0
FLAT = np.array([[np.log(RATE), 0.0]])


@pytest.fixture(scope="module")
def flat():
    """With a density of 0, each pair is toggled at the rate λ / n, whatever the others do."""
    network = tw.example("simulated_pupils").select(waves=[1, 2])
    return model_of(network.select(actors=list(network.ids[:ACTORS])), {"formula": "density"}).simulator


def _drawn(simulator, count, random, shifted=0):
    with Run("Simulating", n_jobs=1) as run:
        differences = [RateDerivative.simulated(simulator, FLAT, shifted, random, run)] if shifted else []
        return [simulator.draw(FLAT, count, random, run)], differences


def _errors_and_noise(panel, batches, differences):
    moments = Moments(panel, batches, differences)
    inverse = np.linalg.inv(panel.matrix(moments.derivative))
    covariance = inverse @ panel.matrix(moments.variance) @ inverse.T
    return np.sqrt(np.diag(covariance)), moments.noise(inverse, covariance, np.eye(panel.size))


def test_shifted_rates_give_the_derivative_of_the_amount_of_change(flat):
    """A pair differs from its start with the probability (1 - exp(-k)) / 2, where k = 2 λ / n."""
    k = 2 * RATE / ACTORS
    moments = Moments(flat.panel, *_drawn(flat, 100, np.random.default_rng(1), shifted=10_000))
    assert moments.derivative[0, 0, 0] == pytest.approx(ACTORS * (ACTORS - 1) * k * np.exp(-k) / 2, abs=1.2)


@pytest.mark.parametrize("shifted", [0, 600])
def test_the_stated_noise_is_the_spread_between_seeds(shifted):
    network = tw.example("simulated_pupils").select(waves=[1, 2])
    simulator = model_of(network.select(actors=list(network.ids[:30])), {"formula": "density"}).simulator
    random, coefficients, found = np.random.default_rng(2), np.array([[1.5, -1.0]]), []
    with Run("Simulating", n_jobs=1) as run:
        for _ in range(50):
            batch = simulator.draw(coefficients, 600, random, run)
            more = (
                [RateDerivative.simulated(simulator, coefficients, shifted, random, run)] if shifted else []
            )
            found.append(_errors_and_noise(simulator.panel, [batch], more))
    errors, noise = np.swapaxes(found, 0, 1)
    assert np.log(errors).std(axis=0, ddof=1) == pytest.approx(noise.mean(axis=0), rel=0.35)


def test_a_few_bursts_do_not_decide_the_errors(flat):
    (batch,), differences = _drawn(flat, 2000, np.random.default_rng(3), shifted=2000)
    wild = np.where(np.arange(2000) < 3, 30, 1)[:, None, None]
    burst = replace(batch, statistics=wild * batch.statistics, scores=wild * batch.scores)
    plain, robust = (_errors_and_noise(flat.panel, [each], differences)[0] for each in (batch, burst))
    assert robust == pytest.approx(plain, rel=0.03)


def test_rare_runaways_are_drawn_again_alike_on_any_threads():
    simulator = model_of(
        tw.example("coleman"), {"formula": "outRate + density + recip + transTrip"}
    ).simulator

    def draw(spare, jobs=1):
        with Run("Simulating", n_jobs=jobs) as run:
            coefficients = np.array([[0.8, 0.33, -1.98, 1.22, 0.33]])
            return simulator.draw(coefficients, 30, np.random.default_rng(1), run, spare=spare)

    drawn = draw(30)
    assert drawn.redrawn and np.all(drawn.statistics[..., 0] > 0)
    assert np.array_equal(draw(drawn.redrawn, jobs=2).statistics, drawn.statistics)
    with pytest.raises(tw.DegeneracyError, match="ran away"):
        draw(drawn.redrawn - 1)


def test_an_error_that_stays_noisy_is_named(monkeypatch):
    network = tw.example("simulated_pupils").select(waves=[1, 2])
    assert "another seed" not in str(tw.saom(network, "density + recip", seed=1, n_jobs=1))
    monkeypatch.setattr(solver, "_ERROR_NOISE", 0.001)
    monkeypatch.setattr(solver, "_ROUGH_ERROR_NOISE", 0.001)
    monkeypatch.setattr(solver, "_PANELS_TO_IDENTIFY", 100)
    notes = tw.saom(network, "density + recip", seed=1, n_jobs=1).estimate.notes
    assert any("rate.1, density and recip, so another seed" in note for note in notes)
