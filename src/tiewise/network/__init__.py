"""The Network: roster, ties, selection and description. It knows no model."""

from tiewise.network.couples import Couples
from tiewise.network.description import Description, headline
from tiewise.network.network import Network, describe
from tiewise.network.parts import Attribute, TieTable
from tiewise.network.storage import export_network, import_network

__all__ = [
    "Attribute",
    "Couples",
    "Description",
    "Network",
    "TieTable",
    "describe",
    "export_network",
    "headline",
    "import_network",
]
