"""The bar charts: Core by category, and Full by task."""

from functools import partial

import numpy as np

from cortally.analysis.suites.outputs import SuiteOutputs
from cortally.analysis.suites.suite import KINDS, Suite
from cortally.report.figures.suite_bars import Band, Panel, bars_figure, fitting
from cortally.scores.grid import mean_of_present
from cortally.stats.ranks import n_references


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
            Panel(
                names[j],
                dataset.metric.rpartition("/")[2] + unit,
                suite.grid.cells[rows, j] * scale,
                errors=sd / np.sqrt(n),
                deviations=np.where(np.isnan(n), sd, np.nan),
                hatched=suite.overlap[rows, j],
            )
        )
    none = np.full(len(rows), np.nan)
    summary = Panel(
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
