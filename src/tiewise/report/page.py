"""The report: one HTML page that needs no other file and runs no script."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tiewise.errors import TiewiseError
from tiewise.model.groups.effects import heterogeneity_table
from tiewise.model.valued.protocol import Valued
from tiewise.network import describe
from tiewise.report.checks import GoodnessOfFit
from tiewise.report.description import description_sheets
from tiewise.report.display import frame_sheet
from tiewise.report.inference import is_posterior
from tiewise.report.methods import methods
from tiewise.report.plots.checks import gof_plot
from tiewise.report.plots.fit import actor_plot, chain_plot, coefficient_plot, group_plot
from tiewise.report.plots.network import Drawing, network_plot
from tiewise.report.plots.style import PHONE_WIDTH, WIDTH, Plot
from tiewise.report.rows import Rows
from tiewise.report.sheet import Sheet
from tiewise.report.subject import Subject

_PANELS_A_PAGE, _MOST_PANELS = 16, 160
"""Of groups: how many make one figure, which prints on one page, and how many keep the report light."""


def _table(sheet: Sheet) -> Markup:
    return Markup(replace(sheet, above=(), below=()).html())


def _figure(name: str, draw: Callable[[], Plot], use: str = "") -> Markup:
    """A figure as inline SVG, or the reason why there is none."""
    try:
        svg = draw()._repr_svg_()
    except TiewiseError as error:
        return Markup('<p class="note {}">{}</p>').format(use, str(error))
    # Figures of one page must not share ids. Users' text, with its `<` escaped, is never inside a tag.
    prefix = re.sub(r"\W", "", name + use)
    svg = re.sub(r"<[^>]+>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}-", tag[0]), svg)
    return Markup(f'<div class="figure {use}" role="img" aria-label="Plot of the {escape(name)}">{svg}</div>')


def _figures(name: str, draw: Callable[[float], Plot]) -> Markup:
    """One for wide screens and paper, and one for phones."""
    return _figure(name, partial(draw, WIDTH), "wide") + _figure(name, partial(draw, PHONE_WIDTH), "narrow")


def _networks(drawing: Drawing) -> dict[str, Markup]:
    """The first groups, and any others under a heading that says which they are."""
    groups, views, names = drawing.groups, len(drawing.views), drawing.network.group_names
    step, most = max(_PANELS_A_PAGE // views, 1), max(_MOST_PANELS // views, 1)
    if len(groups) <= step + 1 or len(groups) * views <= 1.5 * _PANELS_A_PAGE:
        step = len(groups)
    first = _figures("network", partial(network_plot, drawing, groups=groups[:step]))
    # The others are drawn just once, and scroll sideways on a phone.
    others = [
        _figure(
            f"network, part {k // step + 1}",
            partial(network_plot, drawing, groups=groups[:most][k : k + step]),
        )
        for k in range(step, min(len(groups), most), step)
    ]
    if not others:
        return {"": first}
    heading = f"The other groups, {names[groups[step]]} to {names[groups[-1]]}"
    if len(groups) > most:
        heading = f"Groups {names[groups[step]]} to {names[groups[most - 1]]}, of {len(groups):,} in all"
    return {"": first, heading: Markup().join(others)}


def page(
    subject: Subject,
    title: str | None,
    summary: Sheet,
    priors: pd.DataFrame | None,
    gof: GoodnessOfFit | str,
    calls: Iterable[str],
    rows: Rows,
    drawing: Drawing,
) -> str:
    """`gof` is the goodness of fit, or the reason why there is none."""
    model, estimate, level = subject.model, subject.estimate, subject.level
    figures = {
        "coefficients": _figures("coefficients", partial(coefficient_plot, estimate, level, rows=rows)),
    }
    if not isinstance(gof, str):
        figures["simulations"] = _figures("simulations", partial(gof_plot, gof, None))
    if is_posterior(estimate) or estimate.trace is not None:
        figures["chains"] = _figure("chains", lambda: chain_plot(estimate))
    if (effects := model.actor_effects(estimate, level)) is not None:
        figures["actors"] = _figures("actors", partial(actor_plot, effects, level, named=False))
    spreads = heterogeneity_table(estimate, level)
    if spreads is not None and len(spreads):
        figures["groups"] = _figures(
            "groups", partial(group_plot, estimate, model.network.group_names, level)
        )
    # A model of values has settled what they mean.
    valued = isinstance(model, Valued)
    description = describe(replace(model.network, values_chosen=True) if valued else model.network)
    paragraph, references = methods(subject, 0 if isinstance(gof, str) else gof.simulations)
    templates = Environment(
        loader=PackageLoader("tiewise.report"), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["table"] = _table
    return templates.get_template("page.html").render(
        title=title or model.title,
        description=description,
        network=model.network,
        valued=valued,
        data=description_sheets(description),
        summary=summary.with_advice(),
        priors=None if priors is None else frame_sheet(priors),
        spreads=frame_sheet(spreads) if "groups" in figures else None,
        reading=subject.family.reading,
        posterior=is_posterior(estimate),
        gof=gof if isinstance(gof, str) else gof.sheets[0],
        networks=_networks(drawing),
        figures=figures,
        methods=paragraph,
        references=references,
        calls=calls,
        seed=subject.options.get("seed"),
        versions=subject.versions,
    )
