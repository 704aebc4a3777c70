"""From the words of a command line to the values that an annotation allows."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from tiewise.errors import listing

_PAIR = re.compile(r"([^=]+)=(.*?)(?:,(?=[^=]+=)(?![^()]*\))|\Z)")
"""A name may hold commas. A value ends at a comma that is outside brackets and has another name after it."""
_INNER_COMMA = re.compile(r"""\(.*,.*\)|["'].*,.*["']""")
"""A word with a comma in brackets or quotes, as `grade %in% c(7, 8)` has, is no list."""


def _members(annotation: Any) -> list[Any]:
    if get_origin(annotation) in (Union, UnionType):
        return [member for each in get_args(annotation) for member in _members(each)]
    return [str, Sequence[str]] if annotation in (Any, object) else [annotation]


def _is(member: Any, kind: Any) -> bool:
    origin = get_origin(member) or member
    return isinstance(origin, type) and origin is not Any and issubclass(origin, kind)


@dataclass(frozen=True)
class Kind:
    """What an annotation admits, as far as a command line can say it."""

    members: Sequence[Any]

    @classmethod
    def of(cls, *annotations: Any) -> "Kind":
        return cls([member for annotation in annotations for member in _members(annotation)])

    def admits(self, kind: Any) -> bool:
        return kind in self.members

    @property
    def _literals(self) -> list[Any]:
        return [value for each in self.members if get_origin(each) is Literal for value in get_args(each)]

    @property
    def choices(self) -> list[str]:
        return [value for value in self._literals if isinstance(value, str)]

    @property
    def switches(self) -> set[bool]:
        """Which of True and False it can be."""
        return {True, False} if bool in self.members else {x for x in self._literals if isinstance(x, bool)}

    @property
    def path(self) -> bool:
        return any(_is(member, os.PathLike) for member in self.members)

    @property
    def single(self) -> bool:
        """Whether one word can be its value."""
        return bool(self.choices) or self.path or any(map(self.admits, (int, float, str)))

    @property
    def entry(self) -> "Kind | None":
        """The kind of its values, if it can be a mapping."""
        found = [get_args(member)[1] for member in self.members if _is(member, Mapping) and get_args(member)]
        return Kind.of(*found) if found else None

    @property
    def item(self) -> "Kind | None":
        """The kind of its items, if it can be a list."""
        lists = [each for each in self.members if get_origin(each) in (Sequence, Iterable, list, tuple)]
        return Kind.of(*(get_args(each)[0] for each in lists)) if lists else None

    def _word(self, word: str) -> Any:
        if word in self.choices:
            return word
        text = self.admits(str) or self.path
        for number in (int, float):
            with suppress(ValueError):
                # Where text is allowed too, `007` and `nan` stay as typed.
                plain = str(number(word)) == word and word[-1].isdecimal()
                if self.admits(number) and (plain or not text):
                    return number(word)
        if text:
            return word
        expected = self.choices
        if self.admits(float):
            expected.append("a number")
        elif self.admits(int):
            expected.append("a whole number")
        allowed = listing(expected, len(expected)).replace(" and ", " or ")
        raise ValueError(f"expected {allowed or 'NAME=VALUE'}, not {word!r}")

    def _entry_value(self, word: str) -> Any:
        return None if word == "None" and self.admits(NoneType) else self.value([word])

    def value(self, words: Sequence[str]) -> Any:
        """The value that an option's words stand for, or a ValueError."""
        entry, item, first = self.entry, self.item, words[0]
        if entry and first.lstrip().startswith("{") and len(words) == 1:
            return json.loads(first)
        if item and list(words) == ["[]"]:
            return []
        if entry and all("=" in word[1:] and not os.path.lexists(word) for word in words):
            pairs = [pair for word in words for pair in _PAIR.findall(word)]
            return {name.strip(): entry._entry_value(text.strip()) for name, text in pairs}
        if item and len(words) == 1 and not (item.path or self.path or os.path.lexists(first)):
            words = words if _INNER_COMMA.search(first) else [word.strip() for word in first.split(",")]
        if item and (len(words) > 1 or not self.single):
            return [item._word(word) for word in words]
        if len(words) > 1:
            raise ValueError(
                f"expected {'NAME=VALUE pairs' if entry else 'one value'}, not {' '.join(words)}"
            )
        return self._word(first)
