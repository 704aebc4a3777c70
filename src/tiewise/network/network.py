"""One roster with any number of waves, relations and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.network import ambiguity, conversion, extension, selection, symmetry
from tiewise.network.couples import Couples
from tiewise.network.parts import EVERY, Attribute, TieTable


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Immutable, sparse network data. Make one with `tiewise.read` or `tiewise.example`.

    The methods that models use take positions in `actors`, `waves` and `relations`.
    """

    ids: tuple[str, ...]
    wave_names: tuple[int | str, ...]
    relation_names: tuple[str, ...]
    directed: bool
    tie_table: TieTable
    """Observed ties, between present actors of one group."""
    missing: TieTable
    """Couples that were not observed."""
    impossible: TieTable
    """Couples that cannot have a tie, beyond those that `absent` and `group` rule out."""
    absent: Bools
    """Waves by actors."""
    group: Ints
    """Each actor's position in `group_names`; all 0 without groups."""
    group_names: tuple[str, ...] = ()
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    covariates: Mapping[str, TieTable] = field(default_factory=dict)
    group_column: str = ""
    """The attribute that the groups came from."""
    direction_doubt: str = ""
    """Why the ties may be undirected, when nobody has said."""
    group_doubt: str = ""
    """The column that may hold groups, when nobody has said."""
    values_chosen: bool = False
    """Whether the user has said which values are ties."""
    notes: tuple[str, ...] = ()
    """What reading found, assumed and dropped."""
    origin: str = ""
    """The Python that makes these data again, where there is any."""
    citation: str = ""
    fixed: TieTable = field(default_factory=lambda: TieTable.joined([]))
    """Those of the ties that could not be otherwise. No model explains them, but every model sees them."""

    def __repr__(self) -> str:
        from tiewise.network.description import headline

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
        min_value: float | None = None,
        max_value: float | None = None,
    ) -> "Network":
        """Take a part of the data.

        Args:
            relation: The relations to keep; the others stay at hand as dyadic covariates.
            waves: The waves to keep, by name.
            group: The groups whose actors to keep.
            min_value: The lowest value that counts as a tie.
            max_value: The highest value that counts as a tie.
        """
        chosen = selection.select(self, relation, waves, group, min_value, max_value)
        asked = {"relation": relation, "waves": waves, "group": group}
        asked_values = {"min_value": min_value, "max_value": max_value}
        given = [
            f"{name}={np.asarray(value).tolist()!r}"
            for name, value in (asked | asked_values).items()
            if value is not None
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
        """One wave and relation as a DataFrame labelled by id, or as a SciPy array. NaN is unobserved."""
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
        """These data with other ties at some (wave, relation). Unobserved and fixed couples stay so."""
        return extension.with_ties(self, drawn)

    def require_unambiguous(self, relations: list[int]) -> None:
        """Refuse a model while direction, groups or the meaning of these relations' values is unsettled."""
        if questions := ambiguity.open_questions(self, relations):
            raise DataError("\n".join(questions))

    def tie_couples(self, wave: int, relation: int = 0) -> Couples:
        return self.tie_table.couples_at(wave, relation)

    def unobserved_couples(self, wave: int, relation: int = 0) -> Couples:
        """Couples that could have a tie, but whose state is not known."""
        return self.missing.couples_at(wave, relation)

    def impossible_couples(self, wave: int, relation: int = 0) -> Couples:
        """Structural zeros between present actors of one group."""
        return self.impossible.couples_at(wave, relation)

    def fixed_couples(self, wave: int, relation: int = 0) -> Couples:
        """Structural ones, which are among the `tie_couples`."""
        return self.fixed.couples_at(wave, relation)

    def structural_couples(self, wave: int, relation: int = 0) -> Couples:
        """The impossible couples and the fixed ties: those that are not left to chance."""
        return self.impossible_couples(wave, relation) | self.fixed_couples(wave, relation)

    def allows(self, table: TieTable) -> Bools:
        """Which rows join two actors who are present at the row's wave and in one group."""
        away = self.absent[table.wave, table.source] | self.absent[table.wave, table.target]
        return np.asarray(~away & (self.group[table.source] == self.group[table.target]))

    @property
    def has_changing_predictors(self) -> bool:
        attributes = (attribute.changes for attribute in self.attributes.values())
        return any(attributes) or any(map(self.covariate_changes, self.covariates))

    def covariate_changes(self, name: str) -> bool:
        """Whether a dyadic covariate differs between waves, for some two actors who are present at both."""
        table = self.covariates[name]
        table = table[(table.wave != EVERY) & (table.value != 0)]
        for wave in range(1, len(self.wave_names)):
            away = self.absent[wave - 1] | self.absent[wave]
            both = table[~away[table.source] & ~away[table.target]]
            before, now = (both.at(each).distinct() for each in (wave - 1, wave))
            alike = np.array_equal(before.couples.keys, now.couples.keys)
            if not (alike and np.array_equal(before.value, now.value, equal_nan=True)):
                return True
        return False

    def attribute(self, name: str) -> Attribute:
        if name not in self.attributes:
            known = listing(self.attributes, 20) or "none; give a table of actors with nodes="
            raise DataError(
                f"No attribute {name!r}.{suggestion(name, self.attributes)} The data have {known}."
            )
        if problem := self.attributes[name].problem:
            raise DataError(problem)
        return self.attributes[name]

    def _made_by(self, call: str) -> "Network":
        return replace(self, origin=self.origin and f"{self.origin}.{call}")
