"""The tree of parents, with every model's score at each level."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import TooFewScoresError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import matrix_drawing
from cortally.plotting.style import Drawing, Looks, literal
from cortally.scores.parents import ROOT, has_parents, leaf_paths
from cortally.stats.aggregates import tree_scores
from cortally.stats.common import rounded
from cortally.tracking.ceilinged import PARENT_SEPARATOR

_LONGEST = 44


def tree_drawing(scores: pd.DataFrame, nodes: Sequence[tuple[str, ...]], root: str) -> Drawing:
    """Draw ``scores``, nodes by models, beside the tree. Parents come before their children."""
    last = set({node[:-1]: node for node in nodes if node}.values())
    parents = {node[:-1] for node in nodes}
    names = [_branches(node, last) + _short(node[-1] if node else root) for node in nodes]
    width = max(map(len, names))
    plain = matrix_drawing(scores.set_axis([""] * len(nodes)), "Scores at each level", "Score")

    def draw(ax: Axes, looks: Looks) -> None:
        plain.draw(ax, looks)
        texts = [literal(name.ljust(width, "\N{NO-BREAK SPACE}")) for name in names]
        ax.set_yticks(range(len(nodes)), texts, fontsize=9, family="monospace")
        ax.tick_params(axis="y", length=0)
        for text, node in zip(ax.get_yticklabels(), nodes, strict=True):
            text.set_fontweight("bold" if node in parents else "normal")

    return replace(plain, size=(plain.size[0] + 0.076 * width, plain.size[1]), draw=draw)


def _branches(node: tuple[str, ...], last: set[tuple[str, ...]]) -> str:
    stems = "".join("   " if node[:depth] in last else "│  " for depth in range(1, len(node)))
    return stems + ("└─ " if node in last else "├─ ") if node else ""


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 13]}…{name[-12:]}"


def parent_tree(data: Scores) -> Result:
    """Average ceiled scores up the tree, as Brain-Score's leaderboard does."""
    grid, rows = data.grid, data.rows()
    if not has_parents(rows):
        raise TooFewScoresError(
            "No score names a parent. Add a column 'parents', with cells such as 'neural > IT'."
        )
    leaves = _leaves(data)
    rows = rows[rows["label"].isin(leaves)]
    if rows.empty:
        raise TooFewScoresError("No dataset has scores from 0 to 1. Give ceilings or bounds.")
    paths = leaf_paths(rows)
    totals = tree_scores({path: leaves[label] for label, path in paths.items()})
    stated = rows.groupby("label")["version"].first().dropna() if "version" in rows else {}
    versions = {path: stated.get(label) for label, path in paths.items()}
    if (gaps := totals[()].n_scored < len(paths)).any():
        names = listing(np.array(grid.models, object)[gaps])
        warn(f"In the tree, a benchmark without a score counts as 0. That lowers {names}.")
    order = np.argsort(-rounded(np.nan_to_num(totals[()].scores)), kind="stable")
    table = pd.DataFrame(
        {
            "node": PARENT_SEPARATOR.join(node) or ROOT,
            "model": grid.models[i],
            "score": total.scores[i],
            "depth": len(node),
            "weight": total.weight,
            "n_scored": total.n_scored[i],
            "n_leaves": total.n_leaves,
            "version": versions.get(node),
        }
        for node, total in totals.items()
        for i in order
    )
    matrix = pd.DataFrame([total.scores for total in totals.values()], columns=grid.models)
    identity = hash_json([[path, versions[path]] for path in sorted(versions)])[:12]
    return Result(
        title="Tree of benchmarks",
        method="In the tree, a benchmark's score is divided by its ceiling, if it has one, and "
        "clipped to [0, 1]. A parent is the plain mean of its children, a missing one counting as "
        f"0. Compare totals only within this tree of {counted(len(paths), 'benchmark')}, "
        f"{identity}.",
        table=table,
        settings={"tree": identity, "n_leaves": len(paths), "n_models": len(grid.models)},
        _drawing=partial(tree_drawing, matrix.iloc[:, order], list(totals), ROOT),
    )


def _leaves(data: Scores) -> dict[str, np.ndarray]:
    """A score that cannot run from 0 to 1 as it is, such as an error, is first normalised."""
    leaves, rescaled, unscaled = {}, [], []
    for dataset, cells in zip(data.grid.datasets, data.grid.cells.T, strict=True):
        anchors, top = data.anchors[dataset.label], dataset.ceiling
        if dataset.higher_is_better and top is None and not (cells > 1 + 1e-6).any():
            leaves[dataset.label] = cells
        elif dataset.higher_is_better and top is not None and top > 0:
            leaves[dataset.label] = cells / top
        elif anchors.usable and not math.isnan(top or 0):
            leaves[dataset.label] = (cells - anchors.zero) / (anchors.one - anchors.zero)
            rescaled.append(dataset.label)
        else:
            unscaled.append(dataset.label)
    if rescaled:
        warn(f"In the tree, {listing(rescaled, limit=4)} count by their normalised scores.")
    if unscaled:
        warn(f"Left out of the tree, having no scale: {listing(unscaled, limit=4)}.")
    return leaves
