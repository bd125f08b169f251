"""Writes the windows of all of a dataset's recordings into one file, a recording at a time."""

from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.catalog import Preprocessing
from cortally.mlproject.data.cutting import cut, n_samples
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.signals import signal_entry
from cortally.mlproject.data.workers import fill


def output_rate(examples: Examples, settings: Preprocessing) -> float:
    """Return the windows' sampling rate, which without resampling all recordings must share."""
    names = {round(m.survey.sfreq, 6): m.recording.name for m in reversed(examples.members)}
    if not settings.sfreq and len(names) > 1:
        raise InputError(
            "The recordings differ in rate: "
            f"{listing((f'{name} has {rate:g} Hz' for rate, name in names.items()), limit=3)}. "
            "Give a common 'sfreq' under 'preprocessing'."
        )
    return settings.sfreq or examples.members[0].survey.sfreq


def window_shape(examples: Examples, settings: Preprocessing) -> tuple[int, int, int]:
    """Return (n_windows, n_channels, n_times)."""
    sfreq = output_rate(examples, settings)
    n_times = n_samples(examples.spec.window.duration, sfreq)
    if n_times < (1 if examples.spec.modality == "fmri" else 2):
        raise InputError(f"A window holds too few samples at {sfreq:g} Hz. Lengthen it.")
    return len(examples), len(examples.channels), n_times


def write_windows(examples: Examples, settings: Preprocessing, path: Path) -> dict[str, Any]:
    """Save the windows at ``path``, preprocessing whichever recordings the cache lacks."""
    shape, sfreq = window_shape(examples, settings), output_rate(examples, settings)
    origins, firsts = np.unique(examples.origins, return_index=True)
    members = [examples.members[origin] for origin in origins]
    entries = [signal_entry(member, settings) for member in members]
    fill(entries, f"Preprocessing {examples.spec.dataset_name}")
    axis = {name: row for row, name in enumerate(examples.channels)}
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        each = zip(members, entries, np.split(examples.onsets, firsts[1:]), strict=True)
        for member, entry, onsets in each:
            names = member.channels or examples.channels
            used = np.array([row for row, name in enumerate(names) if name in axis], int)
            signal, rows = entry.load()[0][used], [axis[names[row]] for row in used]
            window = member.spec.window
            window = window if settings.baseline else window.model_copy(update={"baseline": None})
            aligned = np.zeros(shape[1:], "<f4")
            for onset in onsets:
                start = round((onset - member.survey.start) * sfreq)
                aligned[rows] = cut(signal, start, window, sfreq, settings.factor)
                file.write(aligned.tobytes())
    return {}
