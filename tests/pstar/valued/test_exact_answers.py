"""The sampler, estimates and likelihood of values, against closed forms and lists of every network."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import comb, gammaln, logsumexp, softmax

import tiewise as tw
from tests.valued import Dense, network_of, random_values
from tiewise.model.diagnostics import effective_size
from tiewise.pstar.building import plain_model
from tiewise.running import Run

NAN = np.nan
REFERENCES = {
    "Poisson": (range(16), lambda y: -gammaln(y + 1)),
    "Geometric": (range(24), np.zeros_like),
    "Binomial(3)": (range(4), lambda y: np.log(comb(3, y))),
    "DiscUnif(0, 2)": (range(3), np.zeros_like),
    "DiscUnif(1, 3)": (range(1, 4), np.zeros_like),
    "DiscUnif(-1, 2)": (range(-1, 3), np.zeros_like),
}
TERMS = {
    "sum": lambda dense: dense.total(dense.y),
    "nonzero": lambda dense: dense.total(dense.y != 0),
    "mutual": lambda dense: dense.mutual("min"),
    "transitiveweights": lambda dense: dense.closure(),
    "nodecovar(center=TRUE)": lambda dense: dense.covariance(center=True),
    "B(~triangle, ~atleast(2))": lambda dense: dense.triples(*[dense.y >= 2] * 3),
}


@dataclass
class Listing:
    """Every network on the actors of `y`, with its statistics and the log of its reference weight."""

    y: np.ndarray
    directed: bool
    reference: str
    formula: str

    def __post_init__(self):
        values, weigh = REFERENCES[self.reference]
        self.pairs = Dense(self.y, self.directed).pairs
        self.states = np.array([*product(values, repeat=self.pairs.sum())], float)
        every = np.zeros((len(self.states), *self.y.shape))
        every[:, self.pairs] = self.states
        dense = Dense(every if self.directed else every + every.swapaxes(1, 2), self.directed)
        self.statistics = np.column_stack([TERMS[term](dense) for term in self.formula.split(" + ")])
        self.log_weights = weigh(self.states).sum(axis=1)
        self.agreeing = ((self.states == self.y[self.pairs]) | np.isnan(self.y[self.pairs])).all(axis=1)

    def logits(self, coefficients):
        return self.statistics @ coefficients + self.log_weights

    def log_likelihood(self, coefficients):
        logits = self.logits(coefficients)
        return logsumexp(logits[self.agreeing]) - logsumexp(logits)


def symmetric(*upper):
    size = {3: 3, 6: 4}[len(upper)]
    y = np.zeros((size, size))
    y[~np.tri(size, dtype=bool)] = upper
    return y + y.T


DIRECTED = np.array([[0, 2, 1], [2, 0, 0], [NAN, NAN, 0]])


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.parametrize(
    ("reference", "y", "formula", "coefficients"),
    [
        ("Poisson", symmetric(2, NAN, NAN), "sum + nonzero + transitiveweights", [0.5, -2, 0.15]),
        ("Geometric", symmetric(2, NAN, 0), "sum + nonzero + transitiveweights", [-1.1, 0.5, 0.3]),
        ("Binomial(3)", symmetric(3, 0, 1, NAN, 2, NAN), "sum + B(~triangle, ~atleast(2))", [-0.5, 1]),
        ("DiscUnif(0, 2)", DIRECTED, "sum + mutual + transitiveweights", [-1, 1, 0.4]),
        ("DiscUnif(1, 3)", DIRECTED + 1 - np.eye(3), "sum + mutual", [-0.6, 0.8]),
        (
            "DiscUnif(-1, 2)",
            symmetric(-1, 0, 2, NAN, NAN, 1),
            "nonzero + nodecovar(center=TRUE)",
            [-0.7, 0.5],
        ),
    ],
)
def test_the_chains_have_the_exact_means(reference, y, formula, coefficients, conditional):
    directed = not np.array_equal(y, y.T, equal_nan=True)
    listing = Listing(y, directed, reference, formula)
    among = listing.agreeing | (not conditional)
    exact = softmax(listing.logits(coefficients)[among]) @ listing.statistics[among]
    model = plain_model(network_of([y], directed), formula, 0, reference=reference)
    with Run("", n_jobs=1) as run:
        chains = model.stated_distribution(coefficients, run).chains(
            np.random.SeedSequence(1), 1, conditional
        )
        draws = chains.draw(20_000, 15, run)[:, 100:, 0]
    errors = draws.std(axis=(0, 1)) / np.sqrt(np.maximum(effective_size(draws), 1))
    assert np.all(abs(draws.mean(axis=(0, 1)) - exact) <= 4 * errors + 1e-9)


@pytest.mark.parametrize(
    ("y", "reference", "formula", "method"),
    [
        (np.array([[0, 2, 1], [1, 0, 0], [NAN, 1, 0]]), "DiscUnif(0, 2)", "sum + mutual", "exact"),
        (symmetric(3, 0, 1, NAN, 2, 2), "Binomial(3)", "sum + transitiveweights", "mcmle"),
        (symmetric(1, 4, 2), "Poisson", "sum + transitiveweights", "mcmle"),
    ],
)
def test_estimates_likelihoods_and_predictions_are_those_of_the_listing(y, reference, formula, method):
    directed = method == "exact"
    listing = Listing(y, directed, reference, formula)
    best = minimize(lambda values: -listing.log_likelihood(values), np.zeros(2), tol=1e-9)
    fit = tw.ergm(network_of([y], directed), formula, reference=reference, precision=0.02, seed=1, n_jobs=1)
    table, values = fit.table, fit.estimate.values
    assert fit.estimate.method == method
    assert np.all(abs(table["estimate"] - best.x) <= 4 * table["mc_error"] + 1e-4)
    assert abs(fit.log_likelihood - listing.log_likelihood(values)) <= 4 * fit.log_likelihood_error + 1e-8

    # A mean of conditional means over some hundred draws is good to a few hundredths.
    tolerance, logits = (1e-8 if method == "exact" else 0.1), listing.logits(values)
    predicted = fit.predict(seed=1)
    assert np.allclose(predicted["expected"], softmax(logits) @ listing.states, atol=tolerance)
    assert np.allclose(predicted["probability"], softmax(logits) @ (listing.states != 0), atol=tolerance)
    observed = y[listing.pairs]
    for k, found in enumerate(fit.predict(given="rest", seed=1)["expected"]):
        rest = np.delete((listing.states == observed) | np.isnan(observed), k, axis=1).all(axis=1)
        assert found == pytest.approx(softmax(logits[rest]) @ listing.states[rest, k], abs=0.1)


@pytest.mark.parametrize("mean", [0.3, 60])
def test_sum_alone_gives_the_textbook_distributions(mean):
    apart = ~np.eye(12, dtype=bool)
    y = np.random.default_rng(2).geometric(1 / (1 + mean), (12, 12)) - 1
    y[y == 99] = 98
    network, counts = network_of([y * apart]), y[apart]
    m, trials, size = counts.mean(), int(counts.max()) + 3, len(counts)
    expected = {
        "Poisson": (np.log(m), size * m, stats.poisson(m)),
        "Geometric": (np.log(m / (1 + m)), size * m * (1 + m), stats.nbinom(1, 1 / (1 + m))),
        f"Binomial({trials})": (
            np.log(m / (trials - m)),
            size * m * (1 - m / trials),
            stats.binom(trials, m / trials),
        ),
    }
    for reference, (value, information, distribution) in expected.items():
        fit = tw.ergm(network, "sum", reference=reference)
        assert fit.table.loc["sum", "estimate"] == pytest.approx(value, abs=1e-7)
        assert fit.table.loc["sum", "std_error"] == pytest.approx(information**-0.5, rel=1e-6)
        assert fit.log_likelihood == pytest.approx(distribution.logpmf(counts).sum())
        drawn = np.concatenate([each.to_matrix().to_numpy()[apart] for each in fit.simulate(20, seed=1)])
        assert abs(drawn.mean() - m) < 4 * distribution.std() / np.sqrt(len(drawn))


def test_an_impossible_pair_keeps_its_zero_on_a_scale_from_one():
    y = np.array([[0, 2, 1, 3], [3, 0, 10, 1], [1, 2, 0, 2], [3, 2, 1, 0]], float)
    ids = list("abcd")
    network = tw.read(
        network_of([y]).to_matrix().set_axis(ids).set_axis(ids, axis=1), codes={10: "impossible"}
    )
    fit = tw.ergm(network, "sum + mutual", reference="DiscUnif(1, 3)")
    y[1, 2], grid = 0, np.arange(1.0, 4)

    def log_likelihood(values):
        def weight(a, b):
            return values[0] * (a + b) + values[1] * np.minimum(a, b)

        return sum(
            weight(y[i, j], y[j, i]) - logsumexp(weight(grid[:, None] if y[i, j] else 0, grid))
            for i, j in zip(*np.triu_indices(4, 1), strict=True)
        )

    assert fit.log_likelihood == pytest.approx(-minimize(lambda x: -log_likelihood(x), [0, 0]).fun)
    assert all(each.to_matrix().loc["b", "c"] == 0 for each in fit.simulate(5, seed=1))


def test_a_panel_follows_its_own_earlier_values():
    """With `sum + memory` a value is Poisson with the mean exp(a + b x), for x in the same panel."""
    random = np.random.default_rng(3)
    waves = [random_values(random, 15, True).astype(float) for _ in range(3)]
    waves[1][0, 1:] = NAN
    panels = tw.simulate(network_of(waves), "sum + memory", [-0.5, 0.3], 30, reference="Poisson", seed=1)
    x, y = (np.array([each.to_matrix(wave=wave) for each in panels]) for wave in (2, 3))
    assert np.isnan(x[:, 0, 1:]).all()
    known = ~np.isnan(x) & ~np.eye(15, dtype=bool)
    means = np.exp(-0.5 + 0.3 * x[known])
    for weight in (np.ones_like(means), x[known]):
        assert abs(weight @ (y[known] - means)) < 4 * np.sqrt(weight**2 @ means)


def test_a_value_that_never_occurs_has_an_infinite_coefficient():
    y = random_values(np.random.default_rng(4), 10, True, most=2)
    fit = tw.ergm(network_of([y]), "atleast(1:3)", reference="DiscUnif(0, 3)")
    counts = np.bincount(y[~np.eye(10, dtype=bool)])
    assert np.allclose(fit.table["estimate"], [*np.diff(np.log(counts)), -np.inf])
    assert max(each.ties["value"].max() for each in fit.simulate(10, seed=1)) == 2
