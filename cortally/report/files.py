"""A table or a figure as the files that a paper needs."""

import io
import warnings

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from cortally.report.tables import to_csv, to_latex, to_markdown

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
