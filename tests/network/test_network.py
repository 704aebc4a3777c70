import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import tiewise as tw
from tests.networks import content, networks, pairs
from tiewise.network import Couples, export_network, import_network

quick = settings(max_examples=30, deadline=None, derandomize=True)


def layers(network):
    return [{"wave": wave, "relation": relation} for wave in network.waves for relation in network.relations]


def test_select_values():
    eies = tw.example("eies")
    assert tw.describe(eies.select(min_value=3)).table["ties"].tolist() == [153, 204]
    assert tw.describe(eies.select(min_value=3).select(max_value=3)).table["ties"].tolist() == [111, 153]
    assert eies.select(min_value=3, waves=[2]).origin == 'tw.example("eies").select(waves=[2], min_value=3)'
    eies.select(min_value=3).require_unambiguous([0])


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"relation": "liek"}, "Did you mean 'like'"),
        ({"waves": [4]}, "no wave 4"),
        ({"waves": []}, "at least one"),
        ({"group": 1}, "no groups"),
        ({"min_value": 9}, "from -3 to 3"),
        ({"min_value": "3"}, "are numbers"),
    ],
)
def test_select_refuses(choice, message):
    with pytest.raises(tw.DataError, match=message):
        tw.example("sampson").select(**choice)


@quick
@given(networks())
def test_a_selection_is_a_block_of_the_whole(network):
    group = network.group_names[-1] if network.group_names else None
    wave, relation = network.waves[-1], network.relations[-1]
    part = network.select(waves=str(wave), relation=relation, group=group)
    whole = network.to_matrix(wave=wave, relation=relation)
    pd.testing.assert_frame_equal(part.to_matrix(), whole.loc[part.actors, part.actors])
    kept = [network.actors.index(actor) for actor in part.actors]
    np.testing.assert_array_equal(part.attribute("mood").at(0), network.attribute("mood").at(-1)[kept])
    assert set(network.relations[:-1]) <= set(part.covariates)
    import_network(*export_network(part))


@quick
@given(networks())
def test_undirected_follows_three_valued_logic(network):
    for rule, combine in (("either", np.maximum), ("both", np.minimum)):
        folded = import_network(*export_network(network.undirected(rule)))
        for layer in layers(network):
            one, other = (
                np.where(np.isnan(m), 0.5, m != 0) for m in (n.to_matrix(**layer) for n in (network, folded))
            )
            np.testing.assert_array_equal(other, combine(one, one.T))


def test_undirected_values():
    network = tw.read(np.array([[0, -3], [-1, 0]]))
    assert [network.undirected(rule).ties["value"][0] for rule in ("either", "both")] == [-3, -1]


def test_drawn_ties_leave_no_question_about_values():
    network = tw.read([np.array([[0, 2, np.nan], [0, 0, 0], [0, 0, 0]])] * 2)
    drawn = network.with_ties({(1, 0): Couples(np.array([0, 2]), np.array([2, 1]))})
    drawn.require_unambiguous([0])
    assert pairs(drawn) == [("1", "2"), ("3", "2")]


@quick
@given(networks())
def test_new_waves_carry_the_last_forward(network):
    longer = import_network(*export_network(network.with_waves(["next", 3000])))
    new, last = (content(longer.select(waves=wave)) for wave in (3000, network.waves[-1]))
    assert all(new[part] == last[part] for part in ("absent", "attributes", "covariates"))
    assert [len(rows) for rows in new["tables"]] == [0, 0, len(last["tables"][2])]


def test_with_attribute():
    network = tw.read([], nodes=[1, 2, 3])
    by_id = network.with_attribute("x", pd.Series({3: 0.5, 1: 2}))
    np.testing.assert_array_equal(by_id.attribute("x").values, [[2, np.nan, 0.5]])
    assert network.with_attribute("x", ["a", None, "b"]).attribute("x").blank(0).tolist() == [0, 1, 0]
    for values in ([1, 2], {0: 1}):
        with pytest.raises(tw.DataError):
            network.with_attribute("x", values)


def test_to_networkx():
    network = tw.example("lazega").select(relation="advice")
    graph = network.to_networkx()
    assert (sorted(graph.edges), graph.nodes["1"]["office"]) == (pairs(network), "Boston")
    with pytest.raises(tw.DataError, match="Say which wave"):
        tw.example("coleman").to_networkx()


@quick
@given(networks())
def test_storage_loses_nothing(network):
    values, arrays = export_network(network)
    assert all(array.dtype != object for array in arrays.values())
    again = import_network(json.loads(json.dumps(values)), arrays)
    assert (content(again), again.notes) == (content(network), network.notes)


def test_storage_refuses_every_damaged_part():
    values, arrays = export_network(tw.example("sampson").select(relation="like"))
    for name, array in arrays.items():
        outside = [array + 1000] if array.dtype.kind == "i" and array.size else []
        for damaged in (array[None], array.astype(str), *outside):
            with pytest.raises(tw.DataError, match="damaged"):
                import_network(values, arrays | {name: damaged})
    for name in values:
        with pytest.raises(tw.DataError, match="damaged"):
            import_network(values | {name: 1.5}, arrays)


def test_the_keys_of_a_stored_network_stay_as_released():
    values, arrays = export_network(tw.example("eies"))
    assert set(values) == {
        *("ids", "wave_names", "relation_names", "group_names", "attributes", "covariates", "directed"),
        *("values_chosen", "direction_doubt", "group_doubt", "group_column", "origin", "citation", "notes"),
    }
    columns = ("source", "target", "wave", "relation", "value")
    tables = ("tie_table", "missing", "impossible", "covariate0")
    attributes = {f"attribute{k}" for k in range(len(values["attributes"]))}
    assert set(arrays) == {"absent", "group", *attributes, *(f"{t}.{c}" for t in tables for c in columns)}


def test_a_network_stays_one_through_operations_and_pickling():
    network = tw.example("sampson").select(relation="like").undirected().with_waves([4])
    again = pickle.loads(pickle.dumps(network))
    assert type(again) is tw.Network
    assert content(again) == content(network)
