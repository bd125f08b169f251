"""Where a benchmark's scores were read."""

from dataclasses import dataclass, field

from cortally.scores.subjects import Jackknife


@dataclass(frozen=True)
class Origin:
    """The store and query of scores that came from runs. ``run_url`` lacks only the run's ID.

    ``file`` is the path of the table that was read, which no report may replace or hold.

    ``subjects`` keeps what has been read from those runs' predictions, by a hash of their IDs: a
    dataset's jackknife values, or why it has none. A replay needs nothing else of the store.
    """

    tracking_uri: str | None = None
    experiment: str | None = None
    filter: str | None = None
    run_url: str | None = None
    subjects: dict[str, Jackknife | str] = field(default_factory=dict, repr=False)
    file: str | None = None
