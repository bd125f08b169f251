"""The best and the mean model of each kind, over tasks."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortally.report.figures.style import Drawing, Looks, label, label_inches, rows_inches
from cortally.report.figures.suite_frame import framed

# These stand for kinds, so none is a model's colour.
_STYLES = [("#6A3D9A", "o"), ("#8C6D1F", "s"), ("#555555", "^")]
_MAX_NAMED = 120


def lines_figure(lines: Mapping[str, pd.DataFrame], groups: Sequence[str], title: str) -> Figure:
    """Draw each kind's ``best`` and ``mean``, with a row for each task, in its group."""
    tasks = list(next(iter(lines.values())).index)
    named = tasks if len(tasks) <= _MAX_NAMED else []

    def draw(ax: Axes, looks: Looks) -> None:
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
