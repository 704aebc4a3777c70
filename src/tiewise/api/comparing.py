"""Several fits side by side."""

from collections.abc import Mapping, Sequence
from typing import Literal

from tiewise.api.fit import Fit
from tiewise.checks.criteria import comparable_measures
from tiewise.errors import TiewiseError
from tiewise.network import Network
from tiewise.report.checks import Scores
from tiewise.report.comparison import ComparedFit, Comparison
from tiewise.report.rows import Rows, chosen_rows
from tiewise.running import chosen_seed

_MOST_DIGITS = 12


def _named(
    function: str, fits: Sequence[Fit] | Mapping[str, Fit], names: Sequence[str] | None
) -> dict[str, Fit]:
    if isinstance(fits, Mapping):
        names, fits = list(fits) if names is None else names, list(fits.values())
    if not isinstance(fits, Sequence) or not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise TiewiseError(
            f"{function} takes a list of fits, as in {function}([fit1, fit2]). Open saved ones with load."
        )
    names = [f"Model {k + 1}" for k in range(len(fits))] if names is None else list(map(str, names))
    if len(names) != len(fits) or len(set(names) - {""}) != len(fits):
        raise TiewiseError(f"names must be {len(fits)} different headings, one for each fit, not {names}.")
    return dict(zip(names, fits, strict=True))


def compare(
    fits: Sequence[Fit] | Mapping[str, Fit],
    *,
    names: Sequence[str] | None = None,
    rows: Rows = None,
    labels: bool = True,
    odds_ratios: bool = False,
    digits: int = 2,
    log_likelihood: bool = True,
) -> Comparison:
    """Set fits side by side in a table for a paper, with their likelihoods where those are comparable.

    Each fit is tested against the largest of the others that it contains, if they model the same pairs.

    Args:
        fits: One fit or more, in a list or by name.
        names: A heading for each fit. By default Model 1, Model 2 and so on.
        rows: The coefficients to show, in order, by name or pattern, as in "gwesp*"; "*" is the rest.
            With a name, give its heading, or None to leave it out.
        labels: Head each row with the coefficient in words, not with its name.
        odds_ratios: Show odds ratios with intervals, not estimates with standard errors.
        digits: The number of decimals.
        log_likelihood: Give log-likelihoods that take simulation, and leave-one-out scores of posteriors.
    """
    from tiewise.checks.nesting import nested_tests  # SciPy would slow the start of every command

    named = _named("compare", fits, names)
    if digits not in range(_MOST_DIGITS + 1):
        raise TiewiseError(f"digits must be a whole number from 0 to {_MOST_DIGITS}, not {digits!r}.")
    chosen = None if rows is None else chosen_rows(rows, *(fit.estimate.names for fit in named.values()))
    measures, notes = comparable_measures(named, log_likelihood)
    tests, untested = nested_tests(named, measures)
    columns = {
        name: ComparedFit(fit.model.title, fit.estimate, fit.level, measures[name])
        for name, fit in named.items()
    }
    return Comparison(columns, tests, (*notes, *untested), labels, odds_ratios, digits, chosen)


def score(
    fits: Sequence[Fit] | Mapping[str, Fit],
    held_out: Network | None = None,
    *,
    names: Sequence[str] | None = None,
    wave: int | str | None = None,
    n: int = 200,
    given: Literal["rest", "none"] | None = None,
    seed: int | None = None,
) -> Scores:
    """Measure prediction by ROC and precision-recall. Several fits are scored on the same held-out pairs.

    They may be of different families, such as tergm and saom, whose likelihoods cannot be compared.

    Args:
        fits: One fit or more, in a list or by name, which end with the same wave.
        held_out: Data with a wave after the fits' last. Without them, one fit is scored in sample.
        names: A heading for each of several fits. By default their families, if those differ.
        wave: The held-out wave to predict. By default, the next.
        n: How many futures to average the probabilities over.
        given: In sample, which other ties each probability is given, as in predict.
        seed: Repeats the simulations.
    """
    from tiewise.checks.predictive.scores import held_out_scores

    named = _named("score", fits, names)
    if len(named) == 1:
        return next(iter(named.values())).score(held_out, wave=wave, n=n, given=given, seed=seed)
    if not isinstance(held_out, Network) or given not in (None, "none"):
        raise TiewiseError(
            "Several fits are scored on a held-out wave, from none of its own ties. Fit them to the earlier "
            "waves, with select(waves=...), and give all the data as held_out=."
        )
    by_family = {fit.family: fit for fit in named.values()}
    if names is None and not isinstance(fits, Mapping) and len(by_family) == len(named):
        named = by_family
    models = {name: (fit.model, fit.estimate) for name, fit in named.items()}
    return Scores(**vars(held_out_scores(models, held_out, wave, n, chosen_seed(seed))))
