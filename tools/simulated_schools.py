"""Writes the bundled example `simulated_schools`: python -m tools.simulated_schools

It is the export of an imaginary survey, with the faults of real ones. Nothing here uses tiewise, so the fit
of the example checks the reader and the estimator together.

Each transition follows the separable model of Krivitsky & Handcock (2014) with independent dyads. A dyad's
outcome y is drawn exactly, with probability proportional to exp(θ⁺·g(y or before) + θ⁻·g(y and before)).
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "src" / "tiewise" / "io" / "examples" / "simulated_schools"
SEED = 1
SIZES = (28, 34, 31, 40, 26, 37)
WAVES = 4
FORM = {"edges": -4.0, "mutual": 2.0, "sex": 0.9, "smoked": 0.6}
"""`sex` and `smoked` are matches; smoking is that of the wave before."""
PERSIST = {"edges": -0.6, "mutual": 1.2}
LEAVES, SKIPS, STARTS_SMOKING = 0.03, 0.10, 0.10
"""For each pupil and wave."""
OUTSIDERS = 1 / 8
"""The share of nominations that are of somebody off the roster."""
STILL_NAMED = 0.4
"""The chance that a pupil who has just left is named again by a friend."""
BURN_IN = 5
"""Transitions before the first wave, so that it looks like the others."""
OPTIONS = {
    "columns": {"id": "pupil"},
    "groups": "school",
    "wave_order": list(range(1, WAVES + 1)),
    "nominations": "friend{wave}",
    "changing": "smoked{wave}",
    "absent": "last_wave < {wave}",
    "outsiders": "drop",
    "citation": "Simulated data: no real pupils or schools. Made by tools/simulated_schools.py.",
}


def next_wave(
    before: np.ndarray, sex: np.ndarray, smoked: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    i, j = np.triu_indices(len(before), 1)
    forming = FORM["edges"] + FORM["sex"] * (sex[i] == sex[j]) + FORM["smoked"] * (smoked[i] == smoked[j])
    outcomes = np.array(list(product((0, 1), repeat=2)))
    weights = []
    for sent, returned in outcomes:
        union = before[i, j] | sent, before[j, i] | returned
        both = before[i, j] & sent, before[j, i] & returned
        formation = forming * sum(union) + FORM["mutual"] * union[0] * union[1]
        weights.append(formation + PERSIST["edges"] * sum(both) + PERSIST["mutual"] * both[0] * both[1])
    drawn = outcomes[np.argmax(np.array(weights) + random.gumbel(size=(4, len(i))), axis=0)]
    after = np.zeros_like(before)
    after[i, j], after[j, i] = drawn.T
    return after


def school(name: str, size: int, random: np.random.Generator) -> list[dict[str, object]]:
    sex, smoked = random.choice(["F", "M"], size), random.random(size) < 0.25
    last_wave = np.minimum(random.geometric(LEAVES, size), WAVES)
    rows: list[dict[str, object]] = [
        {
            "school": name,
            "pupil": k + 1,
            "sex": sex[k],
            "age": random.integers(12, 16),
            "last_wave": last_wave[k],
        }
        for k in range(size)
    ]
    ties = np.zeros((size, size), int)
    for _ in range(BURN_IN):
        ties = next_wave(ties, sex, smoked, random)
    for wave in range(1, WAVES + 1):
        before, ties = ties, next_wave(ties, sex, smoked, random)
        smoked = smoked | (random.random(size) < STARTS_SMOKING)
        present = last_wave >= wave
        for k in np.flatnonzero(present & (random.random(size) >= SKIPS)):
            stale = (before[k] == 1) & (last_wave == wave - 1) & (random.random(size) < STILL_NAMED)
            named = np.flatnonzero(((ties[k] == 1) & present) | stale) + 1
            others = random.choice(
                40, random.poisson(len(named) * OUTSIDERS / (1 - OUTSIDERS)), replace=False
            )
            rows[k][f"smoked{wave}"] = int(smoked[k])
            for place, friend in enumerate(random.permutation([*named, *(others + 501)]), 1):
                rows[k][f"friend{wave}{place}"] = friend
    return rows


def export(seed: int = SEED, sizes: tuple[int, ...] = SIZES) -> pd.DataFrame:
    """There are columns enough for the longest list, so that no limit on nominations cuts one short."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame([row for k, size in enumerate(sizes, 1) for row in school(f"S{k}", size, random)])
    most = max(int(name[7:]) for name in frame if name.startswith("friend"))
    waves = range(1, WAVES + 1)
    answers = [f"smoked{wave}" for wave in waves]
    answers += [f"friend{wave}{place}" for wave in waves for place in range(1, most + 1)]
    frame = frame.reindex(columns=["school", "pupil", "sex", "age", "last_wave", *answers])
    return frame.astype(dict.fromkeys(answers, "Int64"))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    export().to_csv(FOLDER / "simulated_schools.csv", index=False, lineterminator="\n")
    (FOLDER / "network.json").write_text(json.dumps(OPTIONS, indent=2) + "\n")
