"""Ranges for the nodes' degrees, in the form that the sampler and the estimators read."""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import TiewiseError
from tiewise.network import Couples


@dataclass(frozen=True, eq=False)
class Range:
    """Per node, the least and the most ties that it may have at one end. Each may be left open."""

    least: Ints
    most: Ints
    """The number of nodes stands for no limit."""

    @classmethod
    def open(cls, nodes: int) -> "Range":
        return cls(np.zeros(nodes, np.int64), np.full(nodes, nodes))

    @property
    def has_minimum(self) -> bool:
        return bool(self.least.any())

    @property
    def limited(self) -> Bools:
        return (self.least > 0) | (self.most < len(self.most))


@dataclass(frozen=True, eq=False)
class Room:
    """Per node, how many more ties it may have at one end, and how many fewer."""

    more: Ints
    fewer: Ints

    @property
    def tight(self) -> Bools:
        """The nodes at a bound."""
        return (self.more <= 0) | (self.fewer <= 0)

    def blocks(self, nodes: Ints, present: Bools) -> Bools:
        """Whether it forbids toggling couples that have these nodes at this end."""
        return np.where(present, self.fewer[nodes], self.more[nodes]) <= 0


@dataclass(frozen=True, eq=False)
class Bounds:
    """On undirected ties the two ranges are the same, and hold for the degree."""

    sent: Range
    received: Range
    directed: bool

    @classmethod
    def open(cls, nodes: int, directed: bool) -> "Bounds":
        return cls(Range.open(nodes), Range.open(nodes), directed)

    @property
    def on_senders(self) -> bool:
        return bool(self.sent.limited.any())

    @property
    def on_receivers(self) -> bool:
        return bool(self.received.limited.any())

    @property
    def has_minimum(self) -> bool:
        return self.sent.has_minimum or self.received.has_minimum

    @property
    def same_for_all(self) -> bool:
        return not any(np.ptp(end.least) or np.ptp(end.most) for end in (self.sent, self.received))

    def degrees(self, couples: Couples) -> tuple[Ints, Ints]:
        """Per node, how many of these couples it sends and receives."""
        nodes = len(self.sent.most)
        return couples.sent(nodes, self.directed), couples.reversed().sent(nodes, self.directed)

    def room(self, ties: Couples) -> tuple[Room, Room]:
        """For senders and for receivers."""
        sent, received = self.degrees(ties)
        return (
            Room(self.sent.most - sent, sent - self.sent.least),
            Room(self.received.most - received, received - self.received.least),
        )

    def blocked(self, ties: Couples, couples: Couples) -> Bools:
        """Which couples cannot be toggled alone."""
        (sending, receiving), present = self.room(ties), couples.among(ties)
        return sending.blocks(couples.source, present) | receiving.blocks(couples.target, present)

    def obstacle(self, others: Couples, tie: Couples) -> str:
        """The upper bound, if any, that a stated situation of `others` breaks together with this tie."""
        sending, receiving = self.room(others)
        if sending.fewer[tie.source].min() < 0 or receiving.fewer[tie.target].min() < 0:
            raise TiewiseError(
                "Without the tie from i to j, i or j would be under a lower bound of bd, so the tie has no "
                "log-odds. State a situation in which their other ties meet the bounds."
            )
        sending, receiving = self.room(others | tie)
        if sending.more.min() < 0:
            return "maxout"
        return "maxin" if receiving.more.min() < 0 else ""
