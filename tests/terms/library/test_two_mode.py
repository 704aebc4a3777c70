"""The terms of two modes against their slow definitions, and what each kind of network refuses."""

from functools import cache

import numpy as np
import pytest

import tiewise as tw
from tests.dense import random_study
from tests.terms.defined.two_mode import TRIED
from tests.terms.library.test_counts import check, split

ONE_MODE = 'edges + kstar(2) + cycle(4) + nodematch("sex") + edgecov("near") + gwdsp(0.5) + dsp(0) + isolates'


def study_of(seed, waves=1, **options):
    return random_study(seed, 14, waves, False, mode=np.repeat([0, 1], [8, 6]), **options)


@cache
def formulas():
    """A statistic may stand in a formula only once."""
    network, groups = study_of(0).network(), []
    for term in split(TRIED):
        names = set(tw.statistics(network, term).index)
        if (group := next((group for group in groups if not group[1] & names), None)) is None:
            groups.append(group := ([], set()))
        group[0].append(term)
        group[1].update(names)
    return [ONE_MODE, *(" + ".join(terms) for terms, _ in groups)]


@pytest.mark.parametrize("density", [0, 0.4, 0.8])
def test_one_wave(density):
    check(study_of(0, density=density), formulas())


@pytest.mark.parametrize(
    "wrapper", ["Form(~{})", "Diss(~{})", "Change(~{})", 'S(~{}, ~age > -1, levels="all")']
)
def test_on_other_layers_with_groups_and_absences(wrapper):
    study = study_of(1, 3, density=0.6, group=np.arange(14) % 2, absent=[(0, 3), (2, 9)])
    check(study, map(wrapper.format, formulas()), couples=study.couples()[::3])


def test_density_divides_by_the_pairs_that_join_the_modes():
    found = tw.statistics(tw.example("davis"), "density + meandeg")
    assert found.tolist() == pytest.approx([89 / (18 * 14), 2 * 89 / 32])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("gwdegree(0.5)", "gwb1degree and gwb2degree"),
        ("triangle", "make none"),
        ("gwesp(0.5)", "gwb1dsp"),
        ("mutual", "two modes"),
        ("nodecov('age')", "describes only mode 1"),
        ("b2cov('age')", "mode 2, where nobody has it"),
        ("b1nodematch('age', alpha=0.5, beta=0.5)", "not both"),
        ("gwb1degree(attr='age')", "cannot be estimated"),
        ("Proj1(~transitiveweights)", "only terms of the number of shared partners"),
        ("b1degree(1, levels=2)", "Name the attribute"),
        ('b1degree(1, "colour", TRUE)', "by name"),
    ],
)
def test_what_two_modes_refuse(formula, message):
    network = tw.example("davis")
    network = network.with_attribute("age", {actor: k % 3 for k, actor in enumerate(network.actors[:18])})
    with pytest.raises(tw.TiewiseError, match=message):
        tw.statistics(network, formula)


def test_one_mode_refuses_the_terms_of_two():
    with pytest.raises(tw.FormulaError, match=r"needs two modes.*use kstar"):
        tw.statistics(tw.example("florentine").select(relation="business"), "b1star(2)")
