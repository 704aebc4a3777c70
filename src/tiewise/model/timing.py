"""Which waves a formula models, and which earlier ones it is given."""

import re

from tiewise.errors import DataError
from tiewise.formula import Call, Formula, Value
from tiewise.model.binding import Binding
from tiewise.network import Network
from tiewise.terms.nodes import Nodes
from tiewise.terms.registry import REGISTRY

_OLDER_WAVE = re.compile(r"(?:.*:)?lag(\d\d?)")
_WAVE_BEFORE = re.compile(r"(?:.*:)?[12c]*[1c][12c]*")


def deepest_lag(value: Value) -> int:
    """The oldest wave that a formula names: by a temporal term, by `lag=`, or by a label in `ties=`."""
    if isinstance(value, Formula | tuple):
        return max(map(deepest_lag, value.calls if isinstance(value, Formula) else value), default=0)
    if not isinstance(value, Call):
        return 0
    lag, ties = value.keywords.get("lag"), value.keywords.get("ties")
    own = [
        int(value.name in REGISTRY and REGISTRY[value.name].temporal),
        lag if isinstance(lag, int) else 0,
        *(_lag_of_label(str(label)) for label in (ties if isinstance(ties, tuple) else [ties])),
    ]
    return max(deepest_lag((*value.arguments, *value.keywords.values())), *own)


def _lag_of_label(label: str) -> int:
    if older := _OLDER_WAVE.fullmatch(label):
        return int(older[1])
    return 1 if _WAVE_BEFORE.fullmatch(label) else 0


def waves_given(formula: Formula, lag: int | None, available: int) -> int:
    """How many earlier waves a transition is given: one, or all that the formula and `lag` need, if there."""
    return min(max(deepest_lag(formula), lag or 0, 1), available)


def modelled_frame(
    network: Network, formula: Formula, temporal: bool, lag: int | None = 0
) -> tuple[Nodes, int]:
    """Every wave that has as many waves before it as the formula and `lag` need, and that number."""
    waves = len(network.wave_names)
    depth = waves_given(formula, lag, waves - 1) if temporal else 0
    return Nodes.of(network, tuple(range(depth, waves)), depth), depth


def require_memory(binding: Binding) -> None:
    """Refuse a temporal model that would count the ties that last as new evidence at every wave."""
    forgotten = [base.name for base in binding.modelled if base not in binding.remembered]
    looks_back = deepest_lag(binding.formula) or binding.lag
    if not binding.depth or not forgotten or (looks_back and len(binding.frame.waves) == 1):
        return
    term = "memory" if len(binding.modelled) == 1 else f'Relation(~memory, "{forgotten[0]}")'
    raise DataError(
        "No term lets a tie depend on whether it was there at the wave before. Ties that last would count "
        f"as new evidence at every wave, and the standard errors would be too small. Add {term}, or put "
        "the terms inside Form() and Persist(). If the waves really are independent, give pool=True (--pool)."
    )
