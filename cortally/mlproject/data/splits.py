"""Assigns whole recordings to train, validation and test, as NeuralBench's protocol does."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from cortally.base.errors import InputError, counted, listing
from cortally.catalog import SplitRule
from cortally.mlproject.data.recording import Recording

PARTS = ("train", "val", "test")
_RANDOM_STATE = 33


def assign_parts(
    recordings: Sequence[Recording], rule: SplitRule, classes: Mapping[str, str]
) -> list[str]:
    """Return each recording's part. ``classes`` maps the label in a file's name to its class."""
    across = rule.kind == "cross_subject"
    unit = "subject" if across else rule.by
    pools: dict[str, list[int]] = {}
    for index, recording in enumerate(recordings):
        pools.setdefault("" if across else recording.subject, []).append(index)
    parts = [""] * len(recordings)
    for subject, indices in pools.items():
        labels: dict[str, set[str | None]] = {}
        for index in indices:
            group = _group(recordings[index], unit)
            labels.setdefault(group, set()).add(classes.get(recordings[index].label))
        try:
            part_of = split_groups(list(labels), rule, _strata(labels) if rule.stratify else None)
        except InputError as error:
            whose = "" if across else f" of subject {subject}"
            raise InputError(
                f"Cannot split the {counted(len(labels), unit)}{whose}: {error} The split is set "
                f"under 'split' in the task file{_pattern_hint(unit, len(labels))}."
            ) from error
        for index in indices:
            parts[index] = part_of[_group(recordings[index], unit)]
    return parts


def split_groups(
    groups: list[str], rule: SplitRule, strata: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Map each group to its part. The result depends on the order of ``groups``."""
    if len(groups) < len(PARTS):
        raise InputError("train, validation and test each need at least one.")
    rest, test = _hold_out(groups, rule.test, strata)
    val = rule.val
    if isinstance(val, float) and isinstance(rule.test, float):
        val /= 1 - rule.test
    train, val_groups = _hold_out(rest, val, strata)
    if not train:
        raise InputError("none is left for training.")
    members = zip(PARTS, (train, val_groups, test), strict=True)
    return {group: part for part, chosen in members for group in chosen}


def _hold_out(
    groups: list[str], size: float | tuple[str, ...], strata: Mapping[str, str] | None
) -> tuple[list[str], list[str]]:
    if isinstance(size, tuple):
        held = [_named(name, groups) for name in size]
        return [group for group in groups if group not in held], held
    from sklearn.model_selection import train_test_split

    stratify = [strata[group] for group in groups] if strata else None
    try:
        return train_test_split(
            groups, test_size=size, random_state=_RANDOM_STATE, stratify=stratify
        )
    except ValueError as error:
        each = " of each class" if strata else ""
        raise InputError(f"there are too few{each} for these shares.") from error


def _named(name: str, groups: list[str]) -> str:
    """Find a group by its name, by its file's name, or by its number (1 finds 01)."""
    if name in groups:
        return name
    found = [
        group
        for group in groups
        if PurePosixPath(group).name == name or group.lstrip("0") == name.lstrip("0")
    ]
    if len(found) != 1:
        raise InputError(f"{name!r} does not name exactly one of {listing(groups)}.")
    return found[0]


def _group(recording: Recording, unit: str) -> str:
    return str(getattr(recording, "name" if unit == "recording" else unit))


def _strata(labels: dict[str, set[str | None]]) -> dict[str, str]:
    if any(len(found) > 1 or None in found for found in labels.values()):
        raise InputError("'stratify' needs one label for each, taken from the file names.")
    return {group: str(next(iter(found))) for group, found in labels.items()}


def _pattern_hint(unit: str, n_groups: int) -> str:
    return f", and {{{unit}}} in the pattern" if n_groups == 1 and unit != "recording" else ""
