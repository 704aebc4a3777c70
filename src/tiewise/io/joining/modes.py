"""Data that say that their actors are of two modes, such as people and events."""

from tiewise.io.grid import Column
from tiewise.io.tables.matrices import two_mode
from tiewise.network import Network

_LOGICAL = ({"true", "false"}, {"0", "1"})


def refuse_two_modes(network: Network, place: str) -> None:
    """networkx marks the modes by `bipartite`, igraph by a logical `type`, and a table by `mode`.

    The last two names have other uses, so they count only if no tie stays within a mode.
    """
    ties = network.tie_table
    for name, attribute in network.attributes.items():
        mark = name.casefold()
        if mark not in ("bipartite", "type", "mode"):
            continue
        modes = Column.of(attribute.at(0))
        if len(modes.texts) < 2 or (
            mark == "type" and {text.casefold() for text in modes.texts} not in _LOGICAL
        ):
            continue
        across = (
            len(modes.texts) == 2
            and len(ties)
            and (modes.codes[ties.source] != modes.codes[ties.target]).all()
        )
        if mark == "bipartite" or across:
            raise two_mode(
                place, f"the attribute {name!r} marks the modes (if it means something else, rename it)"
            )
