"""Networks and sources as groups."""

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.cli import main


def test_the_groups_of_a_network_join_again():
    whole = tw.example("simulated_schools")
    again = tw.read({name: whole.select(group=name) for name in whole.group_names}, groups=True)
    assert again.ties.equals(whole.ties)
    assert again.nodes.drop(columns="group").equals(whole.nodes)
    assert tw.describe(again).table.equals(tw.describe(whole).table)
    assert again.group_names == whole.group_names


def test_sources_with_the_same_ids(file, capsys):
    paths = [file("source,target\n1,2\n2,1\n", "7a.csv"), file("source,target\n1,3\n", "7b.csv")]
    rosters = [file("id,age\n1,12\n2,13\n", "a.csv"), file("id\n1\n2\n3\n", "b.csv")]
    network = tw.read(paths, nodes=rosters, missing={"7b": [2]}, groups=True)
    assert network.actors == ["7a/1", "7a/2", "7b/1", "7b/2", "7b/3"]
    assert network.ties["target"].tolist() == ["7a/2", "7a/1", "7b/3"]
    assert (len(network.missing), network.direction_doubt) == (2, "")
    np.testing.assert_array_equal(network.nodes["age"], [12, 13, np.nan, np.nan, np.nan])
    assert main(["describe", *map(str, paths), "--groups", "--nodes", *map(str, rosters)]) == 0
    assert "5 actors in 2 groups" in capsys.readouterr().out


def test_one_roster_for_all_groups():
    roster = pd.DataFrame({"group": [*"BAABB"], "id": [1, 1, 2, 2, 3], "age": [1, 2, 3, 4, 5]})
    network = tw.read({"A": [(1, 2)], "B": [(3, 1)]}, nodes=roster, groups=True)
    assert network.nodes[["id", "age"]].to_numpy().tolist() == [
        ["A/1", 2], ["A/2", 3], ["B/1", 1], ["B/2", 4], ["B/3", 5]
    ]  # fmt: skip
    assert network.group_column == "group"


def test_a_group_is_absent_at_a_wave_that_it_lacks():
    monks = tw.example("sampson")
    network = tw.read([monks.select(waves=[1, 3]), monks], groups=True)
    assert tw.describe(network).table["absent"].tolist() == [0, 18, 0] * 2
    assert len(network.select(group=1, waves=3).ties) == len(monks.select(waves=3).ties)


def test_unlike_groups_are_refused():
    monks = tw.example("sampson")
    for other, message in (
        (monks.select(relation="like"), "same relations"),
        (monks.undirected(), "directed"),
    ):
        with pytest.raises(tw.DataError, match=message):
            tw.read([monks, other], groups=True)
    with pytest.raises(tw.DataError, match="groups=True"):
        tw.read([monks, monks])
    coded = [monks.with_attribute("sex", [value] * 18) for value in (1, "M")]
    with pytest.raises(tw.DataError, match="numbers in the group 1 and text in 2"):
        tw.read(coded, groups=True).attribute("sex")
