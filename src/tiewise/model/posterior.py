"""What `priors`, `loo` and `to_arviz` may ask of a Bayesian model, whatever its family."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.priors import Prior


class EffectDraws(NamedTuple):
    """One kind of random effect."""

    values: Floats
    """Chains by draws by owners."""
    owner: str
    """The word for an owner: actor or group."""
    names: list[str]


@runtime_checkable
class Posterior(Protocol):
    """A model whose estimate, if its method is `mcmc`, holds draws from a posterior."""

    @property
    def priors(self) -> Mapping[str, Prior]: ...

    def kept_draws(self, estimate: Estimate) -> Floats:
        """Those of `estimate.draws` whose effects were kept too, which may be fewer."""

    def effect_draws(self, estimate: Estimate) -> Mapping[str, EffectDraws]:
        """At the `kept_draws`, by name. Empty where there are no random effects."""


@runtime_checkable
class PointwisePosterior(Posterior, Protocol):
    """One whose likelihood is a product over dyads."""

    def observed_dyads(self) -> pd.DataFrame:
        """Each with its outcome, sorted alike for any roster, and indexed by its row in `log_likelihoods`."""

    def log_likelihoods(self, estimate: Estimate) -> Iterator[Floats]:
        """Observed dyads by the `kept_draws`, chain after chain, for some of the dyads at a time."""


def as_posterior(model: object, estimate: Estimate, function: str) -> Posterior:
    """The model, or an error that names the user's `function`."""
    if estimate.method != "mcmc" or not isinstance(model, Posterior):
        raise TiewiseError(
            f'{function} takes a posterior: a fit of p2, j2 or b2 with method="mcmc", or of ergm or tergm '
            'with method="bayes".'
        )
    return model


def as_pointwise(model: object, estimate: Estimate, function: str) -> PointwisePosterior:
    posterior = as_posterior(model, estimate, function)
    if not isinstance(posterior, PointwisePosterior):
        raise TiewiseError(
            f"{function} needs each dyad's own likelihood, and this model's dyads are dependent."
        )
    return posterior


def prior_table(model: object, estimate: Estimate) -> pd.DataFrame:
    """By name, each prior as `priors=` takes it."""
    priors = as_posterior(model, estimate, "priors").priors
    return pd.DataFrame({"prior": [str(prior) for prior in priors.values()]}, pd.Index(priors, name="name"))
