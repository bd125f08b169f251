"""Matches channels by name, however each recording spells them, and places them on the head."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortally.base.errors import InputError, RecordingError
from cortally.base.names import natural
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog.dataset import Channels

_OLD_NAMES = {"T3": "T7", "T4": "T8", "T5": "P7", "T6": "P8"}
CHANNEL_TYPES = {"eeg": ("eeg",), "meg": ("mag", "grad"), "emg": ("emg",)}
_ROWS = "N FP AFP AF AFF F FFC FC FCC C CCP CP CPP P PPO PO POO O OI I"
_ELECTRODE = re.compile(r"([A-Z]+?)(Z|[0-9]+)H?")
Position = list[float]
Placed = dict[str, Position]
_USUAL_MONTAGE = "standard_1005"
# Beyond these distances from the head's origin, a file has another unit than it states.
_NEAREST, _FARTHEST = 0.03, 0.3


@cache
def canonical(name: str) -> str:
    """Return one spelling for ``Fc5.``, ``EEG FC5-REF`` and ``fc5``, and for ``T3`` and ``T7``."""
    return "-".join(_OLD_NAMES.get(pole, pole) for pole in _poles(name))


def old_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return those of T3 to T6 that these channels name, and never by the new name, as T7."""
    poles = {pole for name in names for pole in _poles(name)}
    return tuple(old for old, new in _OLD_NAMES.items() if old in poles and new not in poles)


def _poles(name: str) -> list[str]:
    plain = re.sub(r"^EEG[ _]+(?=\D)|-(REF|LE)$", "", name.strip(". ").upper())
    return re.sub(r"^MEG +(?=\d)", "MEG", plain).split("-")


def scalp_order(name: str) -> tuple[Any, ...]:
    """Return a sort key: 10-05 names from front to back and left to right, and then the rest."""
    rows, match = _ROWS.split(), _ELECTRODE.fullmatch(name.partition("-")[0])
    row = match[1].replace("T", "C") if match else ""
    if not match or row not in rows:
        return len(rows), 0, natural(name)
    number = 0 if match[2] == "Z" else int(match[2])
    return rows.index(row), -number if number % 2 else number, natural(name)


def pick(names: Sequence[str], types: Sequence[str], wanted: Channels, modality: str) -> list[int]:
    """Return the positions of the wanted channels among a recording's."""
    spelt = [canonical(name) for name in names]
    if wanted.keep:
        keep = {canonical(name) for name in wanted.keep}
        picks = [i for i, name in enumerate(spelt) if name in keep]
    else:
        drop = {canonical(name) for name in wanted.drop}
        wanted_types = CHANNEL_TYPES[modality]
        if modality == "emg" and "emg" not in types:
            wanted_types = ("eeg",)  # What MNE calls a channel whose file gives it no type.
        picks = [i for i, name in enumerate(spelt) if types[i] in wanted_types and name not in drop]
    if not picks:
        raise RecordingError(
            f"it has none of the channels wanted, only {listing(names)}. Check 'modality', or "
            f"name the {modality.upper()} channels under 'channels: keep'."
        )
    chosen = Counter(spelt[i] for i in picks)
    twins = [names[i] for i in picks if chosen[spelt[i]] > 1]
    if twins:
        raise RecordingError(
            f"the channels {listing(twins)} name the same electrode. Rename one in the file."
        )
    return picks


def recorded_positions(info: Any) -> list[Position | None]:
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
    medians = {}
    for name in channels:
        points = [placed[name] for placed in recorded if name in placed]
        if points:
            medians[name] = np.median(points, axis=0).tolist()
    known = medians | named
    if len(known) < len(channels):
        usual = _by_name(channels, _USUAL_MONTAGE)
        # Caps numbered A1, A2, ..., C1, ... share a few names with the 10-05 system by accident.
        if 2 * len(usual) >= len(channels):
            known = usual | known
    return np.array([known.get(name, [np.nan] * 3) for name in channels])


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
