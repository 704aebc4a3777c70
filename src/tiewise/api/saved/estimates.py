"""An estimate as JSON values and named arrays, and back.

The keys are the saved format's, and are written out: a field may be renamed, but a key never is.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tiewise.arrays import Array
from tiewise.model.estimate import Estimate, Likelihood, Limit


def under(folder: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}


def export_estimate(estimate: Estimate) -> tuple[dict[str, Any], dict[str, Array]]:
    values = {
        "names": estimate.names,
        "labels": estimate.labels,
        "method": estimate.method,
        "description": estimate.description,
        "fixed": estimate.fixed,
        "pictures": estimate.pictures,
        "not_log_odds": estimate.not_log_odds,
        "observations": estimate.observations,
        "likelihood": _export_likelihood(estimate.likelihood) if estimate.likelihood else None,
        "pseudo_deviance": estimate.pseudo_deviance,
        "notes": estimate.notes,
        "advice": estimate.advice,
    }
    arrays = {
        "values": estimate.values,
        "covariance": estimate.covariance,
        "mc_error": estimate.mc_error,
        "degrees_of_freedom": estimate.degrees_of_freedom,
        "draws": estimate.draws,
        "trace": estimate.trace,
        "limit/direction": estimate.limit.direction if estimate.limit else None,
        "limit/undetermined": estimate.limit.undetermined if estimate.limit else None,
        **{f"arrays/{name}": array for name, array in estimate.arrays.items()},
    }
    return values, {name: np.asarray(array) for name, array in arrays.items() if array is not None}


def import_estimate(values: Mapping[str, Any], arrays: Mapping[str, Array]) -> Estimate:
    """Damage shows as a LookupError, a TypeError or a ValueError."""
    limit = under("limit/", arrays)
    estimate = Estimate(
        names=tuple(values["names"]),
        labels=tuple(values["labels"]),
        method=values["method"],
        description=values["description"],
        fixed=tuple(values["fixed"]),
        pictures=tuple(values["pictures"]),
        not_log_odds=tuple(values["not_log_odds"]),
        observations=values.get("observations"),  # not in format 1
        likelihood=_import_likelihood(values["likelihood"]) if values["likelihood"] else None,
        pseudo_deviance=values["pseudo_deviance"],
        notes=tuple(values["notes"]),
        advice=tuple(values.get("advice", ())),  # not in format 1
        values=arrays["values"],
        covariance=arrays["covariance"],
        mc_error=arrays["mc_error"],
        degrees_of_freedom=arrays.get("degrees_of_freedom"),
        draws=arrays.get("draws"),
        trace=arrays.get("trace"),
        limit=Limit(direction=limit["direction"], undetermined=limit["undetermined"]) if limit else None,
        arrays=under("arrays/", arrays),
    )
    if not _is_sound(estimate):
        raise ValueError("the parts of its estimate do not match")
    return estimate


def _export_likelihood(likelihood: Likelihood) -> dict[str, Any]:
    return {
        "value": likelihood.value,
        "mc_error": likelihood.mc_error,
        "parameters": likelihood.parameters,
        "observations": likelihood.observations,
        "sample_space": likelihood.sample_space,
    }


def _import_likelihood(values: Mapping[str, Any]) -> Likelihood:
    return Likelihood(
        value=values["value"],
        mc_error=values["mc_error"],
        parameters=values["parameters"],
        observations=values["observations"],
        sample_space=values["sample_space"],
    )


def _is_sound(estimate: Estimate) -> bool:
    size = len(estimate.names)
    vectors = [estimate.values, estimate.mc_error, *([estimate.limit.direction] if estimate.limit else [])]
    chains = [array for array in (estimate.draws, estimate.trace) if array is not None]
    texts = (*estimate.names, *estimate.labels, *estimate.notes, *estimate.advice)
    return bool(
        all(vector.shape == (size,) and vector.dtype.kind == "f" for vector in vectors)
        and all(array.ndim == 3 and array.shape[2] == size for array in chains)
        and all(isinstance(text, str) for text in texts)
        and estimate.covariance.shape == (len(estimate.labels), size) == (size, size)
        and np.isfinite(estimate.values).all()
        and np.allclose(estimate.covariance, estimate.covariance.T, equal_nan=True)
        and set(estimate.fixed + estimate.not_log_odds) <= set(estimate.names)
        and len(estimate.pictures) in (0, size)
    )
