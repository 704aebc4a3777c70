"""Marginal effects against their definition, written out for each model on dense matrices."""

import numpy as np
import pytest
from scipy.special import expit

import tiewise as tw
from tests.dense import random_study
from tests.support import SHARED, needs_shared

SIZE = 22
GROUP = 1 * (np.arange(SIZE) > 12)
SILENT = [(2, 4, j) for j in range(13) if j != 4]
STUDY = random_study(5, SIZE, 3, group=GROUP, absent=[(2, 7)], missing=SILENT, density=0.35)
ONE_WAVE = random_study(6, SIZE)


class Pairs:
    """The variables of each modelled pair; with `observed`, of those whose dyad was observed."""

    def __init__(self, study, observed=True):
        couples = [each[1:] for each in study.couples()]
        unseen = {*study.missing, *((wave, j, i) for wave, i, j in study.missing)} if observed else ()
        wave, i, j = np.array([each for each in couples if each not in unseen]).T
        ties = study.ties["tie"]
        self.wave, self.i, self.j = wave, i, j
        self.values = {"time": wave + 1.0, "tie": ties[wave, i, j], "old": ties[wave - 1, i, j]}
        self.values |= {"back": ties[wave, j, i], "old_back": ties[wave - 1, j, i]}
        for name, values in study.attributes.items():
            self.values |= {f"{name}_i": values[wave, i], f"{name}_j": values[wave, j]}
        self.values["same"] = 1 * (self["sex_i"] == self["sex_j"])

    def __getitem__(self, name):
        return self.values[name]

    def chance(self, log_odds, theta, **moved):
        return expit(log_odds(theta, self.values | moved))

    def step(self, log_odds, name, low=0, high=1, among=slice(None)):
        return lambda theta: np.mean(
            (self.chance(log_odds, theta, **{name: high}) - self.chance(log_odds, theta, **{name: low}))[
                among
            ]
        )

    def slope(self, log_odds, name):
        step = self.step(log_odds, name, self[name] - 1e-4, self[name] + 1e-4)
        return lambda theta: step(theta) / 2e-4


def with_error(fit, effect):
    """An effect, and its standard error by a numerical delta method."""
    theta = fit.table["estimate"].to_numpy()
    gradient = np.array([effect(theta + d) - effect(theta - d) for d in 1e-4 * np.eye(len(theta))]) / 2e-4
    return [effect(theta), np.sqrt(gradient @ fit.covariance @ gradient)]


def check(fit, definitions):
    table = fit.marginal_effects()
    for name, effect in definitions.items():
        expected = with_error(fit, effect)
        assert table.loc[name, ["effect", "std_error"]].tolist() == pytest.approx(expected, rel=1e-4), name
    return table


@pytest.mark.parametrize(("operator", "sign"), [("Persist", 1), ("Diss", -1)])
def test_formation_and_persistence_each_have_their_own_pairs(operator, sign):
    fit = tw.tergm(STUDY.network(), f"Form(~edges + mutual) + {operator}(~edges + mutual)", vary=False)
    pairs = Pairs(STUDY)
    old = pairs["old"] == 1
    definitions = {
        "Form~mutual": pairs.step(lambda t, v: t[0] + t[1] * v["x"] + 0.0 * old, "x", among=~old),
        f"{operator}~mutual": pairs.step(lambda t, v: t[2] + t[3] * v["x"] + 0.0 * old, "x", among=old),
    }
    table = check(fit, definitions)
    assert list(table.index) == list(definitions)
    assert table["among"].tolist() == [
        f"{(~old).sum()} pairs without the tie before",
        f"{old.sum()} pairs with the tie before",
    ]
    assert ("the tie ends" in table["kind"].iloc[1]) == (sign < 0)


def test_labelled_configurations_are_averaged_where_the_tie_can_bear_the_label():
    fit = tw.tergm(STUDY.network(), 'edges + edges(ties="c") + mutual + mutual(ties="cc")', vary=False)
    pairs = Pairs(STUDY)
    pairs.values["kept_back"], old = pairs["back"] * pairs["old_back"], pairs["old"] == 1
    pairs.values["indicator"] = pairs["old"]

    def log_odds(t, v):
        return t[0] + t[1] * v["indicator"] + t[2] * v["back"] + t[3] * v["old"] * v["kept_back"]

    definitions = {
        "edges.c": pairs.step(log_odds, "indicator", among=old),
        "mutual": pairs.step(log_odds, "back"),
        "mutual.cc": pairs.step(log_odds, "kept_back", among=old),
    }
    check(fit, definitions)


def test_waves_groups_subgraphs_and_change():
    formula = (
        'Change(~edges + nodematch("sex")) + ByWave(~nodeocov("age")) + ByGroup(~nodeicov("age"))'
        ' + S(~mutual, ~sex == "f")'
    )
    pairs = Pairs(STUDY)
    women, flip = (pairs["sex_i"] == "f") & (pairs["sex_j"] == "f"), 1 - 2 * pairs["old"]

    def log_odds(t, v):
        ages = t[1 + pairs.wave] * v["age_i"] + t[4 + GROUP[pairs.i]] * v["age_j"]
        return flip * (t[0] + t[1] * v["same"]) + ages + t[6] * women * v["back"]

    def slope(name, among):
        step = pairs.step(log_odds, name, pairs[name] - 1e-4, pairs[name] + 1e-4, among)
        return lambda theta: step(theta) / 2e-4

    definitions = {
        "Change~nodematch.sex": pairs.step(lambda t, v: flip * log_odds(t, v), "same"),
        "wave3~nodeocov.age": slope("age_i", pairs.wave == 2),
        "group1~nodeicov.age": slope("age_j", GROUP[pairs.i] == 1),
        'S(sex=="f")~mutual': pairs.step(log_odds, "back", among=women),
    }
    among = check(tw.tergm(STUDY.network(), formula, vary=False), definitions).loc[list(definitions), "among"]
    words = ["", " at wave 3", " in group 1", ' of actors with sex=="f"']
    assert [text.partition("pairs")[2] for text in among] == words


def test_each_relation_has_its_own_pairs():
    study = random_study(2, 15, relations=("a", "b"))
    fit = tw.ergm(study.network(), 'Relation(~edges + mutual, "a") + Relation(~edges, "b")')
    table = check(fit, {"a~mutual": lambda t: expit(t[0] + t[1]) - expit(t[0])})
    assert table["among"].tolist() == ["210 pairs in a"]


def test_a_level_is_set_against_the_reference_one_end_at_a_time():
    pairs = Pairs(ONE_WAVE)

    def level(t, form):
        return t[0] * (form == 9) + t[1] * (form == 10) + np.zeros(len(pairs.i))

    def sender(t, v):
        return t[0] + level(t[1:], v["form_i"]) + t[3] * v["back"]

    def either(t, v):
        return sender(t, v) + level(t[1:], v["form_j"])

    fit = tw.ergm(ONE_WAVE.network(), 'edges + nodeofactor("form") + mutual', vary=False)
    check(fit, {f"nodeofactor.form.{form}": pairs.step(sender, "form_i", 8, form) for form in (9, 10)})
    ends = [pairs.step(either, end, 8, 10) for end in ("form_i", "form_j")]
    fit = tw.ergm(ONE_WAVE.network(), 'edges + nodefactor("form") + mutual', vary=False)
    check(fit, {"nodefactor.form.10": lambda t: (ends[0](t) + ends[1](t)) / 2})


def test_products_move_with_their_parts():
    formula = 'edges + mutual + mutual:timecov() + Form(~nodeicov("age") * nodematch("sex")) + memory'
    pairs = Pairs(STUDY)
    new = pairs["old"] == 0
    pairs.values["stable"] = 2 * pairs["old"] - 1

    def log_odds(t, v):
        formation = t[3] * v["age_j"] + t[4] * v["same"] + t[5] * v["age_j"] * v["same"]
        return t[0] + (t[1] + t[2] * v["time"]) * v["back"] + new * formation + t[6] * v["stable"]

    def age(same):
        step = pairs.step(
            lambda t, v: log_odds(t, v | same), "age_j", pairs["age_j"] - 1e-3, pairs["age_j"] + 1e-3, new
        )
        return lambda theta: step(theta) / 2e-3

    definitions = {
        "mutual": pairs.step(log_odds, "back"),
        "memory": pairs.step(log_odds, "stable", -1, 1),
        "Form~nodematch.sex": pairs.step(log_odds, "same", among=new),
        "Form~nodeicov.age": age({}),
        "Form~nodeicov.age:nodematch.sex": lambda t: age({"same": 1})(t) - age({"same": 0})(t),
    }
    check(tw.tergm(STUDY.network(), formula, vary=False), definitions)


def test_counts_of_other_ties_have_slopes():
    formula, couples = "edges + gwesp(0.5) + ttriple", ONE_WAVE.couples()
    changes = ONE_WAVE.changes(formula, couples)

    def slope(k):
        return lambda t: t[k] * np.mean(expit(changes @ t) * expit(-changes @ t))

    fit = tw.ergm(ONE_WAVE.network(), formula, method="mple", vary=False)
    assert set(check(fit, {fit.table.index[k]: slope(k) for k in (1, 2)})["kind"]) == {"slope"}


def test_an_actor_at_the_limit_is_not_at_risk_of_another_tie():
    pairs, sent = Pairs(ONE_WAVE), ONE_WAVE.ties["tie"][0].sum(axis=1)
    limit, room = f"bd(maxout={sent.max()})", sent[pairs.i] - pairs["tie"] < sent.max()
    fit = tw.ergm(
        ONE_WAVE.network(), 'edges + mutual + nodeicov("age")', method="mple", constraints=limit, vary=False
    )
    effect = pairs.step(lambda t, v: t[0] + t[1] * v["back"] + t[2] * v["age_j"], "back", among=room)
    assert not room.all()
    assert (
        check(fit, {"mutual": effect}).loc["mutual", "among"] == f"{room.sum()} pairs with room for the tie"
    )


def test_a_taper_is_part_of_the_probability():
    fit = tw.ergm(ONE_WAVE.network(), "edges + mutual", taper=2, seed=1, vary=False)
    assert "as observed" in tw.log_odds(fit)["holds"].iloc[0]
    pairs, centre = Pairs(ONE_WAVE), ONE_WAVE.count("edges + mutual").ravel()
    without = centre[:, None] - pairs["tie"] * np.array([np.ones_like(pairs.i), pairs["back"]])

    def log_odds(t, v):
        def exponent(counts):
            return t @ counts - ((counts - centre[:, None]) ** 2 / (4 * centre[:, None])).sum(axis=0)

        return exponent(without + np.array([[1], [v["back"]]])) - exponent(without)

    check(fit, {"mutual": pairs.step(log_odds, "back")})


@pytest.mark.parametrize("constraint", ["odegrees", "edges"])
@pytest.mark.parametrize("ask", [tw.Fit.marginal_effects, tw.log_odds, lambda fit: fit.predict(given="rest")])
def test_fixed_numbers_of_ties_leave_no_probability_of_a_single_tie(constraint, ask):
    fit = tw.ergm(random_study(1, 9).network(), "mutual", constraints=constraint, seed=1)
    with pytest.raises(tw.TiewiseError, match="take the place of another"):
        ask(fit)


def test_log_odds_know_the_limit():
    study = random_study(3, 8, density=0.15)
    most = study.ties["tie"][0].sum(axis=1).max()
    fit = tw.ergm(study.network(), "edges", method="mple", constraints=f"bd(maxout={most})")
    others = [f"i>k{k}" for k in range(most)]
    table = tw.log_odds(fit, [" ".join(others[1:]), " ".join(others)])
    assert table["probability"].tolist() == pytest.approx([expit(fit.table.loc["edges", "estimate"]), 0])


@pytest.mark.parametrize("family", ["p1", "j1"])
def test_dyadic_regressions_share_the_definition(family):
    formulas = {
        "sender": 'age + nodefactor("form")',
        "receiver": "age",
        "density": 'memory + nodematch("sex") + nodeocov("age"):nodeicov("age")',
        "reciprocity": 'nodematch("sex")',
    }
    fit = getattr(tw, family)(STUDY.network(), **formulas, actor_effects=False, center=False)
    pairs, names = Pairs(STUDY, observed=False), list(fit.table.index)
    pairs.values |= {"stable": 2 * pairs["old"] - 1, "same_for_rho": pairs["same"]}

    def log_odds(theta, v):
        t = dict(zip(names, theta, strict=True))

        def mu(sender, form, receiver, stable):
            forms = t["sender.form.9"] * (form == 9) + t["sender.form.10"] * (form == 10)
            ages = t["sender.age"] * sender + t["receiver.age"] * receiver
            ages = ages + t["density.nodeocov.age:nodeicov.age"] * sender * receiver
            pair = t["density.memory"] * stable + t["density.nodematch.sex"] * v["same"]
            return t["density"] + forms + ages + pair

        own = mu(v["age_i"], v["form_i"], v["age_j"], v["stable"])
        back = mu(pairs["age_j"], pairs["form_j"], pairs["age_i"], 2 * pairs["old_back"] - 1)
        rho = t["reciprocity"] + t["reciprocity.nodematch.sex"] * v["same_for_rho"]
        return own if family == "j1" else own + np.logaddexp(0, back + rho) - np.logaddexp(0, back)

    definitions = {
        "sender.age": pairs.slope(log_odds, "age_i"),
        "receiver.age": pairs.slope(log_odds, "age_j"),
        "sender.form.10": pairs.step(log_odds, "form_i", 8, 10),
        "density.memory": pairs.step(log_odds, "stable", -1, 1),
        "density.nodematch.sex": pairs.step(log_odds, "same"),
    }
    if family == "p1":
        definitions["reciprocity.nodematch.sex"] = pairs.step(log_odds, "same_for_rho")
    check(fit, definitions)


def test_the_error_of_an_effect_includes_that_of_the_actors_effects():
    network = random_study(7, 12).network()
    regression = tw.p1(network, density='nodematch("sex")').marginal_effects()
    ergm = tw.ergm(network, 'edges + mutual + nodematch("sex") + sender + receiver')
    pairs = Pairs(random_study(7, 12))

    def log_odds(t, v):
        senders, receivers = (
            np.array([t @ (ergm.table.index == f"{role}.{k}") for k in range(12)])
            for role in ("sender", "receiver")
        )
        own, back = (
            t[0] + t[2] * v["same"] + senders[i] + receivers[j]
            for i, j in [(pairs.i, pairs.j), (pairs.j, pairs.i)]
        )
        return own + np.logaddexp(0, back + t[1]) - np.logaddexp(0, back)

    expected = with_error(ergm, pairs.step(log_odds, "same"))
    assert regression.iloc[0, :2].tolist() == pytest.approx(expected, rel=2e-3)


def test_an_undirected_tie_moves_with_one_actor_at_a_time():
    study = random_study(4, SIZE, directed=False)
    fit = tw.b2(study.network(), actor="sex", density='absdiff("age")', method="laplace", center=False)
    pairs, t = Pairs(study), fit.table["estimate"]
    own = fit.actor_effects.set_index("actor")["estimate"].reindex(map(str, range(SIZE))).to_numpy()

    def log_odds(_, v):
        men = 1 * (v["sex_i"] == "m") + 1 * (v["sex_j"] == "m")
        gap = t["density.absdiff.age"] * abs(v["age_i"] - v["age_j"])
        return t["density"] + t["actor.sex.m"] * men + gap + own[pairs.i] + own[pairs.j]

    expected = np.mean([pairs.step(log_odds, end, "f", "m")(None) for end in ("sex_i", "sex_j")])
    assert fit.marginal_effects().loc["actor.sex.m", "effect"] == pytest.approx(expected)


def test_the_earlier_tie_makes_the_difference_between_two_shares():
    network = tw.example("eies").select(min_value=3)
    fit = tw.tergm(network, "edges + memory")
    shares = fit.predict().groupby("previous")["observed"].mean()
    assert fit.marginal_effects()["effect"].item() == pytest.approx(shares[1] - shares[0])
    assert round(shares[1] - shares[0], 2) == 0.86


def test_older_lawyers_are_asked_for_advice_more_often():
    network = tw.example("lazega").select(relation="advice")
    fit = tw.ergm(network, 'edges + nodeicov("age") * nodeocov("age")')
    assert fit.table.loc["nodeicov.age", "estimate"] < 0
    assert fit.marginal_effects().loc["nodeicov.age", "effect"] == pytest.approx(0.004, abs=0.0005)


@needs_shared
def test_reciprocity_among_the_fifty_girls():
    fit = tw.tergm(tw.read(SHARED / "data" / "s50"), "Form(~edges + mutual) + Persist(~edges + mutual)")
    alone, returned = expit(fit.table["estimate"].to_numpy().reshape(2, 2).cumsum(axis=1)).T
    assert fit.marginal_effects()["effect"].tolist() == pytest.approx(returned - alone)
    assert (returned - alone).round(2).tolist() == [0.37, 0.45]
