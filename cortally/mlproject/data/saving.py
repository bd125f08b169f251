"""Turns MNE's epochs, or arrays, into files and a task that reads them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.catalog import read_task
from cortally.catalog.conditions import column_name, without_point
from cortally.catalog.settings import UNITS

_MANIFEST = "manifest.csv"
# Epochs come filtered, and are too short for the protocol's filters.
_UNFILTERED = {"notch": None, "highpass": None, "lowpass": None}


def task_from_epochs(epochs: Any, folder: str | Path, **settings: Any) -> Path:
    """Save epochs in a new or empty folder, with a task file, and return that file's path.

    Parameters
    ----------
    epochs : Epochs or mapping
        One person's ``mne.Epochs``, or by subject either those or a list or mapping of runs.
        Metadata called ``subject`` or ``run`` divide them further.
    folder : path
        Its name is the task's and the dataset's.
    **settings
        Keys of a task file, and ``labels``. By default the classes are the events' names, and
        the window is the whole epoch. Metadata are columns, as in ``labels={"column": "rt"}``.
    """
    import mne

    by_subject = epochs if isinstance(epochs, Mapping) else {"1": epochs}
    runs = [(str(s), run, own) for s, given in by_subject.items() for run, own in _runs(given)]
    if not runs or not all(isinstance(own, mne.BaseEpochs) for *_, own in runs):
        raise InputError("Give mne.Epochs, or a dict of them by subject.")
    runs = [part for run in runs for part in _by_origin(*run)]
    folder = Path(folder).expanduser().absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is not empty. Name another folder, or use the task.yaml that is there."
        )
    path = _write_task(folder, [own for *_, own in runs], Counter(s for s, *_ in runs), settings)
    with (folder / _MANIFEST).open("w", newline="", encoding="utf-8") as file:
        manifest = csv.writer(file)
        manifest.writerow(["path", "subject", "run"])
        for number, (subject, run, own) in enumerate(runs, 1):
            own.save(folder / f"{number}-epo.fif", verbose="error")
            manifest.writerow([f"{number}-epo.fif", subject, run])
    return path


def task_from_arrays(
    windows: Any,
    targets: Any,
    folder: str | Path,
    *,
    sfreq: float,
    unit: str = "V",
    subjects: Any = None,
    runs: Any = None,
    channels: Sequence[str] | None = None,
    **settings: Any,
) -> Path:
    """Do as :func:`task_from_epochs`, from arrays with a row for each window.

    Parameters
    ----------
    windows : array of shape (n_windows, n_channels, n_times)
        In ``unit``: ``V``, ``mV``, ``uV``, or for ``modality="meg"`` ``T`` or ``fT``.
    targets : array of shape (n_windows,)
        Classes, or with ``objective="regression"`` numbers.
    subjects, runs : arrays of shape (n_windows,), optional
        Where each window came from, so that the split can keep them apart.
    """
    import mne
    import pandas as pd

    samples = np.asarray(windows)
    if samples.ndim != 3 or samples.dtype.kind not in "iuf" or not samples.size:
        raise InputError(
            f"windows has the shape {samples.shape} and the type {samples.dtype}. Give numbers, "
            "as (n_windows, n_channels, n_times)."
        )
    if unit not in UNITS:
        raise InputError(unknown("unit", unit, UNITS))
    given = {"target": targets, "subject": subjects, "run": runs}
    columns = {k: np.asarray(["1"] * len(samples) if v is None else v) for k, v in given.items()}
    for name, values in columns.items():
        if values.shape != samples.shape[:1] or (name != "target" and pd.isna(values).any()):
            raise InputError(f"Give one {name} for each of the {len(samples)} windows.")
    names = [f"CH{n + 1}" for n in range(samples.shape[1])] if channels is None else list(channels)
    if len(set(names)) != samples.shape[1] or not sfreq > 0:
        raise InputError(f"Give {samples.shape[1]} different channels, and an sfreq above 0.")
    info = mne.create_info(names, sfreq, "mag" if settings.get("modality") == "meg" else "eeg")
    table = pd.DataFrame(columns)
    epochs: dict[str, dict[str, Any]] = {}
    for (subject, run), rows in table.groupby(["subject", "run"]):
        own = samples[rows.index] * UNITS[unit]
        labels = rows[["target"]].map(str, na_action="ignore").reset_index(drop=True)
        array = mne.EpochsArray(own, info, metadata=labels, verbose="error")
        epochs.setdefault(str(subject), {})[str(run)] = array
    classes = sorted({without_point(str(target)) for target in table["target"].dropna()})
    is_number = settings.get("objective") == "regression"
    default = {"column": "target", **({} if is_number else {"classes": classes})}
    return task_from_epochs(epochs, folder, **{"labels": default} | settings)


def _runs(given: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(given, Mapping):
        return given.items()
    return enumerate(given if isinstance(given, list | tuple) else [given], 1)


def _by_origin(subject: str, run: Any, epochs: Any) -> Iterator[tuple[str, Any, Any]]:
    columns = {} if epochs.metadata is None else {column_name(str(c)): c for c in epochs.metadata}
    by = [name for name in ("subject", "run") if name in columns]
    if not by:
        yield subject, run, epochs
        return
    epochs.drop_bad()
    groups = epochs.metadata.groupby([columns[name] for name in by], dropna=False)
    for values, rows in groups.indices.items():
        own = dict(zip(by, values if len(by) > 1 else [values], strict=True))
        yield str(own.get("subject", subject)), own.get("run", run), epochs[rows]


def _write_task(
    folder: Path, runs: list[Any], n_runs: Counter[str], settings: dict[str, Any]
) -> Path:
    first, settings = runs[0], dict(settings)
    labels = settings.pop(
        "labels", {"events": sorted({str(n) for own in runs for n in own.event_id})}
    )
    by = "run" if min(n_runs.values()) >= 3 else "time"
    task = {
        "name": folder.name,
        "modality": "eeg" if "eeg" in first else "meg",
        "window": {"start": float(first.tmin), "duration": len(first.times) / first.info["sfreq"]},
        "split": {}
        if len(n_runs) >= 3
        else {"kind": "within_subject", "by": by, "overlap": "drop"},
        **settings,
        "preprocessing": _UNFILTERED | settings.get("preprocessing", {}),
        "datasets": {folder.name: {"source": {"manifest": _MANIFEST}, "labels": labels}},
    }
    path = folder / "task.yaml"
    try:
        text = yaml.safe_dump(task, sort_keys=False, allow_unicode=True)
    except yaml.YAMLError as error:
        raise InputError(f"Settings are plain numbers, text, lists and dicts: {error}") from error
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    try:
        read_task(path)
    except InputError:
        path.unlink()
        raise
    return path
