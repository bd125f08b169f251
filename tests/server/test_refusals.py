"""Requests that cannot work. Each says why, and starts nothing."""

import json
import socket
import zipfile

import pytest

from cortally.cli import main
from cortally.server import state
from cortally.server.options import StackOptions, resolve
from tests.lab import Printed
from tests.server.harness import need_programs


@pytest.fixture
def server(new_stack, capsys, monkeypatch):
    for name in ("CORTALLY_DATABASE_URL", "PGPASSWORD"):
        monkeypatch.delenv(name, raising=False)

    def run(action, *words):
        port = ["--port", new_stack.port] if action in ("up", "restore") else []
        words = ["server", action, "--dir", new_stack.folder, *port, *words]
        return Printed(main(list(map(str, words))), *capsys.readouterr())

    return run


@pytest.mark.quick
@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--port 70000", "from 1 to 65535"),
        ("--workers 0", "--workers must be"),
        ("--public-url lab.example.org", "https://HOST"),
        ("--public-url https://lab.example.org/mlflow", "no path"),
        ("--bucket https://example.org/runs", "--s3-endpoint-url"),
        ("--s3-endpoint-url http://127.0.0.1:1", "Add --bucket"),
        ("--database-url sqlite:///mlflow.db", "postgresql://USER@HOST:PORT/NAME"),
        ("--database-url postgresql://me:hunter2@db", "postgresql://USER@HOST:PORT/NAME"),
        ("--database-url postgresql://me:hunter2@db/runs", "PGPASSWORD"),
        ("--database-url postgresql://me:a@hunter2@db/runs", "%40"),
        ("--database-url postgresql://me@db/runs?password=hunter2", "PGPASSWORD"),
    ],
)
def test_bad_flags(server, new_stack, flags, phrase):
    printed = server("up", *flags.split())
    printed.refused(phrase)
    assert "hunter2" not in printed.err
    assert not new_stack.folder.exists()


@pytest.mark.quick
def test_missing_programs_are_all_named_with_their_packages(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CORTALLY_SERVER_PROGRAMS", str(tmp_path))
    server("up").refused(
        "postgres, initdb, weed",
        "apt install postgresql",
        "conda install -c conda-forge seaweedfs",
        status=1,
    )


def test_a_port_in_use(server, new_stack):
    need_programs("postgres", "weed")
    with socket.create_server(("127.0.0.1", new_stack.port)):
        server("up").refused(f"Port {new_stack.port} is in use", "--port", status=1)
    assert not state.has_stack(new_stack.folder)


@pytest.mark.parametrize("name", ["thesis.tex", "secrets.json", "lock"])
def test_a_folder_of_other_files_is_left_alone(server, new_stack, name):
    need_programs("postgres", "weed")
    new_stack.folder.mkdir(mode=0o750)
    (new_stack.folder / name).write_text('{"token": "mine"}')
    server("up").refused("holds other files")
    assert [path.name for path in new_stack.folder.iterdir()] == [name]
    assert (new_stack.folder / name).read_text() == '{"token": "mine"}'
    assert new_stack.folder.stat().st_mode & 0o777 == 0o750


def test_another_programs_settings_get_no_lock_beside_them(server, new_stack):
    new_stack.folder.mkdir()
    (new_stack.folder / "settings.json").write_text('{"editor.fontSize": 12}')
    (new_stack.folder / "lock").write_text("mine")
    server("up").refused("settings.json", status=1)
    assert (new_stack.folder / "lock").read_text() == "mine"
    (new_stack.folder / "settings.json").unlink()  # Or the fixture would try to stop a server.


@pytest.mark.quick
def test_what_an_interrupted_first_start_left_is_taken_over(tmp_path):
    with state.locked(tmp_path):
        resolve(tmp_path, StackOptions()).save()
        (tmp_path / "settings.json").rename(tmp_path / "settings.json.x1.partial")
        state.claim(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o700


@pytest.mark.quick
@pytest.mark.parametrize("line", ["status", "down", "users", "backup new.zip"])
def test_a_folder_without_a_server(server, line):
    server(*line.split()).refused("There is no server", "cortally server up")


def test_a_stack_that_is_down_damaged_or_elsewhere(server, new_stack, tmp_path):
    need_programs("postgres", "weed")
    saved = resolve(new_stack.folder, StackOptions(port=new_stack.port))
    saved.save()
    assert server("down").status == 0
    server("users").refused("cannot be reached", "cortally server up", status=1)
    server("up", "--bucket", "s3://other").refused("another bucket", "restore")

    record = new_stack.folder / "run/postgres.json"
    record.parent.mkdir()
    record.write_text(json.dumps({"pid": 1, "host": "login-node-2"}))
    server("up").refused("login-node-2", status=1)
    record.unlink()

    (new_stack.folder / "postgres").mkdir()
    (new_stack.folder / "postgres/PG_VERSION").write_text("10\n")
    server("up").refused("apt install postgresql-10", status=1)

    secrets = new_stack.folder / "secrets.json"
    secrets.write_text(secrets.read_text()[:-5])
    printed = server("up", "--traceback")
    assert f"Error: Cannot read {secrets}" in printed.err
    assert saved.secrets.admin_password[:8] not in printed.err
    saved.save()


def test_files_that_are_not_whole_backups(server, new_stack, tmp_path):
    need_programs("pg_restore")
    file = tmp_path / "backup.zip"
    server("restore", file).refused("No such file")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("backup.json", '{"format": 2}')
        archive.writestr("mlflow.dump", "the runs")
    server("restore", file).refused("later cortally")
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b"the runs", b"the ruin"))
    server("restore", file).refused("damaged at 'mlflow.dump'")
    file.write_bytes(whole[:-30])
    server("restore", file).refused("not a whole file")
    assert not new_stack.folder.exists()


@pytest.mark.quick
def test_the_team_s_address_follows_host_and_port(new_stack):
    def url(**flags):
        merged = resolve(new_stack.folder, StackOptions(**flags))
        merged.save()
        return merged.settings.url

    name = socket.gethostname().lower()
    assert url() == "http://127.0.0.1:5000"
    assert url(host="0.0.0.0") == f"http://{name}:5000"
    assert url(port=5001) == f"http://{name}:5001"
    assert url(host="127.0.0.1") == "http://127.0.0.1:5001"
    assert url(public_urls=["https://Lab.example.org:443/"]) == "https://lab.example.org"
    assert url(port=5002) == "https://lab.example.org"
