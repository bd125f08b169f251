"""A host's list of files is checked before a download, and a folder holds one version."""

import json
import re

import pytest

from cortally import CortallyError
from cortally.base.errors import RecordingError
from cortally.base.hashing import hash_json
from cortally.base.notes import collect_notes
from cortally.catalog import read_task
from cortally.mlproject.data.sources import download_recordings, find_recordings
from tests.data.hosts import digest, serving
from tests.data.test_hosts import contents, posed, zipped
from tests.simulated.folders import write_table
from tests.simulated.releases import BOLD5000_LIST, THINGS_PICTURE

PUBLISHED = {"kind": "published", "pattern": "s{subject}.edf"}
BIDS = {"kind": "bids"}
FIRST, SECOND = (f"sub-{n}/eeg/sub-{n}_task-a_eeg.edf" for n in (1, 2))


@pytest.fixture
def site(monkeypatch):
    with serving(monkeypatch) as site:
        site.files = {"set/s1.edf": b"1", "set/s2.edf": b"2", "set/people.csv": b"subject\n1\n2\n"}
        yield site


def caveats(problem, data):
    return " ".join({text for own in find_recordings(problem, data) for text in own.caveats})


@pytest.mark.parametrize(
    ("source", "download", "cause"),
    [
        ({}, {"requires": "set/test.csv"}, r"names set/test\.csv, which the host does not list"),
        ({}, {"requires": "*/*.csv", "include": "*/*.edf"}, r"people\.csv, which 'include' leaves"),
        ({}, {"include": ["*/*", "st/*"]}, r"'st/\*' of 'include' matches none .* set/s1\.edf"),
        ({}, {"include": "*/*.csv"}, r"admit none of the host's recordings, such as set/s1\.edf"),
        ({"exclude": "*.edf"}, {}, "admit none of the host's recordings"),
        ({"pattern": "s{subject}.bdf"}, {}, r"no file that matches 's\{subject\}\.bdf'"),
        ({"participants": "persons.csv"}, {}, r"'participants' names persons\.csv, which the host"),
        ({"participants": "people.csv"}, {"include": "*/*.edf"}, "which 'include' leaves out"),
        ({"subjects": 3}, {}, "at most 2 subjects, and d has 3"),
    ],
)
def test_nothing_is_fetched_if_the_reader_would_lack_a_file(
    site, tmp_path, source, download, cause
):
    with pytest.raises(RecordingError, match=f"{cause}.* Nothing was downloaded"):
        download_recordings(posed(source=PUBLISHED | source, **download), tmp_path)
    assert not site.fetched
    assert not list(tmp_path.iterdir())


def test_a_listing_that_has_all_that_is_needed_is_fetched(site, tmp_path):
    source = PUBLISHED | {"participants": "people.csv", "subjects": 2}
    problem = posed(source=source, requires="set/*.csv", include=["*/*.edf", "*/*.csv"])
    assert download_recordings(problem, tmp_path) == 2


def test_a_required_file_may_be_supplied_by_hand(site, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/test.csv").touch()
    assert download_recordings(posed(requires="test.csv"), tmp_path) == 2


def test_only_an_archive_that_may_hold_the_recordings_puts_off_the_check(site, tmp_path):
    problem, archive = posed(source=PUBLISHED | {"subjects": 3}), zipped(site.files)
    site.files["code.zip"] = zipped({"a.py": b""})
    with pytest.raises(RecordingError, match="at most 2 subjects"):
        download_recordings(problem, tmp_path)
    site.files = {"all.zip": archive}
    assert "this copy has 2 subjects" in caveats(problem, tmp_path)


@pytest.mark.parametrize(
    ("ending", "where", "include", "cause"),
    [
        ("meg.fif", {}, "**/*", "no eeg recording that is named as BIDS requires"),
        ("eeg.vhdr", {"task": "b"}, "**/*", "admit none of the host's recordings"),
        ("eeg.vhdr", {}, "**/*.vhdr", r"cannot be read without \S+_eeg\.eeg"),
    ],
)
def test_a_bids_listing_needs_whole_recordings(site, tmp_path, ending, where, include, cause):
    names = [FIRST.replace("eeg.edf", own) for own in (ending, "eeg.eeg")]
    site.files = dict.fromkeys([*names, "README"], b"x")
    with pytest.raises(RecordingError, match=cause):
        download_recordings(posed("openneuro", BIDS, where, include=include), tmp_path)
    assert not site.fetched


@pytest.mark.parametrize(
    ("release", "task", "dataset"),
    [
        ("ds004504", "eeg/dementia_diagnosis", "Miltiadous2023Dice"),
        ("ds003825", "eeg/image", "Grootswagers2022Human"),
        ("ds004212", "meg/image", "Hebart2023ThingsMeg"),
        ("ds004192", "fmri/image", "Hebart2023ThingsBold"),
        ("ds001499", "fmri/image", "Chang2019Bold5000"),
    ],
)
def test_the_catalogue_accepts_real_listings_and_refuses_half_of_one(
    site, tmp_path, real_data, release, task, dataset
):
    (problem,) = read_task(task).problems([dataset])
    site.list_as(real_data / "metadata" / release)
    for folder, file in (THINGS_PICTURE, BOLD5000_LIST):
        write_table(tmp_path / folder / file, ["a picture"])
    with pytest.raises(
        RecordingError, match=r"lacks [\d,]+ files, [\d.]+ GB.* with `download=True`"
    ):
        find_recordings(problem, tmp_path)
    assert f'"{release}"' in site.queries[0]
    last = max(re.findall(r"\bsub-\w*?\d+", " ".join(site.files)))
    site.files = {name: body for name, body in site.files.items() if last not in name}
    if problem.dataset.source.subjects:
        with pytest.raises(RecordingError, match="at most"):
            find_recordings(problem, tmp_path)
    assert not site.fetched


def test_the_file_that_no_release_of_things_eeg_has_is_missed_at_once(site, tmp_path, real_data):
    site.list_as(real_data / "metadata/ds003825")
    problem = posed(
        "openneuro", BIDS, id="ds003825", version="1.2.0", requires="**/test_images.csv"
    )
    with pytest.raises(RecordingError, match=r"test_images\.csv, .* not list for ds003825 1\.2\.0"):
        download_recordings(problem, tmp_path)
    assert not site.fetched


@pytest.mark.parametrize(("absent", "n_caveats"), [(0, 0), (1, 1)])
def test_only_the_papers_own_35_subjects_are_no_incomplete_copy(tmp_path, absent, n_caveats):
    (problem,) = read_task("eeg/mental_arithmetic").problems()
    names = [f"Subject{number:02}" for number in range(36)]
    (tmp_path / "subject-info.csv").write_text("\n".join(["Subject", *names]))
    for name in set(names) - {names[absent]}:
        (tmp_path / f"{name}_1.edf").write_text(name)
    assert caveats(problem, tmp_path).count("35 subjects, and a whole one has 36") == n_caveats


def test_a_folder_of_another_version_is_neither_scored_nor_added_to(site, tmp_path):
    first, second = posed("figshare", version=1), posed("figshare", version=2)
    assert not caveats(first, tmp_path)
    before = contents(tmp_path)
    site.files |= {"set/s2.edf": b"X", "set/s3.edf": b"3"}
    with pytest.raises(RecordingError, match="holds version 1 of 7, and the task names 2"):
        find_recordings(second, tmp_path)
    with pytest.raises(RecordingError, match=r"another version .* differs in set/s2\.edf\."):
        download_recordings(second, tmp_path)
    assert (contents(tmp_path), len(find_recordings(first, tmp_path))) == (before, 2)


def test_a_version_that_only_adds_files_is_fetched_when_asked(site, tmp_path):
    find_recordings(posed("figshare", version=1), tmp_path)
    site.files["set/s3.edf"] = b"3"
    assert download_recordings(posed("figshare", version=2), tmp_path) == 3
    assert not caveats(posed("figshare", version=2), tmp_path)


@pytest.mark.parametrize("change", [{"set/s1.edf": b"X"}, {}], ids=["changed", "withdrawn"])
def test_a_download_of_the_latest_is_not_finished_with_a_later_one(site, tmp_path, change):
    site.cut["set/s2.edf"] = 0
    with pytest.raises(CortallyError, match="stopped"):
        find_recordings(posed("figshare", version=None), tmp_path)
    site.files, site.cut = {"set/s2.edf": b"2"} | change, {}
    with pytest.raises(RecordingError, match=r"differs in set/s1\.edf"):
        find_recordings(posed("figshare", version=None), tmp_path)


def write_first_release(folder, host, dataset, files):
    """Write a folder as 0.1.0 downloaded it: its list has no version."""
    rows = []
    for name, body in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body)
        checksum = "etag" if host == "openneuro" else f"md5:{digest('md5', body)}"
        rows.append([name, "", len(body), checksum])
    (folder / f".cortally-files-{hash_json([host, [dataset]])[:8]}.json").write_text(
        json.dumps(rows)
    )


def test_a_folder_of_unknown_version_opens_and_says_so_until_it_is_compared(site, tmp_path):
    write_first_release(tmp_path / "d", "figshare", "7", site.files)
    assert not caveats(posed("figshare", version=None), tmp_path)
    assert "not known to be the version" in caveats(posed("figshare"), tmp_path)
    assert not site.asked
    site.busy = {"/": [(404, {})]}
    with collect_notes(quiet=True) as notes:
        assert download_recordings(posed("figshare"), tmp_path) == 2
    assert "is used as it is" in notes[0]
    assert caveats(posed("figshare"), tmp_path)
    assert download_recordings(posed("figshare"), tmp_path) == 2
    assert (caveats(posed("figshare"), tmp_path), site.fetched) == ("", [])


def test_a_folder_of_unknown_version_that_differs_is_not_confirmed(site, tmp_path):
    write_first_release(tmp_path / "d", "figshare", "7", site.files | {"set/s2.edf": b"X"})
    with pytest.raises(RecordingError, match=r"differs in set/s2\.edf"):
        download_recordings(posed("figshare"), tmp_path)
    assert "not known to be the version" in caveats(posed("figshare"), tmp_path)


def test_a_copy_with_a_file_of_another_size_is_not_taken_for_the_hosts_version(site, tmp_path):
    (tmp_path / "d/set").mkdir(parents=True)
    (tmp_path / "d/set/s1.edf").write_bytes(b"mine")
    with collect_notes(quiet=True):
        download_recordings(posed("figshare"), tmp_path)
    assert "not known to be the version" in caveats(posed("figshare"), tmp_path)


def described(version):
    doi = f"doi:10.18112/openneuro.ds000001.v{version}"
    return {"dataset_description.json": json.dumps({"DatasetDOI": doi}).encode(), FIRST: b"1"}


@pytest.mark.parametrize("has_list", [True, False])
def test_a_folder_from_openneuro_states_its_own_version(site, tmp_path, has_list):
    write_first_release(tmp_path / "d", "openneuro", "ds000001", described("1.0.0"))
    if not has_list:
        next((tmp_path / "d").glob(".cortally-*")).unlink()
    assert not caveats(posed("openneuro", BIDS), tmp_path)
    later = posed("openneuro", BIDS, version="1.0.1")
    assert "is version 1.0.0 of ds000001, and the task names 1.0.1" in caveats(later, tmp_path)
    site.files = described("1.0.1") | {SECOND: b"2"}
    with pytest.raises(RecordingError, match=r"differs in dataset_description\.json"):
        download_recordings(later, tmp_path)
    site.files = described("1.0.0") | {SECOND: b"2"}  # The authors did not renew the DOI.
    assert download_recordings(later, tmp_path) == 2
    assert not caveats(later, tmp_path)
