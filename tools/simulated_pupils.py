"""Writes the bundled example `simulated_pupils`: python -m tools.simulated_pupils

Friendship and drinking change together, by a stochastic actor-oriented model with both selection and
influence. Nothing here uses tiewise. At each ministep one pupil changes one tie, or moves one step in
drinking, or stays, with probabilities proportional to the exponential of the pupil's objective function.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "src" / "tiewise" / "io" / "examples" / "simulated_pupils"
SEED = 1
PUPILS, WAVES, LOWEST, HIGHEST = 60, 3, 1, 5
TIE_RATE, DRINKING_RATE = 5.0, 2.0
TIES = {"density": -2.75, "recip": 2.0, "transTies": 0.7, "sameX.sex": 0.7, "simX.drinking": 1.5}
DRINKING = {"linear": 0.1, "quad": 0.0, "avSim": 5.0}
MIDDLE, USUAL_SIMILARITY = 3.0, 0.65
"""What drinking and similarity are centred on. A fit centres on the data's means, which lie near these."""
BURN_IN = 4
"""Periods in which only the ties change, so that the first wave looks like the others."""
OPTIONS = {
    "directed": True,
    "citation": "Simulated data: no real pupils. Made by tools/simulated_pupils.py.",
}


def similarity(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return 1 - np.abs(one - other) / (HIGHEST - LOWEST) - USUAL_SIMILARITY


def tie_objective(i: int, ties: np.ndarray, sex: np.ndarray, drinking: np.ndarray) -> np.ndarray:
    """For the toggle of the tie to each other pupil, and in place i for no change."""
    rows = np.abs(ties[i] - np.diag(np.arange(PUPILS) != i))
    each = (
        TIES["density"]
        + TIES["recip"] * ties[:, i]
        + TIES["transTies"] * (rows @ ties > 0)
        + TIES["sameX.sex"] * (sex == sex[i])
        + TIES["simX.drinking"] * similarity(drinking[i], drinking)
    )
    return np.sum(rows * each, axis=1)


def drinking_objective(options: np.ndarray, friends: np.ndarray) -> np.ndarray:
    alike = similarity(options[:, None], friends).mean(axis=1) if len(friends) else 0.0
    centred = options - MIDDLE
    return DRINKING["linear"] * centred + DRINKING["quad"] * centred**2 + DRINKING["avSim"] * alike


def period(
    ties: np.ndarray, sex: np.ndarray, drinking: np.ndarray, rate: float, random: np.random.Generator
) -> None:
    """Change the ties, and drinking at this rate, in place."""

    def choice(objective: np.ndarray) -> int:
        return int(np.argmax(objective + random.gumbel(size=len(objective))))

    for i in random.integers(PUPILS, size=random.poisson(PUPILS * (TIE_RATE + rate))):
        if random.random() < TIE_RATE / (TIE_RATE + rate):
            j = choice(tie_objective(i, ties, sex, drinking))
            ties[i, j] ^= i != j
        else:
            options = np.arange(max(drinking[i] - 1, LOWEST), min(drinking[i] + 1, HIGHEST) + 1)
            drinking[i] = options[choice(drinking_objective(options, drinking[ties[i] == 1]))]


def panel(seed: int = SEED) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of pupils, and that of ties."""
    random = np.random.default_rng(seed)
    sex, drinking = random.integers(2, size=PUPILS), random.integers(LOWEST, HIGHEST + 1, PUPILS)
    ties, nodes, rows = np.zeros((PUPILS, PUPILS), int), {"id": np.arange(PUPILS) + 1, "sex": sex}, []
    for wave in range(2 - BURN_IN, WAVES + 1):
        period(ties, sex, drinking, DRINKING_RATE if wave > 1 else 0.0, random)
        if wave > 0:
            nodes[f"drinking_{wave}"] = drinking.copy()
            rows += [(source, target, wave) for source, target in np.argwhere(ties) + 1]
    return pd.DataFrame(nodes), pd.DataFrame(rows, columns=["source", "target", "wave"])


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, table in zip(("nodes", "ties"), panel(), strict=True):
        table.to_csv(FOLDER / f"{name}.csv", index=False, lineterminator="\n")
    (FOLDER / "network.json").write_text(json.dumps(OPTIONS, indent=2) + "\n")
