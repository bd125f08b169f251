"""Each study's own download, from a loopback server that answers as its host does."""

import hashlib
import io
import json
import os
import shlex
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pytest

from cortally.base.errors import CortallyError, InputError
from cortally.catalog import read_task
from cortally.mlproject.data.sources import neuralfetch
from cortally.mlproject.data.sources.neuralfetch.studies import KNOWN
from tests.neuralfetch.files import made


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server, unquote(urlsplit(self.path).path)
        site.asked.append(path)
        site.agents.add(self.headers["User-Agent"])
        body = site.pages.get(path, b"")
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        is_busy = path in site.busy and site.asked.count(path) == 1
        self.send_response(429 if is_busy else 200 if path in site.pages else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body[: site.cut.pop(path, None)])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    """``pages`` are served. Those in ``busy`` are refused once, and those in ``cut`` break once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.pages, server.cut, server.busy = {}, {}, set()
        server.asked, server.agents = [], set()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for host in ("ZENODO", "FIGSHARE", "HUGGINGFACE"):
            monkeypatch.setenv(f"CORTALLY_{host}_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def osf(site, monkeypatch):
    """Return a function that publishes files as an OSF project."""
    session = pytest.importorskip("osfclient.models.session")
    monkeypatch.setattr(
        session.OSFSession, "build_url", lambda _, *parts: "/".join([site.url, *parts])
    )
    monkeypatch.setattr(session.OSFSession, "get", session.OSFSession.get.__wrapped__)

    def entry(page, **attributes):
        names = "title date_created date_modified description path name node provider"
        address = site.url + quote(page)
        return {
            "id": page,
            "attributes": dict.fromkeys(names.split(), "x") | attributes,
            "links": dict.fromkeys(("self", "upload", "html", "delete", "new_folder"), address),
            "relationships": {"files": {"links": {"related": {"href": address}}}},
        }

    def publish(project, files):
        rows = [
            entry(f"/osf/{name}", kind="file", materialized_path=f"/{name}", size=len(body))
            for name, body in files.items()
        ]
        for row in rows:
            row["attributes"]["extra"] = {"hashes": {}}
        site.pages |= {f"/osf/{name}": body for name, body in files.items()}
        site.pages[f"/guids/{project}"] = {"data": {"type": "nodes"}}
        site.pages[f"/nodes/{project}"] = {"data": entry("/storages")}
        site.pages["/storages"] = {"data": [entry("/files")]}
        site.pages["/files"] = {"data": rows, "links": {"next": None}}

    return publish


def download(task, dataset, data):
    """Return the study's visible files afterwards, without neuralfetch's marks of success."""
    (problem,) = read_task(task).problems([dataset])
    neuralfetch.download(problem.dataset.source, problem, data)
    folder = data / dataset / "download"
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("[!.]*")
        if path.is_file() and "success" not in path.name
    }


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return buffer.getvalue()


def on_huggingface(site, repository, revision, files):
    site.pages[f"/api/datasets/{repository}/tree/{revision}"] = [
        {"type": "file", "path": name, "size": len(body)}
        | {"lfs": {"oid": hashlib.sha256(body).hexdigest()}}
        for name, body in files.items()
    ]
    site.pages |= {f"/datasets/{repository}/resolve/{revision}/{n}": b for n, b in files.items()}


TYPING = {
    "EEG/EEG/002_DECOMEG_S1_9696_task1.vhdr": b"header",
    "EEG/logs/S2_session1_block1_list1.mat": b"log",
    "MEG/FIF/05_3660/230405/block1.fif": b"signal",
    "MEG/logs/S5-session1_block1.mat": b"other log",
}


@pytest.mark.parametrize("half", ["Eeg", "Meg"])
def test_each_typing_study_fetches_its_half_of_one_revision(site, data, half):
    revision = "88f9096c6ce3a3fb17cc7b8e3131ff7f96da5684"
    on_huggingface(site, "bcbl190626/SpanishBCBL", revision, TYPING)

    fetched = download(f"{half.lower()}/typing", f"Levy2026Noninvasive{half}", data)

    assert fetched == {name: body for name, body in TYPING.items() if name[:3] == half.upper()}


def test_a_release_without_its_channel_names_is_not_fetched(site, data):
    pair = "eeg/schizophrenia_diagnosis", "Albrecht2019Increased", data
    release = "jalauer/Albrecht2019", "53b7c8732740f56325687eca673ae2eed8a2c5f6"
    files = {"data/CC_EEG_s101_P.mat": b"signal"}
    on_huggingface(site, *release, files)
    with pytest.raises(CortallyError, match=r"MMN_ElectrodeCoords_MA2\.ced"):
        download(*pair)
    assert len(site.asked) == 1

    files["MMN_ElectrodeCoords_MA2.ced"] = b"names"
    on_huggingface(site, *release, files | {"Not_used/CC_EEG_s118_P.mat": b"other"})
    assert download(*pair) == files


def test_a_download_that_neuralfetch_has_finished_is_kept(site, data):
    folder = data / "Levy2026NoninvasiveEeg" / "download"
    made(folder / "EEG" / "logs" / "mine.mat").write_bytes(b"mine")
    (folder / "huggingface_SpanishBCBL_success_download.txt").write_text("success")

    assert download("eeg/typing", "Levy2026NoninvasiveEeg", data) == {"EEG/logs/mine.mat": b"mine"}
    assert not site.asked


def test_things_eeg2_needs_no_password(site, osf, data, monkeypatch):
    pytest.importorskip("pyunpack")
    monkeypatch.delenv("NEURALFETCH_THINGS_PASSWORD", raising=False)
    raw = {"ch_names": ["Cz", "stim"], "ch_types": ["eeg", "stim"], "sfreq": 1000}
    raw |= {"lowpass": 100, "highpass": 0.01, "raw_eeg_data": np.zeros((2, 10))}
    np.save(buffer := io.BytesIO(), raw)
    archives = {
        f"sub-{n:02}.zip": zipped({f"sub-{n:02}/ses-01/raw_eeg_test.npy": buffer.getvalue()})
        for n in range(1, 11)
    }
    site.pages |= {f"/{name}": body for name, body in archives.items()}
    site.pages["/v2/articles/18470912/versions/4/files"] = [
        {"id": 1, "name": name, "size": len(body), "download_url": f"{site.url}/{name}"}
        | {"computed_md5": hashlib.md5(body).hexdigest()}
        for name, body in archives.items()
    ]
    pictures = {
        f"{part}_images.zip": zipped({f"{part}_images/00001_thing/thing_01b.jpg": b"picture"})
        for part in ("training", "test")
    }
    osf("y63gw", pictures)

    fetched = download("eeg/image", "Gifford2022Large", data)

    assert fetched["test_images/00001_thing/thing_01b.jpg"] == b"picture"
    assert sum(name.endswith("/raw_eeg_test_raw.fif") for name in fetched) == 10
    assert not (data / "THINGS-images").exists()


def test_a_file_from_osf_that_broke_off_is_fetched_again(site, osf, data):
    # The study takes the spaces out of the names that its folders have on OSF.
    osf("q3zws", {"task1- SR/Raw data/ZAB/ZAB_SR1_EEG.mat": b"all of the signal"})
    site.cut["/osf/task1- SR/Raw data/ZAB/ZAB_SR1_EEG.mat"] = 3
    site.busy.add("/files")
    with pytest.raises(CortallyError, match="Run the command again"):
        download("eeg/sentence", "Hollenstein2018Zuco", data)

    assert download("eeg/sentence", "Hollenstein2018Zuco", data) == {
        "task1-SR/Rawdata/ZAB/ZAB_SR1_EEG.mat": b"all of the signal"
    }


def test_an_archive_from_zenodo_that_was_half_unpacked_is_unpacked_again(site, data, monkeypatch):
    # From the third subject on, COG-BCI's archives repeat the subject's folder.
    first = {f"sub-01/ses-S1/eeg/MATBeasy.{suffix}": b"one" for suffix in ("set", "fdt")}
    third = {"sub-03/sub-03/ses-S1/eeg/MATBeasy.set": b"three"}
    files = {"sub-01.zip": zipped(first), "sub-03.zip": zipped(third), "triggerlist.txt": b"codes"}
    site.pages["/api/records/7413650"] = {
        "files": [
            {"key": name, "size": len(body), "checksum": f"md5:{hashlib.md5(body).hexdigest()}"}
            for name, body in files.items()
        ]
    }
    site.pages |= {f"/records/7413650/files/{name}": body for name, body in files.items()}
    site.busy.add("/api/records/7413650")
    read = zipfile.ZipFile.read

    def fill_disk(archive, name):
        if name.endswith(".fdt"):
            raise OSError("No space left on device")
        return read(archive, name)

    with monkeypatch.context() as patches:
        patches.setattr(zipfile.ZipFile, "read", fill_disk)
        with pytest.raises(CortallyError, match="the disk is full"):
            download("eeg/mental_workload", "Hinss2023Open", data)

    fetched = download("eeg/mental_workload", "Hinss2023Open", data)
    assert fetched == first | third | {"triggerlist.txt": b"codes"}
    assert {agent.partition("/")[0] for agent in site.agents} == {"cortally"}


def test_a_subject_whom_moabb_could_not_fetch_is_asked_for_again(data, monkeypatch):
    from moabb.datasets import BNCI2022_001

    providers, failures = [], [7]

    def get_data(dataset, subjects, cache_config):
        providers.append(os.environ.get("MOABB_DOWNLOAD_PROVIDER"))
        if subjects == failures:
            raise ConnectionError(failures.pop())
        return {subjects[0]: {"0task": {"0": None}}}

    monkeypatch.setattr(BNCI2022_001, "get_data", get_data)
    monkeypatch.setenv("_MNE_FAKE_HOME_DIR", str(data.parent))
    n_listed = []
    for _ in range(3):
        download("eeg/mental_workload", "Jao2023Eeg", data)
        n_listed.append((data / "moabb/Jao2023Eeg/timelines.csv").read_text().count("0task"))

    assert n_listed == [12, 13, 13]
    assert providers == ["upstream"] * 26


def test_a_folder_that_a_shell_would_misread_is_refused(data, monkeypatch):
    from neuralfetch.studies.allen2022massive import Allen2022MassiveRaw

    monkeypatch.setattr(Allen2022MassiveRaw, "download", lambda study: None)
    with pytest.raises(InputError, match="to a shell without quotes"):
        download("fmri/image", "Allen2022MassiveRaw", data / "my data")
    assert download("fmri/image", "Allen2022MassiveRaw", data) == {}


def test_the_facts_are_of_studies_that_exist(data):
    from neuralset import Study

    assert [type(Study(name=name, path=data)).__name__ for name in KNOWN] == list(KNOWN)


def test_a_missing_client_is_installed_into_this_environment(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "globus_sdk", None)
    with pytest.raises(InputError) as raised:
        download("eeg/speech", "Brennan2019Hierarchical", data)
    assert f"{shlex.quote(sys.executable)} -m pip install 'globus-sdk>=4.5'" in str(raised.value)
