"""The list of commands. Their arguments and their own help come from the functions that they call."""

from typing import Literal, NamedTuple

from tiewise.api.families import FAMILIES


class Misuse(Exception):
    """The command line itself is wrong."""


class Command(NamedTuple):
    function: str
    """A public name of the package, or a method of `Fit`."""
    summary: str
    gives: Literal["fit", "table", "table and plot", "table and fit", "data", "figure", "file"] = "table"
    """`data` is a long table for other programs, which prints as CSV."""


_GROUPS = {
    "Look at data": {
        "describe": Command("describe", "actors, ties, changes, and what reading found"),
        "draw": Command("draw", "the network over its waves, as a figure", "figure"),
        "write": Command("write", "the data as a folder of CSV files, or as GraphML", "file"),
        "statistics": Command("statistics", "a formula's statistics"),
        "saom-statistics": Command("saom_statistics", "the observed statistics of an actor-oriented model"),
        "change-statistics": Command("change_statistics", "a formula's change statistics, by pair", "data"),
    },
    "Fit a model": {
        **{name: Command(name, family.summary, "fit") for name, family in FAMILIES.items()},
        "ladder": Command("ladder", "Bernoulli, dyadic and Markov temporal models in turn", "table and fit"),
        "dependence": Command("dependence", "from dependence assumptions to a formula", "table and plot"),
    },
    "Check a saved fit": {
        "gof": Command("Fit.gof", "goodness of fit", "table and plot"),
        "score": Command("score", "ROC and precision-recall of fits, on a held-out wave", "table and plot"),
        "suggest": Command("Fit.suggest", "the terms that it lacks, best first"),
        "constant-coefficients": Command("constant_coefficients", "which effects differ between periods"),
        "surprises": Command("Fit.surprises", "the pairs and actors that it explains worst"),
        "dyad-transitions": Command(
            "dyad_transitions", "how pairs changed between waves, observed and fitted"
        ),
        "loo": Command("loo", "Bayesian fits compared by leave-one-out cross-validation"),
    },
    "Interpret a saved fit": {
        "summary": Command("Fit.summary", "its table"),
        "contrast": Command("Fit.contrast", "a weighted sum of its coefficients"),
        "test": Command("Fit.test", "a joint test of several coefficients"),
        "probabilities": Command("probabilities", "the probability of a tie for kinds of pair"),
        "log-odds": Command("log_odds", "the conditional log-odds of a tie in a situation"),
        "marginal-effects": Command("Fit.marginal_effects", "average effects on the probability of a tie"),
        "selection-table": Command(
            "selection_table", "whom actors choose, by their values", "table and plot"
        ),
        "influence-table": Command("influence_table", "where their alters draw actors", "table and plot"),
        "autocorrelation-shares": Command(
            "autocorrelation_shares", "how much selection and influence explain", "table and plot"
        ),
        "actor-effects": Command("Fit.actor_effects", "each actor's effects"),
        "draws": Command("Fit.draws", "posterior or bootstrap draws", "data"),
        "priors": Command("priors", "the priors of a posterior"),
    },
    "Predict and simulate": {
        "predict": Command("Fit.predict", "the probability of each tie", "data"),
        "predict-dyads": Command("predict_dyads", "the probabilities of each dyad's four outcomes", "data"),
        "forecast": Command("Fit.forecast", "the next waves"),
        "simulate": Command(
            "Fit.simulate", "networks from a saved fit, or a formula and --coefficients", "data"
        ),
        "simulate-dyadic": Command(
            "simulate_dyadic", "networks from a dyadic regression's parameters", "data"
        ),
        "power": Command("power", "the chance of significant results in a planned study"),
    },
    "Write it up": {
        "compare": Command("compare", "saved fits side by side, for a paper"),
        "meta": Command("meta", "a meta-analysis of the saved fits of separate groups", "table and plot"),
        "plot": Command("Fit.plot", "coefficients, chains or actor effects, as a figure", "figure"),
        "report": Command("Fit.report", "one self-contained HTML page", "file"),
    },
}
COMMANDS = {name: command for group in _GROUPS.values() for name, command in group.items()}
SIMULATE_FROM_FORMULA = COMMANDS["simulate"]._replace(function="simulate")


def overview() -> str:
    width = max(map(len, COMMANDS)) + 2
    groups = [
        "\n".join([f"{title}:", *(f"  {name:{width}}{command.summary}" for name, command in group.items())])
        for title, group in _GROUPS.items()
    ]
    opening = "usage: tiewise COMMAND [ARGUMENTS]\n\nStatistical models of social networks."
    closing = (
        'Try: tiewise tergm example:eies "markov()" --min-value 3 --taper --report eies.html\n'
        "`tiewise COMMAND --help` gives a command's options, and `tiewise --version` the version."
    )
    return "\n\n".join([opening, *groups, closing])
