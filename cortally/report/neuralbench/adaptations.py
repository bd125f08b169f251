"""Core again, with only the adapted models: each model under each adaptation is an entry."""

from dataclasses import replace

import pandas as pd

from cortally.analyses.suites import Suite
from cortally.plotting.style import model_looks
from cortally.report.neuralbench.bars import add_bars
from cortally.report.neuralbench.outputs import SuiteOutputs
from cortally.report.neuralbench.ranks import add_boxplot
from cortally.scores.model_variants import stated

_FOLDER = "core/all_strategies"


def add_adaptations(outputs: SuiteOutputs, core: Suite, rows: pd.DataFrame) -> None:
    """Add the bars and the box plot, if there are two adaptations or more."""
    ways = stated(rows, "adaptation")
    if ways.nunique() < 2:
        return
    grid = core.grid.select(ways.index)
    at = [core.grid.models.index(model) for model in grid.models]
    by_way = model_looks(sorted(set(ways)))
    among = "the adapted reference models" if grid.has_non_references else "these entries alone"
    # The default adaptation is no part of a model's name, and here it needs to be.
    names = {model: _with_way(model, ways[model], grid.models) for model in grid.models}
    others = frozenset(names[model] for model in grid.non_references if model in names)
    suite = replace(
        core,
        grid=replace(grid, models=tuple(names.values()), non_references=others),
        sd=core.sd[at],
        n=core.n[at],
        overlap=core.overlap[at],
        looks={names[model]: by_way[way] for model, way in ways.items()},
        note=f"Each adaptation has one colour. Ranks are among {among}. {core.note}".strip(),
    )
    bases = stated(rows, "base_model")
    headings = {name: bases.get(model, model.partition("+")[0]) for model, name in names.items()}
    add_bars(
        outputs,
        f"{_FOLDER}/adaptation_per_task_bars",
        "Adaptations: scores on each task",
        suite,
        suite.categories(),
        grid.labels,
        dict(sorted(headings.items(), key=lambda item: item[1])),
    )
    title = "Adaptations: normalised rank over tasks"
    add_boxplot(outputs, suite, f"{_FOLDER}/adaptation_rank_boxplot", title)


def _with_way(model: str, way: str, taken: tuple[str, ...]) -> str:
    name = f"{model}+{way}"
    return model if way in model or name in taken else name
