"""The options of a fit, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from tiewise.errors import TiewiseError
from tiewise.options import check_choice, check_count
from tiewise.pstar.coefficients import Values
from tiewise.pstar.tapering import DEFAULT_R

Vary = bool | str | frozenset[str] | None
"""Which coefficients differ between groups beside the densities: all, a formula's, or those with these names.
False makes the groups alike."""

_CHOICES = {"method": ("mle", "mple", "bayes"), "errors": (None, "sandwich", "naive", "bootstrap", "waves")}
_FINEST, _COARSEST = 0.001, 0.5
"""Precisions. One takes 2,500 times the default's draws, and the other adds a quarter to a variance."""
_MOST_CHAINS, _MOST_RESAMPLES, _WIDEST_TAPER = 256, 100_000, 1e6
"""Larger values can only be slips."""
_FEWEST_RESAMPLES = 20
"""A standard error from so few is already uncertain by a sixth."""


@dataclass(frozen=True)
class Settings:
    method: str = "mle"
    priors: Mapping[str, str] | None = None
    errors: str | None = None
    taper: bool | float = False
    offset_coef: Sequence[float] = ()
    precision: float = 0.05
    resamples: int = 500
    start: Values | None = None
    chains: int = 2
    pool: bool = False
    vary: Vary = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        check_count("chains", self.chains, 1, _MOST_CHAINS)
        check_count("resamples", self.resamples, _FEWEST_RESAMPLES, _MOST_RESAMPLES)
        if not isinstance(self.precision, Real) or not _FINEST <= self.precision <= _COARSEST:
            raise TiewiseError(
                f"precision must be from {_FINEST} to {_COARSEST} standard errors, not {self.precision!r}."
            )
        if not isinstance(self.taper, Real) or not (self.taper is False or 0 < self.taper < _WIDEST_TAPER):
            raise TiewiseError(f"taper is True, False or a positive width, not {self.taper!r}.")
        if not isinstance(self.vary, bool | str | frozenset | None):
            raise TiewiseError(
                f'vary is True, False or terms such as "mutual + gwesp(0.5)", not {self.vary!r}.'
            )
        if self.method == "mle" and self.errors is not None:
            raise TiewiseError(
                f'errors="{self.errors}" is for method="mple". Maximum likelihood has errors of its own.'
            )
        if self.method == "mple" and self.taper:
            raise TiewiseError(
                "Pseudolikelihood needs no simulation, so it has no use for a taper. Choose one of the two."
            )

    @property
    def resampled(self) -> bool:
        """Whether the standard errors come from refits."""
        return self.errors in ("bootstrap", "waves")

    @property
    def r(self) -> float | None:
        """The taper's width."""
        return DEFAULT_R if self.taper is True else float(self.taper) or None
