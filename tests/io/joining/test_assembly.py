"""The checks that every reader shares."""

import networkx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tiewise as tw
from tests.networks import content, pairs, survey_tables

TIES = "source,target\na,b\nb,a\nb,c\n"


def matrix(cells, labels):
    return pd.DataFrame(cells, index=list(labels), columns=list(labels))


CYCLE = matrix([[0, 1, 0], [0, 0, 2], [3, 0, 0]], "abc")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(survey_tables(), st.integers(0, 2**31))
def test_shuffling_rows_columns_and_the_roster_changes_nothing(tables, seed):
    def shuffled(item):
        if isinstance(item, dict):
            return {name: shuffled(value) for name, value in item.items()}
        if isinstance(item, pd.DataFrame):
            return item.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        return item

    one, other = tw.read(**tables), tw.read(**shuffled(tables))
    assert content(one) == content(other)
    assert len(one.ties) == (tables["source"]["value"] != 0).sum()
    tables = [
        tw.describe(net).table.sort_values(["relation", "wave"], ignore_index=True) for net in (one, other)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_waves_and_covariates_join_by_id():
    turned = CYCLE.loc[list("cba"), list("bca")]
    network = tw.read([CYCLE, turned], covariates={"near": turned})
    assert content(network) == content(tw.read([CYCLE, CYCLE], covariates={"near": CYCLE}))
    assert tw.describe(network).transitions["jaccard"].tolist() == [1]


@pytest.mark.parametrize("ids", [[3, 1, 2], [2, 0, 1]])
def test_a_bare_matrix_joins_numbered_actors_by_number(ids):
    network = tw.read(np.array([[0, 1, 0], [0, 0, 0], [0, 0, 0]]), nodes=ids)
    assert pairs(network) == [(str(ids[1]), str(ids[2]))]


def test_a_bare_matrix_is_never_guessed_onto_labelled_actors():
    with pytest.raises(tw.DataError, match="has no labels"):
        tw.read(CYCLE, covariates={"near": np.ones((3, 3))})
    with pytest.raises(tw.DataError, match="has no labels"):
        tw.read([np.eye(4), np.eye(3)])
    with pytest.raises(tw.DataError, match="has no labels"):
        tw.read(np.eye(3), nodes=[103, 101, 102])
    with pytest.raises(tw.DataError, match="share no actor"):
        tw.read([CYCLE, matrix(CYCLE.to_numpy(), "xyz")])


@pytest.mark.parametrize(
    ("ties", "others", "message"),
    [
        (TIES, {"nodes": "id\na\na\nb\nc\n"}, r"nodes.csv, line 3: the id 'a' occurs twice"),
        (
            "source,target\nann,bob\n\nann,bobb\n",
            {"nodes": "id\nann\nbob\n"},
            r"ties.csv, line 4: 'bobb'.*mean 'bob'",
        ),
        ("source,target\n1,7\n", {"nodes": "id\n1\n007\n"}, "mean '007'"),
        ("source,target\nAnn,bob\nbob,ann\n", {}, "'Ann' and 'ann' may be one actor"),
        ("source,target\n1,2.0\n2,1.0\n", {}, "may be one actor"),
        ("source,target,value\na,b,1\na,b,2\n", {}, r"line 3: .* values 1 and 2 \(see .*line 2\)"),
        ("source,target,value\na,b,1\na,b,0\n", {}, "values 1 and 0"),
        ("source,target,value\na,b,1\nb,a,\n", {}, "line 3: the value is blank"),
        ("source,target,value\na,b,often\n", {}, "line 2: the value 'often'"),
        ("source,target,value\na,b,1e999\n", {}, "not a number"),
        ("source,target\n,b\n", {}, "line 2: the source is blank"),
        ("source,target\na,b\nCollected in May,\n", {}, "line 3: 'Collected in May' is not on the roster"),
        ("source,target,wave\na,b,1\nb,a,\n", {}, "line 3: the wave is blank"),
        (TIES, {"absent": "id\nc\n"}, "line 4: 'b' to 'c' is a tie, but one of the two is listed as absent"),
        (TIES, {"missing": "id\na\n"}, "line 2: .* listed as missing"),
        (TIES, {"impossible": "source,target\nb,c\n"}, "line 4: .* listed as impossible"),
        (TIES, {"absent": "id,wave\nc,2\n"}, "absent.csv, line 2: there is no wave '2'"),
    ],
)
def test_faults_are_named_with_their_place(file, ties, others, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read(file(ties), **{name: file(text, f"{name}.csv") for name, text in others.items()})


def test_ids_stay_as_typed(file):
    assert pairs(tw.read(file("source,target\n007,7\nNA,1.0\n"))) == [("007", "7"), ("NA", "1.0")]
    assert tw.read(pd.DataFrame({"source": [1.0, 2.0], "target": [2, 3]})).actors == ["1", "2", "3"]


def test_self_ties_and_repeats_are_dropped_and_counted(file):
    network = tw.read(file(TIES + "a,a\na,b\na,b\n"))
    assert len(network.ties) == 3
    for words in ("Dropped 1 self-tie.", "Dropped 2 repeated rows.", "The actors came from the ties"):
        assert words in str(tw.describe(network))


def test_a_zero_is_never_a_tie(file):
    network = tw.read(file("source,target,value\na,b,0\nb,c,2\nc,b,5\nc,a,\n")).select(max_value=3)
    assert (pairs(network), network.actors, len(network.missing)) == ([("b", "c")], ["a", "b", "c"], 1)


def test_absent_silent_and_friendless_stay_apart(file):
    network = tw.read(file(TIES), nodes=list("abcde"), absent=["d"], missing=["e"])
    assert tw.describe(network).actors.set_index("id")["state"].to_dict() == {
        "d": "absent",
        "e": "silent",
        "c": "friendless",
    }
    assert network.unobserved_couples(0).target.tolist() == [0, 1, 2]


def test_non_respondents_by_wave_miss_only_their_own_group():
    ties = pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"], "wave": ["T1", "T2"]})
    nodes = {"id": list("acbd"), "class": [1, 2, 1, 2]}
    network = tw.read(ties, nodes=nodes, groups="class", missing={2: ["a", "d"]})
    assert content(network)["tables"][1] == [
        (("a", "b"), ("T2", "tie", "1.0")),
        (("d", "c"), ("T2", "tie", "1.0")),
    ]


def test_an_undirected_tie_reported_by_the_other_end_is_observed(file):
    network = tw.read(file("source,target\na,b\n"), nodes=list("abc"), missing=["b"], directed=False)
    assert (pairs(network), content(network)["tables"][1][0][0], len(network.missing)) == (
        [("a", "b")],
        ("b", "c"),
        1,
    )


def test_codes_need_a_meaning_before_a_model(file):
    path = file("0 1 9 10\n1 0 11 10\n0 0 0 10\n10 10 10 10\n", "siena.dat")
    with pytest.raises(tw.DataError, match=r"values 1, 9, 10 and 11.*min_value.*codes"):
        tw.read(path).require_unambiguous([0])
    network = tw.read(path, codes={9: "missing", "10": "impossible", 11: "fixed"})
    network.require_unambiguous([0])
    assert pairs(network) == [("1", "2"), ("2", "1"), ("2", "3")]
    assert (len(network.missing), len(network.impossible), network.absent[0].tolist()) == (1, 0, [0, 0, 0, 1])


def test_a_column_called_group_that_no_tie_crosses_is_a_question(file):
    nodes = {"id": list("abcd"), "Group": [1, 1, 1, 2], "wing": list("xxxy")}
    network = tw.read(file(TIES), nodes=nodes)
    with pytest.raises(tw.DataError, match=r'groups="Group".*groups=False'):
        network.require_unambiguous([0])
    assert "No tie crosses 'wing'" in str(tw.describe(network))
    for settled in (
        network.select(group=1),
        *(tw.read(file(TIES), nodes=nodes, groups=g) for g in (False, "group")),
    ):
        settled.require_unambiguous([0])
    with pytest.raises(tw.DataError, match=r"line 4: .* between two groups"):
        tw.read(file(TIES), nodes={"id": list("abc"), "class": [1, 1, 2]}, groups="class")


def test_a_covariate_keeps_its_holes(file):
    near = file("source,target,value\na,b,2\nb,a,\nc,a,0\n", "near.csv")
    rows = content(tw.read(file(TIES), covariates={"near": near}))["covariates"]["near"]
    assert rows == [(("a", "b"), ("2.0",)), (("b", "a"), ("blank",))]
    with pytest.raises(tw.DataError, match="no row for 'c'"):
        tw.read(file(TIES), covariates={"near": CYCLE.iloc[:2, :2]})


@pytest.mark.parametrize("text", ["source,target\na,b\nb,c\n", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n"])
def test_a_doubtful_direction_is_a_question(file, text):
    with pytest.raises(tw.DataError, match="directed=False or directed=True"):
        tw.read(file(text)).require_unambiguous([0])
    tw.read(file(text), directed=True).require_unambiguous([0])
    tw.read(file(text)).undirected().require_unambiguous([0])
    assert pairs(tw.read(file(text), directed=False)) == [("a", "b"), ("b", "c")]


def test_an_undirected_matrix_is_symmetric_or_a_triangle(file):
    triangle = tw.read(file(",b,a,c\nb,,1,0\na,,,1\nc,,,\n"), directed=False)
    assert (pairs(triangle), len(triangle.missing)) == ([("a", "c"), ("b", "a")], 0)
    with pytest.raises(tw.DataError, match="not symmetric"):
        tw.read(CYCLE, directed=False)


def test_an_actor_whom_a_wave_leaves_out():
    assert tw.read([CYCLE, CYCLE.iloc[:2, :2]]).absent.tolist() == [[0, 0, 0], [0, 0, 1]]
    graphs = [networkx.DiGraph(["ab", "bc"]), networkx.DiGraph(["ab"])]
    with pytest.raises(tw.DataError, match="lacks 'c', who may have been absent or had no ties"):
        tw.read(graphs)
    assert not tw.read(graphs, absent=[]).absent.any()
    assert tw.read(graphs, absent={2: ["c"]}).absent.tolist() == [[0, 0, 0], [0, 0, 1]]


def test_the_one_column_of_numbers_in_a_covariate_is_its_value(file):
    network = tw.read(file(TIES), covariates={"near": file("from,to,km\na,b,3.5\n", "near.csv")})
    assert network.covariates["near"].value.tolist() == [3.5]
    with pytest.raises(tw.DataError, match="Call the right column `value`"):
        tw.read(file(TIES), covariates={"near": file("from,to,km,hours\na,b,3.5,1\n", "near.csv")})


def test_a_changing_covariate_needs_every_modelled_wave():
    waves = dict.fromkeys([1995, 1996, 1997], CYCLE)
    near = tw.read(waves, covariates={"near": [CYCLE, CYCLE * 0, CYCLE * 2]}).covariates["near"]
    assert [near.at(wave).value.sum() for wave in range(3)] == [6, 0, 12]
    for short in ([CYCLE, CYCLE], {1995: CYCLE, 1996: CYCLE}):
        with pytest.raises(tw.DataError, match="one per wave"):
            tw.read(waves, covariates={"near": short})
