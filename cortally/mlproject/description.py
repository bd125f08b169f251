"""What a training run records about itself before it trains. No path or private name is in it."""

from typing import Any

from cortally.mlproject.data import Windows
from cortally.mlproject.plan import Job
from cortally.tracking.schema import Tag


def remarks(job: Job) -> dict[Tag, str | None]:
    """Return the tags that can change while the result does not. A reused run takes them too."""
    problem, model = job.problem, job.setup.spec.name
    return {
        Tag.CATEGORY: problem.task.category or None,
        Tag.CORE: "true" if problem.task.core == problem.dataset_name else None,
        Tag.OVERLAP: "true" if model in problem.dataset.pretraining_overlap else None,
        Tag.CAVEAT: " ".join(job.inventory.caveats) or None,
    }


def job_tags(job: Job) -> dict[Tag, object]:
    """Return the tags that identify the run."""
    problem = job.problem
    return {
        **remarks(job),
        Tag.TASK: problem.task.name,
        Tag.DATASET: problem.dataset_name,
        Tag.MODEL: job.setup.name,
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
            include={"name", "version", "kind", "factory", "max_windows", "max_megabytes"}
        )
        | {"arguments": setup.arguments, "fast_front_end_allowed": fast},
        "training": setup.recipe.model_dump() if setup.recipe else None,
        "fold": job.inventory.fold,
        "train_fraction": job.inventory.fraction,
        "seed": job.seed,
    }
