"""The stored reference cases and their data, for tests, benchmarks and studies alike."""

import importlib.util
import json
from dataclasses import replace
from pathlib import Path

import tiewise as tw
from tiewise.network import TieTable
from tiewise.network.parts import EVERY

SHARED = Path(__file__).parents[2] / "shared"
"""Public data that may not be redistributed. Whatever reads them is skipped where the folder is absent."""
BUNDLED = ("coleman", "eies", "florentine", "lazega", "sampson")


def reference(name):
    """The cases of a file of values from independent implementations."""
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def why_absent(name):
    """The reason why a data set cannot be loaded, or None if it can."""
    if name.startswith("faux."):
        return None if importlib.util.find_spec("ergmx") else f"{name} comes with ergmx: pip install ergmx"
    if name in BUNDLED or (SHARED / "data" / name).is_dir():
        return None
    return f"there is no folder ../shared/data/{name}"


def load(name, **options):
    """A bundled example, one of ergmx's faux.* networks, or a shared folder read with the options."""
    if name in BUNDLED:
        return tw.example(name)
    if name.startswith("faux."):
        return tw.read(importlib.import_module("ergmx.datasets").load(name))
    return tw.read(SHARED / "data" / name, **options)


def _with_previous(network, waves):
    """With the wave before the one selected, if there is one, as the covariate `previous`."""
    if waves != [2]:
        return network
    before = TieTable.of(network.tie_couples(0))
    return replace(network, covariates={**network.covariates, "previous": before})


def network_of(case):
    network = load(case["data"])
    if network.two_mode and not case.get("valued"):
        network = _with_previous(network.select(min_value=1), case.get("select", {}).get("waves"))
    network = network.select(**case.get("select", {}))
    return network if case.get("directed", True) else network.undirected("either")


def valued_network_of(case):
    """With the wave before the selected one as the covariate `previous`, where the case reads that."""
    whole = load(case["data"])
    network = whole.select(**case["select"])
    if "previous" not in str(case):
        return network
    previous = whole.tie_table[whole.tie_table.wave == 0]
    return replace(network, covariates={"previous": replace(previous, wave=previous.wave * 0 + EVERY)})
