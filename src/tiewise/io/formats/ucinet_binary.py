"""UCINET's binary pairs of a header (.##h) and cells (.##d)."""

import io
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, reading
from tiewise.io.options import Options
from tiewise.io.tables.incidence import array_content, declared_two_mode
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

_CELL_TYPES = {
    1: "u1",
    2: "u1",
    3: "i1",
    4: "<u2",
    5: "<i2",
    6: "<i4",
    7: "<f4",
    9: "<f8",
    17: "<i4",
    20: "<i8",
}
"""NumPy's type for each of the header's codes."""
_MISSING_FROM = 1e37
"""UCINET stores a missing value as a number at least this large."""
_UNICODE_LABELS = 3
"""The header's code for labels in UTF-16."""


def pair_of(path: Path) -> tuple[Path, Path]:
    """The header and the cells, from either."""
    header, cells = (".##H", ".##D") if path.suffix.isupper() else (".##h", ".##d")
    return path.with_suffix(header), path.with_suffix(cells)


def read_binary(path: Path, options: Options) -> Contents:
    header, body = pair_of(path)
    if not (header.is_file() and body.is_file()):
        raise DataError(f"{header.name} and {body.name} belong together. Put both in {path.parent}.")
    with reading(header, "a UCINET header"):
        kind, sizes, (columns, rows, levels) = _binary_header(header)
    if body.stat().st_size != int(np.prod(sizes, dtype=object)) * np.dtype(kind).itemsize:
        raise DataError(
            f"{body} does not hold the {' by '.join(map(str, sizes))} cells that its header claims."
        )
    require_within("cells", body.stat().st_size // np.dtype(kind).itemsize, str(body))
    cells = np.fromfile(body, kind).reshape(sizes[::-1])
    with np.errstate(invalid="ignore"):
        cells = np.where(cells >= _MISSING_FROM, np.nan, cells)
    if declared_two_mode(cells.shape[1:], rows, columns):
        options = replace(options, two_mode=True)
    names = levels or [str(k + 1) for k in range(len(cells))]
    return [
        (name, array_content(matrix, str(path), options, rows, columns))
        for name, matrix in zip(names, cells, strict=True)
    ]


def _binary_header(path: Path) -> tuple[str, list[int], list[list[str]]]:
    """The cells' type, and the number and the labels of the columns, rows and levels."""
    file = io.BytesIO(path.read_bytes())

    def take(layout: str) -> list[int]:
        return list(struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}"))))

    version = file.read(6)[1:]
    if version not in (b"V6404", b"DATE:"):
        raise DataError(f"{path} is from an unknown version of UCINET. Export it as DL.")
    label_type, kind, dimensions = take("8xHBH")
    if kind not in _CELL_TYPES or dimensions not in (2, 3):
        raise DataError(f"{path} holds a kind of matrix that cannot be read. Export it as DL.")
    sizes = [*take(("I" if version == b"V6404" else "H") * dimensions), 1][:3]
    require_within("actors", max(sizes[:2]), f"{path}: its header")
    require_within("waves", sizes[2], f"{path}: its header")
    if 0 in sizes:
        raise DataError(f"{path} holds no actors.")
    file.read(take("B")[0])  # the title
    labelled = [*take("B" * dimensions), 0][:3]
    if any(labelled) and label_type != _UNICODE_LABELS:
        raise DataError(f"{path} has the labels of an older UCINET. Save it again, or export it as DL.")
    labels = [
        [as_text(file.read(take("H")[0]).decode("utf-16-le")) for _ in range(size if present else 0)]
        for size, present in zip(sizes, labelled, strict=True)
    ]
    return _CELL_TYPES[kind], sizes, labels
