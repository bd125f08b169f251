"""The time that a sweep has left. Guesses are corrected, model by model, as runs end."""

import time
from collections import defaultdict
from collections.abc import Iterable

from cortally.mlproject.batches import Batch


class Forecast:
    """As text, it is the status of the progress bar, which another thread draws."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self.n_slots = 1
        self._waiting: dict[str, float] = defaultdict(float)
        self._running: dict[Batch, float] = {}
        self._ended: dict[str, tuple[float, float]] = {}
        for batch in batches:
            self._waiting[batch.setup.name] += batch.seconds

    def begin(self, batch: Batch) -> None:
        """Note that a batch has been handed out."""
        self._waiting[batch.setup.name] -= batch.seconds
        self._running[batch] = time.monotonic()

    def end(self, batch: Batch, *, trained: bool) -> None:
        """Note its end. Only a batch that was trained says how long others will take."""
        seconds = time.monotonic() - self._running.pop(batch)
        if trained:
            taken, guessed = self._ended.get(batch.setup.name, (0, 0))
            self._ended[batch.setup.name] = taken + seconds, guessed + batch.seconds

    def add(self, batch: Batch) -> None:
        """Note that a batch waits again."""
        self._waiting[batch.setup.name] += batch.seconds

    def seconds_left(self) -> float | None:
        """Return None until a batch has been trained."""
        if not (ended := dict(self._ended)):
            return None
        taken, guessed = map(sum, zip(*ended.values(), strict=True))
        pace = defaultdict(lambda: taken / guessed, {name: a / b for name, (a, b) in ended.items()})
        running = [
            max(batch.seconds * pace[batch.setup.name] - (time.monotonic() - start), 0)
            for batch, start in dict(self._running).items()
        ]
        waiting = sum(seconds * pace[name] for name, seconds in dict(self._waiting).items())
        return max([(waiting + sum(running)) / max(self.n_slots, 1), *running])

    def __str__(self) -> str:
        left = self.seconds_left()
        return f"{len(self._running)} running" + ("" if left is None else f", {time_left(left)}")


def time_left(seconds: float) -> str:
    """Return a phrase such as ``about 12 min left``."""
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:.0f} {unit} left"
    return f"about {seconds:.0f} s left"
