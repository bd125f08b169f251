"""The files of a benchmark run."""

import io
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cortally.analysis.options import ReportOptions
from cortally.analysis.origin import Origin
from cortally.analysis.page import make_page
from cortally.analysis.prepared import Prepared
from cortally.analysis.summary import Summary, summarize
from cortally.base.errors import InputError
from cortally.base.version import VERSION
from cortally.report.tables import to_csv, to_records
from cortally.tracking.schema import SCHEMA_VERSION

REPORT = "report.html"
INPUTS = "inputs.json"
SCORES = "scores.csv"
LEADERBOARD = "stats/leaderboard.csv"
SUMMARY = "stats/summary.json"
_DPI = 130


def write_report(data: Prepared, origin: Origin, options: ReportOptions, folder: Path) -> Summary:
    """Analyse the table, and write all its files to ``folder``."""
    check_folder(folder)
    summary = summarize(data, options)
    write_files(render_files(data, origin, options, summary), folder)
    return summary


def render_files(
    data: Prepared, origin: Origin, options: ReportOptions, summary: Summary
) -> dict[str, bytes]:
    """Return the content of each file, by its relative path."""
    texts = {
        SCORES: to_csv(data.table),
        LEADERBOARD: to_csv(summary.leaderboard),
        INPUTS: json.dumps(inputs(data, origin, options), indent=1),
    }
    pngs = {}
    for stem, result in summary.results.items():
        texts[f"stats/{stem}.csv"] = to_csv(result.table)
        result.figure().savefig(png := io.BytesIO(), format="png", dpi=_DPI)
        pngs[stem] = png.getvalue()
    texts[REPORT] = make_page(data, origin, summary, pngs).html()
    files = {name: text.encode() for name, text in texts.items()}
    files |= {f"stats/{stem}.png": png for stem, png in pngs.items()}
    about = {
        "verdict": summary.verdict,
        "notes": summary.notes,
        "settings": {stem: result.settings for stem, result in summary.results.items()},
        "files": sorted(files),
    }
    return files | {SUMMARY: json.dumps(about, indent=1).encode()}


def inputs(data: Prepared, origin: Origin, options: ReportOptions) -> dict[str, Any]:
    """Return every value that was read and every choice, so that the result can be remade."""
    return {
        "schema": SCHEMA_VERSION,
        "cortally": VERSION,
        "experiment": origin.experiment,
        "filter": origin.filter,
        "options": data.options.model_dump(mode="json") | options.model_dump(mode="json"),
        "notes": list(data.notes),
        "runs": to_records(data.table),
    }


def check_folder(folder: Path) -> None:
    """Make the output folder, so that a bad path is refused before any long work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {folder}: {error.strerror}. Choose another --output."
        ) from error


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Write the files, and remove those of an earlier report that would now be out of date."""
    for name in _earlier_files(folder) - files.keys():
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _earlier_files(folder: Path) -> set[str]:
    try:
        return set(map(str, json.loads((folder / SUMMARY).read_bytes())["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return set()
