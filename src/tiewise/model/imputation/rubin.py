"""Fits to several completed data sets, pooled into one estimate.

With m imputations, mean covariance W and covariance B between them, Rubin's rules give the covariance
T = W + (1 + 1/m) B. B rests on m - 1 degrees of freedom, so an estimate follows a t distribution with
(m - 1) / λ², where λ = (1 + 1/m) B / T. Where W itself rests on ν degrees of freedom, as with groups,
Satterthwaite's rule for the sum gives 1 / (λ² / (m - 1) + (1 - λ)² / ν).

Posteriors are pooled by mixing their draws. An even mixture has only (1 - 1/m) B between its parts, so each
part's coefficients are moved outwards until that is (1 + 1/m) B.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Array, Floats
from tiewise.errors import ConvergenceError, DataError, listing
from tiewise.model.diagnostics import effective_size
from tiewise.model.estimate import Estimate

FEWEST, MOST = 5, 1000
"""With fewer imputations, the variance between them rests on under 4 degrees of freedom. More is a slip."""
_UNDETERMINED = 2
"""The code of such an estimate, beside 0 for a finite one and ±1 for an infinite one."""
_FEWEST_DRAWS = 10
"""From each chain of each fit, however poorly it mixed."""


def require_alike(estimates: Sequence[Estimate]) -> None:
    first = estimates[0]
    if any(each.names != first.names for each in estimates):
        odd = {name for each in estimates for name in {*each.names} ^ {*first.names}}
        raise DataError(
            f"Some imputations have {listing(sorted(odd))} and others do not, so they cannot be pooled. "
            "Merge rare levels."
        )
    limits = np.array([each.limits for each in estimates])
    kinds = np.nan_to_num(np.where(np.isfinite(limits), 0, np.sign(limits)), nan=_UNDETERMINED)
    if (unsettled := (kinds != kinds[0]).any(axis=0)).any():
        raise ConvergenceError(
            f"{listing(np.array(first.names)[unsettled])}: the estimate is infinite or undetermined in some "
            "imputations and not in others, so they cannot be pooled. Remove the term, or merge rare levels."
        )


def between_axes(values: Floats) -> Floats:
    """A root of (1 + 1/m) B, from a row for each imputation."""
    number = len(values)
    return np.asarray((values - values.mean(axis=0)).T * np.sqrt((number + 1) / (number - 1) / number))


def independent_draws(posteriors: Sequence[Array]) -> int:
    """How many draws, evenly spaced along each chain, are nearly independent in every posterior."""
    sizes = np.array([effective_size(draws) / len(draws) for draws in posteriors])
    least = max(int(sizes.min(where=sizes > 0, initial=np.inf)), _FEWEST_DRAWS)
    return min(least, *(draws.shape[1] for draws in posteriors))


def mixed(posteriors: Sequence[Array], length: int) -> Array:
    """So many draws from each chain of each posterior, shuffled alike at every call."""
    spaced = [draws[:, np.linspace(0, draws.shape[1] - 1, length).astype(int)] for draws in posteriors]
    order = np.random.default_rng(0).permutation(length * len(spaced))
    return np.asarray(np.concatenate(spaced, axis=1)[:, order])


def _with_mixed_draws(estimate: Estimate, estimates: Sequence[Estimate], length: int | None) -> Estimate:
    number, description = len(estimates), estimates[0].description
    # A variance that was moved could fall below 0.
    outwards = (math.sqrt((number + 1) / (number - 1)) - 1) * ~np.isin(estimate.names, estimate.not_log_odds)
    parts = [e.draws + outwards * (e.values - estimate.values) for e in estimates if e.draws is not None]
    draws = mixed(parts, length or independent_draws(parts))
    return replace(
        estimate,
        draws=draws,
        degrees_of_freedom=None,
        description=f"{description} for the first of {number} imputations, whose posteriors are mixed",
    )


def pooled(estimates: Sequence[Estimate], length: int | None = None) -> Estimate:
    """The spread between the fits holds their own Monte Carlo errors too. `length` is that of `mixed`."""
    require_alike(estimates)
    first, number = estimates[0], len(estimates)
    values = np.array([each.values for each in estimates])
    between = np.atleast_2d(np.cov(values - values[0], rowvar=False))
    within = np.mean([each.covariance for each in estimates], axis=0)
    added = (1 + 1 / number) * between
    own = [1 / each.degrees_of_freedom for each in estimates if each.degrees_of_freedom is not None]
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.diag(added) / np.diag(within + added)
        freedom = 1 / (share**2 / (number - 1) + (1 - share) ** 2 * sum(own) / number)
    arrays = {name: array for name, array in first.arrays.items() if name != "covariance_root"}
    if all("covariance_root" in each.arrays for each in estimates):
        roots = [each.arrays["covariance_root"] / np.sqrt(number) for each in estimates]
        arrays["covariance_root"] = np.hstack([*roots, between_axes(values)])
    estimate = replace(
        first,
        degrees_of_freedom=np.where(np.isnan(freedom), np.inf, freedom),
        values=values[0] + (values - values[0]).mean(axis=0),
        covariance=within + added,
        mc_error=np.sqrt(np.diag(between) / number),
        description=f"{first.description}, pooled over {number} imputations by Rubin's rules",
        fixed=tuple(name for name in first.fixed if all(name in each.fixed for each in estimates)),
        likelihood=None,
        pseudo_deviance=None,
        draws=None,
        notes=tuple(note for note in first.notes if all(note in each.notes for each in estimates)),
        advice=tuple(line for line in first.advice if all(line in each.advice for each in estimates)),
        arrays={**arrays, "imputations": values},
    )
    return _with_mixed_draws(estimate, estimates, length) if first.method == "mcmc" else estimate


def _shares_of_variance(estimate: Estimate) -> Floats:
    """Each coefficient's λ; 0 for one that is not finite."""
    number, variances = len(estimate.arrays["imputations"]), np.diag(estimate.covariance)
    shares = (number + 1) * estimate.mc_error**2 / np.where(variances > 0, variances, np.inf)
    return np.where(np.isfinite(estimate.limits), shares, 0.0)


def described(estimate: Estimate, what: Sequence[str], use: Sequence[str], *, drawn: bool = True) -> Estimate:
    """A pooled estimate with a note of `what` was imputed, and of what simulations `use` in its place."""
    number, shares = len(estimate.arrays["imputations"]), _shares_of_variance(estimate)
    opening = f"Imputed {number} times" if drawn else f"Taken from {number} tables of imputations"
    note = (
        f"{opening}: {listing(what)}. The imputations account for up to {shares.max():.0%} of "
        f"a coefficient's variance ({estimate.names[np.argmax(shares)]}). Simulations, predictions and "
        f"checks {listing(use)}."
    )
    estimate = replace(estimate, notes=(*estimate.notes, note))
    # The Monte Carlo error is about sqrt(share / number) standard errors, so 0.1 takes 100 · share of them.
    if 100 * shares.max() > number:
        enough = 10 * math.ceil(10 * shares.max())
        asked = f"imputations={enough}" if drawn else f"{enough} tables"
        more = f"{asked} would bring the Monte Carlo error under 0.1 standard errors."
        estimate = replace(estimate, advice=(*estimate.advice, more))
    return estimate
