"""Public functions that share their options: the docstring and the record of a call, each written once."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def documented(meanings: Mapping[str, str], **own: str) -> Callable[[Function], Function]:
    """End a docstring with the meaning of each argument: from `own`, or else from the shared `meanings`."""

    def decorate(function: Function) -> Function:
        texts = {"network": "The data.", **meanings, **own}
        lines = "".join(f"    {name}: {texts[name]}\n" for name in inspect.signature(function).parameters)
        function.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:\n{lines}"
        return function

    return decorate


def carried_out_by(work: Callable[[str, dict[str, Any]], Any]) -> Callable[[Function], Function]:
    """Give a body to a function that is only a signature and a docstring.

    A call to it becomes `work(its name, arguments)`. The arguments are by name, in the signature's order
    and with the defaults filled in, as a fit records them.
    """

    def decorate(declared: Function) -> Function:
        signature = inspect.signature(declared)

        @wraps(declared)
        def function(*positional: Any, **named: Any) -> Any:
            declared(*positional, **named)  # does nothing, but Python refuses a wrong call in its own words
            call = signature.bind(*positional, **named)
            call.apply_defaults()
            return work(declared.__name__, dict(call.arguments))

        return cast(Function, function)

    return decorate
