"""What a training run records about itself before it trains. No path or private name is in it."""

from typing import Any

from cortally.catalog import ModelSetup, ModelSpec
from cortally.mlproject.data import Windows
from cortally.mlproject.plan import Job
from cortally.mlproject.pretraining import saw_in_pretraining
from cortally.tracking.ceilinged import citation_tag
from cortally.tracking.schema import Tag

_OF_CHECKPOINT = ("sha256", "origin", "revision", "family", "step")


def remarks(job: Job) -> dict[Tag, str | None]:
    """Return the tags that can change while the result does not. A reused run takes them too."""
    problem, tuning = job.problem, job.setup.tuning
    return {
        Tag.CATEGORY: problem.task.category or None,
        Tag.COHORT: problem.cohort,
        Tag.CORE: "true" if problem.task.core == problem.dataset_name else None,
        Tag.OVERLAP: "true" if saw_in_pretraining(job.setup, problem) else None,
        Tag.CITATION: citation_tag(problem.dataset.citation, problem.dataset_name),
        Tag.MODEL_CITATION: citation_tag(job.setup.spec.citation, job.setup.name),
        Tag.CAVEAT: " ".join(job.inventory.caveats) or None,
        Tag.OBJECTIVE: problem.task.objective,
        Tag.APPLIES_TO: _applies_to(job.setup.spec),
        Tag.STUDY: tuning.study_run if tuning else None,
        Tag.TUNING_TRIALS: str(tuning.n_trials) if tuning else None,
    }


def job_tags(job: Job) -> dict[Tag, object]:
    """Return the tags that identify the run."""
    problem = job.problem
    return {
        **remarks(job),
        Tag.TASK: problem.task.name,
        Tag.DATASET: problem.dataset_name,
        Tag.MODEL: job.setup.name,
        **variant_tags(job.setup),
        Tag.SEED: job.seed,
        Tag.MODALITY: problem.task.modality,
        Tag.MODEL_KIND: job.setup.spec.family,
        Tag.FOLD: job.inventory.fold,
        Tag.TRAIN_FRACTION: job.inventory.fraction,
        Tag.PROTOCOL: job.inventory.protocol,
        Tag.CONFIG: job.setup.config,
        Tag.DEFINITION: problem.definition,
        Tag.KEY: job.key,
        Tag.DETERMINISTIC: job.setup.spec.deterministic or None,
        Tag.FLOOR_ONLY: job.floor_only or None,
        Tag.CONTROL: "shuffled_labels" if problem.shuffle_labels else None,
    }


def variant_tags(setup: ModelSetup) -> dict[Tag, object]:
    """Return what a model's label is made of."""
    checkpoint, model = setup.checkpoint, setup.spec.name
    return {
        Tag.BASE_MODEL: model if checkpoint or setup.name != model else None,
        Tag.ADAPTATION: setup.adaptation and setup.adaptation.name,
        Tag.CHECKPOINT: checkpoint and checkpoint.sha256,
        Tag.FAMILY: checkpoint and checkpoint.family,
        Tag.STEP: checkpoint and checkpoint.step,
    }


def job_params(job: Job, windows: Windows) -> dict[str, object]:
    """Return the few settings that people compare runs by."""
    recipe = job.setup.recipe
    trained = {"lr", "weight_decay", "batch_size", "max_epochs", "patience"}
    return {
        "split": job.problem.split_kind,
        "window_s": job.problem.window.duration,
        "sfreq": windows.sfreq,
        "n_channels": len(windows.channels),
        "n_train": len(windows.split.train),
        "n_test": len(windows.split.test),
        **(recipe.model_dump(include=trained) if recipe else {}),
    }


def job_config(job: Job, windows: Windows, *, fast: bool) -> dict[str, Any]:
    """Return every setting in force. The split's members are in their own artifact."""
    problem, setup = job.problem, job.setup
    rule, is_fmri = problem.split.model_dump(mode="json"), problem.task.modality == "fmri"
    return {
        "task": problem.task.model_dump(include={"name", "version", "objective", "metric"}),
        "dataset": {
            "name": problem.dataset_name,
            "source": problem.dataset.source.kind,
            **problem.dataset.model_dump(include={"train_on", "citation", "licence"}),
            **problem.dataset.measured(),
            "where": sorted(problem.dataset.where),
            "channels": len(windows.channels) if is_fmri else windows.channels,
            "channel_changes": job.inventory.examples.channel_changes,
            "classes": windows.classes,
            "shuffle_labels": problem.shuffle_labels,
        },
        "window": problem.window.model_dump(),
        "split": {key: "listed" if isinstance(v, dict) else v for key, v in rule.items()},
        "preprocessing": setup.preprocessing.model_dump(),
        "model": setup.spec.model_dump(
            include={"name", "version", "kind", "factory", "code", "max_windows", "max_megabytes"}
        )
        | {"arguments": setup.arguments, "fast_front_end_allowed": fast},
        "checkpoint": setup.checkpoint
        and {key: getattr(setup.checkpoint, key) for key in _OF_CHECKPOINT},
        "adaptation": setup.adaptation and setup.adaptation.model_dump(mode="json"),
        "training": setup.recipe.model_dump() if setup.recipe else None,
        "fold": job.inventory.fold,
        "train_fraction": job.inventory.fraction,
        "seed": job.seed,
    }


def _applies_to(spec: ModelSpec) -> str | None:
    """Other runs name only the catalogue's absent models, so a model states its own limits."""
    usual = ModelSpec.model_fields
    if all({*getattr(spec, key)} == {*usual[key].default} for key in ("modalities", "objectives")):
        return None
    return " ".join([*spec.modalities, *spec.objectives])
