"""What the store knows of the data that some weights were trained on.

It belongs to their SHA-256, so it is sought in all experiments. A command that learns something
new adds a run with its statements, and changes no other. So nobody needs the right to write to a
colleague's run, and two commands at once lose nothing.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile

from mlflow.entities import Run, ViewType
from pydantic import BaseModel, TypeAdapter, ValidationError

from cortally.base.errors import InputError, NoRunsError
from cortally.base.notes import warn
from cortally.catalog.aliases import (
    Aliases,
    aliases_of_name,
    catalogue_aliases,
    dataset_trace,
    is_called,
    sampled,
    traces,
)
from cortally.tracking.artifacts import read_record
from cortally.tracking.connection import connect, resolve_uri
from cortally.tracking.dataset_inputs import Datasets, joined, trained_inputs
from cortally.tracking.failures import explained
from cortally.tracking.paging import PAGE_SIZE, having
from cortally.tracking.schema import PARAM_PREFIX, Artifact, Kind, Tag, statements_tag
from cortally.tracking.search import members_filter
from cortally.tracking.store import Store
from cortally.tracking.writer import open_run

_TAG_LENGTH = 5000  # Every MLflow store takes this much.
_IDS_PER_SEARCH = 100
_MAX_LOOKUPS = 20
_READING = "read what was seen in pretraining"
_FEW_WEIGHTS = 3  # The runs of more are read by one search, with those of all other weights.


class Statement(BaseModel):
    """What one command added about some weights.

    Attributes
    ----------
    saw : mapping
        The traces of each dataset, by its name or pattern. A trace may stand in for a name.
    sources : list of str
        The runs that made the weights. Their inputs are read anew each time.
    replaces : list of str
        The names in a model's file that do not hold for these weights.
    withdraws, overrules : list of str
        After 'none', the runs whose statements no longer count, and the names that no longer
        count in a source's inputs or as marks on runs. No clock decides what came before it.
    """

    weights: list[str] = []
    saw: dict[str, list[str]] = {}
    sources: list[str] = []
    replaces: list[str] = []
    withdraws: list[str] = []
    overrules: list[str] = []


_STATEMENTS = TypeAdapter(list[Statement])


@dataclass
class Pretraining:
    """All that is known of one file of weights.

    Attributes
    ----------
    stated, logged : mapping
        The datasets of the statements that count, and those of the sources' inputs.
    trained : mapping
        Those on which a cortally run trained them. Nobody can overrule that.
    implied : mapping
        Those of the weights that such a run started from, and those of marks that 0.1.0 stored.
    statements : set of str
        The runs that ``stated`` is from.
    """

    stated: Datasets = field(default_factory=dict)
    logged: Datasets = field(default_factory=dict)
    trained: Datasets = field(default_factory=dict)
    implied: Datasets = field(default_factory=dict)
    statements: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    overruled: set[str] = field(default_factory=set)

    @property
    def datasets(self) -> Datasets:
        """Everything that they saw."""
        return joined(self.stated, self.logged, self.trained, self.implied)


def without(datasets: Datasets, names: Collection[str]) -> Datasets:
    """Leave out the datasets of some names."""
    return {name: known_by for name, known_by in datasets.items() if name not in names}


def matching(datasets: Datasets, aliases: Aliases) -> list[str]:
    """Return the names of those that are the dataset with these aliases, or share its people."""
    return [
        name
        for name, known_by in datasets.items()
        if is_called(name, aliases) or not known_by.isdisjoint(aliases)
    ]


def aliases_of_run(tags: Mapping[str, str]) -> Aliases:
    """Return those of a run's dataset. Of a run of 0.1.0, only the name is known."""
    name = tags.get(Tag.DATASET) or tags.get(Tag.TASK, "")
    return aliases_of_name(name, tags.get(Tag.COHORT)).union(tags.get(Tag.ALIASES, "").split())


def log_statements(store: Store, statements: Sequence[Statement], description: str) -> None:
    """Add a run that holds them. It is made by one request, so it is never seen in part."""
    text = json.dumps([statement.model_dump(exclude_defaults=True) for statement in statements])
    starts = enumerate(range(0, len(text), _TAG_LENGTH))
    tags = {statements_tag(part): text[start : start + _TAG_LENGTH] for part, start in starts}
    tags[Tag.DESCRIPTION] = description[:_TAG_LENGTH]
    with open_run(store, "pretraining data", Kind.PRETRAINING, tags):
        pass


def store_to_read(tracking_uri: str | None) -> Store | None:
    """Return the store if it exists, even if the experiment that a command names does not yet."""
    uri = resolve_uri(tracking_uri)
    try:
        return Store(uri, connect(uri, create=False), "Default", "0")
    except NoRunsError:
        return None


class PretrainingReader:
    """Reads for one command. Without a store, it knows only the catalogue."""

    def __init__(self, store: Store | None) -> None:
        self._store = store
        self._sources: dict[str, Run | None] = {}
        self._by_name: dict[str, list[Aliases]] = {}

    def read(self, sources: Mapping[str, Collection[str]]) -> dict[str, Pretraining]:
        """Return what is known of some weights, given with any runs that are known to be theirs."""
        return self._read(sources, frozenset())

    def makers(self, weights: Collection[str]) -> Iterator[tuple[str, str]]:
        """Yield those of some weights that a run of cortally's logged, each with that run's ID."""
        if self._store and weights:
            trained = f"tags.`{Tag.KIND}` = '{Kind.TRAIN}'"
            for run in self._naming(Tag.TRAINED_WEIGHTS, weights, trained, ViewType.ALL):
                yield run.data.tags[Tag.TRAINED_WEIGHTS], run.info.run_id

    def with_traces(self, datasets: Datasets, at_hand: Collection[Aliases]) -> Datasets:
        """Add the traces of what each name stands for. One that is left without any is unknown.

        It is sought among the datasets at hand, then in the catalogue, then among the store's runs.
        """
        found: Datasets = {}
        for name, known_by in datasets.items():
            if name in known_by:  # It is a trace itself.
                found[name] = known_by
                continue
            named = [aliases for aliases in at_hand if is_called(name, aliases)]
            if not (named or known_by):
                named = [aliases for aliases in catalogue_aliases() if is_called(name, aliases)]
                named = named or self._of_runs(name)
            found[name] = sampled(known_by.union(*map(traces, named)))
        return found

    def _read(
        self, sources: Mapping[str, Collection[str]], descendants: frozenset[str]
    ) -> dict[str, Pretraining]:
        known = {weights: self._stated(weights) for weights in sources}
        made_by = {weights: known[weights].sources.union(sources[weights]) for weights in sources}
        self._fetch(set[str]().union(*made_by.values()))
        runs = {
            weights: [run for run in map(self._sources.get, sorted(run_ids)) if run]
            for weights, run_ids in made_by.items()
        }
        starts = {_start(run) for made in runs.values() for run in made} - descendants - {""}
        earlier = self._read(dict.fromkeys(starts, ()), descendants | starts) if starts else {}
        former_marks = self._former_marks(sources)
        for weights, one in known.items():
            parents = [earlier[_start(run)] for run in runs[weights] if _start(run) in earlier]
            inherited = without(joined(*(parent.datasets for parent in parents)), one.overruled)
            for parent in parents:
                one.replaced |= parent.replaced
                one.overruled |= parent.overruled
            inputs = (trained_inputs(run) for run in runs[weights] if Tag.KEY not in run.data.tags)
            one.logged = without(joined(*inputs), one.overruled)
            one.trained = joined(*map(self._trained_on, runs[weights]))
            one.implied = joined(inherited, without(former_marks.get(weights, {}), one.overruled))
        return known

    def _stated(self, weights: str) -> Pretraining:
        statements, known = self._statements.get(weights, []), Pretraining()
        withdrawn = {run_id for _, statement in statements for run_id in statement.withdraws}
        for run_id, statement in statements:
            known.sources.update(statement.sources)
            known.replaced.update(statement.replaces)
            known.overruled.update(statement.overrules)
            if statement.saw and run_id not in withdrawn:
                known.stated = joined(known.stated, statement.saw)
                known.statements.add(run_id)
        return known

    @cached_property
    def _statements(self) -> dict[str, list[tuple[str, Statement]]]:
        """Deleted ones count too, so that clearing out an experiment erases no mark."""
        by_weights: dict[str, list[tuple[str, Statement]]] = {}
        for run in self._search(f"tags.`{Tag.KIND}` = '{Kind.PRETRAINING}'", ViewType.ALL):
            tags = run.data.tags
            parts = takewhile(tags.__contains__, map(statements_tag, count()))
            try:
                statements = _STATEMENTS.validate_json("".join(tags[part] for part in parts))
            except ValidationError:
                warn(
                    f"The run {run.info.run_id} said what some weights were pretrained on, and its "
                    "tags are damaged. Declare that again with `pretraining_datasets`."
                )
                continue
            for statement in statements:
                for weights in statement.weights:
                    by_weights.setdefault(weights, []).append((run.info.run_id, statement))
        return by_weights

    def _fetch(self, run_ids: set[str]) -> None:
        """A run that is gone, or hidden from this login, has left its datasets in a statement."""
        wanted = sorted(filter(str.isalnum, run_ids - self._sources.keys()))
        self._sources |= dict.fromkeys(wanted)
        for some in _chunks(wanted):
            runs = self._search(str(members_filter(some)), ViewType.ALL)
            self._sources |= {run.info.run_id: run for run in runs}

    def _trained_on(self, run: Run) -> Datasets:
        tags = run.data.tags
        if self._store and run.data.params.get(f"{PARAM_PREFIX}split") == "cross_dataset":
            with suppress(InputError):  # Its files were deleted.
                config = read_record(self._store, run.info.run_id, Artifact.CONFIG)
                return dict.fromkeys(config["dataset"]["train_on"], frozenset())
        return {tags[Tag.DATASET]: traces(aliases_of_run(tags))} if Tag.DATASET in tags else {}

    def _former_marks(self, weights: Collection[str]) -> dict[str, Datasets]:
        """Release 0.1.0 kept a mark only on the run. Later runs have statements, and aliases."""
        if not (self._store and weights):
            return {}
        marked = f"tags.`{Tag.OVERLAP}` = 'true'"
        if self._having(Tag.ALIASES).endswith("IS NOT NULL"):  # An older server lacks this test.
            marked += f" AND tags.`{Tag.ALIASES}` IS NULL"
        marks: dict[str, Datasets] = {}
        for run in self._naming(Tag.CHECKPOINT, weights, marked, ViewType.ACTIVE_ONLY):
            tags = run.data.tags
            if Tag.ALIASES not in tags:
                trace = dataset_trace(tags.get(Tag.DATASET) or tags.get(Tag.TASK, ""))
                marks.setdefault(tags[Tag.CHECKPOINT], {})[trace] = frozenset([trace])
        return marks

    def _naming(self, tag: Tag, weights: Collection[str], filter: str, view: int) -> list[Run]:
        """Return the runs that match the filter, and have one of these weights as that tag."""
        if len(weights) <= _FEW_WEIGHTS and all(map(str.isalnum, weights)):
            clauses = [f"tags.`{tag}` = '{one}'" for one in weights]
        else:
            clauses = [self._having(tag)]
        runs = (run for one in clauses for run in self._search(f"{filter} AND {one}", view))
        return [run for run in runs if run.data.tags.get(tag) in weights]

    def _having(self, tag: Tag) -> str:
        assert self._store
        with explained(self._store.uri, _READING):
            return having(self._store, tag)

    def _of_runs(self, name: str) -> list[Aliases]:
        """Return the aliases in the newest run on a dataset of exactly this name."""
        can_ask = len(self._by_name) < _MAX_LOOKUPS and not set(name) & set("*'\"`\\")
        if name not in self._by_name and can_ask:
            on_it = f"tags.`{Tag.KIND}` = '{Kind.TRAIN}' AND tags.`{Tag.DATASET}` = '{name}'"
            runs = self._search(on_it, ViewType.ALL, newest=True)
            self._by_name[name] = [aliases_of_run(run.data.tags) for run in runs]
        return self._by_name.get(name, [])

    @cached_property
    def _experiments(self) -> list[str]:
        assert self._store
        search = self._store.client.search_experiments
        page = search(ViewType.ALL)
        experiments = [*page]
        while page.token:
            page = search(ViewType.ALL, page_token=page.token)
            experiments += page
        return [experiment.experiment_id for experiment in experiments]

    def _search(self, filter: str, view: int, *, newest: bool = False) -> Iterator[Run]:
        if self._store is None:
            return
        size, order = (1, "DESC") if newest else (PAGE_SIZE, "ASC")
        with explained(self._store.uri, _READING):
            for experiments in _chunks(self._experiments):
                token = None
                while True:
                    page = self._store.client.search_runs(
                        experiments, filter, view, size, [f"attributes.start_time {order}"], token
                    )
                    yield from page
                    token = page.token
                    if newest or not token:
                        break


def _start(run: Run) -> str:
    """Return the weights that a run of cortally's started from, if any."""
    return weights_of_run(run.data.tags) or ""


def weights_of_run(tags: Mapping[str, str]) -> str | None:
    """Return what statements call the weights that a run started from."""
    return tags.get(Tag.CHECKPOINT) or tags.get(Tag.OWN_WEIGHTS)


def _chunks(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + _IDS_PER_SEARCH] for start in range(0, len(ids), _IDS_PER_SEARCH))
