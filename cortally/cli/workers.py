"""The flags that say where runs are trained."""

import argparse
from typing import TYPE_CHECKING

from cortally.cli.arguments import optional_path

if TYPE_CHECKING:
    from cortally.mlproject.options import Compute


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Add the flags."""
    group = parser.add_argument_group("workers")
    group.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="train at most N runs at once; 1 is in this process (default: CORTALLY_WORKERS, else "
        "as many as the cores, memory and GPUs allow)",
    )
    group.add_argument("--runs-per-gpu", type=int, default=1, metavar="N", help="default: 1")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster's workers")
    group.add_argument(
        "--slurm", type=optional_path, metavar="FILE", help="submit workers as this YAML file says"
    )
    group.add_argument(
        "--detach", action="store_true", help="with --slurm, submit this command as a job too"
    )


def compute(args: argparse.Namespace) -> "Compute":
    """Return what the flags choose."""
    from cortally.mlproject.options import Compute

    return Compute(
        workers=args.workers,
        runs_per_gpu=args.runs_per_gpu,
        scheduler=args.scheduler or None,
        slurm=args.slurm,
    )
