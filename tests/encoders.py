"""Foundation models made small, and checkpoints of them with simulated weights."""

import dataclasses
import json

import numpy as np
import torch
from torch import nn

from cortally.base.hashing import hash_file
from cortally.catalog import ModelSetup, Recipe, read_model
from cortally.catalog.pretrained import PRESETS, Checkpoint
from cortally.mlproject.models.fit import Layout

SMALL = {
    "bendr": {"depth": 1, "encoder_h": 16, "contextualizer_hidden": 16},
    "biot": {"depth": 1, "embed_dim": 32},
    "labram": {"depth": 1, "mlp_ratio": 0.25},
    "cbramod": {"depth": 1, "dim_feedforward": 16},
    "luna": {"depth": 1, "num_queries": 2, "embed_dim": 16},
    "reve": {"depth": 1, "embed_dim": 32, "heads": 2, "head_dim": 8},
}
CHANNELS = ("C3", "P3", "FZ", "C4", "F3")
# Simulated: these are not the positions of REVE's own bank. It lacks F3, and knows X1.
BANK = {
    "C3": [-0.06, 0.0, 0.06],
    "P3": [-0.05, -0.07, 0.05],
    "Fz": [0.0, 0.06, 0.07],
    "C4": [0.06, 0.0, 0.06],
    "X1": [0.0, 0.0, 0.1],
}


def setup_of(model, preset="finetune_mean", path=None, arguments=None, **recipe):
    """A small model of the catalogue, or the model of a spec, with the checkpoint at ``path``."""
    spec = read_model(model) if isinstance(model, str) else model
    return ModelSetup(
        spec,
        spec.arguments | SMALL.get(spec.name, {}) | (arguments or {}),
        spec.preprocessing or read_model("biot").preprocessing,
        Recipe(**{"lr": 1e-2, "max_epochs": 1, "batch_size": 8} | recipe),
        checkpoint=path and Checkpoint(hash_file(path), lambda: path, path.name),
        adaptation=PRESETS[preset] if spec.kind == "encoder" else None,
    )


def layout_of(channels=CHANNELS, n_times=400, n_outputs=3, positions=None):
    positions = np.full((len(channels), 3), np.nan) if positions is None else positions
    return Layout(tuple(channels), positions, n_times, 200.0, n_outputs, "multiclass")


def noise(layout, n_windows=3):
    shape = (n_windows, len(layout.channels), layout.n_times)
    return torch.randn(shape, generator=torch.Generator().manual_seed(1))


def named(windows, channels=CHANNELS):
    return dataclasses.replace(windows, channels=channels, sfreq=200.0)


def write_bank(folder, bank=BANK):
    (folder / "reve_positions.json").write_text(json.dumps(bank))
    return str(folder)


def stock(name):
    """braindecode's own model, small but otherwise as published, with all its weights moved."""
    from braindecode import models

    own = dict(SMALL[name])
    depth = own.pop("depth")
    made = {
        "bendr": lambda: models.BENDR(
            n_chans=20, n_outputs=2, final_layer=False, transformer_layers=depth, **own
        ),
        "biot": lambda: models.BIOT(
            n_chans=18, n_times=1000, n_outputs=2, return_feature=True, num_layers=depth, **own
        ),
        "labram": lambda: models.Labram(
            n_times=3000, n_chans=2, n_outputs=0, num_layers=depth, **own
        ),
        "cbramod": lambda: models.CBraMod(return_encoder_output=True, n_layer=depth, **own),
        "luna": lambda: models.LUNA(n_outputs=1, depth=depth, **own),
        "reve": lambda: models.REVE(n_chans=4, n_times=400, n_outputs=2, depth=depth, **own),
    }[name]()
    with torch.no_grad():
        for parameter in made.parameters():
            parameter.add_(0.02 * torch.randn_like(parameter))
    return made.eval()


class Patches(nn.Module):
    """An encoder that knows nothing of cortally. It counts the windows that it is given."""

    n_seen = 0

    def __init__(self, n_chans, dropout=0.1):
        super().__init__()
        self.norm = nn.BatchNorm1d(n_chans)
        self.embed = nn.Linear(8 * n_chans, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 16, dropout, batch_first=True)

    def forward(self, x):
        Patches.n_seen += len(x)
        return self.layer(self.embed(self.norm(x).unfold(2, 8, 8).transpose(1, 2).flatten(2)))
