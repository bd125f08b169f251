"""Turns epochs, arrays or braindecode's windows into files and a task that reads them unchanged."""

import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.output_folder import is_own, write_files
from cortally.base.phrases import listing, unknown
from cortally.base.validation import type_checked
from cortally.catalog import TaskSpec, read_task
from cortally.catalog.conditions import column_name
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.settings import UNITS
from cortally.catalog.yaml_files import yaml_line
from cortally.mlproject.data.channels import CHANNEL_TYPES
from cortally.mlproject.data.events import CLOCK, cell_text
from cortally.mlproject.data.io.tables import SUBJECT_COLUMNS
from cortally.mlproject.data.recording import OWN_COLUMNS

_MANIFEST, _TASK = "manifest.csv", "task.yaml"
_EVENT = "event_name"
_UNCHANGED = dict.fromkeys(["notch", "highpass", "lowpass", "sfreq", "scaler", "clamp"])
_TASK_KEYS = TaskSpec.model_fields.keys() - {"datasets", "core"}
_DATASET_KEYS = DatasetSpec.model_fields.keys() - _TASK_KEYS - {"source"}
# Below this SD, numbers are volts or tesla. Standardised or converted ones are far above it.
_TINY = 5e-3
_N_FOR_SPREAD = 50


class _RecordingEpochs(NamedTuple):
    """The epochs of one recording, and where they came from."""

    epochs: Any
    subject: str = "1"
    session: str = ""
    run: str = "1"


@type_checked
def task_from_epochs(epochs: Any, folder: str | Path, **settings: Any) -> Path:
    """Save epochs with a task file that gives them to models as they are, and return its path.

    Parameters
    ----------
    epochs : Epochs, mapping, tuple or braindecode dataset
        One person's ``mne.Epochs``, or by subject either those or a list or mapping of runs.
        Metadata called ``subject``, ``session`` or ``run`` divide them further. Also MOABB's
        ``(epochs, y, metadata)``, or a windowed dataset of braindecode.
    folder : path
        A new or empty folder, or that of an earlier call. Its name is the task's and the dataset's.
    **settings
        Keys of a task file or of its dataset. By default the classes are the events' names, and
        the window is the whole epoch. Metadata are columns, as in ``labels={"column": "rt"}``.
    """
    import mne

    _check_keys(settings)
    if _is_braindecode(epochs):
        return _save_with_targets(_braindecode_runs(epochs), folder, settings)
    if isinstance(epochs, tuple) and len(epochs) == 3 and isinstance(epochs[2], pd.DataFrame):
        if not isinstance(epochs[0], mne.BaseEpochs):
            raise InputError(
                "Give MOABB's arrays as task_from_arrays(X, y, folder, sfreq=..., "
                "metadata=metadata), or get its data with return_epochs=True."
            )
        labelled = _loaded(epochs[0])
        table = _table(len(labelled), epochs[2], {"target": epochs[1]})
        with mne.use_log_level("error"):
            labelled.metadata = table
        return _save_with_targets(list(_by_origin(_RecordingEpochs(labelled))), folder, settings)
    runs: list[_RecordingEpochs] = []
    for subject, given in (epochs if isinstance(epochs, Mapping) else {"1": epochs}).items():
        if not isinstance(given, Mapping):
            given = dict(enumerate(given if isinstance(given, list | tuple) else [given], 1))
        for run, one in given.items():
            runs += _by_origin(
                _RecordingEpochs(_loaded(one), cell_text(subject), run=cell_text(run))
            )
    if not runs:
        raise InputError("There are no epochs. Give mne.Epochs, or a dict of them by subject.")
    names = [name for run in runs for name in _events(run.epochs)]
    if all(name.isascii() and ";" not in name for run in runs for name in run.epochs.event_id):
        return _save(runs, folder, {"labels": {"events": _classes(names)}} | settings)
    for run in runs:
        _events_to_metadata(run.epochs)
    labels = {"column": _EVENT, "classes": _classes(names)}
    return _save(runs, folder, {"labels": labels} | settings)


@type_checked
def task_from_arrays(
    windows: Any,
    targets: Any,
    folder: str | Path,
    *,
    sfreq: float,
    unit: str | None = None,
    subjects: Any = None,
    sessions: Any = None,
    runs: Any = None,
    metadata: Any = None,
    channels: Sequence[str] | Mapping[str, Any] | None = None,
    **settings: Any,
) -> Path:
    """Do as :func:`task_from_epochs`, from arrays with a row for each window.

    Parameters
    ----------
    windows : array of shape (n_windows, n_channels, n_times)
        In ``unit``: ``V``, ``mV``, ``uV``, or for ``modality="meg"`` ``T`` or ``fT``. The default
        is volts or tesla, but microvolts for MOABB's arrays.
    targets : array of shape (n_windows,)
        Classes, or with ``objective="regression"`` numbers.
    subjects, sessions, runs : arrays of shape (n_windows,), optional
        Where each window came from, so that the split can keep them apart.
    metadata : DataFrame, optional
        A row for each window, such as MOABB's. It may hold ``subject``, ``session`` and ``run``.
    channels : list of str, or mapping, optional
        The channels' names, or ``{"names": [...], "drop": [...]}``, with any key of ``channels``.
    """
    import mne

    _check_keys(settings, ["subjects", "sessions", "runs", "metadata"])
    samples = _samples(windows)
    given = {"target": targets, "subject": subjects, "session": sessions, "run": runs}
    table = _table(len(samples), metadata, given)
    choice = dict(channels) if isinstance(channels, Mapping) else {"names": channels}
    names = choice.pop("names", None)
    names = [f"CH{n + 1}" for n in range(samples.shape[1])] if names is None else [*map(str, names)]
    if not len(names) == len(set(names)) == samples.shape[1]:
        raise InputError(
            f"channels must list {samples.shape[1]} different names, one for each row."
        )
    if not 0 < sfreq < np.inf:
        raise InputError(f"sfreq is the sampling rate in Hz, above 0; got {sfreq}.")
    kind = CHANNEL_TYPES.get(str(settings.get("modality")), CHANNEL_TYPES["eeg"])[0]
    is_moabb = metadata is not None and set(OWN_COLUMNS) <= set(metadata.columns)
    if unit is None and is_moabb and kind != "mag" and _spread(samples) >= _TINY:
        unit = "uV"
    settings |= {key: value for key, value in (("unit", unit), ("channels", choice)) if value}
    info = mne.create_info(names, float(sfreq), kind)
    epochs = mne.EpochsArray(samples, info, metadata=table, verbose="error")
    return _save_with_targets(list(_by_origin(_RecordingEpochs(epochs))), folder, settings)


def _check_keys(settings: Mapping[str, Any], arguments: Sequence[str] = ()) -> None:
    known = {*_TASK_KEYS, *_DATASET_KEYS, *arguments}
    for key in settings:
        if key not in known:
            raise InputError(unknown("setting", key, known))


def _samples(windows: Any) -> np.ndarray:
    if _is_braindecode(windows) or hasattr(windows, "drop_log"):
        raise InputError(f"Give a {type(windows).__name__} to task_from_epochs.")
    shape = "Give numbers, as (n_windows, n_channels, n_times)."
    try:
        samples = np.asarray(windows)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"windows is no array ({error}). {shape}") from error
    if np.ma.is_masked(windows):
        raise InputError("windows has masked samples. Fill them, or leave those windows out.")
    if samples.ndim != 3 or samples.dtype.kind not in "iuf" or not samples.size:
        raise InputError(
            f"windows has the shape {samples.shape} and the type {samples.dtype}. {shape}"
        )
    return samples


def _table(n_windows: int, metadata: Any, given: Mapping[str, Any]) -> pd.DataFrame:
    """Join the metadata and the arrays by position, whatever their index."""
    if metadata is None:
        metadata = pd.DataFrame(index=range(n_windows))
    if not isinstance(metadata, pd.DataFrame) or len(metadata) != n_windows:
        raise InputError(
            f"metadata must be a DataFrame with a row for each of {n_windows} windows."
        )
    table = metadata.reset_index(drop=True).rename(columns=lambda name: column_name(str(name)))
    for name, values in given.items():
        if values is not None:
            column = np.asarray(values, object if isinstance(values, list | tuple) else None)
            if column.shape not in ((n_windows,), (n_windows, 1)):
                raise InputError(
                    f"Give one {name} for each of the {n_windows} windows; got the shape "
                    f"{column.shape}."
                )
            table[name] = [None if pd.isna(value) else str(value) for value in column.ravel()]
    return table


def _loaded(epochs: Any) -> Any:
    """Return a copy in memory, without the projectors that the user has left unapplied."""
    import mne

    if not isinstance(epochs, mne.BaseEpochs):
        raise InputError(
            "task_from_epochs takes mne.Epochs, a dict of them by subject, or a windowed dataset "
            f"of braindecode, and got the type {type(epochs).__name__}. Arrays go to "
            "task_from_arrays, and a folder of continuous recordings to 'cortally init'."
        )
    with mne.use_log_level("error"):
        loaded = epochs.copy().load_data()
    if not len(loaded):
        raise InputError("All epochs of one recording were dropped. Leave that recording out.")
    if np.iscomplexobj(loaded.get_data(copy=False)):
        raise InputError("The epochs hold complex numbers. Give their envelope or their real part.")
    pending = [n for n, projector in enumerate(loaded.info["projs"]) if not projector["active"]]
    if pending:
        warn("The epochs' inactive projectors are not applied. To apply them, call apply_proj().")
        loaded.del_proj(pending)
    return loaded


def _by_origin(run: _RecordingEpochs) -> Iterator[_RecordingEpochs]:
    """Divide epochs by the subjects, sessions and runs that their metadata name."""
    metadata = pd.DataFrame() if run.epochs.metadata is None else run.epochs.metadata
    columns = {column_name(str(column)): column for column in metadata}
    people = [columns[name] for name in SUBJECT_COLUMNS if name in columns]
    by = {name: columns[name] for name in OWN_COLUMNS if name in columns}
    by |= {"subject": people[0]} if people else {}
    if not by:
        yield run
        return
    origins = pd.DataFrame({name: metadata[column].map(cell_text) for name, column in by.items()})
    for name in by:
        if (origins[name] == "").any():
            raise InputError(f"Give one {name} for each of the {len(origins)} windows.")
    for _, rows in origins.reset_index(drop=True).groupby(list(by), sort=False):
        yield run._replace(epochs=run.epochs[rows.index.to_numpy()], **rows.iloc[0].to_dict())


def _events(epochs: Any) -> list[str]:
    """Name the events that occur."""
    used = {name: code for name, code in epochs.event_id.items() if code in epochs.events[:, 2]}
    if len(set(used.values())) < len(used):
        raise InputError(f"In event_id, two names share a code: {used}. Give each its own.")
    return list(used)


def _events_to_metadata(epochs: Any) -> None:
    """Keep the names of events in a column, since FIF garbles some as keys of ``event_id``."""
    import mne

    names = {code: name for name, code in epochs.event_id.items()}
    given = {_EVENT: [names[code] for code in epochs.events[:, 2]]}
    with mne.use_log_level("error"):
        epochs.metadata = _table(len(epochs), epochs.metadata, given)
    epochs.event_id = {str(code): code for code in names}


def _classes(values: Sequence[Any]) -> list[str]:
    """Return the names of the classes. Two that a task file could not tell apart are refused."""
    spellings: dict[str, str] = {}
    for value in dict.fromkeys(str(value) for value in values if not pd.isna(value)):
        twin = spellings.setdefault(cell_text(value), value)
        if twin != value:
            raise InputError(
                f"The classes {twin!r} and {value!r} would be read as one. Spell them alike if "
                "they are the same, and further apart if not."
            )
    if "" in spellings:
        raise InputError("A class has an empty name. Name it, or give None to leave windows out.")
    return sorted(spellings)


def _is_braindecode(given: Any) -> bool:
    module = sys.modules.get("braindecode.datasets.base")
    kinds = ("BaseConcatDataset", "EEGWindowsDataset", "WindowsDataset")
    return module is not None and isinstance(given, tuple(getattr(module, kind) for kind in kinds))


def _braindecode_runs(dataset: Any) -> list[_RecordingEpochs]:
    """Take the windows as the dataset yields them, each with its second in its recording."""
    import mne

    relabel = getattr(dataset, "target_transform", None) or (lambda target: target)
    recordings: list[tuple[Any, dict[str, str], list[Any]]] = []
    for part in getattr(dataset, "datasets", [dataset]):
        if not hasattr(part, "crop_inds"):
            raise InputError(
                "The braindecode dataset is continuous. Cut it first, with "
                "create_windows_from_events or create_fixed_length_windows."
            )
        info = (part.windows if hasattr(part, "windows") else part.raw).info
        if part.targets_from == "channels":
            types = info.get_channel_types()
            info = mne.pick_info(info, [n for n, kind in enumerate(types) if kind != "misc"])
        described = {} if part.description is None else dict(part.description)
        about = {column_name(str(key)): cell_text(value) for key, value in described.items()}
        with mne.use_log_level("error"):
            items = [part[n] for n in range(len(part))]
        # create_from_mne_epochs makes a dataset of each trial, and keeps its place.
        _, last_about, last = recordings[-1] if recordings else (None, None, [])
        if items and about == last_about and items[0][2][1] > last[-1][2][1]:
            last += items
        elif items:
            recordings.append((info, about, items))
    runs: list[_RecordingEpochs] = []
    n_trials = 0
    for number, (info, about, items) in enumerate(recordings, 1):
        windows, targets, places = zip(*(item[:3] for item in items), strict=True)
        samples, (within, starts, _) = _samples(windows), np.array(places).T
        if samples.shape[1] != info["nchan"]:
            raise InputError("The dataset's transform changes its channels. Use task_from_arrays.")
        trials = n_trials + np.cumsum(np.diff(within, prepend=np.inf) <= 0)
        n_trials = trials[-1]
        given = {"target": [np.squeeze(relabel(target)).tolist() for target in targets]}
        table = pd.DataFrame({**about, "trial": trials, CLOCK: starts / info["sfreq"]})
        table = _table(len(samples), table, given)
        epochs = mne.EpochsArray(samples, info, metadata=table, proj=False, verbose="error")
        runs += _by_origin(_RecordingEpochs(_loaded(epochs), run=str(number)))
    return runs


def _save_with_targets(
    runs: list[_RecordingEpochs], folder: str | Path, settings: dict[str, Any]
) -> Path:
    """Save epochs whose metadata have the column ``target``."""
    if "labels" in settings:
        return _save(runs, folder, settings)
    targets = [target for run in runs for target in run.epochs.metadata.get("target", ())]
    labels: dict[str, Any] = {"column": "target"}
    if settings.get("objective") != "regression":
        labels["classes"] = _classes(targets)
        if len(labels["classes"]) > 2 and len(labels["classes"]) > 0.9 * len(targets):
            raise InputError(
                "Nearly every window has a target of its own, so the targets are no classes. If "
                "they are numbers to predict, add objective='regression'."
            )
        if "split" not in settings and _usual_split(runs).get("by") == "time":
            _warn_if_sorted(runs)
    return _save(runs, folder, settings | {"labels": labels})


def _warn_if_sorted(runs: list[_RecordingEpochs]) -> None:
    each = (run.epochs.metadata["target"].dropna() for run in runs)
    if any(1 < targets.nunique() == targets.ne(targets.shift()).sum() for targets in each):
        warn(
            "The windows are sorted by class, so the last ones cannot be the test. Give them in "
            "the order of their recording, or give runs=. If they are independent trials, give "
            "split={'kind': 'within_subject', 'by': 'example', 'stratify': True}."
        )


def _save(runs: list[_RecordingEpochs], folder: str | Path, settings: dict[str, Any]) -> Path:
    """Write everything or nothing, replacing only the unedited files of an earlier call."""
    folder = Path(folder).expanduser().resolve()
    is_taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if is_taken and not is_own(folder):
        raise InputError(
            f"{folder} is not empty, and cortally has no record of writing its files. Name "
            "another folder, or delete that one."
        )
    files = {_TASK: _task_text(runs, folder.name, _plain(settings)).encode()}
    names = [f"{number}-epo.fif" for number in range(1, len(runs) + 1)]
    manifest = pd.DataFrame([run[1:] for run in runs], pd.Index(names, name="path"), OWN_COLUMNS)
    with tempfile.TemporaryDirectory() as scratch:
        drafts = Path(scratch)
        _check_task(drafts / _TASK, files[_TASK])
        for name, run in zip(names, runs, strict=True):
            run.epochs.save(drafts / name, verbose="error")
            for piece in list(drafts.iterdir()):
                files[piece.name] = piece.read_bytes()
                piece.unlink()
    try:
        files[_MANIFEST] = manifest.to_csv().encode()
        write_files(files, folder, as_set="task", instead="choose a folder on another disk")
    except InputError as error:
        raise InputError(str(error).replace("`output`", "`folder`")) from error
    return folder / _TASK


def _plain(settings: dict[str, Any]) -> dict[str, Any]:
    """Turn tuples and NumPy's values into those of a task file."""
    for key in ("preprocessing", "channels"):
        if not isinstance(settings.get(key, {}), Mapping):
            raise InputError(f"{key} must be a dict of the keys that it has in a task file.")
    try:
        return dict(json.loads(json.dumps(settings, default=lambda value: value.tolist())))
    except (TypeError, AttributeError) as error:
        raise InputError(f"Settings are plain numbers, text, lists and dicts: {error}.") from error


def _check_task(draft: Path, content: bytes) -> None:
    draft.write_bytes(content)
    try:
        read_task(draft)
    except InputError as error:
        place = rf"{re.escape(str(draft))}(, line \d+)?"
        raise InputError(re.sub(place, "In the settings", str(error))) from error
    draft.unlink()


def _task_text(runs: list[_RecordingEpochs], name: str, settings: dict[str, Any]) -> str:
    types = {
        channel: kind
        for run in runs
        for channel, kind in zip(run.epochs.ch_names, run.epochs.get_channel_types(), strict=True)
    }
    odd = [channel for channel in types if not channel.isascii()]
    if odd:
        raise InputError(f"FIF files hold only ASCII names. Rename the channels {listing(odd)}.")
    held = [
        modality for modality, kinds in CHANNEL_TYPES.items() if set(kinds) & set(types.values())
    ]
    modality = str(settings.get("modality", held[0] if held else "eeg"))
    if modality not in CHANNEL_TYPES:
        raise InputError(unknown("modality of windows", modality, CHANNEL_TYPES))
    dataset = {key: value for key, value in settings.items() if key in _DATASET_KEYS}
    used = [channel for channel, kind in types.items() if kind in CHANNEL_TYPES[modality]]
    if not used:  # Such as intracranial channels, or those that were given no type.
        used = [channel for channel, kind in types.items() if kind != "stim"]
        dataset.setdefault("channels", {"keep": used})
    others = [channel for channel in types if channel not in used]
    if others and "channels" not in settings:
        dataset.setdefault("channels", {"drop": others})
        warn(
            f"The channels {listing(others)} are not {modality.upper()}, and are left out. To "
            "choose for yourself, give channels={'keep': [...]} or channels={'drop': [...]}."
        )
    dataset["channels"] = {"order": "file"} | dataset.get("channels", {})
    task = {
        "name": name,
        "modality": modality,
        "window": settings.get("window") or _whole_window(runs),
        "split": _usual_split(runs),
        **{key: value for key, value in settings.items() if key in _TASK_KEYS},
    }
    # The reader turns a stated unit into volts or tesla, and the factor turns that back.
    asked, scale = settings.get("preprocessing", {}), UNITS.get(str(dataset.get("unit")), 1.0)
    factor = 1.0 if asked.get("scaler") else float(round(1 / scale))
    task["preprocessing"] = _UNCHANGED | {"factor": factor} | asked
    if scale == 1 and not (asked.get("scaler") or "factor" in asked):
        task |= _for_tiny_numbers(runs, used, modality, task)
    lines = [yaml_line(key, value) for key, value in task.items()]
    if factor != 1 or "network_preprocessing" in task:
        lines.append("# A 'factor' only changes the unit. If you set a scaler here, remove it.")
    lines += ["datasets:", "  " + yaml_line(name, {}).removesuffix(" {}")]
    dataset = {"source": {"manifest": _MANIFEST}} | dataset
    lines += [f"    {yaml_line(key, value)}" for key, value in dataset.items()]
    return "\n".join([*lines, ""])


def _for_tiny_numbers(
    runs: list[_RecordingEpochs], channels: list[str], modality: str, task: dict[str, Any]
) -> dict[str, Any]:
    """Return the keys that give microvolts or femtotesla to models that cannot learn otherwise."""
    spreads = []
    for run in runs:
        rows = np.flatnonzero(np.isin(run.epochs.ch_names, channels))
        if rows.size:
            spreads.append(_spread(run.epochs.get_data(copy=False)[:_N_FOR_SPREAD, rows]))
    tiny, factor = (_TINY * 1e-6, 1e15) if modality == "meg" else (_TINY, 1e6)
    if not 0 < np.median(spreads or [0]) < tiny:
        return {}
    keys: dict[str, Any] = {"network_preprocessing": {"factor": factor}}
    if task.get("handcrafted") == "cospectra_log_lr":  # It takes log(1 + power).
        keys["models"] = {"handcrafted": {"preprocessing": {"factor": factor}}}
    return {key: value for key, value in keys.items() if key not in task}


def _spread(samples: np.ndarray) -> float:
    """Return the typical SD of a channel in a window."""
    spreads = samples[:_N_FOR_SPREAD].std(axis=-1, dtype=float)
    return float(np.median(spreads[spreads > 0])) if (spreads > 0).any() else 0.0


def _whole_window(runs: list[_RecordingEpochs]) -> dict[str, float]:
    rates = np.array([run.epochs.info["sfreq"] for run in runs])
    starts = np.round([run.epochs.tmin for run in runs] * rates) / rates
    durations = [len(run.epochs.times) for run in runs] / rates
    slack = 0.5 / rates.min() if np.ptp(rates) == 0 else 1 / rates.min()
    if max(np.ptp(starts), np.ptp(durations)) > slack:
        spans = {f"{a:g} to {a + b:g} s" for a, b in zip(starts, durations, strict=True)}
        raise InputError(
            f"The epochs differ in their times: {listing(sorted(spans), limit=3)}. Crop them "
            "alike, or give window={'start': ..., 'duration': ...}."
        )
    start, end = starts.max(), (starts + durations).min()
    return {"start": float(start), "duration": round(float(end - start), 12)}


def _usual_split(runs: list[_RecordingEpochs]) -> dict[str, str]:
    """Hold out the largest thing of which there are three: for training, validation and test."""
    if len({run.subject for run in runs}) >= 3:
        return {"kind": "cross_subject"}
    by = "time"
    if min(Counter(run.subject for run in runs).values()) >= 3:
        by = "run" if len({(run.subject, run.run) for run in runs}) == len(runs) else "recording"
    if min(Counter(name for name, _ in {(r.subject, r.session) for r in runs}).values()) >= 3:
        by = "session"
    return {"kind": "within_subject", "by": by, "overlap": "drop"}
