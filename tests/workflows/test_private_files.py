"""Who can read what cortally keeps. Other accounts are forked processes with another user ID."""

import os
import shutil
import stat
import struct
import sys
import tempfile
from contextlib import redirect_stderr
from pathlib import Path

import pytest

import cortally
from cortally.base import folders
from cortally.cli import main
from cortally.tracking.outbox.entries import OutboxEntry
from cortally.tracking.store import open_store
from tests.tuning.toys import FORK, write_all

ANN, BEN, EVE, LAB = 61001, 61002, 61003, 61000
TUNE = "tune task.yaml -m noisy.yaml --seeds 1 --no-figures"


def exposed(folder):
    """Return the files with content that an account other than the owner's can reach and read."""
    found = []
    for path in folder.iterdir():
        mode = path.stat().st_mode
        if path.is_dir():
            found += exposed(path) if mode & (stat.S_IXGRP | stat.S_IXOTH) else []
        elif mode & (stat.S_IRGRP | stat.S_IROTH) and path.stat().st_size:
            found.append(path)
    return found


def open_as_release_0_1_0_did(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    folders._closed.cache_clear()
    folders._restrict_cache.cache_clear()


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_the_cache_the_outbox_and_the_studies_are_closed_even_if_old(lab, monkeypatch):
    write_all(lab.folder)
    kept = lab.folder / "kept"
    (kept / "logs").mkdir(parents=True)
    (users_own := kept / "logs" / "notes.txt").write_text("The cache may be the user's home.")
    monkeypatch.setenv("CORTALLY_CACHE", str(kept))
    monkeypatch.setenv("CORTALLY_STATE", str(kept / "state"))
    in_training = []

    def look():
        in_training.append((exposed(kept), bool(list(kept.glob("state/outbox/*/run.json")))))

    monkeypatch.setattr(sys, "before_fit", look, raising=False)
    line = f"{TUNE} --trials 1 --storage kept/optuna.db"
    assert lab.cortally(line).status == 0
    assert in_training[-1] == ([users_own], True)
    assert list(kept.rglob("*.npy"))
    assert exposed(kept) == [users_own]

    open_as_release_0_1_0_did(kept)
    assert {"array.npy", "optuna.db"} <= {path.name for path in exposed(kept)}
    assert lab.cortally(line).status == 0
    assert exposed(kept) == [users_own]


def test_the_default_folders_are_closed_whole(tmp_path, monkeypatch):
    for name in ("CACHE", "STATE"):
        monkeypatch.delenv(f"CORTALLY_{name}")
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name))
        (tmp_path / name / "cortally").mkdir(parents=True)
        (tmp_path / name / "cortally" / "old").write_text("kept by 0.1.0")
    assert len(exposed(tmp_path)) == 2
    folders.cache_folder(), folders.state_folder("studies")
    assert not exposed(tmp_path)


@pytest.mark.parametrize("is_link", [False, True], ids=["another MLflow's", "a link"])
def test_a_folder_of_artifacts_that_is_not_cortallys_alone_keeps_its_mode(lab, is_link):
    root = lab.folder / "mlartifacts"
    others = [root / "1" / "model.pkl"] if not is_link else []
    if is_link:
        (lab.folder / "scratch").mkdir()
        root.symlink_to("scratch")
    for path in others:
        path.parent.mkdir(parents=True)
        path.write_text("Kept by 'mlflow server'.")
    with cortally.start_run(task="t", model="m", seed=0) as run:
        run.log_predictions([0, 1, 0, 1], [0, 1, 1, 1])
    assert list(root.glob("*/*/artifacts/predictions.npz"))
    assert (stat.S_IMODE(root.stat().st_mode), exposed(root)) == (0o755, others)
    open_as_release_0_1_0_did(root.resolve())
    open_store(create=True)
    assert (stat.S_IMODE(root.stat().st_mode), exposed(root)) == (0o755, others)


def test_the_users_own_outbox_and_what_links_lead_to_keep_their_modes(tmp_path, monkeypatch):
    for name in ("CACHE", "STATE"):
        monkeypatch.setenv(f"CORTALLY_{name}", str(tmp_path))
    for name in ("outbox", "checkpoints"):
        (tmp_path / name).mkdir()
    (letter := tmp_path / "outbox" / "letter.txt").write_text("Dear editor")
    (weights := tmp_path / "weights.pt").write_text("The lab's")
    (link := tmp_path / "checkpoints" / ("a" * 64)).symlink_to(weights)
    folders.cache_folder()
    OutboxEntry.new().add_file(letter, "copy.txt")
    assert set(exposed(tmp_path)) == {letter, weights, link}


def test_a_group_keeps_what_is_added_to_a_colleagues_older_folder(tmp_path):
    """Only its owner can make that folder setgid. One that is closed to the group stays so."""
    tmp_path.chmod(0o2770)
    modes = []
    for name, mode in (("open", 0o775), ("closed", 0o755)):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(mode)
        modes.append(stat.S_IMODE(folders.make_folder(tmp_path / name / "new").stat().st_mode))
    assert modes == [0o2770, 0o700]


def as_account(user, function):
    """Return the exit status of a function that another account runs. Eve is not in the lab."""

    def run():
        sys.stderr = sys.__stderr__
        os.setgroups([] if user == EVE else [LAB])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
        os.environ.update(LOGNAME=f"user{user}", USER=f"user{user}")
        sys.exit(function())

    process = FORK.Process(target=run)
    process.start()
    process.join(300)
    process.kill()
    return process.exitcode


def by_setgid(folder):
    os.chown(folder, ANN, LAB)
    folder.chmod(0o2775)


def by_acl(folder):
    """Do what 'setfacl -m g:LAB:rwx,d:g:LAB:rwx' does."""
    entries = [(1, 7, -1), (4, 5, -1), (8, 7, LAB), (16, 7, -1), (32, 5, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.chown(folder, ANN, ANN)
    for kind in ("access", "default"):
        os.setxattr(folder, f"system.posix_acl_{kind}", acl)


@pytest.fixture
def public(lab, monkeypatch):
    """A current folder that every account can enter, and a process that has imported all."""
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root on Linux can act as other accounts")
    write_all(lab.folder)
    assert lab.cortally(f"{TUNE} --trials 2").status == 0
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        write_all(Path(name))
        monkeypatch.chdir(name)
        for variable in ("CORTALLY_CACHE", "CORTALLY_STATE"):
            monkeypatch.setenv(variable, f"{name}/lab/{variable[9:].lower()}")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{name}/lab/mlflow.db")
        Path("lab").mkdir()
        yield Path(name)


def readable_files():
    paths = (Path(folder, name) for folder, _, names in os.walk("lab") for name in names)
    return [path for path in paths if os.access(path, os.R_OK) and path.name != "mlflow.db"]


@pytest.mark.long
@pytest.mark.parametrize("set_up", [by_setgid, by_acl])
def test_a_group_shares_its_cache_outbox_studies_and_store(public, empty_database, set_up):
    set_up(public / "lab")
    Path(shutil.copyfile(empty_database, "lab/mlflow.db")).chmod(0o664)
    assert as_account(ANN, lambda: main(f"{TUNE} --trials 2".split())) == 0
    arrays = {path: path.stat().st_ino for path in public.rglob("array.npy")}
    assert as_account(BEN, lambda: main(f"{TUNE} --trials 4".split())) == 0
    assert {path: path.stat().st_ino for path in public.rglob("array.npy")} == arrays

    Path("task.yaml").write_text(Path("task.yaml").read_text() + "preprocessing: {lowpass: 30}\n")
    assert as_account(BEN, lambda: main(["run", "task.yaml", "--prepare"])) == 0
    assert {path.stat().st_uid for path in public.rglob("array.npy")} == {ANN, BEN}
    assert as_account(ANN, lambda: main(f"{TUNE} --trials 1".split())) == 0
    assert as_account(ANN, lambda: not readable_files()) == 0
    assert as_account(EVE, lambda: readable_files() or None) == 0


@pytest.mark.long
def test_a_private_cache_is_shared_as_the_error_says(public):
    def prepare():
        return main(["run", "task.yaml", "--prepare"])

    cache = public / "lab" / "cache"
    cache.mkdir()
    os.chown(cache, ANN, ANN)
    assert as_account(ANN, prepare) == 0
    assert as_account(BEN, prepare) != 0
    for path in (cache, *cache.rglob("*")):
        os.chown(path, -1, LAB)
    cache.chmod(0o2770)
    assert [as_account(user, prepare) for user in (ANN, BEN)] == [0, 0]
    assert {path.stat().st_uid for path in cache.rglob("*")} == {ANN}


@pytest.mark.long
def test_a_colleague_who_is_shut_out_of_a_stores_artifacts_is_told(public, empty_database):
    """Under 0.1.0, a folder that the group could write to was enough."""
    os.chown("lab", ANN, LAB)
    Path("lab").chmod(0o775)
    os.chown(shutil.copyfile(empty_database, "lab/mlflow.db"), ANN, LAB)
    Path("lab/mlflow.db").chmod(0o664)
    run = "run task.yaml -m noisy.yaml --no-figures --seeds"

    def bens(line):
        os.environ.update(CORTALLY_CACHE=f"{public}/lab/bens", CORTALLY_STATE=f"{public}/lab/bens")
        with Path("lab/errors").open("w") as errors, redirect_stderr(errors):
            return main(line.split())

    assert as_account(ANN, lambda: main(f"{run} 1".split())) == 0
    assert as_account(BEN, lambda: bens("runs")) == 0
    for line in ("benchmark --no-figures --output lab/report", f"{run} 2"):
        assert as_account(BEN, lambda line=line: bens(line)) == 1
        assert "chmod 2770" in Path("lab/errors").read_text()
    for path in (Path("lab"), *Path("lab").rglob("*")):
        os.chown(path, -1, LAB)
    Path("lab").chmod(0o2770)
    assert as_account(ANN, lambda: main(f"{run} 1".split())) == 0
    assert as_account(BEN, lambda: bens(f"{run} 2")) == 0
