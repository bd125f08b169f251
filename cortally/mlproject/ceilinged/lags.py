"""A time course of features, spread over time lags."""

import numpy as np

from cortally.base.errors import InputError
from cortally.base.notes import warn


def lag_frames(lags: tuple[float, float], sfreq: float) -> np.ndarray:
    """Return every lag from the shortest to the longest, in frames."""
    return np.arange(round(lags[0] * sfreq), round(lags[1] * sfreq) + 1)


def check_frames(n_frames: int, of_stimuli: int | None, of_responses: int, what: str) -> None:
    """Features at another rate would be scored as if they had drifted away from the responses."""
    remedy = "Give them a frame for each sample of the responses, from the stimulus's onset."
    if of_stimuli not in (None, n_frames):
        raise InputError(
            f"{what} have {n_frames:,} frames, and the stimuli {of_stimuli:,}. {remedy}"
        )
    if of_stimuli is None and not 0.8 <= n_frames / max(of_responses, 1) <= 1.25:
        warn(
            f"{what} have {n_frames:,} frames, and the responses span {of_responses:,}, so their "
            f"rate may be wrong. {remedy}"
        )


def lagged(
    courses: np.ndarray, rows: np.ndarray, n_times: int, lags: np.ndarray, *, cyclic: bool
) -> np.ndarray:
    """Return (n_rows, n_times, n_lags × n_features), where each time has the features before it.

    ``courses`` is (n_stimuli, n_frames, n_features). ``rows`` holds each row's stimulus and first
    frame. Outside its frames a stimulus is zero, or if ``cyclic`` starts again.
    """
    n_frames = courses.shape[1]
    if n_frames != n_times if cyclic else 2 * n_frames < n_times or n_frames <= rows[:, 1].max():
        raise InputError(
            f"The features have {n_frames:,} frames for responses of {n_times:,}. Make them "
            "(stimuli, times, features), at the rate of the responses."
        )
    design = np.zeros((len(rows), n_times, len(lags), courses.shape[2]), np.float32)
    for row, (stimulus, first) in zip(design, rows, strict=True):
        frames = first + np.arange(n_times)[:, None] - lags
        frames = frames % n_frames if cyclic else frames
        inside = (frames >= 0) & (frames < n_frames)
        row[inside] = courses[stimulus, frames[inside]]
    return design.reshape(len(rows), n_times, -1)
