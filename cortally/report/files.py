"""The files of a report."""

import io
import json
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cortally.analyses.declaration import Report
from cortally.analyses.intervals import standings_of
from cortally.analyses.options import ReportOptions
from cortally.analyses.origin import Origin, with_errors
from cortally.analyses.registry import REPORTED
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.output_folder import check_writable, write_files
from cortally.base.version import VERSION
from cortally.report.bibliography import REFERENCES, references
from cortally.report.contents import Summary, summarize, worded
from cortally.report.leaderboard import labelled
from cortally.report.neuralbench import suite_outputs
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.report.page import Page, Section, make_overview, make_page, to_html
from cortally.report.tables import to_csv, to_latex, to_markdown, to_records
from cortally.tracking.schema import SCHEMA_VERSION

if TYPE_CHECKING:
    from matplotlib.figure import Figure


REPORT = "report.html"
INPUTS = "inputs.json"
SCORES = "scores.csv"
LEADERBOARD = "stats/leaderboard"
SUMMARY = "stats/summary.json"
MAX_TYPESET_ROWS = 1000
_DPI = 130
_EVALUMA_IN_REPORTS = ("bayesian_comparison", "performance_profiles")
_EVALUMA_ON_REQUEST = ("aggregate_ranking", "frequentist_comparison")


def write_report(scores: Scores, origin: Origin, options: ReportOptions, folder: Path) -> Summary:
    """Analyse the table, and write all its files to ``folder``."""
    check_folder(folder)
    summary = summarize(with_errors(scores, origin, options.level), options)
    save_report(render_files(scores, origin, options, summary), folder, origin)
    return summary


def render_files(
    scores: Scores, origin: Origin, options: ReportOptions, summary: Summary
) -> dict[str, bytes]:
    """Return each file's content by its relative path, and add any notes to the summary's."""
    files = {SCORES: to_csv(scores.table).encode(), INPUTS: _json(inputs(scores, origin, options))}
    cited = references(scores)
    if cited:
        files[REFERENCES] = cited.encode()
    settings: dict[str, Any] = {}
    pages = []
    if scores.parts:
        files |= table_files(LEADERBOARD, summary.leaderboard)
        pages.append(make_overview(origin, summary))
    for name, part in (scores.parts or {"": scores}).items():
        ranked = summary.parts.get(name, summary)
        folder, mark = (f"{modality_folder(name)}/", f"{name}: ") if name else ("", "")
        with collect_notes(quiet=True) as notes:
            suites = suite_outputs(part, options.unit, options.ties, standings_of(ranked.results))
        for note, wording in zip(notes, worded(notes), strict=True):
            if wording not in ranked.notes:
                warn(mark + note)
                ranked.notes.append(wording)
                if name:
                    summary.notes.append(mark + wording)
        ranking, page = _ranking_files(part, origin, ranked, suites, figures=options.figures)
        files |= {folder + path: content for path, content in ranking.items()}
        settings |= {folder + stem: result.settings for stem, result in ranked.results.items()}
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
    scores: Scores, origin: Origin, summary: Summary, suites: SuiteOutputs, *, figures: bool
) -> tuple[dict[str, bytes], Page]:
    tables = {LEADERBOARD: summary.leaderboard, **suites.tables}
    files = {f"{stem}.json": _json(records) for stem, records in suites.records.items()}
    for stem, table in tables.items():
        files |= table_files(stem, labelled(table, scores))
    for stem, result in summary.results.items():
        files |= result_files(f"stats/{stem}", result, scores, figures=figures)
    if figures:
        for stem, drawn in suites.figures.items():
            files |= figure_files(stem, drawn.draw())
    pngs = {name.removesuffix(".png"): png for name, png in files.items() if name.endswith(".png")}
    more = [
        Section(drawn.title, drawn.caption, pngs.get(stem), drawn.table)
        for stem, drawn in suites.figures.items()
        if figures or drawn.table is not None
    ]
    return files, make_page(scores, origin, summary, pngs, more)


def write_as_evaluma(
    scores: Scores, origin: Origin, options: ReportOptions, summary: Summary, folder: Path
) -> None:
    """Write the four analyses of evaluma's report beside ours, and add any notes to the summary's.

    The two that every report has are taken from it, so that a folder holds one answer.
    """
    files: dict[str, bytes] = {}
    for name, part in (scores.parts or {"": scores}).items():
        prefix, mark = (f"{modality_folder(name)}/", f"{name}: ") if name else ("", "")
        reported = summary.parts.get(name, summary).results
        results = {stem: reported[stem] for stem in _EVALUMA_IN_REPORTS if stem in reported}
        with collect_notes(quiet=True) as notes:
            for stem in _EVALUMA_ON_REQUEST:
                try:
                    results[stem] = REPORTED[stem].run_for(Report(part, options))
                except InputError as error:
                    warn(f"Left out {stem}. {error}")
        for stem, result in results.items():
            files |= result_files(prefix + stem, result, part, figures=options.figures)
        marked = (mark + note for note in worded(notes))
        summary.notes.extend(note for note in marked if note not in summary.notes)
    write_files(files, folder, as_set="evaluma", source=origin.file)


def modality_folder(modality: str) -> str:
    """Return the folder of a modality's files. Its name is the user's text, and may be unfit."""
    return modality if re.fullmatch(r"[a-z0-9_-]{1,60}", modality) else hash_json(modality)[:12]


def inputs(scores: Scores, origin: Origin, options: ReportOptions) -> dict[str, Any]:
    """Return every value that was read and every choice, so that the result can be remade."""
    return {
        "schema": SCHEMA_VERSION,
        "cortally": VERSION,
        "experiment": origin.experiment,
        "filter": origin.filter,
        "run_url": origin.run_url,
        "options": scores.options.model_dump(mode="json") | options.model_dump(mode="json"),
        "notes": worded(scores.notes),
        "runs": to_records(scores.all_rows),
        "samples": origin.samples,
    }


def check_folder(folder: Path) -> None:
    """Refuse, before any long work, a folder that cannot take a report."""
    check_writable(folder, [REPORT, INPUTS, SCORES, SUMMARY])


def save_report(files: Mapping[str, bytes], folder: Path, origin: Origin) -> None:
    """Write the files in place of an earlier report's."""
    write_files(files, folder, as_set="report", source=origin.file)


def result_files(stem: str, result: Result, scores: Scores, *, figures: bool) -> dict[str, bytes]:
    """Return the files of an analysis's table, and if wanted of its figure."""
    files = table_files(stem, labelled(result.table, scores))
    if figures and result.drawing:
        files |= figure_files(stem, result.figure())
    return files


def table_files(stem: str, table: pd.DataFrame) -> dict[str, bytes]:
    """Return CSV, and unless the table is too long to print, Markdown and LaTeX."""
    texts = {"csv": to_csv(table)}
    if len(table) <= MAX_TYPESET_ROWS:
        texts |= {"md": to_markdown(table), "tex": to_latex(table)}
    return {f"{stem}.{suffix}": text.encode() for suffix, text in texts.items()}


def figure_files(stem: str, figure: "Figure") -> dict[str, bytes]:
    """Return PNG and PDF. Neither holds a date, so the same figure gives the same bytes."""
    from matplotlib import rc_context

    png, pdf = io.BytesIO(), io.BytesIO()
    # Publishers refuse the Type 3 fonts that are matplotlib's default.
    with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(png, format="png", dpi=_DPI)
        figure.set_layout_engine(None)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1).encode()
