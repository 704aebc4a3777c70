"""Wald's test of several hypotheses about the coefficients at once.

With d the distances of q independent sums of coefficients from their stated values, and V their covariance,
W = d'V⁻¹d follows a chi-square on q degrees of freedom.

Where V rests on few groups or imputations, each sum s has its own degrees of freedom ν_s. V is then taken
for a Wishart matrix with the same total variance. In standard units its entries have the variances
(1 + [s = t]) / √(ν_s ν_t), which add up to q(q + 1) / η for a Wishart on η degrees of freedom. By Hotelling's
T², W (η - q + 1) / (η q) follows F(q, η - q + 1). One hypothesis gives the table's own t test.

A posterior needs no such law. Its p-value is the share of the draws that lie further from their mean, in the
metric of V, than the stated values do.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from tiewise.arrays import Floats
from tiewise.checks.combinations import weights_of
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.model.estimate import Estimate

Hypothesis = str | Mapping[str, float]

_IMPLIED = 1e-10
"""A hypothesis follows from the others if they explain all but this share of its variance."""
_CONTRADICTION = 1e-3
"""In standard errors. A hypothesis that follows from the others must agree with them so closely."""
_SPREADS = ("_variance", "_sd")
"""The ends of the names of parameters that cannot be negative."""


class JointTest(NamedTuple):
    test: str
    statistic: float
    df: int
    p_value: float
    denominator_df: float = math.nan
    """Of an F test."""


class _Claim(NamedTuple):
    """That `weights @ coefficients` is `value`."""

    weights: Floats
    value: float
    text: str


def joint_test(estimate: Estimate, hypotheses: Hypothesis | Sequence[Hypothesis]) -> pd.Series:
    listed = [hypotheses] if isinstance(hypotheses, str | Mapping) else hypotheses
    if not isinstance(listed, list | tuple | pd.Index | np.ndarray) or not len(listed):
        raise TiewiseError(
            f'test takes names of coefficients, patterns or equations, as in test(["mutual", "gwesp*"]) or '
            f'test("a = b"), not {hypotheses!r}. The fit has {listing(estimate.names)}.'
        )
    claims = {claim.text: claim for hypothesis in listed for claim in _claims(estimate, hypothesis)}
    for claim in claims.values():
        _require_testable(estimate, claim)
    weights, values, _ = zip(*claims.values(), strict=True)
    found = wald(estimate, np.array(weights), np.array(values))._asdict()
    if math.isnan(found["denominator_df"]):
        del found["denominator_df"]
    return pd.Series({"hypothesis": ", ".join(claims), **found})


def _claims(estimate: Estimate, hypothesis: Hypothesis) -> list[_Claim]:
    names = estimate.names
    if not isinstance(hypothesis, str):
        weights = weights_of(hypothesis, names)
        text = " ".join(f"{weights[k]:+g}*{names[k]}" for k in np.flatnonzero(weights))
        return [_Claim(weights, 0.0, f"{text.removeprefix('+')} = 0")]
    text = hypothesis.strip()
    with suppress(TiewiseError):
        return [_Claim(weights_of(text, names), 0.0, f"{text} = 0")]
    if matched := _matching(text, names):
        # A pattern stands for effects. A decay or a variance of 0 is another kind of hypothesis.
        if not (tested := [name for name in matched if name not in estimate.fixed + estimate.not_log_odds]):
            raise TiewiseError(
                f"{text!r} stands for {listing(matched)}, and no estimated effect is among them. Name others."
            )
        return [_Claim(weights_of({name: 1}, names), 0.0, f"{name} = 0") for name in tested]
    # An equals sign inside brackets is part of a name, as in S(sex==1)~edges.
    sides = [side.strip() for side in re.split(r"=+(?![^()]*\))", text)]
    if len(sides) > 1:
        return [_equation(names, sides[0], other) for other in sides[1:]]
    if "*" not in text or re.match(r"[-+\d.]", text) or " " in text:
        weights_of(text, names)  # says which part of the sum is unknown
    raise TiewiseError(
        f"No coefficient matches {text!r}.{suggestion(text.strip('*'), names)} The fit has {listing(names)}."
    )


def _matching(pattern: str, names: Sequence[str]) -> list[str]:
    """`*` is any text. Operators such as `Form~` may be left out, and so may a level or a decay."""
    body = ".*".join(map(re.escape, pattern.split("*")))
    whole = [name for name in names if re.fullmatch(rf"(.*~)?{body}", name)]
    return whole or [name for name in names if re.fullmatch(rf"(.*~)?{body}\..*", name)]


def _equation(names: Sequence[str], left: str, right: str) -> _Claim:
    weights, value = np.zeros(len(names)), 0.0
    for side, sign in [(left, 1), (right, -1)]:
        try:
            value -= sign * float(side)
        except ValueError:
            weights += sign * weights_of(side, names)
    if not weights.any() or not math.isfinite(value):
        raise TiewiseError(f"'{left} = {right}' is nothing to test. Write 'a = b' or 'a = 1'.")
    return _Claim(weights, value, f"{left} = {right}")


def _require_testable(estimate: Estimate, claim: _Claim) -> None:
    used = [estimate.names[k] for k in np.flatnonzero(claim.weights)]
    if all(name in estimate.fixed for name in used):
        raise TiewiseError(f"{listing(used)} was given, not estimated, so '{claim.text}' cannot be tested.")
    if not math.isfinite(estimate.combination(claim.weights)[0]):
        raise TiewiseError(
            f"'{claim.text}' is about an estimate that is infinite or undetermined, and so has no standard "
            "error. Fit the model without those terms too: compare([smaller, larger]) gives the likelihood "
            "ratio test, which holds for infinite estimates."
        )
    spread = len(used) == 1 and used[0] in estimate.not_log_odds and used[0].endswith(_SPREADS)
    if spread and claim.value == 0:
        raise TiewiseError(
            f"{used[0]} cannot be negative, and this test does not hold at that boundary. Read its interval "
            "in the table."
        )


def wald(estimate: Estimate, weights: Floats, values: Floats) -> JointTest:
    """Of `weights @ coefficients = values`, for finite sums. Rows that the others imply are not counted."""
    centre = estimate.values - estimate.arrays.get("bias", 0.0)
    covariance = estimate.covariance_of(weights)
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    if not np.all(errors > 0):
        raise TiewiseError("A hypothesis is about an estimate with no standard error. Leave it out.")
    distances = (weights @ centre - values) / errors
    variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    kept = variances > _IMPLIED
    df, whitening = int(kept.sum()), axes[:, kept] / np.sqrt(variances[kept])
    if df < np.linalg.matrix_rank(weights):
        raise _too_many(int(np.linalg.matrix_rank(weights)))
    if np.any(np.abs(distances @ axes[:, ~kept]) > _CONTRADICTION):
        raise TiewiseError("These hypotheses contradict each other. Leave one out.")
    statistic = float(np.sum((distances @ whitening) ** 2))
    if estimate.method == "mcmc" and estimate.draws is not None:
        drawn = (estimate.draws.reshape(-1, len(centre)) - centre) @ weights.T / errors
        further = np.sum((drawn @ whitening) ** 2, axis=1) >= statistic
        return JointTest("posterior tail", statistic, df, float((further.sum() + 1) / (len(further) + 1)))
    freedom = _wishart_freedom(estimate, weights, df)
    if math.isinf(freedom):
        return JointTest("Wald chi-square", statistic, df, float(chdtrc(df, statistic)))
    if (denominator := freedom - df + 1) < min(freedom, 1):
        raise _too_many(df)
    ratio = statistic * denominator / (freedom * df)
    return JointTest("Wald F", ratio, df, float(fdtrc(df, denominator, ratio)), denominator)


def _too_many(hypotheses: int) -> TiewiseError:
    return TiewiseError(
        f"The standard errors rest on too few groups, imputations or resamples to test {hypotheses} "
        "hypotheses at once. Test fewer."
    )


def _wishart_freedom(estimate: Estimate, weights: Floats, df: int) -> float:
    """η. As in the table, a sum has the fewest degrees of freedom of its parts."""
    if estimate.degrees_of_freedom is None:
        return math.inf
    inverses = np.where(weights != 0, 1 / estimate.degrees_of_freedom, 0.0).max(axis=1)
    # Means, in place of sums over the rows, give the same answer if some rows repeat others.
    total = df * np.sqrt(inverses).mean() ** 2 + inverses.mean()
    return float((df + 1) / total) if total else math.inf
