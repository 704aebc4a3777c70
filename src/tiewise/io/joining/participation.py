"""Who took part in a survey: conditions that say so, and the count of what was taken for non-response."""

import os
import re
from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import listing
from tiewise.io.grid import Column, Place
from tiewise.io.joining.presence import ActorList, unanswered
from tiewise.io.joining.roster import Roster
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.templates import title_of
from tiewise.network import Network
from tiewise.network.conditions import truth_of
from tiewise.network.description import counted


def is_condition(value: object) -> bool:
    """Whether absent= or missing= is an expression, and not the name of a file or sheet."""
    if not isinstance(value, str) or os.path.lexists(value) or re.search(r"\.[A-Za-z]{2,7}$", value):
        return False
    return re.search(r"[=<>!]|%in%|is\.na\(|\{wave\}", value) is not None


def meeting(network: Network, option: str, options: Options) -> Bools:
    """Waves by actors: those for whom the condition of absent= or missing= is true, and not false or NA."""
    if option not in options.conditions:
        return np.zeros(network.absent.shape, bool)
    aliases = {template: title_of(template) for template in options.changing}
    return np.broadcast_to(truth_of(network, options.conditions[option], aliases) == 1, network.absent.shape)


def listed_as_silent(network: Network, options: Options) -> list[ActorList]:
    """Those who meet the condition of missing=."""
    waves, actors = np.nonzero(meeting(network, "missing", options))
    if not len(actors):
        return []
    ids, names = Column.of(network.ids), Column.of(network.wave_names)
    return [ActorList(Place("missing"), ids[actors], names[waves])]


def notes_on_non_response(
    network: Network, raws: Sequence[RawTies], roster: Roster, options: Options
) -> list[str]:
    """What a wide export's empty cells were taken to mean."""
    answered = np.ones((len(roster.relations), *network.absent.shape), bool)
    for table in unanswered(raws, roster, network.mode):
        answered[table.relation, table.wave, table.source] = False
    silent = ~answered.any(axis=0) & ~network.absent
    if not silent.any():
        return []
    titles = [title_of(template) for template in options.changing]
    counts = listing(
        (f"{count:,} at wave {wave}" for wave, count in zip(roster.waves, silent.sum(axis=1), strict=True)),
        12,
    )
    if titles:
        reason = f"who have no answer in the nominations or in {listing(titles)}"
    else:
        reason = "who name nobody (changing= names other answers that would show that they took part)"
    notes = [f"Taken for non-respondents, whose own ties are unobserved, are those {reason}: {counts}."]
    if not network.absent.any() and len(roster.waves) > 1 and (last := int(silent[-1].sum())):
        notes.append(
            f"Nobody is marked as absent, though {counted(last, 'actor')} gave no answer at the last wave. "
            "Ties to those who had left would count as ended. If some had, say who with absent=, as a list "
            'or as a condition such as absent="last_wave < {wave}".'
        )
    return notes
