"""How much of a behaviour's network autocorrelation selection and influence explain.

As in Steglich, Snijders and Pearson (2010), panels are simulated with both, with either and with neither, and
their mean Moran's I is compared. *Selection* is every effect on ties that joins the ego's and the alter's
behaviour, and *influence* every effect on the behaviour that reads the alters'. Each is held at its estimate
or at 0. The other parameters are fitted again, so that the four models agree in their amounts of change,
their ties and their spread of the behaviour. Otherwise it would matter how an effect happened to be centred.

Selection adds I(both) - I(influence) or I(selection) - I(neither), according to which comes first. Its part
is the mean of the two, and likewise for influence, so that they and I(neither) add up to I(both).
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tiewise.actor_oriented.analysis import objective
from tiewise.actor_oriented.analysis.autocorrelation import Sample, added_covariance, autocorrelations
from tiewise.actor_oriented.analysis.tables import choosing, chosen_behaviour, levels_of
from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.binding.periods import Transition
from tiewise.actor_oriented.effects.registry import Effect
from tiewise.actor_oriented.estimation.solver import Solution, Solver
from tiewise.actor_oriented.estimation.start import starting_values
from tiewise.actor_oriented.simulator import Simulator
from tiewise.arrays import Bools, Floats
from tiewise.errors import ConvergenceError, DataError, TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.options import normal_quantile
from tiewise.running import Run

_MODELS = ("both", "selection", "influence", "neither")
_PARTS = {"selection": (0.5, 0.5, -0.5, -0.5), "influence": (0.5, -0.5, 0.5, -0.5), "rest": (0, 0, 0, 1)}
"""The weights of each part on the models' means."""
_PRECISION = 0.1
_CLEAR = 2
"""In standard errors. An autocorrelation that is nearer to 0 has no shares."""


@dataclass(frozen=True, eq=False)
class Shares:
    behaviour: str
    table: pd.DataFrame
    """By part (selection, influence, rest): its moran_i; its share, std_error, mc_error, lower and upper."""
    models: pd.DataFrame
    """The mean moran_i with both, either and neither, and its mc_error."""
    observed: float
    selection: tuple[str, ...]
    influence: tuple[str, ...]
    """The coefficients that were switched on and off."""


def _joins(period: Transition, effect: Effect, name: str, values: Floats) -> bool:
    """Whether a tie's part is more than the ego's plus the alter's. Factors that ignore both do not count."""
    factors = objective.of_tie(period, effect.factors or [effect], period.group.variable(name), values)
    table = factors[objective.varies(factors, (1, 2))].prod(axis=0)
    return bool(objective.varies(np.diff(table, axis=0)[None], 2)[0])


def _switched(panel: Panel, name: str) -> tuple[list[str], list[str]]:
    """The names of the effects of selection, and of influence."""
    period, values = panel.periods[0], levels_of(panel, name).to_numpy()
    selection = [each.name for each in choosing(period, 0) if _joins(period, each, name, values)]
    influence = [
        f"{name}~{each.name}"
        for each in choosing(period, 1 + panel.behaviours.index(name))
        if objective.varies(
            objective.of_behaviour(period, each.factors or [each], period.group.variable(name), values, 1), 2
        ).any()
    ]
    return selection, influence


def _refitted(
    simulator: Simulator, estimate: Estimate, held: Bools, off: Bools, random: np.random.Generator, run: Run
) -> Solution:
    """`held` and `off` are by parameter."""
    panel = simulator.panel
    start = np.zeros(panel.size)
    start[panel.slots] = estimate.arrays["coefficients"]
    bounds = starting_values(panel, simulator.observed)
    bounds = replace(bounds, start=start * ~off, idle=bounds.idle | held)
    try:
        return Solver(simulator, bounds, random, run).solve(_PRECISION, conditional=False)
    except (ConvergenceError, DataError) as error:
        without = listing(panel.name_of(int(each)) for each in np.flatnonzero(off))
        raise TiewiseError(f"The shares need a fit without {without}, and there is none. {error}") from None


def _following(panel: Panel, solution: Solution, whole: Solution, kept: Bools) -> Floats:
    """The slopes of a model's parameters in the fit's. Those that were fitted again keep its statistics."""
    own, wanted = (panel.matrix(each.pooled.derivative) for each in (solution, whole))
    slopes, free = np.diag(1.0 * kept), solution.free
    slopes[free] = np.linalg.solve(own[np.ix_(free, free)], (wanted - own @ slopes)[free])
    return slopes


def autocorrelation_shares(
    simulator: Simulator, estimate: Estimate, name: str | None, n: int, level: float, seed: int, run: Run
) -> Shares:
    panel, random = simulator.panel, np.random.default_rng(seed)
    name = chosen_behaviour(panel, name)
    selection, influence = _switched(panel, name)
    if not (selection and influence):
        lacking = f'selection, such as simX("{name}")' if influence else "influence, such as avAlt"
        raise TiewiseError(
            f"This model has no effect of {lacking}, so the other would take its share. Fit it with both."
        )
    names = np.array([column.name for column in panel.columns])[panel.column_of]
    held, solutions, means, variances, slopes = np.isin(names, selection + influence), [], [], [], []
    for left_out in ([], influence, selection, selection + influence):
        off = np.isin(names, left_out)
        solutions.append(solution := _refitted(simulator, estimate, held, off, random, run))
        sample = Sample.of(simulator, solution.parameters[panel.slots], name, n, random, run)
        moran = sample.autocorrelations[:, :, :1].mean(axis=1)
        means.append(moran.mean())
        # The parameters have a Monte Carlo error too, which acts about as that of a mean of their panels.
        variances.append(moran.var(ddof=1) * (1 / n + 1 / solution.pooled.count))
        slopes.append(sample.slopes(moran) @ _following(panel, solution, solutions[0], held & ~off))
    covariance = added_covariance(np.hstack(slopes), estimate.arrays["parameter_covariance"])
    table = _parts(np.array(means), np.array(variances), covariance, level)
    models = pd.DataFrame({"moran_i": means, "mc_error": np.sqrt(variances)}, pd.Index(_MODELS, name="model"))
    data = [(each.ties(each.wave + 1), each.values_at(each.wave + 1)) for each in panel.periods]
    observed = float(autocorrelations(panel, name, data)[:, 0].mean())
    return Shares(name, table, models, observed, tuple(selection), tuple(influence))


def _parts(means: Floats, mc_variances: Floats, covariance: Floats, level: float) -> pd.DataFrame:
    """The errors are by the delta method. `covariance` is what the coefficients' errors give the means."""
    weights = np.array(list(_PARTS.values()))
    whole = means[0] if means[0] > _CLEAR * np.sqrt(mc_variances[0] + max(covariance[0, 0], 0)) else np.nan
    shares = weights @ means / whole
    slopes = (weights - np.outer(shares, np.eye(len(means))[0])) / whole
    errors = np.sqrt(np.maximum(np.sum(slopes @ covariance * slopes, axis=1), 0) + slopes**2 @ mc_variances)
    columns = {
        "moran_i": weights @ means,
        "share": shares,
        "std_error": errors,
        "mc_error": np.sqrt(slopes**2 @ mc_variances),
        "lower": shares - normal_quantile(level) * errors,
        "upper": shares + normal_quantile(level) * errors,
    }
    return pd.DataFrame(columns, pd.Index(list(_PARTS), name="part"))
