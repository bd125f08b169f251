"""Whether a model saw a dataset in pretraining, by its file, the command and the store.

What a command learns is added to the store. Only 'none' takes anything back.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.base.terminal import say
from cortally.catalog import ModelSetup, Problem
from cortally.catalog.aliases import (
    Aliases,
    aliases_of,
    dataset_trace,
    folded,
    is_dataset_trace,
    model_trace,
    sampled,
)
from cortally.catalog.own.models import is_pretrained
from cortally.mlproject.data.examples import Examples
from cortally.tracking.dataset_inputs import Datasets, joined
from cortally.tracking.pretraining import (
    Pretraining,
    PretrainingReader,
    Statement,
    log_statements,
    matching,
    store_to_read,
    without,
)
from cortally.tracking.store import Store

_NONE = "none"
_N_TAGGED_RECORDINGS = 16


class Planned(NamedTuple):
    """A model on a problem, with the problem's examples if its recordings have been read."""

    setup: ModelSetup
    problem: Problem
    examples: Examples | None = None


def own_weights(setup: ModelSetup) -> str | None:
    """Return a hash that stands in for the SHA-256 of weights that a model's own code loads."""
    spec = setup.spec
    if setup.checkpoint or is_pretrained(spec):
        return None
    has_any = spec.loads_weights or spec.pretraining_datasets
    return hash_json([spec.code or spec.factory, spec.arguments]) if has_any else None


def aliases_tag(examples: Examples) -> str:
    """Return what a run says of its dataset, so that it can be marked later."""
    return " ".join(sorted(sampled(_with_recordings(examples), _N_TAGGED_RECORDINGS)))


def find_overlap(
    planned: Sequence[Planned], store: Store | None, *, write: bool
) -> list[bool | None]:
    """Return whether each model saw its dataset: False after 'none', and None if nothing says so.

    With ``write``, whatever the store does not know yet is added to it.
    """
    aliases = [_aliases(one) for one in planned]
    rows: dict[str, _Weights] = {}
    for one, known_as in zip(planned, aliases, strict=True):
        if key := _weights(one.setup):
            rows.setdefault(key, _Weights()).add(one, known_as)
    reader = PretrainingReader(store)
    for key, run_id in reader.makers(rows.keys()):
        rows[key].sources.add(run_id)
    known = reader.read({key: weights.sources for key, weights in rows.items()})
    tasks = {id(one.problem.task): one.problem.task for one in planned}.values()
    at_hand = {*aliases, *(aliases_of(*item) for task in tasks for item in task.datasets.items())}
    updates = {key: rows[key].update(known[key], reader, at_hand) for key in rows}
    _warn_of_strange_names(updates.values())
    if write and store:
        _store(updates, store)

    def verdict(one: Planned, known_as: Aliases) -> bool | None:
        key, spec = _weights(one.setup), one.setup.spec
        if not key:
            is_listed = spec.name in one.problem.dataset.pretraining_overlap
            return (is_listed and not is_pretrained(spec)) or None
        if matching(updates[key].saw, known_as):
            return True
        return False if dataset_trace(one.problem.dataset_name) in updates[key].overruled else None

    return [verdict(*pair) for pair in zip(planned, aliases, strict=True)]


def saw_in_pretraining(planned: Sequence[Planned], tracking_uri: str | None) -> list[bool]:
    """Return whether each model saw its dataset, and write nothing."""
    store = store_to_read(tracking_uri) if any(_weights(one.setup) for one in planned) else None
    return [bool(overlap) for overlap in find_overlap(planned, store, write=False)]


def _weights(setup: ModelSetup) -> str | None:
    return setup.checkpoint.sha256 if setup.checkpoint else own_weights(setup)


def _aliases(one: Planned) -> Aliases:
    if one.examples is None:
        return aliases_of(one.problem.dataset_name, one.problem.dataset)
    return _with_recordings(one.examples)


@lru_cache(maxsize=1)  # A sweep asks for each of its models and seeds.
def _with_recordings(examples: Examples) -> Aliases:
    """Those under ``train_on`` are left out, since only having seen the test flatters a score."""
    spec = examples.spec
    members = (one for one in examples.recordings if one.spec.dataset_name == spec.dataset_name)
    return aliases_of(spec.dataset_name, spec.dataset, (m.recording.content for m in members))


class _Update(NamedTuple):
    """What some weights saw after this command, and what it changed."""

    name: str
    saw: Datasets
    overruled: set[str]
    news: Statement
    strange: list[str]
    kept: list[str]
    withdrawn: list[str]
    certain: list[str]


@dataclass
class _Weights:
    """What a command says of one file of weights, under all of its names.

    ``declared`` is said of the weights themselves. ``assumed`` is said of their model, whose
    pretraining a checkpoint is taken to continue, and ``replaced`` is that where it is declared.
    ``logged`` is in the metadata of their logged model, and counts as its run's inputs do.
    """

    name: str = ""
    declared: dict[str, None] = field(default_factory=dict)
    logged: Datasets = field(default_factory=dict)
    assumed: Datasets = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    datasets: dict[Aliases, str] = field(default_factory=dict)
    is_users: bool = False
    starts_over: bool = False

    def add(self, one: Planned, aliases: Aliases) -> None:
        spec, checkpoint = one.setup.spec, one.setup.checkpoint
        self.name = self.name or one.setup.name.partition("+")[0]
        self.datasets[aliases] = one.problem.dataset_name
        if checkpoint:
            self.sources.update(filter(None, (checkpoint.source_run, checkpoint.stated_run)))
            self.logged |= dict.fromkeys(_names(checkpoint.stated_datasets), frozenset())
        is_own = not (checkpoint and checkpoint.family)
        self.is_users |= spec.family == "foundation" and not is_own
        declared = checkpoint.datasets if checkpoint else None
        if declared is None and is_own and _NONE in map(folded, spec.pretraining_datasets):
            declared = spec.pretraining_datasets
        model = model_trace(spec.name)
        of_model = joined(dict.fromkeys(_names(spec.pretraining_datasets), ()), {model: [model]})
        if declared is None:
            self.assumed |= of_model
        else:
            self.declared |= dict.fromkeys(_names(declared))
            self.replaced |= of_model.keys()
            self.starts_over |= _NONE in map(folded, declared)

    def update(
        self, known: Pretraining, reader: PretrainingReader, at_hand: Collection[Aliases]
    ) -> _Update:
        """Join this with what the store knows."""
        known = replace(known, logged=joined(known.logged, without(self.logged, known.overruled)))
        before, news = known, Statement()
        if self.starts_over:
            known, news = self._withdrawn(known)
        assumed = without(self.assumed, known.replaced | self.replaced)
        said = joined(dict.fromkeys(self.declared, ()), assumed, known.logged, known.trained)
        direct = reader.with_traces(joined(known.stated, said), at_hand)
        saw = joined(direct, reader.with_traces(known.implied, at_hand))
        tested = [(a, dataset_trace(name)) for a, name in self.datasets.items()]
        # A run of 0.1.0 does not say what else its dataset is called, so the statement names it.
        marks = [{name: [trace]} for aliases, trace in tested for name in matching(direct, aliases)]
        for name, known_by in joined(direct, *marks).items():
            is_idle = known_by == {name} and not self.is_users  # A model that no dataset lists.
            unstored = known_by - known.stated.get(name, frozenset())
            if not is_idle and (unstored or name not in known.stated):
                news.saw[name] = sorted(unstored)
        news.sources = sorted(self.sources - known.sources)
        news.replaces = sorted(self.replaced - known.replaced)
        typed = {*self.declared, *assumed, *known.logged.keys() - known.stated.keys()}
        return _Update(
            name=self.name,
            saw=saw,
            overruled=known.overruled,
            news=news,
            strange=[name for name in direct if name in typed and not direct[name]],
            kept=_shown(without(saw, self.declared)) if self.declared else [],
            withdrawn=_shown(without(before.datasets, saw)),
            certain=list(known.trained) if self.starts_over else [],
        )

    def _withdrawn(self, known: Pretraining) -> tuple[Pretraining, Statement]:
        """Return what is left after 'none'. Said again, it changes nothing."""
        gone = without(known.datasets, {*self.declared, *known.trained})
        marked = {dataset_trace(name) for name in self.datasets.values()}
        marked |= {one for known_by in gone.values() for one in known_by if is_dataset_trace(one)}
        must_restate = not gone.keys().isdisjoint(known.stated)
        news = Statement(
            withdraws=sorted(known.statements) if must_restate else [],
            overrules=sorted((marked | gone.keys()) - known.overruled),
        )
        self.replaced |= gone.keys()
        left = Pretraining(
            stated={} if must_restate else known.stated,
            trained=known.trained,
            sources=known.sources,
            replaced=known.replaced,
            overruled=known.overruled | {*news.overrules},
        )
        return left, news


def _names(listed: Iterable[str]) -> list[str]:
    return [name for name in listed if folded(name) != _NONE]


def _shown(datasets: Datasets) -> list[str]:
    """Name the datasets for a user. A model's trace is shown by the datasets that it has marked."""
    names = [name for name, known_by in datasets.items() if name not in known_by]
    traced = (one for name in datasets.keys() - set(names) for one in datasets[name])
    return sorted({*names, *(one.partition(":")[2] for one in traced if is_dataset_trace(one))})


def _grouped(updates: Iterable[_Update], part: str) -> list[tuple[str, str]]:
    """Return the weights that share each value of a part, and that value, both in words."""
    names: dict[tuple[str, ...], list[str]] = {}
    for update in updates:
        if getattr(update, part):
            names.setdefault(tuple(getattr(update, part)), []).append(update.name)
    return [(listing(who, limit=3), listing(map(repr, what))) for what, who in names.items()]


def _warn_of_strange_names(updates: Iterable[_Update]) -> None:
    for weights, names in _grouped(updates, "strange"):
        warn(
            f"Among the pretraining datasets of {weights}, no known dataset is called {names}, so "
            "no overlap is flagged for that. See 'cortally list datasets'."
        )


def _store(updates: dict[str, _Update], store: Store) -> None:
    statements: dict[str, Statement] = {}
    lines = []
    for key, update in updates.items():
        if update.news != Statement():
            statements.setdefault(update.news.model_dump_json(), update.news).weights.append(key)
            lines.append(f"- `{key[:12]}`: `` {listing(_shown(update.saw)) or _NONE} ``")
    if statements:
        heading = "What these weights were trained on, by the start of their SHA-256:\n"
        log_statements(store, list(statements.values()), "\n".join([heading, *lines]))
    for weights, names in _grouped(updates.values(), "kept"):
        say(
            f"The store knows that {weights} also saw {names}. To withdraw that, begin "
            "`pretraining_datasets` with 'none'."
        )
    for weights, names in _grouped(updates.values(), "withdrawn"):
        warn(f"'none' withdraws, for all who use this store, that {weights} saw {names}.")
    for weights, names in _grouped(updates.values(), "certain"):
        warn(f"A run trained {weights} on {names}, so that mark stays in spite of 'none'.")
