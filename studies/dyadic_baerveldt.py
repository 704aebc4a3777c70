"""Models 1 and 2 of Zijlstra (2017) on four Baerveldt schools: `python -m studies.dyadic_baerveldt [FOLDER]`.

The folder holds `nodes.csv`, with `group` and `gender`, and `ties.csv`, with two waves; the second is
modelled. The study fails unless the density and reciprocity effects are less correlated in j2 than in p2.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import tiewise as tw
from tests.datasets import SHARED

DIFFERENT = 'nodemismatch("gender")'
MODEL_1 = {"sender": "gender", "receiver": "gender", "density": DIFFERENT}
MODELS = {"Model 1": MODEL_1, "Model 2": MODEL_1 | {"reciprocity": DIFFERENT}}
DENSITY, RECIPROCITY = "density.nodemismatch.gender", "reciprocity.nodemismatch.gender"


def observed(network):
    """By whether genders differ: the log-odds of a tie, and the dyads' log odds ratio."""
    gender, school = network.nodes["gender"].to_numpy(), network.group
    ties, rows = network.to_matrix().to_numpy(), {}
    for name, chosen in {"same": gender[:, None] == gender, "different": gender[:, None] != gender}.items():
        pairs = chosen & (school[:, None] == school) & ~np.eye(len(ties), dtype=bool)
        null, one_way, mutual = np.bincount((ties + ties.T)[pairs].astype(int)) // 2
        rows[name] = {
            "null": null,
            "one-way": one_way,
            "mutual": mutual,
            "log-odds of a tie": np.log((2 * mutual + one_way) / (2 * null + one_way)),
            "log-odds of one-way against null": np.log(one_way / 2 / null),
            "log odds ratio": np.log(4 * mutual * null / one_way**2),
        }
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SHARED / "data" / "baerveldt")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not options.folder.is_dir():
        print(f"Skipped: there is no folder {options.folder}. --help says what it should hold.")
        return 0
    network = tw.read(options.folder, groups="group").select(waves=[2])
    cases = {
        f"{fit.__name__} {name}": (fit, model) for fit in (tw.j2, tw.p2) for name, model in MODELS.items()
    }
    asked = {"priors": "published", "ess": 4000, "n_jobs": 1, "seed": options.seed}
    jobs = (delayed(fit)(network, **model, **asked) for fit, model in cases.values())
    fits = dict(zip(cases, Parallel(-1, prefer="threads")(jobs), strict=True))
    cells = {
        name: fit.table.apply(lambda row: f"{row['estimate']:.2f} ({row['std_error']:.2f})", axis=1)
        for name, fit in fits.items()
    }
    print(observed(network).round(2), end="\n\n")
    print(pd.DataFrame(cells).loc[cells["j2 Model 2"].index].fillna("").to_string(), end="\n\n")
    print(tw.loo(list(fits.values()), names=list(fits)).round(1).to_string(), end="\n\n")
    correlations = {}
    for family in ("j2", "p2"):
        first, second = (fits[f"{family} {name}"] for name in MODELS)
        moved = abs(second.table.loc[DENSITY, "estimate"] - first.table.loc[DENSITY, "estimate"])
        overall, slopes = (
            second.draws[a].corr(second.draws[b])
            for a, b in [("density", "reciprocity"), (DENSITY, RECIPROCITY)]
        )
        correlations[family] = abs(slopes)
        print(
            f"{family}: Model 2 moves the density effect by {moved:.3f}. Its posterior correlation with "
            f"the reciprocity effect is {slopes:.2f}, and that of the intercepts {overall:.2f}."
        )
    return int(correlations["j2"] >= correlations["p2"])


if __name__ == "__main__":
    sys.exit(main())
