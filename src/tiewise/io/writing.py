"""The way out: a folder of CSV files, or GraphML. `read` gives back the same network from either."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import DataError
from tiewise.io.gathering import RESERVED_NAMES
from tiewise.io.joining.modes import MODE, modes_in
from tiewise.io.numbers import is_number
from tiewise.io.reading import SETTINGS_FILE
from tiewise.network import Network
from tiewise.network.conversion import couple_frame, node_frame
from tiewise.network.names import as_text

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(network: Network, path: str | PathLike[str]) -> Path:
    """Write data as a new folder of CSV files, or as a new GraphML file if the name ends in .graphml.

    Args:
        network: The data.
        path: Where to write; nothing that exists is replaced.
    """
    target = Path(path).expanduser()
    graphml = target.suffix.casefold() == ".graphml"
    tables, settings = _contents(network)
    try:
        if target.exists() and (graphml or not target.is_dir() or any(target.iterdir())):
            raise DataError(f"{target} exists already. Delete it, or give another name.")
        with tempfile.TemporaryDirectory(dir=target.resolve().parent, prefix=".tiewise-") as scratch:
            draft = Path(scratch) / "draft"
            if graphml:
                draft.write_bytes(_graphml(network, tables, settings))
            else:
                draft.mkdir()
                for name, frame in tables.items():
                    (draft / f"{name}.csv").write_bytes(_csv(frame).encode())
                (draft / SETTINGS_FILE).write_text(json.dumps(settings, indent=2) + "\n")
            if target.is_dir():
                for file in draft.iterdir():
                    file.rename(target / file.name)
            else:
                draft.rename(target)
    except OSError as problem:
        raise DataError(f"Cannot write {target}: {problem.strerror}. Check its folder.") from None
    return target


def _contents(network: Network) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables by file name, and the settings that make reading them unambiguous."""
    wave, actor = np.nonzero(network.absent)
    others = {
        "missing": couple_frame(network, network.missing).drop(columns="value"),
        "impossible": couple_frame(network, network.impossible).drop(columns="value"),
        "fixed": couple_frame(network, network.fixed).drop(columns="value"),
        "absent": pd.DataFrame(
            {"id": [network.ids[k] for k in actor], "wave": [network.wave_names[k] for k in wave]}
        ),
    }
    nodes = node_frame(network)
    modes = _column_of_modes(network)
    if network.mode is not None and modes not in nodes:
        nodes[modes] = network.mode + 1
    tables = {"ties": network.ties, "nodes": nodes} | {
        name: frame for name, frame in others.items() if len(frame)
    }
    files = {}
    for k, (name, table) in enumerate(network.covariates.items(), 1):
        plain = re.fullmatch(r"[a-z][a-z0-9_]{0,60}", name) and name not in RESERVED_NAMES
        files[stem := name if plain else f"covariate-{k}"] = name
        tables[stem] = couple_frame(network, table)
    texts = [name for name, own in network.attributes.items() if not (own.numeric or own.problem)]
    settings = {
        "directed": network.directed,
        "direction_doubt": network.direction_doubt,
        "groups": network.group_column or (None if network.group_doubt else False),
        "mode": modes,
        "two_mode": None if network.two_mode or network.mode_doubt else False,
        "mode_doubt": network.mode_doubt,
        "wave_order": network.waves,
        "relations": network.relations,
        "columns": {} if nodes.columns[0] == "id" else {"id": nodes.columns[0]},
        "factors": texts,
        "level_order": {name: list(own.order) for name, own in network.attributes.items() if own.order},
        "covariate_names": {stem: name for stem, name in files.items() if stem != name},
        "values_chosen": network.values_chosen or None,
        "citation": network.citation,
        "sep": ",",
        "decimal": ".",
        "encoding": "utf-8",
        "escaped": True,
    }
    return tables, {name: value for name, value in settings.items() if value not in (None, "", [], {})}


def _column_of_modes(network: Network) -> str:
    """The attribute that shows the modes as they are, or a free name for one."""
    if network.mode is None:
        return ""
    name = MODE
    while name in map(str.casefold, network.attributes):
        found = modes_in(network.attributes[name], network.tie_table) if name in network.attributes else None
        if found is not None and np.array_equal(found, network.mode):
            break
        name = f"actor_{name}"
    return name


def _csv(frame: pd.DataFrame) -> str:
    text = io.StringIO()
    columns = [_escaped([name, *cells.tolist()]) for name, cells in frame.items()]
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _escaped(cells: Iterable[object]) -> list[str]:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    return [
        f"'{text}" if text.startswith(tuple("=+-@'")) and not is_number(text) else text
        for text in map(as_text, cells)
    ]


def _graphml(network: Network, tables: dict[str, pd.DataFrame], settings: dict[str, Any]) -> bytes:
    from xml.etree.ElementTree import Element, SubElement, tostring

    from tiewise.io.formats.graph_files import EXTRAS_KEY

    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = Element("graph", edgedefault="directed" if network.directed else "undirected")
    SubElement(
        root, "key", {"id": EXTRAS_KEY, "for": "graph", "attr.name": EXTRAS_KEY, "attr.type": "string"}
    )
    extras = {name: _csv(frame) for name, frame in tables.items() if name not in ("ties", "nodes")}
    SubElement(graph, "data", key=EXTRAS_KEY).text = json.dumps({"settings": settings, "tables": extras})
    ties = tables["ties"].rename(columns={"value": "weight"})
    for kind, frame, own in (("node", tables["nodes"], ["id"]), ("edge", ties, ["source", "target"])):
        keys = [f"{kind}{k}" for k in range(frame.shape[1] - len(own))]
        for key, (name, column) in zip(keys, list(frame.items())[len(own) :], strict=True):
            form = {"f": "double", "i": "long"}.get(column.dtype.kind, "string")
            SubElement(root, "key", {"id": key, "for": kind, "attr.name": name, "attr.type": form})
        for row in frame.itertuples(index=False, name=None):
            element = SubElement(graph, kind, dict(zip(own, row, strict=False)))
            for key, text in zip(keys, map(as_text, row[len(own) :]), strict=True):
                if text:
                    SubElement(element, "data", key=key).text = text
    root.append(graph)
    text = tostring(root, encoding="unicode", xml_declaration=False)
    if control := _NOT_XML.search(text):
        raise DataError(
            f"XML cannot hold the character {control[0]!r} in these data. Write a folder instead."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()
