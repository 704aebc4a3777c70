import numpy as np
import pytest
from arviz_stats.base import array_stats

import tiewise as tw
from tiewise.checks.predictive.leave_one_out import leave_one_out


def test_agrees_with_refitting_without_the_dyad(lawyers):
    ties = lawyers.to_matrix().iloc[:20, :20].astype(float)
    fit = tw.j2(tw.read(ties, directed=True), ess=4000, seed=1)
    found = leave_one_out(fit.model, fit.estimate, 190)
    assert (ties.iloc[0, 1], ties.iloc[1, 0]) == (1, 0)
    ties.iloc[0, 1] = ties.iloc[1, 0] = np.nan
    refit = tw.predict_dyads(tw.j2(tw.read(ties, directed=True), ess=4000, seed=1))
    assert found.left_out[0] == pytest.approx(np.log(refit.loc[0, "from_first"]), abs=0.08)
    assert found.fitted[0] > found.left_out[0] + 0.08


def test_fits_are_compared_dyad_by_dyad_whatever_the_roster(lawyers):
    turned = tw.read(lawyers.ties[["source", "target"]], nodes=lawyers.nodes[::-1], directed=True)
    plain, same = (tw.p2(network, ess=300, seed=1) for network in (lawyers, turned))
    better = tw.j2(lawyers, density='nodematch("office")', ess=300, seed=1)
    table = tw.loo([plain, same, better], names=["plain", "same", "better"])
    assert table.index[0] == "better"
    assert table.loc["plain", "difference"] < -3 * table.loc["plain", "difference_error"]
    assert tw.loo([plain, same])["difference_error"].max() < 2
    with pytest.raises(tw.TiewiseError, match="different ties"):
        tw.loo([plain, tw.p2(tw.example("lazega").select(relation="advice"), ess=50)])
    with pytest.raises(tw.TiewiseError, match='method="mcmc"'):
        tw.loo([tw.p1(lawyers)])


def test_arviz_gets_the_draws_the_effects_and_the_same_loo(survey):
    fit = tw.j2(survey().network, pool=True, ess=300, seed=1)
    tree = tw.to_arviz(fit, log_likelihood=True)
    effects = fit.actor_effects.set_index(["effect", "actor"])["estimate"]
    assert tree.posterior["density"].mean() == pytest.approx(fit.table.loc["density", "estimate"])
    assert float(tree.posterior["receiver_effect"].sel(actor="a4").mean()) == pytest.approx(
        effects["receiver", "a4"], abs=1e-5
    )
    assert tree.posterior["group_density_effect"].sizes["group"] == 3
    pointwise = array_stats.loo(np.moveaxis(tree.log_likelihood["ties"].values, 2, 0))[0]
    assert tw.loo([fit])["elpd"].iloc[0] == pytest.approx(pointwise.sum(), abs=0.05)
