"""One pseudolikelihood maximised under many weightings of its waves at once.

A resample that holds wave t some m_t times maximises Σ m_t l_t(θ), where l_t is that wave's
log-pseudolikelihood. The change statistics stay the same, so Newton's method runs on all resamples together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.pstar.logit.outcomes import Outcomes
from tiewise.running import Run

_ITERATIONS = 40
"""From the estimate a few are enough. A resample that is still moving after these has no maximum."""
_SETTLED = 1e-3
"""Newton's method squares the error, so after a step that moves no log-odds by more, about 1e-6 is left."""
_LONGEST_STEP = 2.0
"""In log-odds. It is short, since no step is halved here."""
_SINGULAR = 1e-11
"""An information whose eigenvalues differ by more than this factor leaves some term undetermined."""
_IMPOSSIBLE = -700
"""About the lowest log-odds whose exponential a double can invert."""


@dataclass(frozen=True, eq=False)
class Weightings:
    """A row for each kind of toggle."""

    changes: Floats
    logits: Floats
    """Of each toggle, at the estimate."""
    counts: Any
    """Waves by rows, sparse."""

    @classmethod
    def of(cls, table: Outcomes, coefficients: Floats, basis: Floats, waves: int) -> "Weightings":
        from scipy.sparse import csr_array

        table = table[table.changes[:, 0] @ coefficients > _IMPOSSIBLE]
        changes, row = np.unique(table.changes[:, 0], axis=0, return_inverse=True)
        counts = csr_array((table.weight, (table.wave, row.ravel())), (waves, len(changes)))
        return cls(changes @ basis, changes @ coefficients, counts)

    def maxima(self, times: Array, run: Run) -> Floats:
        """For each row of `times`, which counts each wave: the maximum less the estimate, or NaN if none."""
        changes, weights = self.changes, times @ self.counts
        scales = np.abs(changes).max(axis=0, initial=0)
        changes, size = changes / scales, changes.shape[1]
        moves, active = np.zeros((len(times), size)), np.arange(len(times))
        for _ in range(_ITERATIONS):
            run.check()
            probabilities = 1 / (
                1 + np.exp(-np.maximum(self.logits + moves[active] @ changes.T, _IMPOSSIBLE))
            )
            expected = weights[active] * probabilities
            information = changes.T * (expected * (1 - probabilities))[:, None] @ changes
            values = np.linalg.eigvalsh(information)
            regular = (values > _SINGULAR * values[:, -1:]).all(axis=1)
            moves[active[~regular]], active = np.nan, active[regular]
            steps = -np.linalg.solve(information[regular], (expected[regular] @ changes)[..., None])[..., 0]
            lengths = np.abs(steps @ changes.T).max(axis=1, initial=0)
            moves[active] += steps * (_LONGEST_STEP / np.maximum(lengths, _LONGEST_STEP))[:, None]
            active = active[lengths > _SETTLED]
            if not len(active):
                break
        # Toward an infinite estimate the steps keep their length.
        moves[active] = np.nan
        return np.asarray(moves / scales)
