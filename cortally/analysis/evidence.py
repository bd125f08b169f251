"""Gathers a benchmark's errors at each level, and says what an interval then covers."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from cortally.analysis.origin import Origin
from cortally.analysis.prepared import ranked_models
from cortally.analysis.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing, unknown
from cortally.base.terminal import progress_bar
from cortally.scores.grid import mean_of_present
from cortally.scores.seeds import fitted_once
from cortally.scores.spread import cell_spreads
from cortally.scores.subjects import NoSubjectsError, read_jackknife
from cortally.stats.evidence import LEVELS, Evidence, Level, Subjects
from cortally.stats.normalization import normalize
from cortally.stats.units import Unit, group_datasets

FEWEST_UNITS, MOST_MODELS = 3, 200


@dataclass(frozen=True)
class Gathered:
    """Evidence on the datasets ``labels``, and the level to use.

    The ``lone`` models have scores from one seed, whose error is unknown.
    """

    evidence: Evidence
    labels: list[str]
    level: Level
    unit: Unit
    lone: tuple[str, ...]

    def shares(self, table: pd.DataFrame) -> pd.DataFrame:
        """Blank the shares of variance that are unknown. Only the tasks' share can hold them."""
        lone = table.filter(regex="^model").isin(self.lone).any(axis=1)
        blank = {"share_seeds": lone, "share_subjects": lone & (self.level != "tasks")}
        blank["share_subjects"] |= not self.n_with_subjects
        return table.assign(**{c: table[c].mask(blank[c]) for c in blank if c in table})

    @property
    def over(self) -> str:
        """A phrase such as ``3 tasks``."""
        return counted(len(self.evidence.units), self.unit)

    @property
    def n_with_subjects(self) -> int:
        """The number of datasets whose subjects are resampled."""
        return sum(map(bool, self.evidence.subjects))

    @property
    def where(self) -> str:
        """Words to add if only some datasets' subjects are resampled."""
        some = 0 < self.n_with_subjects < len(self.labels)
        return f" on {self.n_with_subjects} of {len(self.labels)} datasets" * some

    @property
    def covers(self) -> str:
        """What an interval holds for."""
        return {
            "seeds": "new seeds only",
            "subjects": f"new {'seeds and ' * (not self.lone)}test subjects{self.where}",
            "tasks": f"new seeds, test subjects and {self.unit}s",
        }[self.level]

    @property
    def caution(self) -> str:
        """A sentence on the errors that are left out, if any is."""
        lacks = []
        if self.lone:
            lacks.append(f"the seeds of {listing(self.lone, limit=4)}")
        if n_bare := len(self.labels) - self.n_with_subjects:
            lacks.append(
                "the test subjects" + f" of {counted(n_bare, 'dataset')}" * bool(self.where)
            )
        if self.level == "tasks" or not lacks:
            return ""
        return f"This is too sure, since it leaves out the error from {' and from '.join(lacks)}."

    @property
    def settings(self) -> dict[str, object]:
        """What a result rests on."""
        words = {"covers": self.covers, "caution": self.caution, "unit": self.unit}
        counts = {"n_units": len(self.evidence.units), "n_with_subjects": self.n_with_subjects}
        return {"level": self.level, **words, **counts}


def gather(data: Scores, origin: Origin, level: Level | None, unit: Unit | None) -> Gathered:
    """Without a level, take the lowest that covers every dataset's subjects, or else the best."""
    if level not in (None, *LEVELS):
        raise InputError(unknown("level", str(level), LEVELS))
    data = _complete(data)
    datasets, runs = normalize(data.grid, data.anchors)
    labels = [dataset.label for dataset in datasets]
    _check_scale(data, labels)
    spans = np.array([data.anchors[label].one - data.anchors[label].zero for label in labels])
    unit, groups = group_datasets(datasets, unit or group_datasets(data.grid.datasets, None)[0])
    subjects: list[Subjects | None] = [None] * len(labels)
    subjects, lacks = (subjects, "") if level == "seeds" else _subjects(data, origin, labels, spans)
    if level is None and lacks and len(groups) >= FEWEST_UNITS:
        level = "tasks"
    level = level or ("subjects" if any(subjects) else "seeds")
    if level == "tasks" and len(groups) < FEWEST_UNITS:
        raise TooFewScoresError(
            f"An interval for new {unit}s needs {FEWEST_UNITS} of them, and there are "
            f"{len(groups)}. Add some, or choose the level 'subjects'."
        )
    if level == "subjects" and not any(subjects):
        raise TooFewScoresError(
            f"No dataset's subjects can be resampled: {lacks}. Log predictions with their "
            "subjects, or choose the level 'seeds' or 'tasks'."
        )
    variance, df = _seed_errors(data, labels, spans)
    lone = tuple(compress(data.grid.models, np.isnan(variance).any(axis=1)))
    if lone and level == "seeds":
        raise TooFewScoresError(
            f"Some scores of {listing(lone)} have one seed. Train with more, or for a table of "
            "means give the columns sd and n."
        )
    if lacks and (level != "tasks" or any(subjects)):
        warn(f"Test subjects are not resampled: {lacks}.")
    cells, variance = mean_of_present(runs), np.nan_to_num(variance)
    evidence = Evidence(data.grid.models, cells, variance, df, tuple(subjects), groups)
    return Gathered(evidence, labels, level, unit, lone)


def _check_scale(data: Scores, labels: list[str]) -> None:
    """Of two equal models, one would win three tasks of three, with no spread, one time in four."""
    with collect_notes(quiet=True):
        ranked = ranked_models(data.table, data.options) or data.whole.models
    if len(set(ranked) - data.grid.guests) == 2 and all(
        data.anchors[label].is_minmax for label in labels
    ):
        raise TooFewScoresError(
            "Scaled from the worse of two models to the better, every difference is 1. Choose the "
            "normalization 'auto', give bounds, or add dummy."
        )


def _complete(data: Scores) -> Scores:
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
    data: Scores, origin: Origin, labels: list[str], spans: np.ndarray
) -> tuple[list[Subjects | None], str]:
    """Return each dataset's normalised jackknife, and in words why some have none."""
    every, lacks = data.rows(), defaultdict(list)
    found: list[Subjects | None] = []
    with progress_bar("Predictions", len(labels)) as advance:
        for label, span in zip(labels, spans, strict=True):
            rows = every[every["label"] == label]
            key = hash_json(rows[["model", "run_id", "metric"]].to_csv(index=False))
            if (own := origin.subjects.get(key)) is None:
                try:
                    own = read_jackknife(rows, origin.tracking_uri)
                except NoSubjectsError as error:
                    own = str(error)
                if origin.tracking_uri:
                    origin.subjects[key] = own
            if isinstance(own, str):
                lacks[own].append(label)
                found.append(None)
            else:  # A cell that counts as the floor has no runs, and no subject moves it.
                values = pd.DataFrame(own["values"]).T.reindex(data.grid.models, fill_value=0)
                found.append(Subjects(values.to_numpy() / span, own["count"], own["vote"] / span))
            advance()
    return found, "; ".join(f"on {listing(names, limit=3)}, {why}" for why, names in lacks.items())


def _seed_errors(
    data: Scores, labels: list[str], spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A published mean has its own ``sd`` and ``n``, and a model that is fitted once no error."""
    grid, rows = data.grid.select(datasets=labels), data.rows()
    sd, n = cell_spreads(grid, rows[rows["label"].isin(labels)])
    sd, n = np.where(np.isnan(n), np.nan, sd / spans), np.nan_to_num(n, nan=1)
    cells = pd.MultiIndex.from_product([grid.models, labels])
    sd[cells.isin(fitted_once(rows)).reshape(n.shape)] = 0
    sd[grid.floored] = 0
    return sd**2 / n, n - 1
