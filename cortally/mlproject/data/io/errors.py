"""Says why a recording cannot be read, without quoting the file, which may name a patient.

A damaged header can shift any field into the place of another, so nothing is known of what a
reader's quotation holds. A word of its error is kept only if the code that failed has it too.
"""

import gzip
import re
import traceback
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FunctionType

from cortally.base.errors import InputError, RecordingError
from cortally.base.keywords import without_keywords
from cortally.base.shortages import raise_if_shortage

# These parse recordings. A user's own reader, and a download, keep their messages.
_PARSERS = re.compile(
    r"(mne|mne_bids|nibabel|pymatreader|pyxdf|scipy\.io)\b"
    r"|cortally\.mlproject\.data\.io\.(cnt|edf|eeglab|xdf)$"
)
_WORD = re.compile(r"[^\W_]+")
_QUOTE = re.compile(r"b?['\"]|$")
_GAP = "[...]"
_ENDS_EARLY = re.compile(r"(?i)could not read bytes|truncated|file (may|could) be damaged")
_REPLACE = "Replace it with a whole copy, or leave it out with 'exclude'."
_SIGNATURES = {
    ".edf": rb"0|\xffBIOSEMI",
    ".bdf": rb"0|\xffBIOSEMI",
    ".gdf": rb"GDF",
    ".fif": rb"\x00\x00\x00d",
    ".set": rb"(?s).{126}(IM|MI)",
    ".xdf": rb"XDF:",
    ".gz": rb"\x1f\x8b",
}
_EDF_HEADER = re.compile(rb"(?s)(?:0 {7}|(\xffBIOSEMI)).{160}\d\d\.\d\d\.")
_POINTER = re.compile(rb"version https://git-lfs|/annex/objects/|(\.\./)*\.git/annex/")


class ReaderError(Exception):
    """Stands for a reader's error in a traceback."""


class _UnreadableError(Exception):
    """A failure whose cause and remedy are known."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a reader raises into an error that names the recording and the cause."""
    try:
        yield
    except Exception as error:  # Readers raise many kinds.
        raise_if_shortage(error, f"prepare the recording {name}")
        if isinstance(error, InputError):
            raise RecordingError(f"Cannot use the recording {name}: {error}") from error
        message = f"Cannot read the recording {name}: {_explained(error)}"
        raise RecordingError(message) from unquoted_cause(error)


@contextmanager
def diagnosing(path: Path) -> Iterator[None]:
    """When a reader fails, look at the file for a plainer cause than the reader gives."""
    try:
        yield
    except Exception as error:
        fault = _fault(path)
        if fault:
            raise _UnreadableError(fault) from error
        raise


def _explained(error: Exception) -> str:
    said = " ".join(str(error).split()).rstrip(".")
    if isinstance(error, _UnreadableError):
        return str(error)
    if command := re.search(r"pip install +\S+", said):
        return f"its reader is not installed. Run: {command[0]}"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"its reader is not installed. Run: pip install {error.name.partition('.')[0]}"
    if isinstance(error, PermissionError):
        return f"you have no permission to read {error.filename or 'it'}. Ask its owner for that."
    if isinstance(error, FileNotFoundError):
        return (
            f"a file is missing ({error.filename or said}). Keep all files of a recording in one "
            "folder, under the names that they were saved with."
        )
    if isinstance(error, EOFError | gzip.BadGzipFile | zlib.error) or _ENDS_EARLY.search(said):
        return f"it is cut short or garbled. {_REPLACE}"
    said = without_keywords(unquoted(error).removesuffix("."))
    return (
        f"its reader failed with {type(error).__name__}: {said[:400]}. If it opens in the program "
        "that wrote it, export it in another format. Otherwise leave it out with 'exclude'."
    )


def _fault(path: Path) -> str | None:
    if not path.exists():
        if path.is_symlink():
            return "it is a link to nothing. Fetch its content, as with 'datalad get'."
        return "there is no such file. Check the path."
    if path.is_dir():
        return None
    with path.open("rb") as file:
        start = file.read(256)
    suffix = path.suffix.lower()
    if not start:
        return f"it is empty. {_REPLACE}"
    if _POINTER.match(start):
        return "it only points to its content. Fetch that, with 'git lfs pull' or 'datalad get'."
    header = _EDF_HEADER.match(start)
    if header and suffix not in (".edf", ".bdf"):
        kind = "bdf" if header[1] else "edf"
        return f"it is in the format {kind.upper()}. Rename it to end in .{kind}."
    if suffix in _SIGNATURES and not re.match(_SIGNATURES[suffix], start):
        return (
            f"it does not begin as a {suffix} file does, so it is garbled or in another format. "
            "Give it its format's ending, or replace it with a whole copy."
        )
    if suffix in (".edf", ".bdf"):
        stated = start[184:192].strip()
        if len(start) < 256 or not stated.isdigit() or path.stat().st_size <= int(stated):
            return f"its header is cut short or garbled. {_REPLACE}"
    return None


def unquoted(error: BaseException) -> str:
    """Return the error's message on one line, with a gap for each quotation from a file."""
    said = " ".join(str(error).split())
    if not _is_a_parsers(error):
        return said
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    constructor = type(error).__init__
    if isinstance(constructor, FunctionType):  # Some errors word themselves.
        codes.append(constructor.__code__)
    known = set().union(*map(_words, codes))
    # Python and NumPy put the values in their own messages between quotes. Other code may not.
    statement = traceback.extract_tb(error.__traceback__)[-1].line
    quote = _QUOTE.search(said) if statement and not statement.startswith("raise") else None
    start = quote.start() if quote else 0
    rest = (part if set(_WORD.findall(part)) <= known else _GAP for part in said[start:].split())
    return said[:start] + re.sub(rf"( {re.escape(_GAP)})+", f" {_GAP}", f" {' '.join(rest)}")[1:]


def unquoted_cause(error: BaseException) -> BaseException:
    """Return what to raise from, so that a traceback shows where it failed and quotes nothing."""
    link: BaseException | None = error
    while link and not _is_a_parsers(link):
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    if link is None:
        return error
    stand_in = ReaderError(f"{type(link).__name__}: {unquoted(link)}")
    return stand_in.with_traceback(link.__traceback__)


def _is_a_parsers(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
    return not isinstance(error, ReaderError) and any(map(_PARSERS.match, modules))


def _words(code: CodeType) -> set[str]:
    return set(_WORD.findall(" ".join(text for text in code.co_consts if isinstance(text, str))))
