"""An actor's number of ties under bounds on degrees, given the ties of the others.

Each tie given all the rest cannot show it: an actor's other ties then all but decide whether there is room.
So the actor's ties are released together. Their number is Poisson-binomial, cut off at the bounds:
P(d) ∝ e_d(odds), the elementary symmetric polynomial in their odds, for each d that the bounds allow.
"""

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.model.observed import stacked
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints
from tiewise.pstar.prediction.probabilities import given_guesses
from tiewise.pstar.simulation.draws import Distribution
from tiewise.terms.layers import Base


def limited_degrees(
    distribution: Distribution, base: Base, couples: Couples, received: bool = False
) -> Floats:
    """By node, the mean and the variance of the ties that it sends on the observed ones of these couples.

    Or of those `received`.
    """
    problem = distribution.problem
    bounds, ties = problem.constraints.bounds(problem.frame), problem.ties[base]
    couples -= problem.space.hidden(base)
    probabilities, present = given_guesses(distribution, base, couples, Constraints()), couples.among(ties)
    near, far = bounds.room(ties)
    if received:
        couples, near, far = couples.reversed(), far, near
    if not problem.network.directed:
        couples = stacked([couples, couples.reversed()])
        probabilities, present = np.tile(probabilities, 2), np.tile(present, 2)
    probabilities = np.where(far.blocks(couples.target, present), present, probabilities)
    released = np.bincount(couples.source[present], minlength=problem.frame.nodes)
    least, room = released - near.fewer, released + near.more
    counts = np.arange(min(room.max(), problem.frame.block_sizes.max()) + 1)
    shares = np.tile(1.0 * (counts == 0), (len(room), 1))
    # Every node takes up its first couple, then its second, and so on.
    turns = pd.Series(couples.source).groupby(couples.source).cumcount()
    for rows in turns.groupby(turns).indices.values():
        nodes, probability = couples.source[rows], probabilities[rows, None].clip(max=1 - np.finfo(float).eps)
        own = shares[nodes] * (1 - probability)
        own[:, 1:] += shares[nodes, :-1] * probability
        own *= counts <= room[nodes, None]
        shares[nodes] = own / own.sum(axis=1, keepdims=True)
    if bounds.has_minimum:
        shares *= counts >= least[:, None]
        shares /= shares.sum(axis=1, keepdims=True)
    mean = shares @ counts
    return np.array([mean, shares @ counts**2 - mean**2])
