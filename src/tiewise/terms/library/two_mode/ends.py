"""Terms of the tie's end in one mode. None of them depends on other ties."""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.terms.context import AttributeName, Context
from tiewise.terms.count import Count
from tiewise.terms.levels import Levels, Positions, chosen, columns, reference_words, without
from tiewise.terms.library.attributes import _ends
from tiewise.terms.library.two_mode.sides import SIDES, Side


def _register(side: Side) -> None:
    who = side.words.capitalize()

    def at_end(
        context: Context, names: list[str], labels: list[str], column: Ints | int, value: Floats
    ) -> Count:
        context.limit(len(names))
        return _ends(context, "node", names, labels, np.where(side.members(context), column, -1), value)

    def slope(context: Context, attr: AttributeName, *, lag: int | None = None) -> list[Count]:
        """The sum over ties of a numeric attribute of their end in {mode}."""
        return [
            at_end(context, [f"{side.prefix}cov.{name}"], [f"{who}: {words}"], 0, values)
            for values, name, words in context.of_mode(side.mode).each_of_numbers(attr, lag)
        ]

    def by_level(
        context: Context,
        attr: AttributeName,
        base: Positions = None,
        levels: Levels = -1,
        *,
        lag: int | None = None,
    ) -> Count:
        """For each level but the first, the ties of the actors of {mode} who have it.

        `levels` chooses others, and `base` says which to drop.
        """
        kept = side.kept(context, attr, without(base, levels), lag)
        found = kept.found
        reference = reference_words(found.level_words, [*map(found.levels.index, kept.names)])
        names = [f"{side.prefix}factor.{found.name}.{level}" for level in kept.names]
        labels = [f"{who}: {found.words} is {level}{reference}" for level in kept.words]
        return at_end(context, names, labels, kept.codes, np.ones(context.frame.nodes))

    def by_actor(context: Context, nodes: Levels = -1) -> Count:
        """The ties of each actor of {mode} but the first. `nodes` counts within the mode, or takes ids.

        As in R, a name ends in the actor's position among all, with mode 1 first. The label has the id.
        """
        frame = context.frame
        actors = context.of_mode(side.mode).levels_of("", frame.actor)
        before = len(context.of_mode(0).levels_of("", frame.actor)) if side.mode else 0
        codes = columns(frame.actor, actors, len(frame.network.ids))
        context.distinctions.append(codes)
        ids = [frame.network.ids[actor] for actor in actors]
        kept = chosen(context, ids, nodes)
        reference = reference_words(ids, kept)
        names = [f"{side.prefix}sociality{before + k + 1}" for k in kept]
        labels = [f"{who}: actor is {ids[k]}{reference}" for k in kept]
        return at_end(context, names, labels, columns(codes, kept, len(ids)), np.ones(frame.nodes))

    side.register('{b}cov("age")', slope, "nodecov")
    side.register('{b}factor("kind")', by_level, "nodefactor")
    side.register("{b}sociality", by_actor, "sociality")


for _side in SIDES:
    _register(_side)
