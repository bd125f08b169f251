"""NeuralBench's tables of tasks and of task-dataset pairs, without the EMG ones."""

import pandas as pd

from cortally.catalog import list_tasks, read_task
from tests.conftest import outside_folder

TASKS = {name: read_task(name) for name in list_tasks() if not name.startswith("demo/")}
PAIRS = {
    (name, problem.dataset_name): problem
    for name, task in TASKS.items()
    for problem in task.problems(["all"])
}


def table(name):
    frame = pd.read_csv(outside_folder("spec") / f"{name}.csv", dtype=str, keep_default_na=False)
    frame = frame[frame["modality"] != "emg"]
    return frame.assign(task=frame["modality"] + "/" + frame["task"])


def pair_row(task, dataset):
    return table("datasets").set_index(["task", "dataset"]).loc[task, dataset]
