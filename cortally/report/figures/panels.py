"""Several small plots under one title, with one legend."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cortally.report.figures.style import Drawing, Looks, label, label_inches, literal

MAX_PANELS = 40
LEGEND_ROW = 0.22
_ACROSS = 4

Panel = tuple[str, Callable[[Axes, Looks], None]]
Key = Callable[[Looks], tuple[list[Line2D], list[str]]]


@dataclass(frozen=True)
class _Panels(Drawing):
    """Takes the place of the Axes that it is given, since it needs several."""

    panels: Sequence[Panel]
    key: Key

    def on(self, ax: Axes, looks: Looks, title: str | None = None) -> Figure:
        place, parent = ax.get_subplotspec(), ax.figure
        if place is None:
            raise ValueError("Several panels need the place of a subplot. Pass one, or no ax.")
        ax.remove()
        figure = parent.add_subfigure(place)
        across, down = _shape(len(self.panels))
        for number, (name, draw) in enumerate(self.panels, 1):
            own = figure.add_subplot(down, across, number)
            own.spines[["top", "right"]].set_visible(False)
            own.set_title(name, loc="left", fontsize=9)
            draw(own, looks)
        figure.legend(*self.key(looks), loc="outside right center", frameon=False, fontsize=9)
        heading = literal(self.title) if title is None else title
        figure.suptitle(heading, x=0.01, ha="left", fontsize=11)
        return figure.get_figure(root=True)


def panels_drawing(title: str, panels: Sequence[Panel], names: Sequence[str], key: Key) -> Drawing:
    """Lay the panels out in rows, with room for a legend of ``names``."""
    across, down = _shape(len(panels))
    width = 3.4 * across + (label_inches(names) + 0.9)
    size = (width, max(2.7 * down + 0.4, LEGEND_ROW * len(names) + 0.9))
    return _Panels(title, size, panels[0][1], panels, key)


def task_panels(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the name and rows of each task and dataset, as many as a figure has room for."""
    groups = list(table.groupby(["task", "dataset"]))[:MAX_PANELS]
    return [("\n".join(map(label, dict.fromkeys(names))), rows) for names, rows in groups]


def _shape(n_panels: int) -> tuple[int, int]:
    down = math.ceil(n_panels / _ACROSS)
    return math.ceil(n_panels / down), down
