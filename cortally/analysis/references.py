"""The references of a benchmark: its benchmarks, datasets and models."""

import pandas as pd

from cortally.analysis.scores import Scores
from cortally.report.bibliography import to_bibtex
from cortally.scores.grid import dataset_labels
from cortally.tracking.schema import FLOOR_MODELS

REFERENCES = "references.bib"


def references(data: Scores) -> str:
    """Return BibTeX for all that is ranked, or nothing if no score has a citation."""
    rows = pd.concat([part.rows() for part in list(data.parts.values()) or [data]])
    rows = rows.reset_index(drop=True).reindex(
        columns=["model", "task", "dataset", "citation", "model_citation"]
    )
    rows["label"] = dataset_labels(rows)
    cited, uncited = [], []
    for what, name, column in (
        ("dataset", "label", "citation"),
        ("model", "model", "model_citation"),
    ):
        for own, citations in rows.groupby(name)[column]:
            found = sorted(set(citations.dropna().astype(str)))
            cited += [(f"the {what} {own}", citation) for citation in found]
            if not found and (what == "dataset" or own not in FLOOR_MODELS):
                uncited.append(f"the {what} {own}")
    return to_bibtex(cited, uncited) if cited else ""
