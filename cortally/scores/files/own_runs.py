"""Reads an export of cortally's own runs, by the rules for the runs of a store."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import unknown
from cortally.scores.files.cells import milliseconds, text_of
from cortally.scores.files.exports import is_measured
from cortally.scores.files.sheet import Headings, Sheet, key
from cortally.tracking.schema import NUMBER_METRICS, Tag, rescoring_tags

_PREFIXES = ("tags.", "params.", "metrics.")
_TAGS = {*Tag}
# The columns that MLflow adds, as ``key`` spells them.
_ATTRIBUTES = {
    **{name: name for name in ("", "runid", "status", "starttime", "duration")},
    **{name: name for name in ("sourcetype", "sourcename")},
    "user": f"tags.{Tag.USER}",
    "name": "tags.mlflow.runName",
}


def has_own_runs(sheet: Sheet) -> bool:
    """Say whether some row has the tag that marks a run of cortally's as complete."""
    return bool(_headlines(sheet))


def read_own_runs(sheet: Sheet, headings: Headings) -> pd.DataFrame:
    """Return a row for each run that counts. Columns that the user names overrule the tags."""
    # These import MLflow, which no other table needs.
    from cortally.scores.runs import read_exported_runs
    from cortally.tracking.paging import StoredRun

    places = _places(sheet)
    explicit = dict(headings.explicit)
    metric = explicit.pop("score", "").removeprefix("metrics.") or None
    fields = {
        name: [_find(heading.strip(), places, sheet) for heading in text.split(",")]
        for name, text in explicit.items()
    }
    cells = sheet.cells.set_axis(places, axis="columns")
    cells = cells.loc[:, ~cells.columns.duplicated()].map(text_of)
    times = cells["starttime"] if "starttime" in cells else pd.Series(0, cells.index)
    starts = pd.to_numeric(milliseconds(times), errors="coerce").fillna(0)
    runs = [
        StoredRun(
            run_id=row.get("runid") or f"in row {number}",
            start_time=int(start),
            tags=_under("tags.", row),
            metrics=_numbers(_under("metrics.", row)),
            params=_under("params.", row),
            status=row.get("status", "").upper() or "FINISHED",
        )
        for number, start, row in zip(cells.index, starts, cells.to_dict("records"), strict=True)
    ]
    # MLflow lists the newest run first, and its page shows times only to the second.
    runs.reverse()
    runs.sort(key=lambda run: run.start_time)
    return read_exported_runs(runs, sheet.name, metric, fields)


def _headlines(sheet: Sheet) -> set[str]:
    """Return the keys of the metrics that the runs are ranked by."""
    columns = (i for i, h in enumerate(sheet.header) if h.removeprefix("tags.") == Tag.METRIC)
    return {text_of(cell) for position in columns for cell in sheet.column(position)} - {""}


def _places(sheet: Sheet) -> list[str]:
    """Name the columns as ``mlflow.search_runs`` does. MLflow's page gives them no prefixes."""
    header, metrics = sheet.header, {*_headlines(sheet), *NUMBER_METRICS}
    if f"tags.{Tag.METRIC}" in header:
        return [heading if heading.startswith(_PREFIXES) else key(heading) for heading in header]
    places = []
    for position, heading in enumerate(header):
        is_tag = heading in _TAGS or heading.startswith(("mlflow.", *rescoring_tags("")))
        if key(heading) in _ATTRIBUTES:
            places.append(_ATTRIBUTES[key(heading)])
        elif is_tag and heading not in header[position + 1 :]:  # Tags follow the params.
            places.append(f"tags.{heading}")
        elif heading.startswith("cortally."):
            places.append(f"params.{heading}")
        elif heading in metrics or is_measured(heading, sheet.column(position)):
            places.append(f"metrics.{heading}")
        else:
            places.append(f"params.{heading}")
    return places


def _find(heading: str, places: Collection[str], sheet: Sheet) -> str:
    named = dict(zip(sheet.header, places, strict=True))
    for place in (named.get(heading, heading), f"params.{heading}", f"tags.{heading}"):
        if place in places:
            return place
    raise InputError(f"{sheet.name}: {unknown('column', heading, filter(None, sheet.header))}")


def _under(prefix: str, row: dict[Any, str]) -> dict[str, str]:
    filled = ((name, text) for name, text in row.items() if text and name.startswith(prefix))
    return {name.removeprefix(prefix): text for name, text in filled}


def _numbers(texts: dict[str, str]) -> dict[str, float]:
    """What is no number is absent, which for a score is refused. A spreadsheet may write 0,81."""
    numbers = {}
    for name, text in texts.items():
        with suppress(ValueError):
            numbers[name] = float(text.replace(",", "."))
    return numbers
