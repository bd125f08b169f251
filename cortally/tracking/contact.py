"""What this process has learnt about a store: its clock, and whether it is worth trying now."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from cortally.base.errors import InputError
from cortally.tracking.connection import probe
from cortally.tracking.failures import StoreAwayError, explained

_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
_REST_PER_SECOND_LOST = 10
_LONGEST_REST_S = 300

_changing = threading.Lock()
_hurried: set[object] = set()


@dataclass
class Contact:
    """One store. ``took_artifacts`` holds the experiments in which a file has been stored."""

    uri: str
    took_artifacts: set[str] = field(default_factory=set)
    _clock_offset: float = 0
    _rest_until: float = -math.inf

    def now(self) -> float:
        """Return the time by the store's clock, on which all hosts agree."""
        return time.time() + self._clock_offset

    @property
    def resting(self) -> bool:
        """Whether training should not wait for another try yet, since the last was slow to fail."""
        return time.monotonic() < self._rest_until

    @contextmanager
    def attempt(self, doing: str) -> Iterator[None]:
        """Run requests if the store answers. They fail with a ``StoreError``, and soon."""
        start = time.monotonic()
        try:
            self._clock_offset = probe(self.uri) - time.time()
            with _few_retries(), explained(self.uri, doing):
                yield
        except StoreAwayError:
            lost = time.monotonic() - start
            self._rest_until = start + lost + min(_REST_PER_SECOND_LOST * lost, _LONGEST_REST_S)
            raise
        self._rest_until = -math.inf


@cache
def contact_with(uri: str) -> Contact:
    """Return the one record of this store."""
    return Contact(uri)


def seconds_setting(variable: str, default: float, *, least: float) -> float:
    """Read a duration from the environment."""
    text = os.environ.get(variable) or default
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not least <= seconds <= 1e6:
        raise InputError(f"{variable} must be {least:g} to 1000000 seconds, not {text!r}.")
    return seconds


@contextmanager
def _few_retries() -> Iterator[None]:
    """MLflow's default waits four minutes, and can only be changed for the whole process."""
    token = object()
    with _changing:
        if _hurried or _RETRIES not in os.environ:
            _hurried.add(token)
            os.environ[_RETRIES] = "2"
    try:
        yield
    finally:
        with _changing:
            if _hurried == {token}:
                os.environ.pop(_RETRIES, None)
            _hurried.discard(token)
