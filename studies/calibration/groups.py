"""Studies of many classes that differ, and the default fit's level on them.

`python -m studies.calibration.groups` measures the price where they agree: the width of the intervals.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

import tiewise as tw
from studies.calibration import gibbs, numbers
from studies.calibration.pstar_models import PStar
from studies.calibration.running import Analysis, Design
from studies.calibration.surveys import Survey, possible
from studies.calibration.truth import Truth

PRECISION = 0.15
"""Of the simulated fits. It adds 2% to a variance, and takes a ninth of the default's time."""
WIDEST, _WIDTH_DATA_SETS = 1.2, 40
"""Where 24 groups agree: the limit on the mean width of an interval, over that with vary=False."""
_SWEEPS = 30
"""Of the Gibbs sampler. Small classes with weak closure forget an empty start in about five."""


@dataclass(frozen=True)
class Classes:
    """Each class follows `model`, with coefficients drawn around the model's own."""

    model: PStar
    sizes: tuple[int, ...]
    spreads: Mapping[str, float] = field(default_factory=dict)
    """The standard deviation of each term's coefficient, under any operator."""
    same_degree: bool = False
    """Whether density falls with size, as in real groups, so that an actor has about as many ties in each."""

    def _own(self, model, size, random):
        parts = {
            operator: {
                term: value + self.spreads.get(term, 0) * random.normal() for term, value in terms.items()
            }
            for operator, terms in model.parts.items()
        }
        if self.same_degree:
            parts[""]["edges"] -= np.log(size / min(self.sizes))
        independent = not any(terms.get(term) for terms in parts.values() for term in gibbs.DEPENDENT)
        return replace(model, parts=parts, sweeps=1 if independent else _SWEEPS)

    def network(self, random, transitions=1):
        """Half of the classes are `treated`, which does nothing."""
        survey = Survey(self.sizes)
        roster = survey.roster(random)
        roster["treated"] = np.repeat(random.permutation(len(self.sizes)) % 2, self.sizes)
        ties = []
        for _, members in roster.groupby("group", sort=False):
            pairs, ids = possible(members, np.ones(len(members), bool)), members["id"].to_numpy()
            drawn = np.zeros_like(pairs)
            own = [self._own(each, len(members), random) for each in (self.model.first, self.model) if each]
            for wave, model in enumerate(own[:1] + own[1:] * transitions, 1):
                drawn = model.wave(survey, members, pairs, drawn, random)
                ties += [(source, target, wave) for source, target in ids[np.argwhere(drawn)]]
        table = pd.DataFrame(ties, columns=["source", "target", "wave"])
        return tw.read(table, nodes=roster, groups="group", directed=True)

    def draw(self, null, random):
        return self.network(random), Truth({null: 0})


def _with_closure(model):
    """With gwesp in the first part, and a lower density to make up for it."""
    (operator, terms), *others = model.parts.items()
    closed = terms | {"edges": terms["edges"] - 0.4, "gwesp": 0.3}
    return replace(model, parts={operator: closed, **dict(others)})


def _sizes(groups, least, most):
    return tuple(np.linspace(least, most, groups).round().astype(int).tolist())


_FIRST = PStar({"": {"edges": -1.6}})
SELECTION = PStar({"Form": {"edges": -2.2, "nodematch.sex": 0}, "Persist": {"edges": 0.4}}, _FIRST)
TREATMENT = PStar({"": {"edges": -1.8, "nodematch.sex": 0.5}})
RECIPROCITY = PStar({"": {"edges": -1.3, "mutual": 0}})


def _design(title, classes, null, further=""):
    function = tw.tergm if classes.model.first else tw.ergm
    fit = partial(function, formula=classes.model.formula + further, precision=PRECISION, n_jobs=1)
    name = f"{title}: {len(classes.sizes)} groups"
    return Design(name, partial(classes.draw, null), [Analysis("default", fit, [numbers.null_term])])


def designs():
    for ties, change in {"independent ties": lambda model: model, "gwesp": _with_closure}.items():
        for groups in (6, 24, 100):
            small, unequal = _sizes(groups, 12, 20), _sizes(groups, 15, 60)
            selecting = Classes(change(SELECTION), small, {"edges": 0.3, "nodematch.sex": 0.5})
            yield _design(f"classes, varying selection, {ties}", selecting, "Form~nodematch.sex")
            treated = Classes(change(TREATMENT), small, {"edges": 0.3})
            yield _design(
                f"classes, idle treatment, {ties}", treated, "groupcov.treated", ' + groupcov("treated")'
            )
            sized = Classes(change(RECIPROCITY), unequal, same_degree=True)
            yield _design(f"classes, unequal sizes, {ties}", sized, "mutual")


def relative_widths(model, random):
    """By coefficient, the default's mean width over that with vary=False, in 24 classes that agree."""
    classes, widths = Classes(model, _sizes(24, 12, 20)), {None: 0, False: 0}
    for seed in range(_WIDTH_DATA_SETS):
        network = classes.network(random)
        for vary in widths:
            table = tw.tergm(
                network, model.formula, vary=vary, precision=PRECISION, n_jobs=1, seed=seed
            ).table
            widths[vary] += table["upper"] - table["lower"]
    return widths[None] / widths[False]


if __name__ == "__main__":
    models = {"independent ties": SELECTION, "gwesp": _with_closure(SELECTION)}
    found = pd.concat(
        {name: relative_widths(each, np.random.default_rng(1)) for name, each in models.items()}
    )
    print(found.round(3).to_string())
    sys.exit(int(found.max() > WIDEST))
