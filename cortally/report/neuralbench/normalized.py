"""Core's normalised scores, from the floor to a perfect score or to the best model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.suites import BASELINE, KINDS, Suite
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing
from cortally.plotting.style import Drawing, Looks, framed, label, label_inches, rows_inches
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.report.neuralbench.tables import task_table
from cortally.scores.grid import mean_of_present
from cortally.stats.normalization import Scheme, find_anchors, normalize

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# These stand for kinds, so none is a model's colour.
_STYLES = [("#6A3D9A", "o"), ("#8C6D1F", "s"), ("#555555", "^")]
_MAX_NAMED = 120
_OF_CHECKPOINTS = (
    "Checkpoints do not set the ceiling, and are in the lines only if no other model is."
)


_CEILINGS: dict[Scheme, tuple[str, str]] = {
    "dummy": ("core/core_normalized_summary", "a perfect score"),
    "max": ("core/core_normalized_summary_task_max", "the best model"),
}


def add_normalized(outputs: SuiteOutputs, core: Suite) -> None:
    """Add a table and a figure for each ceiling."""
    learned = [i for i, model in enumerate(core.grid.models) if core.kinds[model] != BASELINE]
    if not learned:
        return
    if core.about["floor"].isna().all():
        warn("Left out core/core_normalized_summary. It needs a score of dummy or chance.")
        return
    for scheme, (stem, ceiling) in _CEILINGS.items():
        if scheme == "max" and core.grid.has_few_references:
            continue
        scores = _normalized(core, learned, scheme)
        kept = ~np.isnan(scores).all(axis=0)
        without = ""
        if not kept.all():
            tasks = listing(np.array(core.grid.labels, dtype=object)[~kept])
            without = f"Left out of {stem}, having no floor or no ceiling above it: {tasks}."
            warn(without)
        if not kept.any():
            continue
        outputs.tables[stem] = task_table(core, scores)
        order = [(name, j) for name, at in core.categories().items() for j in at if kept[j]]
        columns = [j for _, j in order]
        title = f"Core: scores from the floor (0) to {ceiling} (1)"
        draw = partial(
            lines_figure,
            _lines(core, scores[:, columns], [core.grid.labels[j] for j in columns]),
            [name for name, _ in order],
            title,
        )
        outputs.add_figure(
            stem,
            title,
            draw,
            "The best and the mean model of each kind on each task, without baselines. The floor "
            "is Dummy's score, or Chance's where Dummy has none.",
            _OF_CHECKPOINTS if core.grid.has_non_references else "",
            without,
            core.note,
        )


def _normalized(core: Suite, learned: list[int], scheme: Scheme) -> np.ndarray:
    """Return models by tasks, with NaN for a task that has no scale."""
    grid, floors = core.grid, core.about["floor"].to_numpy()
    scores = np.full(grid.floored.shape, np.nan)
    # Anchors go by the models' names, so the floor is "dummy" and the others are numbered.
    names = [str(i) for i in learned]
    runs = np.vstack([floors, grid.cells[learned]])[..., None]
    scale = replace(grid, models=("dummy", *names), runs=runs, floored=np.isnan(runs[..., 0]))
    labels = [
        dataset.label
        for dataset, floor in zip(grid.datasets, floors, strict=True)
        if not np.isnan(floor) and (dataset.info or scheme == "max")
    ]
    if not labels:
        return scores
    references = [str(i) for i in np.flatnonzero(grid.is_reference) if i in learned]
    with collect_notes(quiet=True):
        anchors = find_anchors(scale.select(datasets=labels), references, scheme)
    usable = [name for name, anchor in anchors.items() if anchor.usable]
    if usable:
        _, values = normalize(grid.select(datasets=usable), anchors)
        scores[:, pd.Index(grid.labels).isin(usable)] = values[..., 0]
    return scores


def _lines(core: Suite, scores: np.ndarray, tasks: list[str]) -> dict[str, pd.DataFrame]:
    kinds = np.array([core.kinds[model] for model in core.grid.models])
    # Many checkpoints of one model would outweigh the others of its kind.
    if (kinds[core.grid.is_reference] != BASELINE).any():
        kinds, scores = kinds[core.grid.is_reference], scores[core.grid.is_reference]
    present = [kind for kind in KINDS if kind != BASELINE and kind in kinds]
    lines = {}
    for kind in present:
        of_kind = scores[kinds == kind]
        name = "Models" if present == ["other"] else KINDS[kind]
        lines[name] = pd.DataFrame(
            {"best": np.fmax.reduce(of_kind), "mean": mean_of_present(of_kind.T)}, tasks
        )
    return lines


def lines_figure(lines: Mapping[str, pd.DataFrame], groups: Sequence[str], title: str) -> "Figure":
    """Draw each kind's ``best`` and ``mean``, with a row for each task, in its group."""
    tasks = list(next(iter(lines.values())).index)
    named = tasks if len(tasks) <= _MAX_NAMED else []

    def draw(ax: "Axes", looks: Looks) -> None:
        rows = range(len(tasks))
        for (kind, values), (color, marker) in zip(lines.items(), _STYLES, strict=False):
            for name, line, face in (("best", "-", color), ("mean", ":", "white")):
                ax.plot(
                    values[name].to_numpy(),
                    rows,
                    linestyle=line,
                    linewidth=1,
                    color=color,
                    marker=marker,
                    markerfacecolor=face,
                    markersize=5,
                    label=f"{kind}: {name}",
                )
        start = 0
        for group, members in groupby(groups if named else []):
            size = len(list(members))
            if start:
                ax.axhline(start - 0.5, color="0.7", linewidth=0.8)
            place = ax.get_yaxis_transform()
            ax.text(
                1.02, start + size / 2 - 0.5, label(group), transform=place, va="center", size=9
            )
            start += size
        for anchor in (0, 1):
            ax.axvline(anchor, color="0.5", linewidth=0.8, zorder=1)
        ax.set_yticks(range(len(named)), [label(task) for task in named], fontsize=9)
        ax.set_ylim(len(tasks) - 0.5, -0.5)
        ax.set_xlabel("Normalised score; higher is better")
        ax.grid(color="0.93")
        ax.figure.legend(loc="lower center", ncols=len(lines), fontsize=9, frameon=False)

    left, right = label_inches(named) + 0.4, label_inches(groups) + 0.3
    size = (max(5.5 + left + right, 2.9 * len(lines)), rows_inches(named) + 0.5 if named else 12)
    return Drawing(title, size, draw).on(framed(size, left, right, 1.1).add_subplot(), {})
