"""Small files that claim to be huge are refused, in a process whose memory and CPU time are capped."""

import gzip
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import tiewise as tw
for path in sys.argv[1:]:
    try:
        print(tw.read(path))
    except tw.DataError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_claims_past_a_limit_are_refused(file, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "source")
        sheet.write("XFD1048576", "stray")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.getinfo("xl/sharedStrings.xml").file_size = 2**31 - 1
    file(b"", "a.##d")
    file("id\n" + "".join(f"{k}\n" for k in range(20_000)), "silent/nodes.csv")
    file((tmp_path / "silent/nodes.csv").read_text(), "silent/missing.csv")
    claims = {
        file("*Vertices 99999999999\n", "a.net"): "actors",
        file("dl n=99999999999 format=edgelist1\ndata:\n1 2\n", "a.dl"): "actors",
        file("dl n=2 nm=99999\ndata:\n", "b.dl"): "waves",
        file(b"\x05V6404" + struct.pack("<8xHBHII", 3, 7, 2, 2**31, 2**31), "a.##h"): "actors",
        file("source,target,time\n" + "".join(f"a,b,{k}\n" for k in range(2000))): "waves",
        file("a," * 50_000 + "\n" + "a,b\n" * 50_000, "ragged.csv"): "cells",
        file("source,target\n", "silent/ties.csv").parent: "listed pairs",
        file(gzip.compress(bytes(1 << 24)) * 200, "packed.rds"): "unpacked bytes",
        Path(__file__).parent / "formats/files/range.rds": "sheet cells",
        Path(__file__).parent / "formats/files/vast.rds": "actors",
        file(gzip.compress(bytes(1 << 24)) * 200, "packed.csv.gz"): "unpacked bytes",
        file(gzip.compress(b"a,b\n" * (1 << 22)) * 13, "long.csv.gz"): "listed pairs",
        tmp_path / "far.xlsx": "sheet cells",
        tmp_path / "packed.xlsx": "unpacked bytes",
    }
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, *claims], text=True, env=environment)
    for line, kind in zip(lines.splitlines(), claims.values(), strict=True):
        assert f" {kind}; the limit is" in line
