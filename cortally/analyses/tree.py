"""The tree of parents, with every model's score at each level."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cortally.analyses.declaration import define_analysis
from cortally.analyses.result import Result
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.plotting.charts import matrix_drawing
from cortally.plotting.style import Drawing, Looks, literal
from cortally.stats.aggregates import Node, tree_scores
from cortally.stats.common import rounded
from cortally.tracking.ceilinged import PARENT_SEPARATOR

if TYPE_CHECKING:
    from matplotlib.axes import Axes


ROOT = "overall"
UNPLACED = "other"
MAX_DEPTH = 20
_LONGEST = 44


def has_parents(table: pd.DataFrame) -> bool:
    """Say whether any row names a parent."""
    return "parents" in table and bool(table["parents"].notna().any())


@define_analysis(when=lambda report: has_parents(report.scores.rows()))
def tree(scores: Scores) -> Result:
    """Average ceiled scores up the tree of parents, and give each model's at every level."""
    grid, rows = scores.grid, scores.rows()
    if not has_parents(rows):
        raise TooFewScoresError(
            "No score names a parent. Add a column 'parents', with cells such as 'neural > IT'."
        )
    leaves = _leaves(scores)
    rows = rows[rows["label"].isin(leaves)]
    if rows.empty:
        raise TooFewScoresError("No dataset has scores from 0 to 1. Give ceilings or bounds.")
    paths = leaf_paths(rows)
    totals = tree_scores({path: leaves[label] for label, path in paths.items()})
    stated = rows.groupby("label")["version"].first().dropna() if "version" in rows else {}
    versions = {path: stated.get(label) for label, path in paths.items()}
    gaps = totals[()].n_scored < len(paths)
    if gaps.any():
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
        drawing=partial(_tree_drawing, matrix.iloc[:, order], list(totals), ROOT),
    )


def _leaves(scores: Scores) -> dict[str, np.ndarray]:
    """A score that cannot run from 0 to 1 as it is, such as an error, is first normalised."""
    leaves, rescaled, unscaled = {}, [], []
    for dataset, cells in zip(scores.grid.datasets, scores.grid.cells.T, strict=True):
        anchors, top = scores.anchors[dataset.label], dataset.ceiling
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


def leaf_paths(rows: pd.DataFrame) -> dict[str, Node]:
    """Return each label's path from below the root down to itself.

    A task with several datasets is a node above them. A chain that starts at another chain's
    inner node is joined to it, since a benchmark need name only its own parent.
    """
    chains = {task: _chain(task, task_rows) for task, task_rows in rows.groupby("task")}
    above: dict[str, set[Node]] = defaultdict(set)
    for chain in chains.values():
        for depth, name in enumerate(chain[1:], 1):
            above[name].add(chain[:depth])
    paths = {}
    for task, task_rows in rows.groupby("task"):
        chain = _joined(chains[task], above)
        names = task_rows.drop_duplicates("label")
        for label, dataset in zip(names["label"], names["dataset"], strict=True):
            paths[label] = (*chain, task, dataset) if len(names) > 1 else (*chain, task)
    inner = {path[:depth] for path in paths.values() for depth in range(len(path))}
    both = sorted(inner & set(paths.values()))
    if both:
        raise InputError(
            f"{PARENT_SEPARATOR.join(both[0])} has scores of its own, and is also a parent. Rename "
            "one of the two."
        )
    return paths


def _chain(task: str, rows: pd.DataFrame) -> Node:
    """A benchmark can be moved without a new version, so the newest run places it."""
    rows = rows.dropna(subset="parents")
    if "start_time" in rows and rows["start_time"].notna().any():
        rows = rows[rows["start_time"] == rows["start_time"].max()]
    chains = set()
    for text in rows["parents"].unique():
        names = tuple(filter(None, map(str.strip, str(text).split(PARENT_SEPARATOR.strip()))))
        chains.add(names[1:] if names[:1] == (ROOT,) else names)
    if len(chains) > 1:
        each = listing(sorted(repr(PARENT_SEPARATOR.join(chain)) for chain in chains), limit=4)
        raise InputError(f"The scores on {task} have different parents: {each}. Keep one.")
    return chains.pop() if chains else (UNPLACED,)


def _joined(chain: Node, above: dict[str, set[Node]], depth: int = 0) -> Node:
    if max(depth, len(chain)) > MAX_DEPTH:
        raise InputError(
            f"The parents of {chain[-1]} form a circle, or over {MAX_DEPTH} levels. Correct them."
        )
    if not chain:
        return chain
    places = {_joined(upper, above, depth + 1) for upper in above.get(chain[0], ())}
    if len(places) > 1:
        warn(f"The parent {chain[0]} is in several places, so give its whole chain of parents.")
    return (*places.pop(), *chain) if len(places) == 1 else chain


def _tree_drawing(matrix: pd.DataFrame, nodes: Sequence[tuple[str, ...]], root: str) -> Drawing:
    """Draw ``matrix``, nodes by models, beside the tree. Parents come before their children."""
    last = set({node[:-1]: node for node in nodes if node}.values())
    parents = {node[:-1] for node in nodes}
    names = [_branches(node, last) + _short(node[-1] if node else root) for node in nodes]
    width = max(map(len, names))
    plain = matrix_drawing(matrix.set_axis([""] * len(nodes)), "Scores at each level", "Score")

    def draw(ax: "Axes", looks: Looks) -> None:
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
