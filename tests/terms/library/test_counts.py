"""Each statistic against its slow definition, and each change statistic against the difference of two."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import tiewise as tw
from tests.dense import Study, random_study
from tests.terms.definitions import every_definition, further_files
from tiewise.terms import REGISTRY

ATTRIBUTES = """
nodecov("age"); nodecov("mood"); nodefactor("form"); nodefactor("sex", levels="f"); sociality
sociality(nodes=2:3)
nodematch("sex"); nodematch("form", diff=TRUE); nodematch("mood", levels=-2); nodemismatch("form")
absdiff("age"); absdiff("age", pow=1.5); nodemix("form"); mm("form", levels=c(3, 1), levels2=2:3)
edgecov("near"); nodematch("sex"):nodecov("age"); nodefactor("form"):edgecov("near"):nodefactor("mood")
interaction(c(~absdiff("age"), ~nodemix("sex"))); absdiffcat("age"); absdiffcat("mood", levels=2)
nodemain("form")
"""
DIRECTED_ATTRIBUTES = """
nodeocov("age"); nodeicov("age"); nodeofactor("form"); nodeifactor("form", levels=1:2); sender; receiver
diff("age"); diff("age", pow=3, dir="h-t"); diff("age", pow=0); diff("age", pow=2, sign.action="negonly")
diff("age", sign.action="posonly"); diff("age", sign.action="abs"); nodeofactor("sex"):nodeifactor("form")
"""
LOCAL = """
edges; twopath; triangle; transitiveties; cyclicalties; esp(0:3); dsp(1:2); nsp(1:2); desp(1); ddsp(2)
dnsp(1)
gwesp(0.7); gwdsp(0.7); gwnsp(0.7); dgwesp(0); dgwdsp(0); dgwnsp(2); gwesp(0.4, fixed=FALSE); cycle(3)
m2star; triangles("sex")
"""
DIRECTED_LOCAL = """
mutual; mutual("sex"); mutual(same="form", diff=TRUE); asymmetric; ostar2; istar2; ttriple; ctriple; simmelian
ostar(1:4); istar(2:3); odegree(1:3); idegree(1:3); odegree1.5; idegree1.5; gwodegree(0.6); gwidegree(0)
gwidegree(0.6, fixed=FALSE); configuration("0>1 1>0 1>2"); configuration("0>1 1>0 2>0 2>1"); cycle(2)
ttriad("sex"); ctriad("sex"); istar(1:2, "form"); odegree(1:2, "sex"); idegrange(c(1, 3), c(2, 9))
odegrange(2)
""" + "; ".join(
    f'{term}, type="{path}")'
    for term, path in product(["esp(0:2", "dsp(1:2", "gwnsp(0.3", "gwesp(1"], ["ITP", "OSP", "ISP"])
)
UNDIRECTED_LOCAL = """
kstar(1:4); degree(1:3); degree1.5; gwdegree(0.6); gwdegree(0.6, fixed=FALSE); concurrent
configuration("0-1 1-2"); kstar(2, "sex"); degree(1:2, by="form"); degrange(1:2, 4)
"""
WITH_ISOLATES = "isolates; dsp(0); nsp(0); balance; triadcensus; triadcensus(c(0, 2)); offset(edges, value=1)"
WITH_ISOLATES += "; meandeg; density"
TERMS = {
    True: {
        "attributes": ATTRIBUTES + DIRECTED_ATTRIBUTES,
        "local": LOCAL + DIRECTED_LOCAL,
        "isolates": WITH_ISOLATES + '; odegree(0); idegree(0:1, by="mood")',
        "long": 'cycle(4:5); configuration("0>1 1>0 0>2 3>0"); configuration("0>1 1>0 0>2 2>0 3>0 4>0")',
    },
    False: {
        "attributes": ATTRIBUTES,
        "local": LOCAL + UNDIRECTED_LOCAL,
        "isolates": WITH_ISOLATES + "; degree(0)",
        "long": 'cycle(4:5); threetrail; threepath; configuration("0-1 0-2 0-3")',
    },
}
LABELLED = """
bernoulli(); markov(); markov(constant_tie=FALSE); multiplex(ties=c("2", "kin:1")); edges(ties="c")
memory(); memory("autoregression"); memory("innovation"); memory("loss"); timecov(); timecov("near", 3)
timecov(transform="square"); timecov(transform="root")
timecov(maximum=2, transform="step"); gwesp(0.5):timecov(); edgecov("near", lag=1); nodecov("mood", lag=1)
nodematch("mood", lag=1); memory():nodematch("sex"); edges(ties="c"):edgecov("near")
twopath(ties=c("kin", "2"))
gwesp(0.5, ties="cc2"); gwesp(0.5, ties="11c"); gwesp(0.5, ties="221"); gwdsp(0.5, ties="cc")
gwnsp(0.5, ties="cc2"); ByWave(~edges(ties="c") + isolates)
"""
LABELLED_BY_DIRECTION = {
    True: """
dyadic(); delrecip; delrecip(mutuality=TRUE); mutual("sex", ties="12"); mutual("form", ties="2c")
ostar(3, ties="12c"); istar(4, ties="22cc"); gwodegree(0.5, ties="c"); simmelian(ties="2c1c22")
configuration("0>1 1>0 0>2 3>0", ties="2c21"); gwesp(0.5, ties="2c2"); gwdsp(0.5, type="OSP", ties="12")
gwnsp(0.5, type="ISP", ties="c21"); gwesp(0.5, type="ITP", ties="21c"); delrecip:nodecov("age")
""",
    False: 'kstar(3, ties="12c"); kstar(4, ties="22cc"); triangle(ties="21c"); gwdegree(0.5, ties="c")',
}
LAGGED = """
memory(lag=2); memory("loss", lag=2); edgecov("near", lag=2); nodecov("mood", lag=2)
twopath(ties=c("lag2", "c"))
multiplex(ties=c("2", "lag1", "lag2")); gwesp(0.3, ties=c("lag2", "lag2", "2"))
"""
RELATIONS = """
multiplex(ties=c("a", "b")); multiplex(ties=c("a:c", "b:1")); twopath(ties=c("a", "b:c"))
gwesp(0.5, ties=c("a", "a", "b")); S(~multiplex(ties=c("a", "b")), ~age > 0)
Relation(~Form(~gwesp(0.5)) + memory() + edges(ties="c"), "b")
"""
DIRECTED_RELATIONS = """
mutual(ties=c("a", "b")); Relation(~mutual("sex", ties=c("2", "b:1")), "a")
ttriple(ties=c("a:1", "b", "a:c"))
"""
GROUPS = 'logsize; groupcov("size"); groupcov("kind"); gwesp(0.5):groupcov("kind"); isolates:logsize'
WRAPPERS = [
    "{}",
    *(f"{name}(~{{}})" for name in ["Form", "Persist", "Diss", "Cross", "Change", "ByWave", "ByGroup"]),
    'S(~{}, ~sex == "f", levels="all")',
    'Form(~S(~{}, ~age >= 0, levels="all"))',
    'S(~Change(~{}), ~mood != 1, levels="all")',
]


def split(*texts):
    return [term.strip() for term in re.split("[;\n]", "\n".join(texts)) if term.strip()]


def check(study, formulas, depth=None, couples=None):
    network = study.network()
    couples = couples or study.couples(depth)
    keys = [(relation, wave + 1, str(i), str(j)) for relation, wave, i, j in couples]
    for formula in formulas:
        expected = study.count(formula, depth=depth).sum(axis=0)[0]
        assert tw.statistics(network, formula).tolist() == pytest.approx(expected, abs=1e-9), formula
        changes = tw.change_statistics(network, formula).set_index(["relation", "wave", "source", "target"])
        assert len(changes) == len(study.couples(depth))
        np.testing.assert_allclose(
            changes.loc[keys].iloc[:, 1:], study.changes(formula, couples, depth), atol=1e-9, err_msg=formula
        )


def together(terms):
    """As few formulas as can hold these terms, since a statistic may stand in each only once."""
    network = {True: random_study(0, 7).network(), False: random_study(0, 7, directed=False).network()}
    formulas = {}
    for directed, kinds in terms.items():
        groups = []
        for term in split(*kinds):
            names = set(tw.statistics(network[directed], term).index)
            group = next((group for group in groups if not group[1] & names), None)
            if group is None:
                groups.append(group := ([], set()))
            group[0].append(term)
            group[1].update(names)
        formulas[directed] = [" + ".join(group[0]) for group in groups]
    return formulas


@pytest.fixture(scope="module")
def every_term():
    return together({directed: kinds.values() for directed, kinds in TERMS.items()})


def test_every_registered_term_has_a_slow_definition_that_is_tried():
    built_in = {name for name, term in REGISTRY.items() if term.built_in}
    assert built_in <= every_definition().keys()
    texts = [text for kinds in TERMS.values() for text in kinds.values()]
    texts += [LABELLED, *LABELLED_BY_DIRECTION.values(), RELATIONS, GROUPS, *WRAPPERS]
    texts += [file.TRIED for file in further_files()]
    assert not built_in - set(re.findall(r"[\w.]+", " ".join(texts)))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("density", [0, 0.2, 0.5, 0.8, 1])
def test_one_wave(every_term, directed, density):
    check(random_study(int(10 * density), 7, directed=directed, density=density), every_term[directed])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_every_term_on_every_layer_with_groups_and_absences(every_term, directed, wrapper):
    group = np.array([0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0])
    study = random_study(len(wrapper), 11, 3, directed, density=0.55, group=group, absent=[(0, 3), (2, 4)])
    check(study, map(wrapper.format, every_term[directed]), couples=study.couples()[:: 3 + 2 * directed])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_labels(directed, seed):
    study = random_study(seed, 6, 3, directed, density=0.5 + 0.2 * seed)
    terms = split(LABELLED, LABELLED_BY_DIRECTION[directed])
    check(study, [f"S(~{term}, ~age > -1)" for term in terms] if seed else terms)


@pytest.mark.parametrize("directed", [True, False])
def test_lags_of_two(directed):
    study = random_study(3, 7, 4, directed, density=0.5, absent=[(0, 2)])
    check(study, split(LAGGED, "delrecip(lag=2)" * directed), depth=2)


@pytest.mark.parametrize("directed", [True, False])
def test_two_relations(directed):
    study = random_study(4, 6, 2, directed, relations=("a", "b"), density=0.6)
    both = 'Relation(~edges, "a") + Relation(~triangle, "b") + '
    check(study, [both + term for term in split(RELATIONS, DIRECTED_RELATIONS * directed)])


@pytest.mark.parametrize("directed", [True, False])
def test_predictors_of_groups(directed):
    group = np.arange(13) % 3
    study = random_study(5, 13, 1, directed, density=0.6, group=group)
    study.attributes |= {"size": np.array([[2.5, -1, 4]])[:, group], "kind": np.array([[*"bab"]])[:, group]}
    check(study, split(GROUPS))


@pytest.mark.parametrize("directed", [True, False])
def test_blocks_of_over_64_actors(directed):
    study = random_study(6, 75, 1, directed, density=0.12, group=1 * (np.arange(75) >= 6))
    formulas = together({directed: [TERMS[directed]["local"], TERMS[directed]["isolates"]]})[directed]
    check(study, formulas, couples=study.couples()[-1::-1000])


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("actors", [700, 4200])
def test_a_small_network_scattered_among_many_isolates(directed, actors):
    """Positions 128 apart share a bit in the engine's filter, which it uses beyond 4,096 actors."""
    small = random_study(7, 8, 2, directed, density=0.55)
    place = np.array([1, 129, 257, 513, 64, 192, actors - 129, actors - 1])
    ties = small.network().ties
    ties = ties.assign(source=place[ties["source"].astype(int)], target=place[ties["target"].astype(int)])
    nodes = small.network().nodes.set_index(place).reindex(range(actors)).ffill().bfill()
    network = tw.read(ties, nodes=nodes.assign(id=range(actors)), directed=directed, groups=False)
    for terms in together({directed: [TERMS[directed]["local"], TERMS[directed]["long"]]})[directed]:
        # Change removes the ties of both waves again, which must leave a shared bit set.
        formula = f"{terms} + Change(~{terms})"
        assert tw.statistics(network, formula).tolist() == pytest.approx(small.count(formula)[0, 0])


def test_no_count_of_partners_or_degree_is_cut_off():
    complete = Study({"tie": 1 - np.eye(35, dtype=int)[None]}, directed=False).network()
    found = tw.statistics(complete, "gwesp(3, fixed=TRUE) + gwesp(0) + gwdegree(3, cutoff=5) + esp(33)")
    weight = np.exp(3) * (1 - (1 - np.exp(-3)) ** np.array([33, 34]))
    assert found.tolist() == pytest.approx([595 * weight[0], 595, 35 * weight[1], 595], rel=1e-12)


def test_an_attribute_that_looks_like_a_lag_costs_no_wave():
    study = random_study(8, 6, 3)
    study = replace(study, attributes={"lag2": study.attributes["age"]})
    check(study, ['nodecov("lag2")'])
