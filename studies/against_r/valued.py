"""Whether the terms of values mean what they mean in R: `python -m studies.against_r.valued`.

Random calls are counted on random networks of counts by R's `summary` and by `tw.statistics(valued=True)`.
It needs R with ergm.count and jsonlite. A formula that both accept must give the same names and values.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw
from studies.against_r.networks import random_network
from studies.against_r.verdicts import FAILURES, count, verdict

PER_NETWORK = 50
NUMBER, JOIN, TRUTH = ("0", "1", "2", "2.5", "4"), ("'min'", "'geomean'"), ("TRUE", "FALSE")
FORM = ("", ", form='sum'", ", form='nonzero'")
TEST = (
    "'nonzero'",
    "~nonzero",
    "~atleast(2)",
    "~greaterthan(1)",
    "~equalto(2, tolerance=1)",
    "~ininterval(1, 4)",
)
CLOSURE = (JOIN, ("'max'", "'sum'"), JOIN)
COVARIANCE = (TRUTH, ("'identity'", "'sqrt'"))
EITHER = {
    "sum(pow={})": [("1", "2", "0.5")],
    "{}": [("nonzero", "edges", "CMP", "atleast(1:3)", "offset(sum)", "ininterval(lower=2)")],
    "{}({})": [("atleast", "atmost", "greaterthan", "smallerthan", "equalto"), NUMBER],
    "equalto({}, {})": [NUMBER, NUMBER],
    "ininterval({}, 4, c({}, {}))": [NUMBER, TRUTH, TRUTH],
    "CMB(9, coupled={})": [TRUTH],
    "transitiveweights({}, {}, {})": CLOSURE,
    "cyclicalweights({}, {}, {})": CLOSURE,
    "{}('{}'{})": [("nodematch", "nodefactor", "nodemix", "mm"), ("sex", "grade"), FORM],
    "{}('grade'{})": [("nodecov", "absdiff", "absdiffcat"), FORM],
    "nodematch('sex', diff=TRUE{})": [FORM],
    "absdiff('grade', pow=2{})": [FORM],
    "edgecov('near'{})": [FORM],
    "B(~{}, {})": [
        ("edges", "triangle", "gwesp(0.5, fixed=TRUE)", "isolates", "nodematch('sex') + cycle(4)"),
        TEST,
    ],
    "B(~edges + nodecov('grade'), 'sum')": [],
}
"""Calls, with the choices for each of their blanks."""
DIRECTED = {
    "mutual('{}')": [("min", "nabsdiff", "product", "geometric")],
    "nodeocovar({}, {})": COVARIANCE,
    "nodeicovar({}, {})": COVARIANCE,
    "transitiveties({})": [NUMBER],
    "{}('grade'{})": [("nodeocov", "nodeicov", "nodeofactor", "nodeifactor", "diff"), FORM],
    "{}(nodes=2:3{})": [("sender", "receiver"), FORM],
    "B(~mutual + idegree(1:2), {})": [TEST],
}
UNDIRECTED = {
    "nodecovar({}, {})": COVARIANCE,
    "nodesqrtcovar({})": [TRUTH],
    "sociality(nodes=2:3{})": [FORM],
    "B(~kstar(2) + gwdegree(0.5, fixed=TRUE), {})": [TEST],
}


def random_case(rng, directed):
    data = random_network(rng, directed, 1)
    values = np.triu(rng.integers(1, 7, np.shape(data["near"])))
    values += values.T if not directed else np.tril(rng.integers(1, 7, values.shape))
    data["values"] = (values * data["ties"][0]).tolist()
    data["attributes"] = {name: data["attributes"][name] for name in ("sex", "grade")}
    calls = [*EITHER.items(), *(DIRECTED if directed else UNDIRECTED).items()]
    chosen = (calls[k] for k in rng.integers(len(calls), size=PER_NETWORK))
    return {"network": data, "formulas": [text.format(*map(rng.choice, blanks)) for text, blanks in chosen]}


def network_of(data):
    ids = [str(k + 1) for k in range(len(data["values"]))]
    values, near = (pd.DataFrame(data[key], ids, ids) for key in ("values", "near"))
    nodes = pd.DataFrame({"id": ids, **data["attributes"]})
    network = tw.read(values, nodes=nodes, directed=data["directed"], covariates={"near": near}, groups=False)
    return network.select(min_value=1)  # by chance every value may be 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="R's Rscript, if it is not on PATH")
    parser.add_argument("--formulas", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if (rscript := shutil.which(options.rscript)) is None:
        print(f"Skipped: there is no {options.rscript}. Install R with ergm.count, or give --rscript.")
        return 0
    rng = np.random.default_rng(options.seed)
    cases = [random_case(rng, number % 2 == 0) for number in range(-(-options.formulas // PER_NETWORK))]
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "cases.json").write_text(json.dumps(cases))
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), folder], check=True)
        answers = json.loads((Path(folder) / "answers.json").read_text(encoding="utf-8"))
    outcomes = Counter()
    for case, own in zip(cases, answers, strict=True):
        network = network_of(case["network"])
        for formula, theirs in zip(case["formulas"], own, strict=True):
            ours = count(network, formula, valued=True)
            outcomes[outcome := verdict(formula, ours, theirs)] += 1
            if outcome != "same":
                print(f"{outcome}: {formula}\n  here: {ours}\n  in R: {theirs}")
    for outcome, times in sorted(outcomes.items()):
        print(f"{times:5}  {outcome}")
    return any(outcomes[outcome] for outcome in FAILURES)


if __name__ == "__main__":
    sys.exit(main())
