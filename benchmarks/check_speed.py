"""Times `cortally check` beside an earlier checkout, with an empty and with a filled cache."""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import mne
import mne_bids
import numpy as np
import yaml

HERE = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "import sys, cortally.cli; sys.exit(cortally.cli.main())"]
SFREQ, N_SUBJECTS = 200, 10


def write_task(folder: Path, source: dict[str, str], codes: list[str], seconds: float) -> Path:
    dataset = {"source": source, "labels": {"events": codes}}
    task = {"window": {"duration": seconds}, "datasets": {"d": dataset}}
    task["preprocessing"] = {"highpass": None, "lowpass": None}
    folder.mkdir(exist_ok=True)
    (folder / "task.yaml").write_text(yaml.safe_dump(task))
    return folder / "task.yaml"


def simulate(folder: Path, n_windows: int, *, as_epochs: bool) -> Path:
    """Eight channels of noise and a trigger line, with a window in each half second."""
    task = write_task(folder, {"pattern": "{subject}-*.fif"}, ["1", "2"], 0.5)
    info = mne.create_info(9, SFREQ, [*["eeg"] * 8, "stim"])
    for subject in range(N_SUBJECTS):
        rng, n_own = np.random.default_rng(subject), n_windows // N_SUBJECTS
        windows, codes = rng.normal(0, 1e-5, (n_own, 9, SFREQ // 2)), rng.integers(1, 3, n_own)
        windows[:, -1] = codes[:, None] * (np.arange(SFREQ // 2) == 1)
        if as_epochs:
            events = np.c_[np.arange(n_own), 0 * codes, codes]
            mne.EpochsArray(windows, info, events).save(folder / f"{subject}-epo.fif")
        else:
            samples = np.pad(np.hstack(list(windows)), ((0, 0), (0, 1)))
            mne.io.RawArray(samples, info).save(folder / f"{subject}-raw.fif")
    return task


def as_bids(physionet: Path, root: Path) -> Path:
    for path in physionet.glob("S*/S*R04.edf"):
        raw = mne.io.read_raw(path)
        name = mne_bids.BIDSPath(path.parent.name[1:], task="imagery", datatype="eeg", root=root)
        mne_bids.write_raw_bids(raw, name)
    return write_task(root, {"kind": "bids"}, ["T1", "T2"], 4)


def cpu_seconds(checkout: Path, task: Path, cache: str) -> float:
    own = {"PYTHONPATH": str(checkout), "CORTALLY_CACHE": cache, "CORTALLY_READERS": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [*COMMAND, "check", str(task)],
        env=os.environ | own | {"OMP_NUM_THREADS": "1"},
        cwd=cache,
        check=True,
        capture_output=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(name: str, task: Path, earlier: Path, n_rounds: int) -> None:
    seconds = np.zeros((n_rounds, 2, 2))
    for turn in range(n_rounds):
        for side, checkout in enumerate((earlier, HERE)):
            with tempfile.TemporaryDirectory() as cache:
                seconds[turn, :, side] = [cpu_seconds(checkout, task, cache) for _ in range(2)]
    cells = (f"{old:.2f} | {new:.2f} ({new / old:.2f})" for old, new in np.median(seconds, axis=0))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--physionet", type=Path, help="a folder of PhysioNet's motor imagery")
    parser.add_argument("--windows", type=int, nargs="*", default=[2_000, 20_000, 200_000])
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    mne.set_log_level("error")
    print(
        "| Data | Empty cache: earlier, s | now | Filled: earlier, s | now |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder, earlier = Path(name), args.earlier.absolute()
        if args.physionet:
            source = {"root": str(args.physionet.absolute()), "pattern": "S{subject}/*.edf"}
            compare("PhysioNet", write_task(folder, source, ["T1", "T2"], 4), earlier, args.rounds)
            compare("Its run 4 as BIDS", as_bids(args.physionet, folder), earlier, args.rounds)
        for kind in ("triggers", "epochs"):
            for n_windows in args.windows:
                with tempfile.TemporaryDirectory() as own:
                    task = simulate(Path(own), n_windows, as_epochs=kind == "epochs")
                    compare(f"{n_windows:,} simulated {kind}", task, earlier, args.rounds)


if __name__ == "__main__":
    main()
