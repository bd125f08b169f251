"""Every window of a dataset: where it lies, and its target. No signal is preprocessed for this."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from cortally.base.errors import InputError
from cortally.base.hashing import hash_array, hash_json
from cortally.catalog import DataSpec
from cortally.catalog.fixes import OWN_SOURCES
from cortally.mlproject.data.channels import old_names, place, scalp_order
from cortally.mlproject.data.events import Stimulus
from cortally.mlproject.data.examples.placement import BEYOND, UNRECORDED, n_samples
from cortally.mlproject.data.examples.repeats import Repeats, repeated
from cortally.mlproject.data.examples.selection import SelectedRecording
from cortally.mlproject.data.recording import LeftOut

# Windows can be grouped by these, by any column, and by clusters of a column's texts.
BUILT_IN_GROUPS = ("subject", "recording", "example", "window", "time", "item")
CLUSTER_SUFFIX = "_cluster"


@dataclass(frozen=True, eq=False)
class Examples:
    """The windows of all recordings, in a fixed order.

    Attributes
    ----------
    origins, onsets, events : arrays of shape (n_windows,)
        Each window's place in ``recordings``, its first second there, and its event's number.
    offsets : array of shape (n_windows,)
        The seconds from each window's event to its start.
    clock : array of shape (n_windows,)
        As ``onsets``, but for epochs the second of the recording that they were cut from.
    targets : array
        As in :class:`Windows`, where ``stimuli`` become the vectors.
    columns : DataFrame
        For each window, those columns of its event that the split needs.
    dropped : Counter
        How many windows were left out, by reason.
    fates : Counter
        How many events were found, by their code and what became of them.
    codes : list of str
        The code of each numbered event, or None for a stretch that stands in for one.
    left_out : list of LeftOut
        The files and people that were found, and are not among ``recordings``.
    folder : Path, optional
        Where the relative paths of the embedding start.
    is_sample : bool
        Whether these are only a few recordings, for a quick trial.
    pool : tuple of str
        The groups that the split draws from, where these are not just the windows' own.
    """

    spec: DataSpec
    recordings: tuple[SelectedRecording, ...]
    origins: np.ndarray
    onsets: np.ndarray
    offsets: np.ndarray
    clock: np.ndarray
    events: np.ndarray
    targets: np.ndarray
    stimuli: tuple[Stimulus, ...]
    columns: pd.DataFrame
    dropped: Counter[str]
    fates: Counter[tuple[str, str]]
    codes: list[str | None]
    left_out: list[LeftOut]
    folder: Path | None = None
    is_sample: bool = False
    pool: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.origins)

    @cached_property
    def channels(self) -> tuple[str, ...]:
        """The channel axis: all names, or across datasets those that are shared."""
        if self.recordings[0].survey.space:
            return tuple(map(str, self.recordings[0].picks))
        by_dataset: dict[str, dict[str, None]] = {}
        for selected in self.recordings:
            names = by_dataset.setdefault(selected.spec.dataset_name, {})
            names |= dict.fromkeys(selected.channels)
        first, *others = by_dataset.values()
        shared = tuple(name for name in first if all(name in other for other in others))
        if not shared:
            raise InputError(
                f"The datasets {', '.join(by_dataset)} share no channel. Correct 'train_on'."
            )
        if self.spec.dataset.channels.order == "file":
            return shared
        return tuple(sorted(shared, key=scalp_order))

    @cached_property
    def positions(self) -> np.ndarray | None:
        """The head coordinates of each channel. Voxels have none."""
        if self.recordings[0].survey.space:
            return None
        recorded = [selected.positions for selected in self.recordings]
        return place(self.channels, recorded, self.spec.dataset.montage)

    @cached_property
    def old_names(self) -> tuple[str, ...]:
        """Those of T3 to T6 that the files call so. ``channels`` has T7, T8, P7 and P8 for them."""
        named = (selected for selected in self.recordings if selected.survey.names)
        return old_names({selected.survey.names[i] for selected in named for i in selected.picks})

    @cached_property
    def channel_changes(self) -> dict[str, list[str]]:
        """The names in the files that were renamed or left out, and those filled with zeros."""
        changes: dict[str, dict[str, None]] = {"renamed": {}, "left out": {}, "filled": {}}
        for selected in self.recordings:
            if not selected.survey.names:
                continue
            picked = dict(zip(selected.picks, selected.channels, strict=True))
            for index, name in enumerate(selected.survey.names):
                if picked.get(index) not in self.channels:
                    changes["left out"][name] = None
                elif name.upper() != picked[index]:
                    changes["renamed"][f"{name} to {picked[index]}"] = None
            changes["filled"] |= dict.fromkeys(sorted(set(self.channels) - set(selected.channels)))
        return {kind: list(names) for kind, names in changes.items() if names}

    @cached_property
    def items(self) -> np.ndarray | None:
        """Where targets are stimuli, the number of each window's item."""
        if not self.stimuli:
            return None
        return pd.factorize(np.array([s.item for s in self.stimuli], object))[0][self.targets]

    @cached_property
    def labels(self) -> np.ndarray:
        """A number for each window, equal for two windows exactly if their labels are."""
        if self.items is not None:
            return self.items
        return np.unique(self.targets, axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The windows of each recording."""
        bounds = np.searchsorted(self.origins, np.arange(1, len(self.recordings)))
        return np.split(np.arange(len(self)), bounds)

    @cached_property
    def copies(self) -> list[list[int]]:
        """The recordings, grouped so that those with the same samples are together."""
        groups: dict[str, list[int]] = {}
        prints: dict[str, str] = {}  # Two datasets may crop one file differently.
        for index, selected in enumerate(self.recordings):
            same = prints.setdefault(selected.recording.content, selected.survey.fingerprint)
            groups.setdefault(same, []).append(index)
        return list(groups.values())

    def are_public(self, copies: list[int]) -> bool:
        """Whether these copies are a public dataset's own fault, which its user cannot mend."""
        spec, *others = (self.recordings[index].spec for index in copies)
        is_public = not spec.mends or spec.dataset.source.kind not in OWN_SOURCES
        return is_public and all(other.dataset_name == spec.dataset_name for other in others)

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the recordings are in the order of their subjects, sessions and runs."""
        order = [selected.recording.order() for selected in self.recordings]
        return order == sorted(order)

    @cached_property
    def has_surplus(self) -> bool:
        """Whether some split leaves out a copy of a recording."""
        from cortally.mlproject.data.splits import assign_parts, surplus

        if self.is_sample or len(self.copies) == len(self.recordings):
            return False
        folds = range(self.spec.split.n_splits)
        return any(surplus(self, assign_parts(self, fold)).any() for fold in folds)

    @cached_property
    def repeats(self) -> Repeats:
        """The samples that occur twice.

        Of a user's whole copies, which have a finding of their own, only the first is searched.
        A public dataset's are all searched, since a split may keep any one of them.
        """
        passed_over = {i for same in self.copies if not self.are_public(same) for i in same[1:]}
        landmarks, firsts, lengths = [], [], []
        for index, (selected, rows) in enumerate(zip(self.recordings, self.rows, strict=True)):
            survey = selected.survey
            landmarks.append(survey.landmarks[:0] if index in passed_over else survey.landmarks)
            firsts.append(np.rint((self.onsets[rows] - survey.start) * survey.sfreq).astype(int))
            lengths.append(n_samples(selected.spec.window.duration, survey.sfreq))
        return repeated(landmarks, firsts, lengths)

    @property
    def is_repaired(self) -> bool:
        """Whether a fault of a recording was made good, or a window left out for one."""
        is_short = self.dropped[BEYOND] or self.dropped[UNRECORDED]
        return bool(is_short) or any(selected.repairs for selected in self.recordings)

    @cached_property
    def placement(self) -> str:
        """A hash of the recordings, and of where windows are cut from them."""
        recordings = [
            [m.recording.content, m.spec.dataset.crop, m.scale, m.channels, *m.repairs.items()]
            for m in self.recordings
        ]
        windows = [hash_array(self.origins), hash_array(np.round(self.onsets * 1e6).astype(int))]
        return hash_json([recordings, windows])

    @cached_property
    def content(self) -> str:
        """A hash of the data: the windows, whose they are, and their targets."""
        names = [
            [m.recording.subject, m.recording.session, m.recording.run] for m in self.recordings
        ]
        parts = [self.placement, names, hash_array(self.targets)]
        embedding = self.spec.dataset.labels.embedding
        if embedding:
            from cortally.mlproject.data.embeddings import embedding_content

            parts += [[s.item for s in self.stimuli]]
            parts += [embedding_content(embedding, self.stimuli, self.folder)]
        return hash_json(parts)

    @cached_property
    def vectors(self) -> np.ndarray | None:
        """The embedding of each stimulus."""
        embedding = self.spec.dataset.labels.embedding
        if not embedding:
            return None
        from cortally.mlproject.data.embeddings import embed

        return embed(embedding, self.stimuli, self.folder)

    @cached_property
    def logged_names(self) -> np.ndarray:
        """For each recording, the subject and recording name under which it is logged.

        A pseudonym is salted with a recording's content, so that it is the same on every
        machine, and trying all patient numbers does not reveal it to someone without the data.
        """
        salts = {m.recording.subject: m.recording.content for m in reversed(self.recordings)}
        copies: Counter[str] = Counter()
        names = []
        for selected in self.recordings:
            recording = selected.recording
            copies[recording.content] += 1
            of_subject = hash_json([recording.subject, salts[recording.subject]])
            of_recording = hash_json(["recording", recording.content, copies[recording.content]])
            hidden = (f"sub-{of_subject[:12]}", f"rec-{of_recording[:12]}")
            names.append(
                (recording.subject, recording.name)
                if selected.spec.dataset.public_names
                else hidden
            )
        return np.array(names)

    @cached_property
    def window_names(self) -> np.ndarray:
        """The two rows of :attr:`logged_names`, with a column for each window."""
        return self.logged_names[self.origins].T
