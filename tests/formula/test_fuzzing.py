import contextlib
import sys

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.fuzzing import mutations
from tiewise.formula.parser import parse

SAMPLES = [
    "net ~ edges + gwesp(log(2), fixed=TRUE) + kstar(2:3) + nodefactor('a', levels=-c(1, 2L))",
    "Form(~edges + nodematch(~`a b`, diff=T)) + Persist(~(a + b):c * d) + offset(mutual(-Inf)) # why",
    'ttriple(ties=c("trust:c", "lag2", "2")) + F(~edges, -1.5e3) + edgecov(near, x=NULL)',
    "data$nets[[1]] ~ +mm(age %/% 2 > -1 ~ .) + timecov(transform=function(t) {t^2}) + a((~b) %>% d(2, 'e'))",
]
COMPUTED = [
    "nodecov(~cbind(log(age + 2), (form - mean(form))/sd(form))) + nodeicov(~poly(rank(age), 2, raw=T))",
    "nodefactor(~cut(age, quantile(age, c(0, .5, 1)), include.lowest=TRUE)) + nodematch(c('sex', 'form'))",
    "nodemix(~ifelse(sex %in% c('f') & !is.na(age), paste(sex, 1), 'x'), levels2=matrix(c(T, F, F, T), 2))",
    "nodeofactor((~form) %>% COLLAPSE_SMALLEST(2, 'x'), levels=-LARGEST)",
    "mm(sex ~ factor(form), 1:2 ~ . != 1)",
    "F(~Symmetrize(~triangle, 'strong'), ~absdiff('age') < 1) + S(~b1star(2), (form > 8) ~ (form <= 8))",
    "Sum(list(cbind(1, 2) ~ esp(1:2), -1 ~ edges), 'a') + For(~Label(~istar(k), 'b'), k=2:3)",
    "N(~mutual, ~0 + log(n) * I(n + 1), ~n > 3, offset=~n) + attrcov('sex', rbind(1:2, c(0, 1)))",
]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_formula_gives_terms_or_a_clear_error(sample):
    assert parse(sample).calls
    for damaged in mutations(sample.encode()):
        with contextlib.suppress(tw.FormulaError):
            assert parse(damaged.decode("latin-1")).calls


@pytest.mark.parametrize("sample", COMPUTED)
def test_a_damaged_expression_gives_finite_statistics_or_a_clear_error(sample):
    network = random_study(1, 8).network()
    assert len(tw.statistics(network, sample))
    for damaged in mutations(sample.encode()):
        with contextlib.suppress(tw.TiewiseError):
            assert np.isfinite(tw.statistics(network, damaged.decode("latin-1"))).all(), damaged


@pytest.mark.parametrize(
    "text",
    [
        "a(" * 5000 + ")" * 5000,
        "(" * 5000 + "a" + ")" * 5000,
        "a(" + "-" * 5000 + "1)",
        "a(" + ("-" * 19 + "(") * 19 + "1" + ")" * 20,
        "a(1:1000000000)",
        "a(c(" + "1:9999," * 10_000 + "1))",
        "(" * 15 + "a" + "*b*c*d*e*f)" * 15,
        "a+" * 100_000 + "a",
        "a(~" + "b-" * 5000 + "b)",
        "a(~" + "b^" * 5000 + "b)",
        "a(~" + "!" * 5000 + "b)",
        "a(" + "~" * 5000 + "b)",
        "a(" + "function(t) " * 5000 + "t)",
        "a(b" + "[1]" * 5000 + ")",
        "a(" + "{" * 5000 + "b" + "}" * 5000 + ")",
    ],
    ids=range(15),
)
def test_a_formula_past_a_limit_is_refused(text):
    with pytest.raises(tw.FormulaError, match=r"limit|at most|less than"):
        parse(text)


def test_loops_past_the_limit_are_refused():
    inner = f"For(~edges({' ' * 500}), a=1:99)"
    with pytest.raises(tw.FormulaError, match="loops pass the limit"):
        tw.statistics(random_study(1, 8).network(), f"For(~Sum('sum' ~ {inner}, 'x'), b=1:99)")


def test_a_formula_runs_no_code(tmp_path):
    for text in (
        f"open('{tmp_path}/made', 'w')",
        f"edges(eval(\"open('{tmp_path}/made', 'w')\"))",
        "__import__('this')",
        f"nodecov(~open('{tmp_path}/made', 'w'))",
        "nodecov(~`__import__`('this'))",
    ):
        with pytest.raises(tw.FormulaError):
            tw.statistics(tw.example("coleman"), text)
    assert not list(tmp_path.iterdir())
    assert "this" not in sys.modules
