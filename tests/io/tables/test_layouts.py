"""One network, in each layout and as people save it."""

import igraph
import networkx
import numpy as np
import pandas as pd
import polars
import pytest
import scipy.sparse

import tiewise as tw
from tests.networks import content, pairs

CLEAN = "source,target,value\nZoë,Jürgen,1.5\nJürgen,Zoë,2\nJürgen,Ann Lee,3\n"
CELLS = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
NUMBERED = [("1", "2"), ("2", "1"), ("2", "3"), ("3", "4")]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("\n", " \r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,\n"),
        CLEAN.replace("1.5", '"1,5"').replace("ë", "e\u0308", 1),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        "Friendship survey, spring\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("source,target,value", "FROM,To,Weight"),
        CLEAN.replace("source,target,value", "Ego ID,alter_id,rating"),
        CLEAN + CLEAN,
        'sender receiver  weight\nZoë  Jürgen 1.5\n Jürgen Zoë 2\nJürgen "Ann Lee" 3 \n',
        '"","source","target","value"\n"1","Zoë","Jürgen",1.5\n"2","Jürgen","Zoë",2\n'
        '"3","Jürgen","Ann Lee",3\n',
        '"source" "target" "value"\n"1" "Zoë" "Jürgen" 1.5\n"2" "Jürgen" "Zoë" 2\n"3" "Jürgen" "Ann Lee" 3\n',
        "A matrix\nname;Zoë;Jürgen;Ann Lee\nZoë;-;1,5;\nJürgen;2;-;3\nAnn Lee;;;-\n",
    ],
)
def test_a_file_as_people_save_it(file, saved):
    assert content(tw.read(file(saved, "saved.csv"))) == content(tw.read(file(CLEAN)))


def test_other_scripts_and_a_named_encoding(file):
    text = "source,target\nИван,Пётр\nПётр,Иван\n"
    assert tw.read(file(text.encode("cp1251")), encoding="cp1251").actors == ["Иван", "Пётр"]
    assert "was read as" in str(tw.describe(tw.read(file(text.encode("cp1251")))))
    late = "source,target\n" + "a,b\n" * 100_000 + "a,李\n"
    assert tw.read(file(late)).actors == ["a", "b", "李"]


@pytest.mark.parametrize(
    "text",
    [
        "0 1 0 0\n1 0 1 0\n0 0 0 1\n0 0 0 0\n",
        ",1,2,3,4\n1,0,1,0,0\n2,1,0,1,0\n3,0,0,0,1\n4,0,0,0,0\n",
        "id,X1,X2,X3,X4\n1,NA,1,0,0\n2,1,NA,1,0\n3,0,0,NA,1\n4,0,0,0,NA\n",
        "0,1,2,3,4\n1,0,1,0,0\n2,1,0,1,0\n3,0,0,0,1\n4,0,0,0,0\n",
        "V1 V2 V3 V4\n1 0 1 0 0\n2 1 0 1 0\n3 0 0 0 1\n4 0 0 0 0\n",
        "V1,V2,V3,V4\n0,1,0,0\n1,0,1,0\n0,0,0,1\n0,0,0,0\n",
        "1,2,3,4\n0,1,0,0\n1,0,1,0\n0,0,0,1\n0,0,0,0\n",
        "1,2\n2,1\n2,3\n3,4\n",
        "# Nodes: 4, edges: 4\n# From to\n1\t2\n2\t1\n2\t3\n3\t4\n",
        "id,Friend 1,Friend 2\n1,2,\n2,1,3\n3,4,0\n4,,\n",
        "Source,Target,Type,Id\n1,2,Directed,0\n2,1,Directed,1\n2,3,Directed,2\n3,4,Directed,3\n",
    ],
)
def test_each_layout(file, text):
    network = tw.read(file(text))
    assert (pairs(network), len(network.actors), len(network.missing)) == (NUMBERED, 4, 0)


@pytest.mark.parametrize(
    "source",
    [
        CELLS,
        CELLS > 0,
        CELLS.tolist(),
        scipy.sparse.csr_array(CELLS),
        scipy.sparse.coo_matrix(CELLS),
        pd.DataFrame(CELLS),
        pd.DataFrame(CELLS, index=range(1, 5), columns=range(1, 5)),
        pd.DataFrame(NUMBERED, columns=["from", "to"], index=[9, 3, 5, 1]),
        pd.DataFrame(NUMBERED, columns=["from", "to"], dtype="category"),
        polars.DataFrame(NUMBERED, schema=["from", "to"], orient="row"),
        polars.DataFrame(NUMBERED, schema=["from", "to"], orient="row").lazy(),
        NUMBERED,
        networkx.DiGraph(NUMBERED),
    ],
)
def test_each_object(source):
    assert pairs(tw.read(source)) == NUMBERED


def test_igraph():
    graph = igraph.Graph(
        [(0, 1)], vertex_attrs={"name": ["b", "a"], "age": [3, 4]}, edge_attrs={"weight": [2]}
    )
    network = tw.read(graph)
    assert (network.directed, network.ties.iloc[0].tolist()) == (False, ["b", "a", 1, "tie", 2])
    assert network.attribute("age").values.tolist() == [[3, 4]]


def test_two_columns_of_names_without_a_header(file):
    assert pairs(tw.read(file("a,b\nb,a\nb,c\n"))) == [("a", "b"), ("b", "a"), ("b", "c")]


def test_a_three_by_three_table(file):
    assert pairs(tw.read(file("0,1,0\n0,0,1\n1,0,0\n"))) == [("1", "2"), ("2", "3"), ("3", "1")]
    path = file("1,2,1\n2,3,1\n3,1,2\n")
    with pytest.raises(tw.DataError, match="could be a matrix or a list"):
        tw.read(path)
    assert tw.read(path, columns={"source": 1, "target": 2, "value": 3}).ties["value"].tolist() == [1, 1, 2]
    assert len(tw.read(path, shape="matrix").ties) == 6


def test_actors_called_i_and_j_do_not_make_a_matrix_a_list(file):
    assert pairs(tw.read(file(",h,i,j\nh,0,1,0\ni,0,0,0\nj,0,0,0\n"))) == [("h", "i")]


def test_rows_and_cells_that_a_matrix_lacks_are_unobserved(file):
    network = tw.read(file(",a,b,c\na,0,1,\nb,0,0,NA\n"))
    assert [row[0] for row in content(network)["tables"][1]] == [
        ("a", "c"),
        ("b", "c"),
        ("c", "a"),
        ("c", "b"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",party,dinner\nann,1,0\nbob,0,1\ncy,1,1\n", "two-mode"),
        (",party,dinner,ball\nann,1,0,0\nbob,0,1,1\ncy,1,1,0\n", "two-mode"),
        ("0,1,0,0\n1,0,1,1\n1,1,0,0\n", "two-mode"),
        ("0,1,0\n1,0,1\n1,1,0\n1,0,0\n", "two-mode"),
        ("0,1\n1,0\n1,1\n0,0\n", "two-mode"),
        (
            ",ann,bob,cy\nann,0,1,0\nbobb,1,0,1\ncy,1,1,0\n",
            "line 3: the row 'bobb' has no column. Did you mean 'bob'",
        ),
        ("0,1,0\n1,0\n1,1,0\n", "line 2: this row of the matrix has 2 cells"),
        ("pupil,friend\na,b\n", r'columns=\{"source": "pupil", "target": "friend"\}'),
        ("source,target,value\na,b,1,5\n", "line 2: the cell '5' has no header"),
        ('source,target\na,"b\nb,c\n', "line 2: a quotation mark"),
        ("source,target,welle\na,b,1\na,b,2\n", r'line 3: .*columns=\{"wave": "welle"\}'),
        ("source,target,likes\na,b,1\nb,a,0\n", r'columns=\{"value": "likes"\}'),
        ("source,target,closeness\na,b,1\nb,a,5\n", r'columns=\{"value": "closeness"\}'),
        ("source,target,weight,rating\na,b,1,2\n", "could be the value"),
        ('source,target,value\na,b,"1,200"\n', "line 2: .*decimal="),
        ("", "is empty"),
    ],
)
def test_an_ambiguous_table_names_the_cause(file, text, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read(file(text))


def test_options_settle_them(file):
    network = tw.read(
        file("pupil,friend,welle\na,b,1\na,b,2\n"),
        columns={"source": "Pupil", "target": "friend", "wave": "welle"},
    )
    assert (pairs(network), network.waves) == ([("a", "b")] * 2, [1, 2])
    path = file('source,target,value\na,b,"1,200"\n')
    assert [tw.read(path, decimal=mark).ties["value"][0] for mark in ".,"] == [1200, 1.2]
    with pytest.raises(tw.DataError, match=r"no column 'vale'\. Did you mean 'value'"):
        tw.read(path, columns={"value": "vale"})


def test_a_survey_with_waves_questions_and_a_roster(file):
    text = "pupil,wave,mood,Q1_1,Q1_2,Q2_1\na,1,3,b,c,b\nb,1,4,-99,-99,\na,2,5,c,,\nc,2,1,a,,a\n"
    options = {"nominations": ["Q1", "Q2"], "columns": {"id": "pupil"}, "codes": {-99: "missing"}}
    network = tw.read(file(text), nodes=list("abc"), **options)
    assert pairs(network.select(relation="Q1", waves=2)) == [("a", "c"), ("c", "a")]
    states = tw.describe(network).actors.query("state == 'silent'")
    assert states[["id", "relation", "wave"]].to_numpy().tolist() == [
        ["b", "Q1", 1],
        ["c", "Q1", 1],
        ["b", "Q1", 2],
        ["c", "Q2", 1],
        ["b", "Q2", 2],
    ]
    np.testing.assert_array_equal(network.attribute("mood").values, [[3, 4, np.nan], [5, np.nan, 1]])


def test_a_survey_names_a_misspelt_nomination_and_a_repeated_respondent(file):
    with pytest.raises(tw.DataError, match=r"line 2: 'bobb' is not on the roster\. Did you mean 'bob'"):
        tw.read(file("name,friend1\nann,bobb\nbob,ann\n"))
    with pytest.raises(tw.DataError, match="line 3: the id 'ann' occurs twice"):
        tw.read(file("name,friend1\nann,bob\nann,bob\nbob,ann\n"))


def test_a_folder_with_a_file_per_wave(file):
    for name in ("T1", "T10", "T2"):
        folder = file(f"from,to\na,{name}\n", f"study/{name}.csv").parent
    file("id\na\nT1\nT2\nT10\n", "study/Nodes.csv")
    file("About these files", "study/README.txt")
    assert tw.read(folder).ties[["target", "wave"]].to_numpy().tolist() == [
        ["T1"] * 2,
        ["T2"] * 2,
        ["T10"] * 2,
    ]
