"""Where a benchmark's scores were read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """The store and query of scores that came from runs. ``run_url`` lacks only the run's ID."""

    tracking_uri: str | None = None
    experiment: str | None = None
    filter: str | None = None
    run_url: str | None = None
