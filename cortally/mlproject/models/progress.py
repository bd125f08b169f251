"""All that changes while a network is trained, so that another process can go on with it."""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import nn

from cortally.metrics.selection import FairChoice
from cortally.mlproject.models.randomness import random_state, set_random_state


@dataclass
class Progress:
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
        own = {k: v for k, v in self.module.state_dict().items() if k not in state["frozen"]}
        return _shapes(own) == _shapes(state["weights"])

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


def _shapes(weights: dict[str, Any]) -> dict[str, Any]:
    return {name: getattr(value, "shape", None) for name, value in weights.items()}
