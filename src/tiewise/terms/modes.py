"""Which terms suit two-mode networks, and what to say of the others."""

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.network import Network
from tiewise.terms.registry import Definition

_OF_TRIANGLES = {
    *("triangle", "triangles", "localtriangle", "tripercent", "transitiveties", "cyclicalties", "markov"),
    *("esp", "desp", "gwesp", "dgwesp"),
}


def unsuited(definition: Definition, two_mode: bool, network: Network) -> str:
    """Why a term cannot be counted on one mode, or on two; nothing if it can."""
    name = definition.name
    if not two_mode:
        if definition.suits != "two-mode":
            return ""
        if network.mode_doubt:
            network.require_unambiguous([])
        instead = f" For one mode, use {definition.instead}." if definition.instead else ""
        return (
            f"{name} needs two modes, such as people and events, and these data have one. If they have two, "
            f'read them with two_mode=True or mode="column".{instead}'
        )
    if name == "gwdegree":
        return "gwdegree would pool the degrees of two modes. Use gwb1degree and gwb2degree."
    if name in _OF_TRIANGLES:
        return (
            f"{name} rests on triangles, and ties between two modes make none. For closure, use gwb1dsp, "
            "gwb2dsp or cycle(4)."
        )
    if definition.suits == "directed" and network.two_mode:
        return (
            f"{name} needs directed ties among one set of actors, and these data have two modes. Terms such "
            "as b1cov, b2factor, b1star and gwb2degree tell the two ends of a tie apart."
        )
    return ""


def attribute_of(key: str) -> tuple[int | None, str]:
    """The mode, if only one's, and the attribute whose levels `Context.levels` holds under this key."""
    mode = {"b1~": 0, "b2~": 1}.get(key[:3])
    return mode, (key if mode is None else key[3:]).partition(".lag")[0]


def advice_on_blanks(blank: Bools, modes: Ints | None, read: int | None) -> str:
    """A further sentence, if an attribute is blank for a whole mode."""
    for mode in () if modes is None else (0, 1):
        if np.array_equal(blank, modes == mode):
            if read is None:
                return f" It describes only mode {2 - mode}, as b{2 - mode}cov and b{2 - mode}factor expect."
            return f" This term reads it in mode {mode + 1}, where nobody has it."
    return ""
