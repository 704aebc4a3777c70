"""A stated situation, such as "j>i:c i>k:2", as a network that a model can be asked about."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from tiewise.errors import FormulaError, TiewiseError, listing
from tiewise.formula import Span
from tiewise.model.binding import Binding, bind
from tiewise.network import Couples, Network, TieTable
from tiewise.network.names import position
from tiewise.network.parts import EVERY
from tiewise.terms.context import Context
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

_TIE = re.compile(r"([a-z]\d*)([>→–-])([a-z]\d*)(?::(.+))?")


class StatedTie(NamedTuple):
    source: str
    target: str
    base: Base


def dyad_situations(binding: Binding) -> list[str]:
    """Every state of the focal tie's past and of its reverse."""
    directed, temporal = binding.frame.network.directed, binding.depth > 0
    past = ["", "i>j:1" if directed else "i-j:1"] if temporal else [""]
    reverse = ["j>i:1", "j>i:2", "j>i:c"] if temporal else ["j>i"]
    if not directed:
        return past
    return [f"{own} {other}".strip() for own in past for other in ["", *reverse]]


def stated_ties(binding: Binding, situation: str, relation: int) -> list[StatedTie]:
    """A label that names no relation is of `relation`, and a tie with no label is of the modelled wave."""
    network = binding.frame.network
    span, own = Span(situation, 0, len(situation)), network.relation_names[relation]
    context = Context(binding.frame, network.relation_names, binding.depth, span, relation=own)
    ties = []
    for word in re.findall(r"[^\s,;]+", situation):
        found = _TIE.fullmatch(word)
        if not found or found[1] == found[3] or (found[2] in ">→") != network.directed:
            kind, example = (
                ("a directed", "j>i:c i>k:2") if network.directed else ("an undirected", "i-k:c k-j:2")
            )
            raise TiewiseError(f'{word!r} is not {kind} tie between lettered actors, as in "{example}".')
        try:
            bases = context.labelled(found[4] or "2").bases
        except FormulaError as problem:
            raise TiewiseError(f"{word}: {str(problem).splitlines()[0]}") from None
        ties += [StatedTie(found[1], found[3], base) for base in bases]
    return ties


def is_anonymous(binding: Binding) -> bool:
    """Whether the model treats all actors alike, so that any of them can stand for a letter."""
    frame, network = binding.frame, binding.frame.network
    labelled = {base.name for base in binding.bases}
    bare = replace(
        network,
        ids=tuple(f"{name}'" for name in network.ids),
        attributes={},
        covariates={name: table for name, table in network.covariates.items() if name in labelled},
        group=np.zeros_like(network.group),
        group_names=(),
    )
    try:
        alike = bind(
            Nodes.of(bare, frame.waves, binding.depth), binding.formula, binding.depth, lag=binding.lag
        )
    except TiewiseError:
        return False
    by_wave = np.column_stack([frame.wave[frame.block_first], binding.scale])
    same_in_groups = len(np.unique(by_wave, axis=0)) == len(set(by_wave[:, 0]))
    return (alike.names, alike.labels) == (binding.names, binding.labels) and same_in_groups


def _modes_of(letters: list[str], ties: list[StatedTie], known: dict[str, int]) -> dict[str, int]:
    """A tie joins the modes. Unless the named actors say otherwise, i is of the first."""
    links, modes = [("i", "j"), *((tie.source, tie.target) for tie in ties)], known or {"i": 0}
    for _, (a, b) in product(letters, links):
        for one, other in ((a, b), (b, a)):
            if one in modes and modes.setdefault(other, 1 - modes[one]) == modes[one]:
                raise TiewiseError(
                    f"{a} and {b} would be of one mode, so they cannot have a tie. With two modes, i is of "
                    'the first and j of the second, as in "i-l k-l k-j".'
                )
    if unknown := [letter for letter in letters if letter not in modes]:
        raise TiewiseError(f"It is unclear which mode {listing(unknown)} are of. Give their ids in actors=.")
    return modes


def cast(
    binding: Binding, letters: list[str], ties: list[StatedTie], actors: Mapping[str, str], wave: int
) -> dict[str, int]:
    """An actor for each letter: the one that the user named, else any other of the same group and mode."""
    frame, network = binding.frame, binding.frame.network
    chosen = {letter: position(name, network.ids, "actor") for letter, name in actors.items()}
    if len(set(chosen.values())) < len(chosen):
        raise TiewiseError("actors= gives one actor two letters. Each letter is a different actor.")
    present, blocks = frame.actor[frame.wave == wave], frame.block[frame.wave == wave]
    theirs = blocks[np.isin(present, list(chosen.values()))]
    if len(theirs) < len(chosen) or len(set(theirs)) > 1:
        raise TiewiseError(
            f"{listing(actors.values())} must all be of one group and take part in the model "
            f"at wave {network.wave_names[wave]}."
        )
    block = theirs[0] if chosen else np.bincount(blocks, minlength=1).argmax()
    others = np.setdiff1d(present[blocks == block], list(chosen.values())).tolist()
    unnamed = [letter for letter in letters if letter not in chosen]
    mode, wanted = np.zeros(len(network.ids), int), dict.fromkeys(letters, 0)
    if network.mode is not None:
        mode = network.mode
        wanted = _modes_of(letters, ties, {letter: int(mode[actor]) for letter, actor in chosen.items()})
    for own in (0, 1):
        roles, free = [each for each in unnamed if wanted[each] == own], [k for k in others if mode[k] == own]
        if len(roles) > len(free):
            raise TiewiseError(
                f"The situation has {len(letters)} actors, which is more than the network has."
            )
        chosen |= dict(zip(roles, free, strict=False))
    return chosen


def staged(binding: Binding, ties: list[StatedTie], actors: Mapping[str, int], wave: int) -> Network:
    """The model's actors, attributes and covariates, with no ties but the stated ones."""
    network, nothing = binding.frame.network, TieTable.joined([])

    def table(name: str, relation: int) -> TieTable:
        rows = []
        for source, target, base in ties:
            if base.name == name:
                couple = Couples(np.array([actors[source]]), np.array([actors[target]]))
                rows.append(
                    TieTable.of(couple if network.directed else couple.ascending(), wave - base.lag, relation)
                )
        return TieTable.joined(rows).distinct()

    given = {base.name for base in binding.bases} | {tie.base.name for tie in ties}
    return replace(
        network,
        tie_table=TieTable.joined([table(name, k) for k, name in enumerate(network.relation_names)]),
        missing=nothing,
        impossible=nothing,
        fixed=nothing,
        covariates={
            name: table(name, EVERY) if name in given else old for name, old in network.covariates.items()
        },
    )
