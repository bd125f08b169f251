"""The score table: one row per score, whatever it was read from."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing
from cortally.scores.summary_rows import without_summaries
from cortally.tracking.schema import MODALITIES

COLUMNS = ["model", "task", "dataset", "metric", "score", "seed", "run_id"]
REPEAT_COLUMNS = ["seed", "fold", "subject", "recording"]
MAX_ROWS = 1_000_000
MAX_MODELS = 1000
GAP_POLICIES = '`missing="drop-models"`, drop-datasets, floor or ignore'
"""How a message offers to go on where scores are missing."""
PUBLISHED_SUFFIX = " (published)"
MODALITY_PREFIX = f"^({'|'.join(MODALITIES)})/"
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_FOLDERS = r"(?:file://)?(?:~?/|[A-Za-z]:[/\\]|\\\\)[^/\\,]+[/\\](?![/\\])"
# A whole name, or the value of a param in one such as 'eegnet (weights=/data/a.pt)'.
_LOCAL_PATH = re.compile(rf"^{_FOLDERS}.+|(?<==){_FOLDERS}[^,]+?(?=, |\)$)")
_MAY_BE_PATHS = [
    *("model", "task", "dataset", "metric", "subject", "recording", "cohort", "run_id", "source"),
    *("config", "protocol", "checkpoint_hash", "base_model", "family", "condition"),
]
_TRUE = ("True", "true", "TRUE", "1", "1.0")
_NAMES = ["model", "dataset", "task", "metric"]


def tidy(frame: pd.DataFrame, *, max_models: int | None = MAX_MODELS) -> pd.DataFrame:
    """Return a checked copy with the standard columns first and the rows in a fixed order.

    Errors name a row by its ``run_id``, or else by its index, which a reader sets to the line.
    """
    absent = [name for name in ("model", "score") if name not in frame]
    if absent:
        raise InputError(f"The score table has no column {absent[0]!r}, only {listing(frame)}.")
    if "task" not in frame and "dataset" not in frame:
        raise InputError(f"The score table has no column 'dataset', only {listing(frame)}.")
    if not 0 < len(frame) <= MAX_ROWS:
        raise InputError(f"A score table needs 1 to {MAX_ROWS:,} rows; it has {len(frame):,}.")
    table = frame.reindex(columns=list(dict.fromkeys([*COLUMNS, *frame.columns])))
    repeats = [name for name in REPEAT_COLUMNS if name in table]
    labels = [*repeats, *table.columns.intersection(["step", "layer_depth", "tuning_trials"])]
    for name in [*_NAMES, *labels]:
        table[name] = _names(table[name])
    table["score"] = _scores(table)
    as_given = table["model"]
    for name in table.columns.intersection(_MAY_BE_PATHS):
        table[name] = _without_folders(table[name])
    if "twin" in table:  # It names a model, so it is spelt as that is.
        twins, renamed = _names(table["twin"]), dict(zip(as_given, table["model"], strict=True))
        table["twin"] = twins.map(renamed).fillna(_without_folders(twins)).replace("", None)
    table = without_summaries(table).copy()
    if "cohort" in table:
        table["cohort"] = _names(table["cohort"]).replace("", None)
    table["dataset"] = table["dataset"].where(table["dataset"] != "", table["task"])
    table["task"] = table["task"].where(table["task"] != "", table["dataset"])
    if "metric" not in frame:
        table["metric"] = "score"
    for name in _NAMES:
        blank = table[name] == ""
        if blank.any():
            raise InputError(f"There is no {name} in {rows_named(table[blank])}. Fill it in.")
    if max_models and table["model"].nunique() > max_models:
        raise InputError(
            f"The table has over {max_models:,} models. Check the model column, or of a store's "
            "runs name some with `models`."
        )
    for name in labels:
        table[name] = _labels(table[name])
    order = ["model", "task", "dataset", *repeats, "score"]
    return table.sort_values(order, kind="stable")


def spelt(name: str) -> str:
    """Spell alike the names that look alike: with any kind of space, or either form of accent."""
    return unicodedata.normalize("NFC", " ".join(name.translate(_INVISIBLE).split()))


def base_name(model: str) -> str:
    """Spell one model alike on both sides of a table that mixes local and published scores."""
    name = re.sub(r"[\W_]", "", model.removesuffix(PUBLISHED_SUFFIX).casefold())
    return "dummy" if name == "dummypredictor" else name  # NeuralBench's runs call it so.


def excluding(run_ids: list[str]) -> str:
    """Return a search filter for all runs but these, or only its pattern if they are many."""
    listed = run_ids if len(run_ids) <= 8 else ["ID", "ID"]
    return f"attributes.run_id NOT IN ({', '.join(map(repr, listed))})"


def rows_named(rows: pd.DataFrame) -> str:
    """Name some rows for a message."""
    word = rows.index.name or "row"
    names = [
        f"run {run_id}" if isinstance(run_id, str) and word == "row" else f"{word} {index}"
        for index, run_id in rows["run_id"].sort_index().head(1000).items()
    ]
    return listing(dict.fromkeys(names), limit=4)


def numbers(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column of amounts. Whatever is not a finite number, 0 or more, is NaN."""
    if name not in rows:
        return pd.Series(np.nan, rows.index)
    values = pd.to_numeric(rows[name], errors="coerce").astype(float)
    return values.where(np.isfinite(values) & (values >= 0))


def texts(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column as text, with NaN where it is blank."""
    if name not in rows:
        return pd.Series(np.nan, rows.index, dtype=object)
    values = rows[name].astype(object).map(str).str.strip()
    return values.where(rows[name].notna() & (values != ""))


def flags(rows: pd.DataFrame, name: str) -> pd.Series:
    """Return a column of booleans, whether it holds them as such, as 0 and 1, or as text."""
    return texts(rows, name).map(str, na_action="ignore").isin(_TRUE)


def _names(values: pd.Series) -> pd.Series:
    texts = values.astype(object).where(values.notna(), "").map(_text)
    return texts.map({text: spelt(text) for text in texts.unique()})


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _without_folders(names: pd.Series) -> pd.Series:
    """A path keeps only as many of its last parts as tell its name from the others."""
    every = {name for name in names.unique() if isinstance(name, str)}
    paths = [name for name in every if _LOCAL_PATH.search(name)]
    for length in range(1, max((len(_parts(name)) for name in paths), default=0) + 1):
        short = {name: _shortened(name, length) for name in paths}
        if len({short.get(name, name) for name in every}) == len(every):
            return names.map(short).fillna(names)
    return names


def _shortened(name: str, length: int) -> str:
    return _LOCAL_PATH.sub(lambda path: "/".join(_parts(path[0])[-length:]), name)


def _parts(path: str) -> list[str]:
    return re.findall(r"[^/\\]+", path)


def _labels(values: pd.Series) -> pd.Series:
    """Seeds and folds are whole numbers where all of them are, and text otherwise."""
    texts = values.astype(str).str.replace(r"^(-?[0-9]+)[.,]0+$", r"\1", regex=True)
    texts = texts.where(texts != "", None)
    if texts.dropna().astype(str).str.fullmatch(r"-?[0-9]{1,18}").all():
        return pd.Series([t if pd.isna(t) else int(t) for t in texts], texts.index, dtype="Int64")
    return texts


def _scores(table: pd.DataFrame) -> pd.Series:
    scores = pd.to_numeric(table["score"], errors="coerce").astype(np.float64)
    text = scores.isna() & table["score"].notna()
    if text.any():
        raise InputError(
            f"The score {table['score'][text].iloc[0]!r} in {rows_named(table[text].head(1))} is "
            "not a number. Correct it, or leave it empty."
        )
    return scores
