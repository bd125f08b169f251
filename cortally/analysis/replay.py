"""Remakes a benchmark from the ``inputs.json`` of an earlier one."""

import json
import math
import tempfile
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    create_model,
)

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.options import ReportOptions, TableOptions
from cortally.analysis.origin import Origin
from cortally.analysis.outputs import INPUTS
from cortally.analysis.prepared import prepare, ranked_models
from cortally.analysis.scores import Scores
from cortally.base.errors import IncompleteBenchmarkError, InputError, MixedProtocolsError
from cortally.base.text import read_text
from cortally.metrics.leave_out import FEWEST_UNITS
from cortally.scores.files.sheet import FLAGS, NUMBERS, TEXTS
from cortally.scores.published import OtherEditionError, is_published
from cortally.scores.scales import directions_of_old_reports
from cortally.scores.table import tidy
from cortally.scores.unit_errors import Sample
from cortally.tracking.schema import NUMBER_METRICS, SCHEMA_VERSION, TEXT_TAGS

MAX_BYTES = 2**30

_Number = Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)] | StrictFloat
_COLUMNS: dict[str, Any] = (
    dict.fromkeys((*NUMBERS, *NUMBER_METRICS), (list[_Number | None], []))
    | dict.fromkeys((*TEXTS, *TEXT_TAGS), (list[str | None], []))
    | dict.fromkeys(FLAGS, (list[bool | None], []))
)
_Columns = create_model(
    "_Columns", __config__=ConfigDict(extra="allow", coerce_numbers_to_str=True), **_COLUMNS
)


class _Jackknife(BaseModel):
    values: Annotated[dict[str, Annotated[list[float], Field(min_length=2)]], Field(min_length=1)]
    count: int
    vote: float

    def as_sample(self, key: str) -> Sample:
        """Release 0.1.0 kept pseudo-values, without their subjects' names or sizes."""
        n = len(next(iter(self.values.values())))
        return Sample(
            kind="subjects",
            shares={f"{key}/{place}": 1 / n for place in range(n)},
            values={m: [x / math.sqrt(n * (n - 1)) for x in xs] for m, xs in self.values.items()},
            seed_noise={},
            count=self.count,
            df=n - 1,
            doubt=math.sqrt(2) * self.vote / self.count,
        )


class _Inputs(BaseModel):
    cortally: str
    experiment: str | None
    filter: str | None
    run_url: str | None
    options: dict[str, Any]
    notes: tuple[str, ...]
    runs: Annotated[list[dict[str, Any]], Field(min_length=1)]
    samples: dict[str, list[Sample]] = {}
    subjects: dict[str, _Jackknife | str] = {}


def read_inputs(path: Path, name: str | None = None) -> tuple[Benchmark, ReportOptions]:
    """Return the benchmark and options that the file records. No run is read."""
    name = name or str(path)
    content = _of_known_schema(read_text(path, max_bytes=MAX_BYTES), name)
    try:
        stored = _Inputs.model_validate(content)
        table = _table(stored.runs)
        for key, old in stored.subjects.items():
            if isinstance(old, _Jackknife) and old.count >= FEWEST_UNITS:
                stored.samples[key] = [old.as_sample(key)]
    except ValueError as error:
        place = error.errors()[0]["loc"][:1] if isinstance(error, ValidationError) else ()
        raise InputError(
            f"{name} is damaged, at {(*place, 'runs')[0]!r}. Give the file as cortally wrote it."
        ) from error
    options = stored.options
    report = {key: options.pop(key) for key in ReportOptions.model_fields if key in options}
    samples = stored.model_dump(include={"samples"})["samples"]
    origin = Origin(None, stored.experiment, stored.filter, stored.run_url, samples, str(path))
    try:
        if stored.cortally == "0.1.0":
            data = _as_first_release(table, TableOptions.of(options), stored.notes)
        else:
            data = prepare(table, TableOptions.of(options), stored.notes)
        return Benchmark._of(data, origin), ReportOptions.of(report)
    except InputError as error:
        raise InputError(
            f"{name} cannot be replayed. It was changed, or needs a newer cortally: {error}"
        ) from error


def read_benchmark(source: str, tracking_uri: str | None) -> tuple[Benchmark, ReportOptions]:
    """Do the same for a benchmark run's ID, for that file, or for a report's folder."""
    if source.endswith(".json") or Path(source).is_dir():
        return read_inputs(Path(source) / INPUTS if Path(source).is_dir() else Path(source))
    from cortally.tracking.artifacts import download

    with tempfile.TemporaryDirectory() as folder:
        remedy = "Give the ID of a finished benchmark run"
        path = download(source, INPUTS, Path(folder), tracking_uri, remedy)
        return read_inputs(path, f"The {INPUTS} of the run {source}")


def _as_first_release(table: pd.DataFrame, options: TableOptions, notes: tuple[str, ...]) -> Scores:
    """It assumed directions, and ranked models that are not comparable. A replay has no flags."""
    directions = directions_of_old_reports(tidy(table)) | options.metric_direction
    options = options.model_copy(update={"metric_direction": directions})
    try:
        return prepare(table, options, notes)
    except OtherEditionError:
        published = set(table.loc[is_published(table), "model"])
        ranked = ranked_models(table, options) or table["model"].unique()
        local = tuple(model for model in ranked if model not in published)
        return prepare(table, options.model_copy(update={"models": local}), notes)
    except (MixedProtocolsError, IncompleteBenchmarkError):
        return prepare(table, options.model_copy(update={"missing": "drop-models"}), notes)


def _of_known_schema(text: str, name: str) -> Any:
    """Only the number is looked at, since a newer schema may have moved all else."""
    try:
        content = json.loads(text)
        is_newer = content["schema"] > SCHEMA_VERSION
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name} is not the {INPUTS} of a benchmark. Give that, or a run's ID."
        ) from error
    if is_newer:
        raise InputError(
            f"{name} has schema {content['schema']}, and this cortally reads up to "
            f"{SCHEMA_VERSION}. Update cortally."
        )
    return content


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if any(row.keys() != rows[0].keys() for row in rows):
        raise ValueError("the rows have different columns")
    columns = _Columns.model_validate({name: [row[name] for row in rows] for name in rows[0]})
    checked = dict(columns)
    return pd.DataFrame({name: checked[name] for name in rows[0]})
