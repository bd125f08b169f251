"""Finds the pauses in an EDF+ or BDF+ file, which MNE reads as if there were none."""

import re
from pathlib import Path

from cortally.base.errors import RecordingError

_HEADER = 256
_BEFORE_SAMPLE_COUNTS = 216


def refuse_gaps(path: Path) -> None:
    """After a pause, the events would lie later than their samples."""
    if path.suffix.lower() not in (".edf", ".bdf"):
        return
    with path.open("rb") as file:
        header = file.read(_HEADER)
        if header[192:197] not in (b"EDF+D", b"BDF+D"):
            return
        n_signals, seconds = int(header[252:256]), float(header[244:252])
        signals = file.read(_HEADER * n_signals)
        width = 3 if header[192:193] == b"B" else 2
        counts = signals[_BEFORE_SAMPLE_COUNTS * n_signals :]
        sizes = [width * int(counts[8 * n : 8 * n + 8]) for n in range(n_signals)]
        notes = next(n for n in range(n_signals) if b"Annotations" in signals[16 * n : 16 * n + 16])
        first = file.tell()
        last = (path.stat().st_size - first) // sum(sizes) - 1
        starts = []
        for record in (0, last):  # Each record's annotations begin with its own time.
            file.seek(first + record * sum(sizes) + sum(sizes[:notes]))
            starts.append(float(re.split(b"[\x14\x15]", file.read(sizes[notes]))[0]))
    if abs(paused := starts[1] - starts[0] - last * seconds) > 1e-3:
        raise RecordingError(
            f"it was paused for {paused:g} s in all, which would shift its later events. Save "
            "each unbroken stretch as a file, as EDFbrowser's converter from EDF+D to EDF+C does."
        )
