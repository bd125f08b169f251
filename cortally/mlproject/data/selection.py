"""Which of a source's recordings a dataset uses, in their fixed order, and why not the others."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.catalog import DataSpec
from cortally.catalog.conditions import matches, tidy
from cortally.mlproject.data import where
from cortally.mlproject.data.recording import OWN_COLUMNS, LeftOut, Recording, plain_name
from cortally.mlproject.data.sources import search_source
from cortally.mlproject.data.where import Facts

_ORDERED_SOURCES = ("neuralfetch", "published", "sleep_physionet")


@dataclass(frozen=True)
class Selection:
    """The recordings to use, the names of their columns, and all else that was found.

    Each file is in ``recordings`` or in ``left_out``, once. So is each person without a file.
    """

    recordings: list[Recording]
    columns: set[str]
    left_out: list[LeftOut]


def keeps_order(spec: DataSpec) -> bool:
    """Whether recordings stay as their source lists them, which is as NeuralBench does.

    NeuralBench draws a split from the groups in that order, so sorting would hold out others.
    """
    return not spec.mends and spec.dataset.source.kind in _ORDERED_SOURCES


def select_recordings(spec: DataSpec, data: Path | None) -> Selection:
    """Choose the recordings that ``where`` admits and that have a label."""
    found, left_out = _with_one_spelling(*search_source(spec, data))
    if not keeps_order(spec):
        found.sort(key=Recording.order)
    # A source may apply ``where`` itself, so as not to open or fetch what is not needed.
    screened = [_facts(entry) for entry in left_out if where.is_left_by_where(entry)]
    candidates = [recording.facts for recording in found] + screened
    if not candidates:
        raise RecordingError(f"{spec.dataset_name!r} has no recording. Check its 'source'.")
    columns = where.filled_columns(recording.facts for recording in found)
    columns |= where.filled_columns(screened) & spec.dataset.where.keys()
    recordings = []
    for recording in found:
        if entry := where.left_by_where(spec, recording.name, recording.facts, columns):
            left_out.append(entry)
        else:
            recordings.append(recording)
    if spec.folder:
        _check_where(spec, candidates, [*map(_facts, left_out)], columns)
    if not recordings:
        column = where.failed_columns(spec, candidates[0], columns)[0]
        raise _none_fits(column, f"'where: {column}'", candidates)
    if spec.dataset.labels.read_from in columns and not spec.dataset.labels.events:
        recordings, unlabelled = _labelled(spec, recordings)
        left_out += unlabelled
    _check_spellings(recordings, left_out)
    sites = Counter(name for name, _ in {(r.subject, r.columns.get("site")) for r in recordings})
    if shared := sorted(name for name, count in sites.items() if count > 1):
        warn(f"The subjects {listing(shared)} are at several sites. Each counts as one.")
    return Selection(recordings, columns, left_out)


def _facts(entry: LeftOut) -> Facts:
    return {**entry.facts, "subject": entry.subject, "recording": entry.name}


def _with_value(recording: Recording, column: str, value: str) -> Recording:
    if column in OWN_COLUMNS:
        return replace(recording, **{column: value})  # type: ignore[arg-type]
    return replace(recording, columns={**recording.columns, column: value})


def _with_one_spelling(
    recordings: list[Recording], left_out: list[LeftOut]
) -> tuple[list[Recording], list[LeftOut]]:
    """Join names that only look the same. One that is always encoded alike keeps its hash."""
    for field in OWN_COLUMNS:
        names = [("" if field == "subject" else r.subject, getattr(r, field)) for r in recordings]
        n_spellings = Counter((whose, tidy(name)) for whose, name in set(names))
        recordings = [
            _with_value(own, field, tidy(name)) if n_spellings[whose, tidy(name)] > 1 else own
            for own, (whose, name) in zip(recordings, names, strict=True)
        ]
    subjects = {tidy(recording.subject): recording.subject for recording in recordings}
    return recordings, [
        replace(entry, subject=subjects.setdefault(tidy(entry.subject), entry.subject))
        for entry in left_out
    ]


def _check_where(
    spec: DataSpec, candidates: list[Facts], others: list[Facts], columns: set[str]
) -> None:
    """A value is only doubted where it decides whether its recording is used."""
    failures = [set(where.failed_columns(spec, facts, columns)) for facts in candidates]
    for column, condition in spec.dataset.where.items():
        if column not in columns:
            continue
        key = f"'where: {column}'"
        values = {facts.get(column, "") for facts in (*candidates, *others)}
        for name in condition.names:
            if not any(matches(name, where.as_named(value, (name,))) for value in values):
                raise where.unknown_name(key, column, name, values)
        decided = [f for f, failed in zip(candidates, failures, strict=True) if failed <= {column}]
        for value, facts in {facts.get(column, ""): facts for facts in decided}.items():
            where.check_slip(key, column, condition.names, value, _place(facts))
            named = where.as_named(value, condition.names)
            where.check_number(key, column, condition, named, _place(facts))
        if empty := sorted({facts["subject"] for facts in decided if not facts.get(column)}):
            fate = "keeps them" if condition.admits("") else "leaves them out"
            warn(f"Recordings of the subjects {listing(empty)} have no {column}, so {key} {fate}.")


def _place(facts: Facts) -> str:
    return f"the subject {facts['subject']!r}" + (
        f" ({facts['recording']})" if facts["recording"] else ""
    )


def _labelled(spec: DataSpec, recordings: list[Recording]) -> tuple[list[Recording], list[LeftOut]]:
    """Spell each recording's label as the task file does, and set aside those without one."""
    labels = spec.dataset.labels
    column, codes = str(labels.read_from), tuple(labels.codes)
    kept, left_out = [], []
    for recording in recordings:
        label = written = recording.facts.get(column, "")
        if spec.folder and codes:
            where.check_slip("'labels'", column, codes, written, _place(recording.facts))
            label = where.as_named(written, codes)
        elif spec.folder and not spec.stimulus_kind:
            label = where.exact_number(column, written)
        if label and (not codes or any(matches(code, label) for code in codes)):
            kept.append(recording if label == written else _with_value(recording, column, label))
        else:
            reason = f"whose {column} is {'not under ' + repr('labels') if label else 'empty'}"
            left_out.append(LeftOut(recording.name, reason, recording.subject, recording.facts))
    if not kept:
        raise _none_fits(column, "'labels'", (recording.facts for recording in recordings))
    if left_out:
        warn(
            f"Left out {counted(len(left_out), 'recording')} whose {column} is empty or not "
            f"under 'labels': {listing((entry.name for entry in left_out), limit=5)}."
        )
    return kept, left_out


def _none_fits(column: str, key: str, rows: Iterable[Facts]) -> RecordingError:
    values = sorted({facts.get(column, "") for facts in rows})
    return RecordingError(
        f"No recording is left after {key}. Their {column} is {listing(map(repr, values))}. "
        "Correct that in the task file."
    )


def _check_spellings(recordings: list[Recording], left_out: list[LeftOut]) -> None:
    """One person under two spellings could land on both sides of a split."""
    for field in OWN_COLUMNS:
        first: dict[tuple[str, str], Recording] = {}
        for recording in recordings:
            name = getattr(recording, field)
            plain = plain_name(name)
            twin = first.setdefault(
                ("" if field == "subject" else recording.subject, plain), recording
            )
            if getattr(twin, field) != name:
                raise RecordingError(
                    f"The {field} {getattr(twin, field)!r} of {twin.name} and the {field} "
                    f"{name!r} of {recording.name} differ only in case or leading zeros, or in "
                    "a prefix, a separator or an accent. Spell them alike if they are the same, "
                    "and further apart if not."
                )
    used = {plain_name(recording.subject): recording.subject for recording in recordings}
    for entry in left_out:
        namesake = used.get(plain_name(entry.subject), entry.subject)
        if entry.name and namesake != entry.subject:
            warn(
                f"{entry.name} of the subject {entry.subject!r} is {entry.reason}, but the subject "
                f"{namesake!r} is used. To leave out a person under any spelling, use 'where'."
            )
