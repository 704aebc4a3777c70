"""The numbers of the questions after a fit: joint and nested tests, suggestions and kinds of pair."""

import tiewise as tw
from studies.calibration.rule import Outcome, covered, tested

FOUND = "it counts the data sets in which the missing term is not among the first three"


def _null(truth):
    return [name for name, value in truth.coefficients.items() if value == 0]


def joint_test(fit, truth, seed):
    if len(null := _null(truth)) > 1:
        yield tested("the null terms", fit.test(null)["p_value"])
    # Errors that rest on a few groups cannot test as many hypotheses as there are coefficients.
    if fit.network.group_names:
        return
    equations = [f"{name} = {value}" for name, value in truth.coefficients.items()]
    yield tested("every true value", fit.test(equations)["p_value"])


def nested_test(formula):
    """Against the fit of a smaller formula, which is true too."""

    def nested(fit, truth, seed):
        smaller = getattr(tw, fit.family)(fit.network, **fit.options | {"formula": formula, "seed": seed})
        yield tested("the null terms", tw.compare([smaller, fit]).tests["p_value"].iloc[0])

    return nested


def suggestions(fit, truth, seed):
    """The model is true, so any term that is suggested is an error."""
    yield tested("any term", fit.suggest(seed=seed).table["p_value"].min())


def ranking(term):
    """For a fit that lacks this term of the true model."""

    def first_three(fit, truth, seed):
        missed = term not in [*fit.suggest(seed=seed).table["term"][:3]]
        yield Outcome(term, "test", float(missed), conservative=FOUND)

    return first_three


def probabilities(fit, truth, seed):
    found = tw.probabilities(fit, {"same": {"sex": "F"}, "mixed": {"sex": ("F", "M")}})
    for k, (operator, (same, mixed)) in enumerate(truth.kinds(fit.network).items()):
        rows = [("one sex", same, found.table.iloc[2 * k]), ("two sexes", mixed, found.table.iloc[2 * k + 1])]
        if same != mixed:
            rows.append(("difference", same - mixed, found.differences.iloc[k]))
        for name, value, row in rows:
            estimate = row.get("probability", row.get("difference"))
            name = f"{operator} {name}".strip()
            yield covered(name, value, row["lower"], row["upper"], estimate, row["std_error"])
