"""True ERGMs in which each actor has a sender and a receiver effect."""

from dataclasses import dataclass
from functools import partial

import numpy as np

import tiewise as tw
from studies.calibration import gibbs, numbers
from studies.calibration.pstar_models import PStar
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible, predictors
from studies.calibration.truth import Truth

_VARIANCES = "sender_variance", "receiver_variance", "sender_receiver_covariance"


@dataclass(frozen=True)
class UnequalActors:
    model: PStar
    """Of bare terms. With `memory`, the ties have been changing for some waves before the first."""
    variances: tuple[float, float, float] = (0.5, 0.5, 0.1)
    """Of senders and of receivers, and their covariance."""
    unobserved_waves: int = 4

    def draw(self, survey, random):
        roster, present = survey.roster(random), survey.presence(random)
        terms, (sender, receiver, covariance) = self.model.parts[""], self.variances
        a, b = random.multivariate_normal(
            [0, 0], [[sender, covariance], [covariance, receiver]], len(roster)
        ).T
        linear = sum(terms.get(term, 0) * column for term, column in predictors(roster).items())
        structure = tuple(float(terms.get(term, 0)) for term in gibbs.DEPENDENT)
        options = {"directed": True, "limit": survey.limit, "sweeps": self.model.sweeps, "random": random}
        earlier = [present[0]] * self.unobserved_waves if "memory" in terms else []
        ties = [np.zeros(linear.shape, bool)]
        for there in [*earlier, *present[: survey.waves]]:
            own = linear + a[:, None] + b + terms.get("memory", 0) * ties[-1]
            ties.append(
                gibbs.draw(ties[0], possible(roster, there), own, structure, self.model.decay, **options)
            )
        coefficients = {self.model.name("", term, True): value for term, value in terms.items()}
        truth = Truth(coefficients | dict(zip(_VARIANCES, self.variances, strict=True)))
        return survey.recorded(roster, present, ties[-survey.waves :], random), truth


def designs():
    """A Monte Carlo error of 0.15 standard errors is quicker, and costs about 0.003 of coverage."""
    for title, edges, closure in [("no closure", -2.8, 0), ("closure", -3.4, 0.4)]:
        truth = UnequalActors(PStar({"": {"edges": edges, "mutual": 2, "gwesp": closure}}))
        fit = partial(tw.ergm, formula=truth.model.formula, actor_effects=True, precision=0.15, n_jobs=1)
        found = [numbers.coefficients] if closure else [numbers.coefficients, numbers.null_term]
        analysis = Analysis("actor effects", fit, found)
        yield Design(f"unequal actors, {title}: complete", partial(truth.draw, Survey((30,))), [analysis])
