"""Brain-Score's totals: each parent is the plain mean of its children."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

Node = tuple[str, ...]


class Total(NamedTuple):
    """Each model's score at a node, and on how many of the node's leaves it has one."""

    scores: np.ndarray
    n_scored: np.ndarray
    n_leaves: int
    weight: float


def tree_scores(leaves: Mapping[Node, np.ndarray]) -> dict[Node, Total]:
    """Return every node, parents before their children; the root is ``()``.

    Leaves, which hold a score for each model, are clipped to [0, 1]. A child without a score
    counts as 0, and a node with no score below it is NaN. ``weight`` is a node's share of the
    root.
    """
    children: dict[Node, set[Node]] = defaultdict(set)
    for path in leaves:
        for depth in range(len(path)):
            children[path[:depth]].add(path[: depth + 1])
    totals: dict[Node, Total] = {}

    def total(node: Node, weight: float) -> Total:
        if node in leaves:
            own = leaves[node]
            totals[node] = Total(own.clip(0, 1), np.isfinite(own).astype(int), 1, weight)
        else:
            below = [total(child, weight / len(children[node])) for child in sorted(children[node])]
            mean = np.nan_to_num([child.scores for child in below]).mean(axis=0)
            n_scored = np.sum([child.n_scored for child in below], axis=0)
            n_leaves = sum(child.n_leaves for child in below)
            totals[node] = Total(np.where(n_scored, mean, np.nan), n_scored, n_leaves, weight)
        return totals[node]

    total((), 1.0)
    return dict(sorted(totals.items()))
