"""Holds what a JSON sidecar says of a recording's timing against the file's own header."""

import math
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cortally.base.errors import RecordingError
from cortally.catalog.conditions import as_number
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.io.edf import edf_timing
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.io.nifti import header_time, n_volumes
from cortally.mlproject.data.sources.bids_names import Sidecar

Caveats = tuple[str, ...]

NOT_PREPROCESSED = "the fMRI was never preprocessed, so neither corrected for motion nor aligned"
# The BIDS validator's tolerance for a repetition time, and its limit for one in seconds.
SAME_TR, _LONGEST_TR = 1.001e-3, 100
# Sidecars round a rate such as 600.615 Hz, and EDF pads a recording to whole records.
_SAME_RATE, _SAME_LENGTH, _SAME_LENGTH_S = 2e-3, 0.02, 2.0


class Header(NamedTuple):
    """A file's rate and length. Of epochs, the length of one, and the second at which it starts."""

    sfreq: float
    seconds: float
    n_epochs: int = 0
    tmin: float = 0.0


def repetition_time(
    path: Path, sidecar: Sidecar, given: float | None
) -> tuple[float | None, Caveats]:
    """Return the task's repetition time, or else the sidecar's. None leaves it to the header."""
    spacing = _volume_spacing(path, sidecar)
    if given:
        if given > _LONGEST_TR:
            raise RecordingError(f"The 'tr' of {path} is {given:g}. Give it in seconds.")
        stated = spacing or as_number(str(sidecar.get("RepetitionTime")))
        stated = stated if stated > 0 else header_time(path) or given
        differs = min(abs(stated - given), abs(stated / 1000 - given)) > SAME_TR
        caveat = f"the task's repetition time of {given:g} s replaces the stated {stated:g}"
        return given, (caveat,) if differs else ()
    if "RepetitionTime" not in sidecar.values:
        return spacing, ()
    tr, origin = _positive(sidecar, "RepetitionTime"), sidecar.origins["RepetitionTime"]
    caveats: Caveats = ()
    if tr > _LONGEST_TR:
        caveats = (f"the sidecar's repetition time of {tr:g} is read as milliseconds",)
        tr /= 1000
    _check_slices(sidecar, tr)
    other = spacing or header_time(path)
    if other and abs(other - tr) > SAME_TR:
        if spacing or other != 1:  # Many tools reset a header's to 1 s.
            raise RecordingError(
                f"{origin} gives a RepetitionTime of {tr:g} s, but "
                f"{'the VolumeTiming' if spacing else 'the header'} of {path.name} gives "
                f"{other:g} s. Correct the wrong one, or give the true one as 'tr' in the source."
            )
        caveats += (f"the sidecar's repetition time of {tr:g} s replaces the header's 1 s",)
    return tr, caveats


def _check_slices(sidecar: Sidecar, tr: float) -> None:
    """All slices are taken within one repetition. Far later times are only milliseconds."""
    listed, origin = sidecar.get("SliceTiming"), sidecar.origins["RepetitionTime"]
    if isinstance(listed, list) and sidecar.origins["SliceTiming"] == origin:
        last = max((as_number(str(time)) for time in listed), default=0)
        if tr + SAME_TR < last < _LONGEST_TR:
            raise RecordingError(
                f"{origin} gives a RepetitionTime of {tr:g} s, but a SliceTiming of up to "
                f"{last:g} s. Correct the wrong one, or give the true one as 'tr' in the source."
            )


def _volume_spacing(path: Path, sidecar: Sidecar) -> float | None:
    """Windows count volumes, so the times of a ``VolumeTiming`` must be evenly spaced."""
    listed = sidecar.get("VolumeTiming")
    if listed is None:
        return None
    origin, count = sidecar.origins["VolumeTiming"], n_volumes(path)
    times = np.array([as_number(str(time)) for time in listed] if isinstance(listed, list) else [])
    if len(times) != count or count < 2 or not (np.diff(times) > 0).all():
        raise RecordingError(
            f"The VolumeTiming in {origin} is not a rising list of times for the {count} volumes "
            f"of {path.name}. Correct it."
        )
    spacing = float(times[-1] - times[0]) / (count - 1)
    if np.abs(times - np.linspace(times[0], times[-1], count)).max() > 0.02 * spacing:
        raise RecordingError(
            f"By the VolumeTiming in {origin}, the volumes of {path.name} are unevenly timed, from "
            f"{np.diff(times).min():g} to {np.diff(times).max():g} s apart. Interpolate the run "
            "to even times and state its RepetitionTime instead, or leave it out with 'exclude'."
        )
    return round(spacing / 1000 if spacing > _LONGEST_TR else spacing, 6)


def _positive(sidecar: Sidecar, key: str) -> float:
    number = as_number(str(sidecar.get(key)))
    if not number > 0:
        raise RecordingError(
            f"The {key} in {sidecar.origins[key]} is no number above 0. Correct it."
        )
    return number


def check_signal(path: Path, content: str, sidecar: Sidecar, *, has_table: bool) -> Caveats:
    """Refuse a rate or a length that contradicts the file, where that would misplace windows.

    ``has_table`` says that its events are kept apart from it, and so do not follow if it is cut.
    """
    rate, seconds = (
        as_number(str(sidecar.get(key))) for key in ("SamplingFrequency", "RecordingDuration")
    )
    is_broken = sidecar.get("RecordingType") == "discontinuous"
    caveats: Caveats = ()
    if is_broken:
        caveats = ("the sidecar says discontinuous, and a pause that no event marks is not seen",)
    if not (rate > 0 or seconds > 0):
        return caveats
    header = read_header(path, content)
    if rate > 0 and not math.isclose(rate, header.sfreq, rel_tol=_SAME_RATE):
        raise RecordingError(
            f"{sidecar.origins['SamplingFrequency']} gives a SamplingFrequency of {rate:g} Hz, but "
            f"{path.name} has {header.sfreq:g} Hz. If the file is right, as after resampling, "
            "correct the sidecar. If not, save the file again with its true rate."
        )
    fits = math.isclose(seconds, header.seconds, rel_tol=_SAME_LENGTH, abs_tol=_SAME_LENGTH_S)
    if fits or not seconds > 0 or is_broken or header.n_epochs:
        return caveats
    origin = sidecar.origins["RecordingDuration"]
    # A length that many recordings inherit is only the planned one.
    if has_table and origin.stem == path.name.partition(".")[0]:
        raise RecordingError(
            f"{origin} gives a RecordingDuration of {seconds:g} s, but {path.name} lasts "
            f"{header.seconds:g} s. If the file was cut or joined, its events may no longer fit. "
            "Check them and correct the sidecar, or use the file that it describes."
        )
    return ("the file's length is not the RecordingDuration of the sidecar",)


def read_header(path: Path, content: str) -> Header:
    """Return the header of the file whose hash is ``content``, from the cache if it is there."""
    if path.suffix.lower() in (".edf", ".bdf"):
        with suppress(ValueError, ZeroDivisionError):  # The reader says what is wrong with it.
            return Header(*edf_timing(path))
    entry = Entry.of("headers", content, partial(_write_header, path))
    return entry.load_as(lambda _, about: Header(**about))


def _write_header(path: Path, target: Path) -> dict[str, Any]:
    import mne

    signal: Any = None
    with reading(str(path)), mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        with suppress(Exception):  # What MNE cannot open lazily and unaided is read in full.
            signal = mne.io.read_raw(path)
        signal = read_file(path) if signal is None else signal
    sfreq = float(signal.info["sfreq"])
    header = Header(sfreq, len(signal.times) / sfreq)
    if isinstance(signal, mne.BaseEpochs):
        header = header._replace(n_epochs=len(signal.events), tmin=float(signal.tmin))
    np.save(target, np.zeros(1))
    return header._asdict()
