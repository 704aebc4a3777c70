"""Where a command's result goes: to standard output, and to the files that were asked for."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args

import pandas as pd

import tiewise
from tiewise.api.fit import Fit
from tiewise.cli.commands import Command
from tiewise.cli.options import Parser, given, options_of
from tiewise.errors import TiewiseError
from tiewise.io.reading import files_read, read_from_folder
from tiewise.network import Network
from tiewise.report.display import FIGURE_SUFFIXES, TABLE_SUFFIXES, Displayed, Format, Tabular, frame_sheet
from tiewise.report.files import replacing, writable
from tiewise.report.rows import chosen_rows
from tiewise.report.sheet import Sheet

_FIGURE = f"to a file ({' '.join(FIGURE_SUFFIXES)})"
_TABLE = ("output", TABLE_SUFFIXES, f"Write the result to a file ({' '.join(TABLE_SUFFIXES)}).")
_FILES: dict[str, list[tuple[str, tuple[str, ...], str]]] = {
    "fit": [
        ("save", (), "Save the fit, for commands such as gof and compare."),
        _TABLE,
        ("plot", FIGURE_SUFFIXES, f"Draw the coefficients {_FIGURE}."),
        ("gof", FIGURE_SUFFIXES, f"Draw the goodness of fit {_FIGURE}."),
        ("report", (".html", ".htm"), "Write a self-contained HTML report."),
    ],
    "table": [_TABLE],
    "data": [_TABLE],
    "table and plot": [_TABLE, ("plot", FIGURE_SUFFIXES, f"Draw the result {_FIGURE}.")],
    "table and fit": [_TABLE, ("save", (), "Save the final fit.")],
    "figure": [("output", FIGURE_SUFFIXES, f"Draw {_FIGURE}.")],
    "file": [],
}


class _Printed(Tabular):
    """A result with a text of its own, and a table for the other formats."""

    def __init__(self, result: Any) -> None:
        super().__init__(result.table)
        self._result = result

    @property
    def sheets(self) -> list[Sheet]:
        return [frame_sheet(x) for x in self.contents.values() if isinstance(x, pd.DataFrame) and len(x)]

    @property
    def contents(self) -> dict[str, Any]:
        parts = {name: x for name, x in vars(self._result).items() if isinstance(x, pd.DataFrame | str)}
        return {"table": self.table, **parts, "notes": getattr(self._result, "notes", ())}

    def render(self, format: Format = "text") -> str:
        return str(self._result) if format == "text" else super().render(format)

    def _exported_text(self) -> str:
        return str(self._result)


def tie_list(networks: list[Network]) -> pd.DataFrame:
    ties = [network.ties for network in networks]
    numbered = pd.concat(ties, keys=range(1, len(ties) + 1), names=["simulation", None])
    return numbered.reset_index(level=0).reset_index(drop=True)


def _displayed(result: Any) -> Displayed:
    if result is None:
        raise TiewiseError("This model has none of those.")
    if isinstance(result, list):
        result = tie_list(result)
    if isinstance(result, pd.Series):
        one_estimate = "std_error" in result or "p_value" in result
        result = result.to_frame().T.infer_objects() if one_estimate else result.to_frame("value")
    if isinstance(result, pd.DataFrame):
        return Tabular(result)
    return result if isinstance(result, Displayed) else _Printed(result)


def _draw(figure: Any, path: str) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())


def _same(one: Path, other: Path) -> bool:
    """Also through a link, or in another letter case where the disk ignores that."""
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


class Output:
    def __init__(self, parser: Parser, command: Command) -> None:
        self._parser, self._gives = parser, command.gives
        self._unprinted: OSError | None = None
        self._showing = list(options_of(Fit.summary))[1:] if command.gives == "fit" else []
        drawing = [option for option in options_of(Fit.report) if option.name in ("colour", "size")]
        self._drawing = drawing if command.gives == "fit" else []
        group = parser.add_argument_group("output")
        if command.gives not in ("figure", "file"):
            default = "csv" if command.gives == "data" else "text"
            text = f"How to print the result. Default: {default}."
            group.add_argument("--format", choices=get_args(Format), default=default, help=text)
        for name, _, text in _FILES[command.gives]:
            group.add_argument(f"--{name}", metavar="FILE", help=text, required=command.gives == "figure")
        for option in self._showing + self._drawing:
            option.declare(group)
        if command.gives == "fit":
            text = "Fit each of the --groups apart, and set the fits side by side."
            group.add_argument("--by-group", action="store_true", help=text)
            text = "With --by-group, give a meta-analysis of the fits, on any predictors that follow."
            group.add_argument("--meta", nargs="*", metavar="PREDICTOR", help=text)

    def check(self, parsed: Namespace, inputs: Iterable[str]) -> None:
        """Refuse a file that cannot be written, or must not be, before the work starts."""
        given(self._showing, parsed, self._parser)
        if (drawing := given(self._drawing, parsed, self._parser)) and not parsed.report:
            self._parser.error(
                f"--{next(iter(drawing))} is for the actors in --report. See also: tiewise draw"
            )
        of_groups = ["output"]
        if getattr(parsed, "meta", None) is not None:
            of_groups.append("plot")
            if not parsed.by_group:
                self._parser.error("--meta combines the fits of --by-group. Give both.")
        sources = list(map(Path, filter(os.path.exists, map(os.path.expanduser, inputs))))
        folders = [source for source in sources if source.is_dir()]
        taken = {file: "an input of this command" for source in sources for file in files_read(source)}
        files = [(name, suffixes) for name, suffixes, _ in _FILES[self._gives]]
        for name, suffixes in files or [("path", ())]:
            if (path := getattr(parsed, name)) is None:
                continue
            if getattr(parsed, "by_group", False) and name not in of_groups:
                self._parser.error(f"--{name} is for one fit. Use --group NAME in place of --by-group.")
            target = writable(path, suffixes)
            if read_from_folder(target) and any(_same(target.parent, folder) for folder in folders):
                raise TiewiseError(
                    f"Cannot write {path}: in that folder it would be data. Name another folder."
                )
            for file, role in taken.items():
                if _same(target, file):
                    raise TiewiseError(f"Cannot write {path}: it is {role}. Name another file.")
            taken[target] = f"already the file of --{name}"

    def _print(self, text: str) -> None:
        """If the pipe is closed or the disk full, the files are written before that is reported."""
        try:
            print(text, flush=True)
        except OSError as error:
            self._unprinted = error

    def deliver(self, result: Any, parsed: Namespace) -> None:
        self._deliver(result, parsed)
        if self._unprinted:
            raise self._unprinted

    def _deliver(self, result: Any, parsed: Namespace) -> None:
        if isinstance(result, Fit):
            self._deliver_fit(result, parsed)
        elif self._gives == "fit":
            showing: dict[str, Any] = {"log_likelihood": False} | given(self._showing, parsed, self._parser)
            try:
                comparison = tiewise.compare(result, **showing)
            except TiewiseError:  # a slip in --rows must not lose the fits
                showing["rows"] = None
                self._print(tiewise.compare(result, **showing).render(parsed.format))
                raise
            if parsed.meta is not None:
                self._deliver_meta(result, comparison, parsed)
                return
            self._print(comparison.render(parsed.format))
            if parsed.output:
                comparison.export(parsed.output)
        elif self._gives == "figure":
            _draw(result, parsed.output)
        elif self._gives != "file":
            shown = _displayed(result)
            if parsed.output:
                shown.export(parsed.output)
            else:
                self._print(shown.render(parsed.format))
            if getattr(parsed, "save", None):
                result.final.save(parsed.save)
            if getattr(parsed, "plot", None):
                _draw(result.plot(), parsed.plot)

    def _deliver_meta(self, fits: dict[str, Fit], comparison: Displayed, parsed: Namespace) -> None:
        try:
            combined = tiewise.meta(fits, predictors=parsed.meta, level=next(iter(fits.values())).level)
        except TiewiseError:  # a slip in --meta must not lose the fits
            self._print(comparison.render(parsed.format))
            raise
        self._print(combined.render(parsed.format))
        if parsed.output:
            combined.export(parsed.output)
        if parsed.plot:
            _draw(combined.plot(), parsed.plot)

    def _deliver_fit(self, fit: Fit, parsed: Namespace) -> None:
        """Every step is tried, whichever fails, so that none of them loses the fit."""
        showing, problems = given(self._showing, parsed, self._parser), []

        def attempt(step: Callable[[], object]) -> bool:
            try:
                step()
            except TiewiseError as problem:
                problems.append(str(problem))
                return False
            return True

        if parsed.save:
            attempt(lambda: fit.save(parsed.save))
        if showing.get("log_likelihood"):
            showing["log_likelihood"] = attempt(lambda: fit.likelihood)
        rows = showing.get("rows")
        if rows is not None and not attempt(lambda: chosen_rows(rows, fit.estimate.names)):
            showing["rows"] = None
        drawing = given(self._drawing, parsed, self._parser)
        summary = fit.summary(**showing)
        self._print(summary.render(parsed.format))
        steps: dict[str, Callable[[], object]] = {
            "output": lambda: summary.export(parsed.output),
            "plot": lambda: _draw(fit.plot(rows=showing.get("rows")), parsed.plot),
            "gof": lambda: _draw(fit.gof(seed=fit.seed).plot(), parsed.gof),
            "report": lambda: fit.report(parsed.report, **showing, **drawing),
        }
        for name, step in steps.items():
            if getattr(parsed, name):
                attempt(step)
        if problems:
            raise TiewiseError("\n".join(problems))
