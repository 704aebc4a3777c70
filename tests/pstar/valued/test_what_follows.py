"""What follows a fit to values works, or is refused with its reason; and so are data and models that fail."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.valued import network_of, random_values

RATINGS = "DiscUnif(0, 4)"
FORMULA = 'atleast(1:4) + memory + mutual("min")'
APART = ~np.eye(14, dtype=bool)


@pytest.fixture(scope="module")
def fit():
    return tw.tergm(tw.example("eies"), FORMULA, reference=RATINGS, seed=1)


def counts(seed=0, **options):
    return network_of([random_values(np.random.default_rng(seed), 14, True, **options)])


def test_the_summary_the_report_and_the_saved_fit_speak_of_values(fit, tmp_path):
    text = " ".join(str(fit).split())
    assert "Temporal ERGM of values, DiscUnif(0, 4) reference" in text
    assert "log-odds of a value against the one below it" in text
    assert "Value at the wave before" in text
    fit.report(tmp_path / "fit.html", n=20)
    page = (tmp_path / "fit.html").read_text()
    assert "log-odds of a tie" not in page
    assert "Total value sent" in page
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert loaded.table.equals(fit.table)
    assert loaded.simulate(seed=2)[0].ties.equals(fit.simulate(seed=2)[0].ties)


def test_goodness_of_fit_counts_the_values_and_finds_that_actors_differ(fit):
    result = fit.gof(40, formula="nodeocovar(center=TRUE)", seed=1)
    observed = result.table.set_index(["family", "statistic"])["observed"]
    y, x = (tw.example("eies").to_matrix(wave=wave).to_numpy() for wave in (2, 1))
    assert observed["values"].tolist() == [106, 449, 153, 51]
    lower = np.minimum(y, y.T)[np.triu(y + y.T) > 0]
    assert observed["reciprocity"].tolist() == np.bincount(lower.astype(int)).tolist()
    assert observed["changes", "1"] == np.sum(y - x == 1)
    assert observed["sent"].sum() == 32
    assert observed["shapes", "B(atleast(2))~ttriple"] == 10413
    assert result.tests.set_index("family").loc["formula", "p_value"] < 0.05


def test_a_forecast_has_the_means_that_the_model_gives_the_next_wave():
    random = np.random.default_rng(1)
    waves = [random.poisson(1.5, (14, 14)) * APART for _ in range(2)]
    fit = tw.tergm(network_of(waves), "sum + memory", reference="Poisson")
    forecast = fit.forecast(n=60, seed=1)
    level, slope = fit.table["estimate"]
    total = np.exp(level + slope * waves[1])[APART].sum()
    row = forecast.summary.set_index("statistic").loc["sum"]
    # The sum varies by chance, and as much again with the coefficients.
    assert abs(row["mean"] - total) < 4 * np.sqrt(2 * total / 60)
    assert forecast.ties["expected"].sum() == pytest.approx(row["mean"])


def test_compare_sets_references_side_by_side_but_not_binary_fits():
    network = counts()
    fits = {
        "level": tw.ergm(network, "sum", reference="Poisson"),
        "zeros": tw.ergm(network, "sum + nonzero", reference="Poisson"),
        "ties": tw.ergm(network, "nonzero + atleast(2) + atleast(3)", reference="Poisson"),
        "other": tw.ergm(network, "sum + nonzero + CMP", reference="Binomial(4)"),
        "binary": tw.ergm(network.select(min_value=1), "edges"),
    }
    comparison = tw.compare(fits)
    assert comparison.tests["against"].to_dict() == {"zeros": "level"}
    assert "No likelihood is shown for binary" in " ".join(str(comparison).split())


def test_groups_have_their_own_level_by_default():
    random, group = np.random.default_rng(5), np.repeat(np.arange(12), 8)
    levels = random.normal(0.3, 0.6, 12)
    y = (
        random.poisson(np.exp(levels[group])[:, None], (96, 96))
        * (group[:, None] == group)
        * ~np.eye(96, dtype=bool)
    )
    network = network_of([y], group=group)
    fit = tw.ergm(network, 'sum + nodematch("kind")', reference="Poisson")
    own = fit.group_effects.query("name == 'sum'")["estimate"]
    assert np.corrcoef(own, levels)[0, 1] > 0.95
    assert fit.table.loc["sum", "std_error"] == pytest.approx(levels.std(ddof=1) / 12**0.5, rel=0.2)
    combined = tw.meta(tw.fit_groups(tw.ergm, network, "sum", reference="Poisson", n_jobs=1))
    assert combined.table.loc["sum", "estimate"] == pytest.approx(levels.mean(), abs=0.1)


def test_power_draws_and_fits_values():
    found = tw.power(counts(), "sum + mutual", [-0.5, 1], reference="Binomial(4)", n=10, seed=1, n_jobs=1)
    assert np.all(abs(found.table["estimate"] - [-0.5, 1]) < 2 * found.table["std_error"])


@pytest.mark.parametrize(
    "question",
    [
        lambda fit: fit.score(),
        lambda fit: fit.surprises(),
        lambda fit: fit.marginal_effects(),
        lambda fit: fit.suggest(),
        lambda fit: tw.log_odds(fit),
        lambda fit: tw.probabilities(fit, "discipline"),
        lambda fit: tw.dyad_transitions(fit),
    ],
)
def test_no_question_gets_a_binary_answer(fit, question):
    with pytest.raises(tw.TiewiseError, match="present or absent"):
        question(fit)


@pytest.mark.parametrize(
    "option",
    [
        {"method": "mple"},
        {"method": "bayes"},
        {"constraints": "edges"},
        {"actor_effects": True},
        {"imputations": 5},
    ],
)
def test_options_for_binary_ties_are_refused(option):
    with pytest.raises(tw.TiewiseError, match=r"reference= cannot .*because"):
        tw.ergm(counts(), "sum", reference="Poisson", **option)


@pytest.mark.parametrize(
    ("network", "reference", "message"),
    [
        (counts(), "Binomial(3)", r"from 0 to 3, and the data have 4, as from a\d+ to a\d+"),
        (counts(least=-1), "Poisson", r"from 0 up, and the data have -1.*DiscUnif\(-1, 4\)"),
        (counts(), "DiscUnif(1, 4)", r"have 0 for \d+ pairs"),
        (network_of([APART / 2]), "Poisson", "whole numbers"),
        (network_of([APART * 20_000]), "Poisson", "limit is 10,000"),
        (counts(), "Poison", "Did you mean"),
        (counts(), "Binomial", "reference must be"),
        (counts(), "Binomial(2.5)", "whole numbers"),
        (counts(), "DiscUnif(4, 0)", "no choice of values"),
        (counts(), 3, "reference must be"),
    ],
)
def test_data_outside_the_reference_are_refused(network, reference, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(network, "sum", reference=reference)


@pytest.mark.parametrize(
    ("formula", "coefficients", "reference"),
    [
        ("sum + sum(pow=2)", [-1, 0.001], "Poisson"),
        ("sum + CMP", [-1, 1.1], "Poisson"),
        ('sum + mutual("product")', [-1, 0.001], "Poisson"),
        ("sum + nodeocovar", [-1, 0.001], "Poisson"),
        ("sum", [0], "Geometric"),
        ("sum + mutual", [-1, 2.1], "Geometric"),
        ("sum + transitiveweights", [-1, 1.1], "Geometric"),
    ],
)
def test_a_model_that_cannot_be_normalised_is_not_simulated(formula, coefficients, reference):
    with pytest.raises(tw.DegeneracyError, match="cannot be normalised"):
        tw.simulate(counts(), formula, coefficients, reference=reference)


def test_nor_is_it_given_as_a_fit():
    spread = network_of([np.random.default_rng(1).geometric(0.3, (14, 14)) * APART])
    with pytest.raises(tw.DegeneracyError, match=r"cannot be normalised at its estimates.*through sum2"):
        tw.ergm(spread, "sum + sum(pow=2)", reference="Poisson")
    assert (
        tw.ergm(counts(share=1, least=1), "sum + sum(pow=2)", reference="Poisson").table["estimate"]["sum2"]
        < 0
    )


def test_fits_to_tables_imputed_elsewhere_are_pooled(tmp_path):
    y = random_values(np.random.default_rng(0), 14, True)
    network = network_of([y], age=[np.nan, *range(13)])
    tables = [network.nodes.fillna({"age": guess}) for guess in (2, 4, 6, 8, 10)]
    options = {"formula": 'sum + nodeocov("age")', "reference": "Poisson"}
    pooled = tw.ergm(network, imputations=tables, n_jobs=1, **options)
    each = [tw.ergm(network.with_attribute("age", table["age"].to_numpy()), **options) for table in tables]
    assert np.allclose(pooled.table["estimate"], np.mean([fit.estimate.values for fit in each], axis=0))
    pooled.save(tmp_path / "fit.tiewise")
    assert tw.load(tmp_path / "fit.tiewise").table.equals(pooled.table)


def test_two_modes_have_values_only_between_them():
    y = np.random.default_rng(2).poisson(1.2, (9, 5))
    table = pd.DataFrame(y, [f"p{k}" for k in range(9)], [f"e{k}" for k in range(5)])
    network = tw.read(table, two_mode=True)
    fit = tw.ergm(network, "sum", reference="Poisson")
    assert fit.table["estimate"].item() == pytest.approx(np.log(y.mean()))
    drawn = [each.ties for each in fit.simulate(100, seed=1)]
    assert all((ties["source"].str[0] != ties["target"].str[0]).all() for ties in drawn)
    assert abs(np.mean([ties["value"].sum() for ties in drawn]) - y.sum()) < 4 * np.sqrt(y.sum() / 100)
    observed = fit.gof(20, statistics=["b1totals", "b2totals"], seed=1).table.groupby("family")["observed"]
    assert observed.sum().tolist() == [9, 5]
