"""Fills the report's page with a benchmark's results."""

from collections.abc import Mapping

import pandas as pd

from cortally.analysis.origin import Origin
from cortally.analysis.results import scoped
from cortally.analysis.scores import Scores
from cortally.analysis.summary import Summary
from cortally.report.page import Cell, Page, Section
from cortally.report.tables import cell_text
from cortally.scores.grid import cell_spreads

_MAX_LINKS = 10
_SHOWN = [
    "modality",
    "model",
    "mean_normalized",
    "mean_normalized_low",
    "mean_normalized_high",
    "seed_sd",
    "tier",
    "p_first",
    "mean_score",
    "mean_rank",
    "partial",
    "n_runs",
    "reference",
    "tuning_trials",
    "train_fraction",
    "n_overlap",
    "source",
    "settings",
]
_MEANINGS = {
    "mean_normalized": "Models are ordered by mean_normalized, their mean normalised score.",
    "mean_normalized_low": "Its interval, the tiers and p_first, the probability of being first, "
    "all come from the same errors. Only the tiers are corrected for the number of models.",
    "seed_sd": "seed_sd is the standard deviation of that score over seeds.",
    "mean_score": "mean_score is the mean raw score.",
    "partial": "A partial model's figures are of only some datasets.",
    "reference": "mean_rank is among the references: 0.5 is ahead of all.",
    "tuning_trials": "tuning_trials is the most trials that tuned a model on one task.",
}


def short_leaderboard(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Return the main columns that hold anything. The seeds' spread stands in for an interval."""
    shown = leaderboard.filter(_SHOWN).dropna(axis="columns", how="all")
    return shown.drop(columns="seed_sd", errors="ignore") if "tier" in shown else shown


def make_overview(origin: Origin, summary: Summary) -> Page:
    """Lay out what comes before the pages of several modalities."""
    text = "Each modality has its own ranks and scale, so compare rows only within one."
    board = Section("Leaderboards", text, table=short_leaderboard(summary.leaderboard))
    return Page(_title(origin), summary.verdict, summary.notes, board, [], [], {}, "")


def make_page(
    data: Scores, origin: Origin, summary: Summary, pngs: Mapping[str, bytes], more: list[Section]
) -> Page:
    """Lay out the verdict and its methods, the leaderboard, each analysis and the raw scores."""
    models, board = list(summary.leaderboard["model"]), short_leaderboard(summary.leaderboard)
    return Page(
        title=scoped(_title(origin), data.scope),
        verdict=[" ".join(summary.verdict), *summary.answers],
        notes=summary.notes,
        leaderboard=Section(
            "Leaderboard",
            " ".join(words for column, words in _MEANINGS.items() if column in board),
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
        scores=_scores(data, origin, models),
        method=summary.methods,
    )


def _title(origin: Origin) -> str:
    return "Benchmark" + (f" of {origin.experiment}" if origin.experiment else "")


def _scores(data: Scores, origin: Origin, models: list[str]) -> dict[str, list[Cell]]:
    grid, rows = data.grid, data.rows()
    n_folds = rows.groupby("label")["fold"].nunique() if "fold" in rows else pd.Series()
    folded = set(n_folds.index[n_folds > 1])
    links: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for row in rows[rows["run_id"].notna()].itertuples() if origin.run_url else ():
        own = links.setdefault((row.model, row.label), [])
        if len(own) < _MAX_LINKS:
            name = (cell_text(row.seed) or "run") + (f"/{row.fold}" if row.label in folded else "")
            own.append((name, origin.url_of(row.run_id)))
    spreads, _ = cell_spreads(grid, rows)
    overlaps = rows[rows["overlap"].eq(True)] if "overlap" in rows else rows[:0]
    seen = set(zip(overlaps["model"], overlaps["label"], strict=True))

    def cell(model: str, column: int) -> Cell:
        at = grid.models.index(model), column
        mean, spread = cell_text(grid.cells[at]), spreads[at]
        if spread < 1e-12 * abs(grid.cells[at]):
            spread = 0.0
        text = f"{mean} ± {cell_text(spread)}" if cell_text(spread) else mean
        text += " †" * ((model, grid.datasets[column].label) in seen)
        return Cell(text or "–", links.get((model, grid.datasets[column].label), []))

    return {
        f"{dataset.label} ({dataset.metric})": [cell(model, column) for model in models]
        for column, dataset in enumerate(grid.datasets)
    }
