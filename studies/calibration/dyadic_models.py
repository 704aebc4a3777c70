"""True dyadic regressions, drawn from the definitions of their four cells."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from studies.calibration.surveys import possible, predictors
from studies.calibration.truth import Truth, changes

_SLOPES = {"nodematch.sex": 0.8, "absdiff.noise": 0.0}
_RECEIVER_SCORE = 0.3


def dyad_cells(family, mu, rho):
    """For i→j: the chances that both ties are present, and that it alone is (Zijlstra 2017)."""
    a, b, ratio = np.exp(mu), np.exp(mu.T), np.exp(rho)
    if family == "b2":
        return expit(mu), np.zeros_like(mu)
    if family.startswith("p"):
        total = 1 + a + b + a * b * ratio
        return a * b * ratio / total, a / total
    g = 1 + a * b + ratio * (a + b)
    k = 2 * (ratio - 1) * a * b / (g + np.sqrt(g**2 - 4 * (ratio - 1) ** 2 * a * b))
    return (a * b + k) / ((1 + a) * (1 + b)), (a - k) / ((1 + a) * (1 + b))


def _drawn(mutual, alone, random):
    """One uniform number for each dyad picks its cell."""
    uniform = np.triu(random.random(mutual.shape), 1)
    forward = uniform < mutual + alone
    backward = (uniform < mutual) | (~forward & (uniform < mutual + alone + alone.T))
    return np.triu(forward, 1) | np.triu(backward, 1).T


@dataclass(frozen=True)
class Dyadic:
    family: str
    density: float
    reciprocity: float = 2.0
    variances: tuple[float, float, float] = (1.0, 0.5, -0.25)
    """Of senders and of receivers, and their covariance. b2 takes the first for its actors."""
    group_variance: float = 0.2
    """Of density and of reciprocity, where a model with random effects has several groups."""
    memory: float = 0.0

    @property
    def _has_random_effects(self):
        return self.family.endswith("2")

    @property
    def terms(self) -> Mapping[str, str]:
        """The arguments that fit this model."""
        terms = {"density": 'nodematch("sex") + absdiff("noise")'}
        if self.memory:
            terms["density"] += ' + memory(type="autoregression")'
        if self.family in ("p2", "j2"):
            terms["receiver"] = "score"
        return terms

    def _effects(self, survey, random):
        """What the actors and the groups add to `mu`, and the groups to `rho`."""
        sender, receiver, covariance = self.variances
        size, groups = sum(survey.groups), len(survey.groups)
        a, b = random.multivariate_normal([0, 0], [[sender, covariance], [covariance, receiver]], size).T
        spread = self.group_variance**0.5 if groups > 1 and self._has_random_effects else 0
        by_group = np.repeat(random.normal(0, spread, (2, groups)), survey.groups, axis=1)
        return a[:, None] + (a if self.family == "b2" else b) + by_group[0], by_group[1]

    def draw(self, survey, random):
        """The actors keep their effects at every wave, the first included, as real ones would."""
        roster, present = survey.roster(random), survey.presence(random)
        pairs, columns = [possible(roster, there) for there in present], predictors(roster)
        slopes = {f"density.{term}": (value, columns[term]) for term, value in _SLOPES.items()}
        if "receiver" in self.terms:
            slopes["receiver.score"] = _RECEIVER_SCORE, columns["nodeicov.score"]
        effects, group_rho = self._effects(survey, random)
        mu = self.density + effects + sum(value * column for value, column in slopes.values())
        rho, ties, mus = self.reciprocity + group_rho, [], []
        for wave in range(survey.waves + 1):
            mus.append(mu + self.memory * ties[-1] if ties else mu)
            ties.append(pairs[wave] & _drawn(*dyad_cells(self.family, mus[-1], rho), random))
        modelled = range(1 if self.memory else 0, survey.waves)

        def mean(matrix_at):
            return np.concatenate([matrix_at(wave)[pairs[wave]] for wave in modelled]).mean()

        def density(shift):
            return mean(lambda wave: sum(dyad_cells(self.family, mus[wave] + shift, rho)))

        homophily, same = slopes["density.nodematch.sex"]
        truth = Truth(
            self._coefficients(survey, slopes, mean(lambda wave: mus[wave] - effects)),
            contrast={"density.nodematch.sex": 1, "density.absdiff.noise": -1},
            effects={"density.nodematch.sex": density(homophily * (1 - same)) - density(-homophily * same)},
            future=changes(ties[-2], ties[-1], pairs[-1], survey.directed),
        )
        return survey.recorded(roster, present, ties, random), truth

    def _coefficients(self, survey, slopes, centred_density):
        """The density of p1 and j1 is left out, since it depends on which actors' effects are finite."""
        found = {name: value for name, (value, _) in slopes.items()}
        if self.memory:
            found["density.memory"] = self.memory
        if self.family != "b2":
            found["reciprocity"] = self.reciprocity
        if not self._has_random_effects:
            return found
        found["density"] = centred_density
        if self.family == "b2":
            found["actor_variance"] = self.variances[0]
        else:
            names = "sender_variance", "receiver_variance", "sender_receiver_covariance"
            found |= dict(zip(names, self.variances, strict=True))
        if len(survey.groups) > 1:
            parts = [part for part in ("density", "reciprocity") if part in found]
            found |= {f"group_{part}_variance": self.group_variance for part in parts}
        return found
