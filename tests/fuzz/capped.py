"""Makes the calls named on standard input under a memory cap, and prints how each ended."""

import json
import resource
import signal
import sys
import time
from pathlib import Path

import openpyxl  # noqa: F401
import pyarrow.parquet  # noqa: F401

from cortally import load_csv
from cortally.analyses.options import ReportOptions
from cortally.catalog.lookup import read_task
from cortally.ibl.tensors import read_tensors
from cortally.loading import read_inputs
from cortally.mlproject.data.io.tables import read_rows
from cortally.tracking.predictions import read_predictions, read_scores

HEADROOM = 2**29
MOST_SECONDS = 30
CALLS = {
    "scores": load_csv,
    "task": read_task,
    "manifest": lambda path: read_rows(path, ["path"]),
    "inputs": read_inputs,
    "ibl": lambda path: read_tensors(path, path.name),
    "predictions": lambda path: read_predictions(path, path.name),
    "metrics": lambda path: read_scores(path, path.name),
    "bootstrap": lambda path: load_csv(path).iqm_ranking(n_bootstrap=1_000_001),
    "draws": lambda path: ReportOptions.of({"n_draws": 1_000_001}),
    # Shows that the cap is real.
    "allocate": lambda path: bytearray(HEADROOM + 2**25),
}

if __name__ == "__main__":
    # Libraries load more at their first use, which is not the doing of any file.
    load_csv(sys.argv[1])
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + HEADROOM, size + HEADROOM))
    for line in sys.stdin:
        call, path = json.loads(line)
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)  # Its signal ends the process.
        try:
            CALLS[call](Path(path))
            ending = ["accepted", ""]
        except Exception as error:
            ending = [type(error).__name__, str(error)]
        print(json.dumps([*ending, time.process_time() - start]), flush=True)
