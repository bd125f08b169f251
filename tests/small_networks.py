"""Networks that train in a moment, and go wrong on request."""

import os
import random
import signal

import numpy as np
import torch
from torch import nn


class Small(nn.Module):
    """Has running statistics, draws from every generator, and is killed at ``KILL_AT_EPOCH``."""

    def __init__(self, n_chans, n_times, n_outputs, width=8, thaw=0):
        super().__init__()
        self.body = nn.Sequential(nn.Conv1d(n_chans, width, 9), nn.BatchNorm1d(width), nn.ELU())
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, n_outputs))
        self.thaw, self.begun, self.seen = thaw, [], set()
        self.body.requires_grad_(not thaw)

    def begin_epoch(self, epoch):
        if os.environ.get("KILL_AT_EPOCH") == str(epoch):
            os.kill(os.getpid(), signal.SIGKILL)
        self.begun.append(epoch)
        self.body.requires_grad_(epoch >= self.thaw)

    def forward(self, x):
        if self.training:
            x = x * (1 + 0.1 * random.random() + 0.1 * np.random.rand())  # noqa: NPY002
        outputs = self.head(self.body(x).mean(dim=2))
        self.seen.add((self.training, outputs.dtype))
        return outputs


class Faulty(Small):
    """Goes wrong in its training step ``at``, and counts the steps that follow."""

    steps = 0

    def __init__(self, n_chans, n_times, n_outputs, fault=None, at=0):
        super().__init__(n_chans, n_times, n_outputs)
        self.fault, self.at, Faulty.steps = fault, at, 0
        if fault == "first weights":
            nn.init.constant_(self.head[1].bias, torch.nan)

    def forward(self, x):
        outputs = super().forward(x)
        if self.fault == "precision":
            return outputs + 0 * float(outputs.detach().cpu().numpy().sum())
        if not self.training:
            return outputs
        Faulty.steps += 1
        if Faulty.steps - 1 != self.at:
            return outputs
        if self.fault == "gradients":
            return outputs + (0 * outputs).abs().sqrt()
        return outputs * {"outputs": torch.inf, "loss": 1e30}.get(self.fault, 1)


class Forgetful(Small):
    """Keeps what it has learnt outside its state."""

    def forward(self, x):
        return super().forward(x) * (1 + len(self.begun))
