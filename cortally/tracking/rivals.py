"""What other processes have done about a job since a sweep began."""

from contextlib import suppress

from cortally.base.errors import collect_notes
from cortally.tracking.contact import contact_with
from cortally.tracking.failures import StoreAwayError
from cortally.tracking.pages import StoredRun
from cortally.tracking.paging import iter_runs
from cortally.tracking.schema import Tag
from cortally.tracking.search import runs_by_key
from cortally.tracking.store import Store


def state_of_key(store: Store, key: str) -> tuple[StoredRun | None, bool]:
    """Return the key's run that counts, and whether one is open. A store that is away has none."""
    contact = contact_with(store.uri)
    if not contact.resting:
        with suppress(StoreAwayError), contact.attempt("search"), collect_notes(quiet=True):
            statuses = {run.status for run in iter_runs(store, f"tags.`{Tag.KEY}` = '{key}'")}
            finished = runs_by_key(store, [key]).get(key) if "FINISHED" in statuses else None
            return finished[0] if finished else None, "RUNNING" in statuses
    return None, False
