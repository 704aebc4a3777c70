"""What a start may prove under a nomination limit, where an actor can trade ties but not add one."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import nchypergeom_fisher

import tiewise as tw

SEX = np.arange(20) % 2


def test_where_all_name_as_many_as_they_may_the_other_terms_are_still_estimated():
    random, ties = np.random.default_rng(0), np.zeros((20, 20))
    for actor in range(20):
        weights = np.exp(SEX[actor] == SEX, dtype=float) * (np.arange(20) != actor)
        ties[actor, random.choice(20, 3, replace=False, p=weights / weights.sum())] = 1
    network = tw.read(ties, directed=True).with_attribute("sex", SEX)
    table = tw.ergm(network, 'edges + nodematch("sex")', constraints="bd(maxout=3)", seed=1).table
    # Each actor takes 3 of 19 others, 9 of them alike.
    alike = ties[SEX[:, None] == SEX].sum() / 20
    exact = brentq(lambda theta: nchypergeom_fisher(19, 9, 3, np.exp(theta)).mean() - alike, -5, 5)
    assert table["estimate"]["edges"] == np.inf
    assert table["estimate"].iloc[1] == pytest.approx(exact, abs=4 * table["mc_error"].iloc[1])


def test_a_trade_that_raises_a_statistic_disproves_its_infinite_estimate():
    """Those with room have their one partner who is alike. Two at the limit could trade a tie for theirs."""
    couple, ties = np.arange(12) // 2, np.zeros((12, 12))
    ties[np.arange(10), np.arange(10) ^ 1] = 1
    ties[[0, 2, 4], [5, 7, 9]] = ties[[10, 10, 11, 11], [0, 3, 2, 6]] = 1
    network = tw.read(ties, directed=True).with_attribute("couple", couple)
    fit = tw.ergm(network, 'edges + nodematch("couple")', constraints="bd(maxout=2)", seed=1)
    assert np.isfinite(fit.table["estimate"]).all()
