"""The study's cells, for a reader."""

import pandas as pd

from studies.calibration.rule import CELL

_SHOWN = [*CELL[1:], "rate", "refused", "bias", "spread", "miss"]


def listing(cells, columns=_SHOWN):
    return cells[columns].to_string(index=False, float_format="{:.3f}".format, na_rep="")


def _span(rates):
    """Blank if there are none."""
    rates = rates.dropna()
    return (
        " to ".join(dict.fromkeys(f"{rate:.3f}" for rate in (rates.min(), rates.max()))) if len(rates) else ""
    )


def _summary(cells):
    tests, conservative = cells["kind"] == "test", cells["conservative"] != ""
    columns = {
        "Cells": len(cells),
        "Coverage": _span(cells["rate"][cells["kind"] == "interval"]),
        "Rejections": _span(cells["rate"][tests & ~conservative]),
        "Conservative tests": _span(cells["rate"][conservative]),
        "Misses": int((cells["miss"] != "").sum()),
    }
    return pd.Series(columns)


def _table(frame):
    return frame.rename(columns=str.capitalize).to_markdown(index=False, disable_numparse=True)


def markdown(cells):
    """The range of the rates for each fit and for each kind of number, and then every miss."""
    parts = []
    for heading, keys in (("By design", CELL[:2]), ("By number", ["number"])):
        parts += [f"### {heading}", _table(cells.groupby(keys, sort=False).apply(_summary).reset_index())]
    missed = cells.loc[cells["miss"] != "", [*CELL, "rate", "refused", "miss"]].round(3).fillna("")
    return "\n\n".join([*parts, "### Misses", _table(missed) if len(missed) else "None."]) + "\n"
