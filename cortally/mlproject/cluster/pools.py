"""Opens the kind of cluster that a command asks for."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dask
from distributed import Client

from cortally.base.errors import CortallyError, describe
from cortally.mlproject.cluster.compute import Compute
from cortally.mlproject.cluster.local import local_pool
from cortally.mlproject.cluster.pool import SCHEDULER_CONFIG, Pool
from cortally.mlproject.cluster.slots import Slot
from cortally.mlproject.cluster.slurm import slurm_pool

_CONNECT_S = 10


@contextmanager
def open_pool(compute: Compute, slots: Sequence[Slot]) -> Iterator[Pool]:
    """Yield a connected cluster. One that this started is gone afterwards."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)  # The sweep reports what happens to its runs.
    large = {"distributed.admin.large-graph-warning-threshold": "10GB"}
    try:
        with dask.config.set(SCHEDULER_CONFIG | large):
            if compute.scheduler:
                opened = _existing(compute.scheduler)
            else:
                opened = slurm_pool(compute.slurm_spec) if compute.slurm else local_pool(slots)
            with opened as pool:
                yield pool
    finally:
        logger.setLevel(level)


@contextmanager
def _existing(address: str) -> Iterator[Pool]:
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except Exception as error:  # Each protocol has its own exceptions.
        raise CortallyError(
            f"Cannot connect to the Dask scheduler at {address} ({describe(error).rstrip('.')}). "
            "Start it, or correct --scheduler. For tls://, name the certificates in Dask's "
            "configuration."
        ) from error
    try:
        yield Pool(client)
    finally:
        client.close()
