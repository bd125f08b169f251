"""Identities made from content, never from a path, a ``repr`` or a dict's order."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


def hash_json(value: Any) -> str:
    """Return the SHA-256 of ``value`` as canonical JSON, in which 4.0 equals 4."""
    text = json.dumps(_canonical(value), sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_array(array: "np.ndarray") -> str:
    """Return the SHA-256 of an array's shape and numbers, whatever their width or byte order."""
    numbers = array.astype("<f8" if array.dtype.kind == "f" else "<i8")
    return hash_json([array.shape, hashlib.sha256(numbers.tobytes()).hexdigest()])


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value
