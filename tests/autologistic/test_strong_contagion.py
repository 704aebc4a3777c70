"""A maximum at which the outcomes swing between few actors and many, against a Gibbs sampler."""

import numpy as np
from scipy.special import expit

import tiewise as tw


def _gibbs_statistics(x, coefficients, chains, sweeps):
    random, both, mutual = np.random.default_rng(1), x + x.T, x * x.T
    own = np.column_stack([np.ones(len(x)), x.sum(axis=1), x.sum(axis=0)])
    fields, weights = own @ coefficients[:3], coefficients[3] * both + coefficients[4] * mutual
    y = 1.0 * (random.random((len(x), chains)) < 0.5)
    for i in np.tile(np.arange(len(x)), sweeps):
        y[i] = random.random(chains) < expit(fields[i] + weights[i] @ y)
    return np.column_stack([y.T @ own, np.sum(y * (x @ y), axis=0), np.sum(y * (mutual @ y), axis=0) / 2])


def test_every_seed_finds_it():
    last = tw.example("simulated_pupils").select(waves=3)
    formula = "density + sender + receiver + contagion + reciprocal_contagion"
    fits = [tw.alaam(last, "drinking >= 4", formula, seed=seed, n_jobs=1) for seed in range(4)]
    estimates, errors = (np.array([fit.table[name] for fit in fits]) for name in ("estimate", "std_error"))
    assert np.all(abs(estimates - estimates.mean(axis=0)) < 0.2 * errors)

    drawn = _gibbs_statistics(last.to_matrix().to_numpy(float), estimates.mean(axis=0), 2000, 150)
    covariance = np.linalg.inv(np.cov(drawn.T))
    step = covariance @ (fits[0].model.statistics(last).iloc[0].to_numpy() - drawn.mean(axis=0))
    assert np.all(abs(step) < 0.15 * errors.mean(axis=0))
    np.testing.assert_allclose(errors.mean(axis=0), np.sqrt(np.diag(covariance)), rtol=0.1)


def test_groups_with_their_own_densities_find_one_maximum_too():
    schools = tw.example("simulated_schools").select(waves=3)
    formula = "density + sender + receiver + contagion + reciprocal_contagion"
    one, other = (
        tw.alaam(schools, "smoked", formula, precision=0.1, seed=seed, n_jobs=1).table for seed in (1, 2)
    )
    assert np.all(abs(one["estimate"] - other["estimate"]) < 4 * np.hypot(one["mc_error"], other["mc_error"]))
