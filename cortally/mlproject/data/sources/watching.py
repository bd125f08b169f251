"""Sees which files a library opens, and keeps it off the network.

MOABB fetches whatever it lacks as soon as it is asked to read, and has no way to ask first.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

_NETWORK = ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect")


class NetworkNeeded(BaseException):
    """The library tried to connect. It is no ``Exception``, so that nothing retries on it."""


@dataclass(eq=False)
class _Watch:
    offline: bool
    bystanders: set[int | None]
    opened: set[str] = field(default_factory=set)


_watches: list[_Watch] = []


@contextmanager
def watching(*, offline: bool) -> Iterator[set[str]]:
    """Yield the paths that this thread, and any that it starts, open during the block."""
    _install()
    others = {thread.ident for thread in threading.enumerate()} - {threading.get_ident()}
    watch = _Watch(offline, others)
    _watches.append(watch)
    try:
        yield watch.opened
    finally:
        _watches.remove(watch)


@cache
def _install() -> None:
    sys.addaudithook(_notice)


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    for watch in _watches:
        if event == "open" and not isinstance(arguments[0], int):
            watch.opened.add(os.fsdecode(arguments[0]))
        elif event in _NETWORK and watch.offline and threading.get_ident() not in watch.bystanders:
            raise NetworkNeeded
