"""Reads any experiment's configuration, and names the variants of one model or dataset."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.phrases import listing

Row = dict[str, Any]

# Where NeuralBench's experiments, and people's own, keep each name; the first found is used.
_NAMES = {
    "task": ("task_name", "task"),
    "dataset": ("dataset_name", "dataset", "data.study.source.name", "data.study.name"),
    "model": ("model_name", "brain_model_name", "brain_model_config.name", "model"),
    "seed": ("seed",),
    "loss": ("loss.name", "loss_name", "loss"),
}
_CHAIN = "Chain"
_MOST_LEVELS = 6
# These say which data a model met, and make no variant of it.
_PART = re.compile(
    r"((data|split)\.(.+\.)?)?"
    r"((?P<fold>(cv_|test_)?fold(_id|_idx|_index)?)|(?P<train_fraction>train_fraction))"
)
_NOT_SETTINGS = {"infra", "wandb", "protocol", "edition", "metric", "core", "overlap"}
# Where a run is kept, or what it is called, makes no variant.
_PER_RUN = re.compile(r"(^|[._])(dir|folder|id|uid|run_name|output|outputs)$")
# Nor do NeuralBench's settings of where files lie, which processes work, and what is logged.
_NO_EFFECT = re.compile(
    r"(wandb_config|csv_config|dummy)(\..+)?|(test_full_(retrieval_)?)?metrics"
    r"|save_test_predictions|delete_checkpoints_on_exit|validate_before_training"
    r"|brain_model_config\.random_state"
    r"|trainer_config\.(enable_progress_bar|log_every_n_steps|num_sanity_val_steps|accelerator)"
    r"|data\.(num_workers|pin_memory|persistent_workers|prefetch_factor|summary_columns)"
    r"|data\.(study\.(.+\.)?(path|timelines\..+)|neuro\.mne_cpus|target\.(.+\.)?(device|batch_size))"
)


def read_configuration(experiment: Any) -> Row:
    """Return the settings, flattened with dots, with ``task, dataset, model, seed, loss`` first."""
    config = getattr(experiment, "config", None)
    flat = _flatten(_fields(experiment if config is None else config) or {})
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
    if names["dataset"] == _CHAIN:
        names["dataset"] = _first_step(flat)
    names["dataset"] = names["dataset"] or names["task"]
    for key, value in flat.items():
        part = _PART.fullmatch(key)
        if part and value is not None:
            names.setdefault("fold" if part["fold"] else "train_fraction", value)
    return names | {key: value for key, value in flat.items() if key not in names}


def distinguished(
    rows: Sequence[Row], name: str, *, owner: list[str], within: Sequence[str] = ()
) -> list[str]:
    """Return each row's ``name``, adding the settings in which the rows of its ``owner`` vary.

    Only what varies ``within`` one value of those columns counts.
    """
    texts = pd.DataFrame([{key: _text(value) for key, value in row.items()} for row in rows])
    texts = texts.fillna("None")
    settings = [key for key in texts if _is_setting(key)]
    names = texts[name].copy()
    for _, owned in texts.groupby(owner):
        cells = [cell for _, cell in owned.groupby([*owner, *within])]
        keys = _telling(cells, [key for key in settings if owned[key].nunique() > 1])
        if keys:
            names[owned.index] = [
                f"{row[name]} ({', '.join(f'{_last(key)}={row[key]}' for key in keys)})"
                for row in owned.to_dict("records")
            ]
    return names.tolist()


def _telling(cells: list[pd.DataFrame], settings: list[str]) -> list[str]:
    """Return the settings that tell apart the rows of each cell.

    One that a task or dataset changes would give a variant a new name in each cell, so it is left
    out where the others suffice.
    """
    varying = [key for key in settings if any(cell[key].nunique() > 1 for cell in cells)]
    steady = [key for key in varying if len({frozenset(cell[key]) for cell in cells}) == 1]
    suffices = steady and all(
        len(cell.drop_duplicates(steady)) == len(cell.drop_duplicates(varying)) for cell in cells
    )
    return steady if suffices else varying


def _is_setting(key: str) -> bool:
    return not (
        key in _NAMES
        or any(key in aliases for aliases in _NAMES.values())
        or "seed" in key
        or _NOT_SETTINGS.intersection(key.split("."))
        or _PER_RUN.search(key)
        or _PART.fullmatch(key)
        or _NO_EFFECT.fullmatch(key)
    )


def _last(key: str) -> str:
    return key.rpartition(".")[2]


def _first_step(flat: Row) -> str | None:
    """NeuralBench's study is a chain of steps, the first of which reads the dataset."""
    steps = (v for key, v in flat.items() if re.fullmatch(r"data\.study(\.steps\.\w+)+\.name", key))
    return next((name for name in steps if name != _CHAIN), None)


def _fields(value: Any) -> Mapping[str, Any] | None:
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return getattr(value, "__dict__", None)


def _flatten(values: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Row:
    flat = {}
    for key, value in values.items():
        if str(key).startswith("_"):
            continue
        if key == "steps" and isinstance(value, list) and all(map(_fields, value)):
            value = dict(enumerate(value))
        if hasattr(value, "state_dict"):  # A PyTorch loss or model is known by its class.
            flat[f"{prefix}{key}"] = type(value).__name__
            continue
        inner = _fields(value) if depth < _MOST_LEVELS else None
        if inner is None:
            flat[f"{prefix}{key}"] = value
        else:
            flat |= _flatten(inner, f"{prefix}{key}.", depth + 1)
    return flat


def _text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, list | tuple) else str(value)
