"""The line by which a pretraining script says what it trains on. It loads no PyTorch."""

import os
from collections.abc import Collection
from pathlib import Path

import mlflow

from cortally.base.errors import InputError, RecordingError
from cortally.base.folders import data_folder
from cortally.base.notes import warn
from cortally.catalog import list_tasks, read_task
from cortally.catalog.aliases import aliases_of, folded, traces
from cortally.tracking.connection import connect, resolve_uri
from cortally.tracking.dataset_inputs import Datasets, joined, log_pretraining_inputs
from cortally.tracking.failures import explained

_MAX_NAMES, _MAX_LENGTH = 1000, 500


def log_pretraining_data(
    *datasets: str | Path, data: str | Path | None = None, run_id: str | None = None
) -> None:
    """Say in the active MLflow run which datasets it pretrains on.

    They become the run's dataset inputs. Any score that a model or checkpoint of this run gets on
    one of them is then marked, also if it was evaluated before this call.

    Parameters
    ----------
    *datasets : str or path
        Names of datasets, patterns with ``*``, or task files. A task file stands for all of its
        datasets, whose recordings are then recognised under other names too.
    data : path, optional
        The folder of the task files' recordings, as for :func:`cortally.run`.
    run_id : str, optional
        Another run than the active one, such as one that has ended.
    """
    active = mlflow.active_run()
    run_id = run_id or (active.info.run_id if active else None)
    if not run_id:
        raise InputError(
            "No MLflow run is active. Call log_pretraining_data inside 'with mlflow.start_run():', "
            "in the run that logs the model, or give it a run_id."
        )
    if not datasets:
        raise InputError("Name the datasets or task files, as in log_pretraining_data('TUAB').")
    described = _described(datasets, data)
    uri = resolve_uri(mlflow.get_tracking_uri())
    with explained(uri, f"log the datasets of the run {run_id}"):
        log_pretraining_inputs(connect(uri, create=False), run_id, described)


def check_names(names: Collection[str]) -> None:
    """Refuse what cannot be the names of some datasets."""
    if len(names) > _MAX_NAMES:
        raise InputError(
            f"These are over {_MAX_NAMES:,} pretraining datasets. Name whole datasets and not "
            "their files, or use a pattern with *."
        )
    for name in names:
        if not folded(name) or len(name) > _MAX_LENGTH or not name.isprintable():
            raise InputError(
                f"{name[:60]!r} is no name of a dataset. Give one of at most {_MAX_LENGTH} "
                "printable characters. See 'cortally list datasets'."
            )
        if _is_task_file(name) or ("/" in name and name in list_tasks()):
            raise InputError(
                f"{name} is a task. Name those of its datasets that were pretrained on. See "
                "'cortally list datasets'."
            )


def _is_task_file(given: str | Path) -> bool:
    return not isinstance(given, str) or given.casefold().endswith((".yaml", ".yml"))


def _described(given: Collection[str | Path], data: str | Path | None) -> Datasets:
    """Return the datasets of some names and task files. Only the latter have traces."""
    for one in given:
        if not isinstance(one, str | os.PathLike):
            raise InputError(
                "A pretraining dataset is a name or the path of a task file, and this is of the "
                f"type {type(one).__name__}. Give each as an argument of its own."
            )
    names = [str(one).strip() for one in given if not _is_task_file(one)]
    check_names(names)
    of_tasks = (_of_task(Path(one), data) for one in given if _is_task_file(one))
    return joined(dict.fromkeys(names, ()), *of_tasks)


def _of_task(path: Path, data: str | Path | None) -> Datasets:
    from cortally.mlproject.data.downloads.transfer import downloads_forbidden
    from cortally.mlproject.data.examples.selection import select_recordings

    task, datasets = read_task(path), {}
    for problem in task.problems(list(task.spec.datasets)):
        try:
            with downloads_forbidden():
                recordings = select_recordings(problem, data_folder(data)).recordings
        except RecordingError as error:
            warn(f"{problem.dataset_name} is known only by its name, cohort and source. {error}")
            recordings = []
        contents = (recording.content for recording in recordings)
        aliases = aliases_of(problem.dataset_name, problem.dataset, contents)
        datasets[problem.dataset_name] = traces(aliases)
    return datasets
