"""p2 and j2 on Lazega's lawyers beside the same models in NumPyro: `python -m benchmarks.dyadic_numpyro`.

The measure is the worst parameter's effective draws per CPU second, with warm-up and without compilation.
Both have tiewise's default priors. NumPyro runs with centred and with non-centred effects, and the faster of
the two counts.
"""

import argparse
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from benchmarks.harness import peer_package
from tiewise.model.diagnostics import effective_size

numpyro, jax = peer_package("numpyro"), peer_package("jax")
jnp, dist, infer = jax.numpy, numpyro.distributions, numpyro.infer

TARGET = 40
PREDICTORS = {
    "sender": "status",
    "receiver": "status",
    "density": 'nodematch("office") + nodematch("gender") + nodematch("practice")',
    "reciprocity": 'nodematch("office")',
}


def dyad_arrays(network):
    """Each dyad's actors, ties and centred predictors, and the predictors' SDs."""
    first, second = np.triu_indices(len(network.actors), 1)
    nodes, ties = network.nodes, network.to_matrix().to_numpy()
    partner = (nodes["status"] == "partner").to_numpy(float)
    values = nodes[["office", "gender", "practice"]].to_numpy()
    same = (values[first] == values[second]).astype(float)
    sds = np.r_[1, [partner.std(ddof=1)] * 2, same.std(axis=0), 1, same[:, 0].std()]
    return (
        first,
        second,
        ties[first, second],
        ties[second, first],
        partner - partner.mean(),
        same - same.mean(0),
        sds,
    )


def huang_wand():
    """The sender variance, and the residual variance and slope of receiver on sender effects.

    With 2 degrees of freedom and scales of 1, the covariance S has the density |S|^-3 times the product of
    (2 inverse(S)[k, k] + 1)^-2. It is sampled as two SDs and a correlation, with the Jacobian |diag S|.
    """
    sds = numpyro.sample("sds", dist.HalfNormal(1).expand((2,)).mask(False))
    correlation = numpyro.sample("correlation", dist.Uniform(-1, 1))
    variances, unexplained = sds**2, 1 - correlation**2
    log_density = -2 * jnp.log(variances + 2 / unexplained).sum() - 3 * jnp.log(unexplained)
    numpyro.factor("covariance", log_density)
    return variances[0], variances[1] * unexplained, correlation * sds[1] / sds[0]


def model(family, centred, first, second, there, back, partner, same, sds):
    if family == "j2":
        beta = numpyro.sample("beta", dist.StudentT(7, 0, np.r_[[2.5] * 6, 2, 2] / sds))
    else:
        beta = numpyro.sample("beta", dist.Normal(0, 10 / sds))
    sender, rest, slope = huang_wand()
    scales = jnp.sqrt(jnp.array([sender, rest]))[:, None]
    raw = numpyro.sample("raw", dist.Normal(0, scales if centred else 1).expand((2, len(partner))))
    sends, own = raw if centred else raw * scales
    numpyro.deterministic("reported", jnp.r_[beta, sender, rest + slope**2 * sender, slope * sender])
    out, into = sends + beta[1] * partner, own + slope * sends + beta[2] * partner
    shared, rho = beta[0] + same @ beta[3:6], beta[6] + beta[7] * same[:, 0]
    mu, nu = shared + out[first] + into[second], shared + out[second] + into[first]
    a, b, ratio = jnp.exp(mu), jnp.exp(nu), jnp.exp(rho)
    if family == "j2":
        g = 1 + a * b + ratio * (a + b)
        k = 2 * (ratio - 1) * a * b / (g + jnp.sqrt(g**2 - 4 * (ratio - 1) ** 2 * a * b))
        cell = jnp.where(there, a, 1) * jnp.where(back, b, 1) + np.where(there == back, 1, -1) * k
        numpyro.factor("ties", jnp.log(cell / ((1 + a) * (1 + b))).sum())
    else:
        numpyro.factor(
            "ties", (there * mu + back * nu + there * back * rho - jnp.log1p(a + b + a * b * ratio)).sum()
        )


def numpyro_draws(family, centred, network, seed):
    def chain(key):
        kernel = infer.NUTS(
            partial(model, family, centred, *dyad_arrays(network)), init_strategy=infer.init_to_median
        )
        sampler = infer.MCMC(kernel, num_warmup=500, num_samples=1000, progress_bar=False)
        sampler.run(key)
        return sampler.get_samples()["reported"]

    keys = jax.random.split(jax.random.key(seed), 4)
    compiled = jax.jit(chain).lower(keys[0]).compile()
    started = time.process_time()
    draws = np.array([compiled(key) for key in keys])
    return draws, time.process_time() - started


def tiewise_draws(family, network, seed):
    fit = partial(getattr(tw, family), network, **PREDICTORS, n_jobs=1)
    fit(ess=50)
    started = time.process_time()
    draws = fit(seed=seed).estimate.draws
    return draws, time.process_time() - started


def compare(family, seed):
    """tiewise's rate pools five default fits, since one is short."""
    network = tw.example("lazega").select(relation="friendship")
    ours = [tiewise_draws(family, network, seed + k) for k in range(5)]
    seconds = sum(spent for _, spent in ours)
    rate = sum(effective_size(draws).min() for draws, _ in ours) / seconds
    theirs = [numpyro_draws(family, centred, network, seed) for centred in (True, False)]
    rates = [effective_size(draws).min() / spent for draws, spent in theirs]
    mean, peer = np.mean([draws.mean(axis=(0, 1)) for draws, _ in ours], axis=0), theirs[np.argmax(rates)][0]
    return {
        "seconds per fit": seconds / len(ours),
        "tiewise": rate,
        "NumPyro centred": rates[0],
        "NumPyro non-centred": rates[1],
        "ratio": rate / max(rates),
        "worst gap in SDs": np.max(np.abs(mean - peer.mean(axis=(0, 1))) / peer.std(axis=(0, 1))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    numpyro.enable_x64()
    table = pd.DataFrame({family: compare(family, seed) for family in ("j2", "p2")})
    print(table.round(2))
    return int(table.loc["ratio"].min() < TARGET or table.loc["worst gap in SDs"].max() > 0.2)


if __name__ == "__main__":
    sys.exit(main())
