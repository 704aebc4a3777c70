"""What checks, reports and `Fit` may ask of a model, whatever its family."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Floats
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.network import Couples, Network

if TYPE_CHECKING:  # it needs Numba, which describing data or showing a saved fit need not wait for
    from tiewise.model.effects import MarginalEffects

Given = Literal["simulated", "observed"]
"""Which earlier waves a simulated wave follows."""


class Model(Protocol):
    """A specification bound to data. Waves, relations and actors are positions in `network`."""

    @property
    def network(self) -> Network: ...

    @property
    def title(self) -> str:
        """The model in words, such as "Temporal ERGM, tapered"."""

    @property
    def modelled_waves(self) -> tuple[int, ...]: ...

    @property
    def modelled_relations(self) -> tuple[int, ...]: ...

    @property
    def temporal(self) -> bool:
        """Whether each modelled wave is conditioned on the wave before it."""

    @property
    def lag(self) -> int | None:
        """How many waves back changing attributes are read, where the fit was told."""

    @property
    def dependent(self) -> bool:
        """Whether the ties of different pairs depend on each other, so that only simulation sums them out."""

    @property
    def observations(self) -> int:
        """The number of observed, modelled couples."""

    def modelled_actors(self, wave: int) -> Bools:
        """Who takes part in a modelled wave."""

    def modelled_couples(self, wave: int, relation: int) -> Couples:
        """Every couple whose tie may vary, observed or not. Refused where they are too many to list."""

    def held_couples(self, wave: int, relation: int) -> Couples:
        """The couples that are not modelled because a tie that they are given was not observed."""

    def describes(self, estimate: Estimate) -> bool:
        """Whether an estimate has this model's coefficients, and arrays of the shapes that it needs."""

    def statistics(self, network: Network) -> pd.DataFrame:
        """The model's own statistics, modelled waves by names, for its data or a draw of `simulate`.

        Earlier waves always come from the model's own data.
        """

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        """Copies of `network` with each modelled wave drawn given the observed or simulated ones before it.

        They keep its absences and unobserved couples. A posterior gives its predictive distribution.
        A Markov chain takes independent draws, or draws `spacing` times as far apart as those.
        """

    def forecast(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Network]:
        """Copies of `network` with `steps` further waves, each drawn given the one before it.

        Each has coefficients of its own, drawn by their errors, and its last observed wave filled in.
        """

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        """For `modelled_couples`: the probability of a tie, knowing no other tie of that wave."""

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        """For `modelled_couples`: the probability of a tie, given all the other observed ties."""

    def forecast_probabilities(
        self, estimate: Estimate, steps: int, relation: int, couples: Couples, n: int, seed: int
    ) -> Floats:
        """Of a tie on these couples, `steps` waves after the last: a mean of probabilities in `n` futures."""

    def marginal_effects(self, estimate: Estimate) -> "MarginalEffects":
        """Average effects on the probability of a tie, as `model.effects` defines them."""

    def likelihood(self, estimate: Estimate, seed: int) -> Likelihood:
        """The log-likelihood at the estimate, or a TiewiseError that says why there is none."""

    def actor_effects(self, estimate: Estimate, level: float) -> pd.DataFrame | None:
        """Columns actor, effect, estimate, std_error, lower, upper; None where the model has none."""


@runtime_checkable
class Constrained(Protocol):
    """A model whose constraints can fix some kinds of pair."""

    @property
    def fixed_kinds(self) -> frozenset[str]:
        """In words, the kinds of pair by which its constraints say what is fixed."""


class WavePrediction(NamedTuple):
    probabilities: Floats
    """For `modelled_couples`."""
    degree_variances: Floats | None
    """Roles by actors: of each one's number of ties on the observed couples, if they came at little cost."""


@runtime_checkable
class PredictsAllWaves(Protocol):
    """A model whose simulations draw every modelled wave at once, so that one run serves them all."""

    def wave_predictions(
        self, estimate: Estimate, relation: int, given_rest: bool, seed: int, degrees: bool = False
    ) -> dict[int, WavePrediction]:
        """By wave, `conditional_probabilities` or `tie_probabilities`. `degrees` asks for their variances."""


@runtime_checkable
class Reworded(Protocol):
    """A model that its family's words may not describe."""

    def reworded(self, cited_as: str, reading: str) -> tuple[str, str]:
        """How a paper names it and how to read its coefficients, given its family's words for those."""


@runtime_checkable
class OwnOutcome(Protocol):
    """A model of something other than which ties there are."""

    def with_random_outcome(self, network: Network, random: np.random.Generator) -> Network:
        """These ties with an arbitrary outcome, which shows how two formulas' statistics are related."""


@runtime_checkable
class Limited(Protocol):
    """A model that can have a limit on each actor's ties."""

    def limited_degrees(
        self, estimate: Estimate, wave: int, relation: int, received: bool = False
    ) -> Floats | None:
        """By actor, the mean and variance of its observed ties given the others'. None with no limit."""
