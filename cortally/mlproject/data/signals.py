"""A recording, preprocessed once and then kept in the cache, whichever tasks share it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cortally.catalog import Preprocessing
from cortally.mlproject.data.cache import Entry
from cortally.mlproject.data.formats import reading
from cortally.mlproject.data.member import Member
from cortally.mlproject.data.opening import Crop, open_recording
from cortally.mlproject.data.preprocessing import preprocess, project
from cortally.mlproject.data.recording import Recording

_PER_WINDOW = {"factor", "baseline", "clamp"}


def signal_entry(member: Member, settings: Preprocessing) -> Entry:
    """Return the place in the cache of the picked channels, of shape (n_channels, n_times)."""
    picks = None if member.survey.space else list(member.picks)
    how = (member.spec.dataset.crop, picks, member.scale)
    identity = [member.recording.content, how, settings.identity(exclude=_PER_WINDOW)]
    identity += [member.repairs] if member.repairs else []
    write = partial(_write, member.recording, *how, member.repairs, settings)
    return Entry.of("signals", identity, write)


def _write(
    recording: Recording,
    crop: Crop,
    picks: list[int] | None,
    scale: float,
    repairs: dict[str, Any],
    settings: Preprocessing,
    path: Path,
) -> dict[str, Any]:
    import mne

    with reading(recording.name):
        signal = open_recording(recording, crop).signal
        with mne.use_log_level("error"):
            if "project_without" in repairs:
                project(signal, repairs["project_without"])
            picked = signal.pick(picks) if picks else signal
            samples = preprocess(picked, settings, scale, repairs.get("stretches"))
    np.save(path, samples)
    return {}
