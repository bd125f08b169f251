"""Downloads, from a local imitation of each host."""

import io
import shutil
import time
import zipfile
from functools import partial
from types import SimpleNamespace

import numpy as np
import pooch
import pytest
import requests

from cortally import CortallyError, __version__
from cortally.base.errors import RecordingError
from cortally.base.notes import collect_notes
from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.downloads import transfer
from cortally.mlproject.data.sources import download_recordings, find_recordings
from cortally.mlproject.data.sources.libraries import fetching
from tests.data.hosts import DOWNLOADS, digest, self_signed, serving

NAMES = ["s1.edf", "s2.edf", "s3 é+&.edf", "notes/read me.txt", "s4.edf"]


@pytest.fixture
def site(monkeypatch):
    with serving(monkeypatch) as site:
        site.files = {name: np.random.default_rng(n).bytes(200_000) for n, name in enumerate(NAMES)}
        yield site


def posed(host="zenodo", source=(), where=(), **download):
    own = dict(source) or {"kind": "published", "pattern": "s{subject}.edf"}
    own["download"] = {"host": host, **DOWNLOADS[host], **download}
    dataset = {"source": own, "labels": {"events": ["a", "b"]}, "where": dict(where)}
    task = {"name": "t", "window": {"duration": 1}, "datasets": {"d": dataset}}
    return Problem(TaskSpec.model_validate(task), "d")


def contents(folder):
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return stream.getvalue()


@pytest.mark.quick
@pytest.mark.parametrize("host", DOWNLOADS)
def test_a_small_dataset_is_fetched_once_with_its_size_stated(site, tmp_path, capsys, host):
    assert len(find_recordings(posed(host), tmp_path)) == 4
    assert contents(tmp_path / "d") == site.files
    assert f"Downloading 5 files, 1.0 MB, from {site.url}" in capsys.readouterr().err
    site.asked.clear()
    assert download_recordings(posed(host), tmp_path) == 4
    assert not site.asked


@pytest.mark.quick
@pytest.mark.parametrize("host", DOWNLOADS)
@pytest.mark.parametrize("name", NAMES[:2])
def test_a_damaged_file_never_gets_its_name(site, tmp_path, host, name):
    site.sent[name] = site.files[name][::-1]
    with pytest.raises(CortallyError, match=f"{name} does not have the checksum"):
        find_recordings(posed(host), tmp_path)
    assert name not in contents(tmp_path / "d")


def test_physionets_own_checksums_count(site, tmp_path):
    site.files["SHA256SUMS.txt"] = f"{digest('sha256', b'other')} s2.edf\n".encode()
    with pytest.raises(CortallyError, match=r"s2\.edf does not have the checksum"):
        find_recordings(posed("physionet"), tmp_path)


@pytest.mark.quick
@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_is_never_used_and_goes_on_where_it_stopped(site, tmp_path, ranges):
    site.cut["s4.edf"], site.ranges = 150_000, ranges
    for _ in range(2):  # Three subjects are on disk, and could be split.
        with pytest.raises(CortallyError, match="Run the command again"):
            find_recordings(posed(), tmp_path)
    site.cut.clear()
    site.fetched.clear()
    assert len(find_recordings(posed(), tmp_path)) == 4
    ((name, start),) = site.fetched
    assert (name, start > 130_000) == ("s4.edf", ranges)
    assert contents(tmp_path / "d") == site.files


def test_an_unfinished_download_is_recognised_without_the_host(site, tmp_path, monkeypatch):
    site.cut["s4.edf"] = 0
    with pytest.raises(CortallyError, match="stopped"):
        find_recordings(posed(), tmp_path)
    monkeypatch.setenv("CORTALLY_ZENODO_URL", "offline:")
    for data in (tmp_path, tmp_path / "d"):
        with pytest.raises(CortallyError, match="unfinished"):
            find_recordings(posed(), data)


def test_a_file_that_changed_on_the_host_is_not_joined_to_its_old_start(site, tmp_path):
    site.cut["s1.edf"] = 150_000
    with pytest.raises(CortallyError, match="stopped"):
        find_recordings(posed("openneuro"), tmp_path)
    site.cut.clear()
    site.files["s1.edf"] = site.files["s1.edf"][::-1]
    find_recordings(posed("openneuro"), tmp_path)
    assert contents(tmp_path / "d") == site.files
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize(("size", "fault"), [(1000, "longer"), (300_000, "shorter")])
def test_a_file_of_another_size_than_listed_is_refused(site, tmp_path, size, fault):
    site.sizes["s1.edf"] = size
    with pytest.raises(CortallyError, match=f"{fault} than the host's list"):
        find_recordings(posed(), tmp_path)


def test_a_large_dataset_waits_to_be_asked_and_for_room(site, tmp_path, monkeypatch):
    site.sizes["s1.edf"] = 3 * 10**9
    with pytest.raises(RecordingError, match=r"5 files, 3\.0 GB, .* with `download=True`"):
        find_recordings(posed(), tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**9))
    with pytest.raises(CortallyError, match=r"needs 3\.0 GB .* 1\.0 GB free"):
        download_recordings(posed(), tmp_path)
    assert not site.fetched
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "name", ["../out.edf", "a/../../out.edf", "{}/out.edf", "..\\out.edf", "C:out", ".cortally-x"]
)
def test_names_cannot_leave_the_folder(site, tmp_path, name, packed):
    bad = {name.format(tmp_path): b"x"}
    site.files = {"all.zip": zipped(bad)} if packed else bad | {"s1.edf": b"x"}
    with pytest.raises(CortallyError, match="no plain path"):
        find_recordings(posed(), tmp_path / "data")
    assert not contents(tmp_path)


def test_an_archive_is_unpacked_and_deleted(site, tmp_path):
    inner = {f"set/{name}": body for name, body in site.files.items()}
    site.files = {"all.zip": zipped(inner)}
    for _ in range(2):
        assert len(find_recordings(posed(), tmp_path)) == 4
    assert (contents(tmp_path / "d"), len(site.fetched)) == (inner, 1)
    assert not list(tmp_path.rglob("*.part"))


def test_figshares_lost_files_and_repeated_names(site, tmp_path):
    site.files["s1.edf#again"], site.lost = b"again", ["s2.edf"]
    with collect_notes(quiet=True) as notes:
        find_recordings(posed("figshare"), tmp_path)
    assert set(contents(tmp_path / "d")) == {"100_s1.edf", "105_s1.edf", *NAMES[2:]}
    assert notes == ["figshare lists but does not hold 1 file: s2.edf."]


def test_a_users_own_copy_is_read_offline_and_never_overwritten(site, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/s1.edf").write_bytes(b"mine")
    assert (len(find_recordings(posed(), tmp_path)), site.asked) == (1, [])
    with collect_notes(quiet=True) as notes:
        assert download_recordings(posed(), tmp_path) == 4
    assert contents(tmp_path / "d") == site.files | {"s1.edf": b"mine"}
    assert "differ in size from the host's, and are kept: s1.edf" in notes[0]


def test_a_users_link_to_an_absent_file_is_not_replaced(site, tmp_path):
    (tmp_path / "d").mkdir()
    link = tmp_path / "d/s2.edf"
    link.symlink_to(tmp_path / "annex/s2.edf")
    (tmp_path / "d/s1.edf").write_bytes(site.files["s1.edf"])
    with pytest.raises(RecordingError, match=r"s2\.edf is a link"):
        download_recordings(posed(), tmp_path)
    assert link.is_symlink()
    link.unlink()
    assert download_recordings(posed(), tmp_path) == 4


def test_where_limits_a_bids_download_and_a_wider_task_fetches_the_rest(site, tmp_path):
    names = [f"sub-{n}/eeg/sub-{n}_task-{task}_eeg.edf" for n in (1, 2) for task in "ab"]
    site.files = {name: name.encode() for name in [*names, "README", "derivatives/x.set"]}
    source, own = {"kind": "bids"}, {"version": None, "include": ["*", "sub-*/**/*"]}
    narrow = posed("openneuro", source, {"subject": 1, "task": "a"}, **own)
    assert len(find_recordings(narrow, tmp_path)) == 1
    assert set(contents(tmp_path / "d")) == {names[0], "README"}
    assert len(find_recordings(posed("openneuro", source, **own), tmp_path)) == 4


def test_each_release_goes_into_its_own_folder_in_its_own_version(site, tmp_path):
    site.files = {"sub-1/eeg/sub-1_task-a_eeg.edf": b"x", "derivatives/x.set": b"y"}
    own = {
        "id": ["ds1", "ds2"],
        "version": {"ds2": "2.0.0", "ds1": "1.0.1"},
        "include": "sub-*/**/*",
    }
    with pytest.raises(RecordingError, match="are one recording"):
        download_recordings(posed("openneuro", {"kind": "bids"}, **own), tmp_path)
    assert set(contents(tmp_path / "d")) == {
        f"ds{n}/sub-1/eeg/sub-1_task-a_eeg.edf" for n in (1, 2)
    }
    assert '"ds1", tag: "1.0.1"' in site.queries[0]
    assert '"ds2", tag: "2.0.0"' in site.queries[1]
    with pytest.raises(ValueError, match="ds2 must be under both 'id' and 'version'"):
        posed("openneuro", id=["ds1", "ds2"], version={"ds1": "1.0.0"})


@pytest.mark.parametrize(
    ("host", "pinned", "latest"),
    [
        ("figshare", "/v2/articles/7/versions/2/files?", "/v2/articles/7/files?"),
        ("huggingface", "/resolve/c0ffeec0ffee", "/resolve/main/"),
    ],
)
def test_the_pinned_version_is_asked_for_or_else_the_latest(site, tmp_path, host, pinned, latest):
    find_recordings(posed(host), tmp_path / "pinned")
    assert (pinned in " ".join(site.asked), latest in " ".join(site.asked)) == (True, False)
    find_recordings(posed(host, version=None), tmp_path / "latest")
    assert latest in " ".join(site.asked)


def test_zenodos_number_for_all_versions_leads_to_a_record_of_one(site, tmp_path):
    with pytest.raises(CortallyError, match=r"is version v1\.0, and the task names 2\.0"):
        find_recordings(posed(id=6, version="2.0"), tmp_path)
    assert len(find_recordings(posed(id=6, version="1.0"), tmp_path)) == 4


def test_openneuros_links_are_passed_over_and_its_empty_files_are_not(site, tmp_path):
    site.files = {"link": b"s1.edf", "s1.edf": b"x", "empty": b""}
    site.links = ["link"]
    find_recordings(posed("openneuro"), tmp_path)
    assert set(contents(tmp_path / "d")) == {"s1.edf", "empty"}


@pytest.fixture
def waits(site, monkeypatch):
    """The seconds that the real schedule waits, which here pass at once."""
    seconds = []
    monkeypatch.setattr(transfer, "RETRY", transfer.RETRY.new(backoff_factor=1))
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.mark.parametrize("host", DOWNLOADS)
def test_a_busy_host_is_waited_for_as_long_as_it_asks(site, waits, tmp_path, capsys, host):
    site.busy = {"s2.edf": [(429, {"Retry-After": 90})], "/": [(502, {})] * 3}
    assert len(find_recordings(posed(host), tmp_path)) == 4
    assert (waits, site.agents) == ([2, 4, 90], {f"cortally/{__version__}"})
    assert "busy (HTTP 429). Trying again in 90 s." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Fri, 15 Jan 2027 08:02:00 GMT", [120, 120]),
        ("Fri, 15 Jan 2027 07:00:00 GMT", [2]),
        ("Fri, 31 Dec 9999 23:59:59 GMT", [3600, 3600]),
        ("9" * 30, [3600, 3600]),
        *((unreadable, [2]) for unreadable in ("1.5", "-1", "soon")),
    ],
)
def test_any_retry_after_is_survived(site, waits, tmp_path, monkeypatch, header, expected):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)  # 8:00 on that day.
    site.busy = {"s2.edf": [(429, {"Retry-After": header})] * 2}
    assert len(find_recordings(posed(), tmp_path)) == 4
    assert waits == expected


@pytest.mark.parametrize(("status", "expected"), [(503, [2, 4, 8, 16, 32, 60, 60]), (404, [])])
def test_a_host_that_stays_busy_is_given_up_and_a_refusal_is_final(
    site, waits, tmp_path, status, expected
):
    site.busy = {"s2.edf": [(status, {})] * 20}
    with pytest.raises(CortallyError, match=rf"answers {status} for s2\.edf.* again to continue"):
        find_recordings(posed(), tmp_path)
    assert waits == expected


def test_a_transfer_that_keeps_breaking_goes_on_while_it_advances(site, waits, tmp_path):
    class Cuts(list):
        def get(self, name, end):
            return self.pop(0) if name == "s1.edf" and self else end

    site.files["s1.edf"] *= 5
    site.cut = Cuts([0, 0, 0, *range(100_000, 1_000_000, 100_000)])
    find_recordings(posed(), tmp_path)
    assert (contents(tmp_path / "d"), waits, site.cut) == (site.files, [2, 4], [])


def test_a_librarys_download_has_the_same_patience_and_name(site, waits, tmp_path):
    site.busy = {"s1.edf": [(429, {"Retry-After": 7}), (503, {})]}
    url, known = f"{site.url}/file/s1.edf", f"md5:{digest('md5', site.files['s1.edf'])}"
    with fetching(tmp_path, "library"):
        pooch.retrieve(url, known, "s1.edf", tmp_path)
    assert (waits, site.agents) == ([7, 2], {f"cortally/{__version__}"})
    site.busy = {"s1.edf": [(503, {})]}
    assert requests.get(url, timeout=5).status_code == 503  # Afterwards requests is as it was.


def test_moabbs_downloads_and_listings_are_retried(site, waits, tmp_path):
    download = pytest.importorskip("moabb.datasets.download")
    site.busy = {"s1.edf": [(429, {"Retry-After": 7})], "/api/": [(503, {"Retry-After": 9})]}
    with fetching(tmp_path, "library"):
        assert download.fs_issue_request("GET", f"{site.url}/api/records/7", {})["id"] == 7
        download.download_if_missing(str(tmp_path / "s1.edf"), f"{site.url}/file/s1.edf", False)
    assert (contents(tmp_path), waits) == ({"s1.edf": site.files["s1.edf"]}, [9, 7])


def test_moabb_takes_no_file_from_a_host_that_is_not_trusted(tmp_path, monkeypatch):
    download = pytest.importorskip("moabb.datasets.download")
    certificate, folder = self_signed(tmp_path / "host.pem"), tmp_path / "data"
    with serving(monkeypatch, certificate) as site:
        site.files = {"s1.npy": b"samples"}
        fetch = partial(
            download.download_if_missing, str(folder / "s1.npy"), f"{site.url}/file/s1.npy", False
        )
        refused = pytest.raises(CortallyError, match=r"Cannot verify .*127\.0\.0\.1.*CA_BUNDLE")
        with refused, fetching(folder, "library"):
            fetch()
        assert not contents(folder)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        with fetching(folder, "library"):
            fetch()
    assert contents(folder) == site.files


@pytest.mark.parametrize(
    ("host", "wrong", "cause"),
    [
        ("zenodo", {"id": "8"}, "404"),
        ("nemar", {"version": "3"}, "no version 3, only 2.0.0, 1.0.0"),
    ],
)
def test_a_dataset_that_the_host_lacks(site, tmp_path, host, wrong, cause):
    with pytest.raises(CortallyError, match=f"{cause}.* put a whole copy"):
        find_recordings(posed(host, **wrong), tmp_path)
