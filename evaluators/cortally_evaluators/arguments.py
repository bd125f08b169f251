"""What an ``evaluate`` call asks for: its ``data`` and its ``evaluator_config``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analyses.options import ReportOptions, TableOptions
from cortally.analyses.origin import Origin
from cortally.analyses.preparation import prepare
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import unknown
from cortally.loading import COLUMN_OPTIONS, load_runs, prepare_table
from cortally.report.files import check_folder
from cortally.scores.files import standardize
from cortally.scores.table import COLUMNS
from cortally.tracking.schema import NUMBER_METRICS, TEXT_TAGS

_QUERY = ("experiment", "filter", "metric", "split", "history", "ignore")
_OWN = ("output", "origin", "notes")
_OF_RUNS = [*TEXT_TAGS, *NUMBER_METRICS, "missing_because"]


@dataclass(frozen=True)
class Evaluation:
    """The scores to judge, how, and where else to write the files."""

    data: Scores
    origin: Origin
    options: ReportOptions
    output: Path | None


def read_arguments(frame: Any, config: dict[str, Any]) -> Evaluation:
    """Take ``frame`` as a query for runs if it has only those columns, else as a score table."""
    known = {*_QUERY, *_OWN, *COLUMN_OPTIONS, *TableOptions.model_fields}
    known |= set(ReportOptions.model_fields)
    if strange := [key for key in config if key not in known]:
        raise InputError(f"In evaluator_config: {unknown('key', str(strange[0]), known)}")

    def part(names: Any) -> dict[str, Any]:
        return {key: value for key, value in config.items() if key in names}

    options, reading = (
        ReportOptions.of(part(ReportOptions.model_fields)),
        part(TableOptions.model_fields),
    )
    output = Path(config["output"]) if config.get("output") else None
    if output:
        check_folder(output)
    if "origin" in config:  # cortally hands over a table that it has read already.
        data = prepare(frame, TableOptions.of(reading), tuple(config.get("notes", ())))
        return Evaluation(data, Origin(**config["origin"]), options, output)
    if isinstance(frame, pd.DataFrame) and frame.shape[1] > 1 and not set(frame) <= set(_QUERY):
        if given := part(set(_QUERY) - set(COLUMN_OPTIONS)):
            raise InputError(
                f"{next(iter(given))!r} selects runs, and data is a score table. Drop one."
            )
        with collect_notes() as notes:
            table = _read(frame, part(COLUMN_OPTIONS))
        data = prepare_table(table, TableOptions.of(reading), (*config.get("notes", ()), *notes))
        return Evaluation(data, Origin(), options, output)
    fields = part(set(COLUMN_OPTIONS) - set(_QUERY))
    benchmark = load_runs(**_query(frame, part(_QUERY)), **fields, **reading)
    return Evaluation(benchmark._data, benchmark._origin, options, output)


def _read(frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Read it as ``load_df`` does. A benchmark's own table keeps what only runs can state."""
    frame = frame.reset_index(drop=True) if frame.index.names == [None] else frame
    table = standardize(frame, columns)
    if set(COLUMNS) <= set(frame) and frame.index.names == [None] and "logged_by" not in table:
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
