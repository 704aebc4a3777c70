"""The Network that users hold. Its fields are in `data`, and each operation has a module of its own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.errors import DataError
from tiewise.network import ambiguity, conversion, extension, selection, symmetry
from tiewise.network.couples import Couples
from tiewise.network.data import NetworkData
from tiewise.network.description import Description, description_of, headline


@dataclass(frozen=True, eq=False, repr=False)
class Network(NetworkData):
    """Immutable, sparse network data. Make one with `tiewise.read` or `tiewise.example`.

    The methods that models use take positions in `actors`, `waves` and `relations`.
    """

    def __repr__(self) -> str:
        return f"<Network: {headline(self)}>"

    @property
    def actors(self) -> list[str]:
        """The ids on the roster."""
        return list(self.ids)

    @property
    def waves(self) -> list[int | str]:
        """The waves' names, earliest first."""
        return list(self.wave_names)

    @property
    def relations(self) -> list[str]:
        """The relations' names."""
        return list(self.relation_names)

    @property
    def ties(self) -> pd.DataFrame:
        """A row per tie, with `source`, `target`, `wave`, `relation` and `value`."""
        return conversion.couple_frame(self, self.tie_table)

    @property
    def nodes(self) -> pd.DataFrame:
        """A row per actor, with `id` and the attributes; one that changes has a column per wave."""
        return conversion.node_frame(self)

    def select(
        self,
        *,
        relation: str | Sequence[str] | None = None,
        waves: int | str | Sequence[int | str] | None = None,
        group: int | str | Sequence[int | str] | None = None,
        actors: str | Sequence[str | int] | None = None,
        min_value: float | None = None,
        max_value: float | None = None,
    ) -> "Network":
        """Take a part of the data.

        Args:
            relation: The relations to keep; the others stay at hand as dyadic covariates.
            waves: The waves to keep, by name.
            group: The groups whose actors to keep.
            actors: The actors to keep: their ids, or a condition as in R, such as `age < 15 & !is.na(sex)`.
            min_value: The lowest value that counts as a tie.
            max_value: The highest value that counts as a tie.
        """
        if isinstance(actors, Iterable) and not isinstance(actors, str):
            actors = list(actors)
        chosen = selection.select(self, relation, waves, group, actors, min_value, max_value)
        asked = {
            "relation": relation,
            "waves": waves,
            "group": group,
            "actors": actors,
            "min_value": min_value,
            "max_value": max_value,
        }
        given = [
            f"{name}={np.asarray(value).tolist()!r}" for name, value in asked.items() if value is not None
        ]
        return chosen._made_by(f"select({', '.join(given)})") if given else self

    def undirected(self, rule: Literal["either", "both"] = "either") -> "Network":
        """Join two actors when either names the other, or only when both do.

        Under "either" a pair keeps the value farther from 0, and under "both" the nearer one.
        Dyadic covariates follow the same rule. A pair is unobserved if an unobserved tie could decide it.
        """
        return symmetry.undirected(self, rule)._made_by(f"undirected({rule!r})")

    def to_matrix(
        self, *, wave: int | str | None = None, relation: str | None = None, sparse: bool = False
    ) -> Any:
        """One wave and relation as a DataFrame labelled by id, or as a SciPy array. NaN is unobserved.

        Two-mode data have a row for each actor of the first mode, and a column for each of the second.
        """
        return conversion.to_matrix(self, wave, relation, sparse)

    def to_networkx(self, *, wave: int | str | None = None, relation: str | None = None) -> Any:
        """One wave and relation as a graph of the actors present, with attributes, and values as `weight`."""
        return conversion.to_networkx(self, wave, relation)

    def with_attribute(self, name: str, values: Any) -> "Network":
        """These data with an attribute added or replaced.

        `values` is a dict or Series by actor id, or an array in the order of `actors`, with a row
        per wave if it changes.
        """
        return extension.with_attribute(self, name, values)

    def with_waves(self, names: Sequence[int | str]) -> "Network":
        """These data with empty waves added, which carry the last wave's actors and predictors forward."""
        return extension.with_waves(self, names)

    def with_ties(self, drawn: Mapping[tuple[int, int], Couples]) -> "Network":
        """These data with other ties at some (wave, relation). Unobserved pairs and fixed ties stay so."""
        return extension.with_ties(self, drawn)

    def require_unambiguous(self, relations: list[int]) -> None:
        """Refuse a model while direction, groups or the meaning of these relations' values is unsettled."""
        if questions := ambiguity.open_questions(self, relations):
            raise DataError("\n".join(questions))

    def require_one_mode(self, what: str, instead: str = "ergm or tergm, with b1 and b2 terms") -> None:
        """Refuse two-mode data, for a model or check that needs ties among one set of actors."""
        if self.two_mode:
            raise DataError(
                f"{what} needs ties among one set of actors, and these data have two modes. Use {instead}."
            )

    def _made_by(self, call: str) -> "Network":
        return replace(self, origin=f"{self.origin}.{call}" if self.origin else "")


def describe(network: Network) -> Description:
    """Count the actors, ties and changes in the data, and say what reading found and dropped.

    Args:
        network: The data.
    """
    if not isinstance(network, Network):
        raise DataError(f"describe takes the result of tiewise.read, not a {type(network).__name__}.")
    return description_of(network)
