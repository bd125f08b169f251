"""The weights that each model starts from, and its name with them."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from cortally.base.errors import InputError
from cortally.base.model_uris import marked
from cortally.base.notes import warn
from cortally.base.phrases import listing, unknown
from cortally.catalog import ModelSpec, list_models
from cortally.catalog.model import InitialWeights
from cortally.catalog.own.models import is_pretrained
from cortally.catalog.pretrained import LOGGED, Weights
from cortally.mlproject.checkpoints import FoundCheckpoint, find
from cortally.mlproject.checkpoints.names import CheckpointName, naming
from cortally.mlproject.models.foundation.arguments import stated_arguments
from cortally.mlproject.options import Selection
from cortally.mlproject.pretraining_data import check_names
from cortally.mlproject.twins import check_twins, with_twins

OWN = "own"
_NAMED = re.compile(r"([^@=/]*)(?:@([^=:/]{0,200})(?::([0-9]{1,15}))?)?=(.+)", re.DOTALL)


def initial_weights(
    specs: Sequence[ModelSpec], selection: Selection
) -> Callable[[str], list[InitialWeights]]:
    """Return a function from a model's name to the weights of each of its rows in a leaderboard.

    Weights are looked for when their model is first asked for, so one that applies to no task
    needs none.
    """
    by_name = {spec.name: spec for spec in specs}
    given: dict[str, list[Weights]] = {}
    for source in selection.checkpoints:
        model, weights = _parse(str(source), by_name)
        given.setdefault(model, []).append(weights)
    check_twins(specs, given, selection)
    check_names(selection.pretraining_datasets)
    if selection.pretraining_datasets and not (given or any(map(_has_users_weights, specs))):
        raise InputError(
            "`pretraining_datasets` describes the weights of `checkpoints`. Add "
            "`checkpoints`, or write 'pretraining_datasets' in the model's file."
        )

    @cache
    def of_model(name: str) -> list[InitialWeights]:
        if name not in by_name:  # A floor, or the default model.
            return [InitialWeights(name)]
        spec = by_name[name]
        rows = with_twins(spec, _of_model(spec, given.get(name, []), selection), selection)
        taken = [row.name for row in rows if row.name != name and row.name in by_name]
        if taken:
            raise InputError(f"Two models are called {taken[0]!r}. Give one another 'name'.")
        return rows

    return of_model


def _has_users_weights(spec: ModelSpec) -> bool:
    """Whether it is a stored model, or one whose file names weights, and not the catalogue's."""
    if spec.weights is None:
        return False
    return spec.name not in list_models() or spec.weights.source.startswith(LOGGED)


def _parse(text: str, specs: dict[str, ModelSpec]) -> tuple[str, Weights]:
    """Read ``[MODEL][@FAMILY[:STEP]]=SOURCE``. A file's name may hold ``=`` too."""
    if len(text) > 4096:
        raise InputError(f"`checkpoints` takes a path or a URI; got {len(text):,} characters.")
    match = None if os.path.lexists(text) else _NAMED.fullmatch(text)
    names_model = match and (match[1] in specs or os.path.lexists(match[4]) or ":/" in match[4])
    if not match or (match[2] is None and not names_model):
        return _only_taker(specs), Weights(source=text)
    model, family, step, source = match.groups()
    if model and model not in specs:
        fault = unknown("model", model, specs)
        raise InputError(f"In `checkpoints` {text}: {fault} Add it to `models`.")
    if model and specs[model].kind not in ("encoder", "network"):
        raise InputError(f"{model} is no trained network, so it cannot start from a checkpoint.")
    return model or _only_taker(specs), Weights(source=source, family=family or None, step=step)


def _only_taker(specs: dict[str, ModelSpec]) -> str:
    takers = [name for name, spec in specs.items() if is_pretrained(spec)]
    takers = takers or [name for name, spec in specs.items() if spec.kind == "network"]
    if not takers:
        raise InputError(
            "`checkpoints` needs a network to load its weights into. Name one with `models`."
        )
    if len(takers) > 1:
        raise InputError(
            f"`checkpoints` could be meant for any of {listing(takers)}. Put the model before each "
            f"checkpoint, as in `checkpoints={takers[0] + '=PATH'!r}`."
        )
    return takers[0]


def _of_model(spec: ModelSpec, given: list[Weights], selection: Selection) -> list[InitialWeights]:
    only_twin = selection.random_weights and not selection.from_scratch and is_pretrained(spec)
    wants_own = any(weights.source == OWN for weights in given) or not (given or only_twin)
    rows = []
    checkpoints = []
    datasets = selection.pretraining_datasets or None

    def declared(one: FoundCheckpoint) -> FoundCheckpoint:
        return replace(one, checkpoint=replace(one.checkpoint, datasets=datasets))

    if wants_own and spec.weights:
        matches = find(spec.weights.source, selection.tracking_uri, trust_code=selection.trust_code)
        if not selection.checkpoints and _has_users_weights(spec):
            matches = [declared(one) for one in matches]
        first = matches[0]
        is_named = spec.weights.family or spec.weights.step is not None
        if first.matched or is_named or first.checkpoint.version:
            checkpoints += [(one, spec.weights) for one in matches]
        else:
            rows.append(InitialWeights(spec.name, first.checkpoint, stated_arguments(spec, first)))
    elif wants_own and is_pretrained(spec):
        raise InputError(
            f"{spec.name} is a pretrained model, and has no weights. Give them with `checkpoints`, "
            "or under 'weights' in its file. If its code loads them, write 'loads_weights: true' "
            f"there. `random_weights=True` trains it from scratch as {spec.name}-random."
        )
    elif wants_own:
        rows.append(InitialWeights(spec.name))
    checkpoints += [
        (declared(one), weights)
        for weights in given
        if weights.source != OWN
        for one in find(weights.source, selection.tracking_uri, trust_code=selection.trust_code)
    ]
    return rows + _labelled(spec, checkpoints)


def _labelled(
    spec: ModelSpec, checkpoints: list[tuple[FoundCheckpoint, Weights]]
) -> list[InitialWeights]:
    model = spec.name
    labelled: dict[str, tuple[FoundCheckpoint, CheckpointName]] = {}
    curves: dict[str, tuple[FoundCheckpoint, CheckpointName]] = {}
    named = [(one, naming(one, model, given.family, given.step)) for one, given in checkpoints]
    shared = _shared_by_logged(named)
    for one, name in named:
        label = f"{model}@{name}"
        label = marked(label, one.checkpoint.sha256) if str(name) in shared else label
        twin, _ = labelled.setdefault(label, (one, name))
        if twin.checkpoint.sha256 != one.checkpoint.sha256:
            raise InputError(
                f"{twin.source} and {one.source} differ, and both would be called {label}. Name "
                f"each, as in `checkpoints={'@FAMILY:STEP=' + str(one.source)!r}`."
            )
        if name.step is not None and twin is one:
            _check_one_curve(one, name, *curves.setdefault(name.family, (one, name)))
    loose = [label for label, (one, name) in labelled.items() if one.matched and name.step is None]
    if loose:
        warn(
            f"On no curve, since their names state no step: {listing(loose, limit=4)}. Name the "
            'files as in step_1000, or give each as `checkpoints="@FAMILY:STEP=PATH"`.'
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


def _shared_by_logged(named: list[tuple[FoundCheckpoint, CheckpointName]]) -> set[str]:
    """Return the names of several logged models, as those of two nights' runs are."""
    files: dict[str, set[str]] = {}
    for one, name in named:
        if one.is_logged_alone:
            files.setdefault(str(name), set()).add(one.checkpoint.sha256)
    return {name for name, hashes in files.items() if len(hashes) > 1}


def _check_one_curve(
    one: FoundCheckpoint, name: CheckpointName, first: FoundCheckpoint, known: CheckpointName
) -> None:
    both = f"{first.source} and {one.source} would lie on one curve, {name.family!r}, but"
    if name.in_epochs != known.in_epochs:
        raise InputError(f"{both} one counts epochs and the other steps. Give them two families.")
    if name.home and known.home and name.home != known.home:
        raise InputError(
            f"{both} they are from different folders or runs. Say which belong together, as in "
            '`checkpoints=["@first=GLOB", "@second=GLOB"]`.'
        )
