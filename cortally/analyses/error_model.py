"""Chooses the independent units that a benchmark's errors come from, and says what they cover."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from math import comb

import numpy as np
import pandas as pd

from cortally.analyses.choice import Choice, choices, make_contest, shared_with_test, unchosen
from cortally.analyses.preparation import ranked_models
from cortally.analyses.scores import Scores
from cortally.base.errors import InputError, TooFewScoresError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog import cohort_of
from cortally.metrics.leave_out import FEWEST_UNITS
from cortally.scores.grid import Grid, cell_spreads, mean_of_present
from cortally.scores.repeats import fitted_once
from cortally.scores.table import flags, texts
from cortally.scores.unit_errors import Sample
from cortally.stats.normalization import normalize
from cortally.stats.standings import Contest
from cortally.stats.units import Unit, group_datasets
from cortally.stats.variance_components import LEVELS, Estimates, Level, Spread, VarianceComponents

MOST_MODELS = 200
MOST_PAIRS = 20_000
_DEFAULTS: tuple[Level, ...] = ("subjects", "tasks", "trials")


@dataclass(frozen=True)
class ErrorModel:
    """The variance components of the models in ``grid``, and the words for them.

    Attributes
    ----------
    samples : list
        For each dataset, the best of the samples that most models have, or None.
    limits : tuple of arrays
        Each dataset's lowest and highest possible normalised score.
    spans : array of shape (n_datasets,)
        What a dataset's raw scores were divided by.
    choices, undecided : list
        The choices among alternatives of one model, and the sets of them that all still compete.
    shared : str
        Why the choices hold some of the test scores' luck, if they do.
    lone : tuple of str
        The models that have scores from one seed, whose spread is unknown.
    seen, survived : array of shape (n_models, n_datasets)
        Two reasons why a score may flatter its model: it saw the dataset in pretraining, or an
        export has only those of its seeds that did not fail.
    obstacle : str
        If any model's error is unknown, a sentence on why, with the remedy.
    is_unfit : bool
        Whether the obstacle lies in the scores, so that no other level would do.
    """

    components: VarianceComponents
    grid: Grid
    samples: list[Sample | None]
    limits: tuple[np.ndarray, np.ndarray]
    unit: Unit
    lone: tuple[str, ...]
    seen: np.ndarray
    survived: np.ndarray
    spans: np.ndarray
    choices: list[Choice]
    undecided: list[list[str]]
    shared: str = ""
    obstacle: str = ""
    is_unfit: bool = False

    @cached_property
    def contest(self) -> Contest:
        """Which models compete for the first place."""
        return make_contest(
            self.components, self.choices, self.undecided, is_shared=bool(self.shared)
        )

    @property
    def tries(self) -> pd.Series:
        """By model, the number of test scores that its own may be the best of."""
        return pd.Series(self.contest.tries, self.components.models)

    @property
    def passed_over(self) -> list[str]:
        """The models in whose place another was chosen."""
        return [model for choice in self.choices for model in choice.passed_over]

    @property
    def contenders(self) -> list[str]:
        """The other models, best first."""
        models, contends = self.components.models, self.contest.contends
        return [models[i] for i in self.components.best_first if contends[i]]

    @property
    def crowding(self) -> str:
        """If there are too many models to compare each with each, a sentence on that."""
        n_passed_over = len(self.passed_over)
        n_contenders = len(self.grid.models) - n_passed_over
        if n_contenders > MOST_MODELS:
            limit = f"{MOST_MODELS} models"
        elif comb(n_contenders, 2) + n_contenders * n_passed_over > MOST_PAIRS:
            limit = f"{MOST_PAIRS:,} pairs of models"
        else:
            return ""
        return f"Differences are tested for at most {limit}, so select some."

    def raw_intervals(self, labels: Sequence[str], alpha: float) -> pd.DataFrame:
        """Return each model's interval of its mean raw score on some datasets of one metric.

        It is blank at the level of tasks, and for a dataset that has no scale.
        """
        grid = self.grid
        table = pd.DataFrame(np.nan, list(grid.models), ["CI_low", "CI_high"])
        if self.components.level == "tasks" or not set(labels) <= set(grid.labels):
            return table
        columns = [grid.labels.index(label) for label in labels]
        raw = replace(self.components.scaled(self.spans), units={"": columns})
        half = raw.estimate(np.eye(len(table))).half_width(alpha / self.contest.tries)
        means, limits = grid.cells[:, columns].mean(axis=1), grid.datasets[columns[0]].limits
        lowest, highest = sorted((limits.worst, limits.perfect)) if limits else (-np.inf, np.inf)
        table["CI_low"] = np.maximum(means - half, np.minimum(means, lowest))
        table["CI_high"] = np.minimum(means + half, np.maximum(means, highest))
        return table

    @property
    def range(self) -> tuple[float, float]:
        """The lowest and highest possible mean normalised score."""
        low, high = (float(ends @ self.components.weights) for ends in self.limits)
        return low, high

    def shares(self, estimates: Estimates, models: np.ndarray) -> dict[str, np.ndarray]:
        """Divide each row's variance, as far as that is known. ``models`` marks those in a row."""
        level, (seeds, within, tasks) = self.components.level, estimates.shares
        lone = models @ np.isin(self.components.models, self.lone) > 0
        columns = {"share_seeds": np.where(lone, np.nan, seeds)}
        if level in ("trials", "subjects"):
            columns[f"share_{level}"] = np.where(lone, np.nan, within)
        elif level == "tasks":
            columns["share_subjects"] = within if self.n_with_subjects else within * np.nan
            columns["share_tasks"] = tasks
        return columns

    @property
    def over(self) -> str:
        """A phrase such as ``3 tasks``."""
        return counted(len(self.components.units), self.unit)

    @property
    def n_with_subjects(self) -> int:
        """The number of datasets that have enough test subjects."""
        return sum(map(self.has_subjects, range(len(self.samples))))

    def has_subjects(self, dataset: int) -> bool:
        """Say whether every model has the same test subjects on this dataset, and enough."""
        sample = self.samples[dataset]
        models = compress(self.grid.models, ~self.grid.floored[:, dataset])
        return (
            sample is not None and sample.kind == "subjects" and sample.values.keys() >= {*models}
        )

    @property
    def covers(self) -> str:
        """What an interval holds for."""
        level, kinds = self.components.level, set(map(_kind, self.samples))
        these = f"this {self.unit}" if len(self.components.units) == 1 else f"these {self.unit}s"
        if level is None:
            return "nothing"
        if level == "seeds":
            return "new seeds only, on the same test data"
        if level == "tasks":
            if self.components.by_task:
                return f"new {self.unit}s like these"
            return f"new datasets of {these}"
        if level == "subjects":
            covered = f"new people on {these}"
        elif "folds" in kinds:
            covered = f"more data like that of {these}"
        elif "blocks" in kinds:
            covered = "later trials of the same people"
        else:
            covered = f"new sessions or recordings of {these}"
        if self.lone and "folds" not in kinds:
            return f"{covered}, with the models as they were trained here"
        return covered

    @property
    def method(self) -> str:
        """Where the errors come from, in sentences."""
        components, samples = self.components, list(filter(None, self.samples))
        if components.level == "seeds":
            return "Errors are from each score's variance over seeds."
        if components.level == "tasks":
            unit = self.unit if components.by_task else "dataset"
            n_units = len(components.units) if components.by_task else len(self.samples)
            words = f"Errors are from the spread of {counted(n_units, unit)}"
            if len(components.clusters) < n_units:
                words += (
                    f", by a jackknife of {len(components.clusters)} groups that share no people"
                )
            return f"{words}."
        ways = " or ".join(dict.fromkeys(_WAYS[sample.kind] for sample in samples))
        words = f"Errors are from {ways}, and from any further spread of seeds."
        if any(sample.cross_validated for sample in samples):
            words += " Under cross-validation the variance is multiplied by 1 + 2/π."
        if any(sample.doubt for sample in samples):
            words += " A variance is at least that of two wrong answers."
        return words

    @property
    def choosing(self) -> str:
        """How alternatives were chosen among, in sentences; nothing if none were."""
        if not self.choices:
            return ""
        words = (
            "Of the checkpoints or layers of one model, only the one with the best mean normalised "
            "validation score competes with the other models, on its test scores."
        )
        if self.components.level is None:
            return words
        if self.shared:
            return f"{words} Since {self.shared}, its intervals are corrected for all of them."
        words += " No test data took part in that choice"
        if (self.contest.tries[self.contest.is_chosen] == 1).all():
            return f"{words}, so it needs no correction."
        return f"{words}, so only the luck of its seeds is corrected for."

    def explained(self, method: str) -> str:
        """Return an analysis's method, with any obstacle. Without a level, that is all to say."""
        return f"{method} {self.obstacle}".strip() if self.components.level else self.obstacle

    @property
    def settings(self) -> dict[str, object]:
        """What a result rests on."""
        return {
            "level": self.components.level,
            "covers": self.covers,
            "unit": self.unit,
            "n_units": len(self.components.units),
            "n_with_subjects": self.n_with_subjects,
        }


_WAYS = {
    "subjects": "a jackknife that leaves each test subject out of all models at once",
    "recordings": "a jackknife that leaves each recording out of all models at once",
    "blocks": "a jackknife over ten blocks in time",
    "folds": "Nadeau and Bengio's corrected variance over folds",
}


def error_model(
    scores: Scores, level: Level | None, unit: Unit | None, *, of_pairs: bool = True
) -> ErrorModel:
    """Estimate the errors of the models that have every dataset.

    Without a level, the units are subjects, else tasks, else sessions, blocks or folds. If the
    level cannot be served, the result has none. Nor has it if the errors ``of_pairs`` are
    wanted, and there are too many pairs.
    """
    if level not in (None, *LEVELS):
        raise InputError(unknown("level", str(level), LEVELS))
    grid = _complete(scores)
    runs, rows = normalize(grid, scores.anchors)[1], scores.rows()
    rows = rows[rows["model"].isin(grid.models) & rows["label"].isin(grid.labels)]
    zero, one = np.array([(scores.anchors[d].zero, scores.anchors[d].one) for d in grid.labels]).T
    unit, groups = group_datasets(
        grid.datasets, unit or group_datasets(scores.grid.datasets, None)[0]
    )
    scored = [set(compress(grid.models, ~floored)) for floored in grid.floored.T]
    samples = [
        min(scores.errors.get(label, ()), key=lambda s: len(models - s.values.keys()), default=None)
        for label, models in zip(grid.labels, scored, strict=True)
    ]
    variance, df = _seed_errors(grid, rows, one - zero)
    seen, survived = np.zeros((2, *grid.floored.shape), bool)
    seen[grid.places(rows[flags(rows, "overlap")])] = True
    survived[grid.places(rows[texts(rows, "failed_seeds").notna()])] = True
    components = VarianceComponents(
        models=grid.models,
        cells=mean_of_present(runs),
        seed_variance=np.nan_to_num(variance),
        seed_df=df,
        flattered=seen | survived,
        spreads=tuple(
            Spread.of(sample, grid.models, span) if sample else None
            for sample, span in zip(samples, one - zero, strict=True)
        ),
        units=groups,
        cohorts=_cohorts(grid, rows, samples),
        draws=_draws_of_twins(grid, runs, scores.table),
    )
    if len(components.clusters) < FEWEST_UNITS:
        components = replace(components, by_task=False)
    lone = tuple(compress(grid.models, np.isnan(variance).any(axis=1)))
    made = choices(scores, unit)
    errors = ErrorModel(
        components=components,
        grid=grid,
        samples=samples,
        limits=_limits(grid, zero, one),
        unit=unit,
        lone=lone,
        seen=seen,
        survived=survived,
        spans=one - zero,
        choices=made,
        undecided=unchosen(scores, made),
    )
    obstacle = (errors.crowding if of_pairs else "") or _unfit(scores, errors, rows)
    if obstacle:
        return replace(errors, obstacle=obstacle, is_unfit=True)
    lacking = {
        model: label
        for label, models, sample in zip(grid.labels, scored, samples, strict=True)
        for model in sorted(models - sample.values.keys() if sample else ())
    }
    # A level that serves every model comes before one that serves only some.
    levels: tuple[Level, ...] = ("tasks", "subjects", "trials") if lacking else _DEFAULTS
    for candidate in (level,) if level else levels:
        if not _lack(errors, candidate):
            served = _with_shared(_at_level(errors, candidate, lacking), rows)
            return replace(served, obstacle=errors.crowding or served.obstacle)
    return replace(errors, obstacle=_lack(errors, level))


def _with_shared(errors: ErrorModel, rows: pd.DataFrame) -> ErrorModel:
    candidates = [model for choice in errors.choices for model in choice.validation.index]
    if not candidates:
        return errors
    rows = rows[rows["model"].isin(candidates)]
    return replace(errors, shared=shared_with_test(errors.components, errors.samples, rows))


def _at_level(errors: ErrorModel, level: Level, lacking: dict[str, str]) -> ErrorModel:
    """``lacking`` has, for each model that lacks the others' units, a dataset where it does."""
    if level in ("seeds", "tasks"):
        return replace(errors, components=replace(errors.components, level=level))
    obstacle = ""
    if lacking:
        obstacle = (
            f"For an interval, log the predictions of {listing(lacking, limit=3)} on "
            f"{next(iter(lacking.values()))} with their subjects, named as the other models' are."
        )
    served: Level | None = "trials" if _lack(errors, "subjects") else "subjects"
    if lacking and len(errors.grid.models) - len(lacking) < 2:
        served = None
    components = replace(errors.components, level=served, unpaired=tuple(lacking))
    return replace(errors, components=components, obstacle=obstacle)


def _lack(errors: ErrorModel, level: Level | None) -> str:
    """Say what the level needs and the scores lack; nothing if it can be served."""
    labels, n_clusters = errors.grid.labels, len(errors.components.clusters)
    if level == "seeds":
        return (
            f"Some scores of {listing(errors.lone)} have one seed, so train with more, or for a "
            "table of means give the columns sd and n."
            if errors.lone
            else ""
        )
    if level == "tasks":
        return (
            f"An interval for new tasks needs {FEWEST_UNITS} tasks or datasets from different "
            f"people, and these scores have {n_clusters}."
            if n_clusters < FEWEST_UNITS
            else ""
        )
    kinds = list(map(_kind, errors.samples))
    short = [kind != "subjects" if level == "subjects" else kind is None for kind in kinds]
    if not any(short):
        return ""
    where = listing(compress(labels, short), limit=3)
    if level == "subjects":
        return (
            f"An interval for new people needs every model's scores or predictions for "
            f"{FEWEST_UNITS} test subjects, and there are fewer on {where}."
        )
    if level == "trials":
        return (
            "An interval for later trials needs every model's predictions with their subjects, or "
            f"scores by recording or fold, and there are none on {where}."
        )
    return (
        f"An interval needs {FEWEST_UNITS} independent datasets, or else scores or predictions by "
        "subject, recording or fold."
    )


def _unfit(scores: Scores, errors: ErrorModel, rows: pd.DataFrame) -> str:
    """Say why no level can be served, if that is so."""
    grid, optimistic = errors.grid, flags(rows, "optimistic")
    if optimistic.any():
        return (
            f"The validation scores of {listing(rows['model'][optimistic].unique(), limit=4)} may "
            "be the best of several tries, so train or tune again with `force=True` and enough "
            "'val' people, or in your own loop call run.log_validation."
        )
    if all(scores.anchors[label].is_minmax for label in grid.labels):
        with collect_notes(quiet=True):
            ranked = ranked_models(scores.table, scores.options) or scores.whole.models
        if len(set(ranked) - grid.non_references) == 2:
            return (
                "Scaled from the worse of two models to the better, every difference is 1, so "
                "choose the normalization 'auto', or give bounds."
            )
    return ""


def _complete(scores: Scores) -> Grid:
    """Keep the datasets that have a scale. Means over different ones cannot be compared."""
    scaled = [dataset.label for dataset in normalize(scores.grid, scores.anchors)[0]]
    grid = scores.grid.select(datasets=scaled)
    is_whole = (~np.isnan(grid.cells) | grid.floored).all(axis=1)
    if not is_whole.any():
        raise TooFewScoresError(
            "No model has a score on every dataset. Run what is missing, or load the scores with "
            "missing='drop-datasets'."
        )
    if not is_whole.all():
        warn(
            "Without a mean normalised score, for lack of some dataset: "
            f"{listing(compress(grid.models, ~is_whole))}. To compare every model, keep only the "
            "datasets that they share, as `missing='drop-datasets'` does for gaps."
        )
    return grid.select(compress(grid.models, is_whole))


def _kind(sample: Sample | None) -> str | None:
    return sample.kind if sample else None


def _cohorts(
    grid: Grid, rows: pd.DataFrame, samples: list[Sample | None]
) -> tuple[str | None, ...]:
    """A dataset's cohort is as stated, or as in the catalogue.

    Otherwise datasets are one cohort if they have one name, or test the same one or two people.
    """
    names = rows.groupby("label")["dataset"].first()
    stated = texts(rows, "cohort").dropna().groupby(rows["label"]).min().to_dict()
    subjects = texts(rows, "subject").dropna().groupby(rows["label"]).unique()
    few = {
        d: hash_json(sorted(people)) for d, people in subjects.items() if len(people) < FEWEST_UNITS
    }
    few |= {
        d: sample.people
        for d, sample in zip(grid.labels, samples, strict=True)
        if sample and sample.people
    }
    shared = set(names[names.duplicated()])
    return tuple(
        stated.get(label) or cohort_of(name) or (name if name in shared else few.get(label))
        for label, name in names.reindex(grid.labels).fillna("").items()
    )


def _limits(grid: Grid, zero: np.ndarray, one: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ends = [
        (d.limits.worst, d.limits.perfect) if d.limits else (-sign * np.inf, sign * np.inf)
        for d, sign in zip(grid.datasets, grid.signs, strict=True)
    ]
    low, high = (np.transpose(ends) - zero) / (one - zero)
    return low, high


def _seed_errors(
    grid: Grid, rows: pd.DataFrame, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A published mean has its own ``sd`` and ``n``, and a model that is fitted once no error."""
    sd, n = cell_spreads(grid, rows)
    sd, n = np.where(np.isnan(n), np.nan, sd / spans), np.nan_to_num(n, nan=1)
    cells = pd.MultiIndex.from_product([grid.models, grid.labels])
    sd[cells.isin(fitted_once(rows)).reshape(n.shape)] = 0
    sd[grid.floored] = 0
    return sd**2 / n, n - 1


def _draws_of_twins(grid: Grid, runs: np.ndarray, table: pd.DataFrame) -> dict[str, np.ndarray]:
    """A twin's seed draws the same weights on every dataset, so its luck does not average out."""
    twins = set(texts(table, "twin").dropna())
    draws = {
        model: scores[:, np.isfinite(scores).all(axis=0)]
        for model, scores in zip(grid.models, runs, strict=True)
        if model in twins
    }
    return {model: scores for model, scores in draws.items() if scores.shape[1] > 1}


def error_model_of_pair(
    scores: Scores, a: str, b: str, level: Level | None, unit: Unit | None
) -> tuple[ErrorModel, tuple[int, int]]:
    """Return two models' errors on the datasets that they share, and their positions."""
    if a == b:
        raise InputError(f"Both models are {a!r}. Name two different ones.")
    absent = {a, b}.intersection(scores.whole.models).difference(scores.grid.models)
    if absent:
        raise InputError(
            f"{min(absent)} has scores, but is not ranked. Name it among the models, and if it "
            "lacks a dataset, run that or use `missing='ignore'`."
        )
    grid = scores.grid.select([a, b])
    labels = np.array(grid.labels, object)
    shared = (~np.isnan(grid.cells) | grid.floored).all(axis=0)
    if not shared.any():
        raise TooFewScoresError(f"{a} and {b} have no dataset in common. Run what is missing.")
    if not shared.all():
        warn(f"{a} and {b} are compared without {listing(labels[~shared])}, which one lacks.")
    errors = error_model(scores.with_grid(grid.select(datasets=labels[shared])), level, unit)
    return errors, (grid.models.index(a), grid.models.index(b))
