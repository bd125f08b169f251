"""Where a command reads and writes."""

from dataclasses import dataclass

from cortally.tracking.launched import open_launched
from cortally.tracking.store import Store, open_store


@dataclass(frozen=True)
class Destination:
    """A store and experiment. Under ``mlflow run``, ``launched`` is the run that it opened."""

    experiment: str | None = None
    tracking_uri: str | None = None
    launched: str | None = None

    def open(self, *, create: bool = False) -> Store:
        """Connect, and with ``create`` make the store and experiment if they do not exist."""
        if self.launched:
            store = open_launched(self.launched, self.tracking_uri)
            if self.experiment in (None, store.experiment):
                return store
        return open_store(self.experiment, self.tracking_uri, create=create)
