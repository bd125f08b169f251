"""Drives cortally as a user does, and looks into the store with MLflow's own client."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient

from cortally.cli import main


@dataclass
class Printed:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def by_model(self, column):
        return {row["model"]: row[column] for row in self.json()}

    def refused(self, *phrases, status=2):
        """Check for a short error with these phrases, and no result."""
        assert self.status == status, self.err
        error = self.err[self.err.index("Error: ") :]
        assert "Traceback" not in self.err
        assert len(error) < 1200
        assert not self.out
        for phrase in phrases:
            assert phrase in error


class Lab:
    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys
        self.uri = f"sqlite:///{folder / 'mlflow.db'}"
        self.client = MlflowClient(self.uri)

    def cortally(self, line, *more):
        self.capsys.readouterr()
        status = main([*line.split(), *map(str, more)])
        return Printed(status, *self.capsys.readouterr())

    def runs(self, kind=None):
        """Return the runs of all experiments, oldest first."""
        ids = [experiment.experiment_id for experiment in self.client.search_experiments()]
        found = self.client.search_runs(ids, order_by=["attributes.start_time ASC"])
        return [run for run in found if kind in (None, run.data.tags.get("cortally.kind"))]

    def artifact(self, run, name):
        with TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run.info.run_id, name, folder)).read_bytes()

    def log(self, model, task, score, seed=0, status="FINISHED", metric="test/bal_acc", **tags):
        """Log a run with plain MLflow calls and the documented tags."""
        found = self.client.get_experiment_by_name("cortally")
        experiment_id = found.experiment_id if found else self.client.create_experiment("cortally")
        tags |= {"model": model, "task": task, "seed": seed, "metric": metric}
        run_id = self.client.create_run(
            experiment_id, tags={f"cortally.{k}": v for k, v in tags.items() if v is not None}
        ).info.run_id
        if score is not None:
            self.client.log_metric(run_id, metric, score)
        if status != "RUNNING":
            self.client.set_terminated(run_id, status)
        return run_id

    def log_all(self, scores):
        """Log {model: {task: [score of each seed]}}."""
        for model, tasks in scores.items():
            for task, seeds in tasks.items():
                for seed, score in enumerate(seeds):
                    self.log(model, task, score, seed)
