"""Finds the score table in CSV, TSV and the like."""

import re

from cortally.base.delimited import MAX_TITLE_ROWS, Row, find_table
from cortally.base.errors import InputError
from cortally.base.text import decode
from cortally.scores import table
from cortally.scores.files.headers import Headings
from cortally.scores.files.sheet import Sheet, check_length, from_rows, is_remark

# The quote with which cortally's own CSV files keep a name from running as a formula.
_GUARD = re.compile(r"^'(?='*[=+\-@\t\n])")
_DATA_LINE = re.compile(r"^[^#\n\d]*\d.*", re.MULTILINE)


def read_plain_text(content: bytes, name: str, headings: Headings) -> Sheet:
    """Return the rows below the header, numbered by line."""
    text = decode(content, name)
    if not text.strip():
        raise InputError(f"{name} is empty. Save the score table in it.")
    if text.count("\n") > table.MAX_ROWS + MAX_TITLE_ROWS and '"' not in text:
        # Without quotes each line is a row, so the rows can be counted without parsing them.
        n_rows = sum(1 for _ in _DATA_LINE.finditer(text)) - MAX_TITLE_ROWS
        check_length(name, max(n_rows, 1))

    def skip(row: Row) -> bool:
        line, cells = row
        return cells[0][:1] in "#-:`" and is_remark(f"{name}, line {line}", cells)

    found = find_table(text, name, headings.fit, skip)
    if found is None:
        raise InputError(
            f"{name} has no header in its first {MAX_TITLE_ROWS} rows. Start it with a line such "
            "as 'model,dataset,score', with commas, semicolons or tabs between the cells."
        )
    header, rows = found.header, found.rows
    if "'" in text:
        header = _unguarded(header)
        rows = ((line, _unguarded(cells)) for line, cells in rows)
    return from_rows(name, header, rows, word="line", separator=found.separator)


def _unguarded(cells: list[str]) -> list[str]:
    return [_GUARD.sub("", cell) if cell.startswith("'") else cell for cell in cells]
