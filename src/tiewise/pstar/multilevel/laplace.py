"""The maximum of the likelihood with the groups' effects integrated out, by Laplace's method.

Group g has the log-likelihood l_g, the score U_g and the information H_g, all taken at its most probable
coefficients θ_g. Its integral is about exp(l_g - v'v / 2) |K|^(-1/2), in the terms of `random_effects`. As
the parameters move θ_g, they change H_g and so |K|. That slope is -κ / 2, where κ = E[(d'Vd) d] and d is the
statistics less their mean. So the maximum is that of quadratic likelihoods with the scores U - κ / 2, and
each step fits those and moves every θ_g to its new mode. Without κ this would be penalised quasi-likelihood,
whose bias does not shrink as groups are added.

No step needs a group's own estimate, which is often infinite in a small class.

A coefficient that differs between groups, but is fitted as if it did not, is not their mean: the groups in
which it is high have more ties and count for more. Errors cannot mend that bias, which outgrows them as
groups are added. So by default each coefficient varies if a likelihood ratio test shows that it does.
Differences too small to show leave a bias of a fraction of a standard error, whatever the number of groups.

A few groups cannot show how groups vary. Their effects then get a wide prior that is not estimated, which
makes each density the group's own and β their mean, and keeps finite that of a group with no tie.

An outcome of the actors gets that wide prior however many groups there are. A class has few outcomes, and
contagion and a variance between classes both make classes differ, so Laplace's method takes one for the
other. The coefficients then come from within the groups. Fitting a density to each would bias them, by as
much whatever the number of groups. Conditioning on each group's count would not, and its saddlepoint
approximation adds log |K| / 2 to the log-likelihood. So there the scores are U + κ / 2. A statistic that
curves with the count also varies less given the count: with k = (I - HV) κ, the information is H - kk' / 2.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats
from tiewise.model.groups.random_effects import RandomEffects, fit_random_effects, p_value_of, times
from tiewise.pstar.multilevel.design import Design

_WIDE_PRIOR = 3.0
"""Its standard deviation in log-odds. It shrinks the density of a group with ten ties by 1%."""
_LONGEST_STEP = 1.0
"""In log-odds. The quadratic approximation does not reach much further."""
_MOST_LOST = 0.5
"""The share of a group's information that conditioning may take. More comes of a count far from normal."""
_SHOWN = 0.05
"""The level of the test that lets a coefficient vary."""
_ITERATIONS = 200
"""A bound that is seldom met: each step leaves about a tenth of the distance."""
_FRESH_SEARCHES, _NEAR = 6, 0.01
"""T is sought afresh for so many steps, or until one has this squared length. A variance of 0 would stick."""


@dataclass(frozen=True, eq=False)
class Expansion:
    """By block, the log-likelihood and its derivatives in the statistics' coefficients."""

    value: Floats
    scores: Floats
    information: Floats
    skewness: Floats
    """κ."""

    def plus(self, other: "Expansion", share: float = 1.0) -> "Expansion":
        return Expansion(
            *(a + share * b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )


def cumulants(centred: Floats, weights: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Σ w dd' and Σ w (d'Vd) d over the rows d of `centred`. Any earlier axes are kept."""
    weighted = (centred * weights[..., None]).swapaxes(-1, -2)
    return weighted @ centred, times(weighted, np.einsum("...k,...k->...", centred @ spread, centred))


def positive(matrices: Floats) -> Floats:
    """With no negative eigenvalue. Unobserved ties or noise can give one to a small group's information."""
    values, axes = np.linalg.eigh(matrices)
    return np.asarray(axes * np.maximum(values, 0)[:, None] @ axes.swapaxes(1, 2))


@dataclass(frozen=True, eq=False)
class Mode:
    """A point of the search, in the coordinates of a `Design`."""

    design: Design
    position: Floats
    """Groups by coordinates."""
    model: RandomEffects | None = None
    weight: float = 1.0
    """The factor on the log-likelihoods."""

    @classmethod
    def pooled(cls, design: Design) -> "Mode":
        return cls(design, np.zeros((len(design.informative), design.basis.shape[1])))

    @property
    def fitted(self) -> RandomEffects:
        assert self.model is not None
        return self.model

    @property
    def coefficients(self) -> Floats:
        """By block."""
        return self.design.coefficients(self.position)[self.design.group_of_block]

    @property
    def spreads(self) -> Floats:
        """By block: the V in κ, for the statistics' coefficients."""
        design, size = self.design, len(self.design.basis)
        if self.model is None or not (design.sampled or design.within):
            return np.zeros((len(design.group_of_block), size, size))
        return np.asarray((design.basis @ self.model.spreads @ design.basis.T)[design.group_of_block])

    @property
    def influence(self) -> Floats:
        """By block, the matrix that takes an error in its score to that in the mean coefficients."""
        basis, model = self.design.basis, self.fitted
        by_group = self.weight * basis @ model.covariance @ model.shares @ basis.T
        return np.asarray(by_group[self.design.group_of_block])

    def weighted_for(self, information: Floats, variances: Floats) -> "Mode":
        """For scores whose variances are not their information, as in pseudolikelihood or under a taper.

        The weight makes the two agree along the directions that vary, or chance would be taken for a
        difference between groups. Both are by block or group, in the design's coordinates.
        """
        varying = self.design.varying
        if not (self.design.sampled and varying.size):
            return self
        claimed, true = (varying.T @ each.sum(axis=0) @ varying for each in (information, variances))
        return replace(self, weight=float(len(true) / np.trace(np.linalg.solve(claimed, true))))

    def widened(self, variances: Floats | None) -> "Mode | None":
        """With the further directions in which the groups clearly differ, the clearest first; or None.

        `variances` are of the blocks' scores, if they are not the information.
        """
        if not self.design.sampled:
            return None
        scores, information = self.fitted.scores / self.weight, self.fitted.information / self.weight

        def with_direction(mode: Mode, candidate: int) -> tuple[float, Mode]:
            wider = replace(mode, design=mode.design.with_direction(candidate))
            wider = wider if variances is None else wider.weighted_for(information, variances)
            without, including = (
                fit_random_effects(wider.weight * scores, wider.weight * information, each.design.varying)
                for each in (mode, wider)
            )
            ratio = 2 * (including.log_likelihood(False) - without.log_likelihood(False))
            return p_value_of(ratio, len(including.root)), wider

        mode = self
        alone = [(with_direction(self, k)[0], k) for k in np.flatnonzero(~self.design.chosen).tolist()]
        for _, candidate in sorted(each for each in alone if each[0] < _SHOWN):
            p_value, wider = with_direction(mode, candidate)
            mode = wider if p_value < _SHOWN else mode
        return None if mode is self else mode

    def correction(self, expansion: Expansion) -> Floats:
        """By block, what is added to the scores: ±κ / 2."""
        return expansion.skewness / (2 if self.design.within else -2)

    def after(self, expansion: Expansion, afresh: bool = True) -> "Mode":
        """The maximum that the expansion at this point foretells."""
        design, basis = self.design, self.design.basis
        information = self.weight * positive(basis.T @ design.by_group(expansion.information) @ basis)
        scores = self.weight * design.by_group(expansion.scores) @ basis + times(information, self.position)
        corrected = scores + self.weight * design.by_group(self.correction(expansion)) @ basis
        if design.sampled:
            start = None if afresh or self.model is None else self.model.root
            model = fit_random_effects(corrected, information, design.varying, start=start)
        else:
            wide = _WIDE_PRIOR * np.eye(design.varying.shape[1])
            model = RandomEffects(corrected, information, design.varying, wide)
        position = model.mean + times(model.spreads, scores - information @ model.mean)
        return replace(self, position=position, model=model)

    def given_counts(self, expansion: Expansion) -> RandomEffects:
        """The same maximum with the information H - kk' / 2, for the errors. Steps by it would overshoot."""
        model = self.fitted
        curving = times(model.shares, self.design.by_group(expansion.skewness) @ self.design.basis)
        share = np.sum(curving * times(np.linalg.pinv(model.information, hermitian=True), curving), axis=1)
        lost = curving[:, :, None] * curving[:, None] / np.maximum(2, share / _MOST_LOST)[:, None, None]
        return replace(model, scores=model.scores - lost @ model.mean, information=model.information - lost)

    def distances(self, other: "Mode") -> Floats:
        """The way that each group has to go, squared, in its own standard errors."""
        way = other.position - self.position
        return np.asarray(np.sum(way * times(other.fitted.information, way), axis=1) / other.weight)

    def toward(self, other: "Mode", share: float | Floats = 1.0) -> "Mode":
        """Each group goes its share of the way, or less if its log-odds would change too much."""
        way = other.position - self.position
        lengths = np.sqrt(np.maximum(np.sum(way @ self.design.metric * way, axis=1), _LONGEST_STEP**2))
        return replace(
            other, position=self.position + np.minimum(share, _LONGEST_STEP / lengths)[:, None] * way
        )


def find_mode(
    expand: Callable[[Mode], Expansion],
    start: Mode,
    settled: float,
    within_reach: Callable[[Mode], bool] = lambda _: True,
) -> tuple[Mode, Expansion] | None:
    """The maximum, and the expansion at a squared distance under `settled` from it; or None."""
    mode, last, share = start, np.inf, 1.0
    for iteration in range(_ITERATIONS):
        expansion = expand(mode)
        try:
            target = mode.after(expansion, afresh=iteration < _FRESH_SEARCHES and last > _NEAR)
        except np.linalg.LinAlgError:
            return None
        if not within_reach(target):
            return None
        distance = mode.distances(target).max()
        # κ needs a V, which the first expansion may lack.
        if distance < settled and iteration:
            return target, expansion
        if iteration > _FRESH_SEARCHES and distance > last:
            share = max(share / 2, 1 / 8)
        mode, last = mode.toward(target, share), distance
    return None
