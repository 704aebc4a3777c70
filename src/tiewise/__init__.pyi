# The public names. Type checkers read this list, and so does lazy_loader when tiewise is imported.

from .api.actor_oriented import saom as saom
from .api.actor_oriented import saom_statistics as saom_statistics
from .api.alaam import alaam as alaam
from .api.comparing import compare as compare
from .api.dependence import dependence as dependence
from .api.drawing import draw as draw
from .api.dyadic import b2 as b2
from .api.dyadic import j1 as j1
from .api.dyadic import j2 as j2
from .api.dyadic import p1 as p1
from .api.dyadic import p2 as p2
from .api.dyadic import predict_dyads as predict_dyads
from .api.dyadic import simulate_dyadic as simulate_dyadic
from .api.fit import Fit as Fit
from .api.fit import load as load
from .api.groups import fit_groups as fit_groups
from .api.groups import meta as meta
from .api.interpretation import dyad_transitions as dyad_transitions
from .api.interpretation import log_odds as log_odds
from .api.interpretation import probabilities as probabilities
from .api.ladder import ladder as ladder
from .api.planning import power as power
from .api.posterior import loo as loo
from .api.posterior import priors as priors
from .api.posterior import to_arviz as to_arviz
from .api.pstar import change_statistics as change_statistics
from .api.pstar import ergm as ergm
from .api.pstar import simulate as simulate
from .api.pstar import statistics as statistics
from .api.pstar import tergm as tergm
from .errors import ConvergenceError as ConvergenceError
from .errors import DataError as DataError
from .errors import DegeneracyError as DegeneracyError
from .errors import FormulaError as FormulaError
from .errors import TiewiseError as TiewiseError
from .io import example as example
from .io import read as read
from .io import write as write
from .network import Network as Network
from .network import describe as describe

__version__: str
