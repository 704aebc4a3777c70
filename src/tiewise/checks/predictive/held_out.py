"""Joining a wave that a fit has not seen to the fit's own actors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.checks.compared_part import ComparedPart
from tiewise.errors import DataError, listing
from tiewise.model.behaviour import require_modelled_ties
from tiewise.model.protocol import Model
from tiewise.network import Couples, Network


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One relation at the held-out wave, in the positions of the fit's roster."""

    compared: ComparedPart
    """The fit's last wave, and those of its actors who are also in the held-out one."""
    ties: Couples
    unknown: Couples
    """Not observed, or not possible, at either of the two waves."""

    def known(self, couples: Couples) -> Couples:
        return self.compared.inside(couples) - self.unknown

    @property
    def size(self) -> int:
        """The number of known couples."""
        return self.compared.couples - len(self.unknown)


def later_wave(model: Model, held_out: Network, wave: int | str | None) -> tuple[int, int]:
    """The position in `held_out` of the wave to predict, and its number of steps after the fit's last."""
    require_modelled_ties(model, "score")
    names, last = [str(name) for name in held_out.wave_names], str(model.network.wave_names[-1])
    # A single file is read as wave 1, whatever it follows.
    first = names.index(last) + 1 if last in names and len(names) > 1 else 0
    later = names[first:]
    if not later:
        raise DataError(
            f"The held-out data have no wave after {last}, the last that the fit used. "
            "Fit to the earlier waves alone, with select(waves=...)."
        )
    if wave is not None and str(wave) not in later:
        raise DataError(f"Wave {wave!r} is not among the held-out waves, which are {listing(later)}.")
    step = 0 if wave is None else later.index(str(wave))
    return first + step, step + 1


def joined(model: Model, relation: int, held_out: Network, wave: int) -> HeldOut:
    """The held-out ties that answer to one of the model's relations. Actors join by id."""
    network = model.network
    if held_out.two_mode != network.two_mode:
        raise DataError("Of the fit's data and the held-out data, only one has two modes. Read both alike.")
    if held_out.directed != network.directed:
        raise DataError(
            f"The fit has {'' if network.directed else 'un'}directed ties and the held-out data do not. "
            "Read both with the same directed=, or use undirected() on both."
        )
    theirs = _matching_relation(network, relation, held_out)
    held_out.require_unambiguous([theirs])
    position = pd.Index(network.ids).get_indexer(list(held_out.ids))
    if network.mode is not None:
        swapped = np.flatnonzero((position >= 0) & (network.mode[position] != held_out.mode))
        if who := [held_out.ids[k] for k in swapped]:
            raise DataError(
                f"In the held-out data, {listing(who, 3)} would be of the other mode. Read both alike."
            )
    actors = np.zeros(len(network.ids), bool)
    actors[position[(position >= 0) & ~held_out.absent[wave]]] = True
    compared = ComparedPart(network, len(network.wave_names) - 1, relation, actors & ~network.absent[-1])
    if not compared.size:
        raise DataError(
            f"The held-out wave has no two actors of the fit. Its ids are {listing(held_out.ids, 3)}; "
            f"the fit's are {listing(network.ids, 3)}."
        )

    def moved(couples: Couples) -> Couples:
        ours = Couples(position[couples.source], position[couples.target])
        ours = compared.inside(ours[(ours.source >= 0) & (ours.target >= 0)])
        return ours if network.directed else ours.ascending()

    ties = moved(held_out.tie_couples(wave, theirs))
    _refuse_fitted_wave(compared, held_out.wave_names[wave], ties)
    unknown = moved(held_out.unobserved_couples(wave, theirs) | held_out.structural_couples(wave, theirs))
    unknown |= compared.unknown(compared.wave)
    return HeldOut(compared, ties - unknown, unknown)


def _matching_relation(network: Network, relation: int, held_out: Network) -> int:
    name = network.relation_names[relation]
    if name in held_out.relation_names:
        return held_out.relation_names.index(name)
    if len(network.relation_names) == len(held_out.relation_names) == 1:
        return 0
    raise DataError(
        f"The held-out data have no relation {name!r}, only {listing(held_out.relation_names)}. "
        "Choose one with select(relation=...)."
    )


def _refuse_fitted_wave(compared: ComparedPart, name: int | str, ties: Couples) -> None:
    names = compared.network.wave_names
    if name in names:
        fitted = compared.inside(compared.network.tie_couples(names.index(name), compared.relation))
        if len(fitted) == len(ties) == len(fitted & ties):
            raise DataError(f"Wave {name} is not held out: the fit used it. Give a later wave.")
