"""Workers and models with which a test makes a fault happen at a known moment."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from cortally.base.folders import state_folder
from cortally.mlproject.models.linear import sample_ridge

# A model's key follows the variables that its code reads, but not those of Python's own modules.
while_training = vars(sys).setdefault("while_training", {})


def hooked(random_state=None):
    """A ridge classifier that first does what ``while_training`` holds for its seed."""
    sys.while_training.pop(random_state, lambda: None)()
    if str(random_state) == os.environ.get("PAUSE_AT_SEED"):
        print("paused", file=sys.stderr, flush=True)
        sys.stdin.readline()
    return sample_ridge()


def write_hooked_model(folder):
    (folder / "hooked.yaml").write_text("kind: estimator\nfactory: tests.faults:hooked\n")


@contextmanager
def python(*words, **variables):
    """A Python process that can import the tests. Its two outputs are one pipe."""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [sys.executable, *map(str, words)],
        env=env | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, start):
    seen = []
    for line in process.stdout:
        if line.startswith(start):
            return line.strip()
        seen.append(line)
    raise AssertionError(f"The process ended without {start!r}:\n{''.join(seen)}")


def let_go(process):
    process.stdin.write("\n")
    process.stdin.flush()


def ended(process):
    printed = process.stdout.read()
    assert process.wait() == 0, printed
    return printed


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.1)
    return found


def kept():
    """The runs on this machine's disk."""
    return sorted(state_folder("outbox").glob("*"))


def as_of_first_release(folder):
    """Rewrite a kept run as release 0.1.0 wrote it, which named no workspace."""
    record = json.loads((folder / "run.json").read_text())
    del record["experiment_created"]
    record |= {"format": 1, "store": record["store"].partition("?")[0]}
    (folder / "run.json").write_text(json.dumps(record))
