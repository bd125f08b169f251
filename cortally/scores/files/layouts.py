"""Tells a long table from a wide one, and gives both one row per score."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.metrics.lookup import Heading, is_plain_score, metric_info, read_heading
from cortally.scores.files.cells import GAPS, Place, text_of
from cortally.scores.files.sheet import ALIASES, Headings, Sheet, check_length, key, repeat_column
from cortally.scores.summary_rows import bare, is_summary

_NO_SCORES = re.compile(r"params|parameters|year|notes?|comments?|remarks?|id|index|")
_SCORE_NAMES = re.compile(
    r"(?:test|val|mean|metric|balanced|bal)*"
    r"(?:scores?|values?|val|results?|performance|accuracy|acc|auc|rocauc|auroc|f1|loss|error"
    r"|rmse|mse|mae|r2|return|reward)"
)
_SPREAD = re.compile(r".+[\s_\-(.](?:sd|std|sem|se|stderr|ci)\)?", re.IGNORECASE)
_UNNAMED = re.compile(r"(?:Unnamed: \d+)?")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,eE+\-±/%\s]*|[-+]?inf")
_DECIMAL = re.compile(r"-?\d*[.,]\d+\s*%?")
_UNITS = ("task", "dataset", "seed", "fold", "subject", "recording")
_WORDS = (
    *("source", "category", "model_kind", "modality", "config", "control", "condition"),
    *("family", "adaptation", "layer", "layer_depth", "objective", "direction", "twin"),
)
ONLY_DATASET = "dataset"


@dataclass(frozen=True)
class LongTable:
    """Unread cells by standard name, with one row per score, and where each came from."""

    cells: dict[str, pd.Series]
    places: dict[str, Place]
    index: pd.Index


def arrange(sheet: Sheet, headings: Headings) -> LongTable:
    """Pick the standard columns of a long table, or unfold a wide one."""
    header = sheet.header
    standard = headings.match(header, sheet.name)
    has_models, has_datasets = "model" in standard, "dataset" in standard or "task" in standard
    if has_models != has_datasets or any(repeat_column([heading]) for heading in header):
        # In a wide table, Mean and Std summarise the other columns.
        for name, alias in ALIASES.items():
            sums_up = name in standard and (name == "sd" or key(header[standard[name]]) == alias)
            if sums_up and name not in headings.explicit and _may_be_wide(sheet, standard):
                del standard[name]
    if "score" in standard:
        cells = {name: sheet.column(position) for name, position in standard.items()}
        heading = header[standard["score"]]
        if "metric" not in standard and (metric_info(heading) or not is_plain_score(heading)):
            metric = re.sub(r"^(metrics|summary)\.", "", heading)
            standard["metric"], cells["metric"] = (
                standard["score"],
                pd.Series(metric, sheet.cells.index),
            )
        if has_models and not has_datasets and "score" in headings.explicit:
            standard["dataset"], cells["dataset"] = standard["score"], _only_dataset(sheet)
        places: dict[str, Place] = {
            name: partial(sheet.place, heading=header[i]) for name, i in standard.items()
        }
        return LongTable(cells, places, sheet.cells.index)
    others = [h for i, h in enumerate(header) if i not in standard.values() and not _is_aside(h)]
    repeat = repeat_column(others)
    if has_models and repeat and repeat not in standard:
        return _unfold(sheet, standard, repeat)
    if has_models and has_datasets:
        raise _no_score_column(sheet)
    if not has_models and not has_datasets:
        raise InputError(
            f"{sheet.name} has no column 'model' or 'dataset', only {_headings(sheet)}. Call the "
            "first column 'model' if each row is a model, or 'dataset' if each row is a dataset. "
            "With one row per score, name the columns with `model`, `dataset` and `score`."
        )
    return _unfold(sheet, standard, "dataset" if has_models else "model")


def _only_dataset(sheet: Sheet) -> pd.Series:
    warn(f"{sheet.name} has no column 'dataset', so all its scores are taken to be from one.")
    return pd.Series(ONLY_DATASET, sheet.cells.index)


def _may_be_wide(sheet: Sheet, standard: Mapping[str, int]) -> bool:
    if "score" in standard and key(sheet.header[standard["score"]]) != ALIASES["score"]:
        return False
    return any(h and i not in standard.values() for i, h in enumerate(sheet.header))


def _unfold(sheet: Sheet, standard: Mapping[str, int], across: str) -> LongTable:
    positions = _score_columns(sheet, standard, across)
    names = np.array([sheet.header[i] for i in positions], dtype=object)
    block = sheet.cells.iloc[:, positions]
    if all(dtype.kind in "fiu" for dtype in block.dtypes):
        grid = block.to_numpy(dtype=np.float64, na_value=np.nan)
        filled = ~np.isnan(grid)
    else:
        grid = block.to_numpy(dtype=object)
        filled = np.vectorize(lambda cell: text_of(cell) != "", otypes=[bool])(grid)
    filled[_summary_rows(sheet, standard)] = False
    rows, columns = np.nonzero(filled)
    check_length(sheet.name, len(rows))

    def place(heading: str | None) -> Place:
        return lambda i: sheet.place(rows[i], heading or names[columns[i]])

    cells = {name: sheet.column(position).iloc[rows] for name, position in standard.items()}
    cells[across] = pd.Series(names[columns], dtype=object)
    cells["score"] = pd.Series(grid[rows, columns], dtype=grid.dtype)
    if "metric" not in standard:
        for name, values in _named_in_headings(sheet, list(names), across).items():
            cells[name] = pd.Series(np.array(values, dtype=object)[columns], dtype=object)
    if "metric" not in cells and "dataset" in standard:
        # The names of the rows are this table's headings of datasets.
        datasets = cells["dataset"].map(text_of).astype(object)
        unique = list(datasets.unique())
        for name, values in dataset_metrics(unique).items():
            cells.setdefault(name, datasets.map(dict(zip(unique, values, strict=True))))
    if "dataset" not in cells and "task" not in cells:
        cells["dataset"] = _only_dataset(sheet).iloc[rows]
    places = {
        name: place(sheet.header[standard[name]] if name in standard else None) for name in cells
    }
    return LongTable(cells, places, sheet.cells.index[rows])


def _named_in_headings(sheet: Sheet, names: list[str], across: str) -> dict[str, list[str]]:
    headings = [read_heading(name) for name in names]
    if across == "dataset":
        if all(headings) and sum(not heading.rest for heading in headings if heading) > 1:
            raise _no_score_column(sheet)  # They are several metrics of one test set.
        return dataset_metrics(names)
    # A model may be named for its loss, as in 'CNN (MSE)', so all must name the same metric.
    metrics = {heading.metric if heading and heading.is_certain else "" for heading in headings}
    is_shared = len(metrics) == 1 and "" not in metrics
    return {"metric": [*metrics] * len(names)} if is_shared else {}


def dataset_metrics(names: list[str]) -> dict[str, list[str]]:
    """Return each heading's ``metric``, and its ``task`` where several are of one dataset.

    The result is empty if no heading names a metric.
    """
    headings = [read_heading(name) for name in names]
    if not all(headings):
        headings = [_if_certain(*pair) for pair in zip(names, headings, strict=True)]
    if not any(headings):
        return {}
    columns = {"metric": [heading.metric if heading else "score" for heading in headings]}
    rests = [heading.rest if heading else "" for heading in headings]
    shared = {rest for rest, count in Counter(rests).items() if rest and count > 1}
    if shared:
        columns["task"] = [r if r in shared else n for r, n in zip(rests, names, strict=True)]
    return columns


def _if_certain(name: str, heading: Heading | None) -> Heading | None:
    """Beside headings without a metric, ``Free recall`` and ``Hearing loss`` may have none."""
    if heading is None or heading.is_certain:
        return heading
    info = metric_info(heading.metric)
    if info is None or info.higher_is_better:
        return None
    return Heading(f"{name} measure", heading.rest, False)  # Its direction must be given.


def _is_aside(heading: str) -> bool:
    return bool(
        _UNNAMED.fullmatch(heading) or is_summary(heading) or _NO_SCORES.fullmatch(bare(heading))
    )


def _score_columns(sheet: Sheet, standard: Mapping[str, int], across: str) -> list[int]:
    positions, left_out = [], []
    used = {position: name for name, position in standard.items()}
    for position, heading in enumerate(sheet.header):
        texts = [text_of(cell) for cell in sheet.column(position).tolist()]
        texts = [text for text in texts if text.casefold() not in GAPS]
        if position in used:
            if used[position] in _WORDS and texts and all(map(_DECIMAL.fullmatch, texts)):
                raise InputError(
                    f"{sheet.name}: {heading!r} is the name of a standard column, but it seems to "
                    f"hold the scores of a {across}. Rename it."
                )
        elif _UNNAMED.fullmatch(heading):
            if texts and position:
                raise InputError(
                    f"{sheet.name}: column {position + 1} has no heading. Name its {across}, or "
                    "delete it."
                )
        elif _is_aside(heading) or _is_summary_of_metric(heading):
            left_out.append(repr(heading))
        elif _SCORE_NAMES.fullmatch(bare(heading)) and not _names_its_dataset(heading):
            raise _no_score_column(sheet)
        elif _SPREAD.fullmatch(heading):
            raise InputError(
                f"{sheet.name}: the column {heading!r} seems to be a spread, not a {across}. Write "
                "cells such as '0.81 ± 0.02', or rename it."
            )
        elif _holds_names(sheet.column(position), texts):
            raise InputError(
                f"{sheet.name} has no column 'score', so each other column should hold the scores "
                f"of a {across}, but {heading!r} holds text such as {texts[0]!r}. Delete it, or "
                f"name the columns with `{across}` and `score`."
            )
        else:
            positions.append(position)
    if not positions:
        raise _no_score_column(sheet)
    name, count = Counter(sheet.header[i] for i in positions).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{sheet.name}: {count} columns are called {name!r}. Rename or delete one."
        )
    if left_out:
        warn(
            f"{sheet.name}: left out the column {listing(left_out)}, which seems to be no "
            f"{across}. Rename it if it is one."
        )
    return positions


def _is_summary_of_metric(name: str) -> bool:
    """Say whether a heading is like ``Average RMSE`` or ``MAE (overall)``."""
    heading = read_heading(name)
    if heading is None or not all(map(is_summary, heading.rest.split())):
        return False
    return any(map(is_summary, re.findall(r"[^\W_]+", name)))


def _names_its_dataset(name: str) -> bool:
    heading = read_heading(name)
    return heading is not None and bool(heading.rest)


def _holds_names(values: pd.Series, texts: list[str]) -> bool:
    is_text = any(isinstance(value, str) and value for value in values)
    return is_text and len(texts) > 1 and not any(map(_NUMBER.fullmatch, texts))


def _summary_rows(sheet: Sheet, standard: Mapping[str, int]) -> np.ndarray:
    rows = np.zeros(len(sheet.cells), dtype=bool)
    for name in ("model", *_UNITS):
        if name in standard:
            texts = [text_of(cell) for cell in sheet.column(standard[name]).tolist()]
            summaries = [text for text in dict.fromkeys(texts) if is_summary(text)]
            if summaries:
                rows |= np.isin(texts, summaries)
                warn(
                    f"{sheet.name}: left out the row {listing(map(repr, summaries))}, which seems "
                    f"to be a summary. Rename it if it is a {name}."
                )
    return rows


def _headings(sheet: Sheet) -> str:
    return listing(repr(heading) for heading in sheet.header if heading) or "unnamed ones"


def _no_score_column(sheet: Sheet) -> InputError:
    return InputError(
        f"{sheet.name} has no column 'score', only {_headings(sheet)}. Name the column of scores "
        "with `score`, or call it 'score'."
    )
