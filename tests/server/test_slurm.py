import os
import re
import subprocess
from pathlib import Path

import pytest
from mlflow import MlflowClient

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
