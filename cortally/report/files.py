"""A table or a figure as the files that a paper needs."""

import io
import json
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from cortally.analyses.options import ReportOptions
from cortally.analyses.origin import Origin, with_errors
from cortally.analyses.scores import Scores
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.output_folder import check_writable, write_files
from cortally.base.version import VERSION
from cortally.report.bibliography import REFERENCES, references
from cortally.report.contents import Summary, labelled, summarize
from cortally.report.neuralbench import SuiteOutputs, suite_outputs
from cortally.report.page import Page, Section, make_overview, make_page, to_html
from cortally.report.tables import to_csv, to_latex, to_markdown, to_records
from cortally.tracking.schema import SCHEMA_VERSION

MAX_TYPESET_ROWS = 1000
_DPI = 130


def table_files(stem: str, table: pd.DataFrame) -> dict[str, bytes]:
    """Return CSV, and unless the table is too long to print, Markdown and LaTeX."""
    texts = {"csv": to_csv(table)}
    if len(table) <= MAX_TYPESET_ROWS:
        texts |= {"md": to_markdown(table), "tex": to_latex(table)}
    return {f"{stem}.{suffix}": text.encode() for suffix, text in texts.items()}


def figure_files(stem: str, figure: Figure) -> dict[str, bytes]:
    """Return PNG and PDF. Neither holds a date, so the same figure gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    # Publishers refuse the Type 3 fonts that are matplotlib's default.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(png, format="png", dpi=_DPI)
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}


REPORT = "report.html"
INPUTS = "inputs.json"
SCORES = "scores.csv"
LEADERBOARD = "stats/leaderboard"
SUMMARY = "stats/summary.json"


def write_report(data: Scores, origin: Origin, options: ReportOptions, folder: Path) -> Summary:
    """Analyse the table, and write all its files to ``folder``."""
    check_folder(folder)
    summary = summarize(with_errors(data, origin, options.level), options)
    save_report(render_files(data, origin, options, summary), folder, origin)
    return summary


def render_files(
    data: Scores, origin: Origin, options: ReportOptions, summary: Summary
) -> dict[str, bytes]:
    """Return each file's content by its relative path, and add any notes to the summary's."""
    files = {SCORES: to_csv(data.table).encode(), INPUTS: _json(inputs(data, origin, options))}
    if cited := references(data):
        files[REFERENCES] = cited.encode()
    settings: dict[str, Any] = {}
    pages = []
    if data.parts:
        files |= table_files(LEADERBOARD, summary.leaderboard)
        pages.append(make_overview(origin, summary))
    for name, part in (data.parts or {"": data}).items():
        own = summary.parts.get(name, summary)
        folder, mark = (f"{modality_folder(name)}/", f"{name}: ") if name else ("", "")
        with collect_notes(quiet=True) as notes:
            suites = suite_outputs(part, options.unit, options.ties)
        for note in (note for note in notes if note not in own.notes):
            warn(mark + note)
            own.notes.append(note)
            if name:
                summary.notes.append(mark + note)
        ranking, page = _ranking_files(part, origin, own, suites, figures=options.figures)
        files |= {folder + path: content for path, content in ranking.items()}
        settings |= {folder + stem: result.settings for stem, result in own.results.items()}
        pages.append(page)
    files[REPORT] = to_html(pages).encode()
    about = {
        "verdict": summary.verdict,
        "answers": summary.answers,
        "methods": summary.methods,
        "notes": summary.notes,
        "settings": settings,
        "files": sorted(files),
    }
    return files | {SUMMARY: _json(about)}


def _ranking_files(
    data: Scores, origin: Origin, summary: Summary, suites: SuiteOutputs, *, figures: bool
) -> tuple[dict[str, bytes], Page]:
    tables = {f"stats/{stem}": result.table for stem, result in summary.results.items()}
    tables |= {LEADERBOARD: summary.leaderboard, **suites.tables}
    files = {f"{stem}.json": _json(records) for stem, records in suites.records.items()}
    for stem, table in tables.items():
        files |= table_files(stem, labelled(table, data))
    for stem, result in summary.results.items() if figures else ():
        files |= figure_files(f"stats/{stem}", result.figure())
    for stem, drawn in suites.figures.items() if figures else ():
        files |= figure_files(stem, drawn.draw())
    pngs = {name.removesuffix(".png"): png for name, png in files.items() if name.endswith(".png")}
    more = [
        Section(drawn.title, drawn.caption, pngs.get(stem), drawn.table)
        for stem, drawn in suites.figures.items()
        if figures or drawn.table is not None
    ]
    return files, make_page(data, origin, summary, pngs, more)


def modality_folder(modality: str) -> str:
    """Return the folder of a modality's files. Its name is the user's text, and may be unfit."""
    return modality if re.fullmatch(r"[a-z0-9_-]{1,60}", modality) else hash_json(modality)[:12]


def inputs(data: Scores, origin: Origin, options: ReportOptions) -> dict[str, Any]:
    """Return every value that was read and every choice, so that the result can be remade."""
    return {
        "schema": SCHEMA_VERSION,
        "cortally": VERSION,
        "experiment": origin.experiment,
        "filter": origin.filter,
        "run_url": origin.run_url,
        "options": data.options.model_dump(mode="json") | options.model_dump(mode="json"),
        "notes": list(data.notes),
        "runs": to_records(data.all_rows),
        "samples": origin.samples,
    }


def check_folder(folder: Path) -> None:
    """Refuse, before any long work, a folder that cannot take a report."""
    check_writable(folder, [REPORT, INPUTS, SCORES, SUMMARY])


def save_report(files: Mapping[str, bytes], folder: Path, origin: Origin) -> None:
    """Write the files in place of an earlier report's."""
    write_files(files, folder, as_set="report", source=origin.file)


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1).encode()
