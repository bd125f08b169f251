"""The catalogue's downloads name one version each, which cannot change."""

import re

import pytest

from cortally.catalog import list_tasks, read_task

pytestmark = pytest.mark.quick

# A record of Zenodo is one version by itself. On Hugging Face, only a commit cannot move.
PINS = {
    "openneuro": r"\d+\.\d+\.\d+",
    "nemar": r"\d+\.\d+\.\d+",
    "physionet": r"\d+(\.\d+)+",
    "figshare": r"\d+",
    "huggingface": r"[0-9a-f]{40}",
    "zenodo": r".*",
}


def catalogue_downloads():
    """Return each hosted pair's name, host, ``id`` and version."""
    rows = []
    for task in list_tasks():
        for name, dataset in read_task(task).spec.datasets.items():
            if download := getattr(dataset.source, "download", None):
                rows += [
                    (f"{task} {name}", download.host, *pin) for pin in download.versions.items()
                ]
    return rows


def test_every_download_but_one_is_pinned():
    rows = catalogue_downloads()
    assert {host for _, host, _, _ in rows} == PINS.keys()
    unpinned = [
        pair for pair, host, _, version in rows if not re.fullmatch(PINS[host], version or "")
    ]
    # The commit of this repository is not known.
    assert unpinned == ["eeg/parkinsons_diagnosis Singh2021Timing"]


def test_tasks_that_share_a_dataset_name_the_same_version():
    """They share its folder, which can hold only one."""
    pins = {(host, dataset, version) for _, host, dataset, version in catalogue_downloads()}
    assert len(pins) == len({pin[:2] for pin in pins})
