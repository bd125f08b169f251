"""The pre-flight, under a real limit of the process and under the files of a container."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cortally.base.shortages import free_memory
from cortally.benchmarks import EncodingBenchmark, score_benchmark
from cortally.mlproject import memory
from tests.recordings import write_folder, write_task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The limits are Linux's.")
ROOT = Path(__file__).parents[2]
PATHS = {"PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "evaluators")))}
WIDE = """
from torch import nn

def wide(n_chans, n_outputs):
    spread = [nn.Conv1d(n_chans, 100_000, 1), nn.Tanh(), nn.AdaptiveAvgPool1d(1), nn.Flatten()]
    return nn.Sequential(*spread, nn.Linear(100_000, n_outputs))
"""


def test_a_training_that_exceeds_the_limit_opens_no_run(lab):
    write_folder(lab.folder)
    write_task(Path("task.yaml"))
    Path("large.py").write_text(WIDE)
    capped = ["bash", "-c", 'ulimit -d 3145728 && exec "$@"', "-", sys.executable, "-m", "cortally"]
    line = [*capped, "train", "--task", "task.yaml", "-m", "large:wide"]
    done = subprocess.run(line, env=os.environ | PATHS, capture_output=True, text=True)
    assert done.returncode == 1
    for phrase in ("Fitting wide needs about", "limit of 3.00 GiB", "batch_size"):
        assert phrase in " ".join(done.stderr.split())
    assert not lab.runs()


def test_a_layer_too_wide_is_refused_after_one_stimulus(monkeypatch):
    from torch import nn

    network, seen = nn.Sequential(nn.Upsample(scale_factor=100_000)), []
    network.register_forward_hook(lambda _, given, __: seen.append(len(given[0])))
    responses, stimuli = np.random.default_rng(0).normal(size=(3000, 2, 1)), np.ones((3000, 1, 1))
    benchmark = EncodingBenchmark("sim", responses, stimuli=stimuli)
    room = memory.Room(2**30, "in this test")
    monkeypatch.setattr(memory, "free_memory", lambda: room)
    with pytest.raises(MemoryError, match=r"GiB more memory, and 1\.00 GiB is free") as refusal:
        score_benchmark(benchmark, network)
    assert seen == [1]
    assert 3000 * 100_000 * 4 < refusal.value.needed < 2 * 2**30
    monkeypatch.setenv("CORTALLY_SKIP_MEMORY_CHECK", "1")
    benchmark.preallocate_memory(network)


@pytest.mark.parametrize(
    ("group", "mount", "files"),
    [
        ("0::/job/step", "cgroup2 none rw", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/job/step",
            "cgroup none rw,memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_the_limit_of_a_group_above_counts_without_cached_files(tmp_path, group, mount, files):
    limit, used, cached = files
    for name, text in {
        "proc/meminfo": "MemAvailable: 9000 kB",
        "proc/self/cgroup": group,
        "proc/self/mountinfo": f"1 2 0:3 / /sys/fs/cgroup rw - {mount}",
        f"sys/fs/cgroup/job/step/{limit}": "max",
        f"sys/fs/cgroup/job/{limit}": "5000",
        f"sys/fs/cgroup/job/{used}": "3000",
        "sys/fs/cgroup/job/memory.stat": f"{cached} 500",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_memory(tmp_path).free == 2500
    (tmp_path / "proc/meminfo").write_text("MemAvailable: 2 kB")
    assert free_memory(tmp_path) == (2048, "on this machine")


@pytest.mark.parametrize("job", ["deep4net", "encoding, cka"])
@pytest.mark.long
def test_the_estimate_is_near_the_measured_peak(job):
    line = [sys.executable, ROOT / "benchmarks/memory_estimates.py", "--one", job]
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    row = subprocess.check_output(line, env=os.environ | PATHS | hidden, text=True)
    assert 1 / 1.5 < float(row.split("|")[-2]) < 1.5, row
