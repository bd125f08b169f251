"""A model's search space, and the study that tuned a model."""

from dataclasses import dataclass

from cortally.catalog.settings import Spec


class SearchSpace(Spec):
    """The settings that ``cortally tune`` varies."""


@dataclass(frozen=True)
class Tuning:
    """The run of the study that chose a model's settings, and its budget."""

    study_run: str
    n_trials: int
