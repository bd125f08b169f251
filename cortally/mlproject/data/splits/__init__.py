"""Assigns windows to train, validation and test by their groups, as NeuralBench's protocol does."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cortally.base.errors import InputError
from cortally.base.names import natural
from cortally.base.phrases import counted, listing
from cortally.catalog import SplitRule
from cortally.catalog.conditions import Condition, matches_loosely
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.splits.groups import groups_of

PARTS = ("train", "val", "test")
TRAIN, VAL, TEST, UNUSED = range(4)
RANDOM_STATE = 33

Strata = Mapping[str, int] | None


@dataclass(frozen=True)
class Split:
    """The indices of the windows in each part, ascending.

    ``refit`` is what an estimator may be fitted on for the test: train followed by validation, or
    the same fraction of both. The order decides the folds of an estimator's own cross-validation.
    """

    train: NDArray[np.intp]
    val: NDArray[np.intp]
    test: NDArray[np.intp]
    refit: NDArray[np.intp]


def assign_parts(examples: Examples, fold: int = 0) -> np.ndarray:
    """Return each window's part in the rule's split number ``fold``."""
    spec, rule = examples.spec, examples.spec.split
    parts = np.full(len(examples), TRAIN, np.int8)
    if spec.trained_on:
        is_tested = np.array([selected.spec is spec for selected in examples.recordings])
        parts[is_tested[examples.origins]] = TEST
        _validate_on(examples, parts, "subject", rule.val, "of the datasets trained on")
    elif rule.kind == "predefined":
        groups = groups_of(examples, rule.unit)
        with _naming(rule.unit, len(groups.categories)):
            parts[groups.isin(_hold_out(list(groups.categories), rule.test)[1])] = TEST
        by = rule.val_by or (rule.unit if isinstance(rule.val, Condition) else "subject")
        _validate_on(examples, parts, by, rule.val, "outside the test")
    elif rule.unit == "time":
        for origin, rows in pd.Series(parts).groupby(examples.origins).indices.items():
            selected = examples.recordings[origin]
            if selected.survey.epoch:  # Epochs may have been shuffled.
                rows = rows[np.argsort(examples.clock[rows], kind="stable")]
            events, name = examples.events[rows], selected.recording.name
            units = events if len(set(events)) >= len(PARTS) else rows
            with _naming("window", len(rows), f"of {name}"):
                parts[rows] = _in_time(pd.factorize(units)[0], rule, fold)
    else:
        groups = groups_of(examples, rule.unit)
        if rule.pool == "events" and not examples.pool:
            raise InputError(
                f"'pool: events' needs a column of the events, and no event has {rule.unit!r}. "
                "Correct 'by' under 'split', or remove 'pool'."
            )
        within = rule.kind == "within_subject"
        pools = groups_of(examples, "subject") if within else np.zeros(len(examples))
        for subject, rows in pd.Series(parts).groupby(pools, observed=True).indices.items():
            pool_groups = groups[rows].remove_unused_categories()
            names = list(pool_groups.categories)
            drawn = list(dict.fromkeys([*examples.pool, *names]))
            with _naming(rule.unit, len(drawn), f"of subject {subject}" if within else ""):
                part_of = split_groups(drawn, rule, fold, _strata(examples, pool_groups, rows))
            parts[rows] = np.array([part_of[name] for name in names])[pool_groups.codes]
    return parts


def split_groups(
    groups: list[str], rule: SplitRule, fold: int = 0, strata: Strata = None
) -> dict[str, int]:
    """Map each group to its part. The result depends on the order of ``groups``."""
    if len(groups) < len(PARTS):
        raise InputError("train, validation and test each need at least one.")
    repeat, index = divmod(fold, rule.folds or 1)
    seed, val = RANDOM_STATE + repeat, rule.val
    if rule.folds:
        rest, test = _fold(groups, rule.folds, index, strata, seed)
    else:
        rest, test = _hold_out(groups, rule.test, strata, seed)
        if isinstance(val, float) and isinstance(rule.test, float):
            val /= 1 - rule.test
    train, chosen = _hold_out(rest, val, strata, seed)
    return {group: part for part, of_part in enumerate((train, chosen, test)) for group in of_part}


def _validate_on(
    examples: Examples, parts: np.ndarray, by: str, size: float | Condition, whose: str
) -> None:
    groups, rule = groups_of(examples, by), examples.spec.split
    free = parts != TEST
    if rule.val_outside_test:
        free &= ~groups.isin(groups[parts == TEST])
    rows = np.flatnonzero(free)
    candidates = groups[rows].remove_unused_categories()
    if by in examples.columns and examples.columns[by].any():
        candidates = candidates.reorder_categories(list(dict.fromkeys(candidates)))
    with _naming(by, len(candidates.categories), whose):
        _, chosen = _hold_out(
            list(candidates.categories), size, _strata(examples, candidates, rows)
        )
    parts[rows[candidates.isin(chosen)]] = VAL


def _hold_out(
    groups: list[str], size: float | Condition, strata: Strata = None, seed: int = RANDOM_STATE
) -> tuple[list[str], list[str]]:
    if isinstance(size, Condition):
        size = size.model_copy(update={"only": tuple(_named(name, groups) for name in size.only)})
        held = [group for group in groups if size.admits(group)]
        if not held or len(held) == len(groups):
            fault = "none is left for training" if held else "none meets the condition"
            raise InputError(f"{fault}, of {listing(groups)}.")
        return [group for group in groups if not size.admits(group)], held
    from sklearn.model_selection import train_test_split

    stratify = [strata[group] for group in groups] if strata else None
    try:
        return train_test_split(groups, test_size=size, random_state=seed, stratify=stratify)
    except ValueError as error:
        each = " of each class" if strata else ""
        raise InputError(f"there are too few{each} for these shares.") from error


def _fold(
    groups: list[str], n_folds: int, index: int, strata: Strata, seed: int
) -> tuple[list[str], list[str]]:
    from sklearn.model_selection import KFold, StratifiedKFold

    labels = [strata[group] if strata else 0 for group in groups]
    if np.unique(labels, return_counts=True)[1].min() < n_folds:
        raise InputError(f"{n_folds} folds need that many{' of each class' if strata else ''}.")
    folds = (StratifiedKFold if strata else KFold)(n_folds, shuffle=True, random_state=seed)
    rest, test = list(folds.split(groups, labels))[index]
    return [groups[i] for i in rest], [groups[i] for i in test]


def _in_time(units: np.ndarray, rule: SplitRule, fold: int) -> np.ndarray:
    """Test on the end, or on the fold's stretch, and validate on the end of what remains."""
    order = np.arange(units.max() + 1)
    assert isinstance(rule.test, float)
    assert isinstance(rule.val, float)
    if rule.folds:
        test = np.array_split(order, rule.folds)[fold]
        n_val = rule.val * (len(order) - len(test))
    else:
        test, n_val = order[-max(1, round(rule.test * len(order))) :], rule.val * len(order)
    val = np.setdiff1d(order, test)[-max(1, round(n_val)) :]
    if len(order) < (rule.folds or 0) or len(test) + len(val) >= len(order):
        raise InputError("there are too few for these shares.")
    return np.select([np.isin(units, test), np.isin(units, val)], [TEST, VAL], TRAIN)


def _named(name: str, groups: Sequence[str]) -> str:
    """Find a group by its name, number or pattern, or a recording by its file's name."""
    if any(matches_loosely(name, group) for group in groups):
        return name
    files = [group for group in groups if PurePosixPath(group).name == name]
    if len(files) != 1:
        raise InputError(f"{name!r} does not name exactly one of {listing(groups)}.")
    return files[0]


def _strata(examples: Examples, groups: pd.Categorical, rows: np.ndarray) -> Strata:
    spec = examples.spec
    if not spec.split.stratify:
        return None
    if spec.dataset.labels.overlap:
        # NeuralBench stratifies by a constant here, which draws other groups than not stratifying.
        return dict.fromkeys(groups.categories, 0)
    labels = pd.Series(examples.labels[rows]).groupby(groups, observed=True)
    if not spec.dataset.labels.names or labels.nunique().max() > 1:
        raise InputError("'stratify' needs one class for each.")
    return labels.first().to_dict()


@contextmanager
def _naming(unit: str, n_groups: int, whose: str = "") -> Iterator[None]:
    """Complete the block's errors with what was being split."""
    try:
        yield
    except InputError as error:
        groups = f"{counted(n_groups, unit)} {whose}".strip()
        is_lone = n_groups == 1 and unit in ("subject", "session", "run")
        hint = f", and {{{unit}}} in the pattern" if is_lone else ""
        raise InputError(
            f"Cannot split the {groups}: {error} The split "
            f"is set under 'split' in the task file{hint}."
        ) from error


def take_fraction(examples: Examples, rows: np.ndarray, fraction: float) -> np.ndarray:
    """Take whole events in a fixed random order until each class has its share of ``rows``.

    The last event may be cut short, and every class keeps at least one window.
    """
    if fraction == 1:
        return rows
    ranks = np.random.default_rng(RANDOM_STATE).permutation(examples.events.max() + 1)
    order = rows[np.argsort(ranks[examples.events[rows]], kind="stable")]
    has_classes = examples.spec.dataset.labels.names and examples.targets.ndim == 1
    classes = examples.targets[order] if has_classes else np.zeros(len(order))
    pools = (order[classes == name] for name in np.unique(classes))
    kept = [pool[: math.ceil(round(fraction * len(pool), 9))] for pool in pools]
    return np.sort(np.concatenate(kept))


def surplus(examples: Examples, parts: np.ndarray) -> np.ndarray:
    """Mark the windows of the copies that this split must not use.

    A public dataset may have a recording more than once. The split is drawn first, on the subjects
    as published, so that it holds out those whom everyone else holds out. A user's own copies are
    not settled here: only the user knows which is right.
    """
    marked = np.zeros(len(examples), bool)
    for copies in examples.copies:
        used = [index for index in copies if (parts[examples.rows[index]] != UNUSED).any()]
        if len(used) > 1 and examples.are_public(copies):
            for index in set(used) - set(_kept(examples, parts, used)):
                marked[examples.rows[index]] = True
    return marked


def _kept(examples: Examples, parts: np.ndarray, copies: list[int]) -> list[int]:
    """Choose among the copies of one recording.

    A subject who has nothing but another's recordings is that person again. Subjects who each have
    recordings of their own are different people, and the copy may be of any of them. Outside
    training it is then left out, because its true owner might be on the other side.
    """
    rows = {index: examples.rows[index] for index in copies}
    subjects = {index: examples.recordings[index].recording.subject for index in copies}
    sides = set(parts[np.concatenate(list(rows.values()))].tolist())
    if len(sides) == len(set(subjects.values())) == 1:
        return copies
    if len({frozenset(examples.labels[each].tolist()) for each in rows.values()}) > 1:
        return []
    if sides == {TRAIN}:
        return copies
    held = {index: _recordings_of(examples, subject) for index, subject in subjects.items()}
    owned = [index for index in copies if all(each <= held[index] for each in held.values())]
    # Every fold keeps the same subject's copies, so that the person is tested once.
    owned.sort(key=lambda index: natural(subjects[index]))
    if examples.spec.split.n_splits == 1:  # A single split keeps its test part whole.
        owned.sort(key=lambda index: -parts[rows[index]].max())
    return owned[:1]


def _recordings_of(examples: Examples, subject: str) -> set[str]:
    return {m.survey.fingerprint for m in examples.recordings if m.recording.subject == subject}
