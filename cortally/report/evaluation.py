"""Opens benchmark runs, and has the plugin alone fill them, through ``mlflow.models.evaluate``."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import mlflow
from mlflow.data.pandas_dataset import from_pandas
from mlflow.entities import Dataset, DatasetInput
from mlflow.models import EvaluationResult

from cortally.analyses.options import Judging, ReportOptions
from cortally.analyses.origin import Origin
from cortally.analyses.preparation import prepare
from cortally.analyses.scores import Scores
from cortally.base.errors import CortallyError
from cortally.base.hashing import hash_json
from cortally.base.options import optional_path
from cortally.report.files import check_folder
from cortally.tracking.mlflow_private import no_active_model
from cortally.tracking.schema import BENCHMARK_RUN_NAME, EVALUATOR, MODEL_TYPE, Kind
from cortally.tracking.sending import send_input
from cortally.tracking.store import Store, open_store
from cortally.tracking.writer import RunWriter, as_active_run, open_run

PREPARED = "prepared"
"""The key of ``evaluator_config`` under which cortally hands over an :class:`Evaluation`."""


@dataclass(frozen=True)
class Evaluation:
    """The plugin's work: prepared scores, how to judge them, and a folder for the files."""

    scores: Scores
    origin: Origin
    options: ReportOptions
    output: Path | None


def check_plugin() -> None:
    """Refuse to start when MLflow could not find the plugin at the end."""
    if EVALUATOR not in entry_points(group="mlflow.model_evaluator").names:
        raise CortallyError(
            "cortally's MLflow plugin is not registered in this environment. Install the "
            "package, with 'pip install .' in its folder."
        )


def check_judging(judging: Judging) -> None:
    """Refuse, before any work, what would stop the benchmark run at its end."""
    check_plugin()
    if judging.output:
        check_folder(judging.output)


@dataclass(frozen=True)
class BenchmarkRun:
    """An open benchmark run. Runs are trained under its ``run_id``, and then it is filled."""

    writer: RunWriter
    judging: Judging

    @property
    def run_id(self) -> str:
        """Its ID in the store."""
        return self.writer.run_id

    def evaluate(self, scores: Scores, origin: Origin) -> EvaluationResult:
        """Have the plugin fill it with the analyses of these scores."""
        table = scores.all_rows
        if scores.edited:  # A replay has only the rows and options, and must give the same files.
            scores = prepare(table, scores.options, scores.notes)
        evaluation = Evaluation(scores, origin, self.judging.report, self.judging.output)
        with as_active_run(self.writer), no_active_model(), warnings.catch_warnings():
            # MLflow's remarks on schemas concern serving models, and there is none here.
            warnings.filterwarnings("ignore", module=r"mlflow\.")
            digest = hash_json(table.to_csv(index=False))[:36]
            dataset = from_pandas(table, name="scores", digest=digest)
            # MLflow would log it too, but fails if another process logs the same table just then.
            logged = DatasetInput(Dataset(**dataset.to_dict()))
            send_input(self.writer.store.client, self.run_id, logged)
            return mlflow.models.evaluate(
                data=dataset,
                model_type=MODEL_TYPE,
                evaluators=EVALUATOR,
                evaluator_config={PREPARED: evaluation},
            )


@contextmanager
def benchmark_run(
    store: Store, judging: Judging, *, adopt: str | None = None
) -> Iterator[BenchmarkRun]:
    """Open a benchmark run, or make one of the launched run ``adopt`` if that is vacant.

    Call :func:`check_judging` first, before the store is opened and any data is read.
    """
    with open_run(store, BENCHMARK_RUN_NAME, Kind.BENCHMARK, adopt=adopt) as writer:
        yield BenchmarkRun(writer, judging)


def log_benchmark(
    scores: Scores,
    origin: Origin,
    options: ReportOptions,
    experiment: str | None,
    tracking_uri: str | None,
    output: str | Path | None,
) -> EvaluationResult:
    """Open a benchmark run, by default beside the runs that were read, and fill it."""
    judging = Judging(report=options, output=optional_path(output))
    check_judging(judging)
    store = open_store(
        experiment or origin.experiment, tracking_uri or origin.tracking_uri, create=True
    )
    with benchmark_run(store, judging) as run:
        return run.evaluate(scores, origin)
