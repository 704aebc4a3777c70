import pandas as pd
import pytest
from lxml import html
from playwright.sync_api import sync_playwright

import tiewise as tw
from tests.fits import AWKWARD, classes, fit_of, program

# What reaches past the page's edge, and each text of a figure that is cut off or too small to read.
FAULTS = """() => {
    const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
    for (const figure of document.querySelectorAll(".figure.wide, .figure.narrow"))
        if (figure.scrollWidth > figure.clientWidth) faults.push(figure.ariaLabel);
    for (const text of document.querySelectorAll("svg text")) {
        if (!text.closest("div").offsetParent) continue;
        const box = text.getBoundingClientRect(), frame = text.closest("svg").getBoundingClientRect();
        const over = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top,
                              box.bottom - frame.bottom);
        const size = parseFloat(getComputedStyle(text).fontSize) * text.closest("svg").getScreenCTM().a;
        if (over > 1 || size < 7.5) faults.push(text.textContent);
    }
    return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")

    def write(kind):
        if not (path := folder / f"{kind}.html").exists():
            if kind == "classes":
                fit = tw.tergm(classes(24, 2), "Form(~edges + mutual) + Persist(~edges)", seed=1)
                fit.report(path, n=20, title=AWKWARD[5], colour="smokes", size="age")
            else:
                fit_of(kind).report(path, n=40, title=AWKWARD[5])
        return path

    return write


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("kind", ["pseudo", "awkward", "j2", "classes"])
def test_the_report_opens_alone_and_whole(browser, written, kind, width):
    page, requests, errors = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.goto(written(kind).as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [written(kind).as_uri()]
    assert errors == []
    assert page.locator("h1").inner_text() == AWKWARD[5]
    assert page.locator("svg").count() >= 2
    for heading in page.locator("summary").all():
        heading.click()
    assert page.evaluate(FAULTS) == []
    page.close()


def test_every_class_is_drawn_and_the_figure_of_the_fit_precedes_its_table(written):
    page = html.parse(written("classes"))
    titles = page.xpath("//div[not(contains(@class, 'narrow'))]/svg//text[contains(., ', wave 2')]/text()")
    assert titles == [f"c{k}, wave 2" for k in range(1, 25)]
    assert page.xpath("//h2[@id='fit']/following-sibling::div/@class")[:3] == [
        "figure wide",
        "figure narrow",
        "table wordy",
    ]
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))


def test_users_text_stays_text(written):
    page = html.parse(written("awkward"))
    assert page.xpath("//script | //b") == []
    assert set(fit_of("awkward").table.index) <= {cell.text for cell in page.xpath("//td")}
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))


def test_a_model_that_cannot_be_simulated_still_gets_its_report(written):
    page = html.parse(written("pseudo"))
    assert "taper" in page.xpath("string(//p[@class='reason'])")
    methods = page.xpath("string(//h2[@id='methods']/following-sibling::p)")
    assert "Strauss & Ikeda" in methods
    assert "Goodness of fit" not in methods
    assert [work.text[:6] for work in page.xpath("//li")] == ["Robins", "Straus"]


@pytest.mark.parametrize("kind", ["pseudo", "j2"])
def test_the_printed_call_repeats_the_fit(written, kind):
    exec(html.parse(written(kind)).xpath("string(//pre)"), names := {})
    pd.testing.assert_frame_equal(names["fit"].table, fit_of(kind).table)


def test_a_bad_path_is_refused(tmp_path):
    with pytest.raises(tw.TiewiseError, match="does not exist"):
        fit_of("exact").report(tmp_path / "nowhere" / "fit.html")
