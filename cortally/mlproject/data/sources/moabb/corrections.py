"""Faults of MOABB's readers that would give a wrong score or none, and how each is made good.

A correction reads one subject in place of ``get_data``. It changes nothing under a release of
MOABB that has mended the fault.
"""

import sys
from collections.abc import Callable
from functools import partial, partialmethod
from glob import glob
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from cortally.base.names import natural

Sessions = dict[str, dict[str, Any]]

ADDED_CODES = ("right_hand_or_feet", "feet_or_rest")
"""The event codes that corrections add to MOABB's."""


def read_subject(dataset: Any, subject: int) -> Sessions:
    """Return the subject's runs by session, with the class's correction if it has one."""
    return CORRECTIONS.get(type(dataset).__name__, _as_given)(dataset, subject)


def _as_given(dataset: Any, subject: int) -> Sessions:
    sessions: Sessions = dataset.get_data([subject])[subject]
    return sessions


def _beetl(third: str, other: str, dataset: Any, subject: int) -> Sessions:
    """The test labels have three classes, and MOABB names them after the four of training.

    Their third is the competition's "other", which joins the last two of training. The labels of
    the leaderboard's test were never published, and MOABB gives it those of the final test.
    """
    sessions = _as_given(dataset, subject)
    for runs in sessions.values():
        runs.pop("1leaderboardtest", None)
        test = runs.get("1finaltest")
        if test is not None and third in test.annotations.description:
            test.annotations.rename({third: other})
    return sessions


def _at_the_files_rate(dataset: Any, subject: int) -> Sessions:
    """MOABB joins epochs of 250 Hz and calls the result 500 Hz, which doubles each frequency."""
    import mne

    sessions = _as_given(dataset, subject)
    file = min(Path(dataset.data_path(subject)[0]).rglob("alldata_*_RS.set"))
    epochs = mne.io.read_epochs_eeglab(file)
    sfreq = epochs.info["sfreq"]
    duration = len(epochs.times) / sfreq
    for runs in sessions.values():
        for run, raw in runs.items():
            if raw.info["sfreq"] != sfreq:
                info = mne.create_info(raw.ch_names, sfreq, raw.get_channel_types())
                classes = raw.annotations.description
                trials = mne.Annotations(duration * np.arange(len(classes)), duration, classes)
                runs[run] = mne.io.RawArray(raw.get_data(), info).set_annotations(trials)
    return sessions


def _regardless_of_chance(dataset: Any, subject: int) -> Sessions:
    """MOABB pairs the lines of a label file with runs in whatever order the disk lists them.

    It also adds a trigger channel that lacks the run's description. MNE merges the two or fails
    according to the order of a set, and MOABB then passes over the run.
    """
    from mne.io import BaseRaw

    def in_order(pattern: str) -> list[str]:
        return sorted(glob(pattern), key=natural)  # noqa: PTH207

    add_channels = partialmethod(BaseRaw.add_channels, force_update_info=True)
    with (
        patch.object(sys.modules[type(dataset).__module__], "glob", in_order, create=True),
        patch.object(BaseRaw, "add_channels", add_channels),
    ):
        return _as_given(dataset, subject)


def _with_renumbered_epochs(dataset: Any, subject: int) -> Sessions:
    """MOABB renumbers the events of its epochs in place, for which MNE 1.13 refuses them."""
    from mne import BaseEpochs

    with patch.object(BaseEpochs, "_sanity_check_event_id", create=True):
        return _as_given(dataset, subject)


CORRECTIONS: dict[str, Callable[[Any, int], Sessions]] = {
    "Beetl2021_A": partial(_beetl, "right_hand", "right_hand_or_feet"),
    "Beetl2021_B": partial(_beetl, "feet", "feet_or_rest"),
    "CastillosBurstVEP40": _with_renumbered_epochs,
    "CastillosBurstVEP100": _with_renumbered_epochs,
    "CastillosCVEP40": _with_renumbered_epochs,
    "CastillosCVEP100": _with_renumbered_epochs,
    "Hinss2021": _at_the_files_rate,
    "MartinezCagigal2023Checker": _regardless_of_chance,
    "MartinezCagigal2023Pary": _regardless_of_chance,
}
