"""`fixedas` and `fixallbut`: listed couples are fixed, or else they alone vary.

Where R takes a network or a list of ties, these take the name of a covariate: its couples with a value not 0.
"""

import numpy as np

from tiewise.arrays import Bools
from tiewise.errors import DataError, listing, suggestion
from tiewise.model.observed import stacked
from tiewise.model.space import SampleSpace
from tiewise.network import Couples
from tiewise.pstar.constraints.fixed_pairs import FixedPairs


class _Listed(FixedPairs):
    def listed(self, name: object) -> Couples:
        nodes, known = self.nodes, self.nodes.network.covariates
        if name is None:
            return Couples.none()
        if not isinstance(name, str) or name not in known:
            problem = (
                f"There is no covariate {name!r}.{suggestion(name, known)} " if isinstance(name, str) else ""
            )
            raise self.call.span.error(
                f"{problem}Give the pairs to read() in covariates=, as a list or a matrix, and name that "
                f"covariate here, as in {self.usage}."
            )
        parts = []
        for wave in nodes.waves:
            table = known[name].at(wave)
            if len(blank := nodes.to_nodes(wave, table.couples[np.isnan(table.value)])):
                raise DataError(
                    f"{self.call.span.text}: {name!r} is blank for {self.named(blank)}. Give 0 or 1."
                )
            parts.append(nodes.to_nodes(wave, table.couples[table.value != 0]))
        couples = stacked(parts)
        return couples[nodes.can_join(couples.source, couples.target)]

    def named(self, couples: Couples) -> str:
        nodes, network = self.nodes, self.nodes.network
        names = (
            f"{network.ids[nodes.actor[i]]} to {network.ids[nodes.actor[j]]} at wave "
            f"{network.wave_names[nodes.wave[i]]}"
            for i, j in zip(couples.source, couples.target, strict=True)
        )
        return listing(names, 4)


class FixedAs(_Listed):
    name, usage = "fixedas", 'fixedas(present="kin")'

    def read(self, fixed_dyads: object = None, present: object = None, absent: object = None) -> None:
        """The first keep their observed state. The data must agree with the others."""
        if fixed_dyads is None and present is None and absent is None:
            raise self.call.span.error(f"Name the pairs to fix, as in {self.usage}.")
        self._present, self._absent = self.listed(present), self.listed(absent)
        if len(both := self._present & self._absent):
            raise self.call.span.error(f"Some pairs are in both present and absent: {self.named(both)}.")
        self.stated = self._present | self._absent
        self.unusual = self.stated | self.listed(fixed_dyads)

    def fixes(self, couples: Couples) -> Bools:
        return couples.among(self.unusual)

    def start(self, space: SampleSpace, ties: Couples, unobserved: Couples) -> Couples:
        ties = stacked([ties, (self._present & unobserved) - ties])
        for wrong, state in (
            (self._present - ties, "present have no"),
            (self._absent & ties, "absent have a"),
        ):
            if len(wrong):
                raise DataError(
                    f"{self.call.span.text}: some pairs that are given as {state} tie in the data: "
                    f"{self.named(wrong)}. Correct them, or keep them as observed with fixed.dyads=."
                )
        return ties


class FixAllBut(_Listed):
    name, usage = "fixallbut", 'fixallbut("met")'

    def read(self, free_dyads: object) -> None:
        self.unusual = self.listed(free_dyads)

    def fixes(self, couples: Couples) -> Bools:
        return ~couples.among(self.unusual)
