"""The IBL scorer's tables, for a terminal."""

import math
from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cortally.base.names import printable

GAP = "--"
_UNLIMITED = 100_000


def estimate_text(estimate: tuple[float, float | None, int] | None, digits: int = 3) -> str:
    """Return ``0.835 ± 0.036``."""
    if estimate is None or math.isnan(estimate[0]):
        return GAP
    mean, sem, _ = estimate
    return f"{mean:.{digits}f} ± " + (GAP if sem is None else f"{sem:.{digits}f}")


def print_grid(
    title: str,
    names: Sequence[str],
    columns: Sequence[str],
    rows: Mapping[tuple[str, ...], Sequence[str]],
    console: Console | None,
) -> None:
    """Print rows, which are keyed by their cells under ``names``. Nothing is read as markup.

    Columns that do not fit the console go on in a further table, so that no number is cut.
    """
    if console is None:
        console = Console() if Console().is_terminal else Console(width=_UNLIMITED)
    lines = [["\n".join(map(printable, text.split("\n"))) for text in (*names, *columns)]]
    lines += [[printable(text) for text in (*key, *cells)] for key, cells in rows.items()]
    widths = [
        3 + max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*lines, strict=True)
    ]
    fixed = list(range(len(names)))
    parts = [list(fixed)]
    for j in range(len(names), len(widths)):
        if parts[-1] != fixed and 1 + sum(widths[i] for i in [*parts[-1], j]) > console.width:
            parts.append(list(fixed))
        parts[-1].append(j)
    for part in parts:
        heading = printable(title) + " (continued)" * (part is not parts[0])
        table = Table(title=Text(heading, style="table.title"))
        for j in part:
            table.add_column(
                Text(lines[0][j]),
                style="magenta" if j in fixed else "green",
                justify="left" if j in fixed else "right",
                overflow="fold",
            )
        for line in lines[1:]:
            table.add_row(*(Text(line[j]) for j in part))
        console.print(table)
