"""One run as a row of the score table."""

import re
from collections.abc import Mapping
from typing import Any

from cortally.base.errors import InputError
from cortally.base.phrases import listing, unknown
from cortally.scores.validation import validation_key
from cortally.tracking import schema
from cortally.tracking.schema import Kind, Stage, Tag, metric_key, metric_name, rescoring_tags
from cortally.tracking.search import StoredRun

REQUIRED_TAGS = (Tag.TASK, Tag.MODEL, Tag.SEED, Tag.METRIC)
_FIELD_TAGS = {
    "model": Tag.MODEL,
    "task": Tag.TASK,
    "dataset": Tag.DATASET,
    "seed": Tag.SEED,
    "fold": Tag.FOLD,
    "recording": Tag.RECORDING,
}


def tagged_row(
    run: StoredRun, metric: str | Mapping[str, str] | None, split: str
) -> dict[str, Any]:
    """Read a run that has cortally's tags."""
    tags = {name: value.strip() for name, value in run.tags.items() if value.strip()}
    optional = [Tag.SEED] if tags.get(Tag.KIND) == Kind.IMPORT else []
    if absent := [str(tag) for tag in REQUIRED_TAGS if tag not in tags and tag not in optional]:
        raise InputError(
            f"The run {run.run_id} has the tag {Tag.METRIC} but no value for {listing(absent)}. "
            "Set the tag, or delete the run."
        )
    task = tags[Tag.TASK]
    chosen = metric.get(task) if isinstance(metric, Mapping) else metric
    key = chosen or tags[Tag.METRIC]
    if not key.startswith(f"{Stage.TEST}/") and metric_key(Stage.TEST, key) in run.metrics:
        key = metric_key(Stage.TEST, key)
    name = metric_name(key) if chosen else tags.get(Tag.METRIC_NAME, metric_name(key))
    flags = {
        column: tags.get(tag, "").casefold() == "true" for column, tag in schema.FLAG_TAGS.items()
    }
    if split == "val":
        key, flags["optimistic"] = validation_key(run, name)
        name = metric_key(Stage.VAL, name)
        flags["at_chance"] = False  # It is a verdict on the test score.
    return {
        "model": tags[Tag.MODEL],
        "task": task,
        "dataset": tags.get(Tag.DATASET, task),
        "metric": name,
        "score": run.value(key),
        "seed": _whole(tags.get(Tag.SEED)),
        "run_id": run.run_id,
        "fold": _whole(tags.get(Tag.FOLD, "0")),
        "train_fraction": _fraction(run),
        **{column: tags.get(tag) for column, tag in schema.TEXT_TAGS.items()},
        **flags,
        **{column: run.value(column) for column in schema.NUMBER_METRICS},
        **dict(zip(("rescored", "direction"), map(tags.get, rescoring_tags(name)), strict=True)),
        "start_time": run.start_time,
    }


def mapped_row(run: StoredRun, fields: Mapping[str, str], experiment: str) -> dict[str, Any] | None:
    """Read any run by ``fields``, and else by cortally's tags; None if it lacks a field."""
    row: dict[str, Any] = {name: run.tags.get(tag) for name, tag in _FIELD_TAGS.items()}
    key = run.tags.get(Tag.METRIC)
    for name, field in fields.items():
        kind, _, own = field.partition(".")
        own = own.strip('`"')
        if name not in (*_FIELD_TAGS, "score"):
            raise InputError(unknown("field", name, [*_FIELD_TAGS, "score"]))
        places = {
            "params": run.params,
            "tags": run.tags,
            "attributes": {"run_id": run.run_id, "run_name": run.tags.get("mlflow.runName")},
        }
        if kind not in (["metrics"] if name == "score" else places):
            form = (
                "metrics.NAME"
                if name == "score"
                else "params.NAME, tags.NAME or attributes.run_name"
            )
            raise InputError(f"{name} must be given as {form}; got {field!r}.")
        if name == "score":
            key = own
        elif (value := places[kind].get(own)) is None:  # type: ignore[attr-defined]
            return None
        else:
            row[name] = value
    if key not in run.metrics or not row["model"]:
        return None
    row["task"] = row["task"] or row["dataset"] or experiment
    return row | {
        "dataset": row["dataset"] or row["task"],
        "metric": metric_name(key),
        "score": run.value(key),
        "seed": _whole(row["seed"]),
        "run_id": run.run_id,
        "train_fraction": _fraction(run) if Tag.TRAIN_FRACTION in run.tags else None,
        **{
            column: run.tags.get(schema.TEXT_TAGS[column])
            for column in ("protocol", "config", "source", "modality", "version")
        },
        "start_time": run.start_time,
    }


def _whole(text: str | None) -> str | None:
    """Spell 7, 07 and 7.0 alike."""
    return text and re.sub(r"^0*([0-9]+)(\.0*)?$", r"\1", text)


def _fraction(run: StoredRun) -> float:
    text = run.tags.get(Tag.TRAIN_FRACTION, "1")
    try:
        if 0 < float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise InputError(
        f"The run {run.run_id} has {Tag.TRAIN_FRACTION} = {text!r}. Set it to a number above 0 "
        "and at most 1."
    )
