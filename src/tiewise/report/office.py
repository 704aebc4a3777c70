"""Excel and Word files. Every string is written as a string, so none becomes a formula or a link."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import pandas as pd

from tiewise.errors import TiewiseError
from tiewise.report.numbers import number
from tiewise.report.sheet import Sheet, one_line

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384
_WORD_ROWS = 5_000


def write_excel(file: BinaryIO, sheets: Sequence[Sheet], frames: Mapping[str, pd.DataFrame]) -> None:
    """A worksheet as a reader would see it, then one of unrounded numbers for each frame."""
    from xlsxwriter import Workbook

    if any(len(frame) >= _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS for frame in frames.values()):
        raise TiewiseError("The table is too large for an Excel worksheet. Write a .csv file.")
    with Workbook(file, {"in_memory": True}) as book:
        if sheets:
            _write_formatted(book, sheets)
        for name, frame in frames.items():
            page = book.add_worksheet(name)
            for column, (heading, cells) in enumerate(frame.items()):
                for row, cell in enumerate([str(heading), *cells]):
                    _write_cell(page, row, column, cell)
            page.freeze_panes(1, 0)
            page.autofit()


def _write_cell(page: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, int | float) and math.isfinite(cell):
        page.write_number(row, column, cell)
    elif not pd.isna(cell):
        page.write_string(row, column, number(cell) if isinstance(cell, float) else str(cell))


def _write_formatted(book: Any, sheets: Sequence[Sheet]) -> None:
    page, row = book.add_worksheet("formatted"), 0
    widths: dict[int, int] = {}
    for sheet in sheets:
        for line in sheet.above:
            page.write_string(row, 0, line)
            row += 1
        for k, cells in enumerate([list(sheet.columns), *sheet.rows]):
            for column, (cell, side) in enumerate(zip(cells, sheet.aligns, strict=True)):
                style = book.add_format({"align": side, "bold": k == 0, "bottom": int(k in sheet.ruled)})
                page.write_string(row, column, cell, style)
                widths[column] = max(widths.get(column, 0), len(cell))
            row += 1
        for line in [*sheet.below, ""]:
            page.write_string(row, 0, line)
            row += 1
    for column, width in widths.items():
        page.set_column(column, column, width + 2)
    page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})


def write_word(file: BinaryIO, sheets: Sequence[Sheet]) -> None:
    """Tables as journals set them, with three or four horizontal rules."""
    from docx import Document
    from docx.shared import Cm, Pt

    if sum(len(sheet.rows) for sheet in sheets) > _WORD_ROWS:
        raise TiewiseError(f"A Word table can have {_WORD_ROWS:,} rows at most. Write a .csv or .xlsx file.")
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Cm(2.3)
    style = document.styles["Normal"]
    style.font.size, style.paragraph_format.space_after = Pt(9), Pt(2)
    for sheet in sheets:
        for line in sheet.above:
            document.add_paragraph(one_line(line))
        _add_word_table(document, sheet)
        for line in [*sheet.below, ""]:
            document.add_paragraph(one_line(line))
    document.save(file)


def _add_word_table(document: Any, sheet: Sheet) -> None:
    from docx.enum.text import WD_ALIGN_PARAGRAPH
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls
    from docx.shared import Cm

    lengths = [3 + min(40, max(map(len, [name, *cells]))) for name, cells in sheet.columns.items()]
    table = document.add_table(0, 0)
    table.autofit = False
    for length in lengths:
        table.add_column(Cm(min(0.2, 17 / sum(lengths)) * length))
    for k, texts in enumerate([list(map(one_line, sheet.columns)), *sheet.rows]):
        sides = ["top"] if k == 0 else []
        if k in sheet.ruled:
            sides.append("bottom")
        rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides)
        for cell, text, side in zip(table.add_row().cells, texts, sheet.aligns, strict=True):
            cell.paragraphs[0].add_run(text).bold = k == 0
            cell.paragraphs[0].alignment = getattr(WD_ALIGN_PARAGRAPH, side.upper())
            if rules:
                borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>")
                cell._tc.get_or_add_tcPr().append(borders)
