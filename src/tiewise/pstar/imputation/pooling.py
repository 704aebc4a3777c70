"""Multiple imputation: fits to several completed data sets, pooled by Rubin's rules.

Each data set gets its own draw of the blank attributes, and then of the unobserved earlier ties. Each draw
is made at coefficients that are themselves drawn, so that the spread between the fits holds the uncertainty
of the imputation model too. Unobserved ties of a modelled wave are not imputed: each fit deals with them.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, TiewiseError, listing
from tiewise.jobs import spread
from tiewise.model.estimate import Estimate
from tiewise.model.group_effects import GroupEffects
from tiewise.network.description import counted
from tiewise.options import check_count
from tiewise.pstar.fitting import fit
from tiewise.pstar.imputation import earlier_ties
from tiewise.pstar.imputation.attribute_model import AttributeWave
from tiewise.pstar.imputation.attributes import blank_actors, columns_read, with_drawn_attributes
from tiewise.pstar.model import PStarModel
from tiewise.pstar.multilevel.notes import on_groups
from tiewise.pstar.settings import Settings
from tiewise.running import Run

FEWEST, MOST = 5, 1000
"""With fewer, the variance between imputations rests on under 4 degrees of freedom. More is a slip."""
_ROUGH = 0.1
"""A precision at which one fit's Monte Carlo error adds 1% to its variance."""
_UNDETERMINED = 2
"""The code of such an estimate, beside 0 for a finite one and ±1 for an infinite one."""


def _check(number: int, settings: Settings) -> None:
    check_count("imputations", number, FEWEST, MOST)
    if settings.resampled:
        raise TiewiseError(
            f'errors="{settings.errors}" does not combine with imputations. Use errors="sandwich" '
            '(the default) or method="mle".'
        )


def _completed(model: PStarModel, columns: list[AttributeWave], seed: int, run: Run) -> PStarModel:
    return replace(
        model, network=with_drawn_attributes(model, columns, np.random.default_rng([seed, 1]), run)
    )


def _imputed_fit(
    model: PStarModel,
    columns: list[AttributeWave],
    backward: earlier_ties.Backward | None,
    settings: Settings,
    seed: int,
    run: Run,
) -> Estimate:
    model = _completed(model, columns, seed, run)
    if backward is None:
        return fit(model.problem, settings, seed, run)
    problem = earlier_ties.with_drawn_earlier(model, backward, np.random.SeedSequence([seed, 2]), run)
    return fit(problem, settings, seed, run)


def fit_imputed(
    model: PStarModel, settings: Settings, number: int, seed: int, run: Run
) -> tuple[PStarModel, Estimate]:
    """The pooled estimate, and the model on the first imputation's attributes."""
    _check(number, settings)
    columns = columns_read(model)
    missing: Counter[str] = Counter()
    for column in columns:
        if count := len(blank_actors(model.network, column)):
            missing[column.name] += count
    backward_seed, *seeds = np.random.SeedSequence(seed).generate_state(number + 1).tolist()
    first = _completed(model, columns, seeds[0], run)
    ties = earlier_ties.imputable(first.problem.binding)
    if not missing and not ties:
        estimate = fit(model.problem, settings, seed, run)
        note = "Nothing was imputed: the formula uses no blank attribute, and no earlier tie can be drawn."
        return model, replace(estimate, advice=(*estimate.advice, note))

    rough = min(_ROUGH, settings.precision * math.sqrt(number) / 2)
    settings = replace(settings, precision=max(settings.precision, rough))
    backward = earlier_ties.fit_backward(first, settings, backward_seed, run) if ties else None
    jobs = [(model, columns, backward, settings, own) for own in seeds]
    estimates = [*spread(_imputed_fit, jobs, run, "imputing")]
    estimate = pooled(estimates)
    if ties and "centre" in estimate.arrays:
        # The pooled model holds the couples whose earlier tie is unobserved, so its statistics lie elsewhere.
        estimate = replace(
            estimate, arrays={**estimate.arrays, "centre": first.at(estimate.values).problem.totals.copy()}
        )

    what = [f"{counted(count, 'missing value')} of {name}" for name, count in missing.items()]
    use, network = [], first.network
    if missing:
        use.append("take the attributes of the first imputation")
        filled = f"The missing values of {listing(missing)} hold one imputation each, not data."
        network = replace(network, notes=(*network.notes, filled))
    if ties:
        what.append(counted(ties, "unobserved earlier tie"))
        use.append("leave as they are the pairs whose earlier tie is unobserved")
    shares = _shares_of_variance(estimate)
    note = (
        f"Imputed {number} times: {listing(what)}. The imputations account for up to {shares.max():.0%} of "
        f"a coefficient's variance ({estimate.names[np.argmax(shares)]}). Simulations, predictions and "
        f"checks {listing(use)}."
    )
    estimate = replace(estimate, notes=(*estimate.notes, note))
    # The Monte Carlo error is about sqrt(share / number) standard errors, so 0.1 takes 100 · share of them.
    if 100 * shares.max() > number:
        enough = 10 * math.ceil(10 * shares.max())
        more = f"imputations={enough} would bring the Monte Carlo error under 0.1 standard errors."
        estimate = replace(estimate, advice=(*estimate.advice, more))
    return replace(first, network=network), estimate


def _shares_of_variance(estimate: Estimate) -> Floats:
    """Each coefficient's λ, as in `pooled`; 0 for one that is not finite."""
    number, variances = len(estimate.arrays["imputations"]), np.diag(estimate.covariance)
    shares = (number + 1) * estimate.mc_error**2 / np.where(variances > 0, variances, np.inf)
    return np.where(np.isfinite(estimate.limits), shares, 0.0)


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Rubin's rules. The spread between the fits holds their own Monte Carlo errors too.

    With m imputations, mean covariance W and covariance B between them, the covariance is
    T = W + (1 + 1/m) B. B rests on m - 1 degrees of freedom, so an estimate follows a t distribution with
    (m - 1) / λ², where λ = (1 + 1/m) B / T. Where W itself rests on ν degrees of freedom, as with
    groups, Satterthwaite's rule for the sum gives 1 / (λ² / (m - 1) + (1 - λ)² / ν).
    """
    first, number = estimates[0], len(estimates)
    limits = np.array([each.limits for each in estimates])
    kinds = np.nan_to_num(np.where(np.isfinite(limits), 0, np.sign(limits)), nan=_UNDETERMINED)
    if (unsettled := (kinds != kinds[0]).any(axis=0)).any():
        raise ConvergenceError(
            f"{listing(np.array(first.names)[unsettled])}: the estimate is infinite or undetermined in some "
            "imputations and not in others, so they cannot be pooled. Remove the term, or merge rare levels."
        )
    values = np.array([each.values for each in estimates])
    between = np.atleast_2d(np.cov(values - values[0], rowvar=False))
    within = np.mean([each.covariance for each in estimates], axis=0)
    added = (1 + 1 / number) * between
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = (number - 1) * (np.diag(within + added) / np.diag(added)) ** 2
        if first.degrees_of_freedom is not None:
            own = np.mean([1 / each.degrees_of_freedom for each in estimates], axis=0)
            freedom = 1 / (1 / freedom + own * (np.diag(within) / np.diag(within + added)) ** 2)
    arrays = {name: array for name, array in first.arrays.items() if name != "covariance_root"}
    if all("covariance_root" in each.arrays for each in estimates):
        spread = (values - values.mean(axis=0)).T * np.sqrt((number + 1) / (number - 1))
        roots = [each.arrays["covariance_root"] for each in estimates]
        arrays["covariance_root"] = np.hstack([*roots, spread]) / np.sqrt(number)
    notes = [note for note in first.notes if all(note in each.notes for each in estimates)]
    if parts := [groups for each in estimates if (groups := GroupEffects.of(each))]:
        groups = GroupEffects.pooled(parts)
        arrays |= groups.arrays()
        own_notes = on_groups(parts[0], first.names, first.degrees_of_freedom)
        notes = [note for note in notes if note not in own_notes]
        notes += on_groups(groups, first.names, None if first.degrees_of_freedom is None else freedom)
    return replace(
        first,
        degrees_of_freedom=np.where(np.isnan(freedom), np.inf, freedom),
        values=values[0] + (values - values[0]).mean(axis=0),
        covariance=within + added,
        mc_error=np.sqrt(np.diag(between) / number),
        description=f"{first.description}, pooled over {number} imputations by Rubin's rules",
        fixed=tuple(name for name in first.fixed if all(name in each.fixed for each in estimates)),
        likelihood=None,
        pseudo_deviance=None,
        notes=tuple(notes),
        advice=tuple(line for line in first.advice if all(line in each.advice for each in estimates)),
        arrays={**arrays, "imputations": values},
    )
