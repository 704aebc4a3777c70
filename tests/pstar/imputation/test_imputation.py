import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw
from tests.fits import estimate_of
from tests.support import SHARED, needs_shared
from tiewise.model.estimate import Limit
from tiewise.model.observed import given_ties
from tiewise.pstar.imputation.pooling import pooled
from tiewise.pstar.model import PStarModel

ACTORS = 100


def network_of(values, logits, blank, random, **more):
    """Independent ties, and the attribute `x` with and without its blanks."""
    ties = (random.random(logits.shape) < expit(logits)) * (1 - np.eye(len(values)))
    nodes = pd.DataFrame({"id": np.arange(1, len(values) + 1), "x": values, **more})
    return (tw.read(ties, nodes=n, directed=True) for n in (nodes, nodes.assign(x=nodes["x"].mask(blank))))


def small(**more):
    random = np.random.default_rng(0)
    values = random.choice(["a", "b"], 30)
    return [*network_of(values, -2.0 + (values[:, None] == values), np.arange(30) < 5, random, **more)]


@pytest.mark.parametrize("kind", ["text", "codes", "numbers"])
def test_imputed_attributes_keep_the_homophily_that_blind_draws_lose(kind):
    random = np.random.default_rng(1)
    values = {
        "text": random.choice(["girl", "boy"], ACTORS),
        "codes": random.integers(1, 5, ACTORS),
        "numbers": random.normal(size=ACTORS),
    }[kind]
    if kind == "numbers":
        formula, logits = 'edges + absdiff("x")', -1 - abs(values[:, None] - values)
    else:
        formula, logits = 'edges + nodematch("x")', -3.2 + 1.5 * (values[:, None] == values)
    blank = random.random(ACTORS) < 0.25
    whole, holed = network_of(values, logits, blank, random)
    blind = holed.with_attribute("x", np.where(blank, random.choice(values[~blank], ACTORS), values).tolist())
    full, attenuated = (tw.ergm(network, formula).table.iloc[1] for network in (whole, blind))
    imputed = tw.ergm(holed, formula, imputations=10, seed=1).table.iloc[1]
    assert attenuated["estimate"] / full["estimate"] < 0.75
    assert abs(imputed["estimate"] - full["estimate"]) < 1.5 * imputed["std_error"]
    assert imputed["std_error"] > 0.97 * full["std_error"]


def test_rubins_rules():
    estimates = [estimate_of({"a": a}, [error]) for a, error in [(1, 1), (2, 2), (6, 2)]]
    found = pooled(estimates)
    assert found.values == pytest.approx([3])
    assert found.covariance[0] == pytest.approx([3 + 4 / 3 * 7])
    assert found.mc_error == pytest.approx([np.sqrt(7 / 3)])


def test_an_estimate_that_is_infinite_only_sometimes_is_not_averaged():
    infinite = estimate_of({"a": 0.0}, limit=Limit(np.ones(1), np.ones((1, 1))))
    assert pooled([infinite, infinite]).combination(np.ones(1))[0] == np.inf
    with pytest.raises(tw.ConvergenceError, match="a: the estimate is infinite or undetermined in some"):
        pooled([infinite, estimate_of({"a": 1.0})])


def test_imputed_earlier_ties_give_the_closed_form():
    # Under bernoulli() the couples fill a 2 by 2 table, and some are known by their later tie alone.
    random = np.random.default_rng(2)
    before = random.random((60, 60)) < 0.2
    after = random.random((60, 60)) < np.where(before, 0.7, 0.05)
    couples = ~np.eye(60, dtype=bool)
    # Those with most later ties are silent, which biases the couples that were seen twice.
    silent = np.argsort(-after.sum(axis=1))[:25]
    holed = 1.0 * (before & couples)
    holed[silent] = np.nan
    seen = couples & ~np.isnan(holed)
    cells = [[before[seen & (after == y)].mean(), (after[couples] == y).sum()] for y in (False, True)]
    (n00, n10), (n01, n11) = ([total * (1 - share), total * share] for share, total in cells)
    network = tw.read([holed, 1.0 * (after & couples)], directed=True)
    table = tw.tergm(network, "bernoulli()", imputations=40, seed=1).table
    expected = [np.log(n01 / n00), np.log(n11 * n00 / n10 / n01)]
    assert (abs(table["estimate"] - expected) < 4 * table["mc_error"]).all()
    counts = pd.crosstab(before[seen], after[seen]).to_numpy()
    assert table["std_error"]["edges.c"] == pytest.approx(np.sqrt((1 / counts).sum()), rel=0.2)


def test_by_default_an_unobserved_earlier_tie_counts_only_between_two_ties():
    waves = np.zeros((3, 5, 5))
    waves[0, 0, [1, 2]] = waves[2, 0, [1, 3]] = waves[1, 4, 0] = 1
    waves[1, 0, 1:] = np.nan
    binding = PStarModel(tw.read(list(waves), directed=True), "bernoulli()", temporal=True).problem.binding
    (earlier,), unknown = given_ties(binding)[0].values(), given_ties(binding)[1]
    found = binding.frame.to_actors(2, earlier & unknown)
    assert (found.source.tolist(), found.target.tolist()) == ([0], [1])


def test_only_blanks_are_filled_and_only_with_known_values():
    whole, holed = small(unused=[None, *range(29)])
    filled = tw.ergm(holed, 'edges + nodematch("x")', imputations=5, seed=1).network.nodes
    assert set(filled["x"]) == {"a", "b"}
    assert filled["x"][5:].equals(whole.nodes["x"][5:])
    assert filled["unused"].isna().sum() == 1
    assert holed.nodes["x"].isna().sum() == 5


def test_with_nothing_to_impute_the_fit_is_the_plain_one():
    whole, _ = small()
    fit = tw.ergm(whole, 'edges + nodematch("x")', imputations=5)
    assert fit.table.equals(tw.ergm(whole, 'edges + nodematch("x")').table)
    assert "Nothing was imputed" in str(fit)


def test_an_attribute_of_whole_groups_is_copied_within_them():
    ties = np.kron(np.eye(3), np.ones((8, 8))) * (np.random.default_rng(0).random((24, 24)) < 0.3)
    nodes = pd.DataFrame(
        {"id": range(1, 25), "class": np.repeat([*"abc"], 8), "x": np.repeat([1.0, 2, 4], 8)}
    )

    def fitted(blanks, **options):
        holed = nodes.assign(x=nodes["x"].mask(nodes.index < blanks))
        network = tw.read(ties, nodes=holed, groups="class", directed=True)
        return tw.ergm(network, 'edges + groupcov("x")', **options).table["estimate"].tolist()

    assert fitted(3, imputations=5) == pytest.approx(fitted(0))
    with pytest.raises(tw.DataError, match="blank for all of a"):
        fitted(8, imputations=5)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ('edges + nodematch("x")', {"imputations": 1}, "from 5 to 1,000"),
        ('edges + nodematch("x")', {"imputations": 7.5}, "whole number"),
        ("edges", {"imputations": 5, "method": "mple", "errors": "bootstrap"}, "does not combine"),
        ('edges + nodecov("rare")', {"imputations": 5}, "known for 2 of 30 actors"),
        ('edges + nodematch("empty")', {"imputations": 5}, "known for 0 of 30 actors"),
        ('edges + nodematch("z")', {"imputations": 5}, "No attribute 'z'"),
    ],
)
def test_what_cannot_be_imputed_is_refused(formula, options, message):
    _, holed = small(rare=[1, 2, *[None] * 28])
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(holed.with_attribute("empty", np.full(30, np.nan)), formula, **options)


@needs_shared
@pytest.mark.parametrize(
    "options",
    [{"taper": True}, {"constraints": "bd(maxout=12)"}],
    ids=["tapered", "limited"],
)
def test_a_pooled_fit_simulates_checks_saves_and_loads(options, tmp_path):
    network = tw.read(SHARED / "data" / "knecht").select(waves=[2, 3])
    formula = 'bernoulli() + mutual + gwesp(0.25) + absdiff("delinquency", lag=1)'
    fit = tw.tergm(network, formula, imputations=5, precision=0.2, seed=1, **options)
    assert "2 missing values of delinquency and 24 unobserved earlier ties" in fit.estimate.notes[-1]
    fit.save(tmp_path / "fit.tiewise")
    loaded = tw.load(tmp_path / "fit.tiewise")
    assert loaded.table.equals(fit.table)
    ties = [len(drawn.tie_couples(1)) for drawn in loaded.simulate(20, seed=1)]
    assert np.mean(ties) == pytest.approx(len(network.tie_couples(1)), rel=0.2)
    assert len(loaded.gof(20, seed=1).table)
    assert loaded.predict(seed=1)["probability"].between(0, 1).all()
    with pytest.raises(tw.TiewiseError, match="imputations"):
        _ = loaded.aic


def test_pooled_intervals_follow_rubins_t_distribution():
    from scipy.stats import t

    network = tw.example("eies").select(min_value=3)
    citations = network.nodes.set_index("id")["citations"]
    network = network.with_attribute("citations", citations.mask(np.arange(32) % 3 == 0))
    fit = tw.tergm(network, 'bernoulli() + nodeicov("citations")', imputations=5, seed=1)
    row, between = fit.table.iloc[-1], fit.estimate.arrays["imputations"][:, -1].var(ddof=1)
    ratio = 1.2 * between / (row["std_error"] ** 2 - 1.2 * between)
    law = t(4 * (1 + 1 / ratio) ** 2, row["estimate"], row["std_error"])
    assert law.ppf([0.025, 0.975]) == pytest.approx(row[["lower", "upper"]].tolist())
    assert row["p_value"] == pytest.approx(2 * min(law.cdf(0), law.sf(0)))
