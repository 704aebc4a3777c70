"""Dyadic regressions of imputed data: which attributes they read, and how their fits are pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.arrays import Array
from tiewise.dyadic.binding.regression import Regression
from tiewise.dyadic.binding.specification import ACTOR_PARTS, Specification, as_sender_terms
from tiewise.dyadic.maximum.bias import bias_notes
from tiewise.dyadic.posterior.estimator import UNCONVERGED
from tiewise.errors import ConvergenceError
from tiewise.jobs import spread
from tiewise.model.estimate import Estimate
from tiewise.model.imputation import rubin
from tiewise.model.imputation.attribute_model import AttributeWave
from tiewise.model.imputation.attributes import blank_actors, columns_read, with_drawn_attributes
from tiewise.network import Network
from tiewise.options import check_count
from tiewise.running import OutOfTime, Run
from tiewise.terms.nodes import Nodes

_OPENING = 24
"""Notes that begin with so many of the same letters say the same thing, with each fit's own figures."""


def _columns(network: Network, specification: Specification) -> list[AttributeWave]:
    specification.check(network)
    depth, readers = min(specification.depth, len(network.wave_names) - 1), []
    frame = Nodes.of(network, tuple(range(depth, len(network.wave_names))), depth)
    for part, formula in specification.formulas.items():
        if part in ACTOR_PARTS:
            directed = replace(network, directed=True)
            readers.append((replace(frame, network=directed), as_sender_terms(directed, part, formula)))
        else:
            readers.append((frame, formula))
    return columns_read(readers, depth, specification.lag)


def drawn_networks(
    network: Network, specification: Specification, options: Mapping[str, Any]
) -> list[Network]:
    """The data once for each of the `imputations`, or not at all if the model reads no blank."""
    check_count("imputations", options["imputations"], rubin.FEWEST, rubin.MOST)
    columns, temporal = _columns(network, specification), specification.depth > 0
    if not any(len(blank_actors(network, column)) for column in columns):
        return []
    streams = np.random.default_rng([options["seed"], 1]).spawn(options["imputations"])
    jobs = [(network, temporal and len(network.wave_names) > 1, columns, random) for random in streams]
    try:
        with Run("Imputing", options["max_time"], options.get("n_jobs")) as run:
            return list(spread(with_drawn_attributes, jobs, run, ""))
    except OutOfTime:
        raise ConvergenceError("max_time ran out while blanks were being imputed. Allow more.") from None


def _restandardised(parameters: Array, model: Regression, first: Regression) -> Array:
    """Each imputation's predictors have their own means and SDs. The pooled model has the first's."""
    count, moved = first.design.coefficients, parameters.copy()
    change = np.linalg.solve(first.coefficients.report, model.coefficients.report)
    moved[..., :count] = parameters[..., :count] @ change.T
    return moved


def _notes(estimates: Sequence[Estimate]) -> tuple[str, ...]:
    """What holds for every imputation, and a failure to converge in any."""
    openings = [{note[:_OPENING] for note in each.notes} for each in estimates]
    shared = [note for note in estimates[0].notes if all(note[:_OPENING] in own for own in openings)]
    failures = [note for each in estimates for note in each.notes if note.startswith(UNCONVERGED)]
    return tuple(dict.fromkeys([*failures[:1], *shared]))


def _pooled_posterior(estimates: Sequence[Estimate], parameters: Sequence[Array]) -> Estimate:
    kept = [e.draws[:, :: e.arrays["stride"][0]] for e in estimates if e.draws is not None]
    length = rubin.independent_draws(kept)
    estimate = rubin.pooled([replace(e, draws=own) for e, own in zip(estimates, kept, strict=True)], length)
    arrays = {"parameters": rubin.mixed(parameters, length), "stride": np.array([1])}
    return replace(estimate, notes=_notes(estimates), arrays={**estimate.arrays, **arrays})


def _pooled_maximum(estimates: Sequence[Estimate], parameters: Sequence[Array]) -> Estimate:
    estimate, notes, first = rubin.pooled(estimates), _notes(estimates), estimates[0]
    effects, errors = (np.array([e.arrays[key] for e in estimates]) for key in ("effects", "effect_errors"))
    with np.errstate(invalid="ignore"):  # a fixed effect may be infinite
        variances = np.mean(errors**2, axis=0) + np.sum(rubin.between_axes(effects) ** 2, axis=1)
    arrays = {
        "parameters": np.mean(parameters, axis=0),
        "effects": effects.mean(axis=0),
        "effect_errors": np.sqrt(variances),
        "imputation_axes": rubin.between_axes(np.array(parameters)[:, 0, 0]),
    }
    if "bias" in first.arrays:
        arrays["bias"] = np.mean([e.arrays["bias"] for e in estimates if "bias" in e.arrays], axis=0)
        stale = bias_notes(first.names, first.values - first.arrays["bias"], first.limit)
        notes = tuple(note for note in notes if note not in stale)
        notes += bias_notes(first.names, estimate.values - arrays["bias"], first.limit)
    return replace(estimate, notes=notes, arrays={**estimate.arrays, **arrays})


def pooled(models: Sequence[Regression], estimates: Sequence[Estimate]) -> Estimate:
    """An estimate of the first model."""
    rubin.require_alike(estimates)
    parameters = [
        _restandardised(estimate.arrays["parameters"], model, models[0])
        for model, estimate in zip(models, estimates, strict=True)
    ]
    return (_pooled_maximum if estimates[0].draws is None else _pooled_posterior)(estimates, parameters)
