import gc
import os
import shutil
import sqlite3
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

# Test files run side by side, so each keeps to one core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("CORTALLY_WORKERS", "1")
os.environ.setdefault("CORTALLY_READERS", "1")
os.environ.setdefault("MPLBACKEND", "agg")
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="1"
)
# No client can connect to this address, so a test that sets none cannot reach a real host.
for name in ("OPENNEURO", "NEMAR", "ZENODO", "PHYSIONET", "FIGSHARE", "HUGGINGFACE"):
    os.environ[f"CORTALLY_{name}_URL"] = "offline:"
MLFLOW_CHOICES = ("MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_WORKSPACE")
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "CORTALLY_DATA", *MLFLOW_CHOICES):
    os.environ.pop(name, None)

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def outside_folder(name):
    root = os.environ.get("CORTALLY_TEST_DATA")
    if not root:
        assert not os.environ.get("CORTALLY_TEST_FORBID_SKIPS"), "CORTALLY_TEST_DATA is not set"
        pytest.skip("CORTALLY_TEST_DATA is not set")
    folder = Path(root).resolve() / name
    assert folder.is_dir(), f"CORTALLY_TEST_DATA has no folder {name!r}"
    return folder


def installed(module):
    """Import a library of an extra, or skip the test where skips are allowed."""
    if os.environ.get("CORTALLY_TEST_FORBID_SKIPS"):
        return import_module(module)
    return pytest.importorskip(module, reason=f"{module} is not installed")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings."""
    return outside_folder("data")


@pytest.fixture(scope="session")
def real_tables():
    """The folder of score tables and reference results."""
    return outside_folder("tables")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep every test, and every process it starts, out of the user's own cache and settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CORTALLY_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("CORTALLY_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def no_lasting_choice():
    """Forget the experiment and workspace that a test has set in MLflow."""
    yield
    if mlflow := sys.modules.get("mlflow"):
        mlflow.tracking.fluent._active_experiment_id = None
        mlflow.set_workspace(None)
    for name in MLFLOW_CHOICES:
        os.environ.pop(name, None)


@contextmanager
def shared_folder(tmp_path_factory, name):
    """Hold the folder of this name, which is the same for all workers of one test run."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        yield folder


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Creating MLflow's tables takes seconds, so tests copy this file."""
    from mlflow import MlflowClient
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "connect")
    def do_not_wait_for_the_disk(connection, _):
        """That takes a quarter of a test's time, and no store here has to outlast a power cut."""
        if isinstance(connection, sqlite3.Connection):
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")

    with shared_folder(tmp_path_factory, "empty-store") as folder:
        MlflowClient(f"sqlite:///{folder / 'mlflow.db'}").search_experiments()
    return folder / "mlflow.db"


@pytest.fixture
def lab(tmp_path, monkeypatch, empty_database, capsys):
    """A current folder with an empty embedded store, and the command line."""
    from tests.lab import Lab

    shutil.copy(empty_database, tmp_path / "mlflow.db")
    monkeypatch.chdir(tmp_path)
    lab = Lab(tmp_path, capsys)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", lab.uri)
    yield lab
    assert not [run for run in lab.runs() if run.info.status == "RUNNING"]


@pytest.fixture(scope="session")
def finished_folder(tmp_path_factory, empty_database):
    """The working folder of the sweep in tests/finished.py. The first worker to ask runs it."""
    from tests.finished import run_sweep

    with shared_folder(tmp_path_factory, "finished-store") as folder:
        if not (folder / "printed.json").exists():
            shutil.copy(empty_database, folder / "mlflow.db")
            run_sweep(folder)
    return folder


@pytest.fixture
def finished(finished_folder, tmp_path, monkeypatch, capsys):
    """A lab on the shared finished store, with an empty current folder. A write to it fails."""
    from tests.finished import PSEUDONYM_KEY, contents
    from tests.lab import Lab

    before = contents(finished_folder)
    monkeypatch.chdir(tmp_path)
    lab = Lab(finished_folder, capsys)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", lab.uri)
    monkeypatch.setenv("CORTALLY_PSEUDONYM_KEY", PSEUDONYM_KEY)
    yield lab
    changed = sorted({name for name, _ in before.items() ^ contents(finished_folder).items()})
    assert not changed, "The shared store was changed. A test that writes takes `finished_copy`."


@pytest.fixture
def finished_copy(finished, tmp_path, monkeypatch, capsys):
    """A lab whose current folder is a copy of the finished store, with its task and recordings."""
    from cortally.tracking.local_artifacts import follow_move
    from tests.lab import Lab

    folder = shutil.copytree(finished.folder, tmp_path / "copy")
    follow_move(folder / "mlflow.db")
    monkeypatch.chdir(folder)
    lab = Lab(folder, capsys)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", lab.uri)
    yield lab
    assert not [run for run in lab.runs() if run.info.status == "RUNNING"]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the test files import stays, so Python need never search it for cycles."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give one worker each file, and all tests that share the stack. The slow ones come first."""
    items.sort(key=lambda item: item.path.parent.name not in ("server", "workflows", "catalog"))
    for item in items:
        group = "stack" if "shared_stack" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{group}"))
