"""Reads a run's ``predictions.npz`` and ``metrics.json``, and refuses damaged ones."""

import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from cortally.base.errors import InputError, describe
from cortally.base.phrases import listing
from cortally.base.text import read_text
from cortally.catalog.labels import Objective
from cortally.metrics import Predictions

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_SCORES_BYTES = 2**24
_REMEDY = "Restore it from a backup, or make the run again."
_WHOLE, _NUMBERS, _TEXT = "iu", "biuf", "U"


def read_predictions(path: Path, name: str) -> Predictions:
    """Read the file without pickle. Errors call it ``name``."""
    arrays = _arrays(path, name)
    if strange := sorted(arrays.keys() - {field.name for field in fields(Predictions)}):
        raise InputError(
            f"{name} holds {listing(repr(key[:40]) for key in strange)}, which this cortally does "
            f"not know. If a newer one wrote it, update cortally. {_REMEDY}"
        )
    try:
        _check(arrays)
    except ValueError as error:
        raise InputError(f"{name} is damaged: {error}. {_REMEDY}") from error
    values: dict[str, Any] = {key: a if a.ndim else a.item() for key, a in arrays.items()}
    return Predictions(**values)


def read_scores(path: Path, name: str) -> dict[str, dict[str, float]]:
    """Return the scores by stage and metric, with NaN for null. Errors call the file ``name``."""
    text = read_text(path, max_bytes=MAX_SCORES_BYTES)
    try:
        return {
            stage: {key: math.nan if score is None else score + 0.0 for key, score in own.items()}
            for stage, own in json.loads(text).items()
        }
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{name} is damaged: it holds no scores by stage. {_REMEDY}") from error


def _arrays(path: Path, name: str) -> dict[str, np.ndarray]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(own.file_size for own in archive.infolist())) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} "
                    f"GiB. {_REMEDY}"
                )
            for member in archive.namelist():
                with archive.open(member) as file:
                    arrays[member.removesuffix(".npy")] = np.lib.format.read_array(file)
                    if file.read(1):  # Only at its end is a member's checksum compared.
                        raise ValueError(f"{member} is longer than its header says")
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{name} does not fit in memory, or is damaged. It states {size / 2**30:.1f} GiB. "
            "Read it on a machine with more than that."
        ) from None
    except Exception as error:  # Damage shows in zip, zlib or NumPy's header, each in its way.
        raise InputError(f"{name} is damaged ({describe(error)}). {_REMEDY}") from error
    return arrays


def _check(arrays: Mapping[str, np.ndarray]) -> None:
    """Raise ValueError unless the arrays fit each other. A wrong shape could broadcast unseen."""

    def take(key: str, kinds: str, *shape: int | None, below: float | None = None) -> Any:
        if (array := arrays.get(key)) is None:
            raise ValueError(f"it has no {key!r}")
        fits = array.ndim == len(shape) and all(
            need in (None, have) for need, have in zip(shape, array.shape, strict=True)
        )
        if array.dtype.kind not in kinds or not fits:
            raise ValueError(f"{key!r} cannot be {array.dtype} of shape {array.shape}")
        if kinds != _TEXT:
            low, high = (-math.inf, math.inf) if below is None else (-1, below)
            if not (array.size and low < float(array.min()) and float(array.max()) < high):
                raise ValueError(f"{key!r} is empty, or has a value that it cannot have")
        return array

    if (objective := take("objective", _TEXT).item()) not in get_args(Objective):
        raise ValueError(f"there is no objective {objective!r:.40}")
    n, n_outputs = take("y_score", "f", None, None).shape
    take("example", _WHOLE, n)
    take("subject", _TEXT, n)
    take("recording", _TEXT, n)
    if not take("batch_size", _WHOLE, below=math.inf):
        raise ValueError("'batch_size' is 0")
    has_classes = objective in ("binary", "multiclass", "multilabel")
    take("classes", _TEXT, n_outputs if has_classes else None)
    if objective == "multilabel":
        take("y_true", _NUMBERS, n, n_outputs, below=2)
    elif has_classes:
        take("y_true", _WHOLE, n, below=n_outputs)
    elif objective == "retrieval" or "vectors" in arrays:
        take("y_true", _WHOLE, n, below=len(take("vectors", "f", None, n_outputs)))
    else:
        take("y_true", "iuf", n, n_outputs)
    if "y_pred" in arrays:
        if objective == "multilabel":
            take("y_pred", "b", n, n_outputs)
        else:
            take("y_pred", _WHOLE, n, below=n_outputs if has_classes else 0)
    if "item" in arrays:
        take("item", _WHOLE, n, below=math.inf)
    if "positive" in arrays:
        take("positive", _WHOLE, below=n_outputs)
