"""The cache of compiled code: it is never stale, and never a reason to fail."""

import ast
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numba import types

import tiewise
from tiewise import compiling
from tiewise.engine import statistics
from tiewise.engine.graph import Graph, outgoing

PACKAGE = Path(tiewise.__file__).parent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "_cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def loads_from_cache():
    """Compile a small function of the package in both ways, as a new process would."""
    function = compiling.compiled(outgoing)
    assert function(Graph(directed=True), 3) == 6
    assert compiling.addressable(outgoing, types.int64(Graph.numba_type, types.int32))() > 0
    return bool(function.stats.cache_hits)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_damaged_cache_is_compiled_again_and_mended(folder, ending, kept):
    assert not loads_from_cache()
    files = list(folder.rglob(f"*.{ending}"))
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[:kept])
    assert not loads_from_cache()
    assert loads_from_cache()


def test_a_folder_that_cannot_be_made_means_no_cache_anywhere(folder):
    folder.write_text("a file is in the way")
    assert not loads_from_cache()
    assert not loads_from_cache()


def test_a_full_disk_means_no_cache(folder, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert not loads_from_cache()
    assert not loads_from_cache()


def test_a_helper_compiles_once_for_every_constant_and_caller():
    @compiling.inlined
    def doubled(number):
        return 2 * number

    @compiling.callee
    def more(number):
        return doubled(number) + doubled(1)

    assert compiling.compiled(lambda number: more(number) + doubled(3))(5) == 18
    (result,) = doubled._numba_type_.dispatcher.overloads.values()
    assert result.signature.args == (types.int64,)
    # It has no machine code of its own, so Numba still calls the private methods that see to that.
    assert isinstance(result.library, compiling._UnfinishedLibrary)
    assert not result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    assert all(
        hasattr(compiling.JITCodeLibrary, name)
        for name in ("_optimize_final_module", "_finalize_final_module")
    )


def test_code_from_the_cache_runs_without_the_rest_of_the_compiler():
    script = """
import sys, tiewise as tw
found = tw.statistics(tw.example("florentine").select(relation="marriage"), "edges")
print(found.iloc[0].sum(), "numba.np.linalg" in sys.modules)
"""
    tiewise.statistics(tiewise.example("florentine").select(relation="marriage"), "edges")
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["20.0", "False"]


def test_compiled_sources_are_found_at_any_depth(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "deep.py").write_text("@inlined\ndef one(): ...")
    (tmp_path / "a" / "plain.py").write_text("def two(): ...")
    assert [path.name for path in compiling.compiled_sources(tmp_path)] == ["deep.py"]


def test_whatever_compiled_code_takes_from_another_file_is_in_the_hash():
    hashed = {*compiling.compiled_sources(PACKAGE)}
    decorators, taken = {"compiled", "inlined", "callee", "Kernel"}, set()
    for path in PACKAGE.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        homes = {
            alias.asname or alias.name: node.module
            for node in tree.body
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tiewise")
            for alias in node.names
        }
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            if decorators & set(map(ast.unparse, function.decorator_list)):
                names = {x.id for line in function.body for x in ast.walk(line) if isinstance(x, ast.Name)}
                names -= {argument.arg for argument in function.args.args}
                taken |= {homes[name] for name in names & homes.keys()}
    assert "tiewise.engine.graph" in taken
    assert {Path(importlib.import_module(name).__file__) for name in taken} <= hashed


def test_without_the_compiler_data_can_be_read_and_a_model_says_why_it_cannot_run():
    code = """
import tiewise as tw
net = tw.example("sampson").select(relation="like", waves=3, min_value=1)
tw.describe(net)
for call in (lambda: tw.ergm(net, "edges"), lambda: tw.p1(net)):
    try:
        call()
    except tw.TiewiseError as error:
        print(error)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.count("NUMBA_DISABLE_JIT=0") == 2, done.stderr


def test_counting_comes_up_for_ctrl_c_soon_after_it_meets_a_hub(monkeypatch):
    """The hub's ties come after 20,000 quick ones, and each of them costs a pass over its others."""
    pairs = np.arange(40_000).reshape(-1, 2)
    star = np.column_stack([np.full(2_000, 40_000), np.arange(2_000)])
    ties = [{"source": f"{i:05}", "target": f"{j:05}"} for i, j in np.vstack([pairs, star])]
    walk, ends = statistics._walk, [0]
    monkeypatch.setattr(statistics, "_walk", lambda *given: ends.append(walk(*given)) or ends[-1])
    network = tiewise.read(pd.DataFrame(ties), directed=True)
    assert tiewise.statistics(network, "ostar(2)").to_numpy().item() == 2_000 * 1_999 / 2
    assert ends[-1] == 22_000
    assert np.diff(ends)[np.array(ends[1:]) > 21_500].max() < 200
