"""Packs a working folder into a release's fixture, and unpacks it anywhere."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from cortally.tracking.migrations import MLFLOW
from cortally.tracking.upgrade import upgrade_file
from tests.lab import Lab

RELEASES = Path(__file__).with_name("releases")
# Stands for the working folder, which MLflow stores as a URI in every artifact location.
FOLDER = "file:///FOLDER"
# Git ignores the name mlartifacts.
COPIED = {"task": "task", "cache": "cache", "mlartifacts": "artifacts"}


def pack(folder, release):
    for name, kept in COPIED.items():
        shutil.copytree(folder / name, release / kept, ignore=shutil.ignore_patterns("*.lock"))
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        dump = "\n".join(database.iterdump())
    dump = dump.replace(folder.as_uri(), FOLDER).replace(str(folder), FOLDER)
    (release / "mlflow.sql").write_text(dump + "\n", encoding="utf-8")


def unpack(release, folder):
    """Make ``folder`` the release's working folder, and return what that release recorded."""
    for name, kept in COPIED.items():
        shutil.copytree(release / kept, folder / name)
    dump = (release / "mlflow.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.executescript(dump.replace(FOLDER, folder.as_uri().replace("'", "''")))
    # The installed MLflow may be later than the release's.
    if done := upgrade_file(folder / "mlflow.db", MLFLOW, None):
        done.backup.unlink()
    return json.loads((release / "recorded.json").read_text(encoding="utf-8"))


def artifact_names(folder, run_id):
    (root,) = folder.glob(f"mlartifacts/*/{run_id}/artifacts")
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def work_in(release, folder, monkeypatch, capsys):
    """Unpack a release, and make its folder, store and cache the current ones."""
    recorded = unpack(RELEASES / release, folder)
    lab = Lab(folder, capsys)
    lab.recorded = recorded
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", lab.uri)
    monkeypatch.setenv("CORTALLY_CACHE", str(folder / "cache"))
    return lab
