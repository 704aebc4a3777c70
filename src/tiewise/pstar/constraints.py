"""Limits on the networks that a model can give."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from tiewise.arrays import Ints
from tiewise.errors import DataError, TiewiseError, listing, suggestion
from tiewise.formula import Call, parse
from tiewise.network import Couples
from tiewise.terms.context import Context
from tiewise.terms.nodes import Nodes

_KNOWN = {"bd": "bd(maxout=5)", "edges": "edges", "odegrees": "odegrees"}


@dataclass(frozen=True, eq=False)
class Constraints:
    most: Ints | None = None
    """Per node, the most ties that it may send."""
    fixed: Literal["", "edges", "odegrees"] = ""
    """What stays as observed: the number of ties of each block, or of each sender."""
    words: str = ""

    def __bool__(self) -> bool:
        return bool(self.words)

    def check(self, frame: Nodes, ties: Couples) -> None:
        if self.most is None:
            return
        sent = sent_by_node(frame, ties)
        network = frame.network
        over = [
            f"{network.ids[frame.actor[node]]} has {sent[node]} at wave "
            f"{network.wave_names[frame.wave[node]]}"
            for node in np.flatnonzero(sent > self.most)
        ]
        if over:
            raise DataError(
                f"Some actors have more ties than maxout allows: {listing(over)}. Raise it, or correct the "
                "data."
            )


def sent_by_node(frame: Nodes, ties: Couples) -> Ints:
    return ties.sent(frame.nodes, frame.network.directed)


def read_constraints(text: str | None, frame: Nodes) -> Constraints:
    if text is None or (isinstance(text, str) and not text.strip("~. ")):
        return Constraints()
    if not isinstance(text, str):
        raise TiewiseError(
            f"constraints is text such as {listing(map(repr, _KNOWN.values()))}, not {text!r}."
        )
    given = [call for call in parse(text).calls if call.name != "."]
    calls = {call.name: call for call in given}
    for call in given:
        if calls[name := call.name] is not call:
            raise call.span.error(f"{name} is given twice. Remove one.")
        if name not in _KNOWN or (name != "bd" and (call.arguments or call.keywords)):
            advice = suggestion(name, set(_KNOWN) - {name})
            raise call.span.error(f"The constraints are {listing(_KNOWN.values())}.{advice}")
    if "odegrees" in calls and not frame.network.directed:
        raise calls["odegrees"].span.error("odegrees needs directed ties. Use edges or bd(maxout=).")
    if {"edges", "bd"} <= calls.keys() and not frame.network.directed:
        raise calls["bd"].span.error(
            "On undirected ties, actors at their limit could not trade ties while the number of ties is "
            "fixed, so the chains would miss networks. Keep one of the two constraints."
        )
    most, words = _limits(calls["bd"], frame) if "bd" in calls else (None, "")
    fixed: Literal["", "edges", "odegrees"] = (
        "odegrees" if "odegrees" in calls else "edges" if "edges" in calls else ""
    )
    fixed_words = {"": "", "edges": "a fixed number of ties", "odegrees": "fixed out-degrees"}[fixed]
    return Constraints(most, fixed, listing(filter(None, [words, fixed_words])))


def _limits(call: Call, frame: Nodes) -> tuple[Ints, str]:
    limit = call.keywords.get("maxout")
    if (
        call.arguments
        or len(call.keywords) > 1
        or isinstance(limit, bool)
        or not isinstance(limit, int | str)
    ):
        raise call.span.error(
            'bd takes maxout: a whole number, or a column of them, as in bd(maxout="limit").'
        )
    if isinstance(limit, str):
        most = Context(frame, (), 0, call.span).numbers(limit)[0]
    else:
        most = np.full(frame.nodes, float(limit))
    if np.any((most < 0) | (most % 1 != 0)):
        raise call.span.error("Each limit must be a whole number, 0 or more.")
    return np.minimum(most, frame.nodes).astype(int), f"at most {limit} ties from each actor"
