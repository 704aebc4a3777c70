import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.fits import KINDS, eies, fit_of

SAVED = Path(__file__).parent


@pytest.fixture
def saved(tmp_path):
    fit_of("infinite").save(path := tmp_path / "fit.tiewise")
    return path


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for each, data in members.items():
            archive.writestr(each, data)


def reversed_names(text):
    index = json.loads(text)
    index["estimate"]["names"].reverse()
    return json.dumps(index)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_fit_is_the_same_fit(kind, tmp_path):
    fit = fit_of(kind)
    fit.save(tmp_path / "fit")
    loaded = tw.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(loaded.table, fit.table, check_exact=True)
    assert (loaded.options, loaded.estimate.notes) == (fit.options, fit.estimate.notes)
    if kind != "pseudo":  # that model is degenerate
        for first, second in zip(fit.simulate(3, seed=5), loaded.simulate(3, seed=5), strict=True):
            pd.testing.assert_frame_equal(first.ties, second.ties)


def test_a_file_of_format_1_still_opens():
    fit = tw.load(SAVED / "format-1" / "command.tiewise")
    pd.testing.assert_frame_equal(fit.network.ties, eies().ties)
    np.testing.assert_allclose(fit.table.estimate, fit_of("infinite").table.estimate, atol=1e-5)
    assert fit.command.startswith("tiewise tergm example:eies")
    assert fit.gof(20, seed=1).tests.p_value.between(0, 1).all()


def test_a_loaded_model_has_its_estimated_decay(tmp_path):
    fit = tw.ergm(eies().select(waves=[1]), "edges + mutual + gwesp", method="mple")
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(tw.load(tmp_path / "fit").marginal_effects(), fit.marginal_effects())


def test_a_simulated_likelihood_is_kept(tmp_path):
    likelihood = fit_of("simulated").likelihood
    fit_of("simulated").save(tmp_path / "fit")
    assert tw.load(tmp_path / "fit").estimate.likelihood == likelihood


def test_damage_anywhere_is_refused_or_harmless(saved):
    whole, table, refused = saved.read_bytes(), fit_of("infinite").table, 0
    places = np.random.default_rng(0).integers(len(whole), size=150)
    for k, place in enumerate(places):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << k % 8]) + whole[place + 1 :]
        saved.write_bytes(flipped if k % 5 else whole[:place])
        try:
            pd.testing.assert_frame_equal(tw.load(saved).table, table)
        except tw.TiewiseError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > 75


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("fit.json", lambda text: json.dumps(json.loads(text) | {"version": 3}), "newer tiewise"),
        ("fit.json", lambda text: json.dumps(json.loads(text) | {"family": "os"}), "unknown model"),
        ("fit.json", lambda text: json.dumps(json.loads(text) | {"options": {}}), "cannot be set up"),
        ("fit.json", lambda text: "[]", "damaged"),
        ("fit.json", reversed_names, "not those of the model"),
        ("estimate/values.npy", lambda _: npy(np.full(7, np.nan)), "do not match"),
        ("estimate/covariance.npy", lambda _: npy(np.tri(7)), "do not match"),
        ("estimate/values.npy", lambda _: npy(np.zeros(2)), "do not match"),
        ("estimate/values.npy", lambda _: npy(np.array([print], object)), "allow_pickle"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(saved, name, change, message):
    rewrite(saved, name, change)
    with pytest.raises(tw.TiewiseError, match=message):
        tw.load(saved)


def test_a_file_that_claims_a_huge_size_is_refused_unread(saved):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("estimate/draws.npy", b"")
        archive.getinfo("estimate/draws.npy").file_size = 10**12
    with pytest.raises(tw.TiewiseError, match="claims to unpack"):
        tw.load(saved)


def test_other_files_are_refused(tmp_path):
    (tmp_path / "ties.csv").write_text("source,target\na,b\n")
    for name, message in {"ties.csv": "not a saved fit", "none": "Cannot open", ".": "Cannot open"}.items():
        with pytest.raises(tw.TiewiseError, match=message):
            tw.load(tmp_path / name)
