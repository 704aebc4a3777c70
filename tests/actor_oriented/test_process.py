"""The simulator against the exact law of the process on three actors."""

from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import expit
from scipy.stats import chi2

from tests.actor_oriented import definitions as slow
from tests.actor_oriented.panels import first_world, model_with, random_study
from tiewise.actor_oriented.binding import periods
from tiewise.network import Couples
from tiewise.running import Run

DIRECTED = {"outRate": 0.3, "density": -0.6, "recip": 0.8, "transTrip": 0.5, "inPop": -0.3, "simX.z": 0.7}
DIRECTED |= {"altX.z": 0.4, "creation.egoXaltX.v": 0.3, "endow.cycle3": 0.6, "X.w": 0.4}
UNDIRECTED = {
    "RateX.z": 0.5,
    "density": -0.3,
    "transTriads": 0.7,
    "inPop": -0.2,
    "simX.z": 0.7,
    "altX.v": 0.4,
}
BEHAVIOUR = {"outRate": -0.3, "linear": 0.3, "avSim": 1.2, "effFrom.v": -0.4}
RATES = 1.5, 0.8


class Exact:
    """Every state of three actors' ties and a behaviour of two levels, and the moves between them."""

    def __init__(self, study, on_ties, pairing, limit):
        self.first, self.directed, self.pairing = first_world(study), study.directed, pairing
        self.pairs = list((permutations if self.directed else combinations)(range(3), 2))
        self.lowest, self.on_ties, self.limit = self.first.z.min(), on_ties, limit
        self.frozen = {(i, j) for wave, i, j in study.impossible if wave == 0}
        self.worlds = [self._world(bits) for bits in product((0, 1), repeat=len(self.pairs) + 3)]
        self.choices = [
            choice
            for world in self.worlds
            for i in range(3)
            for choice in (self._ties(world, i), self._levels(world, i))
        ]

    def _world(self, bits):
        world = self.first._replace(z=self.lowest + np.array(bits[-3:]))
        for pair, bit in zip(self.pairs, bits, strict=False):
            world = slow.with_tie(world, *pair, bit, self.directed)
        return world

    def number(self, x, z):
        return int(
            "".join(str(round(bit)) for bit in [*(x[pair] for pair in self.pairs), *(z - self.lowest)]), 2
        )

    def _choice(self, world, i, process, names, options):
        """The state, the rate's predictors, and for each option its state, changes and the other's gains."""
        rate = {(process, name): slow.OF_RATE[name](world)[i] for name in names if name in slow.OF_RATE}
        return self.number(world.x, world.z), {(process, "rate"): 1} | rate, options

    def _ties(self, world, i):
        names, options = [name for name in self.on_ties if name not in slow.OF_RATE], []
        for j in {0, 1, 2} - {i}:
            after = slow.with_tie(world, i, j, 1 - world.x[i, j], self.directed)
            sent = after.x.sum(axis=1)[[i] if self.directed else [i, j]]
            if (i, j) in self.frozen or (after.x[i, j] and sent.max() > self.limit):
                continue
            sign, asked = 2 * after.x[i, j] - 1, self.pairing == "confirmation" and after.x[i, j]
            changes = {(0, name): sign * slow.gain(name, world, i, j, self.directed) for name in names}
            theirs = {(0, name): slow.gain(name, world, j, i, False) for name in names} if asked else None
            options.append((self.number(after.x, after.z), changes, theirs))
        return self._choice(world, i, 0, self.on_ties, options)

    def _levels(self, world, i):
        after = slow.moved(world, i, 1 if np.isclose(world.z[i], self.lowest) else -1)
        defined = {name: slow.OF_BEHAVIOUR[name] for name in BEHAVIOUR if name in slow.OF_BEHAVIOUR}
        changes = {(1, name): define(after)[i] - define(world)[i] for name, define in defined.items()}
        return self._choice(world, i, 1, BEHAVIOUR, [(self.number(after.x, after.z), changes, None)])

    def law(self, coefficients):
        def value(changes):
            return sum(coefficients[key] * change for key, change in changes.items())

        generator = np.zeros((len(self.worlds),) * 2)
        for state, rate, options in self.choices:
            weights = np.exp([value(changes) for _, changes, _ in options])
            for weight, (after, _, theirs) in zip(weights, options, strict=True):
                consent = expit(value(theirs)) if theirs else 1
                generator[state, after] += np.exp(value(rate)) * weight / (1 + weights.sum()) * consent
        return expm(generator - np.diag(generator.sum(axis=1)))[self.number(self.first.x, self.first.z)]


def statistics_in(simulator, world, centre):
    values = simulator.panel.periods[0].values_at(1)
    values[0] = np.round(world.z + centre)
    ties = world.x if simulator.panel.network.directed else np.triu(world.x)
    return simulator.statistics_of(0, Couples(*np.nonzero(ties)), values)


def three_actors(directed, **fields):
    study = random_study(3, directed, 4, 0.4, **fields)
    ties = np.zeros((2, 3, 3), int)
    ties[:, 0, 1] = 1
    attributes = {"v": np.tile([0.0, 1.0, 3.0], (2, 1)), "z": np.array([[1, 2, 1], [2, 1, 2]])}
    pairs = np.tile([[0, 0, 0], [0, 0, 1.5], [0, 1.5 * (not directed), 0]], (2, 1, 1))
    ties = ties if directed else ties + ties.swapaxes(1, 2)
    return replace(study, ties={"ties": ties}, attributes=attributes, covariates={"w": pairs})


@pytest.mark.parametrize(
    ("pairing", "limit", "impossible"),
    [(None, 2, ()), (None, 1, ((0, 2, 0), (1, 2, 0))), ("forcing", 1, ()), ("confirmation", 2, ())],
)
def test_runs_have_the_exact_law_and_scores_its_derivative(pairing, limit, impossible, monkeypatch):
    study, on_ties = three_actors(pairing is None, impossible=impossible), UNDIRECTED if pairing else DIRECTED
    exact = Exact(study, on_ties, pairing, limit)
    parts = enumerate(zip(RATES, (on_ties, BEHAVIOUR), strict=True))
    truth = {
        (k, name): value for k, (rate, own) in parts for name, value in {"rate": np.log(rate), **own}.items()
    }
    law, coefficients = exact.law(truth), np.array([*truth.values()])
    direction = np.random.default_rng(1).normal(size=len(truth))
    slope = (exact.law(dict(zip(truth, coefficients + 1e-6 * direction, strict=True))) - law) / 1e-6
    for most_weighed in (200, 0):
        monkeypatch.setattr(periods, "MOST_WEIGHED", most_weighed)
        model = model_with(
            study.network(), on_ties, BEHAVIOUR, pairing=pairing, constraints=f"bd(maxout={limit})"
        )
        simulator, random = model.simulator, np.random.default_rng(2)
        assert model.panel.periods[0].compiled.sparse == (most_weighed == 0)

        counts, centre = np.zeros(len(law)), study.attributes["z"].mean()
        for _ in range(1500):
            ties, levels = simulator.last_state(0, coefficients, random)
            x = np.zeros((3, 3))
            x[ties.source, ties.target] = 1
            counts[exact.number(x, levels[0] - centre)] += 1
        assert not counts[law < 1e-14].any()
        cells = np.where(law * counts.sum() < 5, -1, np.arange(len(law))) + 1
        seen, expected = np.bincount(cells, counts), np.bincount(cells, law) * counts.sum()
        seen, expected = seen[expected > 1e-9], expected[expected > 1e-9]
        assert chi2.sf(np.sum((seen - expected) ** 2 / expected), len(seen) - 1) > 0.001

        # Many more runs give the means of the statistics, and their derivative by the scores.
        by_state = np.array([statistics_in(simulator, world, centre) for world in exact.worlds])
        with Run("", n_jobs=1) as run:
            drawn = simulator.draw(coefficients[None], 40_000, random, run)
        deviations, scores = drawn.statistics[:, 0] - law @ by_state, drawn.scores[:, 0]
        for errors in (deviations, scores, deviations * (scores @ direction)[:, None] - slope @ by_state):
            assert np.all(abs(errors.mean(axis=0)) <= 4 * errors.std(axis=0) / len(errors) ** 0.5 + 1e-6)


@pytest.mark.parametrize("turnover", ["waves", "midway"])
def test_sampling_distant_alters_equals_weighing_them_all(turnover, monkeypatch):
    on_ties = {
        "density": -1.8,
        "recip": 1.5,
        "transTrip": 0.3,
        "cycle3": -0.2,
        "between": -0.1,
        "outAct": -0.05,
    }
    on_ties |= {
        "inPopSqrt": 0.3,
        "outPop": -0.1,
        "altX.z": 0.2,
        "egoXaltX.v": 0.2,
        "egoX.v:simX.z": 0.8,
        "X.w": 0.5,
    }
    study = random_study(25, True, 3, 0.06, absent=((0, 3), (1, 4)))
    study.ties["ties"][0, 3] = study.ties["ties"][0, :, 3] = study.ties["ties"][1, 4] = study.ties["ties"][
        1, :, 4
    ] = 0
    coefficients, drawn = np.array([[1, *on_ties.values(), 0, 0.2]]), []
    for most_weighed in (200, 0):
        monkeypatch.setattr(periods, "MOST_WEIGHED", most_weighed)
        simulator = model_with(study.network(), on_ties, ["linear"], turnover=turnover).simulator
        with Run("", n_jobs=1) as run:
            drawn.append(
                simulator.draw(coefficients, 2000, np.random.default_rng(most_weighed), run).statistics
            )
    difference = drawn[0] - drawn[1]
    assert np.all(abs(difference.mean(axis=0)) < 4 * difference.std(axis=0) / 2000**0.5)


def test_a_joiner_acts_and_can_be_chosen_for_half_of_the_period():
    """Two actors with all coefficients 0 toggle their ties at half their rate."""
    study = random_study(2, True, 1, 0, absent=((0, 1),))
    model = model_with(study.network(), ["density"], None, turnover="midway")
    with Run("", n_jobs=1) as run:
        drawn = model.simulator.draw(np.zeros((1, 2)), 20_000, np.random.default_rng(1), run)
    share = (1 - np.exp(-0.5)) / 2
    assert drawn.statistics[:, 0, 1].mean() / 2 == pytest.approx(
        share, abs=4 * (share * (1 - share) / 40_000) ** 0.5
    )
