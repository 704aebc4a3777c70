"""The saved fit: a zip file of JSON and NumPy arrays. docs/saved-fits.md describes it."""

import json
import platform
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from tiewise import __version__
from tiewise.api.families import FAMILIES
from tiewise.api.saved.old_formulas import renamed, restated
from tiewise.arrays import Array
from tiewise.errors import DataError, TiewiseError
from tiewise.model.estimate import Estimate, Likelihood, Limit
from tiewise.network import Network
from tiewise.network.storage import export_network, import_network
from tiewise.report.files import PathLike, replacing

FORMAT, VERSION = "tiewise fit", 2
_INDEX = "fit.json"
_MOST_BYTES = 4_000_000_000
_MOST_INDEX_BYTES = 200_000_000


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("numpy", "scipy", "numba", "pandas")}


def current_versions() -> dict[str, str]:
    """What a seed's results depend on."""
    return {"tiewise": __version__, "Python": platform.python_version(), **_library_versions()}


@dataclass(frozen=True, eq=False)
class Record:
    """What a file holds."""

    family: str
    options: Mapping[str, Any]
    network: Network
    estimate: Estimate
    command: str
    versions: Mapping[str, str]


def _export_estimate(estimate: Estimate) -> tuple[dict[str, Any], dict[str, Array]]:
    parts = {field.name: getattr(estimate, field.name) for field in fields(estimate)}
    parts["likelihood"] = estimate.likelihood and asdict(estimate.likelihood)
    parts |= {f"arrays/{name}": np.asarray(array) for name, array in parts.pop("arrays").items()}
    if limit := parts.pop("limit"):
        parts |= {f"limit/{name}": array for name, array in vars(limit).items()}
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    return {name: part for name, part in parts.items() if name not in arrays}, arrays


def _under(folder: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}


def _import_estimate(values: Mapping[str, Any], arrays: Mapping[str, Array]) -> Estimate:
    parts: dict[str, Any] = {name: tuple(x) if isinstance(x, list) else x for name, x in values.items()}
    parts |= {name: array for name, array in arrays.items() if "/" not in name}
    parts["likelihood"] = values["likelihood"] and Likelihood(**values["likelihood"])
    limit = _under("limit/", arrays)
    estimate = Estimate(**parts, limit=Limit(**limit) if limit else None, arrays=_under("arrays/", arrays))
    size = len(estimate.names)
    vectors = [estimate.values, estimate.mc_error, *([estimate.limit.direction] if estimate.limit else [])]
    chains = [array for array in (estimate.draws, estimate.trace) if array is not None]
    sound = (
        all(vector.shape == (size,) and vector.dtype.kind == "f" for vector in vectors)
        and all(array.ndim == 3 for array in chains)
        and all(
            isinstance(text, str)
            for text in (*estimate.names, *estimate.labels, *estimate.notes, *estimate.advice)
        )
        and estimate.covariance.shape == (len(estimate.labels), size) == (size, size)
        and all(array.shape[2] == size for array in chains)
        and np.isfinite(estimate.values).all()
        and np.allclose(estimate.covariance, estimate.covariance.T, equal_nan=True)
        and set(estimate.fixed + estimate.not_log_odds) <= set(estimate.names)
        and len(estimate.pictures) in (0, size)
    )
    if not sound:
        raise ValueError("the parts of its estimate do not match")
    return estimate


def write(path: PathLike, record: Record) -> None:
    index = {"format": FORMAT, "version": VERSION, **vars(record)}
    arrays: dict[str, Array] = {}
    exported = {"network": export_network(record.network), "estimate": _export_estimate(record.estimate)}
    for part, (values, named) in exported.items():
        index[part] = values
        arrays |= {f"{part}/{name}.npy": array for name, array in named.items()}
    text = json.dumps(index, indent=1, default=lambda scalar: scalar.item())
    if len(text) > _MOST_INDEX_BYTES or sum(array.nbytes for array in arrays.values()) > 0.9 * _MOST_BYTES:
        raise TiewiseError("This fit is too large to save. Export its summary, or fit a part of the data.")
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_INDEX, text)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _unpack(archive: zipfile.ZipFile, path: PathLike) -> Record:
    claimed = sum(member.file_size for member in archive.infolist())
    if claimed > _MOST_BYTES or archive.getinfo(_INDEX).file_size > _MOST_INDEX_BYTES:
        raise ValueError(f"it claims to unpack to {claimed:,} bytes, more than a saved fit can")
    index = json.loads(archive.read(_INDEX))
    if index.pop("format") != FORMAT:
        raise ValueError("it names another format")
    if (found := index.pop("version")) > VERSION:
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
    record = Record(**index)
    if record.family not in FAMILIES:
        raise ValueError(f"it names an unknown model, {record.family!r}")
    network = import_network(index["network"], _under("network/", arrays))
    options, estimate = dict(record.options), _import_estimate(index["estimate"], _under("estimate/", arrays))
    if found == 1:
        family, options = FAMILIES[record.family], restated(options, network)
        if family.from_format_1:
            options |= family.from_format_1(network, options)
        estimate = renamed(family, network, options, estimate)
    return replace(record, options=options, network=network, estimate=estimate)


def read(path: PathLike) -> Record:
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
