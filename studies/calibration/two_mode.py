"""People and their clubs, in towns of unequal size, drawn by a Gibbs sampler on the matrix of memberships."""

from functools import partial

import numpy as np
import pandas as pd
from numba import njit

import tiewise as tw
from studies.calibration import numbers
from studies.calibration.running import Analysis, Design
from studies.calibration.truth import Truth

_TOWNS, _ONE_TOWN = ((25, 8), (40, 10), (55, 14)), ((90, 20),)
"""The numbers of people and of clubs."""
_DECAY, _BETA, _SWEEPS = 0.5, 0.5, 60
_TERMS = {
    "edges": "edges",
    "b1factor.sex.m": 'b1factor("sex")',
    "b2cov.fee": 'b2cov("fee")',
    "b1cov.noise": 'b1cov("noise")',
    "gwb1deg.fixed.0.5": f"gwb1degree({_DECAY})",
    "b1nodematch.sex": f'b1nodematch("sex", beta={_BETA})',
}
STATIC = dict(zip(_TERMS, [-2.4, 0.3, -0.3, 0, 0.6, 0.4], strict=True))
FORM = dict(zip(_TERMS, [-3.4, 0.3, -0.3, 0, 0.6, 0.4], strict=True))
PERSIST = {"edges": 0.4, "gwb1deg.fixed.0.5": 0.5}


@njit
def gibbs(ties, free, linear, male, evenness, likeness, uniforms):
    """Redraw each free cell in turn, once for each matrix of uniform numbers."""
    degrees, members = ties.sum(axis=1), np.zeros((2, ties.shape[1]))
    for person in range(len(ties)):
        members[male[person]] += ties[person]
    for sweep in uniforms:
        for person, club in np.argwhere(free):
            old = ties[person, club]
            own, alike = degrees[person] - old, members[male[person], club] - old
            matches = (alike + 1) * alike**_BETA - alike * max(alike - 1, 0) ** _BETA
            log_odds = linear[person, club] + evenness * (1 - np.exp(-_DECAY)) ** own + likeness * matches / 2
            new = ties[person, club] = 1 if sweep[person, club] * (1 + np.exp(-log_odds)) < 1 else 0
            degrees[person] += new - old
            members[male[person], club] += new - old
    return ties


def _drawn(coefficients, start, free, people, clubs, random):
    edges, man, fee, noise, evenness, likeness = (float(coefficients.get(name, 0)) for name in _TERMS)
    male = (people["sex"] == "m").to_numpy(int)
    linear = (
        edges + (man * male + noise * people["noise"].to_numpy())[:, None] + fee * clubs["fee"].to_numpy()
    )
    return gibbs(start.copy(), free, linear, male, evenness, likeness, random.random((_SWEEPS, *free.shape)))


def _town(town, sizes, waves, random):
    """Its people, its clubs, and a matrix for each wave."""
    people, clubs = (
        pd.DataFrame({"id": [f"{town}{letter}{k}" for k in range(size)], "mode": mode, "town": town})
        for size, letter, mode in zip(sizes, "pc", (1, 2), strict=True)
    )
    people = people.assign(sex=random.choice(["f", "m"], len(people)), noise=random.normal(size=len(people)))
    clubs = clubs.assign(fee=random.normal(size=len(clubs)))
    ties = [_drawn(STATIC, np.zeros(sizes, int), np.ones(sizes, bool), people, clubs, random)]
    for _ in range(waves - 1):
        before = ties[-1]
        either = _drawn(FORM, before, before == 0, people, clubs, random)
        ties.append(either - before + _drawn(PERSIST, before, before == 1, people, clubs, random))
    return people, clubs, ties


def draw(towns, waves, silent, blank, random):
    """A share of the people is `silent` at the last wave, and the sex of another is `blank`."""
    nodes, rows, missing = [], [], []
    for town, sizes in enumerate(towns):
        people, clubs, ties = _town(town, sizes, waves, random)
        unheard = random.random(len(people)) < silent
        ties[-1][unheard] = 0
        missing += [*people["id"][unheard]]
        wave, person, club = np.nonzero(ties)
        ends = {"source": people["id"].to_numpy()[person], "target": clubs["id"].to_numpy()[club]}
        rows.append(pd.DataFrame({**ends, "wave": wave + 1}))
        nodes += [people.assign(sex=people["sex"].mask(random.random(len(people)) < blank)), clubs]
    network = tw.read(
        pd.concat(rows, ignore_index=True),
        nodes=pd.concat(nodes, ignore_index=True),
        mode="mode",
        groups="town",
        missing={waves: missing} if missing else None,
    )
    parts = {"Form~": FORM, "Persist~": PERSIST} if waves > 1 else {"": STATIC}
    return network, Truth({part + name: value for part, own in parts.items() for name, value in own.items()})


def designs():
    terms, kept = " + ".join(_TERMS.values()), " + ".join(_TERMS[name] for name in PERSIST)
    static = partial(tw.ergm, formula=terms, n_jobs=1)
    panel = partial(tw.tergm, formula=f"Form(~{terms}) + Persist(~{kept})", n_jobs=1)
    table = [numbers.coefficients, numbers.null_term]

    def both(fit):
        return [
            Analysis("likelihood", fit, [*table, numbers.gof]),
            Analysis("sandwich", partial(fit, method="mple"), table),
        ]

    yield Design("two modes: groups + non-response", partial(draw, _TOWNS, 1, 0.15, 0), both(static))
    yield Design("two modes, panel: non-response", partial(draw, _ONE_TOWN, 2, 0.15, 0), both(panel))
    imputed = Analysis("imputed", partial(static, method="mple", imputations=5), table)
    yield Design("two modes: blanks", partial(draw, _ONE_TOWN, 1, 0, 0.15), [imputed])
