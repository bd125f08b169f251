"""Joins the trials of people who share a tracking store, whatever storage each has for studies.

Each person writes to a study's run of their own, whose ``trials.json`` lists all trials that count.
Everybody takes those over before they go on, so a study only ever grows.
"""

import json
import math
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlflow.exceptions import MlflowException
from pydantic import BaseModel, FiniteFloat

from cortally.base.errors import InputError
from cortally.base.phrases import counted
from cortally.base.terminal import say
from cortally.base.text import read_text
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.study import Study, StudyResult
from cortally.mlproject.tuning.tuned_runs import align_runs, study_runs
from cortally.tracking.artifacts import MAX_JSON_BYTES, download
from cortally.tracking.failures import explained, is_absent
from cortally.tracking.paging import StoredRun
from cortally.tracking.schema import Artifact, Stage, Tag, TrialEnd, metric_key
from cortally.tracking.store import Store

_REMEDY = "Restore it, or delete that run to do without its trials"


class _Row(BaseModel):
    trial: int
    state: TrialEnd
    value: FiniteFloat | None
    error: str | None
    run_id: str | None


@dataclass
class SharedStudy:
    """A study's ledger, and its runs in the store as they were at the last :meth:`catch_up`."""

    ledger: Ledger
    store: Store
    runs: list[StoredRun] = field(default_factory=list)
    _listed: dict[tuple[str, str], list[Trial]] = field(default_factory=dict)

    def catch_up(self) -> None:
        """Give the ledger the trials that it lacks. Call this during its turn.

        The longest list comes first, and the earliest of equals, so that all people get one order
        and one value for settings that several have tried.
        """
        study, in_ledger = self.ledger.study, self.ledger.trials()
        self.runs = study_runs(self.store, study)
        lists = sorted(
            (self._trials_of(run, len(in_ledger)) for run in self.runs), key=len, reverse=True
        )
        by_settings: dict[str, Trial] = {}
        for trials in (*lists, in_ledger):
            for trial in trials:
                by_settings.setdefault(trial.settings_key, trial)
        known = {_identity(trial) for trial in in_ledger}
        new = [trial for trial in by_settings.values() if _identity(trial) not in known]
        if not new:
            return
        self.ledger.refill(
            replace(trial, curve=trial.curve or _logged_curve(study, trial, self.store))
            for trial in by_settings.values()
        )
        say(f"{study}: took over {counted(len(new), 'trial')} from the tracking store.")

    def recording(self) -> list[StudyResult]:
        """Return the study as each finished run has it, if that lists just the ledger's trials."""
        candidates = (
            (run, self.ledger.result(run.run_id)) for run in self.runs if run.status == "FINISHED"
        )
        return [
            result
            for run, result in candidates
            if set(map(_identity, self._trials_of(run, len(result.trials))))
            == set(map(_identity, result.trials))
        ]

    def align(self, result: StudyResult) -> None:
        """Bring the tuned runs into line with the result."""
        with self.ledger.turn():
            align_runs(result, self.store)

    def align_again(self, earlier: StudyResult) -> None:
        """Do so again if anybody has gone on since, with a larger budget."""
        with self.ledger.turn():
            self.catch_up()
            now = next(iter(self.recording()), None) or self.ledger.result(earlier.run_id)
        if len(now.trials) > len(earlier.trials):
            self.align(now)

    def _trials_of(self, run: StoredRun, n_in_ledger: int) -> list[Trial]:
        """A list that is lost matters only if it was longer than the ledger."""
        budget = run.tags.get(Tag.TUNING_TRIALS, "")
        if not budget.isdecimal():
            return []
        if (run.run_id, budget) not in self._listed:
            try:
                self._listed[run.run_id, budget] = self._read(run.run_id)
            except InputError:
                if int(budget) > n_in_ledger:
                    raise
                return []
        return self._listed[run.run_id, budget]

    def _read(self, run_id: str) -> list[Trial]:
        with tempfile.TemporaryDirectory() as folder:
            path = download(run_id, Artifact.TRIALS, Path(folder), self.store.uri, _REMEDY)
            text = read_text(path, max_bytes=MAX_JSON_BYTES)
        space = self.ledger.study.space
        try:
            rows = [(_Row.model_validate(row), space.params(row)) for row in json.loads(text)]
            if any((row.value is None) == (row.state == TrialEnd.COMPLETE) for row, _ in rows):
                raise ValueError("only a complete trial has a value")
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The {Artifact.TRIALS} of the study's run {run_id} is damaged. {_REMEDY}."
            ) from error
        trials = [
            Trial(row.trial, params, row.state, row.value, error=row.error, run_id=row.run_id)
            for row, params in rows
        ]
        # A study in which every trial failed starts afresh.
        return trials if any(trial.value is not None for trial in trials) else []


def _identity(trial: Trial) -> tuple[str, str | None]:
    return trial.settings_key, trial.run_id


def _logged_curve(study: Study, trial: Trial, store: Store) -> dict[int, float]:
    """Return the values by which a trial was pruned, if its run is in this store."""
    if not (trial.run_id and study.watched):
        return {}
    key = metric_key(Stage.VAL, study.watched)
    with explained(store.uri, "read a trial's curve"):
        try:
            points = store.client.get_metric_history(trial.run_id, key)
        except MlflowException as error:
            if not is_absent(error, or_hidden=True):
                raise
            return {}
    finite = (point for point in points if math.isfinite(point.value))
    return {point.step: study.directed(point.value) for point in finite}
