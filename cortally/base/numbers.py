"""Reads numbers as spreadsheets write them, and refuses to guess where two readings fit."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from cortally.base.errors import InputError

_BLANKS = re.compile(r"(?<=\d)[ '’\u00a0\u202f\u2009](?=\d{3}(?!\d))")
_EXPONENT = r"(?:[eE][-+]?\d{1,4})?"
_STYLES = {
    ".": re.compile(rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}"),
    ",": re.compile(rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d*)?|,\d+){_EXPONENT}"),
}


def read_numbers(cells: Sequence[str], separator: str, where: Callable[[int], str]) -> list[float]:
    """Read cells that share one decimal mark, point or comma. An empty cell is NaN.

    ``separator`` is the file's, and ``where(i)`` names the place of cell ``i`` in an error.
    """
    # Most files have only plain numbers, which need none of the search for a style.
    if separator != ";" and not "".join(cells).encode().translate(None, b"0123456789.+-eE"):
        with suppress(ValueError):
            return [float(cell or "nan") for cell in cells]
    return [float(text) for text in plain_numbers(cells, separator, where)]


def plain_numbers(cells: Sequence[str], separator: str, where: Callable[[int], str]) -> list[str]:
    """Spell the cells of :func:`read_numbers` as ``float`` reads them, keeping every digit."""
    texts = [_BLANKS.sub("", cell.replace("\N{MINUS SIGN}", "-")) for cell in cells]
    misfits = {
        mark: next((i for i, text in enumerate(texts) if text and not style.fullmatch(text)), None)
        for mark, style in _STYLES.items()
    }
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks:
        index = max(misfit or 0 for misfit in misfits.values())
        if any(style.fullmatch(texts[index]) for style in _STYLES.values()):
            raise InputError(
                f"{where(index)}: {cells[index]!r} has another decimal mark than the numbers "
                "before it. Write them all with a point."
            )
        raise InputError(f"{where(index)}: {cells[index]!r} is not a number. Correct it.")
    mark = marks[0] if len(marks) == 1 else _likelier_mark(texts, separator, where)
    grouping = "," if mark == "." else "."
    return [text.replace(grouping, "").replace(mark, ".") or "nan" for text in texts]


def _likelier_mark(texts: list[str], separator: str, where: Callable[[int], str]) -> str:
    """Every mark here is followed by three digits, so it may also group thousands."""
    commas = [i for i, text in enumerate(texts) if "," in text]
    points = [i for i, text in enumerate(texts) if "." in text]
    has_whole_numbers = len(commas) + len(points) < sum(map(bool, texts))
    if not commas and not (points and separator == ";" and has_whole_numbers):
        return "."
    if not points and separator == ";":
        return ","
    index = (commas or points)[0]
    raise InputError(
        f"{where(index)}: {texts[index]!r} may be a decimal or a number of thousands. Save the "
        "file with commas between cells, decimal points and no thousands separators."
    )
