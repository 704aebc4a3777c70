"""What the checks may ask of a model whose outcome is a behaviour of the actors, whatever its family."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.network import Network


@runtime_checkable
class ModelsBehaviour(Protocol):
    """A `Model` whose `simulate` and `forecast` draw attributes too. It need have no `modelled_relations`."""

    def behaviours(self, network: Network) -> Mapping[str, Floats]:
        """By name, waves by actors: whole numbers in its data or in a draw, with NaN for a blank."""


@runtime_checkable
class OnFixedTies(Protocol):
    """A `Model` of a behaviour alone. It reads the ties of the only relation, `lag` waves back."""

    def counter(self, formula: str) -> Callable[[Network], pd.DataFrame]:
        """As `Model.statistics`, for any formula of its own terms."""

    def outcome_probabilities(self, estimate: Estimate, given_rest: bool, seed: int) -> pd.DataFrame:
        """Columns wave, actor, previous (if temporal), observed and probability."""


def behaviours_of(model: Model, network: Network) -> Mapping[str, Floats]:
    """Empty for a model of ties alone."""
    return model.behaviours(network) if isinstance(model, ModelsBehaviour) else {}


def behaviour_table(model: Model, draws: Sequence[Network]) -> pd.DataFrame:
    """Columns simulation, wave, actor, and one for each behaviour."""
    network, numbers = model.network, range(1, len(draws) + 1)
    places = pd.MultiIndex.from_product([numbers, network.wave_names, network.ids])
    found = [behaviours_of(model, draw) for draw in draws]
    table = pd.DataFrame({name: np.ravel([each[name] for each in found]) for name in found[0]}, places)
    return table.astype("Int64").reset_index(names=["simulation", "wave", "actor"])


def require_modelled_ties(model: Model, what: str) -> None:
    if not model.modelled_relations:
        raise TiewiseError(
            f"{what} is about ties, and this model takes the ties as given. predict gives each actor's "
            "probability of the outcome, and gof checks the fit."
        )
