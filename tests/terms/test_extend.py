"""A term of the user's own."""

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.terms.definitions import DEFINITIONS
from tests.terms.library.test_counts import check
from tiewise.extend import Count, Kernel, degree, incoming, present, step, term
from tiewise.terms import REGISTRY


@Kernel
def popularity_change(graph, term, i, j, out):
    layer = term.layers[0]
    others = degree(graph, incoming(graph, layer), j) - present(graph, layer)
    out[0] += step(graph, layer) * term.floats[j] * others


@pytest.fixture(autouse=True)
def popularity(monkeypatch):
    @term('popularity("age")', suits="directed")
    def build(context, attr: str):
        values, name, words = context.numbers(attr)
        return Count(popularity_change, [f"popularity.{name}"], [words], [context.layer], floats=values)

    def slow(b, attr):
        return [(b.y.sum(axis=1) * (b.y.sum(axis=1) - 1) / 2) @ b.values(attr)]

    monkeypatch.setitem(DEFINITIONS, "popularity", slow)
    yield
    del REGISTRY["popularity"]


def test_it_works_under_every_operator():
    study = random_study(1, 9, 3, group=np.arange(9) % 2)
    wrappers = ["{}", "Form(~{})", "Change(~{})", 'S(~{}, ~sex == "f")', "ByWave(~{})", "{}:timecov()"]
    check(study, [wrapper.format('popularity("mood")') for wrapper in wrappers])


def test_it_fits_as_the_built_in_term_that_it_equals():
    network = tw.example("sampson").select(relation="like", waves=3, min_value=1)
    network = network.with_attribute("one", np.ones(18))
    own, built_in = (
        tw.ergm(network, f"edges + {last}", seed=1) for last in ['popularity("one")', "istar(2)"]
    )
    assert own.table["estimate"].tolist() == pytest.approx(built_in.table["estimate"].tolist())


def test_its_arguments_are_checked_from_their_annotations():
    with pytest.raises(tw.FormulaError, match="attr must be text"):
        tw.statistics(random_study(1, 5).network(), "popularity(3)")


def test_a_built_in_term_cannot_be_replaced():
    with pytest.raises(tw.TiewiseError, match="built-in"):
        term("edges")(lambda context: None)


def test_a_kernel_that_does_not_compile_is_named():
    @Kernel
    def unfinished(graph, term, i, j, out):
        out[0] += graph.colour

    REGISTRY.pop("popularity")
    term("popularity")(lambda context: Count(unfinished, ["p"], ["P"], [context.layer]))
    with pytest.raises(tw.TiewiseError, match=r"(?s)popularity.*colour"):
        tw.statistics(random_study(1, 5).network(), "popularity")
