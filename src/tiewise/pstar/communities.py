"""An order of the nodes that keeps tied ones together, from the ties alone.

Communities are found by label propagation: each node in turn takes the label that is commonest among its
neighbours. The communities are then merged in the same way, again and again, and each level sorts the next.
A breadth-first order, such as Cuthill and McKee's, would scatter them along the few ties between them.
"""

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.compiling import compiled
from tiewise.network import Couples

_PASSES, _LEVELS = 5, 4
"""Over the nodes at each level, and of merging. More of either hardly changed the share of near ties."""
_LARGEST = 100
"""No label spreads to more nodes than this, or one would take over a network with weak communities."""


@compiled
def _propagate(starts: Ints, neighbours: Ints, weights: Floats, sizes: Ints, label: Ints) -> None:
    """`sizes` are what each node stands for."""
    votes, members = np.zeros(len(label)), sizes.copy()
    for _ in range(_PASSES):
        for i in range(len(label)):
            for place in range(starts[i], starts[i + 1]):
                votes[label[neighbours[place]]] += weights[place]
            best = label[i]
            for place in range(starts[i], starts[i + 1]):
                other = label[neighbours[place]]
                if votes[other] > votes[best] and members[other] + sizes[i] <= _LARGEST:
                    best = other
            for place in range(starts[i], starts[i + 1]):
                votes[label[neighbours[place]]] = 0
            members[label[i]] -= sizes[i]
            members[best] += sizes[i]
            label[i] = best


def by_communities(links: Couples, block: Ints) -> Ints:
    """The nodes, block by block."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    community, levels = np.arange(len(block)), []
    for level in range(_LEVELS + 1):
        source, target, sizes = community[links.source], community[links.target], np.bincount(community)
        between = source != target
        ties = csr_array((np.ones(between.sum()), (source[between], target[between])), (len(sizes),) * 2)
        ties = ties + ties.T
        if level < _LEVELS:
            label = np.arange(len(sizes))
            _propagate(ties.indptr.astype(np.int64), ties.indices.astype(np.int64), ties.data, sizes, label)
            community = np.unique(label, return_inverse=True)[1][community]
            levels.append(community)
    # Where ties follow distance, this puts neighbouring communities side by side.
    place = np.argsort(reverse_cuthill_mckee(ties, symmetric_mode=True))
    return np.lexsort([*levels, place[community], block])
