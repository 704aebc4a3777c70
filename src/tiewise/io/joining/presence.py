"""Who belonged to which group, who was there, and who did not answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column, Place
from tiewise.io.headers import columns_named
from tiewise.io.joining.roster import Roster, other_spellings
from tiewise.io.raw_ties import RawTies
from tiewise.network import Attribute, Network, TieTable
from tiewise.network.limits import require_within
from tiewise.network.names import natural_order
from tiewise.network.parts import EVERY

_TELLING_TIES = 5
"""Two lists with fewer ties than this may share no actor by chance. The number is a judgement."""


@dataclass(frozen=True, eq=False)
class ActorList:
    """Actors, each at one wave or at all."""

    place: Place
    ids: Column
    wave: Column | None = None
    relation: Column | None = None

    def positions(self, roster: Roster) -> TieTable:
        """As rows whose source and target are the actor."""
        actors, size = roster.actors(self.ids, self.place), len(self.ids)
        waves = roster.at_waves(self.wave, self.place, size)
        return TieTable(
            actors, actors, waves, roster.at_relations(self.relation, self.place, size), np.ones(size)
        )


def group_column(name: object, attributes: Mapping[str, Attribute]) -> str:
    if name is None or name is False:
        return ""
    name = "group" if name is True else str(name)
    if not (found := columns_named(list(attributes), name)):
        known = listing(attributes, 20) or "none; give a table of actors with nodes="
        raise DataError(
            f"groups names no attribute: {name!r}.{suggestion(name, attributes)} The data have {known}."
        )
    return list(attributes)[found[0]]


def groups_of(name: str, attributes: Mapping[str, Attribute], ids: list[str]) -> tuple[Ints, tuple[str, ...]]:
    if not name:
        return np.zeros(len(ids), np.int64), ()
    attribute = attributes[name]
    if attribute.changes:
        raise DataError(f"The groups in {name!r} change between waves. Give each actor one group.")
    cells = Column.of(attribute.at(0))
    if "" in cells.texts:
        lacking = listing(ids[k] for k in np.flatnonzero(cells.holds("")))
        raise DataError(f"The group in {name!r} is blank for {lacking}. Give each actor one.")
    if spellings := other_spellings(cells.texts):
        raise DataError(
            f"One group in {name!r} is spelled {listing(map(repr, spellings[0]))}. Spell it one way."
        )
    order = {text: k for k, text in enumerate(natural_order(cells.texts))}
    return np.array([order[text] for text in cells.texts])[cells.codes], tuple(order)


def _position_of(raw: RawTies, roster: Roster) -> tuple[int, int]:
    """The wave and relation of RawTies that have one of each."""
    place, wave, relation = Place(raw.place.name), 0, 0
    if raw.wave is not None:
        wave = int(roster.at_waves(Column.constant(raw.wave.texts[0], 1), place, 1)[0])
    if raw.relation is not None:
        relation = int(roster.at_relations(Column.constant(raw.relation.texts[0], 1), place, 1)[0])
    return wave, relation


def absences(
    raws: Sequence[RawTies], lists: Sequence[ActorList] | None, roster: Roster, given: bool
) -> Bools:
    """Waves by actors: those listed as absent, and those whom a wave's matrices or graphs leave out.

    `given` says that the roster came from a table of actors.
    """
    require_within("actors times waves", len(roster.waves) * len(roster.ids), raws[0].place.name)
    absent, declared = np.zeros((2, len(roster.waves), len(roster.ids)), bool)
    for rows in (actors.positions(roster) for actors in lists or ()):
        absent[rows.wave[rows.wave != EVERY], rows.source[rows.wave != EVERY]] = True
        absent[:, rows.source[rows.wave == EVERY]] = True
    for raw in raws:
        if raw.absent:
            absent[_position_of(raw, roster)[0], [roster.index[actor] for actor in raw.absent]] = True
    graphs = [raw for raw in raws if raw.shape == "graph"]
    # A graph that was built from its ties lacks the friendless, as well as the absent.
    complete = any(len(g.actors or ()) > len(np.union1d(g.source.codes, g.target.codes)) for g in graphs)
    for raw in raws:
        trusted = raw.shape == "graph" and (complete or (lists is None and not given))
        if (raw.shape == "matrix" or trusted) and (raw.wave is None or len(raw.wave.texts) == 1):
            declared[_position_of(raw, roster)[0], roster.declared(raw)] = True
    left_out = declared.any(axis=1, keepdims=True) & ~declared
    _require_shared_actors(declared, raws, roster)
    if graphs and not complete and left_out.any():
        wave, actor = np.argwhere(left_out)[0]
        raise DataError(
            f"The graph of wave {roster.waves[wave]} lacks {roster.ids[actor]!r}, who may have been absent "
            "or had no ties. List who was absent in absent=, or give absent=[] if nobody was."
        )
    return np.asarray(absent | left_out)


def _require_shared_actors(declared: Bools, raws: Sequence[RawTies], roster: Roster) -> None:
    """`declared` is waves by actors."""
    seen = declared.copy()
    for raw in raws:
        one_wave = raw.wave is not None and len(raw.wave.texts) == 1
        if raw.shape == "list" and one_wave and len(raw) >= _TELLING_TIES:
            named = [roster.index.get(text) for text in (*raw.source.texts, *raw.target.texts)]
            seen[_position_of(raw, roster)[0], [actor for actor in named if actor is not None]] = True
    others = seen.any(axis=1, keepdims=True) & ~seen
    for wave in np.flatnonzero((others[1:] | others[:-1]).all(axis=1)):
        first, second = ([roster.ids[k] for k in np.flatnonzero(row)] for row in seen[wave : wave + 2])
        if first and second:
            raise DataError(
                f"The waves {roster.waves[wave]} ({listing(first, 3)}) and {roster.waves[wave + 1]} "
                f"({listing(second, 3)}) share no actor. Use the same ids in both. If they are groups, "
                "say groups=True."
            )


def unanswered(raws: Sequence[RawTies], roster: Roster, mode: Ints | None = None) -> list[TieTable]:
    """The actors whose ties a survey or a matrix does not report, as rows like an ActorList's.

    A `mode` of which nobody answered was not asked.
    """
    tables = []
    several = len(roster.relations) > 1
    for raw in raws:
        answered = raw.answered
        if answered is None and raw.shape == "matrix" and several:
            answered = raw.actors if not raw.positional else None
        if answered is not None:
            silent = np.ones(len(roster.ids), bool)
            silent[[roster.index[actor] for actor in answered if actor in roster.index]] = False
            if mode is not None and not silent.all():
                silent &= np.isin(mode, mode[~silent])
            actors = np.flatnonzero(silent)
            wave, relation = (np.full(len(actors), k) for k in _position_of(raw, roster))
            tables.append(TieTable(actors, actors, wave, relation, np.ones(len(actors))))
    return tables


def couples_from(silent: TieTable, network: Network) -> TieTable:
    """Every couple that starts at one of these actors and stays in the group; with two modes, across them."""
    cell = reached = network.group
    if network.mode is not None:
        cell, reached = 2 * network.group + network.mode, 2 * network.group + 1 - network.mode
    sizes = np.bincount(cell, minlength=reached.max() + 1)
    counts = sizes[reached[silent.source]]
    require_within("listed pairs", int(counts.sum()), "The ties of those who did not answer")
    rows = silent[np.repeat(np.arange(len(silent)), counts)]
    within = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    members = np.argsort(cell, kind="stable")
    targets = members[(np.cumsum(sizes) - sizes)[reached[rows.source]] + within]
    return TieTable(rows.source, targets, rows.wave, rows.relation, rows.value)
