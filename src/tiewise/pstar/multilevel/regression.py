"""Exact likelihood and pseudolikelihood for groups that differ, from a table with its rows kept by block.

The pooled fit comes first. It finds the terms that coincide and the estimates that are infinite, which are
the same when groups differ by finite effects.
"""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError
from tiewise.model.groups.random_effects import times
from tiewise.model.layout import regrouped
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit import estimator
from tiewise.pstar.logit.outcomes import COMPATIBLE, OPEN, Outcomes, table_of
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.logit.sandwich import score_variances
from tiewise.pstar.multilevel.design import design_of
from tiewise.pstar.multilevel.laplace import Expansion, Mode, cumulants, find_mode, positive
from tiewise.pstar.multilevel.solution import shortfall, solution_of, with_value
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.pstar.solution import Solution
from tiewise.running import Run

_SETTLED = 1e-10
"""A squared step in a group's standard errors, far below what any table shows."""


def regress_groups(
    problem: Problem,
    parameters: CoefficientMap,
    names: set[str] | None,
    joint: bool,
    dependent: bool,
    settings: Settings,
    random: np.random.Generator,
    run: Run,
) -> Solution:
    """Fit whole dyads if `joint`, else each couple given all the others, on which it may be `dependent`."""
    pairs = Pairs(problem, estimator.LISTED_PAIRS, random)
    table = estimator.pilot_outcomes(problem, pairs, joint, run)
    limit, values = estimator.checked_maximum(problem, table, parameters, run)
    if not limit.basis.size:
        pooled = replace(problem, by_block=False)
        return estimator.regress(pooled, parameters, joint, False, settings.precision, random, run)
    information = limit.basis.T @ table.fit_at(limit.effective(values))[2] @ limit.basis
    design = design_of(problem, limit, values, information, names, run)
    table, naive = _in_order(table), settings.errors == "naive"
    expand = partial(_expansion, table, run=run)

    def maximum(start: Mode) -> tuple[Mode, Expansion]:
        if found := find_mode(expand, start, _SETTLED):
            return found
        raise ConvergenceError(
            "No maximum was found for groups that differ. Some term may rest on a few ties of each group: "
            "remove it, or let fewer terms vary. vary=False fits one set of coefficients."
        )

    (mode, expansion), variances = maximum(Mode.pooled(design)), None
    if dependent:
        variances = positive(design.basis.T @ expansion.information @ design.basis)
        # Naive errors of a few groups have no use for the true variances.
        if design.sampled or not naive:
            claimed = variances
            variances = score_variances(problem, design.parameters, mode.coefficients, claimed, run)
            if (weighted := mode.weighted_for(claimed, variances)) is not mode:
                mode, expansion = maximum(weighted)
    if wider := mode.widened(variances):
        # A few rare ties can make a coefficient seem to vary without bound. It then stays common to the
        # groups, and the errors allow for its differences, as they do for any other.
        mode, expansion = find_mode(expand, wider, _SETTLED) or (mode, expansion)
    finish = partial(solution_of, problem, variances=variances, naive=naive)
    solution = with_value(finish(mode, expansion), expansion)
    if pairs.sampled:
        expansion, noise, value_noise = _sampled(
            problem, pairs, joint, mode, solution, settings.precision, run
        )
        solution = replace(finish(mode.after(expansion, afresh=False), expansion), mc_error=noise)
        solution = with_value(solution, expansion, value_noise)
    return replace(solution, information=None) if dependent and naive else solution


def _in_order(table: Outcomes) -> Outcomes:
    return table[np.argsort(table.wave, kind="stable")]


def _expansion(table: Outcomes, mode: Mode, run: Run) -> Expansion:
    """Of a table in the order of its blocks. Outcomes that differ only in unobserved ties are added up."""
    run.check()
    coefficients, spreads = mode.coefficients, mode.spreads
    whole = _log_normaliser(table, coefficients, spreads, OPEN)
    partial_rows = table[(table.status == COMPATIBLE).any(axis=1)]
    excess = whole.plus(_log_normaliser(partial_rows, coefficients, spreads, COMPATIBLE), -1)
    return replace(excess, value=-excess.value, scores=-excess.scores)


def _log_normaliser(table: Outcomes, coefficients: Floats, spreads: Floats, least: int) -> Expansion:
    """By block, with its first three derivatives, over the outcomes of this status or more."""
    block, (blocks, size) = table.wave, coefficients.shape
    found = Expansion(
        np.zeros(blocks), np.zeros((blocks, size)), np.zeros_like(spreads), np.zeros((blocks, size))
    )
    if not len(block):
        return found
    logits = table.changes @ coefficients[block, :, None]
    probabilities, log_totals = replace(table, changes=logits).probabilities(np.ones(1), least)
    means = probabilities[:, None] @ table.changes
    centred = np.concatenate([-means, table.changes - means], axis=1)
    weights = np.column_stack([np.exp(-log_totals), probabilities]) * table.weight[:, None]
    found.value[:] = np.bincount(block, table.weight * log_totals, blocks)
    found.scores[: block[-1] + 1] = regrouped(means[:, 0] * table.weight[:, None], block)
    ends = np.searchsorted(block, np.arange(blocks + 1))
    for number in np.flatnonzero(np.diff(ends)):
        rows = slice(ends[number], ends[number + 1])
        found.information[number], found.skewness[number] = cumulants(
            centred[rows].reshape(-1, size), weights[rows].ravel(), spreads[number]
        )
    return found


def _sampled(
    problem: Problem, pairs: Pairs, joint: bool, mode: Mode, pilot: Solution, precision: float, run: Run
) -> tuple[Expansion, Floats, float]:
    """The expansion from enough samples of the far pairs, and the noise of the coefficients and the value."""
    tables = (_in_order(table_of(problem, chunk, joint)) for chunk in pairs.listed())
    listed = reduce(Expansion.plus, (_expansion(table, mode, run) for table in tables))
    rest, influence, lacking = listed.plus(listed, -1), mode.influence, np.inf
    history: list[Floats] = []
    while len(history) < estimator.LEAST_SAMPLES or lacking > estimator.MARGIN:
        chunk, weight = pairs.sample(estimator.SAMPLE_SIZE)
        sample = _expansion(_in_order(table_of(problem, chunk, joint, weight)), mode, run)
        rest = rest.plus(sample)
        history.append(np.append(times(influence, sample.scores).sum(axis=0), sample.value.sum()))
        variances = np.var(history, axis=0) / max(len(history) - 1, 1)
        lacking = shortfall(pilot, variances[:-1], precision)
        run.report(1 / max(lacking, 1), "sampling pairs with no tie")
    return listed.plus(rest, 1 / len(history)), np.sqrt(variances[:-1]), float(np.sqrt(variances[-1]))
