"""Multiple imputation: fits to several completed data sets, pooled by Rubin's rules."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tiewise.errors import ConvergenceError, TiewiseError, listing
from tiewise.jobs import spread
from tiewise.model.estimate import Estimate
from tiewise.network.description import counted
from tiewise.options import check_count
from tiewise.pstar.fitting import fit
from tiewise.pstar.imputation import earlier_ties as earlier
from tiewise.pstar.imputation.attribute_model import AttributeWave
from tiewise.pstar.imputation.attributes import blank_actors, columns_read, with_drawn_attributes
from tiewise.pstar.model import PStarModel
from tiewise.pstar.settings import Settings
from tiewise.running import Run

FEWEST, MOST = 5, 1000
_ROUGH = 0.1
"""A precision at which one fit's Monte Carlo error adds 1% to its variance."""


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
    backward: earlier.Backward | None,
    settings: Settings,
    seed: int,
    run: Run,
) -> Estimate:
    model = _completed(model, columns, seed, run)
    if backward is None:
        return fit(model.problem, settings, seed, run)
    problem = earlier.with_drawn_earlier(model, backward, np.random.SeedSequence([seed, 2]), run)
    return fit(problem, settings, seed, run)


def fit_imputed(
    model: PStarModel, settings: Settings, number: int, seed: int, run: Run
) -> tuple[PStarModel, Estimate]:
    """The pooled estimate, and the model on the first imputation's attributes."""
    _check(number, settings)
    columns = columns_read(model)
    blanks: Counter[str] = Counter()
    for column in columns:
        if count := len(blank_actors(model.network, column)):
            blanks[column.name] += count
    backward_seed, *seeds = np.random.SeedSequence(seed).generate_state(number + 1).tolist()
    first = _completed(model, columns, seeds[0], run)
    ties = earlier.imputable(first.problem.binding)
    if not blanks and not ties:
        estimate = fit(model.problem, settings, seed, run)
        note = "Nothing was imputed: the formula uses no blank attribute, and no earlier tie can be drawn."
        return model, replace(estimate, notes=(*estimate.notes, note))

    rough = min(_ROUGH, settings.precision * math.sqrt(number) / 2)
    settings = replace(settings, precision=max(settings.precision, rough))
    backward = earlier.fit_backward(first, settings, backward_seed, run) if ties else None
    jobs = [(model, columns, backward, settings, own) for own in seeds]
    estimates = [*spread(_imputed_fit, jobs, run, "imputing")]
    estimate = pooled(estimates)
    if ties and "centre" in estimate.arrays:
        # The pooled model holds the couples whose earlier tie is unobserved, so its statistics lie elsewhere.
        estimate = replace(
            estimate, arrays={**estimate.arrays, "centre": first.at(estimate.values).problem.totals.copy()}
        )

    what = [f"{counted(count, 'blank')} of {name}" for name, count in blanks.items()]
    what += [counted(ties, "unobserved earlier couple")] * bool(ties)
    use = ["take the attributes of the first imputation"] * bool(blanks)
    use += ["hold the couples whose earlier tie is unobserved"] * bool(ties)
    note = (
        f"Imputed {number} times: {listing(what)}. {_on_information(estimate)} "
        f"Simulations, predictions and checks {listing(use)}."
    )
    filled = [f"The blanks of {listing(blanks)} hold one imputation each, not data."] * bool(blanks)
    network = replace(first.network, notes=(*first.network.notes, *filled))
    return replace(first, network=network), replace(estimate, notes=(*estimate.notes, note))


def _on_information(estimate: Estimate) -> str:
    number, variances = len(estimate.arrays["imputations"]), np.diag(estimate.covariance)
    finite = np.isfinite(estimate.limits)
    shares = finite * (number + 1) * estimate.mc_error**2 / np.where(variances > 0, variances, np.inf)
    # The Monte Carlo error is about sqrt(share / number) standard errors.
    enough = 10 * math.ceil(10 * shares.max())
    advice = f"; imputations={enough} would bring its Monte Carlo error under 0.1 standard errors"
    return (
        f"The imputations account for up to {shares.max():.0%} of a coefficient's variance "
        f"({estimate.names[np.argmax(shares)]}){advice * bool(100 * shares.max() > number)}."
    )


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Rubin's rules. The spread between the fits holds their own Monte Carlo errors too.

    With m imputations, mean covariance W and covariance B between them, the covariance is
    T = W + (1 + 1/m) B. B rests on m - 1 degrees of freedom, so an estimate follows a t distribution with
    (m - 1) / λ², where λ = (1 + 1/m) B / T.
    """
    first, number = estimates[0], len(estimates)
    limits = np.array([each.limits for each in estimates])
    kinds = np.nan_to_num(np.where(np.isfinite(limits), 0, np.sign(limits)), nan=2)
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
    arrays = {name: array for name, array in first.arrays.items() if name != "covariance_root"}
    if all("covariance_root" in each.arrays for each in estimates):
        spread = (values - values.mean(axis=0)).T * np.sqrt((number + 1) / (number - 1))
        roots = [each.arrays["covariance_root"] for each in estimates]
        arrays["covariance_root"] = np.hstack([*roots, spread]) / np.sqrt(number)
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
        notes=tuple(note for note in first.notes if all(note in each.notes for each in estimates)),
        arrays={**arrays, "imputations": values},
    )
