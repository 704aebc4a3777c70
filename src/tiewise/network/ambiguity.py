"""What the user must settle before any model runs."""

from collections.abc import Iterable

import numpy as np

from tiewise.errors import listing
from tiewise.network.data import NetworkData
from tiewise.network.names import as_text

_MOST_VALUES_LISTED = 12
"""Enough for a rating scale with its codes. More are shown as a range."""


def open_questions(network: NetworkData, relations: Iterable[int]) -> list[str]:
    questions = [] if network.values_chosen else [_about_values(network, k) for k in relations]
    if network.mode_doubt:
        questions.append(
            f"{network.mode_doubt}, so the data may have two modes, such as people and events. Say which "
            "when reading: two_mode=True or two_mode=False (--two-mode or --no-two-mode)."
        )
    if network.direction_doubt:
        questions.append(
            f"{network.direction_doubt}, so the ties may be undirected. Say which when reading: "
            "directed=False or directed=True (--no-directed or --directed)."
        )
    if name := network.group_doubt:
        questions.append(
            f"No tie crosses the column {name!r}. If ties between its groups were impossible, read with "
            f'groups="{name}" (--groups {name}); if they could have occurred, with groups=False.'
        )
    return [question for question in questions if question]


def _about_values(network: NetworkData, relation: int) -> str:
    ties = network.tie_table
    values = ties.value[(ties.relation == relation) & ~ties.among(network.fixed)]
    if not len(values) or values.min() == values.max():
        return ""
    which = f"The {network.relation_names[relation]} ties" if len(network.relation_names) > 1 else "The ties"
    distinct = np.unique(values)
    shown = (
        listing(map(as_text, distinct))
        if len(distinct) <= _MOST_VALUES_LISTED
        else f"{distinct[0]:g} to {distinct[-1]:g}"
    )
    return (
        f"{which} have the values {shown}. Say which count as a tie, with select(min_value=...) or "
        "select(max_value=...) (--min-value, --max-value). If some are codes, declare them when reading, "
        'as in codes={9: "missing", 10: "impossible", 11: "fixed"}. To model the values themselves, give '
        "ergm or tergm a reference= (--reference)."
    )
