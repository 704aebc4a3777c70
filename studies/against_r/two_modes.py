"""Random two-mode networks, and random calls of their terms with the arguments in R's order."""

import numpy as np

from studies.against_r.formulas import TERMS, Writer
from studies.against_r.networks import random_network

_FOR_EACH_MODE = {
    "#cov #covrange": "attr!",
    "#factor": "attr! base levels",
    "#factordistinct": "attr! levels",
    "#sociality": "nodes",
    "#star": "k! attr levels",
    "#starmix": "k! attr! base diff",
    "#twostar": "b1attr! b2attr base b1levels b2levels levels2",
    "#degree": "d! by levels",
    "#degrange": "from! to by homophily levels",
    "#mindegree #dsp": "d!",
    "#concurrent": "by levels",
    "gw#degree": "decay fixed attr cutoff levels",
    "gw#dsp": "decay fixed cutoff",
    "#nodematch": "attr! diff keep alpha beta by@attr levels",
}
"""# is b1 or b2, and @ the other."""
TWO_MODE_TERMS = {
    name.replace("#", own): arguments.replace("@", other).split()
    for names, arguments in _FOR_EACH_MODE.items()
    for name in names.split()
    for own, other in (("b1", "b2"), ("b2", "b1"))
} | {"coincidence": ["levels", "active"]}
_OF_ANY_NETWORK = (
    "edges density meandeg isolates kstar degree dsp gwdsp cycle nodemix mm nodematch nodefactor"
)
_CHOICES = {"alpha": ["0", "0.5", "1", "1"], "beta": ["0", "0.25", "1", "1"], "active": ["0", "1", "2"]}


def random_two_modes(rng, waves):
    """`first_mode` is the number of actors in mode 1."""
    data = random_network(rng, False, waves)
    first = int(rng.integers(3, len(data["ids"]) - 2))
    second = np.arange(len(data["ids"])) >= first
    return data | {
        "first_mode": first,
        "ties": (np.array(data["ties"]) * (second[:, None] != second)).tolist(),
    }


class TwoModeWriter(Writer):
    signatures = TERMS | TWO_MODE_TERMS

    def __init__(self, rng, data, lacks):
        super().__init__(rng, data, [*TWO_MODE_TERMS, *_OF_ANY_NETWORK.split()], lacks)

    def argument(self, term, name, attribute):
        if name in _CHOICES:
            return self.pick(_CHOICES[name])
        if name == "attr" and "cov" in term:
            return self.pick(['"grade"', '"score"', "~grade"])
        if name in ("b1attr", "b2attr", "byb1attr", "byb2attr"):
            return f'"{self.pick(["sex", "grade", "town", "flag"])}"'
        if name in ("b1levels", "b2levels") or term == "coincidence":
            return self.positions()
        return super().argument(term, name, attribute)

    def simple(self):
        return self.call()

    def product(self):
        among = ["edges", "b1cov", "b2cov", "b1factor", "b2factor", "nodematch"]
        return self.pick([":", "*"]).join(self.plain_call(among) for _ in range(2))
