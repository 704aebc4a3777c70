"""Relations, waves and groups in one model, against models of their parts and closed forms."""

import numpy as np
import pytest
from scipy.special import logit

import tiewise as tw
from tests.dense import random_study
from tests.support import SHARED, needs_shared


def test_two_relations_on_one_couple_give_the_log_odds_ratio():
    firm = tw.example("lazega")
    advice, friendship = (firm.to_matrix(relation=name).to_numpy() for name in ("advice", "friendship"))
    cells = np.bincount((2 * advice + friendship)[~np.eye(71, dtype=bool)].astype(int))
    together = 'multiplex(ties=c("advice", "friendship"))'
    joint = tw.ergm(firm, f'Relation(~edges, "advice") + Relation(~edges, "friendship") + {together}')
    given = tw.ergm(firm.select(relation="friendship"), f"edges + {together}")
    covariate = tw.ergm(firm.select(relation="friendship"), 'edges + edgecov("advice")')
    for fit in (joint, given, covariate):
        assert fit.table["estimate"].iloc[-1] == pytest.approx(np.log(cells) @ [1, -1, -1, 1])
        assert fit.table["std_error"].iloc[-1] == pytest.approx(np.sqrt((1 / cells).sum()))
    assert joint.log_likelihood == pytest.approx(cells @ np.log(cells / cells.sum()))


def assert_parts(whole, parts):
    """A model with no term across its parts is the product of their models."""
    for column, tolerance in [("estimate", 0.3), ("std_error", 0.15)]:
        expected = np.concatenate([part.table[column] for part in parts])
        assert np.all(abs(whole.table[column] - expected) < tolerance * whole.table["std_error"])


def test_liking_and_disliking_with_no_term_between_them():
    monks, terms = tw.example("sampson").select(min_value=-3), "edges + mutual + memory() + gwidegree(0.5)"
    whole = tw.tergm(monks, " + ".join(f'Relation(~{terms}, "{name}")' for name in monks.relations), seed=1)
    assert_parts(whole, [tw.tergm(monks.select(relation=name), terms, seed=1) for name in monks.relations])
    assert set(whole.simulate(1, seed=1)[0].ties["relation"]) == {"like", "dislike"}
    assert set(whole.predict(seed=1)["relation"]) == {"like", "dislike"}


def test_coefficients_by_wave_are_those_of_each_transition():
    liking, terms = tw.example("sampson").select(relation="like", min_value=1), "dyadic() + gwesp(0.3)"
    parts = [tw.tergm(liking.select(waves=waves), terms, seed=1) for waves in ([1, 2], [2, 3])]
    assert_parts(tw.tergm(liking, f"ByWave(~{terms})", seed=1), parts)


def test_each_wave_can_estimate_a_decay_of_its_own():
    panel = tw.example("coleman")
    whole = tw.ergm(panel, "ByWave(~edges + gwesp)", method="mple", pool=True).table["estimate"]
    parts = [tw.ergm(panel.select(waves=wave), "edges + gwesp", method="mple") for wave in panel.waves]
    assert whole.tolist() == pytest.approx(
        [value for fit in parts for value in fit.table["estimate"]], abs=1e-4
    )


def test_a_trend_and_a_lag_fit_their_own_shares():
    drawn = random_study(1, 15, 3)
    ties = drawn.ties["tie"][:, ~np.eye(15, dtype=bool)]
    intercept, slope = tw.tergm(drawn.network().select(waves=[1, 2]), "edges + timecov()", pool=True).table[
        "estimate"
    ]
    assert [intercept + slope, intercept + 2 * slope] == pytest.approx(logit(ties[:2].mean(axis=1)))
    new, kept = tw.tergm(drawn.network(), 'edges + memory("autoregression", lag=2)').table["estimate"]
    assert [new, new + kept] == pytest.approx([logit(ties[2][ties[0] == past].mean()) for past in (0, 1)])


def test_group_predictors_and_the_size_offset():
    group = 1 * (np.arange(20) >= 7)
    drawn = random_study(2, 20, group=group)
    drawn.attributes["kind"] = np.array([["small", "big"]])[:, group]
    sizes, ties = np.array([7, 13]), np.bincount(group, drawn.ties["tie"][0].sum(axis=1))
    small, big = logit(ties / sizes / (sizes - 1)) + np.log(sizes)
    for offset, given in [("offset(logsize, value=-1)", None), ("offset(logsize)", -1)]:
        fit = tw.ergm(drawn.network(), f'edges + groupcov("kind") + {offset}', offset_coef=given)
        assert fit.table["estimate"].tolist() == pytest.approx([big, small - big, -1])


def test_an_infinite_offset_is_a_structural_zero():
    drawn = random_study(3, 12)
    drawn.ties["tie"] *= 1 - drawn.covariates["kin"]
    fit = tw.ergm(drawn.network(), 'edges + offset(edgecov("kin"))', offset_coef=-np.inf)
    share = drawn.ties["tie"].sum() / (132 - drawn.covariates["kin"].sum())
    assert fit.table["estimate"].tolist() == pytest.approx([logit(share), -np.inf])
    with pytest.raises(tw.DataError, match="impossible"):
        tw.ergm(drawn.network(), "edges + offset(mutual, value=-Inf)")


def test_a_count_of_none_is_exactly_zero():
    counts = [tw.statistics(random_study(seed, 6, 2).network(), "markov()") for seed in range(20)]
    assert np.array_equal(counts, np.rint(counts))


@needs_shared
def test_the_polish_classes_pool():
    classes = tw.read(SHARED / "data" / "polish_classes", groups="group")
    classes = classes.select(relation=classes.relations[0], min_value=1)
    table = tw.ergm(classes, "edges + mutual + offset(logsize, value=-1)").table
    assert table.loc["mutual", "lower"] > 0


@needs_shared
@pytest.mark.parametrize(("data", "selection"), [("knecht", {}), ("glasgow", {"min_value": 1})])
def test_panels_with_absences_and_non_response_fit_from_their_folders(data, selection):
    network = tw.read(SHARED / "data" / data).select(**selection)
    table = tw.tergm(network, "edges + mutual + memory() + gwesp(0.3)", seed=1).table
    assert (table["lower"].iloc[1:] > 0).all()
    assert (table["mc_error"] <= 0.05 * table["std_error"]).all()
