"""What `suggest` may ask of a model, whatever its family."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import pandas as pd

from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.options import check_count
from tiewise.running import chosen_seed

_FEWEST_SIMULATIONS = 100
"""Each score's variance comes from the simulations, and that from 100 is uncertain by a seventh."""


@dataclass(frozen=True, eq=False)
class Suggestions:
    """Score tests of the terms that a model lacks."""

    table: pd.DataFrame
    """Best first: term, sign, statistic, df, p_value (which allows for all the terms) and label."""
    simulations: int
    seed: int
    notes: tuple[str, ...]


@runtime_checkable
class Extensible(Protocol):
    """A model to which any term can be added."""

    def suggestions(
        self, estimate: Estimate, terms: str | Sequence[str] | None, groups_differ: bool, n: int, seed: int
    ) -> Suggestions: ...


def suggest(
    model: object,
    estimate: Estimate,
    terms: str | Sequence[str] | None,
    groups_differ: bool,
    n: int,
    seed: int | None,
) -> Suggestions:
    check_count("n", n, _FEWEST_SIMULATIONS)
    if not isinstance(model, Extensible):
        raise TiewiseError(
            "suggest is for fits by ergm, tergm, saom and alaam. A dyadic regression has no terms of "
            "closure, and its simulations use actor effects that were fitted to the same ties, so they "
            "would hide a missing predictor. Add the predictor and use test or compare, or fit the same "
            "terms with ergm."
        )
    return model.suggestions(estimate, terms, groups_differ, n, chosen_seed(seed))
