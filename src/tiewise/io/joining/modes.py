"""Whether the actors are of two modes, such as people and events, and who is of which."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, listing, suggestion
from tiewise.io.grid import Column
from tiewise.io.headers import columns_named
from tiewise.io.joining.rows import Rows
from tiewise.io.options import Options
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.incidence import SECOND, numbered_apart
from tiewise.network import Attribute, Network, TieTable

MODE = "mode"
"""The attribute in which a two-mode network shows its modes, unless the data have one of that name."""
_LOGICAL = ({"true", "false"}, {"0", "1"})
_FEWEST_TIES = 3
"""With fewer, or with one source or one target, a list says nothing about modes."""


def has_own_numbers(raws: Sequence[RawTies], options: Options) -> bool:
    """Whether the lists of a two-mode network without a roster number their sources and targets apart."""
    lists = [raw for raw in raws if raw.shape in ("list", "survey") and raw.modes is None]
    if not options.two_mode or options.mode or not lists:
        return False
    sources = [text for raw in lists for text in (*raw.source.texts, *(raw.actors or ()))]
    targets = [text for raw in lists for text in raw.target[:].texts]
    return numbered_apart(sources, targets, lists[0].place.name)


def with_targets_apart(raw: RawTies) -> RawTies:
    if raw.shape not in ("list", "survey") or raw.modes is not None:
        return raw
    texts = [text if text.startswith(SECOND) else SECOND + text for text in raw.target.texts]
    return replace(raw, target=Column.cleaned(raw.target.codes, texts))


def with_found_modes(network: Network, rows: Rows, options: Options) -> Network:
    """With the mode of each actor, if there are two. The roster is not yet in the order of the modes."""
    ties = rows[np.isfinite(rows.table.value) & (rows.table.value != 0)]
    mode = _modes(network, rows, ties.table, options)
    if mode is None:
        return network
    place = rows.raws[0].place.name
    if options.directed:
        raise DataError(
            f"{place} has two modes, and ties between modes have no direction. Read it without "
            "directed=True, or as one set of actors with two_mode=False."
        )
    ties.refuse(
        mode[ties.table.source] == mode[ties.table.target],
        "joins two actors of one mode. Correct the tie or the modes, or read with two_mode=False.",
    )
    arcs = ties.table[np.array([raw.directed is True for raw in rows.raws])[ties.raw_index()]]
    if len(set(mode[arcs.source])) > 1 and not arcs.among(arcs.reversed()).all():
        raise DataError(
            f"{place} has directed ties from each mode to the other, and a two-mode network has no "
            "direction. Keep those of one direction, or read with two_mode=False."
        )
    attributes = dict(network.attributes)
    if not columns_named(list(attributes), MODE):
        attributes[MODE] = Attribute(mode[None] + 1.0)
    return replace(network, mode=mode, directed=False, attributes=attributes)


def _modes(network: Network, rows: Rows, ties: TieTable, options: Options) -> Ints | None:
    if options.mode:
        return _named(network, options.mode, ties)
    if options.two_mode is False:
        return None
    declared = [raw for raw in rows.raws if raw.modes is not None]
    marked = _marked(network, ties)
    if not declared and (marked is not None or not options.two_mode):
        return marked
    claims = np.zeros((2, len(network.ids)), bool)
    for raw in rows.raws:
        if raw.modes is not None:
            claims[raw.modes, rows.roster.declared(raw)] = True
            continue
        source, target = rows.roster.ends_of(raw)
        claims[0, source] = claims[1, target] = True
        listing_nobody = raw.answered or (raw.mentioned[0].texts if raw.mentioned else ())
        claims[0, [rows.roster.index[actor] for actor in listing_nobody if actor in rows.roster.index]] = True
    if marked is not None and not (claims[0] & (marked == 1) | claims[1] & (marked == 0)).any():
        return marked
    advice = 'Give each actor\'s mode in a column of nodes=, and name it with mode="column".'
    faults = {"would be of both modes": claims.all(axis=0), "has no tie to show a mode": ~claims.any(axis=0)}
    for fault, actors in faults.items():
        if actors.any():
            who = listing((repr(network.ids[k]) for k in np.flatnonzero(actors)), 4)
            raise DataError(f"{rows.raws[0].place.name}: each of {who} {fault}. {advice}")
    return np.asarray(claims[1], np.int64)


def modes_in(attribute: Attribute, ties: TieTable) -> Ints | None:
    """The modes that an attribute marks, if it has two values and no blank.

    The first is the lower number, FALSE, or a factor's first level; else that of most ties' sources; else
    that of the first actor.
    """
    cells = Column.of(attribute.at(0))
    if attribute.changes or len(cells.texts) != 2 or "" in cells.texts:
        return None
    mode, texts = cells.codes.astype(np.int64), list(cells.texts)
    if attribute.numeric:
        swapped = float(texts[0]) > float(texts[1])
    elif {text.casefold() for text in texts} in (*_LOGICAL, {"1", "2"}):
        swapped = texts[0].casefold() > texts[1].casefold()
    elif set(texts) <= set(attribute.order):
        swapped = attribute.order.index(texts[0]) > attribute.order.index(texts[1])
    else:
        swapped = 2 * mode[ties.source].sum() > len(ties)
    return 1 - mode if swapped else mode


def _named(network: Network, name: str, ties: TieTable) -> Ints:
    names = list(network.attributes)
    if not (found := columns_named(names, name)):
        known = listing(names, 20) or "none; give a table of actors with nodes="
        raise DataError(f"mode names no attribute: {name!r}.{suggestion(name, names)} The data have {known}.")
    attribute = network.attributes[names[found[0]]]
    if (mode := modes_in(attribute, ties)) is not None:
        return mode
    if attribute.changes:
        raise DataError(f"The modes in {name!r} change between waves. Give each actor one mode.")
    if (blank := attribute.blank(0)).any():
        lacking = listing(network.ids[k] for k in np.flatnonzero(blank))
        raise DataError(f"The mode in {name!r} is blank for {lacking}. Give each actor one.")
    values = listing(map(repr, Column.of(attribute.at(0)).texts))
    raise DataError(
        f"The modes need two values, and {name!r} has {values}. Correct it, or name another column."
    )


def _marked(network: Network, ties: TieTable) -> Ints | None:
    """networkx marks the modes by `bipartite`, igraph by a logical `type`, and a table by `mode`.

    The last two names have other uses, so they count only if no tie stays within a mode.
    """
    for name, attribute in network.attributes.items():
        mark = name.casefold()
        if mark not in ("bipartite", "type", MODE):
            continue
        cells = Column.of(attribute.at(0))
        values = {text.casefold() for text in cells.texts}
        if len(values) < 2 or (mark == "type" and values not in _LOGICAL):
            continue
        across = (
            len(values - {""}) == 2
            and len(ties)
            and (cells.codes[ties.source] != cells.codes[ties.target]).all()
        )
        if mark == "bipartite" or across:
            return _named(network, name, ties)
    return None


def mode_doubt(raws: Sequence[RawTies], rows: TieTable) -> str:
    """Why data that nobody has called two-mode may be so. The rows keep their direction."""
    named = np.isfinite(rows.value) & (rows.value != 0)
    if named.sum() < _FEWEST_TIES or any(raw.shape != "list" or raw.actors is not None for raw in raws):
        return ""
    sources, targets = (np.flatnonzero(np.bincount(end, named)) for end in (rows.source, rows.target))
    apart = min(len(sources), len(targets)) > 1 and not np.isin(sources, targets).any()
    return "No source of a tie is ever a target" if apart else ""
