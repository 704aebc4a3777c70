"""Stated coefficients, as the simulator takes them."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from tiewise.actor_oriented.binding.panel import Panel
from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing, suggestion


def stated_coefficients(panel: Panel, stated: Mapping[str, float] | Sequence[float]) -> Floats:
    """Periods by columns. A period with no rate of its own takes the mean of those given, or `rate`."""
    rows, rates = list(panel.rows), [column.name for column in panel.columns if column.is_rate]
    if not hasattr(stated, "items"):
        if isinstance(stated, str) or not np.iterable(stated) or len(stated) != len(rows):
            raise TiewiseError(
                f"coefficients needs a value for each of {listing(rows, 30)}, by name or in order."
            )
        stated = dict(zip(rows, stated, strict=True))
    given = dict(stated.items())
    for name, value in given.items():
        is_rate = any(f"{name}.".startswith(f"{rate}.") for rate in rates)
        if name not in rows and not is_rate:
            raise TiewiseError(
                f"coefficients names {name!r}.{suggestion(str(name), rows)} "
                f"The model has {listing(rows, 30)}."
            )
        if not isinstance(value, Real) or not np.isfinite(float(value)) or (is_rate and not float(value) > 0):
            raise TiewiseError(f"{name} needs a {'positive' if is_rate else 'finite'} number, not {value!r}.")
    for rate in rates:
        if own := [value for name, value in given.items() if f"{name}.".startswith(f"{rate}.")]:
            usual = given.get(rate, float(np.mean(own)))
            given = {name: usual for name in rows if name.startswith(f"{rate}.")} | given
    if lacking := [name for name in rows if name not in given]:
        raise TiewiseError(
            f"coefficients lacks {listing(lacking)}. One rate for all periods can be given as rate."
        )
    if held := [column.name for column in panel.columns if column.held and given[column.name]]:
        raise TiewiseError(
            f"These data change in only one direction, so a fit holds {listing(held)} at 0. Give that value."
        )
    values = np.array([given[name] for name in rows], float)[panel.row_of]
    values[panel.is_rate] = np.log(values[panel.is_rate])
    return np.asarray(values[panel.slots])
