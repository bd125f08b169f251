"""Finds the prediction for every row of the ground truth."""

from collections import Counter
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.scores.ibl.tensors import Tensors


def match_rows(predicted: Tensors, truth: Tensors, key: str, what: str) -> np.ndarray:
    """Return the position of each true row's id, the tensor ``key``, among the predicted.

    Timestamps that are not equal are compared as the bit patterns that they round to, in float32
    or the narrower type of either file. They must stay distinct there.
    """
    given, wanted = _ids(predicted, key), _ids(truth, key)
    positions = _positions(given, wanted)
    if (positions < 0).any() and key == "window_timestamps":
        floats = [ids.dtype for ids in (given, wanted) if ids.dtype.kind == "f"]
        narrow = min([np.dtype(np.float32), *floats], key=lambda kind: kind.itemsize)
        with np.errstate(over="ignore"):
            rounded = [ids.astype(narrow) for ids in (given, wanted)]
        if floats and all(np.isfinite(r).all() and not _repeated(r) for r in rounded):
            positions = _positions(*(r.view(f"i{narrow.itemsize}") for r in rounded))
    if len(absent := wanted[positions < 0]):
        raise InputError(
            f"{predicted.name} lacks {len(absent):,} of the {len(wanted):,} {what}s: {key} "
            f"{_first(absent.tolist())}. Predict every one."
        )
    return positions


def _ids(file: Tensors, key: str) -> np.ndarray:
    ids = file[key]
    if key == "entity_ids":
        if ids.ndim != 2 or ids.dtype != np.uint8:
            raise InputError(
                f"{file.name} has {key!r} as {ids.dtype} of shape {ids.shape}. Save a row of "
                "uint8 for each unit: its id in ASCII, padded with zeros."
            )
        ids = np.array([bytes(row).rstrip(b"\0").decode("latin-1") for row in ids], object)
    elif ids.ndim != 1:
        raise InputError(f"{file.name} has {key!r} of shape {ids.shape}. Save one id a row: (N,).")
    elif not np.isfinite(ids).all():
        raise InputError(f"{file.name} has NaN or infinity in {key!r}. Correct the ids.")
    if not len(ids):
        raise InputError(f"{file.name} has no rows. Write it again.")
    if repeated := _repeated(ids):
        raise InputError(f"{file.name} repeats the {key} {_first(repeated)}. Keep one row of each.")
    return ids


def _positions(given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    index = {name: i for i, name in enumerate(given.tolist())}
    return np.array([index.get(name, -1) for name in wanted.tolist()])


def _repeated(ids: np.ndarray) -> list[Any]:
    return [name for name, count in Counter(ids.tolist()).items() if count > 1]


def _first(ids: list[Any]) -> str:
    return listing((repr(name)[:50] for name in sorted(ids)), limit=5)
