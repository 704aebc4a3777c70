"""True static and temporal ERGMs, drawn wave by wave."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from studies.calibration import gibbs
from studies.calibration.surveys import possible, predictors
from studies.calibration.truth import Truth, changes, tie_effects

SWEEPS = 60
"""Each tie is redrawn this often. These models forget an empty start in about ten sweeps."""
_TERMS = {
    "nodematch.sex": 'nodematch("sex")',
    "nodeicov.score": 'nodeicov("score")',
    "absdiff.noise": 'absdiff("noise")',
    "memory": 'memory(type="autoregression")',
    "gwesp": "gwesp({decay})",
    "gwdsp": "gwdsp({decay})",
    "gwdeg": "gwdegree({decay})",
}
_WITH_EFFECTS = ("nodematch.sex", "nodeicov.score", "mutual", "memory")


class Part(NamedTuple):
    """One ERGM of a transition: it draws the `free` pairs, and sees a tie on each `held` one."""

    free: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class PStar:
    parts: Mapping[str, Mapping[str, float]]
    """The coefficients of `Form` and `Persist`, or under "" those of bare terms."""
    first: "PStar | None" = None
    """What draws the first wave of a temporal model."""
    decay: float = 0.5
    sweeps: int = SWEEPS

    @property
    def formula(self):
        sums = {
            operator: " + ".join(_TERMS.get(term, term).format(decay=self.decay) for term in terms)
            for operator, terms in self.parts.items()
        }
        return " + ".join(f"{operator}(~{terms})" if operator else terms for operator, terms in sums.items())

    def name(self, operator, term, directed):
        """As in a fit's table."""
        if term.startswith("gw"):
            term = f"{term}{'.OTP' if directed else ''}.fixed.{self.decay}"
        return f"{operator}~{term}" if operator else term

    def _each_part(self, roster, pairs, before):
        """With its predictors, their part of the log-odds, and the coefficients of its dependent terms."""
        none, columns = np.zeros_like(pairs), predictors(roster) | {"memory": 1.0 * before}
        parts = {
            "": Part(pairs, none),
            "Form": Part(pairs & ~before, pairs & before),
            "Persist": Part(pairs & before, none),
        }
        for operator, terms in self.parts.items():
            linear = sum(value * columns[term] for term, value in terms.items() if term in columns)
            structure = tuple(float(terms.get(term, 0)) for term in gibbs.DEPENDENT)
            yield operator, parts[operator], columns, linear, structure

    def wave(self, survey, roster, pairs, before, random):
        """`Form` is an ERGM of the two waves' union, and `Persist` one of their intersection."""
        if survey.limit and "" not in self.parts:
            raise ValueError("Under a nomination limit, Form and Persist cannot be drawn apart.")
        options = {
            "directed": survey.directed,
            "limit": survey.limit,
            "sweeps": self.sweeps,
            "random": random,
        }
        ties = np.zeros_like(pairs)
        for _, part, _, linear, structure in self._each_part(roster, pairs, before):
            ties |= part.free & gibbs.draw(part.held, part.free, linear, structure, self.decay, **options)
        return ties

    def draw(self, survey, random):
        roster, present = survey.roster(random), survey.presence(random)
        pairs = [possible(roster, there) for there in present]
        ties = [(self.first or self).wave(survey, roster, pairs[0], np.zeros_like(pairs[0]), random)]
        transitions, future = [(pairs[0], np.zeros_like(pairs[0]), ties[0])], {}
        if self.first:
            for wave in range(1, survey.waves + 1):
                ties.append(self.wave(survey, roster, pairs[wave], ties[-1], random))
            *transitions, _ = zip(pairs[1:], ties[:-1], ties[1:], strict=True)
            future = changes(ties[-2], ties[-1], pairs[-1], survey.directed)
        coefficients = {
            self.name(operator, term, survey.directed): value
            for operator, terms in self.parts.items()
            for term, value in terms.items()
        }
        truth = Truth(
            coefficients,
            contrast=dict.fromkeys(list(coefficients)[:2], 1),
            situation=self._situation(roster, pairs[-1]),
            effects=self._effects(survey, roster, transitions),
            future=future,
            kinds=partial(self._kinds, survey, roster, transitions),
        )
        return survey.recorded(roster, present, ties, random), truth

    def _situation(self, roster, pairs):
        """A new tie i→j that returns a new tie and closes a two-path, so each of those terms gains 1."""
        i = pairs.sum(axis=1).argmax()
        j, k = np.flatnonzero(pairs[i])[:2]
        added = {term: column[i, j] for term, column in predictors(roster).items()} | {
            "mutual": 1,
            "gwesp": 1,
        }
        terms = self.parts.get("Form") or self.parts[""]
        text = "j>i:2 i>k:2 k>j:2" if self.first else "j>i i>k k>j"
        actors = dict(zip("ijk", roster["id"][[i, j, k]], strict=True))
        return text, actors, sum(value * added.get(term, 0) for term, value in terms.items())

    def _log_odds(self, survey, roster, transitions):
        """Of each part of each transition, given all other ties, with the pairs that it could tie.

        A full sender adds no tie.
        """
        for step, (pairs, before, after) in enumerate(transitions):
            room = after.sum(axis=1, keepdims=True) - after < (survey.limit or len(after))
            for operator, part, columns, linear, structure in self._each_part(roster, pairs, before):
                seen = part.held | (part.free & after)
                log_odds = linear + gibbs.structural_odds(
                    seen, structure, self.decay, directed=survey.directed
                )
                yield step, operator, columns | {"mutual": 1.0 * seen.T}, log_odds, part.free & room

    def _effects(self, survey, roster, transitions):
        """Means over the pairs that each part draws."""
        found = defaultdict(list)
        for _, operator, columns, log_odds, free in self._log_odds(survey, roster, transitions):
            for term, value in self.parts[operator].items():
                if term in _WITH_EFFECTS:
                    effects = tie_effects(log_odds, columns[term], value)
                    found[self.name(operator, term, survey.directed)].append(effects[free])
        return {name: np.concatenate(effects).mean() for name, effects in found.items()}

    def _kinds(self, survey, roster, transitions, network):
        """By operator, over the dyads that were observed at the modelled wave and at any wave before it."""
        found, ids = defaultdict(list), roster["id"]
        known = [network.to_matrix(wave=wave).loc[ids, ids].notna().to_numpy() for wave in network.waves]
        for step, operator, columns, log_odds, free in self._log_odds(survey, roster, transitions):
            observed = np.all(known[step : step + 2], axis=0)
            effect = self.parts[operator].get("nodematch.sex", 0)
            mixed = (log_odds - effect * columns["nodematch.sex"])[free & observed & observed.T]
            found[operator].append(expit([mixed + effect, mixed]))
        return {operator: np.hstack(parts).mean(axis=1) for operator, parts in found.items()}
