"""Who takes part in a study, and what its survey fails to record."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import tiewise as tw


@dataclass(frozen=True)
class Survey:
    groups: tuple[int, ...] = (40,)
    """Their sizes."""
    waves: int = 1
    silent: float = 0
    """The share who do not answer, drawn anew at each wave."""
    leaving: float = 0
    """The share who leave for good before each wave after the first."""
    limit: int | None = None
    """The most names that one may give."""
    blank: float = 0
    """The share whose sex is not known."""
    directed: bool = True

    def roster(self, random):
        """`sex` and `score` will affect the ties, and `noise` will not."""
        size = sum(self.groups)
        columns = {
            "id": [f"a{actor}" for actor in range(size)],
            "group": np.repeat([f"g{group}" for group in range(len(self.groups))], self.groups),
            "sex": random.permutation(np.resize(["F", "M"], size)),
            "score": random.normal(size=size),
            "noise": random.normal(size=size),
        }
        return pd.DataFrame(columns)

    def presence(self, random):
        """Waves by actors, with one more wave than is observed. Nobody leaves before that one."""
        present = np.ones((self.waves + 1, sum(self.groups)), bool)
        for wave in range(1, self.waves):
            staying = np.flatnonzero(present[wave - 1])
            present[wave:, random.choice(staying, round(self.leaving * len(staying)), replace=False)] = False
        return present

    def recorded(self, roster, present, ties, random):
        """The network as it reaches the researcher.

        Low scorers answer less often. Their score is known, so their ties are missing at random.
        """
        ids, matrices = roster["id"].to_numpy(), []
        for wave in range(self.waves):
            there = np.flatnonzero(present[wave])
            weights = np.exp(-0.5 * roster["score"].to_numpy()[there])
            count = round(self.silent * len(there))
            silent = random.choice(len(there), count, replace=False, p=weights / weights.sum())
            answers = ties[wave][np.ix_(there, there)].astype(float)
            if self.directed:
                answers[silent] = np.nan
            else:
                answers[silent] = answers[:, silent] = np.nan
            matrices.append(pd.DataFrame(answers, ids[there], ids[there]))
        unknown = random.permutation(len(ids)) < round(self.blank * len(ids))
        nodes = roster.assign(sex=roster["sex"].mask(unknown))
        groups = "group" if len(self.groups) > 1 else False
        return tw.read(matrices, nodes=nodes, groups=groups, directed=self.directed)


def possible(roster, present):
    """The pairs that can have a tie: two actors who are present, and in one group."""
    group = roster["group"].to_numpy(str)
    return np.outer(present, present) & (group[:, None] == group) & ~np.eye(len(group), dtype=bool)


def predictors(roster):
    """What each tie adds to the statistics that depend on no other tie, by the statistic's name."""
    sex, score, noise = roster["sex"].to_numpy(str), roster["score"].to_numpy(), roster["noise"].to_numpy()
    ones = np.ones((len(roster), len(roster)))
    return {
        "edges": ones,
        "nodematch.sex": ones * (sex[:, None] == sex),
        "nodeicov.score": ones * score,
        "absdiff.noise": np.abs(noise[:, None] - noise),
    }
