"""Standard errors of a pseudolikelihood fit, from refits to simulated networks or to resampled waves.

The parametric bootstrap draws networks from the fitted model, with the data's absences, unobserved ties and
limits, and refits each. The covariance is that of the refits, and the intervals are normal.

The bootstrap of waves, as in R's btergm, draws as many transitions as there are, with replacement. It needs
no simulation, but takes the transitions to be many and alike. Its intervals are percentiles of the refits.

A refit with an infinite estimate is left out. Those are the extreme ones, so where they are more than a few,
the covariance is raised to the sandwich's along each axis on which it is smaller.

Neither bootstrap draws new groups. Where groups differ, the covariance is therefore raised likewise to the
one that allows for that.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, DegeneracyError, TiewiseError
from tiewise.jobs import spread
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.linalg import covariance_root
from tiewise.pstar.fitting import fit
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import Outcomes
from tiewise.pstar.logit.wave_bootstrap import Weightings
from tiewise.pstar.model import PStarModel
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run

FEWEST_WAVES = 10
"""Resampling n waves understates a variance by the share 1 / n, and its percentiles ignore the t tails."""
_NETWORKS_PER_JOB = 50
"""Each job pays for a burn-in. The size is fixed, so that the result does not depend on the threads."""
_CELLS_PER_JOB = 200_000
"""Resamples times rows, which bounds the memory of one job."""
_UNLIKE = 2
"""Simulated networks are unlike the data if their number of ties is off by so many standard deviations."""
_FEW_LOST = 0.025
"""A larger share of infinite refits is more than one tail of a 95% interval, so the rest are too narrow."""
_OTHER_METHODS = 'Use errors="sandwich" (the default), errors="bootstrap" or method="mle"'


def with_resampled_errors(model: PStarModel, settings: Settings, seed: int, run: Run) -> Estimate:
    """The pseudolikelihood fit, with `settings.errors` of "bootstrap" or "waves"."""
    by_waves = settings.errors == "waves"
    if by_waves:
        _check_waves(model)
    estimate = fit(model.problem, settings, seed, run)
    resample = _resampled_waves if by_waves else _bootstrap
    draws = resample(model.at(estimate.values), estimate, settings, np.random.SeedSequence([seed, 1]), run)
    kept = draws[~np.isnan(draws).any(axis=1)]
    lost, notes = len(draws) - len(kept), estimate.notes
    what = f"resamples of the {_units(model)}" if by_waves else "simulated networks"
    if lost > len(kept):
        raise ConvergenceError(
            f"{lost:,} of the {len(draws):,} {what} had no finite estimate, so the rest say little about its "
            'error. Remove terms that rest on a few ties or on one wave, or use errors="sandwich".'
        )
    root = (kept - kept.mean(axis=0)).T / np.sqrt(len(kept) - 1)
    percentiles = by_waves and lost <= _FEW_LOST * len(draws)
    if lost:
        note = f"{lost:,} of the {len(draws):,} {what} had no finite estimate and are left out."
        if lost > _FEW_LOST * len(draws):
            root = _widened(root, estimate)
            note += " The rest vary too little, so each standard error is at least the sandwich estimate."
        notes += (note,)
    if (groups := GroupEffects.of(estimate)) and (by_waves or groups.sampled):
        root, percentiles = _widened(root, estimate), False
        notes += ("No new groups were drawn, so each standard error is at least that without resampling.",)
    arrays = dict(estimate.arrays)
    if "covariance_root" in arrays:
        arrays["covariance_root"] = root
    errors = "errors" if by_waves else "parametric bootstrap errors"
    if percentiles:
        errors = "percentile intervals"
    return replace(
        estimate,
        covariance=root @ root.T,
        description=f"maximum pseudolikelihood, with {errors} from {len(kept):,} {what}",
        draws=kept[None] if percentiles else None,
        notes=notes,
        arrays=arrays,
    )


def _widened(root: Floats, estimate: Estimate) -> Floats:
    """A root of a covariance that is, along each common axis, the larger of RR' and the estimate's own."""
    own = estimate.arrays.get("covariance_root", covariance_root(estimate.covariance))
    errors = np.linalg.norm(own, axis=1, keepdims=True)
    errors[errors == 0] = 1
    whitened = np.linalg.lstsq(own / errors, root / errors)[0]
    variances, axes = np.linalg.eigh(whitened @ whitened.T)
    return np.asarray(own @ axes * np.sqrt(np.maximum(variances, 1)))


def _units(model: PStarModel) -> str:
    return "transitions" if model.temporal else "waves"


def _check_waves(model: PStarModel) -> None:
    if (number := len(model.modelled_waves)) < FEWEST_WAVES:
        raise TiewiseError(
            f'errors="waves" needs {FEWEST_WAVES} {_units(model)} or more, and the model has {number}: '
            f"intervals from so few are far too narrow. {_OTHER_METHODS}."
        )
    if model.problem.binding.decays:
        raise TiewiseError(
            f'errors="waves" needs fixed decays, as in gwesp(0.5). {_OTHER_METHODS} to estimate one.'
        )


def _bootstrap(
    model: PStarModel, estimate: Estimate, settings: Settings, seed: np.random.SeedSequence, run: Run
) -> Floats:
    firsts = range(0, settings.resamples, _NETWORKS_PER_JOB)
    jobs = [
        (model, estimate, settings, min(_NETWORKS_PER_JOB, settings.resamples - first), own)
        for first, own in zip(firsts, seed.spawn(len(firsts)), strict=True)
    ]
    try:
        draws, ties = map(np.concatenate, zip(*spread(_refits, jobs, run, "bootstrap"), strict=True))
    except ConvergenceError as error:
        cause = str(error).partition(" So it cannot be simulated.")[0]
        raise DegeneracyError(
            f'errors="bootstrap" draws networks from the fit, and cannot here. {cause} Use errors="sandwich" '
            "(the default), which needs no simulation."
        ) from None
    excess = ties.mean() - len(model.network.tie_table)
    if abs(excess) > _UNLIKE * ties.std() + 1:
        raise DegeneracyError(
            f'errors="bootstrap" draws networks from the fit, and they have {excess:+,.0f} ties against the '
            "data, on average. That is beyond chance, so their errors would not be those of the data. Use "
            'errors="sandwich" (the default), which needs no simulation, or method="mle".'
        )
    return np.asarray(draws)


def _refits(
    model: PStarModel,
    estimate: Estimate,
    settings: Settings,
    number: int,
    seed: np.random.SeedSequence,
    run: Run,
) -> tuple[Floats, Floats]:
    """Estimates from networks drawn from the fit, and their numbers of ties.

    An estimate is NaN if its network determines less than the data did.
    """
    # The chains of two jobs must not share a graph, which listing its change statistics toggles.
    model = replace(model)
    problem, distribution = model.problem, model.distribution(estimate)
    draws, ties = np.full((number, len(estimate.names)), np.nan), []
    networks = map(distribution.network, distribution.states(number, seed, run))
    for draw, network, own in zip(draws, networks, seed.generate_state(number).tolist(), strict=True):
        ties.append(len(network.tie_table))
        drawn = Problem.of(problem.binding, problem.constraints, problem.held, drawn=network)
        try:
            refit = fit(drawn, replace(settings, start=None, errors="naive"), own, run)
        except TiewiseError:
            run.check()
            continue
        if _undetermined(refit).shape == _undetermined(estimate).shape:
            draw[:] = refit.values
    return draws, np.array(ties, float)


def _undetermined(estimate: Estimate) -> Floats:
    return estimate.limit.undetermined if estimate.limit else np.zeros((len(estimate.names), 0))


def _resampled_waves(
    model: PStarModel, estimate: Estimate, settings: Settings, seed: np.random.SeedSequence, run: Run
) -> Floats:
    random, waves = np.random.default_rng(seed), len(model.modelled_waves)
    counts = random.multinomial(waves, np.full(waves, 1 / waves), settings.resamples)
    held = np.hstack(
        [_undetermined(estimate), np.eye(len(estimate.names))[:, np.isin(estimate.names, estimate.fixed)]]
    )
    basis = np.linalg.svd(held)[0][:, np.linalg.matrix_rank(held) :] if held.size else np.eye(len(held))
    # With a covariate far from 0, only the axes of the covariance keep the information's digits.
    basis = estimate.arrays.get("covariance_root", basis)
    table, coefficients = _table(model.distribution(estimate), random, run)
    weightings = Weightings.of(table, coefficients, np.eye(len(coefficients), len(basis)) @ basis, waves)
    size = max(_CELLS_PER_JOB // max(len(weightings.logits), 1), 1)
    jobs = [(counts[first : first + size],) for first in range(0, len(counts), size)]
    moves = np.vstack([*spread(weightings.maxima, jobs, run, "resampling")])
    # Where empty couples are sampled, this table's own maximum is not quite the estimate.
    return np.asarray(estimate.values + (moves - weightings.maxima(np.ones((1, waves)), run)) @ basis.T)


def _table(distribution: Distribution, random: np.random.Generator, run: Run) -> tuple[Outcomes, Floats]:
    """The rows by wave, and their coefficients. What a group adds to the log-odds is one more statistic."""
    problem = distribution.problem
    if distribution.group_effects is None:
        return outcomes_of(problem, False, random, run), distribution.coefficients
    table = outcomes_of(replace(problem, by_block=True), False, random, run)
    added = table.changes @ distribution.added_by_groups(table.wave)[..., None]
    changes = np.concatenate([table.changes, added], axis=2)
    table = replace(table, changes=changes, wave=problem.wave_of_block[table.wave])
    return table, np.append(distribution.coefficients, 1.0)
