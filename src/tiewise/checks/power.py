"""Power by simulation: draw data sets from stated coefficients, fit each, and count the significant ones.

The share is of all the data sets. One whose fit is refused, or whose estimate is infinite, gives a study no
significant result, so it counts as a miss and is reported beside the power.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tiewise.errors import TiewiseError
from tiewise.jobs import spread
from tiewise.network import Network
from tiewise.network.description import counted
from tiewise.network.resizing import with_sizes, with_wave_count
from tiewise.options import check_count
from tiewise.running import SEEDS, OutOfTime, Run

_DATA_SETS_PER_JOB = 20
"""Each job pays for a burn-in. The size is fixed, so that the result does not depend on the threads."""
_FEWEST_ACTORS = 3
_UNLIKE = 1.5
"""Simulated networks with so many times more or fewer ties per actor than the data get a note."""


@dataclass(frozen=True, eq=False)
class Study:
    """What is planned, for any family. It must pickle."""

    design: Network
    draw: Callable[..., Sequence[Network]]
    """`draw(n=, seed=)` gives data sets."""
    analyse: Callable[..., pd.DataFrame]
    """`analyse(network, seed=)` gives a fit's table."""
    truth: Mapping[str, float]
    """The coefficients whose tests are wanted."""


@dataclass(frozen=True, eq=False)
class Power:
    """The chance of a significant result for each coefficient."""

    table: pd.DataFrame
    """By name: coefficient, power, mc_error, the median estimate and std_error, and the share unanswered."""
    design: str
    simulations: int
    alpha: float
    seed: int
    notes: tuple[str, ...]


def planned(
    network: Network, groups: int | None, actors: int | None, waves: int | None, constraints: str | None
) -> Network:
    """The data, at the size of the study that is planned."""
    for name, value, least in [
        ("n_groups", groups, 1),
        ("n_actors", actors, _FEWEST_ACTORS),
        ("n_waves", waves, 1),
    ]:
        if value is not None:
            check_count(name, value, least)
    if actors is not None and constraints:
        raise TiewiseError(
            "n_actors= copies the actors with their ties, and the copies would not meet the constraints. "
            "Plan for more groups with n_groups=, or give data of the size that you plan."
        )
    if waves is not None:
        network = with_wave_count(network, waves)
    return network if groups is None and actors is None else with_sizes(network, groups, actors)


def _ties_per_actor(network: Network, wave: int) -> float:
    ties = np.count_nonzero(network.tie_table.wave == wave) * (1 if network.directed else 2)
    return int(ties) / max(int(np.count_nonzero(~network.absent[wave])), 1)


def _job(study: Study, n: int, seed: int, run: Run) -> list[tuple[float, pd.DataFrame | str]]:
    """For each data set, its ties per actor at the last wave, and its table or why it has none."""
    found = []
    seeds = np.random.default_rng(seed).integers(SEEDS, size=n).tolist()
    for network, own in zip(study.draw(n=n, seed=seed), seeds, strict=True):
        run.check()
        outcome: pd.DataFrame | str
        try:
            outcome = study.analyse(network, seed=own)
        except TiewiseError as error:
            outcome = str(error)
        found.append((_ties_per_actor(network, len(network.wave_names) - 1), outcome))
    return found


def power(data: Network, study: Study, n: int, alpha: float, seed: int, run: Run) -> Power:
    firsts, truth = range(0, n, _DATA_SETS_PER_JOB), study.truth
    seeds = np.random.default_rng(seed).integers(SEEDS, size=len(firsts)).tolist()
    jobs = [
        (study, min(_DATA_SETS_PER_JOB, n - first), own) for first, own in zip(firsts, seeds, strict=True)
    ]
    try:
        degrees, outcomes = zip(*(each for part in spread(_job, jobs, run, "") for each in part), strict=True)
    except OutOfTime:
        raise TiewiseError(
            f"The simulations were not done when max_time ({run.max_time:g} s) ran out. Allow more time, or "
            "lower n."
        ) from None
    refusals = [outcome for outcome in outcomes if isinstance(outcome, str)]
    if len(refusals) == n:
        raise TiewiseError(f"None of the {n:,} simulated data sets could be fitted. The first: {refusals[0]}")
    tables = pd.concat(outcome.reindex([*truth]) for outcome in outcomes if not isinstance(outcome, str))
    by_name = tables.groupby(level=0, sort=False)
    significant = (tables["p_value"] < alpha).groupby(level=0, sort=False).sum()
    # Half a data set is added to each side, so that a power of 0 or 1 does not claim to have no error.
    share = (significant + 0.5) / (n + 1)
    columns = {
        "coefficient": pd.Series(truth, dtype=float),
        "power": significant / n,
        "mc_error": np.sqrt(share * (1 - share) / n),
        "estimate": by_name["estimate"].median(),
        "std_error": by_name["std_error"].median(),
        "unanswered": 1 - by_name["p_value"].count() / n,
    }
    notes = []
    if refusals:
        notes.append(f"{counted(len(refusals), 'fit')} of {n:,} failed. The first: {refusals[0]}")
    simulated, observed = float(np.mean(degrees)), _ties_per_actor(data, len(data.wave_names) - 1)
    if observed and not 1 / _UNLIKE < simulated / observed < _UNLIKE:
        notes.append(
            f"At the last wave the simulated actors have {simulated:.1f} ties each, and those of the data "
            f"{observed:.1f}. Power grows with the ties. If the planned study would be like the data, change "
            "the coefficient of density."
        )
    table = pd.DataFrame(columns).rename_axis("name")
    return Power(table, _in_words(study.design), n, alpha, seed, tuple(notes))


def _in_words(design: Network) -> str:
    sizes = {"actor": len(design.ids), "group": len(design.group_names), "wave": len(design.wave_names)}
    return ", ".join(counted(size, word) for word, size in sizes.items() if size > 1)
