"""Dependence assumptions, and the model that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from tiewise.errors import TiewiseError, listing
from tiewise.network.description import counted
from tiewise.options import check_count
from tiewise.pstar.dependence.analysis import Analysis
from tiewise.pstar.dependence.assumptions import POSITIONS, Assumptions
from tiewise.pstar.dependence.parameters import parameters
from tiewise.report.display import Displayed, frame_sheet
from tiewise.report.sheet import Sheet
from tiewise.terms.shapes import MAX_ACTORS

if TYPE_CHECKING:
    from tiewise.report.plots.style import Plot

MAX_TIES = 6
"""The number of labelled shapes grows too fast to list larger ones."""


@dataclass(frozen=True, eq=False, repr=False)
class DependenceReport(Analysis, Displayed):
    """The result of `dependence`. Print it for its parameters, or pass its `formula` to `tergm`."""

    def plot(self) -> "Plot":
        """Each parameter's configuration and symbol, as in the paper's Figures 2 and 3.

        Where `actors` was given, it is `plot_graph()` instead.
        """
        from tiewise.report.dependence import parameters_plot

        return self.plot_graph() if self.actors else parameters_plot(self.parameters)

    def plot_graph(self, actors: int | None = None) -> "Plot":
        """The directed dependence graph, as in the paper's Figure 1, and its moral graph."""
        from tiewise.report.dependence import graph_plot

        return graph_plot(self.graph(actors))

    @property
    def sheets(self) -> Sequence[Sheet]:
        parents = [tie for name, tie in POSITIONS.items() if name in self.assumptions.parents]
        above = [
            f"{self.assumptions.within.capitalize()} dependence within each time, "
            f"{'with' if self.constant_tie else 'without'} the constant tie assumption",
            f"Parents of i→j at time 2: {listing(parents) + ' at time 1' if parents else 'none'}",
            "Perfect: the parents of each tie variable are joined already"
            if self.perfect
            else "Not perfect from four actors on: the moral graph joins parents that share no actor",
            counted(len(self.parameters), "parameter"),
        ]
        below = ["Labels: 1 at time 1, 2 at time 2, c at both.", f"Formula: {self.formula}"]
        graph = (
            [frame_sheet(self.graph().table, [f"The graph for {self.actors} actors"])] if self.actors else []
        )
        return [frame_sheet(self.table.drop(columns="term"), above, below), *graph]

    @property
    def contents(self) -> Mapping[str, Any]:
        graph = {"graph": self.graph().table} if self.actors else {}
        return {"table": self.table, "formula": self.formula, "perfect": self.perfect, **graph}


def dependence(
    *,
    within: Literal["bernoulli", "dyadic", "markov"] = "markov",
    across: str | Sequence[str] = "complete",
    constant_tie: bool = True,
    max_ties: int = 3,
    max_actors: int = MAX_ACTORS,
    paper_shapes: bool = False,
    actors: int | None = None,
) -> DependenceReport:
    """Derive the parameters of a temporal model from its dependence assumptions.

    Each class of isomorphic cliques of the moral graph with a time-2 tie has one parameter
    (Robins & Pattison 2001, equation 4). Ties are directed.

    Args:
        within: Which possible ties of one time are dependent: none (bernoulli), the two of a dyad (dyadic),
            or any that share an actor (markov).
        across: The parents at time 1 of i→j at time 2: complete (itself and all its neighbours), none,
            bernoulli, dyadic, or some of own, reverse, same_sender, same_receiver, incoming and onward.
        constant_tie: Let a time-1 tie count only if it lasts until time 2.
        max_ties: The most ties in a configuration, up to 6.
        max_actors: The most actors in a configuration, up to 6.
        paper_shapes: Keep only the paper's seven shapes, from the single tie to the cyclic triple.
        actors: Also list the graph for this many actors, and plot it in place of the configurations.
    """
    assumptions = Assumptions.stated(within, across)
    for name, value, least, most in (
        ("max_ties", max_ties, 1, MAX_TIES),
        ("max_actors", max_actors, 2, MAX_ACTORS),
    ):
        check_count(name, value, least)
        if value > most:
            raise TiewiseError(f"{name} can be at most {most}, not {value}.")
    if actors is not None:
        assumptions.graph(actors)
    found = parameters(assumptions, constant_tie, max_ties, max_actors, paper_shapes)
    return DependenceReport(assumptions, constant_tie, max_ties, max_actors, tuple(found), actors)
