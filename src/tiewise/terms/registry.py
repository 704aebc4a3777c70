"""Every term by name, and the checking of a call against its definition."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from tiewise.errors import TiewiseError, listing
from tiewise.formula import Call, Formula, Value
from tiewise.formula.tree import MAX_WHOLE, is_call, python_name
from tiewise.terms.count import Count

Build = TypeVar("Build", bound=Callable[..., Count | list[Count]])
Suits = Literal["any", "directed", "undirected", "two-mode"]

_KINDS = {bool: "TRUE or FALSE", int: "a whole number", float: "a number", str: "text in quotes"}
_KINDS |= {Formula: "terms after a ~", tuple: "several in c()", Call: "a term", NoneType: "NULL"}
_ON_OBJECTS = " A formula sees no R objects. Give this to read() as a covariate or attribute, and name it."
_SPELLED_OUT = ("lag", "ties")
"""They decide which waves are modelled, and are read for that before any term is bound."""


@dataclass(frozen=True)
class Definition:
    name: str
    build: Callable[..., Count | list[Count]]
    """Takes a Context, then the call's arguments, whose annotations say what each accepts."""
    example: str
    suits: Suits = "any"
    temporal: bool = False
    instead: str = ""
    """What to use on networks that it does not suit."""
    picture: str = ""

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.build) or ""

    @property
    def built_in(self) -> bool:
        return self.build.__module__.startswith("tiewise.")

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.build, eval_str=True).parameters.values())[1:]

    @property
    def signature(self) -> str:
        """The call with its defaults, as a formula spells them."""
        spelled = {True: "TRUE", False: "FALSE", None: "NULL"}

        def show(parameter: inspect.Parameter) -> str:
            name, value = parameter.name.rstrip("_"), parameter.default
            if parameter.kind is parameter.VAR_KEYWORD:
                return "..."
            if value is parameter.empty:
                return name
            text = spelled[value] if value is None or isinstance(value, bool) else repr(value)
            return f"{name}={text}".replace("'", '"')

        return f"{self.name}({', '.join(map(show, self._parameters))})"

    def _completed(self, key: str, call: Call) -> str:
        """As in R, an argument may be named by any start of its name that fits no other."""
        names = [parameter.name for parameter in self._parameters]
        if any(own.kind is own.VAR_KEYWORD for own in self._parameters) and python_name(key) not in names:
            return key
        if (key := python_name(key)) in names:
            return key
        if key == "attrname" and "attr" in names:
            return "attr"
        fitting = [name for name in names if name.startswith(key) and name not in _SPELLED_OUT]
        if len(fitting) > 1:
            raise call.span.error(f"{self.name}: {key} could be {' or '.join(fitting)}. Write it out.")
        return fitting[0] if fitting else key

    def arguments(self, call: Call) -> dict[str, Any]:
        """The call's arguments by name, each checked against its annotation."""
        keywords = {self._completed(key, call): item for key, item in call.keywords.items()}
        if len(keywords) < len(call.keywords):
            raise call.span.error(f"{self.name} is given the same argument twice.")
        try:
            bound = inspect.Signature(self._parameters).bind(*call.arguments, **keywords)
        except TypeError as problem:
            usage = f"Its arguments are {self.signature}; for example {self.example}."
            advice = "; give the later ones by name" if "too many" in str(problem) else ""
            raise call.span.error(f"{self.name}: {problem}{advice}. {usage}") from None
        for name, value in bound.arguments.items():
            annotation = bound.signature.parameters[name].annotation
            if not _conforms(value, annotation):
                advice = _ON_OBJECTS if is_call(value, "[", "$") else ""
                raise call.span.error(
                    f"{self.name}: {name.rstrip('_')} must be {_in_words(annotation)}.{advice}"
                )
        given = dict(bound.arguments)
        for own in self._parameters:
            if own.kind is own.VAR_KEYWORD:
                given |= given.pop(own.name, {})
        newer = newer_argument(self.name)
        if self.built_in and newer in given:
            # As in R, the older way of choosing levels yields to the newer.
            given.pop("base", None)
            given.pop("keep", None)
        return given


def newer_argument(name: str) -> str:
    """The argument of this term that has replaced `base` or `keep`."""
    if name in ("sender", "receiver", "sociality"):
        return "nodes"
    return "levels2" if name == "nodemix" else "levels"


REGISTRY: dict[str, Definition] = {}


def term(
    example: str, *, suits: Suits = "any", temporal: bool = False, instead: str = "", picture: str = ""
) -> Callable[[Build], Build]:
    """Register a function as the term that `example` calls. Its docstring is the term's documentation."""

    def register(build: Build) -> Build:
        name = example.partition("(")[0]
        taken = REGISTRY.get(name)
        if taken and taken.built_in:
            raise TiewiseError(f"There is a built-in term {name!r} already. Give yours another name.")
        REGISTRY[name] = Definition(name, build, example, suits, temporal, instead, picture)
        return build

    return register


def alias(name: str, *others: str) -> None:
    """Let a term be called by other names too."""
    REGISTRY.update({other: replace(REGISTRY[name], name=other) for other in others})


def _conforms(value: Value, annotation: Any) -> bool:
    origin, options = get_origin(annotation), get_args(annotation)
    if annotation in (inspect.Parameter.empty, object):
        return True
    if origin in (UnionType, Union):
        return any(_conforms(value, option) for option in options)
    if origin is Literal:
        return isinstance(value, str) and value in options
    if origin is tuple:
        return (
            isinstance(value, tuple) and len(value) > 0 and all(_conforms(item, options[0]) for item in value)
        )
    if annotation in (int, float):
        return isinstance(value, annotation | int) and not isinstance(value, bool) and abs(value) < MAX_WHOLE
    return isinstance(value, annotation)


def _in_words(annotation: Any) -> str:
    origin, options = get_origin(annotation), get_args(annotation)
    if origin in (UnionType, Union):
        return " or ".join(_in_words(option) for option in options if option is not NoneType)
    if origin is Literal:
        return f"one of {listing(map(repr, options))}"
    return _KINDS.get(origin or annotation, str(annotation))
