"""Whether an answer agrees with R's, or differs in a way that docs/from-r.md lists and that names show."""

import re

import numpy as np

import tiewise as tw

TOLERANCE = 1e-6
FAILURES = ("DIFFERS", "CRASHES")


def count(network, formula, valued=False):
    """An answer in the form of R's. Several waves are added up, as R does."""
    try:
        found = tw.statistics(network, formula, valued=valued)
    except tw.TiewiseError as problem:
        return {"error": str(problem).splitlines()[0]}
    except Exception as problem:
        return {"crash": repr(problem)}
    found = found.sum() if found.ndim == 2 else found
    return {"names": list(found.index), "values": found.tolist()}


def _close(ours, theirs):
    return np.allclose(ours, np.array(theirs, float), rtol=TOLERANCE, atol=1e-9)


def _same_values(ours, theirs):
    return len(ours["values"]) == len(theirs["values"]) and _close(ours["values"], theirs["values"])


def _plain(name):
    """A name without what the two spell differently."""
    name = re.sub(r"(Form|Persist|Diss|Change|Cross)\(1\)~", r"\1~", name)
    name = re.sub(r"offset\(((S|F|NodematchFilter|Symmetrize)\(.*\)~)", r"\1offset(", name).replace(" ", "")
    name = re.sub(r"1e[+-]\d\d", lambda power: f"{float(power[0]):.15g}", name)
    name = re.sub(r"(sender|receiver|sociality)\.?\w+", r"\1", name)
    name = (
        name.replace("own(offset(", "offset(own(").replace("ownoffset(", "offset(own").replace(")own", "own)")
    )
    name = re.sub(r"\.\d{10,}", lambda digits: f"{float(digits[0]):.9f}"[1:].rstrip("0"), name)
    return re.sub(r"(deg\d+)to\d+", r"\1+", name)


def _one_name_for_two_numbers(ours, theirs):
    names = [name.replace("(1)~", "~") for name in theirs["names"]]
    value_of = dict(zip(ours["names"], ours["values"], strict=True))
    return any(
        name in value_of and not _close(value_of[name], value)
        for name, value in zip(names, theirs["values"], strict=True)
    )


def _listed(formula, ours, theirs):
    """The listed difference that explains why two answers have other names, if one does."""
    text = " ".join(ours["names"])
    alike = list(map(_plain, ours["names"])) == list(map(_plain, theirs["names"]))
    if alike and _same_values(ours, theirs):
        return "only the spelling of names"
    if re.search(r"rank[.=]?(low|medium|high)", text) and _same_values(ours, theirs):
        return "a factor's levels named by their labels"
    # R then gives a count for each number of partners, or one with no name if there can be none.
    if re.search("gw|altkstar", text) and all(re.search(r"#|~\)*$", name) for name in theirs["names"]):
        return "a decay that R estimates"
    if re.search(r"(sender|receiver|sociality)\.", text) and re.search(r'nodes=(I|c\("|"|~)|, I\(', formula):
        return "actors chosen by id"
    kept = {_plain(name) for name in theirs["names"] if "cycle" in name}
    left_out = [value for name, value in zip(*ours.values(), strict=True) if _plain(name) not in kept]
    if "cycle" in text and "S(" in text and len(kept) < len(ours["names"]) and not any(left_out):
        return "cycles longer than the network"
    if re.search(r'"rank"|~rank', formula) and re.search(r'~\. != "(low|medium|high)', formula):
        return "a factor's levels named by their labels"
    if "nodemix." in text:
        return "cells chosen by name"
    if "absdiffcat." in text:
        return "differences that print alike"
    if re.search(r"\.odd|[\[,]odd=", text):
        return "order of text levels"
    if "town{" in text and _same_values(ours, theirs):
        return "order of text levels"
    return None


def verdict(formula, ours, theirs):
    if "crash" in ours:
        return "CRASHES"
    if "error" in ours:
        return "both refuse" if "error" in theirs else "only tiewise refuses"
    if "error" in theirs:
        return "only R refuses"
    clash = _one_name_for_two_numbers(ours, theirs)
    if ours["names"] == theirs["names"] and not clash:
        return "same"
    if not clash and (difference := _listed(formula, ours, theirs)):
        return f"listed, and named differently: {difference}"
    by_label = re.search(r'(?<![=<>] )"(low|medium|high)"|(sender|receiver|sociality)\(.*"', formula)
    same_size = len(ours["values"]) == len(theirs["values"])
    pairs = zip(ours["values"], theirs["values"], strict=False)
    if by_label and same_size and all(value == 0 or _close(own, value) for own, value in pairs):
        return "listed, where R finds no level of that label and counts 0"
    if re.search(r'[en]sp\([^)]*"RTP"', formula) and ours["names"] == [
        own.replace("(1)~", "~") for own in theirs["names"]
    ]:
        return "listed, where R miscounts partners of the type RTP"
    if re.search("degcor|degcrossprod|tripercent", formula) and {"NaN", "NA", "Inf", "-Inf", None} & set(
        theirs["values"]
    ):
        return "listed, where a ratio is undefined in R"
    if re.search(r"S\(.*(hamming|localtriangle)", formula) and len(ours["names"]) == len(theirs["names"]):
        return "listed, where R does not cut the other network down to the subgraph"
    if "opentriad" in formula and _same_values(ours, {"values": np.mod(theirs["values"], 2**32)}):
        return "listed, where R's count of open triads overflows"
    if "names" in (by_wave := theirs.get("by_wave", {})):
        names = [name.removeprefix("Cross(1)~") for name in by_wave["names"]]
        if verdict(formula, ours, {**by_wave, "names": names}) not in FAILURES:
            return "listed, where R counts across waves: equal to its Cross()"
    return "DIFFERS"
