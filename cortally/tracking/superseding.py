"""Decides which runs have been replaced. It is decided anew on every reading.

A run names those that it replaces in its tag ``supersedes``. That holds while it is finished and
undeleted, so deleting it undoes it, and nobody needs to change another's result.

The older run gets the tag ``superseded_by``, which MLflow's UI can filter by. Release 0.1.0 wrote
only that one, and users give it by hand. If it names a run, it holds on the same terms.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice

from mlflow.entities import ViewType

from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.tracking.failures import explained
from cortally.tracking.paging import PAGE_SIZE, StoredRun, having, iter_runs
from cortally.tracking.schema import Kind, Tag
from cortally.tracking.sending import send_batch
from cortally.tracking.store import Store

_RUN_ID = re.compile("[0-9a-f]{32}")
_MAX_NAMED = 150  # Older servers cut a tag at 5,000 characters. The rest keep their own tag.
_IDS_PER_SEARCH = 100
_FEW = 3
_FINDING = "find the runs that replace others"
_PLACE = (
    *(Tag.MODEL, Tag.TASK, Tag.DATASET, Tag.SEED, Tag.FOLD, Tag.TRAIN_FRACTION),
    *(Tag.SUBJECT, Tag.RECORDING, Tag.PROTOCOL, Tag.CONFIG, Tag.VERSION),
)


def superseding_tag(old_ids: Iterable[str]) -> dict[Tag, str]:
    """Return the tag by which a new run replaces these, once it has finished."""
    named = " ".join(list(dict.fromkeys(old_ids))[-_MAX_NAMED:])
    return {Tag.SUPERSEDES: named} if named else {}


def supersede(store: Store, run_id: str, old_ids: Collection[str]) -> None:
    """Let one's own run replace these too, whoever made them."""
    if not old_ids:
        return
    client = store.client
    with explained(store.uri, f"replace earlier runs by the run {run_id}"):
        named = _named_by(client.get_run(run_id).data.tags)
        if not set(old_ids) <= set(named):
            tag = superseding_tag([*named, *old_ids])[Tag.SUPERSEDES]
            send_batch(client, run_id, [], {}, {str(Tag.SUPERSEDES): tag})
        for old_id in old_ids:
            send_batch(client, old_id, [], {}, {str(Tag.SUPERSEDED_BY): run_id})


def current_runs(store: Store, runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
    """Yield those of the store's ``runs`` that are not superseded, in their order."""
    runs = iter(runs)
    page = list(islice(runs, PAGE_SIZE))
    if not page:
        return
    known = _Replacements(lambda: iter_runs(store, having(store, Tag.METRIC)))
    # A sweep asks about one key before each job, and must not read every replacement each time.
    are_few = len(page) <= _FEW and all(run.run_id.isalnum() for run in page)
    with explained(store.uri, _FINDING):
        if are_few:
            _look_up_naming(store, known, [run.run_id for run in page])
        else:
            _look_up_all(store, known)
    while page:
        with explained(store.uri, _FINDING):
            _look_up_successors(store, known, page)
        yield from (run for run in page if not known.is_superseded(run))
        page = list(islice(runs, PAGE_SIZE))


def current_exported_runs(runs: Sequence[StoredRun]) -> list[StoredRun]:
    """Do the same for the runs of an export, oldest first. The deleted ones are absent from it."""
    known = _Replacements(lambda: runs)
    by_key: dict[str, list[str]] = {}
    for run in runs:
        known.add(run)
        if Tag.KEY in run.tags and Tag.METRIC in run.tags:
            earlier = by_key.setdefault(run.tags[Tag.KEY], [])
            if Tag.SUPERSEDES in run.tags:  # An absent run may be its only link to these.
                known.link(earlier, run.run_id)
            earlier.append(run.run_id)
    current = [run for run in runs if not known.is_superseded(run)]
    marked = [run.run_id for run in current if Tag.SUPERSEDED_BY in run.tags]
    if marked:
        warn(
            f"Counted {counted(len(marked), 'run')} whose replacement is not in the export, as if "
            f"that had been deleted: {listing(marked, limit=3)}. Otherwise export it too."
        )
    return current


class _Replacements:
    """What is known of the runs that replace others. ``every_run`` is read only if one has gone."""

    def __init__(self, every_run: Callable[[], Iterable[StoredRun]]) -> None:
        self.in_force: dict[str, bool] = {}
        self.absent: set[str] = set()
        self._successors: dict[str, set[str]] = {}
        self._latest = cache(lambda: _latest_in_each_place(every_run()))

    def add(self, run: StoredRun, *, deleted: bool = False) -> None:
        # A study that is extended runs again, and its former best settings stay outdated.
        is_study = run.tags.get(Tag.KIND) == Kind.STUDY
        is_done = run.status == "FINISHED" and (
            Tag.METRIC in run.tags or Tag.SUPERSEDES not in run.tags
        )
        self.in_force[run.run_id] = not deleted and (is_study or is_done)
        self.link(_named_by(run.tags), run.run_id)
        if successor := run.tags.get(Tag.SUPERSEDED_BY):
            self.link([run.run_id], successor)

    def link(self, old_ids: Iterable[str], successor: str) -> None:
        for old_id in old_ids:
            self._successors.setdefault(old_id, set()).add(successor)

    def unknown_successors(self, runs: Iterable[StoredRun]) -> list[str]:
        """Return the IDs that must still be looked up, before these runs can be judged."""
        every = {run_id for run in runs for run_id in self._descendants(run)}
        unknown = (run_id for run_id in every - self.absent if run_id not in self.in_force)
        return sorted(filter(_RUN_ID.fullmatch, unknown))

    def is_superseded(self, run: StoredRun) -> bool:
        descendants = self._descendants(run)
        if any(self.in_force.get(run_id) for run_id in descendants):
            return True
        gone = descendants - self.in_force.keys()
        if not gone:
            return False
        if Tag.KEY not in run.tags or not all(map(_RUN_ID.fullmatch, gone)):
            return True  # Somebody gave the tag by hand.
        # 'mlflow gc' has removed the replacement, or a copy of the store has given it another ID.
        return self._latest().get(_place(run), run.start_time) > run.start_time

    def _descendants(self, run: StoredRun) -> set[str]:
        """If the second of three is deleted, the third still replaces the first."""
        todo = [*self._successors.get(run.run_id, ())]
        if Tag.SUPERSEDED_BY in run.tags:
            todo.append(run.tags[Tag.SUPERSEDED_BY])
        descendants: set[str] = set()
        while todo:
            run_id = todo.pop()
            if run_id not in descendants:
                descendants.add(run_id)
                todo.extend(self._successors.get(run_id, ()))
        return descendants


def _look_up_all(store: Store, known: _Replacements) -> None:
    replacing = having(store, Tag.SUPERSEDES)
    for run in iter_runs(store, replacing):
        known.add(run)
    if known.in_force:  # A deleted run matters only as a link to one that is not.
        for run, _ in _search(store, replacing, ViewType.DELETED_ONLY):
            known.add(run, deleted=True)


def _look_up_naming(store: Store, known: _Replacements, run_ids: list[str]) -> None:
    while run_ids:
        for run, deleted in _search(store, f"tags.`{Tag.SUPERSEDES}` LIKE '%{run_ids.pop()}%'"):
            if deleted and run.run_id not in known.in_force:
                run_ids.append(run.run_id)
            known.add(run, deleted=deleted)


def _look_up_successors(store: Store, known: _Replacements, runs: Sequence[StoredRun]) -> None:
    while unknown := known.unknown_successors(runs):
        for start in range(0, len(unknown), _IDS_PER_SEARCH):
            listed = ", ".join(map(repr, unknown[start : start + _IDS_PER_SEARCH]))
            for run, deleted in _search(store, f"attributes.run_id IN ({listed})"):
                known.add(run, deleted=deleted)
        known.absent.update(run_id for run_id in unknown if run_id not in known.in_force)


def _search(
    store: Store, filter: str, view: int = ViewType.ALL
) -> Iterator[tuple[StoredRun, bool]]:
    """Yield each run, and whether it is deleted. ``iter_runs`` cannot see those."""
    token = None
    texts: dict[str, str] = {}
    while True:
        page = store.client.search_runs(
            [store.experiment_id], filter, view, max_results=PAGE_SIZE, page_token=token
        )
        for run in page:
            yield StoredRun.of(run, texts), run.info.lifecycle_stage != "active"
        token = page.token
        if not token:
            return


def _named_by(tags: Mapping[str, str]) -> list[str]:
    return tags.get(Tag.SUPERSEDES, "").replace(",", " ").split()


def _place(run: StoredRun) -> tuple[str | None, ...]:
    return tuple(map(run.tags.get, _PLACE))


def _latest_in_each_place(runs: Iterable[StoredRun]) -> dict[tuple[str | None, ...], int]:
    latest: dict[tuple[str | None, ...], int] = {}
    for run in runs:
        if run.status == "FINISHED" and Tag.METRIC in run.tags:
            latest[_place(run)] = max(run.start_time, latest.get(_place(run), run.start_time))
    return latest
