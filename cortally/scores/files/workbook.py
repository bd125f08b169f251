"""Finds the score table in an xlsx workbook, which may go on over several sheets."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.delimited import MAX_TITLE_ROWS, check_unpacked
from cortally.base.errors import InputError, describe
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.metrics import metric_info
from cortally.scores.files.cells import text_of
from cortally.scores.files.sheet import (
    ALIASES,
    FILE_ROW,
    MAX_BYTES,
    Headings,
    Sheet,
    Unreadable,
    check_length,
    from_rows,
    is_remark,
    key,
    repeat_column,
)
from cortally.scores.summary_rows import is_summary
from cortally.scores.table import REPEAT_COLUMNS

_LONG = ("model", "task", "dataset", "metric", "score", *REPEAT_COLUMNS)
_LAST_ROW = 2**20
_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]+)(\d+):[A-Z]+(\d+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_UNCOMPUTED = Unreadable(
    "the formula has no saved result. Open the file in a spreadsheet program and save it again."
)


def read_workbook(content: bytes, name: str, headings: Headings) -> Sheet:
    """Return the first table and those with its header, with their formulas' saved results."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(
                    f"{name} unpacks to more than the limit of {MAX_BYTES / 2**20:g} MiB. Save "
                    "the table as CSV or Parquet."
                )
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")
                return _tables(content, archive, name, headings)
    except (InputError, ImportError, MemoryError, Warning):
        raise
    except Exception as error:  # A damaged file fails in zip, XML or openpyxl, each in its way.
        raise InputError(
            f"{name} is damaged or not an xlsx workbook ({describe(error)}). Save the table again "
            "as xlsx or CSV."
        ) from error


@dataclass(frozen=True)
class _Table:
    page: Any
    header_row: int
    header: list[str]


def _tables(content: bytes, archive: zipfile.ZipFile, name: str, headings: Headings) -> Sheet:
    candidates = []
    for page in _pages(content, results=True):
        top = [
            (number, [text_of(cell) for cell in _filled(cells, max(cells) + 1)])
            for number, cells in islice(_rows(page, None, b"", name), MAX_TITLE_ROWS)
        ]
        number, header = max(top, key=lambda row: headings.fit(row[1]), default=(0, []))
        if headings.fit(header):
            candidates.append((_Table(page, number, header), number < top[-1][0]))
    if not candidates:
        raise InputError(
            f"{name} has no visible sheet with a table. Start one with a row of headings such as "
            "model, dataset, score."
        )
    filled = [table for table, has_rows in candidates if has_rows] or [candidates[0][0]]
    tables = [table for table in filled if headings.is_header(table.header)] or filled
    tables = [table for table in tables if not is_summary(table.page.title)] or tables
    columns = _columns(tables[0].header, headings)
    alike = [table for table in tables if _columns(table.header, headings) == columns]
    unread = [
        table
        for table in filled
        if table not in alike and (headings.is_header(table.header) or is_summary(table.page.title))
    ]
    if unread:
        warn(
            f"{name}: read the sheet {listing(repr(table.page.title) for table in alike)} and left "
            f"out {listing(repr(table.page.title) for table in unread)}."
        )
    with_formulas = cache(lambda: {p.title: p for p in _pages(content, results=False)})
    sheets, n_cells = {}, 0
    for table in alike:
        xml = archive.read(table.page._worksheet_path)
        formulas = with_formulas()[table.page.title] if _FORMULA.search(xml) else None
        sheets[table.page.title] = sheet = _read_page(table, formulas, xml, name)
        n_cells += sheet.cells.size
        check_unpacked(name, n_cells=n_cells)
    return _stacked(sheets, name, headings) if len(sheets) > 1 else sheet


def _columns(header: list[str], headings: Headings) -> set[str]:
    """Return what two sheets must share. A long table's further columns may differ."""
    keys = {key(heading) for heading in header if heading}
    is_long = key(headings.explicit.get("score", "score")) in keys
    needed = {key(headings.explicit.get(name, name)) for name in _LONG}
    return keys & needed if is_long else keys


def _read_page(table: _Table, formulas: Any, xml: bytes, name: str) -> Sheet:
    rows = [row for row in _rows(table.page, formulas, xml, name) if row[0] > table.header_row]
    width = max([len(table.header), *(max(cells) + 1 for _, cells in rows)])
    check_unpacked(name, n_cells=width * len(rows))
    header = table.header + [""] * (width - len(table.header))
    padded = ((number, _filled(cells, width)) for number, cells in rows)
    body = (
        (number, cells)
        for number, cells in padded
        if cells != header and not is_remark(f"{name}, {FILE_ROW} {number}", cells)
    )
    return from_rows(name, header, body, word=FILE_ROW)


def _stacked(sheets: dict[str, Sheet], name: str, headings: Headings) -> Sheet:
    """Put the sheets below each other. Their titles fill the column that they lack."""
    spellings: dict[tuple[str, int], str] = {}
    frames = []
    for title, sheet in sheets.items():
        keys = pd.Series([key(heading) for heading in sheet.header])
        columns = list(zip(keys, keys.groupby(keys).cumcount(), strict=True))
        for column, heading in zip(columns, sheet.header, strict=True):
            spellings.setdefault(column, heading)
        index = pd.Index([f"{row} of {title!r}" for row in sheet.cells.index], name=FILE_ROW)
        order = list(spellings)
        frames.append(pd.DataFrame(sheet.cells.to_numpy(), index, list(map(order.index, columns))))
    n_rows = sum(map(len, frames))
    check_length(name, n_rows)
    check_unpacked(name, n_cells=n_rows * len(spellings))
    cells = pd.concat(frames).sort_index(axis="columns").astype(object).fillna("")
    cells = cells.set_axis(list(spellings.values()), axis="columns")
    lacking = _title_column(list(sheets), list(cells.columns), headings)
    if lacking:
        titles = np.repeat(np.array(list(sheets), object), [len(frame) for frame in frames])
        cells.insert(cells.shape[1], lacking, titles, allow_duplicates=True)
        warn(f"{name}: each sheet is read as a {lacking}: {listing(map(repr, sheets))}.")
    return Sheet(name, cells)


def _title_column(titles: list[str], header: list[str], headings: Headings) -> str | None:
    keys = set(map(key, header))
    has = {name for name in _LONG if key(headings.explicit.get(name, name)) in keys}
    repeat = repeat_column(titles)
    if repeat:
        return None if repeat in has else repeat
    if all(map(metric_info, titles)) and "metric" not in has:
        return "metric"
    has_datasets = not has.isdisjoint(["task", "dataset"])
    # Beside one column of scores, or those of seeds, nothing else could name the datasets.
    unknown = [heading for heading in header if heading and not headings.knows(heading)]
    is_long = "score" in has or (ALIASES["score"] in keys and not unknown)
    is_wide = not is_long and not any(repeat_column([heading]) for heading in unknown)
    if "model" in has:
        return None if has_datasets or is_wide else "dataset"
    if has_datasets:
        return None if is_wide else "model"
    return "dataset"


def _pages(content: bytes, *, results: bool) -> list[Any]:
    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)
    pages = [page for page in book.worksheets if page.sheet_state == "visible"]
    for page in pages:
        page.reset_dimensions()  # Some programs record too small a size, which would cut rows off.
    return pages


def _rows(page: Any, formulas: Any, xml: bytes, name: str) -> Iterator[tuple[int, dict[int, Any]]]:
    """Yield the rows that hold anything, with their values by position.

    A cell merged downwards fills each row that it spans.
    """
    from openpyxl.cell.read_only import EMPTY_CELL

    merged = {(int(top), _position(at)): int(end) for at, top, end in _MERGED.findall(xml)}
    spans: dict[int, tuple[int, Any]] = {}
    written = cycle([()]) if formulas is None else formulas.iter_rows()
    n_cells = n_bytes = 0
    for number, (row, written_row) in enumerate(zip(page.iter_rows(), written, strict=False), 1):
        if number > _LAST_ROW:
            raise ValueError(f"a sheet cannot have over {_LAST_ROW:,} rows")
        if not row:
            continue
        values = {cell.column - 1: _value(cell) for cell in row if cell is not EMPTY_CELL}
        for i, cell in enumerate(written_row):
            if cell.data_type == "f" and row[i].value is None and row[i].data_type == "n":
                values[i] = _UNCOMPUTED
        cells = {i: value for i, value in values.items() if value != ""}
        if cells and merged:
            spans = {i: (end, value) for i, (end, value) in spans.items() if end >= number}
            cells |= {i: value for i, (_, value) in spans.items()}
            tops = [i for i in range(max(cells) + 1) if (number, i) in merged]
            spans |= {i: (merged[number, i], cells.get(i, "")) for i in tops}
        n_cells += max(len(row), len(cells))
        n_bytes += sum(len(value) for value in cells.values() if isinstance(value, str))
        check_unpacked(name, n_cells=n_cells, n_bytes=n_bytes)
        if cells:
            yield number, cells


def _filled(cells: dict[int, Any], width: int) -> list[Any]:
    return [cells.get(position, "") for position in range(width)]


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
    style = cell.number_format or "General"
    if cell.data_type == "n" and style != "General":
        if "%" in _LITERAL.sub("", style):
            return f"{Decimal(repr(value)).scaleb(2):f}%"
        if isinstance(value, int) and re.fullmatch("00+", style):
            return str(value).zfill(len(style))
    return value
