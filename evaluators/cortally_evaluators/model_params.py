"""The params that tell a benchmark's models apart, for MLflow's compare view and its charts."""

import re

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.model_uris import parse_model_uri
from cortally.scores.table import texts

_COLUMNS = ("base_model", "family", "step", "adaptation", "layer", "layer_depth", "tuning_trials")
_SETTING = re.compile(r"(?:^|, )([A-Za-z_]\w{0,99})=")
_MOST_SETTINGS = 50


def model_params(rows: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Return each model's params. All have the same ones, as charts drop a run that lacks any."""
    stated = pd.DataFrame({column: texts(rows, column) for column in _COLUMNS})
    stated["base_model"] = stated["base_model"].fillna(rows["model"])
    stated["version"] = texts(rows, "model_uri").map(_version, na_action="ignore")
    stated = stated.dropna(axis="columns", how="all")
    by_model = stated.groupby(rows["model"]).agg(lambda values: _one(values.dropna(), "none"))

    written = texts(rows, "settings").fillna("")
    pairs = pd.DataFrame({"model": rows["model"], "text": written}).drop_duplicates()
    settings = pd.DataFrame([_settings(text) for text in pairs["text"]], pairs["model"])
    for name in settings.columns.difference([*_COLUMNS, "version"])[:_MOST_SETTINGS]:
        values = settings[name].fillna("default").groupby("model").agg(_one, "default")
        if values.nunique() > 1:
            by_model[name] = values
    return by_model.to_dict("index")


def _one(values: pd.Series, absent: str) -> str:
    """A model may have another value on each task."""
    distinct = values.unique()
    return "varies" if len(distinct) > 1 else next(iter(distinct), absent)[:500]


def _version(uri: str) -> str | None:
    try:
        number = parse_model_uri(uri).version
    except InputError:  # A user's table may hold anything in this column.
        return None
    return None if number is None else str(number)


def _settings(text: str) -> dict[str, str]:
    """Read a text such as ``lr=0.003, head={depth=2, width=8}``. Its end may have been cut off."""
    starts = [
        match
        for match in _SETTING.finditer(text)
        if text.count("{", 0, match.start()) == text.count("}", 0, match.start())
    ]
    ends = [*(match.start() for match in starts[1:]), len(text)]
    return {match[1]: text[match.end() : end] for match, end in zip(starts, ends, strict=False)}
