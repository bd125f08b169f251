"""Whether a model saw a dataset in pretraining."""

import re
from functools import cache

from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog import ModelSetup, ModelSpec, Problem, list_tasks, read_task
from cortally.catalog.conditions import matches
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.own.fingerprint import is_module

_AUTHOR_YEAR = re.compile(r"([A-Za-z]+[0-9]{4})([A-Za-z]\w*)")
# These are annotated parts of one corpus, which is what models are pretrained on.
_TUH_PARTS = {"tuab", "tuar", "tuev"}
_PHYSIONET = {"eegbci": ("eegmmidb", "PhysionetMI"), "sleep_physionet": ("Sleep-EDF", "sleep-edfx")}


def is_pretrained(spec: ModelSpec) -> bool:
    """Whether the model's name promises weights from a checkpoint. An instance has its own."""
    foundation = spec.family == "foundation" and spec.kind == "network"
    brings_weights = spec.loads_weights or is_module(spec.own and spec.own.target)
    return spec.weights is not None or (
        not brings_weights and (foundation or spec.kind == "encoder")
    )


def saw_in_pretraining(setup: ModelSetup, problem: Problem) -> bool:
    """Whether the weights that the setup starts from were trained on the problem's dataset.

    A user's checkpoint is taken to continue its model's pretraining, unless it says otherwise.
    """
    checkpoint, name = setup.checkpoint, problem.dataset_name
    if checkpoint is None and is_pretrained(setup.spec):
        return False
    inherits = checkpoint is None or checkpoint.datasets is None
    if inherits and setup.spec.name in problem.dataset.pretraining_overlap:
        return True
    made_on = [checkpoint.trained_on] if checkpoint and checkpoint.trained_on else []
    spellings = _spellings(name, problem.dataset)
    return any(_is_among(one, spellings) for one in [*_declared(setup), *made_on])


def check_pretraining(setups: list[ModelSetup], problems: list[Problem]) -> None:
    """Warn of declared datasets that are neither in the catalogue nor in these tasks."""
    in_tasks = {s for p in problems for item in p.task.datasets.items() for s in _spellings(*item)}
    declared = dict.fromkeys((s.spec.name, name) for s in setups for name in _declared(s))
    strange: dict[str, list[str]] = {}
    for model, name in declared:
        if not _is_among(name, in_tasks) and not _is_among(name, _catalogue()):
            strange.setdefault(model, []).append(repr(name))
    for model, names in strange.items():
        warn(
            f"Among the pretraining datasets of {model}, no known dataset is called "
            f"{listing(names)}, so no overlap is flagged for that. See 'cortally list datasets'."
        )


def _declared(setup: ModelSetup) -> tuple[str, ...]:
    stated = setup.checkpoint.datasets if setup.checkpoint else None
    return setup.spec.pretraining_datasets if stated is None else stated


def _is_among(name: str, spellings: set[str]) -> bool:
    return any(matches(_folded(name), spelling) for spelling in spellings)


def _spellings(name: str, dataset: DatasetSpec) -> set[str]:
    """``Lopez2017Tuab`` is also ``Lopez2017``, ``TUAB``, and whatever its source calls it."""
    source, parts = dataset.source, _AUTHOR_YEAR.fullmatch(name)
    download = getattr(source, "download", None)
    names = [name, *(parts.groups() if parts else ()), *(download.id if download else ())]
    names += [getattr(source, key, "") for key in ("dataset", "study")]
    if source.kind in _PHYSIONET:
        names += [source.kind, *_PHYSIONET[source.kind]]
    if source.kind == "eegbci":
        names += ["Schalk2004Bci2000", "Schalk2004"]
    if getattr(source, "layout", None) in _TUH_PARTS:
        names += ["TUH", "TUEG"]
    return {_folded(str(one)) for one in names} - {""}


def _folded(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.casefold())


@cache
def _catalogue() -> set[str]:
    datasets = (item for task in list_tasks() for item in read_task(task).spec.datasets.items())
    return {spelling for item in datasets for spelling in _spellings(*item)}
