"""The exceptions of cortally, and how any exception is shown."""

import re

from cortally.base.keywords import without_keywords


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


class RunChoiceError(InputError):
    """Runs that cannot be ranked as they are. Its remedy is to choose among those of the store."""


class MixedProtocolsError(RunChoiceError):
    """Runs that were not measured alike would be compared."""


class TooFewScoresError(InputError):
    """The table is too small for an analysis."""


class StoreError(CortallyError):
    """The tracking store cannot be reached or used."""


class TrainingError(CortallyError):
    """A model could not be fitted or gave no usable predictions."""


class CortallyWarning(UserWarning):
    """Something that changes how a result should be read."""


def describe(error: BaseException) -> str:
    """Describe any exception in a line, without the passwords of URIs."""
    if isinstance(error, CortallyError):
        return str(error)
    first_line = redacted(str(error)).strip().partition("\n")[0]
    return f"{type(error).__name__}: {without_keywords(first_line[:300])}"


def redacted(text: str) -> str:
    """Remove the user and password from any URI in ``text``."""
    text = re.sub(r"(?i)([?&](?:\w*password|pwd)=)[^&\s]*", r"\1***", text)
    # A password may hold a slash. Only after a web server's port is that the start of a path.
    text = re.sub(r"(?<!http)(?<!https)://[^/\s:@]*:\S*@", "://", text)
    return re.sub(r"://(?:[^/\s:@]*:(?!\d+/)\S*|[^/\s]*)@", "://", text)
