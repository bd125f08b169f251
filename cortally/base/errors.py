"""The exceptions and warnings of cortally, and the phrases their messages share."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class CortallyError(Exception):
    """Work that could not be done. The message names the cause and the remedy."""

    exit_status = 1


class InputError(CortallyError, ValueError):
    """An argument, file or table that cannot be used as it is."""

    exit_status = 2


class NoRunsError(InputError):
    """The store or the experiment does not exist yet."""


class RecordingError(InputError):
    """A recording that is absent, unreadable or unfit for its task."""


class IncompleteBenchmarkError(InputError):
    """Some model has no score on some dataset."""


class MixedProtocolsError(InputError):
    """Runs that were not measured alike would be compared."""


class TooFewScoresError(InputError):
    """The table is too small for an analysis."""


class StoreError(CortallyError):
    """The tracking store cannot be reached or used."""


class TrainingError(CortallyError):
    """A model could not be fitted or gave no usable predictions."""


class CortallyWarning(UserWarning):
    """Something that changes how a result should be read."""


_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def warn(message: str) -> None:
    """Issue a :class:`CortallyWarning`, or add it to the notes that are being collected."""
    notes = _notes.get()
    if notes is None:
        warnings.warn(message, CortallyWarning, stacklevel=3)
    elif message not in notes:
        notes.append(message)


@contextmanager
def collect_notes(*, quiet: bool = False) -> Iterator[list[str]]:
    """Gather the block's warnings in a list, and unless ``quiet`` issue them when it ends."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
    if not quiet:
        for note in notes:
            warn(note)


def describe(error: BaseException) -> str:
    """Describe any exception in a line, without the passwords of URIs."""
    if isinstance(error, CortallyError):
        return str(error)
    first_line = redacted(str(error)).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line[:300]}"


def redacted(text: str) -> str:
    """Remove the user and password from any URI in ``text``."""
    text = re.sub(r"(?i)([?&](?:\w*password|pwd)=)[^&\s]*", r"\1***", text)
    # A password may hold a slash. Only after a web server's port is that the start of a path.
    text = re.sub(r"(?<!http)(?<!https)://[^/\s:@]*:\S*@", "://", text)
    return re.sub(r"://(?:[^/\s:@]*:(?!\d+/)\S*|[^/\s]*)@", "://", text)


def listing(items: Iterable[object], *, limit: int = 10, separator: str = ", ") -> str:
    """Join items for a message, counting those past ``limit``."""
    texts = [str(item) for item in items]
    shown = separator.join(texts[:limit])
    return shown if len(texts) <= limit else f"{shown}{separator}and {len(texts) - limit} more"


def counted(count: int, noun: str) -> str:
    """Return ``'1 run'`` or ``'2 runs'``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that ``name`` is not among ``known``, with the nearest match and the choices."""
    choices = sorted(known)
    spellings = {choice.casefold(): choice for choice in choices}
    tails = {spelling.rpartition("/")[2]: choice for spelling, choice in spellings.items()}
    spellings = tails | spellings
    typed = name.casefold()
    close = difflib.get_close_matches(typed, spellings, n=1) or [
        spelling for spelling in spellings if typed and spelling.startswith(typed)
    ]
    hint = f" Did you mean {spellings[close[0]]!r}?" if close else ""
    return f"Unknown {what} {name!r}.{hint} Choose from: {listing(choices, limit=20) or 'none'}."
