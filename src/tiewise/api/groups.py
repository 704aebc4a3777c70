"""A separate fit for each group."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from tiewise.api.fit import Fit
from tiewise.errors import DataError, TiewiseError
from tiewise.model.groups import fit_each_group
from tiewise.network import Network
from tiewise.running import chosen_seed


class GroupFits(dict[str, Fit]):
    """Fits by the name of their group. `refused` holds the error of each group that has none."""

    def __init__(self, outcomes: Mapping[str, Fit | TiewiseError]) -> None:
        super().__init__({name: fit for name, fit in outcomes.items() if isinstance(fit, Fit)})
        self.refused = {name: error for name, error in outcomes.items() if isinstance(error, TiewiseError)}


def fit_groups(
    function: Callable[..., Fit],
    network: Network,
    *arguments: Any,
    n_jobs: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> GroupFits:
    """Fit the same model to each group apart, several groups at a time. `compare` takes the result.

    A group that cannot be fitted costs no other: it gives a warning, and its error is kept in `refused`.

    Args:
        function: A fitting function, such as `tiewise.ergm`.
        network: Data that were read with `groups=`.
        arguments: The function's arguments after the data, such as the formula.
        n_jobs: The most groups to fit at a time; by default, one per core.
        seed: Repeats every fit, wherever it runs.
        options: The function's options.
    """
    if not callable(function) or not isinstance(network, Network):
        raise TiewiseError('fit_groups takes a function and data, as in fit_groups(tw.ergm, net, "edges").')
    if not network.group_names:
        raise DataError('These data have no groups. Name their column when reading, as in groups="school".')
    fits = GroupFits(fit_each_group(function, network, arguments, options, chosen_seed(seed), n_jobs))
    for name, error in fits.refused.items():
        if not fits:
            error.args = (f"No group could be fitted. For {name}: {error}",)
            raise error
        warnings.warn(f"Group {name} has no fit. {error}", stacklevel=2)
    return fits
