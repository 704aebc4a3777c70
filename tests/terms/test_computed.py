"""An attribute that a formula computes behaves as the same column added beforehand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

import tiewise as tw
from tests.dense import random_study
from tiewise.errors import BlankError
from tiewise.pstar.suggestion.candidates import single_terms

GROUP = np.arange(30) % 2


@pytest.fixture(scope="module")
def study():
    """Its mood rises from wave to wave, so that a mean which was taken again would show."""
    study = random_study(1, 30, 4, density=0.3, group=GROUP, absent=[(wave, 3) for wave in range(4)])
    mood = np.random.default_rng(2).integers(0, 4, (4, 30)) + 2.0 * np.arange(4)[:, None]
    return replace(study, attributes=study.attributes | {"mood": mood})


def with_columns(study, **columns):
    columns = {name: np.broadcast_to(values, study.shape) for name, values in columns.items()}
    return replace(study, attributes=study.attributes | columns).network()


def estimates(fit):
    return fit.table[["estimate", "std_error"]].to_numpy()


@pytest.mark.parametrize("lag", [0, 1])
def test_a_whole_column_is_that_of_the_modelled_actors_and_waves(study, lag):
    mood, age = study.attributes["mood"], study.attributes["age"][0]
    moods, ages = np.delete(mood[1 - lag : 4 - lag], 3, axis=1), np.delete(age, 3)
    network = with_columns(
        study,
        a=(mood - moods.mean()) / moods.std(ddof=1),
        b=(age - ages.mean()) / ages.std(ddof=1),
        c=np.insert(rankdata(ages), 3, 0),
        d=1 * (mood > np.median(moods)),
    )
    computed = "nodeocov(~scale(mood)) + nodeicov(~scale(age))"
    computed += " + absdiff(~rank(age)) + nodematch(~mood > median(mood))"
    found = tw.statistics(network, computed, lag=lag)
    expected = tw.statistics(network, "nodeocov(a) + nodeicov(b) + absdiff(c) + nodematch(d)", lag=lag)
    assert found.tolist() == pytest.approx(expected.tolist())
    assert list(found.index[:2]) == ["nodeocov.scale(mood)" + ".lag1" * lag, "nodeicov.scale(age)"]


@pytest.mark.parametrize(
    "term", ["absdiff(~log(mood + 1))", "nodematch(c('sex', 'mood'))", "F(~edges, ~absdiff(~mood/2))"]
)
def test_a_changing_attribute_asks_for_its_lag(study, term):
    with pytest.raises(tw.FormulaError, match="'mood' changes from wave to wave"):
        tw.tergm(study.network(), f"edges + memory + {term}")


@pytest.mark.parametrize("family", ["tergm", "p1"])
def test_forecasts_scores_and_kinds_keep_the_fitted_column(study, family, tmp_path):
    mood = study.attributes["mood"]
    fitted = np.delete(mood[:2], 3, axis=1)
    low, high = fitted.min(), fitted.max()
    classes = np.digitize(mood, [low + (high - low) / 2], right=True)
    whole = with_columns(study, centred=mood - fitted.mean(), half=classes)
    results = []
    for terms in [
        "nodeocov(~mood - mean(mood)) + nodeifactor(~cut(mood, 2))",
        "nodeocov(centred) + nodeifactor(half)",
    ]:
        network = whole.select(waves=[1, 2, 3])
        if family == "tergm":
            fit = tw.tergm(network, f"edges + memory + {terms}", lag=1, vary=False)
        else:
            fit = tw.p1(network, density=f"memory + {terms}", lag=1)
        fit.save(tmp_path / "fit")
        fit = tw.load(tmp_path / "fit")
        kinds = {"mood": [1, 4]} if "~" in terms else None
        stated = {str(k): {"centred": k - fitted.mean(), "half": int(k > (low + high) / 2)} for k in (1, 4)}
        table = tw.probabilities(fit, {str(k): {"mood": k} for k in (1, 4)} if kinds else stated).table
        ahead = fit.forecast(n=10, seed=1).ties["probability"]
        results.append(
            [
                estimates(fit),
                table["probability"],
                ahead,
                fit.score(whole, n=10, seed=1).summary.select_dtypes("number"),
            ]
        )
    for found, expected in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_the_parts_of_a_dyadic_regression(study):
    age = study.attributes["age"][0]
    network = with_columns(study, square=age**2, old=np.where(age > 0, "yes", "no")).select(waves=1)
    found = tw.j2(
        network,
        sender="I(age^2)",
        receiver="nodefactor(~age > 0)",
        density="absdiff(~age^2)",
        method="laplace",
    )
    expected = tw.j2(network, sender="square", receiver="old", density="absdiff('square')", method="laplace")
    assert {"sender.I(age^2)", "receiver.age>0.TRUE", "density.absdiff.age^2"} <= set(found.table.index)
    np.testing.assert_allclose(estimates(found), estimates(expected), rtol=1e-6)


def test_a_level_that_only_a_supposed_value_gives_is_refused(study):
    network = study.network().select(waves=1)
    fit = tw.ergm(network, "edges + nodefactor(~floor(2*age)) + nodematch(c('sex', 'form'))", vary=False)
    assert len(tw.probabilities(fit, {"age": [0, 1.7]}).table) > 1
    with pytest.raises(tw.TiewiseError, match=r"floor\(2 \* age\) would be 2"):
        tw.probabilities(fit, {"age": [0, 1.2]})


@pytest.fixture(scope="module")
def gaps():
    firm = tw.example("lazega").select(relation="friendship")
    nodes = firm.nodes.mask(pd.Series(np.arange(71) % 12 == 0), axis=0)
    return firm.with_attribute("years", nodes["age"].to_numpy()).with_attribute(
        "town", nodes["office"].to_numpy()
    )


@pytest.mark.parametrize(
    "attribute",
    ["~years > mean(years, na.rm=TRUE)", "~town %in% 'Boston'", "~paste(town)", "c('town', 'gender')"],
)
def test_blanks_never_match(gaps, attribute):
    with pytest.raises(BlankError, match=r"is blank for 1, 13.*imputations=20"):
        tw.ergm(gaps, f"edges + nodematch({attribute})")


def test_a_formula_may_say_what_blanks_mean(gaps):
    formula = "edges + nodecov(~ifelse(is.na(years), mean(years, na.rm=TRUE), years))"
    years = gaps.nodes["years"]
    filled = gaps.with_attribute("filled", years.fillna(years.mean()).to_numpy())
    assert tw.statistics(gaps, formula).tolist() == pytest.approx(
        tw.statistics(filled, "edges + nodecov(filled)").tolist()
    )
    with pytest.raises(tw.DataError, match="imputation would leave no blank"):
        tw.ergm(gaps, formula + " + nodematch('town')", imputations=5)


def test_imputation_fills_the_attribute_before_it_is_computed(gaps):
    found, plain = (
        tw.ergm(gaps, f"edges + absdiff({own})", imputations=5, seed=1) for own in ("~years/10", "years")
    )
    np.testing.assert_allclose(estimates(found), estimates(plain) * [[1], [10]], rtol=1e-5)


@pytest.mark.parametrize(
    ("computed", "expected"),
    [
        ("nodecov(~poly(Grade, 2))", {"poly(Grade,2).1": -2.41282, "poly(Grade,2).2": 4.97417}),
        ("nodecov(~scale(Grade)) + nodecov(~rank(Grade))", {"scale(Grade)": -34.4619, "rank(Grade)": 39166}),
        ("nodefactor(~cut(Grade, 3))", {"cut(Grade,3).2": 101, "cut(Grade,3).3": 77}),
        ("nodefactor(~as.factor(Sex))", {"as.factor(Sex).2": 171}),
        ("nodecov(~cbind(a=Grade, b=Grade^2))", {"a": 3491, "b": 31123}),
        ("S(~nodecov(~Grade - mean(Grade)), ~Grade > 8)", {"Grade-mean(Grade)": 25.3301}),
        ("nodefactor('Grade', levels=SMALLEST(3))", {"Grade.10": 36, "Grade.11": 49, "Grade.12": 28}),
    ],
)
def test_faux_mesa_high_has_the_values_of_r(computed, expected):
    mesa = tw.read(pytest.importorskip("ergmx").datasets.load("faux.mesa.high"))
    found = {name.partition(".")[2]: value for name, value in tw.statistics(mesa, computed).items()}
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_suggested_term_keeps_its_expression():
    assert single_terms("nodecov(~age*form) + mm(sex ~ .)") == ["nodecov(~age * form)", "mm(sex ~ .)"]


def test_a_class_is_labelled_by_its_interval():
    fit = tw.ergm(
        tw.example("lazega").select(relation="friendship"), "edges + nodefactor(~cut(age, c(0, 35, 99)))"
    )
    assert fit.table["label"].iloc[1] == "Either end: cut(age, c(0, 35, 99)) is (35,99] (reference: (0,35])"


def test_a_whole_column_has_each_mode_that_has_the_attribute():
    """The first two values are R's, which refuses the blanks of the third."""
    ties = pd.DataFrame({"source": [*"acab"], "target": [*"xxyy"]})
    nodes = pd.DataFrame(
        {"id": [*"abcxy"], "mode": [1, 1, 1, 2, 2], "u": [1, 2, 3, 10, 20], "v": [1, 2, 3, None, None]}
    )
    network = tw.read(ties, nodes=nodes, mode="mode")
    found = tw.statistics(network, "b1cov(~u - mean(u)) + b2cov(~rank(u)) + b1cov(~v - mean(v))")
    assert found.tolist() == pytest.approx([-21.8, 18, -1])
