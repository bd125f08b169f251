"""The one finished sweep that tests share, on simulated recordings."""

import io
from contextlib import redirect_stderr, redirect_stdout

import pytest

from cortally.cli import main
from tests.recordings import write_folder, write_task

SWEEP = "run task.yaml --data data --seeds 2 --format json --no-figures"
SETTINGS = {
    "split": {"test": [771], "val": [772]},
    "training": {"lr": 0.02, "max_epochs": 8, "batch_size": 16},
}
PSEUDONYM_KEY = "the tests' secret"


def run_sweep(folder):
    """Train ridge, eegnet and the floor. The report goes to out/, and stdout to printed.json."""
    write_folder(folder / "data")
    write_task(folder / "task.yaml", **SETTINGS)
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.chdir(folder)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder / 'mlflow.db'}")
        patch.setenv("CORTALLY_PSEUDONYM_KEY", PSEUDONYM_KEY)
        status = main([*SWEEP.split(), "-m", "ridge", "eegnet", "--output", "out"])
    assert status == 0, err.getvalue()
    (folder / "printed.json").write_text(out.getvalue())


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }
