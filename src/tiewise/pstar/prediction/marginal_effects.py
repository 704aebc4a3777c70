"""Average marginal effects on each tie's probability given the rest of the network.

That probability is p = expit(θ·δ). A taper takes τ·δ(2a + δ) from the log-odds, where a is how far the
statistics without the tie lie from the taper's centre. The effects' covariance is by the delta method.
For a posterior, the effects and their covariance are those over its draws of the coefficients.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from tiewise.arrays import Floats
from tiewise.model.diagnostics import spaced
from tiewise.model.effects import MarginalEffects, Predictors, Probe
from tiewise.model.estimate import Estimate
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.estimator import outcomes_of
from tiewise.pstar.logit.outcomes import collected
from tiewise.pstar.prediction.probabilities import completions, require_single_ties
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import Run
from tiewise.terms.library.configurations import tie_count

_COMPLETIONS = 10
"""Draws of the unobserved ties. They enter only through a mean over many pairs, so few are enough."""
_POSTERIOR_DRAWS = 400
"""The Monte Carlo error of an effect is then 0.05 of its posterior SD."""


def marginal_effects(
    distribution: Distribution, estimate: Estimate, columns: Sequence[int], impute: bool, run: Run
) -> MarginalEffects:
    """For these columns, but for intercepts. With `impute`, unobserved ties are drawn from the model."""
    problem, coefficients = distribution.problem, distribution.coefficients
    require_single_ties(problem, "marginal effects")
    probe, size = Probe(problem.binding), len(coefficients)
    changes, present, blocks, weight = _pairs(distribution, probe, impute, run)
    predictors, own = Predictors(), changes[:, :size]
    predictors.add(probe, changes)
    added = distribution.added_by_groups(blocks.astype(int))
    log_odds, pull, taper = own @ coefficients + np.sum(own * added, axis=1), np.zeros_like(own), None
    if distribution.taper is not None:
        away = (problem.totals - distribution.taper.centre)[blocks.astype(int)] - present[:, None] * own
        taper = distribution.taper.weights[blocks.astype(int)]
        log_odds, pull = log_odds - (taper * own * (2 * away + own)).sum(axis=1), 2 * taper * (away + own)
    limit = []
    if problem.constraints:
        limit = [
            "with room for the tie" if problem.constraints.allow_empty else "whose tie could be otherwise"
        ]
    parameters = CoefficientMap.of_estimate(problem.binding, estimate)
    draws: Floats = np.zeros((0, size))
    if estimate.method == "mcmc" and estimate.draws is not None:
        draws = parameters.effective(spaced(estimate.draws, _POSTERIOR_DRAWS))
    names, values, jacobian, kinds, among, drawn = [], [], [], [], [], []
    for column in columns:
        run.check()
        if (effect := predictors.effect(column)) is None:
            continue
        rows, value, gradient = effect.rows, 0.0, np.zeros(size)
        shares = predictors.statistics[column].sign[rows] * weight[rows] / weight[rows].sum()
        # Sums are taken around one row, or a covariate far from 0 would lose its digits between scenarios.
        around, total = own[rows] - own[0], 0.0
        at_draws = np.zeros(len(draws))
        for times, move in effect.scenarios:
            moved, shifts = log_odds[rows], dict(predictors.shifts(move, rows))
            for k, shift in shifts.items():
                moved += shift * (coefficients[k] + added[rows, k])
                if taper is not None:
                    moved -= shift * (pull[rows, k] + taper[rows, k] * shift)
            probability = expit(moved)
            slopes = times * shares * probability * (1 - probability)
            value += times * shares @ probability
            gradient, total = gradient + slopes @ around, total + slopes.sum()
            gradient[[*shifts]] += [slopes @ shift for shift in shifts.values()]
            if len(draws):
                scenario = own[rows].copy()
                for k, shift in shifts.items():
                    scenario[:, k] += shift
                at_draws += [times * shares @ expit(scenario @ row) for row in draws]
        drawn.append(at_draws)
        names.append(problem.binding.names[column])
        values.append(value)
        jacobian.append(gradient + total * own[0])
        kinds.append(effect.kind)
        among.append(predictors.among(column, weight[rows].sum(), *limit))
    if len(draws) and names:
        return MarginalEffects(names, np.mean(drawn, axis=1), np.atleast_2d(np.cov(drawn)), kinds, among)
    slopes = np.reshape(jacobian, (len(names), size))
    slopes *= parameters.jacobian(estimate.values)
    return MarginalEffects(names, np.array(values), estimate.covariance_of(slopes), kinds, among)


def _pairs(
    distribution: Distribution, probe: Probe, impute: bool, run: Run
) -> tuple[Floats, Floats, Floats, Floats]:
    """Of the observed pairs whose tie may vary: change statistics, states, blocks (if unlike), weights."""
    problem = distribution.problem
    binding = problem.binding
    # The tables hold the effects of toggles. One more count shows each toggle's direction and block.
    blocks = len(binding.frame.block_sizes)
    alike = distribution.taper is None and distribution.group_effects is None
    numbers = np.ones(blocks) if alike else np.arange(1.0, blocks + 1)
    marker = replace(tie_count("", "", dict.fromkeys(binding.modelled, 1.0)), scale=numbers)
    probed = replace(binding, counts=(*probe.counts, marker))
    states: list[Problem] = [problem]
    if impute:
        draws = completions(distribution, _COMPLETIONS, np.random.SeedSequence(0), run)
        states = [problem.with_ties(ties) for _, ties in draws]
    table = collected(
        outcomes_of(state.with_binding(probed), False, np.random.default_rng(0), run) for state in states
    )
    toggles, marks = table.changes[:, 0, :-1], table.changes[:, 0, -1]
    present = (marks < 0).astype(float)
    return toggles * np.sign(marks)[:, None], present, abs(marks) - 1, table.weight / len(states)
