"""Audits a split for ways to score without decoding: leakage between its parts, and confounds.

It trusts no splitting code.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cortally.base.phrases import counted, listing
from cortally.mlproject.data.audit.findings import Finding
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.placement import n_samples
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.recording import plain_name
from cortally.mlproject.data.splits import PARTS, TEST, TRAIN, UNUSED, VAL
from cortally.mlproject.data.splits.groups import groups_of

_ROUNDING = 1e-6
_MAX_IMPURITY = 0.1
# Of two balanced classes, this is about what a balanced accuracy of 0.75 explains.
_MIN_EXPLAINED = 0.25


def leakage_findings(examples: Examples, parts: np.ndarray) -> list[Finding]:
    """Return what the parts share, as errors where the rule forbids it."""
    return [
        *duplicate_findings(examples, parts),
        *_overlaps(examples, parts),
        *_shared_groups(examples, parts),
        *_label_carriers(examples, parts),
    ]


def overlapping(examples: Examples, parts: np.ndarray) -> np.ndarray:
    """Mark the windows that overlap one of a later part, without being a copy of it."""
    marked = _by_clock(examples, parts)
    if examples.spec.mends:
        samples, windows, placed = examples.repeats
        marked |= _seen_later(samples, windows, parts) & ~_seen_later(placed, windows, parts)
    return marked


def _seen_later(keys: np.ndarray, windows: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Mark the windows that have a key in common with a window of a later part."""
    is_used = parts[windows] != UNUSED
    keys, windows = keys[is_used], windows[is_used]
    latest = np.zeros(keys.max(initial=0) + 1, parts.dtype)
    np.maximum.at(latest, keys, parts[windows])
    return np.bincount(windows[parts[windows] < latest[keys]], minlength=len(parts)) > 0


def _by_clock(examples: Examples, parts: np.ndarray) -> np.ndarray:
    marked = np.zeros(len(examples), bool)
    for selected, rows in zip(examples.recordings, examples.rows, strict=True):
        clock, reach = _extents(selected, examples.clock[rows])
        for part in (TRAIN, VAL):
            in_part = parts[rows] == part
            later = np.sort(clock[(parts[rows] > part) & (parts[rows] != UNUSED)])
            before = later.searchsorted(clock[in_part] - reach, side="right")
            marked[rows[in_part]] = later.searchsorted(clock[in_part] + reach) > before
    return marked


def _extents(selected: SelectedRecording, onsets: np.ndarray) -> tuple[np.ndarray, float]:
    """Return where windows start, and how close two starts must be for them to overlap."""
    duration, survey = selected.spec.window.duration, selected.survey
    if survey.space:  # Volumes are so long that rounding to them decides it.
        sfreq = selected.spec.preprocessing().sfreq or survey.sfreq
        return np.round((onsets - survey.start) * sfreq), n_samples(duration, sfreq) - 0.5
    return onsets, duration - max(_ROUNDING, 0.5 / survey.sfreq)


def duplicate_findings(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    """Find the recordings that are filed twice. Without a split, every window is ``UNUSED``."""
    dataset = examples.spec.dataset_name
    for indices in examples.copies:
        if len(indices) == 1:
            continue
        names = listing((examples.recordings[i].recording.name for i in indices), separator=" and ")
        rows = np.isin(examples.origins, indices) & (parts != UNUSED)
        sides = [PARTS[part] for part in np.unique(parts[rows])]
        used = [examples.recordings[i].recording.name for i in np.unique(examples.origins[rows])]
        is_public = examples.are_public(indices)
        remedy = "" if is_public else " Remove one, or list it under 'exclude' in the source."
        same = f"{names} have the same samples"
        public = f"In {dataset!r}, some recordings are copies of others, and"
        if len(sides) > 1 and len(used) > 1:
            yield Finding("error", f"{same}, and lie in {' and '.join(sides)}.{remedy}")
        elif len(used) > 1 or not is_public or (parts == UNUSED).all():
            yield Finding("caveat", f"{same}, and count twice.{remedy}", f"{public} count twice.")
        elif used:
            yield Finding("caveat", f"{same}. Only {used[0]} is used.", f"{public} are used once.")
        else:
            doubt = "are left out, since their subject or label is in doubt."
            yield Finding("caveat", f"{same}, and {doubt}", f"{public} {doubt}")


def _overlaps(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    def names(rows: np.ndarray) -> str:
        origins = np.unique(examples.origins[rows])
        return listing((examples.recordings[i].recording.name for i in origins), limit=3)

    timed = _by_clock(examples, parts)
    if timed.any():
        yield Finding(
            "error",
            f"{counted(int(timed.sum()), 'window')} share samples with a window of another "
            f"part, in {names(timed)}. Split by recording, or leave them out with "
            "'overlap: drop' under 'split'.",
        )
    samples, windows, placed = examples.repeats
    for keys, fault, remedy in (
        (placed, "a copy of", "Remove what is there twice, such as oversampled rows"),
        (
            samples,
            "samples of",
            "Give all that was cut from one recording one subject and run, or leave them out "
            "with 'overlap: drop' under 'split'",
        ),
    ):
        copied = _seen_later(keys, windows, parts) & ~timed
        if copied.any():
            others = windows[np.isin(keys, keys[copied[windows]]) & ~copied[windows]]
            others = others[parts[others] != UNUSED]
            clause = f"another part has {fault} {counted(int(copied.sum()), 'window')}"
            text = f"{names(copied)}: {clause}, in {names(others)}."
            if examples.spec.mends:
                yield Finding("error", f"{text} {remedy}.")
            else:
                dataset = examples.spec.dataset_name
                yield Finding("caveat", text, f"In {dataset!r}, {clause}, as in NeuralBench.")
            return


def _people(examples: Examples) -> pd.Categorical:
    """Return each window's person. Across datasets, only those of one cohort can be the same."""
    if not examples.spec.trained_on:
        return groups_of(examples, "subject")
    people = [plain_name(_own_name(selected)) for selected in examples.recordings]
    if "subject" not in examples.spec.split.disjoint:
        cohorts = (m.spec.cohort or m.spec.dataset_name for m in examples.recordings)
        people = [f"{cohort}/{name}" for cohort, name in zip(cohorts, people, strict=True)]
    return pd.Categorical(people)[examples.origins]


def namesakes(examples: Examples) -> Iterator[Finding]:
    """Refuse the names that a tested and a trained-on dataset share, unless cohorts tell."""
    tested = examples.spec
    if tested.folder is None or "subject" in tested.split.disjoint:
        return  # The catalogue knows its cohorts, and 'disjoint' refuses every shared name.
    names: dict[str, dict[str, str]] = {}
    for selected in examples.recordings:
        name = _own_name(selected)
        names.setdefault(selected.spec.dataset_name, {})[plain_name(name)] = name
    for other in tested.trained_on:
        of_tested, others = names[tested.dataset_name], names[other.dataset_name]
        shared = [name for plain, name in of_tested.items() if plain in others]
        if shared and not (tested.cohort and other.cohort):
            yield Finding(
                "error",
                f"{tested.dataset_name!r} and {other.dataset_name!r} both have the subjects "
                f"{listing(shared, limit=5)}. Say whether they are the same people: give both "
                "datasets the same 'cohort' if they are, and each its own if they are not.",
            )


def _own_name(selected: SelectedRecording) -> str:
    return selected.recording.subject.removeprefix(f"{selected.spec.dataset_name}/")


def _shared_groups(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    spec, rule = examples.spec, examples.spec.split
    held_out = [] if spec.trained_on or rule.unit == "time" else [rule.unit]
    forbidden = [*held_out, *rule.disjoint]
    for column in dict.fromkeys([*forbidden, "subject", *(["item"] if examples.stimuli else [])]):
        groups = _people(examples) if column == "subject" else groups_of(examples, column)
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
        elif shared and column == "subject" and spec.trained_on:
            yield Finding(
                "caveat",
                f"{counted(len(shared), column)} of {spec.dataset_name!r} are the same people "
                "as in the datasets trained on, so its scores say nothing about new people.",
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
    recordings = [selected.recording for selected in examples.recordings]
    sessions = [(r.subject, r.session or r.name) for r in recordings]
    things = {
        "subject": _people(examples).codes,
        "recording": examples.origins,
        "session": pd.factorize(pd.Series(sessions))[0][examples.origins],
        "event": examples.events,
    }
    overall = _impurity(examples.labels, np.zeros(len(examples)))
    for noun, keys in things.items():
        if noun == examples.spec.dataset.labels.column:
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
                f"In {examples.spec.dataset_name!r}, each {noun} has one label, or nearly, and "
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


def confound_findings(examples: Examples) -> Iterator[Finding]:
    """Predict each subject's labels from the others' who share a site, device, rate or montage."""
    if examples.stimuli:
        return
    traits = pd.DataFrame(map(_traits, examples.recordings))
    owners = [selected.recording.subject for selected in examples.recordings]
    units = pd.factorize(np.array(owners))[0] if len(set(owners)) > 1 else np.arange(len(owners))
    for name, values in traits.items():
        if values.nunique() > 1:
            groups = pd.factorize(values)[0][examples.origins]
            share = _explained(examples, groups, units[examples.origins])
            if share >= _MIN_EXPLAINED:
                yield Finding(
                    "caveat",
                    f"In {examples.spec.dataset_name!r}, the {name} alone explains {share:.0%} "
                    "of the label's variance, so a model may score by recognising that.",
                )


def _traits(selected: SelectedRecording) -> dict[str, object]:
    columns = selected.recording.columns
    return {
        "site": columns.get("site", ""),
        "device": columns.get("device") or selected.survey.device,
        "sampling rate": round(selected.survey.sfreq, 1),
        "set of channels": "\n".join(sorted(selected.channels)),
    }


def _explained(examples: Examples, groups: np.ndarray, units: np.ndarray) -> float:
    """Compare the error of a group's mean target with that of the overall mean, both taken
    without the unit that is predicted. Classes weigh alike."""
    targets, weights = examples.targets, np.ones(len(examples))
    if targets.ndim == 1:
        weights = 1 / np.bincount(targets)[targets]
        targets = np.eye(targets.max() + 1, dtype=bool)[targets]

    def sums(keys: np.ndarray) -> np.ndarray:
        columns = [np.bincount(keys, weights * column)[keys] for column in targets.T]
        return np.column_stack([*columns, np.bincount(keys, weights)[keys]])

    cells = pd.factorize(groups * (units.max() + 1) + units)[0]
    everyone, alike = sums(0 * units), sums(groups) - sums(cells)
    overall = everyone[:, :-1] / everyone[:, -1:]
    alone = alike[:, -1:] <= 1e-9 * everyone[:, -1:]
    guess = np.where(alone, overall, alike[:, :-1] / np.where(alone, 1, alike[:, -1:]))
    errors = [float(weights @ ((targets - mean) ** 2).sum(axis=1)) for mean in (guess, overall)]
    return 1 - errors[0] / errors[1] if errors[1] else 0.0
