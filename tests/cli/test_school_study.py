"""The manual's first study: from the raw export to a table, a figure and a report, in one command."""

import re
import shlex
from pathlib import Path

import numpy as np

import tiewise as tw
from tiewise.cli import main
from tools.simulated_schools import FORM, PERSIST

PAGE = (Path(__file__).parents[2] / "docs" / "index.md").read_text("utf-8")
COMMAND = shlex.split(re.search(r"\$ tiewise (tergm example:simulated.*)", PAGE.replace("\\\n", " "))[1])


def without(flag):
    at = COMMAND.index(flag)
    return COMMAND[:at] + COMMAND[at + 2 :]


def test_one_command_finds_the_true_coefficients(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for flag in ("--lag", "--imputations"):
        assert main(without(flag)) != 0
        assert flag in capsys.readouterr().err
    assert main([*COMMAND, "--actors", 'school != "S6"', "--seed", "1", "--n-jobs", "1"]) == 0
    assert all((tmp_path / name).stat().st_size for name in ("table.docx", "gof.pdf"))
    assert "Simulated data" in (tmp_path / "schools.html").read_text("utf-8")
    fit = tw.load("schools.tiewise")
    assert len(fit.network.group_names) == 5
    errors = (fit.table["estimate"] - [*FORM.values(), *PERSIST.values()]) / fit.table["std_error"]
    assert np.abs(errors).max() < 3
