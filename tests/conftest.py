import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="1"
)
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "CORTALLY_DATA"):
    os.environ.pop(name, None)

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def outside_folder(name):
    root = os.environ.get("CORTALLY_TEST_DATA")
    if not root:
        pytest.skip("CORTALLY_TEST_DATA is not set")
    folder = Path(root).resolve() / name
    assert folder.is_dir(), f"CORTALLY_TEST_DATA has no folder {name!r}"
    return folder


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
        yield
