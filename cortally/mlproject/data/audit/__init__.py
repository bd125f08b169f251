"""One split of a problem's windows, with its audit and the hashes that identify it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.base.phrases import listing
from cortally.catalog import Problem
from cortally.mlproject.data.audit.findings import Finding, caveats_of, enforce
from cortally.mlproject.data.audit.leakage import (
    confound_findings,
    duplicate_findings,
    leakage_findings,
    namesakes,
    overlapping,
)
from cortally.mlproject.data.audit.quality import recording_findings
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.splits import (
    PARTS,
    RANDOM_STATE,
    UNUSED,
    Split,
    assign_parts,
    surplus,
    take_fraction,
)

_TRIAL_PARTS = np.repeat([0, 1, 2], [3, 1, 1])
_TRIAL_WINDOWS = 500
_NEED_SPREAD = ("pearsonr", "r2_score", "normalized_rmse")
_MORE = (
    "Each part is scored by itself, so where a subject has one label it needs several subjects: "
    "add recordings, or under 'split' take larger shares or fewer folds."
)


@dataclass(frozen=True, eq=False)
class AuditedSplit:
    """The split number ``fold`` of the examples, with ``fraction`` of its training windows.

    ``protocol`` hashes all that must be equal for two scores on the problem to be compared.
    ``caveats`` are what must be said beside each of them.
    """

    examples: Examples
    parts: np.ndarray
    protocol: str
    fold: int = 0
    fraction: float = 1.0
    caveats: tuple[str, ...] = ()

    @property
    def problem(self) -> Problem:
        """The task and dataset."""
        return problem_of(self.examples)

    @property
    def content(self) -> str:
        """A hash of the data."""
        return self.examples.content

    @cached_property
    def split(self) -> Split:
        """The windows of each part."""
        train, val, test = (np.flatnonzero(self.parts == part) for part in range(len(PARTS)))
        train, val_share = (take_fraction(self.examples, p, self.fraction) for p in (train, val))
        return Split(train, val, test, np.concatenate([train, val_share]))

    def split_members(self) -> dict[str, Any]:
        """Describe the split in names that are safe to log."""
        rule = self.problem.split
        members: dict[str, Any] = {"kind": self.problem.split_kind, "by": rule.unit}
        members |= {"fold": self.fold, "train_fraction": self.fraction}
        for part in PARTS:
            rows = getattr(self.split, part)
            subjects, recordings = self.examples.logged_names[
                np.unique(self.examples.origins[rows])
            ].T.tolist()
            breaks = np.flatnonzero(np.diff(rows) > 1)
            members[part] = {
                "subjects": list(dict.fromkeys(subjects)),
                "recordings": recordings,
                "windows": ",".join(
                    f"{first}-{last}"
                    for first, last in zip(rows[[0, *breaks + 1]], rows[[*breaks, -1]], strict=True)
                ),
            }
        return members


def problem_of(examples: Examples) -> Problem:
    """Return the task that the examples were gathered for. A benchmark's have no audited split."""
    assert isinstance(examples.spec, Problem)
    return examples.spec


def audited_splits(
    problem: Problem, data: Path | None, *, trial: bool = False
) -> list[AuditedSplit]:
    """Return each of the problem's splits, or raise what forbids training on them."""
    splits, findings = audit(gather_examples(problem, data, sample=trial))
    enforce(findings)
    return splits


def audit(examples: Examples) -> tuple[list[AuditedSplit], list[Finding]]:
    """Split the examples in every way that their rule says, and check the result."""
    findings = recording_findings(examples)
    if examples.is_sample:
        splits = [_trial_parts(len(examples))]
    else:
        findings += [*namesakes(examples), *confound_findings(examples)]
        try:
            splits = [split_parts(examples, fold) for fold in range(examples.spec.split.n_splits)]
        except InputError as error:
            unsplit = duplicate_findings(examples, np.full(len(examples), UNUSED))
            return [], [Finding("error", str(error)), *findings, *unsplit]
        for parts in splits:
            findings += [*leakage_findings(examples, parts), *_class_findings(examples, parts)]
    findings = list(dict.fromkeys(findings))
    protocol = hash_json(
        [problem_of(examples).identity(), examples.content, [*map(hash_array, splits)]]
    )
    caveats = caveats_of(findings)
    audited = [
        AuditedSplit(examples, parts, protocol, fold, caveats=caveats)
        for fold, parts in enumerate(splits)
    ]
    return audited, findings


def split_parts(examples: Examples, fold: int) -> np.ndarray:
    """Return the part of each window in one of the splits."""
    parts = assign_parts(examples, fold)
    parts[surplus(examples, parts)] = UNUSED
    if examples.spec.split.overlap == "drop":
        parts[overlapping(examples, parts)] = UNUSED
    return parts


def _trial_parts(n_windows: int) -> np.ndarray:
    """A quick trial only has to run, so any few windows will do."""
    parts = np.full(n_windows, UNUSED, np.int8)
    drawn = np.random.default_rng(RANDOM_STATE).permutation(n_windows)[:_TRIAL_WINDOWS]
    parts[drawn] = np.resize(_TRIAL_PARTS[::-1], len(drawn))
    return parts


def _class_findings(examples: Examples, parts: np.ndarray) -> Iterator[Finding]:
    names, dataset = examples.spec.dataset.labels.names, examples.spec.dataset_name
    for index, part in enumerate(PARTS):
        targets = examples.targets[parts == index]
        if not len(targets):
            yield Finding("error", f"The {part} part of {dataset!r} is empty. Change 'split'.")
            continue
        if not names:
            needs_spread = problem_of(examples).task.metric.endswith(_NEED_SPREAD)
            if part == "test" and needs_spread and np.ptp(examples.labels[parts == index]) == 0:
                yield Finding("error", f"The test part of {dataset!r} has one target. {_MORE}")
            continue
        single = targets.ndim == 1
        counts = np.bincount(targets, minlength=len(names)) if single else targets.sum(axis=0)
        absent = [name for name, count in zip(names, counts, strict=True) if not count]
        fault = f"The {part} part of {dataset!r} has no window of {listing(map(repr, absent))}."
        if single and (len(names) - len(absent) < 2 or (absent and part == "train")):
            yield Finding("error", f"{fault} {_MORE} 'stratify: true' spreads their classes.")
        elif absent:
            yield Finding("caveat", f"{fault} Its scores say nothing about that.")
