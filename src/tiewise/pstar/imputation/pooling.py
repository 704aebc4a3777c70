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

from tiewise.errors import TiewiseError
from tiewise.formula import parse
from tiewise.jobs import spread
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import GroupEffects
from tiewise.model.imputation import rubin
from tiewise.model.imputation.attribute_model import AttributeWave
from tiewise.model.imputation.attributes import (
    FIRST_IMPUTATION,
    blank_actors,
    columns_read,
    marked_as_imputed,
    with_drawn_attributes,
)
from tiewise.model.timing import modelled_frame
from tiewise.network.description import counted
from tiewise.options import check_count
from tiewise.pstar.constraints import read_constraints
from tiewise.pstar.fitting import fit
from tiewise.pstar.imputation import earlier_ties
from tiewise.pstar.model import PStarModel
from tiewise.pstar.multilevel.notes import on_groups
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulated_fit import VERDICT_STREAM
from tiewise.running import Run

_ROUGH = 0.1
"""A precision at which one fit's Monte Carlo error adds 1% to its variance."""


def _check(number: int, settings: Settings) -> None:
    check_count("imputations", number, rubin.FEWEST, rubin.MOST)
    if settings.resampled:
        raise TiewiseError(
            f'errors="{settings.errors}" does not combine with imputations. Use errors="sandwich" '
            '(the default) or method="mle".'
        )


def _completed(model: PStarModel, columns: list[AttributeWave], seed: int, run: Run) -> PStarModel:
    random = np.random.default_rng([seed, 1])
    return replace(model, network=with_drawn_attributes(model.network, model.temporal, columns, random, run))


def _columns(model: PStarModel) -> list[AttributeWave]:
    formula = parse(model.formula)
    frame, depth = modelled_frame(model.network, formula, model.temporal, model.lag)
    # An imputed value must not decide which pairs are modelled, so this refuses blanks that constraints read.
    read_constraints(model.constraints, frame)
    return columns_read([(frame, formula)], depth, model.lag)


def completed_once(model: PStarModel, run: Run) -> PStarModel:
    """With blank attributes drawn in one way for every seed, for a choice that all imputations share."""
    return _completed(model, _columns(model), VERDICT_STREAM, run)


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
    columns = _columns(model)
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
        use.append(FIRST_IMPUTATION)
        network = marked_as_imputed(network, missing)
    if ties:
        what.append(counted(ties, "unobserved earlier tie"))
        use.append("leave as they are the pairs whose earlier tie is unobserved")
    return replace(first, network=network), rubin.described(estimate, what, use)


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Rubin's rules, with what the fits have learnt about their groups."""
    estimate, first = rubin.pooled(estimates), estimates[0]
    if not (parts := [groups for each in estimates if (groups := GroupEffects.of(each))]):
        return estimate
    groups, own_notes = GroupEffects.pooled(parts), on_groups(parts[0], first.names, first.degrees_of_freedom)
    freedom = None if first.degrees_of_freedom is None else estimate.degrees_of_freedom
    notes = [note for note in estimate.notes if note not in own_notes] + on_groups(
        groups, first.names, freedom
    )
    return replace(estimate, notes=tuple(notes), arrays={**estimate.arrays, **groups.arrays()})
