"""One recording as a source offers it: known by its content, and read only when needed.

Users' readers are hashed with the path of this module, so it stays where it is.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.names import natural
from cortally.catalog.conditions import loose
from cortally.mlproject.data.events import EventTable

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

# The columns that are fields of a recording.
OWN_COLUMNS = ("subject", "session", "run")


class ReadingCaveat(UserWarning):
    """What a reader mended in a recording, or found that bears on a score.

    Its text is a clause that names no file, person or count. It is stored with every run, and is
    part of the data's hash.
    """


@dataclass(frozen=True)
class Series:
    """An fMRI run: ``samples`` of shape (n_voxels, n_volumes), one volume each ``tr`` seconds.

    ``space`` is equal for two runs exactly if their rows are the same voxels or vertices.
    """

    samples: np.ndarray
    tr: float
    space: str


@dataclass(frozen=True)
class Recording:
    """A continuous signal of one subject. It is pickled for the processes that read it.

    Attributes
    ----------
    name : str
        What messages call it: for a file, its path below the data folder. It is unique.
    content : str
        A hash of everything that ``read`` returns.
    columns : mapping
        Whatever else is known of it, as text under lower-case names: ``label``, ``age``,
        ``split``, ``site``, ``device``, or the ``unit`` that its samples really have.
    events : EventTable, optional
        Its events, in place of the annotations and triggers of what ``read`` returns.
    folder : Path, optional
        Where the relative paths in its events' column ``file`` start.
    caveats : tuple of str
        What its source knows that bears on a score, as clauses that name no file or person.
    """

    name: str
    content: str
    read: "Callable[[], BaseRaw | BaseEpochs | Series]"
    subject: str
    session: str = ""
    run: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    events: EventTable | None = None
    folder: Path | None = None
    caveats: tuple[str, ...] = ()

    @property
    def facts(self) -> dict[str, str]:
        """All its columns, the built-in ones included."""
        built_in = {"subject": self.subject, "session": self.session, "run": self.run}
        return {**self.columns, **built_in, "recording": self.name}

    def order(self) -> list[list[tuple[int, str]]]:
        """Return a sort key under which subject 2 comes before subject 10."""
        label = self.columns.get("label", "")
        return [natural(text) for text in (self.subject, self.session, self.run, label, self.name)]


@dataclass(frozen=True)
class LeftOut:
    """A file or person that was found and is not used. ``reason`` follows a count of them.

    A person without a recording has an empty ``name``. ``facts`` are the columns that are known,
    by which a name under ``where`` is told from a misspelt one.
    """

    name: str
    reason: str
    subject: str = ""
    facts: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)


Found = list[Recording | LeftOut]
"""All that a source finds."""


def recordings_and_rest(entries: Found) -> tuple[list[Recording], list[LeftOut]]:
    """Divide what a source has found into its recordings and the rest."""
    return (
        [entry for entry in entries if isinstance(entry, Recording)],
        [entry for entry in entries if isinstance(entry, LeftOut)],
    )


def with_caveat(recordings: list[Recording], caveat: str) -> list[Recording]:
    """Return the recordings, each with one more caveat."""
    return [replace(recording, caveats=(*recording.caveats, caveat)) for recording in recordings]


def plain_name(name: str) -> str:
    """Return a name's loosest spelling, without case, separators, accents or leading zeros.

    ``sub-01``, ``Subject01`` and the ``1`` that a spreadsheet makes of ``01`` are alike.
    """
    return re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFD", loose(name)))
