"""Draws of the earlier wave's unobserved ties, from the formula with time reversed.

Each transition gets a draw of its own, given its later wave. Where a wave is the modelled one, its unobserved
ties are still integrated out.
"""

from dataclasses import dataclass, replace

import numpy as np

from tiewise.errors import ConvergenceError, TiewiseError
from tiewise.model.binding import Binding
from tiewise.model.estimate import Estimate
from tiewise.model.observed import given_ties, observed_ties, stacked
from tiewise.model.space import frozen, hidden
from tiewise.network import Couples
from tiewise.pstar.fitting import fit
from tiewise.pstar.model import PStarModel
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Settings
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Base

_OF_TWO_MODES = ["gwb1degree(0.5) + gwb2degree(0.5)", "gwb1degree(0.5)", "gwb2degree(0.5)"]
_OWN_STRUCTURE = {
    Dependence.NONE: [],
    Dependence.DYAD: ["mutual"],
    Dependence.NETWORK: ["mutual + gwesp(0.5)", "gwesp(0.5)", "mutual", *_OF_TWO_MODES],
}


def _earlier(binding: Binding) -> dict[Base, Base]:
    """The modelled bases whose wave before is read, with that base."""
    return {base: before for base in binding.modelled if (before := replace(base, lag=1)) in binding.bases}


def _before(binding: Binding, base: Base, structural: bool = False) -> Couples:
    """The couples that were unobserved, or else impossible or fixed, at the wave before."""
    frame, network = binding.frame, binding.frame.network
    listed = network.structural_couples if structural else network.unobserved_couples
    relation = network.relation_names.index(base.name)
    return stacked(frame.to_nodes(wave, listed(wave - 1, relation)) for wave in frame.waves)


def imputable(binding: Binding) -> int:
    """How many earlier ties can be drawn. None can if any other given tie is unobserved too."""
    unknown = sum(len(_before(binding, base)) for base in _earlier(binding))
    return unknown if unknown == len(given_ties(binding)[1]) else 0


def _reversed(forward: Problem, conditioned: bool) -> Problem:
    """Each transition's waves swapped. `conditioned` holds the couples whose later tie is unobserved."""
    binding = forward.binding
    problem = Problem.of(binding, forward.constraints.for_earlier_waves(), "none")
    space, earlier, later = problem.space, _earlier(binding), observed_ties(binding, problem.network)
    doubtful = stacked(map(space.hidden, earlier)) if conditioned else Couples.none()
    if problem.network.directed:
        doubtful |= doubtful.reversed()
    ties, marks = {}, {frozen(base): space.frozen(base) for base in binding.modelled if base not in earlier}
    for base, before in earlier.items():
        unknown, held = _before(binding, base), _before(binding, base, structural=True) | doubtful
        ties[base] = problem.ties[before] - unknown if problem.constraints else problem.ties[before]
        ties[before] = later[base] if conditioned else problem.ties[base]
        marks |= {frozen(base): held, hidden(base): unknown - held}
    return replace(problem.with_ties(ties), space=space.with_marks(marks).confined(stacked(ties.values())))


@dataclass(frozen=True, eq=False)
class Backward:
    """The fit of each earlier wave, given the one after it."""

    formula: str
    estimate: Estimate


def fit_backward(model: PStarModel, settings: Settings, seed: int, run: Run) -> Backward:
    """The earlier wave has a structure of its own, of which a model of change says nothing. So add it."""
    settings = replace(settings, start=None, errors=None, vary=False if settings.vary is False else None)

    def with_terms(terms: str) -> Backward:
        wider = replace(model, formula=model.formula + terms)
        return Backward(wider.formula, fit(_reversed(wider.problem, True), settings, seed, run))

    for terms in _OWN_STRUCTURE[model.problem.dependence]:
        try:
            return with_terms(f" + {terms}")
        except TiewiseError:
            # The formula has these terms already, or they do not suit the data.
            run.check()
    try:
        return with_terms("")
    except ConvergenceError as error:
        raise type(error)(
            f"Earlier ties are imputed from the formula with time reversed, and that fit failed. {error}"
        ) from None


def with_drawn_earlier(
    model: PStarModel, fitted: Backward, seed: np.random.SeedSequence, run: Run
) -> Problem:
    """The model's problem with its earlier waves drawn, at coefficients drawn from the backward fit."""
    backward = fitted.estimate
    wider = replace(model, formula=fitted.formula).at(backward.values)
    (coefficients,) = wider.drawn_coefficients(backward, 1, np.random.default_rng(seed))
    reverse = _reversed(wider.problem, False)
    distribution = replace(wider.distribution(backward).at(coefficients), problem=reverse)
    drawn = reverse.free_ties(next(distribution.states(1, seed, run, conditional=True)))
    problem = Problem.of(model.problem.binding, model.problem.constraints, held="none")
    frame = problem.frame

    def renumbered(couples: Couples) -> Couples:
        """The backward fit has more terms, for which it may have numbered the nodes otherwise."""
        return stacked(frame.to_nodes(wave, reverse.frame.to_actors(wave, couples)) for wave in frame.waves)

    earlier = _earlier(problem.binding)
    return problem.with_ties({before: renumbered(drawn[base]) for base, before in earlier.items()})
