"""What every figure shares: colours, type, and the way to a notebook or a file."""

import io
import os
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from tiewise.report.sheet import one_line

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
YELLOW = "#f0e442"
INK, GREY, PALE = "#222222", "#8a8a8a", "#f2f4f6"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED)
WIDTH, PHONE_WIDTH = 8.0, 4.0
"""Inches, so that text has the same size in every figure of a page."""

MATHEMATICS = "mathematics"
"""The label of a text of our own whose dollar signs mark a formula."""
_TEXT_SIZE = 9
_DOTS_PER_INCH = 300
_SAVING: dict[str, dict[Any, Any]] = {
    "pdf": {"pdf.fonttype": 42},  # journals refuse the default, Type 3
    # A browser supplies the letters of any script.
    "svg": {"svg.fonttype": "none", "svg.hashsalt": "tiewise"},
}
"""By format, the settings that matplotlib reads from `rcParams` alone. All others are on the figure."""
_RENDERING = threading.RLock()
"""Held while those settings or the filters of warnings are changed, since all threads share them."""
_LEGEND = {"frameon": False, "fontsize": _TEXT_SIZE}

Arguments = ParamSpec("Arguments")


class Panel(Axes):
    """Axes in our style."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.spines[["top", "right"]].set_visible(False)
        self.spines[:].set_edgecolor(GREY)
        self.tick_params(which="both", labelsize=_TEXT_SIZE)
        for axis in (self.xaxis, self.yaxis):
            axis.label.set_fontsize(_TEXT_SIZE)
            axis.get_offset_text().set_fontsize(_TEXT_SIZE)

    def set_title(self, *arguments: Any, **options: Any) -> Text:
        return super().set_title(*arguments, **_sized(options))

    def text(self, *arguments: Any, **options: Any) -> Text:
        return super().text(*arguments, **_sized(options))

    def legend(self, *arguments: Any, **options: Any) -> Legend:
        return super().legend(*arguments, **_LEGEND | options)


def _as_panel(options: dict[str, Any]) -> dict[str, Any]:
    return options if options.keys() & {"projection", "polar"} else {"axes_class": Panel} | options


def _sized(options: dict[str, Any]) -> dict[str, Any]:
    return options if options.keys() & {"size", "fontsize"} else {"fontsize": _TEXT_SIZE} | options


def styled(draw: Callable[Arguments, "Plot"]) -> Callable[Arguments, "Plot"]:
    """A decorator for a function that makes a figure, so that users' dollar signs in it stay text."""

    @wraps(draw)
    def drawn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Plot:
        figure = draw(*arguments, **options)
        for text in figure.findobj(Text):
            text.set(usetex=False, parse_math=text.get_label() == MATHEMATICS)
        return figure

    return drawn


@contextmanager
def _saving(format: str) -> Iterator[None]:
    """Unlike `rc_context`, this undoes nothing that another thread sets meanwhile."""
    settings = _SAVING.get(format.lower(), {})
    with _RENDERING:
        previous = {name: mpl.rcParams[name] for name in settings}
        mpl.rcParams.update(settings)
        try:
            yield
        finally:
            mpl.rcParams.update(previous)


class Plot(Figure):
    """A Figure that carries its own style, and that a notebook shows without pyplot."""

    def __init__(self, height: float, width: float = WIDTH, layout: Any = "constrained") -> None:
        super().__init__(figsize=(width, height), layout=layout)

    def add_axes(self, *arguments: Any, **options: Any) -> Any:
        return super().add_axes(*arguments, **_as_panel(options))

    def add_subplot(self, *arguments: Any, **options: Any) -> Any:
        return super().add_subplot(*arguments, **_as_panel(options))

    def legend(self, *arguments: Any, **options: Any) -> Legend:
        return super().legend(*arguments, **_LEGEND | options)

    def savefig(self, fname: Any, **options: Any) -> None:
        ending = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        with _saving(options.get("format") or ending or mpl.rcParams["savefig.format"]):
            options.setdefault("dpi", _DOTS_PER_INCH)
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        with _any_letters():
            self.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        return "<svg" + text.getvalue().partition("<svg")[2]


@contextmanager
def _any_letters() -> Iterator[None]:
    """No warning of letters that the font lacks. The filter is narrow, as another thread may make it last."""
    with _RENDERING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def wrapped(text: str, width: int, lines: int = 2) -> str:
    return textwrap.fill(one_line(text), width, max_lines=lines, placeholder=" …")


def shortened(text: str, letters: int) -> str:
    """Names differ at both ends, so a long one loses its middle."""
    half = (letters - 1) // 2
    return one_line(text if len(text) <= letters else f"{text[:half]}…{text[-half:]}")


def inches(text: str, size: float = 8) -> float:
    """The width of a line of text."""
    with _any_letters():
        points, _, _ = text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)
    return float(points) / 72
