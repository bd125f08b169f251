"""What a study has found, and the stored runs that this outdates."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cortally.base.notes import collect_notes
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.catalog import ModelSetup
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.study import Study
from cortally.tracking.leave_outs import store_leave_outs
from cortally.tracking.predictions import load_predictions, load_scores, store_scores
from cortally.tracking.schema import Stage, Tag, TrialEnd, metric_key
from cortally.tracking.search import search_runs
from cortally.tracking.store import Store
from cortally.tracking.validation import (
    load_val_predictions,
    store_val_predictions,
    study_is_validated,
)
from cortally.tracking.writer import RunWriter


@dataclass(frozen=True)
class Found:
    """A study, its run, and the trials that count for its budget."""

    study: Study
    run_id: str
    trials: list[Trial]

    @classmethod
    def of(cls, ledger: Ledger, run_id: str) -> "Found":
        """Read the study as it stands."""
        counting = [t for t in ledger.trials() if t.state not in (None, TrialEnd.INTERRUPTED)]
        return cls(ledger.study, run_id, counting)

    @property
    def complete(self) -> list[Trial]:
        """The trials that have a value."""
        return [trial for trial in self.trials if trial.value is not None]

    @property
    def best(self) -> Trial:
        """The best trial. Of equals it is the earliest, so a tie keeps the untuned settings."""
        choose = max if self.study.maximizes else min
        return choose(self.complete, key=lambda trial: trial.value or 0.0)

    @cached_property
    def setup(self) -> ModelSetup:
        """The tuned model."""
        return self.study.tuned(self.best.params, self.run_id, len(self.trials))

    def rows(self) -> list[dict[str, Any]]:
        """Return a record of each trial."""
        best = self.best if self.complete else None
        return [
            {"trial": trial.number, "state": str(trial.state), "value": trial.value}
            | {"best": trial is best, **self.study.space.settings(trial.params)}
            | {"error": trial.error, "run_id": trial.run_id}
            for trial in self.trials
        ]

    def summary(self) -> str:
        """Say in a sentence which trial won."""
        states = [trial.state for trial in self.trials]
        others = (end for end in (TrialEnd.PRUNED, TrialEnd.FAILED) if end in states)
        counts = ", ".join(f"{states.count(end)} {end}" for end in others)
        return (
            f"Of {counted(len(states), 'trial')}{f' ({counts})' if counts else ''}, trial "
            f"{self.best.number} is the best, with val/{self.study.metric} {self.best.value:.3f}"
        )

    def description(self) -> str:
        """Return Markdown with the best settings, as a model's file takes them."""
        groups: dict[str, dict[str, Any]] = {}
        for name, value in self.study.space.settings(self.best.params).items():
            group, _, key = name.partition(".")
            groups.setdefault(group, {})[key] = value
        lines = (f"    {group}: {json.dumps(values)}" for group, values in groups.items())
        return "\n".join([f"{self.summary()}.", "", *lines])[:5000]


def align_runs(found: Found, store: Store) -> None:
    """Supersede the tuned runs of an earlier best trial, and bring the rest up to date.

    This comes before the new runs are trained, so an interruption leaves a gap, and no mixture.
    """
    study, n_outdated = found.study, 0
    place = {tag: str(study.tags[tag]) for tag in (Tag.PROTOCOL, Tag.FOLD, Tag.TRAIN_FRACTION)}
    current = {Tag.STUDY: found.run_id, Tag.TUNING_TRIALS: str(len(found.trials))}
    with collect_notes(quiet=True):
        runs = list(search_runs(store, f"tags.`{Tag.CONFIG}` = '{study.method}'"))
    for run in (run for run in runs if place.items() <= run.tags.items()):
        job = replace(study.job, setup=found.setup, seed=int(run.tags[Tag.SEED]))
        if run.tags[Tag.KEY] != job.key:
            RunWriter(store, run.run_id).log(tags={Tag.SUPERSEDED_BY: found.run_id})
            n_outdated += 1
            continue
        is_current = current.items() <= run.tags.items()
        if not is_current or metric_key(Stage.FAIR, study.metric) not in run.metrics:
            _take_validation(RunWriter(store, run.run_id), found)
        if not is_current:
            RunWriter(store, run.run_id).log(tags=current)
    if n_outdated:
        say(f"{study}: superseded {counted(n_outdated, 'run')} with the former best settings.")


def _take_validation(run: RunWriter, found: Found) -> None:
    """More trials change the validation predictions, even where the best trial stays the best."""
    metric, uri = found.study.metric, run.store.uri
    if not study_is_validated(run.store, found.run_id, metric, len(found.trials)):
        return
    fair = load_val_predictions(found.run_id, tracking_uri=uri)
    scores = {Stage(name): each for name, each in load_scores(run.run_id, tracking_uri=uri).items()}
    test = load_predictions(run.run_id, tracking_uri=uri)
    store_val_predictions(run, fair)
    store_leave_outs(run, {Stage.TEST: test, Stage.VAL: fair}, metric)
    store_scores(run, scores | {Stage.FAIR: fair.scores()}, metric)
