"""Actors whose unmodelled activity and popularity differ widely, fitted given their degrees.

Each tie's log-odds gain an effect of its sender and one of its receiver. The degrees are sufficient for those
effects, so given the degrees the ties follow the model's other terms exactly, with the same coefficients.
The data are thus drawn with no constraint, by a sampler that shares not even a move with the fit.
"""

from functools import partial

import numpy as np

import tiewise as tw
from studies.calibration import gibbs, numbers
from studies.calibration.pstar_models import SWEEPS, PStar
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible, predictors
from studies.calibration.truth import Truth

_MODEL = PStar({"": {"mutual": 1.5, "nodematch.sex": 0.6, "absdiff.noise": 0, "gwesp": 0.3}})
_INTERCEPT, _ACTOR_SD = -3.3, 0.6
"""They give about four ties an actor, with degrees from 0 to a dozen."""


def _draw(survey, random):
    roster, present, terms = survey.roster(random), survey.presence(random), _MODEL.parts[""]
    sends, receives = random.normal(0, _ACTOR_SD, (2, len(roster)))
    linear = _INTERCEPT + sends[:, None] + receives
    linear += sum(terms.get(term, 0) * column for term, column in predictors(roster).items())
    structure = tuple(float(terms.get(term, 0)) for term in gibbs.DEPENDENT)
    pairs, options = possible(roster, present[0]), {"directed": True, "limit": None, "sweeps": SWEEPS}
    ties = gibbs.draw(np.zeros_like(pairs), pairs, linear, structure, _MODEL.decay, random=random, **options)
    coefficients = {_MODEL.name("", term, True): value for term, value in terms.items()}
    truth = Truth(coefficients, contrast=dict.fromkeys(list(coefficients)[:2], 1))
    return survey.recorded(roster, present, [ties], random), truth


def designs():
    fit = partial(tw.ergm, formula=_MODEL.formula, constraints="degrees", n_jobs=1)
    analysis = Analysis("likelihood", fit, [numbers.coefficients, numbers.null_term, numbers.contrast])
    yield Design("static closure: fixed degrees", partial(_draw, Survey()), [analysis])
