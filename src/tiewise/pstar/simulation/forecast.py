"""The data as a forecast of any family sets out from them."""

from dataclasses import replace
from itertools import product

import numpy as np

from tiewise.network import Attribute, Network, TieTable


def continued(network: Network, steps: int) -> Network:
    """The data with their last wave repeated, each actor's last known attributes, and nothing unobserved."""
    last, name = len(network.wave_names) - 1, network.wave_names[-1]
    names = [name + step if isinstance(name, int) else f"{name}+{step}" for step in range(1, steps + 1)]
    known = {key: _last_known(attribute) for key, attribute in network.attributes.items()}
    longer = replace(network, missing=TieTable.joined([]), attributes=known).with_waves(names)
    places = product(range(last + 1, last + 1 + steps), range(len(network.relation_names)))
    return longer.with_ties({place: network.tie_couples(last, place[1]) for place in places})


def _last_known(attribute: Attribute) -> Attribute:
    values = attribute.values.copy()
    for wave in range(1, len(values)):
        values[wave] = np.where(attribute.blank(wave), values[wave - 1], values[wave])
    return replace(attribute, values=values)
