"""Users' names: the order that they are sorted in, and how a terminal is given them."""

import re

_PIECES = re.compile(r"([0-9]+)|([^0-9]+)")


def natural(text: str) -> list[tuple[int, str]]:
    """Return a sort key that compares the numbers within ``text`` as numbers."""
    return [(int(digits or -1), digits or rest) for digits, rest in _PIECES.findall(text)]


def zero_padded(text: str) -> str:
    """Return the sort key of stimuli and electrodes, on whose order scores depend.

    Unlike :func:`natural`, it puts ``cat.png`` before ``cat2.png``.
    """
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
