"""Reads EEGLAB sets, continuous or epoched, with the fields of their events."""

import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pandas as pd

from cortally.base.errors import RecordingError
from cortally.catalog.conditions import without_point

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

Fields = dict[str, Any]

_BOOKKEEPING = ("type", "latency", "duration", "urevent", "epoch")
# These names mean something else to MNE or in a task file.
_TAKEN = ("onset", "description", "ch_names", "code")
# The types of the elements of a MATLAB file: those that hold others, and numbers or text.
_MATRIX, _COMPRESSED = 14, 15
_VALUES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}


def read_eeglab(path: Path) -> "BaseRaw | BaseEpochs":
    """Read a set. Its events' further fields become annotations' extras, or epochs' metadata."""
    import mne

    _check_whole(path)
    about = _load(path, ["nbchan", "trials", "pnts", "srate", "xmin", "event", "urevent"])
    n_values = math.prod(int(about.get(name, 1)) for name in ("nbchan", "trials", "pnts"))
    if any(file.stat().st_size < 4 * n_values for file in eeglab_files(path)[1:]):
        raise EOFError
    events = _structs(about.get("event"))
    if about.get("trials", 1) > 1:
        return _read_epochs(path, about, events)
    raw = mne.io.read_raw_eeglab(path, preload=True)
    fields = defaultdict(list)
    for event in events:
        if np.isfinite(event.get("latency", np.nan)):
            fields[round(event["latency"] - 1, 2), _code(event)].append(_columns(event))
    for annotation, extras in zip(raw.annotations, raw.annotations.extras, strict=True):
        sample = round(float(annotation["onset"] * about["srate"]), 2)
        code = without_point(annotation["description"].strip())
        # MNE rounds onsets to microseconds.
        keys = [(round(sample + error, 2), code) for error in (0, -0.01, 0.01)]
        waiting = next(filter(None, map(fields.get, keys)), None)
        if waiting:
            extras.update(waiting.pop(0))
    return raw


def eeglab_files(path: Path) -> list[Path]:
    """Return the set, and the file of its samples if it has one."""
    from scipy.io import whosmat

    with suppress(NotImplementedError):  # Where it can be, see this without reading the samples.
        if any(name == "data" and kind != "char" for name, _, kind in whosmat(path)):
            return [path]
    _check_whole(path, ("EEG", "data"))
    named = _load(path, ["data"]).get("data")
    if not isinstance(named, str):
        return [path]
    candidates = [path.parent / named, path.with_suffix(".fdt")]
    return [path, next(filter(Path.exists, candidates), candidates[0])]


def _read_epochs(path: Path, about: Fields, events: list[Fields]) -> "BaseEpochs":
    """MNE would name an epoch after all its events, and not after the one at its time 0."""
    import mne

    n_epochs, length = int(about["trials"]), int(about["pnts"])
    zero = -about["xmin"] * about["srate"]
    inside: list[list[Fields]] = [[] for _ in range(n_epochs)]
    for event in events:
        if np.isfinite(event.get("latency", np.nan)):
            number = int(event.get("epoch", (event["latency"] - 0.5) // length + 1))
            inside[min(max(number, 1), n_epochs) - 1].append(event)
    locked = [
        [e for e in of_epoch if abs(e["latency"] - 1 - n * length - zero) <= 1] or of_epoch
        for n, of_epoch in enumerate(inside)
    ]
    names = ["/".join(dict.fromkeys(map(_code, of_epoch))) or "unknown" for of_epoch in locked]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    table = np.c_[
        _original_samples(locked, _structs(about.get("urevent"))),
        np.zeros(n_epochs, int),
        [numbers[name] for name in names],
    ]
    epochs = mne.read_epochs_eeglab(path, events=table, event_id=numbers)
    rows = [_columns(of_epoch[0]) if of_epoch else {} for of_epoch in locked]
    epochs.metadata = pd.DataFrame(rows) if any(rows) else None
    return epochs


def _original_samples(locked: list[list[Fields]], originals: list[Fields]) -> np.ndarray:
    """Return when the epochs were recorded, or only number them if the set does not say."""
    try:
        latencies = [originals[int(of_epoch[0]["urevent"]) - 1]["latency"] for of_epoch in locked]
        samples = np.array([round(latency) - 1 for latency in latencies])
    except (LookupError, ValueError):
        return np.arange(len(locked))
    return samples if (np.diff(samples) > 0).all() else np.arange(len(locked))


def _load(path: Path, names: list[str]) -> Fields:
    """Read variables of a set, which has them either at its top or in a struct ``EEG``."""
    from scipy.io import loadmat

    try:
        content = loadmat(path, variable_names=["EEG", *names], simplify_cells=True)
    except NotImplementedError:  # MATLAB's version 7.3.
        from pymatreader import read_mat

        content = read_mat(path, variable_names=["EEG", *names])
    while "EEG" in content:
        content = content["EEG"]
    if not set(names) & set(content):
        raise RecordingError("it holds no EEGLAB dataset. Save one dataset with pop_saveset.")
    return content


def _check_whole(path: Path, names: Collection[str] | None = None) -> None:
    """Refuse a set that is cut short, or in which these variables, or any, are garbled.

    SciPy crashes the process at an element of an unknown type, as a block of zeros makes one.
    """
    from scipy.io import whosmat

    with path.open("rb") as file:
        header = file.read(128)
        order = {b"\x00\x01IM": "<II", b"\x01\x00MI": ">II"}.get(header[124:])
        if order is None:  # MATLAB's version 7.3, or no MATLAB file.
            return
        for name, *_ in whosmat(path):
            kind, length = struct.unpack(order, file.read(8))
            end = file.tell() + length
            if end > path.stat().st_size:
                raise EOFError
            if names is None or name in names:
                if kind == _COMPRESSED:
                    zlib.decompressobj().decompress(file.read(length))  # It has a checksum.
                else:
                    _check_elements(file, end, order)
            file.seek(end)


def _check_elements(file: BinaryIO, end: int, order: str) -> None:
    """Each begins with its type and its length, which a short one packs into four bytes."""
    while file.tell() + 8 <= end:
        kind, length = struct.unpack(order, file.read(8))
        if kind != _MATRIX:
            if kind & 0xFFFF not in _VALUES:
                raise EOFError
            file.seek(0 if kind >> 16 else length + -length % 8, 1)


def _structs(array: Any) -> list[Fields]:
    """Return the elements of a MATLAB struct array, with the fields that hold one value."""
    if isinstance(array, dict):
        is_one = np.ndim(np.array(array.get("latency"), object)) == 0
        rows = [array.values()] if is_one else zip(*array.values(), strict=True)
        array = [dict(zip(array, row, strict=True)) for row in rows]
    return [
        {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in element.items()
            if np.isscalar(value)
        }
        for element in (array if isinstance(array, list) else [])
        if isinstance(element, dict)
    ]


def _code(event: Fields) -> str:
    return without_point(str(event.get("type", "")).strip())


def _columns(event: Fields) -> Fields:
    return {
        f"event_{name}" if name.lower() in _TAKEN else name: value
        for name, value in event.items()
        if name not in _BOOKKEEPING and isinstance(value, str | int | float)
    }
