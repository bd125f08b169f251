"""A user's own target vectors, from a NumPy file or a table."""

import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cortally.base.delimited import find_table
from cortally.base.errors import InputError
from cortally.base.numbers import read_numbers
from cortally.base.phrases import counted, listing
from cortally.base.text import read_text
from cortally.mlproject.data.io.tables import MAX_BYTES

Vectors = tuple[list[str], np.ndarray]


def look_up(path: Path, items: Sequence[str], *, any_shape: bool = False) -> NDArray[np.float32]:
    """Return the file's vector of each item, or with ``any_shape`` its array."""
    keys, vectors = _read_arrays(path) if path.suffix.lower() in (".npy", ".npz") else _table(path)
    has_rows = vectors.ndim >= 2 if any_shape else vectors.ndim == 2
    if not has_rows or vectors.dtype.kind not in "biuf" or not vectors.size:
        raise InputError(
            f"{path} holds an array of {vectors.dtype} with shape {vectors.shape}. Save numbers, "
            "with a row for each item."
        )
    if len(keys) != len(vectors):
        raise InputError(
            f"{path} has {counted(len(keys), 'item')} but {counted(len(vectors), 'vector')}. "
            "Save a row of 'vectors' for each of 'items'."
        )
    with np.errstate(over="ignore"):
        chosen = np.asarray(vectors[_rows(path, keys, items)], dtype=np.float32)
    unfit = sorted(set(compress(items, (not np.isfinite(row).all() for row in chosen))))
    if unfit:
        raise InputError(
            f"In {path}, the vectors of {listing(map(repr, unfit))} have empty cells or values "
            "that are not finite. Correct them."
        )
    return chosen


def _rows(path: Path, keys: list[str], items: Sequence[str]) -> list[int]:
    """Find each item as it is spelt, or else as the one key that is the same number."""
    keys = [_tidy(key) for key in keys]
    twice = [key for key, count in Counter(keys).items() if count > 1]
    if twice:
        raise InputError(f"{path} lists {listing(map(repr, twice))} twice. Keep one vector each.")
    by_text = {key: row for row, key in enumerate(keys)}
    numbers = [_number(key) for key in keys]
    counts = Counter(numbers)
    by_number = {n: row for row, n in enumerate(numbers) if n is not None and counts[n] == 1}
    rows = {
        item: by_text.get(_tidy(item), by_number.get(_number(item), -1))  # type: ignore[arg-type]
        for item in dict.fromkeys(items)
    }
    missing = [item for item, row in rows.items() if row < 0]
    if missing:
        advice = " Its rows are the items 0, 1, 2 and so on." if path.suffix == ".npy" else ""
        raise InputError(
            f"{path} has no vector for {listing(map(repr, missing))}; it has "
            f"{listing(map(repr, keys), limit=3)}.{advice} Add them, or leave their events out "
            "with 'where'."
        )
    return [rows[item] for item in items]


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and "_" not in text else None


def _read_arrays(path: Path) -> Vectors:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return [str(row) for row in range(len(np.atleast_1d(loaded)))], loaded
        with loaded:
            arrays = dict(loaded)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is cut short, or holds Python objects, which are never unpickled. Save it "
            "again as np.savez(file, items=np.array(names, dtype=str), vectors=numbers)."
        ) from error
    if {"items", "vectors"} <= arrays.keys() and np.ndim(arrays["vectors"]) != 1:
        names = np.ravel(arrays["items"]).tolist()
        texts = [n.decode(errors="replace") if isinstance(n, bytes) else str(n) for n in names]
        return texts, arrays["vectors"]
    shapes = {np.shape(array) for array in arrays.values()}
    if len(shapes) != 1 or not shapes.pop():
        raise InputError(
            f"{path} holds the arrays {listing(map(repr, arrays)) or 'none'}. Save either 'items' "
            "and 'vectors', or equally long vectors, each under its item's name."
        )
    return list(arrays), np.stack(list(arrays.values()))


def _table(path: Path) -> Vectors:
    text = read_text(path, max_bytes=MAX_BYTES)
    table = find_table(text, str(path), _header_fit)
    if table is None:
        raise InputError(
            f"{path} has no column named 'item'. Give it a header with 'item' above the names, "
            "and any name above each column of numbers."
        )
    header = [name.casefold() for name in table.header]
    key, rows = header.index("item"), list(table.rows)
    # A nameless column before the items is the row numbers that pandas and R write.
    columns = [
        column
        for column, name in enumerate(header)
        if column != key
        and not (column < key and name in ("", "unnamed: 0", "index"))
        and (name or any(cells[column] for _, cells in rows))
    ]
    numbers = read_numbers(
        [cells[column] for _, cells in rows for column in columns],
        table.separator,
        lambda index: f"{path}, line {rows[index // len(columns)][0]}",
    )
    return [cells[key] for _, cells in rows], np.reshape(numbers, (len(rows), len(columns)))


def _header_fit(cells: list[str]) -> int:
    """Count the names in a row, if it could be the header."""
    return sum(map(bool, cells)) if "item" in map(str.casefold, cells) else 0
