"""Files that hold several things."""

import shlex

import numpy as np
import pytest

import tiewise as tw
from tests.io.formats.test_workbooks import workbook
from tests.networks import pairs
from tiewise.cli import main

MATRIX = (["", "a", "b"], ["a", 0, 1], ["b", 0, 0])
BACK = (["", "a", "b"], ["a", 0, 0], ["b", 1, 0])
OTHERS = (["", "x", "y"], ["x", 0, 1], ["y", 0, 0])


def dl(labels, size=2):
    cells = " ".join(map(str, np.eye(size, k=1, dtype=int).flat))
    return f"dl n={size} nm={len(labels)}\nmatrix labels:\n{' '.join(labels)}\ndata:\n" + f"{cells}\n" * len(
        labels
    )


def test_a_sheet_of_prose_asks_for_the_part(tmp_path):
    sheets = {"Read me": [["Collected by post"], ["in spring"]], "Likes": MATRIX, "Helps": BACK}
    path = workbook(tmp_path / "a.xlsx", sheets | {"nodes": [["id", "age"], ["a", 1], ["b", 2]]})
    with pytest.raises(tw.DataError, match=r"'Read me', 'Likes' and 'Helps'.*part='Likes'"):
        tw.read(path)
    network = tw.read(path, part="helps")
    assert (pairs(network), network.nodes["age"].tolist(), network.covariates) == ([("b", "a")], [1, 2], {})
    assert tw.read(path, part=["Helps", "Likes"]).relations == ["Helps", "Likes"]
    assert list(tw.read(path, part="Likes", covariates={"help": "Helps"}).covariates) == ["help"]
    with pytest.raises(tw.DataError, match=r"no part 'Lkes'\. Did you mean 'Likes'"):
        tw.read(path, part="Lkes")


def test_a_part_is_taken_from_each_wave_and_from_a_folder(tmp_path, file):
    paths = [
        workbook(tmp_path / f"{k}.xlsx", {"one": own, "two": OTHERS}) for k, own in enumerate([MATRIX, BACK])
    ]
    assert tw.read(paths, part="one").ties[["source", "wave"]].to_numpy().tolist() == [["a", 1], ["b", 2]]
    file("from,to\nb,a\n", "study/helps.csv")
    path = file("from,to\na,b\n", "study/likes.csv")
    assert pairs(tw.read(path.parent, part="likes")) == [("a", "b")]
    with pytest.raises(tw.DataError, match="one thing only"):
        tw.read(path, part="likes")


@pytest.mark.parametrize(
    "names", [["1", "2", "3"], ["KRACKAD1", "KRACKAD2"], ["Q1", "Q2"], ["Sheet1", "Sheet2"]]
)
def test_numbered_parts_are_waves_only_if_the_user_says_so(file, names):
    path = file(dl(names), "a.dl")
    with pytest.raises(tw.DataError, match="such as perceivers"):
        tw.read(path)
    assert list(map(str, tw.read(path, wave_order=names).waves)) == names
    assert len(tw.read(path, part=names[1]).waves) == 1
    assert tw.read(path, groups=True).group_names == tuple(names)


@pytest.mark.parametrize("names", [["T1", "T2"], ["net_w1", "net_w2"], ["1995", "1996"], ["pre", "post"]])
def test_parts_whose_names_speak_of_time_are_waves(file, names):
    assert list(map(str, tw.read(file(dl(names), "a.dl")).waves)) == names


def test_a_folder_with_a_file_per_actor_asks(file):
    for k in range(1, 6):
        folder = file("0 1 0 0 0\n" + "0 0 0 0 0\n" * 4, f"study/net{k}.txt").parent
        if k == 4:
            assert len(tw.read(folder).waves) == 4
    with pytest.raises(tw.DataError, match="such as perceivers"):
        tw.read(folder)


def test_sheets_of_different_actors_are_not_relations(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"red": MATRIX, "blue": OTHERS})
    with pytest.raises(tw.DataError, match=r"share no actor.*groups=True"):
        tw.read(path)
    network = tw.read(path, groups=True)
    assert (network.group_names, pairs(network)) == (("red", "blue"), [("a", "b"), ("x", "y")])


def test_files_of_different_actors_are_not_relations(file):
    for name, ids in {"red": "abcdef", "blue": "uvwxyz"}.items():
        rows = "".join(f"{i},{j}\n" for i, j in zip(ids, ids[::-1], strict=True))
        folder = file(f"from,to\n{rows}", f"study/{name}.csv").parent
    with pytest.raises(tw.DataError, match="share no actor"):
        tw.read(folder)
    assert np.bincount(tw.read(folder, groups=True).group).tolist() == [6, 6]


def test_attributes_without_ids_are_named_by_the_user(file):
    waves = {"T1": np.eye(3, k=1), "T2": np.eye(3, k=-1)}
    drink, sex = file("1 2\n3 NA\n5 6\n", "drink.dat"), file("1\n2\n1\n", "sex.dat")
    with pytest.raises(tw.DataError, match=r"no header.*nodes=\{"):
        tw.read(waves, nodes=drink)
    network = tw.read(waves, nodes={"drink": drink, "sex": sex, "age": np.array([[7], [8], [9]])})
    np.testing.assert_array_equal(network.attribute("drink").values, [[1, 3, 5], [2, np.nan, 6]])
    assert network.nodes[["sex", "age"]].to_numpy().tolist() == [[1, 7], [2, 8], [1, 9]]
    with pytest.raises(tw.DataError, match="3 columns, but the waves are T1 and T2"):
        tw.read(waves, nodes={"drink": file("1 2 3\n" * 3, "wide.dat")})
    with pytest.raises(tw.DataError, match="has 2 rows, but 'sex' has 3"):
        tw.read(waves, nodes={"sex": sex, "age": file("1\n2\n", "short.dat")})
    with pytest.raises(tw.DataError, match="no column `id`"):
        tw.read([("a", "b"), ("b", "c")], nodes={"sex": sex})


def test_the_command_takes_parts_and_named_attributes(file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    file(dl(["AD1", "AD2", "AD3"], 3), "a.dl")
    file("1 2\n3 4\n5 6\n", "drink.dat")
    assert main(["describe", "a.dl"]) != 0
    assert "part" in capsys.readouterr().err
    assert main(shlex.split("describe a.dl --part AD1 AD3 --wave-order AD1 AD3 --nodes drink=drink.dat")) == 0
    out = capsys.readouterr().out
    assert ("AD3" in out, "AD2" in out, "drink" in out) == (True, False, True)
