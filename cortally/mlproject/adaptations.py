"""The adaptations of a foundation model that a command asks for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Problem
from cortally.catalog.pretrained import PRESETS, Adaptation
from cortally.mlproject.models.foundation.arguments import with_bank

_DEFAULT = Adaptation()


def check_presets(specs: Iterable[ModelSpec], presets: Sequence[str]) -> None:
    """Refuse unknown presets, and presets with no model to adapt."""
    _chosen(presets)
    if presets and not any(spec.kind == "encoder" for spec in specs):
        raise InputError(
            "-w adapts a pretrained encoder, and none of the models is one. Name a foundation "
            "model, as in '-m labram'; give your own a model file with 'kind: encoder'; or leave "
            "-w out."
        )


def adapted(problem: Problem, setup: ModelSetup, presets: Sequence[str]) -> Iterator[ModelSetup]:
    """Yield the setup under each preset. A model with no encoder to adapt stays as it is."""
    chosen = _chosen(presets)
    if setup.spec.kind != "encoder" or not setup.recipe:
        yield setup
        return
    _warn_of_inputs(problem, setup)
    recipe, setup = setup.recipe, with_bank(setup)
    own = problem.task.models.get(setup.spec.name)
    for preset in chosen:
        if recipe.max_epochs <= preset.probe_epochs:
            warn(
                f"{preset.name} trains only the head for {preset.probe_epochs} epochs, and "
                f"{problem.task.name!r} has no more. Raise 'max_epochs' under 'training'."
            )
        yield replace(
            setup,
            label=setup.name if preset == _DEFAULT else f"{setup.name}+{preset.name}",
            recipe=recipe.overlaid(preset.training, own.training if own else None),
            adaptation=preset,
        )


def _chosen(presets: Sequence[str]) -> list[Adaptation]:
    if strange := [name for name in presets if name not in ("all", *PRESETS)]:
        raise InputError(unknown("adaptation", strange[0], ["all", *PRESETS]))
    names = PRESETS if "all" in presets else dict.fromkeys(presets)
    return [PRESETS[name] for name in names] or [_DEFAULT]


def _warn_of_inputs(problem: Problem, setup: ModelSetup) -> None:
    """An encoder takes signals of any rate and scale, and is silently worse on the wrong ones."""
    name, used = setup.spec.name, setup.preprocessing
    own = setup.spec.preprocessing or Preprocessing()
    stated = [key for key in ("sfreq", "scaler", "factor") if key in own.model_fields_set]
    overrides = problem.task.models.get(name)
    meant = (
        overrides.preprocessing.model_fields_set if overrides and overrides.preprocessing else ()
    )
    if changed := [k for k in stated if k not in meant and getattr(used, k) != getattr(own, k)]:
        warn(
            f"{name} expects {listing(f'{key}={getattr(own, key)}' for key in changed)}, which the "
            f"'preprocessing' of the dataset {problem.dataset_name!r} overrides. Move that to the "
            "task's level, where a model's own settings win."
        )
    if problem.task.modality == "meg" and not used.scaler and used.factor == own.factor != 1:
        warn(
            f"{name} multiplies by {own.factor:g}, which suits volts and leaves MEG near zero. Set "
            f"a 'factor' or a 'scaler' under 'models: {name}: preprocessing' in the task file."
        )
