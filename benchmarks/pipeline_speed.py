"""Times the parts of each handcrafted pipeline, and the loader, on simulated windows."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pyriemann.estimation import CoSpectra
from threadpoolctl import threadpool_limits

from cortally.mlproject.data.cache import ArrayFile
from cortally.mlproject.models.cospectra import log_cospectra
from cortally.mlproject.models.handcrafted import Handcrafted


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=400)
    args = parser.parse_args()
    threadpool_limits(1)
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(args.windows, 64, 480)), np.arange(args.windows) % 2
    print("| Pipeline | Fit, s | Of which the classifier |\n|---|---|---|")
    for name in ("cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr"):
        model = Handcrafted(name)
        whole = seconds(model.fit, x, y)
        head = seconds(model._fit_head, model._features(x), y)
        print(f"| `{name}` | {whole:.1f} | {head / whole:.0%} |")

    sides = CoSpectra(128, 0.75, 2, 40, 120).transform, partial(log_cospectra, sfreq=120)
    times = np.array([[seconds(side, x[:64]) for side in sides] for _ in range(5)])
    print(f"Cospectra: {np.median(times[:, 0] / times[:, 1]):.1f} times as fast as pyRiemann's.")

    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "x.npy"), x.astype(np.float32))
        read = ArrayFile.open(path).__getitem__
        batches = [rng.permutation(len(x))[:64] for _ in range(50)]
        print(f"Reading a batch: {1000 * np.median([seconds(read, b) for b in batches]):.1f} ms.")


if __name__ == "__main__":
    main()
