"""Finds where a folder's labels are, and which recordings cannot serve with them."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cortally.base.errors import InputError
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog.conditions import as_number, column_name, matches
from cortally.mlproject.data.io.stretches import is_break
from cortally.mlproject.drafting.contents import FolderContents, Surveyed
from cortally.mlproject.drafting.options import Question, UnansweredError
from cortally.mlproject.drafting.paths import UNKNOWN, values_text

_CODE = "code"
_BYTE = 255
_MAX_CLASSES = 10
_FEW_EVENTS = 0.1


@dataclass(frozen=True)
class LabelColumn:
    """The column that holds the targets, and its classes. Numbers to predict have none."""

    column: str
    classes: Mapping[str, str]
    of_events: bool

    def of(self, read: Surveyed) -> list[str]:
        """Return the class of each of a recording's events that has one, or the recording's."""
        values = [read.recording.facts.get(self.column, "")]
        values = [event.get(self.column) for event in read.events] if self.of_events else values
        return [name for name in map(self.name, values) if name]

    def among(self, reads: list[Surveyed]) -> list[Surveyed]:
        """Return the recordings that have a label, or all if none has."""
        return [read for read in reads if self.of(read)] or reads

    def name(self, value: str) -> str:
        """Return the class of a value, which is empty if it has none."""
        matching = (name for code, name in self.classes.items() if matches(code, value))
        return next(matching, "") if self.classes else value

    def keys(self) -> dict[str, Any]:
        """Return them as a task file has them."""
        is_plain = all(code == name for code, name in self.classes.items())
        classes = list(self.classes) if is_plain else dict(self.classes)
        if self.column == _CODE:
            return {"events": classes}
        return {"column": self.column} | ({"classes": classes} if classes else {})


def find_labels(contents: FolderContents) -> LabelColumn:
    """Find the classes that the user named, or likely ones, and leave out what they make unfit."""
    is_named = bool(contents.options.classes or contents.options.column)
    labels = _named_labels(contents) if is_named else _likely_labels(contents)
    _leave_out_copies(contents, labels)
    if labels.of_events and labels.classes:
        _leave_out_stubs(contents, labels)
    if labels.of_events and is_named:
        _refuse_mixed_tasks(contents, labels)
    return labels


def _event_columns(contents: FolderContents) -> dict[str, set[str]]:
    columns: dict[str, set[str]] = {_CODE: set()}
    for read in contents.reads:
        for event in read.events:
            for name, value in {**event.columns, _CODE: event.code}.items():
                columns.setdefault(name, set()).add(value)
    return columns


def _named_labels(contents: FolderContents) -> LabelColumn:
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
        return LabelColumn(name, {value: value for value in values}, name not in of_files)
    if len(set(options.classes.values())) < 2:
        raise InputError("--classes needs at least two classes, as in --classes left right.")
    fitting: dict[str, dict[str, str]] = {}
    for loosely in (False, True):
        spelt = {
            k: _spelt_as(held, options.classes, loosely=loosely) for k, held in columns.items()
        }
        fitting = fitting or {name: classes for name, classes in spelt.items() if classes}
    levels = [int(code) for code in columns.get(_CODE, ()) if code.removeprefix("-").isdecimal()]
    low_bytes = Counter(str(level & _BYTE) for level in levels)
    if not (fitting or contents.triggers) and low_bytes.keys() >= options.classes.keys():
        if all(low_bytes[code] == 1 for code in options.classes):  # No two levels become one.
            contents.read_triggers({"mask": _BYTE})
            return _named_labels(contents)
        fitting = {_CODE: dict(options.classes)}  # Reading the trigger line asks for a mask.
    if not fitting:
        codes = sorted(columns.pop(_CODE, ()))
        others = [f"{name} ({values_text(list(values))})" for name, values in columns.items()]
        raise InputError(
            f"Neither the event codes nor a column has all of {listing(options.classes)}. "
            f"The codes are: {listing(map(repr, codes), limit=20) or 'none'}. "
            f"The columns are: {listing(others) or 'none'}. Correct --classes, or add a "
            "participants.csv with the columns 'subject' and one for the class."
        )
    if len(fitting) > 1 and _CODE not in fitting:
        text = f"The classes may be those of {listing(fitting)}. Choose one with --column."
        raise UnansweredError([Question("--column", text)])
    name = next(iter(fitting))
    return LabelColumn(name, fitting[name], name not in of_files)


def _spelt_as(values: set[str], classes: Mapping[str, str], *, loosely: bool) -> dict[str, str]:
    """Key the classes by these values. Loosely, ``eyes_open`` is ``open``, and 1 is ``S  1``."""

    def ending(text: str) -> str:
        return re.split(r"[-_ /]+", text.casefold())[-1]

    spelt = {}
    for code, name in classes.items():
        near = [v for v in values if code.casefold() == ending(v) or v.casefold() == ending(code)]
        if any(matches(code, value) for value in values):
            spelt[code] = name
        elif loosely and len(near) == 1:
            spelt[near[0]] = name
    return spelt if len(spelt) == len(classes) else {}


def _likely_labels(contents: FolderContents) -> LabelColumn:
    """Take the frequent codes, or else a column with a few values."""
    events = [event for read in contents.reads for event in read.events if not is_break(event)]
    counts = Counter(event.code for event in events if not event.code.upper().startswith("BAD"))
    codes = sorted(code for code, n in counts.items() if n > len(contents.reads) and code)
    columns = {name: sorted(set(values) - {""}) for name, values in contents.columns().items()}
    few = [name for name, values in columns.items() if len(values) <= _MAX_CLASSES]
    few = [name for name in few if name not in ("session", "run")]
    few.sort(key=lambda name: (name != "group", not name.startswith(("condition", UNKNOWN))))
    if len(codes) < 2 and few:
        return LabelColumn(few[0], {value: value for value in columns[few[0]]}, of_events=False)
    return LabelColumn(_CODE, {code: code for code in codes or sorted(counts)}, of_events=True)


def _leave_out_copies(contents: FolderContents, labels: LabelColumn) -> None:
    """Keep one of each set of equal recordings, or none if its label or its person is in doubt."""
    copies: dict[str, list[Surveyed]] = {}
    held: dict[str, set[str]] = {}
    # A pattern under 'exclude' also matches below any folder, so the shallowest copy stays.
    for read in sorted(contents.reads, key=_depth_and_length):
        copies.setdefault(read.survey.fingerprint, []).append(read)
        held.setdefault(read.recording.subject, set()).add(read.survey.fingerprint)
    reasons: dict[str, str] = {}
    for same in (same for same in copies.values() if len(same) > 1):
        # Only someone who has nothing but the keeper's recordings can be the keeper again.
        keeper = max(same, key=lambda r: (len(held[r.recording.subject]), bool(labels.of(r))))
        is_one_person = all(
            held[r.recording.subject] <= held[keeper.recording.subject] for r in same
        )
        if len({tuple(labels.of(read)) for read in same} - {()}) > 1:
            doubt = "different labels. Use the one whose labels are right"
        elif not is_one_person:
            doubt = "different subjects. Use the one whose subject is right"
        else:
            others = (read.recording.name for read in same if read is not keeper)
            reasons |= dict.fromkeys(others, f"it has the same samples as {keeper.recording.name}")
            continue
        for read in same:
            twins = listing(other.recording.name for other in same if other is not read)
            reasons[read.recording.name] = f"it has the same samples as {twins}, with {doubt}"
    if len(reasons) == len(contents.reads):
        name, reason = next(iter(reasons.items()))
        raise InputError(f"Every recording is a copy, such as {name}: {reason}.")
    contents.leave_out(reasons)


def _depth_and_length(read: Surveyed) -> tuple[int, int]:
    return read.recording.name.count("/"), len(read.recording.name)


def _leave_out_stubs(contents: FolderContents, labels: LabelColumn) -> None:
    """A baseline or an abandoned run, with a marker or two, cannot be a part of a split."""
    classes = {read.recording.name: labels.of(read) for read in contents.reads}
    usual = np.median([len(events) for events in classes.values() if events] or [0])
    reasons = {}
    for name, events in classes.items():
        if len(set(events)) == 1 and len(events) < _FEW_EVENTS * usual:
            few = counted(len(events), "event")
            reasons[name] = f"it has {few} of one class, where most have {usual:.0f}"
    contents.leave_out(reasons)


def _refuse_mixed_tasks(contents: FolderContents, labels: LabelColumn) -> None:
    tasks = {read.recording.facts.get("task", "") for read in contents.reads if labels.of(read)}
    if len(tasks) > 1 and "task" not in contents.options.where:
        names = sorted(tasks - {""})
        text = (
            f"The classes occur in the tasks {listing(names)}, where they may mean different "
            f"things. Choose, as with --where task={names[0]} or --where task={','.join(names)}."
        )
        raise UnansweredError([Question("--where", text)])
