"""Stochastic actor-oriented models."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.actor_oriented.fitting import fit_panel
from tiewise.actor_oriented.model import model_of
from tiewise.api.declaring import carried_out_by, documented
from tiewise.api.fit import Fit
from tiewise.api.pstar import MEANINGS, plain
from tiewise.network import Network
from tiewise.options import check_level
from tiewise.running import Run, chosen_seed

_MEANINGS = MEANINGS | {
    "formula": 'The effects on ties, by RSiena\'s short names: "density + recip + gwespFF".',
    "behaviour": "For each attribute that changes with the ties, its effects: "
    '{"alcohol": "linear + quad + avAlt"}.',
    "pairing": 'For undirected ties: a new one needs the other\'s "confirmation", or is made by "forcing".',
    "vary": "With groups, each has its own rates, density and linear shape, and the errors allow for other "
    "differences. False shares all but the rates, as RSiena does.",
    "constraints": 'A nomination limit: "bd(maxout=5)".',
    "turnover": 'When actors join and leave: at the "waves", or "midway" between them.',
    "conditional": "For ties alone, simulate until the observed amount of change, as RSiena does by default.",
    "start": "Coefficients to start from, by name. None are needed.",
    "n_jobs": "The most threads to use; by default, every core.",
}


def _fit(family: str, options: dict[str, Any]) -> Fit:
    network = options.pop("network")
    check_level(options["level"])
    options = plain(options) | {"seed": chosen_seed(options["seed"])}
    model = model_of(network, options)
    model.panel.specification.require_pairing(network)
    with Run("Fitting", options["max_time"], options["n_jobs"]) as run:
        asked = {name: options[name] for name in ("precision", "conditional", "start", "seed")}
        estimate = fit_panel(model.simulator, **asked, run=run)
    return Fit(family, options, model, estimate)


@documented(_MEANINGS)
@carried_out_by(_fit)
def saom(
    network: Network,
    formula: str,
    *,
    behaviour: Mapping[str, str] | None = None,
    pairing: Literal["confirmation", "forcing"] | None = None,
    vary: bool | None = None,
    constraints: str | None = None,
    turnover: Literal["waves", "midway"] = "waves",
    conditional: bool = False,
    precision: float = 0.05,
    start: Mapping[str, float] | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    level: float = 0.95,
) -> Fit:
    """Fit a stochastic actor-oriented model of ties, and of behaviours that change with them.

    Between waves, actors get opportunities to change one tie or to move a behaviour by one step. Each option
    has a probability in proportion to exp(θ·s), where s holds the actor's effects (Snijders 2001).
    """


@documented(_MEANINGS)
def saom_statistics(
    network: Network,
    formula: str,
    *,
    behaviour: Mapping[str, str] | None = None,
    vary: bool | None = None,
    turnover: Literal["waves", "midway"] = "waves",
) -> pd.Series:
    """Count the observed statistics that an actor-oriented model matches: RSiena's targets.

    A rate's is the amount of change in its period. An effect's is summed over the periods and groups.
    """
    model = model_of(
        network, {"formula": formula, "behaviour": behaviour, "vary": vary, "turnover": turnover}
    )
    panel = model.panel
    totals = np.bincount(panel.row_of, panel.vector(model.simulator.observed))
    return pd.Series(totals, list(panel.rows), name="statistic")
