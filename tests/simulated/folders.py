"""Writes simulated signals and tables as published datasets store them."""

import mne
import nibabel
import numpy as np

from cortally.catalog import read_task
from cortally.mlproject.data.audit import audited_splits

SFREQ = 50
CHANNELS = ["Fp1", "F3", "C3", "Cz", "P4", "O2"]


def write_signal(path, planted, names=CHANNELS, types="eeg"):
    """Write EDF, BDF, BrainVision, EEGLAB or FIF, as the suffix says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    info = mne.create_info(list(names), planted.sfreq, types)
    raw = mne.io.RawArray(planted.samples, info, verbose="error")
    if path.suffix == ".fif":
        raw.save(path, verbose="error")
    else:
        mne.export.export_raw(path, raw, verbose="error")
    return path


def write_volumes(path, values, affine=None):
    """Write rows of values as the voxels of a grid of 2 by 2 by anything."""
    path.parent.mkdir(parents=True, exist_ok=True)
    grid = np.asarray(values, np.float32).reshape(2, 2, -1, *np.shape(values)[1:])
    nibabel.Nifti1Image(grid, np.eye(4) if affine is None else affine).to_filename(path)


def write_table(path, *rows, separator="\t"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))


def write_bids(root, entities, planted, suffix, events=(), names=CHANNELS):
    """Write an EEG recording with its tables. ``events`` begins with its header."""
    folders = [part for part in entities.split("_") if part[:4] in ("sub-", "ses-")]
    folder = root.joinpath(*folders, "eeg")
    write_signal(folder / f"{entities}_eeg{suffix}", planted, names)
    channels = [(name, "EEG", "uV") for name in names]
    write_table(folder / f"{entities}_channels.tsv", ("name", "type", "units"), *channels)
    if events:
        write_table(folder / f"{entities}_events.tsv", *events)


def inventory_of(task, dataset, data):
    (problem,) = read_task(task).problems([dataset])
    return audited_splits(problem, data)[0]


def part_of(inventory, part, column="subject"):
    """Return the values that the recordings of a part have in a column."""
    examples = inventory.examples
    origins = set(examples.origins[getattr(inventory.split, part)])
    return {examples.recordings[origin].recording.facts[column] for origin in origins}


def class_names(inventory):
    return [inventory.problem.dataset.labels.names[index] for index in inventory.examples.targets]
