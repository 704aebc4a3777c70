"""Formulas as R's tutorials write them. The expected values are from summary() in ergm 4.12.0."""

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study

PANEL = random_study(1, 8, 3).network()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('degree(1:2, by="g")', {"deg1.g.a": 1, "deg2.g.a": 1, "deg1.g.b": 3, "deg2.g.b": 1}),
        ("degrange(2, 4) + degrange(from=3)", {"deg2to4": 8, "deg3+": 9}),
        ('kstar(2:3, "g") + triangles("g")', {"kstar2.g": 12, "kstar3.g": 3, "triangle.g": 1}),
        ("meandeg + density + cyclicalties", {"meandeg": 2.5, "density": 1 / 6, "cyclicalties": 8}),
        ("mm(~g)", {"mm[g=a,g=b]": 10, "mm[g=b,g=b]": 2}),
        ('mm("g", levels2=TRUE)', {"mm[g=a,g=a]": 8, "mm[g=a,g=b]": 10, "mm[g=b,g=b]": 2}),
        (
            'nodemix("age", levels=c(3,1), levels2=TRUE)',
            {"mix.age.2.2": 2, "mix.age.2.0": 0, "mix.age.0.0": 0},
        ),
        ("triadcensus", {"triadcensus.1": 195, "triadcensus.2": 38, "triadcensus.3": 3}),
    ],
)
def test_florentine_marriages(formula, expected):
    network = tw.example("florentine").select(relation="marriage")
    network = network.with_attribute("g", ["a", "b"] * 8).with_attribute("age", np.arange(1, 17) * 7 % 4)
    found = tw.statistics(network, formula)
    assert list(found.index) == list(expected)
    assert found.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("samplk[[1]] ~ edges", "edges"),
        (" list(net1, net2) ~ Form(~edges)", "Form(~edges)"),
        ("data$net~edges + \n  mutual  # reciprocity", "edges + mutual"),
        ("~edges + nodematch('sex', diff=T)", 'edges + nodematch("sex", diff=TRUE)'),
        (
            "edgecov(near) + nodecov(~age) + nodematch(“sex”)",
            'edgecov("near") + nodecov("age") + nodematch("sex")',
        ),
        ("ttriad + ctriad + nodemain('age')", "ttriple + ctriple + nodecov('age')"),
        ("dgwesp(decay=0.5, fixed=TRUE, type='OSP')", "gwesp(0.5, type='OSP')"),
        ("nodefactor('form', base=2)", "nodefactor('form', levels=c(1, 3))"),
        ("nodefactor('form', 0)", "nodefactor('form', levels=TRUE)"),
        ("nodemix('sex', base=c(1, 4))", "nodemix('sex', levels2=2:3)"),
        ("nodematch('form', TRUE, keep=2:3)", "nodematch('form', diff=TRUE, levels=-1)"),
        ("nodefactor('form', levels=-(1:2))", "nodefactor('form', levels=I(10))"),
        ("gwidegree(0.5, TRUE, 30)", "gwidegree(0.5)"),
        ("edgecov(net, 'near')", "edgecov('near')"),
        ("edges + +mutual", "edges + mutual"),
        ("gwesp(1/2, fix=T) + nodematch(attrname='sex', d=T)", "gwesp(0.5) + nodematch('sex', TRUE)"),
        ("nodecov(net %v% 'age') + edgecov(net %n% 'near')", "nodecov('age') + edgecov('near')"),
        ("timecov(transform = function(t) t) + delrecip", "timecov() + delrecip"),
        ("timecov(near, transform=function(x) x ^ 2)", "timecov('near', transform='square')"),
        ("timecov(transform=function(t) {sqrt(t)}, minimum=3)", "timecov(minimum=3, transform='root')"),
        (
            "nodeocov('age')*nodeicov('age')",
            "nodeocov('age') + nodeicov('age') + nodeocov('age'):nodeicov('age')",
        ),
    ],
)
def test_spellings(pasted, plain):
    assert tw.statistics(PANEL, pasted).to_dict() == tw.statistics(PANEL, plain).to_dict()


def test_an_object_of_r_gets_the_next_step():
    with pytest.raises(tw.FormulaError, match="no R objects"):
        tw.statistics(PANEL, "edges + edgecov(near[[1]])")
