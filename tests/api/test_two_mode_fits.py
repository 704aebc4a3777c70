"""All that follows a two-mode fit works, or is refused with its reason."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tiewise as tw
from tiewise.network.resizing import with_sizes

PEOPLE, CLUBS = 48, 12
FORMULA = 'edges + b1factor("sex") + b2cov("fee") + gwb2degree(0.5)'
TEMPORAL = 'Form(~edges + b1factor("sex") + gwb1degree(0.5)) + Persist(~edges)'


def panel(**options):
    """Two towns and three waves. Women join more clubs, and fewer join the dear ones."""
    random = np.random.default_rng(1)
    sex, fee = np.resize(["f", "f", "m", "m"], PEOPLE), random.normal(size=CLUBS).round(1)
    ids = np.array([f"p{k}" for k in range(PEOPLE)] + [f"c{k}" for k in range(CLUBS)])
    nodes = pd.DataFrame(
        {"id": ids, "mode": np.repeat([1, 2], [PEOPLE, CLUBS]), "town": np.arange(len(ids)) % 2}
    )
    nodes["sex"], nodes["fee"] = [*sex, *[None] * CLUBS], [*[np.nan] * PEOPLE, *fee]
    together, tied, waves = np.arange(PEOPLE)[:, None] % 2 == np.arange(CLUBS) % 2, 0.25, []
    for wave in (1, 2, 3):
        tied = random.random(together.shape) < expit((sex == "f")[:, None] - fee - 2 + 2 * tied)
        person, club = np.nonzero(tied & together)
        waves.append(pd.DataFrame({"source": ids[person], "target": ids[PEOPLE + club], "wave": wave}))
    ties = pd.concat(waves).query("not (source == 'p0' and wave == 2)")
    return tw.read(ties, nodes=nodes, groups="town", missing={2: ["p0"]}, **options)


@pytest.fixture(scope="module")
def static():
    return tw.ergm(panel().select(waves=2), FORMULA, vary=False, seed=1, n_jobs=1)


@pytest.fixture(scope="module")
def temporal():
    return tw.tergm(panel().select(waves=[1, 2]), TEMPORAL, seed=1, n_jobs=1)


def assert_across(network):
    ties = network.tie_table
    assert len(ties) and (network.mode[ties.source] == 0).all() and (network.mode[ties.target] == 1).all()


def test_simulations_and_forecasts_join_the_modes(static, temporal):
    for fit in (static, temporal):
        for network in fit.simulate(3, seed=1):
            assert_across(network)
    ties = temporal.forecast(n=20, seed=1).ties
    assert set(ties["source"].str[0]) == {"p"} and set(ties["target"].str[0]) == {"c"}


def test_predictions_and_scores_cover_the_pairs_that_join_the_modes(static, temporal):
    assert len(static.predict(seed=1)) == PEOPLE * CLUBS // 2
    scores = temporal.score(panel(), n=20, seed=1)
    assert scores.couples == (PEOPLE - 1) * CLUBS // 2
    assert scores.summary.loc["model", "roc_auc"] > 0.6


def test_goodness_of_fit_counts_each_mode(static, temporal):
    table = static.gof(n=20, seed=1).table
    cells, towns = static.network.to_matrix(), np.arange(PEOPLE) % 2
    ties = cells.fillna(0).to_numpy(int)
    for mode, (own, town) in enumerate([(ties, towns), (ties.T, towns[:CLUBS])], 1):
        pairs = [
            pair for pair in itertools.combinations(range(len(own)), 2) if town[pair[0]] == town[pair[1]]
        ]
        # The person who did not answer has no known degree.
        expected = {
            "degree": own.sum(axis=1)[2 - mode :],
            "shared_partners": [own[a] @ own[b] for a, b in pairs],
        }
        for family, counts in expected.items():
            found = table.query(f"family == 'b{mode}{family}'")["observed"]
            assert np.trim_zeros(found.to_numpy(), "b").tolist() == np.bincount(counts).tolist()
    asked = temporal.gof(n=20, statistics=["degree", "transitions"], seed=1).table
    assert set(asked["family"]) == {"b1degree", "b2degree", "transitions"}
    assert asked.query("family == 'transitions'")["observed"].sum() == (PEOPLE - 1) * CLUBS // 2


def test_probabilities_and_marginal_effects_of_one_modes_attribute():
    network = panel().select(waves=1)
    fit = tw.ergm(network, 'edges + b1factor("sex")', vary=False)
    shares = network.to_matrix().sum(axis=1).groupby(network.nodes["sex"].to_numpy()[:PEOPLE]).mean() / (
        CLUBS / 2
    )
    table = tw.probabilities(fit, "sex").table
    assert table["kind"].tolist() == ["sex f", "sex m"]
    assert table["probability"].tolist() == pytest.approx(shares.tolist())
    assert fit.marginal_effects()["effect"].item() == pytest.approx(shares["m"] - shares["f"])


def test_probabilities_of_an_attribute_of_both_modes():
    network = panel().select(waves=1)
    network = network.with_attribute("kind", [*network.nodes["sex"][:PEOPLE], *np.repeat(["x", "y"], 6)])
    fit = tw.ergm(network, 'edges + b1factor("kind") + b2factor("kind")', vary=False)
    table, (base, man, y) = tw.probabilities(fit, "kind").table, fit.table["estimate"]
    assert table["kind"].tolist() == [f"kind {a} with {b}" for a in "fm" for b in "xy"]
    assert table["probability"].tolist() == pytest.approx(expit(base + np.array([0, y, man, man + y])))
    with pytest.raises(tw.TiewiseError, match="Nobody of mode 1"):
        tw.probabilities(fit, {"swapped": {"kind": ("x", "f")}})


def test_the_letters_of_a_situation_take_their_modes():
    fit = tw.ergm(tw.example("davis"), "edges + b1star(2) + b2star(2) + cycle(4)", method="mple")
    table, (edges, first, second, cycle) = (
        tw.log_odds(fit, ["i-l", "k-j", "i-l k-l k-j"]),
        fit.table["estimate"],
    )
    assert table["log_odds"].tolist() == pytest.approx(
        edges + np.array([first, second, first + second + cycle])
    )
    with pytest.raises(tw.TiewiseError, match="of one mode"):
        tw.log_odds(fit, "i-k k-j")


def test_suggestions_are_terms_of_two_modes():
    table = tw.ergm(panel().select(waves=1), "edges", vary=False).suggest(seed=1).table
    assert set(table.query("p_value < 0.05")["term"]) >= {'b1factor("sex")', 'b2cov("fee")'}
    assert {"gwb1degree(0.5)", "gwb2dsp(0.5)"} <= set(table["term"])


def test_a_planned_study_keeps_the_shares_of_the_modes():
    design = with_sizes(panel().select(waves=2), 3, 60)
    assert np.bincount(design.mode).tolist() == [3 * 48, 3 * 12]
    assert_across(design)
    power = tw.power(tw.example("davis"), "edges", [-0.6], n_actors=64, n=20, seed=1, n_jobs=1)
    assert power.table["std_error"].item() == pytest.approx(
        (36 * 28 * expit(0.6) * expit(-0.6)) ** -0.5, rel=0.05
    )


def test_only_the_blanks_of_the_attributes_own_mode_are_imputed():
    network = panel().select(waves=1)
    whole = tw.ergm(network, 'edges + b1factor("sex")', vary=False).table
    blank = network.with_attribute("sex", network.nodes.set_index("id")["sex"].iloc[4:])
    fit = tw.ergm(blank, 'edges + b1factor("sex")', vary=False, imputations=5, seed=1, n_jobs=1)
    assert fit.network.nodes["sex"].isna().sum() == CLUBS
    assert np.all(abs(fit.table["estimate"] - whole["estimate"]) < whole["std_error"])


def test_a_fit_is_saved_and_drawn(static, tmp_path):
    static.save(tmp_path / "a.fit")
    again = tw.load(tmp_path / "a.fit")
    assert again.network.mode.tolist() == static.network.mode.tolist()
    pd.testing.assert_frame_equal(again.table, static.table)
    legends = tw.draw(static.network, colour="sex", size="fee").legends
    words = [text.get_text() for legend in legends for text in legend.get_texts()]
    assert {"mode 1", "mode 2"} <= set(words) and "not known" not in words


@pytest.mark.parametrize(
    "call",
    [
        tw.p1,
        tw.j1,
        tw.p2,
        tw.j2,
        tw.b2,
        tw.ladder,
        lambda network: tw.ergm(network, "edges", actor_effects=True),
    ],
)
def test_models_of_one_set_of_actors_say_so(call):
    with pytest.raises(tw.DataError, match="these data have two modes"):
        call(tw.example("davis"))
