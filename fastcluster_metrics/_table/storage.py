"""A table's file: a ZIP archive of JSON and NumPy members. docs/file-format.md describes it."""

import io
import json
import os
import zipfile
from typing import IO, Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import Cells
from fastcluster_metrics._counting.counts import whole_counts
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._files import replacing
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.values import canonical, label_array, label_order

FORMAT = 1
_HEADER = "contingency.json"


def save(cells: Cells, true: Axis, pred: Axis, path: str | os.PathLike[str]) -> None:
    with replacing(path) as draft, open(draft, "xb") as file:
        write(cells, true, pred, file)


def write(cells: Cells, true: Axis, pred: Axis, file: IO[bytes]) -> None:
    members: dict[str, Array] = {
        "rows": cells.rows - int(true.has_nulls),
        "columns": cells.columns - int(pred.has_nulls),
        "counts": cells.counts,
        "true_clusters": true.labels,
        "pred_clusters": pred.labels,
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps({"format": FORMAT}))
        for name, values in members.items():
            if values.dtype == object:
                archive.writestr(zipfile.ZipInfo(f"{name}.json"), _labels_as_json(values))
                continue
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def read(file: IO[bytes], name: str) -> tuple[Cells, Axis, Axis]:
    start = file.read(30 + len(_HEADER))
    file.seek(0)
    try:
        with zipfile.ZipFile(file) as archive:
            version = json.loads(_member(archive, _HEADER))["format"]
            if version <= FORMAT:
                return _read_format_1(archive)
    except MemoryError:
        raise
    except Exception as error:  # Damaged bytes make zipfile and NumPy raise a dozen types.
        if start.endswith(_HEADER.encode()):
            cause = f"is truncated or damaged ({error}). Restore it from a copy, or count again."
        else:
            cause = "is empty, cut short or not a saved table. Pass a file from Contingency.save."
        raise ValueError(f"{name} {cause}") from error
    raise ValueError(
        f"{name} has format {version}, and this release reads up to format {FORMAT}. "
        "Upgrade fastcluster_metrics."
    )


def _read_format_1(archive: zipfile.ZipFile) -> tuple[Cells, Axis, Axis]:
    rows, columns, counts = (_integers(archive, name) for name in ("rows", "columns", "counts"))
    true, pred = _labels(archive, "true_clusters"), _labels(archive, "pred_clusters")
    if not len(rows) == len(columns) == len(counts):
        raise ValueError("its cells' arrays differ in length")
    for indexes, labels in (rows, true), (columns, pred):
        if len(indexes) and not -1 <= indexes.min() <= indexes.max() < len(labels):
            raise ValueError("a cell lies outside the table")
        order = label_order(labels)
        labels = labels if order is None else labels[order]
        if (labels[1:] == labels[:-1]).any():
            raise ValueError("a label is repeated")
    counts, bounds = whole_counts(counts, "counts")[0], (-1, len(true), -1, len(pred))
    cells = count_by_sorting(rows, columns, counts, bounds, Context())
    return (
        cells,
        Axis.of_codes(cells.row_codes, -1, lambda used: label_array(true[used])),
        Axis.of_codes(cells.column_codes, -1, lambda used: label_array(pred[used])),
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading a member whole verifies its checksum. Uncompressed, it cannot outgrow the file."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _integers(archive: zipfile.ZipFile, name: str) -> Array:
    values: Array = np.load(io.BytesIO(_member(archive, f"{name}.npy")), allow_pickle=False)
    if values.ndim != 1 or values.dtype.kind not in "iu":
        raise ValueError(f"{name} is not a list of integers")
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _labels_as_json(labels: Array) -> bytes:
    groups: dict[str, list[Any]] = {
        "numbers": [label for label in labels if not isinstance(label, str | bytes)],
        "str": [label for label in labels if isinstance(label, str)],
        "bytes": [label.hex() for label in labels if isinstance(label, bytes)],
    }
    # As escapes, two lone surrogates would be read back as one character.
    return json.dumps(groups, ensure_ascii=False).encode("utf-8", "surrogatepass")


def _labels(archive: zipfile.ZipFile, name: str) -> Array:
    if f"{name}.npy" in archive.namelist():
        return _integers(archive, name)
    groups = json.loads(_member(archive, f"{name}.json"))
    numbers: list[Any] = [canonical(number, name) for number in groups["numbers"]]
    return label_array([*numbers, *groups["str"], *map(bytes.fromhex, groups["bytes"])])
