import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import cortally
from cortally.base.errors import CortallyError, CortallyWarning
from cortally.mlproject.cluster import dispatch
from tests.sweeps.models import Estimator, finished_scores, lines, until, write_all

ROOT = str(Path(__file__).parents[2])


@pytest.fixture
def lab(lab):
    write_all(lab.folder)
    return lab


SETTINGS = {"sign": 1}


class Homebound(Estimator):
    def decision_function(self, windows):
        return SETTINGS["sign"] * super().decision_function(windows)


def test_workers_give_the_same_runs_and_outlast_failures_and_deaths(lab, monkeypatch):
    monkeypatch.setitem(SETTINGS, "sign", -1)  # A worker would import the other sign.
    models = ["net.py:Net", "look.yaml", "fail.yaml", "die.yaml"]
    models.append(cortally.define_model(Homebound, name="homebound"))

    def run(**options):
        return cortally.run("task.yaml", models, n_seeds=2, figures=False, **options)

    Path("kill").touch()
    Path("fail").touch()
    monkeypatch.setattr(dispatch, "_MOST_DEATHS", 1)
    with (
        pytest.warns(CortallyWarning, match="homebound cannot be sent.*trained in this process"),
        pytest.raises(CortallyError, match="4 runs failed") as failure,
    ):
        run(workers=2)
    assert "fail ours seed 34: ValueError: ('no luck'" in str(failure.value)
    assert "die ours seed 33, die ours seed 34: Its worker died" in str(failure.value)
    assert "Resuming Net after 3 finished epochs." in lab.capsys.readouterr().err
    assert len(lines(Path("epochs"))) == 2 * 5 + 1
    assert str(os.getpid()) not in lines(Path("epochs"))

    # Both seeds share the fit for validation, and that for the test.
    fit, refit = map(json.loads, lines(Path("fits")))
    assert fit["pid"] == refit["pid"] != os.getpid()
    assert not psutil.pid_exists(fit["pid"])
    assert (set(fit["sockets"]), fit["threads"]) == ({"127.0.0.1"}, "1")

    Path("fail").unlink()
    mended = run()
    assert "4 runs to train, 10 already finished." in lab.capsys.readouterr().err
    on_workers = finished_scores(lab.runs())
    alone = run(experiment="alone")
    experiment = lab.client.get_experiment_by_name("alone").experiment_id
    assert on_workers == finished_scores(lab.client.search_runs([experiment]))
    assert mended.leaderboard.equals(alone.leaderboard)


def test_ctrl_c_ends_the_open_runs_and_the_workers(lab):
    Path("wait").touch()
    line = "run task.yaml -m wait.yaml --seeds 3 --no-figures"
    command = subprocess.Popen(
        [sys.executable, "-m", "cortally", *line.split(), "--workers", "2"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join([ROOT, os.environ.get("PYTHONPATH", "")])},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        until(lambda: len(lines(Path("fits"))) == 2 or command.poll() is not None)
        os.killpg(command.pid, signal.SIGINT)
        printed = command.communicate(timeout=90)[1]
    finally:
        command.kill()
        Path("wait").unlink()
    assert command.returncode == 130, printed
    assert [line for line in printed.splitlines()[2:] if "dummy" not in line] == [
        "Starting 2 workers of 1 thread.",
        "Error: Interrupted. Finished runs are kept; the same command goes on from them.",
    ]
    others = [run for run in lab.runs() if "dummy" not in run.info.run_name]
    assert [run.info.status for run in others] == ["KILLED"] * 3
    started = {json.loads(fit)[who] for fit in lines(Path("fits")) for who in ("pid", "child")}
    everyone = psutil.process_iter(["status"])
    assert not started & {own.pid for own in everyone if own.info["status"] != "zombie"}
