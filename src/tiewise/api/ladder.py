"""Bernoulli, dyadic and Markov temporal models in turn, and the removal of terms from the last."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from tiewise.api.fit import Fit
from tiewise.api.pstar import tergm
from tiewise.checks import nested
from tiewise.checks.joint import wald
from tiewise.errors import BlankError, TiewiseError, verdict_only
from tiewise.network import Network
from tiewise.options import check_level
from tiewise.pstar.building import model_of
from tiewise.pstar.dependence.elimination import NO_FIT, Elimination, eliminate
from tiewise.pstar.dependence.parameters import Parameter
from tiewise.report.display import Displayed, frame_sheet
from tiewise.report.sheet import Sheet
from tiewise.running import chosen_seed

_SIMULATIONS = 499
"""With the data they make 500, so that a test at 5% or 1% has just that level."""
_COLUMNS = ["parameters", "pseudo_deviance", "log_likelihood", "mc_error", "aic", *nested.Test._fields]


@dataclass(frozen=True, eq=False, repr=False)
class Ladder(Displayed):
    """The result of `ladder`."""

    fits: Mapping[str, Fit]
    """By rung: bernoulli, dyadic, markov and reduced, as far as they were fitted."""
    table: pd.DataFrame
    """By rung: its fit, and the test of the terms that it adds to the rung before."""
    removed: pd.DataFrame
    """The coefficients removed, in order, each as it stood just before."""
    notes: tuple[str, ...]

    @property
    def final(self) -> Fit:
        """The last model fitted."""
        return list(self.fits.values())[-1]

    @property
    def sheets(self) -> Sequence[Sheet]:
        title = f"Nested temporal models, with seed {self.final.seed}"
        rungs = frame_sheet(self.table.dropna(axis=1, how="all"), [title], self.notes)
        removed = [frame_sheet(self.removed, ["Removed, in order"])] if len(self.removed) else []
        return [rungs, *removed, *self.final.sheets]

    @property
    def contents(self) -> Mapping[str, Any]:
        final = {"coefficients": self.final.table, "formula": self.final.options["formula"]}
        return {
            "table": self.table,
            "removed": self.removed,
            **final,
            "notes": self.notes,
            "seed": self.final.seed,
        }


def ladder(
    network: Network,
    *,
    constant_tie: bool = True,
    controls: str | None = None,
    lag: int | None = None,
    backward: bool = False,
    alpha: float = 0.05,
    method: Literal["mle", "mple"] = "mle",
    errors: Literal["sandwich", "naive", "bootstrap", "waves"] | None = None,
    vary: bool | None = None,
    taper: bool | float = False,
    constraints: str | None = None,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    level: float = 0.95,
) -> Ladder:
    """Fit Bernoulli, dyadic and Markov temporal models in turn, and test what each adds.

    The test is of the likelihood ratio between untapered likelihood fits. Otherwise it is a score test by
    simulation from the rung below, so even a rung that cannot be fitted is tested. With five groups or more
    it is Wald's F test, which allows for the differences between them.

    Args:
        network: Two waves or more. Undirected ties have no dyadic rung.
        constant_tie: Let a time-1 tie count only if it lasts until time 2.
        controls: Terms for every rung, such as 'nodematch("sex")'.
        lag: When the controls read attributes that change: 1 is the wave before, and 0 the modelled wave.
        backward: Then remove terms one by one, the largest p-value first, but never one that is part of a
            configuration still in the model.
        alpha: Removal stops when no removable term has a p-value above this.
        method: "mle" is maximum likelihood; "mple" is pseudolikelihood, as in the 2001 paper.
        errors: For pseudolikelihood: "sandwich" (the default), "naive", "bootstrap" or "waves".
        vary: With groups, True lets every coefficient differ between them, and False none. By default, the
            densities and those that clearly differ.
        taper: Taper the Markov rung; a number is the width, and True finds the widest that holds.
        constraints: A nomination limit, such as "bd(maxout=5)".
        n_jobs: The most threads to use.
        max_time: Give up on any one fit after this many seconds.
        seed: Repeats the fits.
        level: The coverage of the intervals.
    """
    check_level(alpha, "alpha", 0.05)
    if isinstance(network, Network):
        network.require_one_mode(
            "ladder, whose rungs are reciprocity and triangles,", "tergm, with b1 and b2 terms"
        )
    options: dict[str, Any] = {"method": method, "errors": errors, "constraints": constraints, "level": level}
    options |= {"vary": vary, "lag": lag, "n_jobs": n_jobs, "max_time": max_time, "seed": chosen_seed(seed)}

    def fitted(terms: str, rung: str, start: Mapping[str, float] | None = None) -> Fit:
        formula = f"{terms} + {controls}" if controls else terms
        # The rung's reductions keep the width that was found for it.
        width = (fits[rung].options["taper"] if rung in fits else taper) if rung == "markov" else False
        try:
            with verdict_only():
                return tergm(network, formula, taper=width, start=start, **options)
        except BlankError as error:
            error.imputable = False
            raise

    def terms_of(rung: str) -> str:
        return f"{rung}()" if constant_tie else f"{rung}(constant_tie=FALSE)"

    below = fitted(terms_of("bernoulli"), "bernoulli")
    fits: dict[str, Fit] = {"bernoulli": below}
    rows, notes = {"bernoulli": _row(below)}, []
    for rung in ("dyadic", "markov") if network.directed else ("markov",):
        try:
            fits[rung] = fitted(terms_of(rung), rung)
        except NO_FIT as error:
            notes.append(f"The {rung} rung has no fit. {error}")
        rows[rung] = _row(fits[rung]) if rung in fits else {}
        try:
            rows[rung] |= _test(below, fits.get(rung), terms_of(rung))._asdict()
        except (*NO_FIT, _Untestable) as error:
            notes.append(f"The {rung} rung has no test. {error}")
        below = fits.get(rung, below)
    if any(row.get("test") == "simulated score" for row in rows.values()):
        notes.append(f"The smallest p-value that a simulated score can have is {1 / (_SIMULATIONS + 1)}.")
    if fits["bernoulli"].estimate.observations != below.estimate.observations:
        del rows["bernoulli"]["pseudo_deviance"]
        notes.append(
            "The bernoulli rung has no pseudo-deviance: it can use the reverse of an unobserved tie, and the "
            "other rungs cannot."
        )
    reduced = Elimination.after(below, {})
    if backward:
        top = list(fits)[-1]
        alone = model_of("tergm", network, {"formula": terms_of(top), "constraints": None, "taper": False})
        parameters = list(map(Parameter.from_picture, alone.problem.binding.pictures))
        reduced = eliminate(fits[top], parameters, alpha, lambda terms, start: fitted(terms, top, start))
        notes += reduced.notes
        if len(reduced.removed):
            fits["reduced"], rows["reduced"] = reduced.fit, _row(reduced.fit)
            notes.append("The reduced model's p-values and intervals take no account of its selection.")
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="rung"), _COLUMNS)
    return Ladder(fits, table, reduced.removed, tuple(notes))


def _has_likelihood(fit: Fit) -> bool:
    """A tapered likelihood is that of another model, so it stands beside no other."""
    return fit.options["method"] == "mle" and not fit.options["taper"]


def _row(fit: Fit) -> dict[str, Any]:
    row: dict[str, Any] = {"parameters": fit.estimate.parameters}
    if _has_likelihood(fit):
        row |= {"log_likelihood": fit.log_likelihood, "mc_error": fit.log_likelihood_error, "aic": fit.aic}
    elif fit.options["method"] == "mple":
        row["pseudo_deviance"] = fit.pseudo_deviance
    return row


class _Untestable(TiewiseError):
    """The groups cannot give a test that allows for their differences."""


def _between_groups(below: Fit, above: Fit | None) -> nested.Test:
    """Of the further coefficients that are finite."""
    alike = "vary=False tests it as if the groups were alike."
    if above is None:
        raise _Untestable(f"One that allows for groups that differ needs its fit. {alike}")
    estimate = above.estimate
    further = ~np.isin(estimate.names, below.estimate.names) & np.isfinite(estimate.limits)
    if not further.any():
        raise _Untestable(f"None of its further estimates is finite. {alike}")
    try:
        found = wald(estimate, np.eye(len(further))[further], np.zeros(further.sum()))
    except TiewiseError:
        raise _Untestable(f"The groups are too few to test {further.sum()} terms at once. {alike}") from None
    return nested.Test(found.test, found.df * found.statistic, found.df, found.p_value)


def _test(below: Fit, above: Fit | None, terms: str) -> nested.Test:
    if below.estimate.degrees_of_freedom is not None:
        return _between_groups(below, above)
    if above is not None and _has_likelihood(above):
        return nested.likelihood_ratio(below.likelihood, above.likelihood)
    return nested.simulated_score(below.model, below.estimate, terms, _SIMULATIONS, below.seed)
