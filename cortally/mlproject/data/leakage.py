"""Audits a split for anything that lies on two sides of it. It trusts no splitting code."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortally.base.errors import counted, listing
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.findings import Finding
from cortally.mlproject.data.groups import groups_of
from cortally.mlproject.data.splits import PARTS, TEST, TRAIN, UNUSED, VAL

_ROUNDING = 1e-6


def leakage_findings(examples: Examples, parts: np.ndarray) -> list[Finding]:
    """Return what the parts share, as errors where the rule forbids it."""
    return [
        *duplicate_findings(examples, parts),
        *_overlaps(examples, parts),
        *_shared_groups(examples, parts),
        *_label_carriers(examples, parts),
    ]


def overlapping(examples: Examples, parts: np.ndarray) -> np.ndarray:
    """Mark the windows that share samples with a window of a later part."""
    marked = np.zeros(len(examples), bool)
    duration = examples.problem.window.duration
    for origin, rows in pd.Series(parts).groupby(examples.origins).indices.items():
        # Less than half a sample in common is no sample in common.
        reach = duration - max(_ROUNDING, 0.5 / examples.members[origin].survey.sfreq)
        for part in (TRAIN, VAL):
            own = rows[parts[rows] == part]
            later = np.sort(examples.clock[rows[(parts[rows] > part) & (parts[rows] != UNUSED)]])
            starts = examples.clock[own]
            marked[own] = later.searchsorted(starts + reach) > later.searchsorted(
                starts - reach, side="right"
            )
    return marked


def duplicate_findings(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    """Find the recordings that are filed twice."""
    copies: dict[str, list[int]] = {}
    for index, member in enumerate(examples.members):
        copies.setdefault(member.survey.fingerprint, []).append(index)
    for indices in (own for own in copies.values() if len(own) > 1):
        names = listing((examples.members[i].recording.name for i in indices), separator=" and ")
        used = np.isin(examples.origins, indices) & (parts != UNUSED)
        sides = [PARTS[part] for part in np.unique(parts[used])]
        leaks = len(sides) > 1 and len(np.unique(examples.origins[used])) > 1
        effect = f"lie in {' and '.join(sides)}" if leaks else "count twice"
        yield Finding(
            "error" if leaks else "warning",
            f"{names} have the same samples, and {effect}. Remove one, or list it under "
            "'exclude' in the source.",
        )


def _overlaps(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    if (marked := overlapping(examples, parts)).any():
        names = [examples.members[i].recording.name for i in np.unique(examples.origins[marked])]
        yield Finding(
            "error",
            f"{counted(int(marked.sum()), 'window')} share samples with a window of another "
            f"part, in {listing(names, limit=3)}. Split by recording, or leave them out with "
            "'overlap: drop' under 'split'.",
        )


def _shared_groups(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    problem, rule = examples.problem, examples.problem.split
    held_out = [] if problem.trained_on or rule.unit == "time" else [rule.unit]
    forbidden = [*held_out, *rule.disjoint]
    for column in dict.fromkeys([*forbidden, "subject", *(["item"] if examples.stimuli else [])]):
        groups = groups_of(examples, column)
        keys = groups.codes.astype(np.int64)
        if column in held_out and rule.kind == "within_subject" and column not in rule.disjoint:
            keys = keys + len(groups.categories) * groups_of(examples, "subject").codes.astype(int)
        shared = list(dict.fromkeys(groups[_on_both_sides(keys, parts)]))
        if shared and column in forbidden:
            yield Finding(
                "error",
                f"The split must keep each {column} on one side, but {listing(shared, limit=5)} "
                "would be both fitted on and tested. Correct the data's division, or 'split'.",
            )
        elif shared:
            yield Finding(
                "note",
                f"{counted(len(shared), column)} both fitted on and tested, which this split "
                f"allows: its scores say nothing about a new {column}.",
            )
        else:
            yield Finding("note", f"No {column} is both fitted on and tested.")


def _label_carriers(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    """Where a label never changes within a thing, recognising the thing gives the label."""
    for column, noun in (("subject", "subject"), ("recording", "recording"), ("example", "event")):
        keys = groups_of(examples, column).codes
        is_fixed = pd.Series(examples.labels).groupby(keys).nunique().max() == 1
        if column == examples.problem.dataset.labels.column:
            return  # Recognising it is the task.
        if is_fixed and _on_both_sides(keys, parts).any():
            yield Finding(
                "caveat",
                f"In {examples.problem.dataset_name!r}, each {noun} has one label, and the same "
                f"{noun}s are fitted on and tested. A model can score by recognising the {noun}, "
                f"which is leakage and no result. Hold out whole {noun}s.",
            )
            return


def _on_both_sides(keys: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Mark the test windows whose key is also in train or validation."""
    return (parts == TEST) & np.isin(keys, keys[parts < TEST])
