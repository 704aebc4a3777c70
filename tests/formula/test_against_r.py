"""Formulas mean what they mean in R. The values are from summary() in ergm 4.12.0 and tergm 4.2.2."""

import json

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from studies.against_r.__main__ import SAMPLE
from studies.against_r.networks import read_both_ways
from studies.against_r.verdicts import FAILURES, count, verdict

_, *CASES = map(json.loads, (SAMPLE / "cases.jsonl").read_text().splitlines())


@pytest.mark.parametrize("number", range(len(CASES)))
def test_random_formulas(number):
    case = CASES[number]
    for way, network in read_both_ways(case["network"], SAMPLE / f"{number}.rds").items():
        for formula, theirs in case["answers"].items():
            ours = count(network, formula)
            outcome = verdict(formula, ours, theirs)
            assert outcome not in FAILURES and "refuse" not in outcome, (way, formula, ours, theirs)


@pytest.mark.parametrize(
    ("formula", "ours"),
    [
        ('nodefactor("sex")', {"names": ["a", "b"], "values": [1, 3]}),
        ('nodefactor("sex")', {"names": ["b", "a"], "values": [2, 1]}),
        ('nodefactor("sex")', {"names": ["a"], "values": [1]}),
        ('nodefactor("odd")', {"names": ["a", "nodefactor.odd.b"], "values": [5, 2]}),
    ],
)
def test_the_study_sees_other_values_orders_and_choices(formula, ours):
    assert verdict(formula, ours, {"names": ["a", "b"], "values": [1, 2]}) == "DIFFERS"


@pytest.fixture(scope="module")
def mesa():
    return tw.read(pytest.importorskip("ergmx").datasets.load("faux.mesa.high"))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('S(~nodematch("Grade", diff=TRUE, levels=1), ~Grade>8)', {"S(Grade>8)~nodematch.Grade.9": 23}),
        (
            'S(~nodefactor("Grade"), ~Grade>8)',
            {f"S(Grade>8)~nodefactor.Grade.{k}": value for k, value in [(10, 31), (11, 46), (12, 26)]},
        ),
        ('nodefactor("Grade", base=2, levels=1)', {"nodefactor.Grade.7": 153}),
        ('nodematch("Grade", TRUE, keep=1, levels=2:3)', {"nodematch.Grade.8": 33, "nodematch.Grade.9": 23}),
        (
            'offset(nodematch("Sex", diff=TRUE, levels=1)) + nodematch("Sex", diff=TRUE, levels=-1)',
            {"offset(nodematch.Sex.F)": 82, "nodematch.Sex.M": 50},
        ),
        ('nodemix("Sex", base=0)', {"mix.Sex.F.M": 71, "mix.Sex.M.M": 50}),
        ("triadcensus(2:3)", {"triadcensus.2": 473, "triadcensus.3": 62}),
        (
            'nodecov("Grade")*nodematch("Sex")*nodematch("Race")',
            {
                "nodecov.Grade": 3491,
                "nodematch.Sex": 132,
                "nodecov.Grade:nodematch.Sex": 2212,
                "nodematch.Race": 103,
                "nodecov.Grade:nodematch.Race": 1742,
                "nodematch.Sex:nodematch.Race": 69,
                "nodecov.Grade:nodematch.Sex:nodematch.Race": 1139,
            },
        ),
        (
            '(nodecov("Grade") + nodematch("Sex")):(nodefactor("Grade", levels=2:3) + nodematch("Race"))',
            {
                "nodecov.Grade:nodefactor.Grade.8": 1220,
                "nodematch.Sex:nodefactor.Grade.8": 50,
                "nodecov.Grade:nodefactor.Grade.9": 1199,
                "nodematch.Sex:nodefactor.Grade.9": 34,
                "nodecov.Grade:nodematch.Race": 1742,
                "nodematch.Sex:nodematch.Race": 69,
            },
        ),
    ],
)
def test_faux_mesa_high(mesa, formula, expected):
    assert list(tw.statistics(mesa, formula).items()) == list(expected.items())


@pytest.fixture(scope="module")
def small():
    return read_both_ways(CASES[0]["network"], SAMPLE / "0.rds")["rds"]


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ('offset(nodematch("sex", diff=TRUE), 1)', "chooses which statistics"),
        ('transitiveties("sex", levels=1)', "one more level"),
        ("triadcensus(-2)", "List the types"),
        ("triadcensus(I(102))", "List the types"),
        ("cycle(c(4, 3))", "from the shortest"),
        ('nodefactor("grade", levels=c(2, 2))', "chosen twice"),
        ('nodefactor("sex", levels=c(TRUE, FALSE, TRUE))', "one TRUE or FALSE for each"),
        ('S(~edges, ~town < "b")', "unclear which values"),
        ('S(~edges, ~rank < "medium")', "unclear which values"),
        ("S(~edges, ~txt > 8)", "holds text"),
    ],
)
def test_traps_are_refused(small, formula, advice):
    with pytest.raises(tw.FormulaError, match=advice):
        tw.statistics(small, formula)


def test_text_and_factors_of_an_r_file_keep_their_order_when_stored(small, tmp_path):
    formula = 'nodematch("txt", diff=TRUE, levels=1:2) + nodefactor("rank")'
    names = ["nodematch.txt.10", "nodematch.txt.11", "nodefactor.rank.medium", "nodefactor.rank.high"]
    assert list(tw.statistics(small, formula).index) == names
    tw.write(small, tmp_path / "folder")
    assert list(tw.statistics(tw.read(tmp_path / "folder"), formula).index) == names
    tw.ergm(small, 'edges + nodefactor("rank")').save(tmp_path / "fit")
    assert list(tw.statistics(tw.load(tmp_path / "fit").network, formula).index) == names


def test_a_categorical_keeps_its_order_when_added_or_imputed():
    firm = tw.example("lazega").select(relation="friendship")
    cells = np.resize(np.array(["low", "high", "medium"], object), len(firm.ids))
    cells[:3] = None
    firm = firm.with_attribute("rank", pd.Categorical(cells, ["low", "medium", "high"]))
    fit = tw.ergm(firm, 'edges + nodefactor("rank")', imputations=5, seed=1)
    assert list(fit.table.index[1:]) == ["nodefactor.rank.medium", "nodefactor.rank.high"]


def test_a_product_of_sums_fits_as_its_terms_do():
    firm = tw.example("lazega").select(relation="friendship")
    parts = 'nodeocov("age")', 'nodematch("gender")', 'nodeifactor("office")'
    crossed = tw.ergm(firm, "edges + ({} + {}):{}".format(*parts)).table["estimate"]
    apart = tw.ergm(firm, "edges + {0}:{2} + {1}:{2}".format(*parts)).table["estimate"]
    assert list(crossed.index) != list(apart.index)
    assert crossed.to_dict() == pytest.approx(apart.to_dict())


def test_a_match_on_some_levels_says_which(mesa):
    table = tw.ergm(mesa, 'edges + nodematch("Grade", levels=1:2)').table
    assert table.loc["nodematch.Grade", "label"] == "Same Grade, if it is one of 7 and 8"


@pytest.mark.parametrize("last", ['nodeifactor("office")', '(nodeifactor("office"):nodeofactor("practice"))'])
def test_a_product_of_sums_has_the_marginal_effects_of_its_terms(last):
    firm = tw.example("lazega").select(relation="friendship")
    parts = 'nodeocov("age")', 'nodematch("gender")', last
    crossed = tw.ergm(firm, "edges + ({} + {}):{}".format(*parts)).marginal_effects()
    apart = tw.ergm(firm, "edges + {0}:{2} + {1}:{2}".format(*parts)).marginal_effects()
    pd.testing.assert_frame_equal(crossed.sort_index(), apart.sort_index(), rtol=1e-4)
