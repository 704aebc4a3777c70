"""What is known of a simulated data set, and hidden from the fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class Truth:
    coefficients: Mapping[str, float]
    """By their names in a fit's table."""
    contrast: Mapping[str, float] = field(default_factory=dict)
    """The weights of a sum of coefficients."""
    situation: tuple[str, Mapping[str, str], float] | None = None
    """A situation for `log_odds`, who its letters are, and the log-odds."""
    effects: Mapping[str, float] = field(default_factory=dict)
    """Average marginal effects, at the true coefficients and in the complete data."""
    future: Mapping[str, int] = field(default_factory=dict)
    """The changes that the next wave brought."""
    kinds: Callable | None = None
    """`kinds(network)` gives the mean probabilities of its observed pairs, were they of one sex or of two."""


def changes(before, after, pairs, directed):
    """What a forecast counts."""
    pairs = pairs if directed else np.triu(pairs)
    before, after = before[pairs], after[pairs]
    kinds = {"ties": after, "formed": after & ~before, "kept": after & before, "ended": before & ~after}
    return {name: int(found.sum()) for name, found in kinds.items()}


def tie_effects(log_odds, predictor, coefficient):
    """For each tie, the effect on its probability: of a step if the predictor is 0 or 1, and else a slope."""
    if np.isin(predictor, (0, 1)).all():
        without = log_odds - coefficient * predictor
        return expit(without + coefficient) - expit(without)
    return coefficient * expit(log_odds) * expit(-log_odds)
