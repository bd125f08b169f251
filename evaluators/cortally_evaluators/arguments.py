"""What an ``evaluate`` call asks for: its ``data`` and its ``evaluator_config``."""

from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analyses.options import COLUMNS, ReportOptions, TableOptions
from cortally.analyses.origin import Origin, model_names
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import unknown
from cortally.loading import load_runs, prepare_table
from cortally.report.evaluation import PREPARED, Evaluation
from cortally.report.files import check_folder
from cortally.scores.files import standardize
from cortally.scores.table import COLUMNS as TABLE_COLUMNS
from cortally.tracking.registry import resolving_once
from cortally.tracking.schema import NUMBER_METRICS, TEXT_TAGS

_QUERY = ("experiment", "filter", "metric", "split", "history", "ignore")

_OF_RUNS = [*TEXT_TAGS, *NUMBER_METRICS, "missing_because"]


@resolving_once()
def read_arguments(frame: Any, config: dict[str, Any]) -> Evaluation:
    """Take ``frame`` as a query for runs if it has only those columns, else as a score table."""
    if isinstance(config.get(PREPARED), Evaluation):
        return config[PREPARED]
    known = {"output", *_QUERY, *COLUMNS, *TableOptions.model_fields}
    known |= set(ReportOptions.model_fields)
    strange = [key for key in config if key not in known]
    if strange:
        raise InputError(f"In evaluator_config: {unknown('key', str(strange[0]), known)}")

    def part(names: Any) -> dict[str, Any]:
        return {key: value for key, value in config.items() if key in names}

    options = ReportOptions.of(part(ReportOptions.model_fields))
    reading = part(TableOptions.model_fields)
    output = Path(config["output"]) if config.get("output") else None
    if output:
        check_folder(output)
    if isinstance(frame, pd.DataFrame) and frame.shape[1] > 1 and not set(frame) <= set(_QUERY):
        given = part(set(_QUERY) - set(COLUMNS))
        if given:
            raise InputError(
                f"{next(iter(given))!r} selects runs, and data is a score table. Drop one."
            )
        with collect_notes() as notes:
            table = _read(frame, part(COLUMNS))
        scores = prepare_table(table, TableOptions.of(reading), tuple(notes))
        return _evaluation(scores, Origin(), options, output)
    fields = part(set(COLUMNS) - set(_QUERY))
    benchmark = load_runs(**_query(frame, part(_QUERY)), **fields, **reading)
    return _evaluation(benchmark._data, benchmark._origin, options, output)


def _evaluation(
    scores: Scores, origin: Origin, options: ReportOptions, output: Path | None
) -> Evaluation:
    return Evaluation(scores, origin, model_names(scores, origin).in_options(options), output)


def _read(frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Read it as ``load_df`` does. A benchmark's own table keeps what only runs can state."""
    frame = frame.reset_index(drop=True) if frame.index.names == [None] else frame
    table = standardize(frame, columns)
    if (
        set(TABLE_COLUMNS) <= set(frame)
        and frame.index.names == [None]
        and "logged_by" not in table
    ):
        return table.join(frame[frame.columns.intersection(_OF_RUNS).difference(table.columns)])
    return table


def _query(frame: Any, configured: dict[str, Any]) -> dict[str, Any]:
    if isinstance(frame, pd.DataFrame) and len(frame) <= 1 and set(frame) <= set(_QUERY):
        query = configured | (frame.iloc[0].dropna().to_dict() if len(frame) else {})
        if query.get("experiment"):
            return query
    raise InputError(
        "data must be a score table, or one row that names the runs: "
        "pd.DataFrame({'experiment': ['cortally']}), with 'filter' and 'metric' if wanted."
    )
