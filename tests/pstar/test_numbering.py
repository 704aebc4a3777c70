"""No result may depend on how the nodes are numbered inside."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.networks import content
from tests.terms.library.test_counts import LABELLED, LABELLED_BY_DIRECTION, TERMS, split
from tiewise.errors import TiewiseError
from tiewise.pstar import numbering
from tiewise.pstar.building import plain_model
from tiewise.terms import REGISTRY

READ_THE_ORDER = [
    'dyadcov("near")',
    'Symmetrize(~edges, "upper")',
    'Symmetrize(~triangle, "lower")',
    'Symmetrize(~edgecov("near"))',
    'Symmetrize(~F(~edges, ~edgecov("near")))',
    'S(~edgecov("near"), (sex == "f") ~ (sex == "m"))',
]
DYADIC = 'edges + nodematch("sex") + absdiff("age") + edgecov("near")'


@contextmanager
def shuffled():
    """Every network counts as large, and gets a random numbering."""

    def at_random(problem):
        return np.lexsort([np.random.default_rng(1).random(problem.frame.nodes), problem.frame.block])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbering, "_LARGE_BLOCK", 0)
        patch.setattr(numbering, "_best_order", at_random)
        yield


def both_ways(job):
    with shuffled():
        other = job()
    return job(), other


def assert_same(job, **tolerance):
    for plain, other in zip(*both_ways(job), strict=True):
        pd.testing.assert_frame_equal(pd.DataFrame(plain), pd.DataFrame(other), **{"atol": 1e-7} | tolerance)


def survey(directed, waves=3):
    """Unequal groups that alternate on the roster, a leaver, unobserved pairs and an impossible one."""
    last = waves - 1
    return random_study(
        3,
        21,
        waves,
        directed,
        density=0.3,
        group=np.arange(21) % 3 // 2,
        absent=((last, 4),),
        missing=((0, 0, 3), (last, 1, 6), (last, 1, 7), (last, 2, 8)),
        impossible=((last, 0, 9),),
    ).network()


@pytest.mark.parametrize("directed", [True, False])
def test_change_statistics(directed):
    network = random_study(0, 7, 2, directed, group=np.array([0, 1, 0, 0, 1, 0, 1])).network()
    terms = split(*(TERMS[directed][kind] for kind in ("attributes", "local")))
    terms += split(LABELLED, LABELLED_BY_DIRECTION[directed], 'hamming("kin"); mm(sex ~ form)')
    for term in terms + READ_THE_ORDER * directed:
        assert_same(lambda term=term: [tw.change_statistics(network, term)], obj=term)


@pytest.mark.parametrize("directed", [True, False])
def test_the_example_of_every_term(directed):
    """A new term that reads the roster's order without saying so fails here."""
    study = random_study(1, 8, 2, directed)
    study.attributes |= {
        "discipline": np.tile(np.arange(8) % 4, (2, 1)),
        "citations": study.attributes["age"],
    }
    kin = study.covariates["kin"]
    study.covariates |= {"messages": study.covariates["near"], "acquainted": kin | kin.swapaxes(1, 2)}
    network, tried = study.network(), 0
    for definition in REGISTRY.values():
        try:
            plain, other = both_ways(lambda own=definition: tw.statistics(network, own.example))
        except TiewiseError:
            continue
        tried += 1
        np.testing.assert_allclose(other, plain, atol=1e-9, err_msg=definition.example)
    assert tried > 60


def test_the_order_is_kept_only_where_it_is_read():
    network = survey(directed=True, waves=1)
    with shuffled():
        assert plain_model(network, DYADIC + " + Symmetrize(~triangle)", 0).problem.frame.renumbered
        for term in READ_THE_ORDER:
            assert not plain_model(network, term, 0).problem.frame.renumbered
        split_runs = 'blockdiag("sex", noncontig="split")'
        assert not plain_model(network, "edges", 0, split_runs).problem.frame.renumbered


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(
    "constraints", [None, 'blockdiag("form")', 'Dyads(fix=~edgecov("kin"))', "bd(maxout=12)"]
)
def test_fits_and_predictions(directed, constraints, tmp_path):
    network = survey(directed)
    if constraints and not constraints.startswith("bd"):  # a fixed pair must be observed
        network = replace(network, missing=network.missing[:0])
    formula = DYADIC + ' + memory + nodecov("mood", lag=1) + gwesp(0.5)'

    def results():
        fit = tw.tergm(
            network, formula, constraints=constraints, method="mple", errors="naive", lag=0, seed=1
        )
        return fit, [fit.table, fit.predict(given="rest", seed=1), fit.marginal_effects()]

    assert_same(lambda: results()[1])
    with shuffled():
        results()[0].save(tmp_path / "fit.tiewise")
    pd.testing.assert_frame_equal(tw.load(tmp_path / "fit.tiewise").predict(seed=1), results()[1][1])


@pytest.mark.parametrize("directed", [True, False])
def test_simulated_ties_join_the_right_actors(directed):
    """These coefficients leave one network possible at each wave."""
    network = survey(directed)
    for formula, given in [
        ('edges + edgecov("kin")', "observed"),
        ("edges + memory('autoregression')", "simulated"),
    ]:
        plain, other = both_ways(
            lambda formula=formula, given=given: tw.simulate(
                network, formula, [-40, 80], n=2, given=given, seed=1
            )
        )
        assert len(plain[1].ties) > 50
        assert content(other[1]) == content(plain[1])


@pytest.mark.parametrize("directed", [True, False])
def test_values(directed):
    study = random_study(2, 12, 2, directed)
    study.ties["tie"] = study.ties["tie"] * (1 + 2 * study.covariates["kin"])

    def results():
        fit = tw.tergm(study.network(), 'sum + memory + edgecov("near")', reference="Poisson", lag=0, seed=1)
        return fit.table, fit.predict(seed=1)

    assert_same(results)


def test_forecasts_and_suggestions():
    network = random_study(4, 16, 2, directed=False, missing=((1, 0, 3),)).network()
    with shuffled():
        fit = tw.tergm(network, 'edges + memory + nodematch("sex")', seed=1)
        assert fit.model.problem.frame.renumbered
        object.__setattr__(fit.estimate, "values", np.array([-40.0, 0, 80]))
        future = next(fit.model.forecast(fit.estimate, 1, 1, 1)).tie_couples(2)
    sex = network.attribute("sex").at(0)
    assert len(future.distinct()) == 2 * 28
    assert (future.source < future.target).all()
    assert (sex[future.source] == sex[future.target]).all()

    directed = random_study(4, 16).network()
    assert_same(lambda: [tw.ergm(directed, DYADIC).suggest(terms=READ_THE_ORDER[:1], seed=1).table])


def test_actor_effects():
    study = random_study(5, 24, density=0.15)
    study.ties["tie"][0, 3, 4:20] = study.ties["tie"][0, 10:22, 7] = 1
    plain, other = both_ways(
        lambda: tw.ergm(study.network(), "edges", actor_effects=True, seed=1).actor_effects
    )
    pd.testing.assert_frame_equal(plain, other, atol=0.15)


def classes(pupils, shuffle):
    random = np.random.default_rng(0)
    place = random.permutation(pupils) if shuffle else np.arange(pupils)
    member, source = np.argsort(place), np.repeat(np.arange(pupils), 3)
    target = member[place[source] // 25 * 25 + random.integers(25, size=len(source))]
    target = np.where(random.random(len(source)) < 0.1, random.integers(pupils, size=len(source)), target)
    ties = pd.DataFrame({"source": source, "target": target}).query("source != target").drop_duplicates()
    nodes = pd.DataFrame({"id": range(pupils), "class": place // 25, "sex": random.integers(2, size=pupils)})
    return tw.read(ties, nodes=nodes, directed=True), tw.read([], nodes=nodes, directed=True)


def test_tied_nodes_come_to_lie_together():
    network, empty = classes(5000, shuffle=True)
    matched = 'edges + nodematch("sex") + nodematch("class")'
    for data, formula in [
        (network, matched),
        (empty, matched),
        (network, 'edges + nodematch("sex") + gwesp(0)'),
    ]:
        ties = plain_model(data, formula, 0).problem.frame.to_nodes(0, network.tie_couples(0))
        assert np.mean(abs(ties.source - ties.target) < 200) > 0.7
    for data in [*classes(5000, shuffle=False), classes(1000, shuffle=True)[0]]:
        assert not plain_model(data, matched, 0).problem.frame.renumbered


def test_imputation_where_the_backward_fit_has_another_numbering(monkeypatch):
    random = np.random.default_rng(2)
    first = (random.random((40, 40)) < 0.15) * (1.0 - np.eye(40))
    second = np.where(random.random((40, 40)) < 0.05, 1 - first, first) * (1 - np.eye(40))
    first[:4] = np.where(np.eye(40)[:4], 0, np.nan)
    network, formula = tw.read([first, second], directed=True), "edges + memory"
    plain = tw.tergm(network, formula, imputations=10, seed=1).table
    monkeypatch.setattr(numbering, "_LARGE_BLOCK", 0)
    monkeypatch.setattr(numbering, "_best_order", lambda problem: random.permutation(problem.frame.nodes))
    other = tw.tergm(network, formula, imputations=10, seed=1).table
    assert (abs(other["estimate"] - plain["estimate"]) < plain["std_error"]).all()
