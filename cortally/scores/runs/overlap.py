"""Marks the rows whose weights saw their dataset, by what the store knows of those weights now."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from cortally.catalog.aliases import Aliases, catalogue_aliases, dataset_trace
from cortally.scores.table import flags
from cortally.tracking.paging import StoredRun
from cortally.tracking.pretraining import (
    PretrainingReader,
    aliases_of_run,
    matching,
    weights_of_run,
)
from cortally.tracking.schema import Tag
from cortally.tracking.store import Store

_Place = tuple[str, str]  # Task and dataset.


@dataclass
class Overlap:
    """Watches runs on their way into a score table, and then corrects their column ``overlap``.

    A run's own tag says only what was known when its command last saw it.
    """

    store: Store
    _runs: dict[tuple[str, _Place], list[str]] = field(default_factory=dict)
    _described: dict[_Place, dict[tuple[str | None, ...], Aliases]] = field(default_factory=dict)

    def watch(self, runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
        """Pass the runs on, and remember their weights and what their datasets are called."""
        for run in runs:
            tags = run.tags
            task, weights = tags.get(Tag.TASK, ""), weights_of_run(tags)
            place = task, tags.get(Tag.DATASET, task)
            described = self._described.setdefault(place, {})
            description = tags.get(Tag.ALIASES), tags.get(Tag.COHORT)
            if description not in described:
                described[description] = aliases_of_run(tags)
            if weights:
                self._runs.setdefault((weights, place), []).append(run.run_id)
            yield run

    def complete(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table of the watched runs. Without pretrained weights, nothing is read."""
        if not self._runs:
            return table
        reader = PretrainingReader(self.store)
        known = reader.read({weights: () for weights, _ in self._runs})
        if not any(one.datasets or one.overruled for one in known.values()):
            return table
        aliases = {place: self._aliases(place) for place in self._described}
        saw = {w: reader.with_traces(one.datasets, aliases.values()) for w, one in known.items()}
        seen, cleared = [], []
        for (weights, place), run_ids in self._runs.items():
            if matching(saw[weights], aliases[place]):
                seen += run_ids
            elif dataset_trace(place[1]) in known[weights].overruled:
                cleared += run_ids
        stays = flags(table, "overlap") & ~table["run_id"].isin(cleared)
        return table.assign(overlap=stays | table["run_id"].isin(seen))

    def _aliases(self, place: _Place) -> Aliases:
        """Where no run tags them, as those of 0.1.0 do not, the catalogue may know the dataset."""
        described = self._described[place]
        every = list(described.values())
        if not any(tagged for tagged, _ in described):
            every += [one for one in catalogue_aliases() if dataset_trace(place[1]) in one]
        return frozenset().union(*every)
