"""What a summary or a page is told about a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model


class FamilyWording(Protocol):
    """The part of a family's record, in `api/families.py`, that is for readers."""

    @property
    def specified_by(self) -> Sequence[str]: ...

    @property
    def cited_as(self) -> str: ...

    @property
    def references(self) -> Sequence[str]: ...

    @property
    def reading(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Subject:
    family: FamilyWording
    options: Mapping[str, Any]
    model: Model
    estimate: Estimate
    level: float
    seed: int
    versions: Mapping[str, str]
