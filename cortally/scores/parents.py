"""Places each dataset in the tree of parents."""

from collections import defaultdict

import pandas as pd

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.tracking.ceilinged import PARENT_SEPARATOR

ROOT = "overall"
UNPLACED = "other"
MAX_DEPTH = 20
Node = tuple[str, ...]


def has_parents(table: pd.DataFrame) -> bool:
    """Say whether any row names a parent."""
    return "parents" in table and bool(table["parents"].notna().any())


def leaf_paths(rows: pd.DataFrame) -> dict[str, Node]:
    """Return each label's path from below the root down to itself.

    A task with several datasets is a node above them. A chain that starts at another chain's
    inner node is joined to it, since a benchmark need name only its own parent.
    """
    chains = {task: _chain(task, own) for task, own in rows.groupby("task")}
    above: dict[str, set[Node]] = defaultdict(set)
    for chain in chains.values():
        for depth, name in enumerate(chain[1:], 1):
            above[name].add(chain[:depth])
    paths = {}
    for task, own in rows.groupby("task"):
        chain = _joined(chains[task], above)
        names = own.drop_duplicates("label")
        for label, dataset in zip(names["label"], names["dataset"], strict=True):
            paths[label] = (*chain, task, dataset) if len(names) > 1 else (*chain, task)
    inner = {path[:depth] for path in paths.values() for depth in range(len(path))}
    if both := sorted(inner & set(paths.values())):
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
    found = set()
    for text in rows["parents"].unique():
        names = tuple(filter(None, map(str.strip, str(text).split(PARENT_SEPARATOR.strip()))))
        found.add(names[1:] if names[:1] == (ROOT,) else names)
    if len(found) > 1:
        each = listing(sorted(repr(PARENT_SEPARATOR.join(chain)) for chain in found), limit=4)
        raise InputError(f"The scores on {task} have different parents: {each}. Keep one.")
    return found.pop() if found else (UNPLACED,)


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
