"""Friendships and a habit that change together, one ministep at a time, on a dense matrix."""

from functools import partial

import numpy as np
import pandas as pd
from numba import njit

import tiewise as tw
from studies.calibration import numbers
from studies.calibration.running import Analysis, Design
from studies.calibration.truth import Truth

TIE_EFFECTS = {"density": -2.0, "recip": 1.8, "gwespFF": 0.7, "sameX.sex": 0.4, "absDiffX.habit": -0.35}
HABIT_EFFECTS = {"habit~linear": 0.0, "habit~quad": -0.1, "habit~avSim": 4.0}
FORMULA = 'density + recip + gwespFF + sameX("sex") + absDiffX("habit")'
BEHAVIOUR = {"habit": "linear + quad + avSim"}
_RATES = 3.0, 1.2
_TOP, _RATIO = 4, 1 - np.exp(-0.69)
"""The habit runs from 0 to the first. The second is what each further shared friend adds, over the last."""
_BEFORE = 3
"""Periods before the first wave, from no ties, so that it already shows selection or influence."""
_SPREAD = np.array([0.25, 0.3, 0.15, 0.25, 0.1, 0.3, 0, 0])
"""Of the coefficients, between classes."""
_SCHOOL = (120,)
"""With 60 actors, avSim has a standard error of 2 to 4, and one panel in 50 has no finite estimate of it."""
_CLASSES = (16, 18, 20, 20, 22, 24, 24, 26, 28, 30)


@njit
def _chosen(gains, random):
    weights = np.cumsum(np.exp(gains))
    return np.searchsorted(weights, random.random() * weights[-1])


@njit
def period(ties, habit, sex, coefficients, random):
    """Change the ties and the habit in place. To choose oneself is to change no tie."""
    density, mutual, closure, same, apart, linear, quad, pull = coefficients
    size = len(habit)
    for _ in range(random.poisson(size * sum(_RATES))):
        i = random.integers(0, size)
        friends = np.flatnonzero(ties[i])
        if random.random() * sum(_RATES) < _RATES[0]:
            shared = np.zeros(size)
            for friend in friends:
                shared += ties[friend]
            gains = density + mutual * ties[:, i] + closure * (1 - _RATIO**shared) / (1 - _RATIO)
            gains = (gains + same * (sex == sex[i]) + apart * np.abs(habit - habit[i])) * (1 - 2 * ties[i])
            gains[i] = 0
            j = _chosen(gains, random)
            ties[i, j] = 0 if j == i else 1 - ties[i, j]
        else:
            levels = np.arange(max(habit[i] - 1, 0), min(habit[i] + 1, _TOP) + 1)
            gains = linear * levels + quad * (levels - _TOP / 2) ** 2
            for friend in friends:
                gains -= pull * np.abs(levels - habit[friend]) / _TOP / len(friends)
            habit[i] = levels[_chosen(gains, random)]


def _class(name, size, waves, coefficients, silent, random):
    """Its actors, its ties, and by wave those who gave no answers about either."""
    ids = np.array([f"{name}.{k}" for k in range(size)])
    sex, habit = random.integers(0, 2, size), random.integers(0, _TOP + 1, size)
    ties, nodes = np.zeros((size, size), int), pd.DataFrame({"id": ids, "class": name, "sex": sex})
    rows, missing = [], {}
    for wave in range(2 - _BEFORE, waves + 1):
        period(ties, habit, sex, coefficients, random)
        if wave > 0:
            unheard = random.random(size) < silent
            source, target = np.nonzero(ties * ~unheard[:, None])
            rows.append(pd.DataFrame({"source": ids[source], "target": ids[target], "wave": wave}))
            nodes[f"habit_{wave}"], missing[wave] = np.where(unheard, np.nan, habit), [*ids[unheard]]
    return nodes, pd.concat(rows), missing


def draw(sizes, waves, changes, silent, random):
    """`changes` replace some of the usual coefficients. With several classes, those are the means."""
    truth = TIE_EFFECTS | HABIT_EFFECTS | changes
    means, spread = np.array([*truth.values()], float), _SPREAD * (len(sizes) > 1)
    classes = [
        _class(f"c{number}", size, waves, random.normal(means, spread), silent, random)
        for number, size in enumerate(sizes)
    ]
    nodes, ties, unheard = zip(*classes, strict=True)
    missing = {
        wave: own for wave in range(1, waves + 1) if (own := [i for each in unheard for i in each[wave]])
    }
    network = tw.read(
        pd.concat(ties, ignore_index=True),
        nodes=pd.concat(nodes, ignore_index=True),
        directed=True,
        groups="class",
        missing=missing or None,
    )
    # The fit centres the habit on its observed mean, so its linear shape has no one true value.
    del truth["habit~linear"]
    if len(sizes) == 1:
        truth |= {"rate.1": _RATES[0], "habit~rate.1": _RATES[1]}
    return network, Truth(truth)


def designs():
    fit = partial(tw.saom, formula=FORMULA, behaviour=BEHAVIOUR, n_jobs=1)
    analyses = [Analysis("moments", fit, [numbers.coefficients, numbers.null_term])]
    selection = {"density": -1.75, "habit~avSim": 0}
    influence = {"density": -2.1, "absDiffX.habit": 0}
    for title, sizes, waves, changes, silent in [
        ("selection alone: complete", _SCHOOL, 3, selection, 0),
        ("influence alone: complete", _SCHOOL, 3, influence, 0),
        ("selection alone: non-response", _SCHOOL, 3, selection, 0.1),
        ("influence alone: non-response", _SCHOOL, 3, influence, 0.1),
        ("selection alone: unlike classes", _CLASSES, 2, selection | {"density": -1.4, "gwespFF": 0.5}, 0),
    ]:
        yield Design(f"actor-oriented, {title}", partial(draw, sizes, waves, changes, silent), analyses)
