"""Trains in a process of its own, whose memory is measured and capped."""

import json
import os
import subprocess
import sys
from pathlib import Path

import mne
import numpy as np
import pytest
from torch import nn

from tests.recordings import UNFILTERED, save, write_task

ROOT = Path(__file__).parents[2]
HEADROOM_MB = 250

# The libraries are imported, and used once, before the cap is set.
SCRIPT = """
import json, resource, sys
from pathlib import Path
from cortally.cli import main

def megabytes(field):
    return int(Path("/proc/self/status").read_text().partition(field)[2].split()[0]) / 1024

def train(task):
    assert main(["train", "--task", task, "-m", "mean.yaml"]) == 0
    return megabytes("VmHWM:")

small = train("small.yaml")
cap = int((megabytes("VmData:") + int(sys.argv[1])) * 2**20)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
print(json.dumps([small, train("large.yaml")]))
"""


def mean_network(n_chans, n_times, n_outputs):
    return nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(n_chans, n_outputs))


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of a process")
def test_memory_stays_flat_and_ten_times_the_data_trains_under_a_cap(lab):
    rng, info = np.random.default_rng(0), mne.create_info(32, 120, "eeg")
    for subject in range(40):
        raw = mne.io.RawArray(rng.normal(0, 1e-5, (32, 60 * 120)), info, verbose="error")
        save(raw, lab.folder / f"{subject}_{subject % 2}_raw.fif")
    dataset = {"source": {"pattern": "{subject}_{label}_raw.fif"}, "labels": {"column": "label"}}
    settings = {"objective": "regression", "metric": "rmse", "preprocessing": UNFILTERED}
    settings |= {"window": {"duration": 4, "stride": 0.25}, "training": {"max_epochs": 1}}
    write_task(lab.folder / "small.yaml", dataset | {"where": {"subject": {"max": 3}}}, **settings)
    write_task(lab.folder / "large.yaml", dataset, **settings)
    (lab.folder / "mean.yaml").write_text(
        "kind: network\nfactory: tests.workflows.test_memory:mean_network"
    )
    paths = os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])
    own = {"PYTHONPATH": paths, "CORTALLY_CACHE": "cache", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, str(HEADROOM_MB)],
        env=os.environ | own | {"CORTALLY_READERS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    windows = sorted(lab.folder.glob("cache/*/windows/*/array.npy"), key=os.path.getsize)
    sizes = [path.stat().st_size / 2**20 for path in windows]
    for path in windows:
        path.unlink()
    assert sizes[1] == pytest.approx(10 * sizes[0], rel=0.01)
    assert sizes[1] > 2 * HEADROOM_MB
    small, large = json.loads(done.stdout.splitlines()[-1])
    print(
        f"Peak: {small:.0f} MB with {sizes[0]:.0f} MB of windows, {large:.0f} with {sizes[1]:.0f}"
    )
    assert large - small < 50
