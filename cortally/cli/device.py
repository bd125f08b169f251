"""The flag that names the device of a command that trains or scores."""

import argparse
from typing import Any


def add_device(parser: argparse.ArgumentParser) -> None:
    """Add the flag, and let the whole command run under it."""
    parser.add_argument(
        "--device",
        metavar="NAME",
        help="any PyTorch device, such as cpu, cuda:1, mps or xpu (default: CORTALLY_DEVICE, else "
        "CUDA if it is present, else the CPU)",
    )
    execute = parser.get_default("execute")

    def execute_on_device(args: argparse.Namespace) -> Any:
        from cortally.mlproject.devices import on_device

        is_remote = bool(vars(args).get("scheduler") or vars(args).get("slurm"))
        with on_device(args.device, is_remote=is_remote):
            return execute(args)

    parser.set_defaults(execute=execute_on_device)
