"""What a problem's data is, known from file hashes alone: its recordings, split and protocol."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.catalog import Problem
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources import SOURCES
from cortally.mlproject.data.splits import PARTS, assign_parts


@dataclass(frozen=True)
class Inventory:
    """A problem's recordings in their fixed order, and the part of the split that each is in."""

    problem: Problem
    recordings: tuple[Recording, ...]
    parts: tuple[str, ...]

    @cached_property
    def content(self) -> str:
        """A hash of the recordings and of what their names say about them."""
        return hash_json(
            [[r.content, r.subject, r.session, r.run, r.label] for r in self.recordings]
        )

    @cached_property
    def protocol(self) -> str:
        """A hash of all that must be equal for two scores on this problem to be compared."""
        return hash_json([self.problem.identity(), self.content, self.parts])

    @cached_property
    def logged_names(self) -> tuple[tuple[str, str], ...]:
        """The subject and recording name under which each recording is logged.

        A pseudonym is salted with a recording's content, so that it is the same on every
        machine, and trying all patient numbers does not reveal it to someone without the data.
        """
        if self.problem.dataset.public_names:
            return tuple((r.subject, r.name) for r in self.recordings)
        salts = {r.subject: r.content for r in reversed(self.recordings)}
        return tuple(
            (
                f"sub-{hash_json([r.subject, salts[r.subject]])[:12]}",
                f"rec-{hash_json(['recording', r.content])[:12]}",
            )
            for r in self.recordings
        )

    def split_members(self) -> dict[str, Any]:
        """Describe the split in names that are safe to log."""
        members: dict[str, Any] = {"kind": self.problem.split.kind}
        for part in PARTS:
            names = [n for n, p in zip(self.logged_names, self.parts, strict=True) if p == part]
            members[part] = {
                "subjects": list(dict.fromkeys(subject for subject, _ in names)),
                "recordings": [recording for _, recording in names],
            }
        return members


def take_inventory(problem: Problem, data: Path | None) -> Inventory:
    """Find, hash and split a problem's recordings without reading their signals."""
    source = problem.dataset.source
    recordings = sorted(SOURCES[source.kind](source, problem, data), key=Recording.order)
    first: dict[str, Recording] = {}
    for recording in recordings:
        twin = first.setdefault(recording.content, recording)
        if twin is not recording:
            raise RecordingError(
                f"{twin.name} and {recording.name} have the same content, so a model could be "
                "tested on what it was trained on. Remove one, or list it under 'exclude' in "
                "the source."
            )
    _check_spellings(recordings)
    parts = assign_parts(recordings, problem.split, problem.dataset.labels.files or {})
    return Inventory(problem, tuple(recordings), tuple(parts))


def _check_spellings(recordings: list[Recording]) -> None:
    """One person under two spellings could land on both sides of a split."""
    for field in ("subject", "session", "run"):
        first: dict[tuple[str, str], Recording] = {}
        for recording in recordings:
            name = getattr(recording, field)
            plain = re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.casefold())
            twin = first.setdefault(
                ("" if field == "subject" else recording.subject, plain), recording
            )
            if getattr(twin, field) != name:
                raise RecordingError(
                    f"The {field} {getattr(twin, field)!r} of {twin.name} and the {field} "
                    f"{name!r} of {recording.name} differ only in case or leading zeros. Spell "
                    "them alike if they are the same, and further apart if not."
                )
