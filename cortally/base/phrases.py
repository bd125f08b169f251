"""The phrases that messages share."""

import difflib
from collections import Counter
from collections.abc import Iterable


def listing(items: Iterable[object], *, limit: int = 10, separator: str = ", ") -> str:
    """Join items for a message, counting those past ``limit``."""
    texts = [str(item) for item in items]
    shown = separator.join(texts[:limit])
    return shown if len(texts) <= limit else f"{shown}{separator}and {len(texts) - limit} more"


def counted(count: int, noun: str) -> str:
    """Return ``'1 run'`` or ``'2 runs'``."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def tally(values: Iterable[str], noun: str) -> str:
    """Return ``'250 Hz (3 runs), 500 Hz (1 run)'``, the commonest value first."""
    return listing(f"{value} ({counted(n, noun)})" for value, n in Counter(values).most_common())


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
