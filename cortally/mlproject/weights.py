"""The weights that each model starts from, how they are adapted, and its name with them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Problem
from cortally.catalog.model import InitialWeights
from cortally.catalog.pretrained import PRESETS, Adaptation, Weights
from cortally.mlproject.checkpoints import FoundCheckpoint, find
from cortally.mlproject.checkpoints.names import CheckpointName, naming
from cortally.mlproject.models.foundation.arguments import stated_arguments, with_bank
from cortally.mlproject.options import Selection
from cortally.mlproject.pretraining import is_pretrained
from cortally.tracking.schema import FLOOR_MODELS

OWN = "own"
_NAMED = re.compile(r"([^@=/]*)(?:@([^=:/]{0,200})(?::([0-9]{1,15}))?)?=(.+)", re.DOTALL)


def initial_weights(
    specs: Sequence[ModelSpec], choices: Selection
) -> Mapping[str, list[InitialWeights]]:
    """Return, by model name, a start for each row that the model has in the leaderboard.

    Weights are looked for when their model is first asked for, so one that applies to no task
    needs none.
    """
    by_name = {spec.name: spec for spec in specs}
    given: dict[str, list[Weights]] = {}
    for text in choices.checkpoints:
        model, weights = _parse(text, by_name)
        given.setdefault(model, []).append(weights)
    # A model that learns would be mistaken for its own control. The floor has no weights at all.
    learners = [spec for spec in specs if spec.name not in FLOOR_MODELS]
    if choices.random_weights and learners and not (given or any(map(is_pretrained, learners))):
        raise InputError(
            "--random-weights is for pretrained models, and none of these is one. Leave it out."
        )
    if choices.pretraining_datasets and not given:
        raise InputError(
            "--pretraining-datasets describes the checkpoints of -c. Add -c, or write "
            "'pretraining_datasets' in the model's file."
        )
    return _Starts(by_name, given, choices)


@dataclass(eq=False)
class _Starts(Mapping[str, list[InitialWeights]]):
    specs: dict[str, ModelSpec]
    given: dict[str, list[Weights]]
    choices: Selection
    found: dict[str, list[InitialWeights]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> list[InitialWeights]:
        if name not in self.found:
            rows = _of_model(self.specs[name], self.given.get(name, []), self.choices)
            taken = [row.name for row in rows if row.name != name and row.name in self.specs]
            if taken:
                raise InputError(f"Two models are called {taken[0]!r}. Give one another 'name'.")
            self.found[name] = rows
        return self.found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.specs)

    def __len__(self) -> int:
        return len(self.specs)


def _parse(text: str, specs: dict[str, ModelSpec]) -> tuple[str, Weights]:
    """Read ``[MODEL][@FAMILY[:STEP]]=SOURCE``. A file's name may hold ``=`` too."""
    if len(text) > 4096:
        raise InputError(f"-c takes a path or a URI; got {len(text):,} characters.")
    match = None if os.path.lexists(text) else _NAMED.fullmatch(text)
    names_model = match and (match[1] in specs or os.path.lexists(match[4]) or ":/" in match[4])
    if not match or (match[2] is None and not names_model):
        return _only_taker(specs), Weights(source=text)
    model, family, step, source = match.groups()
    if model and model not in specs:
        raise InputError(f"In -c {text}: {unknown('model', model, specs)} Add it to -m.")
    if model and specs[model].kind not in ("encoder", "network"):
        raise InputError(f"{model} is no trained network, so it cannot start from a checkpoint.")
    return model or _only_taker(specs), Weights(source=source, family=family or None, step=step)


def _only_taker(specs: dict[str, ModelSpec]) -> str:
    takers = [name for name, spec in specs.items() if is_pretrained(spec)]
    takers = takers or [name for name, spec in specs.items() if spec.kind == "network"]
    if not takers:
        raise InputError("-c needs a network to load its weights into. Name one with -m.")
    if len(takers) > 1:
        raise InputError(
            f"-c could be meant for any of {listing(takers)}. Put the model before each "
            f"checkpoint, as in -c '{takers[0]}=PATH'."
        )
    return takers[0]


def _of_model(spec: ModelSpec, given: list[Weights], choices: Selection) -> list[InitialWeights]:
    wants_own = any(weights.source == OWN for weights in given)
    rows = []
    if choices.random_weights and is_pretrained(spec):
        rows.append(InitialWeights(f"{spec.name}-random"))
    elif not given or (choices.random_weights and not is_pretrained(spec)):
        wants_own = True
    found = []
    if wants_own and spec.weights:
        own = find(spec.weights.source, choices.tracking_uri)
        if own[0].matched or spec.weights.family or spec.weights.step is not None:
            found += [(one, spec.weights) for one in own]
        else:
            rows.append(
                InitialWeights(spec.name, own[0].checkpoint, stated_arguments(spec, own[0]))
            )
    elif wants_own and is_pretrained(spec):
        raise InputError(
            f"{spec.name} is a pretrained model, and has no weights. Give them with -c, or under "
            f"'weights' in its file. If its code loads them, write 'loads_weights: true' there. "
            f"--random-weights trains it from scratch as {spec.name}-random."
        )
    elif wants_own:
        rows.append(InitialWeights(spec.name))
    stated = tuple(name for name in choices.pretraining_datasets if name != "none")
    datasets = stated if choices.pretraining_datasets else None
    found += [
        (replace(one, checkpoint=replace(one.checkpoint, datasets=datasets)), weights)
        for weights in given
        if weights.source != OWN
        for one in find(weights.source, choices.tracking_uri)
    ]
    return rows + _labelled(spec, found)


def _labelled(
    spec: ModelSpec, found: list[tuple[FoundCheckpoint, Weights]]
) -> list[InitialWeights]:
    model = spec.name
    labelled: dict[str, tuple[FoundCheckpoint, CheckpointName]] = {}
    curves: dict[str, tuple[FoundCheckpoint, CheckpointName]] = {}
    for one, weights in found:
        name = naming(one, model, weights.family, weights.step)
        label = f"{model}@{name.family}" + ("" if name.step is None else f":{name.step}")
        twin, _ = labelled.setdefault(label, (one, name))
        if twin.checkpoint.sha256 != one.checkpoint.sha256:
            raise InputError(
                f"{twin.source} and {one.source} differ, and both would be called {label}. Name "
                f"each, as in -c '@FAMILY:STEP={one.source}'."
            )
        if name.step is not None and twin is one:
            _check_one_curve(one, name, *curves.setdefault(name.family, (one, name)))
    if loose := [label for label, (one, n) in labelled.items() if one.matched and n.step is None]:
        warn(
            f"On no curve, since their names state no step: {listing(loose, limit=4)}. Name the "
            "files as in step_1000, or give each as -c '@FAMILY:STEP=PATH'."
        )
    in_order = sorted(labelled.items(), key=lambda item: (item[1][1].family, item[1][1].step or 0))
    return [
        InitialWeights(
            label,
            replace(one.checkpoint, family=f"{model}@{name.family}", step=name.step),
            stated_arguments(spec, one),
        )
        for label, (one, name) in in_order
    ]


def _check_one_curve(
    one: FoundCheckpoint, name: CheckpointName, first: FoundCheckpoint, known: CheckpointName
) -> None:
    both = f"{first.source} and {one.source} would lie on one curve, {name.family!r}, but"
    if name.in_epochs != known.in_epochs:
        raise InputError(f"{both} one counts epochs and the other steps. Give them two families.")
    if name.home and known.home and name.home != known.home:
        raise InputError(
            f"{both} they are from different folders or runs. Say which belong together, as in "
            "-c '@first=GLOB' '@second=GLOB'."
        )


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
