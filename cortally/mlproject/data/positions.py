"""Where each channel lies on the head, in metres."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import unknown
from cortally.mlproject.data.channels import canonical

Point = list[float]
Placed = dict[str, Point]

_USUAL_MONTAGE = "standard_1005"
# Beyond these distances from the head's origin, a file has another unit than it states.
_NEAREST, _FARTHEST = 0.03, 0.3


def recorded_positions(info: Any) -> list[Point | None]:
    """Return the position that a recording gives each channel, in head coordinates."""
    from mne.io.constants import FIFF
    from mne.transforms import apply_trans

    points = np.array([channel["loc"][:3] for channel in info["chs"]], float)
    points[~points.any(axis=1)] = np.nan
    on_device = np.array([ch["coord_frame"] == FIFF.FIFFV_COORD_DEVICE for ch in info["chs"]])
    if info["dev_head_t"] is not None:
        points[on_device] = apply_trans(info["dev_head_t"], points[on_device])
    distances = np.linalg.norm(points, axis=1)
    known = np.isfinite(distances)
    if not (known.any() and _NEAREST < np.median(distances[known]) < _FARTHEST):
        known[:] = False
    return [point.tolist() if ok else None for point, ok in zip(points, known, strict=True)]


def place(
    channels: Sequence[str], recorded: Sequence[Placed], montage: str | None
) -> NDArray[np.float64]:
    """Return a row for each channel, NaN where nothing says where it is.

    A named ``montage`` comes first, then the median over the recordings, then the 10-05 system.
    A bipolar channel is put at its first electrode.
    """
    named = _by_name(channels, montage) if montage else {}
    if montage and not named:
        warn(
            f"The montage {montage} has none of the channels, such as {channels[0]}. Correct "
            "'montage', or leave it out."
        )
    own = {
        name: np.median(points, axis=0).tolist()
        for name in channels
        if (points := [placed[name] for placed in recorded if name in placed])
    }
    found = own | named
    if len(found) < len(channels):
        usual = _by_name(channels, _USUAL_MONTAGE)
        # Caps numbered A1, A2, ..., C1, ... share a few names with the 10-05 system by accident.
        if 2 * len(usual) >= len(channels):
            found = usual | found
    return np.array([found.get(name, [np.nan] * 3) for name in channels])


def _by_name(channels: Sequence[str], montage: str) -> Placed:
    table = _montage(montage)
    poles = {name: name if name in table else name.partition("-")[0] for name in channels}
    return {name: table[pole] for name, pole in poles.items() if pole in table}


@cache
def _montage(name: str) -> Placed:
    from mne import channels, use_log_level
    from mne.transforms import apply_trans

    with warnings.catch_warnings(), use_log_level("error"):
        warnings.filterwarnings("ignore", "Montage name")
        try:
            montage = channels.make_standard_montage(name)
        except ValueError:
            raise InputError(unknown("montage", name, channels.get_builtin_montages())) from None
    to_head = channels.compute_native_head_t(montage, on_missing="ignore", verbose="error")
    points = montage.get_positions()["ch_pos"]
    # Where the old T3 and the new T7 are both listed, the one that comes first is the new.
    return {canonical(n): apply_trans(to_head, p).tolist() for n, p in reversed(points.items())}
