"""Scores one prediction file, or says why it cannot be scored."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.ibl.tasks import REGIONS, TASKS, IblTask, find_task
from cortally.ibl.tensors import Tensors, read_tensors
from cortally.metrics.ibl import (
    poisson_scores,
    rate_scores,
    region_scores,
    trace_scores,
    trial_scores,
)

# Beyond this, exp() overflows float32: the file cannot hold log-rates.
MAX_LOG_RATE = 88
# The tensors of ids, predictions and targets, and what a row is.
_LAYOUTS = {
    "ts1": ("trial_id", "predictions", "values", "trial"),
    "ts2": ("window_timestamps", "predictions", "targets", "window"),
    "ts3": ("entity_ids", "pred_proba", "targets", "unit"),
}


def score_pair(
    suite: str, task: str | None, pred_path: str | Path, gt_path: str | Path
) -> dict[str, float]:
    """Score two files of a suite. The task is by default the one in the predictions' header."""
    predicted, truth = (read_tensors(Path(p).expanduser(), str(p)) for p in (pred_path, gt_path))
    stated = predicted.header.get("task")
    task = task or stated or next(name for name in TASKS if name.startswith(suite))
    if not task.startswith(suite) or stated not in (None, task):
        raise InputError(
            f"{predicted.name} is for the task {stated or task!r:.80}. Score it as that task, with "
            "its own suite's score_file."
        )
    return score_tensors(task, predicted, truth)


def score_tensors(name: str, predicted: Tensors, truth: Tensors) -> dict[str, float]:
    """Return every metric of the task ``name``, unclipped."""
    task = find_task(name)
    ids, output, target, what = _LAYOUTS[name[:3]]
    order = _match_rows(predicted, truth, ids, what)
    n_given, n = len(predicted[ids]), len(order)
    true_shape, shape = _shapes(task)
    y = _shaped(truth, target, (n, *true_shape))
    x = _shaped(predicted, output, (n_given, *(shape or y.shape[1:])))[order]
    if n_given > n:
        warn(f"Some predictions for {name} are of {what}s with no ground truth, and are ignored.")
    if task.masked:
        mask = _mask(truth, y.shape[:2])
        x, y = x[mask], y[mask]
    for file, key, values in ((truth, target, y), (predicted, output, x)):
        n_bad = values.size - int(np.isfinite(values).sum())
        if n_bad:
            raise InputError(
                f"{file.name} has {counted(n_bad, 'NaN or infinite value')} in {key!r}. "
                "Every value that is scored must be a number."
            )
    if task.target == "class":
        return trial_scores(_classes(truth, target, y, task), x[:, 0])
    if task.target == "region":
        return region_scores(_classes(truth, target, y, task), x, _regions(predicted, truth))
    if task.target == "trace":
        return trace_scores(y, x)
    if y.min() < 0:
        raise InputError(f"{truth.name} has the negative count {y.min():g}. Correct it.")
    if x.max() > MAX_LOG_RATE:
        raise InputError(
            f"{predicted.name} has the log-rate {x.max():g}, and the limit is {MAX_LOG_RATE}. "
            "Save the natural logarithm of the expected count in each bin."
        )
    if task.target == "rate":
        return rate_scores(y, x)
    return poisson_scores(y.reshape(-1, y.shape[2]), x.reshape(-1, y.shape[2]))


def _shapes(task: IblTask) -> tuple[tuple[int | str, ...], tuple[int, ...]]:
    """A row of the truth, and of the predictions where that differs. A letter is any length."""
    if task.target == "class":
        return (1,), (1, task.n_classes)
    if task.target == "region":
        return (), (task.n_classes,)
    return ("T", "U" if task.target == "spikes" else 1), ()


def _shaped(file: Tensors, key: str, shape: tuple[int | str, ...]) -> np.ndarray:
    array = file[key]
    if array.ndim != len(shape) or not all(
        have > 0 if isinstance(need, str) else have == need
        for have, need in zip(array.shape, shape, strict=True)
    ):
        wanted = str(shape).replace("'", "")
        raise InputError(f"{file.name} has {key!r} of shape {array.shape}. It must be {wanted}.")
    return array


def _mask(truth: Tensors, shape: tuple[int, ...]) -> np.ndarray:
    mask = truth["mask"]
    mask = mask[..., 0] if mask.shape == (*shape, 1) else _shaped(truth, "mask", shape)
    if mask.dtype != bool:
        raise InputError(f"{truth.name} has 'mask' as {mask.dtype}. Save it as bool.")
    if not mask.any():
        raise InputError(f"{truth.name} masks every time step. In 'mask', true means scored.")
    return mask


def _classes(truth: Tensors, key: str, values: np.ndarray, task: IblTask) -> np.ndarray:
    strange = values[~np.isin(values, range(task.n_classes))]
    if len(strange):
        raise InputError(
            f"{truth.name} has the class {strange[0]:g} in {key!r}. Number the classes from 0 to "
            f"{task.n_classes - 1}."
        )
    return values.ravel().astype(np.int64)


def _regions(predicted: Tensors, truth: Tensors) -> list[str]:
    true_names, names = (file.header.get("label_names") for file in (truth, predicted))
    if true_names is None or sorted(true_names.split(",")) != sorted(REGIONS):
        raise InputError(
            f"{truth.name} has the label_names {true_names!r:.100} in its header. They must be "
            f"{','.join(REGIONS)}."
        )
    if names != true_names:
        raise InputError(
            f"{predicted.name} has the label_names {names!r:.100} in its header. They must be the "
            f"ground truth's, {true_names}, with the columns in that order."
        )
    return true_names.split(",")


def _match_rows(predicted: Tensors, truth: Tensors, key: str, what: str) -> np.ndarray:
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
    absent = wanted[positions < 0]
    if len(absent):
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
    repeated = _repeated(ids)
    if repeated:
        raise InputError(f"{file.name} repeats the {key} {_first(repeated)}. Keep one row of each.")
    return ids


def _positions(given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    index = {name: i for i, name in enumerate(given.tolist())}
    return np.array([index.get(name, -1) for name in wanted.tolist()])


def _repeated(ids: np.ndarray) -> list[Any]:
    return [name for name, count in Counter(ids.tolist()).items() if count > 1]


def _first(ids: list[Any]) -> str:
    return listing((repr(name)[:50] for name in sorted(ids)), limit=5)
