"""The pairs at risk of a statistic: those where a tie could change it, whatever its predictor's value.

Under `Form` they are the pairs with no earlier tie, under `Persist` those with one, under `ByWave` those of
one wave, and under `S` those of some actors. A labelled configuration has those whose own tie can bear one
of its labels.
"""

import re
from dataclasses import replace

import numpy as np

from tiewise.errors import listing
from tiewise.model.binding import Binding, with_parts
from tiewise.terms.count import Count
from tiewise.terms.derived import derivations
from tiewise.terms.layers import Base
from tiewise.terms.library.configurations import tie_count
from tiewise.terms.library.interactions import is_product


def bare(count: Count) -> Count:
    """A count of plain ties in this one's place. Its change statistic is 0 for a pair that is not at risk.

    Elsewhere its sign is -1 where the statistic counts the absence of the tie, as under `Diss`.
    """
    return replace(_ties_of(count), scale=count.operator_scale)


def _ties_of(count: Count) -> Count:
    if count.excerpt:
        return _ties_of(count.parts[0])
    if is_product(count):
        parts = list(map(_ties_of, count.parts))
        return replace(count, names=[""], labels=[""], ints=np.ones(len(parts), int), parts=parts)
    return replace(tie_count("", "", dict.fromkeys(count.layers, 1.0)), nodes=count.nodes)


def factors(count: Count) -> list[Count]:
    """The counts that a product multiplies, the first varying fastest; or else the count itself."""
    return [leaf for factor in count.factors for leaf in factors(factor)] or [count]


def event_words(count: Count) -> str:
    """What a statistic's effect is the probability of. A factor keeps the name that `Label` replaces."""
    name = count.names[0] + factors(count)[0].names[0]
    if "Diss~" in name:
        return "the tie ends"
    return "the tie changes" if "Change~" in name else "a tie"


def risk_words(binding: Binding, count: Count) -> list[str]:
    """What sets apart the pairs at risk, as phrases that can follow "pairs"."""
    frame, network = binding.frame, binding.frame.network
    words = [phrase for factor in factors(count) for phrase in _layer_words(binding, factor)]
    words += [f"of actors with {test}" for test in re.findall(r"\bS\((.*?)\)~", count.names[0])]
    for factor in factors(count):
        first_words, *others = ([own.words for own in derivations(layer)] for layer in factor.layers)
        words += [phrase for phrase in first_words if phrase and all(phrase in own for own in others)]
    first = frame.block_first[np.broadcast_to(count.operator_scale, len(frame.block_first)) != 0]
    for place, names, of_node in [
        ("at wave", network.wave_names, frame.wave),
        ("in group", network.group_names, network.group[frame.actor]),
    ]:
        if len(own := np.unique(of_node[first])) < len(np.unique(of_node)):
            words.append(f"{place} {listing(names[k] for k in own)}")
    return list(dict.fromkeys(words))


def _layer_words(binding: Binding, count: Count) -> list[str]:
    """From the truth table of the count's layers: what holds wherever a modelled tie moves one of them."""
    layers = [layer for part in with_parts([count]) for layer in part.layers]
    bases = list(dict.fromkeys(base for layer in layers for base in layer.bases))
    states = {base: np.arange(1 << len(bases)) >> k & 1 == 1 for k, base in enumerate(bases)}
    modelled = [base for base in bases if base in binding.modelled]
    moves = np.zeros(1 << len(bases), bool)
    for base in modelled:
        for layer in layers:
            moves |= layer.holds(states) != layer.holds(states | {base: ~states[base]})
    words = []
    if len(binding.modelled) > 1:
        words.append(f"in {listing(base.name for base in modelled)}")
    for base in bases:
        if base not in modelled and len(needed := np.unique(states[base][moves])) == 1:
            words.append(f"{'with' if needed[0] else 'without'} {_tie_words(binding, base)}")
    return words


def _tie_words(binding: Binding, base: Base) -> str:
    tie = "the tie" if binding.modelled == (Base(base.name),) else f"a tie of {base.name}"
    return tie + {0: "", 1: " before"}.get(base.lag, f" {base.lag} waves before")
