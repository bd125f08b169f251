"""Audits a split for anything that lies on two sides of it. It trusts no splitting code."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortally.base.phrases import counted, listing
from cortally.mlproject.data.cutting import n_samples
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.findings import Finding
from cortally.mlproject.data.groups import groups_of
from cortally.mlproject.data.member import Member
from cortally.mlproject.data.splits import PARTS, TEST, TRAIN, UNUSED, VAL

_ROUNDING = 1e-6
_MAX_IMPURITY = 0.1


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
    for origin, rows in pd.Series(parts).groupby(examples.origins).indices.items():
        clock, reach = _extents(examples.members[origin], examples.clock[rows])
        for part in (TRAIN, VAL):
            own = parts[rows] == part
            later = np.sort(clock[(parts[rows] > part) & (parts[rows] != UNUSED)])
            before = later.searchsorted(clock[own] - reach, side="right")
            marked[rows[own]] = later.searchsorted(clock[own] + reach) > before
    return marked


def _extents(member: Member, onsets: np.ndarray) -> tuple[np.ndarray, float]:
    """Return where windows start, and how close two starts must be for them to overlap."""
    duration, survey = member.problem.window.duration, member.survey
    if survey.space:  # Volumes are so long that rounding to them decides it.
        sfreq = member.problem.preprocessing().sfreq or survey.sfreq
        return np.round((onsets - survey.start) * sfreq), n_samples(duration, sfreq) - 0.5
    return onsets, duration - max(_ROUNDING, 0.5 / survey.sfreq)


def duplicate_findings(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    """Find the recordings that are filed twice."""
    copies: dict[str, list[int]] = {}
    prints: dict[str, str] = {}  # Two datasets may crop one file differently.
    for index, member in enumerate(examples.members):
        same = prints.setdefault(member.recording.content, member.survey.fingerprint)
        copies.setdefault(same, []).append(index)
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
        if column == "subject" and problem.trained_on:
            if column not in forbidden:
                yield Finding("note", "Subjects of two datasets are taken to be different people.")
                continue
            groups = pd.Categorical([name.partition("/")[2] for name in groups])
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
    """Where a label hardly changes within a thing, recognising the thing gives the label."""
    own = [member.recording for member in examples.members]
    sessions = [(r.subject, r.session or r.name) for r in own]
    things = {
        "subject": groups_of(examples, "subject").codes,
        "recording": examples.origins,
        "session": pd.factorize(pd.Series(sessions))[0][examples.origins],
        "event": examples.events,
    }
    overall = _impurity(examples.labels, np.zeros(len(examples)))
    for noun, keys in things.items():
        if noun == examples.problem.dataset.labels.column:
            return  # Recognising it is the task.
        tested = _on_both_sides(keys, parts)
        shared = np.isin(keys, keys[tested])
        # A few shared things with one label, as among many with several, say little.
        if (
            tested.any()
            and max(
                _impurity(examples.labels[shared], keys[shared]), _impurity(examples.labels, keys)
            )
            < _MAX_IMPURITY * overall
        ):
            yield Finding(
                "caveat",
                f"In {examples.problem.dataset_name!r}, each {noun} has one label, or nearly, and "
                f"the same {noun}s are fitted on and tested. A model can score by recognising the "
                f"{noun}, which is leakage and no result. Hold out whole {noun}s.",
            )
            return


def _impurity(labels: np.ndarray, keys: np.ndarray) -> float:
    """Return how often a window's label differs from that of a random window with its key."""
    counts = pd.Series(labels).groupby([keys, labels]).size().astype(float)
    alike = (counts**2).groupby(level=0).sum() / counts.groupby(level=0).sum()
    return 1 - alike.sum() / len(labels)


def _on_both_sides(keys: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Mark the test windows whose key is also in train or validation."""
    return (parts == TEST) & np.isin(keys, keys[parts < TEST])
