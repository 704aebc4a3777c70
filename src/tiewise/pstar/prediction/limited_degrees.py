"""An actor's number of ties under a nomination limit, given the ties of the others.

Each tie given all the rest cannot show it: an actor's other ties then all but decide whether there is room.
So the actor's ties are released together. Their number is Poisson-binomial, cut off at the limit:
P(d) ∝ e_d(odds), the elementary symmetric polynomial in their odds, for d up to the room that is left.
"""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from tiewise.arrays import Floats, Ints
from tiewise.model.observed import hidden, stacked
from tiewise.network import Couples
from tiewise.pstar.constraints import Constraints, sent_by_node
from tiewise.pstar.prediction.probabilities import given_guesses
from tiewise.pstar.simulation.draws import Distribution
from tiewise.terms.layers import Base


def limited_degrees(distribution: Distribution, base: Base, couples: Couples, most: Ints) -> Floats:
    """By node, the mean and the variance of its number of ties on the observed ones of these couples."""
    problem, unlimited = distribution.problem, copy(distribution.problem)
    unlimited.constraints = Constraints()
    couples = couples[~problem.among(hidden(base), couples)]
    chances = given_guesses(replace(distribution, problem=unlimited), base, couples)
    present, room = problem.among(base, couples), most - sent_by_node(problem.frame, problem.ties[base])
    if not problem.network.directed:
        couples, present = stacked([couples, couples.reversed()]), np.tile(present, 2)
        chances = np.tile(chances, 2) * (present | (room[couples.target] > 0))
    room = room + np.bincount(couples.source[present], minlength=len(room))
    counts = np.arange(min(room.max(), problem.frame.block_sizes.max()) + 1)
    shares = np.tile(1.0 * (counts == 0), (len(room), 1))
    # Every node takes up its first couple, then its second, and so on.
    turns = pd.Series(couples.source).groupby(couples.source).cumcount()
    for rows in turns.groupby(turns).indices.values():
        nodes, chance = couples.source[rows], chances[rows, None].clip(max=1 - np.finfo(float).eps)
        own = shares[nodes] * (1 - chance)
        own[:, 1:] += shares[nodes, :-1] * chance
        own *= counts <= room[nodes, None]
        shares[nodes] = own / own.sum(axis=1, keepdims=True)
    mean = shares @ counts
    return np.array([mean, shares @ counts**2 - mean**2])
