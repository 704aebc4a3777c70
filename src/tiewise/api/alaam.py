"""Autologistic actor attribute models."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from tiewise.api.declaring import carried_out_by, documented
from tiewise.api.fit import Fit
from tiewise.api.pstar import MEANINGS, plain
from tiewise.autologistic.fitting import fit_model
from tiewise.autologistic.model import model_of
from tiewise.network import Network
from tiewise.options import check_choice, check_level
from tiewise.pstar.settings import Settings
from tiewise.running import Run, chosen_seed


def _fit(family: str, options: dict[str, Any]) -> Fit:
    network = options.pop("network")
    check_level(options["level"])
    check_choice("method", options["method"], ("mle", "mple"))
    options = plain(options) | {"seed": chosen_seed(options["seed"])}
    settings = Settings(
        **{name: options[name] for name in ("method", "vary", "precision", "start", "chains")}
    )
    model = model_of(network, options)
    with Run("Fitting", options["max_time"], options["n_jobs"]) as run:
        return Fit(family, options, model, fit_model(model, settings, options["seed"], run))


@documented(
    MEANINGS,
    outcome='A condition on the actors, such as "smoking >= 2", or an attribute of 0 and 1.',
    formula='The terms, such as "density + sender + receiver + contagion".',
    method='"mle" is maximum likelihood, and "mple" is pseudolikelihood.',
    vary="With groups, each has its own density by default, and the errors allow for other differences. "
    "False makes the groups alike.",
    lag="With several waves, when to read the ties and the attributes that change: 1 is the wave before, as "
    "a test of influence needs, and 0 is the modelled wave.",
)
@carried_out_by(_fit)
def alaam(
    network: Network,
    outcome: str,
    formula: str,
    *,
    method: Literal["mle", "mple"] = "mle",
    vary: bool | None = None,
    lag: int = 1,
    precision: float = 0.05,
    start: Mapping[str, float] | Sequence[float] | None = None,
    chains: int = 2,
    n_jobs: int | None = None,
    max_time: float | None = None,
    seed: int | None = None,
    level: float = 0.95,
) -> Fit:
    """Fit an autologistic actor attribute model: a binary outcome, on a network that is taken as given.

    P(y) = exp(θ·s(y)) / κ(θ). With several waves, each wave's outcomes are given those of the wave before.
    One wave cannot tell contagion from selection.
    """
