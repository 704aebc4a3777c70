"""A separate fit for each group, and the meta-analysis of such fits."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from tiewise.api.families import FAMILIES
from tiewise.api.fit import Fit
from tiewise.errors import DataError, TiewiseError, listing
from tiewise.model.groups.separate import fit_each_group
from tiewise.model.meta.analysis import group_predictors, meta_analysis
from tiewise.model.protocol import Constrained
from tiewise.network import Network
from tiewise.network.description import counted
from tiewise.options import check_level
from tiewise.report.meta.result import MetaAnalysis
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
    """Fit the same model to each group apart, several groups at a time. `meta` and `compare` take them.

    A group that cannot be fitted costs no other: it gives a warning, and its error is kept in `refused`.
    With `taper=True`, all get the widest taper that holds in each of them.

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
    seed = chosen_seed(seed)
    fits = GroupFits(fit_each_group(function, network, arguments, options, seed, n_jobs))
    if options.get("taper") is True and len(widths := {fit.options["taper"] for fit in fits.values()}) > 1:
        # Another width is another model. The narrowest of the groups' own is the widest that holds in all.
        shared = options | {"taper": min(widths)}
        fits = GroupFits(fit_each_group(function, network, arguments, shared, seed, n_jobs) | fits.refused)
    for name, error in fits.refused.items():
        if not fits:
            error.args = (f"No group could be fitted. For {name}: {error}",)
            raise error
        warnings.warn(f"Group {name} has no fit. {error}", stacklevel=2)
    return fits


def _by_name(fits: Sequence[Fit] | Mapping[str, Fit]) -> dict[str, Fit]:
    """A list's fits go by the names of their groups, where those tell them apart."""
    listed = list(fits.values()) if isinstance(fits, Mapping) else fits
    if not isinstance(listed, Sequence) or not all(isinstance(fit, Fit) for fit in listed):
        raise TiewiseError(
            "meta takes the result of fit_groups, or a list of fits. Open saved ones with load."
        )
    if isinstance(fits, Mapping):
        return {str(name): fit for name, fit in fits.items()}
    named = {", ".join(fit.network.group_names): fit for fit in fits}
    if len(named) == len(fits) and "" not in named:
        return named
    return {f"Fit {number}": fit for number, fit in enumerate(fits, 1)}


def _require_alike_and_apart(fits: Mapping[str, Fit]) -> None:
    if len(fits) < 2:
        raise TiewiseError(f"meta needs the fits of two groups or more, and has {len(fits)}.")
    if len(families := sorted({fit.family for fit in fits.values()})) > 1:
        raise TiewiseError(
            f"These are fits of {listing(families)}, whose coefficients differ in meaning. "
            "Fit the same model to every group."
        )
    seen: dict[object, str] = {}
    for name, fit in fits.items():
        data = fit.network.ids, fit.network.group_names, fit.network.tie_table.keys().tobytes()
        if (other := seen.setdefault(data, name)) != name:
            raise TiewiseError(
                f"{other} and {name} are fits of the same data, and meta needs independent groups. "
                "Give one fit of each. compare sets several models side by side."
            )


def _require_same_fixed_pairs(fits: Mapping[str, Fit]) -> None:
    """A group that lacks a level may fix fewer kinds of pair than the others, but not different ones."""
    kinds = {name: fit.model.fixed_kinds for name, fit in fits.items() if isinstance(fit.model, Constrained)}
    for one, other in combinations(kinds, 2):
        if (own := kinds[one] - kinds[other]) and (theirs := kinds[other] - kinds[one]):
            raise TiewiseError(
                f"The constraints fix different kinds of pair in {one} ({min(own)}) and in {other} "
                f"({min(theirs)}), so their coefficients differ in meaning. Levels are counted within each "
                'group. Name them by value, as in levels="a", or fit all the groups at once.'
            )


def _notes(fits: Mapping[str, Fit], refused: Mapping[str, TiewiseError]) -> Iterator[str]:
    if refused:
        yield f"{counted(len(refused), 'more group')} could not be fitted: {listing(refused, len(refused))}."
    (first, model), *others = fits.items()
    stated = (*FAMILIES[model.family].specified_by, "lag", "taper")
    if odd := [
        name for name, fit in others if any(fit.options.get(x) != model.options.get(x) for x in stated)
    ]:
        yield (
            f"The model of {listing(odd)} is not that of {first}, and a coefficient's meaning depends on the "
            "other terms."
        )


def meta(
    fits: Sequence[Fit] | Mapping[str, Fit], *, predictors: str | Sequence[str] = (), level: float = 0.95
) -> MetaAnalysis:
    """Combine the fits of separate groups in a random-effects meta-analysis of each coefficient.

    Args:
        fits: The result of `fit_groups`, or one fit for each group, in a list or by name.
        predictors: What may explain the differences between groups: attributes of whole groups, size for
            the number of actors, or an average such as mean(age).
        level: The coverage of the intervals.
    """
    check_level(level)
    named = _by_name(fits)
    _require_alike_and_apart(named)
    _require_same_fixed_pairs(named)
    texts = [predictors] if isinstance(predictors, str) else predictors
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise TiewiseError('predictors takes the names of attributes, as in ["treatment", "size"].')
    names = [name.strip() for text in texts for name in text.split(" + ")]
    columns = group_predictors({name: fit.network for name, fit in named.items()}, names)
    notes = list(_notes(named, fits.refused if isinstance(fits, GroupFits) else {}))
    estimates = {name: fit.estimate for name, fit in named.items()}
    return MetaAnalysis(**vars(meta_analysis(estimates, columns, level, notes)))
