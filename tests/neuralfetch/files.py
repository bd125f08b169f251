"""Writes simulated signals in the formats that the studies have."""

from collections import Counter

import mne
import numpy as np

from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits

RATE = 125
CHANNELS = "Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 Oz O2".split()  # noqa: SIM905


def made(path):
    """Return the path, with its folder made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def as_raw(signal, names=CHANNELS, kind="eeg", first_samp=0):
    info = mne.create_info(names[: len(signal.samples)], signal.sfreq, kind)
    return mne.io.RawArray(signal.samples, info, first_samp, verbose="error")


def with_triggers(raw, triggers, name):
    """Add a trigger channel, from (second, code)."""
    line = np.zeros((1, raw.n_times))
    for second, code in triggers:
        line[0, round(second * raw.info["sfreq"])] = code
    info = mne.create_info([name], raw.info["sfreq"], "stim")
    channel = mne.io.RawArray(line, info, raw.first_samp, verbose="error")
    return raw.add_channels([channel], force_update_info=True)


def write_brainvision(path, signal, triggers=(), names=CHANNELS):
    import pybv

    events = np.array([[round(second * signal.sfreq), code] for second, code in triggers])
    pybv.write_brainvision(
        data=signal.samples,
        sfreq=signal.sfreq,
        ch_names=names[: len(signal.samples)],
        fname_base=path.stem,
        folder_out=made(path).parent,
        events=events if len(events) else None,
        overwrite=True,
    )


def records(**columns):
    """Return what MATLAB reads as an array of structures."""
    rows = np.empty(len(next(iter(columns.values()))), [(name, object) for name in columns])
    for name, values in columns.items():
        rows[name] = cells(values)
    return rows


def cells(values):
    array = np.empty(len(values), object)
    for index, value in enumerate(values):
        array[index] = value
    return array


def inventory(task, dataset, data):
    return audited_splits(read_task(task).problems([dataset])[0], data)[0]


def labels(task, dataset, data):
    """Return the class or item of each window."""
    examples = inventory(task, dataset, data).examples
    names = examples.spec.dataset.labels.names or [s.item for s in examples.stimuli]
    return [names[target] for target in examples.targets]


def counts(task, dataset, data):
    return Counter(labels(task, dataset, data))
