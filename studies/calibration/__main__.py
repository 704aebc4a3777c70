"""Check every test's level and every interval's coverage. Any miss gives the exit status 1."""

import argparse
import re
import sys
from pathlib import Path

import pandas as pd

from studies.calibration import rule, tables
from studies.calibration.designs import DESIGNS
from studies.calibration.running import run


def _options(arguments):
    parser = argparse.ArgumentParser("python -m studies.calibration", description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="the designs whose names hold any of these")
    parser.add_argument("--data-sets", type=int, default=rule.DATA_SETS, help="for each design")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--n-jobs", type=int, default=-1)
    parser.add_argument("--results", type=Path, help="a folder that keeps finished designs, to resume from")
    parser.add_argument("--redo", nargs="+", metavar="TEXT", default=[], help="kept designs to run again")
    parser.add_argument("--markdown", type=Path, help="write the summary tables to this file")
    parser.add_argument("--csv", type=Path, help="write every cell to this file")
    options = parser.parse_args(arguments)
    if options.data_sets < 1:
        parser.error("--data-sets must be 1 or more.")
    for text in [*(options.only or []), *options.redo]:
        if not any(text in name for name in DESIGNS):
            parser.error("\n  ".join([f"No design's name holds {text!r}. They are:", *DESIGNS]))
    for path in filter(None, [options.markdown, options.csv]):
        if not path.parent.is_dir():
            parser.error(f"There is no folder {path.parent}.")
    return options


def _outcomes(design, options):
    """From the results folder, if it has this design with this seed and number of data sets."""
    if options.results is None:
        return run(design, options.data_sets, options.seed, options.n_jobs)
    options.results.mkdir(parents=True, exist_ok=True)
    path = options.results / (
        re.sub(r"\W+", "-", f"{design.name} {options.data_sets} {options.seed}") + ".csv"
    )
    if not path.exists() or any(text in design.name for text in options.redo):
        unfinished = path.with_suffix(".part")
        run(design, options.data_sets, options.seed, options.n_jobs).to_csv(unfinished, index=False)
        unfinished.replace(path)
    return pd.read_csv(path, keep_default_na=False, na_values={"erred": "", "z": ""})


def main(arguments=None):
    options, found, seconds = _options(arguments), [], 0
    for name, design in DESIGNS.items():
        if options.only and not any(text in name for text in options.only):
            continue
        outcomes = _outcomes(design, options)
        found.append(rule.cells(outcomes))
        spent = outcomes.groupby("data_set")["seconds"].first().sum()
        seconds += spent
        print(f"\n{name} ({spent:.0f} CPU seconds)\n{tables.listing(found[-1])}", flush=True)
        unanswered = outcomes[outcomes["reason"] != ""].drop_duplicates(["estimator", "data_set", "reason"])
        for estimator, rows in unanswered.groupby("estimator"):
            first = rows.sort_values("crashed", ascending=False, kind="stable").iloc[0]
            print(f"{estimator}, {len(rows)} unanswered. Data set {first['data_set']}: {first['reason']}")
    cells = pd.concat(found, ignore_index=True)
    if options.csv:
        cells.to_csv(options.csv, index=False, float_format="%.4g")
    if options.markdown:
        options.markdown.write_text(tables.markdown(cells), "utf-8")
    missed = cells[cells["miss"] != ""]
    print(f"\n{len(missed)} of {len(cells)} cells miss, in {seconds / 60:.1f} CPU minutes.")
    if len(missed):
        print(tables.listing(missed, [*rule.CELL, "rate", "refused", "bias", "spread", "miss"]))
    if options.data_sets < rule.DATA_SETS:
        print(f"The rule is made for {rule.DATA_SETS} data sets. With fewer, many cells miss by chance.")
    return int(len(missed) > 0)


if __name__ == "__main__":
    sys.exit(main())
