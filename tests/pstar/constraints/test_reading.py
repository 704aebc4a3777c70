"""A constraint needs nothing but its own class and its name in the registry."""

import numpy as np
import pytest

import tiewise as tw
from tests.pstar.tiny import DIRECTED, ZEROS
from tiewise.network import Couples
from tiewise.pstar.constraints.protocol import Constraint
from tiewise.pstar.constraints.reading import REGISTRY


class TwoZeros(Constraint):
    name = usage = words = "zeros"
    dependent = False

    def frozen(self):
        return Couples(np.array([3, 2]), np.array([0, 1]))


def test_one_that_freezes_pairs_gives_the_exact_fit_with_structural_zeros(monkeypatch):
    monkeypatch.setitem(REGISTRY, "zeros", TwoZeros)
    constrained = tw.ergm(DIRECTED.network(), "edges + mutual", constraints="zeros")
    assert constrained.estimate.method == "exact"
    assert constrained.estimate.values == pytest.approx(
        tw.ergm(ZEROS.network(), "edges + mutual").estimate.values
    )
