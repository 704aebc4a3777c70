"""Score tests of the effects that a model lacks. They are ranked and adjusted as the p* terms are."""

from collections.abc import Sequence

import numpy as np

from tiewise.actor_oriented.analysis.candidates import Candidate, stated_candidates, usual_candidates
from tiewise.actor_oriented.analysis.scores import residual_weights, spread_of
from tiewise.actor_oriented.binding.panel import Panel
from tiewise.actor_oriented.estimation.batches import Batch
from tiewise.actor_oriented.simulator import Simulator
from tiewise.arrays import Floats
from tiewise.errors import TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.model.suggestions import Suggestions
from tiewise.pstar.suggestion.ranking import FEWEST_GROUPS, best_first, on_groups
from tiewise.pstar.suggestion.scores import Scores
from tiewise.running import Run

_FEWEST_PANELS = 999
"""The slopes come from the scores of whole paths, which are noisy. With fewer, the tests lose power."""


def _scores(
    panel: Panel, estimate: Estimate, new: Sequence[Candidate], n: int, seed: int, run: Run
) -> tuple[Scores, Panel]:
    """By period, for each new effect in the order of the larger panel's columns."""
    texts = {
        name: " + ".join(each.text for each in new if each.behaviour == name)
        for name in ("", *panel.behaviours)
    }
    larger = panel.extended(texts.pop(""), texts)
    own = np.isin([column.name for column in larger.columns], [column.name for column in panel.columns])
    coefficients = np.zeros(larger.slots.shape)
    coefficients[:, own] = estimate.arrays["coefficients"]
    simulator = Simulator(larger)
    simulations = simulator.draw(coefficients, n, np.random.default_rng(seed), run)
    batch = Batch.of(coefficients, simulations, simulator.observed)
    further = np.tile(np.eye(len(own))[~own], (len(panel.periods), 1, 1))
    weights = residual_weights(panel, batch, own, estimate.arrays["free"], further)
    weights /= spread_of(further, batch)[:, None]
    centred = simulations.statistics - simulations.statistics.mean(axis=0)
    observed: Floats = -np.einsum("ptc,pc->pt", weights, batch.deviation)
    return Scores(observed, np.tensordot(centred, weights, ([1, 2], [0, 2]))), larger


def suggestions(
    panel: Panel, estimate: Estimate, terms: str | Sequence[str] | None, n: int, seed: int, run: Run
) -> Suggestions:
    candidates, notes = usual_candidates(panel) if terms is None else (stated_candidates(panel, terms), [])
    own = {column.name for column in panel.columns}
    taken, new, held = set(own), [], []
    for candidate in candidates:
        if taken.isdisjoint(candidate.names):
            taken.update(candidate.names)
            new.append(candidate)
        elif terms is not None and not own.isdisjoint(candidate.names):
            held.append(candidate.term)
    if held:
        notes.append(f"Not tested, as the model holds them already: {', '.join(held)}.")
    if not new:
        raise TiewiseError(" ".join(["No effect is left to test.", *notes]))
    groups, group = np.unique(panel.group_of, return_inverse=True)
    groups_differ = panel.specification.groups_differ
    notes += on_groups(estimate, len(groups), groups_differ)
    n = max(n, _FEWEST_PANELS)
    scores, larger = _scores(panel, estimate, new, n, seed, run)
    labels = {column.name: column.label for column in larger.columns if column.name not in own}
    order = [list(labels).index(name) for candidate in new for name in candidate.names]
    unit = group if groups_differ and len(groups) >= FEWEST_GROUPS else np.zeros_like(group)
    by_unit = (np.arange(unit.max() + 1)[:, None] == unit) @ scores.observed
    tried = {candidate.term: [labels[name] for name in candidate.names] for candidate in new}
    return best_first(
        Scores(by_unit[:, order], scores.drawn[:, order]), tried, notes, terms is not None, seed
    )
