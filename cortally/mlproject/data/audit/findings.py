"""What an audit of the data says, and what follows from it for training."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from cortally.base.errors import RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import listing

Severity = Literal["error", "caveat", "warning", "note"]


class Finding(NamedTuple):
    """An error stops training. A caveat bears on the scores, and is stored with them.

    ``public`` is what is stored of a caveat whose ``text`` names files or people.
    """

    level: Severity
    text: str
    public: str = ""


def caveats_of(findings: Iterable[Finding]) -> tuple[str, ...]:
    """Return what must be said beside every score, without any private name."""
    return tuple(dict.fromkeys(f.public or f.text for f in findings if f.level == "caveat"))


def enforce(findings: Iterable[Finding]) -> None:
    """Raise the errors, or else issue the caveats and warnings."""
    distinct = list(dict.fromkeys(findings))
    errors = [finding.text for finding in distinct if finding.level == "error"]
    if errors:
        raise RecordingError(listing(errors, limit=3, separator="\n"))
    for finding in distinct:
        if finding.level != "note":
            warn(finding.text)
