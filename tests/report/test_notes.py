import pytest

import tiewise as tw
from tests.fits import classes, latex_faults
from tiewise.report.notes import merged_notes


def test_notes_that_differ_in_a_number_are_said_once_and_lose_none():
    counts = {"a": "24", "b": "1,050", "c": "24", "d": "7"}
    notes = {name: ["Exact.", f"{n} ties had no answer. They are summed out."] for name, n in counts.items()}
    assert merged_notes(notes) == [
        "All fits: Exact.",
        "a and c: 24 ties had no answer. They are summed out. Likewise for b (1,050); d (7).",
    ]


def test_an_explanation_is_given_once():
    notes = {"a": ["grade.7 is -∞. No tie has it."], "b": ["grade.8 is -∞. No tie has it."]}
    assert merged_notes(notes) == ["a: grade.7 is -∞. No tie has it.", "b: grade.8 is -∞. See above."]


@pytest.fixture(scope="module")
def fits():
    return tw.fit_groups(
        tw.tergm, classes(12, 2), "Form(~edges + mutual) + Persist(~edges)", n_jobs=1, seed=1
    )


def test_many_groups_come_in_natural_order_in_tables_that_fit_a_page(fits, tmp_path):
    comparison = tw.compare(fits)
    headings = [name for sheet in comparison.sheets for name in list(sheet.columns)[1:]]
    assert headings == list(fits) == [f"c{k}" for k in range(1, 13)]
    assert str(comparison).count("had no answer") == str(comparison).count("exact maximum likelihood") == 1
    assert "No likelihood is shown: " in str(comparison)
    assert latex_faults([comparison], tmp_path) == []


def test_a_likelihood_that_cannot_be_shown_is_not_simulated():
    fits = tw.fit_groups(tw.ergm, classes(2, 1), "edges + gwesp(0.25)", n_jobs=1, seed=1)
    assert "aic" not in tw.compare(fits).measures.index
    assert not any("likelihood" in vars(fit) for fit in fits.values())


def test_a_number_is_cut_from_its_brackets():
    notes = {name: [f"It is tapered (r = {r}): so it is."] for name, r in zip("abc", (2, 4, 8), strict=True)}
    assert merged_notes(notes) == ["a: It is tapered (r = 2): so it is. Likewise for b (4); c (8)."]
