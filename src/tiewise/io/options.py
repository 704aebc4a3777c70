"""The user's choices that readers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal

from tiewise.errors import DataError, listing, suggestion
from tiewise.io.templates import check_template
from tiewise.network.names import WAVE

ROLES = ("source", "target", "wave", "relation", "value", "id")
_CHOICES: dict[str, Sequence[Any]] = {
    "directed": (True, False),
    "two_mode": (True, False),
    "shape": ("list", "matrix", "survey"),
    "outsiders": ("error", "drop"),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class Options:
    """See `read` for the meaning of each."""

    directed: bool | None = None
    groups: str | bool | None = None
    two_mode: bool | None = None
    mode: str | None = None
    shape: str | None = None
    columns: Mapping[str, Any] = field(default_factory=dict)
    nominations: Sequence[str] = ()
    changing: Sequence[str] = ()
    outsiders: str | None = None
    skip_rows: Sequence[int] = ()
    codes: Mapping[Any, Any] = field(default_factory=dict)
    wave_order: Sequence[int | str] = ()
    factors: Sequence[str] = ()
    level_order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    part: Sequence[str] = ()
    holds: Literal["ties", "covariate", "couples"] = "ties"
    """What the table being read holds: ties, a covariate, or couples that are only marked, as by missing=."""
    escaped: bool = False
    """Whether a cell's leading apostrophe was put there by `write`."""
    conditions: Mapping[str, str] = field(default_factory=dict)
    """absent= and missing=, where they are conditions on the attributes."""
    local_ids: bool = False
    """Whether ids repeat across groups, so that every table names its actors by group and id."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (*choices, None):
                given = getattr(self, name)
                raise DataError(f"{name} must be one of {listing(map(repr, choices))}, not {given!r}.")
        for name, example in {"columns": '{"source": "pupil"}', "codes": '{9: "missing"}'}.items():
            if not isinstance(getattr(self, name), Mapping):
                raise DataError(f"{name} must be a dict, such as {example}.")
        if not isinstance(self.mode, str | None):
            raise DataError(
                f"mode names the attribute that holds the modes, not {self.mode!r}. Or say two_mode=True."
            )
        if self.mode and self.two_mode is False:
            raise DataError(
                "mode= says that there are two modes, and two_mode=False that there is one. Drop one."
            )
        for role in self.columns:
            if role not in ROLES:
                hint = suggestion(str(role), ROLES)
                raise DataError(f"columns has the key {role!r}.{hint} Its keys are {listing(ROLES)}.")
        if self.sep is not None and (
            not isinstance(self.sep, str) or len(self.sep) != 1 or self.sep in '"\r\n'
        ):
            raise DataError(f"sep must be the one character between cells, not {self.sep!r}.")
        if not all(isinstance(row, Integral) and row >= 0 for row in self.skip_rows):
            raise DataError(f"skip_rows lists the numbers of rows, such as [2, 3], not {self.skip_rows!r}.")
        for template in self.changing:
            check_template(template, "changing")
        if any("{" in stem for stem in self.nominations):
            for template in self.nominations:
                check_template(template, "nominations")

    @property
    def wide(self) -> bool:
        """Whether a survey has its waves side by side."""
        return any(WAVE in stem for stem in self.nominations)

    def holding(self, what: Literal["covariate", "couples"]) -> "Options":
        """The user's names of columns hold for every table, but the layout only for the ties."""
        names = {role: name for role, name in self.columns.items() if isinstance(name, str)}
        names = {
            role: name for role, name in names.items() if name not in ("", "none") and not name.isdecimal()
        }
        return replace(self, holds=what, part=(), shape=None, nominations=(), skip_rows=(), columns=names)
