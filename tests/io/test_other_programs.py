"""Files and objects as other programs write them."""

import gzip

import igraph
import networkx
import numpy as np
import pandas as pd
import polars
import pytest

import tiewise as tw
from tests.networks import content, pairs

PATH = [("a", "b"), ("b", "a"), ("b", "c")]
CSV = "from,to\na,b\nb,a\nb,c\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", "Friends, in spring\n*Vertices 3\n1 a\n2 b\n3 c\n*Arcs\n1 2\n2 1\n2 3\n"),
        ("a.txt", "Friends\n\n*Vertices 3\n1 a\n2 b\n3 c\n*Arcs\n1 2\n2 1\n2 3\n"),
        ("a.dl", "dl n=3 labels embedded\ndata:\nA B C\na 0 1 0\nb 1 0 1\nc 0 0 0\n"),
        ("a.dl", "dl n=3\nrow labels:\na b c\ncolumn labels:\nC B A\ndata:\n0 1 0\n1 0 1\n0 0 0\n"),
        ("a.edgelist", "a b {}\nb a {}\nb c {}\n"),
        ("a.csv", "Vertex 1,Vertex 2\na,b\nb,a\nb,c\n"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("study/ties.csv.gz", gzip.compress(CSV.encode("utf-16"), mtime=0)),
        (
            "a.graphml",
            '<graphml><graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/>'
            '<edge source="a" target="b" directed="0"/><edge source="b" target="c" directed="1"/>'
            "</graph></graphml>",
        ),
        (
            "a.gml",
            '# a comment [\ngraph[directed 1 node[id 0 label "a" graphics [x 1]] node [id 1 label "&#98;"]\n'
            'node [id 2 label "c" note "]#"] edge [source 0 target 1] edge [source 1 target 0]\n'
            "edge [source 1 target 2]]",
        ),
    ],
)
def test_one_network_from_each(file, name, text):
    path = file(text, name)
    network = tw.read(path.parent if "/" in name else path)
    assert (pairs(network), network.actors, network.directed) == (PATH, [*"abc"], True)


def test_dl_labels_are_one_actor_in_any_case_unless_both_are_listed(file):
    text = (
        "dl n=2 nm=2\nmatrix labels:\nt1 t2\nlabels embedded\ndata:\na b\na 0 1\nb 0 0\nB A\nB 0 0\nA 1 0\n"
    )
    assert pairs(tw.read(file(text, "a.dl"))) == [("a", "b")] * 2
    text = "dl n=2 format=el1\nlabels:\na A\nlabels embedded\ndata:\na A\n"
    assert pairs(tw.read(file(text, "a.dl"))) == [("a", "A")]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", CSV.encode(), "cannot be read as a compressed file"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-9], "cannot be read as a compressed file"),
        ("a.xlsx.gz", gzip.compress(b"", mtime=0), "Unpack it"),
        ("a.txt", "a b {}\nAnn Lee b {}\n", "line 2: this is not two ids"),
        ("a.txt", "a b {'weight': open('ran', 'w')}\n", "line 1"),
        ("a.gml", "graph [ node [ id ] ]", "not a key and its value"),
    ],
)
def test_what_only_looks_like_them_is_refused(file, name, data, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read(file(data, name))


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkxs_edge_list_keeps_its_values(tmp_path, delimiter):
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from([(1, 2, np.float64(1e-5)), (2, 1, 2), (2, 3, np.nan)])
    networkx.write_edgelist(graph, path := tmp_path / "a.edgelist", delimiter=delimiter)
    assert content(tw.read(path)) == content(tw.read(graph))


@pytest.mark.parametrize("form", ["gml", "graphml", "net"])
def test_igraphs_small_and_missing_weights(tmp_path, form):
    graph = igraph.Graph([(0, 1), (1, 2), (2, 0)], directed=True, edge_attrs={"weight": [1e-5, np.nan, 2e20]})
    graph.write(str(path := tmp_path / f"a.{form}"))
    np.testing.assert_array_equal(tw.read(path).to_matrix(), [[0, 1e-5, 0], [0, 0, np.nan], [2e20, 0, 0]])


@pytest.mark.parametrize("word", ["NaN", "NAN", "-Inf", "+INF"])
def test_gmls_words_for_no_number(file, word):
    nodes = f"node [ id 1 age {word} ] node [ id 2 age 3 ]"
    text = f"graph [ directed 1 {nodes} edge [ source 1 target 2 weight {word} ] ]"
    network = tw.read(file(text, "a.gml"))
    np.testing.assert_array_equal(network.to_matrix(), [[0, np.nan], [0, 0]])
    np.testing.assert_array_equal(network.attribute("age").at(0), [np.nan, 3])


@pytest.mark.parametrize(("library", "unknown"), [(pd, np.nan), (pd, pd.NA), (polars, None)])
def test_a_frames_missing_value_is_unobserved(library, unknown):
    frame = library.DataFrame({"from": ["a", "b"], "to": ["b", "a"], "value": [2, unknown]})
    np.testing.assert_array_equal(tw.read(frame).to_matrix(), [[0, 2], [np.nan, 0]])


def test_rows_without_a_value_can_be_given_as_missing():
    frame = pd.DataFrame({"from": ["a", "b"], "to": ["b", "a"], "value": [2, np.nan]})
    np.testing.assert_array_equal(tw.read(frame[:1], missing=frame[1:]).to_matrix(), [[0, 2], [np.nan, 0]])


def test_an_array_is_a_list_when_the_user_says_so():
    assert pairs(tw.read(np.array([[1, 2], [2, 3]]), shape="list")) == [("1", "2"), ("2", "3")]
    rows = np.array([[1, 2, 4], [2, 3, 5], [3, 1, 6]])
    with pytest.raises(tw.DataError, match=r'columns=\{"value": "3"\}'):
        tw.read(rows, shape="list")
    for options in (
        {"shape": "list", "columns": {"value": "3"}},
        {"columns": {"source": 1, "target": 2, "value": 3}},
    ):
        network = tw.read(rows, covariates={"near": np.ones((3, 3))}, **options)
        assert (network.ties["value"].tolist(), len(network.covariates["near"])) == ([4, 5, 6], 6)


def test_columns_after_a_matrix_are_attributes_or_actors_who_did_not_answer(file):
    network = tw.read(file(",b,a,c,age,sex\na,1,0,0,12,1\nb,0,0,1,,0\nc,0,1,0,14,1\n"))
    assert (pairs(network), len(network.missing)) == ([("a", "b"), ("b", "c"), ("c", "a")], 0)
    np.testing.assert_array_equal(network.nodes[["age", "sex"]], [[np.nan, 0], [12, 1], [14, 1]])
    assert tw.read(file(",a,b,c\na,0,1,9\nb,1,0,9\n"), codes={9: "missing"}).actors == [*"abc"]
    with pytest.raises(tw.DataError, match="the column 'c' has no row"):
        tw.read(file(",a,b,c,age\na,0,1,0,12\nb,1,0,1,13\n"))


def test_a_tie_from_1_to_2_is_no_header(file):
    network = tw.read(file("5,6\n1,2\n2,3\n"), columns={"source": 1, "target": 2})
    assert pairs(network) == [("1", "2"), ("2", "3"), ("5", "6")]
