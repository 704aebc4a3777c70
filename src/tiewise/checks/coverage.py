"""Which actors and couples a fit covers."""

from collections.abc import Hashable

import numpy as np

from tiewise.model.behaviour import behaviours_of
from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.model.valued.protocol import Valued
from tiewise.model.valued.ties import values_at
from tiewise.network import Couples


def modelled_actors(model: Model) -> int:
    return int(np.any([model.modelled_actors(wave) for wave in model.modelled_waves], axis=0).sum())


def used_pairs(model: Model, estimate: Estimate) -> int:
    """The couples whose observed state the estimate rests on."""
    return estimate.observations or model.observations


def unused_pairs(model: Model, estimate: Estimate) -> int:
    """The couples that were observed, but left out because another tie of their dyad was not."""
    held = sum(
        len(model.held_couples(wave, relation) - model.network.unobserved_couples(wave, relation))
        for wave in model.modelled_waves
        for relation in model.modelled_relations
    )
    return model.observations + held - used_pairs(model, estimate)


def modelled_outcome(model: Model, estimate: Estimate) -> Hashable:
    """What a likelihood is the probability of, whatever the order of the roster."""
    network = model.network
    kinds = network.tie_couples, network.unobserved_couples, network.structural_couples, model.held_couples
    ids = np.array(network.ids)
    waves: list[Hashable] = []
    for wave in model.modelled_waves:
        present = model.modelled_actors(wave)
        rank = np.full(len(ids), -1)
        rank[present] = ids[present].argsort().argsort()
        states: list[Hashable] = [frozenset(ids[present])]
        for relation in model.modelled_relations:
            for listed in kinds:
                couples = listed(wave, relation)
                couples = couples[present[couples.source] & present[couples.target]]
                couples = Couples(rank[couples.source], rank[couples.target])
                states.append(np.sort((couples if network.directed else couples.ascending()).keys).tobytes())
        if isinstance(model, Valued):
            ties = values_at(network, wave)
            ties = ties[present[ties.source] & present[ties.target]]
            couples = Couples(rank[ties.source], rank[ties.target])
            order = np.argsort((couples if network.directed else couples.ascending()).keys)
            states.append(ties.value[order].tobytes())
        for values in behaviours_of(model, network).values():
            states.append(np.nan_to_num(values[wave, present], nan=np.inf)[ids[present].argsort()].tobytes())
        waves.append(tuple(states))
    return network.directed, used_pairs(model, estimate), tuple(waves)
