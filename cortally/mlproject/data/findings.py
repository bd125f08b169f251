"""What an audit of the data says, and what follows from it for training."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing


class Finding(NamedTuple):
    """An error stops training. A caveat holds no private name, and goes with every score."""

    level: Literal["error", "caveat", "warning", "note"]
    text: str


def enforce(findings: Iterable[Finding]) -> None:
    """Raise the errors, or else issue the caveats and warnings."""
    found = list(dict.fromkeys(findings))
    if errors := [text for level, text in found if level == "error"]:
        raise RecordingError(listing(errors, limit=3, separator="\n"))
    for level, text in found:
        if level != "note":
            warn(text)
