import json
from pathlib import Path

import numpy as np
import pytest

from tiewise.model.meta.regression import MetaRegression

CASES = (Path(__file__).parents[1] / "reference" / "metafor.jsonl").read_text().splitlines()


@pytest.mark.parametrize("number", range(len(CASES)))
def test_every_number_agrees_with_metafor(number):
    """tools/meta_reference.R made the values."""
    case = json.loads(CASES[number])
    regression = MetaRegression(*(np.array(case[x], float) for x in ("estimates", "variances", "predictors")))
    tau = regression.tau()
    coefficients, heterogeneity = regression.coefficients(tau, 0.95), regression.heterogeneity(tau, 0.95)
    for name, expected in case["coefficients"].items():
        unit = 1 if name == "p_value" else np.array(case["coefficients"]["std_error"])
        assert np.all(np.abs(coefficients[name] - expected) < 0.001 * unit), name
    for name, expected in case["heterogeneity"].items():
        assert heterogeneity[name] == pytest.approx(expected, abs=0.001), name
