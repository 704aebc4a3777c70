"""The kinds of random effect, and the names of their variances, which every family shares."""

from typing import NamedTuple

SENDER, RECEIVER, GROUP_DENSITY, GROUP_RECIPROCITY = KINDS = range(4)
"""The kinds of effect. A receiver effect directly follows its actor's sender effect."""


class Variance(NamedTuple):
    """An entry of the covariance among the kinds of effect."""

    name: str
    label: str
    row: int
    column: int


DIRECTED_VARIANCES = (
    Variance("sender_variance", "variance of the actors' sender effects", SENDER, SENDER),
    Variance("receiver_variance", "variance of the actors' receiver effects", RECEIVER, RECEIVER),
    Variance("sender_receiver_covariance", "covariance of sender and receiver effects", RECEIVER, SENDER),
)
UNDIRECTED_VARIANCES = (Variance("actor_variance", "variance of the actors' effects", SENDER, SENDER),)
GROUP_VARIANCES = (
    Variance("group_density_variance", "variance of density among groups", GROUP_DENSITY, GROUP_DENSITY),
    Variance(
        "group_reciprocity_variance",
        "variance of reciprocity among groups",
        GROUP_RECIPROCITY,
        GROUP_RECIPROCITY,
    ),
)
