"""A panel in which friends grow alike, and likeness has no effect on who becomes friends."""

import numpy as np

from studies.calibration.surveys import possible
from studies.calibration.truth import Truth

_PULL = 0.6
"""The share of the way to the friends' mean that an actor moves in one wave."""
_NOISE = 0.5


def draw(model, survey, random):
    """`model` must ignore the changing attribute `habit`, whose true effect on forming ties is then 0."""
    roster, present = survey.roster(random), survey.presence(random)
    pairs = [possible(roster, there) for there in present]
    ties = [model.first.wave(survey, roster, pairs[0], np.zeros_like(pairs[0]), random)]
    habits = [random.normal(size=len(roster))]
    for wave in range(1, survey.waves):
        ties.append(model.wave(survey, roster, pairs[wave], ties[-1], random))
        own, degree = habits[-1], ties[-1].sum(axis=1)
        friends = np.where(degree > 0, ties[-1] @ own / np.maximum(degree, 1), own)
        habits.append(own + _PULL * (friends - own) + random.normal(0, _NOISE, len(own)))
    roster = roster.assign(**{f"habit_{wave}": habit for wave, habit in enumerate(habits, 1)})
    return survey.recorded(roster, present, ties, random), Truth({"Form~absdiff.habit.lag1": 0})
