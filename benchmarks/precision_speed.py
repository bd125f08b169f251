"""Times a training step in bfloat16 beside float32, and shows what ``precision: auto`` chooses.

A step is forward, cross-entropy, backward, clipping and AdamW, on random weights and simulated
windows. The two sides take turns, and the ratio is the median over rounds. The last column is
the cost of watching for NaN, as a share of a float32 step.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable

import numpy as np
import torch

from cortally.base.errors import describe
from cortally.catalog import list_models, read_model, read_task
from cortally.mlproject.adaptations import adapted
from cortally.mlproject.data import Split, Windows
from cortally.mlproject.data.positions import place
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.divergence import Watch
from cortally.mlproject.models.feeds import make_feed
from cortally.mlproject.models.layout import Layout
from cortally.mlproject.models.precision import autocast, choose_precision, count_flops
from cortally.mlproject.models.randomness import seeded
from cortally.mlproject.models.targets import Targets


def simulated(n_windows: int, n_chans: int, seconds: float, sfreq: float) -> Windows:
    import mne

    montage = mne.channels.make_standard_montage("biosemi64")
    names = tuple(name.upper() for name in montage.ch_names[:: 64 // n_chans][:n_chans])
    every, nameless = np.arange(n_windows), np.full(n_windows, "")
    shape = (n_windows, len(names), round(seconds * sfreq))
    return Windows(
        samples=np.random.default_rng(0).standard_normal(shape, np.float32),
        targets=every % 4,
        subjects=nameless,
        recordings=nameless,
        split=Split(every, every[:0], every[:0], every),
        classes=tuple("abcd"),
        channels=names,
        sfreq=sfreq,
        positions=place(names, [], None),
    )


def measure(name: str, n_chans: int, args: argparse.Namespace) -> str:
    device = torch.device(args.device)
    problem = read_task("demo/simulated").problems()[0]
    setup = next(iter(adapted(problem, problem.setup(read_model(name)), ())))
    windows = simulated(args.batch_size, n_chans, args.seconds, setup.preprocessing.sfreq or 120)
    module, batch = build_network(setup, Layout.of(windows)).module.to(device), windows.split.train
    feed = make_feed(module, setup, windows, device, fast=True)
    wanted = torch.from_numpy(windows.targets).to(device)
    optimizer = torch.optim.AdamW(module.parameters(), 1e-5)
    watch = Watch(module, Targets(windows), 0, "float32")
    flops = count_flops(lambda: feed(batch))
    auto = choose_precision("auto", module, lambda: feed(batch), device)
    module.train()
    on_gpu = device.type == "cuda"
    repeats, clock = (16, time.perf_counter) if on_gpu else (1, time.process_time)

    def timer(precision: str, watched: bool) -> Callable[[], float]:
        def steps() -> float:
            start = clock()
            for number in range(repeats):
                with autocast(precision, device):
                    outputs = feed(batch)
                loss = torch.nn.functional.cross_entropy(outputs.float(), wanted)
                optimizer.zero_grad()
                loss.backward()
                norm = torch.nn.utils.clip_grad_norm_(module.parameters(), 1)
                optimizer.step()
                if watched:
                    watch.add(number, batch, outputs, loss, norm)
            if on_gpu:
                torch.cuda.synchronize()
            return (clock() - start) * 1000 / repeats

        return steps

    sides = timer("float32", True), timer("bfloat16", True), timer("float32", False)
    times = [[steps() for steps in sides] for _ in range(args.rounds + 1)][1:]
    plain, mixed, _ = (statistics.median(side) for side in zip(*times, strict=True))
    ratio = statistics.median(a / b for a, b, _ in times)
    watching = statistics.median(a / c - 1 for a, _, c in times)
    return f"{flops / 1e9:.3g} | {plain:.1f} | {mixed:.1f} | {ratio:.2f} | {auto} | {watching:+.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", help="default: all networks for EEG")
    parser.add_argument("--channels", type=int, nargs="+", default=[64, 21], help="up to 64")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    specs = map(read_model, list_models())
    every = [s.name for s in specs if s.kind in ("network", "encoder") and "eeg" in s.modalities]
    print("| Model | Channels | GFLOP | float32, ms | bfloat16, ms | Ratio | auto | NaN watch |")
    print("|---" * 8 + "|")
    for name in args.models or every:
        for n_chans in args.channels:
            try:
                with seeded(0, torch.device(args.device)):
                    row = measure(name, n_chans, args)
            except Exception as error:  # Not every network runs in bfloat16, or fits the memory.
                row = describe(error)
            print(f"| {name} | {n_chans} | {row} |", flush=True)


if __name__ == "__main__":
    main()
