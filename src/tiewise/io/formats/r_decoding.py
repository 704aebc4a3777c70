"""From the bytes of an R file to Python objects. No R runs, and code and fitted models are passed over."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from rdata.parser import RObject, RObjectInfo, RObjectType
from rdata.parser._parser import BYTECODE_SPECIAL_SET
from rdata.parser._xdr import ParserXDR

from tiewise.errors import DataError
from tiewise.io.formats.common import unpacked
from tiewise.network.limits import LIMITS, require_within
from tiewise.network.names import as_text

_UNPACKERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_BINARY_START = re.compile(rb"(?:RDX[23]\n)?X\n")
_CODE = {"CLO", "LANG", "PROM", "BCODE", "ENV", "EXPR", "BUILTIN", "SPECIAL", "EXTPTR", "DOT"}
_GRAPHS = ("network", "networkDynamic", "networkLite", "igraph")
_LISTS_OF_DATA = {*_GRAPHS, "data.frame", "list", "network.list", "AsIs", "siena"}
"""A list of any other class is a result, such as a fitted model, whose matrices are no networks."""
_MATRIX_CLASS = re.compile(r"[dln][gst][CRT]Matrix|[dln]geMatrix")
"""The Matrix package's: double, logical or pattern; general, symmetric or triangular; then the storage."""
_RAW, _WEAK_REFERENCE, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 24, 23, 248, 250, 252
"""R's codes for the types that rdata cannot parse."""
_HAS_ATTRIBUTES = 1 << 9


@dataclass(frozen=True)
class Classed:
    """A graph of one of R's packages."""

    kind: str
    parts: Any


class _Parser(ParserXDR):  # type: ignore[misc]
    """Reads as NULL the types that rdata lacks. Fitted models and compiled functions hold them."""

    def parse_int(self) -> int:
        word = self.file.read(4)
        if len(word) < 4:
            raise EOFError("it ends too early")
        return int.from_bytes(word, "big", signed=True)

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        start, flags = self.file.tell(), self.parse_int()
        kind = flags & 0xFF
        in_bytecode = info_int is not None and RObjectType(info_int) in BYTECODE_SPECIAL_SET
        if in_bytecode or kind not in (_RAW, _WEAK_REFERENCE, _PACKAGE, _BASE_NAMESPACE, _UNBOUND):
            self.file.seek(start)
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        null = RObject(RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0), None, None)
        if kind == _RAW:
            self.parse_string(self.parse_int())
        if kind == _PACKAGE:
            self.parse_int()
            self._parse_vector_value(references)  # its name
        if kind in (_PACKAGE, _WEAK_REFERENCE):
            references.append(null)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references, bytecode_rep_list)
        return null


def decoded(path: Path) -> Any:
    """The object of an .rds file, or a dict of those of a workspace."""
    data = _unpacked(path)
    if start := _BINARY_START.match(data):
        body = memoryview(data)[start.end() :]
        parsed = _Parser(body, expand_altrep=True, altrep_constructor_dict=_ranges(path)).parse_all()
    else:
        parsed = rdata.parser.parse_data(data, altrep_constructor_dict=_ranges(path))
    _keep_data(parsed.object)
    classes: dict[Any, Any] = {kind: partial(_classed, kind) for kind in _GRAPHS}
    classes |= {"Date": partial(_times, "D"), "POSIXct": partial(_times, "s")}
    return rdata.conversion.convert(
        parsed, {**rdata.conversion.DEFAULT_CLASS_MAP, **classes}, default_encoding="utf-8"
    )


def _keep_data(root: RObject) -> None:
    """Turn all else into NULL: a workspace holds functions and results beside its data."""
    waiting = [root]
    while waiting:
        item = waiting.pop()
        if not _is_data(item):
            item.info.type, item.info.object = RObjectType.NILVALUE, False
            item.value = item.attributes = item.referenced_object = None
        if item.info.type.name in ("LIST", "VEC"):
            waiting.extend(item.value)
        if item.attributes:
            waiting.append(item.attributes)


def _is_data(item: RObject) -> bool:
    kind = (item.referenced_object or item).info.type.name
    if kind == "S4":
        return any(map(_MATRIX_CLASS.fullmatch, _classes(item)))
    if kind == "VEC" and item.info.object:
        return not _LISTS_OF_DATA.isdisjoint(_classes(item))
    return kind not in _CODE


def _classes(item: RObject) -> Iterator[str]:
    link = item.attributes
    while link is not None and link.tag is not None:
        value, rest = link.value
        if (link.tag.referenced_object or link.tag).value.value == b"class":
            yield from (word.value.decode() for word in value.value)
        link = rest


def _classed(kind: str, parts: Any, attributes: Any) -> Classed:
    return Classed(kind, parts)


def _times(unit: str, counts: Any, attributes: Mapping[str, Any]) -> Any:
    """R counts days or seconds from 1970. They are shown as R shows them."""
    times = pd.to_datetime(np.ma.asarray(counts, float).filled(np.nan), unit=unit)
    if zone := str(attributes.get("tzone", [""])[0]):
        times = times.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    return np.array([as_text(time) or None for time in times], object)


def _unpacked(path: Path) -> bytes:
    data = path.read_bytes()
    for mark, unpack in _UNPACKERS.items():
        if data.startswith(mark):
            data = unpacked(path, unpack)
            break
    if data.startswith(tuple(_UNPACKERS)):
        raise DataError(f"{path} is compressed twice. Unpack it once.")
    return data


def _ranges(path: Path) -> dict[bytes, Any]:
    """R stores `1:n` as its ends, so a few bytes can claim any length."""
    lengths = []

    def bounded(expand: Callable[[Any], Any], state: Any) -> Any:
        lengths.append(abs(int(state.value[0])))
        if sum(lengths) > LIMITS["actors"]:
            require_within("sheet cells", sum(lengths), str(path))
        return expand(state)

    usual = rdata.parser.DEFAULT_ALTREP_MAP
    return {
        name: partial(bounded, expand) if b"compact" in name else expand for name, expand in usual.items()
    }
