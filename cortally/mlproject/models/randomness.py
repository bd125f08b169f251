"""The global random generators that a network may draw from: PyTorch's, NumPy's and Python's."""

# ruff: noqa: NPY002
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch

from cortally.mlproject.devices import backend_of, made_current


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make the block repeatable on this device, and leave the caller's random state as it was."""
    with forked(device), made_current(device), exact_convolutions():
        torch.default_generator.manual_seed(seed)
        np.random.seed(seed)
        random.seed(seed)
        backend = _generator_of(device)
        if backend:
            backend.manual_seed(seed)
        yield


@contextmanager
def forked(device: torch.device) -> Iterator[None]:
    """Undo whatever the block draws."""
    before = random_state(device)
    try:
        yield
    finally:
        set_random_state(before, device)


def exact_convolutions() -> AbstractContextManager[None]:
    """Keep cuDNN to float32, and to algorithms that give the same result each time."""
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


def random_state(device: torch.device) -> dict[str, Any]:
    """Return the state of all generators, as tensors and plain values."""
    name, keys, *rest = np.random.get_state()
    backend = _generator_of(device)
    return {
        "torch": torch.get_rng_state(),
        device.type: backend.get_rng_state(device) if backend else None,
        "numpy": (name, torch.from_numpy(np.array(keys, np.int64)), *rest),
        "python": random.getstate(),
    }


def set_random_state(state: dict[str, Any], device: torch.device) -> None:
    """Go back to what :func:`random_state` returned."""
    torch.set_rng_state(state["torch"])
    backend = _generator_of(device)
    if backend:
        backend.set_rng_state(state[device.type], device)
    name, keys, *rest = state["numpy"]
    np.random.set_state((name, keys.numpy().astype(np.uint32), *rest))
    random.setstate(state["python"])


def _generator_of(device: torch.device) -> Any:
    """Return the device's backend, if that has a generator of its own."""
    backend = backend_of(device)
    return backend if hasattr(backend, "get_rng_state") else None
