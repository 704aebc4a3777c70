"""Long fits branch their chains, and give the same estimates on any number of threads."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.pstar.simulation import draws
from tiewise.pstar.simulation.chains import Chains
from tiewise.running import PIECES

FORMULA = "edges + mutual + gwesp(0.25, fixed=TRUE)"


@pytest.mark.parametrize("groups", [1, 6])
@pytest.mark.parametrize("silent", [False, True])
def test_branches_leave_the_estimate_as_it_is(monkeypatch, groups, silent):
    nodes = pd.DataFrame({"id": range(72), "room": np.arange(72) % groups})
    roster = tw.read([], nodes=nodes, directed=True, groups="room")
    (drawn,) = tw.simulate(roster, FORMULA, [-3.6 + np.log(groups), 1.5, 0.4], seed=1)
    ties = drawn.ties[["source", "target"]]
    missing = pd.DataFrame({"id": [0, 1, 2]}) if silent else None
    network = tw.read(
        ties[ties["source"].astype(int) >= 3 * silent],
        nodes=nodes,
        directed=True,
        groups="room",
        missing=missing,
    )
    first = tw.ergm(network, FORMULA, seed=1)
    plain, likelihood = first.table, first.likelihood

    widths, draw = set(), Chains.draw
    monkeypatch.setattr(draws, "LONG_WORK", 1)
    monkeypatch.setattr(Chains, "draw", lambda own, *more: widths.add(len(own.samplers)) or draw(own, *more))
    one, three = (tw.ergm(network, FORMULA, seed=2, n_jobs=n).table for n in (1, 3))
    assert max(widths) == PIECES
    assert one.equals(three)
    assert np.all(abs(one["estimate"] - plain["estimate"]) < 4 * np.hypot(one["mc_error"], plain["mc_error"]))
    assert one["std_error"].to_numpy() == pytest.approx(plain["std_error"], rel=0.15)
    if groups == 1:
        widths.clear()
        again = replace(first).likelihood
        assert max(widths) == PIECES
        assert abs(again.value - likelihood.value) < 4 * np.hypot(again.mc_error, likelihood.mc_error)
