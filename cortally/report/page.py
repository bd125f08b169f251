"""The report: one HTML file that needs nothing else, so MLflow's artifact pane can show it."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

import jinja2
import pandas as pd

from cortally.analyses.origin import Origin
from cortally.analyses.result import scoped
from cortally.analyses.scores import Scores
from cortally.report.contents import Summary
from cortally.report.leaderboard import legend, short_leaderboard
from cortally.report.tables import cell_text, numeric_columns, text_rows
from cortally.scores.grid import cell_spreads
from cortally.scores.table import flags

MAX_ROWS = 500
_MAX_LINKS = 10


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph, and a figure and a table where there are any."""

    title: str
    text: str
    png: bytes | None = None
    table: pd.DataFrame | None = None


@dataclass(frozen=True)
class ScoreCell:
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
    scores: dict[str, list[ScoreCell]]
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


def make_overview(origin: Origin, summary: Summary) -> Page:
    """Lay out what comes before the pages of several modalities."""
    text = "Each modality has its own ranks and scale, so compare rows only within one."
    board = Section("Leaderboards", text, table=short_leaderboard(summary.leaderboard))
    return Page(
        _title(origin), [*summary.verdict, *summary.answers], summary.notes, board, [], [], {}, ""
    )


def make_page(
    scores: Scores, origin: Origin, summary: Summary, pngs: Mapping[str, bytes], more: list[Section]
) -> Page:
    """Lay out the verdict and its methods, the leaderboard, each analysis and the raw scores."""
    models, board = list(summary.leaderboard["model"]), short_leaderboard(summary.leaderboard)
    return Page(
        title=scoped(_title(origin), scores.scope),
        verdict=[" ".join(summary.verdict), *summary.answers],
        notes=summary.notes,
        leaderboard=Section(
            "Leaderboard",
            legend(summary.leaderboard),
            table=board,
        ),
        sections=[
            Section(
                result.title,
                result.method,
                pngs.get(f"stats/{stem}"),
                getattr(result, "verdicts", result.table),
            )
            for stem, result in summary.results.items()
        ]
        + more,
        models=models,
        scores=_raw_scores(scores, origin, models),
        method=summary.methods,
    )


def _title(origin: Origin) -> str:
    return "Benchmark" + (f" of {origin.experiment}" if origin.experiment else "")


def _raw_scores(scores: Scores, origin: Origin, models: list[str]) -> dict[str, list[ScoreCell]]:
    grid, rows = scores.grid, scores.rows()
    n_folds = rows.groupby("label")["fold"].nunique() if "fold" in rows else pd.Series()
    folded = set(n_folds.index[n_folds > 1])
    links: dict[tuple[str, str], list[tuple[str, str]]] = {}
    linked = rows[rows["run_id"].notna()] if origin.run_url else rows[:0]
    for row in linked.itertuples():
        of_cell = links.setdefault((row.model, row.label), [])
        if len(of_cell) < _MAX_LINKS:
            name = (cell_text(row.seed) or "run") + (f"/{row.fold}" if row.label in folded else "")
            of_cell.append((name, origin.url_of(row.run_id)))
    spreads, _ = cell_spreads(grid, rows)
    overlaps = rows[flags(rows, "overlap")]
    seen = set(zip(overlaps["model"], overlaps["label"], strict=True))

    def cell(model: str, column: int) -> ScoreCell:
        at = grid.models.index(model), column
        mean, spread = cell_text(grid.cells[at]), spreads[at]
        if spread < 1e-12 * abs(grid.cells[at]):
            spread = 0.0
        text = f"{mean} ± {cell_text(spread)}" if cell_text(spread) else mean
        if (model, grid.datasets[column].label) in seen:
            text += " †"
        return ScoreCell(text or "–", links.get((model, grid.datasets[column].label), []))

    return {
        f"{dataset.label} ({dataset.metric})": [cell(model, column) for model in models]
        for column, dataset in enumerate(grid.datasets)
    }
