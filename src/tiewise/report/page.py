"""The report: one HTML page that needs no other file and runs no script."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tiewise.errors import TiewiseError
from tiewise.network import describe
from tiewise.report.checks import GoodnessOfFit
from tiewise.report.description import description_sheets
from tiewise.report.display import frame_sheet
from tiewise.report.inference import is_posterior
from tiewise.report.methods import methods
from tiewise.report.plots.checks import gof_plot
from tiewise.report.plots.fit import actor_plot, chain_plot, coefficient_plot
from tiewise.report.plots.network import network_plot
from tiewise.report.plots.style import PHONE_WIDTH, WIDTH, Plot
from tiewise.report.sheet import Sheet
from tiewise.report.subject import Subject


def _table(sheet: Sheet) -> Markup:
    return Markup(replace(sheet, above=(), below=()).html())


def _figure(name: str, draw: Callable[[], Plot], use: str = "") -> Markup:
    """A figure as inline SVG, or the reason why there is none."""
    try:
        svg = draw()._repr_svg_()
    except TiewiseError as error:
        return Markup('<p class="note {}">{}</p>').format(use, str(error))
    # Figures of one page must not share ids. Users' text, with its `<` escaped, is never inside a tag.
    svg = re.sub(r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{name}{use}-", tag[0]), svg)
    return Markup(f'<div class="figure {use}" role="img" aria-label="Plot of the {escape(name)}">{svg}</div>')


def _figures(name: str, draw: Callable[[float], Plot]) -> Markup:
    """One for wide screens and paper, and one for phones."""
    return _figure(name, partial(draw, WIDTH), "wide") + _figure(name, partial(draw, PHONE_WIDTH), "narrow")


def page(
    subject: Subject,
    title: str | None,
    summary: Sheet,
    priors: pd.DataFrame | None,
    gof: GoodnessOfFit | str,
    calls: Iterable[str],
) -> str:
    """`gof` is the goodness of fit, or the reason why there is none."""
    model, estimate, level = subject.model, subject.estimate, subject.level
    figures = {
        "network": _figures("network", partial(network_plot, model.network, model.modelled_relations)),
        "coefficients": _figures("coefficients", partial(coefficient_plot, estimate, level)),
    }
    if not isinstance(gof, str):
        figures["simulations"] = _figures("simulations", partial(gof_plot, gof, None))
    if is_posterior(estimate) or estimate.trace is not None:
        figures["chains"] = _figure("chains", lambda: chain_plot(estimate))
    if (effects := model.actor_effects(estimate, level)) is not None:
        figures["actors"] = _figures("actors", partial(actor_plot, effects, level, named=False))
    description = describe(model.network)
    paragraph, references = methods(subject, 0 if isinstance(gof, str) else gof.simulations)
    templates = Environment(
        loader=PackageLoader("tiewise.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["table"] = _table
    return templates.get_template("page.html").render(
        title=title or model.title,
        description=description,
        data=description_sheets(description),
        summary=summary.with_advice(),
        priors=None if priors is None else frame_sheet(priors),
        reading=subject.family.reading,
        posterior=is_posterior(estimate),
        gof=gof if isinstance(gof, str) else gof.sheets[0],
        figures=figures,
        methods=paragraph,
        references=references,
        calls=calls,
        seed=subject.options.get("seed"),
        versions=subject.versions,
    )
