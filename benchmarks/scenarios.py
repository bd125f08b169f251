"""Simulated benchmarks of equal models, for calibration.py. Each takes a random generator."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, ndtri

from cortally.metrics import Predictions

LEVEL, N_SEEDS = 0.7, 3


@dataclass
class Draw:
    """A score table, its runs' predictions, and each model's expected score if that is known."""

    table: pd.DataFrame
    truth: float | np.ndarray | None = LEVEL
    predictions: dict[str, Predictions] = field(default_factory=dict)


def table_of(scores: np.ndarray, *axes: str, **columns: object) -> pd.DataFrame:
    """Return a row for each score. The first axis is the models'."""
    places = np.indices(scores.shape).reshape(scores.ndim, -1)
    table = pd.DataFrame(dict(zip(["model", *axes], places, strict=True)))
    table["model"] = [f"m{number:02}" for number in table["model"]]
    table["dataset"] = [f"d{number:02}" for number in table.get("dataset", 0 * table.index)]
    return table.assign(metric="accuracy", score=scores.ravel(), **columns)


def runs_of(runs: dict[tuple, Predictions], metric: str = "bal_acc", **rest: object) -> Draw:
    """Take predictions by model, dataset, seed and fold."""
    rows = [
        (f"m{model:02}", f"d{dataset:02}", seed, fold, own.scores()[metric], f"r{number}")
        for number, ((model, dataset, seed, fold), own) in enumerate(runs.items())
    ]
    table = pd.DataFrame(rows, columns=["model", "dataset", "seed", "fold", "score", "run_id"])
    table = table.assign(metric=metric, test_set="simulated")
    return Draw(table, predictions=dict(zip(table["run_id"], runs.values(), strict=True)), **rest)


def predicted(labels: np.ndarray, evidence: np.ndarray, subjects: np.ndarray) -> Predictions:
    """Return predictions that favour class 1 as far as ``evidence`` is positive."""
    names, p = subjects.astype(str), expit(evidence)
    scores, classes = np.column_stack([1 - p, p]), np.array(["0", "1"])
    return Predictions(labels, scores, np.arange(len(p)), names, names, classes)


def answers(rng: np.random.Generator, skills: np.ndarray, sizes: np.ndarray) -> Predictions:
    """Each subject has so many windows, and each is right with that subject's probability."""
    subjects = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.arange(len(subjects)) % 2
    margins = rng.normal(ndtri(skills.clip(1e-9, 1 - 1e-9))[subjects])
    return predicted(labels, margins * (2 * labels - 1), subjects)


def tasks(
    rng: np.random.Generator, n_models: int, n_tasks: int, gain: float = 0, tails: float = 1e9
) -> Draw:
    """Tasks differ by 0.08, a model's fit to a task by 0.03, and its seeds by 0.01."""
    gains = gain * (np.arange(n_models) == 0)
    cells = LEVEL + gains[:, None] + rng.normal(0, 0.08, n_tasks)
    cells += 0.03 * rng.standard_t(tails, (n_models, n_tasks))
    scores = rng.normal(cells[..., None], 0.01, (n_models, n_tasks, N_SEEDS))
    return Draw(table_of(scores.clip(0, 1), "dataset", "seed"), LEVEL + gains)


def subjects(
    rng: np.random.Generator,
    n_subjects: int,
    n_tasks: int = 1,
    gain: float = 0,
    n_seeds: int = N_SEEDS,
) -> Draw:
    """People differ by 0.06, a model's fit to a person by 0.03, and its seeds by 0.005.

    The same people do every task, and have 100 windows in each.
    """
    gains, sizes, runs = np.array([gain, 0]), np.full(n_subjects, 100), {}
    skills = LEVEL + rng.normal(0, 0.06, n_subjects) + gains[:, None]
    skills += rng.normal(0, 0.02, skills.shape)
    for model, task in np.ndindex(2, n_tasks):
        on_task = rng.normal(skills[model], np.sqrt(0.03**2 - 0.02**2))
        for seed in range(n_seeds):
            runs[model, task, seed, 0] = answers(rng, on_task + rng.normal(0, 0.005), sizes)
    return runs_of(runs, truth=LEVEL + gains)


@cache
def _real_scores() -> np.ndarray:
    rows = pd.read_csv(Path(os.environ["CORTALLY_TEST_DATA"], "tables/benavoli_cv.csv"))
    scores = rows.pivot_table("score", "model", "dataset").to_numpy()
    return scores / 100 if scores.max() > 1 else scores


def real_table(rng: np.random.Generator) -> Draw:
    """Draw ten of Benavoli's real datasets for two classifiers, which swap places at random."""
    scores = rng.permutation(_real_scores())[:2]
    drawn = rng.permuted(scores[:, rng.integers(scores.shape[1], size=10)], axis=0)
    return Draw(table_of(drawn, "dataset"), scores.mean())


def one_subject(rng: np.random.Generator) -> Draw:
    """Errors come in runs: the margins of neighbouring windows correlate at 0.8."""
    labels, runs = np.arange(400) % 2, {}
    for model in range(2):
        margins = ndtri(LEVEL) + lfilter([0.6], [1, -0.8], rng.normal(size=450))[50:]
        fitted = predicted(labels, margins * (2 * labels - 1), np.zeros(400, int))
        runs |= {(model, 0, seed, 0): fitted for seed in range(N_SEEDS)}
    draw = runs_of(runs)
    draw.table["deterministic"] = True
    return draw


def _people(rng: np.random.Generator, n_people: int) -> np.ndarray:
    """Return scores of shape (n_models, n_people, n_seeds)."""
    cells = LEVEL + rng.normal(0, 0.06, n_people) + rng.normal(0, 0.04, (2, n_people))
    return rng.normal(cells[..., None], 0.01, (2, n_people, N_SEEDS))


def recordings(rng: np.random.Generator) -> Draw:
    """Nine people's scores stand in the column ``recording``."""
    return Draw(table_of(_people(rng, 9), "recording", "seed"))


def hidden_subjects(rng: np.random.Generator) -> Draw:
    """Only the mean over five people is reported."""
    return Draw(table_of(_people(rng, 5).mean(axis=1), "seed"))


def _nearest_mean(features: np.ndarray, labels: np.ndarray, tested: np.ndarray) -> np.ndarray:
    first, second = (features[~tested & (labels == label)].mean(axis=0) for label in (0, 1))
    return (features[tested] - (first + second) / 2) @ (second - first)


def _stratified_folds(rng: np.random.Generator, n_cases: int, n_folds: int) -> np.ndarray:
    """The cases' labels alternate."""
    folds = [rng.permutation(n_cases // 2) % n_folds for _ in range(2)]
    return np.column_stack(folds).ravel()


def repeated_folds(rng: np.random.Generator, n_partitions: int = 5) -> Draw:
    """Two classifiers with equally good features are fitted in five times tenfold validation."""
    labels, scores = np.arange(200) % 2, np.empty((2, 5, 10))
    features = rng.normal(0.5 * labels[:, None], 1, (2, 200, 5))
    partitions = [_stratified_folds(rng, 200, 10) for _ in range(n_partitions)]
    for seed in range(5):
        folds = partitions[seed % n_partitions]
        for model, fold in np.ndindex(2, 10):
            evidence = _nearest_mean(features[model], labels, folds == fold)
            scores[model, seed, fold] = np.mean((evidence > 0) == labels[folds == fold])
    return Draw(table_of(scores, "seed", "fold"), None)


def two_tasks_of_five(rng: np.random.Generator) -> Draw:
    """Ten datasets belong to two tasks."""
    table = tasks(rng, 2, 10).table
    return Draw(table.assign(task=np.where(table["dataset"] < "d05", "one", "two")))


def failing_seeds(rng: np.random.Generator) -> Draw:
    """One model is at 0.75 with four seeds in five, and at chance with the fifth."""
    flaky = np.where(rng.random(N_SEEDS) < 0.2, 0.5, 0.75)
    return Draw(table_of(rng.normal([flaky, np.full(N_SEEDS, LEVEL)], 0.01), "seed"))


def cohorts(rng: np.random.Generator, sizes: tuple[int, ...] = (3, 3, 3, 3)) -> Draw:
    """Tasks come from groups of people, of so many tasks each, and there correlate at 0.6."""
    homes = np.repeat(np.arange(len(sizes)), sizes)
    shared, own = rng.normal(size=(3, len(sizes)))[:, homes], rng.normal(size=(3, len(homes)))
    effects = np.sqrt(0.6) * shared + np.sqrt(0.4) * own
    cells = LEVEL + 0.06 * effects[0] + 0.03 * effects[1:]
    scores = rng.normal(cells[..., None], 0.005, (*cells.shape, N_SEEDS))
    return Draw(table_of(scores, "dataset", "seed", cohort=np.tile(homes.repeat(N_SEEDS), 2)))


def _one_task(
    rng: np.random.Generator, skills: np.ndarray, sizes: np.ndarray, truth: float
) -> Draw:
    return runs_of({(m, 0, 0, 0): answers(rng, skills[m], sizes) for m in range(2)}, truth=truth)


def unequal_subjects(rng: np.random.Generator) -> Draw:
    """Three to five people have from 20 to 600 windows each."""
    n = rng.integers(3, 6)
    sizes = 2 * np.exp(rng.uniform(np.log(10), np.log(300), n)).astype(int)
    skills = LEVEL + rng.normal(0, 0.08, n) + rng.normal(0, 0.08, (2, n))
    return _one_task(rng, skills, sizes, LEVEL)


def some_at_chance(rng: np.random.Generator) -> Draw:
    """Of three to five people, a quarter cannot be decoded at all."""
    n = rng.integers(3, 6)
    skills = np.where(rng.random(n) < 0.25, 0.5, rng.normal(0.85, 0.02, (2, n)))
    return _one_task(rng, skills, np.full(n, 200), 0.25 * 0.5 + 0.75 * 0.85)


def near_the_ceiling(rng: np.random.Generator) -> Draw:
    """Four people have 50 windows each, and skewed error rates with a mean of 0.8%."""
    errors = 0.008 * rng.gamma(2, 1 / 2, 4) * rng.gamma(8, 1 / 8, (2, 4))
    return _one_task(rng, 1 - errors, np.full(4, 50), 0.992)


def skewed_tasks(rng: np.random.Generator) -> Draw:
    """Five tasks have skewed error rates with a mean of 4%."""
    errors = 0.04 * rng.gamma(0.7, 1 / 0.7, 5) * rng.gamma(16, 1 / 16, (2, 5))
    return Draw(table_of(1 - errors, "dataset"), 0.96)


def diagnosis(rng: np.random.Generator, metric: str = "bal_acc") -> Draw:
    """Two classifiers are fitted in five folds to the noise of 40 people, of ten windows each."""
    people = np.repeat(np.arange(40), 10)
    labels, folds, runs = people % 2, _stratified_folds(rng, 40, 5)[people], {}
    features = rng.normal(size=(2, 40, 100))[:, people] + rng.normal(0, 0.5, (2, 400, 100))
    for model, fold in np.ndindex(2, 5):
        tested = folds == fold
        evidence = _nearest_mean(features[model], labels, tested)
        runs[model, 0, 0, fold] = predicted(labels[tested], evidence, people[tested])
    return runs_of(runs, metric, truth=0.5)


def rare_diagnosis(rng: np.random.Generator) -> Draw:
    """Two to five of 30 people are patients. A person's windows tend to be wrong together."""
    people, is_patient = np.repeat(np.arange(30), 20), np.arange(30) < rng.integers(2, 6)
    labels, runs = is_patient[people].astype(int), {}
    for model in range(2):
        margins = rng.normal(ndtri(np.where(is_patient, 0.7, 0.9)) * np.hypot(1, 0.3))
        margins = rng.normal(margins[people], 0.3)
        runs[model, 0, 0, 0] = predicted(labels, margins * (2 * labels - 1), people)
    return runs_of(runs, truth=0.8)


def six_votes(rng: np.random.Generator) -> Draw:
    """Each of six people gets one verdict, which is right five times in six."""
    people = np.arange(6)
    runs = {
        (model, 0, 0, 0): predicted(
            people % 2, rng.normal(ndtri(5 / 6), 1, 6) * (2 * (people % 2) - 1), people
        )
        for model in range(2)
    }
    return runs_of(runs, "subject/bal_acc", truth=5 / 6)
