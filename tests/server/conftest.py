import csv
from types import SimpleNamespace

import pytest
from mlflow import MlflowClient

from tests.server.harness import Stack, cortally, need_programs


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    """One real stack for all the tests of a process. It takes about half a minute to start."""
    need_programs("postgres", "weed")
    stack = Stack(tmp_path_factory.mktemp("stack") / "the lab's server")
    try:
        stack.up("--port", stack.port, "--workers", 1)
        yield stack
    finally:
        stack.discard()


@pytest.fixture
def stack(shared_stack, monkeypatch):
    """The shared stack, with an editor's login and no S3 credentials in the environment.

    Use an experiment of your own. Whatever the test killed is started again after it.
    """
    shared_stack.log_in(monkeypatch, "editor")
    yield shared_stack
    if shared_stack.damaged:
        shared_stack.up()


@pytest.fixture
def new_stack(tmp_path):
    """A stack that has not been started."""
    stack = Stack(tmp_path / "server")
    yield stack
    stack.discard()


@pytest.fixture(scope="session")
def demo(shared_stack, tmp_path_factory):
    """A part of the demo, logged through the server by an editor with no S3 credentials."""
    output = tmp_path_factory.mktemp("demo")
    flags = ["--dataset", "sub-01", "sub-03", "--seeds", 1, "-m", "ridge", "chance", "dummy"]
    with pytest.MonkeyPatch.context() as patch:
        shared_stack.log_in(patch, "editor")
        printed = cortally("demo", *flags, "--experiment", "demo", "--output", output, cwd=output)
        assert printed.status == 0, printed.err
        client = MlflowClient(shared_stack.uri)
        runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    (benchmark,) = (run for run in runs if run.data.tags["cortally.kind"] == "benchmark")
    with (output / "stats/leaderboard.csv").open() as file:
        leaderboard = list(csv.DictReader(file))
    return SimpleNamespace(
        output=output, printed=printed, runs=runs, benchmark=benchmark, leaderboard=leaderboard
    )
