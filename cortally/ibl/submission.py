"""Finds the prediction files in a folder, and scores each against its ground truth."""

import os
import re
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from cortally.base.errors import InputError
from cortally.base.hashing import hash_file, hash_json
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.base.terminal import progress_bar
from cortally.ibl.scoring import score_tensors
from cortally.ibl.tasks import TUNING_SEED, find_task
from cortally.ibl.tensors import read_header, read_tensors

MAX_FILES = 100_000
MAX_NAME = 200
NO_RECORDING_ID = "__all__"
_PATTERN = "seed_*.safetensors"
_TRUTH = "ground_truth.safetensors"

# By (label, task, recording_id, seed), or by (label, task, seed) where there are no recordings.
RawScores = dict[tuple[Any, ...], dict[str, float]]


class _Identity(NamedTuple):
    task: str
    recording: str | None
    label: str
    seed: int

    @property
    def key(self) -> tuple[Any, ...]:
        return (self.label, self.task, *filter(None, [self.recording]), self.seed)


@dataclass(frozen=True)
class Submission:
    """The scores of the sound files, and what is wrong with the others."""

    raw: RawScores
    faults: list[str]


def score_submission(
    pred_dir: str | Path, gt_dir: str | Path, *, suite: str = "", skip_bad: bool = False
) -> Submission:
    """Score every ``seed_*.safetensors`` below ``pred_dir``, or only those of one ``suite``.

    Any file that cannot be scored is an error, or with ``skip_bad`` a warning.
    """
    root, truths = _folder(pred_dir, "predictions"), _folder(gt_dir, "ground truth")
    files, faults = _identify(root, suite)
    raw: RawScores = {}
    with progress_bar("Scoring", len(files)) as advance:
        for (task, recording), group in groupby(sorted(files), lambda file: file[:2]):
            path, identities = truths / task / (recording or "") / _TRUTH, list(group)
            try:
                truth = read_tensors(path, f"The ground truth {_shown(path, truths)}")
            except InputError as error:
                faults.append(str(error))
                continue
            for identity in identities:
                try:
                    predicted = read_tensors(files[identity], _shown(files[identity], root))
                    raw[identity.key] = score_tensors(task, predicted, truth)
                except InputError as error:
                    faults.append(str(error))
                advance()
    faults = list(dict.fromkeys(faults))
    if faults and not (skip_bad and raw):
        lines = listing(faults, limit=5, separator="\n  ")
        message = f"Nothing is ranked, for {counted(len(faults), 'fault')}:\n  {lines}"
        if raw:
            message += "\nCorrect these, or score only the other files with `skip_bad=True`."
        raise InputError(message)
    if not raw:
        what = f"{_PATTERN} of {suite}" if suite else _PATTERN
        raise InputError(f"There is no {what} in or below {root}. Check the folder of predictions.")
    for fault in faults:
        warn(f"Not scored: {fault}")
    _check_protocol(files, truths)
    return Submission(dict(sorted(raw.items())), faults)


def truth_hash(gt_dir: str | Path, task: str) -> str:
    """Return the identity of all of a task's ground truth, whichever recordings were predicted."""
    files = _truth_files(Path(gt_dir).expanduser(), task)
    return hash_json([task, {path.parent.name: hash_file(path) for path in files}])


def _folder(given: str | Path, what: str) -> Path:
    folder = Path(given).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the {what}.")
    return folder


def _identify(root: Path, suite: str) -> tuple[dict[_Identity, Path], list[str]]:
    """A file is what its header says, wherever it lies."""
    claims: dict[_Identity, list[Path]] = {}
    faults = []
    for path in _search(root):
        name = _shown(path, root)
        try:
            header = read_header(path, name)
            task = header.get("task", "")
            if not (suite and re.match(r"ts[123]-", task)) or task.startswith(f"{suite}-"):
                claims.setdefault(_identity(header, name), []).append(path)
        except InputError as error:
            faults.append(str(error))
    faults += [
        f"{listing((_shown(path, root) for path in paths), limit=3)} have the same label, task, "
        "recording and seed in their headers. Keep one, or correct the headers."
        for paths in claims.values()
        if len(paths) > 1
    ]
    return {identity: paths[0] for identity, paths in claims.items() if len(paths) == 1}, faults


def _identity(header: dict[str, str], name: str) -> _Identity:
    def field(key: str, form: str = ".+", wanted: str = "one line of text") -> str:
        text = header.get(key, "").strip()
        if not text:
            raise InputError(f"{name} has no {key!r} in its header. Add it to the metadata.")
        if len(text) > MAX_NAME or not (text.isprintable() and re.fullmatch(form, text)):
            raise InputError(
                f"{name} has the {key} {text[:60]!r} in its header. It must be {wanted}, of at "
                f"most {MAX_NAME} characters."
            )
        return text

    task, label = field("task"), unicodedata.normalize("NFC", field("label"))
    seed = int(field("seed", r"-?[0-9]+", "a whole number"))
    try:
        if find_task(task).target == "region":
            return _Identity(task, None, label, seed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    recording = field("recording_id", r"(?!\.+$)[^/\\:]+", "the name of a folder")
    return _Identity(task, recording, label, seed)


def _search(root: Path) -> list[Path]:
    """Links to folders are followed, each folder once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    paths: list[Path] = []
    seen = set()
    for folder, below, names in os.walk(root, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:
            below.clear()
            continue
        seen.add(real)
        below.sort()
        paths += [Path(folder, name) for name in sorted(names) if fnmatchcase(name, _PATTERN)]
        if len(paths) > MAX_FILES:
            raise InputError(f"{root} has over {MAX_FILES:,} prediction files. Score a part of it.")
    return paths


def _truth_files(truths: Path, task: str) -> list[Path]:
    pattern = _TRUTH if find_task(task).target == "region" else f"*/{_TRUTH}"
    return sorted(path for path in (truths / task).glob(pattern) if path.is_file())


def _check_protocol(files: dict[_Identity, Path], truths: Path) -> None:
    tuned = sorted({file.label for file in files if file.seed == TUNING_SEED})
    if tuned:
        warn(
            f"Seed {TUNING_SEED} is counted for {listing(tuned)}. The benchmark chooses "
            "hyperparameters on that seed, and reports seeds 43 to 47."
        )
    predicted = {file[:2] for file in files}
    for task in sorted({file.task for file in files if file.recording}):
        every = [path.parent.name for path in _truth_files(truths, task)]
        unused = [name for name in every if (task, name) not in predicted]
        if unused:
            warn(
                f"No model has predictions for {len(unused)} of the {len(every)} recordings of "
                f"{task}: {listing(map(repr, unused), limit=5)}."
            )


def _shown(path: Path, root: Path) -> str:
    """Notes are stored with a benchmark run, so they hold no absolute path."""
    text = path.relative_to(root).as_posix()
    return text if text.isprintable() else repr(text)
