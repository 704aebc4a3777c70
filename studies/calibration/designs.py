"""Which models meet which surveys, and which numbers are read from each fit."""

from dataclasses import replace
from functools import partial

import tiewise as tw
from studies.calibration import (
    actor_oriented,
    actor_oriented_checks,
    autologistic,
    dyadic_groups,
    fixed_degrees,
    groups,
    influence,
    numbers,
    questions,
    two_mode,
    unequal_actors,
    valued,
)
from studies.calibration.dyadic_models import Dyadic
from studies.calibration.pstar_models import PStar
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey

CONDITIONS = {
    "complete": {},
    "non-response": {"silent": 0.15},
    "one silent": {"silent": 1 / 26},
    "leavers": {"leaving": 0.1},
    "limit": {"limit": 4},
    "groups": {"groups": (12, 18, 25, 35)},
    "blanks": {"blank": 0.1},
}
"""What real data bring, as fields of a `Survey`."""

_COVARIATES = {"nodematch.sex": 0.6, "nodeicov.score": 0.25, "absdiff.noise": 0}
_RECIPROCAL = PStar({"": {"edges": -3.1, "mutual": 2, **_COVARIATES}})
_FORM, _PERSIST = {"edges": -3.5, "mutual": 1.5, **_COVARIATES}, {"edges": -0.3, "mutual": 1.2}
STATIC = PStar({"": {"edges": -3.5, "mutual": 2, **_COVARIATES, "gwesp": 0.4}})
DYADS = PStar({"Form": _FORM, "Persist": _PERSIST}, _RECIPROCAL)
CLOSURE = PStar({"Form": _FORM | {"edges": -4, "gwesp": 0.3}, "Persist": _PERSIST | {"gwesp": 0.2}}, STATIC)
MEMORY = PStar({"": {"edges": -3.6, "mutual": 1.5, **_COVARIATES, "memory": 2.5, "gwesp": 0.3}}, STATIC)
BERNOULLI = PStar({"Form": {"edges": -2.2}, "Persist": {"edges": 0.4}}, PStar({"": {"edges": -1.4}}))
TAILORS = PStar({"": {"edges": -3.14, "gwesp": 1.5, "gwdsp": -0.12, "gwdeg": 0.35}}, decay=0.25, sweeps=300)
"""The maximum likelihood estimate for Kapferer's tailor shop, whose 39 workers are strongly clustered."""

_ESTIMATORS = {
    "likelihood": {},
    "exact": {},
    "tapered": {"taper": True},
    "sandwich": {"method": "mple"},
    "bootstrap": {"method": "mple", "errors": "bootstrap", "resamples": 50},
    "imputed": {"imputations": 5},
}
_SHORT_CHAINS = {"ess": 200, "chains": 2}
"""A 95% limit then has a Monte Carlo error of a fifth of an SD, which costs about 0.005 of coverage."""

_TABLE = [numbers.coefficients, numbers.null_term, numbers.contrast]
_READINGS = [*_TABLE, numbers.log_odds, numbers.marginal_effects]
_STATIC = [*_READINGS, numbers.gof]
_POOLED = [*_READINGS, numbers.constant_coefficients]
_PANEL = [*_POOLED, numbers.gof]
_POSTERIOR = [numbers.coefficients, numbers.contrast, numbers.marginal_effects]
_LIKELIHOOD = [*_TABLE, numbers.marginal_effects]


def _survey(conditions, **fields):
    for condition in conditions.split(" + "):
        fields |= CONDITIONS[condition]
    return Survey(**fields)


def _limit(survey):
    return f"bd(maxout={survey.limit})" if survey.limit else None


def pstar(title, model, conditions, estimators, **fields):
    """`estimators` gives the numbers to read from each."""
    survey = _survey(conditions, **fields)
    fit = partial(
        tw.tergm if model.first else tw.ergm, formula=model.formula, constraints=_limit(survey), n_jobs=1
    )
    analyses = [
        Analysis(name, partial(fit, **_ESTIMATORS[name]), found) for name, found in estimators.items()
    ]
    return Design(f"{title}: {conditions}", partial(model.draw, survey), analyses)


def ladder(title, conditions, methods, **fields):
    survey = _survey(conditions, **fields)
    fit = partial(tw.ladder, constraints=_limit(survey), n_jobs=1)
    analyses = [Analysis(name, partial(fit, **_ESTIMATORS[name]), [numbers.rungs]) for name in methods]
    return Design(f"{title}: {conditions}", partial(BERNOULLI.draw, survey), analyses)


def dyadic(title, model, conditions, further=(), **fields):
    """`further` numbers are read from the default estimator alone."""
    survey = _survey(conditions, directed=model.family != "b2", **fields)
    fit = partial(getattr(tw, model.family), **model.terms)
    if model.family in ("p1", "j1"):
        analyses = [Analysis("exact", fit, [*_LIKELIHOOD, *further])]
    else:
        analyses = [
            Analysis("posterior", partial(fit, **_SHORT_CHAINS, n_jobs=1), [*_POSTERIOR, *further]),
            Analysis("Laplace", partial(fit, method="laplace", n_jobs=1), _LIKELIHOOD),
        ]
    return Design(f"{title}: {conditions}", partial(model.draw, survey), analyses)


def _static():
    quick = {"likelihood": _STATIC, "sandwich": _READINGS}
    every = quick | {"sandwich": _STATIC, "tapered": _READINGS, "bootstrap": _TABLE}
    yield pstar("static closure", STATIC, "complete", every)
    yield pstar("static closure", STATIC, "non-response", quick | {"tapered": _TABLE})
    yield pstar("static closure", STATIC, "limit", quick)
    yield pstar("static closure", STATIC, "groups", quick)
    yield pstar("static dyads", _RECIPROCAL, "non-response", {"exact": _READINGS})
    yield pstar("static dyads", _RECIPROCAL, "blanks", {"imputed": _TABLE})
    tailors = dict.fromkeys(["likelihood", "sandwich"], (numbers.coefficients,))
    yield pstar("strong closure", TAILORS, "complete", tailors, groups=(39,), directed=False)


def _temporal():
    quick = {"likelihood": _PANEL, "sandwich": _READINGS}
    every = [*_POOLED, numbers.forecast, numbers.dyad_transitions]
    yield pstar("panel dyads", DYADS, "complete", {"exact": _POOLED}, waves=3)
    yield pstar("panel dyads", DYADS, "non-response", {"exact": every, "imputed": _READINGS}, waves=3)
    yield pstar("panel dyads", DYADS, "leavers + groups", {"exact": _PANEL}, waves=4)
    yield pstar("panel closure", CLOSURE, "complete", quick, waves=3)
    yield pstar("panel closure", CLOSURE, "non-response + leavers", quick, waves=3)
    limited = {"likelihood": [*_STATIC, numbers.forecast], "sandwich": _READINGS}
    yield pstar("panel memory", MEMORY, "limit", limited, waves=2)
    yield pstar("one transition", BERNOULLI, "complete", {"exact": [numbers.forecast]}, waves=2)
    formula = f'{DYADS.formula} + Form(~absdiff("habit"))'
    lagged = Analysis("exact", partial(tw.tergm, formula=formula, lag=1), [numbers.null_term])
    yield Design("pure influence: complete", partial(influence.draw, DYADS, Survey(waves=3)), [lagged])


def _ladders():
    yield ladder("ladder", "one silent", ["likelihood"], groups=(26,), waves=2)
    yield ladder("ladder", "non-response + leavers", ["sandwich"], groups=(26,), waves=2, directed=False)


def _dyadic():
    p2, j2, b2 = Dyadic("p2", -3), Dyadic("j2", -2.3), Dyadic("b2", -2, variances=(0.5, 0.5, 0))
    yield dyadic("p1", replace(p2, family="p1"), "non-response", [numbers.gof])
    yield dyadic("j1", replace(j2, family="j1"), "complete")
    yield dyadic("p2", p2, "non-response", [numbers.gof])
    yield dyadic("j2", j2, "groups + non-response")
    yield dyadic("b2", b2, "non-response")
    yield dyadic(
        "p2, small variances", replace(p2, density=-2.3, variances=(0.1, 0.1, 0)), "complete", groups=(25,)
    )
    panel = replace(p2, density=-3.3, memory=2)
    yield dyadic("p2 with memory", panel, "non-response + leavers", [numbers.forecast], groups=(25,), waves=3)


def _questions():
    asked = [questions.joint_test, questions.suggestions, questions.probabilities]
    closure = PStar({"": {"edges": -3.1, "mutual": 2, **_COVARIATES, "nodeicov.score": 0, "gwesp": 0.4}})
    yield pstar("questions, closure", closure, "non-response + limit", {"likelihood": asked}, groups=(30,))
    form = {"edges": -2.8, "mutual": 1.5, "nodematch.sex": 0.6}
    first = PStar({"": {"edges": -2.3, "mutual": 2}}, sweeps=10)
    panel = PStar(
        {"Form": form | {"nodeicov.score": 0, "absdiff.noise": 0}, "Persist": _PERSIST}, first, sweeps=10
    )
    nested = questions.nested_test(PStar({"Form": form, "Persist": _PERSIST}).formula)
    classes = {"groups": (9, 10, 10, 11, 11, 12, 12, 15), "waves": 2}
    yield pstar("questions, classes", panel, "non-response", {"exact": [*asked, nested]}, **classes)
    # At this coefficient, gwesp's own test in the true model has a power of a little over 0.9.
    weak = PStar({"": {**_RECIPROCAL.parts[""], "gwesp": 0.3}})
    fit = partial(tw.ergm, formula=_RECIPROCAL.formula)
    lacking = Analysis("exact", fit, [questions.ranking("gwesp(0.5)")])
    yield Design("questions, closure left out: complete", partial(weak.draw, Survey()), [lacking])


DESIGNS = {
    design.name: design
    for group in (
        _static,
        _temporal,
        _ladders,
        _dyadic,
        _questions,
        groups.designs,
        dyadic_groups.designs,
        unequal_actors.designs,
        autologistic.designs,
        fixed_degrees.designs,
        two_mode.designs,
        valued.designs,
        actor_oriented.designs,
        actor_oriented_checks.designs,
    )
    for design in group()
}
