"""Runs a small sweep with each place that it writes to on a full disk, and again with room.

It mounts those disks, so it is run in a namespace of its own. It prints the outcomes as JSON.
"""

import contextlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cortally.cli import main

# The bytes that are left, which let the command begin, or even train.
LEFT = {"new_store": 0, "store": 100_000, "cache": 100_000, "state": 0, "output": 20_000, "temp": 0}


def run(output):
    line = f"run task.yaml --data data --seeds 1 -m ridge --no-figures --output {output}"
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
    ):
        status = main([*line.split(), "--format", "json"])
    return [status, out.getvalue(), err.getvalue()]


def outcomes(full, database):
    places = {name: Path(full, name).absolute() for name in LEFT}
    for place in places.values():
        place.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=20m", "disk", places[full]], check=True)
    store = places["new_store" if full == "new_store" else "store"] / "mlflow.db"
    shutil.copy(database, places["store"] / "mlflow.db")
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{store}"
    os.environ["CORTALLY_CACHE"] = str(places["cache"] if full == "cache" else Path("shared-cache"))
    os.environ["CORTALLY_STATE"] = str(places["state"])
    tempfile.tempdir = str(places["temp"])
    filler = places[full] / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(places[full]).free - LEFT[full]))
    without_room = run(places["output"])
    filler.unlink()
    return without_room, run(places["output"])


if __name__ == "__main__":
    print(json.dumps({full: outcomes(full, sys.argv[1]) for full in LEFT}))
