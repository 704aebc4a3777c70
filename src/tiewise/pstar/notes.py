"""Notes, which any reader of a fit must be told, and advice, which is for the analyst alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiewise.errors import listing
from tiewise.model.layout import regrouped
from tiewise.network.description import counted
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.solution import Solution
from tiewise.pstar.tapering import WIDTHS
from tiewise.terms.count import Dependence

CHANGED = "changed pairs"
"""The statistic that follows how much each transition changes."""
_LONGEST_SUM = 8
"""A sum of more statistics is too long to read, and is not written out."""
_SIGNIFICANT = 0.05
_SMALLEST_P = 0.001
_ROUNDING = 1e-9
"""A smaller variance, on the scale of the whole information, is the rounding of 0."""


def written_sum(names: Sequence[str], weights: Sequence[float], factor: str) -> str:
    """As in "edges - 2 mutual". `factor` formats each weight other than ±1."""
    parts = []
    for name, weight in zip(names, weights, strict=True):
        times = "" if np.isclose(abs(weight), 1) else factor.format(abs(weight))
        parts.append(f"{'-' if weight < 0 else '+'} {times}{name}")
    return " ".join(parts).removeprefix("+ ")


def on_limit(problem: Problem, parameters: CoefficientMap, likelihood: str) -> list[str]:
    """The cause of each infinite or undetermined coefficient, in words."""
    limit, binding = parameters.limit, problem.binding
    if limit is None:
        return []
    values = np.array([limit.value(unit, parameters.given) for unit in np.eye(len(binding.names))])
    infinite = np.flatnonzero(np.isinf(values) & parameters.estimated)
    notes = []
    if len(infinite):
        named = [
            f"{binding.names[k]} ({binding.labels[k]}) is {'+' if values[k] > 0 else '-'}∞" for k in infinite
        ]
        weights = parameters.direction[infinite] / abs(parameters.direction[infinite]).min()
        summed = written_sum([binding.names[k] for k in infinite], weights.tolist(), "{:.3g} ")
        cause = f"the sum {summed} is as high"
        if len(infinite) == 1:
            cause = f"its statistic is as {'high' if weights[0] > 0 else 'low'}"
        elif len(infinite) > _LONGEST_SUM:
            cause = "a sum of them is as high"
        notes.append(
            f"Separation: {listing(named)}. In the data {cause} as it can be, because some kind of "
            f"{problem.variable} never occurs or always does, so the {likelihood} rises without end. The "
            "other coefficients are estimated in the limit, where that kind is certain."
        )
    if np.isnan(values).any():
        names = listing(np.array(binding.names)[np.isnan(values)])
        notes.append(
            f"The data say nothing about {names}: no {problem.variable} that is left to vary changes it on "
            "its own."
        )
    return notes


def on_chosen_width(r: float) -> str:
    if r == WIDTHS[-1]:
        return f"The taper holds at r = {r:g}, the widest that is tried. The model may fit without one."
    return f"The widest taper that holds has r = {r:g}; r = {2 * r:g} does not. taper={r:g} gives this model."


def on_model(problem: Problem, settings: Settings, parameters: CoefficientMap) -> list[str]:
    notes = []
    if settings.taper:
        notes.append(
            f"The model is tapered (r = {settings.r:g}): statistics that stray from the observed ones are "
            "penalised. Its likelihood is not comparable with an untapered one."
        )
    if settings.errors == "naive" and problem.dependence is not Dependence.NONE:
        notes.append("Naive standard errors ignore the dependence between ties, and are usually too small.")
    if problem.constraints.words:
        notes.append(f"The networks are constrained to {problem.constraints.words}.")
    if unobserved := sum(len(problem.space.hidden(base)) for base in problem.binding.modelled):
        fate = "The likelihood sums over them, taking them to be missing at random."
        if settings.method == "mple" and problem.dependence is not Dependence.NONE:
            fate = "They are left out with their reverses, and guessed where another tie depends on them."
        noun = "possible tie" if problem.variable == "tie" else problem.variable
        notes.append(f"{counted(unobserved, noun)} had no answer. {fate}")
    if held := len(problem.space.doubtful.distinct()):
        notes.append(
            f"Not modelled: {counted(held, 'possible tie')} between actors whose earlier tie, in one "
            "direction or both, was not observed."
        )
    for column in problem.binding.decays:
        if not parameters.estimated[column]:
            notes.append(f"{problem.binding.names[column]} is at its lower limit of 0, and is held there.")
    return notes


def on_transitions(problem: Problem, solution: Solution, method: str) -> list[str]:
    """Pooled transitions may be unlike: the change in each, and a score test of equal coefficients."""
    names, waves, notes = problem.binding.names, problem.frame.waves, []
    if CHANGED in names and solution.centre is None:
        column = names.index(CHANGED)
        observed = regrouped(problem.totals, problem.wave_of_block)[:, column]
        called = problem.network.wave_names
        parts = [
            f"{called[wave - 1]} to {called[wave]}, {seen:,.0f} ({seen - residual:,.1f})"
            for wave, seen, residual in zip(waves, observed, solution.residuals[:, column], strict=False)
        ]
        changed, expected = "Possible ties that changed", "expected"
        if problem.space.has_hidden:
            changed += ", with a guess at the unobserved"
        if method == "mple" and problem.dependence is not Dependence.NONE:
            expected += " given the other ties"
        notes.append(f"{changed} (and the number {expected}), by transition: {'; '.join(parts)}.")
    if test := constancy_test(solution):
        notes.append(constancy_note(test))
    return notes


def advice(problem: Problem, solution: Solution, method: str) -> tuple[str, ...]:
    lines = []
    if method == "mple" and problem.space.has_hidden and problem.dependence is Dependence.NETWORK:
        lines.append(
            "Guesses at unobserved ties bias pseudolikelihood, and most often weaken closure. "
            'method="mle" needs no guesses.'
        )
    if (test := constancy_test(solution)) and test.p_value < _SIGNIFICANT:
        lines.append(
            "The coefficients differ between waves. Give terms one for each wave with ByWave(~...)"
            + (", or add timecov()." if problem.variable == "tie" else ".")
        )
    return tuple(lines)


class ChiSquare(NamedTuple):
    statistic: float
    freedom: int
    p_value: float


def constancy_note(test: ChiSquare) -> str:
    statistic, freedom, p = test
    level = f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"= {p:.3f}"
    return f"Test of constant coefficients over waves: chi-square {statistic:.1f} on {freedom} df, p {level}."


def constancy_test(solution: Solution) -> ChiSquare | None:
    """The score test against separate coefficients for each wave.

    With each wave's score U and its variance V, it is the least Σ (U - H s)' V⁻¹ (U - H s) over shifts s of
    the common coefficients, where H is the wave's information.
    """
    if solution.information is None or len(solution.information) < 2 or not solution.information.size:
        return None
    scale = np.sqrt(np.diag(solution.information.sum(axis=0)))
    variances = solution.information if solution.score_variances is None else solution.score_variances
    values, vectors = np.linalg.eigh(variances / np.outer(scale, scale))
    varies = values > _ROUNDING
    whitening = (vectors / scale[:, None] / np.sqrt(np.where(varies, values, np.inf))[:, None]).swapaxes(1, 2)
    scores = np.einsum("wvk,wk->wv", whitening, solution.residuals @ solution.parameters.basis).ravel()
    # Pseudolikelihood does not weigh the waves by their variances, so a common shift is taken out first.
    shifts = np.vstack(whitening @ solution.information / scale)
    scores -= shifts @ np.linalg.lstsq(shifts, scores)[0]
    statistic, freedom = float(scores @ scores), int(varies.sum()) - len(scale)
    if freedom < 1:
        return None
    from scipy.special import chdtrc

    return ChiSquare(statistic, freedom, float(chdtrc(freedom, statistic)))
