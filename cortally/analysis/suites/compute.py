"""What the runs cost: a record for each, and mean rank against time and size."""

from functools import partial

import pandas as pd

from cortally.analysis.suites.outputs import SuiteOutputs
from cortally.analysis.suites.suite import Suite
from cortally.report.figures.suite_compute import compute_figure
from cortally.report.tables import to_records
from cortally.scores.table import numbers

_COUNTS = ("n_total_params", "n_trainable_params")
_COSTS = ("training_time_s", "peak_cpu_memory_mb", "peak_gpu_memory_mb", *_COUNTS)
_AXES = {"training_time_s": "Training time (s)", "n_total_params": "Parameters"}
_KEYS = {"task": "task_name", "dataset": "dataset_name", "model": "model_name"}


def add_compute(outputs: SuiteOutputs, rows: pd.DataFrame, full: Suite) -> None:
    """Add the records and the figure, if any row states a cost."""
    rows = rows.reset_index(drop=True)
    costs = pd.DataFrame({name: numbers(rows, name) for name in _COSTS})
    runs = rows[[*_KEYS, "seed", "run_id"]].join(costs).dropna(subset=list(_COSTS), how="all")
    runs = runs.drop_duplicates()
    if runs.empty:
        return
    records = to_records(runs.rename(columns=_KEYS))
    for record in records:
        record |= {name: round(record[name]) for name in _COUNTS if record[name] is not None}
    outputs.records["other/computational_stats"] = records

    models, cut = full.drawn_models()
    cells = runs.groupby(["model", "task", "dataset"])[list(_AXES)].mean()
    typical = cells.groupby("model").median().reindex(models).rename(columns=_AXES)
    typical = typical[typical > 0].dropna(how="all").dropna(axis=1, how="all")
    if len(typical) < 2:
        return
    title = "Mean rank against cost"
    outputs.add_figure(
        "other/compute",
        title,
        partial(compute_figure, title, full.mean_rank, typical, full.looks),
        "The rank is that of Full. A cost is the median over a model's datasets of its mean over "
        "seeds, and a model that states none is not drawn. Times depend on the machine.",
        full.gaps_note,
        cut,
    )
