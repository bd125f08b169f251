"""The report: one HTML file that needs nothing else, so MLflow's artifact pane can show it."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import jinja2
import pandas as pd

from cortally.report.tables import numeric_columns, text_rows

MAX_ROWS = 500


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, and a figure and a table where there are any."""

    title: str
    text: str
    png: bytes | None = None
    table: pd.DataFrame | None = None


@dataclass(frozen=True)
class Cell:
    """A model's mean raw score on a dataset, with the label and address of each of its runs."""

    text: str
    links: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    """One ranking's report. ``scores`` has a row for each dataset, and ``models`` across."""

    title: str
    verdict: list[str]
    notes: list[str]
    leaderboard: Section
    sections: list[Section]
    models: list[str]
    scores: dict[str, list[Cell]]
    method: str


def to_html(pages: Sequence[Page]) -> str:
    """Render the pages, one after another, as one file."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        text_rows=text_rows,
        numeric_columns=numeric_columns,
    )
    source = files(__package__).joinpath("page.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(pages=pages, max_rows=MAX_ROWS)
