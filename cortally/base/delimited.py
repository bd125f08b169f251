"""Finds the table in a delimited text file, whatever its separator and whatever is above it."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from cortally.base.errors import InputError

SEPARATORS = (",", ";", "\t", "|")
MAX_TITLE_ROWS = 50
MAX_LINE = 2**20
_MAX_PADDED_CELLS = 10_000_000

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class TextTable:
    """A header, and the rows below it that hold anything, each with its line number."""

    header: list[str]
    rows: Iterator[Row]
    separator: str


def find_table(
    text: str,
    where: str,
    fit: Callable[[list[str]], int],
    skip: Callable[[Row], bool] = lambda row: False,
) -> TextTable | None:
    """Split ``text`` at the separator and header row that ``fit`` scores highest.

    Returns None if no row among the first scores above 0. ``where`` names the file in errors.
    Rows below the header for which ``skip`` is true are left out.
    """
    _check_lines(text, where)
    best: tuple[int, int, str] = (0, 0, ",")
    for separator in SEPARATORS:
        try:
            for index, (_, cells) in enumerate(islice(_rows(text, separator), MAX_TITLE_ROWS)):
                if (score := fit(cells)) > best[0]:
                    best = (score, index, separator)
        except csv.Error:
            continue
    score, index, separator = best
    if not score:
        return None
    rows = _checked(islice(_rows(text, separator), index, None), where, skip)
    header, n_lines = next(rows)[1], text.count("\n")
    # Short rows are filled up to the header's length, which could need any amount of memory.
    if len(header) * n_lines > max(_MAX_PADDED_CELLS, 4 * len(text)):
        raise InputError(
            f"{where} has a header of {len(header):,} cells above {n_lines:,} lines, which are "
            "far shorter. Remove the columns and lines that are empty."
        )
    return TextTable(header, rows, separator)


def _check_lines(text: str, where: str) -> None:
    start = 0
    while len(text) - start > MAX_LINE:
        if (end := text.rfind("\n", start, start + MAX_LINE + 1)) < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{where}, line {line}: longer than the limit of {MAX_LINE:,} characters. Check "
                "that the file is a table, with a line for each row."
            )
        start = end + 1


def _rows(text: str, separator: str) -> Iterator[Row]:
    stream = io.StringIO(text)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    line, start = 1, 0
    for row in reader:
        if reader.line_num > line:  # A stray quote would swallow the lines below it.
            lines = io.StringIO(text[start : stream.tell()])
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield line, cells
        line, start = reader.line_num + 1, stream.tell()


def _checked(rows: Iterator[Row], where: str, skip: Callable[[Row], bool]) -> Iterator[Row]:
    line, header = 0, None
    try:
        for line, cells in rows:
            if header is None:
                header = cells
            elif cells == header or skip((line, cells)):  # Joined files repeat the header.
                continue
            elif any(cells[len(header) :]):
                raise InputError(
                    f"{where}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                    "Put quotes around any value that holds the separator."
                )
            yield line, (cells + [""] * len(header))[: len(header)]
    except csv.Error as error:
        raise InputError(
            f"{where}, after line {line}: {error}. Look for a quote that is never closed."
        ) from error
