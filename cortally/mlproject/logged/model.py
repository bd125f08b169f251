"""A logged model, as ``mlflow.pyfunc.load_model`` loads it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, Self

import numpy as np
from mlflow.exceptions import MlflowException
from numpy.typing import ArrayLike, NDArray

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing, unknown
from cortally.catalog import ModelSpec, Recipe
from cortally.catalog.dataset import Channels
from cortally.catalog.own.importing import importing_only_from
from cortally.catalog.settings import UNITS
from cortally.mlproject.data.channels import canonical, pick
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.io.opening import Opened, open_recording
from cortally.mlproject.data.io.stretches import (
    Span,
    find_holes,
    is_break,
    is_mark,
    is_within,
    unbroken,
)
from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.windows.preprocessing import cut, preprocess, project
from cortally.mlproject.logged.card import CODE, Answer, Card
from cortally.mlproject.logged.scale import Amplitudes


class WindowsError(MlflowException, InputError):
    """Windows that the model does not take. MLflow's server passes on only its own errors."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.error_code = "INVALID_PARAMETER_VALUE"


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
        return self.predict_at_any_scale(np.random.RandomState(0).normal(size=shape))[0].tolist()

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

        Windows far outside the scale of the training, such as raw volts, are refused.
        With ``params={"decide": True}``, the class or labels that the model predicts are 1 and the
        others 0. An estimator's own ``predict`` need not choose the class that it scores highest.

        Returns
        -------
        scores : array of shape (n_windows, n_outputs)
            As ``y_score`` of the run's predictions: the probabilities of :attr:`classes`, numbers
            in the targets' unit, or for retrieval a vector.
        """
        given = self._shaped(windows)
        self._check_scale(given)
        return self.predict_at_any_scale(given, decide=bool((params or {}).get("decide")))

    def predict_at_any_scale(
        self, windows: ArrayLike, *, decide: bool = False
    ) -> NDArray[np.float64]:
        """Do the same for windows that are known to be preprocessed as the run's were."""
        card, layout, given = self.card, self.card.layout, self._shaped(windows)
        if decide and not card.classes:
            raise WindowsError(
                f"A {layout.objective} has no classes to decide. Leave out 'decide'."
            )
        if not len(given):
            return np.empty((0, layout.n_outputs))
        clamp = card.setup.preprocessing.clamp or np.inf
        clamped = (batch.clip(-clamp, clamp, out=batch) for batch in _batches(given))
        scores, predicted = self._answer(clamped)
        if decide and predicted is not None:
            scores = predicted if predicted.ndim == 2 else np.eye(layout.n_outputs)[predicted]
        unscale = layout.objective == "regression" and card.mean is not None
        scores = scores.astype(np.float64)
        return scores * np.array(card.sd) + np.array(card.mean) if unscale else scores

    def _shaped(self, windows: ArrayLike) -> np.ndarray:
        layout, given = self.card.layout, np.asarray(windows)
        if given.shape[1:] != (len(layout.channels), layout.n_times):
            raise WindowsError(
                f"The model takes windows of shape (n_windows, {len(layout.channels)}, "
                f"{layout.n_times}), at {layout.sfreq:g} Hz; got {given.shape}. "
                "predict_recording() makes them from a recording."
            )
        return given

    def _check_scale(self, windows: np.ndarray) -> None:
        limits = self.card.limits()
        if limits is None or not len(windows):
            return
        amplitudes = Amplitudes.of(_batches(windows), self.card.modality)
        refused = np.flatnonzero(limits.outside(amplitudes))
        if limits.is_large_throughout(amplitudes) or len(refused) == len(windows) > 1:
            which, amplitude = "These windows have", np.nanmedian(amplitudes.median)
        elif len(refused):
            more = f" (and {len(refused) - 1:,} more)" if len(refused) > 1 else ""
            which, amplitude = f"Window {refused[0]}{more} has", amplitudes.median[refused[0]]
        else:
            return
        raise WindowsError(f"{which} {limits.compared(amplitude)}. {_remedy(self.card)}")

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
        return _cut_recording(self.card, recording, onsets, missing, unit, crop)

    def predict_recording(
        self, recording: Any, onsets: ArrayLike | None = None, **options: Any
    ) -> NDArray[np.float64]:
        """Return the predictions of :meth:`windows`. No artefact is a reason to refuse them.

        Without a scaler, a recording is refused if most of its windows are in another unit.
        """
        card, windows = self.card, self.windows(recording, onsets, **options)
        limits = None if card.setup.preprocessing.scaler else card.limits()
        if limits and len(windows):
            amplitudes = Amplitudes.of(_batches(windows), card.modality)
            if limits.outside(amplitudes).mean() > 0.5:
                raise RecordingError(
                    "Once preprocessed, this recording has "
                    f"{limits.compared(np.nanmedian(amplitudes.median))}. Say which unit its "
                    f"numbers have: unit={listing(map(repr, UNITS))}."
                )
        return self.predict_at_any_scale(windows)


def _batches(windows: np.ndarray) -> Iterator[np.ndarray]:
    size = Recipe().batch_size
    for first in range(0, len(windows), size):
        batch = np.array(windows[first : first + size], np.float32, order="C")
        fine = np.isfinite(batch).all(axis=(1, 2))
        if not fine.all():
            raise WindowsError(
                f"Window {first + fine.argmin()} holds NaN or an infinity. Leave it out."
            )
        yield batch


def _remedy(card: Card) -> str:
    settings = card.setup.preprocessing
    steps = [f"the {settings.scaler} scaler" if settings.scaler else "no scaler"]
    steps += [f"a factor of {settings.factor:g}"] if settings.factor != 1 else []
    takes = (
        f"predict() takes windows that are preprocessed as the run's, with {' and '.join(steps)}"
    )
    if card.modality == "fmri":
        return (
            f"{takes}. predict_recording() reads no fMRI, so prepare each run as model.json says."
        )
    return (
        f"{takes}. Give the whole raw recording to "
        "model.unwrap_python_model().predict_recording(raw, onsets), or send what its windows() "
        "returns."
    )


def _cut_recording(
    card: Card, recording: Any, onsets: ArrayLike | None, missing: str, unit: str | None, crop: bool
) -> NDArray[np.float32]:
    """See :meth:`LoggedModel.windows`."""
    import mne

    settings, layout = card.setup.preprocessing, card.layout
    if card.modality == "fmri":
        raise InputError("An fMRI model takes ready windows of the run's voxels. Use predict().")
    if missing not in ("raise", "zeros"):
        raise InputError(unknown("value of missing", missing, ("raise", "zeros")))
    is_file = isinstance(recording, str | os.PathLike)
    if not (is_file or isinstance(recording, mne.io.BaseRaw | mne.BaseEpochs)):
        raise InputError(
            f"Give MNE's Raw or Epochs, or a file's path, not {type(recording).__name__}. Ready "
            "windows go to predict()."
        )
    scale, name = _scale(card, unit), Path(recording).name if is_file else "given"
    read = (lambda: read_file(Path(recording))) if is_file else recording.copy
    with reading(name), mne.use_log_level("error"):
        opened = open_recording(Recording(name, "", read, ""), card.crop if crop else None)
        if not (settings.sfreq or round(opened.sfreq, 6) == round(layout.sfreq, 6)):
            raise RecordingError(
                f"it has {opened.sfreq:g} Hz, and the model was trained at {layout.sfreq:g} Hz "
                "without resampling. Resample it."
            )
        starts = _starts(card, opened, onsets, cropped=bool(crop and card.crop))
        picks, is_mended = _picks(card, opened.signal, missing), card.conventions != "neuralbench"
        samples = opened.samples()[picks]
        is_hole = np.isnan(samples).all(axis=0) & is_mended
        if is_hole.all() or not (np.isfinite(samples).all(axis=0) | is_hole).all():
            raise RecordingError("it has samples that are NaN or infinite. Replace them.")
        stretches = _stretches(card, opened, samples, starts) if is_mended else None
        if is_mended and opened.projected:
            project(opened.signal, card.dropped)
        picked = opened.signal.pick(picks)
        signal = preprocess(picked, settings, scale, stretches)
    rows = [layout.channels.index(canonical(channel)) for channel in picked.ch_names]
    window = card.window if settings.baseline else card.window.model_copy(update={"baseline": None})
    windows = np.zeros((len(starts), len(layout.channels), layout.n_times), np.float32)
    for one, start in zip(windows, starts, strict=True):
        one[rows] = cut(signal, round(start * layout.sfreq), window, layout.sfreq, settings.factor)
    return windows


def _stretches(
    card: Card, opened: Opened, samples: np.ndarray, starts: list[float]
) -> list[Span] | None:
    """Return the stretches of a recording that has breaks. Its windows must lie within them."""
    whole, sfreq = (0, samples.shape[1] / opened.sfreq), opened.sfreq
    marks = [] if opened.is_epochs else filter(is_mark, opened.events)
    marks = [mark._replace(onset=mark.onset - opened.start) for mark in marks]
    stretches = unbroken(whole, find_holes(list(samples), sfreq), marks, sfreq)
    is_recorded = is_within(np.array(starts), card.window.duration, stretches, sfreq)
    if not is_recorded.all():
        onsets = np.array(starts)[~is_recorded] + opened.start - card.window.start
        raise RecordingError(
            "the model was trained on unbroken signal, which it lacks for the windows at "
            f"{listing(f'{onset:g}' for onset in onsets)} s. Leave those out."
        )
    return None if stretches == [whole] and all(map(is_break, marks)) else stretches


def _scale(card: Card, unit: str | None) -> float:
    if unit is None and not card.setup.preprocessing.scaler and card.scales != [1]:
        raise InputError(
            "This model sees unscaled samples, and its run's recordings were not read in volts or "
            f"tesla. Say which unit this one's numbers have: unit={listing(map(repr, UNITS))}."
        )
    if unit not in (None, *UNITS):
        raise InputError(unknown("unit", str(unit), UNITS))
    return UNITS[unit or "V"]


def _picks(card: Card, signal: Any, missing: str) -> list[int]:
    channels, names = card.layout.channels, signal.ch_names
    present = set(map(canonical, names))
    absent = [channel for channel in channels if channel not in present]
    if absent:
        lack = f"lacks {len(absent)} of the model's {len(channels)} channels: {listing(absent)}"
        if len(absent) == len(channels):
            raise RecordingError(f"it {lack}. Rename its own: {listing(names)}.")
        if missing == "raise":
            raise RecordingError(f"it {lack}. Rename them, or fill them with missing='zeros'.")
        warn(f"The recording {lack}. They are filled with zeros.")
    return pick(names, signal.get_channel_types(), Channels(keep=channels), card.modality)


def _starts(card: Card, opened: Opened, onsets: ArrayLike | None, cropped: bool) -> list[float]:
    """Return where each window begins, in seconds of the opened signal."""
    window, length = card.window, len(opened.signal.times) / opened.sfreq
    if opened.is_epochs:
        start, slack = opened.signal.tmin, 0.5 / opened.sfreq
        if onsets is not None:
            raise RecordingError("it holds epochs, which each give one window. Leave out onsets.")
        if not start - slack <= window.start <= start + length + slack - window.duration:
            raise RecordingError(
                f"its epochs reach from {start:g} to {start + length:g} s, and the model needs "
                f"{window.start:g} to {window.start + window.duration:g} s. Cut longer ones."
            )
        return [event.onset + window.start for event in opened.events]
    try:
        seconds = np.asarray(onsets, float)
    except (TypeError, ValueError):
        seconds = np.array(np.nan)
    if seconds.ndim != 1 or not np.isfinite(seconds).all():
        raise RecordingError(
            "onsets must list the events' times, in seconds from its first sample, such as "
            "raw.annotations.onset - raw.first_time."
        )
    starts = seconds + window.start - opened.start
    outside = (starts >= length) | (starts + window.duration <= 0)
    if outside.any():
        raise RecordingError(
            f"it reaches from {opened.start:g} to {opened.start + length:g} s, which leaves "
            f"{counted(int(outside.sum()), 'window')} empty, as at {seconds[outside][0]:g}. Give "
            "onsets in seconds from its first sample"
            + (", or pass crop=False to skip the run's 'crop'." if cropped else ".")
        )
    return starts.tolist()
