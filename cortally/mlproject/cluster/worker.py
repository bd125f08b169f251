"""The functions that Dask calls. The scheduler imports them too, so their imports come late."""

import ctypes
import os
import socket
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from distributed import get_worker, secede

from cortally.base.errors import CortallyError, InputError
from cortally.base.folders import cache_folder
from cortally.base.version import VERSION

# A run seeds the process's random generators, so two at once would change each other's results.
_one_run = threading.Lock()
_changing = threading.Lock()
_threads: dict[str, int] = {}
_stopped: set[str] = set()
_pieces: dict[str, bytes | None] = {}
_PIECE_WAIT_S = 1800


def work(packed: bytes, sweep: str, version: str, folder: str) -> tuple[bytes, str] | None:
    """Do a shipment's work as its command would.

    Return its receipt and this worker's address, or None if it was stopped.
    """
    if version != VERSION:
        raise InputError(
            f"The worker on {socket.gethostname()} has cortally {VERSION}, and this command "
            f"{version}. Install the same on all machines."
        )
    from cortally.mlproject.cluster.shipping import fulfil
    from cortally.mlproject.memory import keep_freed_memory

    with _one_run, suppress(KeyboardInterrupt), _stoppable(sweep):
        if not get_worker().memory_manager.memory_limit:  # Dask would count it, and pause for good.
            keep_freed_memory()
        with suppress(OSError):
            os.chdir(folder)
        return fulfil(packed, _own_cache(), partial(_ask, sweep)), get_worker().address
    return None


def stop(sweep: str) -> None:
    """Interrupt the sweep's run on this worker as Ctrl-C would, and start no other of it."""
    with _changing:
        _stopped.add(sweep)
        thread = _threads.pop(sweep, None)
        if thread:
            _raise_in(thread, KeyboardInterrupt)


def deliver(uri: str, experiment: str, keys: Collection[str]) -> None:
    """Wait until the store holds the results that this worker kept while it was away.

    Meanwhile the worker trains on, and an adaptive cluster does not retire it.
    """
    from cortally.tracking.outbox.recovery import await_delivery
    from cortally.tracking.store import open_store

    secede()
    await_delivery(open_store(experiment, uri, only_to_write=True).client, uri, keys)


def take_piece(request: str, piece: bytes) -> None:
    """Pass the command's answer to the run that asked for it."""
    if request in _pieces:
        _pieces[request] = piece


@cache
def _own_cache() -> Path:
    """The one that this worker was started with, before a run named its command's."""
    return cache_folder().absolute()


def _ask(sweep: str, path: Path, offset: int) -> bytes:
    """Return a piece of a file on the command's machine, which is empty at the file's end."""
    request, deadline = uuid.uuid4().hex, time.monotonic() + _PIECE_WAIT_S
    _pieces[request] = None
    try:
        get_worker().log_event(sweep, [get_worker().address, request, str(path), offset])
        while (piece := _pieces[request]) is None:
            if time.monotonic() > deadline:
                raise CortallyError(
                    f"The worker on {socket.gethostname()} waited in vain for {path}. Repeat the "
                    "command, or set CORTALLY_CACHE to a folder that all machines share."
                )
            time.sleep(0.01)
        return piece
    finally:
        del _pieces[request]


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
