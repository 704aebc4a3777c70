"""What follows an actor-oriented fit, where the model is true: its tests and its forecast."""

from functools import partial

import numpy as np

import tiewise as tw
from studies.calibration import numbers, questions
from studies.calibration.actor_oriented import BEHAVIOUR, FORMULA, HABIT_EFFECTS, TIE_EFFECTS, period
from studies.calibration.rule import covered, tested
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible
from studies.calibration.truth import Truth, changes

_BEFORE, _LEVELS = 2, 5
"""Periods before the first wave, from no ties; and the values of the habit."""
_DENSITY = -1.75
"""Denser than the fits' own designs, since so few actors must still show closure and influence."""
_LEVELS_DIFFER = np.array([0.25, 0, 0, 0, 0, 0.3, 0, 0])
_UNLIKE = np.array([0.25, 0.3, 0.15, 0.25, 0.1, 0.3, 0, 0])
"""Spreads of the coefficients between classes: of density and linear shape alone, or of those on ties too."""
_MATCHED = ("model", "behaviour")
"""The fit matches the habit's mean and variance, which leaves little of its distribution."""


def draw(survey, spread, random):
    """With one more wave than is observed. Those who do not answer give neither ties nor habit."""
    roster, present = survey.roster(random), survey.presence(random)
    means, sex = (
        np.array([*(TIE_EFFECTS | HABIT_EFFECTS | {"density": _DENSITY}).values()], float),
        1 * (roster["sex"] == "F").to_numpy(),
    )
    group = np.repeat(np.arange(len(survey.groups)), survey.groups)
    coefficients = random.normal(means, spread, (len(survey.groups), len(means)))
    ties, habit = np.zeros((len(roster), len(roster)), int), random.integers(0, _LEVELS, len(roster))
    networks, habits = [], []
    for wave in range(-_BEFORE, survey.waves + 1):
        for number, own in enumerate(coefficients):
            members = np.flatnonzero((group == number) & present[max(wave - 1, 0)])
            inside, levels = ties[np.ix_(members, members)], habit[members]
            period(inside, levels, sex[members], own, random)
            ties[np.ix_(members, members)], habit[members] = inside, levels
        if wave >= 0:
            networks.append((ties > 0) & possible(roster, present[wave]))
            habits.append(habit.astype(float))
    network = survey.recorded(roster, present, networks, random)
    rows = np.array(habits[:-1])[:, [int(actor[1:]) for actor in network.actors]]
    for wave, row in enumerate(rows):
        row[network.unobserved_couples(wave).source] = np.nan
    future = changes(*networks[-2:], possible(roster, present[-1]), True)
    before, after = (each[present[-1]] for each in habits[-2:])
    future |= {"mean": after.mean(), "down": np.sum(after < before), "up": np.sum(after > before)}
    return network.with_attribute("habit", rows), Truth({}, future=future)


def gof(fit, truth, seed):
    for family in fit.gof(numbers.SIMULATIONS, seed=seed).overall:
        yield tested(family.family, family.p_value, numbers.MATCHED if family.family in _MATCHED else "")


def constant_by_effect(fit, truth, seed):
    for name, p_value in tw.constant_coefficients(fit)["p_value"].items():
        yield tested(name, p_value)


def forecast(fit, truth, seed):
    found = fit.forecast(n=numbers.FUTURES, seed=seed)
    for table in (found.summary, found.behaviour):
        for row in table.itertuples():
            yield covered(row.statistic, truth.future[row.statistic], row.lower, row.upper)


def designs():
    fit = partial(tw.saom, formula=FORMULA, behaviour=BEHAVIOUR, precision=0.1, n_jobs=1)
    others = [questions.suggestions, constant_by_effect, forecast]
    incomplete = partial(Survey, waves=3, silent=0.1, leaving=0.05)
    classes = incomplete((16, 18, 22, 24, 28, 32))
    # Simulations share the effects between classes, so where those differ, goodness of fit has no true null.
    for title, survey, spread, found in [
        ("complete", Survey(groups=(60,), waves=3), 0, [gof, *others]),
        ("non-response + leavers", incomplete((60,)), 0, [gof, *others]),
        ("groups + non-response + leavers", classes, _LEVELS_DIFFER, [gof, *others]),
        ("unlike groups + non-response + leavers", classes, _UNLIKE, others),
    ]:
        analyses = [Analysis("moments", fit, found)]
        yield Design(f"after an actor-oriented fit: {title}", partial(draw, survey, spread), analyses)
