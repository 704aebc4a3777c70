"""Models near a refused one that were tried and fit, for its error to name.

A trial is a first attempt on the verdict's own random numbers, so it is short, and a model that passes it
leaves no doubt for any seed. The formulas are edits of the user's text, nearest first.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from tiewise.errors import ConvergenceError, DegeneracyError, TiewiseError
from tiewise.formula import Call, Formula, parse
from tiewise.formula.writer import typed, written
from tiewise.pstar.fitting import fits_at_once, narrow_taper
from tiewise.pstar.model import PStarModel
from tiewise.pstar.settings import Settings
from tiewise.running import OutOfTime, Run

_MOST_FORMULAS, _PRECISION = 5, 0.1
"""The trials of other formulas, each at a quarter of a fit's usual draws."""
_TAPERED_PRECISION = 0.25
"""A taper that was found to hold needs no long trial."""
_DECAY, _LOW_DECAY = 0.5, 0.25
_CLOSURE = ("gwesp", "dgwesp", "gwdsp", "dgwdsp", "gwnsp", "dgwnsp", "gwb1dsp", "gwb2dsp")
_WEIGHTED = {
    **dict.fromkeys(["triangle", "triangles", "ttriple", "ttriad", "transitive"], "gwesp"),
    **{"kstar": "gwdegree", "istar": "gwidegree", "ostar": "gwodegree", "twopath": "gwdsp"},
    **{"b1star": "gwb1degree", "b2star": "gwb2degree"},
}
"""The weighted term that takes the place of each plain count."""
_CYCLES = ("ctriple", "ctriad")
_DEGREES = ("gwdegree", "gwidegree", "gwodegree", "gwb1degree", "gwb2degree")

_Edit = Callable[[Call], str | None]
"""The text that takes a term's place, which is empty to drop it; or None to keep the term."""


def _edited(formula: Formula, edit: _Edit) -> str:
    """The terms after an edit, which reaches inside operators such as Form. Each is written once."""

    def text(call: Call) -> str:
        if (own := edit(call)) is not None:
            return own
        if call.name in ("Form", "Persist", "Diss", "Cross", "Change") and call.arguments:
            inner, *others = call.arguments
            if isinstance(inner, Formula) and not others and not call.keywords:
                return f"{call.name}(~{_edited(inner, edit)})"
        return written(Formula((call,), call.span), as_typed=True)

    return " + ".join(dict.fromkeys(filter(None, map(text, formula.calls))))


def _weighted(decay: float, directed: bool) -> _Edit:
    """Weighted terms for triangles and stars, and no decay of closure above this one."""

    def edit(call: Call) -> str | None:
        if call.name in _WEIGHTED:
            return f"{_WEIGHTED[call.name]}({decay})"
        if call.name in _CYCLES:
            return ""
        if call.name == "triadcensus":
            return f"edges + {'mutual + ' if directed else ''}gwesp({decay})"
        if call.name not in _CLOSURE + _DEGREES:
            return None
        own = call.arguments[0] if call.arguments else call.keywords.get("decay")
        estimated = not isinstance(own, int | float) or call.keywords.get("fixed") is False
        if not estimated and (call.name in _DEGREES or own <= decay):  # type: ignore[operator]
            return None
        kept = [
            f"{key}={typed(value)}" for key, value in call.keywords.items() if key not in ("decay", "fixed")
        ]
        return f"{call.name}({', '.join([str(decay), *kept])})"

    return edit


def _without_triads(call: Call) -> str | None:
    """Frank and Strauss's model gives way to the one below it; any other loses its terms of closure."""
    if call.name == "markov":
        return written(Formula((replace(call, name="dyadic"),), call.span), as_typed=True)
    return "" if call.name in (*_CLOSURE, *_WEIGHTED, *_CYCLES) else None


def nearby_formulas(model: PStarModel) -> Iterator[str]:
    formula, directed = parse(model.formula), model.network.directed
    weighted, low = (_edited(formula, _weighted(decay, directed)) for decay in (_DECAY, _LOW_DECAY))
    candidates = [weighted, low]
    if not model.network.two_mode and not any(call.name in _DEGREES for call in formula.calls):
        degrees = f"gwidegree({_DECAY}) + gwodegree({_DECAY})" if directed else f"gwdegree({_DECAY})"
        candidates += [f"{low} + {degrees}"] if "gwesp" in low else []
    candidates += [_edited(formula, _weighted(0, directed)), _edited(formula, _without_triads)]
    same = _edited(formula, lambda _: None)
    return (text for text in dict.fromkeys(candidates) if text and text != same)


def _trials(model: PStarModel, settings: Settings, error: ConvergenceError, run: Run) -> Iterator[str]:
    """What the user could type, of what fits."""
    settings = replace(settings, start=None, precision=_PRECISION, chains=Settings.chains)
    if isinstance(error, DegeneracyError) and settings.taper is not True:
        with suppress(TiewiseError):
            rough = replace(settings, taper=error.width or settings.taper, precision=_TAPERED_PRECISION)
            r = narrow_taper(model.problem, rough, run)
            yield f"taper={r:g} (--taper {r:g})"
    for formula in () if model.problem.binding.reference else islice(nearby_formulas(model), _MOST_FORMULAS):
        run.check()
        # An edit may not suit the data, or may make two terms coincide.
        with suppress(TiewiseError):
            if fits_at_once(replace(model, formula=formula).problem, settings, run):
                yield f"the formula {formula}"
                return


def name_a_nearby_model(error: ConvergenceError, model: PStarModel, settings: Settings, run: Run) -> None:
    """Add to the error's message whatever is found before `max_time` runs out."""
    found: list[str] = []
    with suppress(OutOfTime):
        found.extend(_trials(model, settings, error, run))
    if found:
        lines = "".join(f"\n  {each}" for each in found)
        error.args = (
            f"{error}\n{'Each of these' if len(found) > 1 else 'This'} was tried, and fits:{lines}",
        )
