"""Models that report on the process that fits them, or end it. Files in the folder steer them."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import yaml

from tests.recordings import write_folder, write_task

RECIPE = {"lr": 1e-2, "max_epochs": 5, "batch_size": 128}
NETWORK = """
import os, signal, time
from pathlib import Path
from torch import nn

class Net(nn.Sequential):
    def __init__(self, n_chans, n_times, n_outputs):
        super().__init__(nn.Flatten(), nn.Dropout(0.2), nn.Linear(n_chans * n_times, n_outputs))

    def forward(self, x):
        if self.training and len(x) > 4:  # One batch is one epoch, and the pre-flight's are small.
            with open("epochs", "a") as file:
                print(os.getpid(), file=file)
            time.sleep(float(os.environ.get("EPOCH_S", 0)))
            self.n_epochs = getattr(self, "n_epochs", 0) + 1
            if self.n_epochs == 4 and Path("kill").exists():
                try:
                    Path("kill").unlink()
                    os.kill(os.getpid(), signal.SIGKILL)
                except FileNotFoundError:
                    pass
        return super().forward(x)
"""


class Estimator:
    def __init__(self, does="nothing"):
        self.does = does

    def fit(self, windows, targets):
        if self.does == "fail" and Path("fail").exists():
            raise ValueError("no luck", threading.Lock())
        if self.does == "die" and Path("fail").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if self.does in ("look", "wait"):
            own = psutil.Process()
            # The command is the test's process, where another test's download may keep its socket.
            listening = [c for c in own.parent().net_connections() if c.status == "LISTEN"]
            sockets = [c.laddr.ip for c in (*own.net_connections(), *listening)]
            about = {"pid": own.pid, "sockets": sockets, "threads": os.environ["OMP_NUM_THREADS"]}
            if self.does == "wait":
                about["child"] = subprocess.Popen(["sleep", "300"]).pid
            with Path("fits").open("a") as file:
                print(json.dumps(about), file=file)
        while self.does == "wait" and Path("wait").exists():
            time.sleep(0.02)
        if self.does == "hold":
            Path(f"holder-{os.getpid()}").touch()
            until(Path("go").exists, 900)
        self.classes_ = np.unique(targets)
        return self

    def decision_function(self, windows):
        return (windows[:, -1, 33:39] - windows[:, 0, 33:39]).mean(axis=1)


def write_all(folder):
    write_folder(folder)
    write_task(folder / "task.yaml", training=RECIPE, metric="auroc")
    (folder / "net.py").write_text(NETWORK)
    for does in ("fail", "die", "look", "wait", "hold"):
        own = {"kind": "estimator", "factory": f"{__name__}:Estimator", "arguments": {"does": does}}
        (folder / f"{does}.yaml").write_text(
            yaml.safe_dump(own | {"deterministic": does not in ("wait", "hold")})
        )


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)


def finished_scores(runs):
    """Return each finished cell's scores, and check that none has two runs."""
    done = [run.data for run in runs if run.info.status == "FINISHED"]
    done = [data for data in done if data.tags["cortally.kind"] == "train"]
    scores = {
        (data.tags["cortally.model"], data.tags["cortally.seed"]): (
            data.metrics["test/auroc"],
            data.metrics.get("train/loss"),
        )
        for data in done
    }
    assert len(scores) == len(done)
    return scores
