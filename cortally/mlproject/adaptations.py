"""The ways in which each encoder is adapted to a task, the layers probed, and its names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Problem
from cortally.catalog.pretrained import NEURALBENCH_PRESETS, PRESETS, RIDGE_PROBE, Adaptation, Layer
from cortally.mlproject.data.audit import AuditedSplit
from cortally.mlproject.data.windows.cutting import outline
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.foundation.arguments import with_bank
from cortally.mlproject.options import Selection

_DEFAULT = Adaptation()


def check_presets(
    specs: Iterable[ModelSpec], presets: Sequence[str], layers: Sequence[str] = ()
) -> None:
    """Refuse unknown presets, presets or layers with no encoder, and layers with no probe."""
    trained = [preset.name for preset in _chosen(presets) if preset.trains != "head"]
    if (presets or layers) and not any(spec.kind == "encoder" for spec in specs):
        option, verb = ("`layers`", "probes") if layers else ("`adaptations`", "adapts")
        raise InputError(
            f"{option} {verb} a pretrained encoder, and none of the models is one. Name a "
            'foundation model, as in `models="labram"`; give your own a model file with '
            f"'kind: encoder'; or leave {option} out."
        )
    if layers and presets and trained:
        probes = [name for name, preset in PRESETS.items() if preset.trains == "head"]
        raise InputError(
            f"`layers` reads a frozen encoder, and {trained[0]} trains it. Choose `adaptations` "
            f"among {listing(probes)}, and run the others without `layers`."
        )


def presets_of(selection: Selection) -> Sequence[str]:
    """Return the names of the presets that a selection asks for."""
    return selection.adaptations or ([RIDGE_PROBE.name] if selection.layers else [])


def adapted(problem: Problem, setup: ModelSetup, presets: Sequence[str]) -> Iterator[ModelSetup]:
    """Yield the setup under each preset. A model with no encoder to adapt stays as it is."""
    chosen = _chosen(presets)
    if setup.spec.kind != "encoder" or not setup.recipe:
        yield setup
        return
    _warn_of_inputs(problem, setup)
    setup = with_bank(setup)
    in_task = problem.task.models.get(setup.spec.name)
    for preset in chosen:
        if setup.recipe and setup.recipe.max_epochs <= preset.probe_epochs:
            warn(
                f"{preset.name} trains only the head for {preset.probe_epochs} epochs, and "
                f"{problem.task.name!r} has no more. Raise 'max_epochs' under 'training'."
            )
        label = setup.name if preset == _DEFAULT else f"{setup.name}+{preset.name}"
        under_preset = replace(setup, label=label, adaptation=preset)
        yield under_preset.with_training(preset.training, in_task.training if in_task else None)


def by_layer(setup: ModelSetup, audited: AuditedSplit, words: Sequence[str]) -> list[ModelSetup]:
    """Return the setup once for each of its encoder's layers that the words mean."""
    if not (words and setup.adaptation):
        return [setup]
    from cortally.mlproject.models.frozen import encoder_layers

    layers = encoder_layers(setup, Layout.of(outline(audited, setup.preprocessing)), words)
    return [_on_layer(setup, layer, layers) for layer in layers]


def _on_layer(setup: ModelSetup, layer: Layer, together: tuple[Layer, ...]) -> ModelSetup:
    from cortally.mlproject.models.layers import with_layers

    assert setup.adaptation
    start, preset, grid_point = setup.name.rpartition(f"+{setup.adaptation.name}")
    return replace(
        setup,
        label=with_layers(start + preset, [layer.name]) + grid_point,
        adaptation=setup.adaptation.model_copy(update={"layer": layer, "together": together}),
        twin=setup.twin and _on_layer(setup.twin, layer, together),
    )


def _chosen(presets: Sequence[str]) -> list[Adaptation]:
    strange = [name for name in presets if name not in ("all", *PRESETS)]
    if strange:
        raise InputError(unknown("adaptation", strange[0], ["all", *PRESETS]))
    names = [*NEURALBENCH_PRESETS, *presets] if "all" in presets else presets
    return [PRESETS[name] for name in dict.fromkeys(names) if name != "all"] or [_DEFAULT]


def _warn_of_inputs(problem: Problem, setup: ModelSetup) -> None:
    """An encoder takes signals of any rate and scale, and is silently worse on the wrong ones."""
    name, used = setup.spec.name, setup.preprocessing
    expected = setup.spec.preprocessing or Preprocessing()
    stated = [key for key in ("sfreq", "scaler", "factor") if key in expected.model_fields_set]
    overrides = problem.task.models.get(name)
    meant = (
        overrides.preprocessing.model_fields_set if overrides and overrides.preprocessing else ()
    )
    unmeant = [key for key in stated if key not in meant]
    changed = [key for key in unmeant if getattr(used, key) != getattr(expected, key)]
    if changed:
        settings = listing(f"{key}={getattr(expected, key)}" for key in changed)
        warn(
            f"{name} expects {settings}, which the "
            f"'preprocessing' of the dataset {problem.dataset_name!r} overrides. Move that to the "
            "task's level, where a model's own settings win."
        )
    if problem.task.modality == "meg" and not used.scaler and used.factor == expected.factor != 1:
        warn(
            f"{name} multiplies by {expected.factor:g}, which suits volts and leaves MEG near "
            f"zero. Set a 'factor' or a 'scaler' under 'models: {name}: preprocessing' in the task "
            "file."
        )
