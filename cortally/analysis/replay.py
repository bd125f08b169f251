"""Remakes a benchmark from the ``inputs.json`` of an earlier one."""

import json
import tempfile
from pathlib import Path

import pandas as pd

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.options import ReportOptions, TableOptions
from cortally.analysis.origin import Origin
from cortally.analysis.outputs import INPUTS
from cortally.analysis.prepared import prepare
from cortally.base.errors import InputError
from cortally.base.text import read_text
from cortally.tracking.schema import SCHEMA_VERSION

_MAX_BYTES = 2**30


def read_inputs(path: Path) -> tuple[Benchmark, ReportOptions]:
    """Return the benchmark and options that the file records. No run is read."""
    text = read_text(path, max_bytes=_MAX_BYTES)
    try:
        stored = json.loads(text)
        newer = stored["schema"] > SCHEMA_VERSION
        options, table, notes = (
            dict(stored["options"]),
            pd.DataFrame(stored["runs"]),
            tuple(stored["notes"]),
        )
        query = stored["experiment"], stored["filter"], stored["run_url"]
        origin = Origin(None, *query, dict(stored.get("subjects", {})))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not the {INPUTS} of a benchmark. Give that, or a run's ID."
        ) from error
    if newer:
        raise InputError(f"{path} was written by a newer cortally. Update this one.")
    report = {name: options.pop(name) for name in ReportOptions.model_fields if name in options}
    data = prepare(table, TableOptions.of(options), notes)
    return Benchmark._of(data, origin), ReportOptions.of(report)


def read_benchmark(source: str, tracking_uri: str | None) -> tuple[Benchmark, ReportOptions]:
    """Do the same for a benchmark run's ID, for that file, or for a report's folder."""
    if source.endswith(".json") or Path(source).is_dir():
        return read_inputs(Path(source) / INPUTS if Path(source).is_dir() else Path(source))
    from cortally.tracking.artifacts import download

    with tempfile.TemporaryDirectory() as folder:
        remedy = "Give the ID of a finished benchmark run"
        return read_inputs(download(source, INPUTS, Path(folder), tracking_uri, remedy))
