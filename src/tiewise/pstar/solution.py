"""What an estimator finds, before it is put in the user's terms."""

from dataclasses import dataclass

from tiewise.arrays import Floats
from tiewise.model.groups.clustered import ClusteredErrors
from tiewise.model.groups.effects import GroupEffects
from tiewise.pstar.coefficients import CoefficientMap


@dataclass(frozen=True, eq=False)
class Solution:
    parameters: CoefficientMap
    values: Floats
    covariance: Floats
    mc_error: Floats
    residuals: Floats
    """Modelled waves by statistics: observed less expected."""
    information: Floats | None
    """Per modelled wave, in the parameters' basis; None where the variance of the residuals is unknown."""
    score_variances: Floats | None = None
    """The variance of the residuals likewise, where it is not the information."""
    covariance_root: Floats | None = None
    """R with RR' the covariance, where that would lose digits in a sum of coefficients."""
    value: float | None = None
    """The log-likelihood or log-pseudolikelihood, where it came free."""
    value_error: float = 0.0
    trace: Floats | None = None
    centre: Floats | None = None
    """Of a taper: blocks by statistics."""
    correlation_time: float | None = None
    """In steps of the sampler."""
    groups: GroupEffects | None = None
    clustered: ClusteredErrors | None = None
    """Where the covariance comes from the differences between groups; in the coordinates of `groups`."""
