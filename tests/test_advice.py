"""Where a message advises an option or a call, following that advice works, in Python and as a command."""

import ast
import inspect
import re
import shlex
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tests.fits import eies, fit_of
from tiewise.cli import main
from tiewise.cli.commands import COMMANDS, SIMULATE_FROM_FORMULA
from tiewise.cli.invocation import Invocation
from tiewise.cli.options import options_of
from tiewise.pstar.constraints.reading import REGISTRY as CONSTRAINTS
from tiewise.terms.registry import REGISTRY
from tiewise.terms.valued.library import VALUED

_OPTION = re.compile(r"\b([a-z][a-z_]+)=")
_TERM_CALL = re.compile(r"\b(?!select|read)\w+\([^()]*\)")
QUICK = {"seed": 1, "ess": 100, "n_jobs": 1}
LAPLACE = {"method": "laplace"}


def parameters(*functions: Callable) -> set[str]:
    return {option.name for function in functions for option in options_of(function)}


@cache
def messages():
    """Every text of the package that is more than a word, and no docstring."""
    found = []
    for path in Path(tw.__file__).parent.rglob("*.py"):
        if path.name in ("page.py", "office.py", "sheet.py", "display.py"):
            continue  # They write markup, whose attributes look like options.
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        found += [text for text in texts if isinstance(text, str) and " " in text]
    return found


def test_every_option_and_flag_that_any_message_names_exists():
    parsers = [Invocation("", command).parser for command in [*COMMANDS.values(), SIMULATE_FROM_FORMULA]]
    flags = {flag for parser in parsers for flag in parser._option_string_actions} | {"--version"}
    functions = [*map(partial(getattr, tw), tw.__all__), *vars(tw.Fit).values(), *vars(tw.Network).values()]
    functions += [entry.build for entry in (*REGISTRY.values(), *VALUED.values())]
    functions += [getattr(constraint, "read", None) for constraint in CONSTRAINTS.values()]
    options = {name for x in functions if inspect.isfunction(x) for name in inspect.signature(x).parameters}
    options |= {flag[2:].replace("-", "_") for flag in flags} | {"maxout"}
    text = "\n".join(messages())
    assert set(re.findall(r"--[a-z][a-z-]*[a-z]", text)) - flags - {"--no"} == set()
    # A term's argument can be written with R's dots, as in fixed.dyads=.
    assert set(_OPTION.findall(re.sub(r"(?<=[a-z])\.(?=[a-z]+=)", "_", text))) - options == set()


@cache
def monks():
    """Three waves, an attribute that changes, and one with a blank."""
    net, random = tw.example("sampson").select(relation="like", min_value=1), np.random.default_rng(0)
    net = net.with_attribute("mood", random.normal(size=(3, 18)))
    net = net.with_attribute("code", np.arange(18) % 3).with_attribute("side", [*"ab"] * 9)
    return net.with_attribute("age", [np.nan, *random.normal(size=17)])


def wave():
    return monks().select(waves=3)


def filled(net):
    return net.with_attribute("age", np.nan_to_num(net.attribute("age").at(0)))


def ties(*pairs, **columns):
    return pd.DataFrame(
        {"source": [pair[0] for pair in pairs], "target": [pair[1] for pair in pairs]} | columns
    )


def fitted(source, **options):
    return tw.ergm(tw.read(source, **options), "edges")


fitted.advised = tw.ergm
AGE, MOOD = 'nodecov("age")', 'absdiff("mood")'
RING = ties("ab", "bc", "cd")
ROOMS = {"source": ties("ab", "ba", "cd"), "nodes": pd.DataFrame({"id": [*"abcdef"], "group": [*"xxyyxy"]})}
CLOSURE = "edges + mutual + gwesp(0.5)"

# Each case is a function, arguments that it refuses, and the arguments that follow each piece of advice.
# An argument that takes work is a function; advice to make another call is a function too.
CASES = {
    "a blank in ergm": (
        tw.ergm,
        {"network": wave, "formula": f"edges + {AGE}", "seed": 1},
        {"imputations=20": {"imputations": 20}, "with_attribute": {"network": lambda: filled(wave())}},
    ),
    "a blank in j2": (
        tw.j2,
        {"network": wave, "density": AGE, **QUICK},
        {
            "with_attribute": {"network": lambda: filled(wave())},
            "leave out this term": {"density": None},
            "imputations=20": {"imputations": 20},
        },
    ),
    "a blank in statistics": (
        tw.statistics,
        {"network": wave, "formula": AGE},
        {"with_attribute": {"network": lambda: filled(wave())}},
    ),
    "a blank in the ladder": (
        tw.ladder,
        {"network": monks, "controls": AGE, "method": "mple", "seed": 1},
        {"with_attribute": {"network": lambda: filled(monks())}},
    ),
    "waves in ergm": (
        tw.ergm,
        {"network": monks, "formula": "edges"},
        {"select(waves=": {"network": wave}, "pool=True": {"pool": True}},
    ),
    "one wave in tergm": (
        tw.tergm,
        {"network": wave, "formula": "edges"},
        {"Use ergm": lambda: tw.ergm(wave(), "edges")},
    ),
    "no memory in tergm": (
        tw.tergm,
        {"network": monks, "formula": "edges"},
        {
            "Add memory": {"formula": "edges + memory"},
            "Form() and Persist()": {"formula": "Form(~edges) + Persist(~edges)"},
            "pool=True": {"pool": True},
        },
    ),
    "no memory in p1": (
        tw.p1,
        {"network": monks},
        {"memory": {"density": "memory"}, "select(waves=": {"network": wave}, "pool=True": {"pool": True}},
    ),
    "a changing attribute in tergm": (
        tw.tergm,
        {"network": monks, "formula": f"edges + memory + {MOOD}"},
        {
            "lag=1": {"lag": 1},
            "lag=0": {"lag": 0},
            "one term": {"formula": 'memory + absdiff("mood", lag=1)'},
        },
    ),
    "a changing attribute in the ladder": (
        tw.ladder,
        {"network": monks, "controls": MOOD, "method": "mple", "seed": 1},
        {"lag=1": {"lag": 1}},
    ),
    "a changing attribute in j1": (
        tw.j1,
        {"network": monks, "density": f"memory + {MOOD}"},
        {"lag=1": {"lag": 1}, "lag=0": {"lag": 0}},
    ),
    "degeneracy": (
        tw.tergm,
        {"network": eies, "formula": "markov()", "seed": 1, "precision": 0.3},
        {"taper=True": {"taper": True}, 'method="mple"': {"method": "mple"}},
    ),
    "pseudolikelihood under a fixed count": (
        tw.ergm,
        {"network": wave, "formula": "mutual", "constraints": "edges", "method": "mple", "seed": 1},
        {'method="mle"': {"method": "mle"}},
    ),
    "errors of maximum likelihood": (
        tw.ergm,
        {"network": wave, "formula": CLOSURE, "errors": "naive"},
        {'method="mple"': {"method": "mple"}},
    ),
    "few waves to resample": (
        tw.tergm,
        {"network": monks, "formula": "dyadic()", "method": "mple", "errors": "waves", "resamples": 60},
        {
            'errors="sandwich"': {"errors": "sandwich"},
            'errors="bootstrap"': {"errors": "bootstrap", "seed": 1},
            'method="mle"': {"method": "mle", "errors": None},
        },
    ),
    "out-degrees of undirected ties": (
        tw.ergm,
        {"network": lambda: wave().undirected(), "formula": 'nodematch("side")', "constraints": "odegrees"},
        {
            "Use degrees": {"constraints": "degrees"},
            "edges or": {"constraints": "edges"},
            "bd(maxout=)": {"constraints": "bd(maxout=12)"},
        },
    ),
    "attributes beside fixed effects": (
        tw.p1,
        {"network": wave, "sender": "side"},
        {
            "actor_effects=False": {"actor_effects": False},
            "Use p2": lambda: tw.p2(wave(), sender="side", **QUICK),
        },
    ),
    "priors for Laplace": (
        tw.p2,
        {"network": lambda: eies().select(waves=2), "priors": {"density": "normal(0, 1)"}, **LAPLACE},
        {"Leave out one": {"priors": None}},
    ),
    "directed ties in b2": (
        tw.b2,
        {"network": wave, **QUICK},
        {'undirected("either")': {"network": lambda: wave().undirected("either")}},
    ),
    "codes or amounts": (
        tw.j1,
        {"network": wave, "receiver": "code", "actor_effects": False},
        {
            'nodecov("code")': {"receiver": 'nodecov("code")'},
            'nodefactor("code")': {"receiver": 'nodefactor("code")'},
        },
    ),
    "a term of pairs for a sender": (
        tw.j1,
        {"network": wave, "sender": 'nodematch("side")', "actor_effects": False},
        {"density=": {"sender": None, "density": 'nodematch("side")'}},
    ),
    "an asymmetric predictor of reciprocity": (
        tw.j1,
        {"network": wave, "reciprocity": 'nodeicov("code")', "actor_effects": False},
        {
            "density=": {"reciprocity": None, "density": 'nodeicov("code")'},
            "absdiff": {"reciprocity": 'absdiff("code")'},
        },
    ),
    "several relations": (
        tw.statistics,
        {"network": lambda: tw.example("lazega"), "formula": "edges"},
        {
            'select(relation="': {"network": lambda: tw.example("lazega").select(relation="advice")},
            "Relation(~": {"formula": 'Relation(~edges, "advice") + Relation(~edges, "cowork")'},
        },
    ),
    "several values": (
        tw.tergm,
        {"network": lambda: tw.example("eies"), "formula": "memory"},
        {
            "min_value": {"network": eies},
            "max_value": {"network": lambda: tw.example("eies").select(max_value=2)},
        },
    ),
    "the likelihood of a posterior": (
        tw.Fit.summary,
        {"self": lambda: fit_of("j2"), "log_likelihood": True},
        {"loo": lambda: tw.loo([fit_of("j2")]), 'method="laplace"': {"self": lambda: fit_of("laplace")}},
    ),
    "a forecast of one wave": (
        tw.Fit.forecast,
        {"self": lambda: fit_of("p1"), "n": 30},
        {
            "Fit a temporal model": {"self": lambda: fit_of("exact")},
            "simulate": lambda: fit_of("p1").simulate(),
        },
    ),
    "a situation in a dyadic regression": (
        tw.log_odds,
        {"fit": lambda: fit_of("p1"), "situation": "j>i"},
        {"predict_dyads": lambda: tw.predict_dyads(fit_of("p1"))},
    ),
    "a family that is a term": (
        tw.Fit.gof,
        {"self": lambda: fit_of("exact"), "n": 30, "statistics": ["triangle"]},
        {"formula=": {"statistics": None, "formula": "triangle"}},
    ),
    "a list for a contrast": (
        tw.Fit.contrast,
        {"self": lambda: fit_of("p1"), "combination": [0, 1]},
        {"{'reciprocity': 1}": {"combination": {"reciprocity": 1}}},
    ),
    "direction": (
        fitted,
        {"source": RING},
        {"directed=False": {"directed": False}, "directed=True": {"directed": True}},
    ),
    "groups": (fitted, ROOMS, {'groups="group"': {"groups": "group"}, "groups=False": {"groups": False}}),
    "codes": (
        fitted,
        {"source": ties("ab", "ba", "bc", "ca", "cb", value=[1, 1, 9, 10, 11])},
        {'11: "fixed"': {"codes": {9: "missing", 10: "impossible", 11: "fixed"}}},
    ),
    "a word for a value": (
        tw.read,
        {"source": ties("ab", "ba", "bc", value=["1", "1", "?"])},
        {'{"?": "missing"}': {"codes": {"?": "missing"}}, '{"?": 1}': {"codes": {"?": 1}}},
    ),
    "a mark in a number": (
        tw.read,
        {"source": ties("ab", "ba", value=["1,000", "2,500"])},
        {'decimal="."': {"decimal": "."}, 'decimal=","': {"decimal": ","}},
    ),
    "a spare column": (
        tw.read,
        {"source": ties("ab", "ba", "bc", score=[1, 0, 1])},
        {
            '{"value": "score"}': {"columns": {"value": "score"}},
            '"value": None': {"columns": {"value": None}},
        },
    ),
    "the order of waves": (
        tw.read,
        {"source": ties("ab", "ba", wave=["red", "blue"])},
        {"wave_order=": {"wave_order": ["red", "blue"]}},
    ),
    "a stranger": (
        tw.read,
        {"source": RING, "nodes": [*"abc"]},
        {"nodes=": {"nodes": [*"abcd"]}},
    ),
    "a matrix or a list": (
        tw.read,
        {"source": [[1, 2, 1], [2, 3, 1], [3, 1, 2]]},
        {
            'shape="matrix"': {"shape": "matrix"},
            "columns=": {"columns": {"source": 1, "target": 2, "value": 3}},
        },
    ),
    "a matrix that is not symmetric": (
        tw.read,
        {"source": np.triu(np.ones((4, 4)), 1) + np.eye(4, k=-3), "directed": False},
        {"directed=True": {"directed": True}},
    ),
    "unknown columns": (
        tw.read,
        {"source": RING.set_axis(["pupil", "mate"], axis=1)},
        {"columns=": {"columns": {"source": "pupil", "target": "mate"}}},
    ),
}


def called(function, arguments):
    return function(**{name: value() if callable(value) else value for name, value in arguments.items()})


@pytest.mark.parametrize("case", CASES)
def test_advice_names_options_of_the_function_and_following_it_works(case):
    function, arguments, remedies = CASES[case]
    with pytest.raises(tw.TiewiseError) as refusal:
        called(function, arguments)
    message = str(refusal.value)
    # Data come from `read` and `select`, and a fit from its family, so their options are at hand too.
    fits = [value() for name, value in arguments.items() if name in ("self", "fit")]
    makers = [getattr(function, "advised", function), *(getattr(tw, fit.family) for fit in fits)]
    named = set(_OPTION.findall(_TERM_CALL.sub("", message)))
    assert named <= parameters(*makers, tw.read, tw.Network.select), message
    for advice, remedy in remedies.items():
        assert advice in message
        assert (remedy() if callable(remedy) else called(function, arguments | remedy)) is not None


SAMPSON = "example:sampson --relation like --min-value 1"
FILES = {
    "ring.csv": "source,target\na,b\nb,c\nc,d\n",
    "score.csv": "source,target,score\na,b,1\nb,a,0\nb,c,1\n",
    "panel.csv": "source,target,wave\na,b,1\nb,a,1\nb,c,1\na,b,2\nc,a,2\nb,d,2\n",
    "actors.csv": "id,mood_1,mood_2\na,1,2\nb,2,2\nc,4,1\nd,0,3\n",
    "codes.csv": "source,target,value\na,b,1\nb,a,1\nb,c,11\n",
    "wave1.gml": 'graph [ directed 1 node [ id 1 label "a" ] node [ id 2 label "b" ] '
    "edge [ source 1 target 2 ] ]",
    "wave2.gml": 'graph [ directed 1 node [ id 1 label "a" ] node [ id 2 label "c" ] '
    "edge [ source 1 target 2 ] ]",
}


@pytest.mark.parametrize(
    ("line", "flag", "words"),
    [
        ("ergm ring.csv edges", "--no-directed", ""),
        ("describe score.csv", "--columns", "value=None"),
        ("describe wave1.gml wave2.gml", "--absent", "[]"),
        ("ergm codes.csv edges", "--codes", "11=fixed"),
        (f"ergm {SAMPSON} edges", "--waves", "2"),
        (f"tergm {SAMPSON} edges", "--pool", ""),
        (f"p1 {SAMPSON}", "--pool", ""),
        (f"b2 {SAMPSON} --waves 3 --ess 100 --seed 1", "--undirected", "either"),
        ("tergm panel.csv 'edges + memory + absdiff(\"mood\")' --nodes actors.csv", "--lag", "1"),
    ],
)
def test_a_command_says_how_to_type_the_advice(line, flag, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert main(shlex.split(line)) == 1
    assert flag in capsys.readouterr().err
    assert main(shlex.split(f"{line} {flag} {words}")) == 0, capsys.readouterr().err
