"""One recording as a source offers it: known by its content, and read only when needed."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cortally.base.names import natural
from cortally.mlproject.data.events import EventTable

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw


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
        own = {"subject": self.subject, "session": self.session, "run": self.run}
        return {**self.columns, **own, "recording": self.name}

    def order(self) -> list[list[tuple[int, str]]]:
        """Return a sort key under which subject 2 comes before subject 10."""
        label = self.columns.get("label", "")
        return [natural(text) for text in (self.subject, self.session, self.run, label, self.name)]


@dataclass(frozen=True)
class LeftOut:
    """A file or recording that was found and is not used. ``reason`` follows a count of them."""

    name: str
    reason: str
    subject: str = ""


def plain_name(name: str) -> str:
    """Spell ``sub-01``, ``Subject01`` and the ``1`` that a spreadsheet makes of ``01`` alike."""
    bare = re.sub(r"^(subject[-_ ]?|sub[-_]|ses[-_]|run[-_])(?=.)", "", name.casefold())
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", bare)
