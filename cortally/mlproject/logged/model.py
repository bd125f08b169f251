"""A logged model, as ``mlflow.pyfunc.load_model`` loads it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.catalog import ModelSpec, Recipe
from cortally.catalog.own.importing import importing_only_from
from cortally.mlproject.logged.card import CODE, Answer, Card
from cortally.mlproject.logged.recordings import cut_recording


def file_format(spec: ModelSpec) -> ModuleType:
    """Return the module that writes and reads this kind of model. Only a network needs PyTorch."""
    kind = "estimator" if spec.kind == "estimator" else "network"
    return import_module(f"cortally.mlproject.logged.{kind}_file")


@dataclass(frozen=True)
class LoggedModel:
    """A trained model with its run's preprocessing, as ``unwrap_python_model()`` returns it."""

    card: Card = field(repr=False)
    _model: Any = field(repr=False)
    _answer: Answer = field(repr=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Load the model in a folder."""
        card = Card.read(folder)
        with importing_only_from(folder.absolute() / CODE):
            model = cls(card, *file_format(card.setup.spec).read(card, folder))
            if card.trial is not None and not model.gives(card.trial):
                warn(
                    f"This model no longer gives what it gave when it was logged. The code of "
                    f"{card.setup.spec.factory}, or a file that it reads, has changed. Restore "
                    "that, and install what its requirements.txt lists."
                )
        return model

    def on_noise(self) -> list[float]:
        """Return the output for a fixed window of noise."""
        shape = (1, len(self.channels), self.card.layout.n_times)
        # NumPy keeps the numbers of this generator the same in every release.
        return self.predict(np.random.RandomState(0).normal(size=shape))[0].tolist()

    def gives(self, trial: list[float]) -> bool:
        """Whether :meth:`on_noise` is that, but for the rounding of another device."""
        return np.allclose(self.on_noise(), trial, rtol=0, atol=1e-3 * np.abs(trial).max())

    @property
    def python_model(self) -> Self:
        """What MLflow's ``unwrap_python_model`` looks for."""
        return self

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of a window's rows."""
        return self.card.layout.channels

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of a prediction's columns, if they are classes or labels."""
        return self.card.classes

    def get_raw_model(self) -> Any:
        """Return the ``torch.nn.Module`` or the estimator."""
        return self._model

    def predict(
        self, windows: ArrayLike, params: Mapping[str, Any] | None = None
    ) -> NDArray[np.float64]:
        """Predict preprocessed windows, of shape (n_windows, n_channels, n_times).

        With ``params={"decide": True}``, the class or labels that the model predicts are 1 and the
        others 0. An estimator's own ``predict`` need not choose the class that it scores highest.

        Returns
        -------
        scores : array of shape (n_windows, n_outputs)
            As ``y_score`` of the run's predictions: the probabilities of :attr:`classes`, numbers
            in the targets' unit, or for retrieval a vector.
        """
        card, layout, given = self.card, self.card.layout, np.asarray(windows)
        if given.shape[1:] != (len(layout.channels), layout.n_times):
            raise InputError(
                f"The model takes windows of shape (n_windows, {len(layout.channels)}, "
                f"{layout.n_times}), at {layout.sfreq:g} Hz; got {given.shape}. "
                "predict_recording() makes them from a recording."
            )
        decide = (params or {}).get("decide")
        if decide and not card.classes:
            raise InputError(f"A {layout.objective} has no classes to decide. Leave out 'decide'.")
        if not len(given):
            return np.empty((0, layout.n_outputs))
        scores, predicted = self._answer(self._batches(given))
        if decide and predicted is not None:
            scores = predicted if predicted.ndim == 2 else np.eye(layout.n_outputs)[predicted]
        unscale = layout.objective == "regression" and card.mean is not None
        scores = scores.astype(np.float64)
        return scores * np.array(card.sd) + np.array(card.mean) if unscale else scores

    def _batches(self, windows: np.ndarray) -> Iterator[np.ndarray]:
        size, clamp = Recipe().batch_size, self.card.setup.preprocessing.clamp or np.inf
        for first in range(0, len(windows), size):
            batch = np.array(windows[first : first + size], np.float32, order="C")
            if not (fine := np.isfinite(batch).all(axis=(1, 2))).all():
                raise InputError(
                    f"Window {first + fine.argmin()} holds NaN or an infinity. Leave it out."
                )
            yield batch.clip(-clamp, clamp, out=batch)

    def windows(
        self,
        recording: Any,
        onsets: ArrayLike | None = None,
        *,
        missing: Literal["raise", "zeros"] = "raise",
        unit: str | None = None,
        crop: bool = True,
    ) -> NDArray[np.float32]:
        """Preprocess a recording as the run did, and cut the task's window at each onset.

        Parameters
        ----------
        recording : Raw, Epochs or path
            Unfiltered, and whole, since the scaler takes its statistics from all of it. It is not
            changed. Channels are matched by name, and others are left out.
        onsets : array of shape (n_windows,)
            The events, in seconds from the first sample. Epochs need none.
        missing : {"raise", "zeros"}
            What to do about channels that the recording lacks.
        unit : {"V", "mV", "uV", "T", "fT"}, optional
            The unit of its numbers. It matters only to a model without a scaler.
        crop : bool
            Whether to apply the ``crop`` of the run's dataset.

        Returns
        -------
        windows : array of shape (n_windows, n_channels, n_times)
        """
        return cut_recording(self.card, recording, onsets, missing, unit, crop)

    def predict_recording(
        self, recording: Any, onsets: ArrayLike | None = None, **options: Any
    ) -> NDArray[np.float64]:
        """Return :meth:`predict` of :meth:`windows`."""
        return self.predict(self.windows(recording, onsets, **options))
