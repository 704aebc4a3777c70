"""An ERGM with actor effects, as the rest of the package sees it.

Whatever it predicts is for the observed actors, and is a mean over draws of their effects.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import starmap
from typing import Any, NoReturn, TypeVar

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.errors import ConvergenceError, TiewiseError
from tiewise.model.effects import MarginalEffects
from tiewise.model.estimate import Estimate, Limit
from tiewise.model.kinds import Kind, KindProbabilities
from tiewise.model.observed import Ties
from tiewise.model.protocol import Given
from tiewise.network import Couples, Network
from tiewise.options import normal_quantile
from tiewise.pstar.actors.distribution import ActorDistribution
from tiewise.pstar.actors.effects import variances_of
from tiewise.pstar.actors.fitting import fit_with_actor_effects
from tiewise.pstar.model import PStarModel
from tiewise.pstar.prediction import probabilities as prediction
from tiewise.pstar.prediction.choices import Choices, InState
from tiewise.pstar.prediction.kinds import Draw, by_draw, described, require_kinds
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

    def _completions(self, estimate: Estimate, run: Run) -> Iterator[tuple[Floats, Ties | None]]:
        """Each draw of the effects, with the ties at a draw of the unobserved ones if that is needed."""
        distribution = self.distribution(estimate)
        rows = distribution.rows
        if self._imputes(estimate):
            for row, tracked in distribution.with_states(len(rows), np.random.SeedSequence(0), run, True, 0):
                yield row, self.problem.modelled_ties(tracked)
        else:
            for done, row in enumerate(rows):
                run.report(done / len(rows))
                yield row, None

    def _completed(self, estimate: Estimate, run: Run) -> Iterator[Distribution]:
        """The plain ERGM at each of those."""
        return starmap(self.distribution(estimate).given, self._completions(estimate, run))

    def _mean(
        self,
        estimate: Estimate,
        choices: prediction.GivenOtherPairs | Choices,
        probabilities: Callable[[InState, Distribution], Floats],
        seed: int,
        run: Run,
        simulated: bool,
        conditional: bool = False,
    ) -> Floats:
        """Over the draws of the effects, on the data or on a `simulated` network for each."""
        distribution = self.distribution(estimate)
        rows, seeds = distribution.rows, np.random.SeedSequence(seed)
        if simulated:
            states = distribution.with_states(len(rows), seeds, run, conditional, spacing=0)
            draws = ((row, choices.given(own, self.problem.modelled_ties(own))) for row, own in states)
        else:
            data = choices.given_data()
            draws = ((row, data) for row in rows)
        each = run.stream(
            lambda draw: probabilities(draw[1], distribution.at(draw[0])), draws, threaded=False
        )
        return np.asarray(sum(each) / len(rows))

    def _given_none(
        self, estimate: Estimate, base: Base, couples: Couples, degrees: bool, seed: int, run: Run
    ) -> tuple[Floats, None]:
        pairs = prediction.GivenOtherPairs(self.problem, base, couples)
        return self._mean(estimate, pairs, pairs.probabilities, seed, run, self.dependent), None

    def _given_rest(self, estimate: Estimate, base: Base, couples: Couples, seed: int, run: Run) -> Floats:
        self.problem.require_known_room("probabilities given the rest", 'Use given="none".')
        choices, imputes = prediction.rest_choices(self.problem, base, couples), self._imputes(estimate)
        return self._mean(estimate, choices, lambda given, at: given.tied(at)[0], seed, run, imputes, True)

    def _limited_by_node(self, estimate: Estimate, base: Base, couples: Couples, received: bool) -> Floats:
        with Run("Predicting") as run:
            distribution = self.distribution(estimate)
            draws = map(distribution.at, distribution.rows)
            each = run.stream(
                lambda own: limited_degrees(own, base, couples, received), draws, threaded=False
            )
            return np.asarray(np.mean([*each], axis=0))

    def _in_futures(
        self, fitted: Distribution, estimate: Estimate, n: int, seed: int
    ) -> Iterator[Distribution]:
        # The same stream as in `forecast`, so that each future meets the effects that it was drawn at.
        return map(fitted.at, self.drawn_coefficients(estimate, n, np.random.default_rng([seed, 1])))

    def _over_draws(
        self, estimate: Estimate, title: str, find: Callable[[Estimate, Run], list[Found]]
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
            found = find(known, run)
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
            lambda known, run: [
                marginal_effects(own, known, columns, False, run) for own in self._completed(estimate, run)
            ],
        )

    def kind_probabilities(self, estimate: Estimate, kinds: Sequence[Kind]) -> KindProbabilities:
        require_kinds(self.problem, kinds)
        distribution = self.distribution(estimate)
        first = distribution.given(distribution.rows[0])

        def find(known: Estimate, run: Run) -> list[KindProbabilities]:
            # One binding serves every draw, since the effects only add to the log-odds.
            problem, draws = first.problem, []
            for row, ties in self._completions(estimate, run):
                own = distribution.at(row)
                state = problem if ties is None else problem.with_ties(ties)
                draws.append(Draw(state, replace(first, coefficients=np.append(own.coefficients, 1)), own))
            values, slopes, pairs = by_draw(problem, draws, known, kinds, run)
            return [described(problem, known, *own, pairs) for own in zip(values, slopes, strict=True)]

        return self._over_draws(estimate, "Probabilities", find)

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
