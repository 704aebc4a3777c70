"""Ids and labels are chosen once for all the files and columns of a network."""

import igraph
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import tiewise as tw
from tests.io.formats.test_workbooks import workbook
from tests.networks import pairs

NAMES = {1: "Ann", 2: "Bob", 3: "Cy"}
SOME_NAMES = {1: "Ann", 2: "Bob"}
TIES = pd.DataFrame({"source": [1, 2, 2], "target": [2, 1, 3]})
BY_CODE = [("1", "2"), ("2", "1"), ("2", "3")]


@pytest.fixture
def gexf(file):
    def write(name, labels):
        nodes = "".join(f'<node id="{key}" label="{label}"/>' for key, label in labels.items())
        edge = '<edge source="{}" target="{}"/>'.format(*labels)
        inner = f"<nodes>{nodes}</nodes><edges>{edge}</edges>"
        text = f'<gexf><graph defaultedgetype="directed">{inner}</graph></gexf>'
        return file(text, f"{name}.gexf")

    return write


@pytest.fixture
def coded(tmp_path):
    def write(name, frame, labels, **more):
        path = tmp_path / name
        getattr(pyreadstat, f"write_{path.suffix[1:]}")(frame, path, variable_value_labels=labels, **more)
        return path

    return write


@pytest.mark.parametrize(
    ("first", "second", "actors"),
    [
        ({1: "a", 2: "b", 3: "c"}, {1: "a", 2: "b", 4: "d"}, "1234"),
        ({1: "", 2: "", 3: ""}, {1: "", 2: "", 4: ""}, "1234"),
        ({1: "a", 2: "b", 3: "c"}, {1: "a", 2: "b", 3: ""}, "123"),
        ({1: "a", 2: "b", 3: "c"}, {2: "a", 5: "b", 7: "d"}, "abcd"),
        ({0: "a", 1: "b", 2: "c"}, {"a": "a", "b": "b", "d": "d"}, "abcd"),
    ],
)
def test_graphs_all_use_keys_or_all_use_labels(gexf, first, second, actors):
    network = tw.read([gexf("first", first), gexf("second", second)], absent=[])
    assert (network.actors, pairs(network)) == ([*actors], [(actors[0], actors[1])] * 2)


def test_graphs_that_can_use_neither_are_refused(gexf):
    with pytest.raises(tw.DataError, match=r"second\.gexf.*blank or repeated"):
        tw.read([gexf("first", {1: "a", 2: "b", 3: "c"}), gexf("second", {1: "b", 2: "a", 3: "a"})])


@pytest.mark.parametrize("name", ["a.sav", "a.dta"])
def test_both_ends_of_a_tie_are_labelled_or_neither(coded, name):
    some = dict.fromkeys(TIES, SOME_NAMES)
    assert pairs(tw.read(coded(name, TIES, some))) == BY_CODE
    named = [("Ann", "Bob"), ("Bob", "Ann"), ("Bob", "Cy")]
    assert pairs(tw.read(coded(name, TIES, {"source": NAMES}))) == named
    encoded = {"source": NAMES, "target": {1: "Bob", 2: "Cy", 3: "Dee"}}
    assert pairs(tw.read(coded(name, TIES, encoded))) == [("Ann", "Cy"), ("Bob", "Dee")]
    with pytest.raises(tw.DataError, match="one code different labels"):
        tw.read(coded(name, TIES, {"source": NAMES, "target": {1: "Bob"}}))


def test_labels_give_way_where_another_file_uses_the_codes(coded):
    labels = dict.fromkeys(TIES, SOME_NAMES)
    first, second = coded("a.sav", TIES[:2], labels), coded("b.sav", TIES, labels)
    assert tw.read([first, second]).actors == [*"123"]
    assert tw.read(first, nodes=[1, 2, 3]).actors == [*"123"]
    assert tw.read(first, nodes=["Ann", "Bob", "Cy"]).actors == ["Ann", "Bob", "Cy"]


def test_the_columns_of_one_attribute_are_labelled_alike(coded):
    frame = pd.DataFrame({"id": [1, 2], "mood_1": [1, 2], "mood_2": [1, 3]})
    nodes = coded("a.sav", frame, {name: {1: "low", 2: "high"} for name in ("mood_1", "mood_2")})
    network = tw.read({1: [(1, 2)], 2: [(2, 1)]}, nodes=nodes)
    assert network.attribute("mood").values.tolist() == [[1, 2], [1, 3]]


@pytest.mark.parametrize("zero", [0, np.nan])
@pytest.mark.parametrize("labels", [{}, {0: "none", 1: "friend", 9: "no answer"}])
def test_a_cell_that_spss_calls_missing_is_unobserved(coded, zero, labels):
    frame = pd.DataFrame({"id": [*"abc"], "a": [zero, 9, zero], "b": [1, zero, 1], "c": [zero, 1, zero]})
    path = coded("a.sav", frame, dict.fromkeys("abc", labels), missing_ranges={name: [9] for name in "abc"})
    np.testing.assert_array_equal(tw.read(path).to_matrix(), [[0, 1, 0], [np.nan, 0, 1], [0, 1, 0]])


def test_igraph_numbers_its_vertices_from_0():
    graph = igraph.Graph([(0, 1), (1, 2)], directed=True)
    assert pairs(tw.read(graph)) == [("0", "1"), ("1", "2")]
    assert tw.read(graph, missing=[2]).missing.source.tolist() == [2, 2]
    assert pairs(tw.read(graph, nodes=[*"xyz"])) == [("x", "y"), ("y", "z")]


@pytest.mark.parametrize(
    "rows",
    [
        [["from", "to"], ["a", "b"], ["a", "#N/A"]],
        [["from", "to"], ["a", "b"], ["#REF!", "a"]],
        [["from", "to", "wave"], ["a", "b", 1], ["b", "a", "#N/A"]],
        [["id", "friend1"], ["a", ""], ["#N/A", "a"]],
    ],
)
def test_a_formula_that_failed_is_no_actor(tmp_path, rows):
    with pytest.raises(tw.DataError, match=r"row 5: #.* is Excel's mark"):
        tw.read(workbook(tmp_path / "a.xlsx", {"S": rows}))


def test_an_error_cell_is_no_actor(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["from", "to"], ["a", "b"], ["a", "#N/A"]):
        book.active.append(row)
    assert book.active["B3"].data_type == "e"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(tw.DataError, match="row 3: #N/A"):
        tw.read(tmp_path / "a.xlsx")
