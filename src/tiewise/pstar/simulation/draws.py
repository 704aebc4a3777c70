"""Drawing networks at given coefficients."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tiewise.arrays import Floats, Ints
from tiewise.engine.chain import OverCeiling
from tiewise.engine.statistics import TrackedGraph
from tiewise.errors import ConvergenceError, DegeneracyError
from tiewise.model.diagnostics import effective_size, r_hat
from tiewise.network import Couples, Network
from tiewise.pstar.problem import Problem
from tiewise.pstar.simulation import degeneracy
from tiewise.pstar.simulation.chains import MAX_TIES, Chains
from tiewise.pstar.tapering import Taper
from tiewise.running import PIECES, Run

_FEW_CHAINS, LONG_WORK = 2, 2_000_000
"""Work of so many steps, about 0.2 s, gets many chains. No number depends on the cores, so that a seed gives
the same networks on any machine."""
_MOST_SWEEPS = 200_000
"""A burn-in that has not settled by then is given up."""
_QUICK_STEPS, _MANY_STEPS = 20_000, 2_000_000
"""A burn-in takes at least the first per network. After the second, one network needs only a level trace."""
_LEAST_EFFECTIVE = 14
_MOST_EFFECTIVE = 60
"""The effective draws of a burn-in, from `_LEAST_EFFECTIVE` for one network up to this for many."""
INDEPENDENT = 3
"""The correlation times between independent draws.

If a share w of the variance fades slowly, s correlation times leave a correlation of w exp(-2ws). That is at
most 0.18 / s, so 3 keeps it under 0.1 even where the time was understated by a third.
"""
_ONCE_MEASURED = 2
"""The same, once a run has measured the correlation time of its own draws."""
_FORGETTING = 4
"""The correlation times after which a chain no longer remembers the data."""
RELAXATION = 12
"""Correlation times per draw. New earlier waves put the chain far from its equilibrium, and it loses a tie
sooner than it finds one. At 4 times, a tenth of the non-respondents' ties were lost."""
_FEWEST_SWEEPS = 3
"""Between draws, since single ties can be slower to change than the statistics show."""
_LOOKS, _TELLING = 4, 100
"""Records of the statistics per draw, and the effective draws from which they give a correlation time."""
_CHEAP_STEPS = 2_500
"""They cost no more than handling a draw does."""
_SHORT_RUN = 1.2
"""A short run tends to understate the correlation time, so it is raised by this factor. Chosen by trial."""
_COLLAPSED_SHARE, _COLLAPSED_MARGIN = 0.25, 30
"""A fitted model has collapsed if it keeps this many ties fewer than this share. Chosen by trial."""
_LEVEL_R_HAT = 1.4
"""A steady trend gives 2.6."""


@dataclass(frozen=True, eq=False)
class Distribution:
    """A model with its coefficients."""

    problem: Problem
    coefficients: Floats
    taper: Taper | None = None
    fitted: bool = False
    """Whether its networks should look like the data, so that any other kind is an error."""
    correlation_time: float | None = None
    """The steps per effective draw of the slowest statistic, where a fit's long run has shown them."""
    group_effects: Floats | None = None
    """Groups by statistics: what each group adds to the coefficients."""
    actor_effects: Floats | None = None
    """Modelled relations by actors by two: what a tie gains from its sender, and from its receiver."""

    def chains(self, seed: np.random.SeedSequence, number: int, conditional: bool = False) -> Chains:
        chains = Chains(self.problem, seed, number, conditional)
        chains.set(coefficients=self.coefficients)
        if self.fitted:
            chains.hold_near_data(degeneracy.ceiling(self.problem))
        chains.set_group_effects(self.group_effects)
        chains.set_actor_effects(self.actor_effects)
        if self.taper is not None:
            chains.set_taper(self.taper.weights, self.taper.centre)
        elif self.group_effects is None:
            chains.group_totals(np.zeros(len(self.problem.totals), np.int64))
        return chains

    def at(self, drawn: Floats) -> "Distribution":
        """At other coefficients, which have a row for each group if these differ."""
        if drawn.ndim == 1:
            return replace(self, coefficients=drawn)
        return replace(self, group_effects=drawn - self.coefficients)

    def set_parameters(self, chains: Chains, drawn: Floats) -> None:
        """Put running chains at other coefficients, as `at` takes them."""
        other = self.at(drawn)
        chains.set(coefficients=other.coefficients)
        chains.set_group_effects(other.group_effects)

    def added_by_groups(self, blocks: Ints) -> Floats:
        """Rows by statistics: what the groups of these blocks add to the coefficients."""
        if self.group_effects is None:
            return np.broadcast_to(0.0, (len(blocks), len(self.coefficients)))
        return self.group_effects[self.problem.group_of_block[blocks]]

    def gains(self, relation: int, couples: Couples) -> Floats:
        """What the actors' effects add to the log-odds of these ties of a modelled relation."""
        assert self.actor_effects is not None
        effects, actor = self.actor_effects[relation], self.problem.frame.actor
        return np.asarray(effects[actor, 0][couples.source] + effects[actor, 1][couples.target])

    def runaway(self, reached: Floats) -> DegeneracyError:
        advice = "So it cannot be simulated. Fit it by maximum likelihood with taper=True, "
        advice += "or use weighted terms such as gwesp(0.5)."
        limit = f"They passed the limit of {MAX_TIES:,} ties. Lower the coefficients."
        if self.problem.binding.reference:
            advice = "So it cannot be simulated. Fit it with taper=True, or with fewer terms of dependence."
            limit = "They passed the limit on a value or on the number of ties. Lower the coefficients."
        return degeneracy.ran_away(self.problem, reached, advice=advice if self.fitted else limit)

    def states(
        self, n: int, seed: np.random.SeedSequence, run: Run, conditional: bool = False, spacing: float = 1
    ) -> Iterator[TrackedGraph]:
        """Independent draws, or draws `spacing` times as far apart. Each is valid until the next."""
        times = INDEPENDENT * spacing
        chains = self.chains(seed, 1, conditional)
        try:
            if conditional or self.correlation_time is None:
                steps, times = _SHORT_RUN * burn_in(chains, run, n, n * times), max(times, 1)
            else:
                steps = self.correlation_time
                chains.draw(1, math.ceil(_FORGETTING * max(steps, chains.sweep)), run)
            if (
                self.fitted
                and not conditional
                and chains.ties < self.problem.tie_count * _COLLAPSED_SHARE - _COLLAPSED_MARGIN
            ):
                raise OverCeiling(chains.samplers[0])
            yield chains.samplers[0].tracked
            for done, tracked in enumerate(_spaced(chains, n - 1, steps, times, run), 1):
                run.report(done / n, "simulating")
                yield tracked
        except OverCeiling as runaway:
            raise self.runaway(runaway.sampler.tracked.totals.sum(axis=0)) from None

    def network(self, tracked: TrackedGraph) -> Network:
        """The data with the modelled ties of a state. Ties that were not modelled stay."""
        if self.problem.binding.reference:
            from tiewise.model.valued.ties import with_values

            return with_values(self.problem.network, self.problem.values_as_actors(tracked))
        return self.problem.network.with_ties(self.problem.as_actors(tracked, self.problem.unmodelled_ties))


def _spaced(chains: Chains, n: int, steps: float, times: float, run: Run) -> Iterator[TrackedGraph]:
    """Draws from each chain in turn. A long run improves on the correlation time of `steps` as it goes.

    The chains double in number each correlation time. Many that set out from one state would all resemble it.
    """

    def distance() -> float:
        return max(times * steps, min(2 * steps, _CHEAP_STEPS), _FEWEST_SWEEPS * chains.sweep)

    apart, since_fork, telling = distance(), math.inf, _TELLING
    most = PIECES if n * apart >= LONG_WORK else _FEW_CHAINS
    records: list[Floats] = []
    while n:
        number = len(chains.samplers)
        if number < min(most, n) and since_fork >= steps:
            chains.fork(number := min(2 * number, n))
            records, since_fork = [], 0
        del chains.samplers[n:]
        interval = math.ceil(apart / _LOOKS)
        records.append(chains.draw(_LOOKS, interval, run).sum(axis=2))
        yield from (sampler.tracked for sampler in chains.samplers)
        n, since_fork = n - len(chains.samplers), since_fork + apart
        if n and len(records) * number * min(apart / steps, 1) >= telling:
            # One jump between modes would otherwise ask for a run without end.
            steps = min(correlation_time(np.hstack(records), interval), 4 * steps)
            times = min(times, _ONCE_MEASURED)
            apart, records, telling = distance(), [], 2 * telling


def branches_for(chains: int, count: int, interval: int, shortest: int) -> int:
    """Into how many each chain should branch, to share `count` draws. A branch makes `shortest` at least."""
    branches = math.ceil(PIECES / chains)
    return branches if count * chains * interval >= LONG_WORK and count >= branches * shortest else 1


def _varying(draws: Floats) -> Floats:
    """The statistics that vary by more than rounding."""
    return draws[..., np.ptp(draws, axis=(0, 1)) > 1e-8 * (1 + np.abs(draws).max(axis=(0, 1)))]


def correlation_time(draws: Floats, interval: int) -> float:
    """In steps, for the slowest statistic of chains by draws by statistics."""
    count = draws.shape[0] * draws.shape[1]
    return float(count * interval / effective_size(_varying(draws)).min(initial=count))


def burn_in(chains: Chains, run: Run, wanted: int, to_come: float) -> float:
    """Run one chain until its statistics stop drifting. Return their correlation time, in steps.

    The `wanted` draws will take `to_come` correlation times. A share of that is spent here, since a short
    run can miss slow swings.
    """
    enough = np.clip(to_come / 3, _LEAST_EFFECTIVE, _MOST_EFFECTIVE)
    # With many statistics, some would look slow by chance in a short record.
    count, steps = int(1.5 * enough) + 2 * len(chains.problem.binding.names), 0
    least = _QUICK_STEPS * min(wanted, 25)
    recent: deque[tuple[Floats, int]] = deque(maxlen=3)
    while steps < _MOST_SWEEPS * chains.sweep:
        interval = max(4 * chains.sweep, steps // 5, least // 5) // count + 1
        recent.append((chains.draw(count, interval, run).sum(axis=2), count * interval))
        steps += count * interval
        draws = np.hstack([own for own, _ in recent])
        varying = _varying(draws)
        effective = effective_size(varying).min(initial=draws.shape[1])
        chains.tune()
        run.report(0, "reaching equilibrium")
        # One draw needs no correlation time, only an end of the drift.
        level = wanted == 1 and steps > _MANY_STEPS and np.all(r_hat(varying) < _LEVEL_R_HAT)
        # Small models are cheap, and a rare event can hide from a short run.
        if (level or effective >= enough) and steps >= least and len(recent) == recent.maxlen:
            return float(sum(length for _, length in recent) / effective)
        if steps > _MOST_SWEEPS * chains.sweep / 4:
            enough = _LEAST_EFFECTIVE
    raise ConvergenceError(
        "The simulation did not settle: the model is close to degenerate. Try weaker dependence terms."
    )
