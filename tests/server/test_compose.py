"""The compose file is validated by Compose itself, which needs no Docker engine for that."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from cortally.server.tracking_server import GUNICORN_OPTIONS, SWITCHES
from tests.server.harness import need_programs
from tests.server.hosts import Network
from tests.sweeps.models import until

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "server/example.env"
USE = """
import mlflow
with mlflow.start_run():
    mlflow.log_text("kept", "note.txt")
    print(mlflow.artifacts.load_text(mlflow.get_artifact_uri("note.txt")))
"""
SECRET = "filled-in-by-the-test"
PINNED = r"[\w/]+:\d+\.\d+[\w.-]*"


def config(env_file, **variables):
    return subprocess.run(
        [need_programs("docker-compose"), "--env-file", env_file, "config", "--format", "json"],
        cwd=ROOT / "server",
        env={"PATH": os.environ["PATH"], "HOME": str(env_file.parent)} | variables,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def project(tmp_path):
    (tmp_path / "env").write_text(EXAMPLE.read_text().replace("=\n", f"={SECRET}\n"))
    done = config(tmp_path / "env", CORTALLY_WORKERS="64")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture
def services(project):
    return project["services"]


def test_there_is_no_default_password():
    done = config(EXAMPLE)
    assert done.returncode != 0
    assert "fill in .env" in done.stderr


def test_images_are_pinned_and_data_are_in_volumes(services):
    recipe = (ROOT / "server/Dockerfile").read_text()
    images = [service["image"] for service in services.values() if "build" not in service]
    images += re.findall(r"^FROM (.*)", recipe, re.MULTILINE)
    assert [bool(re.fullmatch(PINNED, image)) for image in images] == [True] * 3
    for name in ("postgres", "s3"):
        assert services[name]["volumes"][0]["type"] == "volume"
        assert services["mlflow"]["depends_on"][name]["condition"] == "service_healthy"
    assert all(services[name]["healthcheck"]["test"] for name in ("postgres", "s3", "mlflow"))
    copied = " ".join(re.findall(r"^COPY (.*) \./$", recipe, re.MULTILINE)).split()
    allowed = (ROOT / "server/Dockerfile.dockerignore").read_text().split()[1:]
    assert [f"!{path}" for path in copied if (ROOT / path).is_file()] == allowed


def test_only_mlflow_is_published_and_it_is_set_up_as_by_up(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", 5000)]
    assert "--workers=2" in services["mlflow"]["command"]  # Not the shell's training workers.
    assert SECRET not in str([service["command"] for service in services.values()])
    assert SWITCHES.items() <= services["mlflow"]["environment"].items()
    assert f"--gunicorn-opts={GUNICORN_OPTIONS}" in services["mlflow"]["command"]


def test_each_container_starts_alone_and_the_stores_network_is_closed(project, services):
    assert not [name for name, service in services.items() if "network_mode" in service]
    assert {service["restart"] for service in services.values()} == {"unless-stopped"}
    assert [list(services[name]["networks"]) for name in ("postgres", "s3")] == [["stores"]] * 2
    stores = project["networks"]["stores"]
    assert stores["internal"]
    assert stores["driver_opts"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}
    assert int(services["postgres"]["shm_size"]) == 2**30
    volumes = {volume["name"] for volume in project["volumes"].values()}
    assert volumes == {"cortally_database", "cortally_artifacts"}


@pytest.mark.long
def test_the_containers_commands_work_together_from_separate_networks(services):
    """This machine's programs stand in for the images, and namespaces for Docker's network."""

    def start(name, command):
        service = services[name]
        check = service["healthcheck"]["test"][1:]
        own = {"env": service["environment"] | {"PATH": path}, "cwd": folder / name}
        process = network.start(name, command, **own)
        until(lambda: process.poll() or not network.start(name, check, **own).wait(), 600)
        assert process.poll() is None

    postgres, weed = need_programs("postgres"), need_programs("weed", "wget", "ss", "setpriv")
    path = os.pathsep.join(
        [str(Path(sys.executable).parent), str(postgres.parent), os.environ["PATH"]]
    )
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        network = Network(folder, cleanup, *services)

        shutil.chown(folder / "postgres", "nobody")
        (folder / "password").write_text(SECRET)
        nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        flags = services["postgres"]["environment"]["POSTGRES_INITDB_ARGS"].split()
        initdb = [*nobody, postgres.with_name("initdb"), "--username=cortally", *flags]
        network.run("postgres", [*initdb, "--pwfile=../password", "data"], cwd=folder / "postgres")
        with (folder / "postgres/data/pg_hba.conf").open("a") as rules:  # As the image does.
            rules.write("host all all all scram-sha-256\n")
        start("postgres", [*nobody, *services["postgres"]["command"], "-D", "data", "-k", ""])
        create = ["createdb", "--host=postgres", "--username=cortally", "mlflow"]
        network.run("mlflow", create, env={"PGPASSWORD": SECRET, "PATH": path})

        start("s3", [weed, *(flag.replace("=/data", "=.") for flag in services["s3"]["command"])])
        listening = [line.split()[3] for line in network.run("s3", ["ss", "-Hltn"])[0].splitlines()]
        assert {own for own in listening if "127.0.0.1" not in own} == {"*:8333", "*:18333"}

        recipe = (ROOT / "server/Dockerfile").read_text()
        for name in " ".join(re.findall(r"^COPY (.*) \./$", recipe, re.MULTILINE)).split():
            shutil.copy(ROOT / name, folder / "mlflow")
        python = ["env", "PYTHONPATH=.", "CORTALLY_BUCKET_FOLDER=.", sys.executable]
        start("mlflow", [*python, "start.py", *services["mlflow"]["command"]])
        login = {"URI": "http://localhost:5000", "USERNAME": "admin", "PASSWORD": SECRET}
        login = {f"MLFLOW_TRACKING_{name}": value for name, value in login.items()}
        out, _ = network.run("mlflow", [sys.executable, "-c", USE], env=login)
        assert out.startswith("kept\n")
