import numpy as np
import pandas as pd
import pytest

import tiewise as tw


def with_nodes(nodes, waves=(1,), **options):
    ties = pd.DataFrame({"source": "a", "target": "b", "wave": waves})
    return tw.read(ties, nodes=nodes, **options)


def test_numbers_blanks_and_levels(file):
    network = with_nodes(file("Class 7\nID;age;sex\na;12;F\nb;13,5;F \nc;NA;\nd;;n/a\n"))
    np.testing.assert_array_equal(network.attribute("age").values, [[12, 13.5, np.nan, np.nan]])
    assert network.attribute("sex").values.tolist() == [["F", "F", None, None]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12", "13,5", "n/a"], "line 4, column 'x': 'n/a' cannot be read among numbers"),
        (["12%", "5%", "7%"], "cannot be read among numbers"),
        (["F", "f", "M"], "line 3, column 'x': one level is spelled 'F' and 'f'"),
        (["1.200", "15", "3.400"], "decimal mark"),
    ],
)
def test_a_faulty_column_harms_only_the_model_that_uses_it(file, cells, message):
    network = with_nodes(
        file("id;x\n" + "".join(f"{a};{cell}\n" for a, cell in zip("abc", cells, strict=True)))
    )
    with pytest.raises(tw.DataError, match=message):
        network.attribute("x")


def test_a_row_of_totals_is_no_actor(file):
    with pytest.raises(tw.DataError, match="line 4: 'Total'"):
        with_nodes(file("id,age\na,1\nb,2\nTotal,3\n"))


def test_factors_keeps_text():
    network = with_nodes({"id": ["a", "b", "c"], "room": ["1", "2b", "NA"]}, factors="room")
    assert network.attribute("room").values.tolist() == [["1", "2b", "NA"]]


def test_wide_and_long_tables_agree(file):
    wide = with_nodes(file("id,sex,mood_2,mood_1\na,F,3,1\nb,M,,2\n"), [1, 2])
    long = with_nodes(file("id,time,sex,mood\na,2,F,3\nb,1,M,2\na,1,F,1\n"), [1, 2])
    for network in (wide, long):
        np.testing.assert_array_equal(network.attribute("mood").values, [[1, 2], [3, np.nan]])
        assert network.attribute("sex").values.tolist() == [["F", "M"]]


@pytest.mark.parametrize(
    ("waves", "suffixes", "first"),
    [
        ([1, 2, 3], [2, 3], [np.nan, 0, 1]),
        ([2, 3], [1, 2, 3], [1, 2]),
        (["T1", "T2"], [2, 1], [1, 0]),
        ([1, 2], ["w1", "w2"], [0, 1]),
        ([1995, 1996], [1, 2], [0, 1]),
        (["pre", "post"], ["post", "pre"], [1, 0]),
    ],
)
def test_columns_find_their_waves(waves, suffixes, first):
    nodes = {"id": ["a", "b"]} | {f"x_{suffix}": [k, 9] for k, suffix in enumerate(suffixes)}
    np.testing.assert_array_equal(with_nodes(nodes, waves).attribute("x").values[:, 0], first)


def test_columns_that_may_be_off_by_one_are_refused():
    with pytest.raises(tw.DataError, match="do not match the waves"):
        with_nodes({"id": ["a", "b"], "x_1": [1, 2], "x_2": [3, 4]}, [0, 1]).attribute("x")


def test_the_id_column_is_the_one_that_the_ties_use(file):
    assert with_nodes(file("age,pupil\n1,b\n2,a\n")).actors == ["b", "a"]
    assert with_nodes(pd.DataFrame({"age": [1, 2]}, index=["b", "a"])).actors == ["b", "a"]
    with pytest.raises(tw.DataError, match=r'columns=\{"id": "pupil"\}'):
        tw.read([(1, 2)], nodes=file(",pupil\n1,2\n2,1\n"))
