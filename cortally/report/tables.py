"""Tables as text. Whatever a name holds, it stays text in each format."""

import html
import math
import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = r"[0-9.]+(e[-+][0-9]+)?"
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line's end, LaTeX would read a bare bracket or star as an argument.
    | {character: f"{{{character}}}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
    }
)


def to_csv(table: pd.DataFrame) -> str:
    """Return CSV at full precision. Text that a spreadsheet would run gets a leading ``'``."""
    safe = table.rename(columns=_inert)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_inert))
    return safe.to_csv(index=False, lineterminator="\n")


def to_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows as JSON can hold them: whatever is missing or infinite is None."""
    finite = table.replace([math.inf, -math.inf], math.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")


def to_markdown(table: pd.DataFrame, *, padding: str = "") -> str:
    """Return a Markdown table. ``padding`` ends each heading, for viewers that leave no gaps."""
    rule = ["--:" if numeric else "---" for numeric in numeric_columns(table)]
    header, *rows = [[markdown_text(cell) for cell in row] for row in text_rows(table)]
    overhangs = (
        max(map(len, column)) - len(column[0]) for column in zip(header, *rows, strict=True)
    )
    # A padding is about as wide as two letters.
    header = [h + padding * (1 + (n + 1) // 2) for h, n in zip(header, overhangs, strict=True)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def to_latex(table: pd.DataFrame) -> str:
    """Return a ``tabular`` for the package booktabs."""
    columns = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    header, *rows = [" & ".join(map(latex_text, row)) + r" \\" for row in text_rows(table)]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def markdown_text(text: str) -> str:
    """Escape what Markdown would read as formatting, a link or HTML."""
    special = r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])"
    escaped = re.sub(special, r"\\\g<0>", " ".join(text.split()))
    # Not every Markdown dialect takes a backslash before a tag.
    return html.escape(escaped, quote=False)


def text_rows(table: pd.DataFrame) -> list[list[str]]:
    """Return the header and the rows, with numbers rounded for reading."""
    columns = []
    for name, values in table.items():
        # Beside ordinary numbers a tiny one is just 0.000, but a tiny p-value is a finding.
        ordinary = (
            values.dtype.kind == "f" and values.abs().max() >= 0.01 and "p_value" not in str(name)
        )
        columns.append([str(name), *map(cell_text, values.round(3) if ordinary else values)])
    return [list(row) for row in zip(*columns, strict=True)]


def numeric_columns(table: pd.DataFrame) -> list[bool]:
    """Say of each column whether it holds numbers."""
    return [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]


def cell_text(value: Any) -> str:
    """Show three decimals, or three digits of a very small number, and nothing for a gap."""
    if value is None or value is pd.NA:
        return ""
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    return f"{value:.2e}" if 0 < abs(value) < 5e-4 or abs(value) >= 1e9 else f"{value + 0.0:.3f}"


def latex_text(text: str) -> str:
    """Escape what LaTeX would read as a command."""
    return " ".join(text.split()).translate(_LATEX).replace("--", "-{}-")


def _inert(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value):
        is_score = re.fullmatch(rf"-{_NUMBER}( ± {_NUMBER})?", value)
        return value if is_score else f"'{value}"
    return value
