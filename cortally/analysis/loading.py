"""The ways to get a benchmark."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from cortally.analysis.benchmark import Benchmark
from cortally.analysis.options import TableOptions
from cortally.analysis.origin import Origin
from cortally.analysis.prepared import prepare
from cortally.base.errors import collect_notes


def load_runs(
    experiment: str | None = None,
    *,
    filter: str | None = None,
    tracking_uri: str | None = None,
    metric: str | Mapping[str, str] | None = None,
    keys: Collection[str] | None = None,
    **options: Any,
) -> Benchmark:
    """Read the complete, finished runs of an experiment.

    Parameters
    ----------
    experiment : str, default "cortally"
    filter : str, optional
        An MLflow search filter, such as ``"tags.`cortally.modality` = 'eeg'"``.
    tracking_uri : str, optional
        Defaults to MLflow's setting, or else ``sqlite:///mlflow.db``.
    metric : str or mapping, optional
        Rank by this metric, or by one for each task, in place of the runs' headline.
    keys : collection of str, optional
        Read exactly the runs with these values of ``cortally.key``.
    **options
        ``missing``, ``protocol``, ``models``, ``normalization`` and ``metric_direction``.
    """
    from cortally.scores.runs import read_runs
    from cortally.tracking.store import open_store

    checked = TableOptions.of(options)
    store = open_store(experiment, tracking_uri)
    with collect_notes() as notes:
        table = read_runs(store, filter=filter, keys=keys, metric=metric)
    origin = Origin(store.uri, store.experiment, filter, store.run_url(""))
    return Benchmark._of(prepare(table, checked, tuple(notes)), origin)


def load_df(df: pd.DataFrame, **options: Any) -> Benchmark:
    """Read a score table with the columns ``model``, ``dataset``, ``score`` and others."""
    return Benchmark._of(prepare(df, TableOptions.of(options)))
