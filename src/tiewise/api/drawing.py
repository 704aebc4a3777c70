"""The picture of the data."""

from typing import TYPE_CHECKING

from tiewise.errors import DataError
from tiewise.network import Network

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(network: Network, *, colour: str | None = None, size: str | None = None) -> "Figure":
    """Draw a panel for each group and wave, with the ties that formed and ended marked.

    Args:
        network: The data.
        colour: An attribute that gives each actor a colour and a shape.
        size: A numeric attribute that gives each actor a size; or "indegree", or "degree" if undirected.
    """
    from tiewise.report.plots.network import Drawing, network_plot

    if not isinstance(network, Network):
        raise DataError(f"draw takes the result of tiewise.read, not a {type(network).__name__}.")
    return network_plot(Drawing(network, tuple(range(len(network.relation_names))), colour, size))
