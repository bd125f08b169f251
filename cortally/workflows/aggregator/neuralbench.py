"""What the catalogue knows of NeuralBench's own experiments, and how they are submitted.

NeuralBench is never imported. A ``row`` is an experiment's flattened configuration.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from cortally.catalog import TaskSpec, cohort_of, list_models, list_tasks, read_model, read_task
from cortally.catalog.editions import CHANGES, paper_pair
from cortally.catalog.pretrained import NEURALBENCH_PRESETS, Adaptation
from cortally.scores.table import base_name
from cortally.tracking.schema import BASELINE_MODELS
from cortally.workflows.aggregator.configurations import Row, distinguished

_HANDCRAFTED = "Handcrafted"
_PIPELINES = ("cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr", "cov_ts_ridge")
_MODALITIES = {f"{name.title()}Extractor": name for name in ("eeg", "meg", "fmri", "emg")}
# These decide which windows are tested, and against what. An fMRI model chooses its own space.
_PROTOCOL = re.compile(
    r"data\.(study\.(?!steps\.filter_fmri_space\.).+|target\..+|trigger_event_type|start|duration"
    r"|stride|stride_drop_incomplete|drop_incomplete|min_finite_target_fraction)"
)
_CATALOGUED_QUERIES = (None, "site not in ['GLAS', 'LOND']")  # Only eeg/word has one.
_WRAPPER = "downstream_model_wrapper."


def is_neuralbench(row: Row) -> bool:
    """Whether the configuration has the shape of NeuralBench's ``Experiment``."""
    return row.get("data.study.name") == "Chain" or row.get("data.neuro.name") in _MODALITIES


def identify(rows: Sequence[Row]) -> list[Row]:
    """Return each experiment's model and dataset, and the other columns of its score."""
    facts = [_of_dataset(row) | _of_model(row) for row in rows]
    pipelines = [i for i, row in enumerate(rows) if row["model"] in _PIPELINES]
    # One pipeline to a task is one baseline. A pipeline on other tasks is a model of its own.
    if all(_is_its_tasks_pipeline(rows[i]) for i in pipelines):
        for i in pipelines:
            facts[i]["model"] = _HANDCRAFTED
    datasets = distinguished([_protocol(row) for row in rows], "dataset", owner=["task", "dataset"])
    for row, known, dataset in zip(rows, facts, datasets, strict=True):
        known["dataset"] = dataset
        if dataset != row["dataset"]:
            known["cohort"] = cohort_of(row["dataset"]) or row["dataset"]
    return facts


def submit(experiments: Sequence[Any], max_workers: int) -> None:
    """Start the experiments that name a cluster, in one job array for each set of resources."""
    arrays: dict[str, list[Any]] = {}
    for experiment in experiments:
        infra = getattr(experiment, "infra", None)
        if getattr(infra, "cluster", None) and experiment.infra.mode != "read-only":
            arrays.setdefault(experiment.infra.model_dump_json(), []).append(experiment)
    for members in arrays.values():
        infra = members[0].infra.clone_obj().infra
        with infra.job_array(max_workers=max_workers, allow_repeated_tasks=True) as array:
            array.extend(members)


def _is_its_tasks_pipeline(row: Row) -> bool:
    task = _task(row)
    return task is not None and task.handcrafted == row["model"]


def _protocol(row: Row) -> Row:
    settings = {key: value for key, value in row.items() if _PROTOCOL.fullmatch(key)}
    if row.get("data.neuro.name") == "EmgExtractor":  # A model of EMG adds the context it needs.
        settings.pop("data.duration", None)
    return {"task": row["task"], "dataset": row["dataset"], **settings}


def _of_dataset(row: Row) -> Row:
    facts: Row = {"modality": _MODALITIES.get(row.get("data.neuro.name", ""))}
    task = _task(row)
    if task:
        facts |= {"category": task.category, "core": task.core == row["dataset"]}
        if task.handcrafted is None:
            facts["not_applicable"] = _HANDCRAFTED
    # Without an edition, these scores would pass for the paper's once they were imported.
    pair, query = paper_pair(row["task"], row["dataset"]), row.get("data.study.steps.source.query")
    if pair in CHANGES or (pair and query not in _CATALOGUED_QUERIES):
        facts["edition"] = f"as NeuralBench reads it{f' with {query}' if query else ''}"
    return facts


def _of_model(row: Row) -> Row:
    model = row["model"]
    facts: Row = {"model": model}
    if base_name(model) in BASELINE_MODELS or model in _PIPELINES:
        return facts | {"model_kind": "baseline"}
    # The name of a run is free, and that of its configuration is such as NtLabram.
    architecture = base_name(str(row.get("brain_model_config.name", model)).removeprefix("Nt"))
    known = next((name for name in list_models() if base_name(name) == architecture), None)
    if known:
        task = _task(row)
        dataset = task.datasets.get(row["dataset"]) if task else None
        pretrained = bool(row.get("brain_model_config.from_pretrained_name"))
        facts["model_kind"] = _family(known)
        facts["overlap"] = pretrained and bool(dataset and known in dataset.pretraining_overlap)
    preset = _preset(row)
    if preset:
        facts |= {"base_model": model, "adaptation": preset.name}
        if preset != Adaptation():
            facts["model"] = f"{model}+{preset.name}"
    return facts


def _preset(row: Row) -> Adaptation | None:
    """Return the preset of ``-w`` that the experiment's wrapper amounts to, if any does."""
    wrapper = {k.removeprefix(_WRAPPER): v for k, v in row.items() if k.startswith(_WRAPPER)}
    unfrozen, head = wrapper.get("layers_to_unfreeze"), wrapper.get("probe_config")
    if head is None or wrapper.get("layers_to_freeze") or unfrozen not in (None, [""]):
        return None
    rank, probe_epochs = wrapper.get("lora_config.r"), wrapper.get("unfreeze_at_epoch") or 0
    trains = "lora" if rank else "head" if unfrozen and not probe_epochs else "all"
    # BIOT has no aggregation, since it takes the mean itself.
    pooling = "attentive" if head == "attention" else wrapper.get("aggregation") or "mean"
    for preset in NEURALBENCH_PRESETS.values():
        if (preset.trains, preset.pooling) == (trains, pooling) and (
            (preset.rank, preset.probe_epochs) == (rank, probe_epochs)
        ):
            return preset
    return None


def _task(row: Row) -> TaskSpec | None:
    return _catalogued(f"{_MODALITIES.get(row.get('data.neuro.name', ''))}/{row['task']}")


@cache
def _catalogued(name: str) -> TaskSpec | None:
    return read_task(name).spec if name in list_tasks() else None


@cache
def _family(model: str) -> str:
    return read_model(model).family
