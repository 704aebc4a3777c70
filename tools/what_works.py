"""Try each kind of fit with each option and each call that follows a fit, and write docs/what-works.md.

Run `python -m tools.what_works`, which also prints the reason for each "no". A cell either works or is
refused with a reason. Any other exception is a fault, and so is a fit that fails to converge.
"""

import inspect
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

import tiewise as tw

PAGE = Path(__file__).parents[1] / "docs" / "what-works.md"
COMMENT = "<!-- python -m tools.what_works writes the next two tables. -->"
DRAWS = 20
"""The fewest simulations that every check accepts."""
SHORT_RUNS = {"seed": 1, "n_jobs": 1, "precision": 0.5, "ess": 40, "resamples": DRAWS}
GROUPS, IMPUTATIONS = 6, 5
"""The fewest that `suggest` and `imputations=` accept."""
SIZE = 16


@cache
def survey(shape, groups=1, first_group=0, blank=False, size=SIZE, seed=0):
    """Two waves of `size` actors a group, whose ties last and prefer the same sex. `blank` hides one age.

    An actor has about as many ties at any size. A seed other than 0 gives other data, in a shuffled order.
    """
    ties, nodes, thinning = [], [], np.log(size / SIZE)
    for group in range(first_group, first_group + groups):
        random, place = np.random.default_rng([group, seed]), np.arange(size)
        ids, sex = [f"{group}-{k}" for k in place], place % 2
        actors = {"id": ids, "class": f"c{group}", "sex": np.array(["f", "m"])[sex]}
        actors["kind"] = place % SIZE // 9
        actors["age"] = np.where(blank & (place == 0), np.nan, random.normal(size=size))
        actors |= {f"smokes_{wave}": random.permutation(sex) for wave in (1, 2)}
        nodes.append(pd.DataFrame(actors))
        allowed = {
            "two modes": actors["kind"][:, None] < actors["kind"],
            "rooms": (actors["kind"][:, None] == actors["kind"]) & (place[:, None] != place),
            "undirected": place[:, None] < place,
        }.get(shape, place[:, None] != place)
        values, own = np.zeros((size, size), int), random.normal(0, 0.5, (2, size))
        for wave in (1, 2):
            log_odds = np.where(values > 0, 0.2, -1.8 - thinning) + 0.7 * (sex[:, None] == sex)
            log_odds = log_odds + own[0][:, None] + own[1]
            values = allowed * random.binomial(3 if shape == "values" else 1, 1 / (1 + np.exp(-log_odds)))
            ties += [(ids[i], ids[j], wave, values[i, j]) for i, j in np.argwhere(values)]
    return tw.read(
        pd.DataFrame(ties, columns=["source", "target", "wave", "value"]),
        nodes=pd.concat(nodes).sample(frac=1, random_state=seed) if seed else pd.concat(nodes),
        groups="class" if groups > 1 else False,
        **({"mode": "kind"} if shape == "two modes" else {"directed": shape != "undirected"}),
    )


def accepted(function):
    return inspect.signature(function).parameters


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of fit: its function, the arguments that state its model, and the data that it needs."""

    function: Callable
    model: dict
    shape: str = "directed"
    groups: int = 1
    size: int = SIZE
    seed: int = 0
    """Of the data."""
    runs: dict = field(default_factory=SHORT_RUNS.copy)
    """The options that every fit gets, if its function has them."""

    def data(self, groups=None, first_group=0, blank=False):
        return survey(self.shape, groups or self.groups, first_group, blank, self.size, self.seed)

    def fitted(self, network=None, **options):
        if unknown := [name for name in options if name not in accepted(self.function)]:
            raise tw.TiewiseError(f"{self.function.__name__} has no option {unknown[0]}=.")
        short = {name: value for name, value in self.runs.items() if name in accepted(self.function)}
        return self.function(network or self.data(), **short | self.model | options)

    @cached_property
    def fit(self):
        return self.fitted()

    @cached_property
    def sibling(self):
        """The same model on other data."""
        return self.fitted(self.data(first_group=self.groups))

    def power(self):
        if unknown := [name for name in self.model if name not in (*accepted(tw.power), "density")]:
            raise tw.TiewiseError(f"power has no option {unknown[0]}=.")
        model = {"formula" if name == "density" else name: value for name, value in self.model.items()}
        truth = self.fit.table["estimate"].fillna(0).to_dict()
        if self.function not in (tw.tergm, tw.alaam):
            model["family"] = self.function.__name__
        return tw.power(self.fit.network, coefficients=truth, n=10, n_jobs=1, seed=1, **model)


PREDICTORS = 'memory + nodematch("sex") + absdiff("age")'
TIES, VALUES = f"edges + {PREDICTORS}", f"sum + {PREDICTORS}"
KINDS = {
    "Binary": Kind(tw.tergm, {"formula": f"{TIES} + mutual"}),
    "Two modes": Kind(tw.tergm, {"formula": TIES}, "two modes"),
    "Counts": Kind(tw.tergm, {"formula": VALUES, "reference": "Poisson"}, "values"),
    "Ratings": Kind(tw.tergm, {"formula": VALUES, "reference": "DiscUnif(0, 3)"}, "values"),
    "Fixed degrees": Kind(tw.tergm, {"formula": PREDICTORS, "constraints": "degrees"}),
    "Fixed pairs": Kind(tw.tergm, {"formula": TIES, "constraints": 'blockdiag("kind")'}, "rooms"),
    "Groups": Kind(tw.tergm, {"formula": TIES}, groups=GROUPS),
    "Actor effects": Kind(tw.tergm, {"formula": TIES, "actor_effects": True}),
    "Posterior": Kind(tw.tergm, {"formula": TIES, "method": "bayes"}),
    "j1": Kind(tw.j1, {"density": PREDICTORS}),
    "j2": Kind(tw.j2, {"density": PREDICTORS}),
    "alaam": Kind(
        tw.alaam, {"outcome": "smokes", "formula": 'density + previous + nodecov("age") + nodefactor("sex")'}
    ),
    "saom": Kind(tw.saom, {"formula": 'density + recip + sameX("sex") + simX("age")'}),
}


def with_options(**options):
    def cell(kind):
        if any(kind.model.get(name, value) != value for name, value in options.items() if name == "method"):
            raise tw.TiewiseError("A fit has one method.")
        return kind.fitted(**options)

    return cell


def with_constraint(kind):
    limit = " + ".join(filter(None, [kind.model.get("constraints"), f"bd(maxout={kind.size - 2})"]))
    return kind.fitted(constraints=limit)


def imputed(kind):
    return kind.fitted(kind.data(blank=True), imputations=IMPUTATIONS)


def imputed_elsewhere(kind):
    complete = kind.data()
    table = pd.DataFrame({"id": complete.ids, "age": complete.attribute("age").at(0)})
    blank = table["id"].str.endswith("-0")
    tables = [table.assign(age=table["age"].mask(blank, age)) for age in np.linspace(-1, 1, IMPUTATIONS)]
    return kind.fitted(kind.data(blank=True), imputations=tables)


OPTIONS = {
    '`method="mple"`': with_options(method="mple"),
    '`errors="bootstrap"`': with_options(method="mple", errors="bootstrap"),
    '`method="bayes"`': with_options(method="bayes"),
    "`taper=True`": with_options(taper=True),
    "`actor_effects=True`": with_options(actor_effects=True),
    '`constraints="bd(maxout=…)"`': with_constraint,
    "`vary=True`": lambda kind: kind.fitted(kind.data(GROUPS), vary=True),
    "`imputations=` a number": imputed,
    "`imputations=` tables": imputed_elsewhere,
}


def reported(kind):
    """The report draws every plot of the fit. It would draw that of the checks twice, for two widths."""
    assert kind.fit.gof(DRAWS, seed=1).plot()
    with tempfile.TemporaryDirectory() as folder:
        kind.fit.report(path := Path(folder) / "report.html", n=0)
        return path.read_text("utf-8")


def reopened(kind):
    with tempfile.TemporaryDirectory() as folder:
        kind.fit.save(path := Path(folder) / "fit.tiewise")
        again = tw.load(path)
    assert again.table.equals(kind.fit.table) and again.estimate.notes == kind.fit.estimate.notes
    first, second = (fit.simulate(seed=1)[0] for fit in (kind.fit, again))
    assert first.ties.equals(second.ties) and first.nodes.equals(second.nodes)
    return again


CALLS = {
    "`simulate`": lambda kind: kind.fit.simulate(2, seed=1),
    "`gof`": lambda kind: kind.fit.gof(DRAWS, seed=1),
    "`predict`": lambda kind: kind.fit.predict(seed=1),
    "`forecast`": lambda kind: kind.fit.forecast(n=DRAWS, seed=1),
    "`score`": lambda kind: kind.fit.score(seed=1),
    "`surprises`": lambda kind: kind.fit.surprises(seed=1),
    "`marginal_effects`": lambda kind: kind.fit.marginal_effects(),
    "`probabilities`": lambda kind: tw.probabilities(kind.fit, {"girls": {"sex": "f"}}),
    "`log_odds`": lambda kind: tw.log_odds(kind.fit, actors={"i": "0-1", "j": "0-12"}),
    "`dyad_transitions`": lambda kind: tw.dyad_transitions(kind.fit, n=DRAWS, seed=1),
    "`suggest`": lambda kind: kind.fit.suggest(n=5 * DRAWS, seed=1),
    "`test`": lambda kind: kind.fit.test("*age*"),
    "`log_likelihood`": lambda kind: kind.fit.log_likelihood,
    "`loo`": lambda kind: kind.fit.loo(),
    "`compare`": lambda kind: tw.compare([kind.fit, kind.sibling]),
    "`meta`": lambda kind: tw.meta([kind.fit, kind.sibling]),
    "`power`": Kind.power,
    "`plot`, `report`": reported,
    "`save`, `load`": reopened,
}


def refusal(cell, kind):
    """The reason why this is refused, or nothing if it works and its result can be shown."""
    try:
        assert str(cell(kind))
    except tw.ConvergenceError:
        raise
    except tw.TiewiseError as error:
        assert len(str(error).split()) > 3, "A refusal must give its reason."
        return str(error)
    return ""


def refusals(kind):
    """By option and call, the reason for its refusal or nothing."""
    assert np.isfinite(kind.fit.table["std_error"]).all(), f"The data cannot show what works:\n{kind.fit}"
    return {name: refusal(cell, kind) for name, cell in (OPTIONS | CALLS).items()}


def table(heading, rows, found):
    lines = [[heading, *found], ["---"] * (1 + len(found))]
    lines += [[row, *("no" if own[row] else "yes" for own in found.values())] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page(found):
    """The page as it stands, with these tables in place of the two after its comment."""
    opening, comment, rest = PAGE.read_text("utf-8").partition(COMMENT)
    tables = iter([table("Option", OPTIONS, found), table("Call", CALLS, found)])
    return opening + comment + re.sub(r"(?m)(^\|.*\n)+", lambda _: f"{next(tables)}\n", rest, count=2)


def main():
    found = {name: refusals(kind) for name, kind in KINDS.items()}
    for name, own in found.items():
        print(*(f"{name}, {row}: {reason}" for row, reason in own.items() if reason), sep="\n")
    PAGE.write_text(page(found), "utf-8")


if __name__ == "__main__":
    main()
