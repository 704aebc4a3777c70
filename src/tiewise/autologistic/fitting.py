"""Fitting an autologistic model by the estimators of ERGMs, and what its reader must be told.

The likelihood is exact where no term joins two actors' outcomes, and otherwise found by simulation.

Pseudolikelihood is a logistic regression of each outcome on what it adds to the statistics. With H its
information and U = Σ (y - p) δ its score, its covariance is H⁻¹ Var(U) H⁻¹. Both are simulated.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from tiewise.autologistic.model import AutologisticModel
from tiewise.errors import ConvergenceError, DataError, TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import GroupEffects
from tiewise.network.description import counted
from tiewise.pstar.fitting import fit
from tiewise.pstar.multilevel.design import groups_differ
from tiewise.pstar.settings import Settings
from tiewise.running import OutOfTime, Run

_SCORE_DRAWS, _SCORE_SPACING = 800, 1 / 3
"""They give a standard error to about 3%."""
ONE_WAVE = (
    "One wave cannot tell contagion from selection: partners may be alike because they influenced each "
    "other, because the alike chose each other, or because they share a setting."
)
_SEVERAL_WAVES = (
    "The ties are taken as given, as they were at {when}. Partners who chose each other for something that "
    "the model leaves out, or who share a setting, can still look like contagion."
)


def fit_model(model: AutologisticModel, settings: Settings, seed: int, run: Run) -> Estimate:
    problem = model.bound.problem
    _require_variation(model)
    _require_previous(model)
    if settings.vary:
        raise TiewiseError(
            "A group has too few outcomes to show how coefficients vary, so leave out vary=. By default each "
            "has its own density, and the errors allow for other differences. See also fit_groups and meta."
        )
    pseudo = settings.method == "mple" and model.dependent
    if pseudo and (problem.space.has_hidden or groups_differ(problem, settings.vary)):
        raise TiewiseError(
            'Pseudolikelihood cannot allow for missing outcomes, or for groups that differ. Use method="mle".'
        )
    # Without dependence the two estimators are one.
    settings = replace(settings, method="mple" if pseudo else "mle")
    try:
        estimate = fit(problem, replace(settings, errors="naive") if pseudo else settings, seed, run)
        if pseudo:
            estimate = _with_sandwich(model, estimate, seed, run)
    except OutOfTime:
        raise ConvergenceError(f"The fit was not done when max_time ({run.max_time:g} s) ran out.") from None
    except ConvergenceError as error:
        if not isinstance(error.__cause__, OutOfTime) and "max_time" not in str(error):
            error.args = (
                "The fit did not converge: the simulated outcomes stay unlike the data, or a coefficient is "
                "infinite. That happens when the outcome is rare, or when partners are so alike that the "
                "model gives it to nearly all actors or nearly none. Add attributes that partners share, "
                "give an earlier wave with the term previous, or use fewer terms of contagion.",
            )
        raise
    return replace(estimate, notes=(*estimate.notes, *_notes(model, estimate)))


def _require_variation(model: AutologisticModel) -> None:
    data = model.bound.data
    if np.ptp(values := data.values[data.explained]) == 0:
        raise DataError(
            f"{model.outcome!r} holds for {'every' if values[0] else 'no'} modelled actor, so there is "
            "nothing to explain. Choose another condition."
        )


def _require_previous(model: AutologisticModel) -> None:
    if model.temporal and not any(
        name.rpartition("~")[2] == "previous" for name in model.bound.binding.names
    ):
        raise DataError(
            "No term lets an actor's outcome depend on the same outcome at the wave before. Outcomes that "
            "last would count as new evidence, and earlier selection as contagion. Add previous to the "
            "formula, or fit one wave with select(waves=...) (--waves)."
        )


def _with_sandwich(model: AutologisticModel, estimate: Estimate, seed: int, run: Run) -> Estimate:
    problem, distribution = model.bound.problem, replace(model.distribution(estimate), fitted=False)
    explained, scores, information = model.bound.data.explained[model.bound.frame.slots], [], []
    for state in distribution.states(_SCORE_DRAWS, np.random.SeedSequence(seed), run, spacing=_SCORE_SPACING):
        changes = problem.changes(state)[explained]
        p = expit(changes @ distribution.coefficients)
        scores.append((problem.outcomes(state)[explained] - p) @ changes)
        information.append(changes.T * (p * (1 - p)) @ changes)
    influence = np.array(scores) @ np.linalg.pinv(np.mean(information, axis=0), hermitian=True)
    return replace(
        estimate,
        covariance=influence.T @ influence / len(influence),
        description="maximum pseudolikelihood, with simulated sandwich standard errors",
        notes=tuple(note for note in estimate.notes if not note.startswith("Naive")),
        arrays={name: array for name, array in estimate.arrays.items() if name != "covariance_root"},
    )


def _notes(model: AutologisticModel, estimate: Estimate) -> Iterator[str]:
    data, network = model.bound.data, model.network
    if (groups := GroupEffects.of(estimate)) and groups.directions.size:
        yield (
            "The other coefficients rest on the differences within groups, and are corrected for the bias "
            "that fitting a density to each group would cause."
        )
    if held := int(data.held.sum()):
        lacking = "ties or earlier outcome were" if model.temporal else "ties were"
        yield (
            f"Not explained: {counted(held, 'outcome')} of actors whose {lacking} not observed. They still "
            "count for those actors' partners."
        )
    if any(len(network.unobserved_couples(wave - data.lag)) for wave in data.waves):
        yield (
            "An unobserved tie counts by its probability, if it was returned or there at the wave before, "
            "and otherwise as absent."
        )
    if np.isnan(data.before[data.present]).any() and model.temporal:
        yield "An earlier outcome that is not known counts, for the actor's partners, as its group's share."
    if model.temporal:
        yield _SEVERAL_WAVES.format(when="the wave before" if data.lag else "the modelled wave")
    else:
        yield ONE_WAVE
