"""One run as a row of the score table."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Any

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog.editions import COUNTS, paper_pair
from cortally.scores.params import as_text, role, settings, spelt_value
from cortally.tracking import schema
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import (
    FLOOR_MODELS,
    PARAM_PREFIX,
    Kind,
    Stage,
    Tag,
    metric_key,
    metric_name,
    rescoring_tags,
)

ScoreRow = dict[str, Any]
REQUIRED_TAGS = (Tag.TASK, Tag.MODEL, Tag.SEED, Tag.METRIC)
IGNORE = "ignore"
_USER = f"tags.{Tag.USER}"
_FIELD_TAGS = {
    "model": Tag.MODEL,
    "task": Tag.TASK,
    "dataset": Tag.DATASET,
    "seed": Tag.SEED,
    "fold": Tag.FOLD,
    "subject": Tag.SUBJECT,
    "recording": Tag.RECORDING,
    "cohort": Tag.COHORT,
}
_OF_ALTERNATIVES = (Tag.FAMILY, Tag.ADAPTATION, Tag.LAYER)
_NEW_PEOPLE = ("cross_subject", "cross_dataset")  # The splits that test nobody who validates.
_BETWEEN_FIELDS = re.compile(r"\s*[,+]\s*(?=(?:params|tags|attributes|metrics)\.)")
_PLACE = re.compile(r"(params|tags)\..+|attributes\.run_(name|id)", re.DOTALL)


class RunReader:
    """Makes rows of an experiment's runs, by cortally's tags or by the user's ``fields``.

    A field is a place such as ``params.arch``. Further places, after commas or in a list, are
    added to the name: ``params.arch,params.lr`` gives ``eegnet (lr=0.01)``.
    """

    def __init__(
        self,
        experiment: str,
        fields: Mapping[str, str | Sequence[str]],
        metric: str | Mapping[str, str] | None,
        split: str,
    ) -> None:
        self._experiment, self._metric, self._split = experiment, metric, split
        self.fields = {name: _places(name, given) for name, given in fields.items()}
        self._used = {place for places in self.fields.values() for place in places}
        self._ignores_user = _USER in self.fields.pop(IGNORE, ())
        self._model_field = ",".join(self.fields.get("model", [f"tags.{Tag.MODEL}"]))
        if "score" in self.fields and (metric or split == "val"):
            raise InputError("With mapped runs, choose the metric and split as score=metrics.NAME.")

    def finished(self, run: StoredRun) -> ScoreRow | None:
        """Return a finished run's row, or None if it lacks a mapped field."""
        tags = self._tags(run)
        if tags is None:
            return None
        if self.fields:
            if tags.get(Tag.METRIC) not in run.metrics or Tag.MODEL not in tags:
                return None
        else:
            optional = [Tag.SEED] if tags.get(Tag.KIND) == Kind.IMPORT else []
            absent = [str(tag) for tag in REQUIRED_TAGS if tag not in tags and tag not in optional]
            if absent:
                raise InputError(
                    f"The run {run.run_id} has the tag {Tag.METRIC} but no value for "
                    f"{listing(absent)}. Set the tag, or leave the run out with `filter`."
                )
        return self._row(run, tags, self._split)

    def unfinished(self, run: StoredRun) -> ScoreRow | None:
        """Return a row without a score, if the run says what it was training."""
        tags = self._tags(run)
        if tags is None or Tag.MODEL not in tags or Tag.TASK not in tags:
            return None
        return self._row(run, tags | {Tag.METRIC: "score"}, "test") | {"score": float("nan")}

    def _tags(self, run: StoredRun) -> dict[str, str] | None:
        """Return the run's tags, as if the mapped fields had been logged as such."""
        tags = {name: value.strip() for name, value in run.tags.items() if value.strip()}
        for name, (first, *more) in self.fields.items():
            if name == "score":
                tags[Tag.METRIC] = first.removeprefix("metrics.")
                tags.pop(Tag.METRIC_NAME, None)
                continue
            value = _value(run, first)
            if not value:
                return None
            # cortally's own floors are the same for everyone, and are known by their names.
            is_floor = name == "model" and value in FLOOR_MODELS and Tag.KEY in run.tags
            details = {
                _short(place): spelt_value(_value(run, place)) for place in more if not is_floor
            }
            suffix = ", ".join(f"{key}={text}" for key, text in details.items() if text)
            tags[_FIELD_TAGS[name]] = f"{value} ({suffix})" if suffix else value
        if self.fields:
            tags.setdefault(Tag.TASK, tags.get(Tag.DATASET, self._experiment))
        return tags

    def _row(self, run: StoredRun, tags: dict[str, str], split: str) -> ScoreRow:
        task = tags[Tag.TASK]
        chosen = self._metric.get(task) if isinstance(self._metric, Mapping) else self._metric
        key = chosen or tags[Tag.METRIC]
        on_test = metric_key(Stage.TEST, key)
        if "score" not in self.fields and on_test in run.metrics:
            key = on_test
        name = metric_name(key) if chosen else tags.get(Tag.METRIC_NAME, metric_name(key))
        flags = {
            column: tags.get(tag, "").casefold() == "true"
            for column, tag in schema.FLAG_TAGS.items()
        }
        rescored, direction = map(tags.get, rescoring_tags(name))
        if split == "val":
            key, flags["optimistic"] = _validation_key(run, name)
            if key == metric_key(Stage.VAL, name):
                fair = metric_key(Stage.FAIR, name)
                warn(f"Some runs have no {fair}, so the last value of {key} is used for them.")
            name = metric_key(Stage.VAL, name)
            flags["at_chance"] = False  # It is a verdict on the test score.
        # The other metrics of a mapped run are not cortally's, whatever their names.
        is_tagged = Tag.METRIC in run.tags
        return {
            "model": tags[Tag.MODEL],
            "task": task,
            "dataset": tags.get(Tag.DATASET, task),
            "metric": name,
            "score": run.value(key),
            "seed": _whole(tags.get(Tag.SEED)),
            "run_id": run.run_id or None,
            "fold": _whole(tags.get(Tag.FOLD, None if "score" in self.fields else "0")),
            "train_fraction": _fraction(run),
            **{column: tags.get(tag) for column, tag in schema.TEXT_TAGS.items()},
            "edition": tags.get(Tag.EDITION) or _former_edition(run),
            **flags,
            **{name: run.value(name) if is_tagged else None for name in schema.NUMBER_METRICS},
            **_for_choosing(run, name),
            "rescored": rescored,
            "direction": direction,
            "start_time": run.start_time,
            "history_key": key if _may_repeat(run, key, split) else None,
            **self._about_logging(run),
        }

    def _about_logging(self, run: StoredRun) -> ScoreRow:
        """Who logged a run, and how. A key says all that of cortally's own runs."""
        user = "" if self._ignores_user else run.tags.get(Tag.USER, "")
        about: ScoreRow = dict.fromkeys(["logged_params", "own_loop"])
        about |= {"logged_by": user, "model_field": self._model_field}
        if Tag.KEY in run.tags:
            return about | {"made_with": run.tags.get(Tag.MODEL_HASH)}
        params = {f"params.{name}": value for name, value in run.params.items()}
        stated = settings(params)
        unused = tuple(item for item in stated.items() if item[0] not in self._used)
        about["logged_params"] = _shared_text(unused)
        # Without settings, only the script says whether two people ran one model.
        about["made_with"] = None if stated else _file_name(run.tags.get(Tag.SCRIPT, ""))
        if Tag.SCHEMA in run.tags:
            lasting = {
                name: stated.get(name, text)
                for name, text in params.items()
                if role(name, text) != "label"
            }
            about["own_loop"] = (
                hash_json(lasting),
                run.tags.get(Tag.TEST_ORDER),
                run.tags.get(Tag.LOOP),
                Tag.FOLD in run.tags,
            )
        return about


def _places(name: str, given: str | Sequence[str]) -> list[str]:
    known = [*_FIELD_TAGS, "score", IGNORE]
    if name not in known:
        raise InputError(unknown("field", name, known))
    texts = _BETWEEN_FIELDS.split(given) if isinstance(given, str) else given
    parts = [str(text).strip().partition(".") for text in texts]
    places = [kind + dot + key.strip('`"') for kind, dot, key in parts]
    if name == "score":
        if len(places) != 1 or not places[0].startswith("metrics."):
            raise InputError(f"score must be given as metrics.NAME; got {given!r}.")
    elif not places or not all(map(_PLACE.fullmatch, places)):
        raise InputError(
            f"{name} must be given as params.NAME, tags.NAME or attributes.run_name; got {given!r}."
        )
    return places


def _value(run: StoredRun, place: str) -> str:
    kind, _, key = place.partition(".")
    if kind == "attributes":
        return run.run_id if key == "run_id" else run.tags.get("mlflow.runName", "")
    return (run.params if kind == "params" else run.tags).get(key, "").strip()


def _short(place: str) -> str:
    return place.partition(".")[2].removeprefix(schema.PARAM_PREFIX).removeprefix("mlflow.")


def _may_repeat(run: StoredRun, key: str, split: str) -> bool:
    """cortally logs its own scores once, or to correct them, so they need no history."""
    if key not in run.metrics or rescoring_tags(metric_name(key))[0] in run.tags:
        return False
    if Tag.SCHEMA not in run.tags:
        return True
    if key == run.tags.get(Tag.METRIC) or split == "val":
        return False
    return Tag.KEY not in run.tags or not key.startswith((f"{Stage.TEST}/", f"{Stage.CHOSEN}/"))


@lru_cache(maxsize=10_000)
def _shared_text(items: tuple[tuple[str, str], ...]) -> str:
    """Runs repeat their settings, and one copy of each text saves the memory."""
    return as_text(dict(items))


@lru_cache(maxsize=1000)
def _file_name(path: str) -> str | None:
    return PureWindowsPath(path).name or None


def _whole(text: str | None) -> str | None:
    """Spell 7, 07 and 7.0 alike."""
    return text and re.sub(r"^0*([0-9]+)(\.0*)?$", r"\1", text)


def _former_edition(run: StoredRun) -> str | None:
    """A run of 0.1.0 states no edition, but its folds or its training windows can show another."""
    n_train = run.params.get(f"{schema.PARAM_PREFIX}n_train")
    pair = paper_pair(run.tags.get(Tag.TASK, ""), run.tags.get(Tag.DATASET, ""))
    if n_train is None or pair is None or Tag.DEFINITION not in run.tags:
        return None
    if run.value(schema.N_SPLITS) > 1:
        return "several splits, run by 0.1.0"
    if _fraction(run) < 1 or COUNTS[pair].train_windows in (None, int(n_train)):
        return None
    return f"{n_train} windows for training, run by 0.1.0"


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


def _for_choosing(run: StoredRun, name: str) -> ScoreRow:
    """Return the validation score of a run that may be one of several checkpoints or layers."""
    key, _ = _validation_key(run, name)
    if key not in run.metrics or run.tags.keys().isdisjoint(_OF_ALTERNATIVES):
        return dict.fromkeys(["val_score", "val_same_people"])
    is_apart = run.params.get(f"{PARAM_PREFIX}split") in _NEW_PEOPLE
    return {"val_score": run.value(key), "val_same_people": not is_apart}


def _validation_key(run: StoredRun, name: str) -> tuple[str, bool]:
    """Return the metric's key, and whether a choice made on validation data flatters it."""
    fair, chosen, curve = (metric_key(s, name) for s in (Stage.FAIR, Stage.CHOSEN, Stage.VAL))
    if fair in run.metrics:
        return fair, False
    if chosen in run.metrics:
        return chosen, not _chose_nothing(run)
    if curve in run.metrics:
        return curve, False
    return fair, False


def _chose_nothing(run: StoredRun) -> bool:
    """Only of its own runs does cortally know how many epochs and settings they chose among."""
    if schema.PENALTY in run.metrics:
        return False
    if Tag.KEY not in run.tags or run.tags.get(Tag.TUNING_TRIALS, "1") != "1":
        return False
    has_epochs = metric_key(Stage.TRAIN, "loss") in run.metrics
    return not has_epochs or run.params.get(f"{PARAM_PREFIX}max_epochs") == "1"
