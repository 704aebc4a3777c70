"""The questions after a fit give the library's answers in the command."""

import json

import pytest

import tiewise as tw
from tests.fits import eies
from tiewise.cli import main

FORMULA = 'edges + memory + mutual + nodematch("discipline")'


def test_each_command_gives_the_librarys_numbers(tmp_path, capsys):
    fit, saved = tw.tergm(eies(), FORMULA), str(tmp_path / "fit.tiewise")
    fit.save(saved)

    def table(*words):
        assert main([*words, "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)["table"]

    assert repr(fit.test(["mutual", "node*"]).p_value) in str(table("test", saved, "mutual,node*"))
    expected = tw.probabilities(fit, {"discipline": [1, 2]})["probability"].tolist()
    assert [row["probability"] for row in table("probabilities", saved, "discipline=1,2")] == expected
    found = table("suggest", saved, "-n", "100", "--seed", "1")
    assert [row["term"] for row in found] == fit.suggest(n=100, seed=1)["term"].tolist()
    plan = ["--coefficients=-1,2,0.5,0", "--n-groups", "2", "-n", "10", "--seed", "1", "--n-jobs", "1"]
    found = table("power", "example:eies", FORMULA, "--min-value", "3", *plan)
    expected = tw.power(eies(), FORMULA, [-1, 2, 0.5, 0], n_groups=2, n=10, seed=1, n_jobs=1)
    assert found["mutual"]["std_error"] == pytest.approx(expected["std_error"]["mutual"])


def test_a_poor_goodness_of_fit_points_at_suggest():
    net = eies().select(waves=1)
    assert "fit.suggest()" in str(tw.ergm(net, "edges").gof(30, statistics=["triads"], seed=1))
    assert "suggest" not in str(tw.p1(net, actor_effects=False).gof(30, statistics=["triads"], seed=1))
