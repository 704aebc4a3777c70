"""What the user asked for, checked against the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.formula import parse
from tiewise.network import Network
from tiewise.options import check_choice

NO_LIMIT = 2**31


@dataclass(frozen=True)
class Specification:
    """The options of `saom` that state the model."""

    formula: str
    behaviour: Mapping[str, str] = field(default_factory=dict)
    pairing: str | None = None
    vary: bool | None = None
    constraints: str | None = None
    turnover: str = "waves"

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Specification":
        return cls(
            **{each.name: options[each.name] for each in fields(cls) if options.get(each.name) is not None}
            | {"formula": options["formula"]}
        )

    @property
    def groups_differ(self) -> bool:
        return self.vary is not False

    def check(self, network: Network) -> None:
        if not isinstance(network, Network):
            raise DataError(f"saom takes the result of tiewise.read, not a {type(network).__name__}.")
        network.require_one_mode("saom")
        if len(network.relation_names) > 1:
            raise DataError(
                f"The data have the relations {listing(network.relation_names)}. Choose one with "
                f'select(relation="{network.relation_names[0]}") (--relation); the others can then enter as '
                "X()."
            )
        network.require_unambiguous([0])
        if len(network.wave_names) < 2:
            raise DataError(
                "An actor-oriented model needs two waves or more. For one wave, use ergm or alaam."
            )
        if not (
            isinstance(self.behaviour, Mapping) and all(isinstance(name, str) for name in self.behaviour)
        ):
            raise TiewiseError(
                "behaviour gives each changing attribute a formula, as in "
                f'{{"alcohol": "linear + quad + avAlt"}}, not {self.behaviour!r}.'
            )
        check_choice("pairing", self.pairing, (None, "confirmation", "forcing"))
        check_choice("turnover", self.turnover, ("waves", "midway"))
        if self.pairing and network.directed:
            raise TiewiseError(
                "pairing is for undirected ties. Leave it out, or take undirected() of the data."
            )
        if not isinstance(self.vary, bool | None):
            raise TiewiseError(f"vary is True or False in an actor-oriented model, not {self.vary!r}.")

    def require_pairing(self, network: Network) -> None:
        if not network.directed and not self.pairing:
            raise TiewiseError(
                'These ties are undirected, so say how two actors come to have one. pairing="confirmation" '
                '(--pairing) needs both to agree. With pairing="forcing", either can impose it.'
            )

    def limits(self, network: Network) -> Ints:
        """Waves by actors: the most ties that each may send."""
        if self.constraints is None:
            return np.full(network.absent.shape, NO_LIMIT)
        call, *others = parse(self.constraints).calls
        most = call.keywords.get("maxout")
        alone = call.name == "bd" and not others and not call.arguments and len(call.keywords) == 1
        if not alone or isinstance(most, bool) or not isinstance(most, int | str):
            raise call.span.error(
                "An actor-oriented model takes one constraint, a nomination limit: bd(maxout=5), or "
                'bd(maxout="limit") for a column of them.'
            )
        if isinstance(most, str) and not network.attribute(most).numeric:
            raise call.span.error(f"{most!r} holds text, and a limit is a number.")
        given = network.attribute(most).values if isinstance(most, str) else most
        limits = np.broadcast_to(
            np.nan_to_num(np.minimum(given, NO_LIMIT), nan=NO_LIMIT), network.absent.shape
        )
        for wave, name in enumerate(network.wave_names):
            sent = network.tie_couples(wave).sent(len(network.ids), network.directed)
            if len(over := np.flatnonzero(sent > limits[wave])):
                raise DataError(
                    f"At wave {name}, these actors sent more ties than {self.constraints} allows, up to "
                    f"{sent[over].max()}: {listing(network.ids[actor] for actor in over)}. Raise the limit, "
                    "or correct the data."
                )
        return limits.astype(np.int64)
