"""The bar charts: Core by category, and Full by task."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cortally.analyses.suites import KINDS, Suite
from cortally.plotting.style import Looks, label, literal, wrapped
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.scores.grid import mean_of_present
from cortally.stats.ranks import n_references

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_ACROSS = 7
_MAX_INCHES = 60
_PITCH, _WIDTH = 1.75, 1.45
_BAND_TITLE, _ABOVE, _BELOW = 0.28, 0.5, 0.3
_LINE = 0.15
_TITLE_LETTERS = 24


@dataclass(frozen=True)
class BarPanel:
    """A value for each model of its band. ``errors`` are plain whiskers, ``deviations`` capped."""

    title: str
    unit: str
    values: np.ndarray
    errors: np.ndarray
    deviations: np.ndarray
    hatched: np.ndarray


@dataclass(frozen=True)
class Band:
    """Rows of panels under one title, and a last panel that sums them up."""

    title: str
    models: list[str]
    kinds: list[str]
    panels: list[BarPanel]
    summary: BarPanel


def add_core_bars(outputs: SuiteOutputs, core: Suite) -> None:
    """Add a panel for each task."""
    title = "Core: scores on each task"
    add_bars(outputs, "core/core_bar_chart", title, core, core.categories(), core.grid.labels)


def add_full_bars(outputs: SuiteOutputs, full: Suite) -> None:
    """Add a panel for each dataset of the tasks that have several."""
    pairs = zip(full.about["name"], full.grid.datasets, strict=True)
    names = [name.removeprefix(f"{dataset.task}/") for name, dataset in pairs]
    title = "Full: scores on each dataset"
    add_bars(outputs, "full/full_bar_chart_letter", title, full, full.tasks_with(2), names)


def add_bars(
    outputs: SuiteOutputs,
    stem: str,
    title: str,
    suite: Suite,
    groups: dict[str, list[int]],
    names: list[str],
    headings: dict[str, str] | None = None,
) -> None:
    """Add a band for each group of columns. Models stand under their kind, or their heading."""
    models, cut = suite.drawn_models()
    order = list((headings or KINDS).values())
    headings = headings or {model: KINDS[kind] for model, kind in suite.kinds.items()}
    drawn_as = {m: headings[m] for m in sorted(models, key=lambda m: order.index(headings[m]))}
    bands = [_band(suite, name, drawn_as, at, names) for name, at in groups.items()]
    bands = [band for band in bands if band.models]
    if not bands:
        return
    drawn = fitting(bands)
    n_drawn, n_all = (sum(len(band.panels) for band in part) for part in (drawn, bands))
    less = f"Only the first {n_drawn} of {n_all} panels are drawn." if n_drawn < n_all else ""
    key = " ".join(filter(None, [*_key(drawn), suite.note, cut, less]))
    outputs.add_figure(stem, title, partial(bars_figure, title, key, drawn, suite.looks), key)


def _band(
    suite: Suite, title: str, models: dict[str, str], at: list[int], names: list[str]
) -> Band:
    ranks = suite.ranks[:, at]
    shares = mean_of_present(ranks / n_references(suite.grid, ranks).clip(1))
    rows = [i for i in map(suite.grid.models.index, models) if not np.isnan(shares[i])]
    panels = []
    for j in at:
        dataset, scale = suite.grid.datasets[j], suite.scales[j]
        unit = " (%)" if scale != 1 else "" if dataset.higher_is_better else " (lower is better)"
        sd, n = suite.sd[rows, j] * scale, suite.n[rows, j]
        panels.append(
            BarPanel(
                names[j],
                dataset.metric.rpartition("/")[2] + unit,
                suite.grid.cells[rows, j] * scale,
                errors=sd / np.sqrt(n),
                deviations=np.where(np.isnan(n), sd, np.nan),
                hatched=suite.overlap[rows, j],
            )
        )
    none = np.full(len(rows), np.nan)
    summary = BarPanel(
        "Mean of rank / number of models",
        "lower is better",
        shares[rows],
        errors=none,
        deviations=none,
        hatched=np.zeros(len(rows), bool),
    )
    present = [suite.grid.models[i] for i in rows]
    return Band(title, present, [models[model] for model in present], panels, summary)


def _key(bands: list[Band]) -> list[str]:
    panels = [panel for band in bands for panel in band.panels]
    sentences = {
        "Bars are mean scores.": True,
        "Plain whiskers are ± 1 standard error over seeds.": any(
            np.isfinite(panel.errors).any() for panel in panels
        ),
        "Capped whiskers are ± 1 SD, where the number of scores behind it is not known.": any(
            np.isfinite(panel.deviations).any() for panel in panels
        ),
        "Hatching marks a dataset that the model saw in pretraining.": any(
            panel.hatched.any() for panel in panels
        ),
        "A cross marks a missing score.": any(np.isnan(panel.values).any() for panel in panels),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def fitting(bands: Sequence[Band]) -> list[Band]:
    """Return the first bands and panels, as many as a figure has room for."""
    kept, room = [], float(_MAX_INCHES)
    for band in bands:
        n_rows = int((room - _BAND_TITLE) // _row_inches(band))
        if n_rows < 1:
            break
        kept.append(replace(band, panels=band.panels[: n_rows * _ACROSS]))
        room -= _band_inches(kept[-1])
    return kept


def bars_figure(title: str, key: str, bands: Sequence[Band], looks: Looks) -> "Figure":
    """Draw the bands from top to bottom, with the models' names beside each row."""
    from matplotlib.figure import Figure

    names = [name for band in bands for name in (*band.models, *_slots(band)[2])]
    left = 0.072 * max(len(_name(name)) for name in names) + 0.45
    width = max(left + _PITCH * (min(max(len(band.panels) for band in bands), _ACROSS) + 1), 6)
    key = wrapped(key, int((width - 0.3) * 14))
    top = 0.55 + 0.15 * (key.count("\n") + 1)
    height = top + sum(map(_band_inches, bands))
    figure = Figure((width, height))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    ax.text(0.15, 0.28, literal(title), fontsize=12)
    ax.text(0.15, 0.4, key, fontsize=8, va="top", color="0.25")
    for band in bands:
        ax.text(0.15, top + 0.2, _cut(band.title, 60), fontsize=10, weight="bold")
        _draw_band(ax, band, left, top + _BAND_TITLE + _ABOVE, looks)
        top += _band_inches(band)
    return figure


def _slots(band: Band) -> tuple[np.ndarray, float, dict[str, float]]:
    """Return the centre of each model's bar, the height of all, and each kind's heading."""
    centres, y = [], 0.0
    headings: dict[str, float] = {}
    for kind in band.kinds:
        if kind not in headings and len(set(band.kinds)) > 1:
            headings[kind] = y + 0.1
            y += 0.17
        centres.append(y + _LINE / 2)
        y += _LINE
    return np.array(centres), y + 0.03, headings


def _row_inches(band: Band) -> float:
    return _ABOVE + _slots(band)[1] + _BELOW


def _band_inches(band: Band) -> float:
    return _BAND_TITLE + math.ceil(len(band.panels) / _ACROSS) * _row_inches(band)


def _draw_band(ax: "Axes", band: Band, left: float, top: float, looks: Looks) -> None:
    centres, height, headings = _slots(band)
    colors = [looks[model].color for model in band.models]
    for start in range(0, len(band.panels), _ACROSS):
        panels = band.panels[start : start + _ACROSS]
        if start + _ACROSS >= len(band.panels):
            panels.append(band.summary)
        for model, y in zip(band.models, top + centres, strict=True):
            ax.text(left - 0.12, y, _name(model), fontsize=7.5, ha="right", va="center")
        for kind, y in headings.items():
            ax.text(0.15, top + y, kind, fontsize=7, va="center", style="italic", color="0.4")
        for column, panel in enumerate(panels):
            _draw_panel(
                ax, panel, left + column * _PITCH, (top, top + height), top + centres, colors
            )
        top += _row_inches(band)


def _draw_panel(
    ax: "Axes",
    panel: BarPanel,
    left: float,
    span: tuple[float, float],
    y: np.ndarray,
    colors: list[str],
) -> None:
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.ticker import MaxNLocator

    top, bottom = span
    reach = np.nan_to_num(np.fmax(panel.errors, panel.deviations))
    values = np.nan_to_num(panel.values)
    low, high = min((values - reach).min(), 0), max((values + reach).max(), 0)
    high = high if high > low else 1
    scale = _WIDTH / (high - low)
    zero = left - low * scale
    tips = zero + values * scale

    ticks = np.asarray(
        MaxNLocator(5 if 0.1 < high - low < 500 else 3, steps=[1, 2, 2.5, 5, 10]).tick_values(
            low, high
        )
    )
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    rules = [[(x, top), (x, bottom)] for x in zero + ticks * scale]
    ax.add_collection(LineCollection(rules, colors="0.85", linewidths=0.6, zorder=0), autolim=False)
    for tick in ticks:
        ax.text(zero + tick * scale, bottom + 0.13, f"{tick:z.3g}", fontsize=7, ha="center")
    lines = textwrap.wrap(panel.title, _TITLE_LETTERS)
    if len(lines) > 2:
        lines = [panel.title[:_TITLE_LETTERS], f"…{panel.title[1 - _TITLE_LETTERS :]}"]
    ax.text(left, top - 0.2, literal("\n".join(lines)), fontsize=8)
    ax.text(left, top - 0.06, _cut(panel.unit, 29), fontsize=7, color="0.35")

    half = 0.058
    boxes = np.array(
        [
            [(zero, at - half), (tip, at - half), (tip, at + half), (zero, at + half)]
            for tip, at in zip(tips, y, strict=True)
        ]
    )
    ax.add_collection(PolyCollection(list(boxes), facecolors=colors, linewidths=0), autolim=False)
    if panel.hatched.any():
        marked = list(boxes[panel.hatched])
        hatch = PolyCollection(marked, facecolors="none", edgecolors="white", hatch="////", lw=0)
        ax.add_collection(hatch, autolim=False)

    strokes = [[(zero, top), (zero, bottom)]]
    for i in np.flatnonzero(reach):
        ends = tips[i] - reach[i] * scale, tips[i] + reach[i] * scale
        strokes.append([(x, y[i]) for x in ends])
        if np.isfinite(panel.deviations[i]):
            strokes += [[(x, y[i] - 0.03), (x, y[i] + 0.03)] for x in ends]
    for at in y[np.isnan(panel.values)]:
        strokes += [[(zero + 0.05, at - d), (zero + 0.11, at + d)] for d in (-0.03, 0.03)]
    # A pale edge keeps the whiskers visible on dark bars.
    edges = LineCollection(strokes[1:], colors="white", linewidths=1.8, alpha=0.7)
    ax.add_collection(edges, autolim=False)
    ax.add_collection(LineCollection(strokes, colors="0.15", linewidths=0.8), autolim=False)


def _name(model: str) -> str:
    return label(model).replace("\n", "")


def _cut(text: str, letters: int) -> str:
    text, half = " ".join(text.split()), (letters - 1) // 2
    return literal(text if len(text) <= letters else f"{text[: half - 4]}…{text[-half - 4 :]}")
