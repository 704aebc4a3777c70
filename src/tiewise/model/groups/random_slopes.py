"""Groups that may differ in every coefficient, and what a reader is told of them."""

from dataclasses import replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.groups.random_effects import RandomEffects, fit_random_effects
from tiewise.network.description import counted

_ROUNDING = 1e-6
"""A smaller share of a group's information is none."""
_GROUPS_PER_COEFFICIENT = 2
"""With no more, the effects are taken as uncorrelated. Correlations estimated from six groups fitted their
noise, and left the error of a group-level predictor a quarter too small."""
TOO_FEW = (
    "The groups are too few, or too unequal in size, to show how groups vary. So the intervals and tests are "
    "about these groups only."
)


def _within_groups(information: Floats) -> Floats:
    """The directions in which groups can differ. A predictor of whole groups adds none to its intercept's."""
    chosen: list[int] = []
    for column in range(information.shape[1]):
        tried = [*chosen, column]
        values = np.linalg.eigvalsh(information[:, tried][:, :, tried])
        if (values[:, 0] > _ROUNDING * values[:, -1].max()).any():
            chosen = tried
    return np.eye(information.shape[1])[:, chosen]


def with_random_slopes(scores: Floats, information: Floats) -> RandomEffects:
    """With the effects' correlations shrunk towards 0, the more so the fewer the groups."""
    likeliest = fit_random_effects(scores, information, _within_groups(information), restricted=True)
    covariance = likeliest.root @ likeliest.root.T
    kept = max(1 - _GROUPS_PER_COEFFICIENT * scores.shape[1] / len(scores), 0)
    values, axes = np.linalg.eigh(kept * covariance + (1 - kept) * np.diag(covariance.diagonal()))
    return replace(likeliest, root=axes * np.sqrt(np.maximum(values, 0)))


def means_note(groups: int, freedom: Floats) -> str:
    note = (
        f"The coefficients are means over the {counted(groups, 'group')}, and their errors allow for any "
        "differences between groups (CR2)."
    )
    if len(finite := freedom[np.isfinite(freedom)]):
        least, most = f"{finite.min():.0f}", f"{finite.max():.0f}"
        span = least if least == most else f"{least} to {most}"
        note += f" Intervals are as wide as t distributions on {span} degrees of freedom make them."
    return note
