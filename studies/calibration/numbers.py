"""The numbers that claim a level or a coverage. Each yields outcomes from a fit and its truth."""

import math
import re

from scipy.stats import chi2

import tiewise as tw
from studies.calibration.rule import Outcome, covered, tested

SIMULATIONS = 99
"""With the data they make 100 networks, so a Monte Carlo test can have a level of exactly 5%."""
FUTURES = 200
"""Their 2.5% and 97.5% quantiles hold a further draw 94% of the time, or a little more for counts."""

MATCHED = "the fit has matched these statistics to the data"
ACTORS_FITTED = "the simulations use actor effects that were fitted to the same ties"

_CONSTANCY = re.compile(r"constant coefficients.*?chi-square ([\d.]+) on (\d+) df")


def _interval(name, truth, row, estimate="estimate"):
    return covered(name, truth, *row[["lower", "upper", estimate, "std_error"]].astype(float))


def coefficients(fit, truth, seed):
    table = fit.table
    for name, value in truth.coefficients.items():
        yield _interval(name, value, table.loc[name])


def null_term(fit, truth, seed):
    table = fit.table
    for name, value in truth.coefficients.items():
        if value == 0:
            yield tested(name, table.loc[name, "p_value"])


def contrast(fit, truth, seed):
    value = sum(weight * truth.coefficients[name] for name, weight in truth.contrast.items())
    yield _interval("two coefficients", value, fit.contrast(truth.contrast))


def log_odds(fit, truth, seed):
    situation, actors, value = truth.situation
    row = tw.log_odds(fit, situation, actors=actors).iloc[0]
    yield _interval("a returned, closing tie", value, row, "log_odds")


def marginal_effects(fit, truth, seed):
    # An infinite coefficient has no effect, which counts as no answer.
    table = fit.marginal_effects().reindex(list(truth.effects))
    for name, value in truth.effects.items():
        yield _interval(name, value, table.loc[name], "effect")


def forecast(fit, truth, seed):
    summary = fit.forecast(n=FUTURES, seed=seed).summary.set_index("statistic")
    for name, value in truth.future.items():
        yield covered(name, value, *summary.loc[name, ["lower", "upper"]])


def gof(fit, truth, seed):
    """Each family's one test, over all the waves."""
    for family in fit.gof(SIMULATIONS, seed=seed).overall:
        if fit.family not in ("ergm", "tergm"):
            yield tested(family.family, family.p_value, ACTORS_FITTED)
        else:
            yield tested(family.family, family.p_value, MATCHED if family.family == "model" else "")


def dyad_transitions(fit, truth, seed):
    """Whether the observed count is outside its interval, which is a test of the model."""
    table = tw.dyad_transitions(fit, n=SIMULATIONS, seed=seed)
    for row in table[table["wave"] == table["wave"].iloc[0]].itertuples():
        outside = not row.lower <= row.observed <= row.upper
        yield Outcome(f"{row.before} to {row.after}", "test", float(outside), conservative=MATCHED)


def constant_coefficients(fit, truth, seed):
    """The summary's test that all the transitions have the same coefficients."""
    found = _CONSTANCY.search(" ".join(fit.estimate.notes))
    yield tested("score test", chi2.sf(float(found[1]), int(found[2])) if found else math.nan)


def rungs(ladder, truth, seed):
    """Every rung above the first adds only terms whose coefficients are 0."""
    for rung, p_value in ladder.table["p_value"].iloc[1:].items():
        yield tested(rung, p_value)
