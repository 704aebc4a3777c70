import struct

import networkx
import numpy as np
import pytest

import tiewise as tw
from tests.networks import content, pairs

PATH = [("a", "b"), ("b", "a"), ("b", "c")]
VERTICES = '% comment\n*Vertices 3\n1 "a" 0.1 0.2\n3 c\n2 "b" ic Red\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", VERTICES + "*Arcs\n1 2\n2 1 1 c Blue\n2 3 c Red\n*Edges\n"),
        ("a.net", VERTICES + "*Arcslist\n1 2\n2 1 3\n3\n"),
        ("a.net", VERTICES + "*arcs\n2 3\n*Edgeslist\n1 2\n"),
        ("a.txt", VERTICES[10:] + "*Matrix\n0 1 0\n1 0 1.0\n0 0 0.000\n"),
        ("a.dl", "DL N = 3\nlabels:\na,b,c\ndata:\n0 1 0 1 0\n1 0 0 0\n"),
        ("a.txt", "dl n=3 format=fullmatrix diagonal absent\nlabels:\na b c\ndata:\n1 0\n1 1\n0 0\n"),
        ("a.dl", "dl n=3 labels embedded\nformat=fullmatrix\ndata:\nc b a\na 0 1 0\nb 1 0 1\nc 0 0 0\n"),
        ("a.dl", "dl n=3 format=edgelist1\nlabels embedded:\ndata:\na b\nB a 1\nb c\n"),
        ("a.dl", "dl n=3\nlabels:\na b c\nformat=nodelist1\ndata:\n1 2\n2 1 3\n"),
        ("a.dl", "dl n=3 format=nodelist1b\nlabels:\na b c\ndata:\n1 2\n2 1 3\n0\n"),
    ],
)
def test_pajek_and_dl(file, name, text):
    network = tw.read(file(text, name))
    assert (pairs(network), network.actors, set(network.ties["value"])) == (PATH, ["a", "b", "c"], {1})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", "*Vertices 3\n*Arcs\n*Edges\n2 1 4\n2 3 5\n"),
        ("a.dl", "dl n=3 format=lowerhalf diagonal absent\ndata:\n4\n0 5\n"),
        ("a.dl", "dl n=3 format=upperhalf\ndata:\n0 4 0\n0 5\n0\n"),
    ],
)
def test_undirected_forms(file, name, text):
    network = tw.read(file(text, name))
    assert (network.directed, network.ties["value"].tolist(), pairs(network)) == (
        False,
        [4, 5],
        [("1", "2"), ("2", "3")],
    )
    assert len(tw.read(file(text, name), directed=True).ties) == 4


def test_a_pajek_project(file):
    second = "*Vertices 3\n1 c\n2 b\n3 a\n*Arcs\n1 2\n"
    text = (
        f"*Network t1\n{VERTICES}*Arcs\n1 2\n*Partition sex.clu\n*Vertices 3\n1\n2\n2\n*Network t2\n{second}"
    )
    network = tw.read(file(text, "a.paj"))
    assert (network.waves, pairs(network)) == (["t1", "t2"], [("a", "b"), ("c", "b")])
    assert network.attribute("sex").values.tolist() == [[1, 2, 2]]


def test_pajek_relations_and_repeated_labels(file):
    network = tw.read(
        file('*Vertices 2\n1 x\n2 x\n*Arcs :1 "likes"\n*Arcs :2 "helps"\n1 2\n1: 2 1\n', "a.net")
    )
    assert sorted(network.ties[["source", "relation"]].to_numpy().tolist()) == [
        ["1", "helps"],
        ["2", "likes"],
    ]


def test_dl_with_several_lists_and_a_missing_value(file):
    network = tw.read(
        file("dl n=2 nm=2 format=el1\nmatrix labels:\nw1 w2\ndata:\n1 2\n!\n2 1 1E38\n", "a.dl")
    )
    assert (network.waves, pairs(network), network.missing.wave.tolist()) == (["w1", "w2"], [("1", "2")], [1])


def test_a_binary_pair_with_labels(file):
    labels = b"".join(struct.pack("<H", 2) + label.encode("utf-16-le") for label in "cbaabc")
    header = file(b"\x05V6404" + struct.pack("<8xHBHIIBBB", 3, 7, 2, 3, 3, 0, 1, 1) + labels, "a.##h")
    with pytest.raises(tw.DataError, match="belong together"):
        tw.read(header)
    file(np.array([[0, 1, 0], [1, 0, 1], [0, 0, 1e38]], "<f4").tobytes(), "a.##d")
    assert (pairs(tw.read(header)), len(tw.read(header).missing)) == (PATH, 1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.net", "*Vertices 3\n*Arcs\n1 4\n", "line 3: '4' is not a vertex"),
        ("a.net", "*Vertices 3 1\n*Edges\n2 3\n", "line 3: .* two actors of one mode"),
        ("a.net", "*Vertices 3\n*Arcs\n1 2 1 [1-3]\n", "line 3: spans of time"),
        ("a.net", "*Vertices 2\n*Matrix\n0 1 0\n", "3 cells"),
        ("a.dl", "dl nr=2 nc=3\ndata:\n", "implies 6"),
        ("a.dl", "dl n=2\ndata:\n0 1 0\n", "implies 4"),
        ("a.dl", "dl n=2 datafile other.txt\n", "not read"),
        ("a.gexf", '<gexf><graph><nodes><node id="a" start="1"/></nodes></graph></gexf>', "dynamic"),
        ("a.graphml", '<graphml><graph><node id="a"/><node id="a"/></graph></graphml>', "occurs twice"),
        (
            "a.graphml",
            '<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
            "not a node",
        ),
        ("a.gml", "graph [ node [", "cannot be read as GML"),
    ],
)
def test_refusals(file, name, text, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read(file(text, name))


@pytest.mark.parametrize("kind", [networkx.Graph, networkx.DiGraph])
@pytest.mark.parametrize("form", ["graphml", "gexf", "gml"])
def test_files_written_by_networkx(tmp_path, form, kind):
    graph = kind([("007", "Zoë", {"weight": 2.5}), ("Zoë", "7", {"weight": 1.0})])
    graph.add_node("alone", age=12.5, sex="F")
    getattr(networkx, f"write_{form}")(graph, path := tmp_path / f"graph.{form}")
    found, expected = content(tw.read(path)), content(tw.read(graph))
    found["attributes"].pop("label", None)
    assert found == expected


def test_graphml_from_igraph_joins_waves_by_name(file):
    def wave(names):
        nodes = "".join(f'<node id="n{k}"><data key="v">{name}</data></node>' for k, name in enumerate(names))
        key = '<key id="v" for="node" attr.name="name"/>'
        edge = '<edge source="n0" target="n1"/>'
        text = f'<graphml>{key}<graph edgedefault="directed">{nodes}{edge}</graph></graphml>'
        return file(text, f"{names}.graphml")

    assert pairs(tw.read([wave("abc"), wave("cba")])) == [("a", "b"), ("c", "b")]


@pytest.mark.parametrize("name", ["a.graphml", "a.gexf"])
def test_xml_opens_no_other_file(file, name):
    other = file("words from another file", "other.txt")
    text = (
        f'<!DOCTYPE g [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
        '<graphml><graph><node id="a">&x;</node></graph></graphml>'
    )
    with pytest.raises(tw.DataError, match="EntitiesForbidden"):
        tw.read(file(text, name))


def test_any_spelling_of_an_xml_tag_is_read(file):
    space = "http://graphml.graphdrawing.org/xmlns"
    graphml = (
        f'<graphml xmlns="{space}" xmlns:g="{space}"><graph edgedefault="directed"><node id="a"/>'
        '<node id="b"/><g:node id="c"/><edge source="a" target="b"/><g:edge source="b" target="a"/>'
        "</graph></graphml>"
    )
    network = tw.read(file(graphml, "a.graphml"))
    assert (network.ids, len(network.tie_table)) == (("a", "b", "c"), 2)
    gexf = (
        '<gexf><graph><attributes class="node"><attribute id="0" title="sex"><default >f</default\n>'
        '</attribute></attributes><nodes><node id="a"/><node id="b"/></nodes>'
        '<edges><edge source="a" target="b"/></edges></graph></gexf>'
    )
    assert list(tw.read(file(gexf, "a.gexf")).attribute("sex").at(0)) == ["f", "f"]
