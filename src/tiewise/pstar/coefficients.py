"""The map between the parameters that are reported and the natural coefficients that the engine uses.

They differ in three ways.

- An offset is given, so only some directions, the columns of a basis, are estimated.
- An estimate or an offset can be infinite. It is then a finite part plus ∞ times a direction, and the engine
  gets a point `FAR` along that direction.
- A decay α is no coefficient. Near α₀, θ g(α) is θ g(α₀) + η g'(α₀) with η = θ (α - α₀), so a term with an
  estimated decay has two columns: g(α₀), then g'(α₀). The engine gets θ and η, and θ and α are reported.
"""

import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from tiewise.arrays import Bools, Floats
from tiewise.errors import TiewiseError, listing, suggestion
from tiewise.model.binding import Binding
from tiewise.model.estimate import Estimate, Limit
from tiewise.terms.weights import MAX_DECAY

FAR = 1e4
"""How far along a direction stands for infinity. Any outcome that it rules out then has probability 0."""
Values = Mapping[str, float] | Sequence[float]


@dataclass(frozen=True, eq=False)
class CoefficientMap:
    """Natural coefficients are `given + basis @ anything + ∞ · direction`."""

    given: Floats
    estimated: Bools
    basis: Floats
    direction: Floats
    undetermined: Floats
    """Columns along which the limit model does not change. They are outside the basis."""
    decays: Mapping[int, float] = field(default_factory=dict)
    """Each α₀, by the column of its derivative."""

    @classmethod
    def by_column(
        cls, given: Floats, estimated: Bools, direction: Floats, decays: Mapping[int, float] | None = None
    ) -> "CoefficientMap":
        """Each of the `estimated` coefficients is free on its own."""
        identity = np.eye(len(given))
        return cls(given, estimated, identity[:, estimated], direction, identity[:, :0], decays or {})

    @classmethod
    def of(cls, binding: Binding, offsets: Sequence[float] = ()) -> "CoefficientMap":
        """Before a fit. `offsets` are for the offset() terms that have no value in the formula."""
        stated = [value for count in binding.counts for value in count.offset or [np.nan] * len(count.names)]
        wanting = [name for name, value in zip(binding.names, stated, strict=True) if value is None]
        numbers = all(isinstance(value, Real) and not math.isnan(value) for value in offsets)
        if len(wanting) != len(offsets) or not numbers:
            raise TiewiseError(
                f"offset_coef needs one number for each of {listing(wanting)}."
                if wanting
                else "offset_coef is given, but no offset() in the formula lacks a value."
            )
        supplied = iter(offsets)
        values = np.array([next(supplied) if value is None else value for value in stated], float)
        estimated = np.isnan(values)
        finite, direction = split_infinite(np.where(estimated, 0.0, values))
        return cls.by_column(finite, estimated, direction, binding.decays)

    @classmethod
    def of_estimate(cls, binding: Binding, estimate: Estimate) -> "CoefficientMap":
        """After a fit. The binding must be at the estimated decays."""
        estimated = ~np.isin(estimate.names, estimate.fixed)
        direction = estimate.limit.direction if estimate.limit else np.zeros(len(estimated))
        given = at_own_decays(binding.decays, estimate.values) * ~estimated
        return cls.by_column(given, estimated, direction, binding.decays)

    @property
    def offsets(self) -> "CoefficientMap":
        """Without the infinite direction of the estimated coefficients."""
        return self.by_column(self.given, self.estimated, self.direction * ~self.estimated, self.decays)

    def with_directions(self, other: "CoefficientMap", back: Floats) -> "CoefficientMap":
        """With the basis and limit of a map for other statistics, whose coefficients `back` makes ours."""
        basis, direction, undetermined = back @ other.basis, back @ other.direction, back @ other.undetermined
        return replace(self, basis=basis, direction=direction, undetermined=undetermined)

    def effective(self, values: Floats) -> Floats:
        """For the engine, from the finite part of the natural coefficients."""
        return far_along(values, self.direction)

    def natural(self, reported: Floats) -> Floats:
        """For the engine, from reported values whose decays are the map's own."""
        return self.effective(at_own_decays(self.decays, reported))

    def jacobian(self, reported: Floats) -> Floats:
        """The derivative of each natural coefficient in its reported value: θ for a decay, and else 1.

        At the map's own decays the Jacobian is diagonal, and this is its diagonal.
        """
        slopes = np.ones(len(reported))
        for decay, term in self._terms.items():
            slopes[decay] = reported[term]
        return slopes

    def reported(self, values: Floats) -> tuple[Floats, Floats]:
        """From the finite part of the natural coefficients, by α = α₀ + η / θ; and the Jacobian of that."""
        reported, jacobian = values.copy(), np.eye(len(values))
        for decay, term in self._terms.items():
            theta = values[term] or np.inf
            reported[decay] = np.clip(self.decays[decay] + values[decay] / theta, 0, MAX_DECAY)
            jacobian[decay, [term, decay]] = -values[decay] / theta**2, 1 / theta
        return reported, jacobian

    @property
    def _terms(self) -> dict[int, int]:
        """The column of each θ, by that of its decay."""
        return {column: column - 1 for column in self.decays}

    def projected(self, values: Floats) -> Floats:
        """The nearest values that the map can give."""
        if not self.undetermined.size:
            return np.where(self.estimated, values, self.given)
        spanning = np.hstack([self.basis, self.undetermined])
        weights: Floats = np.linalg.lstsq(spanning, values - self.given)[0][: self.basis.shape[1]]
        return np.asarray(self.given + self.basis @ weights)

    @property
    def limit(self) -> Limit | None:
        offsets = np.eye(len(self.given))[:, (self.direction != 0) & ~self.estimated]
        spanning = np.hstack([self.undetermined, offsets])
        return Limit(self.direction, np.linalg.qr(spanning)[0]) if spanning.size else None


def far_along(values: Floats, direction: Floats) -> Floats:
    """What stands for `values + ∞ · direction`."""
    return values + FAR * direction


def is_infinite(log_odds: Floats) -> Bools:
    """Whether an infinite coefficient has a part in these log-odds."""
    return np.asarray(abs(log_odds) >= FAR / 2)


def at_own_decays(decays: Mapping[int, float], reported: Floats) -> Floats:
    """The finite part of the natural coefficients where each α is its α₀, so that each η is 0."""
    values = reported.copy()
    values[list(decays)] = 0
    return values


def split_infinite(values: Floats) -> tuple[Floats, Floats]:
    """The finite part, and the infinite direction."""
    infinite = np.isinf(values)
    return np.where(infinite, 0.0, values), np.sign(values) * infinite


def stated_coefficients(binding: Binding, coefficients: Values) -> Floats:
    """A user's numbers for every statistic. Those of the offsets that have a value may be left out."""
    stated = np.array(
        [value for count in binding.counts for value in count.offset or [None] * len(count.names)], float
    )
    wanted = np.isnan(stated)
    if isinstance(coefficients, Sized) and len(coefficients) == len(stated):
        wanted[:] = True
    stated[wanted] = by_name(coefficients, np.array(binding.names)[wanted].tolist(), "coefficients")
    return stated


def true_values(
    binding: Binding, coefficients: Values
) -> tuple[dict[str, float], dict[str, float], list[float]]:
    """A user's numbers by name; those of them that a fit would estimate; and that fit's `offset_coef`."""
    values = dict(zip(binding.names, stated_coefficients(binding, coefficients).tolist(), strict=True))
    offsets = {
        name: value
        for count in binding.counts
        for name, value in zip(count.names, count.offset or (), strict=False)
    }
    estimated = {name: value for name, value in values.items() if name not in offsets}
    return values, estimated, [values[name] for name, value in offsets.items() if value is None]


def by_name(values: Values, names: Sequence[str], what: str, complete: bool = True) -> Floats:
    """A user's numbers in the order of `names`, with NaN for those not given."""
    try:
        named = dict(values.items()) if hasattr(values, "items") else dict(zip(names, values, strict=True))
        numbers = np.array([named.get(name, np.nan) for name in names], float)
        if numbers.ndim > 1:
            raise ValueError
    except (TypeError, ValueError):
        raise TiewiseError(
            f"{what} needs {len(names)} numbers, by name or in this order: {listing(names, 40)}."
        ) from None
    for name in sorted(named.keys() - set(names), key=str):
        raise TiewiseError(
            f"{what} names {name!r}, which is not in the model.{suggestion(str(name), names)} It has "
            f"{listing(names, 40)}."
        )
    if complete and np.isnan(numbers).any():
        raise TiewiseError(f"{what} lacks a number for {listing(np.array(names)[np.isnan(numbers)])}.")
    return numbers
