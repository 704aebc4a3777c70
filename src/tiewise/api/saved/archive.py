"""The saved fit: a zip file of JSON and NumPy arrays. docs/saved-fits.md describes it."""

import json
import platform
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from tiewise import __version__
from tiewise.api.families import FAMILIES
from tiewise.api.saved.estimates import export_estimate, import_estimate, under
from tiewise.api.saved.migration import taper_as_a_width
from tiewise.errors import DataError, TiewiseError
from tiewise.model.estimate import Estimate
from tiewise.network import Network
from tiewise.network.storage import export_network, import_network
from tiewise.report.files import PathLike, replacing

FORMAT, VERSION = "tiewise fit", 2
_INDEX = "fit.json"
_MOST_BYTES = 4_000_000_000
_MOST_INDEX_BYTES = 200_000_000
"""A small zip file can unpack to fill the memory, so one that claims more than these is not read."""
_MOST_ARRAY_BYTES = 0.9 * _MOST_BYTES
"""Leaves room for the index and the arrays' headers, so that whatever is saved can be opened."""


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("numpy", "scipy", "numba", "pandas")}


def current_versions() -> dict[str, str]:
    """What a seed's results depend on."""
    return {"tiewise": __version__, "Python": platform.python_version(), **_library_versions()}


@dataclass(frozen=True, eq=False)
class SavedFit:
    """What a file holds."""

    family: str
    options: Mapping[str, Any]
    network: Network
    estimate: Estimate
    command: str
    versions: Mapping[str, str]


def write(path: PathLike, saved: SavedFit) -> None:
    network, network_arrays = export_network(saved.network)
    estimate, estimate_arrays = export_estimate(saved.estimate)
    index = {
        "format": FORMAT,
        "version": VERSION,
        "family": saved.family,
        "options": dict(saved.options),
        "network": network,
        "estimate": estimate,
        "command": saved.command,
        "versions": dict(saved.versions),
    }
    arrays = {f"network/{name}.npy": array for name, array in network_arrays.items()}
    arrays |= {f"estimate/{name}.npy": array for name, array in estimate_arrays.items()}
    text = json.dumps(index, indent=1, default=lambda scalar: scalar.item())
    if len(text) > _MOST_INDEX_BYTES or sum(array.nbytes for array in arrays.values()) > _MOST_ARRAY_BYTES:
        raise TiewiseError("This fit is too large to save. Export its summary, or fit a part of the data.")
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_INDEX, text)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _unpack(archive: zipfile.ZipFile, path: PathLike) -> SavedFit:
    claimed = sum(member.file_size for member in archive.infolist())
    if claimed > _MOST_BYTES or archive.getinfo(_INDEX).file_size > _MOST_INDEX_BYTES:
        raise ValueError(f"it claims to unpack to {claimed:,} bytes, more than a saved fit can")
    index = json.loads(archive.read(_INDEX))
    if index["format"] != FORMAT:
        raise ValueError("it names another format")
    if (found := index["version"]) > VERSION:
        raise TiewiseError(
            f"{path} was saved by a newer tiewise, in format {found}. "
            f"This one, {__version__}, reads format {VERSION}: upgrade it."
        )
    arrays = {}
    for name in set(archive.namelist()) - {_INDEX}:
        with archive.open(name) as member:
            arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # only a member that is read to its end has its checksum tested
                raise ValueError(f"{name} is longer than its array")
    if index["family"] not in FAMILIES:
        raise ValueError(f"it names an unknown model, {index['family']!r}")
    saved = SavedFit(
        family=index["family"],
        options=taper_as_a_width(index["options"]),
        network=import_network(index["network"], under("network/", arrays)),
        estimate=import_estimate(index["estimate"], under("estimate/", arrays)),
        command=index["command"],
        versions=index["versions"],
    )
    return _from_format_1(saved) if found == 1 else saved


def _from_format_1(saved: SavedFit) -> SavedFit:
    from tiewise.api.saved.old_formulas import renamed, restated

    family, options = FAMILIES[saved.family], restated(saved.options, saved.network)
    if family.from_format_1:
        options |= family.from_format_1(saved.network, options)
    return replace(saved, options=options, estimate=renamed(family, saved.network, options, saved.estimate))


def read(path: PathLike) -> SavedFit:
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise DataError(f"Cannot open the saved fit {path}: {error.strerror}.") from None
    damage = (zipfile.BadZipFile, zlib.error, DataError, ValueError, LookupError, TypeError, AttributeError)
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _unpack(archive, path)
    except (*damage, OSError, EOFError, RuntimeError, SyntaxError, MemoryError) as problem:
        raise DataError(
            f"{path} is damaged, or is not a saved fit ({str(problem).rstrip('.')}). "
            "Make one with fit.save(), or with --save on the command line."
        ) from None
