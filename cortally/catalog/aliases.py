"""The names that a dataset goes by, and the traces by which it is known under any name.

An alias is a spelling, such as ``tuab``, which a name or a pattern may match, or a trace, such as
``cohort:openbmi``. Two datasets with a trace in common hold the same recordings or people.
"""

import heapq
import re
from collections.abc import Iterable
from functools import cache

from cortally.base.hashing import hash_json
from cortally.catalog.conditions import matches
from cortally.catalog.dataset import DatasetSpec, cohort_of
from cortally.catalog.lookup import list_tasks, read_task

Aliases = frozenset[str]

_AUTHOR_YEAR = re.compile(r"([A-Za-z]+[0-9]{4})([A-Za-z]\w*)")
# These are annotated parts of one corpus, which is what models are pretrained on.
_TUH_PARTS = {"tuab", "tuar", "tuev"}
_PUBLIC_NAMES = {
    "eegbci": ("eegbci", "eegmmidb", "PhysionetMI", "Schalk2004Bci2000", "Schalk2004"),
    "sleep_physionet": ("sleep_physionet", "Sleep-EDF", "sleep-edfx"),
    "mne_sample": ("mne_sample",),
}
_DATASET, _RECORDING, _MODEL = "dataset:", "recording:", "model:"
_MAX_RECORDINGS = 256


def aliases_of_name(name: str, cohort: str | None = None) -> Aliases:
    """``Lopez2017Tuab`` is also ``Lopez2017``, ``TUAB``, and the name of its cohort."""
    parts, cohort = _AUTHOR_YEAR.fullmatch(name), cohort or cohort_of(name)
    aliases = {folded(name), dataset_trace(name), *map(folded, parts.groups() if parts else ())}
    if cohort:
        aliases |= {folded(cohort), f"cohort:{folded(cohort)}"}
    return frozenset(aliases - {""})


def aliases_of(name: str, dataset: DatasetSpec, recordings: Iterable[str] = ()) -> Aliases:
    """Add what its source calls it, and the traces of the recordings with these hashes."""
    source = dataset.source
    download = getattr(source, "download", None)
    public = [*(download.id if download else ()), *_PUBLIC_NAMES.get(source.kind, ())]
    public += [getattr(source, key, "") for key in ("dataset", "study")]
    if getattr(source, "layout", None) in _TUH_PARTS:
        public += ["TUH", "TUEG"]
    spellings = {folded(str(one)) for one in public} - {""}
    return aliases_of_name(name, dataset.cohort).union(
        spellings,
        (f"source:{spelling}" for spelling in spellings),
        (_RECORDING + hash_json(content)[:12] for content in recordings),
        map(model_trace, dataset.pretraining_overlap),
    )


def dataset_trace(name: str) -> str:
    """Return the trace of the datasets with exactly this name, in any task."""
    return _DATASET + "_".join(name.split())


def is_dataset_trace(alias: str) -> bool:
    """Whether it is from :func:`dataset_trace`."""
    return alias.startswith(_DATASET)


def model_trace(model: str) -> str:
    """Return the trace of the datasets that list a model under ``pretraining_overlap``."""
    return _MODEL + folded(model)


def traces(aliases: Iterable[str]) -> Aliases:
    """Return the aliases that lead to the same recordings or people, few enough to store."""
    return sampled(one for one in aliases if ":" in one and not one.startswith(_MODEL))


def sampled(aliases: Iterable[str], n_recordings: int = _MAX_RECORDINGS) -> Aliases:
    """Keep the recordings with the lowest hashes, so that two datasets keep the same ones."""
    every = frozenset(aliases)
    recordings = {one for one in every if one.startswith(_RECORDING)}
    return (every - recordings).union(heapq.nsmallest(n_recordings, recordings))


def is_called(name: str, aliases: Aliases) -> bool:
    """Whether a name or a pattern, in any case and punctuation, is among the spellings."""
    pattern = folded(name)
    if "*" not in pattern:
        return pattern in aliases
    return any(matches(pattern, one) for one in aliases if ":" not in one)


def folded(name: str) -> str:
    """Return a name in lower case, without punctuation."""
    return re.sub(r"[^\w*]|_", "", name.casefold())


@cache
def catalogue_aliases() -> frozenset[Aliases]:
    """Return those of each dataset of the catalogue."""
    datasets = (item for task in list_tasks() for item in read_task(task).spec.datasets.items())
    return frozenset(aliases_of(*item) for item in datasets)
