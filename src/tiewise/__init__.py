"""Statistical models of social networks: temporal p*, ERGMs and dyadic regression."""

import lazy_loader

from tiewise.printing import spell_what_output_lacks

__version__ = "0.1.0"

spell_what_output_lacks()

# The names in __init__.pyi load on first use, so that `tiewise --help` imports neither pandas nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
