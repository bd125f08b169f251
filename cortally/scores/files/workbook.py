"""Finds the score table in an xlsx workbook."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from cortally.base.delimited import MAX_TITLE_ROWS
from cortally.base.errors import InputError, describe
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.scores.files.cells import text_of
from cortally.scores.files.headers import Headings
from cortally.scores.files.sheet import (
    FILE_ROW,
    MAX_BYTES,
    Sheet,
    Unreadable,
    check_unpacked,
    from_rows,
    is_remark,
)

# Blank cells count too, since a single far cell makes a row that long.
MAX_CELLS = 20_000_000
_LAST_ROW = 2**20
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]+)(\d+):[A-Z]+(\d+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_UNCOMPUTED = Unreadable(
    "the formula has no saved result. Open the file in a spreadsheet program and save it again."
)

Row = tuple[int, list[Any]]


def read_workbook(content: bytes, name: str, headings: Headings) -> Sheet:
    """Return the first visible sheet that holds a table, with its formulas' saved results."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(
                    f"{name} unpacks to more than the limit of {MAX_BYTES / 2**20:g} MiB. Save "
                    "the table as CSV or Parquet."
                )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")
                return _first_table(content, archive, name, headings)
    except (InputError, ImportError, MemoryError, Warning):
        raise
    except Exception as error:  # A damaged file fails in zip, XML or openpyxl, each in its way.
        raise InputError(
            f"{name} is damaged or not an xlsx workbook ({describe(error)}). Save the table again "
            "as xlsx or CSV."
        ) from error


def _first_table(content: bytes, archive: zipfile.ZipFile, name: str, headings: Headings) -> Sheet:
    candidates = []
    for page in _pages(content, results=True):
        top = [
            (number, [text_of(cell) for cell in cells])
            for number, cells in islice(_rows(page, None, b"", name), MAX_TITLE_ROWS)
        ]
        number, header = max(top, key=lambda row: headings.fit(row[1]), default=(0, []))
        if headings.fit(header):
            candidates.append((page, number, header))
    if not candidates:
        raise InputError(
            f"{name} has no visible sheet with a table. Start one with a row of headings such as "
            "model, dataset, score."
        )
    tables = [candidate for candidate in candidates if headings.is_header(candidate[2])]
    page, start, header = (tables or candidates)[0]
    if others := [repr(other.title) for other, _, _ in tables[1:]]:
        warn(f"{name}: read the sheet {page.title!r} and left out {listing(others)}.")

    xml = archive.read(page._worksheet_path)
    formulas = None
    if _FORMULA.search(xml):
        formulas = next(p for p in _pages(content, results=False) if p.title == page.title)
    rows = [row for row in _rows(page, formulas, xml, name) if row[0] > start]
    header += [""] * (max((len(cells) for _, cells in rows), default=0) - len(header))
    _check_cells(name, len(header) * len(rows))
    padded = ((number, cells + [""] * (len(header) - len(cells))) for number, cells in rows)
    body = (
        (number, cells)
        for number, cells in padded
        if cells != header and not is_remark(f"{name}, {FILE_ROW} {number}", cells)
    )
    return from_rows(name, header, body, word=FILE_ROW)


def _pages(content: bytes, *, results: bool) -> list[Any]:
    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)
    pages = [page for page in book.worksheets if page.sheet_state == "visible"]
    for page in pages:
        page.reset_dimensions()  # Some programs record too small a size, which would cut rows off.
    return pages


def _rows(page: Any, formulas: Any, xml: bytes, name: str) -> Iterator[Row]:
    """Yield the rows that hold anything. A cell merged downwards fills each row it spans."""
    from openpyxl.cell.read_only import EMPTY_CELL

    merged = {(int(top), _position(at)): int(end) for at, top, end in _MERGED.findall(xml)}
    spans: dict[int, tuple[int, Any]] = {}
    written = None if formulas is None else formulas.iter_rows()
    n_cells = n_characters = 0
    for number, row in enumerate(page.iter_rows(), start=1):
        if number > _LAST_ROW:
            raise ValueError(f"a sheet cannot have over {_LAST_ROW:,} rows")
        n_cells += len(row)
        _check_cells(name, n_cells)
        cells = ["" if cell is EMPTY_CELL else _value(cell) for cell in row]
        for i, cell in enumerate(() if written is None else next(written)):
            if cell.data_type == "f" and row[i].value is None and row[i].data_type == "n":
                cells[i] = _UNCOMPUTED
        while cells and cells[-1] == "":
            cells.pop()
        if not cells:
            continue
        spans = {i: span for i, span in spans.items() if span[0] >= number}
        for i, (_, value) in spans.items():
            cells += [""] * (i + 1 - len(cells))
            cells[i] = value
        if merged:
            spans |= {
                i: (merged[number, i], c) for i, c in enumerate(cells) if (number, i) in merged
            }
        n_characters += sum(len(cell) for cell in cells if cell and isinstance(cell, str))
        check_unpacked(name, n_characters)
        yield number, cells


def _check_cells(name: str, n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(
            f"{name} spans more than the limit of {MAX_CELLS:,} cells. Delete the columns to the "
            "right of the table, or save it as CSV."
        )


def _position(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1


def _value(cell: Any) -> Any:
    """Return a cell's value, as text where its format adds a percent sign or leading zeros."""
    value = cell.value
    if value is None or isinstance(value, str):
        if cell.data_type == "e" and value != "#N/A":
            return Unreadable(f"the cell holds the error {value}. Correct it, or leave it empty.")
        return (value or "").strip()
    if cell.data_type == "n" and (style := cell.number_format or "General") != "General":
        if "%" in _LITERAL.sub("", style):
            return f"{Decimal(repr(value)).scaleb(2):f}%"
        if isinstance(value, int) and re.fullmatch("00+", style):
            return str(value).zfill(len(style))
    return value
