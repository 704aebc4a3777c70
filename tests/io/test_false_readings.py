"""Files in which something would pass for a tie, an actor or an absence."""

import pandas as pd
import pytest

import tiewise as tw
from tests.networks import pairs

PANEL = "source,target,wave\na,b,1\nb,a,2\n"


@pytest.mark.parametrize(("yes", "no"), [("TRUE", "FALSE"), ("yes", "no"), ("Y", "N")])
def test_a_row_marked_no_is_no_tie(file, yes, no):
    path = file(f"from,to,friend\na,b,{yes}\nb,a,{yes}\na,c,{no}\n")
    with pytest.raises(tw.DataError, match="'friend' may hold the values"):
        tw.read(path)
    codes = {"Y": 1, "N": 0}
    assert pairs(tw.read(path, columns={"value": "friend"}, codes=codes)) == [("a", "b"), ("b", "a")]


@pytest.mark.parametrize("part", ["absent", "missing"])
@pytest.mark.parametrize("text", ["id,Welle\nc,2\n", "id,T1,T2\nc,0,1\n", "id,answered\nc,no\nb,yes\n"])
def test_a_list_of_actors_has_no_column_that_is_passed_over(file, part, text):
    with pytest.raises(tw.DataError, match="whatever the column"):
        tw.read(file(PANEL), nodes=[*"abc"], **{part: file(text, "who.csv")})


def test_a_list_of_actors_may_give_reasons(file):
    network = tw.read(file(PANEL), nodes=[*"abc"], absent=file("id,wave,reason\nc,2,moved\n", "who.csv"))
    assert network.absent.tolist() == [[False] * 3, [False, False, True]]


@pytest.mark.parametrize("last_row", ["", "Total,1,2,1,4\n"])
def test_the_margins_of_a_matrix_are_no_actor(file, last_row):
    with pytest.raises(tw.DataError, match="'Total' seems to hold totals"):
        tw.read(file(",a,b,c,Total\na,0,1,1,2\nb,1,0,0,1\nc,0,1,0,1\n" + last_row))


def test_the_margins_of_a_crosstab_are_no_actor():
    with pytest.raises(tw.DataError, match="'All' seems to hold totals"):
        tw.read(pd.crosstab(pd.Series([*"abc"]), pd.Series([*"bca"]), margins=True))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("c,NA\nd,NA", "nobody"), ("c,-\nd,-", "nobody"), ('c,"a, b"', "several"), ("c,a;b", "several")],
)
def test_without_a_roster_a_cell_must_name_one_actor(file, rows, cause):
    with pytest.raises(tw.DataError, match=f"line 4.*{cause}"):
        tw.read(file(f"from,to\na,b\nb,a\n{rows}\n"))


@pytest.mark.parametrize("rows", ["a,NA\nc,NA", "c,NA\nd,NA\nNA,a", 'a,"Lee, Ann"'])
def test_odd_ids_stay_ids(file, rows):
    assert {"NA", "Lee, Ann"} & set(tw.read(file(f"from,to\na,b\nb,a\n{rows}\n")).actors)


def test_a_row_that_names_nobody_is_an_isolate_unless_it_is_a_remark(file):
    assert tw.read(file("from,to\na,b\nb,a\nc,\n")).actors == [*"abc"]
    for remark in ("Total", "Source: our survey"):
        with pytest.raises(tw.DataError, match="line 4"):
            tw.read(file(f"from,to\na,b\nb,a\n{remark},\n"))


def test_files_with_no_actor_in_common_are_not_waves(file):
    for k, ids in enumerate(["abcdef", "uvwxyz"], 1):
        rows = "".join(f"{i},{j}\n" for i, j in zip(ids, ids[::-1], strict=True))
        path = file(f"from,to\n{rows}", f"data/net{k}.csv")
    with pytest.raises(tw.DataError, match="share no actor"):
        tw.read(path.parent)
