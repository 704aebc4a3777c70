"""One run of one command: parse, check the outputs, read, call, deliver."""

import json
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

import pandas as pd

import tiewise
from tiewise.api.fit import Fit, load
from tiewise.cli import data
from tiewise.cli.commands import COMMANDS, SIMULATE_FROM_FORMULA, Command
from tiewise.cli.options import Option, Parser, documentation, given, options_of
from tiewise.cli.output import Output, tie_list
from tiewise.errors import ConvergenceError, TiewiseError, listing
from tiewise.io.tables.survey_advice import OptionsNeeded
from tiewise.model.behaviour import behaviour_table, behaviours_of
from tiewise.model.protocol import Model
from tiewise.network import Network

_OTHER_SIMULATE = (
    " To simulate from data, a formula and coefficients instead, see: tiewise simulate --coefficients --help"
)


def function_of(command: Command) -> Callable[..., Any]:
    found = attrgetter(command.function)(tiewise)
    function: Callable[..., Any] = getattr(found, "fget", found)
    return function


def _takes_fits(option: Option) -> bool:
    return option.name == "self" or any(
        kind and Fit in kind.members for kind in (option.kind, option.kind.item)
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


class Invocation:
    """A command with its arguments declared."""

    def __init__(self, name: str, command: Command) -> None:
        self.function = function_of(command)
        options = list(options_of(self.function))
        about = documentation(self.function).description or ""
        if command.function == "Fit.simulate":
            about += _OTHER_SIMULATE
        self.parser = Parser(name, about)
        self.fits = [option for option in options if _takes_fits(option)]
        self.networks = [option for option in options if Network in option.kind.members]
        self.plain = [option for option in options if option not in self.fits + self.networks]
        placed, named = (self.parser.add_argument_group(title) for title in ("arguments", "its own options"))
        for option in options:
            if option in self.fits:
                many = "+" if option.kind.item else 1
                placed.add_argument(option.name, metavar="FIT", nargs=many, help="A file written by --save.")
            elif option in self.networks and option.positional:
                placed.add_argument(option.name, metavar="DATA", nargs="+", help=data.HELP)
            elif option in self.networks:
                named.add_argument(option.flag, metavar="DATA", nargs="+", help=f"{option.help} {data.HELP}")
            else:
                option.declare(placed if option.positional else named)
        self.data = data.DataOptions(self.parser) if self.networks else None
        self.output = Output(self.parser, command)
        self.parser.usage = " ".join(
            ["%(prog)s", *(str(each.metavar) for each in placed._group_actions), "[OPTIONS]"]
        )

    def _inputs(self, parsed: Namespace) -> Iterator[str]:
        """Every word that can name a saved fit or a source of data."""
        named = [getattr(parsed, option.name) for option in self.fits + self.networks]
        return _texts([named, self.data.reading(parsed) if self.data else []])

    def run(self, words: list[str]) -> None:
        parsed = self.parser.read(words)
        arguments = given(self.plain, parsed, self.parser)
        self.output.check(parsed, self._inputs(parsed))
        for option in self.fits:
            fits = list(map(load, getattr(parsed, option.name)))
            arguments[option.name] = fits if option.kind.item else fits[0]
        for option in self.networks:
            if self.data and (sources := getattr(parsed, option.name)):
                arguments[option.name] = self.data.network(sources, parsed)
        apart = getattr(parsed, "by_group", False)
        result = tiewise.fit_groups(self.function, **arguments) if apart else self.function(**arguments)
        if isinstance(result, Fit):
            seed = [] if "seed" in arguments else ["--seed", str(result.seed)]
            result = replace(result, command=f"{self.parser.prog} {shlex.join([*words, *seed])}")
        elif isinstance(result, list) and "self" in arguments:
            result = _with_behaviours(arguments["self"].model, result)
        self.output.deliver(result, parsed)


def _with_behaviours(model: Model, draws: list[Network]) -> list[Network] | pd.DataFrame:
    """A simulation's ties are followed by a row for each actor at each wave, with its behaviours."""
    if not behaviours_of(model, model.network):
        return draws
    actors = behaviour_table(model, draws)
    if not model.modelled_relations:
        return actors
    both = pd.concat([tie_list(draws).convert_dtypes(), actors.convert_dtypes()])
    return both.sort_values("simulation", kind="stable", ignore_index=True)


def _as_words(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if isinstance(value, dict):
            yield from (f"{key}={own}" for key, own in value.items())
        else:
            yield from map(str, value if isinstance(value, list) else [value])


def invoke(name: str, words: list[str]) -> None:
    from_formula = name == "simulate" and any(word.startswith("--coefficients") for word in words)
    if "--help" in words or "-h" in words:
        words = ["--help"]
    invocation = Invocation(name, SIMULATE_FROM_FORMULA if from_formula else COMMANDS[name])
    try:
        invocation.run(words)
    except TiewiseError as error:
        if isinstance(error, OptionsNeeded):
            error.add_note(f"On the command line: {shlex.join(_as_words(error.options))}")
        elif spellings := invocation.parser.spellings(str(error)):
            error.add_note(f"On the command line, {listing(spellings)}.")
        if type(error) is ConvergenceError and error.reached and invocation.parser.has("--start"):
            error.add_note(f"To go on from there, add: --start {shlex.quote(json.dumps(error.reached))}")
        raise
