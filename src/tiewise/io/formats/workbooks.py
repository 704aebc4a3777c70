"""Excel's workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

from tiewise.errors import DataError
from tiewise.io.formats.common import Contents, reading
from tiewise.io.grid import Grid
from tiewise.io.options import Options
from tiewise.network.limits import require_within
from tiewise.network.names import as_text

_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*([0-9]+)""")
_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)""")


def read_workbook(path: Path, options: Options) -> Contents:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    found: Contents = []
    with reading(path, "a workbook"):
        if zipfile.is_zipfile(path):
            _check_claims(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in (
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ):
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                first = (sheet.start or (0, 0))[0] + 1
                rows = ([_cell(cell) for cell in row] for row in sheet.to_python(preserve_errors=True))
                numbered = ((row, k) for k, row in enumerate(rows, first))
                if len(grid := Grid.from_rows(f"{path}, sheet {name!r}", numbered, "row")):
                    found.append((name, grid))
    if not found:
        raise DataError(f"{path} has no visible sheet with data in it.")
    return found


def _cell(cell: Any) -> str | float:
    """Text or a number; TRUE would hash as 1, and an error such as #N/A is shown as its text."""
    return cell if type(cell) in (str, float) else as_text(getattr(cell, "value", cell))


def _check_claims(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        require_within("unpacked bytes", sum(entry.file_size for entry in archive.infolist()), str(path))
        for entry in archive.infolist():
            text = archive.read(entry)
            if b"sheetData" in text:
                rows = max(map(int, set(_ROW.findall(text))), default=0)
                letters = max(
                    set(_COLUMN.findall(text)), key=lambda word: (len(word), word.upper()), default=b""
                )
                columns = _column_number(letters)
                require_within("sheet cells", rows * columns, f"{path}: the rectangle around a sheet's cells")


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27. Eight letters are already far past the limit on cells."""
    number = 0
    for letter in letters.upper()[:8]:
        number = 26 * number + letter - ord("A") + 1
    return number
