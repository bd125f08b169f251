"""A user's task on real releases: their names and sidecars, with simulated signals."""

import re
import shutil

import mne
import nibabel
import numpy as np
import pytest

from cortally.base.errors import InputError, RecordingError
from cortally.base.notes import collect_notes
from cortally.catalog import Problem, TaskSpec
from cortally.mlproject.data.examples.collection import gather_examples
from cortally.mlproject.data.examples.selection import select_recordings
from cortally.mlproject.data.examples.survey import load_survey
from cortally.mlproject.data.io.patterns import match_files
from tests.data.hosts import serving
from tests.simulated.ctf import kinds_of, write_ctf
from tests.simulated.folders import write_table
from tests.simulated.planted import Planted
from tests.simulated.releases import Release, read_table

MNI = {"space": "MNI152NLin2009cAsym"}
CLASSES, TRIALS = ["control_pumps_demean", "pumps_demean"], ["exp", "test"]
RUN = "sub-BIGMEG1/ses-01/meg/sub-BIGMEG1_ses-01_task-main_run-0"


def posed(folder, modality="fmri", source=(), events=CLASSES, **more):
    dataset = {"source": {"kind": "bids", **dict(source)}, "labels": {"events": events}} | more
    task = {"name": "t", "modality": modality, "window": {"duration": 2}}
    return Problem(TaskSpec.model_validate(task | {"datasets": {"d": dataset}}), "d", folder)


def names(folder, **more):
    return [own.name for own in select_recordings(posed(folder, **more), None).recordings]


def balloons(real_data, raw, made):
    """Write two subjects of ds000001, and fMRIPrep's output. Only a template's grid is shared."""
    paths = Release(real_data / "metadata/ds000001").lay_out(raw, "sub-0[12]/")
    paths += Release(real_data / "metadata/ds000001-fmriprep").lay_out(made, "sub-0[12]/")
    for seed, path in enumerate(paths):
        if path.name.endswith(("_bold.nii.gz", "_mask.nii.gz")):
            affine = np.eye(4)
            affine[0, 3] = 0 if "MNI" in path.name else int(path.name[4:6])
            values = np.random.default_rng(seed).normal(size=(2, 2, 2, 300))
            if "mask" in path.name:
                values = np.arange(8.0).reshape(2, 2, 2)
            nibabel.Nifti1Image(values, affine).to_filename(path)
    return raw


@pytest.fixture
def study(real_data, tmp_path):
    return balloons(real_data, tmp_path / "raw", tmp_path / "raw/derivatives/fmriprep")


def test_fmripreps_runs_take_the_events_of_their_raw_ones(study):
    """The raw runs are ``run-01``, and fMRIPrep's ``run-1``, each in four volumes."""
    with collect_notes(quiet=True) as notes:
        examples = gather_examples(posed(study, where=MNI), None)
    assert not notes
    tables = sorted(study.glob("sub-*/func/*_events.tsv"))
    assert len(tables) == len(examples.recordings) == 6
    for table, member, rows in zip(tables, examples.recordings, examples.rows, strict=True):
        # The last of the 300 volumes is at 598 s.
        listed = [row for row in read_table(table) if row["trial_type"] in CLASSES]
        listed = [row for row in listed if float(row["onset"]) < 599]
        np.testing.assert_allclose(examples.onsets[rows], [float(row["onset"]) for row in listed])
        assert examples.targets[rows].tolist() == [CLASSES.index(r["trial_type"]) for r in listed]
        assert (member.survey.sfreq, len(member.picks)) == (0.5, 7)
    assert {"age": "26", "sex": "F", "run": "1"}.items() <= examples.recordings[
        0
    ].recording.facts.items()
    assert sum(one.reason == "of which another version is used" for one in examples.left_out) == 6


def test_the_space_that_is_advised_is_one_that_subjects_share(study):
    spaces = "the scanner's own, MNI152NLin2009cAsym at res 2, T1w"
    advice = "{space: MNI152NLin2009cAsym, res: 2}"
    with pytest.raises(RecordingError, match=f"{spaces}.*{re.escape(advice)}"):
        names(study)
    assert len(names(study, where=MNI | {"res": 2})) == 6
    with pytest.raises(RecordingError, match="Choose a space that all runs share"):
        names(study, where={"space": "T1w"})
    assert len(names(study, where={"space": "T1w", "subject": 1})) == 3
    native = names(study, where={"space": {"without": ["T1w", "MNI*"]}, "subject": 1})
    assert native[0].endswith("_run-1_desc-preproc_bold.nii.gz")
    with pytest.raises(RecordingError, match=r"It has: \S+_run-1_desc-preproc_bold\.nii\.gz, "):
        names(study, where={"space": "fsLR"})


def test_a_denoised_version_is_chosen_by_its_desc(study):
    denoised = names(study, where={"desc": "smoothAROMAnonaggr"})
    assert len(denoised) == 6
    assert all(name.endswith("6Asym_desc-smoothAROMAnonaggr_bold.nii.gz") for name in denoised)
    assert names(study, where=MNI | {"desc": "preproc"}) == names(study, where=MNI)


def test_a_mask_that_was_not_fetched_is_not_passed_over(study):
    for path in study.glob("sub-*/func/*_bold.nii.gz"):
        path.unlink()
        path.symlink_to("not-fetched")
    assert len(names(study, where=MNI)) == 6
    mask = next(study.glob("derivatives/*/sub-02/func/*MNI*_mask.nii.gz"))
    mask.unlink()
    mask.symlink_to("not-fetched")
    with pytest.raises(RecordingError, match=r"brain_mask\.nii\.gz are links to nothing"):
        names(study, where=MNI)
    assert len(names(study, where=MNI | {"sex": "F"})) == 3


def test_fmripreps_folder_is_no_root(real_data, tmp_path):
    """OpenNeuro's derivatives hold the raw folder, and not the reverse."""
    raw = balloons(real_data, tmp_path / "sourcedata/raw", tmp_path)
    with pytest.raises(RecordingError, match=r"raw BIDS folder as 'root' .* 'derivatives'"):
        names(tmp_path, where=MNI)
    source = {"root": "sourcedata/raw", "derivatives": "../.."}
    assert len(names(tmp_path, source=source, where=MNI)) == 6
    for table in raw.glob("sub-*/func/*_events.tsv"):
        table.unlink()
    with pytest.raises(RecordingError, match=r"No events\.tsv in \S+raw applies"):
        names(tmp_path, source=source, where=MNI)


def test_a_repeated_column_is_refused_only_if_the_task_uses_it(study):
    """BOLD5000's tables of sessions are a questionnaire that asks "Is this..." six times."""
    header = ("filename", "Is this...", "Slept", "Is this...")
    rows = [(f"func/{path.name}", "usual", 7, "less") for path in study.glob("sub-01/func/*.gz")]
    write_table(study / "sub-01/sub-01_scans.tsv", header, *rows)
    assert len(names(study, where=MNI | {"slept": 7})) == 3
    with pytest.raises(InputError, match=r"two columns called 'is_this\.\.\.'"):
        names(study, where=MNI | {"Is this...": "usual"})


@pytest.fixture
def meg(real_data, tmp_path):
    """Two runs of THINGS-MEG, with the folders for head position and the files of macOS."""
    root = tmp_path / "meg"
    Release(real_data / "metadata/ds004212").lay_out(root, "BIGMEG1_ses-01_(scans|.*run-0[12])")
    for run in (1, 2):
        kinds = kinds_of(read_table(root / f"{RUN}{run}_channels.tsv"))
        samples = Planted(run, len(kinds), 348, 5, "meg").samples
        samples[list(kinds).index("SCLK01-177")] = 1
        write_ctf(root / f"{RUN}{run}_meg.ds", samples, 5, kinds)
        sidecar = root / f"{RUN}{run}_meg.json"
        sidecar.write_text(sidecar.read_text().replace("1200.0", "5"))
    return root


def test_ctf_sensors_that_the_table_calls_other_stay_sensors(meg):
    problem = posed(meg, "meg", events=TRIALS)
    selection = select_recordings(problem, None)
    assert [own.name for own in selection.recordings] == [f"{RUN}{n}_meg.ds" for n in (1, 2)]
    assert not [entry for entry in selection.left_out if entry.name]
    first = selection.recordings[0]
    survey, events = load_survey(first, problem)
    # The counts of the real sidecar.
    assert [survey.types.count(kind) for kind in ("mag", "ref_meg", "misc")] == [272, 28, 10]
    assert (len(events), events[0].onset) == (226, 3425 / 1200)
    peer = mne.io.read_raw_ctf(meg / first.name, verbose="error")
    np.testing.assert_array_equal(first.read().get_data(), peer.get_data())

    table = meg / f"{RUN}1_channels.tsv"
    table.write_text(table.read_text().replace("MLC11-1609\tOTHER", "MLC11-1609\tMISC"))
    changed = select_recordings(problem, None).recordings[0]
    assert load_survey(changed, problem)[0].types.count("mag") == 271


def test_a_pattern_does_not_reach_into_a_ctf_folder(meg):
    assert [name for name, _ in match_files(meg, "**/*.ds")] == [f"{RUN}{n}_meg.ds" for n in (1, 2)]


def test_the_files_of_macos_are_no_part_of_a_ctf_recording(meg):
    def content():
        return select_recordings(posed(meg, "meg", events=TRIALS), None).recordings[0].content

    before = content()
    (meg / f"{RUN}1_meg.ds/.DS_Store").unlink()
    assert content() == before
    shutil.copy(*(next(meg.glob(f"{RUN}{n}_meg.ds/*_meg.meg4")) for n in (2, 1)))
    assert content() != before


def test_a_ctf_folder_that_was_not_fetched_is_counted(meg, tmp_path, monkeypatch):
    source = {"download": {"host": "openneuro", "id": "ds004212", "version": "3.0.0"}}
    problem = posed(tmp_path, "meg", source, TRIALS, where={"run": {"without": 2}})
    with serving(monkeypatch) as site:
        paths = (path for path in sorted(meg.rglob("*")) if path.is_file())
        site.files = {path.relative_to(meg).as_posix(): path.read_bytes() for path in paths}
        selection = select_recordings(problem, tmp_path / "fetched")
    assert not any("run-02" in name for name, _ in site.fetched)
    assert [own.name for own in selection.recordings] == [f"{RUN}1_meg.ds"]
    assert [entry.name for entry in selection.left_out if entry.name] == [f"{RUN}2_meg.ds"]
