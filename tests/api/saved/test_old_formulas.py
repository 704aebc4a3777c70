"""Saved fits whose formulas had another meaning than R's keep the meaning that they had."""

import json
from pathlib import Path

import pytest

import tiewise as tw
from tests.api.saved.test_released_fits import assert_means
from tiewise.api.saved.old_formulas import restated
from tiewise.formula import parse
from tiewise.formula.writer import written
from tiewise.terms import REGISTRY

FOLDER = Path(__file__).parent / "old-formulas"
MEANINGS = json.loads((FOLDER / "meanings.json").read_text())
RENAMED = {
    "all-cells": [("mix.sex", "nodemix.sex")],
    "p2": [("mix.sex", "nodemix.sex")],
    "names": [("sender", "sender."), ("absdiff.", "absdiffcat."), ("town", "town{apple,Berlin}")],
    "text-order": [('S(town<"b")', 'S(town!="cork")')],
}


@pytest.mark.parametrize("name", MEANINGS)
def test_an_old_formula_means_what_it_meant(name, tmp_path):
    expected = dict(MEANINGS[name])
    for old, new in RENAMED.get(name, []):
        expected["names"] = [own.replace(old, new) for own in expected["names"]]
    fit = tw.load(FOLDER / f"{name}.tiewise")
    assert_means(fit, expected)
    fit.save(tmp_path / "again")
    assert_means(tw.load(tmp_path / "again"), expected)


def test_other_formulas_stay_as_typed():
    text = (
        "net ~ edges+nodecov('age')*nodematch(~sex, levels=1:2) + S(~mutual, ~age>3) + offset(edges, value=1)"
    )
    assert restated({"formula": text}, tw.example("lazega")) == {"formula": text}


def test_a_written_formula_parses_to_itself():
    examples = [definition.example for definition in REGISTRY.values()]
    odd = [
        "timecov(`a b`, transform=function(x) x^2)",
        "offset(edges, value=-Inf)",
        "(a + b):c",
        "f('\"', NULL)",
    ]
    for text in examples + odd:
        assert written(parse(written(parse(text)))) == written(parse(text))
    assert written(parse("(a+b):c(1:2, x=~y>=-1e-9, z=T)")) == "(a + b):c(c(1, 2), x=~y >= -1e-09, z=TRUE)"
