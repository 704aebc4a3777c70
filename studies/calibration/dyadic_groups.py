"""Dyadic regressions of groups that differ in selection, where the mean selection is 0."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import block_diag

import tiewise as tw
from studies.calibration import numbers
from studies.calibration.dyadic_models import _drawn, dyad_cells
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey
from studies.calibration.truth import Truth

_SELECTION = 'nodematch("sex")'
_MOST_FOR_LAPLACE = 175
"""Actors. Laplace's approximation refuses more, where each has as few ties as here."""
_SHORT_CHAINS = {"ess": 200, "chains": 2}


@dataclass(frozen=True)
class Classes:
    """A random half of the classes have a treatment that does nothing."""

    family: str
    ties: float = 4
    """About how many an actor sends. It is the same in large groups as in small ones."""
    reciprocity: float = 1.5
    selection_sd: float = 0.5
    density_sd: float = 0.3
    actor_sd: float = 0.5

    def _ties(self, sex, random):
        size = len(sex)
        sender, receiver = random.normal(0, self.actor_sd, (2, size))
        mu = np.log(self.ties / size) - self.reciprocity / 3 + random.normal(0, self.density_sd)
        mu += sender[:, None] + (sender if self.family == "b2" else receiver)
        mu += random.normal(0, self.selection_sd) * (sex[:, None] == sex)
        return _drawn(*dyad_cells(self.family, mu, self.reciprocity), random)

    def draw(self, survey, random):
        roster, present = survey.roster(random), survey.presence(random)
        arms = random.permutation(np.resize([0, 1], len(survey.groups)))
        roster["treated"] = np.repeat(arms, survey.groups)
        blocks = [
            self._ties(rows["sex"].to_numpy(str), random) for _, rows in roster.groupby("group", sort=False)
        ]
        truth = {"density.nodematch.sex": 0.0}
        if self.family != "b2":
            truth["reciprocity"] = self.reciprocity
        if self.family.endswith("2"):
            truth["density.groupcov.treated"] = 0.0
        return survey.recorded(roster, present, [block_diag(*blocks)], random), Truth(truth)


def _design(title, model, sizes):
    survey, fit = Survey(groups=sizes, directed=model.family != "b2"), getattr(tw, model.family)
    if model.family.endswith("2"):
        fit = partial(fit, density=f'{_SELECTION} + groupcov("treated")', n_jobs=1)
        fits = {"posterior": partial(fit, **_SHORT_CHAINS)}
        if sum(sizes) <= _MOST_FOR_LAPLACE:
            fits["Laplace"] = partial(fit, method="laplace")
    else:
        fits = {"exact": partial(fit, density=_SELECTION)}
    analyses = [Analysis(name, each, [numbers.coefficients]) for name, each in fits.items()]
    return Design(f"{model.family}, {title}: groups", partial(model.draw, survey), analyses)


def designs():
    for family, count in [("p2", 6), ("j2", 24), ("b2", 100), ("p1", 24), ("j1", 6)]:
        yield _design(f"{count} classes that differ", Classes(family), tuple(np.resize([14, 16, 20], count)))
    independent = Classes("p2", ties=5, reciprocity=0, selection_sd=0, density_sd=0)
    yield _design("unequal sizes", independent, (15, 20, 30, 45, 60))
