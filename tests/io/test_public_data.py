"""Public files, against the sizes that their sources state."""

import re

import numpy as np
import pytest

import tiewise as tw
from tests.networks import content
from tests.support import SHARED, needs_shared

FOLDERS = sorted(path.name for path in (SHARED / "data").glob("*"))
EIES = "Freeman_EIES_networks_32actors.dl"


def counts(network, table):
    return [len(table.at(w, r)) for r in range(len(network.relations)) for w in range(len(network.waves))]


@needs_shared
@pytest.mark.parametrize("name", FOLDERS)
def test_folders_have_their_stated_sizes(name):
    about = (SHARED / "data" / name / "ABOUT.md").read_text()
    if "- Two-mode" in about:
        pytest.skip("two-mode data cannot be modelled")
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


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "actors", "ties", "directed"),
    [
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
    ],
)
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
