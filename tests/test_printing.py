"""Results print in any code page."""

import os
import subprocess
import sys

import pytest

CODE = """
import tiewise as tw
fit = tw.tergm(tw.example("eies").select(min_value=3), "dyadic(constant_tie=FALSE)")
for shown in (fit, fit.summary(), fit.table["label"].to_string(), "χ² λ Σ", "Zoë 中"):
    print(shown)
"""


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("cp1252", ["Inf", "chi² lambda Sigma", "Zoë \\u4e2d"]),
        ("ascii", ["Inf", "chi^2 lambda Sigma", "Zo\\xeb \\u4e2d"]),
        ("utf-8", ["∞", "χ² λ Σ", "Zoë 中"]),
    ],
)
def test_symbols_are_spelled_out_only_where_they_are_lacking(encoding, expected):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([sys.executable, "-c", CODE], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    text = done.stdout.decode(encoding)
    assert [words for words in expected if words not in text] == []
    assert "\\" not in text.partition("Zo")[0]
