import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.api.dyadic import bind
from tiewise.dyadic.likelihood.information import Information, dyad_weights

PREDICTORS = {
    "sender": "age + sex",
    "receiver": "sex",
    "density": 'absdiff("age") + groupcov("floor")',
    "reciprocity": 'nodematch("sex")',
    "center": False,
}


def random_point(model):
    """Parameters, and the same by name as they are reported."""
    parameters = np.random.default_rng(1).normal(0, 0.5, model.design.size)
    count = model.design.coefficients
    named = dict(zip(model.coefficients.names, model.coefficients.report @ parameters[:count], strict=True))
    return parameters, named | dict(
        zip(model.effect_names().itertuples(index=False), parameters[count:], strict=True)
    )


def log_likelihood(model):
    return lambda parameters: model.design.log_likelihood(model.design.odds(parameters))


@pytest.mark.parametrize("family", ["p2", "j2"])
def test_the_likelihood_is_the_definition_with_groups_waves_gaps_and_zeros(family, survey):
    data = survey()
    model = bind(family, data.network, PREDICTORS)
    parameters, at = random_point(model)

    def mu(wave, i, j):
        effects = at[f"a{i}", "sender"] + at[f"a{j}", "receiver"] + at[str(i % 3), "group_density"]
        sender = at["sender.age"] * data.age[i] + at["sender.sex.m"] * (data.sex[i] == "m")
        pair = (
            at["density.absdiff.age"] * abs(data.age[i] - data.age[j])
            + at["density.groupcov.floor"] * [1.5, 4, 2][i % 3]
        )
        return at["density"] + effects + sender + at["receiver.sex.m"] * (data.sex[j] == "m") + pair

    def rho(wave, i, j):
        same = data.sex[i] == data.sex[j]
        return (
            at["reciprocity"] + at["reciprocity.nodematch.sex"] * same + at[str(i % 3), "group_reciprocity"]
        )

    assert log_likelihood(model)(parameters)[0] == pytest.approx(data.log_likelihood(family == "j2", mu, rho))
    assert model.observations == np.sum(data.possible & ~np.isnan(data.ties))


def test_b2_adds_each_actor_at_both_ends(survey):
    data = survey(directed=False)
    model = bind("b2", data.network, {"actor": "age", "center": False})
    parameters, at = random_point(model)

    def mu(wave, i, j):
        ends = sum(at[f"a{k}", "actor"] + at["actor.age"] * data.age[k] for k in (i, j))
        return at["density"] + at[str(i % 3), "group_density"] + ends

    assert log_likelihood(model)(parameters)[0] == pytest.approx(data.log_likelihood(False, mu, lambda *_: 0))


def test_earlier_ties_predict_and_dyads_with_an_unknown_past_are_left_out(survey):
    data = survey()
    model = bind("j2", data.network, {"density": 'memory(type="autoregression") + delrecip', "center": False})
    parameters, at = random_point(model)
    data.ties[1, 1, 4] = data.ties[1, 4, 1] = np.nan
    before = np.nan_to_num(data.ties[0])

    def mu(wave, i, j):
        effects = (
            at.get((f"a{i}", "sender"), 0)
            + at.get((f"a{j}", "receiver"), 0)
            + at[str(i % 3), "group_density"]
        )
        return (
            at["density"]
            + effects
            + at["density.memory"] * before[i, j]
            + at["density.delrecip"] * before[j, i]
        )

    truth = data.log_likelihood(
        True, mu, lambda wave, i, j: at["reciprocity"] + at[str(i % 3), "group_reciprocity"], [1]
    )
    assert log_likelihood(model)(parameters)[0] == pytest.approx(truth)
    assert (model.modelled_waves, model.temporal, model.left_out) == ((1,), True, 1)


@pytest.mark.parametrize("family", ["p2", "j2", "b2"])
def test_gradient_and_information_equal_numerical_derivatives(family, survey, slope):
    options = {"actor": "age", "density": 'absdiff("age")', "center": True} if family == "b2" else PREDICTORS
    model = bind(family, survey(directed=family != "b2").network, options)
    design, function, parameters = model.design, log_likelihood(model), random_point(model)[0]
    np.testing.assert_allclose(
        function(parameters)[1], slope(lambda at: function(at)[0], parameters), atol=1e-6
    )
    hessian, count = -slope(lambda at: function(at)[1], parameters), design.coefficients
    found = Information(design, dyad_weights(design, design.odds(parameters)))
    np.testing.assert_allclose(np.vstack([found.corner, found.border]), hessian[:, :count], atol=1e-5)
    for group, block in zip(design.groups, found.blocks, strict=True):
        np.testing.assert_allclose(block, np.tril(hessian[count:, count:][group, group]), atol=1e-5)


def test_the_order_of_the_roster_does_not_matter(lawyers):
    turned = tw.read(lawyers.ties[["source", "target"]], nodes=lawyers.nodes[::-1], directed=True)
    asked = {"sender": "status", "density": 'absdiff("age")', "method": "laplace"}
    pd.testing.assert_frame_equal(tw.j2(turned, **asked).table, tw.j2(lawyers, **asked).table, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("j2", {"reciprocity": 'nodeocov("age")'}, r"reciprocity.nodeocov.age is 64 from 1 to 2 and 62 back"),
        ("j2", {"density": "mutual"}, "not a predictor of single ties"),
        ("j2", {"density": "edges"}, "density.edges is the same for all"),
        (
            "p2",
            {"density": 'nodematch("gender") + nodemismatch("gender")'},
            "nodematch.gender and .* coincide",
        ),
        (
            "p2",
            {"sender": "age", "density": 'nodeocov("age")'},
            "sender.age and density.nodeocov.age coincide",
        ),
        ("p1", {"density": 'nodecov("age")'}, "once each actor has its own effects"),
        ("p1", {"sender": "age"}, "Use p2, or set actor_effects=False"),
        ("j2", {"sender": 'nodematch("office")'}, "belongs in density="),
        ("j2", {"sender": "offise"}, "Did you mean 'office'"),
        ("j2", {"sender": "code"}, r'Write nodecov\("code"\) for a slope'),
        ("j2", {"density": "memory"}, "need 2 waves or more"),
        ("b2", {}, "b2 needs undirected ties"),
        ("j2", {"method": "nuts"}, "method must be"),
        ("j2", {"chains": 0}, "chains must be"),
        ("j2", {"level": 95}, "level must lie"),
        ("j2", {"start": {"densty": 1}}, "Did you mean 'density'"),
        ("j2", {"method": "laplace", "priors": {"density": "normal(0, 1)"}}, "uses no priors"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused_with_the_cause(family, options, message, lawyers):
    with pytest.raises(tw.TiewiseError, match=message):
        getattr(tw, family)(lawyers.with_attribute("code", np.arange(71) % 4), **options)


def test_data_that_do_not_suit_are_refused(lawyers):
    with pytest.raises(tw.DataError, match="Use b2"):
        tw.j2(lawyers.undirected("either"))
    with pytest.raises(tw.DataError, match="--relation"):
        tw.j2(tw.example("lazega"))
    with pytest.raises(tw.DataError, match="the limit for dyadic regression"):
        tw.j2(tw.read([], nodes=list(map(str, range(6000))), directed=True))
