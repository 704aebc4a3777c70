"""The benchmarks leave out no command."""

import shlex

from benchmarks.every_command import lines
from tiewise.cli.commands import COMMANDS


def test_every_command_is_timed():
    assert {shlex.split(line)[0] for line in lines(1)} == set(COMMANDS)
