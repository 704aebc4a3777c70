"""Whether estimates exist: terms that coincide, and data at the edge of what a model can give.

Let δ be what another outcome adds to the statistics of the outcome in the data. If δ·d = 0 for every δ, the
likelihood is flat along d, and the terms in d coincide. If δ·d ≤ 0 for every δ and < 0 for some, it rises for
ever along d: the data are *separated*. The estimate is then a finite part plus ∞ · d. In that limit model the
outcomes with δ·d < 0 are impossible, and the rest determine the finite part, up to their own null space.

Linear programs find every outcome that some d rules out, and then the d of least absolute sum that does so.
"""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Array, Bools, Floats
from tiewise.errors import DataError, FormulaError, TiewiseError, listing
from tiewise.model.observed import stacked
from tiewise.pstar.coefficients import CoefficientMap
from tiewise.pstar.logit.outcomes import BARRED, COMPATIBLE, OPEN, Outcomes
from tiewise.pstar.logit.rows import Rows, dense, is_sparse, largest, scaled
from tiewise.pstar.problem import Problem
from tiewise.terms.count import Dependence

ZERO = 1e-7
"""A smaller change, on the scale of its statistic, is rounding. It is also the linear programs' tolerance."""
_RELATIVE_ZERO = 1e-3
"""With many rows, rounding grows, and `ZERO` is taken of this share of the largest singular value."""
_VANISHED = 1e-7
"""Newton's method leaves every separated outcome less probable than this. Only those need be examined."""
_DECIMALS = 10
"""Rows that agree to so many decimals are one constraint of a linear program."""
_CLEARLY = 10 * ZERO
"""An outcome is ruled out only by a margin well beyond the linear program's tolerance."""
_LATER_COST = 1e-3
"""Each term costs this much more than the one before, so that a draw goes to the simpler explanation."""
_HUGE = 1e6
"""Change statistics beyond this may coincide only by rounding."""


def _null_space(rows: Rows) -> Floats:
    """Orthonormal columns. The rows are scaled, so one tolerance serves."""
    if is_sparse(rows):
        from tiewise.pstar.logit.sparse import null_space_of_products

        null = null_space_of_products(dense(rows.T @ rows))
    else:
        triangle = np.linalg.qr(np.vstack([rows, np.zeros((rows.shape[1],) * 2)]), mode="r")
        _, sizes, vectors = np.linalg.svd(triangle)
        null = vectors[sizes <= ZERO * max(1.0, _RELATIVE_ZERO * sizes.max(initial=0))].T
    return np.where(abs(null) < ZERO, 0.0, null)


def _scales(rows: Rows) -> Floats:
    sizes = largest(rows)
    return np.where(sizes > 0, sizes, 1.0)


def open_rows(table: Outcomes) -> Rows:
    possible = (table.status != BARRED).ravel()
    return table.flat if possible.all() else table.flat[possible]


def _certain(rows: Rows, columns: Bools) -> bool:
    """Whether these columns can rule out every outcome but the data's, and leave nothing to explain."""
    from scipy.optimize import linprog

    rows = scaled(rows, columns, _scales(rows))
    if not rows.size or not abs(rows).sum(axis=1).all():
        return False
    rows = rows if is_sparse(rows) else np.unique(rows, axis=0)
    return bool(linprog(np.zeros(rows.shape[1]), rows, -np.ones(rows.shape[0]), bounds=(None, None)).success)


def check_distinct(problem: Problem, rows: Rows, among: Bools) -> None:
    """Refuse terms of which some combination never changes. A lone such term is left undetermined."""
    sizes = largest(rows)
    columns = np.flatnonzero(among & (sizes > 0))
    null = _null_space(scaled(rows, columns, sizes))
    if null.size and not _certain(rows, among & (problem.binding.dependence == Dependence.NONE)):
        involved = columns[null.any(axis=1)]
        names = [problem.binding.names[k] for k in involved]
        under = f" under {problem.constraints.words}" if problem.constraints else ""
        message = (
            f"These terms coincide on these data{under}: {listing(names, 12)}. One is a fixed combination "
            f"of the others, so their effects cannot be told apart. Remove {null.shape[1]} of them."
        )
        if sizes[involved].max() > _HUGE:
            message += " Or an attribute is so far from 0 that its digits are lost: subtract its mean."
        span = problem.binding.columns[involved[-1]].span
        raise span.error(message) if span else FormulaError(message)


def limited(parameters: CoefficientMap, rows: Rows, direction: Floats) -> CoefficientMap:
    """With a further infinite direction, and only what the remaining outcomes determine left to estimate."""
    old, new = rows @ parameters.direction, rows @ direction
    # The earlier direction must still decide the outcomes that it ruled out.
    factor = np.max((1 + new[old < -ZERO]) / -old[old < -ZERO], initial=1.0)
    direction = factor * parameters.direction + direction
    scales, estimated = _scales(rows), parameters.estimated
    remaining = rows[abs(rows @ direction) <= ZERO] if direction.any() else rows
    null = _null_space(scaled(remaining, estimated, scales))
    embedding = np.eye(len(scales))[:, estimated]
    if not null.size:
        return replace(parameters, basis=embedding, direction=direction, undetermined=embedding[:, :0])
    # A coefficient that no undetermined direction involves stays a column of the basis on its own.
    involved, embedding = null.any(axis=1), embedding / scales[estimated]
    basis = np.hstack([embedding[:, ~involved], embedding[:, involved] @ _null_space(null[involved].T)])
    return replace(parameters, basis=basis, direction=direction, undetermined=embedding @ null)


def _single_toggles(table: Outcomes) -> Bools:
    """Which of a row's other outcomes change one binary tie."""
    return np.asarray(np.bitwise_count(np.arange(1, 1 + table.status.shape[1])) == 1)


def unseen(problem: Problem, table: Outcomes) -> Bools:
    """The statistics of single ties that only unobserved ties change, such as a non-respondent's `sender`.

    Through reciprocity they do touch the likelihood. But each then fits the noise in the ties that its actor
    receives, and the better the further reciprocity is from 0, which biases that coefficient.
    """
    hidden = table.status == COMPATIBLE
    if problem.binding.reference or not hidden.any():
        return np.zeros(len(problem.binding.names), bool)
    observed = (table.status == OPEN) & _single_toggles(table)
    seen, touched = (largest(table.flat[own.ravel()]) > 0 for own in (observed, hidden))
    return np.asarray(touched & ~seen & (problem.binding.dependence == Dependence.NONE))


def check_unopposed(problem: Problem, direction: Floats, table: Outcomes) -> None:
    """Refuse given infinite coefficients that meet on one tie, since their sum could be anything."""
    rows = table.flat[((table.status != BARRED) & _single_toggles(table)).ravel()]
    pulls = dense(rows[:, direction != 0]) * direction[direction != 0]
    opposed = (pulls > ZERO).any(axis=1) & (pulls < -ZERO).any(axis=1)
    # The data need not show every case of a term that looks at other ties.
    unshown = problem.binding.dependence[direction != 0].any() and direction.min() < 0 < direction.max()
    if unshown or opposed.any():
        raise TiewiseError(
            f"The infinite coefficients of {listing(np.array(problem.binding.names)[direction != 0])} pull "
            "one tie both ways, so its probability is not defined. Make them finite. If they come from a "
            "fit, simulate from the fit itself, which knows their sum."
        )


def check_offsets(problem: Problem, parameters: CoefficientMap, table: Outcomes) -> None:
    if not parameters.direction.any():
        return
    check_unopposed(problem, parameters.direction, table)
    observed = table[~(table.status == COMPATIBLE).any(axis=1)]
    if np.any(open_rows(observed) @ parameters.direction > ZERO):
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
    bound = increasing.copy()
    if bound.any():
        bound &= (abs(totals - problem.totals_if_emptied()) < ZERO).all(axis=0)
    if bound.any():
        richest = problem.space.clique | stacked(problem.ties[base] for base in binding.bases)
        bound &= (abs(problem.totals_if_filled(richest) - totals) > ZERO).any(axis=0)
    bound |= non_negative & ~increasing & (abs(totals) < ZERO).all(axis=0)
    return np.asarray(-sign * (bound & estimated))


def one_sided(table: Outcomes) -> Floats:
    """The direction of the statistics that every other outcome moves one way, as for an actor with no ties.

    Newton's method and the linear programs would find these too, but slowly where they are many.
    """
    rows = open_rows(table)
    sums, sizes = rows.sum(axis=0), abs(rows).sum(axis=0)
    unknown = largest(table.flat[(table.status == COMPATIBLE).ravel()]) > 0
    return np.where((abs(sums) == sizes) & ~unknown, -np.sign(sums) / _scales(rows), 0.0)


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

    probabilities = table.probabilities(coefficients)[0]
    probabilities = with_own(probabilities, 1 - probabilities.sum(axis=1, keepdims=True))
    status, changes = with_own(table.status, COMPATIBLE), with_own(table.changes, 0)
    changes = (
        changes
        - changes[np.arange(len(changes)), np.argmax(probabilities * (status == COMPATIBLE), axis=1), None]
    )
    flat = replace(table, changes=changes).flat
    live = (status != BARRED).ravel() & (abs(flat @ earlier) <= ZERO)
    scales = _scales(flat[live])
    rows, vanished = scaled(flat[live], columns, scales), probabilities.ravel()[live] < _VANISHED
    direction = np.zeros(len(columns))
    null = _null_space(rows[~vanished])
    if not (null.size and vanished.any()):
        return direction
    candidates, of_row = np.unique(np.round(rows[vanished] @ null, _DECIMALS), axis=0, return_inverse=True)
    separated = np.zeros(len(candidates), bool)
    while not separated.all():
        found = linprog(
            candidates[~separated].sum(axis=0), candidates, np.zeros(len(candidates)), bounds=(-1, 1)
        )
        if not found.success:
            break
        newly = (candidates @ found.x < -_CLEARLY) & ~separated
        if not newly.any():
            break
        separated |= newly
    if separated.any():
        vanished[vanished] = separated[of_row.ravel()]
        null = _null_space(rows[~vanished])
        direction[columns] = _sparsest(np.unique(rows[vanished] @ null, axis=0), null) / scales[columns]
    return direction


def _sparsest(separated: Floats, null: Floats) -> Floats:
    """Of the directions that separate, the one that sends the fewest coefficients to infinity.

    The `separated` outcomes are in the coordinates of `null`.
    """
    from scipy.optimize import linprog

    size, free = null.shape
    sizes = np.eye(size)
    matrix = np.block([[separated, np.zeros((len(separated), size))], [null, -sizes], [-null, -sizes]])
    limits = np.append(-np.ones(len(separated)), np.zeros(2 * size))
    found = linprog(
        np.append(np.zeros(free), 1 + _LATER_COST * np.arange(size)), matrix, limits, bounds=(None, None)
    )
    direction = null @ found.x[:free] if found.success else np.zeros(size)
    return np.where(abs(direction) < ZERO, 0.0, direction)
