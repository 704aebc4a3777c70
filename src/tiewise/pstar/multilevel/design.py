"""The directions in which groups may differ: their densities, and the coefficients that `vary` names.

A density is whichever sum of statistics counts a kind of tie: the new ones, those that were kept, or all.
It is found by regressing that count's changes on the statistics', so it does not matter how a formula spells
it. A formula that has no such sum has no density to vary, and one with ByGroup has given each group its own.

By default, the other coefficients are candidates, which `laplace` lets vary where the data show that they do.
"""

from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Bools, Floats, Ints
from tiewise.errors import TiewiseError, listing
from tiewise.formula import parse
from tiewise.model.binding import Binding, bind
from tiewise.model.groups.clustered import FEWEST_GROUPS, enough_groups
from tiewise.model.layout import regrouped
from tiewise.model.linalg import TINY
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.estimator import pilot_outcomes
from tiewise.pstar.logit.outcomes import BARRED
from tiewise.pstar.logit.pairs import Pairs
from tiewise.pstar.logit.separation import ZERO
from tiewise.pstar.problem import Problem
from tiewise.pstar.settings import Vary
from tiewise.running import Run
from tiewise.terms.count import Dependence
from tiewise.terms.layers import Layer
from tiewise.terms.library.configurations import tie_count

_LISTED_PAIRS, _SAMPLED_PAIRS = 30_000, 4_000
"""Enough to show which sums of statistics coincide."""
_EXPLAINED = 1e-6
"""A regression that leaves a smaller share of a column has explained it, but for rounding."""
_DECIMALS = 8
"""Of the weights in a density, which are small fractions but for rounding."""


@dataclass(frozen=True, eq=False)
class Design:
    """A group's coefficients are `origin + basis @ x`. The pooled information about x is the identity."""

    origin: Floats
    parameters: CoefficientMap
    candidates: Floats
    """Statistics by the directions in which groups could differ."""
    coordinates: Floats
    """The same in the coordinates of x."""
    chosen: Bools
    """The candidates in which they do."""
    metric: Floats
    """A step in x changes the log-odds of the ties that it concerns by about its length in this metric."""
    group_of_block: Ints
    informative: Bools
    sampled: bool
    """Whether the groups stand for others, so that their covariance is estimated."""
    clustered: bool
    """Whether there are enough groups for the errors to come from their differences."""
    within: bool
    """Whether the coefficients rest on the differences within groups alone."""

    @property
    def basis(self) -> Floats:
        return self.parameters.basis

    @property
    def directions(self) -> Floats:
        return self.candidates[:, self.chosen]

    @property
    def varying(self) -> Floats:
        return self.coordinates[:, self.chosen]

    def with_direction(self, candidate: int) -> "Design":
        return replace(self, chosen=self.chosen | (np.arange(len(self.chosen)) == candidate))

    def by_group(self, by_block: Floats) -> Floats:
        summed = np.zeros((len(self.informative), *by_block.shape[1:]))
        np.add.at(summed, self.group_of_block, by_block)
        return summed

    def coefficients(self, position: Floats) -> Floats:
        """For the engine, by group, from each group's x."""
        return self.parameters.effective(self.origin + position @ self.basis.T)


def groups_differ(problem: Problem, vary: Vary) -> bool:
    """Whether the fit is one of several groups that may differ."""
    several = len(np.unique(problem.group_of_block)) > 1
    if vary and not several:
        raise TiewiseError(
            "vary lets coefficients differ between groups, and these data are one group. Read them with "
            "groups= (--groups), or leave vary out."
        )
    return several and vary is not False


def _of_groups(binding: Binding) -> Bools:
    """The statistics that describe groups or belong to one, as those of groupcov and ByGroup do."""
    wave = binding.frame.wave[binding.frame.block_first]
    return np.asarray((binding.scale[1:] != binding.scale[:-1])[wave[1:] == wave[:-1]].any(axis=0))


def _able(binding: Binding) -> set[str]:
    """The coefficients that can differ between groups. Decays are the same in all."""
    given = np.array([count.offset is not None for count in binding.columns])
    return set(
        np.delete(binding.names, [*binding.decays, *np.flatnonzero(given | _of_groups(binding))]).tolist()
    )


def varying_names(binding: Binding, vary: Vary) -> set[str] | None:
    """The coefficients that `vary` names, or None if it leaves them to the data."""
    if vary is None or vary is False:
        return None
    names, able = binding.names, _able(binding)
    if not isinstance(vary, str):
        return able if vary is True else able & vary
    named = bind(binding.frame, parse(vary), binding.depth, lag=binding.lag, reference=binding.reference)
    for column, (name, count) in enumerate(zip(named.names, named.columns, strict=True)):
        if name not in able and column not in named.decays:
            reason = (
                f"is not in the formula. Write each term as it stands there; it has {listing(names, 12)}."
            )
            if name in binding.names:
                reason = (
                    "is given, or describes whole groups, so it cannot differ between them. Leave it out."
                )
            raise (count.span or named.formula.span).error(f"vary names {name}, which {reason}")
    return able & set(named.names)


def design_of(
    problem: Problem,
    parameters: CoefficientMap,
    values: Floats,
    information: Floats,
    names: set[str] | None,
    run: Run,
) -> Design:
    """Around the pooled `values`, whose information is given in the parameters' basis."""
    basis = parameters.basis @ np.linalg.inv(np.linalg.cholesky(information)).T
    changes, counted, group = _survey(problem, run)
    simple = parameters.estimated & (problem.binding.dependence == Dependence.NONE)
    densities = _densities(changes * simple, counted)
    named = np.isin(problem.binding.names, list(names or ())) & parameters.estimated
    whole = np.count_nonzero(densities, axis=0) == 1
    named, densities = named | densities[:, whole].any(axis=1), densities[:, ~whole]
    live = abs(changes @ parameters.direction) <= ZERO
    changes, group = changes[live], group[live]
    optional = np.zeros(len(named), bool)
    if names is None:
        shared = np.count_nonzero(regrouped(abs(changes), group), axis=0) >= FEWEST_GROUPS
        optional = np.isin(problem.binding.names, list(_able(problem.binding))) & parameters.estimated
        optional &= shared & ~named

    identity = np.eye(len(named))
    candidates = np.hstack([identity[:, named], densities, identity[:, optional]])
    whole_basis = np.hstack([basis, parameters.undetermined])
    coordinates = np.linalg.lstsq(whole_basis, candidates)[0][: basis.shape[1]]
    # What a constraint holds constant, such as the density, cannot differ either.
    determined = ~_regression(parameters.undetermined, candidates)[1]
    kept = _can_differ(changes @ basis, changes @ candidates * determined, group)
    kept = sorted(kept, key=lambda column: int(np.argmax(candidates[:, column] != 0)))
    chosen = np.less(kept, candidates.shape[1] - optional.sum())
    candidates, coordinates = candidates[:, kept], coordinates[:, kept]
    typical = changes / np.sqrt(np.maximum(np.count_nonzero(changes, axis=0), 1)) @ basis

    informative = np.bincount(group, minlength=len(problem.network.group_names)) > 0
    sizes = np.bincount(problem.group_of_block, problem.frame.block_sizes, len(informative))[informative]
    sampled = enough_groups(sizes)
    if names and not sampled:
        raise TiewiseError(
            f"vary estimates how coefficients spread over groups, which takes {FEWEST_GROUPS} or more, "
            f"with no one or two holding most of the actors. These data have {len(sizes)}. Give each group a "
            "coefficient of its own with ByGroup(~...) in the formula."
        )
    return Design(
        values,
        replace(parameters, basis=basis),
        candidates,
        coordinates,
        chosen,
        typical.T @ typical,
        problem.group_of_block,
        informative,
        sampled and not problem.within_groups,
        sampled,
        problem.within_groups,
    )


def _survey(problem: Problem, run: Run) -> tuple[Floats, Floats, Ints]:
    """For many toggles: the changes of the statistics, those of each kind of tie, and the group."""
    binding = problem.binding
    layers: list[Layer] = []
    for base in binding.modelled:
        before = replace(base, lag=1)
        layers += [base - before, base & before, base] if before in binding.bases else [base]
    counts = [tie_count("", "", {layer: 1.0}) for layer in layers]
    if binding.reference:
        # The level of the values, and the number of ties.
        counts = [*bind(binding.frame, parse("sum + nonzero"), 0, reference=binding.reference).counts]
    probed = problem.for_proofs().with_binding(replace(binding, counts=(*binding.counts, *counts)))
    pairs = Pairs(probed, _LISTED_PAIRS, np.random.default_rng(0))
    table = pilot_outcomes(probed, pairs, False, run, _SAMPLED_PAIRS)
    table = table[table.status[:, 0] != BARRED]
    changes, counted = np.hsplit(table.changes[:, 0], [len(binding.names)])
    return changes, counted, problem.group_of_block[table.wave]


def _regression(predictors: Floats, columns: Floats) -> tuple[Floats, Bools]:
    """The coefficients, and which columns they explain."""
    sizes = np.linalg.norm(predictors, axis=0)
    sizes[sizes == 0] = 1
    weights = np.linalg.lstsq(predictors / sizes, columns)[0] / sizes[:, None]
    left = np.linalg.norm(columns - predictors @ weights, axis=0)
    return weights, left <= _EXPLAINED * np.linalg.norm(columns, axis=0) + TINY


def _densities(changes: Floats, counted: Floats) -> Floats:
    """Statistics by directions that span the densities, in echelon form: single coefficients if possible."""
    weights, explained = _regression(changes, counted)
    spanning = weights[:, explained].round(_DECIMALS)
    pivots: list[int] = []
    for row in np.flatnonzero(spanning.any(axis=1)).tolist():
        if np.linalg.matrix_rank(spanning[[*pivots, row]], _EXPLAINED) > len(pivots):
            pivots.append(row)
    return np.asarray((spanning @ np.linalg.pinv(spanning[pivots], _EXPLAINED)).round(_DECIMALS))


def _can_differ(common: Floats, own: Floats, group: Ints) -> list[int]:
    """The columns of `own` whose differences between groups the `common` coefficients cannot mimic.

    Those that earlier ones add up to are left out.
    """
    any_differences = np.random.default_rng(0).normal(size=group.max(initial=0) + 1)
    kept: list[int] = []
    for column in np.flatnonzero(~_regression(common, own * any_differences[group, None])[1]).tolist():
        if not kept or not _regression(own[:, kept], own[:, [column]])[1][0]:
            kept.append(column)
    return kept
