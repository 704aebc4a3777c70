"""The things in a file that holds several: which of them are meant, and the role of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.formats.common import Bundle, Content, Contents, Refused
from tiewise.network.names import find

ROLE_NAMES = {
    **dict.fromkeys(["ties", "edges", "edgelist", "links"], "ties"),
    **dict.fromkeys(["nodes", "actors", "attributes", "vertices", "roster"], "nodes"),
    **{name: name for name in ("missing", "absent", "impossible", "fixed")},
}
PROSE = ("readme", "about", "license", "licence", "notes", "codebook")
_MOST_PARTS_LISTED = 30
"""A message lists every part of a usual workbook or workspace, since the user must choose among them."""


@dataclass
class Sorted:
    ties: Bundle
    roles: dict[str, Content] = field(default_factory=dict)
    """From `nodes` to `fixed`."""
    spare: Contents = field(default_factory=list)
    """What may be dyadic covariates."""


def names_of(bundle: Bundle) -> str:
    names = [*(name for name, _ in bundle.members), *bundle.aside]
    return listing(map(repr, names), _MOST_PARTS_LISTED)


def unwrapped(bundle: Bundle) -> Bundle:
    """What is inside a file, or a list, that holds nothing else."""
    while len(bundle.members) == 1 and isinstance(inner := bundle.members[0][1], Bundle):
        bundle = inner
    return bundle


def part_called(wanted: str, bundle: Bundle) -> tuple[str, Content] | None:
    """By its name, or else by a piece of its name that no other has."""
    for own in dict.fromkeys([bundle, unwrapped(bundle)]):
        names = [name for name, _ in own.members]
        near = [k for k, name in enumerate(names) if wanted.casefold() in name.casefold()]
        if (k := find(wanted, names)) is not None:
            return own.members[k]
        if len(near) == 1 and not wanted.isdecimal():
            return own.members[near[0]]
    return None


def picked(bundle: Bundle, wanted: Sequence[str]) -> Bundle:
    """The parts that the user named, or all if none."""
    if not wanted:
        return unwrapped(bundle)
    members = []
    for name in dict.fromkeys(wanted):
        if (member := part_called(name, bundle)) is None:
            own = unwrapped(bundle)
            if len(own.members) == 1:
                raise DataError(f"{bundle.place.name} holds one thing only. Read it without part=.")
            hint = suggestion(name, [name for name, _ in own.members])
            raise DataError(f"{bundle.place.name} has no part {name!r}.{hint} Its parts are {names_of(own)}.")
        members.append(member)
    return unwrapped(Bundle(bundle.place, members, unwrapped(bundle).kind))


def sorted_by_role(bundle: Bundle, wanted: Sequence[str], wave_order: Sequence[int | str]) -> Sorted:
    """A part whose name is that of a role plays it. Without one called `ties`, the others are the ties."""
    whole = unwrapped(bundle)
    roles: dict[str, Content] = {}
    others: Contents = []
    for name, content in whole.members:
        if role := ROLE_NAMES.get(name.casefold()):
            if role in roles and not (wanted and role == "ties"):
                places = listing([roles[role].place.name, content.place.name])
                raise DataError(f"Each of {places} could hold the {role}. Keep one.")
            roles[role] = content
        elif name.casefold() not in PROSE or len(whole.members) == 1:
            others.append((name, content))
    named = roles.pop("ties", None)
    if named is not None and not wanted:
        return Sorted(unwrapped(Bundle(whole.place, [("", named)])), roles, others)
    if not others and not wanted:
        raise DataError(f"{bundle.place.name} holds no ties. Put them in a file or sheet called `ties`.")
    square = [item for item in others if not (isinstance(item[1], Refused) and item[1].table is not None)]
    if wanted:
        ties = picked(bundle, wanted)
    elif square:  # R's other matrices hold attributes
        aside = tuple(item[0] for item in others if item not in square)
        ties = unwrapped(replace(whole, members=square, aside=aside))
    else:
        ties = replace(whole, members=others)
    # Where wave_order names some of the sheets or matrices, the others are covariates.
    waves = [item for item in ties.members if find(item[0], wave_order) is not None]
    if not waves or (ties.kind == "list" and len(wave_order) == len(ties.members)):
        return Sorted(ties, roles)
    return Sorted(replace(ties, members=waves), roles, [item for item in ties.members if item not in waves])
