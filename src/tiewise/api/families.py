"""From the name of a family to its code, which loads only when asked for."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from tiewise.model.estimate import Estimate
from tiewise.model.protocol import Model
from tiewise.network import Network

FAMILIES = {"ergm": "pstar", "tergm": "pstar"} | dict.fromkeys(["p1", "j1", "p2", "j2", "b2"], "dyadic")


def _home(family: str) -> ModuleType:
    return import_module(f"tiewise.api.{FAMILIES[family]}")


def bind(family: str, network: Network, options: Mapping[str, Any], estimate: Estimate) -> Model:
    """The model of a fit. A p* model's statistics depend on its estimated decays."""
    bound = _home(family).bind(family, network, options)
    model: Model = bound.at(estimate.values) if FAMILIES[family] == "pstar" else bound
    return model


def chosen_options(family: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that a call must give to repeat a fit: those that are not the defaults."""
    parameters = inspect.signature(getattr(_home(family), family)).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    return {name: value for name, value in options.items() if name in defaults and value != defaults[name]}


def python_call(family: str, network: Network, options: Mapping[str, Any]) -> str:
    """The Python that repeats a fit."""
    arguments = "".join(f", {name}={value!r}" for name, value in chosen_options(family, options).items())
    data = f"net = {network.origin}" if network.origin else "# net: the data, as described above"
    return f"import tiewise as tw\n\n{data}\nfit = tw.{family}(net{arguments})"
