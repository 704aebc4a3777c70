"""The waves after the last observed one.

Each future has its own draw of all that is not known: the parameters, the effects of actors whom the fit
says nothing about, and the unobserved ties that the next wave depends on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.build import EffectIndex
from tiewise.dyadic.binding.dyads import Dyads
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.likelihood.design import Design
from tiewise.dyadic.likelihood.dyad_outcomes import UNOBSERVED, agreeing, probabilities, tie_margins
from tiewise.dyadic.maximum.unseen import unseen_effects
from tiewise.dyadic.prediction.parameter_draws import parameter_draws
from tiewise.dyadic.prediction.simulation import drawn_network, drawn_ties
from tiewise.model.actors.variances import GROUP_DENSITY
from tiewise.model.classes import refined
from tiewise.model.estimate import Estimate
from tiewise.network import Couples, Network


def _shares_among_the_like(network: Network, wave: int, wanted: Couples) -> Floats:
    """For unobserved couples, the share of ties among the observed ones that are like them.

    Those are of the same group, with the same reverse tie and the same earlier tie, where these are known.
    One further couple with the wave's density keeps a share defined.
    """
    dyads = Dyads.of(network, (wave,), 0)
    seen = dyads.couples(wave, dyads.modelled) - network.unobserved_couples(wave)
    both = Couples(np.append(wanted.source, seen.source), np.append(wanted.target, seen.target))
    tied, counted = both.among(network.tie_couples(wave)), np.arange(len(both)) >= len(wanted)
    clues = [(wave, both.reversed())] if network.directed else []
    clues += [(wave - 1, both)] if wave else []
    # Each way of using the clues, with the couples for which it is the right one.
    ways = [(network.group[both.source], np.ones(len(both), bool))]
    for when, couples in clues:
        unknown = couples.among(network.unobserved_couples(when))
        unknown |= network.absent[when, couples.source] | network.absent[when, couples.target]
        state = couples.among(network.tie_couples(when)) + 2 * unknown
        ways = [
            way
            for codes, suits in ways
            for way in [(codes, suits & unknown), (refined(codes, state), suits & ~unknown)]
        ]
    shares, density = np.zeros(len(both)), tied.sum() / max(len(seen), 1)
    for codes, suits in ways:
        by_class = (np.bincount(codes, tied) + density) / (np.bincount(codes, counted) + 1)
        shares[suits] = by_class[codes[suits]]
    return shares[: len(wanted)]


class _Gaps:
    """The unobserved ties of the waves that a forecast reads."""

    def __init__(self, model: Regression) -> None:
        data, self.model = model.network, model
        first = len(data.wave_names) - model.specification.depth
        self.network = replace(data, missing=data.missing[data.missing.wave < first])
        self.unmodelled: dict[int, tuple[Couples, Floats]] = {}
        for wave in range(first, len(data.wave_names)):
            if not len(others := data.unobserved_couples(wave)):
                continue
            if wave in model.modelled_waves:
                others -= model.dyads.couples(wave, model.dyads.possible)
            shares = _shares_among_the_like(data, wave, others) if len(others) else np.zeros(0)
            self.unmodelled[wave] = others, shares

    def filled(self, parameters: Floats, random: np.random.Generator) -> Network:
        """A modelled tie is drawn given the reverse one. The others lack the past that the model needs."""
        if not self.unmodelled:
            return self.network
        dyads, design, ties = self.model.dyads, self.model.design, {}
        cells = probabilities(design.marginal, design.odds(parameters), design.outcomes)
        drawn = drawn_ties(cells * agreeing(design.outcomes), random) & (dyads.states == UNOBSERVED)
        for wave, (others, shares) in self.unmodelled.items():
            chosen = random.random(len(shares)) < shares
            ties[wave, 0] = self.network.tie_couples(wave) | others[chosen]
            if wave in dyads.rows:
                ties[wave, 0] |= dyads.couples(wave, drawn)
        return self.network.with_ties(ties)


@dataclass(frozen=True, eq=False)
class _Imputed:
    """Effects that the fit says nothing about. Each future takes them from another actor or group."""

    places: Ints
    """Among the future's effects, all of one owner."""
    donors: Ints
    """Owners by those places: positions among the fit's effects."""


def _future_effects(model: Regression, dyads: Dyads) -> EffectIndex:
    """The kinds of effect that the fit has, for every actor and group of these dyads."""
    actors, kinds = dyads.frame.actor[dyads.nodes], np.unique(model.effects.kind)
    owners = [np.unique(model.network.group[actors]) if kind >= GROUP_DENSITY else actors for kind in kinds]
    kind = np.repeat(kinds, [len(each) for each in owners])
    return EffectIndex(kind, np.concatenate([kind[:0], *owners]), np.array([0, len(kind)]))


def _effect_sources(model: Regression, effects: EffectIndex) -> tuple[Ints, list[_Imputed]]:
    """Where each of the future's `effects` is among the fit's, and the donors of those that it lacks.

    An actor who has only just joined has no effects, and a non-respondent no fixed sender effect.
    """
    network = model.network
    table = model.effects.positions(max(len(network.ids), len(network.group_names)))
    if not model.specification.random:
        unseen = unseen_effects(model.design)
        table[model.effects.kind[unseen], model.effects.owner[unseen]] = -1
    own, imputed = table[effects.kind, effects.owner], []
    of_group = effects.kind >= GROUP_DENSITY
    for grouped, owner in sorted(set(zip(of_group[own < 0], effects.owner[own < 0], strict=True))):
        places = np.flatnonzero((own < 0) & (of_group == grouped) & (effects.owner == owner))
        donors = np.flatnonzero(np.all(table[effects.kind[places]] >= 0, axis=0))
        if not grouped and np.any(near := network.group[donors] == network.group[owner]):
            donors = donors[near]
        imputed.append(_Imputed(places, table[effects.kind[places]][:, donors].T))
    return own, imputed


def _last_steps(
    model: Regression, estimate: Estimate, steps: int, n: int, random: np.random.Generator
) -> Iterator[tuple[Network, Dyads, Design, Floats]]:
    """Each future with its last wave still empty; and that wave's dyads, design and parameters."""
    data, count, gaps = model.network, model.design.coefficients, _Gaps(model)
    last = data.wave_names[-1]
    names = [last + step if isinstance(last, int) else f"{last} + {step}" for step in range(1, steps + 1)]
    longer = data.with_waves(names)
    waves = [
        Dyads.of(longer, (len(data.wave_names) + step,), model.specification.depth) for step in range(steps)
    ]
    effects = _future_effects(model, waves[0])
    own, imputed = _effect_sources(model, effects)
    for fitted in parameter_draws(model.design, model.coefficients, estimate, n, random):
        network, sources = gaps.filled(fitted, random).with_waves(names), own.copy()
        for lacking in imputed:
            sources[lacking.places] = random.choice(lacking.donors)
        parameters = np.append(fitted[:count], fitted[count + sources])
        for dyads in waves[:-1]:
            design = model.design_for(network, dyads, effects)
            network = drawn_network(network, dyads, design, parameters, random)
        yield network, waves[-1], model.design_for(network, waves[-1], effects), parameters


def futures(
    model: Regression, estimate: Estimate, steps: int, n: int, random: np.random.Generator
) -> Iterator[Network]:
    """Copies of the data with `steps` further waves, and with the gaps that those depend on filled in."""
    for last_step in _last_steps(model, estimate, steps, n, random):
        yield drawn_network(*last_step, random)


def tie_probabilities(
    model: Regression,
    estimate: Estimate,
    steps: int,
    couples: Couples,
    n: int,
    random: np.random.Generator,
) -> Floats:
    """At the wave `steps` after the last: the mean of the futures' exact probabilities."""
    total = np.zeros(())
    for _, dyads, design, parameters in _last_steps(model, estimate, steps, n, random):
        cells = probabilities(design.marginal, design.odds(parameters), design.outcomes)
        total = total + tie_margins(cells)[dyads.possible]
    own = dyads.couples(dyads.frame.waves[0], dyads.possible)
    return np.asarray(pd.Series(total / n, own.keys).reindex(couples.keys, fill_value=0.0))
