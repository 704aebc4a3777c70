"""The wide export, against the same data reshaped with pandas."""

import json
import re
import shlex
from itertools import product

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import tiewise as tw
from tiewise.cli import main
from tools import simulated_schools

OPTIONS = {name: value for name, value in simulated_schools.OPTIONS.items() if name != "citation"}
WAVES = {"nominations": "friend{wave}", "wave_order": [1, 2]}


def reshaped(frame):
    """The ties, the non-respondents, the absent, and the numbers of nominations that are dropped."""
    frame = frame.assign(id=frame["school"] + "/" + frame["pupil"].astype(str))
    long = frame.melt(
        ["id", "school"], [name for name in frame if "friend" in name], value_name="to"
    ).dropna()
    long["wave"] = long["variable"].str[6].astype(int)
    long["to"] = long["school"] + "/" + long["to"].astype(int).astype(str)
    stays = long["to"].map(frame.set_index("id")["last_wave"])
    ties = set(long.loc[stays >= long["wave"], ["id", "to", "wave"]].itertuples(index=False, name=None))
    states = {"silent": set(), "absent": set()}
    for wave in range(1, 5):
        empty = frame.filter(regex=f"^(friend|smoked){wave}").isna().all(axis=1)
        gone = frame["last_wave"] < wave
        states["silent"] |= {(actor, wave) for actor in frame["id"][empty & ~gone]}
        states["absent"] |= {(actor, wave) for actor in frame["id"][gone]}
    return ties, states, int(stays.isna().sum()), int((stays < long["wave"]).sum())


def who(network, state):
    actors = tw.describe(network).actors
    return set(actors.loc[actors["state"] == state, ["id", "wave"]].itertuples(index=False, name=None))


def ties_of(network):
    return set(network.ties[["source", "target", "wave"]].itertuples(index=False, name=None))


def saved(frame, path):
    """SPSS and Stata have labels, and declared codes in every cell without an answer."""
    answers = [name for name in frame if re.match("friend|smoked", name)]
    numbers = frame.astype(dict.fromkeys(answers, float))
    # Older versions of pyreadstat cannot write NumPy's strings.
    numbers = numbers.map(lambda cell: str(cell) if isinstance(cell, np.str_) else cell)
    labels = {name: {0: "no", 1: "yes"} if "smoked" in name else {} for name in answers}
    if path.suffix == ".csv":
        numbers.to_csv(path, index=False)
    elif path.suffix == ".xlsx":
        numbers.to_excel(path, index=False)
    elif path.suffix == ".sav":
        labels = {name: own | {-9: "no answer"} for name, own in labels.items()}
        declared = {name: [-9] for name in answers}
        pyreadstat.write_sav(numbers.fillna(-9), path, variable_value_labels=labels, missing_ranges=declared)
    else:
        coded = numbers.astype(dict.fromkeys(answers, object)).fillna("a")
        declared = {name: ["a"] for name in answers}
        labels = {name: own for name, own in labels.items() if own}
        pyreadstat.write_dta(coded, path, variable_value_labels=labels, missing_user_values=declared)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sav", "dta"])
def test_one_call_reads_what_pandas_reshapes(tmp_path, suffix):
    frame = simulated_schools.export(2, (20, 25, 22)).sample(frac=1, random_state=0)
    ties, states, off_roster, gone = reshaped(frame)
    network = tw.read(saved(frame, tmp_path / f"a.{suffix}"), **OPTIONS)
    assert ties_of(network) == ties
    assert {state: who(network, state) for state in states} == states
    assert min(off_roster, gone, len(who(network, "friendless")), *map(len, states.values())) > 0
    smoked = network.nodes[[f"smoked_{wave}" for wave in range(1, 5)]].replace({"no": 0, "yes": 1})
    np.testing.assert_array_equal(smoked.astype(float), frame.filter(like="smoked").astype(float))
    notes = "\n".join(tw.describe(network).notes)
    assert f"Dropped {off_roster} of {len(ties) + off_roster + gone:,} nominations" in notes
    assert re.search(f"Dropped {gone} nominations? of actors who were absent", notes)
    assert f"{sum(wave == 3 for _, wave in states['silent'])} at wave 3" in notes


def test_the_bundled_export_is_what_its_script_makes(tmp_path):
    network = tw.example("simulated_schools", copy_to=tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == simulated_schools.export().to_csv(
        index=False, lineterminator="\n"
    )
    assert "Simulated" in network.citation
    assert ties_of(network) == ties_of(tw.read("example:simulated_schools.csv", **OPTIONS))
    with pytest.raises(tw.DataError, match="Cannot write"):
        tw.example("simulated_schools", copy_to=tmp_path / "a.csv")
    assert ties_of(tw.read(tw.write(network, tmp_path / "again"))) == ties_of(network)


@pytest.mark.parametrize(
    ("old", "new", "template"),
    [
        ("friend", "friend", "friend{wave}"),
        ("friend", "sch_friend", "sch_friend{wave}"),
        (r"friend(\d)(\d+)", r"pal\2_w\1", "pal{n}_w{wave}"),
        (r"friend(\d)(\d+)", r"T\1_Q7_\2", "T{wave}_Q7_"),
    ],
)
def test_the_options_that_the_message_suggests_read_it(tmp_path, capsys, old, new, template):
    frame = simulated_schools.export(3, (15, 18))
    expected = ties_of(tw.read(frame, **OPTIONS | {"absent": None}))
    frame.rename(columns=lambda name: re.sub(old, new, name)).to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(tw.DataError, match="4 waves side by side") as caught:
        tw.read(path)
    suggested = re.findall(r'(\w+)=(".*?"|\[.*?\]|\{.*?\})', str(caught.value))
    options = {name: json.loads(value) for name, value in suggested}
    assert (options["nominations"], options["changing"]) == (template, "smoked{wave}")
    assert ties_of(tw.read(path, **options)) == expected
    assert main(["describe", str(path)]) != 0
    words = shlex.split(capsys.readouterr().err.partition("On the command line: ")[2])
    assert main(["write", str(path), str(tmp_path / "out"), *words]) == 0
    assert ties_of(tw.read(tmp_path / "out")) == expected


@pytest.mark.parametrize(
    ("lacking", "message"),
    [
        ("wave_order", r"wave_order=\[1, 2, 3, 4\]"),
        ("columns", r'columns=\{"id": "pupil"\}'),
        ("groups", 'groups="school"'),
        ("outsiders", 'outsiders="drop"'),
        ("nominations", r'nominations="friend\{wave\}"'),
    ],
)
def test_each_option_is_asked_for(lacking, message):
    with pytest.raises(tw.DataError, match=message):
        tw.read("example:simulated_schools.csv", **OPTIONS | {lacking: None})


def test_four_waves_are_never_read_as_one():
    with pytest.raises(tw.DataError, match="side by side"):
        tw.read("example:simulated_schools.csv", **OPTIONS | {"nominations": "friend"})


def test_as_a_spreadsheet_keeps_it(tmp_path):
    frame = simulated_schools.export(5, (12, 14))
    expected = tw.read(frame, **OPTIONS)
    totals = frame.sum(numeric_only=True).to_frame().T.assign(school="Total")
    frame = pd.concat([frame, totals]).astype({"pupil": float}).astype({"pupil": str})
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["A codebook"]}).to_excel(book, sheet_name="Read me", index=False)
        frame.rename(columns=str.upper).to_excel(book, sheet_name="Data", index=False, startrow=2)
    network = tw.read(path, **OPTIONS)
    assert (network.actors, ties_of(network)) == (expected.actors, ties_of(expected))
    assert who(network, "absent") == who(expected, "absent") != set()


def test_a_sheet_for_each_school(tmp_path):
    frame = simulated_schools.export(5, (12, 14))
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for name, own in frame.groupby("school"):
            own.drop(columns="school").to_excel(book, sheet_name=name, index=False)
    network, expected = tw.read(path, **OPTIONS | {"groups": True}), tw.read(frame, **OPTIONS)
    assert (ties_of(network), who(network, "absent")) == (ties_of(expected), who(expected, "absent"))


def test_a_school_that_was_not_asked_is_not_friendless():
    frame = simulated_schools.export(5, (12, 20))
    frame.loc[frame["school"] == "S2", [name for name in frame if name.startswith("friend1")]] = None
    network = tw.read(frame, **OPTIONS)
    assert who(network, "silent") >= {(f"S2/{k}", 1) for k in range(1, 21)}
    assert any("not to have been asked" in note for note in network.notes)


def test_twenty_nominations_are_one_wave():
    for names in ([f"friend{k}" for k in range(1, 26)], [f"friend{k:02}" for k in range(1, 26)]):
        assert tw.read({"id": ["a", "b"], **{name: ["b", "a"] for name in names}}).waves == [1]


def test_waves_with_names_and_two_questions(file):
    text = "id,like_fall_1,like_spring_1,help_spring_1,mood_fall\na,b,,b,3\nb,,a,,\nc,,,,2\n"
    options = {"nominations": ["like_{wave}", "help_{wave}"], "changing": "mood_{wave}"}
    network = tw.read(file(text), wave_order=["fall", "spring"], **options)
    assert ties_of(network.select(relation="like")) == {("a", "b", "fall"), ("b", "a", "spring")}
    assert who(network.select(relation="like"), "silent") == {("b", "fall"), ("c", "spring")}
    assert who(network.select(relation="help", waves="fall"), "silent") == {
        (actor, "fall") for actor in "abc"
    }


def test_what_the_records_know_of_everybody_is_no_answer(file):
    text = "id,friend11,friend21,age1,age2,drank1,drank2\na,b,,11,12,0,\nb,a,,11,12,1,1\n"
    network = tw.read(file(text), changing=["age{wave}", "drank{wave}"], **WAVES)
    assert (who(network, "silent"), who(network, "friendless")) == ({("a", 2)}, {("b", 2)})


def test_codes_are_asked_about_and_never_dropped_as_outsiders(file):
    text = "id,score,friend11,friend21,drank1,drank2\n1,98,2,99,0,99\n2,99,3,3,1,1\n3,100,1,-8,1,-8\n"
    options = {"changing": "drank{wave}", "outsiders": "drop", **WAVES}
    with pytest.raises(tw.DataError, match=r'codes=\{99: "missing", -8: "missing"\}'):
        tw.read(file(text), **options)
    network = tw.read(file(text), codes={99: "missing", -8: "absent"}, **options)
    assert (who(network, "silent"), who(network, "absent")) == ({("1", 2)}, {("3", 2)})
    np.testing.assert_array_equal(network.attribute("drank").values, [[0, 1, 1], [np.nan, 1, np.nan]])
    assert network.nodes["score"].tolist() == [98, 99, 100]


def test_declared_codes_for_an_empty_cell_and_for_no_answer(tmp_path):
    answers = {"friend11": [2, -8, -9], "friend12": [-8, -8, -9], "friend21": [2, 1, 1]}
    frame = pd.DataFrame({"id": [1, 2, 3], **answers, "drank1": 0, "drank2": 1})
    pyreadstat.write_sav(
        frame, path := tmp_path / "a.sav", missing_ranges={name: [-8, -9] for name in answers}
    )
    network = tw.read(path, changing="drank{wave}", **WAVES)
    assert (who(network, "friendless"), who(network, "silent")) == ({("2", 1)}, {("3", 1)})
    assert "read '-8' as an empty cell and '-9' as no answer" in "".join(network.notes)
    assert who(tw.read(path, changing="drank{wave}", codes={-9: 0}, **WAVES), "silent") == set()


def test_an_outsider_whose_id_looks_like_a_code():
    survey = {"id": [1, 2, 120], "friend11": [99, 1, 2], "friend21": [2, 1, 77]}
    network = tw.read(survey, outsiders="drop", **WAVES)
    assert who(network, "friendless") == {("1", 1), ("120", 2)}


def test_the_suggestions_for_another_kind_of_export():
    frame = simulated_schools.export(4, (12, 15, 14, 13))
    expected = tw.read(frame, **OPTIONS | {"absent": None})
    frame = frame.rename(columns=lambda name: re.sub(r"friend(\d)(\d+)", r"bff\2_t\1", name))
    for item, wave in product((1, 2), range(1, 5)):
        frame[f"mood{item}_t{wave}"] = frame[f"smoked{wave}"] + item
    frame["class"] = frame["school"].map({"S1": "a", "S2": "b", "S3": "a", "S4": "b"})
    frame["school"] = frame["school"] > "S2"
    with pytest.raises(tw.DataError) as caught:
        tw.read(frame := frame.fillna(-9))
    options = caught.value.options
    assert options["changing"] == ["smoked{wave}", "mood1_t{wave}", "mood2_t{wave}"]
    assert (options["groups"], options["codes"]) == ("school/class", {"-9": "missing"})
    assert tw.describe(tw.read(frame, **options)).table.equals(tw.describe(expected).table)


def test_conditions_say_who_left_and_who_did_not_answer(file):
    text = "id,friend11,friend21,status1,status2\na,b,b,in,in\nb,a,,in,left\nc,0,0,ill,in\n"
    options = {"absent": 'status{wave} == "left"', "missing": 'status{wave} == "ill"', "outsiders": "drop"}
    network = tw.read(file(text), **WAVES, **options)
    states = [who(network, state) for state in ("absent", "silent", "friendless")]
    assert states == [{("b", 2)}, {("c", 1)}, {("a", 2), ("c", 2)}]
    with pytest.raises(tw.DataError, match=r"never 'Lft'\. Did you mean 'left'"):
        tw.read(file(text), **WAVES, absent='status{wave} == "Lft"')


@pytest.mark.parametrize("typed", ["7", "ANN"])
def test_a_retyped_id_is_no_outsider(typed):
    with pytest.raises(tw.DataError, match="Spell each id one way"):
        tw.read({"id": ["007", "ann"], "friend1": ["ann", typed]}, outsiders="drop")


def test_outsiders_in_a_list_of_ties():
    ties = {"source": [*"aabcz"], "target": [*"bcxda"]}
    nodes = {"id": [*"abcd"], "room": [1, 1, 2, 2]}
    network = tw.read(ties, nodes=nodes, groups="room", outsiders="drop", directed=True)
    assert ties_of(network) == {("a", "b", 1), ("c", "d", 1)}
    assert "Dropped 1 nomination of actors in another group." in network.notes


def test_local_ids_hold_in_every_table():
    nodes = {"school": [1, 1, 1, 1, 2, 2], "class": [*"aabbaa"], "id": [1, 2] * 3}
    ties = {"school": [1, 1, 2], "class": [*"aba"], "source": [1, 2, 1], "target": [2, 1, 2]}
    silent = {"school": [2], "class": ["a"], "id": [2]}
    network = tw.read(ties, nodes=nodes, missing=silent, groups="school/class")
    assert ties_of(network) == {("1/a/1", "1/a/2", 1), ("1/b/2", "1/b/1", 1), ("2/a/1", "2/a/2", 1)}
    assert (network.group_names, who(network, "silent")) == (("1/a", "1/b", "2/a"), {("2/a/2", 1)})
    with pytest.raises(tw.DataError, match="must say whose"):
        tw.read(ties, nodes=nodes, missing=[2], groups="school/class")
    with pytest.raises(tw.DataError, match='groups="school/class"'):
        tw.read({"source": [1], "target": [2]}, nodes=nodes)


def test_a_pupil_who_changes_class_is_not_two_pupils():
    survey = {"id": [1, 2, 1, 2], "wave": [1, 1, 2, 2], "class": [*"aaab"], "friend1": [2, 1, None, None]}
    with pytest.raises(tw.DataError, match="change between waves"):
        tw.read(survey, groups="class")
