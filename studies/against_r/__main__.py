"""Whether pasted formulas mean what they mean in R: `python -m studies.against_r`.

Random calls of every term that both have are counted on random networks by R's `summary`, and by
`tw.statistics` on R's own .rds file and on data frames. It needs R with tergm and jsonlite. A formula that
both accept must give the same names and values, except where docs/from-r.md lists a difference; even there,
a name that both use must have one value. Every term must be compared at least once.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from studies.against_r.formulas import OPERATORS, TERMS, Writer
from studies.against_r.networks import random_network, read_both_ways
from studies.against_r.two_modes import TWO_MODE_TERMS, TwoModeWriter, random_two_modes
from studies.against_r.verdicts import FAILURES, count, verdict
from tiewise.terms import REGISTRY

PER_NETWORK = 50
KINDS = [(True, 1), (False, 1), (True, 1), (False, 1), (True, 2), (False, 3)]
"""Direction and number of waves, taken in turn."""
_PER_TWO_MODE = 3
"""A two-mode network is added for so many others."""
SAMPLE = Path(__file__).parents[2] / "tests" / "reference" / "against_r"
SAMPLED_NETWORKS = 12


def random_cases(seed, formulas):
    rng = np.random.default_rng(seed)

    def lacks(term, argument):
        return not re.search(rf"[( ]{argument}\b", REGISTRY[term].signature)

    cases = []
    for number in range(-(-formulas // PER_NETWORK)):
        directed, waves = KINDS[number % len(KINDS)]
        data = random_network(rng, directed, waves)
        suited = ("any", "directed" if directed else "undirected")
        writer = Writer(rng, data, [name for name in TERMS if REGISTRY[name].suits in suited], lacks)
        cases.append({"network": data, "formulas": [writer.formula() for _ in range(PER_NETWORK)]})
    for number in range(len(cases) // _PER_TWO_MODE):
        writer = TwoModeWriter(rng, data := random_two_modes(rng, 1 + (number % 4 == 3)), lacks)
        cases.append({"network": data, "formulas": [writer.formula() for _ in range(PER_NETWORK)]})
    return cases


def ask_r(rscript, cases, folder):
    (folder / "cases.json").write_text(json.dumps(cases))
    subprocess.run([rscript, Path(__file__).with_name("summary.R"), folder], check=True)
    return json.loads((folder / "answers.json").read_text(encoding="utf-8"))


def judge(cases, answers, folder):
    """The cases by verdict. Where the two ways of reading get different verdicts, a failure comes first."""
    found = defaultdict(list)
    for number, (case, own) in enumerate(zip(cases, answers, strict=True)):
        networks = read_both_ways(case["network"], folder / f"{number}.rds")
        for formula, theirs in zip(case["formulas"], own, strict=True):
            results = []
            for way, network in networks.items():
                ours = count(network, formula)
                results.append((verdict(formula, ours, theirs), way, ours))
            outcome, way, ours = max(results, key=lambda result: result[0] in FAILURES)
            found[outcome].append(
                {"network": number, "formula": formula, "way": way, "ours": ours, "R": theirs}
            )
    return found


def store_sample(found, cases, versions, folder):
    """The first networks' formulas that both accept, with R's answers."""
    SAMPLE.mkdir(exist_ok=True)
    lines = [json.dumps({"versions": versions})]
    for number, case in enumerate(cases[:SAMPLED_NETWORKS]):
        shutil.copy(folder / f"{number}.rds", SAMPLE)
        answers = {
            row["formula"]: row["R"]
            for outcome, rows in found.items()
            for row in rows
            if row["network"] == number and "refuse" not in outcome and len(row["R"]["names"]) <= 20
        }
        lines.append(json.dumps({"network": case["network"], "answers": answers}, separators=(",", ":")))
    (SAMPLE / "cases.jsonl").write_text("\n".join(lines) + "\n")


def report(found, everything):
    for outcome in FAILURES:
        for row in found.get(outcome, []):
            print(f"{outcome}: {row['formula']} (network {row['network']}, {row['way']})")
            print(f"  here: {row['ours']}\n  in R: {row['R']}")
    refusals = {"only R refuses": "R"}
    if everything:
        refusals["only tiewise refuses"] = "ours"
    for outcome, side in refusals.items():
        print(f"\n{outcome}:")
        reasons = defaultdict(list)
        for row in found.get(outcome, []):
            reason = re.sub(
                r"In term .*: |‘.*?’|'.*?'|\d+|levels .*", "", " ".join(row[side]["error"].split())
            )
            reasons[reason[:80]].append(row["formula"])
        for reason, formulas in sorted(reasons.items(), key=lambda item: -len(item[1])):
            print(f"{len(formulas):5}  {min(formulas, key=len)}: {reason}")
    print()
    for outcome, rows in sorted(found.items()):
        print(f"{len(rows):5}  {outcome}")
    compared = [row["formula"] for outcome, rows in found.items() if "refuse" not in outcome for row in rows]
    used = Counter(
        word for formula in compared for word in re.findall(r"(?<![\w\"])[\w.]+(?![\w.=])", formula)
    )
    unseen = [name for name in (*TERMS, *TWO_MODE_TERMS, *OPERATORS) if not used[name]]
    print(f"{len(compared):5}  compared in all. Terms never compared: {', '.join(unseen) or 'none'}")
    return bool(unseen) or any(found.get(outcome) for outcome in FAILURES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="R's Rscript, if it is not on PATH")
    parser.add_argument("--formulas", type=int, default=3300, help="about two in three are accepted by both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--refusals", action="store_true", help="also list what only tiewise refuses")
    parser.add_argument("--store", action="store_true", help="rewrite the sample that the quick tests use")
    options = parser.parse_args()
    if (rscript := shutil.which(options.rscript)) is None:
        print(
            f"Skipped: there is no {options.rscript}. Install R with tergm and jsonlite, or give --rscript."
        )
        return 0
    cases = random_cases(options.seed, options.formulas)
    with tempfile.TemporaryDirectory() as name:
        theirs = ask_r(rscript, cases, Path(name))
        found = judge(cases, theirs["answers"], Path(name))
        if options.store:
            store_sample(found, cases, theirs["versions"], Path(name))
    print(f"Seed {options.seed}, against {theirs['versions']}")
    return report(found, options.refusals)


if __name__ == "__main__":
    sys.exit(main())
