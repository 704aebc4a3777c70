"""Random calls of every term that tiewise and R share, with the arguments in R's order."""

import json

SIGNATURES = {
    "edges meandeg density isolates balance twopath m2star simmelian": "",
    "degree1.5 odegree1.5 idegree1.5": "",
    "mutual": "same by diff keep levels",
    "asymmetric": "attr diff keep levels",
    "triangle triangles ttriple ttriad ctriple ctriad": "attr diff levels",
    "transitiveties cyclicalties": "attr levels",
    "triadcensus": "levels",
    "cycle": "k! semi",
    "threetrail threepath": "keep levels",
    "esp dsp nsp desp ddsp dnsp": "d! type",
    "gwesp gwdsp gwnsp dgwesp dgwdsp dgwnsp": "decay fixed cutoff type",
    "gwdegree gwodegree gwidegree": "decay fixed attr cutoff levels",
    "kstar ostar istar": "k! attr levels",
    "degree odegree idegree": "d! by homophily levels",
    "degrange odegrange idegrange": "from! to by homophily levels",
    "concurrent": "by levels",
    "nodecov nodemain nodeocov nodeicov": "attr!",
    "nodefactor nodeofactor nodeifactor": "attr! base levels",
    "sociality": "attr base levels nodes",
    "sender receiver": "base nodes",
    "nodematch": "attr! diff keep levels",
    "absdiff": "attr! pow",
    "diff": "attr! pow dir sign.action",
    "nodemix": "attr! base b1levels b2levels levels levels2",
    "mm": "attrs! levels levels2",
    "absdiffcat": "attr! base levels",
    "edgecov": "x!",
}
"""R's arguments; ! marks those that it requires."""
TERMS = {name: arguments.split() for names, arguments in SIGNATURES.items() for name in names.split()}
TEMPORAL = ["Form", "Persist", "Diss", "Change", "Cross"]
OPERATORS = [*TEMPORAL, "S", "offset"]
_WITH_LEVELS = [
    "nodefactor",
    "nodeofactor",
    "nodeifactor",
    "nodematch",
    "nodemix",
    "mm",
    "mutual",
    "absdiffcat",
    "triadcensus",
]
_WITH_LEVELS += ["sender", "receiver", "sociality"]
_INDEPENDENT = [
    "edges",
    "nodecov",
    "nodeocov",
    "nodeicov",
    "nodefactor",
    "nodeifactor",
    "nodematch",
    "absdiff",
    "diff",
    "edgecov",
]
_NUMERIC = ["nodecov", "nodemain", "nodeocov", "nodeicov", "absdiff", "diff", "absdiffcat"]
_CHOICES = {
    "diff": ["TRUE", "TRUE", "T", "FALSE"],
    "fixed": ["TRUE"] * 5 + ["FALSE"],
    "homophily": ["TRUE", "FALSE"],
    "semi": ["TRUE", "FALSE"],
    "decay": ["0", "0.25", ".5", "1", "log(2)", "2.5", "1e-4"],
    "cutoff": ["30", "12", "2"],
    "type": ['"OTP"', '"ITP"', '"OSP"', '"ISP"', '"RTP"'],
    "pow": ["0", "1", "2", "3", "0.5"],
    "dir": ['"t-h"', '"h-t"', '"tail-head"'],
    "sign.action": ['"identity"', '"abs"', '"posonly"', '"negonly"'],
    "k": ["1", "2", "3", "4", "5", "2:3", "3:4", "c(4,3)", "c(3,3)"],
    "d": ["0", "1", "2", "3", "0:2", "c(3,1)", "c(1,1)", "20"],
    "from": ["0", "1", "3", "c(1,3)", "2:1"],
    "to": ["4", "Inf", "c(4,5)", "c(2,Inf)", "30"],
    "x": ["near"],
    "b1levels": ["NULL"],
    "b2levels": ["NULL"],
}


def _literal(value):
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def _vector(items):
    return str(items[0]) if len(items) == 1 else f"c({','.join(map(str, items))})"


class Writer:
    """Writes random formulas for one network. `lacks(term, argument)` says which arguments to use rarely."""

    signatures = TERMS

    def __init__(self, rng, data, names, lacks):
        self.rng, self.data, self.names, self.lacks = rng, data, names, lacks

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def some(self, options):
        """One to three of them in any order, now and then with a repeat."""
        number = min(len(options), self.pick([1, 1, 2, 2, 3]))
        return [options[k] for k in self.rng.choice(len(options), number, replace=self.rng.random() < 0.2)]

    def positions(self):
        return self.pick([_vector(self.some([1, 2, 3]))] * 4 + ["1:2", "2:1", "0", "0:2", "-1", "9", "NULL"])

    def levels(self, values):
        named = _vector([_literal(value) for value in self.some(values)])
        negative = _vector([-k for k in self.some([1, 2, 3])])
        logical = _vector([self.pick(["TRUE", "FALSE"]) for _ in range(self.pick([1, 2, 3, 4]))])
        choices = [self.positions(), self.positions(), negative, "-(1:2)", logical, "TRUE"]
        return self.pick([*choices, named, f"I({named})", f"I({named})"])

    def argument(self, term, name, attribute):
        if name in _CHOICES:
            return self.pick(_CHOICES[name])
        if name in ("attr", "attrs", "same", "by"):
            return self.pick([f'"{attribute}"'] * 3 + [f"~{attribute}"])
        if name in ("base", "keep"):
            return self.positions()
        values = list(dict.fromkeys(self.data["attributes"][attribute]))
        if name == "nodes":
            values = self.pick([self.data["ids"], [1, 2, 3, 4]])
        elif name == "levels2":
            values = [f"{a}.{b}" for a in values for b in values]
        elif term == "triadcensus":
            values = self.pick([["003", "012", "021D", "300"], [0, 1, 2, 3], ["1", "2"]])
        elif term == "absdiffcat":
            values = [0, 1, 2, 3]
        return self.levels(values)

    def call(self, among=None):
        term = self.pick([name for name in among or self.names if name in self.names])
        numeric = term in _NUMERIC and self.rng.random() < 0.97
        attribute = self.pick(["grade", "score"] if numeric else list(self.data["attributes"]))
        written, in_order = [], True
        for name in self.signatures[term]:
            required, name = name.endswith("!"), name.rstrip("!")
            chance = {"decay": 0.95, "fixed": 0.9, "base": 0.3, "keep": 0.3}.get(name, 0.55)
            if not required and self.rng.random() > (0.03 if self.lacks(term, name) else chance):
                in_order = False
                continue
            in_order = in_order and self.rng.random() < (0.9 if required else 0.5)
            value = self.argument(term, name, attribute)
            written.append(value if in_order else f"{name}={value}")
        if self.rng.random() < 0.1:
            written.sort(key=lambda text: "=" not in text)
        return f"{term}({', '.join(written)})" if written else term

    def simple(self):
        return self.call(_WITH_LEVELS if self.rng.random() < 0.45 else None)

    def product(self):
        shape = self.pick(
            ["#:#", "#*#", "#:#:#", "#*#*#", "(#+#):#", "#:(#+#)", "(#+#):(#+#)", "(#+#)*#", "#*#:#", "#:#*#"]
        )
        among = [*_INDEPENDENT, "nodemix", "density", "meandeg", "mutual", "triangle"]
        if self.rng.random() < 0.8:
            among = _INDEPENDENT
        while "#" in shape:
            shape = shape.replace("#", self.plain_call(among), 1)
        return shape

    def plain_call(self, among):
        """The shortest of three calls, so that a product of several is seldom refused for one of them."""
        term = self.pick([name for name in among if name in self.names])
        return min((self.call([term]) for _ in range(3)), key=len)

    def subgraph(self, inner):
        attribute = self.pick(list(self.data["attributes"]))
        value = self.pick(self.data["attributes"][attribute])
        value = self.pick([value] * 5 + [str(value), 8])
        sign = self.pick(["==", "!=", "!=", "<", ">", "<=", ">="])
        return f"S(~{inner}, ~{attribute} {sign} {_literal(value)})"

    def offset(self, inner):
        which = self.pick([""] * 8 + [", TRUE", ", 1", ", 2", ", c(TRUE,FALSE)", ", -1"])
        return f"offset({inner}{which})"

    def static(self, depth=0):
        kind = self.rng.random() if depth < 2 else 1
        if kind < 0.17:
            return self.subgraph(self.static(depth + 1))
        if kind < 0.23:
            return self.offset(self.static(depth + 1))
        if kind < 0.33:
            return self.product()
        return self.simple()

    def formula(self):
        if len(self.data["ties"]) == 1:
            return self.static()
        whole = f"{self.pick(TEMPORAL)}(~{self.static(1)})"
        bare = self.pick([self.simple(), self.subgraph(self.simple()), self.product()])
        return self.pick([whole] * 8 + [self.offset(whole), bare])
