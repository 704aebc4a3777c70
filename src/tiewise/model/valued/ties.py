"""The values of a network's ties: reading them for a model, checking them, and putting others in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from tiewise.arrays import Bools, Ints
from tiewise.errors import DataError, listing
from tiewise.network import Couples, Network, TieTable
from tiewise.network.description import counted

if TYPE_CHECKING:
    from tiewise.terms.nodes import Nodes
    from tiewise.terms.valued.references import Reference

_CODES = 'If some are codes, declare them when reading, as in codes={9: "missing"}.'


@dataclass(frozen=True, eq=False)
class ValuedCouples(Couples):
    """Couples with a value each, which is not 0. Indexing and `-` keep the values."""

    value: Ints

    @classmethod
    def of(cls, couples: Couples, values: Ints) -> "ValuedCouples":
        return cls(couples.source, couples.target, values)[values != 0]

    @classmethod
    def joined(cls, parts: "Iterable[ValuedCouples]") -> "ValuedCouples":
        columns = zip(*((part.source, part.target, part.value) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Bools | Ints | slice) -> "ValuedCouples":
        return ValuedCouples(self.source[rows], self.target[rows], self.value[rows])

    def at(self, couples: Couples) -> Ints:
        """The values of any couples: 0 for those that are not here."""
        order = np.argsort(self.keys)
        found = np.append(self.value[order], 0)[np.searchsorted(self.keys[order], couples.keys)]
        return np.where(couples.among(self), found, 0)

    def to_nodes(self, frame: "Nodes", wave: int) -> "ValuedCouples":
        return self.of(frame.to_nodes(wave, self), self.value[frame.holds(wave, self)])

    def as_actors(self, frame: "Nodes") -> "dict[int, ValuedCouples]":
        """By wave: these couples of nodes, and the data's ties of actors who take no part in that wave."""
        found = {}
        for wave in frame.waves:
            own = self.of(frame.to_actors(wave, self), self.value[frame.wave[self.source] == wave])
            data = values_at(frame.network, wave)
            found[wave] = self.joined([own, data[~frame.holds(wave, data)]])
        return found


def values_at(network: Network, wave: int) -> ValuedCouples:
    """Of the network's one relation."""
    table = network.tie_table.at(wave)
    return ValuedCouples.of(table.couples, table.value.astype(np.int64))


def observed_values(frame: "Nodes", network: Network) -> ValuedCouples:
    """Of the modelled waves of `network`, which may be a simulated copy of the frame's own."""
    return ValuedCouples.joined(values_at(network, wave).to_nodes(frame, wave) for wave in frame.waves)


def guessed_values(network: Network, wave: int, reference: "Reference") -> ValuedCouples:
    """For a wave's unobserved couples: the value at the nearest wave that saw it, or else the reverse."""
    unknown = network.unobserved_couples(wave) - network.structural_couples(wave)
    guesses = values_at(network, wave).at(unknown.reversed())
    waves = sorted(range(len(network.wave_names)), key=lambda other: (-abs(other - wave), other))
    for other in waves[:-1] if len(unknown) else ():
        away = network.absent[other, unknown.source] | network.absent[other, unknown.target]
        seen = ~(away | unknown.among(network.unobserved_couples(other)))
        guesses[seen] = values_at(network, other).at(unknown[seen])
    return ValuedCouples.of(unknown, np.clip(guesses, reference.least, reference.last))


def starting_values(
    frame: "Nodes", network: Network, reference: "Reference", frozen: Couples
) -> ValuedCouples:
    """`observed_values`, with a guess at each unobserved one, and at each 0 that the reference rules out."""
    guesses = (guessed_values(network, wave, reference).to_nodes(frame, wave) for wave in frame.waves)
    parts = [values := ValuedCouples.joined([observed_values(frame, network), *guesses])]
    for block in range(len(frame.block_sizes)) if reference.nearest_to_zero else ():
        zeros = frame.block_couples(block) - values - frozen
        parts.append(ValuedCouples.of(zeros, np.full(len(zeros), reference.nearest_to_zero)))
    return ValuedCouples.joined(parts)


def with_values(network: Network, drawn: Mapping[int, ValuedCouples]) -> Network:
    """These data with other values at some waves. Unobserved pairs stay so."""
    parts = [network.tie_table[~np.isin(network.tie_table.wave, list(drawn))]]
    for wave, ties in drawn.items():
        seen = ties[~ties.among(network.unobserved_couples(wave))]
        parts.append(replace(TieTable.of(seen, wave, 0), value=seen.value.astype(float)))
    table = TieTable.joined(parts)
    only_ones = bool((table.value == 1).all())
    return replace(network, tie_table=table, values_chosen=only_ones, blank_doubt="", origin="")


def _example(network: Network, table: TieTable) -> str:
    wave = f" at wave {network.wave_names[table.wave[0]]}" if len(network.wave_names) > 1 else ""
    return f"as from {network.ids[table.source[0]]} to {network.ids[table.target[0]]}{wave}"


def require_whole_numbers(network: Network, limit: int) -> None:
    if len(network.relation_names) > 1:
        raise DataError(
            f"The data have the relations {listing(network.relation_names)}, and values are modelled for one "
            f'at a time. Choose it with select(relation="{network.relation_names[0]}") (--relation).'
        )
    table = network.tie_table
    if len(wrong := table[table.value % 1 != 0]):
        raise DataError(
            f"The values must be whole numbers, and the data have {wrong.value[0]:g}, "
            f"{_example(network, wrong)}. Round them, or count in smaller units."
        )
    if len(wrong := table[abs(table.value) > limit]):
        raise DataError(
            f"The data have the value {wrong.value[0]:,.0f}, {_example(network, wrong)}; the limit is "
            f"{limit:,}. Count in larger units. {_CODES}"
        )


def require_values(network: Network, reference: "Reference | None" = None) -> None:
    """Refuse data whose values were probably lost or guessed in reading."""
    if reference and network.blank_doubt:
        raise DataError(
            f"{network.blank_doubt} has blank cells and no zeros, so a blank may be a 0 or an answer that is "
            'missing. Say which when reading: codes={"": 0} or codes={"": "missing"} '
            """(--codes '{"": 0}')."""
        )
    values = network.tie_table.value
    may_be_higher = reference is None or reference.most != 1
    if may_be_higher and len(values) and (values == 1).all() and not network.values_chosen:
        lost = [note for note in network.notes if "not used" in note or "repeated row" in note]
        raise DataError(
            'Every tie has the value 1. Name the values when reading, as in columns={"value": "contexts"} '
            "(--columns), as R's response argument does. If the values really are 0 and 1, say so with "
            f"select(min_value=1) (--min-value). {' '.join(lost)}".strip()
        )


def require_in_range(frame: "Nodes", depth: int, reference: "Reference", with_zeros: bool = True) -> None:
    """Of the waves that a model reads. `with_zeros` looks at the pairs that have no tie too."""
    network = frame.network
    table = network.tie_table[network.tie_table.wave >= frame.waves[0] - depth]
    most = np.inf if reference.most is None else reference.most
    allowed = f"{reference.name} allows the values from {reference.least}"
    allowed += " up" if reference.most is None else f" to {reference.most}"
    if len(wrong := table[(table.value < reference.least) | (table.value > most)]):
        found = listing(f"{value:g}" for value in np.unique(wrong.value))
        wider = f"DiscUnif({min(table.value.min(), 0):g}, {table.value.max():g})"
        raise DataError(
            f"{allowed}, and the data have {found}, {_example(network, wrong)}. Choose a reference that "
            f'holds them, such as "{wider}". {_CODES}'
        )
    if with_zeros and reference.nearest_to_zero:
        excused = sum(
            int(frame.holds(wave, others | network.tie_couples(wave)).sum())
            for wave in frame.waves
            for others in [network.unobserved_couples(wave) | network.structural_couples(wave)]
        )
        if zeros := int(frame.couples().sum()) - excused:
            raise DataError(
                f"{allowed}, and the data have 0 for {counted(zeros, 'pair')}, as for any pair that is not "
                "listed. Let the reference reach 0, or give those pairs a code and declare it when reading, "
                'as in codes={9: "missing"}.'
            )
