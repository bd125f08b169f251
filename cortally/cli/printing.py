"""Results on standard output."""

import json
import sys
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING

from cortally.base.keywords import for_terminal
from cortally.base.names import printable

if TYPE_CHECKING:
    import pandas as pd

    from cortally.benchmark import Judgement


def chatter_to_stderr() -> AbstractContextManager[object]:
    """Keep what readers and models print out of the results."""
    return redirect_stdout(sys.stderr)


def print_table(table: "pd.DataFrame", format: str) -> None:
    """Print aligned columns, or CSV or JSON at full precision."""
    from rich.cells import cell_len

    from cortally.report.tables import numeric_columns, text_rows, to_csv, to_records

    if format == "csv":
        print(to_csv(table), end="")
    elif format == "json":
        print(json.dumps(to_records(table), indent=2))
    else:
        rows = [[printable(cell) for cell in row] for row in text_rows(table)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        numeric = numeric_columns(table)
        for row in rows:
            cells = []
            for cell, width, is_number in zip(row, widths, numeric, strict=True):
                gap = " " * (width - cell_len(cell))
                cells.append(gap + cell if is_number else cell + gap)
            print("  ".join(cells).rstrip())


def fact_lines(facts: dict[str, str], width: int) -> list[str]:
    """Put each fact's name in a column of this width, beside the first line of its text."""
    return [
        f"  {'' if number else name:<{width}}{line}"
        for name, text in facts.items()
        for number, line in enumerate(text.split("\n"))
    ]


def print_lines(lines: list[str]) -> None:
    """Print lines that may hold users' names."""
    print(*(printable(for_terminal(line)) for line in lines), sep="\n")


def print_judgement(judgement: "Judgement", format: str) -> None:
    """Print the leaderboard and what belongs beside it."""
    from cortally.report.leaderboard import short_leaderboard

    board = judgement.leaderboard
    verdicts = judgement.verdict if "modality" in board else [" ".join(judgement.verdict)]
    lines = [*verdicts, *judgement.answers, *(f"Note: {note}" for note in judgement.notes), ""]
    lines += places(judgement)
    print_table(short_leaderboard(board) if format == "table" else board, format)
    print_beside(lines, format)


def places(judgement: "Judgement") -> list[str]:
    """Say where a benchmark was put."""
    labelled = {
        "Report": judgement.report and judgement.report.absolute(),
        "Benchmark run": judgement.run_url,
        "Open the MLflow UI with": judgement.ui_command,
    }
    return [f"{name}: {place}" for name, place in labelled.items() if place]


def print_beside(lines: list[str], format: str) -> None:
    """Print what follows a table. Under CSV or JSON it goes to stderr."""
    with redirect_stdout(sys.stdout if format == "table" else sys.stderr):
        print_lines(["", *lines])
