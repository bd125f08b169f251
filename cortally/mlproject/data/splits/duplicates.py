"""Settles which copies of a recording a split uses, where a public dataset has it more than once.

The split is drawn first, on the subjects as published, so that it holds out those whom everyone
else holds out. A user's own copies are not settled here: only the user knows which is right.
"""

import numpy as np

from cortally.base.names import natural
from cortally.mlproject.data.examples import Examples
from cortally.mlproject.data.splits import TRAIN, UNUSED


def surplus(examples: Examples, parts: np.ndarray) -> np.ndarray:
    """Mark the windows of the copies that this split must not use."""
    marked = np.zeros(len(examples), bool)
    for copies in examples.copies:
        used = [index for index in copies if (parts[examples.rows[index]] != UNUSED).any()]
        if len(used) > 1 and examples.are_public(copies):
            for index in set(used) - set(_kept(examples, parts, used)):
                marked[examples.rows[index]] = True
    return marked


def _kept(examples: Examples, parts: np.ndarray, copies: list[int]) -> list[int]:
    """Choose among the copies of one recording.

    A subject who has nothing but another's recordings is that person again. Subjects who each have
    recordings of their own are different people, and the copy may be of any of them. Outside
    training it is then left out, because its true owner might be on the other side.
    """
    rows = {index: examples.rows[index] for index in copies}
    subjects = {index: examples.recordings[index].recording.subject for index in copies}
    sides = set(parts[np.concatenate(list(rows.values()))].tolist())
    if len(sides) == len(set(subjects.values())) == 1:
        return copies
    if len({frozenset(examples.labels[each].tolist()) for each in rows.values()}) > 1:
        return []
    if sides == {TRAIN}:
        return copies
    held = {index: _recordings_of(examples, subject) for index, subject in subjects.items()}
    owned = [index for index in copies if all(each <= held[index] for each in held.values())]
    # Every fold keeps the same subject's copies, so that the person is tested once.
    owned.sort(key=lambda index: natural(subjects[index]))
    if examples.spec.split.n_splits == 1:  # A single split keeps its test part whole.
        owned.sort(key=lambda index: -parts[rows[index]].max())
    return owned[:1]


def _recordings_of(examples: Examples, subject: str) -> set[str]:
    return {m.survey.fingerprint for m in examples.recordings if m.recording.subject == subject}
