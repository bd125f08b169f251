"""What users rely on across a change of the code: the hashes of their code, and a report's tables.

``python -m tests.compatibility.unchanged`` records the tables again, after a change that is meant
to move them. It never changes a recorded hash, since stored runs have it in their keys.
"""

import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import cortally
import cortally.benchmarks
from cortally.catalog.own.fingerprint import fingerprint
from cortally.cli import main
from tests.compatibility.releases import RELEASES, unpack
from tests.tables import frame

HASHES = Path(__file__).with_name("pinned_hashes.json")
TABLES = Path(__file__).with_name("pinned_tables.json")
REPORTS = {
    "table": "report simulated.csv --no-figures --all-analyses --output table",
    "runs": "benchmark --no-log --no-figures --all-analyses --missing drop-models "
    "--candidate ridge --baseline eegnet --output runs",
}


def public_hashes():
    """Return what each public class or function adds to the hash of code that uses it."""
    return {
        f"{package.__name__}.{name}": fingerprint(getattr(package, name), name).sha256[:16]
        for package in (cortally, cortally.benchmarks)
        for name in package.__all__
    }


def write_simulated_scores():
    """Four models and a dummy, with three seeds on seven datasets of five tasks."""
    rng = np.random.default_rng(0)
    ease = rng.uniform(0.55, 0.75, (7, 1))
    skills = {"a": 0.12, "b": 0.1, "c": 0.03, "d": 0}
    scores = {
        model: (ease + skill + rng.normal(0, 0.03, (7, 1)) + rng.normal(0, 0.01, (7, 3))).round(3)
        for model, skill in skills.items()
    }
    scores["dummy"] = np.full((7, 3), 0.5)
    frame(scores, tasks=[f"t{i % 5}" for i in range(7)]).to_csv("simulated.csv", index=False)


def report_tables(name):
    """Write a report in the current folder, which has 0.1.0's store, and return its CSV files."""
    write_simulated_scores()
    main(REPORTS[name].split())
    return {
        path.relative_to(name).as_posix(): path.read_text(encoding="utf-8").splitlines()
        for path in sorted(Path(name).rglob("*.csv"))
    }


def record():
    earlier = json.loads(HASHES.read_text()) if HASHES.exists() else {}
    HASHES.write_text(json.dumps(public_hashes() | earlier, indent=1, sort_keys=True) + "\n")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        unpack(RELEASES / "0.1.0", Path.cwd())
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{Path.cwd()}/mlflow.db"
        os.environ["CORTALLY_CACHE"] = str(Path.cwd() / "cache")
        tables = {name: report_tables(name) for name in REPORTS}
    TABLES.write_text(json.dumps(tables, indent=1) + "\n")


if __name__ == "__main__":
    record()
