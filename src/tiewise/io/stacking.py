"""Several sheets, matrices or objects as the waves, the relations or the groups of one network."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from tiewise.errors import DataError, listing
from tiewise.io.formats.common import Bundle, Content, Refused
from tiewise.io.grid import Column, Grid
from tiewise.io.headers import columns_named
from tiewise.io.joining.ids import with_ids
from tiewise.io.options import Options
from tiewise.io.parts import names_of
from tiewise.io.raw_ties import RawTies
from tiewise.io.tables.detect import UnknownShape, table_ties
from tiewise.io.waves import chronological
from tiewise.network.names import find

_SAYS_TIME = re.compile(
    r"^\D*$|wave|time|round|period|year|month|week|day|term|phase|welle"  # a word
    r"|(?<![a-z])[twy][\W_]?\d|(?-i:[a-z][TW]\d)"  # T1, net_w2, netT3
    r"|(?<!\d)(?:1[89]|20)\d\d|\d[-./]\d\d?[-./]\d",  # a year or a date
    re.IGNORECASE,
)
"""Names with an order are waves if they say so. Other numbers may count perceivers or classes."""


_TELLING_TIES = 5
"""Two lists with fewer ties than this may share no actor by chance. The number is a judgement."""
_MOST_WAVES_UNASKED = 4
"""A few waves of as few actors are a small example, and not a study of perceptions."""


class AreGroups(DataError):
    """Networks of different actors, which are assembled one by one."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(
            f"{bundle.place.name} holds networks of different actors: {names_of(bundle)}. "
            "Read it with no other table and without groups=False, or choose one with part=."
        )
        self.bundle = bundle


def as_groups_unless_named(bundle: Bundle) -> None:
    """For groups=True: the parts are the groups, unless they have a column `group` of their own."""
    headers = [own.row(0) for _, own in bundle.members if isinstance(own, Grid) and len(own)]
    headers += [own.nodes.header for _, own in bundle.members if isinstance(own, RawTies) and own.nodes]
    if len(bundle.members) > 1 and not any(columns_named(header, "group") for header in headers):
        raise AreGroups(bundle)


def stacked(content: Content, options: Options, notes: list[str], as_waves: bool = True) -> list[RawTies]:
    """Several parts are waves if their names have an order in time, and else relations."""
    if isinstance(content, Refused):
        raise content.error
    if isinstance(content, RawTies):
        return [_with_named_waves(content, options)]
    if not isinstance(content, Bundle):
        return table_ties(content, options)
    names = [name for name, _ in content.members]
    if len(names) == 1:
        return stacked(content.members[0][1], options, notes, as_waves)
    if len(set(names)) < len(names):
        raise DataError(f"{content.place.name} holds several networks with one name: {listing(names)}.")
    if content.kind == "groups":
        raise AreGroups(content)
    members = [_member(name, own, content, options, notes) for name, own in content.members]
    modes = [any(raw.modes is not None for raw in raws) for raws in members]
    if any(modes) and not all(modes):
        name = names[modes.index(True)]
        raise _which_part(content, options, f"{name!r} holds two-mode data, unlike the others", unfit=name)
    counted = content.kind in ("list", "waves") and all(map(str.isdecimal, names))
    if counted and len(options.wave_order) == len(names) and {*map(str, options.wave_order)} != {*names}:
        names = [str(name) for name in options.wave_order]
    kind = _kind(content, names, members, options, as_waves)
    timed = any(raw.wave is not None for raw in chain.from_iterable(members))
    if kind == "relation" and as_waves and not timed and content.kind != "relations":
        notes.append(f"Read {listing(names)} as relations; if some are waves, list them in wave_order=.")
    for name, raws in zip(names, members, strict=True):
        if any(getattr(raw, kind) is not None for raw in raws):
            raise _which_part(content, options, f"{name!r} has {kind}s of its own")
        if timed and any(raw.wave is None and len(raw) for raw in raws):
            raise _which_part(content, options, f"{name!r} has no waves, where another has", unfit=name)
    return [
        replace(raw, **{kind: Column.constant(name, len(raw))})  # type: ignore[arg-type]
        for name, raws in zip(names, members, strict=True)
        for raw in raws
    ]


def _with_named_waves(raw: RawTies, options: Options) -> RawTies:
    """Pajek has relations alone, so waves are stored as relations."""
    names = () if raw.relation is None or raw.wave is not None else raw.relation.texts
    if len(names) > 1 and all(find(name, options.wave_order) is not None for name in names):
        return replace(raw, wave=raw.relation, relation=None)
    return raw


def _member(name: str, own: Content, bundle: Bundle, options: Options, notes: list[str]) -> list[RawTies]:
    try:
        return stacked(own, options, notes)
    except DataError as problem:
        if isinstance(own, Refused) or isinstance(problem, UnknownShape | AreGroups):
            raise _which_part(
                bundle, options, f"{name!r} cannot be read with the others", f" {problem}", name
            ) from None
        raise


def _which_part(bundle: Bundle, options: Options, cause: str, more: str = "", unfit: str = "") -> DataError:
    example = next(name for name, _ in bundle.members if name != unfit)
    advice = f"Choose with part= and a name or a piece of it, as in part={example!r}.{more}"
    if options.holds != "ties":
        advice = "Save the one that is meant in a file of its own."
    return DataError(
        f"{bundle.place.name} holds several things, and {cause}. Its parts are {names_of(bundle)}. {advice}"
    )


def _kind(
    bundle: Bundle, names: list[str], members: list[list[RawTies]], options: Options, as_waves: bool
) -> str:
    """Whether the members are each a `wave` or a `relation`."""
    if bundle.kind == "relations":
        return "relation"
    may_be_waves = as_waves and all(raw.wave is None for raw in chain.from_iterable(members))
    ordered = may_be_waves and chronological(names) is not None
    declared = may_be_waves and all(find(name, options.wave_order) is not None for name in names)
    if declared or (ordered and (bundle.kind == "waves" or all(map(_SAYS_TIME.search, names)))):
        return "wave"
    rosters = _rosters(members)
    if _unlike(rosters, members):
        if bundle.kind == "list":
            raise AreGroups(bundle)
        advice = " If they are groups, say groups=True; if waves, give wave_order=."
        raise _which_part(
            bundle, options, "some share no actor, or have no labels and differ in size", advice
        )
    if not ordered:
        return "relation"
    # A user's own list or folder is one of waves, unless it has a network for each actor: their perceptions.
    perceived = len(names) > _MOST_WAVES_UNASKED and all(len(own) == len(names) for own in rosters)
    if bundle.kind in ("list", "folder") and not perceived:
        return "wave"
    raise DataError(
        f"{bundle.place.name} holds {names_of(bundle)}, whose numbers may count waves or something else, "
        f"such as perceivers. If they are waves, say wave_order={chronological(names)!r}. "
        f"If they are groups, say groups=True. Else choose one, as in part={names[0]!r}."
    )


def _rosters(members: list[list[RawTies]]) -> list[set[str]]:
    """The actors whom each member declares, or else names."""
    named = iter(with_ids(list(chain.from_iterable(members))))
    return [
        {
            actor
            for raw in islice(named, len(raws))
            for actor in raw.actors or chain(raw.source.texts, raw.target.texts)
        }
        for raws in members
    ]


def _unlike(rosters: Sequence[set[str]], members: list[list[RawTies]]) -> bool:
    """Whether some share no actor, or only number their actors and differ in size."""
    declared = [own for own, raws in zip(rosters, members, strict=True) if all(raw.actors for raw in raws)]
    sizes = {len(own) for own in declared if own == {str(k + 1) for k in range(len(own))}}
    telling = declared + [
        own
        for own, raws in zip(rosters, members, strict=True)
        if own not in declared and sum(map(len, raws)) >= _TELLING_TIES
    ]
    return len(sizes) > 1 or any(own.isdisjoint(telling[0]) for own in telling[1:])
