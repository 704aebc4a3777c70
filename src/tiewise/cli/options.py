"""A function's parameters as a command's arguments, from its signature and its docstring."""

import inspect
import re
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace, _ArgumentGroup
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn, Unpack, get_args, get_origin, get_type_hints

import docstring_parser

from tiewise.cli.commands import Misuse
from tiewise.cli.values import Kind
from tiewise.errors import suggestion

_REQUIRED = inspect.Parameter.empty


class Parser(ArgumentParser):
    """A parser whose complaints are short, and offer the nearest option."""

    def __init__(self, name: str, description: str) -> None:
        super().__init__(f"tiewise {name}", description=description.replace("%", "%%"), allow_abbrev=False)
        self._negative_number_matcher = re.compile(r"-(\.?\d|Inf)")  # so that `-2,1` is a value

    def error(self, message: str) -> NoReturn:
        raise Misuse(f"{self.prog}: {message}\n`{self.prog} --help` lists its arguments.")

    def has(self, flag: str) -> bool:
        return flag in self._option_string_actions

    def spellings(self, message: str) -> list[str]:
        """How to type each Python option that a message names."""
        found = {}
        for name, value in re.findall(r"\b([a-z_]+)(=True|=False|=|(?<=_value)\b)", message):
            flag = ("--no-" if value == "=False" else "--") + name.replace("_", "-")
            if self.has(flag):
                found[flag] = f"{name}{value} is {flag}"
        if "undirected(" in message and self.has("--undirected"):
            found["--undirected"] = "undirected() is --undirected"
        return list(found.values())

    def read(self, words: list[str]) -> Namespace:
        for word in words[: words.index("--")] if "--" in words else words:
            flag = word.partition("=")[0]
            if flag.startswith("--") and flag not in self._option_string_actions:
                self.error(f"no option {flag}.{suggestion(flag, self._option_string_actions)}")
        # A list takes every word after it. If arguments then lack, the earliest lists give them back.
        typed = [self._option_string_actions[word] for word in words if word in self._option_string_actions]
        for greedy in (action for action in typed if action.nargs in ("+", "?")):
            with suppress(Misuse):
                return self.parse_intermixed_args(words)
            greedy.nargs = 1 if greedy.nargs == "+" else 0
        return self.parse_intermixed_args(words)


@dataclass(frozen=True)
class Option:
    """One parameter of a function."""

    name: str
    kind: Kind
    default: Any
    help: str
    positional: bool

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def declare(self, group: _ArgumentGroup) -> None:
        kind, text = self.kind, self.help.replace("%", "%%")
        if self.default not in (None, _REQUIRED, "", ()) and self.default is not False:
            text += f" Default: {'yes' if self.default is True else self.default}."
        shape = "|".join(kind.choices) if kind.choices else self.name.upper()
        if self.positional:
            group.add_argument(self.name, metavar=shape, help=text)
            return
        common: dict[str, Any] = {"dest": self.name, "default": SUPPRESS, "help": text}
        if not (kind.single or kind.entry or kind.item):
            group.add_argument(self.flag, action=BooleanOptionalAction, **common)
            return
        if kind.entry or kind.item:
            common |= {"nargs": "+", "action": "extend"}
            shape = shape if kind.single or kind.item else "NAME=VALUE"
        elif True in kind.switches:
            common |= {"nargs": "?", "const": True}
        flags = [self.flag, "-n"] if self.name == "n" else [self.flag]
        group.add_argument(*flags, metavar=shape, required=self.default is _REQUIRED, **common)
        if False in kind.switches:
            text = f"Say that there is no {self.flag}."
            group.add_argument(
                f"--no-{self.flag[2:]}", dest=self.name, action="store_false", default=SUPPRESS, help=text
            )


def documentation(function: Callable[..., Any]) -> docstring_parser.Docstring:
    return docstring_parser.parse(inspect.getdoc(function) or "", docstring_parser.Style.GOOGLE)


def options_of(function: Callable[..., Any]) -> Iterator[Option]:
    """Every parameter, `self` included."""
    helps = {
        each.arg_name: " ".join((each.description or "").split()) for each in documentation(function).params
    }
    parameters = inspect.signature(function).parameters
    # The return annotation is left out: it may name a class that is imported only for type checking.
    written = {name: each.annotation for name, each in parameters.items() if each.annotation is not _REQUIRED}
    hints = get_type_hints(SimpleNamespace(__annotations__=written), inspect.unwrap(function).__globals__)
    for name, parameter in parameters.items():
        hint = hints.get(name)
        if get_origin(hint) is Unpack:
            for key, each in get_type_hints(get_args(hint)[0]).items():
                yield Option(key, Kind.of(each), None, helps.get(key, ""), positional=False)
            continue
        kind = Kind.of(hint)
        placed = parameter.default is _REQUIRED and parameter.kind is not parameter.KEYWORD_ONLY
        yield Option(
            name, kind, parameter.default, helps.get(name, ""), placed and (kind.single or not kind.entry)
        )


def given(options: Iterable[Option], parsed: Namespace, parser: Parser) -> dict[str, Any]:
    """The values of those options that the command line gives. The others keep the function's defaults."""
    values = {}
    for option in options:
        words = getattr(parsed, option.name, None)
        try:
            if isinstance(words, bool) or words == []:
                values[option.name] = words is not False
            elif words is not None:
                values[option.name] = option.kind.value([words] if isinstance(words, str) else words)
        except ValueError as problem:
            parser.error(f"{option.name.upper() if option.positional else option.flag}: {problem}")
    return values
