"""What ``cortally check`` says about one problem's data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import listing, tally
from cortally.catalog import Problem, read_model
from cortally.mlproject.checks import check_settings, check_targets, not_applicable
from cortally.mlproject.data.audit import AuditedSplit, audit, problem_of
from cortally.mlproject.data.audit.findings import Finding, Severity
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.examples.tally import (
    balance,
    event_account,
    unused_recordings,
    unused_subjects,
    why_unused,
)
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.recording import LeftOut
from cortally.mlproject.data.splits import PARTS, UNUSED
from cortally.mlproject.data.windows.cutting import (
    outline,
    output_rate,
    signal_entry,
    window_shape,
    windows_entry,
)
from cortally.mlproject.data.windows.preprocessing import band_of
from cortally.mlproject.edition import describe_edition

_FLOAT32 = 4
# The baselines, and the networks that are run when none is named.
_REHEARSED = ("dummy", "handcrafted", "logistic", "ridge", "eegnet", "fmri_mlp")


@dataclass(frozen=True)
class Overview:
    """Facts by their name, a row for each event code and for each part, and what the audit found.

    ``left_out`` has a row for each file and subject that was found and is not used.
    """

    problem: Problem
    findings: list[Finding]
    facts: dict[str, str] = field(default_factory=dict)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)


def look_over(problem: Problem, data: Path | None) -> Overview:
    """Read every recording once, and preprocess none."""
    try:
        examples = gather_examples(problem, data)
    except InputError as error:
        return Overview(problem, [Finding("error", str(error))])
    folds, findings = audit(examples)
    is_used = np.any([one.parts != UNUSED for one in folds] or [examples.events >= 0], axis=0)
    used = [examples.recordings[origin] for origin in np.unique(examples.origins[is_used])]
    left_out = unused_recordings(examples, is_used)
    files = [one for one in left_out if one.name]
    subjects = unused_subjects(left_out, (selected.recording.subject for selected in used))
    facts = _account(used, files, subjects) | _facts(examples, folds)
    try:
        findings += _rehearse(examples, folds)
        facts["cache"] = _cache_to_come(examples)
    except InputError as error:
        findings.append(Finding("error", str(error)))
    rows = [_part(audited, part) for audited in folds for part in range(len(PARTS))]
    parts = pd.DataFrame(rows)
    kinds = {"file": files, "subject": subjects}
    return Overview(
        problem,
        sorted(findings, key=lambda finding: get_args(Severity).index(finding.level)),
        facts,
        event_account(examples, is_used),
        parts if len(folds) > 1 else parts.drop(columns="fold", errors="ignore"),
        pd.DataFrame(
            [(kind, one.name, one.reason) for kind, unused in kinds.items() for one in unused],
            columns=["kind", "name", "why"],
        ),
    )


def _rehearse(examples: Examples, folds: list[AuditedSplit]) -> list[Finding]:
    """Refuse what a run of the built-in models would refuse before it fits anything."""
    problem = problem_of(examples)
    specs = [spec for spec in map(read_model, _REHEARSED) if not not_applicable(problem, spec)]
    setups = [problem.setup(spec) for spec in specs]
    recordings = [examples.recordings[origin] for origin in np.unique(examples.origins)]
    with collect_notes(quiet=True) as notes:
        check_settings(problem, setups)
        for settings in dict.fromkeys(setup.preprocessing for setup in setups):
            for selected in recordings:
                survey = selected.survey
                start, end = survey.epoch or (survey.start, survey.end)
                with reading(selected.recording.name):
                    band_of(settings, survey.sfreq, round((end - start) * survey.sfreq))
            window_shape(examples, settings)
        for audited in folds:
            windows = outline(audited, setups[0].preprocessing)
            for setup in {setup.recipe is None: setup for setup in setups}.values():
                check_targets(problem, setup, windows)
        # These are slow to look up, and can fail only for what the task itself names.
        if problem.dataset.montage:
            _ = examples.positions
        embedding = problem.dataset.labels.embedding
        if embedding and embedding.file:
            _ = examples.vectors
    return [Finding("warning", str(note)) for note in dict.fromkeys(notes)]


def _account(
    used: list[SelectedRecording], files: list[LeftOut], subjects: list[LeftOut]
) -> dict[str, str]:
    people = list(dict.fromkeys(selected.recording.subject for selected in used))
    minutes = sum(selected.survey.end - selected.survey.start for selected in used) / 60
    return {
        "subjects": balance(len(people), f" ({listing(people)})", subjects),
        "recordings": balance(len(used), f", {minutes:,.1f} minutes in all", files),
    }


def _facts(examples: Examples, folds: list[AuditedSplit]) -> dict[str, str]:
    recordings, problem = examples.recordings, problem_of(examples)
    dropped = examples.dropped.copy()
    if folds:
        dropped.update(why_unused(examples, folds[0].parts != UNUSED))
    facts = {
        "rates": tally((f"{selected.survey.sfreq:g} Hz" for selected in recordings), "recording")
    }
    if problem.task.modality == "fmri":
        facts["voxels"] = f"{len(examples.channels):,}"
    else:
        facts["channels"] = f"{len(examples.channels):,} ({listing(examples.channels, limit=20)})"
        facts |= {kind: listing(names) for kind, names in examples.channel_changes.items()}
        facts["amplitude"] = _amplitude(examples)
    facts |= {
        "windows": f"{len(examples):,} of {problem.window.duration:g} s",
        "dropped": listing(f"{n:,} {reason}" for reason, n in (+dropped).items()) or "none",
        "split": problem.split_kind + ("" if problem.trained_on else f" by {problem.split.unit}"),
    }
    edition = describe_edition(folds[0]) if folds else None
    if edition:
        facts["edition"] = edition
    return facts


def _amplitude(examples: Examples) -> str:
    unit, factor = ("fT", 1e15) if examples.spec.modality == "meg" else ("µV", 1e6)
    typical = [factor * selected.amplitude for selected in examples.recordings]
    return f"{min(typical):.3g} to {max(typical):.3g} {unit} (each recording's median channel SD)"


def _cache_to_come(examples: Examples) -> str:
    settings = examples.spec.preprocessing()
    sfreq, n_values = output_rate(examples, settings), 0.0
    if not windows_entry(examples, settings).exists:
        n_values = float(np.prod(window_shape(examples, settings)))
        for selected in (examples.recordings[origin] for origin in np.unique(examples.origins)):
            if not signal_entry(selected, settings).exists:
                seconds = selected.survey.end - selected.survey.start
                n_values += len(selected.picks) * seconds * sfreq
    return f"{n_values * _FLOAT32 / 1e6:,.1f} MB still to write, for the task's preprocessing"


def _part(audited: AuditedSplit, part: int) -> dict[str, object]:
    examples, rows = audited.examples, np.flatnonzero(audited.parts == part)
    origins, targets = np.unique(examples.origins[rows]), examples.targets[rows]
    row: dict[str, object] = {
        "fold": audited.fold,
        "part": PARTS[part],
        "subjects": len({examples.recordings[origin].recording.subject for origin in origins}),
        "recordings": len(origins),
        "windows": len(rows),
    }
    names = examples.spec.dataset.labels.names
    if names:
        counts = np.bincount(targets, minlength=len(names)) if targets.ndim == 1 else targets.sum(0)
        return row | {f"n({name})": int(n) for name, n in zip(names, counts, strict=True)}
    if examples.items is not None:
        return row | {"items": len(np.unique(examples.items[rows]))}
    return row | pd.Series(targets.ravel()).agg(["min", "mean", "max"]).to_dict()
