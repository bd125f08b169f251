"""Readers of what particular public datasets keep in their own way.

Each takes the recordings that a source found, and returns them with their events and columns.
"""

from collections.abc import Callable
from pathlib import Path

from cortally.mlproject.data.recording import Recording
from cortally.mlproject.data.sources.layouts import clinical, hbn, images

LAYOUTS: dict[str, Callable[[list[Recording]], list[Recording]]] = {
    "tuab": clinical.tuab,
    "tuar": clinical.tuar,
    "tuev": clinical.tuev,
    "mumtaz": clinical.mumtaz,
    "singh": clinical.singh,
    "haaglanden": clinical.haaglanden,
    "hbn": hbn.healthy_brain_network,
    "alljoined": images.alljoined,
    "things_eeg": images.things_eeg,
    "things_meg": images.things_meg,
    "things_fmri": images.things_fmri,
    "bold5000": images.bold5000,
}
# For the layouts whose pictures are no part of the download: what finds them, or raises.
PICTURES: dict[str | None, Callable[[Path], Path]] = {
    "things_eeg": images.things_pictures,
    "things_meg": images.things_pictures,
    "things_fmri": images.things_pictures,
    "bold5000": images.bold5000_stimuli,
}
