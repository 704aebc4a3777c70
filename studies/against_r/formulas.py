"""Random calls of every term that tiewise and R share, with the arguments in R's order."""

import json
import re

import numpy as np

SIGNATURES = {
    "edges meandeg density isolates balance twopath m2star simmelian": "",
    "degree1.5 odegree1.5 idegree1.5": "",
    "transitive intransitive nearsimmelian simmelianties opentriad isolatededges degcor degcrossprod": "",
    "mutual": "same by diff keep levels",
    "asymmetric": "attr diff keep levels",
    "triangle triangles ttriple ttriad ctriple ctriad tripercent": "attr diff levels",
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
    "concurrent concurrentties": "by levels",
    "nodecov nodemain nodeocov nodeicov nodecovrange nodeocovrange nodeicovrange": "attr!",
    "nodefactordistinct nodeofactordistinct nodeifactordistinct": "attr! levels",
    "smalldiff": "attr! cutoff!",
    "attrcov": "attr! mat!",
    "altkstar": "lambda! fixed",
    "nodefactor nodeofactor nodeifactor": "attr! base levels",
    "sociality": "attr base levels nodes",
    "sender receiver": "base nodes",
    "nodematch": "attr! diff keep levels",
    "absdiff": "attr! pow",
    "diff": "attr! pow dir sign.action",
    "nodemix": "attr! base b1levels b2levels levels levels2",
    "mm": "attrs! levels levels2",
    "absdiffcat": "attr! base levels",
    "edgecov dyadcov hamming localtriangle": "x!",
}
"""R's arguments; ! marks those that it requires."""
TERMS = {name: arguments.split() for names, arguments in SIGNATURES.items() for name in names.split()}
TEMPORAL = ["Form", "Persist", "Diss", "Change", "Cross"]
OPERATORS = [*TEMPORAL, "S", "offset", "F", "NodematchFilter", "Symmetrize", "Sum", "Label", "For"]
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
_NUMERIC = ["nodecov", "nodemain", "nodeocov", "nodeicov", "absdiff", "diff", "absdiffcat", "smalldiff"]
_NUMERIC += ["nodecovrange", "nodeocovrange", "nodeicovrange"]
_AMOUNTS = """log(grade); grade^2/100; score - mean(score); scale(grade); rank(score); grade %/% 3
-grade %% 4
(grade - min(grade))/sd(grade); pmin(score, 1); ifelse(flag, grade, 0); as.numeric(txt); sqrt(abs(score))
round(grade/4); grade > 8; as.numeric(factor(sex)); I(grade*flag); log(grade, 2); flag
exp(-grade) * 1e5"""
_SEVERAL_AMOUNTS = [
    'c("grade", "score")',
    "~cbind(grade, score)",
    "~cbind(grade, grade^2)",
    "~poly(grade, 2)",
]
_SEVERAL_AMOUNTS += ["~poly(grade, 3, raw=TRUE)", "~cbind(a=grade, b=log(grade))"]
_CATEGORIES = """grade > 8; grade %/% 3; !flag | sex == "F"; grade %in% 8:10; cut(grade, 2); factor(grade)
cut(grade, c(0, 8, 10, Inf)); cut(grade, c(7, 9, 12), include.lowest=TRUE, right=FALSE); as.factor(sex)
cut(score, quantile(score, c(0, 0.5, 1)), include.lowest=TRUE); paste(sex, flag); paste0(sex, grade > 9)
ifelse(score > 0, "up", "down"); grade >= median(grade); tolower(town); substr(txt, 1, 1)
xor(flag, grade < 9); factor(sex, levels=c("M", "F")); cbind(sex, txt)"""
_SEVERAL_CATEGORIES = ['c("sex", "flag")', 'c("grade", "sex")', 'COLLAPSE_SMALLEST("grade", 2, 0)']
_SEVERAL_CATEGORIES += ['COLLAPSE_SMALLEST("txt", 2, "rest")', '(~grade) %>% COLLAPSE_SMALLEST(2, "rest")']
_BY_SIZE = ["-LARGEST", "-SMALLEST", "LARGEST", "LARGEST(2)", "SMALLEST(2)", "-SMALLEST(2)"]
_FILTERS = ['nodematch("sex")', '!nodematch("grade")', 'absdiff("grade") < 2', 'nodecov("score") >= 0.25']
_FILTERS += ["edgecov(near)", "edgecov(near) == 1", 'nodefactor("flag")', "nodematch(~grade > 8)"]
_CONDITIONS = ["grade > median(grade)", "flag", 'sex == "F" | grade > 9', "grade %in% c(7, 9, 10)", "!flag"]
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
    "lambda": ["2", "1", "0.7", "3.5"],
    "b1levels": ["NULL"],
    "b2levels": ["NULL"],
}


def _literal(value):
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


def _formulas(text):
    return [f"~{part.strip()}" for part in re.split("[;\n]", text)]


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
        choices += [self.pick(_BY_SIZE), self.pick(_BY_SIZE), f"~. != {_literal(self.pick(values))}"]
        return self.pick([*choices, named, f"I({named})", f"I({named})"])

    def computed(self, term):
        if term not in _NUMERIC:
            return self.pick([*_formulas(_CATEGORIES), *_SEVERAL_CATEGORIES])
        several = term.endswith(("cov", "main")) and self.rng.random() < 0.4
        return self.pick(_SEVERAL_AMOUNTS if several else _formulas(_AMOUNTS))

    def matrix(self, size, entries):
        cells = self.rng.choice(entries, (size, size))
        if not self.data["directed"]:
            cells = np.where(np.tri(size, dtype=bool), cells, cells.T)
        return f"matrix({_vector(cells.ravel())}, {size})"

    def argument(self, term, name, attribute):
        if name in _CHOICES:
            return self.pick(_CHOICES[name])
        if name == "x":
            return "near" if term.endswith("cov") else "kin"
        if name == "attrs" and self.rng.random() < 0.4:
            return " ~ ".join(self.pick([attribute, "sex", "grade > 8", "."]) for _ in range(2))
        if name in ("attr", "attrs", "same", "by"):
            if term != "attrcov" and self.rng.random() < 0.35:
                return self.computed(term)
            return self.pick([f'"{attribute}"'] * 3 + [f"~{attribute}"])
        if name in ("base", "keep"):
            return self.positions()
        values = list(dict.fromkeys(self.data["attributes"][attribute]))
        if name == "mat":
            return self.matrix(len(values), ["0", "1", "-2", "0.5"])
        if name == "levels2" and self.rng.random() < 0.3:
            return self.matrix(len(values), self.pick([["TRUE", "FALSE"], ['"a"', '"b"', '""', "NA"]]))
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
            shortened = name[:3] if self.rng.random() < 0.05 else name
            written.append(value if in_order else f"{shortened}={value}")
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

    def operator(self, inner):
        undirected = self.pick(["edges", "triangle", "degree(1:2)", "gwesp(0.5, TRUE)", 'nodecov("grade")'])
        rule = self.pick(["", ', "strong"', ', "upper"', ', rule="lower"'])
        weights = self.pick(["", "2 ", '"sum" ', '"mean" '])
        position = self.pick(["", ', "prepend"', ', "append"'])
        return self.pick(
            [
                *[f"F(~{inner}, ~{self.pick(_FILTERS)})"] * 3,
                f'NodematchFilter(~{inner}, "{self.pick(["sex", "grade"])}")',
                *[f"Symmetrize(~{undirected}{rule})"] * (2 * self.data["directed"]),
                f'Sum({weights}~ {inner}, "own")',
                f'Sum(list("sum" ~ {inner}, -0.5 ~ edges), "own")',
                f'Label(~{inner}, "own"{position})',
                'For(~nodematch(a, levels=k) + edges:nodecov(~grade^k), a="sex", k=2)',
                'For(~nodefactor(a), a=c("sex", "grade"))',
            ]
        )

    def subgraph(self, inner):
        if (kind := self.rng.random()) < 0.1:
            terms = self.pick(["edges + b1star(2)", "b2degree(0:1)", "cycle(4)", "density", 'b1cov("grade")'])
            return f"S(~{terms}, (grade <= 9) ~ (grade > 9))"
        if kind < 0.35:
            return f"S(~{inner}, ~{self.pick(_CONDITIONS)})"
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
        if kind < 0.45:
            return self.operator(self.static(depth + 1))
        return self.simple()

    def formula(self):
        if len(self.data["ties"]) == 1:
            return self.static()
        whole = f"{self.pick(TEMPORAL)}(~{self.static(1)})"
        bare = self.pick([self.simple(), self.subgraph(self.simple()), self.product()])
        return self.pick([whole] * 8 + [self.offset(whole), bare])
