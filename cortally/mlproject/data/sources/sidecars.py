"""The sidecars that a recording inherits, and whether their timing agrees with its header."""

import json
import math
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cortally.base.errors import RecordingError
from cortally.base.text import read_text
from cortally.catalog.conditions import as_number
from cortally.mlproject.data.cache import Entry, content_of
from cortally.mlproject.data.io.edf import edf_timing
from cortally.mlproject.data.io.errors import reading
from cortally.mlproject.data.io.formats import read_file
from cortally.mlproject.data.io.nifti import header_time, n_volumes
from cortally.mlproject.data.io.patterns import stem_of
from cortally.mlproject.data.io.tables import MAX_BYTES, read_rows
from cortally.mlproject.data.sources.bids_names import acquisition, entities, name_suffix, numbered

Caveats = tuple[str, ...]

NOT_PREPROCESSED = "the fMRI was never preprocessed, so neither corrected for motion nor aligned"
# The BIDS validator's tolerance for a repetition time, and its limit for one in seconds.
SAME_TR, _LONGEST_TR = 1.001e-3, 100
# Sidecars round a rate such as 600.615 Hz, and EDF pads a recording to whole records.
_SAME_RATE, _SAME_LENGTH, _SAME_LENGTH_S = 2e-3, 0.02, 2.0
_TIMING = ("RepetitionTime", "VolumeTiming")


class Sidecar(NamedTuple):
    """The merged JSON sidecars of a recording, and the file that each value is from."""

    values: dict[str, Any]
    origins: dict[str, Path]

    def get(self, key: str) -> Any:
        """Return a value, or None."""
        return self.values.get(key)

    def over(self, raw: "Sidecar") -> "Sidecar":
        """Add what a processed run inherits from its raw one, unless it was timed anew."""
        retimed = _TIMING if self.values.keys() & _TIMING else ()
        inherited = {key: value for key, value in raw.values.items() if key not in retimed}
        return Sidecar(inherited | self.values, raw.origins | self.origins)


@dataclass
class Sidecars:
    """The tables and JSON files of one BIDS folder. Each directory is listed once.

    ``texts`` are the values that the task names, which no table takes for missing, and ``used``
    are the columns that it reads.
    """

    root: Path
    texts: Collection[str] = ()
    used: Collection[str] | None = None
    _names: dict[tuple[Path, str], list[Path]] = field(default_factory=dict)
    _tables: dict[Path, dict[str, dict[str, str]]] = field(default_factory=dict)

    def inherited(self, path: Path, ending: str) -> list[Path]:
        """Return the files with this ending that apply to a recording, the most specific last."""
        pairs, applying = numbered(path.name).items(), []
        for parent in reversed(path.relative_to(self.root).parents):
            key = (self.root / parent, ending)
            if key not in self._names:
                names = [*key[0].glob(ending), *key[0].glob(f"[!.]*_{ending}")]
                self._names[key] = sorted(names, key=lambda other: (_specificity(other), other))
            applying += [
                other for other in self._names[key] if numbered(other.name).items() <= pairs
            ]
        return applying

    def nearest(self, path: Path, ending: str) -> Path | None:
        """Return the one table with this ending that counts for a recording."""
        tables = self.inherited(path, ending)
        if not tables:
            return None
        *others, table = tables
        for rival in others:
            is_peer = (rival.parent, _specificity(rival)) == (table.parent, _specificity(table))
            if is_peer and content_of(rival) != content_of(table):
                raise RecordingError(
                    f"{rival} and {table.name} differ, and both apply to {path.name}. Keep one."
                )
        return table

    def metadata(self, path: Path, suffix: str) -> Sidecar:
        """Return the merged JSON sidecars of a recording."""
        return read_sidecars(self.inherited(path, f"{suffix}.json"))

    def rows(self, path: Path) -> dict[str, str]:
        """Return a recording's cells in its subject's tables of sessions and of scans."""
        session = entities(path.name).get("session", "")
        sessions = self._rows(path, "sessions.tsv", "session_id")
        scans = self._rows(path, "scans.tsv", "filename")
        # A processed run, or one whose index is padded otherwise, has the row of its original.
        suffix, origin = name_suffix(path.name), acquisition(path.name)
        same = [
            name for name in scans if name_suffix(name) == suffix and acquisition(name) == origin
        ]
        scan = scans.get(path.name if path.name in scans else next(iter(same), ""), {})
        return sessions.get(f"ses-{session}", sessions.get(session, {})) | scan

    def _rows(self, path: Path, ending: str, key: str) -> dict[str, dict[str, str]]:
        table = self.nearest(path, ending)
        if table and table not in self._tables:
            rows = self._tables[table] = {}
            for _, cells in read_rows(table, [key], texts=self.texts, used=self.used):
                name = cells.pop(key).replace("\\", "/").rstrip("/").rpartition("/")[2]
                if name:
                    rows.setdefault(name, {}).update({k: cell for k, cell in cells.items() if cell})
        return self._tables[table] if table else {}


def read_sidecars(paths: list[Path]) -> Sidecar:
    """Merge the files, later ones winning, without the values that say nothing."""
    merged = Sidecar({}, {})
    for path in paths:
        text = read_text(path, max_bytes=MAX_BYTES)
        try:
            values = {**json.loads(text)}
        except (ValueError, TypeError, RecursionError) as error:
            raise RecordingError(f"{path} is not a JSON object ({error}). Correct it.") from error
        merged.values.update(values)
        merged.origins.update(dict.fromkeys(values, path))
    stated = {key: value for key, value in merged.values.items() if value not in ("n/a", "", None)}
    return merged._replace(values=stated)


def sidecar_of(path: Path) -> Sidecar:
    """Return the sidecars of a file anywhere: all that it inherits if it lies in a BIDS folder."""
    stem = stem_of(path)
    subject = f"sub-{entities(stem).get('subject')}"
    home = next((folder.parent for folder in path.parents if folder.name == subject), None)
    if home is None:
        beside = path.with_name(f"{stem}.json")
        # Outside BIDS, a JSON file of that name may be anything.
        text = read_text(beside, max_bytes=MAX_BYTES) if beside.is_file() else ""
        is_sidecar = re.search(
            '"(RepetitionTime|VolumeTiming|SamplingFrequency|RecordingDur)', text
        )
        return read_sidecars([beside] if is_sidecar else [])
    suffix = stem.rpartition("_")[2]
    sidecar = Sidecars(home).metadata(path, suffix)
    raw = next((f.parent for f in (home, *home.parents[:2]) if f.name == "derivatives"), None)
    if raw is None or suffix != "bold":
        return sidecar
    return sidecar.over(Sidecars(raw).metadata(raw / path.relative_to(home), suffix))


def _specificity(path: Path) -> tuple[int, int]:
    """More entities win, and a stray word, as in ``sub-1_task-x_old_events.tsv``, loses."""
    n_entities = len(entities(path.name))
    return n_entities, n_entities - path.name.count("_")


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
