"""`bd`: bounds on the number of ties that each actor sends and receives.

The moves must reach every allowed network. Where only the senders of directed ties are bounded, each sender
is on its own, and toggles and rewiring suffice. Under upper bounds alone, toggles lead to the empty network
and back. Otherwise a change may have to be passed along from actor to actor, as `engine.trails` does.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing
from tiewise.formula import Call
from tiewise.model.observed import stacked
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.bounds import Bounds, Range
from tiewise.pstar.constraints.protocol import Constraint, Moves, log_binomial
from tiewise.terms.context import Context
from tiewise.terms.layers import Base
from tiewise.terms.nodes import Nodes

_WORDS = {
    "minout": "at least {} ties from each actor",
    "maxout": "at most {} ties from each actor",
    "minin": "at least {} ties to each actor",
    "maxin": "at most {} ties to each actor",
}
_REWIRING, TRAILS = 0.3, 0.3
"""Shares of the steps. An actor at a bound can trade one tie for another only by these. Not tuned."""


class BoundedDegrees(Constraint):
    name, usage = "bd", "bd(maxout=5)"
    bounds: Bounds

    def __init__(self, call: Call, nodes: Nodes) -> None:
        self.nodes, self._call = nodes, call
        given, directed = call.keywords, nodes.network.directed
        valid = (
            key in _WORDS and isinstance(limit, int | str) and not isinstance(limit, bool)
            for key, limit in given.items()
        )
        if call.arguments or not given or not all(valid):
            raise call.span.error(
                "bd takes maxout, minout, maxin and minin: each a whole number, or a column of them, "
                'as in bd(maxout="limit").'
            )
        if not directed and given.keys() & {"minin", "maxin"}:
            raise call.span.error(
                "maxin and minin need directed ties. On undirected ties, maxout and minout bound the degree."
            )
        sent = _read_range(call, nodes, "minout", "maxout")
        received = _read_range(call, nodes, "minin", "maxin") if directed else sent
        self.bounds = Bounds(sent, received, directed)
        self.words = listing(words.format(given[key]) for key, words in _WORDS.items() if key in given)
        self.on_out_degrees = directed and not self.bounds.on_receivers
        fixed = [end.has_minimum and np.array_equal(end.least, end.most) for end in (sent, received)]
        self.single_toggles = not any(fixed)
        if all(fixed):
            raise call.span.error(
                "These bounds fix every degree, so the chains would hardly move. "
                'Widen one of them, or use constraints="degrees".'
            )

    def for_earlier_waves(self) -> Constraint | None:
        limit = {key: value for key, value in self._call.keywords.items() if key == "maxout"}
        return BoundedDegrees(replace(self._call, keywords=limit), self.nodes) if limit else None

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        bounds = self.bounds
        # The second end of undirected ties repeats the first, so it is never the one reported.
        ends = zip(
            ("out", "in"), bounds.degrees(ties), bounds.room(ties), bounds.degrees(unobserved), strict=True
        )
        for end, degrees, room, unknown in ends:
            if (over := room.more < 0).any():
                raise DataError(
                    f"Some actors have more ties than max{end} allows: {self._degrees_of(over, degrees)}. "
                    "Raise it, or correct the data."
                )
            if (under := room.fewer + unknown < 0).any():
                raise DataError(
                    f"Some actors have fewer ties than min{end} asks: {self._degrees_of(under, degrees)}. "
                    "Only ties among the actors who take part in a wave or transition count. Lower it, "
                    "give a column with a bound for each actor, or correct the data."
                )
        if self._passes_on and len(unobserved & space.doubtful):
            raise DataError(
                f"Some ties were unobserved at two waves in a row, so they are left out of the model, but "
                f"they would count toward {self.words}. Remove those who missed both waves from the data, "
                "or use bd(maxout=) alone."
            )
        if all((room.fewer >= 0).all() for room in bounds.room(ties)):
            return ties
        return stacked([ties, self._fewest_to_add(ties, unobserved)])

    def _degrees_of(self, among: Bools, degrees: Ints) -> str:
        nodes, network = self.nodes, self.nodes.network
        return listing(
            f"{network.ids[nodes.actor[node]]} has {degrees[node]} at wave "
            f"{network.wave_names[nodes.wave[node]]}"
            for node in np.flatnonzero(among)
        )

    def _fewest_to_add(self, ties: Couples, unobserved: Couples) -> Couples:
        """The fewest unobserved couples that bring every actor within its bounds: an integer program."""
        from scipy.optimize import milp
        from scipy.sparse import csr_array

        (sending, receiving), size = self.bounds.room(ties), self.nodes.nodes
        useful = unobserved[(sending.fewer[unobserved.source] < 0) | (receiving.fewer[unobserved.target] < 0)]
        ones, columns = np.ones(len(useful)), np.arange(len(useful))
        sends, receives = (
            csr_array((ones, (end, columns)), shape=(size, len(useful)))
            for end in (useful.source, useful.target)
        )
        if not self.bounds.directed:
            sends = receives = sends + receives
        limits = [(sends, -sending.fewer, sending.more), (receives, -receiving.fewer, receiving.more)]
        found = milp(ones, integrality=ones, bounds=(0, 1), constraints=limits)
        if not found.success:
            raise DataError(
                f"No choice of the unobserved ties gives {self.words}. Widen the bounds, or correct the data."
            )
        return useful[found.x > 0.5]

    @property
    def _passes_on(self) -> bool:
        """Whether what one actor must or cannot do limits what the others can, beyond a shared maximum."""
        return self.bounds.on_receivers if self.bounds.directed else self.bounds.has_minimum

    def moves(self, dyad: float) -> Moves:
        trail = TRAILS if self._passes_on else 0.0
        if not self.single_toggles:
            return Moves(rewire=1.0, trail=1.0 if self._passes_on else 0.0)
        rewire = _REWIRING * (1 - dyad) if self.bounds.directed else 0.0
        return Moves(single=1 - dyad - rewire, dyad=dyad, rewire=rewire, trail=trail)

    def blocked(self, ties: Couples, couples: Couples) -> Bools:
        if not self.single_toggles:
            return np.zeros(len(couples), bool)
        return self.bounds.blocked(ties, couples)

    def hides_room(self, space: SampleSpace, base: Base) -> bool:
        bounds = self.bounds
        sent, received = bounds.degrees(space.hidden(base))
        if self._passes_on and received[bounds.received.limited].any():
            return True
        # A sender whose ties are all unobserved has no observed couple to block.
        free = space.free_partners(base)[0]
        return bool(np.any((bounds.sent.least > 0) & (sent > 0) & (sent < free)))

    def log_size(self, space: SampleSpace, base: Base, ties: Couples, conditional: bool) -> float | None:
        """With one end bounded, each node chooses k of its open couples, for any k within its range."""
        bounds = self.bounds
        if not bounds.directed or (bounds.on_senders and bounds.on_receivers):
            return None
        end = 1 if bounds.on_receivers else 0
        frozen, hidden = space.frozen(base), space.hidden(base)
        if conditional:
            open_couples, room = bounds.degrees(hidden)[end], bounds.room(ties - hidden)[end]
        else:
            open_couples = space.free_partners(base)[end]
            room = bounds.room(ties & frozen)[end]
        k = np.arange(min(room.more.max(), open_couples.max()) + 1.0)[:, None]
        ways = np.where((k >= -room.fewer) & (k <= room.more), log_binomial(open_couples, k), -np.inf)
        return float(np.logaddexp.reduce(ways).sum())


def _read_range(call: Call, nodes: Nodes, lower: str, upper: str) -> Range:
    least, most = _read_limit(call, nodes, lower, 0), _read_limit(call, nodes, upper, nodes.nodes)
    if np.any(least > most):
        raise call.span.error(f"{lower} is above {upper}, which no network can meet.")
    return Range(least, most)


def _read_limit(call: Call, nodes: Nodes, key: str, default: int) -> Ints:
    limit = call.keywords.get(key, default)
    if isinstance(limit, str):
        values = Context(nodes, (), 0, call.span).numbers(limit)[0]
    else:
        values = np.full(nodes.nodes, limit, float)
    if np.any((values < 0) | (values % 1 != 0)):
        raise call.span.error("Each limit must be a whole number, 0 or more.")
    return np.minimum(values, nodes.nodes).astype(int)
