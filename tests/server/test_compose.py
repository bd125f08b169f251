"""The compose file is validated by Compose itself, which needs no Docker engine for that."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from cortally.server.tracking_server import GUNICORN_OPTIONS, SWITCHES
from tests.server.harness import need_programs

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "server/example.env"
PINNED = r"[\w/]+:\d+\.\d+[\w.-]*"


def config(env_file):
    return subprocess.run(
        [need_programs("docker-compose"), "--env-file", env_file, "config", "--format", "json"],
        cwd=ROOT / "server",
        env={"PATH": os.environ["PATH"], "HOME": str(env_file.parent)},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def services(tmp_path):
    (tmp_path / "env").write_text(EXAMPLE.read_text().replace("=\n", "=filled-in\n"))
    done = config(tmp_path / "env")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_there_is_no_default_password():
    done = config(EXAMPLE)
    assert done.returncode != 0
    assert "fill in .env" in done.stderr


def test_images_are_pinned_and_data_are_in_volumes(services):
    recipe = (ROOT / "server/Dockerfile").read_text()
    images = [service["image"] for service in services.values() if "build" not in service]
    images += re.findall(r"^FROM (.*)", recipe, re.MULTILINE)
    assert [bool(re.fullmatch(PINNED, image)) for image in images] == [True] * 4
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
    assert "-ip.bind=127.0.0.1" in services["s3"]["command"]
    assert "--listen_addresses=127.0.0.1" in services["postgres"]["command"]
    assert "filled-in" not in str([service["command"] for service in services.values()])
    assert SWITCHES.items() <= services["mlflow"]["environment"].items()
    assert f"--gunicorn-opts={GUNICORN_OPTIONS}" in services["mlflow"]["command"]
