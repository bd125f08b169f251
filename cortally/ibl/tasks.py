"""The eleven tasks of the IBL benchmark."""

from dataclasses import dataclass
from typing import Literal

from cortally.base.errors import InputError
from cortally.base.phrases import unknown

REGIONS = ("CB", "CNU", "CTXsp", "HB", "HPF", "HY", "Isocortex", "MB", "OLF", "TH")
TUNING_SEED = 42
CITATION = """\
@misc{iblbwb2026,
  title = {{BrainWideBench}: Benchmarking large-scale pretraining and across-animal transfer in
    multi-region neural recordings},
  author = {Alexandre Andre and Shivashriganesh P. Mahato and Vinam Arora and others},
  year = {2026},
  url = {https://arxiv.org/abs/2609.22064},
}
@article{iblbwm2025,
  title = {A brain-wide map of neural activity during complex behaviour},
  author = {{IBL} and Brandon Benson and Julius Benson and others},
  journal = {Nature},
  volume = {645},
  number = {8079},
  pages = {177--191},
  year = {2025},
}"""


@dataclass(frozen=True)
class IblTask:
    """What is predicted, and the metric that ranks it. Higher is better for all."""

    target: Literal["class", "trace", "rate", "spikes", "region"]
    primary: str
    n_classes: int = 0
    masked: bool = False


TASKS = {
    "ts1-choice": IblTask("class", "bacc", 2),
    "ts1-reward": IblTask("class", "bacc", 2),
    "ts1-stimulus_contrast": IblTask("class", "bacc", 5),
    "ts1-wheel_speed": IblTask("trace", "r2"),
    "ts1-whisker_motion_energy": IblTask("trace", "r2"),
    "ts1-left_paw_speed": IblTask("trace", "r2", masked=True),
    "ts1-right_paw_speed": IblTask("trace", "r2", masked=True),
    "ts1-licking_rate": IblTask("rate", "poisson_d2"),
    "ts2-co_smoothing": IblTask("spikes", "poisson_d2"),
    "ts2-forecasting": IblTask("spikes", "poisson_d2"),
    "ts3-unit_cosmos": IblTask("region", "macro/f1-score", len(REGIONS)),
}
PRIMARY_METRIC = {name: task.primary for name, task in TASKS.items()}


def find_task(name: str) -> IblTask:
    """Look a task up by its full name, such as ``ts1-choice``."""
    if name not in TASKS:
        raise InputError(unknown("task", name[:80], TASKS))
    return TASKS[name]
