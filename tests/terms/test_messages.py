"""Bad formulas and options give a TiewiseError that says what to do, and nothing else."""

import contextlib
import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.dense import random_study
from tiewise.terms import REGISTRY

WAVE = random_study(1, 8).network().with_attribute("vast", np.arange(8) * 1e200)
PANEL = random_study(1, 8, 3).network()
UNDIRECTED = random_study(1, 8, directed=False).network()
RELATIONS = random_study(1, 6, relations=("a", "b")).network()


@pytest.mark.parametrize(
    ("network", "term", "advice"),
    [
        (UNDIRECTED, "mutual", "needs directed ties.*Use edges"),
        (WAVE, "kstar(2)", r"istar\(2\) or ostar\(2\)"),
        (WAVE, "Form(~edges)", "earlier wave.*tergm"),
        (WAVE, "gwsep(0.5)", "Did you mean 'gwesp'"),
        (WAVE, "sex", r'nodematch\("sex"\)'),
        (WAVE, 'nodecov("sex")', "holds text"),
        (WAVE, 'edgecov("naer")', "Did you mean 'near'"),
        (WAVE, 'nodefactor("sex", levels="x")', "levels are f and m"),
        (WAVE, 'nodefactor("form", levels=8)', r"I\(7\)"),
        (WAVE, 'edgecov("tie")', "selected relation"),
        (WAVE, 'absdiff("vast", pow=2)', "larger units"),
        (WAVE, "gwesp(-1)", "from 0 to"),
        (WAVE, "gwesp(fixed=TRUE)", "needs a value"),
        (WAVE, "edges", "twice"),
        (WAVE, 'mutual:nodeocov("age")', r"write S\("),
        (WAVE, "sender(2:3)", "by name"),
        (WAVE, 'absdiff("age", pow=9999)', "from 0 to"),
        (WAVE, "Log(~edges)", "R's Log is not available.*gwesp"),
        (WAVE, "nodecov(log(age))", r"~log\(age\)"),
        (WAVE, "nodecov(~log(age))", "NA or infinite for 0, 1 and 3"),
        (WAVE, "nodecov(~system(age))", "no function system"),
        (WAVE, "nodecov(~sex + 1)", "sex is text"),
        (WAVE, 'nodefactor(~sex == "F")', "never 'F'. Did you mean 'f'"),
        (WAVE, 'absdiff(c("age", "form"))', "one attribute"),
        (WAVE, "F(~edges, ~mutual)", "one statistic of attributes"),
        (WAVE, 'nodemix("sex", lev=1)', "levels or levels2"),
        (WAVE, 'nodemix("sex", levels2=diag(3) == 1)', "Choose among"),
        (WAVE, 'attrcov("sex", diag(3))', "2 rows and 2 columns"),
        (WAVE, "S(~edges, (age > 0) ~ (age > 1))", "no actor in common"),
        (WAVE, "N(~edges, ~age)", "differs within a group"),
        (PANEL, "F(~edges, ~memory)", "one statistic of attributes"),
        (PANEL, 'ttriple(ties="c2")', "each of its 3 ties"),
        (PANEL, 'ttriple(ties="111")', "constant"),
        (PANEL, "memory(lag=3)", "4 waves"),
        (PANEL, "gwesp:timecov()", "Fix its decay"),
        (PANEL, "mutual:Form(~timecov())", "can interact"),
        (PANEL, "timecov(transform=function(t) exp(t))", "'square'"),
    ],
)
def test_the_message_points_at_the_term(network, term, advice):
    with pytest.raises(tw.FormulaError, match=rf"(?s){advice}.*At position 9 "):
        tw.statistics(network, f"edges + {term}")


def test_a_product_of_two_modelled_relations_is_refused():
    for term in ['mutual("sex", ties=c("a", "b"))', 'multiplex(ties=c("a", "b")):nodecov("age")']:
        with pytest.raises(tw.FormulaError, match="one modelled relation"):
            tw.statistics(RELATIONS, f'Relation(~{term}, "a")')


ODD = ["0", "-1", "2.5", "1e15", "Inf", "NULL", "TRUE", '""', '"sex"', '"age"', "c()", "c(0, 0)", 'c(1, "a")']
ODD += ["~edges", "~age > 9", "I(c())", "f(1)", "function(t) t"]
ODD += ["age ~ sex", "~1", "-LARGEST", "diag(2)", "~log(age)"]


@pytest.mark.parametrize("name", REGISTRY)
def test_odd_arguments_give_finite_statistics_or_a_clear_error(name):
    definition = REGISTRY[name]
    mode = np.array([0, 0, 0, 1, 1]) if definition.suits == "two-mode" else None
    network = random_study(1, 5, 2, definition.suits in ("any", "directed"), mode=mode).network()
    parameters = [
        part.partition("=") for part in definition.signature[len(name) + 1 : -1].split(", ") if part
    ]
    usual = {"attr": '"mood"', "attrs": "~age > 0" if name == "S" else '"sex"', "x": '"near"'}
    usual |= {"formula": "~edges", "term": "edges", "name": '"tie"', "shape": '"0>1"', "ties": '"c"'}
    usual["b1attr"] = '"sex"'
    usual |= {"filter": "~nodematch('sex')", "formulas": "~edges", "label": '"a"', "attrname": '"sex"'}
    usual |= {"mat": "diag(3)"} | ({"x": '"kin"'} if name in ("hamming", "localtriangle") else {})
    parameters = [("a", "", "") if part[0] == "..." else part for part in parameters]
    required = {key: usual.get(key, "3") for key, has_default, _ in parameters if not has_default}
    for (key, _, _), value in product(parameters, ODD):
        arguments = ", ".join(f"{key}={value}" for key, value in (required | {key: value}).items())
        with contextlib.suppress(tw.TiewiseError):
            counts = tw.statistics(network, f"{name}({arguments})")
            assert len(counts) and np.isfinite(counts).all(), arguments


OPTIONS = ["method", "errors", "taper", "constraints", "offset_coef", "precision", "imputations", "resamples"]
OPTIONS += ["start", "chains", "n_jobs", "max_time", "seed", "level"]


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize(
    "value", ["x", np.nan, [1, "a"], [[1], [2, 3]], {"a": None}, np.ones((2, 2))], ids=str
)
def test_an_odd_option_is_refused(option, value):
    with pytest.raises(tw.TiewiseError):
        tw.ergm(WAVE, "edges + mutual", **{option: value})


@pytest.mark.parametrize("coefficients", [None, 1, "ab", [1], [1, np.nan], {"edges": 1}, [[1], [2]]], ids=str)
def test_odd_coefficients_are_refused(coefficients):
    with pytest.raises(tw.TiewiseError, match="coefficients"):
        tw.simulate(WAVE, "edges + mutual", coefficients)


@pytest.mark.parametrize(
    ("network", "constraints", "advice"),
    [
        (WAVE, "odegree", "Did you mean 'odegrees'"),
        (WAVE, "bd(most=3)", "bd takes maxout"),
        (WAVE, "bd(maxout=-1)", "0 or more"),
        (WAVE, 'bd(maxout="age")', "whole number"),
        (WAVE, "bd(maxout=7) + bd(maxout=1)", "twice"),
        (UNDIRECTED, "odegrees", "needs directed"),
        (UNDIRECTED, "edges + bd(maxout=7)", "Keep one"),
    ],
)
def test_bad_constraints(network, constraints, advice):
    with pytest.raises(tw.FormulaError, match=advice):
        tw.ergm(network, "triangle", constraints=constraints)


@pytest.fixture(scope="module")
def large():
    actors = np.arange(100_000)
    nodes = pd.DataFrame({"id": actors, "own": actors * 1.5, "pair": actors // 2, "form": actors // 2000})
    ties = pd.DataFrame({"source": actors[::2], "target": actors[1::2]})
    return {groups: tw.read(ties, nodes=nodes, directed=True, groups=groups) for groups in (False, "pair")}


@pytest.mark.parametrize(
    ("groups", "formula"),
    [
        *product([False], ["sender", 'nodemix("own")', 'nodefactor("own")', 'nodematch("own", diff=TRUE)']),
        *product([False], ["odegree(0:9999)", "esp(98000:99500)", "ostar(99999)", 'absdiffcat("own")']),
        *product([False], ['odegree(1, by="own")', 'ttriple("own", TRUE)', "cycle(99)", "sender:receiver"]),
        (False, 'nodefactor("form"):nodeofactor("form"):nodeifactor("form")'),
        *product(["pair"], ["ByGroup(~edges)", "odegree(0:1500)"]),
    ],
)
def test_a_model_too_large_is_refused_before_it_is_made(large, groups, formula):
    tracemalloc.start()
    try:
        with pytest.raises(tw.FormulaError, match=r"limit|at most"):
            tw.ergm(large[groups], formula)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


def test_long_cycles_among_many_ties_are_refused():
    with pytest.raises(tw.FormulaError, match="too long"):
        tw.statistics(tw.example("eies").select(waves=2, min_value=1), "cycle(8)")


def test_a_term_for_undirected_ties_raises_the_open_question_of_direction():
    with pytest.raises(tw.DataError, match="directed=False"):
        tw.ergm(tw.read([("a", "b"), ("b", "c"), ("a", "c"), ("c", "d")]), "edges + kstar(2)")
