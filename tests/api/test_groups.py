import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.support import SHARED, needs_shared


def classes():
    """In the third, everybody is a girl."""
    ties = np.kron(np.eye(3), np.ones((12, 12))) * (np.random.default_rng(0).random((36, 36)) < 0.3)
    nodes = pd.DataFrame(
        {"id": range(1, 37), "class": np.repeat([*"abc"], 12), "sex": [*"fm" * 12, *"f" * 12]}
    )
    return tw.read(ties, nodes=nodes, groups="class", directed=True)


def test_each_group_gets_the_fit_that_it_would_get_alone():
    fits = tw.fit_groups(tw.ergm, classes(), "edges + gwesp(0.5)", precision=0.2, seed=1)
    assert list(fits) == ["a", "b", "c"]
    assert len({fit.seed for fit in fits.values()}) == 3
    alone = tw.ergm(classes().select(group="b"), "edges + gwesp(0.5)", precision=0.2, seed=fits["b"].seed)
    assert fits["b"].table.equals(alone.table)
    assert list(tw.compare(fits, log_likelihood=False).columns) == ["a", "b", "c"]


def test_a_refused_group_costs_no_other():
    with pytest.warns(UserWarning, match="Group c has no fit. These terms coincide"):
        fits = tw.fit_groups(tw.ergm, classes(), 'edges + nodematch("sex")')
    assert list(fits) == ["a", "b"]
    assert isinstance(fits.refused["c"], tw.FormulaError)


def test_mistakes_are_errors():
    with pytest.raises(tw.FormulaError, match=r"No group could be fitted\. For a: There is no term"):
        tw.fit_groups(tw.ergm, classes(), "edgs")
    with pytest.raises(tw.DataError, match="no groups"):
        tw.fit_groups(tw.ergm, tw.example("florentine"), "edges")
    with pytest.raises(tw.TiewiseError, match="takes a function and data"):
        tw.fit_groups(classes(), "edges")


@needs_shared
def test_the_polish_classes_pooled_lie_among_their_separate_fits():
    network = tw.read(SHARED / "data" / "polish_classes", groups="group")
    formula = 'edges + mutual + gwesp(0.25) + nodematch("sex")'
    fit = tw.ergm(network, formula, seed=1)
    sizes = np.bincount(network.group)
    assert fit.model.observations == sizes @ (sizes - 1)
    assert (fit.table["mc_error"] <= 0.05 * fit.table["std_error"]).all()
    apart = tw.fit_groups(tw.ergm, network, formula, precision=0.2, seed=1)
    estimates = pd.DataFrame([each.table["estimate"] for each in apart.values()])
    assert fit.table["estimate"].between(estimates.quantile(0.1), estimates.quantile(0.9)).all()


def test_all_groups_get_one_taper():
    """Alone, the class of cliques needs a narrow taper, and the class of chance ties hardly any."""
    clique = np.append(np.arange(16) // 4, 100 + np.arange(44))
    room = np.arange(60) // 30
    chance = np.triu(np.random.default_rng(0).random((60, 60)) < np.array([0.02, 0.2])[room], 1)
    ties = ((clique[:, None] == clique) | chance | chance.T) & (room[:, None] == room)
    nodes = pd.DataFrame({"id": range(1, 61), "class": room})
    network = tw.read(1 * (ties & ~np.eye(60, dtype=bool)), nodes=nodes, groups="class", directed=False)
    options = {"formula": "edges + triangle", "taper": True, "precision": 0.2, "seed": 1}
    alone = {name: tw.ergm(network.select(group=name), **options) for name in network.group_names}
    narrow, wide = (fit.options["taper"] for fit in alone.values())
    assert narrow < wide
    fits = tw.fit_groups(tw.ergm, network, **options)
    assert [fit.options["taper"] for fit in fits.values()] == [narrow, narrow]
    assert "is not that of" in str(tw.meta(alone))
    assert "is not that of" not in str(tw.meta(fits))
