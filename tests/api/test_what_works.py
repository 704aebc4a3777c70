"""Each kind of fit, with each option and each call, works or is refused with a reason, as the manual says."""

from tools.what_works import KINDS, PAGE, page, refusals


def test_the_manual_says_what_works_with_what():
    tables = page({name: refusals(kind) for name, kind in KINDS.items()})
    assert PAGE.read_text("utf-8") == tables, "run: python -m tools.what_works"
