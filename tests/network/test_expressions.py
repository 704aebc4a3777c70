"""Expressions against R's own values, and the selection of actors by them."""

import numpy as np
import pytest

import tiewise as tw
from tiewise.cli import main
from tiewise.network.expressions import evaluate

NA = np.nan
COLUMNS = {
    "age": np.array([[12, 15, NA, 14, -3]]),
    "sex": np.array([["F", None, "M", "M", "F"]]),
    "smokes": np.array([["TRUE", "FALSE", None, "TRUE", "FALSE"]]),
}
IN_R = [
    ("age < 15 & !is.na(sex)", [1, 0, NA, 1, 1]),
    ('age < 15 & sex == "F"', [1, 0, 0, 0, 1]),
    ('age > 14 | sex != "F"', [0, 1, 1, 1, 0]),
    ("!age > 13 & smokes", [1, 0, NA, 0, 0]),
    ("smokes | age > 0 & FALSE", [1, 0, NA, 1, 0]),
    ('sex %in% c("F", NA)', [1, 1, 0, 0, 1]),
    ("!age %in% 12:14", [0, 1, 1, 0, 1]),
    ("age %in% c(-3, 1:12, NA)", [1, 0, 1, 0, 1]),
    ("-age^2 + 2^-1 * 3", [-142.5, -223.5, NA, -194.5, -7.5]),
    ("2^3^2 - age - 1", [499, 496, NA, 497, 514]),
    ("age %% 5 + age %/% 5 / 2", [3, 1.5, NA, 5, 1.5]),
    ("ifelse(smokes, age, 0)", [12, 0, NA, 14, 0]),
    ('ifelse(age > 13, "old", "young") == "old"', [0, 1, NA, 1, 0]),
    ("age - mean(age, na.rm = TRUE) > sd(age, na.rm = T) / 2", [0, 1, NA, 1, 0]),
    ("pmax(round(age / 6), 1) + log(abs(age))", [4.484907, 4.70805, NA, 4.639057, 2.098612]),
    ('smokes + (age == "12")', [2, 0, NA, 1, 0]),
]


@pytest.mark.parametrize(("text", "expected"), IN_R)
def test_values_are_those_of_r(text, expected):
    np.testing.assert_allclose(evaluate(text, COLUMNS.__getitem__).values, [expected], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age = 12", "== to compare"),
        ("age < 15 and age > 12", "& for and"),
        ("12 < age < 15", "Join two comparisons with &.\nAt position 10"),
        ("(age < 15", "stops early"),
        ("age == NA", r"is\.na"),
        ("age == c(12, 13)", "%in%"),
        ('sex == "f"', "never 'f'. Did you mean 'F'"),
        ("sex == F", "never 'FALSE'"),
        ("sex > 1", "sex is text"),
        ("agee < 15", "Did you mean 'age'"),
        ("age + 1", "not true or false"),
        ("age > 99", "No actor meets"),
        ("smoked == 1", "as in smoked_1"),
        ("mean(smoked) > 0", r"na\.rm"),
        ('open("a") > 0', "no function open"),
        ("age %in% 1:1e9", "a range joins"),
        ("!" * 5000 + "age", "nest more than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_condition_says_why(schools, text, message):
    with pytest.raises(tw.DataError, match=message):
        schools.select(actors=text)


@pytest.fixture(scope="module")
def schools():
    return tw.example("simulated_schools")


def test_actors_by_condition_and_by_id(schools):
    wanted = schools.nodes.query("age < 15 and school != 'S2' and smoked_1 == 0")
    ties = schools.ties.query("source in @wanted.id and target in @wanted.id and wave > 1")
    for actors in ('age < 15 & school != "S2" & smoked_1 == 0', wanted["id"][::-1]):
        part = schools.select(actors=actors, waves=[2, 3, 4])
        assert part.ties.equals(ties.reset_index(drop=True))
        assert part.nodes["age"].tolist() == wanted["age"].tolist()
        assert [part.group_names[k] for k in part.group] == wanted["school"].tolist()
        assert "S2" not in part.group_names
        assert eval(part.origin).actors == part.actors


def test_a_blank_leaves_an_actor_out_and_is_counted(schools):
    part, smoked = schools.select(actors="smoked == 1", waves=2), schools.nodes["smoked_2"]
    assert len(part.actors) == (smoked == 1).sum()
    assert f"For {smoked.isna().sum()} of those left out" in part.notes[-1]


def test_an_unknown_id_is_named(schools):
    with pytest.raises(tw.DataError, match="no actor 'S1/100'"):
        schools.select(actors=["S1/1", "S1/100"])


@pytest.mark.parametrize("words", [["S1/1,S1/2"], ["S1/1", "S1/2"], ['id %in% c("S1/1", "S1/2")']])
def test_actors_on_the_command_line(capsys, words):
    assert main(["describe", "example:simulated_schools", "--actors", *words]) == 0
    assert capsys.readouterr().out.startswith("2 actors")
