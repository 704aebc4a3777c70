"""The mixed model's algebra, against the dense formulas of a linear mixed model."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize

import tiewise as tw
from tiewise.pstar.actors.effects import Effects
from tiewise.pstar.actors.mixed_model import MixedModel, Point, Quadratic, among_kinds
from tiewise.pstar.model import PStarModel
from tiewise.running import Run

SIZES, VARIANCES = (5, 7, 6, 4), np.array([0.8, 0.5, -0.2, 0.3])


def covariance_of(variances):
    sender, receiver, both, group = variances
    return block_diag(*(block_diag(*[[[sender, both], [both, receiver]]] * size, group) for size in SIZES))


@pytest.fixture(scope="module")
def regression():
    """y = X θ + Z v + e with unit errors, and its quadratic around some centre."""
    ids, random = [f"a{k}" for k in range(sum(SIZES))], np.random.default_rng(1)
    nodes = pd.DataFrame({"id": ids, "group": np.repeat([*"abcd"], SIZES)})
    ties = pd.DataFrame({"source": ["a0"], "target": ["a1"]})
    network = tw.read(ties, nodes=nodes, groups="group", directed=True)
    effects = Effects(PStarModel(network, "edges", False).problem, True, np.zeros((len(ids), 0)))
    truth = Point(
        np.array([1.0, -1.0]), random.multivariate_normal(np.zeros(effects.size), covariance_of(VARIANCES))
    )
    centre = Point(random.normal(size=2), random.normal(size=effects.size))
    designs = [random.normal(size=(25, 2 + len(group.kind))) / 2 for group in effects.groups]
    each = list(zip(designs, effects.groups, strict=True))
    ys = [design @ truth.of(group) + random.normal(size=25) for design, group in each]
    scores = [design.T @ (y - design @ centre.of(group)) for (design, group), y in zip(each, ys, strict=True)]
    quadratic = Quadratic(effects, centre, scores, [design.T @ design for design in designs])
    x, z = np.vstack([own[:, :2] for own in designs]), block_diag(*(own[:, 2:] for own in designs))
    return quadratic, np.concatenate(ys), x, z


def dense(y, x, z, variances):
    """The restricted log-likelihood, the estimate, its covariance, and the predicted effects."""
    precision = np.linalg.inv(np.eye(len(y)) + z @ covariance_of(variances) @ z.T)
    covariance = np.linalg.inv(x.T @ precision @ x)
    estimate = covariance @ x.T @ precision @ y
    residual = y - x @ estimate
    value = (
        np.linalg.slogdet(precision)[1] + np.linalg.slogdet(covariance)[1] - residual @ precision @ residual
    )
    return value / 2, estimate, covariance, covariance_of(variances) @ z.T @ precision @ residual


def test_estimates_are_those_of_generalised_least_squares(regression):
    quadratic, *data = regression
    model, (_, estimate, covariance, effects) = MixedModel(quadratic, VARIANCES), dense(*data, VARIANCES)
    np.testing.assert_allclose(model.maximum.fixed, estimate)
    np.testing.assert_allclose(model.fixed_covariance, covariance)
    np.testing.assert_allclose(model.maximum.random, effects)
    np.testing.assert_allclose(model.group_scores().sum(axis=0), 0, atol=1e-9)


def test_the_variances_maximise_the_restricted_likelihood(regression):
    quadratic, *data = regression

    def squared(root):
        return np.array([root[0] ** 2, root[1] ** 2 + root[2] ** 2, root[0] * root[1], root[3] ** 2])

    best = squared(minimize(lambda root: -dense(*data, squared(root))[0], [1, 0, 1, 1]).x)
    model = MixedModel(quadratic, np.array([1.0, 1.0, 0.0, 1.0]))
    with Run("Testing") as run:
        np.testing.assert_allclose(model.maximised(1e-4, run).variances, best, atol=2e-3)


def test_the_average_information_is_that_of_each_group(regression):
    """½ y'P V_k P V_l P y, where the derivatives V of the covariance of y are those of one group."""
    quadratic, y, x, z = regression
    precision = np.linalg.inv(np.eye(len(y)) + z @ covariance_of(VARIANCES) @ z.T)
    projection = precision - precision @ x @ np.linalg.solve(x.T @ precision @ x, x.T @ precision)
    moved = np.array([z @ covariance_of(unit) @ z.T @ projection @ y for unit in np.eye(4)])
    within = block_diag(*[np.ones((25, 25))] * len(SIZES))
    expected = moved @ (projection * within) @ moved.T / 2
    np.testing.assert_allclose(MixedModel(quadratic, VARIANCES).average_information, expected)


def test_the_spread_follows_the_variances_and_a_bend_of_the_information(regression):
    quadratic, _, _, z = regression

    def spread(variances, added=0):
        covariance = np.linalg.inv(z.T @ z + added + np.linalg.inv(covariance_of(variances)))
        return np.array([np.sum(covariance * covariance_of(unit)) for unit in np.eye(4)])

    model, bend = MixedModel(quadratic, VARIANCES), np.array([0.02, -0.01, 0.03, 0])
    np.testing.assert_allclose(model.spread, spread(VARIANCES))
    slopes = [(spread(VARIANCES + step) - model.spread) / 1e-6 for step in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(model.spread_slopes, np.transpose(slopes), atol=1e-3)
    bent = MixedModel(quadratic, VARIANCES, among_kinds(model.effects, bend)).spread
    expected = spread(VARIANCES, covariance_of(bend))
    np.testing.assert_allclose(bent - model.spread, expected - model.spread, rtol=0.05)


def test_effects_are_drawn_from_their_posterior(regression):
    quadratic, _, x, z = regression
    both = np.hstack([x, z])
    prior = block_diag(np.zeros((2, 2)), np.linalg.inv(covariance_of(VARIANCES)))
    posterior, model = np.linalg.inv(both.T @ both + prior)[2:, 2:], MixedModel(quadratic, VARIANCES)
    drawn = model.deviations(40_000, np.random.default_rng(2))
    np.testing.assert_allclose(np.cov(drawn.random.T), posterior, atol=0.015)
    np.testing.assert_allclose((drawn.fixed @ x.T + drawn.random @ z.T) @ x, 0, atol=1e-9)
    order = np.append(model.effects.places, model.effects.group_places)
    np.testing.assert_allclose(model.effect_errors(), np.sqrt(posterior.diagonal())[order])
