"""What the tests of tables, plots and pages share."""

import os
import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.model.estimate import Estimate

AWKWARD = ["<b>&_%", "=1+1", "$x^2$ {#~\\", "[a]|*b*", '"q" --', "</svg><script>alert(1)</script>", "Zoë ≥ ∞"]


def estimate_of(values, errors=None, **fields):
    """An estimate with independent coefficients, from a dict of values by name."""
    errors = np.ones(len(values)) if errors is None else np.array(errors, float)
    defaults = {
        "names": tuple(values),
        "labels": tuple(f"meaning of {name}" for name in values),
        "values": np.array(list(values.values()), float),
        "covariance": np.diag(errors**2),
        "mc_error": np.zeros(len(values)),
        "method": "exact",
        "description": "exact maximum likelihood",
    }
    return Estimate(**defaults | fields)


def program(name):
    """The path of a program that a test needs. Without it the test is skipped, except in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def latex_faults(results, folder):
    """The errors, and the tables that are too wide, when LaTeX sets these results in a plain article."""
    tables = "\n".join(result.render("latex") for result in results)
    paper = rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    (folder / "paper.tex").write_text(paper, "utf-8")
    command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert (folder / "paper.pdf").exists(), done.stdout
    return [line for line in done.stdout.splitlines() if line.startswith(("!", "Overfull"))]


def eies():
    return tw.example("eies").select(min_value=3)


def awkward_network():
    """Two waves whose ids, attribute and levels would break any format that forgot to escape them."""
    random = np.random.default_rng(0)
    ids = [*AWKWARD, *map(str, range(21))]
    nodes = pd.DataFrame({"id": ids, "<b>&_%": AWKWARD * 4})
    waves = [(random.random((28, 28)) < 0.3) & ~np.eye(28, dtype=bool) for _ in range(2)]
    return tw.read([pd.DataFrame(wave.astype(int), ids, ids) for wave in waves], nodes=nodes, directed=True)


@cache
def classes(groups, waves):
    """Classes c1, c2, … of unequal sizes, with a non-respondent, and a changing attribute with blanks."""
    random, ties, nodes = np.random.default_rng(0), [], []
    for group in range(1, groups + 1):
        size = random.integers(16, 28)
        ids, sex = [f"{group}-{k}" for k in range(size)], random.choice(["boy", "girl"], size)
        columns = {"id": ids, "class": f"c{group}", "sex": sex, "age": random.normal(13, 0.6, size)}
        tie = np.zeros((size, size), bool)
        for wave in range(1, waves + 1):
            log_odds = -3.2 + 1.6 * (sex[:, None] == sex) + 2 * tie + tie.T
            tie = (random.logistic(size=tie.shape) < log_odds) & ~np.eye(size, dtype=bool)
            silent = int(wave == waves > 1)
            ties += [(ids[i], ids[j], wave, 1) for i, j in zip(*tie.nonzero(), strict=True) if i >= silent]
            ties += [(ids[0], other, wave, "NA") for other in ids[1:] if silent]
            columns[f"smokes_{wave}" if waves > 1 else "smokes"] = random.choice([1, 2, 3, np.nan], size)
        nodes.append(pd.DataFrame(columns))
    frame = pd.DataFrame(ties, columns=["source", "target", "wave", "value"])
    return tw.read(frame, nodes=pd.concat(nodes), groups="class", directed=True)


_RECIPES = {
    "exact": lambda: tw.tergm(eies(), "dyadic()", seed=1),
    "infinite": lambda: tw.tergm(eies(), "dyadic(constant_tie=FALSE)", seed=1),
    "pseudo": lambda: tw.tergm(eies(), "markov()", method="mple", seed=1),
    "simulated": lambda: tw.tergm(eies(), "dyadic() + gwesp(0.5)", seed=1),
    "awkward": lambda: tw.tergm(awkward_network(), 'bernoulli() + nodeofactor("<b>&_%")', seed=1),
    "p1": lambda: tw.p1(eies().select(waves=[2]), seed=1),
    "j2": lambda: tw.j2(eies().select(waves=[2]), density='nodematch("discipline")', seed=1),
    "laplace": lambda: tw.p2(eies().select(waves=[2]), method="laplace", seed=1),
}
KINDS = list(_RECIPES)


@cache
def fit_of(kind):
    """A fit for each estimator and family, made once."""
    return _RECIPES[kind]()
