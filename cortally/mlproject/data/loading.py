"""From an inventory to the windows that a model is fitted and tested on."""

from functools import partial

import numpy as np

from cortally.base.errors import RecordingError, listing, warn
from cortally.catalog import Preprocessing
from cortally.mlproject.data.assembly import write_windows
from cortally.mlproject.data.cache import cached
from cortally.mlproject.data.inventory import Inventory
from cortally.mlproject.data.splits import PARTS
from cortally.mlproject.data.windows import Split, Windows

_SHUFFLE_SEED = 33


def load_windows(inventory: Inventory, settings: Preprocessing) -> Windows:
    """Open the problem's windows, preprocessing whatever the cache lacks."""
    problem = inventory.problem
    cutting = problem.identity() | {"split": None, "shuffle_labels": None}
    identity = [inventory.content, cutting, settings.identity(exclude={"clamp"})]
    samples, about = cached("windows", identity, partial(write_windows, inventory, settings))
    _pass_on(about["notes"], inventory)

    origins = np.array(about["recordings"])
    parts = np.array(inventory.parts)[origins]
    split = Split(*(np.flatnonzero(parts == part) for part in PARTS))
    targets = np.array(about["targets"], np.int64)
    if problem.shuffle_labels:
        rng = np.random.default_rng(_SHUFFLE_SEED)
        for indices in (split.train, split.val, split.test):
            # A label from a file's name belongs to the recording, and moves with all its windows.
            units = origins[indices] if problem.dataset.labels.files else indices
            _, firsts, members = np.unique(units, return_index=True, return_inverse=True)
            targets[indices] = rng.permutation(targets[indices][firsts])[members]
    subjects, recordings = np.array(inventory.logged_names)[origins].T
    windows = Windows(
        samples=samples,
        targets=targets,
        subjects=subjects,
        recordings=recordings,
        split=split,
        classes=problem.dataset.labels.classes,
        channels=tuple(about["channels"]),
        sfreq=settings.sfreq,
        clamp=settings.clamp,
    )
    _check_classes(windows, problem.dataset_name)
    return windows


def _pass_on(notes: list[tuple[int, str]], inventory: Inventory) -> None:
    names: dict[str, list[str]] = {}
    for index, note in notes:
        names.setdefault(note.rstrip("."), []).append(inventory.recordings[index].name)
    for note, recordings in names.items():
        warn(f"{listing(recordings, limit=3)}: {note}.")


def _check_classes(windows: Windows, dataset: str) -> None:
    for part in PARTS:
        present = set(windows.targets[getattr(windows.split, part)])
        absent = [name for index, name in enumerate(windows.classes) if index not in present]
        fault = f"The {part} part of {dataset!r} has no window of {listing(map(repr, absent))}."
        if len(present) < 2 or (absent and part == "train"):
            raise RecordingError(
                f"{fault} Add recordings, or change 'split' in the task file: 'stratify: true' "
                "spreads the classes where each subject has one label."
            )
        if absent:
            warn(f"{fault} Its scores cover the other classes.")
