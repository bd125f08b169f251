"""Takes out of a reader's error what it quotes from the file, which may be a patient's name.

A damaged header can shift any field into the place of another, so nothing is known of what a
quotation holds. A word is kept only if the code that failed has it too.
"""

import re
import traceback
from types import CodeType, FunctionType

# These parse recordings. A user's own reader, and a download, keep their messages.
_PARSERS = re.compile(
    r"(mne|mne_bids|nibabel|pymatreader|pyxdf|scipy\.io)\b"
    r"|cortally\.mlproject\.data\.(cnt|edf|eeglab|xdf)$"
)
_WORD = re.compile(r"[^\W_]+")
_QUOTE = re.compile(r"b?['\"]|$")
_GAP = "[...]"


class ReaderError(Exception):
    """Stands for a reader's error in a traceback."""


def unquoted(error: BaseException) -> str:
    """Return the error's message on one line, with a gap for each quotation from a file."""
    said = " ".join(str(error).split())
    if not _is_a_parsers(error):
        return said
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(make := type(error).__init__, FunctionType):  # Some errors word themselves.
        codes.append(make.__code__)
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
