"""Keeps the stored runs of a tuned model in line with its study, whoever made them."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from cortally.base.notes import collect_notes
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.tracking.artifacts import RunFiles
from cortally.tracking.failures import explained
from cortally.tracking.paging import StoredRun, iter_runs
from cortally.tracking.predictions import (
    load_predictions,
    load_scores,
    load_val_predictions,
    store_leave_outs,
    store_scores,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.schema import PARAM_PREFIX, Kind, Stage, Tag, metric_key
from cortally.tracking.search import search_runs
from cortally.tracking.store import Store
from cortally.tracking.superseding import supersede
from cortally.tracking.writer import RunWriter, open_run, user_name

_NOT_COPIED = (
    *(Tag.USER, Tag.HEARTBEAT, Tag.DELIVERED_BY, Tag.METRIC),
    *(Tag.SUPERSEDES, Tag.SUPERSEDED_BY),
)


def study_runs(store: Store, study: Study) -> list[StoredRun]:
    """Return everybody's runs of a study, oldest first."""
    wanted = f"tags.`{Tag.KEY}` = '{study.key}' AND tags.`{Tag.KIND}` = '{Kind.STUDY}'"
    return list(iter_runs(store, wanted))


def outdates_runs(result: StudyResult, store: Store) -> bool:
    """Whether runs still count that have the settings of an earlier best trial."""
    runs = _tuned_runs(result, store, study_runs(store, result.study))
    return not all(_has_best_settings(run, result) for run in runs)


def align_runs(result: StudyResult, store: Store) -> None:
    """Supersede the tuned runs of an earlier best trial, and bring the rest up to date.

    This comes before the new runs are trained, so an interruption leaves a gap, and no mixture.
    """
    study, user = result.study, user_name(store)
    studies, outdated = study_runs(store, study), list[StoredRun]()
    for run in _tuned_runs(result, store, studies):
        if _has_best_settings(run, result):
            _update(run, result, store, is_own=run.tags.get(Tag.USER) == user)
        else:
            outdated.append(run)
    if any(run.run_id == result.run_id and run.tags.get(Tag.USER) == user for run in studies):
        supersede(store, result.run_id, [run.run_id for run in outdated])
    else:  # A colleague went on while these were trained. All others are for that colleague.
        outdated = [run for run in outdated if run.tags.get(Tag.USER) == user]
        for run in outdated:
            RunWriter(store, run.run_id).log(tags={Tag.SUPERSEDED_BY: result.run_id})
    if outdated:
        say(f"{study}: superseded {counted(len(outdated), 'run')} with the former best settings.")


def _tuned_runs(result: StudyResult, store: Store, studies: list[StoredRun]) -> list[StoredRun]:
    """Those of a study that has since grown past ``result`` are not for it to judge."""
    study, study_ids = result.study, {run.run_id for run in studies}
    place = {tag: str(study.tags[tag]) for tag in (Tag.PROTOCOL, Tag.FOLD, Tag.TRAIN_FRACTION)}

    def is_ahead(run: StoredRun) -> bool:
        n_trials = int(run.tags.get(Tag.TUNING_TRIALS, 0))
        return n_trials > len(result.trials) and run.tags.get(Tag.STUDY) in study_ids

    with collect_notes(quiet=True):
        runs = list(search_runs(store, f"tags.`{Tag.CONFIG}` = '{study.method}'"))
    return [run for run in runs if place.items() <= run.tags.items() and not is_ahead(run)]


def _has_best_settings(run: StoredRun, result: StudyResult) -> bool:
    job = replace(result.study.job, setup=result.setup, seed=int(run.tags[Tag.SEED]))
    return run.tags[Tag.KEY] == job.key


def _update(run: StoredRun, result: StudyResult, store: Store, *, is_own: bool) -> None:
    """More trials change the validation predictions, even where the best trial stays the best."""
    metric, n_trials = result.study.metric, len(result.trials)
    has_budget = run.tags.get(Tag.TUNING_TRIALS) == str(n_trials)
    if has_budget and metric_key(Stage.FAIR, metric) in run.metrics:
        return
    is_validated = study_is_validated(store, result.run_id, metric, n_trials)
    if has_budget and not is_validated:
        return
    current = {Tag.STUDY: result.run_id, Tag.TUNING_TRIALS: str(n_trials)}
    if is_own:
        if is_validated:
            _take_validation(run.run_id, RunWriter(store, run.run_id), result)
        RunWriter(store, run.run_id).log(tags=current)
        return
    tags = {name: value for name, value in run.tags.items() if name not in _NOT_COPIED} | current
    replacing = replace(store, replaced={run.tags[Tag.KEY]: [run.run_id]})
    with open_run(
        replacing, tags.pop("mlflow.runName", str(result.study)), Kind.TRAIN, tags
    ) as copy:
        _copy_run(run, copy)
        if is_validated:
            _take_validation(run.run_id, copy, result)
        copy.complete(run.tags[Tag.METRIC])
    say(f"{result.study}: copied a colleague's run, to give it the budget of {n_trials} trials.")


def _copy_run(run: StoredRun, copy: RunWriter) -> None:
    """A colleague's run is not changed, and training it again could change its test score."""
    store = copy.store
    with tempfile.TemporaryDirectory() as folder:
        files = RunFiles(run.run_id, store.uri, "Train it again with `force=True`")
        for name in files.names:
            files.download(name, Path(folder))
        copy.log_folder(Path(folder))
    copy.log(params={name.removeprefix(PARAM_PREFIX): value for name, value in run.params.items()})
    with explained(store.uri, f"read the run {run.run_id}"):
        stored = store.client.get_run(run.run_id)
        datasets = stored.inputs.dataset_inputs if stored.inputs else []
        for used in datasets:
            dataset = used.dataset
            copy.log_dataset(dataset.name, dataset.digest, json.loads(dataset.source)["tags"])
        for key in (key for key in stored.data.metrics if not key.startswith(f"{Stage.FAIR}/")):
            history = store.client.get_metric_history(run.run_id, key)
            history.sort(key=lambda point: point.timestamp)
            for step, value in {point.step: point.value for point in history}.items():
                copy.log(metrics={key: value}, step=step)


def _take_validation(source: str, run: RunWriter, result: StudyResult) -> None:
    metric, uri = result.study.metric, run.store.uri
    fair = load_val_predictions(result.run_id, tracking_uri=uri)
    scores = {Stage(name): each for name, each in load_scores(source, tracking_uri=uri).items()}
    test = load_predictions(source, tracking_uri=uri)
    store_val_predictions(run, fair)
    store_leave_outs(run, {Stage.TEST: test, Stage.VAL: fair}, metric)
    store_scores(run, scores | {Stage.FAIR: fair.scores(also=[metric])}, metric)
