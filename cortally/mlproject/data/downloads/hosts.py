"""Asks each host for the names, sizes and checksums of a dataset's files."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, urljoin
from xml.etree import ElementTree

import requests

from cortally.base.errors import InputError
from cortally.base.notes import warn
from cortally.base.phrases import counted, listing
from cortally.mlproject.data.downloads.transfer import TIMEOUT, RemoteFile

Files = Iterator[RemoteFile]
_FIGSHARE_PAGE = 1000
_OPENNEURO_FILES = "files(recursive: true) { id filename urls size }"
_ANNEX_KEY = re.compile(r"(SHA256|MD5)E?-s\d+--([0-9a-f]+)")
_EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def address(host: str) -> str:
    """Return the host's base URL, which a variable such as ``CORTALLY_ZENODO_URL`` replaces."""
    return (os.environ.get(f"CORTALLY_{host.upper()}_URL") or HOSTS[host][0]).rstrip("/")


def list_files(session: requests.Session, host: str, dataset: str, version: str | None) -> Files:
    """List a version of a dataset, or its latest."""
    return HOSTS[host][1](session, address(host), dataset, version)


def _get(session: requests.Session, url: str, **query: Any) -> requests.Response:
    response = session.get(url, params=query, timeout=TIMEOUT)
    response.raise_for_status()
    return response


def _openneuro(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    name, tag = json.dumps(dataset), json.dumps(version)
    query = (
        f"snapshot(datasetId: {name}, tag: {tag}) {{ {_OPENNEURO_FILES} }}"
        if version
        else f"dataset(id: {name}) {{ latestSnapshot {{ {_OPENNEURO_FILES} }} }}"
    )
    body = {"query": f"query {{ {query} }}"}
    response = session.post(f"{base}/crn/graphql", json=body, timeout=TIMEOUT)
    response.raise_for_status()
    answer = response.json()
    if answer.get("errors"):
        raise OSError(answer["errors"][0]["message"])
    data = answer["data"]
    for file in (data["snapshot"] if version else data["dataset"]["latestSnapshot"])["files"]:
        name, size = file["filename"], int(file["size"])
        checksum = _openneuro_checksum(file["id"])
        # A symbolic link is listed as empty, but is sent as its target's name.
        is_link = size == 0 and checksum.startswith("git:") and file["id"] != _EMPTY_BLOB
        if not (is_link or name.startswith(".datalad/")):
            yield RemoteFile(name, (file["urls"] or [""])[0], size, checksum)


def _openneuro_checksum(identifier: str) -> str:
    """A file's ``id`` is its key in git-annex, or else its hash in Git."""
    if key := _ANNEX_KEY.match(identifier):
        return f"{key[1].lower()}:{key[2]}"
    return f"git:{identifier}" if re.fullmatch("[0-9a-f]{40}", identifier) else ""


def _nemar(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    index = _get(session, f"{base}/{dataset}/").json()
    versions = {release["version"].removeprefix("v"): release for release in index["versions"]}
    wanted = (version or index["latest"] or "").removeprefix("v")
    if wanted not in versions:
        raise OSError(f"it has no version {wanted}, only {listing(versions) or 'none'}")
    url = urljoin(f"{base}/", versions[wanted]["manifest_url"])
    for file in _get(session, url).json():
        checksum = file.get("checksum") and f"{file['checksum_algorithm']}:{file['checksum']}"
        # The other address is signed, and may expire during a long download.
        link = urljoin(url, file.get("bytes_url") or file["url"])
        yield RemoteFile(file["path"], link, int(file["size"]), checksum or "")


def _zenodo(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    record = _get(session, f"{base}/api/records/{dataset}").json()
    stated = record.get("metadata", {}).get("version")
    if version and stated and stated.removeprefix("v") != version.removeprefix("v"):
        raise InputError(
            f"Zenodo's record {dataset} is version {stated}, and the task names {version}. Each "
            "version has a record of its own: give that one's number as 'id'."
        )
    for file in record["files"]:
        # The number that stands for all versions of a record leads to the latest.
        url = f"{base}/records/{record.get('id', dataset)}/files/{quote(file['key'])}"
        yield RemoteFile(file["key"], url, int(file["size"]), file["checksum"])


def _physionet(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    if not version:
        raise InputError(f"Give the 'version' of PhysioNet's {dataset} under 'download'.")
    prefix, files = f"{dataset}/{version}/", []
    query = {"list-type": "2", "prefix": prefix}
    while True:
        page = ElementTree.fromstring(_get(session, f"{base}/", **query).content)
        for item in page.iterfind("{*}Contents"):
            key, size, tag = (item.findtext(f"{{*}}{name}", "") for name in ("Key", "Size", "ETag"))
            name, url = key.removeprefix(prefix), f"{base}/{quote(key)}"
            if not key.endswith("/"):
                # S3's tag is an MD5 unless the file was uploaded in parts.
                md5 = re.fullmatch('"?([0-9a-f]{32})"?', tag)
                files.append(RemoteFile(name, url, int(size), f"md5:{md5[1]}" if md5 else ""))
        token = page.findtext("{*}NextContinuationToken")
        if not token:
            break
        query["continuation-token"] = token
    sums = "".join(_get(session, f.url).text for f in files if f.name == "SHA256SUMS.txt")
    known = {line[64:].lstrip(" *"): f"sha256:{line[:64]}" for line in sums.splitlines()}
    return (file._replace(checksum=known.get(file.name, file.checksum)) for file in files)


def _figshare(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    article = f"{base}/v2/articles/{dataset}" + (f"/versions/{version}" if version else "")
    files: list[dict[str, Any]] = []
    while len(files) % _FIGSHARE_PAGE == 0:
        page = len(files) // _FIGSHARE_PAGE + 1
        more = _get(session, f"{article}/files", page=page, page_size=_FIGSHARE_PAGE).json()
        if not more:
            break
        files += more
    # figshare goes on listing files that it has lost, without a checksum of its own.
    lost = [file["name"] for file in files if not file["computed_md5"]]
    if lost:
        warn(f"figshare lists but does not hold {counted(len(lost), 'file')}: {listing(lost)}.")
    names = Counter(file["name"] for file in files)
    for file in files:
        name = file["name"] if names[file["name"]] == 1 else f"{file['id']}_{file['name']}"
        md5 = file["computed_md5"]
        if md5:
            yield RemoteFile(name, file["download_url"], int(file["size"]), f"md5:{md5}")


def _huggingface(session: requests.Session, base: str, dataset: str, version: str | None) -> Files:
    revision = version or "main"
    url = f"{base}/api/datasets/{dataset}/tree/{revision}?recursive=true"
    while url:
        response = _get(session, url)
        for file in response.json():
            if file["type"] == "file":
                link = f"{base}/datasets/{dataset}/resolve/{revision}/{quote(file['path'])}"
                large = file.get("lfs")
                checksum = f"sha256:{large['oid']}" if large else f"git:{file['oid']}"
                yield RemoteFile(file["path"], link, int(file["size"]), checksum)
        url = response.links.get("next", {}).get("url", "")


HOSTS: dict[str, tuple[str, Callable[[requests.Session, str, str, str | None], Files]]] = {
    "openneuro": ("https://openneuro.org", _openneuro),
    "nemar": ("https://data.nemar.org", _nemar),
    "zenodo": ("https://zenodo.org", _zenodo),
    "physionet": ("https://physionet-open.s3.amazonaws.com", _physionet),
    "figshare": ("https://api.figshare.com", _figshare),
    "huggingface": ("https://huggingface.co", _huggingface),
}
