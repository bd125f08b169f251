"""Runs a dataset as NeuralBench's paper read it, and tells whether a split is the paper's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.catalog import Problem, TaskSpec, read_task
from cortally.catalog.editions import (
    CHANGES,
    COUNTS,
    PAPER,
    Counts,
    Pair,
    is_papers_selection,
    paper_pair,
)
from cortally.mlproject.data.audit import AuditedSplit
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.splits import TEST, TRAIN, assign_parts


def paper_editions(problems: Sequence[Problem]) -> list[Problem]:
    """Pose the problems as the paper did, without those for which that cannot be done."""
    posed, faults = [], []
    for problem in problems:
        pair = paper_pair(problem.task.name, problem.dataset_name)
        change = CHANGES.get(pair) if pair else None
        if change and not change.where:
            faults.append(f"{problem.dataset_name} for {problem.task.name} ({change.reason})")
        elif pair is None and problem.folder:
            faults.append(f"{problem.dataset_name} (it is not in the paper)")
        else:
            posed.append(_as_in_paper(problem))
    fault = f"The paper's edition cannot be run of {listing(faults, separator='; ')}."
    if not posed:
        raise InputError(f"{fault} Leave out `edition`.")
    if faults:
        warn(f"{fault} These are left out.")
    return posed


@lru_cache(maxsize=1)  # A sweep asks for each of its models and seeds.
def edition_of(audited: AuditedSplit) -> str | None:
    """Return ``paper``, or else what was read. A dataset that the paper lacks has no edition."""
    problem, examples = audited.problem, audited.examples
    pair = paper_pair(problem.task.name, problem.dataset_name)
    if pair is None or examples.is_sample:
        return None
    n_subjects = len(_subjects(examples))
    if not _has_catalogues_design(problem, pair):
        # The folds of one protocol share their edition, so it holds no count of one fold.
        return f"{Counts(n_subjects)}, with another split, or other windows or labels"
    # The paper trains on the windows that cortally leaves out for their overlap with the test.
    drawn = assign_parts(examples, audited.fold)
    counts = Counts(n_subjects, len(examples), int((drawn == TRAIN).sum()))
    n_untested = int(((drawn == TEST) & (audited.parts != TEST)).sum())
    if n_untested:
        return f"{counts}, without {counted(n_untested, 'test window')}"
    if any(stated not in (None, read) for stated, read in zip(COUNTS[pair], counts, strict=True)):
        return str(counts)
    recordings = [member.recording.facts for member in examples.recordings]
    if pair in CHANGES and not is_papers_selection(pair, recordings):
        return f"{counts}, but not as in the paper"
    return PAPER


def describe_edition(audited: AuditedSplit) -> str | None:
    """Say in words whether scores on this split can be ranked beside the paper's."""
    edition = edition_of(audited)
    pair = paper_pair(audited.problem.task.name, audited.problem.dataset_name)
    if edition is None or pair is None:
        return None
    if edition == PAPER:
        return "that of NeuralBench's paper"
    reason = f": {CHANGES[pair].reason}" if pair in CHANGES else ""
    return f"{edition}. NeuralBench's paper has another ({COUNTS[pair]}){reason}"


def _as_in_paper(problem: Problem) -> Problem:
    pair = paper_pair(problem.task.name, problem.dataset_name)
    if pair not in CHANGES:
        return problem
    values = problem.task.model_dump(exclude_unset=True)
    dataset = values["datasets"][problem.dataset_name]
    dataset["where"] = dataset.get("where", {}) | dict(CHANGES[pair].where or {})
    return replace(problem, task=TaskSpec.model_validate(values))


def _subjects(examples: Examples) -> set[str]:
    return {examples.recordings[origin].recording.subject for origin in np.unique(examples.origins)}


def _has_catalogues_design(problem: Problem, pair: Pair) -> bool:
    (catalogued,) = read_task(pair[0]).problems([pair[1]])
    definition = replace(problem, shuffle_labels=False).definition
    return definition in (catalogued.definition, _as_in_paper(catalogued).definition)
