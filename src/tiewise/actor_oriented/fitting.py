"""From a panel to its estimate."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real

import numpy as np

from tiewise.actor_oriented.analysis.constancy import with_constancy
from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.groups import over_groups
from tiewise.actor_oriented.estimation.identification import require_change
from tiewise.actor_oriented.estimation.solver import (
    MOST_OVERALL_RATIO,
    MOST_T_RATIO,
    Solution,
    Solver,
    error_noise_sought,
)
from tiewise.actor_oriented.estimation.start import Bounded, starting_values
from tiewise.actor_oriented.simulator import Simulator
from tiewise.errors import ConvergenceError, TiewiseError, listing, suggestion
from tiewise.model.estimate import Estimate
from tiewise.running import OutOfTime, Run

_FINEST = 0.001
"""This precision takes a million panels."""


def _given_start(panel: Panel, bounds: Bounded, start: Mapping[str, float]) -> Bounded:
    if not isinstance(start, Mapping):
        raise TiewiseError(f"start gives values by name, such as {{'recip': 2}}, not {start!r}.")
    values, names = bounds.start.copy(), list(panel.rows)
    for name, value in start.items():
        if name not in names:
            raise TiewiseError(
                f"start names {name!r}.{suggestion(str(name), names)} The model has {listing(names, 30)}."
            )
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise TiewiseError(f"start must give {name} a finite number, not {value!r}.")
        own = (panel.row_of == names.index(name)) & ~bounds.idle
        if panel.is_rate[own].any():
            if not float(value) > 0:
                raise TiewiseError(f"start must give {name} a positive number, not {value!r}.")
            values[own] = np.log(float(value))
        elif own.any():
            values[own] += value - values[own].mean()
    return replace(bounds, start=np.clip(values, bounds.lowest, bounds.highest))


def _on_one_way_change(panel: Panel) -> Iterator[str]:
    for process, (name, only) in enumerate(zip(("", *panel.behaviours), panel.periods[0].only, strict=True)):
        if only:
            never = f"Nobody's {name} {'fell' if only > 0 else 'rose'}"
            if not name:
                never = f"No tie {'ended' if only > 0 else 'was formed'}"
            held = [each.name for each in panel.columns if each.held and each.process == process]
            yield f"{never} from one wave to the next, so the model does not allow it." + "".join(
                f" The rates then say all that {each} could, and it is held at 0." for each in held
            )


def _notes(panel: Panel, bounds: Bounded, solution: Solution) -> list[str]:
    notes = [
        f"Overall maximum convergence ratio {solution.overall_ratio:.3f}, and largest t-ratio for "
        f"convergence {np.abs(solution.t_ratios).max():.3f}, in {solution.checked_on:,} fresh panels; they "
        f"should be under {MOST_OVERALL_RATIO} and {MOST_T_RATIO}."
    ]
    notes += _on_one_way_change(panel)
    if solution.runaway_share:
        notes.append(
            f"About one simulated panel in {1 / solution.runaway_share:,.0f} ran away, with far more ties or "
            "changes than the data have. The estimates rest on the others."
        )
    if any(each.compiled.turnover for each in panel.periods):
        notes.append("Actors who join or leave are taken to do so in the middle of their period.")
    if stopped := [panel.name_of(int(each)) for each in np.flatnonzero(panel.is_rate & bounds.idle)]:
        notes.append(f"Rates of 0, since no change was seen in their periods: {listing(stopped)}.")
    if held := [
        panel.name_of(int(each)) for each in np.flatnonzero(panel.is_rate & ~bounds.idle & ~solution.free)
    ]:
        notes.append(
            "Rates held at a high value, since their waves differ as much as unrelated ones: "
            f"{listing(held)}."
        )
    return notes


def _on_noisy_errors(panel: Panel, solution: Solution, precision: float) -> Iterator[str]:
    noise = solution.error_noise
    if noisy := np.array(list(panel.rows))[noise > error_noise_sought(precision)].tolist():
        yield (
            f"The data say little about {listing(noisy)}, so another seed would change "
            f"{'its standard error by about' if len(noisy) == 1 else 'their standard errors by up to'} "
            f"{noise.max():.0%}."
        )


def _advice(panel: Panel) -> list[str]:
    names = {column.name for column in panel.columns}
    levels = zip(
        ("density", *(f"{each}~linear" for each in panel.behaviours)), panel.periods[0].only, strict=True
    )
    lacking = [name for name, only in levels if name not in names and not only]
    return (
        [f"Add {listing(lacking)}: like an intercept, it keeps the other effects from standing in for it."]
        if lacking
        else []
    )


def _estimate(panel: Panel, bounds: Bounded, solution: Solution, conditional: bool) -> Estimate:
    """A row is a rate, a coefficient, or the mean of the groups' own coefficients."""
    rows = np.arange(len(panel.rows))[:, None] == panel.row_of
    held = ~(rows & solution.free).any(axis=1)
    used = rows & (solution.free | held[panel.row_of])
    means = used / used.sum(axis=1, keepdims=True)
    rates = np.exp(solution.parameters * panel.is_rate) * ~bounds.idle
    slopes = means * np.where(panel.is_rate, rates, 1.0)
    names = np.array(list(panel.rows))
    rate_names = names[panel.row_of[panel.is_rate]]
    return Estimate(
        names=tuple(panel.rows),
        labels=tuple(panel.rows.values()),
        values=means @ np.where(panel.is_rate, rates, solution.parameters),
        covariance=slopes @ solution.covariance @ slopes.T,
        mc_error=np.sqrt(slopes**2 @ solution.mc_error**2),
        method="moments",
        description="the method of moments"
        + (", conditional on the amount of change" if conditional else ""),
        fixed=tuple(names[held].tolist()),
        not_log_odds=tuple(rate_names.tolist()),
        notes=tuple(_notes(panel, bounds, solution)),
        advice=tuple(_advice(panel)),
        arrays={
            "coefficients": solution.parameters[panel.slots],
            "parameter_covariance": solution.covariance,
            "free": solution.free,
            "positive": rate_names,
            "t_ratios": means @ solution.t_ratios,
            "overall_ratio": np.array(solution.overall_ratio),
        },
    )


def fit_panel(
    simulator: Simulator,
    precision: float,
    conditional: bool,
    start: Mapping[str, float] | None,
    seed: int,
    run: Run,
) -> Estimate:
    panel = simulator.panel
    if not (isinstance(precision, Real) and _FINEST <= precision <= 1):
        raise TiewiseError(f"precision must lie between {_FINEST} and 1, such as 0.05, not {precision!r}.")
    if conditional and (panel.behaviours or any(each.compiled.turnover for each in panel.periods)):
        raise TiewiseError(
            "conditional=True is for ties alone, with no actors who join or leave midway. Leave it out."
        )
    bounds = starting_values(panel, simulator.observed)
    require_change(panel, bounds.idle)
    if start is not None:
        bounds = _given_start(panel, bounds, start)
    solver = Solver(simulator, bounds, np.random.default_rng(seed), run)
    try:
        solution = solver.solve(precision, conditional)
    except OutOfTime:
        raise ConvergenceError(
            f"The fit had not converged when max_time ({run.max_time:g} s) ran out. Allow more time; this "
            "error's `reached` can be given as start=.",
            solver.reached,
        ) from None
    estimate = _estimate(panel, bounds, solution, conditional)
    estimate = replace(estimate, notes=(*estimate.notes, *_on_noisy_errors(panel, solution, precision)))
    estimate = with_constancy(panel, solution, estimate)
    if panel.specification.groups_differ and np.ptp(panel.group_of):
        return over_groups(panel, solution, estimate)
    return estimate
