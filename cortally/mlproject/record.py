"""What a training run records about itself before it trains. No path or private name is in it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, get_args

from cortally.base.model_uris import unmarked
from cortally.catalog import ModelSetup, ModelSpec, Problem
from cortally.catalog.labels import Objective
from cortally.catalog.model import Modality
from cortally.catalog.settings import settings_text
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.edition import edition_of
from cortally.mlproject.model_check import needs_trial
from cortally.mlproject.pretraining import aliases_tag, own_weights
from cortally.tracking.ceilinged import citation_tag
from cortally.tracking.environment import (
    defining_libraries,
    describe_environment,
    known_fixes_tag,
    minor_versions,
)
from cortally.tracking.schema import Tag

if TYPE_CHECKING:
    from cortally.mlproject.training import TrainingJob

# A file or a command that leaves one of these out says nothing against it.
_STATED = {Tag.CATEGORY, Tag.COHORT, Tag.CITATION, Tag.MODEL_CITATION, Tag.CHECKED}
_STATED |= {Tag.TWIN, Tag.TWIN_CONFIG}


def remarks(job: TrainingJob) -> dict[Tag, str | None]:
    """Return the tags that can change while the result does not."""
    problem, tuning = job.problem, job.setup.tuning
    return {
        **settings_tags(problem, job.setup),
        **known_fixes_tag(),
        **registry_tags(job.setup),
        Tag.CATEGORY: problem.task.category or None,
        Tag.COHORT: problem.cohort,
        Tag.EDITION: edition_of(job.audited),
        Tag.CORE: "true" if problem.task.core == problem.dataset_name else None,
        Tag.CITATION: citation_tag(problem.dataset.citation, problem.dataset_name),
        Tag.MODEL_CITATION: citation_tag(job.setup.spec.citation, job.setup.name),
        **caveat_tags(job, None),
        Tag.OBJECTIVE: problem.task.objective,
        Tag.APPLIES_TO: _applies_to(job.setup.spec, problem.task.modality),
        Tag.CHECKED: "true" if needs_trial(job.setup.spec) else None,
        Tag.STUDY: tuning.study_run if tuning else None,
        Tag.TWIN: job.setup.twin.name if job.setup.twin else None,
        Tag.TWIN_CONFIG: job.setup.twin.config if job.setup.twin else None,
    }


def remarks_on_reuse(job: TrainingJob, held: Mapping[str, str]) -> dict[Tag, str | None]:
    """Return those that a finished run with the ``held`` tags takes. None removes a tag.

    A caveat stays too: a copy of the recordings may lack the table or the file that showed it.
    """
    unsaid = _STATED if job.problem.task.core else _STATED | {Tag.CORE}
    tags = remarks(job) | caveat_tags(job, held.get(Tag.FIT_CAVEAT))
    if Tag.MODEL_HASH in held:  # Release 0.1.0 had other words for the same caveats.
        lines = f"{held.get(Tag.CAVEAT, '')}\n{tags[Tag.CAVEAT] or ''}".splitlines()
        tags[Tag.CAVEAT] = "\n".join(dict.fromkeys(filter(None, lines))) or None
    return {tag: value for tag, value in tags.items() if value is not None or tag not in unsaid}


def registry_tags(setup: ModelSetup) -> dict[Tag, str | None]:
    """Return what MLflow calls the weights. The same ones given as a file erase none of it."""
    checkpoint = setup.checkpoint
    if not (checkpoint and checkpoint.model_uri):
        return {}
    registered_at = checkpoint.registered_at
    return {
        Tag.MODEL_URI: checkpoint.model_uri,
        Tag.MODEL_ID: checkpoint.model_id,
        Tag.REGISTERED_AT: str(registered_at) if registered_at else None,
        Tag.FAMILY: checkpoint.family,
    }


def planned_tags(setup: ModelSetup) -> dict[Tag, str | None]:
    """Return what a sweep calls a model. A colleague's run that it reuses may say less."""
    return {Tag.MODEL: setup.name, **registry_tags(setup)}


def caveat_tags(job: TrainingJob, of_fit: str | None) -> dict[Tag, str | None]:
    """Join the audit's caveats and the fit's, which is also kept apart for when a run is reused."""
    every = filter(None, [*job.audited.caveats, of_fit])
    return {Tag.CAVEAT: "\n".join(every) or None, Tag.FIT_CAVEAT: of_fit}


def settings_tags(problem: Problem, setup: ModelSetup) -> dict[Tag, str | None]:
    """Return the settings that a model takes from its task, and its own."""
    of_task, of_model = problem.settings_by_origin(setup)
    return {
        Tag.TASK_SETTINGS: json.dumps(of_task, separators=(",", ":")),
        Tag.SETTINGS: settings_text(of_model) or None,
        Tag.MODEL_HASH: setup.spec.fingerprint,
    }


def job_tags(job: TrainingJob) -> dict[Tag, object]:
    """Return the tags that identify the run."""
    problem = job.problem
    return {
        **remarks(job),
        Tag.TASK: problem.task.name,
        Tag.DATASET: problem.dataset_name,
        Tag.ALIASES: aliases_tag(job.audited.examples),
        Tag.OVERLAP: job.overlap or None,
        Tag.OWN_WEIGHTS: own_weights(job.setup),
        Tag.MODEL: unmarked(job.setup.name),
        **variant_tags(job.setup),
        Tag.SEED: job.seed,
        Tag.MODALITY: problem.task.modality,
        Tag.MODEL_KIND: job.setup.spec.family,
        Tag.FOLD: job.audited.fold,
        Tag.TRAIN_FRACTION: job.audited.fraction,
        Tag.PROTOCOL: job.audited.protocol,
        Tag.CONFIG: job.setup.config,
        Tag.DEFINITION: problem.definition,
        Tag.KEY: job.key,
        Tag.TUNING_TRIALS: job.setup.tuning.n_trials if job.setup.tuning else None,
        Tag.FIXES: " ".join(job.fixes) or None,
        Tag.LIBRARIES: installed_versions(job.setup.spec),
        Tag.FLOOR_ONLY: job.floor_only or None,
        Tag.CONTROL: "shuffled_labels" if problem.shuffle_labels else None,
    }


def variant_tags(setup: ModelSetup) -> dict[Tag, object]:
    """Return what a model's label is made of."""
    checkpoint, model = setup.checkpoint, setup.spec.name
    layer = setup.adaptation and setup.adaptation.layer
    return {
        Tag.BASE_MODEL: model if checkpoint or setup.name != model else None,
        Tag.ADAPTATION: setup.adaptation and setup.adaptation.name,
        Tag.LAYER: layer and layer.name,
        Tag.LAYER_DEPTH: layer and layer.depth,
        Tag.CHECKPOINT: checkpoint and checkpoint.sha256,
        Tag.FAMILY: checkpoint and checkpoint.family,
        Tag.STEP: checkpoint and checkpoint.step,
    }


def installed_versions(spec: ModelSpec) -> str:
    """Return the minor versions that a run of the model would have in this process."""
    used = spec.own.libraries if spec.own else ()
    return minor_versions(defining_libraries(spec.factory, spec.kind, used), describe_environment())


def job_params(job: TrainingJob, windows: Windows) -> dict[str, object]:
    """Return the few settings that people compare runs by."""
    trained = {"lr", "weight_decay", "batch_size", "max_epochs", "patience"}
    return {
        "split": job.problem.split_kind,
        "window_s": job.problem.window.duration,
        "sfreq": windows.sfreq,
        "n_channels": len(windows.channels),
        "n_train": len(windows.split.train),
        "n_test": len(windows.split.test),
        **{key: value for key, value in job.setup.training.items() if key in trained},
    }


def job_config(job: TrainingJob, windows: Windows, *, fast: bool) -> dict[str, Any]:
    """Return every setting in force. The split's members are in their own artifact."""
    config, is_fmri = job.problem.config(job.setup), job.problem.task.modality == "fmri"
    config["dataset"] |= {
        "channels": len(windows.channels) if is_fmri else windows.channels,
        "channel_changes": job.audited.examples.channel_changes,
        "classes": windows.classes,
    }
    config["model"]["fast_front_end_allowed"] = fast
    split = {"fold": job.audited.fold, "train_fraction": job.audited.fraction}
    return config | split | {"seed": job.seed}


def _applies_to(spec: ModelSpec, modality: str) -> str | None:
    """Other runs name only the catalogue's absent models, so a model states its own limits.

    Only runs on EMG speak of it, so that the others agree with those of releases that had none.
    """
    unspoken = {"emg"} - {modality}
    modalities = [name for name in spec.modalities if name not in unspoken]
    is_for_all_signals = {*modalities} == {*get_args(Modality)} - unspoken
    if is_for_all_signals and {*spec.objectives} == {*get_args(Objective)}:
        return None
    return " ".join([*modalities, *spec.objectives])
