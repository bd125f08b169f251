import pytest

from tests.server.harness import Stack, need_programs


@pytest.fixture(scope="session")
def shared_stack(tmp_path_factory):
    """One real stack for all the tests of a process. It takes about half a minute to start."""
    need_programs("postgres", "weed")
    stack = Stack(tmp_path_factory.mktemp("stack") / "the lab's server")
    try:
        stack.up("--port", stack.port, "--workers", 1)
        yield stack
    finally:
        stack.down()


@pytest.fixture
def stack(shared_stack, monkeypatch):
    """The shared stack, with an editor's login and no S3 credentials in the environment.

    Use an experiment of your own. Whatever the test killed is started again after it.
    """
    shared_stack.log_in(monkeypatch, "editor")
    yield shared_stack
    if shared_stack.damaged:
        shared_stack.up()
