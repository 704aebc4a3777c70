"""A sheet as a LaTeX `table` environment that needs no package."""

import re
import unicodedata

from tiewise.report.sheet import Sheet, one_line

_LINE = 37
"""The line of LaTeX's article class, in ems of small type."""
_NARROWEST_WRAP = 12
"""In ems."""
_MOST_ROWS_IN_SMALL = 25
"""A longer table is set in smaller type, since it cannot break across pages."""
_SYMBOLS = {"∞": "infty", "→": "to", "←": "gets", "↔": "leftrightarrow", "≥": "geq", "≤": "leq", "≠": "neq"}
_SYMBOLS |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδθκμρστφχ"}
_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        **{symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
        # After the \\ that ends a row, LaTeX would read these two as its arguments.
        "[": "{[}",
        "*": "{*}",
    }
)


def _words(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_ESCAPES))


def _wrapping(text: str) -> str:
    return rf"\raggedright {_words(text)}"


def _number(text: str) -> str:
    text = re.sub(r"-(?=[\dI])", "−", text).replace("Inf", "∞")
    figure = text.rstrip("*")
    marks = text[len(figure) :]
    return _words(figure) + (rf"\rlap{{$^{{{marks}}}$}}" if marks else "")


def _columns(sheet: Sheet) -> list[str]:
    """The longest column of words wraps in the room that the others leave, at about two letters an em."""
    sizes = [max(len(text.rstrip("*")) for text in (name, *cells)) for name, cells in sheet.columns.items()]
    gaps = [1.9 if any(text.endswith("*") for text in cells) else 1.0 for cells in sheet.columns.values()]
    kinds = [side[0] for side in sheet.aligns]
    ems = [0.5 * size + gap for size, gap in zip(sizes, gaps, strict=True)]
    longest = max((k for k, kind in enumerate(kinds) if kind == "l"), key=sizes.__getitem__)
    if sum(ems) > _LINE and ems[longest] > _NARROWEST_WRAP:
        others = sum(ems) - ems[longest] + gaps[longest] + 0.7
        room = rf"\dimexpr\linewidth-{others:.1f}em\relax" if others < _LINE - 8 else f"{_NARROWEST_WRAP}em"
        kinds[longest] = f"p{{{room}}}"
    return [kind + rf"@{{\hspace{{{gap}em}}}}" for kind, gap in zip(kinds, gaps, strict=True)]


def latex(sheet: Sheet) -> str:
    sheet = sheet.for_paper or sheet
    kinds = _columns(sheet)
    writers = {"l": _words, "r": _number, "p": _wrapping}
    rows = [list(map(_words, sheet.columns))]
    rows += [[writers[kind[0]](cell) for kind, cell in zip(kinds, row, strict=True)] for row in sheet.rows]
    # In a last column that is ragged, \\ would only break the line.
    ending = r" \tabularnewline" if kinds[-1][0] == "p" else r" \\"
    lines = [
        " & ".join(row) + ending + (r" \hline" if k in sheet.ruled else "") for k, row in enumerate(rows)
    ]
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering" + (r"\small" if len(rows) <= _MOST_ROWS_IN_SMALL else r"\footnotesize"),
            *([rf"\caption{{{_words('. '.join(sheet.above))}}}\smallskip"] if sheet.above else []),
            rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}}}",
            r"\hline",
            *lines,
            r"\end{tabular}",
            r"\par\smallskip\footnotesize\raggedright",
            _words(" ".join(sheet.below)),
            r"\end{table}",
        ]
    )
