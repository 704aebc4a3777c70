"""From what the readers found to a Network: the checks that every format shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import DataError, listing
from tiewise.io.grid import Grid
from tiewise.io.joining import direction, modes, outsiders, participation, presence
from tiewise.io.joining.attributes import attributes_of, nodes_within, read_nodes
from tiewise.io.joining.groups import as_groups
from tiewise.io.joining.ids import refuse_formula_errors, with_ids
from tiewise.io.joining.presence import ActorList
from tiewise.io.joining.roster import Roster, ids_in, names_in, waves_in
from tiewise.io.joining.rows import Rows
from tiewise.io.numbers import FIXED, IMPOSSIBLE, UNOBSERVED
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.incidence import note_on_numbers
from tiewise.network import Network, TieTable
from tiewise.network.description import counted
from tiewise.network.limits import require_within
from tiewise.network.measures import separates
from tiewise.network.names import as_text, find
from tiewise.network.selection import with_modes


@dataclass
class Findings:
    """Everything that was read, still by name."""

    ties: list[RawTies]
    listed: bool = False
    """Whether the user put the waves in order."""
    nodes: Grid | None = None
    absent: list[ActorList] | None = None
    missing: Sequence[RawTies | ActorList] = ()
    impossible: list[RawTies] = field(default_factory=list)
    fixed: list[RawTies] = field(default_factory=list)
    covariates: dict[str, list[RawTies]] = field(default_factory=dict)
    relations: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    groups: dict[str, "Findings"] = field(default_factory=dict)
    """In place of all the rest, where one file holds a network for each group."""


def assemble(found: Findings, options: Options) -> Network:
    if found.groups:
        within = replace(options, groups=None) if options.groups is True else options
        network = as_groups({name: assemble(own, within) for name, own in found.groups.items()})
        return replace(network, notes=(*found.notes, *network.notes))
    found = _with_one_kind_of_id(found)
    notes = [*found.notes, *(note for raw in found.ties for note in raw.notes)]
    if found.nodes is None and modes.has_own_numbers(found.ties, options):
        notes.append(note_on_numbers(next(raw.target.cells[0] for raw in found.ties if len(raw))))
        found = _with_each(found, modes.with_targets_apart)
    network, roster = _without_ties(found, options, notes)
    network = replace(network, absent=network.absent | participation.meeting(network, "absent", options))
    found = replace(found, missing=[*found.missing, *participation.listed_as_silent(network, options)])
    if options.outsiders == "drop":
        found = replace(found, ties=outsiders.on_roster(found.ties, roster, notes))
    rows = Rows.of(found.ties, roster, options).spread()
    network = modes.with_found_modes(network, rows, options)
    if not network.two_mode and options.two_mode is None:
        network = replace(network, mode_doubt=modes.mode_doubt(found.ties, rows.table))
    if options.outsiders == "drop":
        rows = outsiders.within_reach(rows, network, notes)
    if options.wide:
        notes += participation.notes_on_non_response(network, found.ties, roster, options)
    loops = rows.table.source == rows.table.target
    if dropped := int((loops & np.isfinite(rows.table.value) & (rows.table.value != 0)).sum()):
        notes.append(f"Dropped {counted(dropped, 'self-tie')}.")
    rows = rows[~loops] if loops.any() else rows
    listed = direction.oriented(rows, network.directed)
    rows = listed.distinct()
    repeats = len(listed.table) - len(rows.table)
    del listed
    if repeats and any(raw.shape != "matrix" for raw in found.ties):
        which = "" if network.directed else ", in either direction"
        notes.append(f"Dropped {counted(repeats, 'repeated row')}{which}.")
    network = _with_states(network, found, rows, options)
    values = np.where(rows.table.value == FIXED, 1.0, rows.table.value)
    rows = replace(rows, table=replace(rows.table, value=values))
    ties = rows[np.isfinite(values) & (values != 0)]
    _check_ties(ties, network)
    network = replace(
        network,
        tie_table=ties.table,
        missing=network.missing[~network.missing.among(ties.table)],
        covariates={
            name: _covariate(raws, roster, network, options) for name, raws in found.covariates.items()
        },
    )
    if options.directed is None and not network.two_mode:
        network = replace(
            network, direction_doubt=direction.direction_doubt(found.ties, ties.table, network.missing)
        )
    for name, attribute in network.attributes.items():
        if options.groups is None and name.casefold() == "group" and separates(network, attribute):
            network = replace(network, group_doubt=name)
    if network.mode is not None:
        network = with_modes(network, network.mode)
    return replace(network, notes=tuple(dict.fromkeys(notes)), blank_doubt=_blank_doubt(found.ties, options))


def _blank_doubt(raws: Sequence[RawTies], options: Options) -> str:
    """The first matrix in which a blank became 0 only because it writes no zeros."""
    guessed = (raw for raw in raws if raw.blank == 0 and raw.value is not None and "" in raw.value.texts)
    return "" if "" in map(as_text, options.codes) else next((raw.place.name for raw in guessed), "")


def _with_one_kind_of_id(found: Findings) -> Findings:
    tables = [
        *found.ties,
        *found.missing,
        *found.impossible,
        *found.fixed,
        *chain(*found.covariates.values()),
    ]
    raws = [table for table in tables if isinstance(table, RawTies)]
    return _with_each(found, dict(zip(raws, with_ids(raws), strict=True)).__getitem__)


def _with_each(found: Findings, changed: Callable[[RawTies], RawTies]) -> Findings:
    return replace(
        found,
        ties=list(map(changed, found.ties)),
        missing=[changed(own) if isinstance(own, RawTies) else own for own in found.missing],
        impossible=list(map(changed, found.impossible)),
        fixed=list(map(changed, found.fixed)),
        covariates={name: list(map(changed, own)) for name, own in found.covariates.items()},
    )


def _without_ties(found: Findings, options: Options, notes: list[str]) -> tuple[Network, Roster]:
    raws = found.ties
    tables = []
    if found.nodes is None:
        ids = ids_in(raws, bool(options.two_mode))
        if any(raw.actors is None for raw in raws):
            notes.append(
                "The actors came from the ties, so any without a tie are left out; list all in nodes=."
            )
    else:
        tables.append(read_nodes(found.nodes, raws, options))
        ids = tables[-1].actors
        notes += tables[-1].table.notes
    refuse_formula_errors(raws, tables[0] if tables else None)
    if not ids:
        raise DataError(f"{raws[0].place.name} has no actors. List them in nodes=.")
    require_within("actors", len(ids), raws[0].place.name)
    waves = waves_in(raws, options, found.listed)
    relations = found.relations or names_in(raws, "relation") or ["tie"]
    roster = Roster(ids, waves, tuple(relations), all(raw.positional for raw in raws))
    if roster.unlabelled and found.nodes is not None and not roster.index.keys() >= set(raws[0].actors or ()):
        notes.append("The matrix has no labels, so its rows were taken in the order of the table of actors.")
    for raw in raws:
        if raw.mentioned is not None:
            roster.actors(*raw.mentioned)
    panel = bool(options.wave_order) or any(raw.wave is not None for raw in raws)
    tables = [nodes for raw in raws for nodes in nodes_within(raw, roster)] + tables
    attributes = attributes_of(tables, roster, panel, options)
    nothing, column = TieTable.joined([]), presence.group_column(options.groups, attributes)
    absent = presence.absences(raws, found.absent, roster, found.nodes is not None)
    group, group_names = presence.groups_of(column, attributes, ids)
    network = Network(
        ids=tuple(ids),
        wave_names=waves,
        relation_names=roster.relations,
        directed=direction.is_directed(raws, options.directed),
        tie_table=nothing,
        missing=nothing,
        impossible=nothing,
        absent=absent,
        group=group,
        group_names=group_names,
        attributes=attributes,
        group_column=column,
    )
    return network, roster


def _with_states(network: Network, found: Findings, rows: Rows, options: Options) -> Network:
    """With the couples that are unobserved, impossible or fixed, listed apart or coded among the ties."""
    roster, values = rows.roster, rows.table.value
    ties = rows[np.isfinite(values) & (values != 0)] if found.missing else None

    def listed(raws: Sequence[RawTies]) -> TieTable:
        table = Rows.of(raws, roster, replace(options, codes={})).spread().table
        return table[np.nan_to_num(table.value) != 0]

    def settled(*tables: TieTable) -> TieTable:
        table = TieTable.joined(list(tables))
        table = table[(table.source != table.target) & network.allows(table)]
        table = (table if network.directed else table.ascending()).distinct()
        return replace(table, value=np.ones(len(table)))

    coded = rows.table[values == IMPOSSIBLE]
    network = replace(network, absent=network.absent | _cut_off(coded, network))
    impossible = settled(coded, listed(found.impossible))
    fixed = settled(rows.table[values == FIXED], listed(found.fixed))
    actors = [part.positions(roster) for part in found.missing if isinstance(part, ActorList)]
    silent = TieTable.joined([*actors, *presence.unanswered(found.ties, roster, network.mode)])
    silent = replace(rows, table=silent, origin=np.arange(len(silent))).spread().table
    unanswered = settled(presence.couples_from(silent[~network.absent[silent.wave, silent.source]], network))
    couples = settled(listed([part for part in found.missing if isinstance(part, RawTies)]))
    if ties is not None:
        # An undirected tie may have been reported by its other end.
        claimed = TieTable.joined([couples, unanswered]) if network.directed else couples
        ties.refuse(
            ties.table.among(claimed) & ~ties.table.among(fixed),
            "is a tie, but is also listed as missing. Remove one of the two.",
        )
    missing = settled(rows.table[np.isnan(values)], couples, unanswered)
    return replace(network, missing=missing[~missing.among(impossible)], impossible=impossible, fixed=fixed)


def _cut_off(impossible: TieTable, network: Network) -> Bools:
    """SIENA marks an absent actor by structural zeros throughout the actor's row and column."""
    waves, actors = network.absent.shape
    ends = np.concatenate(
        [impossible.wave * actors + impossible.source, impossible.wave * actors + impossible.target]
    )
    cut, counts = np.unique(ends, return_counts=True)
    others = actors - (1 if network.mode is None else np.bincount(network.mode)[network.mode[cut % actors]])
    everything = others * len(network.relation_names) * (2 if network.directed else 1)
    absent = np.zeros((waves, actors), bool)
    absent.flat[cut[counts == everything]] = True
    return absent


def _check_ties(ties: Rows, network: Network) -> None:
    table = ties.table
    away = network.absent[table.wave, table.source] | network.absent[table.wave, table.target]
    ties.refuse(
        away,
        "is a tie, but one of the two is listed as absent. Remove the tie or the absence; "
        'outsiders="drop" drops and counts the nominations of those who were absent.',
    )
    crossing = network.group[table.source] != network.group[table.target]
    ties.refuse(
        crossing,
        'is a tie between two groups. Drop and count such ties with outsiders="drop", or read without '
        "groups= and use nodematch.",
    )
    ties.refuse(
        table.among(network.impossible), "is a tie, but is also listed as impossible. Remove one of the two."
    )
    if len(lacking := network.fixed[~network.fixed.among(table)]):
        source, target = network.ids[lacking.source[0]], network.ids[lacking.target[0]]
        raise DataError(
            f"{source!r} to {target!r} is listed as fixed, but is no tie at wave "
            f"{network.wave_names[lacking.wave[0]]}. Add the tie, or give the fixed ties a column `wave`."
        )


def _covariate(raws: list[RawTies], roster: Roster, network: Network, options: Options) -> TieTable:
    for raw in raws:
        whole = raw.shape == "matrix" and not raw.positional and raw.wave is None and not raw.nth
        if whole and (lacking := roster.index.keys() - set(raw.answered or raw.actors or ())):
            raise DataError(
                f"{raw.place.name} has no row for {listing(map(repr, sorted(lacking)))}. "
                "Add a row and a column for each actor."
            )
    given = {
        find(raw.wave.texts[0], roster.waves)
        for raw in raws
        if raw.wave is not None and raw.shape == "matrix"
    }
    # A temporal model never needs the first wave's.
    if given and (skipped := [wave for k, wave in enumerate(roster.waves) if k and k not in given]):
        raise DataError(f"{raws[0].place.name} has no matrix for wave {listing(skipped)}. Give one per wave.")
    with_blanks = [replace(raw, blank=UNOBSERVED, relation=None) for raw in raws]
    rows = Rows.of(with_blanks, roster, replace(options, codes={}))
    rows = direction.oriented(rows[rows.table.source != rows.table.target], network.directed).distinct()
    return rows.table[rows.table.value != 0]
