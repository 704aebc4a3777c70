"""The options that every command with data shares: how to read it, and which part to take."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import tiewise
from tiewise.cli.options import Option, Parser, documentation, given, options_of
from tiewise.network import Network

HELP = "A file, a folder, a file for each wave, or a bundled example such as example:eies."


class DataOptions:
    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        _, *self._reading = options_of(tiewise.read)
        _, *self._selecting = options_of(Network.select)
        _, rule = options_of(Network.undirected)
        summary = documentation(Network.undirected).short_description or ""
        self._rule = Option("undirected", rule.kind, None, summary, positional=False)
        groups = {"reading the data": self._reading, "selecting a part of it": [*self._selecting, self._rule]}
        for title, options in groups.items():
            group = parser.add_argument_group(title)
            for option in options:
                option.declare(group)

    def reading(self, parsed: Namespace) -> dict[str, Any]:
        return given(self._reading, parsed, self._parser)

    def network(self, sources: Sequence[str], parsed: Namespace) -> Network:
        reading = self.reading(parsed)
        selecting = given(self._selecting, parsed, self._parser)
        rule = given([self._rule], parsed, self._parser)
        source = sources[0] if len(sources) == 1 else list(sources)
        network = tiewise.read(source, **reading).select(**selecting)
        return network.undirected(rule["undirected"]) if rule else network
