"""The tree of parents: a row of shaded scores for each node."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from cortally.report.figures.matrix import matrix_drawing
from cortally.report.figures.style import Drawing, Looks, literal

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
