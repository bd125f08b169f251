"""Checkpoints in the layouts of the foundation models' authors, and real EEG to compare on.

``models/authors/layouts.json`` has the names and shapes that each authors' pretraining saves,
for a small configuration. ``outputs.npz`` has what their own classes and input scaling gave for
``windows``, with the weights of ``seeded``. The commits are in docs/foundation-models.md.
"""

import argparse
import collections
import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np
import torch
from safetensors.torch import save_file

from cortally.catalog import read_model
from cortally.mlproject.data.channels import canonical, old_names, place
from cortally.mlproject.models.building import build_network
from tests.encoders import layout_of, setup_of

FOLDER = Path(__file__).parent / "models/authors"
ARGUMENTS = {
    "bendr": {"depth": 2, "encoder_h": 16, "contextualizer_hidden": 16},
    "biot": {"depth": 2, "embed_dim": 256},
    "labram": {"depth": 2, "mlp_ratio": 0.25},
    "cbramod": {"depth": 2, "dim_feedforward": 16},
    "luna": {"depth": 2, "num_queries": 2, "embed_dim": 16},
    "reve": {"depth": 2, "embed_dim": 32, "heads": 2, "head_dim": 8},
}
TEN_TWENTY = "FP1 FP2 F7 F3 FZ F4 F8 T7 C3 CZ C4 T8 P7 P3 PZ P4 P8 O1 O2"
PAIRS = "FP1-F7 F7-T7 T7-P7 P7-O1 FP2-F8 F8-T8 T8-P8 P8-O2 FP1-F3 F3-C3 C3-P3 P3-O1 FP2-F4 F4-C4"
PAIRS += " C4-P4 P4-O2"


class Case(NamedTuple):
    """``channels`` are in the order of the tokens. ``offset`` is in volts."""

    model: str
    channels: str
    n_times: int = 400
    offset: float = 0


CASES = {
    "bendr": Case("bendr", TEN_TWENTY),
    "bendr-few-channels": Case("bendr", "FZ C3 C4 PZ"),
    "bendr-offset": Case("bendr", TEN_TWENTY, offset=1e-4),
    "biot": Case("biot", f"{PAIRS} C3-A2 C4-A1"),
    "biot-supervised": Case("biot", PAIRS),
    "labram": Case("labram", "FP1 F8 T7 CZ P4 O2"),
    "labram-old-names": Case("labram", "FP1 T3 CZ T4 T5 T6"),
    "labram-16-seconds": Case("labram", "CZ", 3200),
    "cbramod": Case("cbramod", "FP1 F8 T7 CZ P4 O2"),
    "luna": Case("luna", TEN_TWENTY),
    "luna-bipolar": Case("luna", "FP1-F3 FP1-F7 F3-C3 CZ-C4 C4-T8 T8-A2 P4-O2"),
    "reve": Case("reve", TEN_TWENTY),
    "reve-bipolar": Case("reve", "FP1-F3 FP1-F7 F3-C3 CZ-C4 C4-T8 T8-A2 P4-O2"),
}


def seeded(shapes):
    """Weights that depend only on their names and shapes, and keep activations near 1."""
    state = {}
    for key, shape in shapes.items():
        values = np.random.RandomState(zlib.crc32(key.encode())).standard_normal(shape)
        if len(shape) > 1:
            values /= np.sqrt(np.prod(shape[1:]) if shape[0] > 1 else shape[-1])
        else:
            values = key.endswith("weight") + 0.1 * values
        is_index = key.endswith(".index")
        state[key] = torch.arange(*shape) if is_index else torch.tensor(values).float()
    return state


def state_of(name):
    layouts = json.loads((FOLDER / "layouts.json").read_text())
    return seeded(layouts.get(name) or layouts[CASES[name].model])


def save(model, state, folder):
    """Write the files that the authors' pretraining does, and return the path to give."""
    path = folder / "checkpoint.pth"
    if model == "bendr":
        for part in ("contextualizer", "encoder"):
            path = folder / f"{part}_epoch_3.0.pt"
            own = {k.removeprefix(f"{part}."): t for k, t in state.items() if k.startswith(part)}
            torch.save(own, path)
    elif model == "reve":
        save_file(state, path := folder / "model.safetensors")
    elif model == "labram":
        optimizer = {"param_groups": [{"lr": np.float64(5e-4)}]}
        torch.save({"model": state, "optimizer": optimizer, "args": argparse.Namespace()}, path)
    elif model == "cbramod":
        torch.save(state, path)
    else:
        settings = argparse.Namespace(cache=collections.defaultdict(dict, now={"a": 1}))
        torch.save({"epoch": 3, "state_dict": state, "hyper_parameters": settings}, path)
    return path


def windows(real_data, case, n_windows=1):
    """Every second sample of a resting recording, in volts. The ears count as its reference."""
    raw = mne.io.read_raw_edf(real_data / "eegmat/Subject00_1.edf", verbose="error")
    samples = raw.get_data(start=1000, stop=1000 + 2 * n_windows * case.n_times)[:, ::2]
    signals = dict(zip(map(canonical, raw.ch_names), samples, strict=True))
    poles = (canonical(name).partition("-") for name in case.channels.split())
    x = np.array([signals[anode] - signals.get(cathode, 0) for anode, _, cathode in poles])
    return case.offset + x.reshape(len(x), n_windows, -1).swapaxes(0, 1)


@torch.no_grad()
def tokens(case, x, path, arguments):
    """What cortally's encoder gives, for files that have the channels the other way round."""
    names = case.channels.split()[::-1]
    channels = [canonical(name) for name in names]
    layout = layout_of(channels, case.n_times, positions=place(channels, [], None))
    layout = replace(layout, old_names=old_names(names))
    encoder = build_network(setup_of(case.model, path=path, arguments=arguments), layout).module
    encoder = encoder.eval().encoder
    if case.model == "biot":  # Take away the random part of the channel convolution's start.
        encoder.adapter.parametrizations.weight.original.round_()
    # REVE's scaler works on whole recordings, whose deviation is about 10 µV.
    factor = 1e5 if case.model == "reve" else read_model(case.model).preprocessing.factor
    found = encoder(torch.tensor(factor * x[:, ::-1], dtype=torch.float32))
    return found.reshape(len(x), -1, found.shape[-1]).numpy()
