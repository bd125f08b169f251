"""``model.json``: all that a logged model needs besides its weights."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from cortally.base.errors import InputError
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Window
from cortally.catalog.labels import Objective
from cortally.catalog.model import Modality
from cortally.catalog.pretrained import Adaptation
from cortally.mlproject.checkpoints.files import CARD
from cortally.mlproject.data.channels import canonical
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.logged.scale import Amplitudes, Limits, TrainingScale
from cortally.mlproject.models.fit import Layout, Targets
from cortally.mlproject.training import TrainingJob

FILE = CARD
CODE = "code"
# Applied already, or of no use without the training. A source of weights can be a local path.
_NOT_KEPT = {"arguments", "preprocessing", "training", "search", "weights"}
_MOST_MEASURED, _AT_ONCE = 2048, 32

Answer = Callable[[Iterable[np.ndarray]], tuple[np.ndarray, np.ndarray | None]]
"""From batches of windows to all their scores, and their classes or labels if there are any."""


class _Setup(BaseModel):
    spec: ModelSpec
    label: str | None
    arguments: dict[str, Any]
    preprocessing: Preprocessing
    adaptation: Adaptation | None


class _StoredLayout(BaseModel):
    channels: tuple[str, ...]
    positions: list[tuple[float, float, float] | None]
    n_times: int
    sfreq: float
    n_outputs: int
    objective: Objective
    old_names: tuple[str, ...] = ()


class Card(BaseModel):
    """A model's settings, its input and its output. It holds no sample and no target.

    ``scales`` are the factors that brought the run's recordings to volts or tesla. ``mean`` and
    ``sd`` are those that z-scored the targets. ``types`` are the classes and functions of an
    estimator that skops does not know. ``trial`` is the output for a fixed window of noise.
    ``dropped`` are the channels that are kept out of projectors. ``amplitude`` is that of the
    training windows, before the clamp.
    """

    format: Literal[1] = 1
    setup: _Setup
    layout: _StoredLayout
    seed: int
    modality: Modality
    # Earlier models were trained on recordings that were taken as NeuralBench takes them.
    conventions: str = "neuralbench"
    dropped: list[str] = []
    window: Window
    crop: tuple[float, float | None] | None
    scales: list[float]
    classes: tuple[str, ...]
    mean: list[float] | None
    sd: list[float] | None
    types: list[str] = []
    trial: list[float] | None = None
    amplitude: TrainingScale | None = None

    @classmethod
    def of(cls, job: TrainingJob, targets: Targets) -> Self:
        """Describe the model that a job has trained on these targets."""
        setup, layout = job.setup, Layout.of(targets.windows)
        points = [None if np.isnan(point).any() else point.tolist() for point in layout.positions]
        spec = setup.spec.model_dump(mode="json", exclude=_NOT_KEPT)
        return cls(
            setup=_Setup.model_validate(vars(setup) | {"spec": spec}),
            layout=_StoredLayout.model_validate(vars(layout) | {"positions": points}),
            seed=job.seed,
            modality=job.problem.task.modality,
            conventions=job.problem.task.conventions,
            dropped=[canonical(name) for name in job.problem.dataset.channels.drop],
            window=job.problem.window,
            crop=job.problem.dataset.crop,
            scales=sorted({member.scale for member in job.audited.examples.recordings}),
            classes=targets.windows.classes,
            mean=None if targets.mean is None else np.ravel(targets.mean).tolist(),
            sd=None if targets.sd is None else np.ravel(targets.sd).tolist(),
            amplitude=training_scale(targets.windows, job.problem.task.modality),
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read the one in a model's folder."""
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"The model's {FILE} is missing, damaged, or from a newer cortally. Download the "
                "model again, or install what its requirements.txt lists."
            ) from error

    def write(self, folder: Path) -> None:
        """Put it into a model's folder."""
        (folder / FILE).write_text(self.model_dump_json(indent=2), encoding="utf-8")

    def limits(self) -> Limits | None:
        """Return the amplitudes that the model takes, if they are known and matter to it."""
        if not self.setup.spec.uses_samples:
            return None
        return Limits.of(self.amplitude, self.setup.preprocessing, self.modality)

    def model_setup(self) -> ModelSetup:
        """Return the run's setup, with no checkpoint and no recipe."""
        return ModelSetup(**dict(self.setup), recipe=None)

    def model_layout(self) -> Layout:
        """Return what the model was told when it was built."""
        positions = np.array([point or (np.nan,) * 3 for point in self.layout.positions])
        return replace(Layout(**dict(self.layout)), positions=positions)


def training_scale(windows: Windows, modality: Modality) -> TrainingScale | None:
    """Measure the training windows, or an even spread of them."""
    train = windows.split.train
    rows = train[:: math.ceil(len(train) / _MOST_MEASURED)]
    parts = np.array_split(rows, math.ceil(len(rows) / _AT_ONCE))
    return TrainingScale.of(
        Amplitudes.of((np.asarray(windows.samples[p]) for p in parts), modality)
    )
