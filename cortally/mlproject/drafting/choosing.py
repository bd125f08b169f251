"""Chooses the labels, windows, channels, baseline and split that suit a folder's recordings."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog import Problem
from cortally.catalog.conditions import as_number, column_name, matches
from cortally.catalog.dataset import Channels
from cortally.catalog.settings import UNITS
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.gathering import gather_examples
from cortally.mlproject.data.inventory import audit
from cortally.mlproject.data.quality import _foreign
from cortally.mlproject.data.stretches import is_break
from cortally.mlproject.drafting.contents import Contents, Read
from cortally.mlproject.drafting.naming import values_text
from cortally.mlproject.drafting.options import Question, UnansweredError
from cortally.mlproject.drafting.rhythms import flicker_rates
from cortally.mlproject.overview import look_over

_CODE = "code"
_MAX_CLASSES = 10
_FEW_EVENTS = 0.1
_EVOKED_S, _LONG_S, _BOLD_LAG_S = 1.5, 4.0, 4.0
# The seconds that MNE's high-pass filters of 0.1 Hz and of 1 Hz take, with a margin.
_FILTER_S = {0.1: 34, 1: 7}
_FEW_SUBJECTS, _MANY_SUBJECTS, _MAX_FOLDS = 5, 40, 5
_FEW_WINDOWS = 20_000
_IMPLAUSIBLE_V = 5e-3
_BETWEEN_EARS = re.compile(r"[AM][12]-[AM][12]")


@dataclass
class Draft:
    """The keys of a task and of its dataset, with the reason for each.

    Unless ``is_finished``, the classes are only a guess, by which the rest was chosen.
    ``errors`` are those that ``check`` would report.
    """

    contents: Contents
    is_finished: bool
    task: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)

    def problem(self, **task: Any) -> Problem:
        """Return what is chosen so far, with these keys in place of its own."""
        return self.contents.pose(self.task | task, self.dataset)


@dataclass(frozen=True)
class _Labels:
    """The column that holds the targets, and its classes. Numbers to predict have none."""

    column: str
    classes: Mapping[str, str]
    of_events: bool

    def of(self, read: Read) -> list[str]:
        """Return the class of each of a recording's events that has one, or the recording's."""
        values = [read.recording.facts.get(self.column, "")]
        values = [event.get(self.column) for event in read.events] if self.of_events else values
        return [name for name in map(self.name, values) if name]

    def name(self, value: str) -> str:
        """Return the class of a value, which is empty if it has none."""
        own = (name for code, name in self.classes.items() if matches(code, value))
        return next(own, "") if self.classes else value

    def keys(self) -> dict[str, Any]:
        """Return them as a task file has them."""
        is_plain = all(code == name for code, name in self.classes.items())
        classes = list(self.classes) if is_plain else dict(self.classes)
        if self.column == _CODE:
            return {"events": classes}
        return {"column": self.column} | ({"classes": classes} if classes else {})


def choose(contents: Contents) -> Draft:
    """Draft the task, trying it as ``check`` would."""
    options = contents.options
    draft = Draft(contents, is_finished=bool(options.classes or options.column))
    labels = _named_labels(contents) if draft.is_finished else _likely_labels(contents)
    _leave_out_copies(contents, labels)
    draft.dataset["labels"] = labels.keys()
    if not labels.of_events and contents.reads[0].survey.epoch:
        draft.dataset["events"], draft.reasons["events"] = ["*"], "Every epoch gives a window."
    if not labels.classes and draft.is_finished:
        draft.task["objective"] = "regression"
    if labels.of_events and labels.classes:
        _leave_out_stubs(contents, labels)
    if labels.of_events and draft.is_finished:
        _refuse_mixed_tasks(contents, labels)
    if not labels.of_events and draft.is_finished and not contents.options.column:
        draft.reasons["labels"] = f"The classes are the values of {labels.column}."
    draft.task["window"], draft.reasons["window"] = _window(contents, labels)
    splits = list(_splits(contents, labels))
    draft.task["split"], draft.reasons["split"] = splits[0]
    with collect_notes(quiet=True):
        try:
            examples = gather_examples(draft.problem(), None)
            if contents.modality != "fmri" and _choose_channels(draft, examples):
                examples = gather_examples(draft.problem(), None)
        except InputError as error:
            _choose_methods(draft, labels, None)
            draft.errors = [str(error)] if draft.is_finished else []
            return draft
        _choose_methods(draft, labels, examples)
        _choose_split(draft, examples, splits)
        _doubt_unit(draft, examples)
        findings = look_over(draft.problem(), None).findings
    draft.errors = [finding.text for finding in findings if finding.level == "error"]
    return draft


def _event_columns(contents: Contents) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = {_CODE: set()}
    for read in contents.reads:
        for event in read.events:
            for name, value in {**event.columns, _CODE: event.code}.items():
                columns.setdefault(name, set()).add(value)
    return columns


def _named_labels(contents: Contents) -> _Labels:
    """Find the classes among the event codes, or else in the one column that has them all."""
    options, of_events = contents.options, _event_columns(contents)
    of_files = {name: set(values) for name, values in contents.columns().items()}
    columns = {name: values - {""} for name, values in (of_events | of_files).items()}
    if options.column:
        name = column_name(options.column)
        if name not in columns:
            raise InputError(unknown("column", options.column, columns))
        columns = {name: columns[name]}
    if not options.classes:
        is_number = not any(math.isnan(as_number(value)) for value in columns[name])
        values = [] if is_number and len(columns[name]) > 2 else sorted(columns[name])
        return _Labels(name, {value: value for value in values}, name not in of_files)
    if len(set(options.classes.values())) < 2:
        raise InputError("--classes needs at least two classes, as in --classes left right.")
    fitting = {
        name: classes
        for name, values in columns.items()
        if (classes := _spelt_as(values, options.classes, loosely=name != _CODE))
    }
    if not fitting:
        codes = sorted(columns.pop(_CODE, ()))
        others = [f"{name} ({values_text(list(values))})" for name, values in columns.items()]
        raise InputError(
            f"Neither the event codes nor a column has all of {listing(options.classes)}. "
            f"The codes are: {listing(map(repr, codes), limit=20) or 'none'}. "
            f"The columns are: {listing(others) or 'none'}. Correct --classes."
        )
    if len(fitting) > 1 and _CODE not in fitting:
        text = f"The classes may be those of {listing(fitting)}. Choose one with --column."
        raise UnansweredError([Question("--column", text)])
    name = next(iter(fitting))
    return _Labels(name, fitting[name], name not in of_files)


def _spelt_as(values: set[str], classes: Mapping[str, str], *, loosely: bool) -> dict[str, str]:
    """Key the classes by these values. Of ``eyes_open`` in a path, the field is only ``open``."""
    spelt = {}
    for code, name in classes.items():
        words = {code.casefold(), *re.split(r"[-_ ]+", code.casefold())}
        if any(matches(code, value) for value in values):
            spelt[code] = name
        elif loosely and len(near := [v for v in values if v.casefold() in words]) == 1:
            spelt[near[0]] = name
    return spelt if len(spelt) == len(classes) else {}


def _likely_labels(contents: Contents) -> _Labels:
    """Take the frequent codes, or else a column with a few values."""
    events = [event for read in contents.reads for event in read.events if not is_break(event)]
    counts = Counter(event.code for event in events if not event.code.upper().startswith("BAD"))
    codes = sorted(code for code, n in counts.items() if n > len(contents.reads) and code)
    columns = {name: sorted(set(values) - {""}) for name, values in contents.columns().items()}
    few = [name for name, values in columns.items() if len(values) <= _MAX_CLASSES]
    few = sorted(set(few) - {"session", "run"}, key=lambda n: (n != "group", few.index(n)))
    if len(codes) < 2 and few:
        return _Labels(few[0], {value: value for value in columns[few[0]]}, of_events=False)
    return _Labels(_CODE, {code: code for code in codes or sorted(counts)}, of_events=True)


def _leave_out_copies(contents: Contents, labels: _Labels) -> None:
    """Keep one of each set of equal recordings, or none if their labels differ."""
    copies: dict[str, list[Read]] = {}
    # A pattern under 'exclude' also matches below any folder, so the shallowest copy stays.
    for read in sorted(contents.reads, key=lambda read: read.recording.name.count("/")):
        copies.setdefault(read.survey.fingerprint, []).append(read)
    reasons: dict[str, str] = {}
    for same in copies.values():
        first = next((read for read in same if labels.of(read)), same[0])
        others = [read for read in same if read is not first]
        if len({tuple(labels.of(read)) for read in same} - {()}) > 1:
            names = listing((read.recording.name for read in same), separator=" and ")
            reason = f"{names} have the same samples and different labels"
            reasons |= {read.recording.name: reason for read in same}
            continue
        for read in others:
            reason = f"it has the same samples as {first.recording.name}"
            if read.recording.subject != first.recording.subject:
                reason += ", of another subject. Make sure that the right one stays"
            reasons[read.recording.name] = reason
    if len(reasons) == len(contents.reads):
        raise InputError(f"Every recording is a copy: {next(iter(reasons.values()))}.")
    contents.leave_out(reasons)


def _leave_out_stubs(contents: Contents, labels: _Labels) -> None:
    """A baseline or an abandoned run, with a marker or two, cannot be a part of a split."""
    classes = {read.recording.name: labels.of(read) for read in contents.reads}
    usual = np.median([len(own) for own in classes.values() if own] or [0])
    contents.leave_out(
        {
            name: f"it has {counted(len(own), 'event')} of one class, where most have {usual:.0f}"
            for name, own in classes.items()
            if len(set(own)) == 1 and len(own) < _FEW_EVENTS * usual
        }
    )


def _refuse_mixed_tasks(contents: Contents, labels: _Labels) -> None:
    tasks = {read.recording.facts.get("task", "") for read in contents.reads if labels.of(read)}
    if len(tasks) > 1 and "task" not in contents.options.where:
        names = sorted(tasks - {""})
        text = (
            f"The classes occur in the tasks {listing(names)}, where they may mean different "
            f"things. Choose, as with --where task={names[0]} or --where task={','.join(names)}."
        )
        raise UnansweredError([Question("--where", text)])


def _window(contents: Contents, labels: _Labels) -> tuple[dict[str, float], str]:
    options, reads = contents.options, [read for read in contents.reads if labels.of(read)]
    reads = reads or contents.reads
    survey, lasts, gaps = reads[0].survey, [], []
    for read in reads if labels.of_events else ():
        events = [event for event in read.events if labels.name(event.get(labels.column))]
        lasts += [event.duration for event in events]
        gaps += list(np.diff([event.onset for event in events]))
    last, gap = float(np.median(lasts or [0])), float(np.median(gaps or [math.inf]))
    is_continuous = not labels.of_events and not survey.epoch
    start, is_tiled = 0.0, is_continuous
    if options.window:
        start, duration = options.window[0], options.window[1] - options.window[0]
        why = "In seconds from each event."
    elif survey.epoch:
        start, duration, why = (
            survey.epoch[0],
            survey.epoch[1] - survey.epoch[0],
            "The whole epoch.",
        )
    elif survey.space:
        duration = 1 / survey.sfreq
        start = 0 if is_continuous else duration * math.ceil(_BOLD_LAG_S / duration)
        is_tiled = is_continuous or last >= start + 2 * duration
        why = "One volume to a window, once the haemodynamic response has risen."
    elif is_continuous or last > 2 * _LONG_S:
        longest = 0.25 if contents.modality == "emg" else _LONG_S
        duration, is_tiled = min(longest, _floor(min(read.seconds for read in reads))), True
        why = f"The events last {last:.3g} s, and windows are cut all along them."
    elif gap < 2 or (gap < 3 and last < 1):
        duration, why = 0.8, f"A guess, for events that come every {gap:.2g} s."
    else:
        duration = _floor(min(_LONG_S, last if last >= 1 else gap))
        why = "A guess, from how long the events last and how often they come."
    if is_continuous:
        why = "Each recording has one label, and windows are cut all along it."
    window = {"start": round(start, 9), "duration": round(duration, 9)}
    stride = options.stride or (window["duration"] if is_tiled else None)
    return window | ({"stride": stride} if stride else {}), why


def _floor(seconds: float) -> float:
    return math.floor(seconds * 2) / 2 or seconds


def _choose_channels(draft: Draft, examples: Examples) -> bool:
    """Leave out what is no brain signal or is not everywhere. Return whether anything changed."""
    members = [examples.members[origin] for origin in np.unique(examples.origins)]
    spelt = {
        name: member.survey.names[index]
        for member in examples.members
        for index, name in zip(member.picks, member.channels, strict=True)
    }
    spelt |= {canonical(name): name for name in draft.contents.files.channels}
    counts = Counter(name for member in members for name in member.channels)
    partial = [name for name in examples.channels if counts[name] < len(members)]
    if len(examples.channels) - len(partial) < np.median([len(m.picks) for m in members]) / 2:
        partial = []  # The recordings share too little. The audit says what is filled with zeros.
    # The audit takes a channel under 'keep' for one that the user has chosen.
    problem = examples.problem
    unchosen = {problem.dataset_name: problem.dataset.model_copy(update={"channels": Channels()})}
    problem = replace(problem, task=problem.task.model_copy(update={"datasets": unchosen}))
    foreign = [name for name in examples.channels if _BETWEEN_EARS.fullmatch(name)]
    broken = []
    for member in members:
        for finding in _foreign(replace(member, problem=problem), examples):
            foreign += map(canonical, finding.channels)
        spreads = member.survey.spreads[member.picks]
        broken += [
            name for name, own in zip(member.channels, spreads, strict=True) if np.isnan(own)
        ]
    kept = [canonical(name) for name in draft.contents.options.keep]
    for name in kept:
        if name not in spelt:
            raise InputError(unknown("channel for --keep", name, spelt.values()))
    faults = {
        f"apparently not {problem.task.modality.upper()}": foreign,
        "not in every recording": partial,
        "with samples that are not numbers": broken,
    }
    dropped: dict[str, None] = {}
    reasons = []
    for fault, names in faults.items():
        own = dict.fromkeys(spelt[name] for name in names if name not in kept)
        if own := {name: None for name in own if name not in dropped}:
            dropped |= own
            reasons.append(f"{listing(own)} ({fault})")
    if len(dropped) == len(examples.channels) or not (dropped or kept):
        return False
    if columns := draft.contents.files.channels:
        channels = {"keep": [name for name in columns if name not in dropped]}
    else:
        channels = {"drop": list(dropped), "allow": [spelt[name] for name in kept]}
    draft.dataset["channels"] = {key: names for key, names in channels.items() if names}
    if reasons:
        draft.reasons["channels"] = f"Left out: {'; '.join(reasons)}. --keep NAME keeps one."
    return True


def _choose_methods(draft: Draft, labels: _Labels, examples: Examples | None) -> None:
    """Choose the handcrafted baseline, the filters, and a recipe for the amount of data."""
    contents, task, reasons = draft.contents, draft.task, draft.reasons
    filters: dict[str, Any] = {}
    if contents.modality in ("eeg", "meg") and labels.classes:
        is_locked = labels.of_events and "stride" not in task["window"]
        is_long = task["window"]["duration"] >= 1
        rates = flicker_rates(examples) if examples and labels.of_events and is_long else []
        if rates:
            task["handcrafted"], filters = "cospectra_log_lr", {"highpass": 1}
            peaks = listing(f"{rate:g}" for rate in rates)
            reasons["handcrafted"] = f"For steady-state responses: classes peak at {peaks} Hz."
        elif is_locked and task["window"]["duration"] <= _EVOKED_S:
            task["handcrafted"], filters = "xdawn_ts_lr", {"highpass": 1, "lowpass": 30}
            reasons["handcrafted"] = "For evoked responses, as the windows are short."
        else:
            task["handcrafted"] = "cov_ts_lr"
            reasons["handcrafted"] = "For band power, as in motor imagery or at rest."
        reasons["preprocessing"] = "The band of such responses, in Hz. The rest is the protocol's."
    shortest = min(read.seconds for read in contents.reads)
    if any(read.survey.epoch for read in contents.reads):
        filters = {"notch": None, "highpass": None, "lowpass": None, "sfreq": None}
        if len({read.survey.sfreq for read in contents.reads}) > 1:
            filters["sfreq"] = min(read.survey.sfreq for read in contents.reads)
        reasons["preprocessing"] = "Epochs are too short to filter, and keep their sampling rate."
    elif contents.modality in ("eeg", "meg") and shortest < _FILTER_S[filters.get("highpass", 0.1)]:
        filters |= (
            {"highpass": 1} if shortest >= _FILTER_S[1] else {"highpass": None, "notch": None}
        )
        filters |= {"detrend": True} if filters["highpass"] is None else {}
        reasons["preprocessing"] = (
            f"A recording of {shortest:.3g} s is too short for longer filters."
        )
    if filters:
        task["preprocessing"] = filters
    if examples is None or len(examples) < _FEW_WINDOWS:
        task["training"] = {"lr": 0.003, "max_epochs": 30, "patience": 10}
        reasons["training"] = "For networks. The protocol's rate was made for far larger datasets."
    if examples and labels.classes:
        counts = np.bincount(examples.targets)
        if counts.max() > 2 * counts.min():
            task["training"] = task.get("training", {}) | {"class_weights": True}


def _splits(contents: Contents, labels: _Labels) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield the splits that would not leak, the most fitting first, each with its reason."""
    reads = [read for read in contents.reads if labels.of(read)] or contents.reads
    people: dict[str, list[Read]] = {}
    for read in reads:
        people.setdefault(read.recording.subject, []).append(read)
    classes = {name: {c for read in own for c in labels.of(read)} for name, own in people.items()}
    is_personal = len(people) > 1 and all(len(own) == 1 for own in classes.values())
    is_filed = all(len(set(labels.of(read))) == 1 for read in reads)
    stratify = {"stratify": True} if labels.classes else {}

    def with_folds(split: dict[str, Any], n_groups: int) -> Iterator[dict[str, Any]]:
        for n_folds in range(min(n_groups, _MAX_FOLDS), 2, -1):
            for val in (0.2, 0.34, 0.5):
                yield split | {"folds": n_folds, "val": val}

    def across() -> Iterator[tuple[dict[str, Any], str]]:
        split: dict[str, Any] = {"kind": "cross_subject"} | (stratify if is_personal else {})
        why = "Each person has one label, so models" if is_personal else "Models"
        why += " are tested on people whom they have not seen."
        if len(people) >= _MANY_SUBJECTS:
            yield split | {"test": 0.2, "val": 0.2}, why
        for folded in with_folds(split, len(people)):
            yield folded, f"{why} Everyone is tested once."
        yield split, why

    def within() -> Iterator[tuple[dict[str, Any], str]]:
        split = {"kind": "within_subject"}
        why = "Models are tested within each subject"
        n_sessions = min(len({read.recording.session for read in own}) for own in people.values())
        for folded in with_folds(split | {"by": "session"}, n_sessions):
            yield folded, f"{why}, in sessions that they have not seen."
        by_file = split | {"by": "recording"} | (stratify if is_filed else {})
        for folded in with_folds(by_file, min(map(len, people.values()))):
            yield folded, f"{why}, in recordings that they have not seen."
        if not is_filed:  # Otherwise a model could tell the label by recognising the recording.
            by_time = split | {"by": "time", "overlap": "drop"}
            for folded in with_folds(by_time, _MAX_FOLDS):
                yield folded, f"{why}, on one stretch of each recording at a time."
            if min(map(len, people.values())) > 1:
                last = [own[-1].recording.name for own in people.values()]
                named = {"kind": "predefined", "by": "recording", "test": last, "val_by": "example"}
                yield named | {"overlap": "drop"}, f"{why}, on the last recording."
        yield by_file, f"{why}, in recordings that they have not seen."

    is_few = len(people) < _FEW_SUBJECTS and not is_personal
    if is_few:
        yield from within()
    yield from across()
    if not is_few and not is_personal:
        yield from within()


def _choose_split(
    draft: Draft, examples: Examples, splits: list[tuple[dict[str, Any], str]]
) -> None:
    """Take the first split that the audit accepts, or else the first of all."""
    for split, why in splits:
        findings = audit(replace(examples, problem=draft.problem(split=split)))[1]
        if not any(finding.level == "error" for finding in findings):
            draft.task["split"], draft.reasons["split"] = split, why
            return


def _doubt_unit(draft: Draft, examples: Examples) -> None:
    amplitude = float(np.median([member.amplitude for member in examples.members]))
    if draft.contents.modality == "eeg" and amplitude > _IMPLAUSIBLE_V:
        likely = "mV" if amplitude * UNITS["mV"] < 5e-4 else "uV"
        draft.reasons["unit"] = (
            f"The amplitude is about {amplitude:.2g} V, which is too much for EEG, so the unit is "
            f"wrong. That matters to pretrained models. If it is {likely}, give --unit {likely}."
        )
