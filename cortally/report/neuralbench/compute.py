"""What the runs cost: a record for each, and mean rank against time and size."""

import math
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from cortally.analyses.suites import Suite
from cortally.plotting.style import Looks, framed, label, label_inches, literal, rows_inches
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.report.tables import to_records
from cortally.scores.table import numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_LEGEND_ROWS = 25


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


def compute_figure(title: str, ranks: pd.Series, costs: pd.DataFrame, looks: Looks) -> "Figure":
    """Draw a panel for each column of ``costs``, whose rows are models, on a logarithmic axis."""
    from matplotlib.lines import Line2D
    from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

    models = list(costs.index)
    n_columns = math.ceil(len(models) / _LEGEND_ROWS)
    legend = n_columns * (label_inches(models) + 0.9)
    height = max(0.9 * rows_inches(models[: math.ceil(len(models) / n_columns)]), 3.6)
    figure = framed((4.2 * costs.shape[1] + legend, height), 0.8, legend, 0.6)
    axes = figure.subplots(1, costs.shape[1], sharey=True, squeeze=False)[0]
    for ax, (name, values) in zip(axes, costs.items(), strict=True):
        for number, (model, value) in enumerate(values.items(), 1):
            if not math.isnan(value):
                point, look = (value, ranks[model]), looks[model]
                ax.plot(*point, color=look.color, marker=look.marker)
                ax.annotate(str(number), point, (4, 3), textcoords="offset points", fontsize=8)
        low, high = values.min() / 2, values.max() * 2
        ax.set(xscale="log", xlim=(low, high), xlabel=name)
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
        ax.xaxis.set_major_formatter(FuncFormatter(_short))
        ax.xaxis.set_minor_locator(NullLocator())
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="0.9")
    axes[0].invert_yaxis()
    axes[0].set_ylabel("Mean rank; 1 is best")
    axes[0].set_title(literal(title), loc="left", fontsize=11)
    figure.legend(
        [Line2D([], [], color=looks[m].color, marker=looks[m].marker, ls="") for m in models],
        [f"{number}  {label(model)}" for number, model in enumerate(models, 1)],
        loc="center right",
        ncols=n_columns,
        fontsize=8,
        frameon=False,
    )
    return figure


def _short(value: float, position: int) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{letter}"
    return f"{value:g}"
