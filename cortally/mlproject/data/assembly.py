"""Writes the windows of all of a dataset's recordings into one file, a recording at a time."""

from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError, RecordingError, counted, listing, unknown
from cortally.base.terminal import progress_bar
from cortally.catalog import Preprocessing, Problem
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.cutting import cut, window_starts
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.inventory import Inventory
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.signals import Signal, load_signal


def write_windows(inventory: Inventory, settings: Preprocessing, path: Path) -> dict[str, Any]:
    """Save the windows at ``path``; return their channels, targets, recordings and any notes.

    A note is the index of a recording and what is odd about it.
    """
    problem, sfreq = inventory.problem, settings.sfreq
    n_times = round(problem.window.duration * sfreq)
    if n_times < 2:
        raise InputError(f"A window holds under two samples at {sfreq:g} Hz. Lengthen it.")
    channels: dict[str, None] = {}
    offered: set[str] = set()
    codes: set[str] = set()
    cuts = []
    with progress_bar(f"Preprocessing {problem.dataset_name}", len(inventory.recordings)) as step:
        for recording in inventory.recordings:
            signal = load_signal(recording, problem.dataset, settings)
            channels |= dict.fromkeys(signal.channels)
            offered.update(signal.offered)
            codes.update(event.code for event in signal.events)
            cuts.append(_cuts(recording, signal, problem, sfreq))
            step()
    _check_channel_names(problem, offered)
    _check_codes(problem, codes, n_windows=sum(map(len, cuts)))

    axis, notes = list(channels), []
    shape = (sum(map(len, cuts)), len(axis), n_times)
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for index, recording in enumerate(inventory.recordings):
            signal = load_signal(recording, problem.dataset, settings)
            rows = [axis.index(name) for name in signal.channels]
            aligned = np.zeros(shape[1:], "<f4")
            for start, _ in cuts[index]:
                aligned[rows] = cut(signal.samples, start, problem.window, sfreq, settings.factor)
                file.write(aligned.tobytes())
            notes += [(index, note) for note in _notes(signal, cuts[index], axis, n_times)]
    return {
        "channels": axis,
        "targets": [target for found in cuts for _, target in found],
        "recordings": [index for index, found in enumerate(cuts) for _ in found],
        "notes": notes,
    }


def _cuts(
    recording: Recording, signal: Signal, problem: Problem, sfreq: float
) -> list[tuple[int, int]]:
    """Return the first sample and the class index of each window."""
    labels = problem.dataset.labels
    events = [Event(0.0, signal.duration, recording.label)] if labels.files else signal.events
    targets = {code: labels.classes.index(name) for code, name in labels.codes.items()}
    return [
        (start, targets[event.code])
        for event in events
        if event.code in targets
        for start in window_starts(event, problem.window, sfreq)
        if event.onset >= 0 or start >= 0  # Of an event that the crop cuts, what lies inside.
    ]


def _check_channel_names(problem: Problem, offered: set[str]) -> None:
    wanted = problem.dataset.channels
    for name in (*wanted.keep, *wanted.drop):
        if canonical(name) not in offered:
            raise RecordingError(
                f"No recording of {problem.dataset_name!r} has a channel that the task file "
                f"names. {unknown('channel', name, offered)}"
            )


def _check_codes(problem: Problem, codes: set[str], n_windows: int) -> None:
    if absent := [code for code in problem.dataset.labels.events or () if code not in codes]:
        raise RecordingError(
            f"No recording of {problem.dataset_name!r} has the event {listing(map(repr, absent))}."
            f" Their events are: {listing(map(repr, sorted(codes)), limit=20) or 'none'}. "
            "Correct 'labels: events'."
        )
    if not n_windows:
        raise RecordingError(
            f"No window of {problem.window.duration:g} s fits into an event of "
            f"{problem.dataset_name!r}. Shorten the window, or remove 'stride' to get one window "
            "at each event."
        )


def _notes(signal: Signal, cuts: list[tuple[int, int]], axis: list[str], n_times: int) -> list[str]:
    notes = list(signal.notes)
    if absent := [name for name in axis if name not in signal.channels]:
        notes.append(f"the channels {listing(absent)} are absent, and filled with zeros")
    if not cuts:
        notes.append("it gives no windows")
    if empty := sum(not -n_times < start < signal.samples.shape[1] for start, _ in cuts):
        notes.append(f"{counted(empty, 'window')} outside the recording, kept as zeros")
    return notes
