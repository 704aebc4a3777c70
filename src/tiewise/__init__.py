"""Statistical models of social networks: temporal p*, ERGMs and dyadic regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tiewise.printing import spell_what_output_lacks

__version__ = "0.1.0"

spell_what_output_lacks()

if TYPE_CHECKING:
    from tiewise.api.comparing import compare as compare
    from tiewise.api.dependence import dependence as dependence
    from tiewise.api.drawing import draw as draw
    from tiewise.api.dyadic import b2 as b2
    from tiewise.api.dyadic import j1 as j1
    from tiewise.api.dyadic import j2 as j2
    from tiewise.api.dyadic import p1 as p1
    from tiewise.api.dyadic import p2 as p2
    from tiewise.api.dyadic import simulate_dyadic as simulate_dyadic
    from tiewise.api.fit import Fit as Fit
    from tiewise.api.fit import load as load
    from tiewise.api.groups import fit_groups as fit_groups
    from tiewise.api.interpretation import dyad_transitions as dyad_transitions
    from tiewise.api.interpretation import log_odds as log_odds
    from tiewise.api.ladder import ladder as ladder
    from tiewise.api.posterior import loo as loo
    from tiewise.api.posterior import predict_dyads as predict_dyads
    from tiewise.api.posterior import priors as priors
    from tiewise.api.posterior import to_arviz as to_arviz
    from tiewise.api.pstar import change_statistics as change_statistics
    from tiewise.api.pstar import ergm as ergm
    from tiewise.api.pstar import simulate as simulate
    from tiewise.api.pstar import statistics as statistics
    from tiewise.api.pstar import tergm as tergm
    from tiewise.errors import ConvergenceError as ConvergenceError
    from tiewise.errors import DataError as DataError
    from tiewise.errors import DegeneracyError as DegeneracyError
    from tiewise.errors import FormulaError as FormulaError
    from tiewise.errors import TiewiseError as TiewiseError
    from tiewise.io import example as example
    from tiewise.io import read as read
    from tiewise.io import write as write
    from tiewise.network import Network as Network
    from tiewise.network import describe as describe

# Names load on first use, so that `tiewise --help` imports neither pandas nor Numba.
_MODULES = {
    "api.comparing": ["compare"],
    "api.dependence": ["dependence"],
    "api.drawing": ["draw"],
    "api.dyadic": ["b2", "j1", "j2", "p1", "p2", "simulate_dyadic"],
    "api.fit": ["Fit", "load"],
    "api.groups": ["fit_groups"],
    "api.interpretation": ["dyad_transitions", "log_odds"],
    "api.ladder": ["ladder"],
    "api.posterior": ["loo", "predict_dyads", "priors", "to_arviz"],
    "api.pstar": ["change_statistics", "ergm", "simulate", "statistics", "tergm"],
    "errors": ["ConvergenceError", "DataError", "DegeneracyError", "FormulaError", "TiewiseError"],
    "io": ["example", "read", "write"],
    "network": ["Network", "describe"],
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'tiewise' has no attribute {name!r}")
    return getattr(import_module(f"tiewise.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
