"""The functions that Dask calls. The scheduler imports them too, so their imports come late."""

import ctypes
import os
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from cortally.base.errors import InputError
from cortally.base.version import VERSION

# A run seeds the process's random generators, so two at once would change each other's results.
_one_run = threading.Lock()
_changing = threading.Lock()
_threads: dict[str, int] = {}
_stopped: set[str] = set()


def work(packed: bytes, sweep: str, version: str, cache: str, folder: str) -> bytes | None:
    """Train a shipment as its command would. Return its receipt, or None if it was stopped."""
    if version != VERSION:
        raise InputError(
            f"The worker on {socket.gethostname()} has cortally {VERSION}, and this command "
            f"{version}. Install the same on all machines."
        )
    from cortally.mlproject.cluster.shipping import fulfil
    from cortally.mlproject.memory import keep_freed_memory

    with _one_run, suppress(KeyboardInterrupt), _stoppable(sweep):
        keep_freed_memory()
        os.environ["CORTALLY_CACHE"] = cache
        with suppress(OSError):
            os.chdir(folder)
        return fulfil(packed)
    return None


def stop(sweep: str) -> None:
    """Interrupt the sweep's run on this worker as Ctrl-C would, and start no other of it."""
    with _changing:
        _stopped.add(sweep)
        if thread := _threads.pop(sweep, None):
            _raise_in(thread, KeyboardInterrupt)


def deliver(uri: str, experiment: str, keys: Collection[str]) -> None:
    """Wait until the store holds the results that this worker kept while it was away."""
    from cortally.tracking.recovery import await_delivery
    from cortally.tracking.store import open_store

    await_delivery(open_store(experiment, uri, only_to_write=True).client, uri, keys)


@contextmanager
def _stoppable(sweep: str) -> Iterator[None]:
    with _changing:
        if sweep in _stopped:
            raise KeyboardInterrupt
        _threads[sweep] = threading.get_ident()
    try:
        yield
    finally:
        with _changing:
            _threads.pop(sweep, None)


def _raise_in(thread: int, error: type[BaseException]) -> None:
    """Signals reach only the main thread, and Dask runs tasks in another."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))
