"""What other processes have done about a job since a sweep began."""

from contextlib import suppress

from cortally.base.notes import collect_notes
from cortally.tracking.contact import contact_with
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.heartbeat import close_dead
from cortally.tracking.pages import StoredRun
from cortally.tracking.paging import iter_runs
from cortally.tracking.schema import Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store


def state_of_key(store: Store, key: str, parent: str | None) -> tuple[StoredRun | None, bool]:
    """Return the key's run that counts, and whether one is open. A store that is away has none.

    A sweep tries each key once at a time. So an open run under its own ``parent`` has lost its
    worker, and is marked as failed.
    """
    contact = contact_with(store.uri)
    if not contact.resting:
        with suppress(StoreAwayError), contact.attempt("search"), collect_notes(quiet=True):
            statuses = set()
            for run in iter_runs(store, f"tags.`{Tag.KEY}` = '{key}'"):
                if run.status == "RUNNING" and parent and run.tags.get(Tag.PARENT) == parent:
                    statuses.add("FAILED" if close_dead(store.client, run.run_id) else "FINISHED")
                else:
                    statuses.add(run.status)
            finished = runs_by_key(store, [key]).get(key) if "FINISHED" in statuses else None
            return finished[0] if finished else None, "RUNNING" in statuses
    return None, False
