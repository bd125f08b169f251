"""From a file or a data frame to a table with the standard columns."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.base.delimited import MAX_TITLE_ROWS, NumberedRow, check_unpacked, find_table
from cortally.base.errors import InputError, describe
from cortally.base.text import decode, read_bytes
from cortally.scores import table as score_table
from cortally.scores.files.cells import (
    SEVERAL,
    milliseconds,
    read_flags,
    read_quantities,
    read_texts,
    text_of,
)
from cortally.scores.files.exports import failed_seeds, read_export
from cortally.scores.files.layouts import arrange
from cortally.scores.files.own_runs import has_own_runs, read_own_runs
from cortally.scores.files.sheet import (
    FILE_ROW,
    FLAGS,
    MAX_BYTES,
    NUMBERS,
    STANDARD,
    Headings,
    Sheet,
    check_length,
    from_rows,
    is_remark,
    key,
)
from cortally.scores.files.workbook import read_workbook
from cortally.scores.params import ParamValues, check_params, fit_for_names
from cortally.scores.table import spelt

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_BATCH_BYTES = 2**25
# The quote with which cortally's own CSV files keep a name from running as a formula.
_GUARD = re.compile(r"^'(?='*[=+\-@\t\n])")
_DATA_LINE = re.compile(r"^[^#\n\d]*\d.*", re.MULTILINE)


def read_table(path: str | Path, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read a long or wide score table from delimited text, xlsx or Parquet.

    Parameters
    ----------
    path : str or Path
    columns : mapping, optional
        The file's heading for a standard name, such as ``{"score": "accuracy"}``.

    Returns
    -------
    table : DataFrame
        One row per score and the standard columns that the file has. The index is the line or
        row of the file, counted from 1; the scores of one wide row share it.
    """
    headings = Headings(columns)
    try:
        return _read(_open(Path(path), headings), headings)
    except MemoryError:  # A damaged file can state any size.
        raise InputError(
            f"{path} does not fit in memory, or is damaged. Save it without the columns that are "
            "not needed, or read it on a machine with more memory."
        ) from None


def standardize(frame: pd.DataFrame, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read a data frame as :func:`read_table` reads a file, leaving it unchanged.

    Parameters
    ----------
    frame : DataFrame
        A named level of its index counts as a column.
    columns : mapping, optional
        The frame's column for a standard name, such as ``{"score": "accuracy"}``.

    Returns
    -------
    table : DataFrame
        One row per score, with a unique index: the frame's own row numbers where they serve.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame of scores, not {type(frame).__name__}.")
    headings = Headings(columns)
    name = "The data frame"
    check_length(name, len(frame))
    is_numbered = frame.index.dtype.kind in "iu" and frame.index.is_unique
    index = frame.index.rename(None) if is_numbered else pd.RangeIndex(len(frame))
    table = _read(_frame_sheet(frame, name, index, headings), headings)
    return table if table.index.is_unique else table.reset_index(drop=True)


def _open(path: Path, headings: Headings) -> Sheet:
    """The content tells the format, since files are often saved under another extension."""
    name = path.name  # Notes quote it, and a report must not hold the user's folders.
    content = read_bytes(path, max_bytes=MAX_BYTES)
    if content.startswith(_OLD_OFFICE):
        raise InputError(
            f"{name} is an old .xls workbook, or one with a password. Save it as xlsx without a "
            "password, or as CSV."
        )
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_workbook(content, name, headings)
    if content.startswith(b"PAR1"):
        frame = read_parquet(content, name)
        return _frame_sheet(frame, name, pd.RangeIndex(1, len(frame) + 1, name=FILE_ROW), headings)
    try:
        return read_plain_text(content, name, headings)
    except InputError as error:
        if content and path.suffix.lower() in (".xlsx", ".xls", ".parquet"):
            raise InputError(
                f"{name} is damaged or not a {path.suffix} file. Save the table again as xlsx, "
                f"Parquet or CSV. Read as text: {error}"
            ) from error
        raise


def read_plain_text(content: bytes, name: str, headings: Headings) -> Sheet:
    """Return the rows below the header, numbered by line."""
    text = decode(content, name)
    if not text.strip():
        raise InputError(f"{name} is empty. Save the score table in it.")
    if text.count("\n") > score_table.MAX_ROWS + MAX_TITLE_ROWS and '"' not in text:
        # Without quotes each line is a row, so the rows can be counted without parsing them.
        n_rows = sum(1 for _ in _DATA_LINE.finditer(text)) - MAX_TITLE_ROWS
        check_length(name, max(n_rows, 1))

    def skip(row: NumberedRow) -> bool:
        line, cells = row
        return cells[0][:1] in "#-:`" and is_remark(f"{name}, line {line}", cells)

    text_table = find_table(text, name, headings.fit, skip)
    if text_table is None:
        raise InputError(
            f"{name} has no header in its first {MAX_TITLE_ROWS} rows. Start it with a line such "
            "as 'model,dataset,score', with commas, semicolons or tabs between the cells."
        )
    header, rows = text_table.header, text_table.rows
    if "'" in text:
        header = _unguarded(header)
        rows = ((line, _unguarded(cells)) for line, cells in rows)
    return from_rows(name, header, rows, word="line", separator=text_table.separator)


def _unguarded(cells: list[str]) -> list[str]:
    return [_GUARD.sub("", cell) if cell.startswith("'") else cell for cell in cells]


def read_parquet(content: bytes, name: str) -> pd.DataFrame:
    """Return the file's table. Columns of lists or records hold no scores, and are not read."""
    import pyarrow.parquet  # type: ignore[import-untyped, unused-ignore]

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        nested = [field.name for field in file.schema_arrow if pyarrow.types.is_nested(field.type)]
        flat = [column for column in dict.fromkeys(file.schema_arrow.names) if column not in nested]
        numbers = {
            field.name for field in file.schema_arrow if pyarrow.types.is_primitive(field.type)
        }
        _check_parquet_size(file, [column for column in flat if column not in numbers], name)
        table = file.read(flat, use_threads=False)
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
        return frame.assign(**dict.fromkeys(nested, SEVERAL))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Damage shows in Arrow, in Thrift or in pandas' own metadata.
        raise InputError(
            f"{name} is damaged or not a Parquet file ({describe(error)}). Write it again, or "
            "save the table as CSV."
        ) from error


def _check_parquet_size(file: Any, text_columns: list[str], name: str) -> None:
    """The footer counts a repeated text only once, so the texts are also measured in batches."""
    # Asking the footer about a single column chunk aborts the process if that one is damaged.
    groups = [file.metadata.row_group(i) for i in range(file.metadata.num_row_groups)]
    n_rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
    check_length(name, n_rows)
    n_cells, sizes = n_rows * file.metadata.num_columns, [group.total_byte_size for group in groups]
    check_unpacked(name, n_cells=n_cells, n_bytes=sum(sizes))
    batch_size = max(1, _BATCH_BYTES // max([1, *sizes]))  # No row is larger than its group.
    n_bytes = 0
    for batch in file.iter_batches(batch_size, columns=text_columns, use_threads=False):
        n_bytes += batch.get_total_buffer_size()
        check_unpacked(name, n_bytes=n_bytes)


def _frame_sheet(frame: pd.DataFrame, name: str, index: pd.Index, headings: Headings) -> Sheet:
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has several levels of column names. Flatten them to one.")
    header = [text_of(heading) for heading in frame.columns]
    cells = frame.set_axis(header, axis="columns").set_axis(index, axis="index")
    for level, label in enumerate(map(text_of, frame.index.names)):
        if label and headings.knows(label) and key(label) not in map(key, header):
            values = frame.index.get_level_values(level)
            cells = pd.concat([cells, pd.Series(values, index, name=label)], axis="columns")
    return Sheet(name, cells)


def _read(sheet: Sheet, headings: Headings) -> pd.DataFrame:
    if has_own_runs(sheet):
        return read_own_runs(sheet, headings)
    export = read_export(sheet, headings)
    long = arrange(export.sheet, export.headings)
    if "start_time" in long.cells:
        long.cells["start_time"] = milliseconds(long.cells["start_time"])
    # Each score of a wide table repeats its heading.
    texts = chain(*(values for values in long.cells.values() if values.dtype == object))
    check_unpacked(sheet.name, n_bytes=sum(len(text) for text in texts if isinstance(text, str)))
    numeric = {name: values for name, values in long.cells.items() if name in NUMBERS}
    read: dict[str, Any] = dict(read_quantities(numeric, long.places, sheet.separator))
    for name, values in long.cells.items():
        if name in FLAGS:
            read[name] = read_flags(values, long.places[name])
        elif name not in NUMBERS:
            read[name] = pd.Series(read_texts(values, long.places[name]), dtype=object)
    table = pd.DataFrame({name: read[name] for name in STANDARD if name in read})
    if "condition" in table:
        table["condition"] = table["condition"].map(spelt, na_action="ignore")
    if export.params is not None:
        model = export.headings.explicit["model"]
        check_params(table, export.params, partial(_remedy_for_params, model))
    failed = failed_seeds(table, export)
    if failed.notna().any():
        table["failed_seeds"] = failed
    return table.set_axis(long.index, axis="index")


def _remedy_for_params(model: str, values: ParamValues) -> str:
    both = f"{model},{fit_for_names(values)[0]}"
    return (
        f"If they are different models, name each by both columns: `model={both!r}`. If that "
        "column tells the data apart, give it as `dataset`, `subject` or `fold`. If it changes no "
        "score, delete that column of the export."
    )
