"""Finds the rows that a name stands for, so that a ``models:/`` URI serves wherever a name does.

Every option and argument that names a model passes through here before an analysis or a report
sees it. What is stored therefore holds rows' names, and no alias.
"""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.model_uris import (
    ModelUri,
    is_model_uri,
    marked,
    parse_model_uri,
    unmarked,
    variant_of,
)
from cortally.base.options import Options
from cortally.base.phrases import listing
from cortally.scores.table import numbers, texts
from cortally.tracking.schema import DEFAULT_EXPERIMENT, Artifact

OptionsT = TypeVar("OptionsT", bound=Options)

# Options and the arguments of analyses name models by these keywords.
_ONE = ("candidate", "baseline", "reference", "calibration_model", "model_a", "model_b")
_ONE_OR_NEW = ("model",)
_SEVERAL = ("models", "reference_models", "keep_models", "estimate")
_NESTED = ("pairs", "norm_ref_low", "norm_ref_high", "metric_type_bounds")
_DESCRIBING = (
    *("model", "base_model", "family", "adaptation", "checkpoint_hash"),
    *("model_uri", "model_id", "registered_at", "run_id"),
)
_MOST_IN_COMMAND = 6
# How a row was found for a URI, best first.
_BY_ITS_NAME, _BY_URI, _BY_LOGGED_MODEL, _BY_RECORD = range(4)


@dataclass(frozen=True)
class _Weights:
    """What a URI meant when it was asked for. Without a store, only ``uri`` is known."""

    uri: ModelUri
    model_id: str | None = None
    registered_at: int | None = None


@dataclass(frozen=True, eq=False)
class ModelNames:
    """The models of a score table, and the store in which aliases are looked up, once each.

    Any name that stands for nothing else is returned as it is, for its user to accept or refuse.

    Attributes
    ----------
    ranked : collection of str
        Where one row is needed, these come before the table's other models.
    is_plan : bool
        Whether the rows are yet to be trained.
    """

    table: pd.DataFrame
    tracking_uri: str | None = None
    experiment: str | None = None
    ranked: Collection[str] = ()
    is_plan: bool = False
    _meanings: dict[str, _Weights] = field(default_factory=dict, repr=False)

    def in_options(self, options: OptionsT) -> OptionsT:
        """Return the options with the names of rows."""
        given = dict(options)
        named = self.in_arguments(given)
        changes = {name: value for name, value in named.items() if value != given[name]}
        return options.model_copy(update=changes) if changes else options

    def in_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Do the same for the arguments of an analysis."""
        named = dict(arguments)
        for keyword, value in arguments.items():
            if keyword in _ONE + _ONE_OR_NEW and isinstance(value, str):
                named[keyword] = self.one(value, may_be_new=keyword in _ONE_OR_NEW)
            elif keyword in _SEVERAL and isinstance(value, Iterable):
                named[keyword] = self.several(value)
            elif keyword in _NESTED:
                named[keyword] = self._within(value)
        return named

    def several(self, names: Iterable[str], *, ranked: bool = False) -> tuple[str, ...]:
        """Return all rows of all names, or with ``ranked`` their ranked ones if they have any."""
        listed = [names] if isinstance(names, str) else map(str, names)
        return tuple(row for name in listed for row in self._rows_or_refuse(name, ranked))

    def one(self, name: str, *, may_be_new: bool = False) -> str:
        """Return the name's only row. One that ``may_be_new`` and has none keeps its URI."""
        if may_be_new and not self._rows(name):
            return f"{self._meaning(name).uri}{parse_model_uri(name).variant}"
        rows = self._rows_or_refuse(name, ranked=True)
        if len(rows) == 1:
            return rows[0]
        remedy = "Name one of them"
        if is_model_uri(name):
            uri, spellings = parse_model_uri(name), self._spellings.loc[rows]
            exact = spellings.index[spellings.eq(uri.variant).any(axis=1)]
            if uri.variant and len(exact) == 1:
                return exact[0]
            distinct = spellings["full"].drop_duplicates(keep=False)
            distinct = distinct[distinct.str.startswith("+")]
            if len(distinct):
                remedy += f", or add its adaptation, as in '{uri}{distinct.iloc[0]}'"
        raise InputError(f"{name} stands for several rows: {listing(rows)}. {remedy}.")

    def _within(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.one(value)
        if isinstance(value, dict):
            return {key: self._within(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._within, value))
        return tuple(map(self._within, value)) if isinstance(value, tuple) else value

    def _rows_or_refuse(self, name: str, ranked: bool) -> list[str]:
        rows = self._rows(name)
        if not rows:
            raise self._not_evaluated(name)
        return (ranked and [row for row in rows if row in self.ranked]) or rows

    def _rows(self, name: str) -> list[str]:
        """Only a URI can have none."""
        if not (is_model_uri(name) or "@" in name) or name in self._models.index:
            return [name]
        if not is_model_uri(name):
            hashes = self._models["checkpoint_hash"].dropna()
            alike = [
                row
                for row, file in hashes.items()
                if name in (unmarked(row), marked(unmarked(row), file))
            ]
            return alike or [name]
        weights, variant = self._meaning(name), parse_model_uri(name).variant
        ways = dict(self._tagged(weights))
        rows = self._best(ways, variant)
        return rows or self._best(dict(self._recorded(weights)), variant)

    def _meaning(self, name: str) -> _Weights:
        uri = parse_model_uri(name)._replace(variant="")
        if str(uri) not in self._meanings:
            self._meanings[str(uri)] = self._look_up(uri)
        return self._meanings[str(uri)]

    def _look_up(self, uri: ModelUri) -> _Weights:
        """A version that has been deleted from the registry keeps its scores."""
        if self.tracking_uri:
            from cortally.tracking.registry import NoSuchModelError, resolve_model

            try:
                model = resolve_model(str(uri), self.tracking_uri)
                return _Weights(parse_model_uri(model.uri), model.model_id, model.registered_at)
            except NoSuchModelError:
                if str(uri) not in set(self._described["model_uri"]):
                    raise
        elif uri.alias:
            known = sorted(self._described["model_uri"].dropna().unique())
            raise InputError(
                f"These scores were not read from a store, so {uri} cannot be looked up. Give "
                + (f"the version's number: {listing(known)}." if known else "the model's name.")
            )
        return _Weights(uri, uri.model_id)

    def _tagged(self, weights: _Weights) -> Iterator[tuple[str, int]]:
        """A name and number may have been those of a registered model that has been deleted."""
        uri = weights.uri
        for row in self._described.itertuples():
            is_same_model = row.model_id == weights.model_id
            if weights.registered_at and pd.notna(row.registered_at):
                is_deleted = row.registered_at != str(weights.registered_at)
            else:
                is_deleted = bool(weights.model_id) and pd.notna(row.model_id)
            if row.model_uri == str(uri) and (is_same_model or not is_deleted):
                has_its_name = str(row.family).endswith(f"@{uri.name}")
                yield row.model, _BY_ITS_NAME if has_its_name else _BY_URI
            elif is_same_model:
                yield row.model, _BY_LOGGED_MODEL

    def _recorded(self, weights: _Weights) -> Iterator[tuple[str, int]]:
        """Runs of 0.1.0 have no such tags, but their ``config.json`` has the URI."""
        rows = self._described.dropna(subset=["checkpoint_hash", "run_id"])
        rows = rows[rows["model_uri"].isna()]
        if rows.empty or not self.tracking_uri:
            return
        from cortally.tracking.artifacts import read_record
        from cortally.tracking.store import open_store

        store = open_store(self.experiment, self.tracking_uri)
        by_id = weights.model_id and str(ModelUri(model_id=weights.model_id))
        names = [row.removesuffix(variant_of(row)) for row in rows["model"]]
        for _, runs in rows.assign(name=names).groupby(["name", "checkpoint_hash"]):
            newest, origin = runs.iloc[-1], ""
            with suppress(InputError):  # An imported score has no files.
                record = read_record(store, newest["run_id"], Artifact.CONFIG)
                origin = (record.get("checkpoint") or {}).get("origin", "")
            is_since = newest["start_time"] >= (weights.registered_at or 0)
            if origin == by_id or (origin == str(weights.uri) and is_since):
                yield from ((model, _BY_RECORD) for model in runs["model"])

    def _best(self, ways: Mapping[str, int], variant: str) -> list[str]:
        """Of rows that differ only in what their weights are called, keep the best found."""
        rows = self._spellings.loc[sorted(ways)]
        if variant:
            longer = tuple(variant + mark for mark in "[+ ")
            fits = [variant in own or own[1].startswith(longer) for own in rows.to_numpy().tolist()]
            rows = rows.loc[fits]
        way = pd.Series(ways, rows.index, dtype=int)
        bases = self._models.loc[rows.index, "base_model"].fillna("")
        return list(rows.index[way == way.groupby([bases, rows["full"]]).transform("min")])

    @cached_property
    def _described(self) -> pd.DataFrame:
        """The newest run of each model and file of weights, oldest first."""
        rows = self.table.reset_index(drop=True)
        described = pd.DataFrame({name: texts(rows, name).astype(object) for name in _DESCRIBING})
        described = described.assign(start_time=numbers(rows, "start_time").fillna(0))
        described = described.sort_values("start_time", kind="stable")
        return described.drop_duplicates(_DESCRIBING[:-1], keep="last")

    @cached_property
    def _models(self) -> pd.DataFrame:
        return self._described.drop_duplicates("model", keep="last").set_index("model").sort_index()

    @cached_property
    def _spellings(self) -> pd.DataFrame:
        """What follows each row's weights, as it is ``shown``, and ``full`` with a default."""
        rows = []
        for model, adaptation in self._models["adaptation"].items():
            shown = variant_of(str(model))
            is_implied = pd.notna(adaptation) and not shown.startswith(f"+{adaptation}")
            rows.append((shown, f"+{adaptation}{shown}" if is_implied else shown))
        return pd.DataFrame(rows, self._models.index, ["shown", "full"], dtype=object)

    def _not_evaluated(self, name: str) -> InputError:
        asked, uri = parse_model_uri(name), self._meaning(name).uri
        called = f"{name.removesuffix(asked.variant)}, which is {uri}," if asked.alias else str(uri)
        others = self._rows(str(asked)) if asked.variant else []
        if others:
            return InputError(
                f"{called} has no row with {asked.variant}, only {listing(others)}. Name one of "
                "those, or evaluate it with that in `adaptations`."
            )
        if self.is_plan:
            return InputError(f"{called} is not among these models. Add it to `checkpoints`.")
        if not self.tracking_uri:
            known = sorted(self._described["model_uri"].dropna().unique())
            held = f", only {listing(known)}" if known else ""
            return InputError(
                f"The column 'model_uri' has no {uri}{held}. Add its scores, or name another model."
            )
        return InputError(
            f"{called} has no score in this benchmark. If it was not evaluated, run: "
            f"{self._command(uri, asked.variant)}"
        )

    def _command(self, uri: ModelUri, variant: str) -> str:
        """No path of a task's or a model's file is stored, so those are left to fill in."""
        from cortally.catalog import list_models, list_tasks

        tasks = sorted(self.table["task"].unique())
        rows = self._described
        siblings = rows["model_uri"].map(str).str.startswith(f"{str(uri).rpartition('/')[0]}/")
        models = sorted(rows.loc[siblings, "base_model"].dropna().unique())
        datasets = sorted(self.table["dataset"].unique())
        is_short = max(len(tasks), len(datasets)) <= _MOST_IN_COMMAND
        words = [
            *("cortally", "run"),
            *(tasks if is_short and set(tasks) <= set(list_tasks()) else ["TASKS"]),
            *(["--dataset", *datasets] if is_short and len(tasks) == 1 else []),
            *("-m", models[0] if len(models) == 1 and models[0] in list_models() else "MODEL"),
            *("-c", str(uri)),
            *(["-w", variant[1:].partition("[")[0].partition("+")[0]] if variant else []),
        ]
        if self.experiment not in (None, DEFAULT_EXPERIMENT):
            words += ["--experiment", str(self.experiment)]
        return shlex.join(words)
