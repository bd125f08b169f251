"""Gathers a benchmark's errors at each level, and says what an interval then covers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cortally.analysis.origin import Origin
from cortally.analysis.prepared import Prepared
from cortally.base.errors import InputError, TooFewScoresError, counted, listing, unknown, warn
from cortally.base.hashing import hash_json
from cortally.base.terminal import progress_bar
from cortally.scores.grid import mean_of_present, sample_sd
from cortally.scores.seeds import fitted_once
from cortally.scores.subjects import NoSubjectsError, pseudo_values
from cortally.stats.evidence import LEVELS, Evidence, Level
from cortally.stats.normalization import normalize
from cortally.stats.units import Unit, group_datasets

FEWEST_UNITS, MOST_MODELS = 3, 200


@dataclass(frozen=True)
class Gathered:
    """Evidence on the datasets ``labels``, the level to use, and in words what that covers."""

    evidence: Evidence
    labels: list[str]
    level: Level
    unit: Unit
    covers: str
    has_seeds: bool

    def shares(self, table: pd.DataFrame) -> pd.DataFrame:
        """Blank the shares of variance that are unknown. They are part of the tasks' share."""
        known = {"share_seeds": self.has_seeds, "share_subjects": self.n_with_subjects}
        return table.assign(**{c: np.nan for c in known if c in table and not known[c]})

    @property
    def over(self) -> str:
        """A phrase such as ``3 tasks``."""
        return counted(len(self.evidence.units), self.unit)

    @property
    def n_with_subjects(self) -> int:
        """The number of datasets whose subjects are resampled."""
        return sum(own is not None for own in self.evidence.subjects)

    @property
    def settings(self) -> dict[str, object]:
        """What a result rests on."""
        counts = {"n_units": len(self.evidence.units), "n_with_subjects": self.n_with_subjects}
        return {"level": self.level, "covers": self.covers, "unit": self.unit, **counts}


def gather(data: Prepared, origin: Origin, level: Level | None, unit: Unit | None) -> Gathered:
    """Without a level, take subjects if any dataset has them, else tasks, and else seeds."""
    if level not in (None, *LEVELS):
        raise InputError(unknown("level", str(level), LEVELS))
    data = _complete(data)
    datasets, runs = normalize(data.grid, data.anchors)
    labels = [dataset.label for dataset in datasets]
    spans = np.array([data.anchors[label].one - data.anchors[label].zero for label in labels])
    unit, groups = group_datasets(datasets, unit or group_datasets(data.grid.datasets, None)[0])
    subjects, lacks = _subjects(data, origin, labels, spans) if level != "seeds" else ([], "")
    n_known = sum(own is not None for own in subjects)
    level = level or (
        "subjects" if n_known else "tasks" if len(groups) >= FEWEST_UNITS else "seeds"
    )
    if level == "tasks" and len(groups) < FEWEST_UNITS:
        raise TooFewScoresError(
            f"An interval for new {unit}s needs {FEWEST_UNITS} of them, and there are "
            f"{len(groups)}. Add some, or choose the level 'subjects'."
        )
    if level == "subjects" and not n_known:
        raise TooFewScoresError(
            f"No dataset's subjects can be resampled: {lacks}. Log predictions with their "
            "subjects, or choose the level 'seeds' or 'tasks'."
        )
    variance, df = _seed_errors(data, labels, runs, spans, level)
    if level != "tasks" and lacks:
        warn(f"The test subjects' error is left out, so intervals are too narrow: {lacks}.")
    known = tuple(subjects or [None] * len(labels))
    covers = {
        "seeds": "new seeds only",
        "subjects": f"new seeds and, on {n_known} of {len(labels)} datasets, new test subjects"
        if lacks
        else "new seeds and test subjects",
        "tasks": f"new seeds, test subjects and {unit}s",
    }[level]
    evidence = Evidence(
        data.grid.models, mean_of_present(runs), np.nan_to_num(variance), df, known, groups
    )
    return Gathered(evidence, labels, level, unit, covers, has_seeds=not np.isnan(variance).all())


def _complete(data: Prepared) -> Prepared:
    """Means over different datasets cannot be compared."""
    grid, scaled = data.grid, [data.anchors[label].usable for label in data.grid.labels]
    whole = (~np.isnan(grid.cells) | grid.floored)[:, scaled].all(axis=1)
    if not 2 <= whole.sum() <= MOST_MODELS:
        raise TooFewScoresError(
            f"This needs from two models to {MOST_MODELS}, each with a score on every dataset. "
            "Select some, or load the scores with missing='drop-datasets'."
        )
    if whole.all():
        return data
    models = np.array(grid.models, object)
    warn(f"Without rank intervals or differences, lacking some dataset: {listing(models[~whole])}.")
    return data.with_grid(grid.select(models[whole]))


def _subjects(
    data: Prepared, origin: Origin, labels: list[str], spans: np.ndarray
) -> tuple[list[np.ndarray | None], str]:
    """Return each dataset's normalised values, and in words why some have none."""
    by_label, found, lacks = data.rows().groupby("label"), [], defaultdict(list)
    with progress_bar("Predictions", len(labels)) as advance:
        for label, span in zip(labels, spans, strict=True):
            rows = by_label.get_group(label) if label in by_label.groups else data.rows()[:0]
            key = hash_json([data.grid.models, rows[["run_id", "metric"]].to_csv(index=False)])
            if (own := origin.subjects.get(key)) is None:
                try:
                    own = pseudo_values(rows, data.grid.models, origin.tracking_uri).tolist()
                except NoSubjectsError as error:
                    own = str(error)
                if origin.tracking_uri:
                    origin.subjects[key] = own
            if isinstance(own, str):
                lacks[own].append(label)
            found.append(None if isinstance(own, str) else np.array(own) / span)
            advance()
    return found, "; ".join(f"on {listing(names, limit=3)}, {why}" for why, names in lacks.items())


def _seed_errors(
    data: Prepared, labels: list[str], runs: np.ndarray, spans: np.ndarray, level: Level
) -> tuple[np.ndarray, np.ndarray]:
    """A published mean has its own ``sd`` and ``n``, and a model that is fitted once no error."""
    rows, cells = data.rows(), pd.MultiIndex.from_product([data.grid.models, labels])
    sd, n = sample_sd(runs), np.count_nonzero(~np.isnan(runs), axis=2).astype(float)
    if {"sd", "n"} <= set(rows):
        alone = rows.drop_duplicates(["model", "label"], keep=False).set_index(["model", "label"])
        own_sd, own_n = alone[["sd", "n"]].reindex(cells).to_numpy(float).T.reshape(2, *n.shape)
        given = ~np.isnan(own_sd) & (own_n > 1)
        sd, n = np.where(given, own_sd / spans, sd), np.where(given, own_n, n)
    sd[cells.isin(fitted_once(rows)).reshape(n.shape)] = 0
    sd[data.grid.select(datasets=labels).floored] = 0
    if level != "tasks" and (lone := np.isnan(sd).any(axis=1)).any():
        names = listing(np.array(data.grid.models)[lone])
        if level == "seeds":
            raise TooFewScoresError(
                f"Some scores of {names} have one seed. Train with more, or for a table of means "
                "give the columns sd and n."
            )
        warn(f"Some scores of {names} have one seed, whose error is left out.")
    return sd**2 / n, n - 1
