"""Several fits side by side."""

from collections.abc import Mapping, Sequence

from tiewise.api.fit import Fit
from tiewise.checks.criteria import comparable_measures
from tiewise.errors import TiewiseError
from tiewise.report.comparison import ComparedFit, Comparison
from tiewise.report.rows import Rows, chosen_rows

_MOST_DIGITS = 12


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

    if isinstance(fits, Mapping):
        names, fits = list(fits) if names is None else names, list(fits.values())
    if not isinstance(fits, Sequence) or not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise TiewiseError(
            "compare takes a list of fits, as in compare([fit1, fit2]). Open saved ones with load."
        )
    names = [f"Model {k + 1}" for k in range(len(fits))] if names is None else list(map(str, names))
    if len(names) != len(fits) or len(set(names) - {""}) != len(fits):
        raise TiewiseError(f"names must be {len(fits)} different headings, one for each fit, not {names}.")
    if digits not in range(_MOST_DIGITS + 1):
        raise TiewiseError(f"digits must be a whole number from 0 to {_MOST_DIGITS}, not {digits!r}.")
    chosen = None if rows is None else chosen_rows(rows, *(fit.estimate.names for fit in fits))
    named = dict(zip(names, fits, strict=True))
    measures, notes = comparable_measures(named, log_likelihood)
    tests, untested = nested_tests(named, measures)
    columns = {
        name: ComparedFit(fit.model.title, fit.estimate, fit.level, measures[name])
        for name, fit in named.items()
    }
    return Comparison(columns, tests, (*notes, *untested), labels, odds_ratios, digits, chosen)
