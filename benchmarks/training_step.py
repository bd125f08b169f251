"""Times a training step of each fast front end beside braindecode's stock module.

A step is forward, cross-entropy, backward and AdamW. The two sides take turns, and the ratio
is the median over rounds.
"""

import argparse
import copy
import statistics
import time
import warnings
from collections.abc import Callable

import torch

from cortally.mlproject.models.fast import fast_forward

MODELS = ["EEGNet", "ShallowFBCSPNet", "Deep4Net", "EEGConformer", "ATCNet", "CTNet"]


def make_step(module: torch.nn.Module, forward: Callable, x: torch.Tensor) -> Callable[[], float]:
    optimizer = torch.optim.AdamW(module.parameters(), 1e-4)
    targets = torch.arange(len(x), device=x.device) % 4
    repeats = 20 if x.is_cuda else 1

    def step() -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(forward(x), targets).backward()
            optimizer.step()
        if x.is_cuda:
            torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1000 / repeats

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--channels", type=int, nargs="+", default=[64, 20, 4])
    parser.add_argument("--samples", type=int, default=480)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    from braindecode import models

    torch.set_num_threads(args.threads)
    # As cortally trains.
    torch.backends.cudnn.deterministic, torch.backends.cudnn.allow_tf32 = True, False
    print("| Model | Channels | Stock, ms | Fast, ms | Ratio |\n|---|---|---|---|---|")
    for architecture in (getattr(models, name) for name in args.models):
        for n_chans in args.channels:
            stock = architecture(n_chans=n_chans, n_times=args.samples, n_outputs=4).to(args.device)
            twin = copy.deepcopy(stock)
            x = torch.randn(64, n_chans, args.samples, device=args.device)
            sides = make_step(stock, stock, x), make_step(twin, fast_forward(twin, always=True), x)
            times = [[step() for step in sides] for _ in range(args.rounds + 2)][2:]
            slow, fast = (statistics.median(side) for side in zip(*times, strict=True))
            ratio = statistics.median(a / b for a, b in times)
            print(
                f"| {architecture.__name__} | {n_chans} | {slow:.1f} | {fast:.1f} | {ratio:.1f} |"
            )


if __name__ == "__main__":
    main()
