"""What follows from a set of dependence assumptions: graphs, parameters and a formula."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tiewise.pstar.dependence.assumptions import ACTOR_NAMES, Assumptions, DependenceGraph
from tiewise.pstar.dependence.parameters import Parameter, left_out

_ENOUGH_ACTORS = 4
"""Two parents of one couple involve at most this many actors."""


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    assumptions: Assumptions
    constant_tie: bool
    max_ties: int
    max_actors: int
    parameters: tuple[Parameter, ...]
    actors: int | None

    @property
    def formula(self) -> str:
        return " + ".join(parameter.term for parameter in self.parameters)

    @property
    def table(self) -> pd.DataFrame:
        """By coefficient: the paper's symbol, the ties with their labels, and the term."""
        letters = str.maketrans({">": "→"} | {str(k): name for k, name in enumerate(ACTOR_NAMES)})
        rows = {
            each.name: {
                "symbol": "".join(each.symbol),
                "ties": " ".join(
                    map("{}:{}".format, each.shape.picture().translate(letters).split(), each.labels)
                ),
                "term": each.term,
            }
            for each in self.parameters
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")

    @cached_property
    def perfect(self) -> bool:
        """Whether the moral graph needs no added line, for any number of actors."""
        return self.graph(_ENOUGH_ACTORS).perfect

    @cached_property
    def left_out(self) -> tuple[Parameter, ...]:
        """The cliques that only the added lines make. The paper's equation 4 gives them no parameter."""
        return tuple(left_out(self.assumptions, self.constant_tie, self.max_ties, self.max_actors))

    def graph(self, actors: int | None = None) -> DependenceGraph:
        """The directed dependence graph, by default for the fewest actors that show all of its features."""
        usual = self.actors or (_ENOUGH_ACTORS if self.assumptions.within == "markov" else 2)
        return self.assumptions.graph(usual if actors is None else actors)

    def moral_graph(self, actors: int | None = None) -> DependenceGraph:
        return self.graph(actors).moral
