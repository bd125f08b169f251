"""The ways to get a benchmark: from runs, a table, a file, or an earlier report's inputs."""

import json
import math
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    ValidationError,
    create_model,
)

from cortally.analyses.naming import ModelNames
from cortally.analyses.options import COLUMNS, ReportOptions, TableOptions
from cortally.analyses.origin import Origin
from cortally.analyses.preparation import is_needed, needed_rows, prepare, ranked_models
from cortally.analyses.scores import Scores
from cortally.base.errors import (
    IncompleteBenchmarkError,
    InputError,
    MixedProtocolsError,
    RunChoiceError,
)
from cortally.base.model_uris import unmarked
from cortally.base.notes import collect_notes
from cortally.base.text import read_text
from cortally.base.validation import type_checked
from cortally.benchmark import Benchmark, BenchmarkGroup
from cortally.metrics.leave_out import FEWEST_UNITS
from cortally.report.files import INPUTS
from cortally.scores.checkpoint_names import tell_apart
from cortally.scores.files import read_table, standardize
from cortally.scores.files.sheet import FLAGS, NUMBERS, TEXTS
from cortally.scores.published import OtherEditionError, is_published
from cortally.scores.scales import directions_of_old_reports
from cortally.scores.table import MAX_MODELS, rows_named, tidy
from cortally.scores.unit_errors import Sample
from cortally.tracking.schema import NUMBER_METRICS, SCHEMA_VERSION, TEXT_TAGS

MAX_BYTES = 2**30


@type_checked
def load_runs(
    experiment: str | None = None,
    *,
    filter: str | None = None,
    tracking_uri: str | None = None,
    metric: str | Mapping[str, str] | None = None,
    split: str = "test",
    history: str | None = None,
    keys: Collection[str] | None = None,
    failed: Sequence[Mapping[Any, object]] = (),
    **options: Any,
) -> Benchmark:
    """Read the complete, finished runs of an experiment.

    Parameters
    ----------
    experiment : str, optional
        Defaults to MLflow's setting, or else ``"cortally"``.
    filter : str, optional
        An MLflow search filter, such as ``"tags.`cortally.modality` = 'eeg'"``.
    tracking_uri : str, optional
        Defaults to MLflow's setting, or else ``sqlite:///mlflow.db``.
    metric : str or mapping, optional
        Rank by this metric, or by one for each task, in place of the runs' headline.
    split : {"test", "val"}
        With ``"val"``, rank on validation scores, and read no test score.
    history : {"last", "mean"}, optional
        The score of a run that logged it several times. Without this, such a run is refused.
    keys : collection of str, optional
        Read exactly the runs with these values of ``cortally.key``. A mapping gives each key tags
        to read its run with.
    failed : list of mappings, optional
        The tags of runs that failed, besides those in the store. Their cells are gaps.
    **options
        ``missing``, ``protocol``, ``models``, ``reference_models``, ``modality``,
        ``normalization`` and ``metric_direction``. A ``models:/`` URI stands for the rows of those
        weights. For runs without cortally's tags, also where to
        find ``model``, ``score``, ``task``, ``dataset`` and ``seed``, as in
        ``model="params.arch", score="metrics.val_acc"``. Further params join a name:
        ``model=["params.arch", "params.lr"]``. ``ignore`` lists params that may differ among seeds.
    """
    from cortally.scores.runs import read_runs
    from cortally.tracking.store import open_store

    fields = _take_columns(options)
    ignored = options.pop("ignore", None)
    if ignored:
        fields["ignore"] = ignored
    checked = TableOptions.of(options)
    store = open_store(experiment, tracking_uri)
    passed_over: set[str] = set()

    def needs(model: str) -> bool:
        if not is_needed(model, checked):
            passed_over.add(model)
        return model not in passed_over

    def read(needs: Callable[[str], bool]) -> pd.DataFrame:
        rows = read_runs(
            store,
            filter=filter,
            keys=keys,
            metric=metric,
            split=split,
            fields=fields,
            history=history,
            failed=failed,
            needs=needs,
        )
        return tell_apart(rows, checked.protocol)

    with collect_notes() as notes:
        table = read(needs)
        checked = ModelNames(table, store.uri, store.experiment).in_options(checked)
        # Only the rows show which models a URI means, and faults of their runs must not pass.
        asked = {unmarked(model) for model in table["model"].unique() if is_needed(model, checked)}
        if asked & passed_over:
            table = read(lambda model: model in asked or model not in passed_over)
    if table["model"].nunique() > MAX_MODELS:
        table = table[needed_rows(table, checked)]
    origin = Origin(store.uri, store.experiment, filter, store.run_url(""))
    return Benchmark._of(prepare(table, checked, tuple(notes)), origin)


def load_df(df: pd.DataFrame, **options: Any) -> Any:
    """Read a score table, and return a :class:`Benchmark`.

    Parameters
    ----------
    df : DataFrame
        A row for each score, or a column for each dataset or model.
    model, task, dataset, metric, score, seed, fold, subject, recording, cohort : str, optional
        The names of those columns, where they differ.
    norm_ref_low, norm_ref_high : number, model name, or mapping from dataset, optional
        The bounds of the normalisation. A missing one is the lowest or highest seed mean.
    metric_type_bounds : mapping, optional
        Bounds ``(low, high)`` by metric, in place of those two.
    normalization : {"auto", "ceiling", "dummy", "max", "minmax"}, default "auto"
        In place of any bounds.
    metric_direction : mapping, optional
        ``"min"`` or ``"max"`` by metric or by dataset, where the metric's name does not tell.
    missing : str, default "raise"
        The policy for gaps. ``drop_incomplete=True`` is ``missing="drop-models"``.
    modality : str, optional
        The only one to rank, or ``"pooled"``. By default each is ranked separately.
    reference_models : list of str, optional
        The models that set ranks and scale, or ``"all"``. By default, all but the checkpoints,
        which are the models with a ``family`` and a ``step``, and those with a ``layer``.
    condition_col : str, optional
        Return a :class:`BenchmarkGroup`, with a benchmark for each value of this column.
    """
    if not isinstance(df, pd.DataFrame):
        raise TypeError(
            f"df must be a DataFrame, not {type(df).__name__}. For a file, use load_csv."
        )
    with collect_notes() as notes:
        table = standardize(df, _take_columns(options))
    return _from_table(table, options, tuple(notes), Origin())


@type_checked
def load_csv(path: str | Path, **options: Any) -> Any:
    """Read a CSV, TSV, xlsx or Parquet file of scores, with the options of :func:`load_df`."""
    with collect_notes() as notes:
        table = read_table(path, _take_columns(options))
    return _from_table(table, options, tuple(notes), Origin(file=str(Path(path).absolute())))


def _take_columns(options: dict[str, Any]) -> dict[str, str]:
    given = {name: options.pop(name, None) for name in COLUMNS}
    given["condition"] = options.get("condition_col")
    return {name: column for name, column in given.items() if column is not None}


def prepare_table(table: pd.DataFrame, options: TableOptions, notes: tuple[str, ...]) -> Scores:
    """Prepare a table that was read. Exported runs cannot be chosen as those of a store can."""
    try:
        return prepare(table, options, notes)
    except RunChoiceError as error:
        if "logged_by" not in table:
            raise
        raise type(error)(
            f"{error}\nThese runs are from an export, where the options that choose and name a "
            "store's runs do not apply. Delete the rows that should not count, name the columns "
            "of the models with `model`, or run 'cortally benchmark' on the store."
        ) from error


def _from_table(
    table: pd.DataFrame, options: dict[str, Any], notes: tuple[str, ...], origin: Origin
) -> Benchmark | BenchmarkGroup:
    grouped = options.pop("condition_col", None) is not None
    if options.pop("drop_incomplete", False):
        options = {"missing": "drop-models"} | options
    checked = TableOptions.for_tables(options)
    if not grouped:
        return Benchmark._of(prepare_table(table, checked, notes), origin)
    blank = table["condition"].isna()
    if blank.any():
        where = rows_named(table[blank].assign(run_id=None))
        raise InputError(f"There is no condition in {where}. Fill it in.")
    parts = {c: prepare(rows, checked, notes) for c, rows in table.groupby("condition")}
    return BenchmarkGroup({c: Benchmark._of(part, origin) for c, part in parts.items()})


_Number = Annotated[StrictInt, Field(gt=-(2**63), lt=2**63)] | StrictFloat
_COLUMNS: dict[str, Any] = (
    dict.fromkeys((*NUMBERS, *NUMBER_METRICS), (list[_Number | None], []))
    | dict.fromkeys((*TEXTS, *TEXT_TAGS), (list[str | None], []))
    | dict.fromkeys(FLAGS, (list[bool | None], []))
)
_Columns = create_model(
    "_Columns", __config__=ConfigDict(extra="allow", coerce_numbers_to_str=True), **_COLUMNS
)


class _Jackknife(BaseModel):
    values: Annotated[dict[str, Annotated[list[float], Field(min_length=2)]], Field(min_length=1)]
    count: int
    vote: float

    def as_sample(self, key: str) -> Sample:
        """Release 0.1.0 kept pseudo-values, without their subjects' names or sizes."""
        n = len(next(iter(self.values.values())))
        return Sample(
            kind="subjects",
            shares={f"{key}/{place}": 1 / n for place in range(n)},
            values={m: [x / math.sqrt(n * (n - 1)) for x in xs] for m, xs in self.values.items()},
            seed_noise={},
            count=self.count,
            df=n - 1,
            doubt=math.sqrt(2) * self.vote / self.count,
        )


class _Inputs(BaseModel):
    cortally: str
    experiment: str | None
    filter: str | None
    run_url: str | None
    options: dict[str, Any]
    notes: tuple[str, ...]
    runs: Annotated[list[dict[str, Any]], Field(min_length=1)]
    samples: dict[str, list[Sample]] = {}
    subjects: dict[str, _Jackknife | str] = {}


def read_inputs(path: Path, name: str | None = None) -> tuple[Benchmark, ReportOptions]:
    """Return the benchmark and options that the file records. No run is read."""
    name = name or str(path)
    content = _of_known_schema(read_text(path, max_bytes=MAX_BYTES), name)
    try:
        stored = _Inputs.model_validate(content)
        table = _table(stored.runs)
        for key, old in stored.subjects.items():
            if isinstance(old, _Jackknife) and old.count >= FEWEST_UNITS:
                stored.samples[key] = [old.as_sample(key)]
    except ValueError as error:
        place = error.errors()[0]["loc"][:1] if isinstance(error, ValidationError) else ()
        raise InputError(
            f"{name} is damaged, at {(*place, 'runs')[0]!r}. Give the file as cortally wrote it."
        ) from error
    options = stored.options
    report = {key: options.pop(key) for key in ReportOptions.model_fields if key in options}
    samples = stored.model_dump(include={"samples"})["samples"]
    origin = Origin(None, stored.experiment, stored.filter, stored.run_url, samples, str(path))
    try:
        if stored.cortally == "0.1.0":
            data = _as_first_release(table, TableOptions.of(options), stored.notes)
        else:
            data = prepare(table, TableOptions.of(options), stored.notes)
        return Benchmark._of(data, origin), ReportOptions.of(report)
    except InputError as error:
        raise InputError(
            f"{name} cannot be replayed. It was changed, or needs a newer cortally: {error}"
        ) from error


def read_benchmark(source: str, tracking_uri: str | None) -> tuple[Benchmark, ReportOptions]:
    """Do the same for a benchmark run's ID, for that file, or for a report's folder."""
    if source.endswith(".json") or Path(source).is_dir():
        return read_inputs(Path(source) / INPUTS if Path(source).is_dir() else Path(source))
    from cortally.tracking.artifacts import download

    with tempfile.TemporaryDirectory() as folder:
        remedy = "Give the ID of a finished benchmark run"
        path = download(source, INPUTS, Path(folder), tracking_uri, remedy)
        return read_inputs(path, f"The {INPUTS} of the run {source}")


def _as_first_release(table: pd.DataFrame, options: TableOptions, notes: tuple[str, ...]) -> Scores:
    """It assumed directions, and ranked models that are not comparable. A replay has no flags."""
    directions = directions_of_old_reports(tidy(table)) | options.metric_direction
    options = options.model_copy(update={"metric_direction": directions})
    try:
        return prepare(table, options, notes)
    except OtherEditionError:
        published = set(table.loc[is_published(table), "model"])
        ranked = ranked_models(table, options) or table["model"].unique()
        local = tuple(model for model in ranked if model not in published)
        return prepare(table, options.model_copy(update={"models": local}), notes)
    except (MixedProtocolsError, IncompleteBenchmarkError):
        return prepare(table, options.model_copy(update={"missing": "drop-models"}), notes)


def _of_known_schema(text: str, name: str) -> Any:
    """Only the number is looked at, since a newer schema may have moved all else."""
    try:
        content = json.loads(text)
        is_newer = content["schema"] > SCHEMA_VERSION
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name} is not the {INPUTS} of a benchmark. Give that, or a run's ID."
        ) from error
    if is_newer:
        raise InputError(
            f"{name} has schema {content['schema']}, and this cortally reads up to "
            f"{SCHEMA_VERSION}. Update cortally."
        )
    return content


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if any(row.keys() != rows[0].keys() for row in rows):
        raise ValueError("the rows have different columns")
    columns = _Columns.model_validate({name: [row[name] for row in rows] for name in rows[0]})
    checked = dict(columns)
    return pd.DataFrame({name: checked[name] for name in rows[0]})
