"""Release 0.1.0 fills a server and an embedded store under MLflow 3.18. Both then go to 3.19."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tarfile
from importlib.metadata import distribution, version
from io import BytesIO
from pathlib import Path

import pytest
import requests

from tests.compatibility.older import kill_halfway
from tests.compatibility.record_release import write_task
from tests.server.harness import Stack, cortally, need_programs, read_login, unavailable

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[2]
RELEASE, OLD_MLFLOW, NEW_MLFLOW = "e5a6b0b", "3.18.2", "3.19.0"
TUNE = "tune task/simulated.yaml -m eegnet ridge --with-untuned --trials 3 --seeds 2 --no-figures"
# Prints all that a store holds, as the libraries' own clients read it.
INVENTORY = """
import hashlib, json, os, pathlib, tempfile
import mlflow, optuna

client, runs, artifacts = mlflow.MlflowClient(), {}, {}
ids = [experiment.experiment_id for experiment in client.search_experiments()]
for run in client.search_runs(ids, run_view_type=mlflow.entities.ViewType.ALL):
    run_id, data = run.info.run_id, run.data
    history = [m for key in data.metrics for m in client.get_metric_history(run_id, key)]
    points = sorted((m.key, m.step, m.timestamp, repr(m.value)) for m in history)
    runs[run_id] = [dict(run.info), data.params, data.tags, points]
    with tempfile.TemporaryDirectory() as folder:
        if client.list_artifacts(run_id):
            client.download_artifacts(run_id, "", folder)
        for path in filter(pathlib.Path.is_file, pathlib.Path(folder).rglob("*")):
            name = f"{run_id}/{path.relative_to(folder)}"
            artifacts[name] = hashlib.sha256(path.read_bytes()).hexdigest()
storage = os.environ["CORTALLY_STUDY_STORAGE"].replace("postgresql:", "postgresql+psycopg:")
trials = {
    f"{name} {trial.number}": [trial.state.name, trial.params, trial.values, trial.user_attrs]
    for name in optuna.get_all_study_names(storage)
    for trial in optuna.load_study(study_name=name, storage=storage).trials
}
content = {"runs": runs, "artifacts": artifacts, "trials": trials}
print(json.dumps([mlflow.__version__, content], sort_keys=True, default=str))
"""


def mlflow_folder(wanted, folder):
    """Return a folder that makes this the version of MLflow, when it is first on the path."""
    if version("mlflow") == wanted:
        return Path(str(distribution("mlflow").locate_file("")))
    packages = [f"mlflow{part}=={wanted}" for part in ("", "-skinny", "-tracing")]
    line = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, *packages]
    if subprocess.run(line, capture_output=True).returncode:
        unavailable(f"pip cannot install MLflow {wanted}")
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables of three installations: 0.1.0, and today's code under either MLflow."""
    folder = tmp_path_factory.mktemp("installed")
    line = ["git", "archive", RELEASE, "cortally", "evaluators"]
    archived = subprocess.run(line, cwd=ROOT, capture_output=True)
    if archived.returncode:
        unavailable("the history of release 0.1.0 is not in this checkout")
    with tarfile.open(fileobj=BytesIO(archived.stdout)) as archive:
        archive.extractall(folder / "release", filter="data")
    old, new = (mlflow_folder(wanted, folder / wanted) for wanted in (OLD_MLFLOW, NEW_MLFLOW))

    def variables(code, mlflow):
        return {"PYTHONPATH": os.pathsep.join(map(str, [code, code / "evaluators", mlflow]))}

    return variables(folder / "release", old), variables(ROOT, old), variables(ROOT, new)


@pytest.fixture(autouse=True)
def _task(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_task(tmp_path / "task")


def succeeds(line, *more, env):
    printed = cortally(*line.split(), *more, env=env)
    assert printed.status == 0, printed.err
    return printed


def inventory(env, mlflow):
    line = [sys.executable, "-c", INVENTORY]
    done = subprocess.run(line, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found, content = json.loads(done.stdout)
    assert found == mlflow
    assert all(content.values())
    digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
    print(f"MLflow {found}:", {name: len(items) for name, items in content.items()}, digest)
    return content


def upgrade_as_told(refusal, env):
    """Run the command that a refusal names. The first try is killed."""
    refusal.refused("older MLflow", status=1)
    _, *words = shlex.split(refusal.err.splitlines()[-1])
    kill_halfway(*words, env=os.environ | env)
    return words


def test_an_embedded_store(installed, tmp_path):
    store = {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db"}
    studies = {"CORTALLY_STUDY_STORAGE": f"sqlite:///{tmp_path}/optuna.db"}
    release, old, new = (variables | store for variables in installed)
    assert "0.1.0" in succeeds("--version", env=release).out
    succeeds(TUNE, env=release)
    before = inventory(release | studies, OLD_MLFLOW)

    words = upgrade_as_told(cortally("runs", env=new), new)
    assert inventory(release | studies, OLD_MLFLOW) == before
    print(succeeds("", *words, env=new).out)
    assert inventory(new | studies, NEW_MLFLOW) == before
    cortally("import", "task/published.csv", env=old).refused("newer MLflow", status=1)
    succeeds("import task/published.csv", env=new)
    assert "eegnet+tuned" in succeeds("benchmark --no-figures", env=new).out

    max(tmp_path.glob("mlflow-before-upgrade-*.db")).replace(tmp_path / "mlflow.db")
    assert inventory(release | studies, OLD_MLFLOW) == before


def test_a_server(installed, new_stack, tmp_path, request):
    need_programs("postgres", "weed", "pg_dump", "pg_restore")
    release, old, new = installed
    server, restored = new_stack, Stack(tmp_path / "restored")
    request.addfinalizer(restored.discard)

    def logins(stack):
        assert stack.run("share-studies", env=release).status == 0
        ann = read_login(server.folder / "logins/ann.env") | {"MLFLOW_TRACKING_URI": stack.uri}
        return ann | read_login(stack.folder / "studies.env")

    def check_users(stack):
        listed = stack.run("users", "--format", "json", env=new).json()
        assert {row["user"]: row["role"] for row in listed} == roles | {"admin": "admin"}
        for name, status in (("ann", 200), ("bo", 403)):
            auth = (
                name,
                read_login(server.folder / f"logins/{name}.env")["MLFLOW_TRACKING_PASSWORD"],
            )
            url = f"{stack.uri}/api/2.0/mlflow/experiments/create"
            assert requests.post(url, json={"name": name}, auth=auth).status_code == status

    server.up("--port", server.port, "--workers", 1, env=release)
    roles = {"ann": "editor", "bo": "reader"}
    for name, role in roles.items():
        assert server.run("add-user", name, "--role", role, env=release).status == 0
    login = logins(server)
    succeeds(TUNE, env=release | login)
    before, objects = inventory(release | login, OLD_MLFLOW), server.objects("")
    assert server.run("backup", "old.zip", env=release).status == 0

    # The refusal leaves the old server running, and after a killed upgrade it starts again.
    refusal = server.run("up", env=new)
    assert requests.get(f"{server.uri}/version", auth=server.auth("admin")).text == OLD_MLFLOW
    words = upgrade_as_told(refusal, new)
    server.up(env=release)
    assert inventory(release | login, OLD_MLFLOW) == before

    print(succeeds("", *words, env=new).out)
    assert requests.get(f"{server.uri}/version", auth=server.auth("admin")).text == NEW_MLFLOW
    assert "Migrating" not in server.service("mlflow").log.read_text()
    assert (inventory(new | login, NEW_MLFLOW), server.objects("")) == (before, objects)
    check_users(server)
    assert "eegnet+tuned" in succeeds("benchmark --no-figures", env=new | login).out
    server.run("up", env=old).refused("newer MLflow", status=1)
    server.discard()

    printed = restored.run("restore", "old.zip", "--port", restored.port, "--workers", 1, env=new)
    assert printed.status == 0, printed.err
    assert f"Migrating the database mlflow to MLflow {NEW_MLFLOW}" in printed.err
    assert "Migrating" not in restored.service("mlflow").log.read_text()
    assert inventory(new | logins(restored), NEW_MLFLOW) == before
    check_users(restored)
