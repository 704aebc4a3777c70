"""A fitted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import pandas as pd

from tiewise.api.families import FAMILIES
from tiewise.api.repeating import python_call
from tiewise.api.saved import archive
from tiewise.checks.criteria import criteria
from tiewise.errors import DataError, TiewiseError
from tiewise.model.estimate import Estimate, Likelihood
from tiewise.model.groups.effects import group_table, heterogeneity_table
from tiewise.model.posterior import prior_table
from tiewise.model.protocol import Given, Model, Reworded
from tiewise.network import Network
from tiewise.options import check_choice, check_count
from tiewise.report import inference
from tiewise.report.arviz import data_tree
from tiewise.report.checks import Forecast, GoodnessOfFit, Scores, Surprises
from tiewise.report.display import Displayed, Shown
from tiewise.report.files import PathLike, replacing, writable
from tiewise.report.rows import Rows
from tiewise.report.sheet import Sheet
from tiewise.report.subject import Subject
from tiewise.report.summary import fit_summary
from tiewise.running import chosen_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tiewise.report.questions import Suggestions

# The checks and plots are imported where they are used, so that a plain fit starts quickly.


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """The result of every fitting function. Print it for a summary."""

    family: str
    """The function that made it, such as `tergm` or `j2`."""
    options: Mapping[str, Any]
    """That function's arguments besides the network, as JSON values, with the seed that was used."""
    model: Model
    estimate: Estimate
    command: str = ""
    """The command line that made it, if one did."""
    versions: Mapping[str, str] = field(default_factory=archive.current_versions)

    @property
    def network(self) -> Network:
        return self.model.network

    @property
    def level(self) -> float:
        """The coverage of the intervals."""
        return float(self.options.get("level", 0.95))

    @property
    def seed(self) -> int:
        """The seed that repeats this fit."""
        return int(self.options.get("seed") or 0)

    @property
    def table(self) -> pd.DataFrame:
        """By coefficient: estimate, std_error, mc_error, lower, upper, p_value (or ess and r_hat), label."""
        return inference.coefficient_table(self.estimate, self.level)

    @property
    def covariance(self) -> pd.DataFrame:
        return inference.covariance_table(self.estimate)

    def contrast(self, combination: str | Mapping[str, float]) -> pd.Series:
        """Estimate a weighted sum of coefficients, with its standard error and interval.

        A sum can be finite where its parts are not.

        Args:
            combination: The sum, such as "mutual.22 + mutual.2c" or "a - 2*b".
        """
        return inference.contrast(self.estimate, combination, self.level)

    def test(self, hypotheses: str | Sequence[str]) -> pd.Series:
        """Test several coefficients or contrasts at once, by Wald's test: its statistic, df and p_value.

        Args:
            hypotheses: Names, patterns such as "gwesp*", or sums such as "a - b", each of which is tested
                against 0; or equations such as "a = b = c" and "a = 1".
        """
        from tiewise.checks.joint import joint_test

        return joint_test(self.estimate, hypotheses)

    @cached_property
    def likelihood(self) -> Likelihood:
        """The log-likelihood with its Monte Carlo error, simulated on first use where it has to be."""
        return self.estimate.likelihood or self.model.likelihood(self.estimate, self.seed)

    @property
    def log_likelihood(self) -> float:
        return self.likelihood.value

    @property
    def log_likelihood_error(self) -> float:
        """The Monte Carlo error of `log_likelihood`. That of AIC and BIC is twice as large."""
        return self.likelihood.mc_error

    @property
    def aic(self) -> float:
        return criteria(self.likelihood)[0]

    @property
    def bic(self) -> float:
        return criteria(self.likelihood)[1]

    @property
    def pseudo_deviance(self) -> float | None:
        return self.estimate.pseudo_deviance

    @property
    def draws(self) -> pd.DataFrame | None:
        """Posterior or bootstrap draws, indexed by chain and draw; None for other fits."""
        return inference.draws_table(self.estimate)

    @property
    def actor_effects(self) -> pd.DataFrame | None:
        """Each actor's effects with their intervals; None where the model has none."""
        return self.model.actor_effects(self.estimate, self.level)

    @cached_property
    def heterogeneity(self) -> pd.DataFrame | None:
        """By coefficient that differs between groups: sd, lower, upper, p_value; None if groups are alike."""
        return heterogeneity_table(self.estimate, self.level)

    @property
    def group_effects(self) -> pd.DataFrame | None:
        """Each group's coefficients, shrunken toward the mean, with intervals; None if groups are alike."""
        return group_table(self.estimate, self.network.group_names, self.level)

    @property
    def priors(self) -> pd.DataFrame:
        """The priors of a posterior, written as `priors=` takes them."""
        return prior_table(self.model, self.estimate)

    def to_arviz(self, *, log_likelihood: bool = False) -> Any:
        """The draws of a posterior as ArviZ's DataTree, on request with each dyad's log-likelihood."""
        return data_tree(self.model, self.estimate, log_likelihood=log_likelihood)

    def loo(self) -> pd.Series:
        """How well a posterior predicts each dyad from all the others. `tiewise.loo` compares several."""
        from tiewise.checks.predictive.leave_one_out import loo_summary

        return loo_summary(self.family, self.model, self.estimate)

    def summary(self, *, rows: Rows = None, odds_ratios: bool = False, log_likelihood: bool = False) -> Shown:
        """Show the data in a line, the model, and each coefficient with its meaning.

        Args:
            rows: The coefficients to show, in order, by name or pattern, as in "gwesp*"; "*" is the rest.
                With a name, give its heading, or None to leave it out.
            odds_ratios: Add odds ratios, and give the intervals for them.
            log_likelihood: Add the log-likelihood, AIC and BIC even where that takes simulation.
        """
        likelihood = self.likelihood if log_likelihood else self.estimate.likelihood
        return fit_summary(self._subject, likelihood, odds_ratios, rows)

    def export(self, path: PathLike, *, rows: Rows = None) -> None:
        """Write the table to a .txt, .json, .csv, .md, .tex, .html, .xlsx or .docx file. See `summary`."""
        self.summary(rows=rows).export(path)

    @property
    def _subject(self) -> Subject:
        family = FAMILIES[self.family]
        if isinstance(self.model, Reworded):
            cited_as, reading = self.model.reworded(family.cited_as, family.reading)
            family = family._replace(cited_as=cited_as, reading=reading)
        return Subject(family, self.options, self.model, self.estimate, self.level, self.seed, self.versions)

    @property
    def sheets(self) -> Sequence[Sheet]:
        return self.summary().sheets

    @property
    def contents(self) -> Mapping[str, Any]:
        return self.summary().contents

    def simulate(
        self, n: int = 1, *, given: Literal["simulated", "observed"] = "simulated", seed: int | None = None
    ) -> list[Network]:
        """Draw networks from the fitted model, each wave following the one before it.

        Args:
            n: How many networks.
            given: With three waves or more, whether each follows the simulated wave before it, which makes a
                whole panel, or the observed one.
            seed: Repeats the simulations.
        """
        check_count("n", n, 1)
        check_choice("given", given, get_args(Given))
        return list(self.model.simulate(self.estimate, n, chosen_seed(seed), given=given))

    def gof(
        self,
        n: int = 100,
        *,
        statistics: Sequence[str] | None = None,
        formula: str | None = None,
        seed: int | None = None,
    ) -> GoodnessOfFit:
        """Compare the data with networks simulated from the fit.

        Args:
            n: How many networks to simulate.
            statistics: What to compare, from degree, outdegree, indegree, shared_partners,
                distance, triads, transitions and model; with two modes, also b1degree and the like.
                A behaviour has behaviour, behaviour_changes, behaviour_by_degree and autocorrelation.
                By default, all that suit the model. A model of
                values adds values, totals, sent, received, reciprocity, asymmetry, changes and shapes.
            formula: Further terms to compare, such as "triangle + isolates".
            seed: Repeats the simulations.
        """
        from tiewise.checks.gof.run import goodness_of_fit

        found = goodness_of_fit(
            self.model,
            self.estimate,
            n=n,
            statistics=statistics,
            formula=formula,
            level=self.level,
            seed=seed,
        )
        return GoodnessOfFit(**vars(found))

    def suggest(
        self, *, terms: str | Sequence[str] | None = None, n: int = 199, seed: int | None = None
    ) -> "Suggestions":
        """Rank the terms that the model lacks by score tests, whose p-values allow for their number.

        Args:
            terms: The terms to try, as in "triangle + isolates". By default, the usual structural terms and
                those of each attribute and covariate.
            n: How many networks to simulate.
            seed: Repeats the simulations.
        """
        from tiewise.model.suggestions import suggest
        from tiewise.report.questions import Suggestions

        groups_differ = self.options.get("vary") is not False
        return Suggestions(**vars(suggest(self.model, self.estimate, terms, groups_differ, n, seed)))

    def predict(
        self, *, given: Literal["rest", "none"] | None = None, seed: int | None = None
    ) -> pd.DataFrame:
        """Give the probability of a tie on each modelled pair. The column `given` says which probability.

        A model of values gives the `expected` value too, and its probability is that of any value but 0.

        Args:
            given: "rest" for a tie's probability given all the other ties, or "none" for that given no other
                tie of its wave. By default "none", but "rest" where pseudolikelihood fitted dependent pairs.
            seed: Repeats the result, where it takes simulation.
        """
        from tiewise.checks.predictive.prediction import tie_probabilities

        return tie_probabilities(self.model, self.estimate, given=given, seed=seed)

    def forecast(self, steps: int = 1, *, n: int = 1000, seed: int | None = None) -> Forecast:
        """Simulate the waves after the last observed one, each from the one before it.

        Args:
            steps: How many waves to look ahead.
            n: How many futures to simulate.
            seed: Repeats the simulations.
        """
        from tiewise.checks.predictive.forecast import forecast

        found = forecast(self.model, self.estimate, steps=steps, n=n, level=self.level, seed=seed)
        return Forecast(**vars(found))

    def score(
        self,
        held_out: Network | None = None,
        *,
        wave: int | str | None = None,
        n: int = 200,
        given: Literal["rest", "none"] | None = None,
        seed: int | None = None,
    ) -> Scores:
        """Measure prediction by ROC and precision-recall, on a held-out wave or else in sample.

        Args:
            held_out: Data with a wave after the last that the fit used. They may hold the earlier waves too.
            wave: The held-out wave to predict. By default, the next.
            n: How many futures to average the probabilities over.
            given: In sample, which other ties each probability is given, as in predict.
            seed: Repeats the simulations.
        """
        from tiewise.checks.predictive.scores import scores

        found = scores(self.model, self.estimate, held_out, wave=wave, n=n, given=given, seed=seed)
        return Scores(**vars(found))

    def marginal_effects(self) -> pd.DataFrame:
        """Give each predictor's average effect on the probability of a tie, among the pairs at risk.

        It is a step for a predictor with two values or a level of a factor, and otherwise a slope. Products
        move with their parts. The columns `kind` and `among` say in words what each effect is.
        """
        from tiewise.checks.predictive.prediction import marginal_effects

        return marginal_effects(self.model, self.estimate, level=self.level)

    def surprises(
        self, n: int = 10, *, given: Literal["rest", "none"] | None = None, seed: int | None = None
    ) -> Surprises:
        """List the ties and the actors that the model explains worst.

        Args:
            n: How many pairs and how many actors to list.
            given: Which other ties each probability is given, as in predict.
            seed: Repeats the result, where it takes simulation.
        """
        from tiewise.checks.predictive.prediction import surprises

        return Surprises(**vars(surprises(self.model, self.estimate, n=n, given=given, seed=seed)))

    def plot(
        self,
        kind: Literal["coefficients", "chains", "actors", "groups", "network"] = "coefficients",
        *,
        rows: Rows = None,
        colour: str | None = None,
        size: str | None = None,
    ) -> "Figure":
        """Draw the coefficients, the chains, the actors' or groups' effects, or the network over its waves.

        Args:
            kind: What to draw.
            rows: The coefficients to show, in order, by name or pattern, as in "gwesp*"; "*" is the rest.
                With a name, give its heading, or None to leave it out.
            colour: An attribute that gives each actor a colour and a shape.
            size: A numeric attribute that gives each actor a size; or "indegree", or "degree" if undirected.
        """
        from tiewise.report.plots.fit import fit_plot

        return fit_plot(kind, self.model, self.estimate, self.level, rows=rows, colour=colour, size=size)

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        n: int = 100,
        rows: Rows = None,
        odds_ratios: bool = False,
        log_likelihood: bool = False,
        colour: str | None = None,
        size: str | None = None,
        seed: int | None = None,
    ) -> None:
        """Write one self-contained HTML page with the data, table, plots, checks and methods.

        Args:
            path: The .html file to write.
            title: The page's heading. By default, the name of the model.
            n: How many networks to simulate for goodness of fit; 0 leaves it out.
            rows: The coefficients to show, in order, by name or pattern, as in "gwesp*"; "*" is the rest.
                With a name, give its heading, or None to leave it out.
            odds_ratios: Add odds ratios, and give the intervals for them.
            log_likelihood: Add the log-likelihood, AIC and BIC even where that takes simulation.
            colour: An attribute that gives each actor a colour and a shape.
            size: A numeric attribute that gives each actor a size; or "indegree", or "degree" if undirected.
            seed: Repeats the simulations. By default, the fit's own.
        """
        from tiewise.checks.gof.run import FEWEST_SIMULATIONS
        from tiewise.report.page import page
        from tiewise.report.plots.network import Drawing

        writable(path, (".html", ".htm"))
        check_count("n", n, FEWEST_SIMULATIONS if n else 0)
        seed = chosen_seed(self.seed if seed is None else seed)
        drawing = Drawing(self.network, self.model.modelled_relations or (0,), colour, size)
        summary = self.summary(rows=rows, odds_ratios=odds_ratios, log_likelihood=log_likelihood)
        gof: GoodnessOfFit | str
        try:
            gof = self.gof(n, seed=seed) if n else "It was left out on request."
        except TiewiseError as error:
            gof = str(error)
        call = python_call(self.family, self.network, self.options)
        priors = self.priors if inference.is_posterior(self.estimate) else None
        calls = filter(None, [self.command, call])
        text = page(self._subject, title, summary.sheets[0], priors, gof, calls, rows, drawing)
        with replacing(path) as file:
            file.write(text.encode())

    def save(self, path: PathLike) -> None:
        """Write the fit, with its data, to a file that `tiewise.load` opens."""
        # A likelihood that has been simulated since the fit is saved with it.
        estimate = replace(self.estimate, likelihood=vars(self).get("likelihood", self.estimate.likelihood))
        saved = archive.SavedFit(
            self.family, self.options, self.network, estimate, self.command, self.versions
        )
        archive.write(path, saved)


def load(path: PathLike) -> Fit:
    """Open a fit that `Fit.save` wrote. No code in the file is run."""
    saved = archive.read(path)
    try:
        model = FAMILIES[saved.family].load(saved.family, saved.network, saved.options, saved.estimate)
    except (TiewiseError, LookupError, TypeError) as problem:
        raise TiewiseError(f"The model saved in {path} cannot be set up again. {problem}") from None
    if not model.describes(saved.estimate):
        raise DataError(
            f"{path} is damaged: its estimates are not those of the model that it names. Fit the model again."
        )
    return Fit(saved.family, saved.options, model, saved.estimate, saved.command, saved.versions)
