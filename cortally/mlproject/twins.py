"""A checkpoint's twin: the same model in every setting, but with random weights.

``random_weights`` and ``from_scratch`` both take their rows from here. The first trains a model's
twin in place of its own weights, and the second beside them.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.catalog import ModelSpec
from cortally.catalog.model import InitialWeights
from cortally.catalog.own.models import brings_weights, is_pretrained
from cortally.mlproject.options import Selection
from cortally.tracking.schema import FLOOR_MODELS

_MAX_SPELT = 48


def check_twins(specs: Sequence[ModelSpec], takers: Collection[str], selection: Selection) -> None:
    """Refuse twins that cannot be made. ``takers`` are the models that are given checkpoints."""
    if not (selection.from_scratch or selection.random_weights):
        return
    option = "`from_scratch=True`" if selection.from_scratch else "`random_weights=True`"
    learners = [spec for spec in specs if spec.name not in FLOOR_MODELS]
    starting = [spec for spec in learners if spec.name in takers or is_pretrained(spec)]
    if selection.from_scratch:
        starting += [spec for spec in learners if spec.loads_weights or spec.kind == "encoder"]
    loaded = [spec.name for spec in starting if brings_weights(spec)]
    if loaded:
        raise InputError(
            f"{loaded[0]} comes with its weights, so {option} cannot give it random ones. Write a "
            "model file whose 'factory' only builds the architecture, and give the weights with "
            "`checkpoints`."
        )
    # A model that learns would be mistaken for its own control. The floor has no weights at all.
    if not starting and (learners or selection.from_scratch):
        raise InputError(
            f"{option} is for pretrained models, and none of these is one. Give a network its "
            "weights with `checkpoints`, or leave the option out."
        )


def with_twins(
    spec: ModelSpec, rows: Sequence[InitialWeights], selection: Selection
) -> list[InitialWeights]:
    """Tell each checkpoint which row is its twin, and put the twins that are asked for first.

    A checkpoint is told even if its twin is not trained now, so that a later benchmark pairs them.
    """
    if brings_weights(spec):
        return list(rows)
    rows = [replace(row, twin=_twin(spec, row)) if row.checkpoint else row for row in rows]
    if not (selection.from_scratch or selection.random_weights):
        return rows
    if not rows:  # The model's own weights were not even looked for.
        return [_twin(spec, InitialWeights(spec.name))]
    twins = {row.twin.name: row.twin for row in rows if row.twin}
    return [*twins.values(), *(row for row in rows if row.checkpoint or row.name not in twins)]


def _twin(spec: ModelSpec, start: InitialWeights) -> InitialWeights:
    """A plain network is its own twin. One of another architecture than the model's says so."""
    stated = {k: v for k, v in sorted(start.arguments.items()) if k not in spec.arguments}
    if not stated:
        name = f"{spec.name}-random" if is_pretrained(spec) else spec.name
        return InitialWeights(name, is_twin=True)
    spelt = ", ".join(f"{key}={json.dumps(value)}" for key, value in stated.items())
    if len(spelt) > _MAX_SPELT:
        spelt = f"arguments {hash_json(stated)[:8]}"
    return InitialWeights(f"{spec.name}-random ({spelt})", arguments=stated, is_twin=True)
