"""Large factors and inverses go a panel at a time, so that Ctrl-C and `max_time` are seen."""

import sys

import numpy as np
import pytest

import tiewise as tw
from tiewise.dyadic.likelihood import cholesky
from tiewise.running import OutOfTime, Run


@pytest.fixture
def small_panels(monkeypatch):
    monkeypatch.setattr(cholesky, "_AT_ONCE", 0)
    monkeypatch.setattr(cholesky, "_PANEL", 16)


@pytest.mark.parametrize("order", [5, 48, 70])
def test_panels_give_the_factor_and_the_inverse_with_a_check_before_each(small_panels, order):
    rows = np.random.default_rng(0).normal(size=(2 * order, order))
    matrix, checks = rows.T @ rows, []
    root = cholesky.cholesky_by_panels(np.asfortranarray(np.tril(matrix)), lambda: checks.append(1))
    assert root == pytest.approx(np.linalg.cholesky(matrix))
    assert cholesky.inverse_by_panels(root, lambda: checks.append(1)) == pytest.approx(np.linalg.inv(matrix))
    assert len(checks) == 2 * np.ceil(order / 16)
    with pytest.raises(np.linalg.LinAlgError):
        cholesky.cholesky_by_panels(np.diag([*[1.0] * order, -1]), lambda: None)


@pytest.mark.parametrize("fitted", [tw.p1, lambda net, **more: tw.p2(net, method="laplace", **more)])
@pytest.mark.parametrize("stage", ["cholesky_by_panels", "inverse_by_panels"])
def test_time_can_run_out_inside_a_factor_or_an_inverse(small_panels, monkeypatch, fitted, stage):
    check = Run.check

    def late(run):
        if sys._getframe(1).f_code.co_name == stage:
            raise OutOfTime
        check(run)

    monkeypatch.setattr(Run, "check", late)
    with pytest.raises(tw.ConvergenceError, match="max_time"):
        fitted(tw.example("lazega").select(relation="advice"), max_time=600)
