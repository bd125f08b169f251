"""Reads any experiment's configuration, and names the variants of one model."""

import dataclasses
import json
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing

# Where NeuralBench's experiments, and people's own, keep each name; the first found is used.
_NAMES = {
    "task": ("task_name", "task"),
    "dataset": ("dataset_name", "dataset", "data.study.source.name", "data.study.name"),
    "model": ("model_name", "brain_model_name", "brain_model_config.name", "model"),
    "seed": ("seed",),
    "loss": ("loss.name", "loss_name", "loss"),
}
# These say which data a model met, and make no variant of it.
_PART = re.compile(
    r"((data|split)\.(.+\.)?)?"
    r"((?P<fold>(cv_|test_)?fold(_id|_idx|_index)?)|(?P<train_fraction>train_fraction))"
)
_NOT_SETTINGS = ("infra", "wandb", "csv_config", "protocol", "metric", "core", "overlap")
# Where a run is kept, or what it is called, makes no variant.
_PER_RUN = re.compile(r"(^|[._])(dir|folder|id|uid|run_name|output|outputs)$")


def read_configuration(experiment: Any) -> dict[str, Any]:
    """Return the settings, flattened with dots, with ``task, dataset, model, seed, loss`` first."""
    own = getattr(experiment, "config", None)
    flat = _flatten(_fields(experiment if own is None else own) or {})
    names = {
        name: next((flat[k] for k in keys if flat.get(k) is not None), None)
        for name, keys in _NAMES.items()
    }
    for name in ("task", "model"):
        if names[name] is None:
            raise InputError(
                f"An experiment of type {type(experiment).__name__} does not name its {name}. Give "
                f"it one of the attributes {listing(_NAMES[name])}."
            )
    names["dataset"] = names["dataset"] or names["task"]
    for key, value in flat.items():
        if value is not None and (part := _PART.fullmatch(key)):
            names.setdefault("fold" if part["fold"] else "train_fraction", value)
    return names | {key: value for key, value in flat.items() if key not in names}


def variant_names(configurations: list[dict[str, Any]]) -> list[str]:
    """Name each experiment's model, adding the settings in which it varies on one dataset."""
    aliases = {key for keys in _NAMES.values() for key in keys} | set(_NAMES)
    texts = pd.DataFrame([{k: _text(v) for k, v in own.items()} for own in configurations]).fillna(
        "None"
    )
    settings = [
        key
        for key in texts
        if key not in aliases and "seed" not in key and not set(key.split(".")) & set(_NOT_SETTINGS)
    ]
    settings = [key for key in settings if not (_PER_RUN.search(key) or _PART.fullmatch(key))]
    clashes = texts.groupby(["model", "task", "dataset"])[settings].nunique() > 1
    varying = clashes.groupby("model").any()
    names = []
    for row in texts.to_dict("records"):
        keys = [key for key in settings if varying.loc[row["model"], key]]
        parts = ", ".join(f"{key.rpartition('.')[2]}={row[key]}" for key in keys)
        names.append(f"{row['model']} ({parts})" if parts else row["model"])
    return names


def _fields(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return getattr(value, "__dict__", None)


def _flatten(values: Mapping[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    flat = {}
    for key, value in values.items():
        if str(key).startswith("_"):
            continue
        if hasattr(value, "state_dict"):  # A PyTorch loss or model is known by its class.
            flat[f"{prefix}{key}"] = type(value).__name__
        elif depth < 6 and (inner := _fields(value)) is not None:
            flat |= _flatten(inner, f"{prefix}{key}.", depth + 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, list | tuple) else str(value)
