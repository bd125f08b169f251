"""From an inventory to the windows that a model is fitted and tested on."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cortally.base.hashing import hash_json
from cortally.catalog import Preprocessing
from cortally.mlproject.data.assembly import output_rate, window_shape, write_windows
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.inventory import Inventory
from cortally.mlproject.data.splits import PARTS, RANDOM_STATE
from cortally.mlproject.data.windows import Windows


def windows_entry(examples: Examples, settings: Preprocessing) -> Entry:
    """Return the place in the cache of all windows, whatever their labels and split."""
    spec = examples.spec
    cuts = [own.window.identity() for own in (spec, *spec.trained_on)]
    identity = [examples.placement, cuts, examples.channels, settings.identity(exclude={"clamp"})]
    return Entry.of("windows", identity, partial(write_windows, examples, settings))


def load_windows(inventory: Inventory, settings: Preprocessing) -> Windows:
    """Open the problem's windows, preprocessing whatever the cache lacks."""
    examples = inventory.examples
    entry = windows_entry(examples, settings)
    return replace(
        outline(inventory, settings),
        samples=entry.load()[0],
        vectors=examples.vectors,
        positions=examples.positions,
        old_names=examples.old_names,
        identity=hash_json([entry.folder.name, settings.clamp]),
    )


def outline(inventory: Inventory, settings: Preprocessing) -> Windows:
    """Return the windows' shape, targets and split. Their samples are zeros that take no memory."""
    examples, labels = inventory.examples, inventory.problem.dataset.labels
    order = _shuffled(inventory) if inventory.problem.shuffle_labels else slice(None)
    subjects, recordings = examples.window_names
    return Windows(
        samples=np.broadcast_to(np.float32(0), window_shape(examples, settings)),
        targets=examples.targets[order],
        subjects=subjects,
        recordings=recordings,
        split=inventory.split,
        classes=labels.names,
        channels=examples.channels,
        sfreq=output_rate(examples, settings),
        clamp=settings.clamp,
        objective=inventory.problem.task.objective,
        items=None if examples.items is None else examples.items[order],
        positive=labels.names.index(labels.positive) if labels.positive else None,
        standardize=labels.standardize,
    )


def _shuffled(inventory: Inventory) -> np.ndarray:
    """Return, for each window, another of its part whose label it is to take."""
    examples, rng = inventory.examples, np.random.default_rng(RANDOM_STATE)
    order = np.arange(len(examples))
    # A label that belongs to a recording moves with all its windows.
    by_recording = pd.Series(examples.labels).groupby(examples.origins).nunique().max() == 1
    for part in PARTS:
        rows = getattr(inventory.split, part)
        units = examples.origins[rows] if by_recording else rows
        _, firsts, members = np.unique(units, return_index=True, return_inverse=True)
        order[rows] = rng.permutation(rows[firsts])[members]
    return order
