"""The suites' tables: a row for each task or dataset, and a column for each model."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cortally.analyses.suites import Suite
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.scores.grid import mean_of_present

_SMALL = 5e-3


def add_tables(outputs: SuiteOutputs, core: Suite | None, full: Suite) -> None:
    """Add the results, the ranks and the list of pretraining overlaps."""
    if core is not None:
        columns = list(range(len(core.grid.datasets)))
        outputs.tables["core/core_results_table"] = _results(core, columns, with_dataset=False)
        outputs.tables["core/core_rank_table"] = task_table(core, core.ranks)
    several = full.tasks_with(2)
    if several:
        columns = [j for at in several.values() for j in at]
        outputs.tables["full/full_table"] = _results(full, columns, with_dataset=True)
        outputs.tables["full/full_rank_table"] = task_table(full, full.ranks)
    if full.overlap.any():
        rows = [
            (full.grid.datasets[j].task, full.about["name"][j], full.grid.models[i])
            for j, i in np.argwhere(full.overlap.T)
        ]
        names = ["task_name", "dataset_name", "model_name"]
        outputs.tables["other/pretraining_overlap"] = pd.DataFrame(sorted(rows), columns=names)


def task_table(suite: Suite, values: np.ndarray) -> pd.DataFrame:
    """Average within tasks, and end with the average over them, by modality if several."""
    names = list(suite.tasks)
    means = np.column_stack([mean_of_present(values[:, at]) for at in suite.tasks.values()])
    modalities = suite.about["modality"].iloc[[at[0] for at in suite.tasks.values()]]
    averages = {}
    if modalities.nunique() > 1:
        for name in sorted(set(modalities.dropna())):
            averages[f"average ({name})"] = mean_of_present(means[:, modalities.isin([name])])
    averages["average"] = mean_of_present(means)
    body = np.vstack([means.T, *averages.values()])
    return _by_model(suite, {"task_name": [*names, *averages]}, body)


def _results(suite: Suite, columns: list[int], *, with_dataset: bool) -> pd.DataFrame:
    datasets = [suite.grid.datasets[j] for j in columns]
    keys = {"task_name": [dataset.task for dataset in datasets]}
    if with_dataset:
        keys["dataset_name"] = list(suite.about["name"][columns])
    keys["metric_name"] = [dataset.metric for dataset in datasets]
    means, sd = suite.grid.cells * suite.scales, suite.sd * suite.scales
    body = [_cells(means[:, j], sd[:, j]) for j in columns]
    return _by_model(suite, keys, np.array(body, dtype=object))


def _cells(means: np.ndarray, sd: np.ndarray) -> list[str]:
    """Three decimals, unless that would hide the differences between very small scores."""
    form = "z.3e" if 0 < np.nan_to_num(np.abs(means)).max() < _SMALL else "z.3f"
    return [
        " ± ".join(format(value, form) for value in pair if not math.isnan(value))
        for pair in zip(means, sd, strict=True)
    ]


def _by_model(suite: Suite, keys: Mapping[str, Sequence[str]], body: np.ndarray) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(keys), pd.DataFrame(body, columns=suite.grid.models)], axis=1)
