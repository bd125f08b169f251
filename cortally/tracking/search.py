"""Finds the runs that count: complete, FINISHED, not deleted and not superseded."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import counted
from cortally.tracking.connection import health_of
from cortally.tracking.failures import StoreAwayError, explained
from cortally.tracking.heartbeat import close_dead
from cortally.tracking.mlflow_private import bulk_history
from cortally.tracking.paging import StoredRun, as_number, having, iter_runs, read_page
from cortally.tracking.schema import SCORED_KINDS, Kind, Tag, check_schema
from cortally.tracking.store import Store
from cortally.tracking.superseding import current_runs

_COMPLETE = f"tags.`{Tag.METRIC}` LIKE '%'"
_MAX_LISTED_IDS = 100
_MAX_LOOKUPS = 100
_RUNS_PER_HISTORY = 200
_THREADS = 8
_RUNS_PER_LOOKUP = 10  # A request costs about as much as reading this many runs.


def search_runs(
    store: Store, filter: str | None = None, *, tagged: bool = True
) -> Iterator[StoredRun]:
    """Yield each run that counts once, oldest first. ``filter`` is in MLflow's syntax.

    With ``tagged`` off, runs without cortally's tags count too.
    """
    runs = iter_runs(store, having(store, Tag.METRIC) if tagged else None, filter)
    return _counting(store, runs)


def runs_by_key(store: Store, keys: Collection[str]) -> dict[str, list[StoredRun]]:
    """Return the runs of each key that has any, oldest first."""
    wanted = set(keys)
    runs = (run for run in _candidates(store, wanted) if run.tags.get(Tag.KEY) in wanted)
    by_key: dict[str, list[StoredRun]] = {}
    for run in _counting(store, runs):
        by_key.setdefault(run.tags[Tag.KEY], []).append(run)
    return by_key


def state_of_key(store: Store, key: str, parent: str | None) -> tuple[StoredRun | None, bool]:
    """Return the key's run that counts, and whether one is open. A store that is away has none.

    This shows what other processes have done about a job since a sweep began.
    A sweep tries each key once at a time. So an open run under its own ``parent`` has lost its
    worker, and is marked as failed.
    """
    health = health_of(store.uri)
    if not health.resting:
        with suppress(StoreAwayError), health.attempt("search"), collect_notes(quiet=True):
            statuses = set()
            for run in iter_runs(store, f"tags.`{Tag.KEY}` = '{key}'"):
                if run.status == "RUNNING" and parent and run.tags.get(Tag.PARENT) == parent:
                    statuses.add("FAILED" if close_dead(store.client, run.run_id) else "FINISHED")
                else:
                    statuses.add(run.status)
            finished = runs_by_key(store, [key]).get(key) if "FINISHED" in statuses else None
            return finished[0] if finished else None, "RUNNING" in statuses
    return None, False


def failed_runs(store: Store) -> list[dict[str, str]]:
    """Return the tags of the training runs that failed."""
    wanted = f"tags.`{Tag.KIND}` = '{Kind.TRAIN}' AND attributes.status = 'FAILED'"
    return [run.tags for run in iter_runs(store, wanted) if run.status == "FAILED"]


def unfinished_runs(store: Store, filter: str | None = None) -> Iterator[StoredRun]:
    """Yield the runs that would count, had they finished. An import trains nothing."""
    marked = iter_runs(store, "attributes.status != 'FINISHED'", filter)
    runs = (run for run in marked if run.status != "FINISHED")  # See StoredRun.
    kinds = (Kind.TRAIN, Kind.SCORE)
    return current_runs(store, (run for run in runs if run.tags.get(Tag.KIND, Kind.TRAIN) in kinds))


def may_count(run: StoredRun) -> bool:
    """Say whether a run is of a kind that is ranked."""
    check_schema(run.run_id, run.tags)
    return run.tags.get(Tag.KIND, Kind.TRAIN) in SCORED_KINDS


def logged_values(store: Store, run_ids: Sequence[str], key: str) -> dict[str, list[float]]:
    """Return every value that each run logged under a key, in the order of logging."""
    points: dict[str, list[Any]] = {}
    bulk = bulk_history(store.client)
    with explained(store.uri, f"read the history of {key}"):
        if bulk:
            for start in range(0, len(run_ids), _RUNS_PER_HISTORY):
                some = run_ids[start : start + _RUNS_PER_HISTORY]
                for point in bulk(some, key, None):
                    points.setdefault(point.run_id, []).append(point)
        else:
            with ThreadPoolExecutor(_THREADS) as pool:
                each = pool.map(lambda run: store.client.get_metric_history(run, key), run_ids)
                points = dict(zip(run_ids, each, strict=True))
    return {
        run_id: [as_number(p.value) for p in sorted(logged, key=lambda p: (p.timestamp, p.step))]
        for run_id, logged in points.items()
    }


def members_filter(run_ids: Collection[str]) -> str | None:
    """Return a search filter for exactly these runs, if it is short enough to paste."""
    if not 0 < len(run_ids) <= _MAX_LISTED_IDS or not all(map(str.isalnum, run_ids)):
        return None
    return f"attributes.run_id IN ({', '.join(map(repr, run_ids))})"


def complete_filter(filter: str | None) -> str:
    """Return a search filter for all complete, finished runs that ``filter`` admits."""
    finished = f"{_COMPLETE} AND attributes.status = 'FINISHED'"
    return f"{finished} AND {filter}" if filter else finished


def _candidates(store: Store, keys: set[str]) -> Iterable[StoredRun]:
    """Filters have no OR, so either all keyed runs are read, or each key is asked for.

    The second is kept for a few keys in a far larger experiment.
    """
    keyed = having(store, Tag.METRIC, Tag.KEY)
    if len(keys) > _MAX_LOOKUPS or not all(map(str.isalnum, keys)):
        return iter_runs(store, keyed)
    if len(keys) > 1:
        page = read_page(store, keyed, _RUNS_PER_LOOKUP * len(keys))
        if not page.more:
            return page.runs
    each = (iter_runs(store, keyed, f"tags.`{Tag.KEY}` = '{key}'") for key in keys)
    return sorted((run for runs in each for run in runs), key=lambda r: (r.start_time, r.run_id))


def _counting(store: Store, runs: Iterable[StoredRun]) -> Iterator[StoredRun]:
    n_unfinished = 0
    for run in current_runs(store, filter(may_count, runs)):
        if run.status == "FINISHED":
            yield run
        else:
            n_unfinished += 1
    if n_unfinished:
        warn(f"Left out {counted(n_unfinished, 'run')} that failed or did not finish.")
