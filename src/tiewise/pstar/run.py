"""One whole fit of a model: a plain fit, a fit with resampled errors, or fits to imputed data."""

from collections.abc import Iterator
from contextlib import contextmanager

from tiewise.errors import ADVICE_WANTED, BlankError, ConvergenceError, TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.pstar.fitting import widest_taper
from tiewise.pstar.model import PStarModel
from tiewise.pstar.settings import Settings
from tiewise.running import OutOfTime, Run


@contextmanager
def _as_refusals(model: PStarModel, settings: Settings, imputations: int | None, run: Run) -> Iterator[None]:
    """Give each failure its next step."""
    plain = imputations is None and settings.method != "bayes"
    try:
        yield
    except OutOfTime:
        raise ConvergenceError(
            f"The fits were not all done when max_time ({run.max_time:g} s) ran out. Allow more time."
        ) from None
    except BlankError as error:
        error.imputable = plain and not model.cannot_impute
        raise
    except ConvergenceError as error:
        in_time = not isinstance(error.__cause__, OutOfTime)
        if plain and settings.method == "mle" and in_time and ADVICE_WANTED.get():
            from tiewise.pstar.nearby import name_a_nearby_model

            name_a_nearby_model(error, model, settings, run)
        raise


def chosen_width(model: PStarModel, settings: Settings, imputations: int | None, run: Run) -> float:
    """What `taper=True` stands for. All the fits to imputed data share it."""
    with _as_refusals(model, settings, imputations, run):
        if imputations is not None and not model.cannot_impute:
            from tiewise.pstar.imputation.pooling import completed_once

            model = completed_once(model, run)
        return widest_taper(model.problem, settings, run)


def fit_model(
    model: PStarModel, settings: Settings, imputations: int | None, seed: int, run: Run
) -> tuple[PStarModel, Estimate]:
    """The estimate, and the model at its decays."""
    with _as_refusals(model, settings, imputations, run):
        if settings.method == "bayes":
            # Imported here, so that other fits start quickly.
            from tiewise.pstar.bayes.fitting import fit_posterior
            from tiewise.pstar.bayes.model import with_posterior

            estimate = fit_posterior(model.problem, settings, seed, run)
            return with_posterior(model, estimate), estimate
        if imputations is not None:
            if model.cannot_impute:
                raise TiewiseError(model.cannot_impute)
            from tiewise.pstar.imputation.pooling import fit_imputed

            model, estimate = fit_imputed(model, settings, imputations, seed, run)
        elif settings.resampled:
            from tiewise.pstar.bootstrap import with_resampled_errors

            estimate = with_resampled_errors(model, settings, seed, run)
        else:
            estimate = model.fitted(settings, seed, run)
    return model.at(estimate.values), estimate
