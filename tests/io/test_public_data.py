"""Public files, against the sizes that their sources state."""

import re

import numpy as np
import pytest

import tiewise as tw
from tests.networks import content
from tests.support import SHARED, needs_shared
from tiewise.cli import main

FOLDERS = sorted(path.name for path in (SHARED / "data").glob("*"))
FORMATS = SHARED / "formats"
EIES = "Freeman_EIES_networks_32actors.dl"


def counts(network, table):
    return [len(table.at(w, r)) for r in range(len(network.relations)) for w in range(len(network.waves))]


@needs_shared
@pytest.mark.parametrize("name", FOLDERS)
def test_folders_have_their_stated_sizes(name):
    about = (SHARED / "data" / name / "ABOUT.md").read_text()
    if "- Two-mode" in about:
        network = tw.read(SHARED / "data" / name)
        sizes = [network.to_matrix(wave=1).shape, counts(network, network.tie_table)]
        assert (
            sizes
            == {
                "davis": [(18, 14), [89]],
                "nuclear": [(337, 54), [460, 480]],
                "boards": [(1823, 378), [1889, 1834]],
            }[name]
        )
        return
    size = re.search(r"- Size: (.*)", about)[1]
    if single := re.match(r"(n = \d+); (\d+) (?:ties|of [\d,]+ pairs have a tie)", size):
        size = f"{single[1]}; ties: {single[2]}"
    parts = re.split(r"; ties|\. (?=Missing|Absent)", size)
    stated = {part.split()[0]: [int(number) for number in re.findall(r"\d+", part)] for part in parts}
    network = tw.read(SHARED / "data" / name, directed="- Undirected" not in about)
    assert [len(network.actors)] == stated["n"]
    assert counts(network, network.tie_table) == stated.get("per", stated.get(":"))
    assert counts(network, network.missing) == stated.get(
        "Missing", [0] * len(counts(network, network.missing))
    )
    assert network.absent.sum(axis=1).tolist() == stated.get("Absent", [0] * len(network.waves))


SIZES = [
    (EIES, {}, 32, [650, 759, 440], True),
    ("Freeman_EIES_network_48actors_Acquaintanceship_at_time_1.dl", {}, 48, [695], True),
    ("nodelist1.dl", {}, 5, [5], True),
    ("ZACKAR-ZACHE-6404.##h", {"directed": False}, 34, [78], False),
    ("ZACKAR-ZACHE-6404.##d", {"directed": False}, 34, [78], False),
    ("s50_d1.net", {}, 50, [113], True),
    ("klas12b-net-3.dat", {"codes": {9: "missing", 10: "impossible"}}, 26, [133], True),
    ("VRND32T3.DAT", {"codes": {6: "missing", 9: "missing"}}, 32, [480], True),
    ("karate.gml", {}, 34, [78], False),
    ("SmallWorld_N10_E12.graphml", {}, 10, [12], False),
    ("lesmiserables.gexf", {}, 77, [254], False),
    ("samplk1.rda", {}, 18, [55], True),
    ("wafa_EIES.paj", {"part": "EIES"}, 48, [695, 830], True),
    ("wafa_EIES.paj", {"part": "Messages"}, 32, [440], True),
    ("ucinet_Padgett.paj", {"part": ["PADGM", "PADGB"]}, 16, [40, 30], True),
    ("timeframe1.gexf", {}, 3, [2], True),
    ("timeframe2.gexf", {}, 3, [3], True),
    ("timeframe3.gexf", {}, 3, [1], True),
    ("excel_example.xlsx", {}, 4, [5], True),
    ("knecht.rda", {"part": "friendship", "codes": {10: "impossible"}}, 26, [91, 117, 133, 119], True),
]


@needs_shared
def test_every_file_is_checked():
    checked = {name for name, *_ in SIZES} | {"s50-alcohol.dat", "INDEX.md"}
    assert {path.name for path in FORMATS.iterdir()} == checked


@needs_shared
@pytest.mark.parametrize(("name", "options", "actors", "ties", "directed"), SIZES)
def test_formats_have_their_stated_sizes(name, options, actors, ties, directed):
    network = tw.read(SHARED / "formats" / name, **options)
    assert (len(network.actors), counts(network, network.tie_table), network.directed) == (
        actors,
        ties,
        directed,
    )


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "folder", "chosen"),
    [
        ("klas12b-net-3.dat", {"codes": {9: "missing", 10: "impossible"}}, "knecht", {"waves": 3}),
        ("VRND32T3.DAT", {"codes": {6: "missing", 9: "missing"}}, "vandebunt", {"waves": 4}),
        ("s50_d1.net", {}, "s50", {"waves": 1}),
        (EIES, {"wave_order": ["TIME_1", "TIME_2"]}, "eies", {}),
    ],
)
def test_formats_equal_the_folders_cell_for_cell(name, options, folder, chosen):
    one, other = (
        tw.read(SHARED / "formats" / name, **options),
        tw.read(SHARED / "data" / folder).select(**chosen),
    )
    for first, second in zip(one.waves, other.waves, strict=True):
        np.testing.assert_array_equal(one.to_matrix(wave=first), other.to_matrix(wave=second))
    np.testing.assert_array_equal(one.absent, other.absent)


@needs_shared
@pytest.mark.parametrize(("name", "options", "actors", "ties", "directed"), SIZES)
def test_the_command_finds_the_same_sizes(capsys, name, options, actors, ties, directed):
    words = [] if directed else ["--no-directed"]
    if "part" in options:
        words += ["--part", *np.atleast_1d(options["part"])]
    if "codes" in options:
        words += ["--codes", *(f"{code}={meaning}" for code, meaning in options["codes"].items())]
    assert main(["describe", str(FORMATS / name), *map(str, words)]) == 0
    out = capsys.readouterr().out
    assert f"{actors} actors" in out
    assert set(map(str, ties)) <= set(out.split())


@needs_shared
@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("wafa_EIES.paj", "EIES.*Messages"),
        ("ucinet_Padgett.paj", "PADGM.*PADGB.*PADGW"),
        ("knecht.rda", "friendship.*primary.*alcohol"),
    ],
)
def test_a_file_of_several_things_lists_them(name, parts):
    with pytest.raises(tw.DataError, match=f"{parts}.*part="):
        tw.read(FORMATS / name)


@needs_shared
def test_the_parts_of_a_pajek_project():
    assert tw.read(FORMATS / "ucinet_Padgett.paj", part="PADGW").to_matrix().shape == (16, 3)
    waves = [f"Acquaintanceship at time {k}" for k in (1, 2)]
    assert tw.read(FORMATS / "wafa_EIES.paj", part="EIES", wave_order=waves).waves == waves
    assert "Dropped 20 self-ties." in tw.read(FORMATS / "wafa_EIES.paj", part="Messages").notes


@needs_shared
def test_gephis_slices_share_their_actors():
    network = tw.read([FORMATS / f"timeframe{k}.gexf" for k in (1, 2)], absent=[])
    assert (len(network.actors), tw.describe(network).transitions["kept"].tolist()) == (4, [1])
    np.testing.assert_array_equal(network.attribute("Price").values, [[12, 8, 5, np.nan], [15, 6, np.nan, 8]])


@needs_shared
def test_attributes_beside_matrices_equal_the_folders():
    s50 = tw.read(SHARED / "data" / "s50")
    matrices = [np.asarray(s50.to_matrix(wave=wave)) for wave in s50.waves]
    network = tw.read(matrices, nodes={"alcohol": FORMATS / "s50-alcohol.dat"})
    np.testing.assert_array_equal(network.attribute("alcohol").values, s50.attribute("alcohol").values)
    assert tw.read(FORMATS / "excel_example.xlsx").nodes.iloc[0].tolist() == ["Peter", "Swedish", 60]


@needs_shared
def test_a_whole_workspace_equals_its_folder():
    network = tw.read(
        FORMATS / "knecht.rda",
        part="friendship",
        codes={10: "impossible"},
        nodes={name: name for name in ("demographics", "delinquency", "alcohol")},
        covariates={"primary": "primary"},
    )
    folder = tw.read(SHARED / "data" / "knecht")
    for own, wave in zip(network.waves, folder.waves, strict=True):
        np.testing.assert_array_equal(network.to_matrix(wave=own), folder.to_matrix(wave=wave))
    for name in ("age", "delinquency", "alcohol"):
        values = network.attribute(name).values  # the workspace has 0 for no answer
        np.testing.assert_array_equal(np.where(values == 0, np.nan, values), folder.attribute(name).values)
    assert len(network.covariates["primary"]) == len(folder.covariates["primary"])


@needs_shared
def test_a_statnet_network_keeps_its_direction_and_attributes():
    network = tw.read(SHARED / "formats" / "samplk1.rda")
    bundled = tw.example("sampson").to_matrix(wave=1, relation="like")
    np.testing.assert_array_equal(network.to_matrix(), bundled > 0)
    assert network.nodes.iloc[0].tolist() == ["John Bosco", "Turks", "TRUE"]


@needs_shared
def test_a_symmetric_binary_matrix_asks_for_its_direction():
    with pytest.raises(tw.DataError, match="matrix returns every tie"):
        tw.read(SHARED / "formats" / "ZACKAR-ZACHE-6404.##h").require_unambiguous([0])


@needs_shared
@pytest.mark.parametrize("name", ["eies", "sampson", "coleman", "lazega", "florentine"])
def test_examples_equal_their_sources(name):
    example = tw.example(name)
    assert content(example) == content(tw.read(SHARED / "data" / name, directed=name != "florentine"))
    assert "R package" in example.citation


def test_an_example_takes_options_through_read():
    assert tw.read("example:florentine", factors="priorates").attribute("priorates").values[0, 0] == "53"
    with pytest.raises(tw.DataError, match="Did you mean 'eies'"):
        tw.example("eis")
