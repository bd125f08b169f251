"""Gives registered versions their mean normalised test scores, and links to the benchmark run.

Such a score has a meaning only for one row, on certain datasets and on one scale. The names of its
tags say which, so that it is replaced by no other benchmark's.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from cortally.analyses.scores import Scores
from cortally.base.hashing import hash_json
from cortally.base.model_uris import parse_model_uri
from cortally.base.phrases import counted, listing
from cortally.report.tables import markdown_text
from cortally.scores.table import flags
from cortally.stats.units import Unit, group_datasets
from cortally.tracking.schema import VERSION_RUN, VERSION_SCORE, VERSION_SEEN, Stage, named_key
from cortally.tracking.workspaces import with_workspace
from cortally.tracking.writer import RunWriter
from cortally_evaluators.checkpoint_means import optional, variants

_MAX_DESCRIPTION = 5000
# A line of a description that was written here ends with a link whose title is its scope.
_OUR_LINE = re.compile(r'^- .*\[Benchmark run\]\(#/\S+ "([^"\n]+)"\)$\n?', re.MULTILINE)


@dataclass(frozen=True)
class _Score:
    """``is_whole`` says that the benchmark read every run of the row that counts."""

    scope: str
    value: float
    n_seen: int
    words: str
    is_whole: bool


def tag_versions(
    benchmark: RunWriter,
    scores: Scores,
    leaderboard: pd.DataFrame,
    means: pd.DataFrame,
    unit: Unit | None,
) -> None:
    """Tag the versions in one ranking. ``means`` are those of ``read_means``."""
    rows, grid = scores.rows(), scores.grid
    if "registered_at" not in rows or rows["metric"].str.startswith(f"{Stage.VAL}/").any():
        return
    tasks = sorted({dataset.task for dataset in grid.datasets})
    where = tasks[0] if len(tasks) == 1 else f"{len(tasks)}_tasks"
    scale, board = _scale(scores, unit), leaderboard.set_index("model")
    means = means.assign(variant=variants(means))
    by_version: dict[tuple[str, str], list[_Score]] = defaultdict(list)
    for model, runs in rows.groupby("model"):
        stated, run_ids = runs.dropna(subset="registered_at"), set(runs["run_id"])
        cells = means.loc[[not run_ids.isdisjoint(ids) for ids in means["run_ids"]]]
        counting = set().union(*cells["run_ids"])
        value = float(board.loc[model, "mean_normalized"])
        has_gap = runs["label"].nunique() < len(grid.datasets) or not math.isfinite(value)
        if stated.empty or has_gap or not run_ids <= counting:
            continue
        scope = "/".join(filter(None, [Stage.TEST, where, cells["variant"].iloc[0], scale]))
        n_seen = runs.loc[flags(runs, "overlap"), "label"].nunique()
        words = _words(str(model), value, scores, runs["seed"].nunique(), n_seen)
        newest = stated.sort_values("registered_at").iloc[-1]
        by_version[newest["model_uri"], newest["registered_at"]].append(
            _Score(named_key("", scope), value, n_seen, words, run_ids == counting)
        )
    for (uri, registered_at), of_version in by_version.items():
        with optional(benchmark.store, f"tag {uri} with its score"):
            _write(benchmark, uri, registered_at, of_version)


def _scale(scores: Scores, unit: Unit | None) -> str:
    """Hash the datasets, their protocols, their weights, and what 0 and 1 are on each."""
    protocols = (
        scores.rows().reindex(columns=["label", "protocol"]).groupby("label")["protocol"].first()
    )
    datasets = []
    for dataset in scores.grid.datasets:
        anchors = scores.anchors[dataset.label]
        about = [dataset.task, dataset.label, dataset.metric, protocols.get(dataset.label)]
        datasets.append([*map(str, about), f"{anchors.zero:.6g}", f"{anchors.one:.6g}"])
    return hash_json([datasets, group_datasets(scores.grid.datasets, unit)[0]])[:8]


def _words(model: str, value: float, scores: Scores, n_seeds: int, n_seen: int) -> str:
    datasets = scores.grid.datasets
    tasks = listing(sorted({dataset.task for dataset in datasets}), limit=3)
    labels = listing([dataset.label for dataset in datasets], limit=3)
    facts = [counted(n_seeds, "seed"), scores.scope]
    if n_seen:
        facts.append(f"{counted(n_seen, 'dataset')} seen in pretraining")
    return markdown_text(
        f"{model} has a mean normalised test score of {value:.3f} on {tasks} "
        f"({labels}; {', '.join(filter(None, facts))})."
    )


def _write(benchmark: RunWriter, uri: str, registered_at: str, scores: list[_Score]) -> None:
    store, wanted = benchmark.store, parse_model_uri(uri)
    client, name, number = store.client, str(wanted.name), str(wanted.version)
    version = client.get_model_version(name, number)
    if str(version.creation_timestamp) != registered_at:
        return  # Its registered model was deleted, and another has taken the name.
    scores = [s for s in scores if s.is_whole or VERSION_SCORE + s.scope not in version.tags]
    if not scores:
        return
    url = store.run_url(benchmark.run_id) or benchmark.run_id
    for score in scores:
        # The team's server takes a score only from the author of the run that is named beside it.
        client.set_model_version_tag(name, number, VERSION_RUN + score.scope, url)
        if score.n_seen or VERSION_SEEN + score.scope in version.tags:
            client.set_model_version_tag(
                name, number, VERSION_SEEN + score.scope, str(score.n_seen)
            )
        client.set_model_version_tag(
            name, number, VERSION_SCORE + score.scope, f"{score.value:.6g}"
        )
    # MLflow shows tags as plain text. This link works at whatever address the UI is opened.
    page = f"#/experiments/{store.experiment_id}/runs/{benchmark.run_id}"
    link = with_workspace(page, store.workspace)
    lines = {s.scope: f'- {s.words} [Benchmark run]({link} "{s.scope}")' for s in scores}
    before = client.get_model_version(name, number).description or ""
    after = _described(before, lines)
    if after != before:
        client.update_model_version(name, number, after)


def _described(description: str, lines: dict[str, str]) -> str:
    """Put a line for each scope below the owner's text. Where they do not fit, the oldest go."""
    earlier = [m[0].rstrip() for m in _OUR_LINE.finditer(description) if m[1] not in lines]
    ours, owners = [*earlier, *lines.values()], _OUR_LINE.sub("", description).rstrip()
    while ours:
        text = "\n\n".join(filter(None, [owners, "\n".join(ours)]))
        if len(text) <= _MAX_DESCRIPTION:
            return text
        ours.pop(0)
    return owners
