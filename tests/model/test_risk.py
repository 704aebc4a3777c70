from dataclasses import replace

import numpy as np
import pytest

from tests.dense import random_study
from tiewise.model.effects import Predictors, Probe
from tiewise.pstar.model import PStarModel
from tiewise.pstar.prediction.probabilities import tie_changes

NETWORK = random_study(1, 12, 3, group=np.arange(12) // 7).network()


@pytest.mark.parametrize(
    "formula",
    [
        'nodeofactor("form") * nodeifactor("form") * absdiff("age")',
        '(nodematch("form", diff=TRUE) + nodeocov("age")):(nodeifactor("form") + edgecov("near"))',
        'Diss(~edges + nodefactor("form"):nodeicov("age") + mutual:timecov()) + Form(~gwesp(0.5))',
        'Change(~nodeocov("age"):nodematch("sex")) + Change(~nodeicov("age")):nodematch("sex")',
        'ByWave(~Persist(~mutual("form", diff=TRUE))) + ByGroup(~timecov("near")) + ttriple("sex")',
        'S(~edges + mutual("sex") + nodeocov("age"):nodeicov("age"), ~form > 8) + mutual',
        "markov() + delrecip + odegree(0:2) + meandeg",
    ],
)
def test_each_change_statistic_is_the_signed_product_of_its_predictors(formula):
    model = PStarModel(NETWORK, formula, True)
    problem, probe = model.problem, Probe(model.problem.binding)
    probed = problem.with_binding(replace(problem.binding, counts=probe.counts))
    couples = problem.frame.to_nodes(2, model.modelled_couples(2, 0))
    changes, found = tie_changes(probed, problem.binding.modelled[0], couples), Predictors()
    found.add(probe, changes)
    assert len(found.statistics) == len(problem.binding.names)
    for own, statistic in zip(changes.T, found.statistics, strict=False):
        values = [found.predictors[key].values for key in statistic.predictors]
        np.testing.assert_allclose(statistic.sign * np.prod(values, axis=0), own, atol=1e-12)
