"""Average marginal effects on each tie's probability, given the actors' effects but not the reverse tie.

That probability depends on three linear predictors: the tie's own `mu`, the reverse tie's, and `rho`. A
symmetric predictor moves both ties of a dyad. In the j family only the tie's own `mu` matters.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.binding.specification import ACTOR_PARTS, as_sender_terms
from tiewise.dyadic.likelihood.design import LARGEST_PREDICTOR, RHO
from tiewise.dyadic.likelihood.dyad_outcomes import TIE, UNOBSERVED, outcomes_of, scored
from tiewise.dyadic.prediction.delta_method import delta_covariance
from tiewise.dyadic.prediction.probabilities import uncertain_parameters
from tiewise.model.effects import Effect, MarginalEffects, Predictors, Probe
from tiewise.model.estimate import Estimate
from tiewise.model.predictors import couple_binding, couple_changes
from tiewise.network import Couples
from tiewise.running import Run

_OWN, _REVERSE = range(2)
"""With `RHO`, the three linear predictors as one tie of a dyad sees them."""


@dataclass(frozen=True, eq=False)
class _Ties:
    """Each possible tie, as a dyad and one of its two sides. An undirected tie is seen from both ends."""

    dyad: Ints
    side: Ints
    reverse: Ints
    """The row of the reverse tie, or its own where there is none."""

    @classmethod
    def of(cls, model: Regression) -> "_Ties":
        possible = model.dyads.possible if model.specification.directed else model.dyads.possible[:, [0, 0]]
        dyad, side = np.nonzero(possible)
        own = np.arange(len(dyad))
        return cls(dyad, side, np.where(possible[dyad, 1 - side], own + 1 - 2 * side, own))


def _predictors(model: Regression, ties: _Ties) -> tuple[Predictors, list[int]]:
    """The model's statistics taken apart, and the coefficient of each."""
    dyads, specification, own = model.dyads, model.specification, model.coefficients
    nodes = Couples(dyads.ends[ties.dyad, ties.side], dyads.ends[ties.dyad, 1 - ties.side])
    waves, actors = dyads.frame.wave[nodes.source], dyads.frame.actor
    couples = Couples(actors[nodes.source], actors[nodes.target])
    predictors, positions = Predictors(), []
    for part in (part for part in specification.parts if part in specification.formulas):
        network, formula = model.network, specification.formulas[part]
        if part in ACTOR_PARTS:
            network, formula = replace(network, directed=True), as_sender_terms(network, part, formula)
        seen = couples.reversed() if part == "receiver" else couples
        seen = seen if network.directed else seen.ascending()
        by_wave = [seen[waves == wave] for wave in model.modelled_waves]
        probe = Probe(couple_binding(network, formula, model.modelled_waves, by_wave, lag=model.lag or 0))
        changes = couple_changes(replace(probe.binding, counts=probe.counts), by_wave)
        predictors.add(probe, changes, "reciprocity." if part == "reciprocity" else "", part == "receiver")
        positions += [k for k, each in enumerate(own.parts) if each == part and k != own.intercepts[k]]
    return predictors, positions


class _Average:
    """One effect, as a function of the parameters."""

    def __init__(
        self,
        model: Regression,
        ties: _Ties,
        found: Predictors,
        positions: list[int],
        column: int,
        effect: Effect,
    ) -> None:
        self.design, self.report = model.design, model.coefficients.report
        rows = effect.rows
        side = ties.side[rows] if model.specification.directed else np.zeros_like(rows)
        self.places = np.array([side, 1 - side, np.full_like(side, RHO)]), ties.dyad[rows]
        self.shares = found.statistics[column].sign[rows] / len(rows)
        reverse_state = np.maximum(model.dyads.states[ties.dyad[rows], 1 - side], UNOBSERVED)
        self.outcomes = outcomes_of(np.full(len(rows), TIE), reverse_state)
        symmetric = {
            key
            for key, each in found.predictors.items()
            if model.specification.directed and np.array_equal(each.values, each.values[ties.reverse])
        }
        self.scenarios = []
        for times, move in effect.scenarios:
            mirrored = {key: by for key, by in move.items() if key in symmetric}
            shifts = []
            for place, own, at in [(_OWN, move, rows), (_REVERSE, mirrored, ties.reverse[rows])]:
                for k, shift in found.shifts(own, at):
                    if model.coefficients.parts[positions[k]] != "reciprocity":
                        shifts.append((place, positions[k], shift))
                    elif place == _OWN:
                        shifts.append((RHO, positions[k], shift))
            self.scenarios.append((times, shifts))

    def _scored(self, parameters: Floats, odds: Floats) -> Iterator[tuple[Floats, Floats]]:
        """By scenario: each tie's weighted probability, and the scores of its logarithm."""
        coefficients, odds = self.report @ parameters[: self.design.coefficients], odds[self.places]
        for times, shifts in self.scenarios:
            moved = np.zeros_like(odds)
            for place, position, shift in shifts:
                moved[place] += coefficients[position] * shift
            factors = np.exp(moved.clip(-LARGEST_PREDICTOR, LARGEST_PREDICTOR, out=moved), out=moved)
            scores, probabilities = scored(self.design.marginal, odds, self.outcomes, factors)
            yield times * self.shares * probabilities, scores

    def value(self, parameters: Floats, odds: Floats) -> float:
        return float(sum(weighted.sum() for weighted, _ in self._scored(parameters, odds)))

    def gradient(self, parameters: Floats, odds: Floats) -> Floats:
        by_dyad, direct = np.zeros_like(odds), np.zeros(len(self.report))
        for (weighted, scores), (_, shifts) in zip(
            self._scored(parameters, odds), self.scenarios, strict=True
        ):
            np.add.at(by_dyad, self.places, weighted * scores)
            for place, position, shift in shifts:
                direct[position] += (weighted * scores[place]) @ shift
        gradient = self.design.gradient(by_dyad)
        gradient[: len(direct)] += direct @ self.report
        return gradient


def marginal_effects(model: Regression, estimate: Estimate) -> MarginalEffects:
    """Over a posterior's draws, or at a likelihood's maximum with the delta method."""
    ties = _Ties.of(model)
    predictors, positions = _predictors(model, ties)
    modelled = model.dyads.modelled[ties.dyad, ties.side if model.specification.directed else 0]
    names, averages, kinds, among = [], [], [], []
    for column, position in enumerate(positions):
        effect = predictors.effect(column, modelled) if np.isfinite(estimate.limits[position]) else None
        if effect is not None:
            names.append(model.coefficients.names[position])
            averages.append(_Average(model, ties, predictors, positions, column, effect))
            kinds.append(effect.kind)
            among.append(
                predictors.among(column, len(effect.rows) / (1 if model.specification.directed else 2))
            )
    rows = uncertain_parameters(estimate)
    found = np.zeros((len(rows), len(names)))
    with Run("Marginal effects", n_jobs=1) as run:
        for done, parameters in enumerate(rows):
            odds = model.design.odds(parameters)
            found[done] = [average.value(parameters, odds) for average in averages]
            run.report(done / len(rows))
        if estimate.draws is None:
            covariance = _delta_covariance(model, estimate, averages, run)
        else:
            centred = found - found.mean(axis=0)
            covariance = centred.T @ centred / (len(found) - 1)
    return MarginalEffects(names, found.mean(axis=0), covariance, kinds, among)


def _delta_covariance(model: Regression, estimate: Estimate, averages: list[_Average], run: Run) -> Floats:
    if not averages:
        return np.zeros((0, 0))
    design, (mode,) = model.design, uncertain_parameters(estimate)
    jacobian = np.array([average.gradient(mode, design.odds(mode)) for average in averages])
    return delta_covariance(model, estimate, jacobian, run)
