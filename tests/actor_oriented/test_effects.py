"""Every effect's ministep and statistic against its slow definition, and RSiena's."""

import ctypes
from itertools import permutations

import numpy as np
import pytest

import tiewise as tw
from tests.actor_oriented import definitions as slow
from tests.actor_oriented.panels import first_world, model_with, panel_of, random_study
from tests.support import needs_shared, reference
from tiewise.actor_oriented.effects.registry import EFFECTS, PATHS
from tiewise.actor_oriented.model import model_of
from tiewise.actor_oriented.process.choice import DOWN, LEVELS, STAY, UP, Far
from tiewise.actor_oriented.process.state import PROBES, graph_of, new_state

PRODUCTS = ["egoX.v:transTrip", "recip:gwespFF", "inPop:simX.z", "egoX.v:simX.z", "X.w:sameX.v:inAct"]
_KERNEL = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)


def suiting(names, directed):
    allowed = "any", "directed" if directed else "undirected"
    parts = {name: [part.partition(".")[0] for part in name.split(":")] for name in names}
    return [name for name in names if all(EFFECTS[part][0].suits in allowed for part in parts[name])]


class FirstWave:
    """Calls the kernels as a ministep does."""

    def __init__(self, model):
        self.transition = model.panel.periods[0]
        self.period, self.names = self.transition.compiled, [column.name for column in model.panel.columns]
        graph = graph_of(self.transition.first_ties, self.period.actors + PROBES, model.network.directed)
        self.choice = new_state(self.period).options.sharing(graph=graph, values=self.transition.start.values)

    def values(self, name, i, length):
        out, column = np.zeros(1 + len(self.choice.alters)), self.names.index(name)
        self.choice.ego = i
        _KERNEL(int(self.period.kernel[column]))(
            self.choice.address, int(self.period.settings[column]), out[1:].ctypes.data
        )
        return out[1 : 1 + length]

    def gains(self, name):
        return np.array([self.values(name, i, self.period.actors) for i in range(self.period.actors)])

    def single_gain(self, name, i, j):
        self.choice.place[:], self.choice.count = -1, 1
        self.choice.alters[0], self.choice.place[j] = j, 0
        return self.values(name, i, 1)[0]

    def changes(self, name, i):
        """Of moving down, and up."""
        self.choice.levels[DOWN : UP + 1] = self.choice.values[0, i] + np.arange(-1, 2)
        values = self.values(name, i, LEVELS)
        return values[[DOWN, UP]] - values[STAY]


def test_every_effect_has_a_slow_definition():
    defined = {
        name.partition(".")[0] for name in slow.OF_TIE | slow.OF_ACTOR | slow.OF_BEHAVIOUR | slow.OF_RATE
    }
    assert {name for name, (own, part) in EFFECTS.items() if own.built_in} - defined == {
        ":",
        "creation",
        "endow",
    }


@pytest.mark.parametrize(("directed", "density"), [(True, 0.12), (True, 0.4), (False, 0.15), (False, 0.45)])
def test_ministeps_and_statistics_follow_the_definitions(directed, density):
    study = random_study(8, directed, 1, density)
    on_ties = suiting([*slow.OF_TIE, *slow.OF_ACTOR, *PRODUCTS], directed)
    on_behaviour, rates = suiting(slow.OF_BEHAVIOUR, directed), suiting(slow.OF_RATE, directed)
    model = model_with(study.network(), [*on_ties, *rates], on_behaviour)
    world, pairs = first_world(study), list(permutations(range(8), 2))
    observed, last_ties = model.statistics(model.network).iloc[0], study.ties["ties"][1]
    together, alone = FirstWave(model), FirstWave(model)
    for name in on_ties:
        expected, gains = [slow.gain(name, world, i, j, directed) for i, j in pairs], together.gains(name)
        assert [gains[pair] for pair in pairs] == pytest.approx(expected, abs=1e-9), name
        assert [alone.single_gain(name, *pair) for pair in pairs] == pytest.approx(expected, abs=1e-9), name
        divisor = {"cycle3": 3, "transTriads": 3, "density": 2 - directed}.get(name, 1)
        assert observed[name] == pytest.approx(
            slow.of_actors(name, world._replace(x=last_ties)).sum() / divisor
        ), name
    last = world._replace(z=world.z + np.diff(study.attributes["z"], axis=0)[0])
    for name in on_behaviour:
        define = slow.OF_BEHAVIOUR[name]
        for i in range(8):
            expected = [define(slow.moved(world, i, step))[i] - define(world)[i] for step in (-1, 1)]
            assert together.changes(f"z~{name}", i) == pytest.approx(expected, abs=1e-9), name
        assert observed[f"z~{name}"] == pytest.approx(define(last).sum()), name
    for name in rates:
        assert [together.values(name, i, 1)[0] for i in range(8)] == pytest.approx(slow.OF_RATE[name](world))
        assert observed[name] == pytest.approx(slow.OF_RATE[name](world) @ (world.x != last_ties).sum(axis=1))


@pytest.mark.parametrize("directed", [True, False])
def test_what_each_effect_promises_of_distant_alters_holds(directed):
    study = random_study(30, directed, 2, 0.06)
    model = model_with(
        study.network(), suiting([*slow.OF_TIE, *slow.OF_ACTOR, *PRODUCTS], directed), ["linear"]
    )
    first, x = FirstWave(model), study.ties["ties"][0]
    probed, steps = FirstWave(model), {"F": x, "B": x.T}
    for effect in model.panel.periods[0].effects[0]:
        near = x + x.T + np.eye(30) + sum(steps[a] @ steps[b] for a, b in PATHS if a + b in effect.paths)
        distant = (near == 0) & ((study.covariates["w"][0] == 0) | ("X.w" not in effect.name))
        gains = np.where(distant, first.gains(effect.name), np.nan)
        if effect.far == Far.ALTER:
            promised = np.array([probed.single_gain(effect.name, 30, j) for j in range(30)])[None, :, None]
        else:
            probes = {Far.BOUNDED: lambda i: (i, 30, 31, 32)}.get(effect.far, lambda i: (30,))
            promised = np.array(
                [[probed.single_gain(effect.name, i, j) for j in probes(i)] for i in range(30)]
            )
            promised = promised[:, None] * (effect.far != Far.ZERO)
        outside = (gains < promised.min(axis=2) - 1e-9) | (gains > promised.max(axis=2) + 1e-9)
        assert distant.sum() > 300
        assert effect.far == Far.UNKNOWN or not outside.any(), effect.name


_CASES = {case["name"]: case for case in reference("actor_oriented_targets") + reference("actor_oriented")}


@needs_shared
@pytest.mark.parametrize(
    "name", [name for name, case in _CASES.items() if case["absent"] != "composition change"]
)
def test_the_statistics_are_rsienas_targets(name):
    case = _CASES[name]
    found = tw.saom_statistics(panel_of(case), case["formula"], behaviour=case["behaviour"], vary=False)
    assert list(found) == pytest.approx([each["target"] for each in case["effects"]], rel=1e-6, abs=1e-6)
    for own, each in zip(found.index, case["effects"], strict=True):
        assert own == each["name"] if "name" in each else own.split("~")[-1].startswith("rate")


@needs_shared
def test_the_ministeps_are_rsienas_but_for_total_similarity():
    case = _CASES["s50"]
    network = panel_of(case)
    first, x = FirstWave(model_of(network, case)), network.to_matrix(wave=1).to_numpy()
    alcohol = network.attribute("alcohol").values[0]
    for each in (each for each in case["effects"] if "change_sum" in each):
        if each["dependent"] == "network":
            changes = (first.gains(each["name"]) * (1 - 2 * x))[~np.eye(50, dtype=bool)]
        else:
            changes = np.array([first.changes(each["name"], i) for i in range(50)])
            if each["shortName"] == "totSim":  # RSiena takes this from both moves, against its own formula
                changes -= x.sum(axis=1)[:, None] * first.transition.group.variable("alcohol").mean_similarity
            changes = changes[np.column_stack([alcohol > 1, alcohol < 5])]
        expected = each["change_sum"], each["change_sum_of_squares"]
        assert (changes.sum(), changes @ changes) == pytest.approx(expected, rel=1e-6, abs=1e-6), each["name"]
