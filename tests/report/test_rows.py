import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from lxml import html

import tiewise as tw
from tests.fits import AWKWARD, eies, fit_of, latex_faults
from tests.report.test_plots import faults
from tiewise.cli import main
from tiewise.report.rows import chosen_rows

NAMES = ["edges", "mutual", "gwesp.0.5", "mix.[a]?.=1", "mix.b"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["mutual", "edges"], {"mutual": "", "edges": ""}),
        ("gw*", {"gwesp.0.5": ""}),
        (["*", "edges"], dict.fromkeys([*NAMES[1:], "edges"], "")),
        ({"mix*": None, "edges": None}, {"mutual": "", "gwesp.0.5": ""}),
        ({"mix.b": "B", "m*": "", "mix*": None}, {"mix.b": "B", "mutual": ""}),
        (["mix.[a]?.=1", "gw*=Closure = 2"], {"mix.[a]?.=1": "", "gwesp.0.5": "Closure = 2"}),
        (["mix.[a]?*"], {"mix.[a]?.=1": ""}),
    ],
)
def test_what_rows_means(rows, expected):
    assert list(chosen_rows(rows, NAMES).items()) == list(expected.items())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["mutal"], "Did you mean 'mutual'"),
        ({"*": None}, "nothing to show"),
        ({"mix*": "Mixing"}, "its own heading"),
        ([], "takes names"),
        ([0, 1], "takes names"),
        ({"edges": 1}, "takes names"),
    ],
)
def test_bad_rows_are_refused(rows, message):
    with pytest.raises(tw.TiewiseError, match=message):
        chosen_rows(rows, NAMES)


@pytest.fixture(scope="module")
def fit():
    return tw.ergm(eies().select(waves=[2]), 'edges + mutual + nodematch("discipline")')


def test_every_table_and_figure_has_the_same_rows(fit, tmp_path):
    rows, headings = {"nodematch*": "Colleagues", "mutual": ""}, ["Colleagues", "Reciprocity"]
    true = fit.table.loc[["nodematch.discipline", "mutual"]]
    summary, comparison = fit.summary(rows=rows, odds_ratios=True), tw.compare([fit], rows=rows)
    for result in (summary, comparison):
        assert result.sheets[0].columns[""][:2] == headings
        assert "not shown: edges." in str(result)
    assert list(comparison.table["Model 1 estimate"].items()) == list(true["estimate"].items())
    assert comparison.sheets[0].columns["Model 1"][0].startswith(f"{true['estimate'].iloc[0]:.2f} (")
    fit.export(tmp_path / "t.csv", rows=rows)
    exported = pd.read_csv(tmp_path / "t.csv")
    assert list(exported["label"]) == headings
    np.testing.assert_allclose(exported["estimate"], true["estimate"])
    words, points = fit.plot(rows=rows).axes
    assert [text.get_text() for text in words.texts] == headings
    np.testing.assert_allclose(
        np.array(points.collections[0].get_segments())[:, :, 0], true[["lower", "upper"]]
    )
    fit.report(tmp_path / "r.html", rows=rows, n=0)
    page = html.parse(tmp_path / "r.html")
    assert page.xpath("//h2[@id='estimates']/following::table[1]//td[1]/text()") == headings
    assert "Colleagues" in page.xpath("//svg//text/text()")


def test_coefficients_of_different_fits_share_a_row_under_one_heading(fit):
    other = tw.ergm(fit.network, 'edges + absdiff("citations")')
    comparison = tw.compare(
        [fit, other], rows={"nodematch*": "Likeness", "edges": "", "absdiff*": "Likeness"}
    )
    first, second, *_ = comparison.sheets[0].rows
    assert (first[0], second[0]) == ("Likeness", "Density: any tie")
    for cell, each in zip(first[1:], (fit, other), strict=True):
        assert float(cell.split()[0]) == pytest.approx(each.table["estimate"].iloc[-1], abs=0.005)


def test_headings_stay_text(tmp_path):
    fit = fit_of("awkward")
    rows = dict(zip(fit.table.index, AWKWARD, strict=False))
    results = [fit.summary(rows=rows), tw.compare([fit], rows=rows)]
    for result in results:
        assert html.fromstring(result.render("html")).xpath("//td[1]/text()")[: len(AWKWARD)] == AWKWARD
        assert "'=1+1" in list(pd.read_csv(io.StringIO(result.render("csv")))["label"])
        result.export(tmp_path / "t.xlsx")
        with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
            assert not any(b"<f>" in book.read(name) for name in book.namelist())
    assert faults(fit.plot(rows=rows)) == []
    assert [fault for fault in latex_faults(results, tmp_path) if fault.startswith("!")] == []


def test_the_command_takes_rows_and_a_slip_in_them_loses_no_fit(tmp_path, capsys):
    words = ["ergm", "example:lazega", "edges + mutual", "--relation", "advice"]
    files = ["--plot", str(tmp_path / "p.svg"), "--report", str(tmp_path / "r.html"), "--colour", "office"]
    assert main([*words, "--rows", "mutual=Given, and taken", "*", *files]) == 0
    printed = capsys.readouterr().out
    assert 0 < printed.index("Given, and taken") < printed.index("Density")
    assert "Given, and taken" in (tmp_path / "p.svg").read_text("utf-8")
    assert "office:" in (tmp_path / "r.html").read_text("utf-8")
    assert main([*words, "--rows", "mutal", "--output", str(tmp_path / "t.csv")]) == 1
    assert "Did you mean 'mutual'" in capsys.readouterr().err
    assert list(pd.read_csv(tmp_path / "t.csv")["name"]) == ["edges", "mutual"]
