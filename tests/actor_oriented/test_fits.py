"""Fits against RSiena's and a closed form, and what is refused."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from studies.calibration.actor_oriented import BEHAVIOUR, FORMULA, draw
from tests.actor_oriented.panels import agreement, options_of, panel_of, random_study
from tests.support import needs_shared, reference
from tiewise.actor_oriented.estimation import solver
from tiewise.actor_oriented.model import model_of

_QUICK = [
    "s50_network",
    "s50_alcohol_avSim",
    "vandebunt",
    "s50_undirected_forcing",
    "s50_undirected_confirmation",
]


@pytest.fixture(scope="module")
def pupils():
    return tw.example("simulated_pupils").select(waves=[1, 2])


@needs_shared
@pytest.mark.parametrize("name", _QUICK)
def test_a_fit_with_no_start_is_rsienas(name):
    case = next(each for each in reference("actor_oriented") if each["name"] == name)
    fit = tw.saom(panel_of(case), **options_of(case), seed=1, n_jobs=1)
    assert max(agreement(fit, case)) < 1
    assert fit.estimate.arrays["overall_ratio"] < 0.25
    assert abs(fit.estimate.arrays["t_ratios"]).max() < 0.1


def test_a_binary_behaviour_alone_has_its_closed_form(pupils):
    """It is a chain of two states, whose two probabilities of change the two moments fix."""
    before = np.arange(60) < 30
    after = before ^ np.isin(np.arange(60), [*range(5), *range(30, 40)])
    network = pupils.with_attribute("z", 1.0 * np.array([before, after]))
    fit = tw.saom(network, "density", behaviour={"z": "linear"}, precision=0.02, seed=1, n_jobs=1)

    def solved(down, up):
        share = up / (up + down)
        rise, fall = share, 1 - share  # logistic(θ) and logistic(-θ), per opportunity
        return np.array([-np.log(1 - up - down) / (rise + fall), np.log(rise / fall)])

    changes = np.array([5, 10]) / 30
    slopes = np.array([(solved(*(changes + 1e-6 * unit)) - solved(*changes)) / 1e-6 for unit in np.eye(2)])
    errors = np.sqrt((changes * (1 - changes) / 30) @ slopes**2)
    table = fit.table.loc[["z~rate.1", "z~linear"]]
    assert np.all(abs(table["estimate"] - solved(*changes)) < 4 * table["mc_error"])
    assert np.all(table["mc_error"] <= 0.02 * table["std_error"])
    assert list(table["std_error"]) == pytest.approx(errors, rel=0.15)
    assert np.isnan(table["p_value"].iloc[0])


def test_a_seed_gives_one_fit_on_any_threads_and_it_can_be_saved(pupils, tmp_path):
    model = {"formula": "density + recip + creation(recip)", "behaviour": {"drinking": "linear + quad"}}
    fit, threaded = (tw.saom(pupils, **model, seed=3, n_jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(fit.table, threaded.table, check_exact=True)
    fit.save(tmp_path / "fit.zip")
    loaded = tw.load(tmp_path / "fit.zip")
    assert str(loaded) == str(fit)
    assert "Overall maximum convergence ratio 0." in str(fit)
    ours, theirs = fit.simulate(seed=1)[0], loaded.simulate(seed=1)[0]
    assert ours.ties.equals(theirs.ties)
    assert ours.nodes.equals(theirs.nodes)
    assert not ours.nodes.equals(pupils.nodes)


def test_a_covariates_units_do_not_matter(pupils):
    scaled = pupils.with_attribute("sex", pupils.attribute("sex").values * 1e-6 + 3)
    plain, small = (
        tw.saom(each, 'density + recip + altX("sex")', seed=1, n_jobs=1).table for each in (pupils, scaled)
    )
    assert small["estimate"].iloc[-1] * 1e-6 == pytest.approx(plain["estimate"].iloc[-1], abs=0.03)
    assert small["std_error"].iloc[-1] * 1e-6 == pytest.approx(plain["std_error"].iloc[-1], rel=0.25)


def test_draws_keep_absences_blanks_structure_and_the_limit():
    marks = {
        "absent": ((0, 0), (2, 1)),
        "missing": ((1, 2, 3), (1, 2, 4)),
        "impossible": tuple((w, 5, 6) for w in range(3)),
    }
    study = random_study(14, True, 5, 0.12, waves=3, **marks)
    ties = study.ties["ties"]
    ties[1:, 7:] = ties[0, 7:]
    ties[0, 0] = ties[0, :, 0] = ties[2, 1] = ties[2, :, 1] = ties[:, 5, 6] = ties[1, 2, 3:5] = 0
    ties[:, 8, 9] = 1
    network = study.network()
    fixed = network.tie_table[(network.tie_table.source == 8) & (network.tie_table.target == 9)]
    blank = study.attributes["z"] * 1.0
    blank[1, 4] = np.nan
    network = replace(network, fixed=fixed).with_attribute("z", blank)
    most = ties.sum(axis=2).max()
    for turnover in ("waves", "midway"):
        options = {"formula": "density", "behaviour": {"z": "linear"}, "turnover": turnover}
        model = model_of(network, options | {"constraints": f"bd(maxout={most})"})
        for given in ("simulated", "observed"):
            drawn = model.draw(np.tile([2.0, 1.0, 1.0, 0.0], (2, 1)), np.random.default_rng(1), given)
            last = drawn.to_matrix(wave=3)
            assert (last.loc["5", "6"], last.loc["8", "9"]) == (0, 1)
            assert drawn.allows(drawn.tie_table).all()
            assert last.sum(axis=1).max() == most
            assert np.isnan(drawn.to_matrix(wave=2).loc["2", "3"])
            assert np.isnan(drawn.attribute("z").values[1, 4])
            assert set(drawn.attribute("z").values[2]) <= {1, 2, 3, 4}


def test_groups_have_their_own_density_and_errors_between_them():
    network, truth = draw((18,) * 6, 2, {"density": -1.4}, 0, np.random.default_rng(1))
    fit = tw.saom(network, FORMULA, behaviour=BEHAVIOUR, seed=1, n_jobs=1)
    table, names = fit.table.loc[list(truth.coefficients)], [each.name for each in fit.model.panel.columns]
    assert np.all(abs(table["estimate"] - pd.Series(truth.coefficients)) < 4 * table["std_error"])
    assert fit.estimate.degrees_of_freedom[fit.table.index.get_loc("recip")] <= 5
    own = pd.DataFrame(fit.estimate.arrays["coefficients"], columns=names).nunique()
    assert list(own[own > 1].index) == ["rate", "density", "habit~rate", "habit~linear"]
    means = fit.group_effects.groupby("name")["estimate"].mean()
    assert list(means[table.index]) == pytest.approx(list(table["estimate"]))


def test_few_groups_are_described_and_a_still_period_has_a_rate_of_zero():
    network, _ = draw((20, 20), 2, {"density": -1.4}, 0, np.random.default_rng(2))
    habit = network.attribute("habit").values
    network = network.with_attribute("habit", np.where(network.group == 1, habit[0], habit))
    fit = tw.saom(network, "density + recip", behaviour={"habit": "linear"}, seed=1, n_jobs=1)
    assert fit.table.loc["habit~rate.c1.1", "estimate"] == 0
    assert "about these groups only" in " ".join(fit.estimate.notes)
    densities = fit.group_effects.query("name == 'density'")["estimate"]
    assert list(densities) == pytest.approx(list(fit.estimate.arrays["coefficients"][:, 1]))
    assert fit.table.loc["density", "estimate"] == pytest.approx(densities.mean())
    with pytest.raises(tw.DataError, match=r"cannot tell egoX\.school from each group's own density"):
        tw.saom(network.with_attribute("school", network.group), 'density + egoX("school")', seed=1)


def _within_sexes(network):
    sex, waves = network.attribute("sex").values[0], map(network.tie_couples, range(2))
    return network.with_ties(
        {(wave, 0): ties[sex[ties.source] == sex[ties.target]] for wave, ties in enumerate(waves)}
    )


def _without_mutual_ties(network):
    ties = network.tie_couples(1)
    return network.with_ties({(1, 0): ties - ties.reversed()})


@pytest.mark.parametrize(
    ("change", "formula", "options", "message"),
    [
        (
            None,
            'density + egoX("sex") + altX("sex") + diffX("sex")',
            {},
            r"tell egoX.sex, altX.sex and diffX.sex apart",
        ),
        (
            lambda own: own.with_attribute("sex", np.ones(60)),
            'density + altX("sex")',
            {},
            "cannot identify altX.sex",
        ),
        (_without_mutual_ties, "density + recip", {}, "cannot identify recip.*minus infinity"),
        (lambda own: own.with_ties({(1, 0): own.tie_couples(0)}), "density", {}, "No tie changed"),
        (
            lambda own: own.with_attribute("z", np.array([np.full(60, np.nan), np.arange(60) % 2])),
            "density",
            {"behaviour": {"z": "linear"}},
            "Nobody's z can be compared between waves 1 and 2",
        ),
        (
            _within_sexes,
            'density + recip + sameX("sex")',
            {},
            "cannot identify density and sameX.sex.*infinite",
        ),
        (lambda own: own.select(waves=1), "density", {}, "two waves or more"),
        (lambda own: own.undirected(), "density", {}, 'pairing="confirmation"'),
        (
            lambda own: own.undirected(),
            "density + recip",
            {"pairing": "forcing"},
            "recip needs directed ties",
        ),
        (None, "edges", {}, "here write density"),
        (None, "density + gwespFF(69)", {}, "69 is 0.69 here"),
        (None, "density + avAlt", {}, "effect on a behaviour"),
        (None, "density + transTrip:recip", {}, "use transRecTrip"),
        (None, "density + density", {}, "density twice"),
        (None, "density", {"behaviour": {"sex": "linear"}}, "a value at each wave"),
        (None, "density", {"behaviour": "drinking"}, "a formula"),
        (None, "density", {"constraints": "bd(maxout=2)"}, "sent more ties"),
        (None, "density", {"start": {"densty": 1}}, "Did you mean 'density'"),
        (None, "density", {"max_time": 1e-9}, "max_time"),
    ],
)
def test_what_cannot_be_fitted_is_named(pupils, change, formula, options, message):
    with pytest.raises(tw.TiewiseError, match=message):
        tw.saom(change(pupils) if change else pupils, formula, **options, seed=1, n_jobs=1)


def test_an_unconverged_fit_is_not_returned(pupils, monkeypatch):
    monkeypatch.setattr(solver, "MOST_OVERALL_RATIO", 0)
    monkeypatch.setattr(solver, "_REFINEMENTS", 4)
    with pytest.raises(tw.ConvergenceError, match="did not converge") as refusal:
        tw.saom(pupils, "density", seed=1, n_jobs=1)
    assert list(refusal.value.reached) == ["rate.1", "density"]
