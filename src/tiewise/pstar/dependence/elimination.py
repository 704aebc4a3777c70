"""Backward elimination in which a configuration stays as long as a larger one that holds it does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import pandas as pd

from tiewise.errors import ConvergenceError, DataError, FormulaError
from tiewise.model.estimate import Estimate
from tiewise.pstar.dependence.parameters import Parameter

NO_FIT = (ConvergenceError, DataError, FormulaError)
"""The errors which say that a model has no fit to these data."""
_ALWAYS_KEPT = 2
"""The first parameters are those of a new and of a kept tie, which are the intercepts."""
_COLUMNS = ["estimate", "std_error", "p_value"]


class Fitted(Protocol):
    @property
    def estimate(self) -> Estimate: ...

    @property
    def table(self) -> pd.DataFrame: ...


F = TypeVar("F", bound=Fitted)


@dataclass(frozen=True, eq=False)
class Elimination(Generic[F]):
    fit: F
    """The last that succeeded."""
    removed: pd.DataFrame
    """The coefficients removed, in order, each as it stood just before."""
    notes: tuple[str, ...] = ()

    @classmethod
    def after(cls, fit: F, removed: Mapping[str, pd.Series], *notes: str) -> "Elimination[F]":
        table = pd.DataFrame.from_dict(dict(removed), orient="index", columns=_COLUMNS)
        return cls(fit, table.rename_axis("name"), notes)


def eliminate(
    fit: F, parameters: Sequence[Parameter], alpha: float, refit: Callable[[str, Mapping[str, float]], F]
) -> Elimination[F]:
    """Remove the parameter with the largest p-value above `alpha`, refit from a start, and repeat."""
    removed: dict[str, pd.Series] = {}
    while True:
        removable = [
            each.name
            for each in parameters[_ALWAYS_KEPT:]
            if not any(other != each and other.contains(each) for other in parameters)
        ]
        weak = fit.table.loc[removable, _COLUMNS].loc[lambda rows: rows["p_value"] > alpha]
        if weak.empty:
            return Elimination.after(fit, removed)
        name = weak["p_value"].idxmax()
        parameters = [each for each in parameters if each.name != name]
        start = dict(zip(fit.estimate.names, fit.estimate.values.tolist(), strict=True))
        del start[name]
        try:
            fit = refit(" + ".join(each.term for each in parameters), start)
        except NO_FIT as error:
            note = f"Removal stopped, since the model without {name} has no fit. {error}"
            return Elimination.after(fit, removed, note)
        removed[name] = weak.loc[name]
