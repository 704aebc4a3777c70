"""Fits that released versions saved open whole, and mean what they meant."""

import json
from pathlib import Path

import numpy as np
import pytest

import tiewise as tw
from tests.api.saved.meaning import meaning

FOLDER = Path(__file__).parent / "format-1"
MEANINGS = json.loads((FOLDER / "meanings.json").read_text())


def assert_means(fit, expected):
    found = meaning(fit)
    assert {**found, "numbers": None} == {**expected, "numbers": None}
    assert found["numbers"].keys() == expected["numbers"].keys()
    for name, values in expected["numbers"].items():
        np.testing.assert_allclose(found["numbers"][name], values, rtol=1e-9, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("name", MEANINGS)
def test_a_fit_of_format_1_means_what_it_meant(name, tmp_path):
    fit = tw.load(FOLDER / f"{name}.tiewise")
    assert_means(fit, MEANINGS[name])
    assert len(fit.simulate(2, seed=1)) == 2
    fit.save(tmp_path / "again")
    assert_means(tw.load(tmp_path / "again"), MEANINGS[name])
