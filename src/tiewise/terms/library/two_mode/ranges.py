"""The range of a numeric attribute among each actor's neighbours in the other mode."""

from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.library.neighbours import range_count
from tiewise.terms.library.two_mode.sides import SIDES, Side


def _register(side: Side) -> None:
    def spread(context: Context, attr: AttributeName, *, lag: int | None = None) -> Count:
        """The sum over the actors of {mode} of an attribute's range among their neighbours in {other}."""
        values, name, words = context.of_mode(side.other.mode).numbers(attr, lag)
        label = f"Range of {words} among the neighbours of actors of {side.words}"
        name = f"{side.prefix}covrange.{name}"
        return range_count(context, name, label, values, (True, True), side.members(context))

    side.register('{b}covrange("age")', spread, "nodecovrange")


for _side in SIDES:
    _register(_side)
