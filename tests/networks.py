"""Random networks for property tests, and a network's content in a form that can be compared."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import tiewise as tw
from tiewise.network.conversion import couple_frame

AWKWARD_IDS = [
    "007",
    "7",
    "NA",
    "1.0",
    "=1+1",
    "'a",
    "-",
    "Zoë",
    "a,b",
    'say "x"',
    "李",
    "<b>&_%",
    "id",
    "0",
    "x\ny",
]


def pairs(network):
    return sorted(zip(network.ties["source"], network.ties["target"], strict=True))


def content(network):
    """Everything that a model can see, by id, and so in no order of the roster."""

    def rows(table):
        frame = couple_frame(network, table).map(str, na_action="ignore").astype(object)
        frame[frame.isna()] = "blank"
        ends = [(row.source, row.target) for row in frame.itertuples()]
        ends = ends if network.directed else [tuple(sorted(pair)) for pair in ends]
        return sorted(zip(ends, map(tuple, frame.iloc[:, 2:].to_numpy()), strict=True))

    def by_id(cells):
        return {actor: repr(cells[..., k].tolist()) for k, actor in enumerate(network.ids)}

    return {
        "names": (network.waves, sorted(network.relations), network.directed, network.values_chosen),
        "doubts": (bool(network.direction_doubt), network.group_doubt),
        "tables": [rows(table) for table in (network.tie_table, network.missing, network.impossible)],
        "modes": (network.two_mode and by_id(network.mode), bool(network.mode_doubt)),
        "absent": by_id(network.absent),
        "groups": by_id(np.array(network.group_names or [""])[network.group]),
        "attributes": {name: by_id(attribute.values) for name, attribute in network.attributes.items()},
        "covariates": {name: rows(table) for name, table in network.covariates.items()},
    }


@st.composite
def survey_tables(draw):
    """Arguments for `read`, with waves, relations, groups, every state of a couple, and awkward text."""
    ids = draw(st.lists(st.sampled_from(AWKWARD_IDS), min_size=3, max_size=7, unique=True))
    waves = draw(st.sampled_from([[1], [1, 2], ["T2", "T10"], [1995, 1996, 2000]]))
    relations = draw(st.sampled_from([["tie"], ["likes", "=trusts"]]))
    directed, grouped = draw(st.booleans()), draw(st.booleans())
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    school = dict(zip(ids, rng.choice(["north", "south"], len(ids), p=[0.7, 0.3]).tolist(), strict=True))
    absent = [(actor, wave) for actor in ids for wave in waves if rng.random() < 0.15]
    couples = [(a, b) for a in ids for b in ids if (a != b if directed else a < b)]
    states = pd.DataFrame(
        [
            (a, b, wave, relation)
            for a, b in couples
            for wave in waves
            for relation in relations
            if {(a, wave), (b, wave)}.isdisjoint(absent) and (not grouped or school[a] == school[b])
        ],
        columns=["source", "target", "wave", "relation"],
    )
    state = rng.choice(["tie", "none", "missing", "impossible"], len(states), p=[0.4, 0.4, 0.1, 0.1])
    ties = states[state == "tie"].assign(value=lambda frame: rng.choice([1, 1.234, -3, 1e-7], len(frame)))
    ties = pd.concat([ties, states[state != "tie"].assign(value=0.0)])
    nodes = pd.DataFrame(
        {"id": ids, "school": school.values(), "age": rng.choice([11, 0.1, np.nan], len(ids))}
    )
    nodes["<b>&_%"] = rng.choice(["=A1", "x;y", None], len(ids))
    for wave in waves:
        nodes[f"mood_{wave}"] = rng.choice([1, 2, np.nan], len(ids))
    near = pd.DataFrame(couples, columns=["source", "target"]).assign(
        value=rng.choice([2.5, np.nan], len(couples))
    )
    return {
        "source": ties,
        "nodes": nodes,
        "absent": pd.DataFrame(absent, columns=["id", "wave"]),
        "missing": states[state == "missing"],
        "impossible": states[state == "impossible"],
        "covariates": {draw(st.sampled_from(["near", "nodes", "../Near"])): near},
        "directed": directed,
        "groups": "school" if grouped else None,
        "wave_order": waves,
    }


def networks():
    return survey_tables().map(lambda tables: tw.read(**tables))
