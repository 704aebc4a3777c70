from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

import tiewise as tw
from studies.calibration.dyadic_groups import Classes
from studies.calibration.surveys import Survey
from tiewise.dyadic.groups.likelihoods import group_likelihoods
from tiewise.running import Run

SEX, SELECTION = 'nodematch("sex")', "density.nodematch.sex"
QUICK = {"ess": 100, "chains": 2, "n_jobs": 1, "seed": 1}


def classes(family, sizes, seed=0, **survey):
    # An undirected tie counts for two actors, and Laplace's method refuses sparser data.
    model = Classes(family, ties=8 if family == "b2" else 6, selection_sd=1)
    return model.draw(Survey(sizes, directed=family != "b2", **survey), np.random.default_rng(seed))[0]


def centre(row):
    return (row["upper"] + row["lower"]) / 2


def width(row):
    return row["upper"] - row["lower"]


def test_a_group_has_the_information_of_its_own_likelihood():
    """At its maximum the score is 0. In p1, unlike j1, the expected information is also the observed."""
    fit = tw.p1(classes("p1", (16, 16)).select(group="g1"), density=SEX)
    with Run("") as run:
        found = group_likelihoods(fit.model, fit.estimate, run).fitted
    report = fit.model.coefficients.report[1:, 1:]
    covariance = report @ np.linalg.inv(found.information[0, 1:, 1:]) @ report.T
    assert found.scores == pytest.approx(0, abs=1e-3)
    assert covariance.diagonal() == pytest.approx(fit.table["std_error"][1:] ** 2, rel=0.001)


def test_groups_of_one_size_give_nearly_the_t_test_of_their_own_estimates():
    """The groups weigh a little unequally, so the two agree on average and not in each data set."""
    ratios, gaps = [], []
    for seed in range(5):
        net = classes("p1", (24,) * 8, seed)
        fits = tw.fit_groups(tw.p1, net, density=SEX, n_jobs=1)
        # Maxima beside 48 fixed effects are too far from 0. The intervals' centres are corrected for that.
        own = pd.Series([centre(fit.table.loc[SELECTION]) for fit in fits.values()])
        if not np.isfinite(own).all():
            continue  # there is then no t test
        row, common = (tw.p1(net, density=SEX, vary=vary).table.loc[SELECTION] for vary in (True, False))
        gaps.append(abs(centre(row) - own.mean()) / own.sem())
        assert width(common) < width(row) / 2
        ratios.append(width(row) / (2 * t.ppf(0.975, 7) * own.sem()))
    assert np.mean(gaps) < 0.3
    assert np.mean(ratios) == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("family", ["p2", "j2", "b2"])
def test_the_posterior_and_laplace_widen_alike(family, tmp_path):
    net, function = classes(family, (14, 16, 18, 20, 22, 24), silent=0.1), getattr(tw, family)
    posterior, laplace = function(net, density=SEX, **QUICK), function(net, density=SEX, method="laplace")
    common = function(net, density=SEX, vary=False, **QUICK)
    row = posterior.table.loc[SELECTION]
    assert width(row) == pytest.approx(width(laplace.table.loc[SELECTION]), rel=0.25)
    assert width(row) > 1.5 * width(common.table.loc[SELECTION])
    assert list(posterior.table.index) == list(common.table.index)
    assert "means over the 6 groups" in str(posterior)
    # What is said of these groups' own ties is as it was, and what is said of a predictor is widened.
    assert posterior.predict().equals(common.predict())
    posterior.save(tmp_path / "fit")
    for fit in (tw.load(tmp_path / "fit"), laplace):
        ratio = width(fit.marginal_effects().iloc[0]) / width(common.marginal_effects().iloc[0])
        assert ratio == pytest.approx(width(row) / width(common.table.loc[SELECTION]), rel=0.3)


def test_a_few_groups_are_all_that_the_fit_is_about():
    net = classes("p2", (16, 18, 20))
    fit, common = (tw.p2(net, density=SEX, method="laplace", vary=vary) for vary in (True, False))
    assert fit.table.equals(common.table)
    assert "about these groups only" in str(fit)
    assert "about these groups only" not in str(common)


def test_an_infinite_coefficient_and_a_narrow_prior_are_left_alone():
    net = classes("p2", (16,) * 6)
    silent = np.bincount(net.tie_table.source, minlength=len(net.ids)) == 0
    kept = net.tie_table[net.tie_table.source != 0]
    net = replace(net, tie_table=kept).with_attribute("mute", 1.0 * (silent | (np.arange(len(silent)) == 0)))
    fit = tw.p2(net, density=SEX, sender="mute", method="laplace")
    assert fit.table.loc["sender.mute", "estimate"] == -np.inf
    assert 0 < width(fit.table.loc[SELECTION]) < 5
    fit = tw.p2(net, density=SEX, priors={SELECTION: "normal(1, 0.01)"}, **QUICK)
    assert fit.table.loc[SELECTION, "std_error"] == pytest.approx(0.01, rel=0.2)


def test_vary_takes_no_formula():
    with pytest.raises(tw.TiewiseError, match="True or False"):
        tw.p2(classes("p2", (16,) * 2), vary=SEX)
