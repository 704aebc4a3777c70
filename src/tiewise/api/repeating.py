"""The Python that repeats a fit."""

import inspect
from collections.abc import Mapping
from typing import Any

import tiewise
from tiewise.network import Network


def python_call(family: str, network: Network, options: Mapping[str, Any]) -> str:
    """A call to the public function of that name, with the arguments that are not its defaults."""
    parameters = inspect.signature(getattr(tiewise, family)).parameters
    arguments = "".join(
        f", {name}={value!r}"
        for name, value in options.items()
        if name in parameters and value != parameters[name].default
    )
    data = f"net = {network.origin}" if network.origin else "# net: the data, as described above"
    return f"import tiewise as tw\n\n{data}\nfit = tw.{family}(net{arguments})"
