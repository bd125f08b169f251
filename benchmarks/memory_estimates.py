"""Compares the pre-flight's estimate with the memory that a job then takes, on simulated data.

Each job has a process of its own. Its peak is the rise in resident memory, after a tiny job of
the same kind has loaded the libraries. Only Linux can measure that.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cortally.catalog import ModelSetup, Preprocessing, Recipe, read_model
from cortally.catalog.pretrained import PRESETS
from cortally.mlproject.data.splits import Split
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.memory import peak_memory_mb, reset_peak_memory

# A model with its windows, channels and samples, or a metric with its stimuli, features and units.
JOBS = {
    "eegnet": ("eegnet", 100, 128, 6000),
    "deep4net": ("deep4net", 100, 64, 4000),
    "eegconformer": ("eegconformer", 100, 32, 1500),
    "cbramod": ("cbramod", 100, 12, 600),
    "ridge": ("ridge", 1000, 32, 480),
    "logistic": ("logistic", 1000, 32, 480),
    "handcrafted": ("handcrafted", 1500, 16, 960),
    "encoding, ridge": ("ridge", 20_000, 1000, 100),
    "encoding, ridgecv": ("ridgecv", 2000, 20_000, 100),
    "encoding, ridgecv, many units": ("ridgecv", 300, 50, 20_000),
    "encoding, pls": ("pls", 20_000, 500, 10),
    "encoding, rsa": ("rsa", 2500, 2000, 100),
    "encoding, cka": ("cka", 2500, 2000, 100),
}
Job = tuple[Callable[[], float], Callable[[], object]]


def training(name: str, n_windows: int, n_channels: int, n_times: int) -> Job:
    from cortally.mlproject.models import fit_model
    from cortally.mlproject.models.costs import estimate_memory

    rng, spec, names = np.random.default_rng(0), read_model(name), np.full(n_windows, "a")
    train, val, test = np.split(np.arange(n_windows), [n_windows * 8 // 10, n_windows * 9 // 10])
    windows = Windows(
        samples=rng.standard_normal((n_windows, n_channels, n_times), np.float32),
        targets=np.arange(n_windows) % 2,
        subjects=names,
        recordings=names,
        split=Split(train, val, test, np.union1d(train, val)),
        classes=("a", "b"),
        channels=tuple(f"E{number}" for number in range(n_channels)),
        sfreq=120.0,
    )
    recipe = None if spec.kind == "estimator" else Recipe(max_epochs=1)
    way = PRESETS["finetune_mean"] if spec.kind == "encoder" else None
    setup = ModelSetup(spec, spec.arguments, Preprocessing(), recipe, adaptation=way)
    return (
        lambda: estimate_memory(setup, windows)[0],
        lambda: fit_model(setup, windows, 33, lambda *_: None),
    )


def encoding(metric: str, n_stimuli: int, n_features: int, n_units: int) -> Job:
    from cortally.benchmarks import EncodingBenchmark

    rng = np.random.default_rng(0)
    features = rng.standard_normal((n_stimuli, n_features), np.float32)
    responses = rng.standard_normal((n_stimuli, 1, n_units), np.float32)
    split = {} if metric in ("rsa", "cka") else {"test": list(range(n_stimuli // 10))}
    benchmark = EncodingBenchmark("sim", responses, metric=metric, ceiling="none", **split)
    return lambda: benchmark.estimate_memory(features), lambda: benchmark(features)


def measure(job: str, sizes: list[int]) -> tuple[float, float]:
    """Return the estimate and the peak, in MiB."""
    name = JOBS[job][0]
    make = encoding if job.startswith("encoding") else training
    make(name, 40, 4, 480)[1]()
    estimate, work = make(name, *sizes)
    estimated = estimate() / 2**20
    reset_peak_memory()
    status = Path("/proc/self/status").read_text()
    before = int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 2**10
    work()
    return estimated, (peak_memory_mb() or 0) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS, metavar="JOB")
    parser.add_argument("--one", choices=JOBS, help=argparse.SUPPRESS)
    parser.add_argument("--scale", type=float, default=1, help="of the first two sizes of a job")
    args = parser.parse_args()
    if args.one:
        scaled = [round(size * args.scale) for size in JOBS[args.one][1:3]] + [JOBS[args.one][3]]
        estimated, peak = measure(args.one, scaled)
        sizes = " × ".join(f"{size:,}" for size in scaled)
        print(f"| {args.one} | {sizes} | {estimated:,.0f} | {peak:,.0f} | {estimated / peak:.2f} |")
        return
    print("| Job | Size | Estimate, MiB | Peak, MiB | Ratio |\n|---|---|---|---|---|", flush=True)
    for job in args.jobs:
        with tempfile.TemporaryDirectory() as folder:
            command = [
                sys.executable,
                Path(__file__).resolve(),
                "--one",
                job,
                f"--scale={args.scale}",
            ]
            subprocess.run(command, check=True, cwd=folder)


if __name__ == "__main__":
    main()
