"""Runs that do not beat chance, and what to try next."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from cortally.base.errors import CortallyError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted, listing
from cortally.catalog import Recipe
from cortally.metrics import Predictions
from cortally.metrics.chance import ChanceTest, chance_test, joint_chance_test
from cortally.tracking.paging import StoredRun
from cortally.tracking.predictions import load_test_results
from cortally.tracking.schema import FLOOR_MODELS, Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store
from cortally.tracking.writer import retag

if TYPE_CHECKING:
    from cortally.mlproject.training import TrainingJob

_FAILED = "This run did not beat chance"


def chance_verdict(
    job: TrainingJob, predictions: Predictions, scores: dict[str, float]
) -> str | None:
    """Return what is said of a run that did not beat chance. One fold of several is not judged."""
    if not _is_tested(job) or job.problem.split.n_splits > 1:
        return None
    return _verdict(job, chance_test(predictions, scores))


def judge_folds(jobs: Iterable[TrainingJob], store: Store) -> dict[str, bool]:
    """Test each seed on all of its folds together, and tag their runs.

    Return, by key, whether each run that is one of several folds is at chance. A seed with an
    unfinished fold is not judged.
    """
    firsts = (
        _on_fold(job, 0) for job in jobs if _is_tested(job) and job.problem.split.n_splits > 1
    )
    seeds = {job.key: job for job in firsts}
    keys = {
        first: [_on_fold(job, fold).key for fold in range(job.problem.split.n_splits)]
        for first, job in seeds.items()
    }
    at_chance = {key: False for folds in keys.values() for key in folds}
    try:
        with collect_notes(quiet=True):
            finished = runs_by_key(store, at_chance) if at_chance else {}
        for first, folds in keys.items():
            if all(key in finished for key in folds):
                runs = [finished[key][0] for key in folds]
                at_chance |= dict.fromkeys(folds, _judge(seeds[first], runs, store))
    except CortallyError as error:
        warn(f"The folds were not tested against chance. {error}")
    return at_chance


def warn_of_chance(jobs: Iterable[TrainingJob]) -> None:
    """Say what to try for these runs that did not beat chance. Shuffled labels are meant not to."""
    by_advice: dict[str, list[TrainingJob]] = {}
    for job in jobs:
        if not job.problem.shuffle_labels:
            by_advice.setdefault(advice(job), []).append(job)
    for text, advised in by_advice.items():
        cells = dict.fromkeys(f"{job.setup.name} on {job.problem.dataset_name}" for job in advised)
        warn(f"{counted(len(advised), 'run')} did not beat chance: {listing(cells)}. {text}")


def _judge(job: TrainingJob, runs: list[StoredRun], store: Store) -> bool:
    tagged = {Tag.AT_CHANCE in run.tags for run in runs}
    if len(tagged) == 1 and all(Tag.CHANCE_FOLDS in run.tags for run in runs):
        return tagged.pop()
    folds = (load_test_results(run.run_id, store.uri) for run in runs)
    verdict = _verdict(job, joint_chance_test(folds))
    for run in runs:
        tags: dict[Tag, object] = {Tag.AT_CHANCE: "true" if verdict else None}
        if run.tags.get(Tag.DESCRIPTION, _FAILED).startswith(_FAILED):  # Any other text stays.
            tags[Tag.DESCRIPTION] = verdict
        retag(store, run, tags | {Tag.CHANCE_FOLDS: str(len(runs))})
    return verdict is not None


def _is_tested(job: TrainingJob) -> bool:
    return not job.debug and job.setup.name not in FLOOR_MODELS


def _on_fold(job: TrainingJob, fold: int) -> TrainingJob:
    """Only its key is of use, since the windows stay those of the job's own fold."""
    return replace(job, audited=replace(job.audited, fold=fold))


def _verdict(job: TrainingJob, test: ChanceTest | None) -> str | None:
    if test is None or test.passed:
        return None
    n_splits = job.problem.split.n_splits
    what = f"mean {test.what} over all {n_splits} folds" if n_splits > 1 else test.what
    verdict = f"{_FAILED}: " + (
        "it predicts a constant."
        if math.isnan(test.score)
        else f"its {what} is {test.score:.3f}, and shuffled labels reach {test.bound:.3f} "
        "one time in 20."
    )
    return verdict if job.problem.shuffle_labels else f"{verdict} {advice(job)}"


def advice(job: TrainingJob) -> str:
    """Suggest what to change after a run that did not beat chance."""
    recipe = job.setup.recipe
    if recipe is None or job.setup.is_closed_form:
        return (
            "Check the labels, the window and the band. This model's features may also not hold "
            "the signal."
        )
    if job.setup.adaptation and job.setup.adaptation.training:
        return (
            "Check the labels and the window. Probes and LoRA have their own 'lr': set it under "
            f"'models: {job.setup.spec.name}: training' in the task file, and choose by the "
            "validation score."
        )
    if recipe.lr <= Recipe().lr:
        return (
            "The protocol's recipe is made for far larger datasets. On a few hundred windows, try "
            "'training: {lr: 3e-3, max_epochs: 30, patience: 10}' in the task file, and choose by "
            "the validation score."
        )
    return (
        "Check the labels and the window. Then try more 'max_epochs' and 'patience', or another "
        "'lr', under 'training' in the task file, and choose by the validation score."
    )
