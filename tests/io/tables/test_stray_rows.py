"""Rows and cells of a survey that are not what a plain table has."""

import pytest

import tiewise as tw


def pairs(network):
    return sorted(network.ties["source"] + network.ties["target"])


QUALTRICS = (
    'StartDate,Q1,Q2_1,Q2_2\nStart Date,Your name,"Your friends,\nclosest first - 1",Your friends - 2\n'
    '"{""ImportId"":""startDate"",""timeZone"":""UTC""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2_1""}",'
    '"{""ImportId"":""QID2_2""}"\n2024-01-02,a,b,c\n2024-01-02,b,a,\n2024-01-03,c,,\n'
)


@pytest.mark.parametrize("skip_rows", [None, [2, 3]])
def test_qualtrics(file, skip_rows):
    network = tw.read(file(QUALTRICS), nominations="Q2", columns={"id": "Q1"}, skip_rows=skip_rows)
    assert (network.actors, pairs(network)) == ([*"abc"], ["ab", "ac", "ba"])


@pytest.mark.parametrize(
    "text",
    [
        "id,friend1,friend2\nYour name,First friend,Second friend\na,b,\nb,a,\n",
        "id,age,friend1\nNumber,Age,Friend\n1,12,2\n2,13,1\n",
        "source,target\nWho are you?,Who is your friend?\na,b\nb,a\n",
    ],
)
def test_a_row_of_questions_is_no_actor(file, text):
    with pytest.raises(tw.DataError, match=r"line 2: .* skip_rows=\[2\]"):
        tw.read(file(text))
    assert len(tw.read(file(text), skip_rows=2).actors) == 2


def test_a_row_of_questions_in_a_roster(file):
    with pytest.raises(tw.DataError, match=r"line 2: .* text of the questions"):
        tw.read([("a", "b")], nodes=file("id,age\nYour name,How old are you?\na,12\nb,13\n"))


@pytest.mark.parametrize(
    "note",
    ["\nAges are in years,", ",\nNote:,ages in years", "\nSource: school\nJune,", "Collected in May 2020"],
)
def test_a_note_under_a_roster_is_no_actor(file, note):
    network = tw.read([("a", "b")], nodes=file(f"id,age\na,12\nb,13\nc,12\n{note}\n"))
    assert network.actors == [*"abc"]
    assert any("as a remark" in own for own in network.notes)


def test_a_note_under_a_survey_is_no_actor(file):
    assert tw.read(file("id,friend1\n1,2\n2,\n\nAnonymised\n")).actors == ["1", "2"]


@pytest.mark.parametrize("last", ["\nMary Ann Lee,12", "Mary Ann,", "\nc,"])
def test_a_last_actor_is_no_note(file, last):
    assert len(tw.read([("a", "b")], nodes=file(f"id,age\na,12\nb,13\n{last}\n")).actors) == 3


@pytest.mark.parametrize("column", ["friend1", "friends"])
@pytest.mark.parametrize("cell", ["b, c", "b;c", "b | c", "b\nc", "b,c,"])
def test_several_names_in_a_cell(column, cell):
    assert pairs(tw.read({"id": [*"abc"], column: [cell, "a", ""]})) == ["ab", "ac", "ba"]


def test_a_comma_within_the_ids_separates_nobody():
    network = tw.read({"id": ["Li, A", "Li, B", "Ng"], "friend1": ["Li, B; Ng", "Li, A", ""]})
    assert pairs(network) == ["Li, ALi, B", "Li, ANg", "Li, BLi, A"]


@pytest.mark.parametrize("text", ["1,3.0,2\n2,,\n3,1.0,0.0", "1.0,3,2\n2.0,,\n3.0,1,", "1,2 3,\n2,,\n3,1,"])
def test_numbers_as_pandas_writes_them(file, text):
    network = tw.read(file(f"id,friend1,friend2\n{text}\n"))
    assert [pair.replace(".0", "") for pair in pairs(network)] == ["12", "13", "31"]
