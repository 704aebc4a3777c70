"""What a reader must know about a fit of groups that differ."""

from collections.abc import Sequence

import numpy as np

from tiewise.arrays import Floats
from tiewise.errors import listing
from tiewise.model.groups.effects import GroupEffects
from tiewise.network.description import counted

FEW_GROUPS = (
    "The groups are too few, or too unequal in size, to show how groups vary. So the errors, "
    "intervals and tests are about these groups only, and an effect of a group's attribute may be "
    "due to anything else that sets those groups apart."
)


def on_groups(groups: GroupEffects, names: Sequence[str], freedom: Floats | None) -> list[str]:
    """`freedom` is given where the errors come from the differences between groups."""
    number, varying = counted(int(groups.informative.sum()), "group"), groups.names(names)
    notes = []
    if varying and groups.sampled:
        spreads = [f"{name} ({sd:.2f})" for name, sd in zip(varying, groups.model.sd, strict=True)]
        notes.append(
            f"The table gives means over the {number}. Standard deviations between them: "
            f"{listing(spreads, len(spreads))}."
        )
    elif varying:
        notes.append(f"Each of the {number} has its own {listing(varying)}. The table gives the mean.")
    if not groups.sampled and freedom is None:
        notes.append(FEW_GROUPS)
    elif freedom is not None and np.isfinite(freedom).any():
        least, most = (f"{extreme(freedom[np.isfinite(freedom)]):.0f}" for extreme in (np.min, np.max))
        notes.append(
            f"The errors allow for any differences between the {number} (CR2). Intervals and tests use t "
            f"distributions on {least if least == most else f'{least} to {most}'} degrees of freedom."
        )
    return notes
