"""Saved files depend on these keys. One may be added, but none renamed or taken away."""

import json
import zipfile
from dataclasses import fields, replace

import numpy as np

from tests.fits import fit_of
from tiewise.api.saved.estimates import export_estimate, import_estimate
from tiewise.model.estimate import Estimate, Likelihood, Limit

FULL = Estimate(
    names=("a", "b"),
    labels=("A", "B"),
    values=np.array([1.0, 2.0]),
    covariance=np.eye(2),
    mc_error=np.array([0.1, 0.2]),
    method="mcmle",
    description="in words",
    limit=Limit(np.array([1.0, 0.0]), np.array([[1.0], [0.0]])),
    fixed=("a",),
    pictures=("0>1", ""),
    not_log_odds=("b",),
    degrees_of_freedom=np.array([5.0, 6.0]),
    observations=7,
    likelihood=Likelihood(-3.0, 0.5, 1, 8, "edges"),
    pseudo_deviance=9.0,
    draws=np.zeros((1, 3, 2)),
    trace=np.ones((1, 3, 2)),
    notes=("A fact.",),
    advice=("A hint.",),
    arrays={"own": np.arange(3)},
)


def test_the_keys_of_a_file(tmp_path):
    replace(fit_of("infinite"), estimate=FULL).save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        index, members = json.loads(archive.read("fit.json")), archive.namelist()
    assert set(index) == {
        "format",
        "version",
        "family",
        "options",
        "network",
        "estimate",
        "command",
        "versions",
    }
    assert index["estimate"] == {
        "names": ["a", "b"],
        "labels": ["A", "B"],
        "method": "mcmle",
        "description": "in words",
        "fixed": ["a"],
        "pictures": ["0>1", ""],
        "not_log_odds": ["b"],
        "observations": 7,
        "likelihood": {
            "value": -3,
            "mc_error": 0.5,
            "parameters": 1,
            "observations": 8,
            "sample_space": "edges",
        },
        "pseudo_deviance": 9,
        "notes": ["A fact."],
        "advice": ["A hint."],
    }
    arrays = ["values", "covariance", "mc_error", "degrees_of_freedom", "draws", "trace"]
    arrays += ["limit/direction", "limit/undetermined", "arrays/own"]
    assert {name for name in members if name.startswith("estimate/")} == {f"estimate/{x}.npy" for x in arrays}


def test_every_field_of_an_estimate_is_saved():
    values, arrays = export_estimate(FULL)
    loaded = import_estimate(json.loads(json.dumps(values)), arrays)
    for field in fields(Estimate):
        given = repr(getattr(FULL, field.name))
        assert given != repr(field.default), f"give FULL its own {field.name}"
        assert repr(getattr(loaded, field.name)) == given
