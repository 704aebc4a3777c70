import json

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

import tiewise as tw
from tiewise.cli import main

SIZE, DENSITIES = 14, {"a": 0.15, "b": 0.3, "c": 0.2, "d": 0.4, "e": 0.25, "f": 0.35}


@pytest.fixture(scope="module")
def classes():
    """Class a has no mutual pair, and nobody of the first track. In class f everybody is a girl."""
    random = np.random.default_rng(0)
    blocks = [random.random((SIZE, SIZE)) < density for density in DENSITIES.values()]
    blocks[0] = np.triu(blocks[0])
    nodes = pd.DataFrame({"id": range(1, 6 * SIZE + 1), "class": np.repeat([*DENSITIES], SIZE)})
    nodes["sex"] = np.where(nodes["class"] == "f", "f", np.resize([*"fm"], len(nodes)))
    nodes["track"] = np.where(nodes["class"] == "a", np.resize([*"yz"], 84), np.resize([*"xyz"], 84))
    nodes["arm"] = np.repeat(["control", "treated"] * 3, SIZE)
    nodes["age"] = random.normal(14, 1, len(nodes))
    ties = block_diag(*blocks) * (1 - np.eye(len(nodes)))
    return tw.read(ties, nodes=nodes, groups="class", directed=True)


def test_a_slope_is_the_difference_between_two_kinds_of_group(classes):
    fits = tw.fit_groups(tw.ergm, classes, "edges", n_jobs=1)
    own = pd.concat([fit.table for fit in fits.values()])
    found = tw.meta(fits, predictors="arm")
    weights = 1 / (own["std_error"] ** 2 + found.heterogeneity.loc["edges", "tau"] ** 2)
    control, treated = (np.average(own["estimate"][k::2], weights=weights[k::2]) for k in (0, 1))
    assert found.table["estimate"].to_dict() == pytest.approx(
        {"edges": (control + treated) / 2, "edges:arm.treated": treated - control}
    )
    assert tw.meta(list(fits.values()), predictors=["arm"]).groups.equals(found.groups)


def test_groups_without_an_estimate_are_counted_and_named(classes, tmp_path):
    with pytest.warns(UserWarning, match="Group f has no fit"):
        fits = tw.fit_groups(tw.ergm, classes, 'edges + mutual + nodematch("sex")', n_jobs=1)
    found = tw.meta(fits)
    assert found.table["groups"].tolist() == [5, 4, 5]
    assert "1 more group could not be fitted: f." in found.notes
    assert "mutual is infinite in 1 group, left out of its mean: a." in str(found)
    assert len(found.plot().axes) == 3
    for suffix in ("csv", "tex", "docx", "xlsx", "json"):
        found.export(tmp_path / f"meta.{suffix}")
    assert pd.read_csv(tmp_path / "meta.csv")["tau"].tolist() == pytest.approx(found.heterogeneity["tau"])


def test_a_level_set_against_another_baseline_is_left_out(classes):
    found = tw.meta(tw.fit_groups(tw.ergm, classes, 'edges + nodeofactor("track")', n_jobs=1))
    assert found.table.loc[["nodeofactor.track.y", "nodeofactor.track.z"], "groups"].tolist() == [5, 5]


def test_dyadic_fits_enter_without_their_bias_and_their_variances(classes):
    fits = tw.fit_groups(tw.p1, classes, n_jobs=1)
    own = tw.meta(fits).groups.set_index(["name", "group"])["estimate"]
    assert own["reciprocity", "d"] == pytest.approx(
        fits["d"].table.loc["reciprocity", ["lower", "upper"]].mean()
    )
    fits = [tw.p2(classes.select(group=name), method="laplace") for name in "bdf"]
    assert list(tw.meta(fits).table.index) == ["density", "reciprocity"]


def test_what_cannot_be_combined_is_refused(classes):
    fits = tw.fit_groups(tw.ergm, classes, "edges", n_jobs=1)
    cases = {
        "same data": ([fits["a"], fits["a"]], ()),
        "two groups or more": ([fits["a"]], ()),
        "list of fits": (fits["a"], ()),
        "ergm and p1": ([fits["a"], tw.p1(classes.select(group="b"))], ()),
        r"write mean\(age\)": (fits, "age"),
        "same in every group": (fits, "size"),
        "No coefficient has a mean": (fits, "class"),
    }
    for message, (given, predictors) in cases.items():
        with pytest.raises(tw.TiewiseError, match=message):
            tw.meta(given, predictors=predictors)


def test_the_command_combines_groups_or_saved_fits(classes, tmp_path, capsys):
    fits = tw.fit_groups(tw.ergm, classes, "edges", n_jobs=1)
    expected = tw.meta(fits, predictors="mean(age)").table["estimate"].tolist()
    tw.write(classes, tmp_path / "data")
    for name, fit in fits.items():
        fit.save(tmp_path / name)
    lines = [
        ["ergm", str(tmp_path / "data"), "edges", "--by-group", "--meta", "mean(age)"],
        ["meta", *(str(tmp_path / name) for name in fits), "--predictors", "mean(age)"],
    ]
    for words in lines:
        assert not main([*words, "--format", "json", "--plot", str(tmp_path / f"{words[0]}.svg")])
        rows = json.loads(capsys.readouterr().out)["table"].values()
        assert [row["estimate"] for row in rows] == pytest.approx(expected)
        assert (tmp_path / f"{words[0]}.svg").exists()
