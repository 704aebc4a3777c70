"""The notes of several fits, with nothing said twice."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from tiewise.errors import listing

_NUMBER = re.compile(r"(?<![\w.~])\d+(?:[,.]\d+)*(?!\w)")
"""One that stands alone, not in a coefficient's name."""
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_FEWEST_ABRIDGED = 3
"""With fewer fits, notes that differ in their numbers are clearer in full."""


def _who(names: Sequence[str], fits: int) -> str:
    return "All fits" if len(names) == fits > 2 else listing(names, len(names))


def _shared(words: Sequence[Sequence[str]]) -> int:
    """How many words they start alike with. They differ somewhere."""
    return next(k for k, column in enumerate(zip(*words, strict=True)) if len(set(column)) > 1)


def _bare(part: str) -> str:
    """Without the punctuation of the sentence that it was cut from."""
    part = part.rstrip(".,;:")
    unclosed = part.count("(") - part.count(")")
    return part.removeprefix("(") if unclosed > 0 else part.removesuffix(")") if unclosed else part


def _differences(notes: Sequence[str]) -> list[str]:
    """Each note without the words at either end that all of them share."""
    words = [note.split(" ") for note in notes]
    start, end = _shared(words), _shared([each[::-1] for each in words])
    if len(words[0]) - start - end > 1:  # several numbers are easier to read from the colon before them
        start = max((k + 1 for k in range(start) if words[0][k].endswith(":")), default=start)
    return [_bare(" ".join(each[start : len(each) - end])) for each in words]


def _abridged(note: str, said: set[str]) -> str:
    """Without an explanation that an earlier note has given."""
    first, *rest = _SENTENCE_END.split(note)
    fresh = [sentence for sentence in rest if sentence not in said]
    said.update(rest)
    return " ".join([first, *fresh, *(["See above."] if fresh != rest else [])])


def merged_notes(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """Each fit's notes as lines that start with the fits of which they hold.

    Of notes that differ only in their numbers, the first is given in full and the others by what differs.
    """
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, own in notes.items():
        for note in dict.fromkeys(own):
            kinds[_NUMBER.sub("#", note)][note].append(name)
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for kind, variants in kinds.items():
        holders = [_who(names, len(notes)) for names in variants.values()]
        if len(variants) < _FEWEST_ABRIDGED:
            for note, who in zip(variants, holders, strict=True):
                lines[who, ""].append(note)
        else:
            _, *others = map("{} ({})".format, holders, _differences(list(variants)))
            lines[holders[0], kind] += [next(iter(variants)), f"Likewise for {'; '.join(others)}."]
    said: set[str] = set()
    return [f"{who}: {' '.join(_abridged(note, said) for note in line)}" for (who, _), line in lines.items()]
