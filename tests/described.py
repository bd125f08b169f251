"""Examples of recordings that are only described, for testing what needs no samples."""

from collections import Counter

import numpy as np

from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.events import Event
from cortally.mlproject.data.examples.collection import ExampleCollector
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.examples.survey import Survey
from cortally.mlproject.data.recording import Recording

ALTERNATING = [Event(2.0 * n, 1.0, "ab"[n % 2]) for n in range(10)]


def recording(
    subject=1, run=1, events=ALTERNATING, seconds=20, sfreq=100, names=("C3",), **columns
):
    name = f"{subject}-{run}"
    survey = Survey(
        *(list(names), ["eeg"] * len(names), [None] * len(names)),
        *(np.full(len(names), 1e-5), sfreq, 0, seconds),
        *(columns.pop("samples", name), "", "", None, []),
    )
    columns = {key: str(value) for key, value in columns.items()}
    return Recording(name, name, None, str(subject), run=str(run), columns=columns), survey, events


def examples_of(recordings, dataset=(), **settings):
    own = {"source": {"manifest": "none"}, "labels": {"events": ["a", "b"]}} | dict(dataset)
    task = {"name": "t", "window": {"duration": 1}, "datasets": {"d": own}} | settings
    problem, gathered = Problem(TaskSpec.model_validate(task), "d"), ExampleCollector()
    columns = {name for described, _, _ in recordings for name in described.facts}
    for described, survey, events in recordings:
        gathered.add(SelectedRecording.of(problem, described, survey), events, columns, problem)
    return gathered.examples(problem)


def subjects_in(examples, rows):
    return sorted(
        Counter(int(examples.recordings[i].recording.subject) for i in examples.origins[rows])
    )
