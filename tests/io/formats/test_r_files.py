"""Files written by R itself, with files/make.R."""

from pathlib import Path

import numpy as np
import pytest

import tiewise as tw
from tests.networks import pairs

FILES = Path(__file__).parent / "files"


def test_a_list_of_networks_joins_by_name_and_keeps_missing_ties():
    network = tw.read(FILES / "waves.rds")
    assert (network.actors, network.waves) == (["ann", "bob", "Zoë"], [1, 2])
    np.testing.assert_array_equal(network.to_matrix(wave=1), [[0, 1, 0], [np.nan, 0, 1], [0, 0, 0]])
    assert pairs(network.select(waves=2)) == [("Zoë", "ann"), ("ann", "bob")]
    np.testing.assert_array_equal(network.attribute("age").at(0), [11, np.nan, 13])


def test_an_edge_attribute_is_the_value_when_named():
    assert tw.read(FILES / "scored.rds", columns={"value": "score"}).ties["value"].tolist() == [5, 4]
    with pytest.raises(tw.DataError, match="no property 'scor'"):
        tw.read(FILES / "scored.rds", columns={"value": "scor"})


def test_matrices_are_read_and_functions_do_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = tw.read(FILES / "matrices.rda")
    assert (network.waves, pairs(network), len(network.missing)) == (["w1", "w2"], [("a", "b")] * 2, 2)
    assert not list(tmp_path.iterdir())


def test_arrays_and_data_frames():
    network = tw.read(FILES / "array.rds")
    assert (network.ties["source"].tolist(), network.missing.wave.tolist()) == (["1", "2"], [1])
    assert tw.read(FILES / "frame.rds").ties.iloc[:, :3].to_numpy().tolist() == [["b", "a", 1], ["a", "c", 2]]


def test_a_network_in_continuous_time_is_refused():
    with pytest.raises(tw.DataError, match="networkDynamic"):
        tw.read(FILES / "dynamic.rds")


def test_a_bipartite_network_has_two_modes():
    assert tw.read(FILES / "bipartite.rds").mode.tolist() == [0, 1, 1]


def test_a_list_of_unlike_networks_is_one_of_groups():
    network = tw.read(FILES / "classes.rds")
    assert (np.bincount(network.group).tolist(), len(network.ties), network.waves) == ([20, 24, 22], 66, [1])
    assert len(tw.read(FILES / "classes.rds", part="2").actors) == 24
    with pytest.raises(tw.DataError, match="has no labels"):
        tw.read(FILES / "classes.rds", wave_order=[1, 2, 3])
    panels = tw.read(FILES / "panels.rds")
    assert (panels.group_names, panels.waves, len(panels.ties)) == (("north", "south"), [1, 2], 14)


def test_statnets_networks_are_groups_and_its_layers_relations():
    network = tw.read(FILES / "networks.rds")
    assert (network.group_names, network.group.tolist()) == (("A", "B"), [0, 0, 0, 1, 1, 1, 1])
    assert (len(network.ties), set(network.attributes)) == (5, {"age", "group"})
    ties = tw.read(FILES / "layers.rds").ties[["source", "target", "relation"]]
    assert ties.to_numpy().tolist() == [["1", "2", "likes"], ["2", "3", "helps"]]


def test_statnets_series_has_all_its_waves():
    network = tw.read(FILES / "series.rds")
    assert network.ties.iloc[:, :3].to_numpy().tolist() == [["1", "2", 1], ["2", "3", 2], ["3", "1", 3]]
    assert network.missing.wave.tolist() == [2]
    assert network.attribute("age").values.tolist() == [[10, 11, 12], [20, 21, 22], [30, 31, 32]]


def test_fitted_models_in_a_workspace_are_passed_over():
    assert pairs(tw.read(FILES / "fitted.rda")) == [("1", "2")]


def test_the_objects_of_a_workspace_are_chosen_by_name():
    path = FILES / "workspace.rda"
    with pytest.raises(tw.DataError, match=r"'friends', 'pupils'.*'events'.*part='friends'"):
        tw.read(path)
    network = tw.read(path, part="friends", nodes={"pupils": "pupils", "mood": "mood"})
    assert network.nodes["sex"].tolist() == ["F", "M", "F"]
    np.testing.assert_array_equal(network.nodes["mood"], [1, np.nan, 3])
    assert tw.read(path, part="events").two_mode


@pytest.mark.parametrize(
    ("name", "waves"),
    [("dates", ["2020-11-30", "2021-02-01"]), ("times", ["2020-11-30 23:30:00", "2021-02-01 00:30:00"])],
)
def test_dates_are_shown_as_r_shows_them(name, waves):
    assert tw.read(FILES / f"{name}.rds").waves == waves


def test_na_as_a_value_is_unobserved():
    np.testing.assert_array_equal(tw.read(FILES / "unknown.rds").to_matrix(), [[0, 2], [np.nan, 0]])


@pytest.mark.parametrize(
    ("part", "cells"),
    [
        *(
            (part, [[0, 2, 0], [0, 0, np.nan], [1, 0, 0]])
            for part in ("by_column", "by_row", "triplets", "dense")
        ),
        ("logical", [[0, 1, 0], [0, 0, np.nan], [1, 0, 0]]),
        ("pattern", [[0, 1, 0], [0, 0, 1], [0, 0, 0]]),
        ("symmetric", [[0, 2, 0], [2, 0, np.nan], [0, np.nan, 0]]),
    ],
)
def test_sparse_matrices(part, cells):
    network = tw.read(FILES / "sparse.rda", part=part)
    np.testing.assert_array_equal(network.to_matrix(), cells)
    assert network.actors == [*("123" if part == "pattern" else "abc")]


@pytest.mark.parametrize(("part", "last"), [("flat", 2), ("cube", 3)])
def test_an_array_may_have_its_waves_first(part, last):
    ties = tw.read(FILES / "stacks.rda", part=part).ties
    assert ties.iloc[:, :3].to_numpy().tolist() == [["1", "2", 1], ["2", "3", last]]


def test_an_array_with_a_matrix_per_actor_asks():
    with pytest.raises(tw.DataError, match="such as perceivers"):
        tw.read(FILES / "perceived.rds")


def test_a_matrix_is_a_list_when_the_user_says_so():
    assert pairs(tw.read(FILES / "stacks.rda", part="pairs", shape="list")) == [("1", "2"), ("2", "3")]
