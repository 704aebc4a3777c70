"""What a fitted model says about one tie, and about dyads over time."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tiewise.api.fit import Fit
from tiewise.arrays import Floats
from tiewise.errors import TiewiseError, listing
from tiewise.model.protocol import Model
from tiewise.network import Couples
from tiewise.network.names import position
from tiewise.pstar.model import PStarModel
from tiewise.pstar.prediction import log_odds as staging
from tiewise.pstar.prediction.probabilities import require_single_ties


def log_odds(
    fit: Fit,
    situation: str | Sequence[str] | None = None,
    *,
    actors: Mapping[str, str] | None = None,
    wave: int | str | None = None,
    relation: str | None = None,
) -> pd.DataFrame:
    """Give the conditional log-odds of the tie i→j in a stated situation, with its interval.

    That is θ·δ, where δ is what the tie adds to each statistic. The rows also give the probability, and
    the sum of coefficients that makes the log-odds. A nomination limit can rule the tie out. For a tapered
    fit the rest of the network has its observed statistics, where the taper pulls neither way.

    Args:
        fit: A fit by ergm or tergm.
        situation: All the other ties, between lettered actors, such as "j>i:c i>k:2 k>j:c". Label 1 is a
            tie at time 1 only, 2 at time 2 only, and c at both; "i>j:1" makes i→j an old tie. By default,
            each state of the dyad.
        actors: Who the letters are, by id, where the model tells actors apart.
        wave: The modelled wave. By default, the last.
        relation: The relation of the tie i→j, where several are modelled.
    """
    model = _model(fit)
    if not isinstance(model, PStarModel):
        raise TiewiseError(f"log_odds is for fits by ergm and tergm. For {fit.family}, use predict_dyads.")
    require_single_ties(model.problem, "log-odds of a single tie")
    network, binding, actors = model.network, model.problem.binding, actors or {}
    at = _modelled(wave, model.modelled_waves, network.wave_names, "wave")
    if relation is None and len(model.modelled_relations) > 1:
        raise TiewiseError("Several relations are modelled. Say which one i→j is of, with relation=.")
    of = _modelled(relation, model.modelled_relations, network.relation_names, "relation")
    if situation is None:
        situation = staging.dyad_situations(binding)
    texts = [str(text) for text in np.ravel(situation)]
    stated = [staging.stated_ties(binding, text, of) for text in texts]
    letters = sorted({"i", "j"} | {letter for ties in stated for tie in ties for letter in tie[:2]})
    if strangers := set(actors) - set(letters):
        raise TiewiseError(f"actors= names {listing(strangers)}, but the letters are {listing(letters)}.")
    most = model.problem.constraints.most
    if set(letters) - set(actors) and not (
        staging.is_anonymous(binding) and (most is None or not np.ptp(most))
    ):
        raise TiewiseError(
            f"In this model it matters who {listing(letters)} are. Give an id for each, "
            f"as in actors={dict(zip(letters, network.ids, strict=False))}."
        )
    roles = staging.cast(binding, letters, actors, at)
    focal = Couples(np.array([roles["i"]]), np.array([roles["j"]]))
    focal = focal if network.directed else focal.ascending()
    rows = []
    for ties in stated:
        scene = staging.staged(binding, ties, roles, at)
        if staging.has_room(model.problem, scene.tie_couples(at, of), at, focal):
            rows.append(_row(fit, model, model.change(scene, at, focal, of)[0]))
        else:
            rows.append(_row_of(np.full(3, -np.inf), 0.0, "no room under maxout"))
    table = pd.DataFrame(rows, index=pd.Index([text or "no other tie" for text in texts], name="situation"))
    if len(model.modelled_waves) > 1:
        table.insert(0, "wave", network.wave_names[at])
    if model.tapered:
        table["holds"] = "where the network's statistics are as observed"
    return table


def _model(fit: object) -> Model:
    if not isinstance(fit, Fit):
        raise TiewiseError(f"This needs a fit, not {type(fit).__name__}. Make one with tergm, or load one.")
    return fit.model


def _modelled(
    wanted: int | str | None, modelled: Sequence[int], names: Sequence[int | str], kind: str
) -> int:
    found = modelled[-1] if wanted is None else position(wanted, names, kind)
    if found not in modelled:
        raise TiewiseError(
            f"The {kind} {wanted} is not modelled. Choose from {listing(names[k] for k in modelled)}."
        )
    return found


def _row(fit: Fit, model: PStarModel, change: Floats) -> dict[str, float | str]:
    names, values, decays = fit.estimate.names, fit.estimate.values, list(model.problem.binding.decays)
    # A decay adds nothing of its own, but its error counts, through the derivative of its term.
    gradient = change.round(12)
    gradient[decays] *= values[[column - 1 for column in decays]]
    row = dict.fromkeys(["estimate", "std_error", "lower", "upper"], 0.0)
    if gradient.any():
        row = fit.contrast(dict(zip(names, gradient, strict=True))).to_dict()
    values = np.array([row["estimate"], row["lower"], row["upper"]]) - gradient[decays] @ values[decays]
    parts = [
        f"{'-' if weight < 0 else '+'} {f'{abs(weight):.4g}*' * (abs(weight) != 1)}{name}"
        for column, (name, weight) in enumerate(zip(names, gradient.tolist(), strict=True))
        if weight and column not in decays
    ]
    return _row_of(values, row["std_error"], " ".join(parts).removeprefix("+ "))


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


def dyad_transitions(fit: Fit, *, n: int = 1000, seed: int | None = None) -> pd.DataFrame:
    """Count the dyads that went from each state to each other, in the data and under the model.

    Each share is of the dyads that started in the same state. The interval holds the simulated counts.

    Args:
        fit: A fit to two waves or more.
        n: How many networks to simulate.
        seed: Repeats the simulations.
    """
    from tiewise.checks.gof.transitions import transition_table

    return transition_table(_model(fit), fit.estimate, n, fit.level, seed)
