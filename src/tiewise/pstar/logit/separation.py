"""Whether estimates exist: terms that coincide, and data at the edge of what a model can give."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Array, Bools, Floats
from tiewise.errors import DataError, FormulaError, TiewiseError, listing
from tiewise.model.observed import stacked
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import BARRED, COMPATIBLE, Outcomes
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Dependence

_ZERO = 1e-7
_VANISHED = 1e-7
_HUGE = 1e6
"""Change statistics beyond this may coincide only by rounding."""


def _null_space(rows: Floats) -> Floats:
    """Orthonormal columns. The rows are scaled, so one tolerance serves."""
    triangle = np.linalg.qr(np.vstack([rows, np.zeros((rows.shape[1],) * 2)]), mode="r")
    _, sizes, vectors = np.linalg.svd(triangle)
    null = vectors[sizes <= _ZERO * max(1.0, 1e-3 * sizes.max(initial=0))].T
    return np.where(abs(null) < _ZERO, 0.0, null)


def _scales(rows: Floats) -> Floats:
    largest = np.abs(rows).max(axis=0, initial=0)
    return np.where(largest > 0, largest, 1.0)


def open_rows(table: Outcomes) -> Floats:
    return np.asarray(table.changes[table.status != BARRED])


def _certain(rows: Floats) -> bool:
    """Whether these columns can rule out every outcome but the data's, and leave nothing to explain."""
    from scipy.optimize import linprog

    if not rows.size or not rows.any(axis=1).all():
        return False
    rows = np.unique(rows / _scales(rows), axis=0)
    return bool(linprog(np.zeros(rows.shape[1]), rows, -np.ones(len(rows)), bounds=(None, None)).success)


def check_distinct(problem: Problem, rows: Floats, among: Bools) -> None:
    """Refuse terms of which some combination never changes. A lone such term is left undetermined."""
    columns = np.flatnonzero(among & rows.any(axis=0))
    null = _null_space(rows[:, columns] / _scales(rows[:, columns]))
    if null.size and not _certain(rows[:, among & (problem.binding.dependence == Dependence.NONE)]):
        involved = columns[null.any(axis=1)]
        names = [problem.binding.names[k] for k in involved]
        under = f" under {problem.constraints.words}" if problem.constraints else ""
        message = (
            f"These terms coincide on these data{under}: {listing(names, 12)}. One is a fixed combination "
            f"of the others, so their effects cannot be told apart. Remove {null.shape[1]} of them."
        )
        if np.abs(rows[:, involved]).max() > _HUGE:
            message += " Or an attribute is so far from 0 that its digits are lost: subtract its mean."
        span = problem.binding.columns[involved[-1]].span
        raise span.error(message) if span else FormulaError(message)


def limited(parameters: CoefficientMap, rows: Floats, direction: Floats) -> CoefficientMap:
    """With a further infinite direction, and only what the remaining outcomes determine left to estimate."""
    old, new = rows @ parameters.direction, rows @ direction
    # The earlier direction must still decide the outcomes that it ruled out.
    factor = np.max((1 + new[old < -_ZERO]) / -old[old < -_ZERO], initial=1.0)
    direction = factor * parameters.direction + direction
    scales, estimated = _scales(rows), parameters.estimated
    remaining = rows[abs(rows @ direction) <= _ZERO][:, estimated] / scales[estimated]
    null = _null_space(remaining)
    embedding = np.eye(len(scales))[:, estimated]
    basis = embedding / scales[estimated] @ _null_space(null.T) if null.size else embedding
    return replace(
        parameters, basis=basis, direction=direction, undetermined=embedding / scales[estimated] @ null
    )


def check_unopposed(problem: Problem, direction: Floats, table: Outcomes) -> None:
    """Refuse given infinite coefficients that meet on one tie, since their sum could be anything."""
    single = np.bitwise_count(np.arange(1, 1 + table.status.shape[1])) == 1
    pulls = table.changes[(table.status != BARRED) & single] * direction
    opposed = (pulls > _ZERO).any(axis=1) & (pulls < -_ZERO).any(axis=1)
    # The data need not show every case of a term that looks at other ties.
    hidden = problem.binding.dependence[direction != 0].any() and direction.min() < 0 < direction.max()
    if hidden or opposed.any():
        raise TiewiseError(
            f"The infinite coefficients of {listing(np.array(problem.binding.names)[direction != 0])} pull "
            "one tie both ways, so its chance is not defined. Make them finite. If they come from a fit, "
            "simulate from the fit itself, which knows their sum."
        )


def check_offsets(problem: Problem, parameters: CoefficientMap, table: Outcomes) -> None:
    check_unopposed(problem, parameters.direction, table)
    observed = table[~(table.status == COMPATIBLE).any(axis=1)]
    if parameters.direction.any() and np.any(open_rows(observed) @ parameters.direction > _ZERO):
        names = listing(np.array(problem.binding.names)[parameters.direction != 0])
        raise DataError(
            f"The infinite coefficient of {names} makes the observed ties impossible. Make it finite."
        )


def at_bounds(problem: Problem, estimated: Bools) -> Floats:
    """The direction of the statistics that are provably as low as they can be, and could be higher."""
    binding, totals = problem.binding, problem.totals
    increasing = np.array([count.increasing for count in binding.columns])
    non_negative = np.array([count.non_negative for count in binding.columns])
    sign = 1.0 * (binding.scale >= 0).all(axis=0) - (binding.scale <= 0).all(axis=0)
    bound = increasing & (abs(totals - problem.emptied.totals) < _ZERO).all(axis=0)
    if bound.any():
        richest = problem.filled(problem.clique | stacked(problem.ties[base] for base in binding.bases))
        bound &= (abs(richest.totals - totals) > _ZERO).any(axis=0)
    bound |= non_negative & ~increasing & (abs(totals) < _ZERO).all(axis=0)
    return np.asarray(-sign * (bound & estimated))


def check_passable(problem: Problem, direction: Floats) -> None:
    """Refuse to simulate a model that forbids a degree which actors would have to pass through."""
    binding = problem.binding
    for count in binding.counts:
        for name in (count.names[k] for k in count.passages):
            column = binding.names.index(name)
            if np.any(direction[column] * binding.scale[:, column] < 0):
                raise (count.span or binding.formula.span).error(
                    f"No actor counts toward {name}, so its coefficient is infinite. A simulated actor "
                    "could then never pass that degree, and the other estimates would be wrong. Leave it "
                    'out, or use method="mple".'
                )


def separating(table: Outcomes, coefficients: Floats, columns: Bools, earlier: Floats) -> Floats:
    """A direction in these columns that rules out every outcome that can be ruled out; 0 if there is none.

    `coefficients` are far along it already, so only outcomes that all but vanished need a linear program.
    """
    from scipy.optimize import linprog

    def with_own(others: Array, own: Floats | int) -> Array:
        return np.concatenate([np.broadcast_to(own, others[:, :1].shape), others], axis=1)

    chances = table.chances(coefficients)[0]
    chances = with_own(chances, 1 - chances.sum(axis=1, keepdims=True))
    status, changes = with_own(table.status, COMPATIBLE), with_own(table.changes, 0)
    changes = (
        changes - changes[np.arange(len(changes)), np.argmax(chances * (status == COMPATIBLE), axis=1), None]
    )
    live = (status != BARRED) & (abs(changes @ earlier) <= _ZERO)
    scales = _scales(changes[live][:, columns])
    rows, vanished = changes[live][:, columns] / scales, chances[live] < _VANISHED
    direction = np.zeros(len(columns))
    null = _null_space(rows[~vanished])
    if not (null.size and vanished.any()):
        return direction
    candidates, of_row = np.unique(np.round(rows[vanished] @ null, 10), axis=0, return_inverse=True)
    separated = np.zeros(len(candidates), bool)
    while not separated.all():
        found = linprog(
            candidates[~separated].sum(axis=0), candidates, np.zeros(len(candidates)), bounds=(-1, 1)
        )
        newly = (candidates @ found.x < -10 * _ZERO) & ~separated if found.success else ~separated & False
        if not newly.any():
            break
        separated |= newly
    if separated.any():
        vanished[vanished] = separated[of_row.ravel()]
        direction[columns] = (
            _sparsest(np.unique(rows[vanished], axis=0), _null_space(rows[~vanished])) / scales
        )
    return direction


def _sparsest(separated: Floats, null: Floats) -> Floats:
    """Of the directions that separate, the one that sends the fewest coefficients to infinity."""
    from scipy.optimize import linprog

    size, free = null.shape
    sizes = np.eye(size)
    matrix = np.block([[separated @ null, np.zeros((len(separated), size))], [null, -sizes], [-null, -sizes]])
    limits = np.append(-np.ones(len(separated)), np.zeros(2 * size))
    # Earlier terms are slightly cheaper, so that a tie goes to the simpler explanation.
    found = linprog(
        np.append(np.zeros(free), 1 + 1e-3 * np.arange(size)), matrix, limits, bounds=(None, None)
    )
    direction = null @ found.x[:free] if found.success else np.zeros(size)
    return np.where(abs(direction) < _ZERO, 0.0, direction)
