"""A table whose cells are already text, and its forms for a terminal, Markdown and HTML."""

import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape

from tabulate import tabulate

_NARROWEST_WRAP = 24


def one_line(text: str) -> str:
    """Text without line breaks or control characters, which would break a row or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", one_line(text))


@dataclass(frozen=True)
class Sheet:
    """Columns of text by their headings, with lines to go above and below."""

    columns: Mapping[str, Sequence[str]]
    words: Sequence[str] = ()
    """The headings of columns that hold words. The first column always does; the rest hold numbers."""
    above: Sequence[str] = ()
    below: Sequence[str] = ()
    footer: int = 0
    """How many of the last rows stand apart, under a rule."""
    for_paper: "Sheet | None" = None
    """A narrower form for LaTeX and Word, if it needs one."""
    advice: Sequence[str] = ()
    """Lines for the analyst, which follow `below` on a screen and are left out of what goes into a paper."""

    @property
    def rows(self) -> list[list[str]]:
        return [list(map(one_line, row)) for row in zip(*self.columns.values(), strict=True)]

    @property
    def aligns(self) -> list[str]:
        return ["left" if k == 0 or name in self.words else "right" for k, name in enumerate(self.columns)]

    @property
    def ruled(self) -> set[int]:
        """The rows that have a rule under them, with the headings as row 0."""
        size = len(next(iter(self.columns.values())))
        return {0, size - self.footer, size}

    def with_advice(self) -> "Sheet":
        return replace(self, below=[*self.below, *self.advice], advice=())

    def _grid(self, rows: list[list[str]], headings: list[str], style: str) -> str:
        aligns = self.aligns if rows else None
        options = {"disable_numparse": True, "colalign": aligns, "preserve_whitespace": True}
        return str(tabulate(rows, headings, style, **options))

    def text(self) -> str:
        """For a terminal. A last column of words wraps to its width."""
        rows, headings = self.rows, list(map(one_line, self.columns))
        for k, cells in enumerate(self.columns.values()):
            if self.aligns[k] == "right" and any(cell.endswith("*") for cell in cells):
                for row in rows:  # stars hang to the right of the figures
                    row[k] += " " * (3 - row[k].count("*"))
        width = shutil.get_terminal_size((0, 0)).columns
        grid = self._grid(rows, headings, "simple")
        if width and self.aligns[-1] == "left":
            room = width - len(grid.splitlines()[1].rpartition(" ")[0]) - 2
            if room >= _NARROWEST_WRAP:
                rows = [[*row[:-1], textwrap.fill(row[-1], room)] for row in rows]
                grid = self._grid(rows, headings, "simple")
        lines = [line.rstrip() for line in grid.splitlines()]
        if self.footer:
            lines.insert(-self.footer, lines[1])
        blocks = [map(one_line, self.above), lines, map(one_line, self.below)]
        return "\n\n".join(filter(None, map("\n".join, blocks)))

    def markdown(self) -> str:
        rows = [list(map(_markdown, row)) for row in self.rows]
        grid = self._grid(rows, list(map(_markdown, self.columns)), "pipe")
        return "\n\n".join([*map(_markdown, self.above), grid, *map(_markdown, self.below)])

    def html(self) -> str:
        def row(cells: Sequence[str], tag: str) -> str:
            pairs = zip(cells, self.aligns, strict=True)
            inner = (f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>' for cell, side in pairs)
            return f"<tr>{''.join(inner)}</tr>"

        rows = [row(cells, "td") for cells in self.rows]
        if self.footer:
            rows.insert(-self.footer, "</tbody><tbody>")
        head = row(list(self.columns), "th")
        table = ["<table>", f"<thead>{head}</thead>", "<tbody>", *rows, "</tbody>", "</table>"]
        above, below = ([f"<p>{escape(line)}</p>" for line in part] for part in (self.above, self.below))
        return "\n".join([*above, *table, *below])
