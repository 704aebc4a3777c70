"""Fixed degrees, alone and with other constraints, against the list of every network."""

from dataclasses import replace

import numpy as np
import pytest

import tiewise as tw
from tests.engine.test_sampler import assert_moments, chain_for
from tests.pstar.constraints.spaces import Space, assert_reaches_all, both, given, keeps, two_modes, within
from tests.pstar.test_enumeration import (
    assert_draws,
    assert_fit,
    assert_likelihood,
    by_couple,
    fit_of,
    states_of,
)
from tests.pstar.tiny import DIRECTED, PANEL, SILENT, UNDIRECTED, ZEROS, study
from tiewise.running import Run

NEAR = 'edgecov("near")'
SIX = study("01 02 03 12 14 25 34 45", actors=6, directed=False)
TWO = two_modes("03 04 13 15 16 24 25", 7, first=3)
FIRST, SECOND = slice(3), slice(3, None)
# Only one cycle of eight pairs is free, so no swap of two ties is possible.
RING = given(study("01 23 45 67 13", actors=8, directed=False), ring="01 12 23 34 45 56 67 07")
SPACES = {
    "undirected": Space(SIX, f"triangle + {NEAR}", "degrees", allows=keeps([0])),
    "directed": Space(DIRECTED, NEAR, "degrees", allows=keeps([0, 1])),
    "three-cycle": Space(study("01 12 20", actors=3), NEAR, "nodedegrees", allows=keeps([0, 1])),
    "in and out": Space(DIRECTED, NEAR, "idegrees + odegrees + bd(maxin=2)", allows=keeps([0, 1])),
    "zeros": Space(replace(SIX, impossible=[(0, 0, 4), (0, 2, 3)]), "triangle", "degrees", allows=keeps([0])),
    "long cycle": Space(
        RING,
        'absdiff("age")',
        'degrees + fixallbut("ring")',
        free=lambda i, j: j - i in (1, 7),
        allows=keeps([0]),
    ),
    "blocks": Space(
        given(SIX, side=[0, 0, 1, 1, 1, 1]),
        "triangle",
        'degrees + blocks("side", levels2=1)',
        free=lambda i, j: j > 1,
        allows=keeps([0]),
    ),
    "groups": Space(
        study("01 02 23 45 56 67", actors=8, directed=False, group=np.arange(8) // 4),
        'absdiff("age")',
        "degrees",
        allows=keeps([0]),
    ),
    "waves": Space(
        study("01 23", "01 02 13", "01 23", directed=False),
        f"memory() + {NEAR[:-1]}, lag=0)",
        "degrees",
        allows=keeps([0]),
    ),
    "in": Space(DIRECTED, "mutual + ttriple", "idegrees", allows=keeps([0])),
    "in and zeros": Space(ZEROS, "mutual + ttriple", "idegrees + edges", allows=keeps([0])),
    "in and its own bound": Space(DIRECTED, "mutual + ttriple", "idegrees + bd(maxin=2)", allows=keeps([0])),
    "in and maxout": Space(
        DIRECTED, "mutual + ttriple", "idegrees + bd(maxout=2)", allows=both(keeps([0]), within(1, 0, 2))
    ),
    "out and both bounds": Space(
        ZEROS, "mutual", "odegrees + bd(minin=1, maxin=2)", allows=both(keeps([1]), within(0, 1, 2))
    ),
    "out at the limit": Space(
        study("01 12 23 30"), "mutual", "odegrees + bd(maxin=1)", allows=both(keeps([1]), within(0, 0, 1))
    ),
    "first mode": Space(TWO, NEAR, "b1degrees", allows=keeps([0], FIRST)),
    "second mode": Space(TWO, NEAR, "b2degrees", allows=keeps([0], SECOND)),
    "both modes": Space(TWO, NEAR, "b1degrees + b2degrees", allows=keeps([0])),
    "first mode and bounds": Space(
        TWO, NEAR, "b1degrees + bd(minout=1, maxout=3)", allows=both(keeps([0], FIRST), within(0, 1, 3))
    ),
    "second mode and bounds": Space(
        TWO, NEAR, "b2degrees + bd(maxout=3)", allows=both(keeps([0], SECOND), within(0, 0, 3))
    ),
    "two modes and bounds": Space(TWO, "edges + kstar(2)", "bd(minout=1, maxout=3)", allows=within(0, 1, 3)),
}


@pytest.mark.parametrize("name", SPACES)
def test_the_chains_reach_every_network_as_often_as_they_should(name):
    exact = SPACES[name]
    assert len(exact.states) > 1
    assert_reaches_all(exact)
    coefficients = [0.6, -0.4][: exact.statistics.shape[1]]
    assert_moments(chain_for(exact, coefficients), exact, exact.probabilities(coefficients))


@pytest.mark.parametrize("formula", ["memory", "Form(~mutual)"])
@pytest.mark.parametrize(
    ("constraints", "allows"),
    [
        ("degrees", keeps([0, 1])),
        ("idegrees", keeps([0])),
        ("odegrees", keeps([1])),
        ("idegrees + bd(maxout=2)", both(keeps([0]), within(1, 0, 2))),
        ("bd(minout=1, maxout=2)", within(1, 1, 2)),
    ],
)
def test_the_chains_need_no_term_that_reads_the_modelled_wave_alone(formula, constraints, allows):
    exact = Space(study("01 10 12 32", "01 02 12 23 30 31"), formula, constraints, allows=allows)
    assert np.ptp(exact.statistics) > 0
    assert_moments(chain_for(exact, [0.6]), exact, exact.probabilities([0.6]))


@pytest.mark.parametrize(
    "name", ["undirected", "directed", "in", "in and maxout", "first mode", "second mode"]
)
def test_fits_draws_predictions_and_likelihoods(name):
    exact = SPACES[name]
    fit = fit_of(exact, precision=0.02)
    assert_fit(fit, exact)
    probabilities = exact.probabilities(fit.table["estimate"])
    assert_draws(states_of(fit.simulate(100, seed=1), exact), exact, probabilities)
    assert by_couple(fit.predict(seed=1), exact) == pytest.approx(
        probabilities @ exact.states, abs=4.5 * 0.5 / 1000**0.5
    )
    if name in ("undirected", "directed", "in and maxout"):
        with pytest.raises(tw.TiewiseError, match="no log-likelihood"):
            _ = fit.log_likelihood
    else:
        assert_likelihood(fit, exact)


def test_the_chain_moves_when_one_more_tie_would_fill_its_lists():
    cells = [f"{i}{j}" for i in range(8) for j in range(8) if 0 < (j - i) % 8 < 5]
    chains = chain_for(Space(study(" ".join(cells[1:]), actors=8), "mutual", "degrees"), [0.0])
    graph = chains.samplers[0].tracked.graph
    assert graph.tie_count[0] + 1 == graph.list_room
    with Run("Sampling", n_jobs=1) as run:
        assert np.ptp(chains.draw(100, 20, run)) > 0


def test_terms_that_the_degrees_hold_constant_are_undetermined():
    exact = SPACES["undirected"]
    constant = 'edges + kstar(2) + nodecov("age") + isolates + degree(5)'
    fit = fit_of(replace(exact, formula=f"{exact.formula} + {constant}"))
    assert fit.table["estimate"].iloc[2:].isna().all()
    assert "The data say nothing about edges" in str(fit.summary())
    values, errors = exact.maximum()
    assert fit.table["estimate"].iloc[:2].tolist() == pytest.approx(values, abs=0.25 * errors.min())


@pytest.mark.parametrize(
    ("data", "constraints", "options", "message"),
    [
        (UNDIRECTED, "idegrees", {}, "needs directed ties. Use degrees"),
        (TWO, "odegrees", {}, "Use b1degrees, b2degrees"),
        (DIRECTED, "b1degrees", {}, "needs a network of two modes"),
        (DIRECTED, "degrees(2)", {}, "takes no arguments"),
        (DIRECTED, "degrees + nodedegrees", {}, "given twice"),
        (study("01 12 23 30"), "idegrees + bd(minout=1, maxout=1)", {}, 'write constraints="degrees"'),
        (SILENT, "degrees", {}, "would be unknown"),
        (DIRECTED, "degrees", {"method": "mple"}, "Pseudolikelihood is not defined"),
        (
            given(study("01 23 45", actors=12), few="12 34 56 67 78 89"),
            'degrees + fixallbut("few")',
            {},
            "too few",
        ),
    ],
)
def test_what_is_refused(data, constraints, options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.ergm(data.network(), NEAR, constraints=constraints, **options)


def test_what_needs_single_ties_is_refused():
    fit = tw.tergm(PANEL.network(), "mutual + memory()", constraints="idegrees", seed=1)
    for call in (lambda: fit.predict(given="rest"), fit.marginal_effects, lambda: tw.log_odds(fit)):
        with pytest.raises(tw.TiewiseError, match="take the place of another"):
            call()
    with pytest.raises(tw.TiewiseError, match="no fixed number of ties"):
        fit.forecast()
