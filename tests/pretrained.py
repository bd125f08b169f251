"""A simulated task, and an encoder whose weights can hold its true features.

Each class evokes a known burst in a known dipole, so the best filters can be written down.
"""

from pathlib import Path

import mne
import numpy as np
import torch
import yaml
from torch import nn

from cortally.mlproject.data.sources.simulated import _head

N_CHANNELS, N_TIMES, N_CLASSES, WIDTH = 8, 120, 2, 4
PROBE = "linear_probe_mean"


class Filters(nn.Module):
    """An encoder that gives one token: the outputs of a few spatio-temporal filters."""

    def __init__(self, n_chans=N_CHANNELS, n_times=N_TIMES):
        super().__init__()
        self.filters = nn.Linear(n_chans * n_times, WIDTH, bias=False)

    def forward(self, x):
        return self.filters(x.flatten(1))[:, None]


def encoder(truth=1.0, seed=0):
    """Return an encoder whose filters are random at a ``truth`` of 0, and the true ones at 1.

    Encoders of one ``truth`` and other seeds have other weights, and are about equally good.
    """
    times = np.arange(N_TIMES) / N_TIMES - 0.4
    burst = np.exp(-0.5 * (times / 0.12) ** 2) * np.cos(2 * np.pi * 10 * times)
    with mne.use_log_level("error"):
        patterns = _head()[1].T[np.arange(WIDTH) % N_CLASSES]
    true = torch.tensor(np.array([np.outer(pattern, burst).ravel() for pattern in patterns]))
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        made = Filters()
        drawn = made.filters.weight
        true *= drawn.norm() / true.norm()
        drawn.copy_(truth * true + (1 - truth**2) ** 0.5 * drawn)
    return made


def write_checkpoint(path, truth=1.0, seed=0):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    torch.save(encoder(truth, seed).state_dict(), path)
    return path


def write_model(path="filters.yaml"):
    Path(path).write_text("name: filters\nkind: encoder\nfactory: tests.pretrained:Filters\n")
    return path


def write_task(path="bursts.yaml", datasets=("one",), n_subjects=15, n_trials=40, seed=0, **more):
    """A third of the people each train, validate and test. A probe would have a tiny 'lr'."""
    source = {"kind": "simulated", "n_subjects": n_subjects, "n_trials": n_trials, "snr": 0.25}
    task = {
        "window": {"duration": 1},
        "split": {"kind": "cross_subject", "test": 0.33, "val": 0.33},
        "preprocessing": {"notch": None, "highpass": None, "lowpass": None},
        "training": {"batch_size": 32, "max_epochs": 5},
        "models": {"filters": {"training": {"lr": 0.1}}},
        "datasets": {
            name: {"source": source | {"seed": seed + number}, "labels": {"events": [0, 1]}}
            for number, name in enumerate(datasets)
        },
    }
    Path(path).write_text(yaml.safe_dump(task | more))
    return path
