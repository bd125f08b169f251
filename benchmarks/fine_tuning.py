"""Times a training step as cortally takes it, beside a plain one, and profiles it.

A step is reading, forward, cross-entropy, backward, clipping and AdamW, on random weights and
simulated windows. Each side adds one change to the side before it. They take turns, and a ratio
is the median over rounds, against the plain side.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable

import numpy as np
import torch

from cortally.base.errors import describe
from cortally.catalog import Recipe, read_model, read_task
from cortally.mlproject.adaptations import adapted
from cortally.mlproject.data.channels import place
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.memory import keep_freed_memory
from cortally.mlproject.models.building import build_network
from cortally.mlproject.models.fast import fast_forward
from cortally.mlproject.models.feeds import Feed
from cortally.mlproject.models.fit import Layout
from cortally.mlproject.models.networks import autocast, choose_precision, make_optimizer
from cortally.mlproject.models.randomness import seeded

MODELS = ["bendr", "biot", "cbramod", "labram", "luna", "reve", "bdtcn", "simpleconv_time_agg"]
DENSE = ("mm", "conv", "attention")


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


def measure(name: str, args: argparse.Namespace) -> str:
    device, on_gpu = torch.device(args.device), args.device != "cpu"
    problem = read_task("demo/simulated").problems()[0]
    setup = next(iter(adapted(problem, problem.setup(read_model(name)), ())))
    size = args.batch_size or (64 if on_gpu else 4)
    windows = simulated(size, args.channels, args.seconds, setup.preprocessing.sfreq or 120)
    module, batch = build_network(setup, Layout.of(windows)).module.to(device), windows.split.train
    wanted, repeats = torch.from_numpy(windows.targets).to(device), 8 if on_gpu else 1
    plain, fast = (
        Feed(windows.take, forward, device) for forward in (module, fast_forward(module) or module)
    )
    auto = choose_precision("auto", module, lambda: fast(batch), device)
    module.train()

    def timer(feed: Feed, optimizer: torch.optim.Optimizer, precision: str) -> Callable[[], float]:
        def steps() -> float:
            start = time.perf_counter()
            for rows in feed.in_turn([batch] * repeats):
                with autocast(precision, device):
                    outputs = feed(rows)
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(outputs.float(), wanted).backward()
                torch.nn.utils.clip_grad_norm_(module.parameters(), 1)
                optimizer.step()
            if on_gpu:
                torch.cuda.synchronize()
            return (time.perf_counter() - start) * 1000 / repeats

        return steps

    usual = torch.optim.AdamW(module.parameters(), 1e-5)
    ours = make_optimizer(module, Recipe(lr=1e-5))
    sides = [timer(plain, usual, "float32"), timer(plain, ours, "float32")]
    sides.append(timer(fast, ours, "float32"))
    if on_gpu:  # A CPU has no core to read ahead with, and may emulate bfloat16.
        ahead = Feed(fast.read, fast.forward, device, ahead=True)
        sides += [timer(ahead, ours, "float32"), timer(ahead, ours, "bfloat16")]
    for steps in sides if on_gpu else sides[:2]:
        steps()
    times = np.array([[steps() for steps in sides] for _ in range(args.rounds)])
    ratios = [f"{ratio:.2f}" for ratio in np.median(times[:, :1] / times[:, 1:], axis=0)]
    last = auto if on_gpu else f"{dense_share(sides[2]):.0%}"
    return " | ".join([f"{statistics.median(times[:, 0]):.0f}", *ratios, last])


def dense_share(steps: Callable[[], float]) -> float:
    """Return the share of a step on the CPU that is matrix products, convolutions or attention."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        steps()
    times = {event.key: event.self_cpu_time_total for event in profile.key_averages()}
    return sum(t for key, t in times.items() if any(w in key for w in DENSE)) / sum(times.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--channels", type=int, default=21, help="up to 64")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--batch-size", type=int, help="default: 4 on a CPU, and 64 on a GPU")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    keep_freed_memory()
    last = ["Dense"] if args.device == "cpu" else ["+ reading ahead", "+ bfloat16", "auto"]
    columns = ["Model", "Plain, ms", "Fused AdamW", "+ fast forward", *last]
    print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")
    for name in args.models:
        try:
            with seeded(0, torch.device(args.device)):
                row = measure(name, args)
        except Exception as error:  # Not every network runs in bfloat16, or fits the memory.
            row = describe(error)
        print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
