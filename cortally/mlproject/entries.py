"""The models of a sweep, each with the weights of its rows.

A model that is named by its ``models:/`` URI becomes a spec and a checkpoint. Its versions share
their model's name, though each may have an architecture and settings of its own.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self

from cortally.base.model_uris import marked
from cortally.catalog import ModelSpec, Problem
from cortally.catalog.lookup import define_model, is_stored
from cortally.catalog.model import InitialWeights
from cortally.catalog.own.models import is_pretrained
from cortally.mlproject.options import Selection
from cortally.mlproject.weights import initial_weights


@dataclass(frozen=True, eq=False)
class Entry:
    """A model, and a function that finds the weights of each of its rows."""

    spec: ModelSpec
    weights: Callable[[], list[InitialWeights]]

    @classmethod
    def plain(cls, spec: ModelSpec) -> Self:
        """Return the entry of a floor or of the default model, which starts from no weights."""
        return cls(spec, lambda: [InitialWeights(spec.name)])


def entries_of(
    specs: Sequence[ModelSpec], selection: Selection, problems: Sequence[Problem]
) -> list[Entry]:
    """Return the entries of the selection's URIs, and then those of its other models, ``specs``.

    The selection's ``checkpoints`` are for the latter.
    """
    uris = [define_model(model) for model in selection.models if is_stored(model)]
    if not uris:
        return _entries(specs, selection)
    from cortally.mlproject.stored_models import read_stored

    stored = [read_stored(uri, selection, problems)[0] for uri in uris]
    fingerprints = {(spec.name, spec.fingerprint) for spec in (*stored, *specs)}
    entries = []
    for spec in stored:
        has_namesake = sum(name == spec.name for name, _ in fingerprints) > 1
        entries.append(Entry(spec, cache(partial(_of_stored, spec, selection, has_namesake))))
    entries = [Entry(one.spec, cache(partial(_told_apart, one, tuple(entries)))) for one in entries]
    if not selection.checkpoints:
        selection = selection.replace(pretraining_datasets=())
        if not any(is_pretrained(s) or s.loads_weights or s.kind == "encoder" for s in specs):
            selection = selection.replace(from_scratch=False, random_weights=False)
    return entries + _entries(specs, selection)


def _entries(specs: Sequence[ModelSpec], selection: Selection) -> list[Entry]:
    weights_of = initial_weights(specs, selection)
    return [Entry(spec, partial(weights_of, spec.name)) for spec in specs]


def _told_apart(entry: Entry, every: Sequence[Entry]) -> list[InitialWeights]:
    """The models that two runs of one name logged at one step have one name too."""
    rows = (row for other in every if other.spec.name == entry.spec.name for row in other.weights())
    files = {(row.name, row.checkpoint.sha256) for row in rows if row.checkpoint}
    n_files = Counter(name for name, _ in files)
    return [
        replace(row, name=marked(row.name, row.checkpoint.sha256))
        if row.checkpoint and n_files[row.name] > 1
        else row
        for row in entry.weights()
    ]


def _of_stored(spec: ModelSpec, selection: Selection, has_namesake: bool) -> list[InitialWeights]:
    assert spec.weights
    if selection.random_weights and not selection.from_scratch:
        alone = selection.replace(checkpoints=(), pretraining_datasets=())
    elif selection.checkpoints:
        alone = selection.replace(checkpoints=[spec.weights.source], pretraining_datasets=())
    else:
        alone = selection.replace(checkpoints=[spec.weights.source])
    rows = initial_weights([spec], alone)(spec.name)
    if not (has_namesake and any(row.is_twin for row in rows)):
        return rows

    def apart(twin: InitialWeights) -> InitialWeights:
        return replace(twin, name=f"{twin.name} ({spec.fingerprint[:8]})")

    return [
        apart(row) if row.is_twin else replace(row, twin=row.twin and apart(row.twin))
        for row in rows
    ]
