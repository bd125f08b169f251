"""What an ``evaluate`` call asks for: its ``data`` and its ``evaluator_config``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analysis.loading import load_runs
from cortally.analysis.options import ReportOptions, TableOptions
from cortally.analysis.origin import Origin
from cortally.analysis.outputs import check_folder
from cortally.analysis.prepared import prepare
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.phrases import unknown
from cortally.scores.files import standardize

_QUERY = ("experiment", "filter", "metric", "split", "history")
_OWN = ("output", "origin", "notes")


@dataclass(frozen=True)
class Request:
    """The scores to judge, how, and where else to write the files."""

    data: Scores
    origin: Origin
    options: ReportOptions
    output: Path | None


def read_request(frame: Any, config: dict[str, Any]) -> Request:
    """Take ``frame`` as a score table if it has scores, and else as a query for runs."""
    known = [*_QUERY, *_OWN, *TableOptions.model_fields, *ReportOptions.model_fields]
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
    if isinstance(frame, pd.DataFrame) and "score" in frame:
        if given := part(_QUERY):
            raise InputError(
                f"{next(iter(given))!r} selects runs, and data is a score table. Drop one."
            )
        with collect_notes() as notes:
            if "origin" not in config and _is_export(frame):
                frame = standardize(frame)
        data = prepare(frame, TableOptions.of(reading), (*config.get("notes", ()), *notes))
        return Request(data, Origin(**config.get("origin", {})), options, output)
    benchmark = load_runs(**_query(frame, part(_QUERY)), **reading)
    return Request(benchmark._data, benchmark._origin, options, output)


def _is_export(frame: pd.DataFrame) -> bool:
    """Another tool's table needs the reader. One of cortally's has columns that it would drop."""
    headings = {str(heading).casefold() for heading in frame}
    return "model" not in frame or not headings.isdisjoint(["status", "state"])


def _query(frame: Any, configured: dict[str, Any]) -> dict[str, Any]:
    if isinstance(frame, pd.DataFrame) and len(frame) <= 1 and set(frame) <= set(_QUERY):
        query = configured | (frame.iloc[0].dropna().to_dict() if len(frame) else {})
        if query.get("experiment"):
            return query
    raise InputError(
        "data must be a score table with a 'score' column, or one row that names the runs: "
        "pd.DataFrame({'experiment': ['cortally']}), with 'filter' and 'metric' if wanted."
    )
