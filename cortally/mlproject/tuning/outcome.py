"""What a study has found."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cortally.base.phrases import counted
from cortally.catalog import ModelSetup
from cortally.mlproject.tuning.ledger import Ledger
from cortally.mlproject.tuning.sampling import Trial
from cortally.mlproject.tuning.study import Study
from cortally.tracking.schema import TrialEnd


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
