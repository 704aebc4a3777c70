"""One small two-mode network, in every format that can hold it."""

import igraph
import networkx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import tiewise as tw
from tests.networks import content
from tiewise.network import export_network, import_network

CELLS = np.array([[1, 0], [1, 1], [0, 1]])
FRAME = pd.DataFrame(CELLS, index=["ann", "bob", "cy"], columns=["party", "dinner"])
TIES = [("ann", "party"), ("bob", "party"), ("bob", "dinner"), ("cy", "dinner")]
LIST = "source,target\n" + "".join(f"{a},{b}\n" for a, b in TIES)
VERTICES = '*Vertices 5 3\n1 "ann"\n2 "bob"\n3 "cy"\n4 "party"\n5 "dinner"\n'
LABELS = "row labels:\nann bob cy\ncolumn labels:\nparty dinner\n"


def assert_is_ours(network):
    assert network.two_mode and not network.directed
    pd.testing.assert_frame_equal(network.to_matrix().loc[FRAME.index, FRAME.columns], 1.0 * FRAME)
    assert network.to_matrix().shape == (3, 2)
    assert (network.mode[network.tie_table.source] == 0).all()
    network.require_unambiguous([0])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.net", VERTICES + "*Edges\n1 4\n4 2\n2 5\n3 5\n"),
        ("a.net", VERTICES + "*Arcs\n1 4\n2 4\n2 5\n3 5\n"),
        ("a.net", VERTICES + "*Matrix\n1 0\n1 1\n0 1\n"),
        ("a.dl", f"dl nr=3 nc=2\n{LABELS}data:\n1 0\n1 1\n0 1\n"),
        ("a.dl", "dl nr=3 nc=2 labels embedded\ndata:\nparty dinner\nann 1 0\nbob 1 1\ncy 0 1\n"),
        ("a.dl", f"dl nr=3 nc=2 format=edgelist2\n{LABELS}data:\n1 1\n2 1\n2 2\n3 2\n"),
        ("a.dl", "dl nr=3 nc=2 format=nl2 labels embedded\ndata:\nann party\nbob party dinner\ncy dinner\n"),
    ],
)
def test_a_file_that_says_it_has_two_modes_is_believed(file, name, text):
    assert_is_ours(tw.read(file(text, name)))


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        ",party,dinner\nann,1,0\nbob,1,1\ncy,0,1\n",
        "Who came\n\nname;party;dinner\nann;1;\nbob;1;1\ncy;;1\n",
        "party,dinner\nann,1,0\nbob,1,1\ncy,0,1\n",
    ],
)
def test_tables_whose_sources_or_rows_are_the_first_mode(file, text):
    assert_is_ours(tw.read(file(text), two_mode=True))


def test_objects():
    assert_is_ours(tw.read(FRAME, two_mode=True))
    assert_is_ours(tw.read(TIES, two_mode=True))
    roster = pd.DataFrame({"id": [*FRAME.index, *FRAME.columns]})
    for matrix in (CELLS, csr_array(CELLS), pd.DataFrame(CELLS)):
        assert_is_ours(tw.read(matrix, two_mode=True, nodes=roster))
        with pytest.raises(tw.DataError, match="two_mode=True"):
            tw.read(matrix)
    assert tw.read(np.eye(3), two_mode=True).to_matrix().to_numpy().tolist() == np.eye(3).tolist()


@pytest.mark.filterwarnings("ignore:The boolean vertex attribute")
@pytest.mark.parametrize("form", ["graphml", "gml", "pajek", "object"])
def test_igraphs_two_modes(tmp_path, form):
    graph = igraph.Graph.Bipartite([True, False, False], [(1, 0), (2, 0)])
    if form != "object":
        graph.write(str(path := tmp_path / f"a.{form}"), form)
    assert tw.read(graph if form == "object" else path).to_matrix().to_numpy().tolist() == [[1], [1]]


@pytest.mark.parametrize("form", ["graphml", "gexf", "gml", "object"])
def test_networkxs_two_modes(tmp_path, form):
    graph = tw.read(FRAME, two_mode=True).to_networkx()
    for _, own in graph.nodes(data=True):
        del own["mode"]
    if form != "object":
        getattr(networkx, f"write_{form}")(graph, path := tmp_path / f"a.{form}")
    assert_is_ours(tw.read(graph if form == "object" else path))


@pytest.mark.parametrize("kinds", [[2, 1, 1, 2, 1], ["event", "person", "person", "event", "person"]])
def test_a_column_of_modes_in_any_order(kinds):
    nodes = pd.DataFrame({"id": ["party", "ann", "bob", "dinner", "cy"], "kind": kinds, "age": range(5)})
    ties = [*TIES[:3], TIES[3][::-1]]
    network = tw.read(ties, nodes=nodes, mode="kind")
    assert_is_ours(network)
    assert network.nodes.set_index("id")["age"].to_dict() == dict(zip(nodes["id"], range(5), strict=True))
    assert_is_ours(tw.read(ties, nodes=nodes.rename(columns={"kind": "mode"})))
    whole = tw.read(ties, nodes=nodes, directed=False).to_matrix()
    assert_is_ours(tw.read(whole, nodes=nodes.iloc[::-1], mode="kind"))


def test_a_column_called_mode_counts_only_if_no_tie_stays_within_one():
    nodes = pd.DataFrame({"id": [*"abc"], "mode": ["bus", "bus", "car"]})
    assert not tw.read([("a", "c"), ("b", "a")], nodes=nodes).two_mode
    assert not tw.read([("a", "c"), ("b", "c")], nodes=nodes, two_mode=False).two_mode


@pytest.mark.parametrize("directed", [None, False, True])
def test_a_list_whose_sources_are_never_targets_makes_a_model_ask(directed):
    with pytest.raises(tw.DataError, match="two_mode=True or two_mode=False"):
        tw.ergm(tw.read(TIES, directed=directed), "edges")
    fit = tw.ergm(tw.read(TIES, directed=False, two_mode=False), "edges")
    assert fit.table["estimate"].item() == pytest.approx(np.log(4 / 6))


def test_modes_that_are_numbered_apart():
    network = tw.read([(1, 1), (2, 1), (2, 2), (3, 2)], two_mode=True, covariates={"x": [(2, 2)]})
    assert network.to_matrix().to_numpy().tolist() == CELLS.tolist()
    assert network.actors == ["1", "2", "3", "b2/1", "b2/2"]
    assert tw.statistics(network, "edgecov('x')").item() == 1
    matrix = tw.read(network.to_matrix().set_axis([1, 2], axis=1), two_mode=True)
    assert content(matrix)["tables"] == content(network)["tables"]


def test_a_survey_of_clubs(file):
    text = "id,club1,club2\nann,party,\nbob,party,dinner\ncy,dinner,\n"
    network = tw.read(file(text), nominations="club", two_mode=True)
    assert_is_ours(network)
    assert not len(network.missing)


def test_non_response_hides_only_pairs_that_join_the_modes():
    nodes = pd.DataFrame({"id": ["party", "ann", "bob", "cy", "di", "dinner"], "mode": [2, 1, 1, 1, 1, 2]})
    network = tw.read(TIES, nodes=nodes, missing=["di"])
    assert network.to_matrix().isna().sum(axis=1).tolist() == [0, 0, 0, 2]
    row = tw.describe(network).table.iloc[0]
    assert row[["mode 1", "mode 2", "silent", "unobserved"]].tolist() == [4, 2, 1, 2]
    assert row["density"] == pytest.approx(4 / 6)
    blanks = tw.read(network.to_matrix(), two_mode=True)
    pd.testing.assert_frame_equal(blanks.to_matrix(), network.to_matrix())


@pytest.mark.parametrize(
    ("ties", "options", "message"),
    [
        ([*TIES, ("party", "cy")], {"two_mode": True}, "'cy' and 'party' would be of both modes"),
        (TIES, {"two_mode": True, "nodes": [*FRAME.index, *FRAME.columns, "di"]}, "'di' has no tie to show"),
        (TIES, {"two_mode": True, "directed": True}, "no direction"),
        (TIES, {"mode": "kind"}, "no attribute: 'kind'"),
        (TIES, {"mode": "kind", "two_mode": False}, "Drop one"),
        ([("a", "b")], {"mode": "k", "nodes": {"id": [*"abc"], "k": [1, 1, 2]}}, "two actors of one mode"),
        ([("a", "b")], {"mode": "k", "nodes": {"id": [*"abc"], "k": [1, 2, 3]}}, "need two values"),
        ([("a", "b")], {"mode": "k", "nodes": {"id": [*"abc"], "k": [1, 2, None]}}, "blank for c"),
        (pd.DataFrame({"who": [1, 2], "event": [7, 8], "n": [1, 2]}), {"two_mode": True}, "name its"),
    ],
)
def test_refusals(ties, options, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read(ties, **options)


def test_an_odd_cell_is_named_with_its_line(file):
    with pytest.raises(tw.DataError, match=r"line 3.*#REF!"):
        tw.read(file(",a,b,c\nann,1,0,1\nbob,0,#REF!,1\n"), two_mode=True)


def test_a_line_of_punctuation_is_no_actor(file):
    with pytest.raises(tw.DataError, match="line 6: '```' is not on the roster"):
        tw.read(file(f"{LIST}```\n"), two_mode=True)


def test_directed_ties_each_way_are_not_folded(file):
    with pytest.raises(tw.DataError, match="from each mode to the other"):
        tw.read(file(VERTICES + "*Arcs\n1 4\n5 2\n", "a.net"))


@pytest.mark.parametrize("name", ["folder", "a.graphml"])
def test_groups_and_waves_are_written_saved_and_selected(tmp_path, name):
    one = tw.read([FRAME, 1 - FRAME.iloc[:2]], two_mode=True)
    both = tw.read({"x": one, "y": one}, groups=True)
    assert both.mode.tolist() == [0, 0, 0, 1, 1] * 2
    for again in (tw.read(tw.write(both, tmp_path / name)), import_network(*export_network(both))):
        assert content(again) == content(both)
    assert both.select(group="y", waves=1).to_matrix().to_numpy().tolist() == CELLS.tolist()
    with pytest.raises(tw.DataError, match="one has two modes"):
        tw.read({"x": one, "y": tw.example("florentine")}, groups=True)


def test_a_saved_network_with_its_modes_out_of_order_is_damaged():
    values, arrays = export_network(tw.example("davis"))
    with pytest.raises(tw.DataError, match="damaged, in its modes"):
        import_network(values, arrays | {"mode": 1 - arrays["mode"]})


def test_the_southern_women_are_networkxs():
    graph = networkx.davis_southern_women_graph()
    matrix = networkx.bipartite.biadjacency_matrix(graph, graph.graph["top"], graph.graph["bottom"])
    assert (tw.example("davis").to_matrix() == matrix.toarray()).all(axis=None)
