"""An ERGM with actor effects, as the rest of the package sees it.

Whatever it predicts is for the observed actors, and is a mean over draws of their effects.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NoReturn, TypeVar

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, TiewiseError
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Limit
from tiewise.model.kinds import Kind, KindProbabilities
from tiewise.model.protocol import Given
from tiewise.network import Couples, Network
from tiewise.options import normal_quantile
from tiewise.pstar.actors.distribution import ActorDistribution
from tiewise.pstar.actors.effects import variances_of
from tiewise.pstar.actors.fitting import fit_with_actor_effects
from tiewise.pstar.model import PStarModel
from tiewise.pstar.prediction import probabilities as prediction
from tiewise.pstar.prediction.kinds import kind_probabilities
from tiewise.pstar.prediction.limited_degrees import limited_degrees
from tiewise.pstar.prediction.marginal_effects import marginal_effects
from tiewise.pstar.settings import Settings
from tiewise.pstar.simulation.draws import Distribution
from tiewise.running import OutOfTime, Run
from tiewise.terms.layers import Base

Found = TypeVar("Found", MarginalEffects, KindProbabilities)


@dataclass(frozen=True, eq=False)
class ActorModel(PStarModel):
    group_density: bool = False
    """Whether each group has a random density too."""

    @classmethod
    def of(cls, plain: PStarModel, options: Mapping[str, Any]) -> "ActorModel":
        if options["actor_effects"] is not True:
            raise TiewiseError(f"actor_effects is True or False, not {options['actor_effects']!r}.")
        if options.get("imputations") is not None:
            raise TiewiseError(
                "actor_effects does not go with imputations, since the imputed values would ignore the "
                "effects. Unanswered ties need no imputing. For blank attributes, fill them in or select "
                "the actors who have them."
            )
        if options.get("vary"):
            raise TiewiseError(
                "With actor_effects, only the density can vary between groups: it does by default, and the "
                "errors allow for other differences. Leave vary out, or set it to False."
            )
        grouped = options.get("vary") is None and len(np.unique(plain.network.group)) > 1
        return cls(
            **{field.name: getattr(plain, field.name) for field in fields(plain)}, group_density=grouped
        )

    def __reduce__(self) -> tuple[object, ...]:
        return ActorModel, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def title(self) -> str:
        return f"{super().title}, with random actor {'and group ' if self.group_density else ''}effects"

    def describes(self, estimate: Estimate) -> bool:
        names, arrays = self.problem.binding.names, estimate.arrays
        variances = tuple(each.name for each in variances_of(self.network.directed, self.group_density))
        draws, effects = len(arrays.get("effect_draws", ())), len(self._effect_names())
        shapes = {
            "effects": (effects,),
            "effect_errors": (effects,),
            "effect_draws": (draws, len(self.network.ids), 2),
            "coefficient_moves": (draws, len(names)),
            "covariance_given_effects": (len(names), len(names)),
            "interval": (),
        }
        return estimate.names == names + variances and all(
            name in arrays and arrays[name].shape == shape for name, shape in shapes.items()
        )

    def _effect_names(self) -> pd.DataFrame:
        """In the order of the estimate's `effects`, with whether each has any tie in the model."""
        network, frame = self.network, self.problem.frame
        sides = ["sender", "receiver"] if network.directed else ["actor"]
        used = np.bincount(frame.actor, minlength=len(network.ids)) > 0
        rows = [(actor, side, part) for actor, part in zip(network.ids, used, strict=True) for side in sides]
        for group in np.unique(network.group) if self.group_density else []:
            rows.append((network.group_names[group], "group_density", used[network.group == group].any()))
        return pd.DataFrame(rows, columns=["actor", "effect", "used"])

    def actor_effects(self, estimate: Estimate, level: float) -> pd.DataFrame:
        """As for p2: the groups' effects follow the actors', with the group's name in the column `actor`."""
        values, errors = estimate.arrays["effects"], estimate.arrays["effect_errors"]
        lower, upper = values + np.outer([-1, 1], normal_quantile(level) * errors)
        table = self._effect_names().assign(estimate=values, std_error=errors, lower=lower, upper=upper)
        table = table.take(np.argsort(pd.factorize(table["effect"])[0], kind="stable"))
        return table[table["used"]].drop(columns="used").reset_index(drop=True)

    def distribution(self, estimate: Estimate) -> ActorDistribution:
        arrays = estimate.arrays
        coefficients = self.coefficient_map(estimate).natural(estimate.values)[
            : len(self.problem.binding.names)
        ]
        effects = arrays["effect_draws"].astype(float)
        return ActorDistribution(
            self.problem,
            coefficients,
            fitted=bool(self.problem.dependence),
            correlation_time=float(arrays.get("correlation_time", 0)) or None,
            actor_effects=effects.mean(axis=0)[None],
            rows=np.hstack([coefficients + arrays["coefficient_moves"], effects.reshape(len(effects), -1)]),
            interval=int(arrays["interval"]),
        )

    def drawn_coefficients(self, estimate: Estimate, n: int, random: np.random.Generator) -> Floats:
        """Rows of the distribution, each with the error that the coefficients would have at known effects."""
        rows, covariance = self.distribution(estimate).rows, estimate.arrays["covariance_given_effects"]
        rows = rows[np.resize(random.permutation(len(rows)), n)]
        rows[:, : len(covariance)] += random.multivariate_normal(
            np.zeros(len(covariance)), covariance, n, check_valid="ignore"
        )
        return rows

    def simulate(
        self, estimate: Estimate, n: int, seed: int, spacing: float = 1, given: Given = "observed"
    ) -> Iterator[Network]:
        if given == "simulated" and self.problem.binding.depth and len(self.modelled_waves) > 1:
            with Run("Simulating") as run:
                yield from self.distribution(estimate).panels(n, np.random.SeedSequence(seed), run)
        else:
            yield from super().simulate(estimate, n, seed, spacing, given)

    def _given_draws(
        self, estimate: Estimate, seed: int, run: Run, simulated: bool, conditional: bool = False
    ) -> Iterator[Distribution]:
        """The plain ERGM at each draw of the effects, on the data or on a `simulated` network."""
        distribution = self.distribution(estimate)
        rows = distribution.rows
        if simulated:
            seeds = np.random.SeedSequence(seed)
            for row, tracked in distribution.with_states(len(rows), seeds, run, conditional, spacing=0):
                yield distribution.given(row, self.problem.modelled_ties(tracked))
        else:
            for done, row in enumerate(rows):
                run.report(done / len(rows))
                yield distribution.given(row)

    def _completed(self, estimate: Estimate, seed: int, run: Run) -> Iterator[Distribution]:
        return self._given_draws(estimate, seed, run, self._imputes(estimate), conditional=True)

    def _mean(
        self, probabilities: Callable[..., Floats], draws: Iterator[Distribution], wave: int, relation: int
    ) -> Floats:
        couples = self.problem.frame.to_nodes(wave, self.modelled_couples(wave, relation))
        mean = np.zeros(len(couples))
        for count, draw in enumerate(draws, 1):
            mean += (probabilities(draw, self._base(relation), couples) - mean) / count
        return mean

    def tie_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        with Run("Predicting") as run:
            draws = self._given_draws(estimate, seed, run, self.dependent)
            return self._mean(prediction.given_other_pairs, draws, wave, relation)

    def conditional_probabilities(self, estimate: Estimate, wave: int, relation: int, seed: int) -> Floats:
        self.problem.require_known_room("probabilities given the rest", 'Use given="none".')
        with Run("Predicting") as run:
            return self._mean(prediction.given_guesses, self._completed(estimate, seed, run), wave, relation)

    def _limited_by_node(self, estimate: Estimate, base: Base, couples: Couples, received: bool) -> Floats:
        with Run("Predicting") as run:
            draws = self._given_draws(estimate, 0, run, simulated=False)
            return np.asarray(np.mean([limited_degrees(own, base, couples, received) for own in draws], 0))

    def _in_futures(self, estimate: Estimate, steps: int, n: int, seed: int) -> Iterator[Distribution]:
        # The same stream as in `forecast`, so that each future meets the effects that it was drawn at.
        rows = self.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1]))
        for row, distribution in zip(rows, super()._in_futures(estimate, steps, n, seed), strict=True):
            assert isinstance(distribution, ActorDistribution)
            yield distribution.given(row)

    def _over_draws(
        self, estimate: Estimate, title: str, find: Callable[[Distribution, Estimate, Run], Found]
    ) -> Found:
        """The mean of some values. Their variance is that between draws, plus the mean of that given one."""
        size = len(self.problem.binding.names)
        slopes = self.coefficient_map(estimate).jacobian(estimate.values)[:size]
        # One more coefficient stands for the effects, which are known within a draw.
        kept, limit = slice(size + 1), estimate.limit
        known = replace(
            estimate,
            names=estimate.names[kept],
            values=estimate.values[kept],
            covariance=np.pad(estimate.arrays["covariance_given_effects"] / np.outer(slopes, slopes), (0, 1)),
            limit=limit and Limit(limit.direction[kept], limit.undetermined[kept]),
        )
        with Run(title) as run:
            found = [find(own, known, run) for own in self._completed(estimate, 0, run)]
        # A draw of the unobserved ties can leave some term without a pair at risk.
        widest = max(found, key=lambda own: own.values.size)
        found = [own for own in found if own.values.shape == widest.values.shape]
        values = np.array([own.values for own in found])
        away = np.nan_to_num(values - values.mean(axis=0)).reshape(len(found), -1)
        covariance = away.T @ away / max(len(found) - 1, 1) + np.mean(
            [own.covariance for own in found], axis=0
        )
        return widest._replace(values=values.mean(axis=0), covariance=covariance)

    def marginal_effects(self, estimate: Estimate) -> MarginalEffects:
        estimated = ~np.isin(estimate.names, estimate.fixed + estimate.not_log_odds)
        columns = np.flatnonzero(np.isfinite(estimate.limits) & estimated).tolist()
        return self._over_draws(
            estimate,
            "Marginal effects",
            lambda own, known, run: marginal_effects(own, known, columns, False, run),
        )

    def kind_probabilities(self, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities:
        return self._over_draws(
            estimate,
            "Probabilities",
            lambda own, known, run: kind_probabilities(own, known, kinds, False, run),
        )

    def suggestions(self, *arguments: object, **options: object) -> NoReturn:
        raise TiewiseError(
            "suggest does not go with actor effects: its score tests would not allow for their estimation. "
            'Compare a term with gof(formula="..."), or add it to the formula and fit again.'
        )

    def likelihood(self, estimate: Estimate, seed: int) -> NoReturn:
        raise TiewiseError(
            "A fit with actor effects has no log-likelihood, AIC or BIC: summing over the effects is only "
            "approximate, and would not compare with other fits. Test terms by their p-values or with "
            "test(), and judge the effects by the intervals of their variances."
        )


def fit_actor_model(
    model: PStarModel, settings: Settings, seed: int, run: Run
) -> tuple[PStarModel, Estimate]:
    """The estimate, and the model at its decays."""
    assert isinstance(model, ActorModel)
    try:
        estimate = fit_with_actor_effects(model.problem, model.group_density, settings, seed, run)
    except OutOfTime:
        raise ConvergenceError(
            f"The fit had not started when max_time ({run.max_time:g} s) ran out. Allow more time."
        ) from None
    return model.at(estimate.values), estimate
