import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from mlflow import MlflowClient

from cortally.mlproject.cluster import slurm
from cortally.mlproject.cluster.resources import SlurmSpec
from tests.sweeps.models import finished_scores, lines, until, write_all

pytestmark = pytest.mark.skipif(
    not os.environ.get("CORTALLY_TEST_SLURM"), reason=".ci/slurm runs these tests"
)
RUN = "run task.yaml -m net.py:Net --seeds 1 --no-figures"


def jobs():
    return subprocess.check_output(["squeue", "--noheader"], text=True).splitlines()


def test_a_detached_sweep_outlasts_the_time_limits_of_its_jobs(lab, stack, monkeypatch):
    write_all(lab.folder)
    assert lab.cortally(RUN, "--tracking-uri", lab.uri).status == 0
    Path("epochs").unlink()
    # The run takes 200 s. A worker has a minute or so, and the coordinator is warned after two.
    monkeypatch.setenv("EPOCH_S", "40")
    Path("slurm.yaml").write_text(
        "jobs: 2\ninterface: lo\nwalltime: 00:01:00\ncoordinator: {walltime: 00:03:00}"
    )
    team = ["--tracking-uri", stack.uri, "--experiment", "slurm"]
    printed = lab.cortally(RUN, "--slurm", "slurm.yaml", "--detach", *team)
    log = Path(re.search(r"It prints to (.*)", printed.out)[1])
    until(lambda: not jobs(), 900)
    text = log.read_text()
    print(text)
    assert "Interrupted" in text
    assert "Benchmark run:" in text
    logs = "".join(path.read_text() for path in log.parents[1].glob("*/worker-*.log"))
    assert "DUE TO TIME LIMIT" in logs

    client = MlflowClient(stack.uri)
    runs = client.search_runs([client.get_experiment_by_name("slurm").experiment_id])
    assert finished_scores(runs) == finished_scores(lab.runs())
    assert "RUNNING" not in {run.info.status for run in runs}
    n_tries = sum(run.data.tags.get("cortally.model") == "Net" for run in runs)
    assert n_tries > 2
    assert len(lines(Path("epochs"))) <= 5 + n_tries - 1


def test_tuning_and_scoring_give_the_results_of_one_process(lab, stack):
    write_all(lab.folder)
    Path("slurm.yaml").write_text("jobs: 2\ninterface: lo")
    on_slurm = ["--slurm", "slurm.yaml", "--tracking-uri", stack.uri, "--experiment", "studies"]
    tune = "tune task.yaml -m net.py:Net --trials 5 --seeds 1 --no-figures --format json --storage"
    assert lab.cortally(tune, "slurm.db", *on_slurm).json() == lab.cortally(tune, "here.db").json()
    score = "score cvep-encoding --format json"
    scores = lab.cortally(score, *on_slurm).by_model("score")
    assert scores == pytest.approx(lab.cortally(score).by_model("score"))
    until(lambda: not jobs(), 30)


@pytest.mark.parametrize(
    ("text", "phrase", "status"),
    [("queue: absent", "invalid partition", 2), ("prologue: [exit 1]", "end before", 1)],
)
def test_jobs_that_cannot_work_end_the_sweep(lab, stack, text, phrase, status):
    write_all(lab.folder)
    Path("slurm.yaml").write_text(text)
    printed = lab.cortally(RUN, "--slurm", "slurm.yaml", "--tracking-uri", stack.uri)
    printed.refused(phrase, status=status)
    until(lambda: not jobs(), 30)


@pytest.mark.parametrize(("queue", "listed"), [("hidden", None), ("main", "hidden")])
def test_an_ordinary_users_waiting_jobs_are_kept_where_plain_squeue_omits_them(
    tmp_path, monkeypatch, queue, listed
):
    """Root sees every partition, so SLURM's commands run as ``nobody``."""
    nobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
    for name in ("sbatch", "squeue", "scancel"):
        arguments = '<"$1"' if name == "sbatch" else '"$@"'
        (tmp_path / name).write_text(f"#!/bin/sh\ncd /\n{nobody} {shutil.which(name)} {arguments}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(slurm, "_SECONDS_BETWEEN_LOOKS", 0)
    if listed:
        monkeypatch.setenv("SQUEUE_PARTITION", listed)
    spec = SlurmSpec(jobs=2, queue=queue, interface="lo", directives=["--hold"])
    with slurm.slurm_pool(spec) as pool:
        pool.tend({}, 0, 5)
        first = slurm.listed_jobs()
        assert (len(first), jobs()) == (2, [])
        for _ in range(3):
            pool.tend({}, 0, 5)
        assert slurm.listed_jobs() == first

        subprocess.run(["scancel", min(first)], check=True)
        pool.tend({}, 0, 5)
        now = slurm.listed_jobs()
        assert (len(now), now & first) == (2, {max(first)})
    assert not slurm.listed_jobs()
