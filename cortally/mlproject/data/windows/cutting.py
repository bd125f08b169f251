"""Makes the windows of an audited split, and keeps them and the signals in the cache."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.phrases import listing
from cortally.catalog import Preprocessing
from cortally.mlproject.data.audit import AuditedSplit
from cortally.mlproject.data.cache import Entry, fill
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.placement import n_samples
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.opening import Crop, open_recording
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.splits import PARTS, RANDOM_STATE
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.data.windows.preprocessing import cut, preprocess, project

_PER_WINDOW = {"factor", "baseline", "clamp"}


def load_windows(audited: AuditedSplit, settings: Preprocessing) -> Windows:
    """Open the problem's windows, preprocessing whatever the cache lacks."""
    examples = audited.examples
    entry = windows_entry(examples, settings)
    return replace(
        outline(audited, settings),
        samples=entry.load()[0],
        vectors=examples.vectors,
        identity=hash_json([entry.folder.name, settings.clamp]),
    )


def outline(audited: AuditedSplit, settings: Preprocessing) -> Windows:
    """Return the windows' shape, targets and split. Their samples are zeros that take no memory."""
    examples, labels = audited.examples, audited.problem.dataset.labels
    order = _shuffled(audited) if audited.problem.shuffle_labels else slice(None)
    subjects, recordings = examples.window_names
    return Windows(
        samples=np.broadcast_to(np.float32(0), window_shape(examples, settings)),
        targets=examples.targets[order],
        subjects=subjects,
        recordings=recordings,
        split=audited.split,
        classes=labels.names,
        channels=examples.channels,
        sfreq=output_rate(examples, settings),
        clamp=settings.clamp,
        objective=audited.problem.task.objective,
        items=None if examples.items is None else examples.items[order],
        positive=labels.names.index(labels.positive) if labels.positive else None,
        standardize=labels.standardize,
        positions=examples.positions,
        old_names=examples.old_names,
    )


def _shuffled(audited: AuditedSplit) -> np.ndarray:
    """Return, for each window, another of its part whose label it is to take."""
    examples, rng = audited.examples, np.random.default_rng(RANDOM_STATE)
    order = np.arange(len(examples))
    # A label that belongs to a recording moves with all its windows.
    by_recording = pd.Series(examples.labels).groupby(examples.origins).nunique().max() == 1
    for part in PARTS:
        rows = getattr(audited.split, part)
        units = examples.origins[rows] if by_recording else rows
        _, firsts, unit_of = np.unique(units, return_index=True, return_inverse=True)
        order[rows] = rng.permutation(rows[firsts])[unit_of]
    return order


def output_rate(examples: Examples, settings: Preprocessing) -> float:
    """Return the windows' sampling rate, which without resampling all recordings must share."""
    names = {round(m.survey.sfreq, 6): m.recording.name for m in reversed(examples.recordings)}
    if not settings.sfreq and len(names) > 1:
        raise InputError(
            "The recordings differ in rate: "
            f"{listing((f'{name} has {rate:g} Hz' for rate, name in names.items()), limit=3)}. "
            "Give a common 'sfreq' under 'preprocessing'."
        )
    return settings.sfreq or examples.recordings[0].survey.sfreq


def window_shape(examples: Examples, settings: Preprocessing) -> tuple[int, int, int]:
    """Return (n_windows, n_channels, n_times)."""
    sfreq = output_rate(examples, settings)
    n_times = n_samples(examples.spec.window.duration, sfreq)
    if n_times < (1 if examples.spec.modality == "fmri" else 2):
        raise InputError(f"A window holds too few samples at {sfreq:g} Hz. Lengthen it.")
    return len(examples), len(examples.channels), n_times


def windows_entry(examples: Examples, settings: Preprocessing) -> Entry:
    """Return the place in the cache of all windows, whatever their labels and split."""
    spec = examples.spec
    cuts = [each.window.identity() for each in (spec, *spec.trained_on)]
    identity = [examples.placement, cuts, examples.channels, settings.identity(exclude={"clamp"})]
    return Entry.of("windows", identity, partial(_write_windows, examples, settings))


def _write_windows(examples: Examples, settings: Preprocessing, path: Path) -> dict[str, Any]:
    """Save the windows at ``path``, preprocessing whichever recordings the cache lacks."""
    shape, sfreq = window_shape(examples, settings), output_rate(examples, settings)
    origins, firsts = np.unique(examples.origins, return_index=True)
    recordings = [examples.recordings[origin] for origin in origins]
    entries = [signal_entry(selected, settings) for selected in recordings]
    fill(entries, f"Preprocessing {examples.spec.dataset_name}")
    axis = {name: row for row, name in enumerate(examples.channels)}
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        each = zip(recordings, entries, np.split(examples.onsets, firsts[1:]), strict=True)
        for selected, entry, onsets in each:
            names = selected.channels or examples.channels
            used = np.array([row for row, name in enumerate(names) if name in axis], int)
            signal, rows = entry.load()[0][used], [axis[names[row]] for row in used]
            window = selected.spec.window
            window = window if settings.baseline else window.model_copy(update={"baseline": None})
            aligned = np.zeros(shape[1:], "<f4")
            for onset in onsets:
                start = round((onset - selected.survey.start) * sfreq)
                aligned[rows] = cut(signal, start, window, sfreq, settings.factor)
                file.write(aligned.tobytes())
    return {}


def signal_entry(selected: SelectedRecording, settings: Preprocessing) -> Entry:
    """Return the place in the cache of the picked channels, of shape (n_channels, n_times)."""
    picks = None if selected.survey.space else list(selected.picks)
    how = (selected.spec.dataset.crop, picks, selected.scale)
    identity = [selected.recording.content, how, settings.identity(exclude=_PER_WINDOW)]
    identity += [selected.repairs] if selected.repairs else []
    write = partial(_write_signal, selected.recording, *how, selected.repairs, settings)
    return Entry.of("signals", identity, write)


def _write_signal(
    recording: Recording,
    crop: Crop,
    picks: list[int] | None,
    scale: float,
    repairs: dict[str, Any],
    settings: Preprocessing,
    path: Path,
) -> dict[str, Any]:
    import mne

    with reading(recording.name):
        signal = open_recording(recording, crop).signal
        with mne.use_log_level("error"):
            if "project_without" in repairs:
                project(signal, repairs["project_without"])
            picked = signal.pick(picks) if picks else signal
            samples = preprocess(picked, settings, scale, repairs.get("stretches"))
    np.save(path, samples)
    return {}
