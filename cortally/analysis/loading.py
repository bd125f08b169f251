"""The ways to get a benchmark."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analysis.asked import is_needed
from cortally.analysis.benchmark import Benchmark
from cortally.analysis.group import BenchmarkGroup
from cortally.analysis.options import TableOptions
from cortally.analysis.origin import Origin
from cortally.analysis.prepared import prepare
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError
from cortally.base.notes import collect_notes
from cortally.base.validation import type_checked
from cortally.scores.files import read_table, standardize
from cortally.scores.table import rows_named

COLUMN_OPTIONS = (
    *("model", "task", "dataset", "metric", "score"),
    *("seed", "fold", "subject", "recording", "cohort"),
)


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
        Read exactly the runs with these values of ``cortally.key``.
    failed : list of mappings, optional
        The tags of runs that failed, besides those in the store. Their cells are gaps.
    **options
        ``missing``, ``protocol``, ``models``, ``reference_models``, ``modality``,
        ``normalization`` and ``metric_direction``. For runs without cortally's tags, also where to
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
    with collect_notes() as notes:
        table = read_runs(
            store,
            filter=filter,
            keys=keys,
            metric=metric,
            split=split,
            fields=fields,
            history=history,
            failed=failed,
            needs=lambda model: is_needed(model, checked),
        )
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
        which are the models with a ``family`` and a ``step``.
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
    given = {name: options.pop(name, None) for name in COLUMN_OPTIONS}
    given["condition"] = options.get("condition_col")
    return {name: column for name, column in given.items() if column is not None}


def prepare_table(table: pd.DataFrame, options: TableOptions, notes: tuple[str, ...]) -> Scores:
    """Prepare a table that was read. Refusals of exported runs name flags that need their store."""
    try:
        return prepare(table, options, notes)
    except InputError as error:
        if "logged_by" not in table or not re.search(
            r" (-m|--(map|filter|protocol))\b", str(error)
        ):
            raise
        raise type(error)(
            f"{error}\nThese runs are from an export, where -m, --map, --filter and --protocol do "
            "not apply. Delete the rows that should not count, name the columns of the models "
            "with --model, or run 'cortally benchmark' on the store."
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
    if (blank := table["condition"].isna()).any():
        where = rows_named(table[blank].assign(run_id=None))
        raise InputError(f"There is no condition in {where}. Fill it in.")
    parts = {c: prepare(rows, checked, notes) for c, rows in table.groupby("condition")}
    return BenchmarkGroup({c: Benchmark._of(part, origin) for c, part in parts.items()})
