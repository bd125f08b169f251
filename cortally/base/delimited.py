"""Finds the table in a delimited text file, whatever its separator and whatever is above it."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from cortally.base.errors import InputError

SEPARATORS = (",", ";", "\t", "|")
MAX_TITLE_ROWS = 50
MAX_UNPACKED_BYTES = 2**30
_CELL_BYTES = 16
_MAX_ROW_CHARACTERS = 2**20

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class TextTable:
    """A header, and the rows below it that hold anything, each with its line number."""

    header: list[str]
    rows: Iterator[NumberedRow]
    separator: str


class _LongRowError(csv.Error):
    """Its argument is the line on which the row starts."""


def find_table(
    text: str,
    where: str,
    fit: Callable[[list[str]], int],
    skip: Callable[[NumberedRow], bool] = lambda row: False,
) -> TextTable | None:
    """Split ``text`` at the separator and header row that ``fit`` scores highest.

    Returns None if no row among the first scores above 0. ``where`` names the file in errors.
    Rows below the header for which ``skip`` is true are left out.
    """
    # Rating a row is slow, so only whole lines near the top are tried as the header.
    top = text
    if len(text) > _MAX_ROW_CHARACTERS:
        top = text[:_MAX_ROW_CHARACTERS].rpartition("\n")[0]
    best: tuple[int, int, str] = (0, 0, ",")
    for separator in SEPARATORS:
        try:
            for index, (_, cells) in enumerate(islice(_rows(top, separator), MAX_TITLE_ROWS)):
                score = fit(cells)
                if score > best[0]:
                    best = (score, index, separator)
        except csv.Error:
            continue
    score, index, separator = best
    if not score:
        return None
    rows = _checked(islice(_rows(text, separator), index, None), where, skip)
    _, header = next(rows)
    # Short rows are filled up to the header's length, which could need any amount of memory.
    check_unpacked(where, n_cells=len(header) * text.count("\n") - text.count(separator))
    return TextTable(header, rows, separator)


def check_unpacked(where: str, *, n_cells: int = 0, n_bytes: int = 0) -> None:
    """Refuse a small file that stands for a vast table: one of so many cells and bytes of text."""
    if n_cells * _CELL_BYTES + n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{where} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB, "
            "counting its blank cells. Delete the columns and rows that are empty or not needed."
        )


def _rows(text: str, separator: str) -> Iterator[NumberedRow]:
    line, start, end = 1, 0, 0

    def lines() -> Iterator[str]:
        """A row takes many times its length in memory, so a vast one is refused unparsed."""
        nonlocal end
        while end < len(text):
            begin, end = end, text.find("\n", end) + 1 or len(text)
            if end - start > _MAX_ROW_CHARACTERS:
                raise _LongRowError(line)
            yield text[begin:end]

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if reader.line_num > line:  # A stray quote would swallow the lines below it.
            again = io.StringIO(text[start:end])
            list(csv.reader(again, delimiter=separator, skipinitialspace=True, strict=True))
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield line, cells
        line, start = reader.line_num + 1, end


def _checked(
    rows: Iterator[NumberedRow], where: str, skip: Callable[[NumberedRow], bool]
) -> Iterator[NumberedRow]:
    line, header = 0, None
    try:
        for line, cells in rows:
            if header is None:
                header = cells
            elif cells == header or skip((line, cells)):  # Joined files repeat the header.
                continue
            elif any(cells[len(header) :]):
                raise InputError(
                    f"{where}, line {line}: {len(cells):,} cells under a header of "
                    f"{len(header):,}. Put quotes around any value that holds the separator."
                )
            yield line, (cells + [""] * len(header))[: len(header)]
    except _LongRowError as error:
        raise InputError(
            f"{where}, line {error}: longer than the limit of {_MAX_ROW_CHARACTERS:,} characters. "
            "Check that the file is a table, with a line for each row."
        ) from None
    except csv.Error as error:
        raise InputError(
            f"{where}, after line {line}: {error}. Look for a quote that is never closed."
        ) from error
