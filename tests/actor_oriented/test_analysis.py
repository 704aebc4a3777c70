"""What follows an actor-oriented fit, against closed forms, larger fits and sums worked by hand."""

import json
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

import tiewise as tw
from tests.dense import Study
from tiewise.actor_oriented.analysis.frequencies import tie_probabilities
from tiewise.actor_oriented.analysis.futures import Futures
from tiewise.actor_oriented.model import model_of
from tiewise.cli import main
from tiewise.model.estimate import Estimate
from tiewise.network import Couples

TIES = 'density + recip + transTies + sameX("sex") + simX("drinking")'
DRINKING = {"drinking": "linear + quad + avSim"}
QUICK = {"seed": 1, "n_jobs": 1, "precision": 0.2}


@cache
def pupils():
    return tw.example("simulated_pupils")


@cache
def fitted():
    return tw.saom(pupils(), TIES, behaviour=DRINKING, **QUICK)


def stated(network, formula, values, behaviour=None, **options):
    """A fit with these coefficients. Each effect has the error 0.1, which simulations ignore."""
    options |= {"formula": formula, "behaviour": behaviour}
    model = model_of(network, options)
    panel, names = model.panel, tuple(model.panel.rows)
    row = np.array([values.get(name, 2.0 if "rate" in name else 0.0) for name in names])
    parameters = row[panel.row_of]
    parameters[panel.is_rate] = np.log(parameters[panel.is_rate])
    arrays = {
        "coefficients": parameters[panel.slots],
        "parameter_covariance": np.zeros((panel.size, panel.size)),
        "free": np.ones(panel.size, bool),
    }
    estimate = Estimate(names, names, row, 0.01 * np.eye(len(row)), 0 * row, "moments", "", arrays=arrays)
    return tw.Fit("saom", options, model, estimate)


def drinking():
    return pupils().attribute("drinking").values


def mean_similarity():
    off = ~np.eye(60, dtype=bool)
    return np.mean([1 - abs(wave[:, None] - wave)[off] / 4 for wave in drinking()[:-1]])


def test_a_selection_table_is_the_objective_function_worked_by_hand():
    values = {"density": -2, "egoX.drinking": 0.2, "altSqX.drinking": -0.3, "simX.drinking": 1.5}
    values |= {"egoX.drinking:altX.drinking": 0.4, "simRecipX.drinking": 9, "sameX.sex": 9}
    formula = """density + egoX("drinking") + altSqX("drinking") + simX("drinking") + sameX("sex")
        + egoX("drinking"):altX("drinking") + simRecipX("drinking")"""
    found = tw.selection_table(stated(pupils(), formula, values, DRINKING))
    assert len(found.table) == 25
    for cell in found.table.itertuples():
        ego, alter = cell.ego - drinking().mean(), cell.alter - drinking().mean()
        parts = np.array([ego, alter**2, 1 - abs(ego - alter) / 4 - mean_similarity(), ego * alter])
        assert cell.estimate == pytest.approx(parts @ [0.2, -0.3, 1.5, 0.4])
        assert cell.std_error == pytest.approx(0.1 * np.linalg.norm(parts))
        assert cell.upper - cell.estimate == pytest.approx(1.959964 * cell.std_error)


def test_a_selection_table_takes_text_and_tells_new_ties_from_kept_ones():
    named = pupils().with_attribute("sex", np.where(pupils().nodes["sex"], "girl", "boy"))
    values = {"sameX.sex": 1, "creation.sameX.sex": 0.5, "endow.sameX.sex": 2}
    fit = stated(named, 'density + sameX("sex") + creation(sameX("sex")) + endow(sameX("sex"))', values)
    found = tw.selection_table(fit)
    cells = found.table.set_index(["tie", "ego", "alter"])["estimate"]
    assert cells["new"].tolist() == [1.5, 0, 0, 1.5]
    assert cells["kept", "girl", "girl"] == 3
    assert len(found.plot().axes) == 2
    assert "alter girl" in str(found)


@pytest.mark.parametrize("directed", [True, False])
def test_an_influence_table_is_the_objective_function_worked_by_hand(directed):
    network = pupils() if directed else pupils().undirected()
    values = {"linear": 0.3, "quad": -0.2, "avAlt": 0.7, "totSim": 1.1, "effFrom.sex": 9}
    behaviour = {"drinking": 'linear + quad + avAlt + totSim + effFrom("sex")'}
    found = tw.influence_table(
        stated(network, "density", {f"drinking~{name}": x for name, x in values.items()}, behaviour)
    )
    degrees = np.concatenate([network.to_matrix(wave=wave).sum(axis=1) for wave in (1, 2)])
    assert found.alters == round(degrees[degrees > 0].mean())
    for cell in found.table.itertuples():
        z, others = cell.ego - drinking().mean(), cell.alters - drinking().mean()
        similarity = found.alters * (1 - abs(z - others) / 4 - mean_similarity())
        assert cell.estimate == pytest.approx(0.3 * z - 0.2 * z**2 + 0.7 * z * others + 1.1 * similarity)


def three_actors():
    """With a covariate of pairs and one of actors, whose last values are unlike the earlier ones."""
    ties, w = np.zeros((2, 3, 3), int), np.zeros((2, 3, 3))
    ties[0, 0, 1] = ties[1, 1, 2] = ties[1, 2, 1] = w[0, 2, 0] = 1
    w[1, 0, 1] = 2
    return Study({"ties": ties}, True, {"v": np.array([[0.0, 1, 2], [4, 0, 1]])}, {"w": w})


def test_a_forecast_is_the_matrix_exponential_with_the_last_covariates_and_the_fitted_means():
    study, values = three_actors(), {"rate.1": 1.5, "density": -0.4, "recip": 0.9, "altX.v": 0.4, "X.w": 0.8}
    fit = stated(study.network(), 'density + recip + altX("v") + X("w")', values)
    gains = -0.4 + 0.4 * (study.attributes["v"][1] - 1) + 0.8 * (study.covariates["w"][1] - 1 / 6)
    pairs, states = [(i, j) for i in range(3) for j in range(3) if i != j], [*product((0, 1), repeat=6)]
    rates = np.zeros((64, 64))
    for number, state in enumerate(states):
        x = dict(zip(pairs, state, strict=True))
        weights = {(i, j): np.exp((gains[i, j] + 0.9 * x[j, i]) * (1 - 2 * x[i, j])) for i, j in pairs}
        for place, (i, j) in enumerate(pairs):
            total = 1 + sum(weight for pair, weight in weights.items() if pair[0] == i)
            rates[number, number ^ (32 >> place)] = 1.5 * weights[i, j] / total
    rates -= np.diag(rates.sum(axis=1))
    start = states.index(tuple(study.ties["ties"][1][pair] for pair in pairs))
    for steps in (1, 2):
        found = fit.model.forecast_probabilities(fit.estimate, steps, 0, Couples(*np.array(pairs).T), 400, 1)
        assert found == pytest.approx(expm(steps * rates)[start] @ states, abs=4 * 0.5 / 4000**0.5)


def test_each_future_has_coefficients_of_its_own():
    fit = fitted()
    certain = {**fit.estimate.arrays, "parameter_covariance": 0 * fit.estimate.arrays["parameter_covariance"]}
    variances = []
    for estimate in (fit.estimate, replace(fit.estimate, arrays=certain)):
        futures = Futures(fit.model.simulator, estimate).draws(1, 400, 1)
        changes = [len(last - first) + len(first - last) for (((first, _), (last, _)),) in futures]
        variances.append(np.var(changes))
    # The rate was estimated from one period, so its error about doubles the variance of the changes.
    assert 1.5 < variances[0] / variances[1] < 3


def test_a_probability_is_never_0_or_1_and_keeps_the_expected_number_of_ties():
    couples = Couples(np.array([2, 0, 0, 1]), np.array([0, 1, 2, 2]))
    always = couples[1:2]
    found = tie_probabilities(couples, always, [always | couples[3:]] + [always] * 49, 50)
    assert ((found > 0) & (found < 1)).all()
    assert found.argsort().tolist()[2:] == [3, 1]
    assert found.sum() == pytest.approx(1.02, abs=0.001)


def test_predictions_match_the_observed_number_of_ties():
    table = fitted().predict(seed=1)
    assert table["probability"].sum() == pytest.approx(195 + 239, abs=4)


def test_a_score_test_agrees_with_the_wald_test_of_the_larger_fit():
    smaller = fitted()
    found = smaller.suggest(terms=['effFrom("sex")', "inPopSqrt + recip"], n=1500, seed=1)
    behaviour = {"drinking": DRINKING["drinking"] + ' + effFrom("sex")'}
    larger = tw.saom(pupils(), TIES, behaviour=behaviour, **QUICK)
    ratio = larger.table.loc["drinking~effFrom.sex"].pipe(lambda row: row["estimate"] / row["std_error"])
    best = found.table.iloc[0]
    assert (best["term"], best["sign"]) == ('drinking~effFrom("sex")', "positive")
    assert best["statistic"] ** 0.5 == pytest.approx(ratio, abs=0.35)
    assert "holds them already: recip" in str(found)
    test = tw.compare([smaller, larger]).tests.iloc[0]
    assert (test["test"], test["statistic"]) == ("Wald chi-square", pytest.approx(ratio**2))


def test_the_missing_effect_is_suggested_first():
    fit = tw.saom(pupils().select(waves=[1, 2]), 'density + transTies + sameX("sex")', **QUICK)
    best = fit.suggest(seed=1).table.iloc[0]
    assert (best["term"], best["p_value"]) == ("recip", 0.001)


def test_the_test_of_constancy_agrees_with_the_wald_test_of_a_coefficient_for_each_period():
    marked = pupils().with_attribute("late", np.repeat([[0], [1], [1]], 60, axis=1))
    apart = 'density + recip + simX("drinking") + egoX("late"):simX("drinking")'
    wald = tw.saom(marked, apart, **QUICK).test("egoX*")
    fit = tw.saom(pupils(), 'density + recip + simX("drinking")', **QUICK)
    table = tw.constant_coefficients(fit)
    assert table["df"].tolist() == [3, 1, 1, 1]
    assert wald["statistic"] > 1
    assert table.loc["simX.drinking", "statistic"] ** 0.5 == pytest.approx(wald["statistic"] ** 0.5, abs=0.3)
    assert f"constant coefficients over waves: chi-square {table['statistic']['all']:.1f} on 3" in str(fit)


def incomplete():
    """Pupil 0 is silent at wave 1, 1 at wave 3, 2 leaves, and 3 joins. There are two classes."""
    group = np.arange(60) // 30
    ties = np.array([pupils().to_matrix(wave=wave) for wave in (1, 2, 3)], int) * (group[:, None] == group)
    z = drinking().copy()
    z[0, 0] = z[2, 1] = np.nan
    ties[0, 0] = ties[2, 1] = ties[2, 2] = ties[2, :, 2] = ties[0, 3] = ties[0, :, 3] = 0
    missing = [(wave, i, j) for wave, i in ((0, 0), (2, 1)) for j in range(4, 30)]
    study = Study(
        {"ties": ties}, True, {"z": z}, group=group, absent=((2, 2), (0, 3)), missing=tuple(missing)
    )
    return ties, stated(study.network(), "density + recip", {"density": -2, "recip": 2}, {"z": "linear"})


def test_goodness_of_fit_leaves_out_what_starts_from_a_guess():
    ties, fit = incomplete()
    found = fit.gof(20, statistics=["behaviour"], formula="edges", seed=1).table.set_index(["family", "wave"])
    guessed = ties[1, 0, 4:].sum() + ties[1, 3].sum() + ties[1, :, 3].sum()
    assert guessed > 0
    assert found["observed"]["formula"][2] == ties[1].sum() - guessed
    assert found["observed"]["behaviour"].groupby("wave", sort=False).sum().tolist() == [116, 58, 58]


def test_a_forecast_fills_in_the_silent_and_leaves_out_the_leavers():
    ties, fit = incomplete()
    found = fit.forecast(2, n=40, seed=1)
    named = set(found.ties["source"]) | set(found.ties["target"])
    assert "2" not in named | set(found.actors["actor"])
    assert "1" in set(found.ties["source"]) & set(found.actors["actor"])
    assert (found.ties["source"].astype(int) // 30 == found.ties["target"].astype(int) // 30).all()
    first = found.summary[found.summary["step"] == 1].set_index("statistic")["mean"]
    assert ties[2].sum() < first["kept"] + first["ended"] < ties[2].sum() + 10


def test_shares_are_of_what_each_effect_adds_however_it_is_centred():
    """simX and absDiffX give one model, with different densities. Influence is held at 0."""
    early, found = pupils().select(waves=[1, 2]), []
    for effect, value in (("simX", 2.0), ("absDiffX", -0.5)):
        values = {"rate.1": 4, "density": -2, "recip": 2, f"{effect}.drinking": value}
        formula = f'density + recip + altX("drinking") + {effect}("drinking")'
        fit = stated(early, formula, values, {"drinking": "linear + quad + avAlt"})
        # The same error in either form: that of absDiffX, which is not centred, moves the density too.
        distance = abs(drinking()[0, :, None] - drinking()[0]).mean() * (effect == "absDiffX")
        moves = {f"{effect}.drinking": value / 2, "density": -distance * value / 2}
        error = [moves.get(name, 0) for name in fit.estimate.names]
        fit.estimate.arrays["parameter_covariance"] += np.outer(error, error)
        shares = tw.autocorrelation_shares(fit, n=400, n_jobs=1, seed=len(found))
        assert (shares.selection, shares.influence) == ((f"{effect}.drinking",), ("drinking~avAlt",))
        table = shares.table
        assert table["share"].sum() == pytest.approx(1)
        assert abs(table["share"]["influence"]) < 4 * table["mc_error"]["influence"]
        assert table["share"]["selection"] > 8 * table["mc_error"]["selection"]
        # Selection's part is about proportional to its coefficient, which is known to a half.
        share = table["share"]["selection"]
        assert table["std_error"]["selection"] == pytest.approx(share * (1 - share) / 2, rel=0.4)
        found.append(table.loc["selection"])
    assert abs(found[0]["share"] - found[1]["share"]) < 4 * np.hypot(*(each["mc_error"] for each in found))
    x, z = early.to_matrix(wave=2).to_numpy(), drinking()[1] - drinking()[1].mean()
    assert shares.observed == pytest.approx(60 * (z @ x @ z) / x.sum() / (z @ z))
    assert len(shares.plot().axes[0].patches) == 3


def test_two_families_are_scored_on_the_same_pairs():
    early = pupils().select(waves=[1, 2])
    fits = [tw.tergm(early, "edges + memory"), stated(early, "density + recip", {"density": -2, "recip": 2})]
    together = tw.score(fits, pupils(), n=20, seed=1)
    assert together.summary.index.tolist() == ["tergm", "saom", "previous wave", "chance"]
    for fit in fits:
        alone = fit.score(pupils(), n=20, seed=1)
        assert together.summary.loc[fit.family].tolist() == alone.summary.loc["model"].tolist()
    assert len(together.plot().axes[0].lines) == 3
    with pytest.raises(tw.TiewiseError, match="do not end with the same wave"):
        tw.score([fits[0], fitted()], pupils())
    with pytest.raises(tw.TiewiseError, match="on a held-out wave"):
        tw.score(fits)


def test_power_draws_at_the_stated_coefficients():
    truth = {"rate": 3, "density": -1.5, "recip": 2, "sameX.sex": 0}
    small = pupils().select(actors=[str(k) for k in range(1, 26)])
    plan = {"family": "saom", "n": 10, "n_waves": 2, "n_jobs": 1, "seed": 1}
    table = tw.power(small, 'density + recip + sameX("sex")', truth, **plan).table
    assert table.index.tolist() == ["density", "recip", "sameX.sex"]
    # The median of ten estimates has about 0.4 of one's standard error.
    assert (abs(table["estimate"] - table["coefficient"]) < 1.5 * table["std_error"]).all()
    assert table["power"]["recip"] >= 0.9
    assert table["power"]["sameX.sex"] <= 0.3
    with pytest.raises(tw.TiewiseError, match=r"lacks rate\.1"):
        tw.power(small, "density", {"density": -1}, **plan)


def test_a_meta_analysis_of_separate_groups_leaves_out_their_rates():
    fits = tw.fit_groups(tw.saom, incomplete()[1].network, "density + recip", **QUICK)
    found = tw.meta(fits)
    assert found.table.index.tolist() == ["density", "recip"]
    own = [fit.table["estimate"]["recip"] for fit in fits.values()]
    assert min(own) <= found.table["estimate"]["recip"] <= max(own)


def test_a_saved_fit_gives_the_same_answers_in_the_command(tmp_path, capsys):
    fit, saved = fitted(), str(tmp_path / "fit.tiewise")
    fit.save(saved)

    def table(*words):
        assert main([*words, "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)["table"]

    found = pd.DataFrame(table("influence-table", saved, "--values", "1,5"))
    pd.testing.assert_frame_equal(found, tw.influence_table(fit, values=[1, 5]).table)
    found = pd.DataFrame(table("selection-table", saved, "--attribute", "sex"))
    pd.testing.assert_frame_equal(found, tw.selection_table(fit, attribute="sex").table)
    assert (
        table("constant-coefficients", saved)["all"]["p_value"]
        == tw.constant_coefficients(fit).p_value["all"]
    )
    assert tw.load(saved).forecast(n=5, seed=1).render() == fit.forecast(n=5, seed=1).render()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.marginal_effects(), "selection_table"),
        (lambda fit: fit.aic, "method of moments"),
        (lambda fit: fit.predict(given="rest"), "leave out given"),
        (lambda fit: tw.log_odds(fit), "selection_table"),
        (lambda fit: tw.probabilities(fit, "sex"), "no probabilities for kinds"),
        (lambda fit: fit.suggest(terms="sex~avAlt"), "not among the model's behaviours"),
        (lambda fit: fit.suggest(terms="mutual"), "here write recip"),
        (lambda fit: fit.suggest(terms="recip"), "No effect is left"),
        (lambda fit: tw.selection_table(fit, attribute="age"), "which are drinking and sex"),
        (lambda fit: tw.selection_table(fit, values=[1, 9]), "from 1 to 5"),
        (lambda fit: tw.influence_table(fit, behaviour="sex"), "which are drinking"),
        (lambda fit: tw.influence_table(stated(pupils(), "density", {})), "models no behaviour"),
        (
            lambda fit: tw.autocorrelation_shares(stated(pupils(), "density", {}, DRINKING)),
            "no effect of selection",
        ),
        (lambda fit: tw.selection_table(tw.tergm(pupils(), "edges + memory")), "for fits by saom"),
    ],
)
def test_what_cannot_be_answered_is_refused_with_a_reason(ask, message):
    with pytest.raises(tw.TiewiseError, match=message):
        ask(fitted())
