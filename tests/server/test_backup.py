import json
import zipfile

import pytest
import requests
from mlflow import MlflowClient
from psycopg import sql

from cortally.base.output_folder import RECORD
from cortally.server import backup as backups
from cortally.server.database import runs_database, studies_database
from tests.server.harness import CRON, OTHER_SERVERS, cortally, files, need_programs

ODD_NAME = "figures/é ü, 100% #1 (final)?.txt"


@pytest.fixture(scope="module")
def backup(shared_stack, demo, tmp_path_factory):
    need_programs("pg_dump", "pg_restore")
    with shared_stack.bucket.client() as s3:
        s3.put_object(Bucket="cortally", Key=f"extra/{ODD_NAME}", Body=b"")
        s3.put_object(Bucket="cortally", Key="extra/weights", Body=bytes(range(256)) * 40_000)
    studies_database(shared_stack.state).query("CREATE TABLE kept AS SELECT 7 AS trials")
    file = tmp_path_factory.mktemp("backup") / "lab backup.zip"
    printed = shared_stack.call("backup", file, env=CRON | OTHER_SERVERS)
    assert printed.status == 0, printed.err
    return file


def benchmark(stack, login, output):
    """Return the files of a benchmark of the demo, but for the server's address in them."""
    flags = ["--experiment", "demo", "--no-log", "--no-figures", "--output", output]
    printed = cortally("benchmark", *flags, "--tracking-uri", stack.uri, env=login)
    assert printed.status == 0, printed.err
    (output / RECORD).unlink()
    return {name: data.replace(stack.uri.encode(), b"") for name, data in files(output).items()}


def restore_with_interruptions(stack, backup, other):
    """Cut a restore short before the runs are loaded, and again before the admin is taken over."""
    load = backups.Database.load

    def interrupt(*_):
        raise KeyboardInterrupt

    def load_only_studies(database, dump):
        (load if database.url.database == "optuna" else interrupt)(database, dump)

    line = ["restore", backup, "--port", stack.port, "--workers", 1]
    for cut in (
        (backups.Database, "load", load_only_studies),
        (backups, "_take_over_admin", interrupt),
    ):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(*cut)
            assert stack.call(*line).status == 130
        assert not studies_database(stack.state).is_empty()
        stack.call("up").refused("did not finish", "restore' again")
        stack.call("backup", other).refused("did not finish")
    with zipfile.ZipFile(backup) as first, zipfile.ZipFile(other, "w") as second:
        second.writestr("backup.json", first.read("backup.json"))
        second.writestr("mlflow.dump", "other runs")
    stack.call("restore", other).refused("a part of another backup")
    printed = stack.call(*line)
    assert printed.status == 0, printed.err


def test_a_restored_backup_gives_an_identical_benchmark(stack, demo, backup, new_stack, tmp_path):
    restore_with_interruptions(new_stack, backup, tmp_path / "other.zip")

    # The editor's account came along, so the old login works on the new server.
    restored = benchmark(new_stack, stack.login(), tmp_path / "restored")
    assert restored == benchmark(stack, stack.login(), tmp_path / "original")
    assert restored["stats/leaderboard.csv"] == files(demo.output)["stats/leaderboard.csv"]
    assert new_stack.objects("") == stack.objects("")
    assert new_stack.objects("extra/").keys() == {ODD_NAME, "weights"}
    assert studies_database(new_stack.state).query("SELECT trials FROM kept") == [(7,)]

    client = MlflowClient(new_stack.uri)
    client.download_artifacts(demo.benchmark.info.run_id, "report.html", tmp_path)
    assert (tmp_path / "report.html").read_bytes() == (demo.output / "report.html").read_bytes()
    client.log_text(client.create_run(client.create_experiment("later")).info.run_id, "a", "a.txt")
    assert new_stack.auth("admin") != stack.auth("admin")
    assert {"user": "editor", "role": "editor"} in new_stack.call(
        "users", "--format", "json"
    ).json()

    # Storage that has lost its content is not taken for new.
    with new_stack.bucket.client() as s3:
        keys = [{"Key": path} for path in new_stack.bucket.paths()]
        s3.delete_objects(Bucket="cortally", Delete={"Objects": keys})
        assert "holds no artifacts" in new_stack.call("backup", tmp_path / "bare.zip").err
        s3.delete_bucket(Bucket="cortally")
    new_stack.call("up").refused("The bucket", "missing or empty", status=1)

    # A renamed folder still stops its services. The first stack is another's, so it stays up.
    running = new_stack.processes()
    new_stack.folder = new_stack.folder.rename(tmp_path / "renamed")
    new_stack.down()
    assert running
    assert [p for p in running if p.is_running() and p.status() != "zombie"] == []
    assert new_stack.processes() == []
    assert new_stack.call("status").status == 1
    assert stack.call("status").status == 0
    new_stack.call("backup", tmp_path / "down.zip").refused("cortally server up", status=1)

    for name in ("s3", "s3/data", "postgres"):
        away = (new_stack.folder / name).rename(tmp_path / "away")
        for line in (["up"], ["backup", tmp_path / "down.zip"]):
            new_stack.call(*line).refused(str(new_stack.folder / name), "missing", status=1)
        assert not (new_stack.folder / name).exists()
        away.rename(new_stack.folder / name)
    assert new_stack.processes() == []


def test_a_backup_is_private_holds_no_secret_and_replaces_nothing(stack, backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(backup) as archive:
        others = {name for name in archive.namelist() if not name.startswith("artifacts/")}
    assert others == {"backup.json", "mlflow.dump", "optuna.dump"}
    stack.call("backup", backup).refused("exists")
    stack.call("backup", backup.parent / "absent/new.zip").refused("Cannot write", status=1)
    stack.call("restore", backup, "--workers", 3).refused("never replaces data", "new --dir")
    assert stack.state.settings.workers == 1
    assert list(backup.parent.iterdir()) == [backup]


def test_an_existing_database_and_bucket(stack, demo, backup, new_stack, tmp_path):
    """The shared stack's PostgreSQL and SeaweedFS stand for those that a lab already has."""
    password, server = "p@ss/w%rd: 'é'", runs_database(stack.state)
    server.query(sql.SQL("CREATE ROLE lab LOGIN PASSWORD {}").format(password))
    server.query("CREATE DATABASE lab OWNER lab")
    with stack.bucket.client() as s3:
        s3.create_bucket(Bucket="lab")
        s3.put_object(Bucket="lab", Key="team-b/theirs", Body=b"not ours")
    url = server.url.set(username="lab", database="lab")
    flags = ["--port", new_stack.port, "--workers", 1, "--s3-endpoint-url", stack.bucket.endpoint]
    keys = stack.bucket.variables()
    right = keys | {"CORTALLY_DATABASE_URL": url.set(password=password).render_as_string(False)}

    # A mistake is not remembered.
    wrong = keys | {"PGPASSWORD": "wrong"}
    new_stack.call("up", *flags, "--bucket", "lab", "--database-url", url, env=wrong).refused(
        "password authentication failed", "PGPASSWORD", status=1
    )
    new_stack.call("up", *flags, "--bucket", "lob", env=right).refused("must exist", status=1)

    tls = right | {"PGSSLMODE": "verify-full"}
    new_stack.call("up", *flags, "--bucket", "lab", env=tls).refused("SSL", status=1)

    uploads = right | {"MLFLOW_S3_UPLOAD_EXTRA_ARGS": "AES256"}
    new_stack.call("up", *flags, "--bucket", "lab", env=uploads).refused("JSON object")

    right["PGAPPNAME"] = "the lab"
    right["MLFLOW_S3_UPLOAD_EXTRA_ARGS"] = '{"Metadata": {"project": "eeg"}}'
    printed = new_stack.call("restore", backup, *flags, "--bucket", "s3://lab/team/", env=right)
    assert printed.status == 0, printed.err
    assert "studies are not restored" in printed.err
    assert sorted(path.name for path in (new_stack.folder / "run").iterdir()) == ["mlflow.json"]

    # Later commands need none of the variables, and MLflow connects as the check did.
    printed = new_stack.call("up", env=OTHER_SERVERS)
    assert printed.status == 0, printed.err
    assert "Starting" not in printed.err
    assert "ignores this shell's PGOPTIONS" in printed.err
    clients = server.query("SELECT application_name FROM pg_stat_activity WHERE usename = 'lab'")
    assert set(clients) == {("the lab",)}
    status = new_stack.call("status", "--format", "json").json()
    assert [(row["state"], bool(row["process"])) for row in status] == [
        ("up", False),
        ("up", False),
        ("up", True),
    ]
    run = demo.benchmark.info
    path = f"{run.experiment_id}/{run.run_id}/artifacts/scores.csv"
    served = requests.get(
        f"{new_stack.uri}/api/2.0/mlflow-artifacts/artifacts/{path}", auth=stack.auth()
    )
    assert served.content == (demo.output / "scores.csv").read_bytes()

    # MLflow's settings for uploads reach the server, and a restore obeys them too.
    address = f"{new_stack.uri}/api/2.0/mlflow-artifacts/artifacts/{path}"
    with stack.bucket.client() as s3:
        restored = s3.head_object(Bucket="lab", Key=f"team/{path}")
        s3.delete_object(Bucket="lab", Key=f"team/{path}")
        requests.put(address, served.content, auth=new_stack.auth("admin")).raise_for_status()
        uploaded = s3.head_object(Bucket="lab", Key=f"team/{path}")
    for found in (restored, uploaded):
        assert {key.lower(): value for key, value in found["Metadata"].items()} == {
            "project": "eeg"
        }

    assert new_stack.call("backup", tmp_path / "again.zip").status == 0
    with zipfile.ZipFile(tmp_path / "again.zip") as again, zipfile.ZipFile(backup) as first:
        assert set(first.namelist()) - set(again.namelist()) == {"optuna.dump"}
        assert set(again.namelist()) < set(first.namelist())
    texts = [json.dumps(status), *(printed.out + printed.err for printed in new_stack.printed)]
    texts += [path.read_text() for path in new_stack.folder.glob("[lm]*/*.[li]*")]
    texts += [(new_stack.folder / "settings.json").read_text()]
    assert "p@ss" not in "".join(texts).replace("%40", "@")

    new_stack.kill("mlflow")
    runs_database(new_stack.state).query("DROP SCHEMA public CASCADE")
    new_stack.call("up").refused("The database", "missing or empty", status=1)
