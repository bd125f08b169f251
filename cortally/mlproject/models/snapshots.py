"""The state of a training between two epochs, and the file from which another process goes on.

The file is always one whole epoch's. No lock is needed: processes that share a key train alike, and
each replaces the file in one step.
"""

import copy
import inspect
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from cortally.base.atomic import replacing
from cortally.base.errors import describe
from cortally.base.hashing import hash_file, hash_json
from cortally.base.notes import warn
from cortally.base.shortages import raise_if_shortage
from cortally.base.version import VERSION
from cortally.catalog import ModelSetup
from cortally.metrics.selection import FairChoice
from cortally.mlproject.models.randomness import random_state, set_random_state

_FORMAT = 3
_FILE = "state.pt"
# Saving may take this long, and beyond that this share of the time spent training.
_FREE_SECONDS, _SHARE = 0.25, 0.1
# Less work than this is not worth waiting for the disk.
_SECONDS_WORTH_A_SYNC = 10


@dataclass
class TrainingState:
    """A training between two epochs. The order of batches follows from the epoch's number.

    ``frozen`` names the parameters that are still as they were built, and so are never copied.
    ``curve`` has each finished epoch's loss and validation scores, and ``choice`` the predictions
    that are kept of the epochs.
    """

    module: nn.Module
    optimizer: torch.optim.Optimizer
    schedule: torch.optim.lr_scheduler.LRScheduler
    device: torch.device
    frozen: set[str]
    choice: FairChoice
    curve: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    best_epoch: int = 0
    best: dict[str, Any] = field(default_factory=dict)

    def begin_epoch(self) -> None:
        """Let the network choose what it trains now, as it may train less in its first epochs."""
        if hook := getattr(self.module, "begin_epoch", None):
            hook(len(self.curve))
        for name, weights in self.module.named_parameters(remove_duplicate=False):
            if weights.requires_grad and name in self.frozen:
                self.frozen.remove(name)
                self.best[name] = weights.detach().clone()

    def keep_as_best(self) -> None:
        """Remember the weights of the epoch that has just finished."""
        self.best_epoch, self.best = len(self.curve) - 1, copy.deepcopy(self._weights())

    def use_best(self) -> None:
        """Put the best epoch's weights into the module."""
        self._load(self.best)

    def state(self) -> dict[str, Any]:
        """Return it as tensors and plain values."""
        is_best = self.best_epoch == len(self.curve) - 1
        return {
            "weights": self._weights(),
            "best": None if is_best else self.best,
            "best_epoch": self.best_epoch,
            "frozen": sorted(self.frozen),
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "random": random_state(self.device),
            "curve": self.curve,
            "choice": {
                name: torch.from_numpy(value) if isinstance(value, np.ndarray) else value
                for name, value in self.choice.state().items()
            },
        }

    def fits(self, state: dict[str, Any]) -> bool:
        """Whether a state is one of a network with these names and shapes."""
        weights = {k: v for k, v in self.module.state_dict().items() if k not in state["frozen"]}
        return _shapes(weights) == _shapes(state["weights"])

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from what :meth:`state` returned."""
        self._load(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        set_random_state(state["random"], self.device)
        self.best, self.best_epoch = state["best"] or state["weights"], state["best_epoch"]
        self.frozen, self.curve = set(state["frozen"]), state["curve"]
        self.choice.restore(state["choice"])

    def _weights(self) -> dict[str, Any]:
        return {k: v for k, v in self.module.state_dict().items() if k not in self.frozen}

    def _load(self, weights: dict[str, Any]) -> None:
        whole = self.module.state_dict()
        whole.update(weights)
        self.module.load_state_dict(whole)


def conditions(
    setup: ModelSetup, module: nn.Module, device: torch.device, precision: str
) -> dict[str, Any]:
    """Return what two halves of one training must share. A run's key holds little of it."""
    files = set()
    for kind in {base for part in module.modules() for base in type(part).__mro__}:
        if not kind.__module__.startswith("torch."):
            with suppress(TypeError, OSError):  # Built in, or typed at a prompt.
                files.add(Path(inspect.getfile(kind)))
    return {
        "version of cortally": [VERSION, _FORMAT],
        "configuration": hash_json(setup.identity()),
        "version of PyTorch": str(torch.__version__),
        "kind of device": device.type,
        "precision": precision,
        "version of the network's code": sorted(hash_file(f) for f in files if f.is_file()),
    }


@dataclass
class Snapshots:
    """One run's folder. ``seconds`` is the time that saving has taken."""

    folder: Path
    conditions: dict[str, Any]
    seconds: float = 0

    def __post_init__(self) -> None:
        self._opened = self._last_saved = time.perf_counter()
        self._warned = False

    def read(self) -> dict[str, Any] | None:
        """Return the saved state, unless there is none that this process can go on from."""
        try:
            with (self.folder / _FILE).open("rb") as file:
                # PyTorch writes checksums, but does not check them.
                if zipfile.ZipFile(file).testzip():
                    raise zipfile.BadZipFile
                file.seek(0)
                saved = torch.load(file, map_location="cpu", weights_only=True)
            changed = [k for k, v in self.conditions.items() if saved["conditions"].get(k) != v]
            state = saved["state"]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception as error:  # Damage shows as many kinds.
            raise_if_shortage(error, "resume an interrupted run")
            self.refuse("is damaged")
            return None
        if changed:
            self.refuse(f"was made with another {changed[0]}")
            return None
        return state

    def refuse(self, reason: str) -> None:
        """Drop the saved state, and say why."""
        warn(f"The snapshot of an interrupted run {reason}, so its training starts again.")
        with suppress(OSError):
            (self.folder / _FILE).unlink()

    def save(self, state: Callable[[], dict[str, Any]]) -> None:
        """Replace the saved state, unless saving has had its share of the time."""
        start = time.perf_counter()
        if self.seconds > _FREE_SECONDS + _SHARE * (start - self._opened - self.seconds):
            return
        is_worth_a_sync = start - self._last_saved > _SECONDS_WORTH_A_SYNC
        try:
            with replacing(self.folder / _FILE, durable=is_worth_a_sync) as file:
                torch.save({"conditions": self.conditions, "state": state()}, file)
        except FileNotFoundError:
            pass  # Another process has finished this key, and removed the folder.
        except (OSError, RuntimeError) as error:  # PyTorch reports a full disk as the second.
            if not self._warned:
                warn(
                    f"Cannot save a snapshot in {self.folder}, so this run may not resume if it is "
                    f"killed. Free some space, or set CORTALLY_CACHE. {describe(error)}"
                )
            self._warned = True
        self._last_saved = time.perf_counter()
        self.seconds += self._last_saved - start


def _shapes(weights: dict[str, Any]) -> dict[str, Any]:
    return {name: getattr(value, "shape", None) for name, value in weights.items()}
