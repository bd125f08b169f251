"""Times a probe on stored features beside one that runs the encoder in every epoch.

Each side is whole fits of the full-size model on simulated windows, for all seeds: building
the network, loading its checkpoint, training, validating and testing. The fast side starts
with an empty cache. Times are the process's CPU time, or on a GPU the time that passes.
"""

import argparse
import json
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_model

from cortally.base.hashing import hash_file
from cortally.catalog import ModelSetup, Recipe, read_model
from cortally.catalog.pretrained import PRESETS, Checkpoint
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.models import fit_model
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.fit import Layout

CHANNELS = "FP1 FP2 F7 F3 FZ F4 F8 T7 C3 CZ C4 T8 P7 P3 PZ P4 P8 O1 O2"


def simulated(n_windows: int, n_channels: int, seconds: float, sfreq: float) -> Windows:
    shape = (n_windows, n_channels, round(seconds * sfreq))
    train, val, test = np.split(np.arange(n_windows), [n_windows * 7 // 10, n_windows * 9 // 10])
    names = np.array([f"s{i % 10}" for i in range(n_windows)])
    return Windows(
        samples=np.random.default_rng(0).standard_normal(shape, np.float32),
        targets=np.arange(n_windows) % 4,
        subjects=names,
        recordings=names,
        split=Split(train, val, test, np.union1d(train, val)),
        classes=tuple("abcd"),
        channels=tuple(CHANNELS.split()[:n_channels]),
        sfreq=sfreq,
        identity="simulated",
    )


def with_checkpoint(setup: ModelSetup, layout: Layout, folder: Path) -> ModelSetup:
    """Save random weights, and for REVE positions, to stand in for the published ones."""
    path = folder / "model.safetensors"
    save_model(build_network(setup, layout).module.encoder.backbone, str(path))
    points = np.random.default_rng(0).normal(0, 0.05, (len(layout.channels), 3)).tolist()
    bank = dict(zip(layout.channels, points, strict=True))
    (folder / "reve_positions.json").write_text(json.dumps(bank))
    os.environ["REVE_POSITIONS_PATH"] = str(folder)
    return replace(setup, checkpoint=Checkpoint(hash_file(path), lambda: path))


def timed(setup: ModelSetup, windows: Windows, seeds: int, fast: bool) -> tuple[float, np.ndarray]:
    clock = time.perf_counter if torch.cuda.is_available() else time.process_time
    start = clock()
    fits = [fit_model(setup, windows, 33 + i, lambda *_: None, fast=fast) for i in range(seeds)]
    return clock() - start, np.array([fit.test.y_score for fit in fits])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["labram", "cbramod", "luna", "reve"])
    parser.add_argument("--preset", default="linear_probe_mean", choices=PRESETS)
    parser.add_argument("--windows", type=int, default=100)
    parser.add_argument("--channels", type=int, default=19, choices=range(1, 20))
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    preset = PRESETS[args.preset]
    recipe = Recipe(max_epochs=args.epochs, patience=args.epochs).overlaid(preset.training)
    print("| Model | Uncached, s | Cached, s | Ratio | Largest difference |\n|---|---|---|---|---|")
    for spec in map(read_model, args.models):
        own = spec.preprocessing
        windows = simulated(args.windows, args.channels, args.seconds, own.sfreq)
        with tempfile.TemporaryDirectory() as folder:
            os.environ["CORTALLY_CACHE"] = folder
            setup = ModelSetup(spec, spec.arguments, own, recipe, adaptation=preset)
            setup = with_checkpoint(setup, Layout.of(windows), Path(folder))
            # The first fit of a process pays for imports.
            few = simulated(10, args.channels, 1, own.sfreq)
            timed(replace(setup, recipe=Recipe(max_epochs=1)), few, 1, fast=False)
            fast, scores = timed(setup, windows, args.seeds, fast=True)
            slow, expected = timed(setup, windows, args.seeds, fast=False)
        gap = np.abs(scores - expected).max()
        print(
            f"| {spec.name} | {slow:.1f} | {fast:.2f} | {slow / fast:.1f} | {gap:.0e} |", flush=True
        )


if __name__ == "__main__":
    main()
