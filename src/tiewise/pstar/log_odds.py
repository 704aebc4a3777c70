"""The conditional log-odds θ·δ of one tie in stated situations, with delta-method intervals."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing
from tiewise.model.estimate import Estimate
from tiewise.model.groups.effects import GroupEffects
from tiewise.network import Couples
from tiewise.network.names import position
from tiewise.pstar.model import PStarModel
from tiewise.pstar.notes import written_sum
from tiewise.pstar.prediction import situations
from tiewise.pstar.prediction.probabilities import require_single_ties

Contrast = Callable[[Mapping[str, float]], pd.Series]
"""From weights by name to the estimate, standard error and interval of that sum of coefficients."""
_DECIMALS = 12
"""A change statistic that is 0 but for rounding must not bring in an infinite coefficient."""


def log_odds_table(
    model: PStarModel,
    estimate: Estimate,
    contrast: Contrast,
    situation: str | Sequence[str] | None,
    actors: Mapping[str, str],
    wave: int | str | None,
    relation: str | None,
) -> pd.DataFrame:
    """A row for each situation. The arguments are those of `tiewise.log_odds`."""
    require_single_ties(model.problem, "log-odds of a single tie")
    network, binding = model.network, model.problem.binding
    at = _modelled(wave, model.modelled_waves, network.wave_names, "wave")
    if relation is None and len(model.modelled_relations) > 1:
        raise TiewiseError("Several relations are modelled. Say which one i→j is of, with relation=.")
    of = _modelled(relation, model.modelled_relations, network.relation_names, "relation")
    if situation is None:
        situation = situations.dyad_situations(binding)
    texts = [str(text) for text in np.ravel(situation)]
    stated = [situations.stated_ties(binding, text, of) for text in texts]
    letters = sorted({"i", "j"} | {letter for ties in stated for tie in ties for letter in tie[:2]})
    if strangers := set(actors) - set(letters):
        raise TiewiseError(f"actors= names {listing(strangers)}, but the letters are {listing(letters)}.")
    bounds = model.problem.constraints.bounds(binding.frame)
    if set(letters) - set(actors) and not (situations.is_anonymous(binding) and bounds.same_for_all):
        raise TiewiseError(
            f"In this model it matters who {listing(letters)} are. Give an id for each, "
            f"as in actors={dict(zip(letters, network.ids, strict=False))}."
        )
    roles = situations.cast(binding, letters, [tie for ties in stated for tie in ties], actors, at)
    focal = Couples(np.array([roles["i"]]), np.array([roles["j"]]))
    focal = focal if network.directed else focal.ascending()
    rows = []
    for ties in stated:
        scene = situations.staged(binding, ties, roles, at)
        others = binding.frame.to_nodes(at, scene.tie_couples(at, of) - focal)
        if obstacle := bounds.obstacle(others, binding.frame.to_nodes(at, focal)):
            rows.append(_row_of(np.full(3, -np.inf), 0.0, f"no room under {obstacle}"))
        else:
            rows.append(_row(model, estimate, contrast, model.change(scene, at, focal, of)[0]))
    table = pd.DataFrame(rows, index=pd.Index([text or "no other tie" for text in texts], name="situation"))
    if len(model.modelled_waves) > 1:
        table.insert(0, "wave", network.wave_names[at])
    if model.tapered:
        table["holds"] = "where the network's statistics are as observed"
    if "effect_draws" in estimate.arrays:
        table["holds"] = "for actors whose own effects are 0"
    if (groups := GroupEffects.of(estimate)) and groups.directions.size:
        table["group"] = "one with the mean coefficients"
    return table


def _modelled(
    wanted: int | str | None, modelled: Sequence[int], names: Sequence[int | str], kind: str
) -> int:
    found = modelled[-1] if wanted is None else position(wanted, names, kind)
    if found not in modelled:
        raise TiewiseError(
            f"The {kind} {wanted} is not modelled. Choose from {listing(names[k] for k in modelled)}."
        )
    return found


def _row(model: PStarModel, estimate: Estimate, contrast: Contrast, change: Floats) -> dict[str, float | str]:
    parameters, values = model.coefficient_map(estimate), estimate.values
    decays = list(parameters.decays)
    # Any variances follow the coefficients, and add nothing.
    gradient = np.pad(change.round(_DECIMALS), (0, len(values) - len(change))) * parameters.jacobian(values)
    row = pd.Series(0.0, ["estimate", "std_error", "lower", "upper"])
    if gradient.any():
        row = contrast(dict(zip(estimate.names, gradient, strict=True)))
    # A decay adds nothing of its own, but its error counts, through the derivative of its term.
    log_odds = row[["estimate", "lower", "upper"]].to_numpy(float) - gradient[decays] @ values[decays]
    shown = [column for column in np.flatnonzero(gradient).tolist() if column not in decays]
    words = written_sum([estimate.names[column] for column in shown], gradient[shown].tolist(), "{:.4g}*")
    return _row_of(log_odds, row["std_error"], words)


def _row_of(values: Floats, error: float, words: str) -> dict[str, float | str]:
    """`values` are the log-odds and the two ends of its interval."""
    with np.errstate(over="ignore"):
        probability = 1 / (1 + np.exp(-values))
    return {
        "log_odds": values[0],
        "std_error": error,
        "lower": values[1],
        "upper": values[2],
        **dict(zip(["probability", "probability_lower", "probability_upper"], probability, strict=True)),
        "sum": words,
    }
