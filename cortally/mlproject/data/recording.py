"""One recording as a source offers it: known by its content, and read only when needed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mne.io import BaseRaw


@dataclass(frozen=True)
class Recording:
    """A continuous signal of one subject.

    Attributes
    ----------
    name : str
        What messages call it: for a file, its path below the data folder.
    content : str
        A hash of everything that ``read`` returns.
    label : str
        The code in its file name, where labels come from there.
    """

    name: str
    content: str
    read: "Callable[[], BaseRaw]"
    subject: str
    session: str = ""
    run: str = ""
    label: str = ""

    def order(self) -> list[list[tuple[int, str]]]:
        """Return a sort key under which subject 2 comes before subject 10."""
        fields = (self.subject, self.session, self.run, self.label, self.name)
        return [
            [(int(digits or -1), digits or text) for digits, text in _PIECES.findall(field)]
            for field in fields
        ]


_PIECES = re.compile(r"([0-9]+)|([^0-9]+)")
