"""Computed covariates, the command's simulations, and what a failed fit says."""

import io

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.actor_oriented.model import model_of
from tiewise.cli import main


@pytest.fixture(scope="module")
def pupils():
    network = tw.example("simulated_pupils").select(waves=[1, 2])
    return network.with_attribute("age", np.where(np.arange(60) % 9, 10.0 + np.arange(60) % 7, np.nan))


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("log(age)", np.log),
        ("age > 12", lambda age: np.where(np.isnan(age), np.nan, age > 12)),
        ("age", lambda age: age),
    ],
)
def test_a_computed_covariate_is_the_attribute_made_by_hand(pupils, expression, values):
    def statistics(network, attr):
        ties = f"simX({attr}) + creation(egoX({attr}):recip) + RateX(attr={attr})"
        return tw.saom_statistics(network, ties, behaviour={"drinking": f"avXAlt({attr})"})

    by_hand = statistics(pupils.with_attribute("v", values(pupils.attribute("age").values[0])), '"v"')
    computed = statistics(pupils, f"~{expression}")
    np.testing.assert_allclose(computed, by_hand)
    assert f"simX.{expression.replace(' ', '')}" in computed.index


def test_a_selection_table_does_not_hold_a_function_of_its_attribute_still(pupils):
    fit = tw.saom(pupils, 'density + altX("age") + egoX(~age > 12)', precision=0.3, seed=1, n_jobs=1)
    assert tw.selection_table(fit, attribute="age>12").table["ego"].tolist() == [0, 0, 1, 1]
    with pytest.raises(tw.TiewiseError, match="also has age>12"):
        tw.selection_table(fit, attribute="age")


@pytest.mark.parametrize(
    ("ties", "behaviour", "message"),
    [
        ("altX(~drinking > 2)", "linear", "'drinking' changes during a period"),
        ("altX(~log(age - 10))", "linear", "is infinite for"),
        ("altX(~1 + 2)", "linear", "reads no attribute"),
        ("density", "endow(linear)", "for ties only"),
        ("outdegree", "linear", "Write density"),
        ("density + rate", "linear", "basic rate already"),
    ],
)
def test_a_formula_that_cannot_be_meant_is_explained(pupils, ties, behaviour, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.saom_statistics(pupils, ties, behaviour={"drinking": behaviour})


def test_the_command_simulates_the_behaviour_with_the_ties(pupils, tmp_path, capsys):
    fit = tw.saom(pupils, "density", behaviour={"drinking": "linear"}, precision=0.3, seed=1, n_jobs=1)
    fit.save(tmp_path / "fit.tiewise")
    assert main(["simulate", str(tmp_path / "fit.tiewise"), "-n", "2", "--seed", "3"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    for number, draw in enumerate(fit.simulate(2, seed=3), 1):
        own = table[table["simulation"] == number]
        assert own["source"].count() == len(draw.ties)
        assert own["drinking"].dropna().tolist() == draw.attribute("drinking").values.ravel().tolist()


def test_the_effect_with_no_finite_estimate_is_named_and_not_those_that_follow_it():
    """The researchers made more of their heavily used ties than their opportunities can explain."""
    eies = tw.example("eies").select(min_value=3)
    with pytest.raises(tw.ConvergenceError, match=r"ran off, and X\.messages furthest"):
        tw.saom(eies, 'density + recip + X("messages") + egoX(~discipline == 1)', seed=1, n_jobs=1)


def test_a_runaway_names_only_the_models_own_effects(pupils):
    simulator = model_of(pupils, {"formula": "outRate + density + inPop"}).simulator
    with pytest.raises(
        tw.DegeneracyError, match=r"Try inPopSqrt in place of inPop; or the model without outRate\.$"
    ):
        simulator.last_state(0, np.array([1.0, 1.0, 0.0, 1.0]), np.random.default_rng(1))
