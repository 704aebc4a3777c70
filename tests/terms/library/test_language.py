"""R's rarer terms and its operators: against slow definitions, against R, and in the fits' shortcuts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.datasets import network_of, reference
from tests.dense import random_study
from tests.enumeration import Enumeration
from tests.pstar.test_enumeration import assert_fit, fit_of
from tests.terms.defined.language import ANY, DIRECTED, UNDIRECTED
from tests.terms.library.test_counts import TERMS, check, split, together
from tiewise.pstar.logit.estimator import pilot_outcomes
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.model import PStarModel
from tiewise.running import Run

GROUP = np.array([0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0])


@pytest.fixture(scope="module")
def rarer():
    """In two parts, since together they would need more layers than a graph has."""
    common, own = together({True: [ANY], False: [ANY]}), together({True: [DIRECTED], False: [UNDIRECTED]})
    return {directed: common[directed] + own[directed] for directed in common}


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("density", [0.15, 0.7])
def test_one_wave(rarer, directed, density):
    check(random_study(int(10 * density), 6, directed=directed, density=density), rarer[directed])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("wrapper", ["Form(~{})", "Diss(~{})", 'S(~Change(~{}), ~mood != 1, levels="all")'])
def test_on_other_layers_with_groups_and_absences(rarer, directed, wrapper):
    study = random_study(len(wrapper), 11, 2, directed, density=0.6, group=GROUP, absent=[(0, 3), (1, 4)])
    check(study, map(wrapper.format, rarer[directed]), couples=study.couples()[:: 1 + directed])


@pytest.mark.parametrize(
    ("directed", "inside", "wrapper"),
    [
        (True, True, 'Persist(~F(~{}, ~!edgecov("kin")))'),
        (False, False, 'F(~Form(~{}), ~nodecov("age") > 0)'),
        (True, False, "Form(~Symmetrize(~{}))"),
        (True, False, 'Change(~Symmetrize(~{}, "strong"))'),
    ],
)
def test_the_usual_terms_on_derived_layers(directed, inside, wrapper):
    study = random_study(2, 7, 2, directed, density=0.7 if "Persist" in wrapper else 0.4)
    kinds = [TERMS[inside][kind] for kind in ("local", "isolates", "long")]
    check(study, map(wrapper.format, together({inside: kinds})[inside]), couples=study.couples()[::2])


@pytest.mark.parametrize("case", reference("language"), ids=["directed", "undirected"])
def test_statistics_and_their_names_are_those_of_r(case):
    network = network_of(case)
    for formula, expected in case["statistics"].items():
        if formula.startswith(("Prod(", "Log(", "Exp(")):
            with pytest.raises(tw.FormulaError, match="not available here"):
                tw.statistics(network, formula)
            continue
        found = tw.statistics(network, formula)
        assert list(found.index) == list(expected)
        assert found.to_dict() == pytest.approx(expected, rel=1e-6), formula


def test_between_two_sets_of_actors_is_a_network_of_two_modes():
    study = random_study(3, 12, density=0.5)
    first = study.attributes["sex"][0] == "f"
    terms = "edges + density + isolates + cycle(4) + b1star(2) + b2degree(0:1) + gwb1dsp(0.5) + b2cov('age')"
    order = np.argsort(~first, kind="stable")
    ties = (study.ties["tie"] * np.outer(first, ~first))[:, order][:, :, order]
    alone = replace(
        study,
        ties={"tie": ties | ties.swapaxes(1, 2)},
        attributes={"age": study.attributes["age"][:, order]},
        covariates={},
        directed=False,
        mode=1 * ~first[order],
    )
    found = tw.statistics(study.network(), f"S(~{terms}, sex == 'f' ~ sex == 'm')")
    assert found.tolist() == pytest.approx(tw.statistics(alone.network(), terms).tolist())


@pytest.mark.parametrize(
    ("directed", "formula"),
    [
        (True, 'edges + Symmetrize(~kstar(2)) + F(~twopath, ~absdiff("age") < 2)'),
        (False, "edges + degcrossprod + Sum(list(~triangle, ~isolatededges), 'a')"),
    ],
)
def test_fits_with_unobserved_ties_against_enumeration(directed, formula):
    study = random_study(5 + directed, 5 - directed, directed=directed, density=0.45, missing=[(0, 0, 1)])
    exact = Enumeration(study, formula)
    assert np.isfinite(exact.maximum()[1]).all()
    assert_fit(fit_of(exact, precision=0.05), exact)


@pytest.mark.parametrize("directed", [True, False])
def test_a_few_pairs_stand_for_the_rest_only_where_that_is_exact(directed, monkeypatch):
    network = random_study(1, 80, 1, directed, density=0.03, missing=[(0, 4, 6)]).network()
    terms = split(ANY, 'F(~edges, ~edgecov("near") > 0); F(~edges, ~!edgecov("kin"):nodematch("sex"))')
    terms += split('mutual:absdiff("age"); Symmetrize(~nodecov("age"), "upper")' * directed)
    terms += ['S(~edges, sex == "f" ~ sex == "m")', "nodefactor(~age > mean(age))"]
    random, shortened = np.random.default_rng(0), set()
    for term in terms:
        problem = PStarModel(network, f"edges + {term}", False).problem
        if not list((few := Pairs(problem, 10**6, random)).represented()):
            continue
        shortened.add(term.partition("(")[0])
        with monkeypatch.context() as patch:
            patch.setattr(Pairs, "_few_combinations", lambda *_: None)
            every = Pairs(problem, 10**6, random)
        coefficients = random.normal(0, 0.2, len(problem.binding.names))
        with Run("") as run:
            found, expected = (
                pilot_outcomes(problem, own, True, run).fit_at(coefficients) for own in (few, every)
            )
        assert found[0] == pytest.approx(expected[0]), term
    assert {"F", "S", "hamming", "smalldiff", "dyadcov", "mm"} <= shortened


@pytest.fixture(scope="module")
def firm():
    return tw.example("lazega").select(relation="friendship")


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ('F(~edges, ~nodematch("office"))', 'nodematch("office")'),
        ('Label(~nodefactor("office"), c("a", "b"), "replace")', 'nodefactor("office")'),
        ('mutual + mutual:nodematch("office")', 'mutual + mutual("office")'),
        ('Symmetrize(~edges, "strong")', "mutual"),
        ('Sum("sum" ~ nodematch("office", diff=TRUE), "same")', 'nodematch("office")'),
        ('smalldiff("age", 0)', 'nodematch("age")'),
        ("transitive", "ttriple"),
    ],
)
def test_two_spellings_of_one_model_have_the_same_fit_and_effects(firm, formula, plain):
    fits = [tw.ergm(firm, f"edges + {terms}", method="mple") for terms in (formula, plain)]
    np.testing.assert_allclose(*(fit.table[["estimate", "std_error"]] for fit in fits), rtol=1e-6)
    if not formula.startswith(("F(", "Symmetrize")):
        np.testing.assert_allclose(*(fit.marginal_effects().iloc[:, :2] for fit in fits), rtol=1e-6)


def test_the_effect_of_a_filtered_count_is_among_the_pairs_that_pass(firm):
    fit = tw.ergm(firm, 'edges + F(~edges, ~absdiff("age") < 5)')
    age, effects = firm.nodes["age"].to_numpy(), fit.marginal_effects()
    near, ties = abs(age[:, None] - age) < 5, np.zeros((len(age),) * 2, bool)
    ties[firm.tie_couples(0).source, firm.tie_couples(0).target] = True
    pairs = near.sum() - len(age)
    assert effects.iloc[0, 0] == pytest.approx(ties[near].sum() / pairs - ties[~near].mean())
    assert effects["among"].iloc[0] == f'{pairs:,} pairs with absdiff("age") < 5'
    among = tw.ergm(firm, 'edges + Symmetrize(~nodematch("office"), "strong")').marginal_effects()["among"]
    assert among.iloc[0] == f"{ties.sum()} pairs whose reverse has a tie"


@pytest.mark.parametrize("directed", [True, False])
def test_every_rarer_term_has_marginal_effects(directed):
    network = random_study(2, 16, 2, directed, density=0.2, missing=[(1, 4, 6)]).network()
    without = []
    for term in split(ANY, DIRECTED if directed else UNDIRECTED):
        if term.startswith(("N(", "Offset", "gwesp(0.5, FALSE")):
            continue
        try:
            fit = tw.tergm(network, f"edges + memory + Form(~{term})", method="mple", errors="naive", lag=0)
        except tw.TiewiseError as problem:
            assert "coincide" in str(problem), term
            without.append(term)
            continue
        effects = fit.marginal_effects()
        finite = fit.table.index[np.isfinite(fit.table["estimate"])]
        assert np.isfinite(effects["effect"]).all() and set(finite) - set(effects.index) <= {"edges"}, term
    assert len(without) < 5, without


def test_a_ratio_has_no_sandwich():
    with pytest.raises(tw.FormulaError, match="every tie depend on every other"):
        tw.ergm(tw.example("florentine").select(relation="marriage"), "edges + degcor", method="mple")


def test_a_linear_model_of_groups_has_the_names_and_values_of_r():
    """From ergm.multi's summary() of Networks() of the Florentine marriages, business ties and marriages."""
    families = tw.example("florentine")
    each = [families.select(relation=name).ties[["source", "target"]] for name in ("marriage", "business")]
    ties = pd.concat([each[k % 2].map(f"{k}{{}}".format) for k in range(3)])
    nodes = pd.concat(
        pd.DataFrame({"id": [f"{k}{name}" for name in families.ids], "net": k, "x": x, "k": kind})
        for k, (x, kind) in enumerate([(1, "u"), (3, "v"), (7, "u")])
    )
    groups = tw.read(ties, nodes=nodes, directed=False, groups="net")
    for formula, expected in {
        "N(~edges + triangle, ~x)": {"1)~edges": 55, "x)~edges": 205, "1)~triangle": 11, "x)~triangle": 39},
        "N(~edges, subset=~x > 1)": {"1)~edges": 35},
        "N(~edges, ~0 + k)": {"ku)~edges": 40, "kv)~edges": 15},
        "N(~edges, ~x - 1, label='L')": {"L,x)~edges": 205},
        "N(~edges, ~x*k)": {"1)~edges": 55, "x)~edges": 205, "kv)~edges": 15, "x:kv)~edges": 45},
        "N(~edges, ~I(x > 1))": {"1)~edges": 55, "I(x > 1)TRUE)~edges": 35},
        "N(~edges, ~factor(x))": {"1)~edges": 55, "factor(x)3)~edges": 15, "factor(x)7)~edges": 20},
    }.items():
        assert list(tw.statistics(groups, formula).items()) == [(f"N({k}", v) for k, v in expected.items()]
    fits = [
        tw.ergm(groups, formula)
        for formula in ("N(~edges, ~x, offset=~-log(n))", 'edges + groupcov("x") + offset(logsize, value=-1)')
    ]
    np.testing.assert_allclose(*(fit.table[["estimate", "std_error"]][:2] for fit in fits), rtol=1e-6)
    np.testing.assert_allclose(*(fit.marginal_effects().iloc[:1, :2] for fit in fits), rtol=1e-6)
    with pytest.raises(tw.FormulaError, match="within each group"):
        tw.statistics(groups, "N(~nodecov(~x - mean(x)))")
