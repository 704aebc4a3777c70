"""Designs for `alaam`: an outcome drawn by Gibbs sampling, on ties that are drawn first."""

from dataclasses import dataclass, replace
from functools import partial

import numba
import numpy as np
from scipy.special import expit

import tiewise as tw
from studies.calibration import numbers, questions
from studies.calibration.rule import tested
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible
from studies.calibration.truth import Truth

_SWEEPS = 60
_FIRST_TIES, _RETURNED, _KEPT = 2.2, 0.5, 0.6
"""The ties that an actor starts, the share of those that are returned, and the share that last a wave."""
_TERMS = {"nodecov.score": 'nodecov("score")'}
_MATCHED = ("model", "behaviour", "behaviour_changes")
"""The fit makes the number with the outcome, and the number who kept it, agree with the data. With a term of
contagion it does so for the ties among them too, which all but fixes the autocorrelation."""


@numba.njit(cache=True)
def _gibbs(field, coupling, uniforms):
    outcome = np.zeros(len(field))
    for sweep in uniforms:
        for i in range(len(field)):
            new = 1.0 * (sweep[i] < 1 / (1 + np.exp(-field[i])))
            if new != outcome[i]:
                field += (new - outcome[i]) * coupling[i]
                outcome[i] = new
    return outcome


@dataclass(frozen=True)
class Autologistic:
    coefficients: dict
    selection: float = 1
    """How many times likelier a new tie is between two actors of the same outcome."""
    between_groups: float = 0
    """The standard deviation of the density."""

    @property
    def formula(self):
        return " + ".join(_TERMS.get(name, name) for name in self.coefficients)

    def _ties(self, pairs, outcome, random):
        weights = pairs * np.where(outcome[:, None] == outcome, self.selection, 1)
        chances = _FIRST_TIES * weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        started = random.random(pairs.shape) < chances
        return started | (started.T & (random.random(pairs.shape) < _RETURNED))

    def _outcome(self, field, ties, before, present, random):
        theta = self.coefficients.get
        field = field + theta("sender", 0) * ties.sum(axis=1) + theta("receiver", 0) * ties.sum(axis=0)
        field += theta("previous", 0) * before + theta("exposure", 0) * (ties @ before)
        coupling = theta("contagion", 0) * (1.0 * ties + ties.T)
        return _gibbs(np.where(present, field, -np.inf), coupling, random.random((_SWEEPS, len(field))))

    def draw(self, survey, random):
        """Those who do not answer give neither their ties nor their outcome."""
        roster, present = survey.roster(random), survey.presence(random)
        field = self.coefficients["density"] + self.coefficients["nodecov.score"] * roster["score"].to_numpy()
        field += np.repeat(random.normal(0, self.between_groups, len(survey.groups)), survey.groups)
        outcomes = [1.0 * (random.random(len(roster)) < expit(field + 1))]
        ties = [self._ties(possible(roster, present[0]), outcomes[0], random)]
        if survey.waves == 1:
            outcomes = [self._outcome(field, ties[0], outcomes[0], present[0], random)]
        for wave in range(1, survey.waves):
            outcomes.append(self._outcome(field, ties[-1], outcomes[-1], present[wave], random))
            pairs, kept = possible(roster, present[wave]), random.random(ties[0].shape) < _KEPT
            kept = np.triu(kept) | np.triu(kept).T
            ties.append(pairs & np.where(kept, ties[-1], self._ties(pairs, outcomes[-1], random)))
        network = survey.recorded(roster, present, ties, random)
        rows = np.array(outcomes)[:, [int(actor[1:]) for actor in network.actors]]
        for wave, row in enumerate(rows):
            row[network.unobserved_couples(wave).source] = np.nan
        return network.with_attribute("smokes", rows), Truth(self.coefficients)


def gof(fit, truth, seed):
    matched = (*_MATCHED, "autocorrelation") if "contagion" in truth.coefficients else _MATCHED
    for family in fit.gof(numbers.SIMULATIONS, seed=seed).overall:
        yield tested(family.family, family.p_value, numbers.MATCHED if family.family in matched else "")


def _design(title, model, survey, *further):
    fit = partial(tw.alaam, outcome="smokes", formula=model.formula, n_jobs=1)
    found = [numbers.coefficients, numbers.null_term, *further]
    return Design(f"alaam, {title}", partial(model.draw, survey), [Analysis("likelihood", fit, found)])


def designs():
    one = {"density": -1.2, "sender": -0.1, "receiver": 0.1, "nodecov.score": 0.5}
    school = Survey(groups=(200,), silent=0.1)
    yield _design("no contagion: non-response", Autologistic(one | {"contagion": 0}), school)
    yield _design("independent: non-response", Autologistic(one), school, gof, questions.suggestions)
    contagious = Autologistic(one | {"density": -1.8, "contagion": 0.35})
    yield _design("contagion: non-response", contagious, school, gof, questions.suggestions)
    panel = {"density": -1.8, "previous": 2, "sender": 0, "nodecov.score": 0.5}
    selection = Autologistic(panel | {"contagion": 0, "exposure": 0}, selection=4)
    survey = Survey(groups=(120,), waves=3, silent=0.1, leaving=0.05)
    yield _design("pure selection: non-response + leavers", selection, survey, numbers.constant_coefficients)
    classes = Autologistic(panel | {"density": -2.2, "contagion": 0.3}, selection=2, between_groups=0.5)
    survey = Survey(groups=(14, 18, 20, 22, 24, 26, 28, 30, 34, 44), waves=2, silent=0.1, leaving=0.05)
    yield _design("classes: groups + non-response + leavers", classes, survey)
    unlike = replace(selection, between_groups=0.7)
    yield _design("unlike classes: groups + non-response + leavers", unlike, replace(survey, waves=3))
