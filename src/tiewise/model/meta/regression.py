"""The random-effects meta-regression of one coefficient.

Group g has the estimate y_g ~ N(x_g·β, v_g + τ²), with its sampling variance v_g taken as known. τ² is
estimated by restricted maximum likelihood, and β by least squares with the weights w_g = 1 / (v_g + τ²).
With k groups and p columns in x, everything rests on the weighted sum of squared residuals Q(τ²), which at
the true τ² is chi-square on k - p degrees of freedom:

- Q(0) is Cochran's test of τ = 0.
- The τ whose Q lies between that distribution's quantiles make the Q-profile interval.
- Knapp and Hartung's covariance of β is (X'WX)⁻¹ Q(τ²) / (k - p), with t on k - p degrees of freedom.

I² is τ² / (τ² + v), for the typical variance v = (k - p) / Σ (1 - h_g) / v_g, where h is a leverage at τ = 0.
"""

from dataclasses import dataclass

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.groups.random_effects import RandomEffects, fit_random_effects


@dataclass(frozen=True, eq=False)
class MetaRegression:
    estimates: Floats
    variances: Floats
    predictors: Floats
    """Groups by columns, of full rank and with fewer columns than groups. The first holds ones."""

    @property
    def freedom(self) -> int:
        return len(self.estimates) - int(self.predictors.shape[1])

    def _likelihoods(self) -> tuple[Floats, Floats, Floats]:
        """The scores, information and design of `RandomEffects`."""
        weighted = self.predictors / self.variances[:, None]
        information = weighted[:, :, None] * self.predictors[:, None]
        return weighted * self.estimates[:, None], information, np.eye(self.predictors.shape[1], 1)

    def _at(self, tau: float) -> RandomEffects:
        return RandomEffects(*self._likelihoods(), np.array([[tau]]))

    def q(self, tau: float) -> float:
        residuals = self.estimates - self.predictors @ self._at(tau).mean
        return float(np.sum(residuals**2 / (self.variances + tau**2)))

    def tau(self) -> float:
        """The likelihood can have a peak at 0 beside another, so the two are compared."""
        found = fit_random_effects(*self._likelihoods(), restricted=True)
        return float(found.sd[0]) if found.log_likelihood(True) > self._at(0).log_likelihood(True) else 0.0

    def coefficients(self, tau: float, level: float) -> dict[str, Floats]:
        """The columns of a table, with a row for each column of the predictors."""
        from scipy.special import stdtr, stdtrit

        model = self._at(tau)
        errors = np.sqrt(model.covariance.diagonal() * self.q(tau) / self.freedom)
        reach = stdtrit(self.freedom, (1 + level) / 2) * errors
        ratios = np.abs(model.mean) / np.where(errors > 0, errors, np.nan)
        return {
            "estimate": model.mean,
            "std_error": errors,
            "lower": model.mean - reach,
            "upper": model.mean + reach,
            "p_value": 2 * stdtr(self.freedom, -ratios),
        }

    def _tau_where(self, q: float) -> float:
        """Q falls as τ grows, and stays under the unweighted sum of squares over τ²."""
        from scipy.optimize import brentq

        if self.q(0) <= q:
            return 0.0
        beyond = 2 * np.sqrt(len(self.estimates) * self.estimates.var() / q)
        return float(brentq(lambda tau: self.q(tau) - q, 0, beyond))

    def heterogeneity(self, tau: float, level: float) -> dict[str, float]:
        from scipy.special import chdtrc, chdtri

        leverages = np.sum(self.predictors @ self._at(0).covariance * self.predictors, 1) / self.variances
        typical = self.freedom / np.sum((1 - leverages) / self.variances)
        return {
            "tau": tau,
            "lower": self._tau_where(chdtri(self.freedom, (1 - level) / 2)),
            "upper": self._tau_where(chdtri(self.freedom, (1 + level) / 2)),
            "q": self.q(0),
            "df": self.freedom,
            "p_value": float(chdtrc(self.freedom, self.q(0))),
            "i_squared": float(tau**2 / (tau**2 + typical)),
        }
