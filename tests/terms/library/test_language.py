"""R's rarer terms and its operators: against slow definitions, against R, and in the fits' shortcuts."""

import numpy as np
import pytest

from tests.dense import random_study
from tests.terms.defined.language import ANY, DIRECTED, UNDIRECTED
from tests.terms.library.test_counts import TERMS, check, together

GROUP = np.array([0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0])


@pytest.fixture(scope="module")
def rarer():
    """In two parts, since together they would need more layers than a graph has."""
    common, own = together({True: [ANY], False: [ANY]}), together({True: [DIRECTED], False: [UNDIRECTED]})
    return {directed: common[directed] + own[directed] for directed in common}


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("density", [0.15, 0.5, 0.9])
def test_one_wave(rarer, directed, density):
    check(random_study(int(10 * density), 6, directed=directed, density=density), rarer[directed])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("wrapper", ["Form(~{})", "Diss(~{})", 'S(~Change(~{}), ~mood != 1, levels="all")'])
def test_on_other_layers_with_groups_and_absences(rarer, directed, wrapper):
    study = random_study(len(wrapper), 11, 2, directed, density=0.6, group=GROUP, absent=[(0, 3), (1, 4)])
    check(study, map(wrapper.format, rarer[directed]), couples=study.couples()[:: 1 + directed])


@pytest.mark.parametrize(
    ("directed", "inside", "wrapper"),
    [
        (True, True, 'Persist(~F(~{}, ~!edgecov("kin")))'),
        (False, False, 'F(~Form(~{}), ~nodecov("age") > 0)'),
        (True, False, "Form(~Symmetrize(~{}))"),
        (True, False, 'Change(~Symmetrize(~{}, "strong"))'),
    ],
)
def test_the_usual_terms_on_derived_layers(directed, inside, wrapper):
    study = random_study(2, 7, 2, directed, density=0.7 if "Persist" in wrapper else 0.4)
    kinds = [TERMS[inside][kind] for kind in ("local", "isolates", "long")]
    check(study, map(wrapper.format, together({inside: kinds})[inside]), couples=study.couples()[::2])
