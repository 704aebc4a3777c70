"""The shape of the source that no contract of import-linter states."""

import ast
from collections import Counter
from pathlib import Path

import networkx as nx

import tiewise

PACKAGE = Path(tiewise.__file__).parent
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(path):
    """Wherever the import stands: at the top, in a function, or under TYPE_CHECKING."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in SOURCES else node.module for name in inner)


def test_no_imports_go_in_a_circle():
    graph = nx.DiGraph((name, other) for name, path in SOURCES.items() for other in imported(path))
    assert graph.has_edge("tiewise.api.fit", "tiewise.model.estimate")
    assert [sorted(part) for part in nx.strongly_connected_components(graph) if len(part) > 1] == []


def test_no_folder_has_more_than_twenty_source_files():
    sizes = Counter(path.parent for path in SOURCES.values())
    assert {folder.name: size for folder, size in sizes.items() if size > 20} == {}
