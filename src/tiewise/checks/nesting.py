"""Which of several fits lie inside which, and the test of each against the largest one inside it.

A model lies inside another if both are of the same ties, and each of its statistics is a linear function of
the other's: g = A'G + c. Its coefficients θ are then the larger model's Aθ, and the hypothesis is that the
larger model's coefficients lie in the span of A. So `nodematch("sex")` lies inside its `diff=TRUE`, and
`edges` inside `ByWave(~edges)`. A comes from the names where it can, and otherwise from some random networks.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from tiewise.arrays import Floats
from tiewise.checks.coverage import modelled_outcome
from tiewise.checks.criteria import FitLike
from tiewise.checks.joint import JointTest, wald
from tiewise.checks.nested import likelihood_ratio
from tiewise.errors import TiewiseError
from tiewise.model.protocol import Model, OwnOutcome
from tiewise.network import Couples, Network

_SPARE_NETWORKS = 12
"""Random networks beyond the number of statistics. Each is another chance to refute a linear relation."""
_MOST_PROBED = 200
"""With more statistics than this, only their names are compared."""
_ROUNDING = 1e-7
"""A smaller share of a statistic's spread is rounding error."""


def nested_tests(
    fits: Mapping[str, FitLike], measures: Mapping[str, Mapping[str, float]]
) -> tuple[pd.DataFrame, list[str]]:
    """By fit, its test against the largest of those inside it; and notes on tests that cannot be made.

    `measures` hold a `log_likelihood` for the fits whose likelihoods are comparable.
    """
    keys = {
        name: (fit.model.title, fit.options.get("constraints"), modelled_outcome(fit.model, fit.estimate))
        for name, fit in fits.items()
    }
    rows, notes = {}, []
    for name, larger in fits.items():
        nearness = {other: _nearness(fits[other], larger) for other in fits}
        for other in sorted(fits, key=nearness.__getitem__)[::-1]:
            smaller = fits[other]
            if smaller.estimate.parameters >= larger.estimate.parameters or keys[other] != keys[name]:
                continue
            if (restrictions := _restrictions(smaller, larger)) is None:
                continue
            likelihoods = all("log_likelihood" in measures[each] for each in (name, other))
            try:
                rows[name] = {"against": other, **_test(smaller, larger, restrictions, likelihoods)._asdict()}
            except TiewiseError as error:
                notes.append(f"{name} is not tested against {other}. {error}")
            break
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["against", *JointTest._fields])
    return table.rename_axis("name"), notes


def _nearness(fit: FitLike, larger: FitLike) -> tuple[int, int]:
    """Its size; and, to choose among fits of one size, the number of options that it shares with `larger`."""
    shared = sum(value == larger.options.get(key) for key, value in fit.options.items() if key != "seed")
    return fit.estimate.parameters, shared


def _test(smaller: FitLike, larger: FitLike, restrictions: Floats, likelihoods: bool) -> JointTest:
    estimate = larger.estimate
    if set(estimate.not_log_odds) != set(smaller.estimate.not_log_odds):
        raise TiewiseError(
            "They differ in a variance or an estimated decay, for which the usual tests do not hold."
        )
    # Errors that allow for groups, imputations or bias say that the likelihood overstates the evidence.
    own_errors = all(
        each.degrees_of_freedom is None and "bias" not in each.arrays for each in (estimate, smaller.estimate)
    )
    if likelihoods and own_errors:
        return JointTest(*likelihood_ratio(smaller.likelihood, larger.likelihood))
    if not all(np.isfinite(estimate.combination(row)[0]) for row in restrictions):
        raise TiewiseError("One of its further estimates is infinite, and so has no standard error.")
    return wald(estimate, restrictions, np.zeros(len(restrictions)))


def _restrictions(smaller: FitLike, larger: FitLike) -> Floats | None:
    """The sums of the larger fit's coefficients that are 0 in the smaller, as rows; None if not nested."""
    if _given(smaller) != _given(larger):
        return None
    inner, outer = (_effects(fit, fit.model.network) for fit in (smaller, larger))
    # Equal names can hide other data, as when an attribute was recoded. A decay moves its own statistic.
    curved = [smaller.estimate.names[k - 1] for k in _decays(smaller)]
    fixed_shape = inner.index.difference(curved)
    if set(inner.index) <= set(outer.index) and np.allclose(inner[fixed_shape], outer[fixed_shape], 1e-9):
        rows = np.eye(len(outer))[~outer.index.isin(inner.index)]
    elif (span := _span(smaller, larger, len(outer))) is not None:
        rows = null_space(span.T, _ROUNDING).T
        rows[np.abs(rows) < _ROUNDING] = 0
    else:
        return None
    weights = pd.DataFrame(rows, columns=outer.index).reindex(columns=larger.estimate.names, fill_value=0.0)
    return weights.to_numpy() if len(weights) else None


def _given(fit: FitLike) -> dict[str, float]:
    estimate = fit.estimate
    limits = dict(zip(estimate.names, estimate.limits.tolist(), strict=True)) if estimate.fixed else {}
    return {name: limits[name] for name in estimate.fixed}


def _decays(fit: FitLike) -> list[int]:
    """Their positions, each just after that of its term."""
    estimate = fit.estimate
    return [k for k, name in enumerate(estimate.names) if name in estimate.not_log_odds and "decay" in name]


def _effects(fit: FitLike, network: Network) -> pd.Series:
    """The statistics that have an estimated coefficient."""
    totals = fit.model.statistics(network).sum()
    return totals[~totals.index.isin(fit.estimate.fixed + fit.estimate.not_log_odds)]


def _span(smaller: FitLike, larger: FitLike, size: int) -> Floats | None:
    """A, with columns of length 1; None unless the random networks prove one."""
    first, second = smaller.model.network, larger.model.network
    alike = (first.ids, first.wave_names) == (second.ids, second.wave_names)
    if not alike or first.relation_names != second.relation_names or size > _MOST_PROBED:
        return None
    with suppress(TiewiseError):
        networks = [*_random_networks(larger.model, size + _SPARE_NETWORKS)]
        inner, outer = (np.array([_effects(fit, each) for each in networks]) for fit in (smaller, larger))
        inner_spread, outer_spread = inner.std(axis=0), outer.std(axis=0)
        if not (inner_spread.all() and outer_spread.all()):
            return None
        inner = (inner - inner.mean(axis=0)) / inner_spread
        outer = (outer - outer.mean(axis=0)) / outer_spread
        span, _, rank, _ = np.linalg.lstsq(outer, inner, _ROUNDING)
        if rank == size and np.abs(inner - outer @ span).max() < _ROUNDING:
            span = np.where(np.abs(span) < _ROUNDING, 0, span) / outer_spread[:, None]
            return np.asarray(span / np.linalg.norm(span, axis=0))
    return None


def _random_networks(model: Model, number: int) -> Iterator[Network]:
    """The data with a random share of each wave's ties, and some more between random actors of a group."""
    network, random = model.network, np.random.default_rng(0)
    for _ in range(number):
        drawn = {}
        for wave, relation in product(model.modelled_waves, model.modelled_relations):
            ties = network.tie_couples(wave, relation)
            # Sorted by group, two shuffles of the actors pair each with another of the same group.
            actors = np.flatnonzero(model.modelled_actors(wave))
            actors = np.tile(actors, 1 + len(ties) // len(actors))
            ends = (actors[np.lexsort([random.random(len(actors)), network.group[actors]])] for _ in "ij")
            new = Couples(*ends)
            new = new[(new.source != new.target) & network.can_join(new.source, new.target)]
            new = (new if network.directed else new.ascending()) - network.impossible_couples(wave, relation)
            kept, added = (each[random.random(len(each)) < random.random()] for each in (ties, new))
            drawn[wave, relation] = kept | added
        probe = network.with_ties(drawn) if drawn else network
        yield model.with_random_outcome(probe, random) if isinstance(model, OwnOutcome) else probe
