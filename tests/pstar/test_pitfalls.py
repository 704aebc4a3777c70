"""Data and models on which a fit could go wrong in silence."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import tiewise as tw
from tests.dense import random_study
from tests.pstar.tiny import study
from tests.support import SHARED, needs_shared


def test_the_markov_model_of_eies_is_degenerate():
    with pytest.raises(tw.DegeneracyError, match=r"(?s)went from.*taper.*gwesp.*mple"):
        tw.tergm(tw.example("eies").select(min_value=3), "markov()", seed=1)


def test_triangles_in_a_school_are_degenerate():
    school = tw.read(pytest.importorskip("ergmx.datasets").load("faux.mesa.high"))
    with pytest.raises(tw.DegeneracyError, match="triangle went from"):
        tw.ergm(school, "edges + triangle", seed=1)


@pytest.fixture(scope="module")
def segregated():
    drawn = random_study(1, 16)
    drawn.ties["tie"] *= np.equal.outer(drawn.attributes["sex"][0], drawn.attributes["sex"][0])
    return drawn


def test_separation_gives_infinite_estimates_and_the_limit_model(segregated):
    fit = tw.ergm(segregated.network(), 'edges + nodematch("sex")')
    ties, couples = segregated.ties["tie"].sum(), 2 * 8 * 7
    share = ties / couples
    assert fit.table["estimate"].tolist() == [-np.inf, np.inf]
    assert fit.table["p_value"].isna().all()
    assert "Separation" in str(fit)
    assert fit.contrast("edges + nodematch.sex")["estimate"] == pytest.approx(logit(share))
    assert fit.log_likelihood == pytest.approx(ties * np.log(share) + (couples - ties) * np.log1p(-share))
    for drawn in fit.simulate(5, seed=1):
        assert tw.statistics(drawn, 'nodemismatch("sex")').item() == 0 < len(drawn.ties)


def test_separation_beside_dependence_equals_the_fit_by_groups(segregated):
    fit = tw.ergm(segregated.network(), 'edges + nodematch("sex") + gwesp(0.5)', seed=1)
    grouped = replace(segregated, group=1 * (segregated.attributes["sex"][0] == "f")).network()
    other = tw.ergm(grouped, "edges + gwesp(0.5)", vary=False, seed=1)
    found = [fit.contrast("edges + nodematch.sex")["estimate"], fit.table["estimate"].iloc[2]]
    assert np.all(abs(found - other.table["estimate"]) < 0.3 * other.table["std_error"])
    error = np.hypot(fit.log_likelihood_error, other.log_likelihood_error)
    assert fit.log_likelihood == pytest.approx(other.log_likelihood, abs=4 * error)


@pytest.mark.parametrize("kept", [1, 0], ids=["unchanged", "empty"])
@pytest.mark.parametrize(
    "formula", ["bernoulli()", "dyadic()", "Form(~edges + gwesp(0.5)) + Persist(~edges)"]
)
@pytest.mark.parametrize("method", ["mle", "mple"])
def test_a_wave_that_is_certain(kept, formula, method):
    drawn = random_study(2, 10, 2, density=0.25)
    drawn.ties["tie"][1] = kept * drawn.ties["tie"][0]
    fit = tw.tergm(drawn.network(), formula, method=method, seed=1)
    assert fit.table["estimate"].iloc[0] == -np.inf
    assert not np.isfinite(fit.table["estimate"]).any()
    assert "Separation" in str(fit)
    assert fit.log_likelihood == pytest.approx(0, abs=1e-6)
    assert np.array_equal(fit.simulate(1, seed=1)[0].to_matrix(wave=2), drawn.ties["tie"][1])


@pytest.mark.parametrize("density", [0, 1])
@pytest.mark.parametrize("directed", [True, False])
def test_an_empty_or_complete_network(density, directed):
    fit = tw.ergm(random_study(1, 6, 1, directed, density=density).network(), "edges + gwesp(0.5)", seed=1)
    assert fit.table["estimate"].iloc[0] == (np.inf if density else -np.inf)
    assert len(fit.simulate(1, seed=1)[0].ties) == density * 15 * (1 + directed)


def test_a_degree_that_nobody_has_may_not_cut_the_chains_in_two():
    """With degree 1 forbidden, no single step takes the isolate to degree 2."""
    network = study("01 12 23 30 31", actors=5, directed=False).network()
    with pytest.raises(tw.FormulaError, match=r"degree1.*Leave it out"):
        tw.ergm(network, "edges + degree(1)", seed=1)
    assert tw.ergm(network, "edges + degree(1)", method="mple").table["estimate"].iloc[1] == -np.inf


@pytest.mark.parametrize("method", ["mle", "mple"])
@pytest.mark.parametrize(
    ("formula", "names"),
    [
        ('edges + nodematch("class")', "edges and nodematch.class"),
        (
            'edges + gwesp(0.5) + nodefactor("sex", levels=TRUE)',
            "edges, nodefactor.sex.f and nodefactor.sex.m",
        ),
        ("edges + transitiveties + gwesp(0)", "transitiveties and gwesp.OTP.fixed.0"),
        ("edges + mutual + asymmetric", "edges, mutual and asymmetric"),
    ],
)
def test_terms_that_coincide_are_named(formula, names, method):
    network = random_study(1, 12, density=0.25).network().with_attribute("class", ["a"] * 12)
    with pytest.raises(tw.FormulaError, match=f"coincide.*{names}"):
        tw.ergm(network, formula, method=method)


@pytest.mark.parametrize("unit", [1e-6, 1e4, 1e9])
@pytest.mark.parametrize("method", ["mle", "mple"])
def test_the_units_of_an_attribute_only_rescale_its_coefficient(unit, method):
    monks = tw.example("sampson").select(relation="like", waves=3, min_value=1)
    plain, scaled = (
        tw.ergm(
            monks.with_attribute("income", np.arange(18) * factor),
            'edges + nodecov("income") + gwesp(0.3)',
            method=method,
            seed=1,
        ).table
        for factor in (1, unit)
    )
    assert np.all(abs(scaled["estimate"] * [1, unit, 1] - plain["estimate"]) < 0.3 * plain["std_error"])


def test_a_decay_that_would_be_negative_is_held_at_zero():
    marriages = tw.example("florentine").select(relation="marriage")
    held, fixed = (tw.ergm(marriages, f"edges + gwesp({decay})", seed=1) for decay in ("", 0))
    assert held.table["estimate"].iloc[2] == 0
    assert "lower limit" in str(held)
    gap = abs(held.table["estimate"].to_numpy()[:2] - fixed.table["estimate"])
    assert np.all(gap < 0.3 * fixed.table["std_error"])


def test_resampling_few_waves_is_refused():
    with pytest.raises(tw.TiewiseError, match=r"(?s)(ten|10).*bootstrap"):
        tw.tergm(random_study(1, 8, 3).network(), "bernoulli()", method="mple", errors="waves")


@needs_shared
def test_unlike_transitions_are_shown_and_tested():
    network = tw.read(SHARED / "data" / "vandebunt").select(min_value=1, max_value=3)
    pooled, apart = (tw.tergm(network, formula) for formula in ["bernoulli()", "ByWave(~bernoulli())"])
    summary = " ".join(str(pooled).split())
    assert "by transition" in summary
    assert "Test of constant coefficients" in summary
    assert "The coefficients differ" in summary
    assert apart.log_likelihood > pooled.log_likelihood + 10
    assert "Test of constant" not in str(apart)


def test_the_test_of_constancy_is_pearsons_for_densities():
    from scipy.stats import chi2_contingency

    drawn = random_study(3, 12, 4)
    ties = drawn.ties["tie"][1:].sum(axis=(1, 2))
    expected = chi2_contingency([ties, 132 - ties])
    summary = " ".join(str(tw.tergm(drawn.network().select(waves=[2, 3, 4]), "edges", pool=True)).split())
    assert f"chi-square {expected.statistic:.1f} on 2 df, p = {expected.pvalue:.3f}" in summary


def test_a_limit_on_nominations_holds_throughout():
    monks = tw.example("sampson").select(relation="like", waves=3, min_value=1)
    fit = tw.ergm(monks, "edges + mutual", constraints="bd(maxout=4)", seed=1)
    assert max(drawn.ties["source"].value_counts().max() for drawn in fit.simulate(30, seed=1)) == 4
    table = fit.gof(n=30, formula="odegree(5:6)", seed=1).table
    assert table.loc[table["statistic"].isin(["odegree5", "odegree6"]), "mean"].tolist()[:2] == [0, 0]
    busiest = monks.ties["source"].value_counts().index[0]
    with pytest.raises(tw.DataError, match=f"{busiest} has 4"):
        tw.ergm(monks, "edges + mutual", constraints="bd(maxout=3)")


@pytest.mark.parametrize("method", ["mle", "mple"])
def test_what_fits_can_be_simulated_checked_and_forecast(method):
    """With a non-respondent, and a leaver who was the only one of a level."""
    silent = [(1, 3, other) for other in range(12) if other != 3]
    drawn = random_study(4, 12, 3, density=0.2, missing=silent, absent=[(2, 0)])
    drawn.attributes["kind"] = np.array([["rare", *"aaaaaabbbbb"]] * 3)
    network = drawn.network()
    fit = tw.tergm(network, 'edges + memory() + gwesp(0.3) + nodefactor("kind")', method=method, seed=1)
    for simulated in fit.simulate(3, seed=1):
        pd.testing.assert_frame_equal(simulated.to_matrix(wave=2).isna(), network.to_matrix(wave=2).isna())
        assert "0" not in simulated.ties.query("wave == 3")[["source", "target"]].to_numpy()
    assert len(fit.gof(n=20, seed=1).table)
    assert "0" not in fit.forecast(n=20, seed=1).ties[["source", "target"]].to_numpy()
    assert np.isfinite(fit.log_likelihood)
