"""Measures all that docs/performance.md reports. It takes over an hour on two cores."""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", required=True, help="holds eegmmidb/, eegmat/, mumtaz2018/ and muse/"
    )
    parser.add_argument("--device", default="cpu", help="of the steps; sweeps take any GPU")
    parser.add_argument("--only", nargs="+", metavar="SCRIPT", help="such as training_step")
    args = parser.parse_args()
    device, probes = ["--device", args.device], ["--windows", "300", "--channels", "8"]
    long_windows = ["--channels", "64", "--seconds", "10", "--batch-size", "2"]
    commands = [
        ["training_step", "--rounds", "5", *device],
        ["sweep_speed", "--data", args.data],
        ["many_runs"],
        ["fine_tuning", *device],
        ["fine_tuning", "--models", "labram", *long_windows, *device],
        ["pipeline_speed"],
        ["probe_speed", "--models", "labram", "cbramod", *probes],
        ["probe_speed", "--models", "luna", "reve", "--seconds", "2.5", *probes],
        ["probe_speed", "--models", "luna", "reve", "--seconds", "1.4", *probes],
        ["ridge_probe", "--data", args.data],
    ]
    if unknown := set(args.only or ()) - {name for name, *_ in commands}:
        parser.error(f"no such script: {', '.join(unknown)}")
    for name, *flags in commands:
        if not args.only or name in args.only:
            print(f"\n## {name} {' '.join(flags)}\n", flush=True)
            script = Path(__file__).with_name(f"{name}.py")
            subprocess.run([sys.executable, "-u", script, *flags], check=True)


if __name__ == "__main__":
    main()
