"""NeuralBench's way in: a list of experiments becomes one table and a folder of results."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from cortally.analyses.options import TableOptions
from cortally.analyses.preparation import prepare
from cortally.base.errors import CortallyError, InputError, describe, redacted
from cortally.base.phrases import counted, listing, unknown
from cortally.base.shortages import job_failure, shortages_named
from cortally.base.validation import check_types
from cortally.benchmark import Benchmark
from cortally.catalog.task import HEADLINES
from cortally.mlproject.devices import on_device
from cortally.mlproject.executor import CheckedJobs, check_jobs, execute
from cortally.mlproject.options import Compute, Training
from cortally.mlproject.training import TrainingJob
from cortally.report.files import check_folder
from cortally.scores.gaps import Missing
from cortally.tracking.schema import NUMBER_METRICS, Stage, metric_key, metric_name
from cortally.tracking.store import Store
from cortally.workflows.aggregator import neuralbench
from cortally.workflows.aggregator.configurations import Row, distinguished, read_configuration
from cortally.workflows.experiment import LOSSES, Experiment
from cortally.workflows.request import Destination

_HEADLINES = {loss: HEADLINES[objective] for objective, loss in LOSSES.items()}
# NeuralBench gives these losses to sleep onset, and to the poses and the typing of EMG.
_HEADLINES |= {"MultiLoss": "bmae", "L1Loss": "mae", "CTCLoss": "CER"}
LOSS_TO_METRIC = {loss: metric_key(Stage.TEST, metric) for loss, metric in _HEADLINES.items()}
_CELL = ["model", "task", "dataset", "seed", "fold", "train_fraction"]
_UNSPLIT = {"fold": 0, "train_fraction": 1.0}
_CARRIED = (
    "modality",
    "category",
    "model_kind",
    "core",
    "overlap",
    "protocol",
    "edition",
    *NUMBER_METRICS[3:],
)


@dataclass
class BenchmarkAggregator:
    """Runs experiments, and writes the files of a benchmark.

    Parameters
    ----------
    experiments : sequence
        :class:`cortally.Experiment` objects, NeuralBench's own, or any with a ``run()`` that
        returns a dictionary of metrics, and with ``task_name``, ``model_name``, ``seed`` and
        ``loss``.
    max_workers : int
        At most this many of cortally's experiments train at once, on the local workers of
        :func:`cortally.run`. It also limits each job array in which NeuralBench's experiments go
        to a cluster. Without a cluster, those run in turn.
    collect_max_workers : int
        The threads in which the ``run()`` of every other experiment is called.
    debug : bool
        Run everything in turn in this process, and let the first error through.
    loss_to_metric_mapping : mapping, optional
        The headline metric of each loss, over NeuralBench's defaults.
    missing : str
        The policy for gaps.
    """

    experiments: Sequence[Any]
    max_workers: int = 256
    collect_max_workers: int = 32
    debug: bool = False
    output_dir: str | Path = "outputs"
    loss_to_metric_mapping: Mapping[str, str] = field(default_factory=dict)
    missing: Missing = "raise"

    def __post_init__(self) -> None:
        check_types(BenchmarkAggregator, vars(self))

    @shortages_named()
    def run(self) -> pd.DataFrame:
        """Return a row for each experiment, with its configuration and its metrics."""
        options = TableOptions.of({"missing": self.missing})
        if not self.experiments or min(self.max_workers, self.collect_max_workers) < 1:
            raise InputError("Give at least one experiment, and at least one worker of each kind.")
        check_folder(Path(self.output_dir))
        rows = [read_configuration(experiment) for experiment in self.experiments]
        facts = _identify(rows)
        names = distinguished(rows, "model", owner=["model"], within=["task", "dataset"])
        for row, name in zip(rows, names, strict=True):
            row |= {"model": name, "metric": self._headline(row)}
        cells = pd.DataFrame([_cell(row) for row in rows])
        twice = cells.duplicated()
        if twice.any():
            model, task, dataset, seed = map(rows[twice.idxmax()].get, _CELL[:4])
            raise InputError(
                f"Two experiments are {model} on {task} / {dataset}, seed {seed}. Keep one."
            )
        for row, metrics in zip(rows, self._results(rows), strict=True):
            if row["metric"] not in metrics:
                fault = unknown("metric", row["metric"], metrics)
                raise InputError(f"For {row['model']} on {row['task']}: {fault}")
            row |= {"score": metrics[row["metric"]], **metrics}
        table = pd.DataFrame(rows)
        scores = cells.join(table[["score", *(name for name in _CARRIED if name in table)]])
        scores = scores.assign(metric=table["metric"].map(metric_name)).combine_first(facts)
        Benchmark._of(prepare(scores, options)).report(self.output_dir)
        return table

    def _headline(self, row: Row) -> str:
        given = self.loss_to_metric_mapping or {}
        metric = given.get(row["loss"]) or row.get("metric") or LOSS_TO_METRIC.get(row["loss"])
        if not isinstance(metric, str):
            known = unknown("loss", str(row["loss"]), {*LOSS_TO_METRIC, *given})
            raise InputError(f"{known} Add its metric to loss_to_metric_mapping.")
        return metric

    def _results(self, rows: list[Row]) -> list[Mapping[str, float]]:
        if self.debug:
            return [experiment.run() for experiment in self.experiments]
        ours = {i: e for i, e in enumerate(self.experiments) if isinstance(e, Experiment)}
        results = _train(ours, self.max_workers)
        theirs = {
            i: e for i, e in enumerate(self.experiments) if neuralbench.is_neuralbench(rows[i])
        }
        neuralbench.submit(list(theirs.values()), self.max_workers)
        # Each seeds the global random state, which threads would share.
        results |= {i: _attempt(experiment) for i, experiment in theirs.items()}
        others = {i: e for i, e in enumerate(self.experiments) if i not in results}
        with ThreadPoolExecutor(self.collect_max_workers) as pool:
            results |= dict(zip(others, pool.map(_attempt, others.values()), strict=True))
        failures = [
            f"  {rows[i]['model']} on {rows[i]['dataset']}, seed {rows[i]['seed']}: {result}"
            for i, result in sorted(results.items())
            if isinstance(result, str)
        ]
        if failures:
            raise CortallyError(
                f"{counted(len(failures), 'experiment')} failed; the others ran. With debug=True "
                "the first error is raised as it is.\n" + listing(failures, separator="\n")
            )
        return [results[i] for i in range(len(rows))]


def _identify(rows: list[Row]) -> pd.DataFrame:
    """Rename the models and datasets of NeuralBench's rows, and return what else is known."""
    theirs = {i: row for i, row in enumerate(rows) if neuralbench.is_neuralbench(row)}
    facts = neuralbench.identify(list(theirs.values())) if theirs else []
    for row, known in zip(theirs.values(), facts, strict=True):
        row |= {name: known.pop(name) for name in ("model", "dataset")}
    return pd.DataFrame(facts, index=list(theirs))


def _cell(row: Row) -> Row:
    return {name: _UNSPLIT.get(name) if row.get(name) is None else row[name] for name in _CELL}


def _train(experiments: Mapping[int, Experiment], max_workers: int) -> dict[int, Any]:
    """Return what :func:`_attempt` would for each. Those of one store and device go together."""
    groups: dict[tuple[Destination, str], dict[int, Experiment]] = {}
    for number, experiment in experiments.items():
        place = experiment._request.destination, str(experiment.device or "")
        groups.setdefault(place, {})[number] = experiment
    results: dict[int, Any] = {}
    for (destination, device), group in groups.items():
        with on_device(device):
            jobs = {number: experiment._job for number, experiment in group.items()}
            results |= _train_together(jobs, destination.open(create=True), _compute(max_workers))
    return results


def _compute(max_workers: int) -> Compute:
    """A limit that the machine does not reach leaves the number of workers to the executor."""
    from joblib import cpu_count

    usual = Compute()
    is_limit = max_workers < (usual.most_workers or cpu_count())
    return Compute(workers=max_workers) if is_limit else usual


def _train_together(
    jobs: Mapping[int, TrainingJob], store: Store, compute: Compute
) -> dict[int, Any]:
    """Each is checked alone, so that bad data or a faulty model fails only its own experiment."""
    checked = CheckedJobs[TrainingJob]([], store, Training(), compute, {}, {})
    by_key: dict[str, Any] = {}
    for job in jobs.values():
        try:
            checked += check_jobs([job], store, checked.training, compute)
        except Exception as error:  # A user's model can raise anything.
            by_key[job.key] = describe(job_failure(error, f"train {job}"))
    outcomes = execute(checked)
    by_key |= {job.key: describe(error) for job, error in outcomes.failures}
    for outcome in outcomes.finished:
        by_key[outcome.job.key] = dict(store.client.get_run(outcome.run_id).data.metrics)
    return {number: by_key[job.key] for number, job in jobs.items()}


def _attempt(experiment: Any) -> Any:
    """Return the metrics, or else the cause of the failure as text."""
    try:
        return dict(experiment.run())
    except Exception as error:  # A user's experiment can raise anything.
        # A cluster's job raises an error that holds its traceback, which ends in the cause.
        causes = re.findall(r"^[\w.]+(?:Error|Exception): .{1,300}", str(error), re.MULTILINE)
        return redacted(causes[-1]) if causes and "Traceback" in str(error) else describe(error)
