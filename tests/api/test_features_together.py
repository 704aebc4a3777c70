"""Values, two modes, constraints, computed attributes, groups and imputations, where they meet."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.terms.context import OF_VALUES
from tiewise.terms.registry import REGISTRY
from tiewise.terms.valued.context import PAIR_TERM, VALUED
from tools.what_works import survey

RATINGS = np.array([[np.nan, 2, 1, 3], [1, np.nan, np.nan, 2], [3, 1, np.nan, 1], [2, 2, 4, np.nan]])


def mean_value(network):
    return np.exp(tw.ergm(network, "sum", reference="Poisson").table["estimate"].iloc[0])


def test_a_model_of_values_asks_for_those_that_reading_left_out():
    graph = nx.path_graph(4)
    nx.set_edge_attributes(graph, 3, "contexts")
    for use in (mean_value, lambda network: tw.statistics(network, "sum", valued=True)):
        with pytest.raises(tw.DataError, match=r"Every tie has the value 1.*not used: 'contexts'"):
            use(tw.read(graph))
    assert mean_value(tw.read(graph, columns={"value": "contexts"})) == pytest.approx(9 / 6)
    assert mean_value(tw.read(graph).select(min_value=1)) == pytest.approx(3 / 6)
    assert tw.ergm(tw.read(graph), "sum", reference="Binomial(1)").table["estimate"].iloc[0] == pytest.approx(
        0
    )


def test_simulated_values_of_0_and_1_need_no_such_word():
    (rare,) = tw.simulate(survey("directed").select(waves=1), "sum", [-4], reference="Poisson", seed=1)
    assert set(rare.ties["value"]) == {1}
    assert mean_value(rare) == pytest.approx(len(rare.ties) / 240)


@pytest.mark.parametrize("form", ["frame", "text", "two modes", "groups"])
def test_a_model_of_values_asks_what_a_blank_is_in_a_matrix_without_zeros(form, tmp_path):
    square = pd.DataFrame(RATINGS, [*"abcd"], [*"abcd"])
    source, options, pairs = square, {"directed": True}, 12
    if form == "text":
        square.to_csv(source := tmp_path / "ratings.csv")
    elif form == "two modes":
        source, options, pairs = pd.DataFrame(RATINGS, [*"abcd"], [*"wxyz"]), {"two_mode": True}, 16
    elif form == "groups":
        source, options = {"a": square, "b": square.T}, {"directed": True, "groups": True}
    guessed = tw.read(source, **options)
    tw.ergm(guessed.select(min_value=2), "edges").save(tmp_path / "binary.tiewise")
    for network in (guessed, tw.load(tmp_path / "binary.tiewise").network):
        with pytest.raises(tw.DataError, match="blank cells and no zeros"):
            mean_value(network)
    assert mean_value(tw.read(source, codes={"": 0}, **options)) == pytest.approx(22 / pairs, rel=1e-3)
    assert mean_value(tw.read(source, codes={"": "missing"}, **options)) == pytest.approx(2, rel=1e-3)


def test_nan_in_an_array_is_an_unobserved_value():
    assert mean_value(tw.read(RATINGS, directed=True)) == pytest.approx(2)


def test_each_term_of_values_says_where_it_belongs():
    counts = survey("values")
    assert set(VALUED) - set(REGISTRY) - {PAIR_TERM} == OF_VALUES
    with pytest.raises(tw.FormulaError, match="Give reference="):
        tw.tergm(counts, "atmost(1)")
    with pytest.raises(tw.FormulaError, match="multiply it by a term of pairs"):
        tw.statistics(counts, 'S(~sum, ~sex == "f")', valued=True)
    product, alone = (tw.statistics(counts, f'{a}nodematch("sex")', valued=True) for a in ("sum:", ""))
    assert product.tolist() == alone.tolist()


def test_terms_as_they_are_keep_their_meaning_for_values():
    inside, bare = (
        tw.statistics(survey("values"), f, valued=True) for f in ("I(~edges + sum)", "edges + sum")
    )
    assert inside.equals(bare)


@pytest.mark.parametrize("constraint", ["blockdiag(~age > 0)", 'Dyads(fix=~smalldiff("age", 0.3))'])
def test_an_imputed_value_never_decides_which_pairs_are_modelled(constraint):
    with pytest.raises(tw.DataError, match="What a constraint reads cannot be imputed"):
        tw.tergm(
            survey("directed", blank=True), 'memory + nodecov("age")', constraints=constraint, imputations=5
        )


def test_a_model_of_values_does_not_advise_the_imputation_that_it_refuses():
    with pytest.raises(tw.DataError, match="is blank") as refusal:
        tw.tergm(survey("values", blank=True), 'sum + memory + nodecov("age")', reference="Poisson")
    assert "imputations=20" not in str(refusal.value)


def test_meta_refuses_groups_in_which_a_position_fixed_other_pairs():
    rooms = [*"abc" * 5, "a", *"abc" * 5, "a", *"bc" * 8]
    classes = survey("directed", 3).select(waves=1).with_attribute("room", rooms)

    def combined(constraint):
        return tw.meta(tw.fit_groups(tw.ergm, classes, "edges", constraints=constraint, n_jobs=1))

    for positional in ('blocks("room", levels2=1)', 'Dyads(fix=~nodematch("room", levels=1))'):
        with pytest.raises(tw.TiewiseError, match=r"different kinds of pair in c0 .* and in c2"):
            combined(positional)
    for alike in ('blocks("room", levels="b", levels2=1)', 'Dyads(fix=~nodematch("room", diff=TRUE))'):
        assert combined(alike).table["groups"].tolist() == [3]


def test_a_report_says_nothing_that_holds_only_of_other_kinds_of_tie(tmp_path):
    def report(fit):
        fit.report(tmp_path / "report.html", n=0)
        return (tmp_path / "report.html").read_text("utf-8")

    counts = report(tw.tergm(survey("values"), "sum + memory", reference="Poisson"))
    assert "Say which count as a tie" not in counts and "a tie is any value but 0" in counts
    fixed = report(tw.tergm(survey("two modes"), "memory", constraints="edges", precision=0.5, seed=1))
    assert "log-odds of such an exchange" in fixed
    assert not any(words in fixed for words in ("log-odds of a tie", "Reciprocity", "Transitivity"))


def test_power_refuses_a_posterior_before_it_simulates():
    with pytest.raises(tw.TiewiseError, match="mle and mple"):
        tw.power(survey("directed"), "edges + memory", [-1, 1], method="bayes")
