import json
import zipfile
from dataclasses import replace

import pytest

import tiewise as tw
from tests.fits import fit_of

NOTE, ADVICE = "A fact for the reader.", "A hint for the analyst."


@pytest.fixture
def fit():
    plain = fit_of("infinite")
    return replace(plain, estimate=replace(plain.estimate, notes=(NOTE,), advice=(ADVICE,)))


def test_a_screen_shows_notes_and_advice(fit):
    for text in (str(fit), str(fit.summary()), fit.render(), fit._repr_html_()):
        assert NOTE in text and ADVICE in text
    contents = json.loads(fit.render("json"))
    assert (contents["notes"], contents["advice"]) == ([NOTE], [ADVICE])


@pytest.mark.parametrize("ending", ["txt", "md", "html", "tex", "docx", "xlsx"])
def test_a_table_for_a_paper_has_the_notes_alone(fit, ending, tmp_path):
    path = tmp_path / f"table.{ending}"
    for result in (fit, tw.compare([fit])):
        result.export(path)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                written = b"".join(map(archive.read, archive.namelist()))
        else:
            written = path.read_bytes()
        assert NOTE.encode() in written and ADVICE.encode() not in written
