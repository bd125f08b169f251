"""Arrays, epochs and other libraries' datasets reach a model as they were given."""

import ast
import os
import warnings

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cortally
from cortally import CortallyWarning, InputError
from cortally.catalog import read_model, read_task
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.data.windows.cutting import load_windows
from cortally.mlproject.models import fit_model
from tests.conftest import installed

X = np.random.default_rng(0).normal(0, 20, (36, 3, 50))
Y = np.arange(36) % 2
PEOPLE = np.arange(36) // 12


def inventory_from(path):
    return audited_splits(read_task(path).problems()[0], None)[0]


def windows_from(path, model=None):
    inventory = inventory_from(path)
    return load_windows(inventory, inventory.problem.preprocessing(model and read_model(model)))


def samples_from(path, model=None):
    windows = windows_from(path, model)
    return windows.take(np.arange(len(windows.targets)))


def epochs_of(samples, types="eeg", **options):
    info = mne.create_info([f"E{n}" for n in range(samples.shape[1])], 100, types)
    events = np.c_[np.arange(len(samples)), 0 * Y, Y + 1]
    return mne.EpochsArray(samples, info, events, verbose="error", **options)


@settings(max_examples=25)
@given(
    sfreq=st.sampled_from([64, 250, 256.41, 2048]),
    n_channels=st.sampled_from([1, 12]),
    n_times=st.integers(20, 70),
    case=st.sampled_from(
        [
            ("eeg", None, 1, 1),
            ("eeg", "uV", 300, 1),
            ("eeg", "V", 1e-5, 1e6),
            ("emg", "mV", 0.5, 1),
            ("emg", None, 30, 1),
            ("meg", None, 1e-13, 1e15),
            ("meg", "fT", 200, 1),
        ]
    ),
)
def test_a_model_gets_the_users_numbers(tmp_path_factory, sfreq, n_channels, n_times, case):
    modality, unit, size, factor = case
    samples = size * np.random.default_rng(n_times).normal(3, 1, (36, n_channels, n_times))
    task = cortally.task_from_arrays(
        *(samples, Y, tmp_path_factory.mktemp("t")),
        **{"sfreq": sfreq, "unit": unit, "modality": modality, "subjects": PEOPLE},
    )
    np.testing.assert_allclose(samples_from(task, "ridge"), samples, rtol=1e-6)
    np.testing.assert_allclose(samples_from(task, "eegnet"), samples * factor, rtol=1e-6)
    assert windows_from(task).sfreq == pytest.approx(sfreq)


def test_a_scaler_that_is_asked_for_comes_without_a_factor(tmp_path):
    task = cortally.task_from_arrays(
        X * 1e-6, Y, tmp_path, sfreq=100, preprocessing={"scaler": "standard"}
    )
    assert samples_from(task).std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("size", "unit"), [(1e-6, None), (1, "uV")])
def test_a_models_own_scaler_comes_without_a_factor(tmp_path, size, unit):
    task = cortally.task_from_arrays(X * size, Y, tmp_path / "t", sfreq=100, unit=unit)
    model = tmp_path / "net.yaml"
    model.write_text("factory: braindecode.models:EEGNet\npreprocessing: {scaler: standard}")
    assert samples_from(task, str(model)).std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("modality", "size"), [("eeg", 1e-6), ("meg", 1e-15)])
@pytest.mark.parametrize("pipeline", ["cov_ts_lr", "xdawn_ts_lr", "cospectra_log_lr"])
def test_the_baselines_take_volts_and_tesla(tmp_path, modality, size, pipeline):
    def scores(samples, model):
        keys = {"sfreq": 100, "subjects": PEOPLE, "handcrafted": pipeline, "modality": modality}
        task = cortally.task_from_arrays(samples, Y, tmp_path, **keys)
        setup = read_task(task).problems()[0].setup(read_model(model))
        return fit_model(setup, windows_from(task, model), 0, lambda *_: None).test.y_score

    samples = X + 8 * Y[:, None, None] * np.sin(np.arange(50))
    for model in ("handcrafted", "logistic"):
        with warnings.catch_warnings(action="ignore"):
            np.testing.assert_allclose(
                scores(samples * size, model), scores(samples, model), 0, 0.02
            )


def test_a_folder_of_the_first_release_is_written_again_unless_edited(tmp_path):
    files = {"task.yaml": "name: t", "1-epo.fif": "", "2-epo.fif": ""}
    files["manifest.csv"] = "path,subject,run\n1-epo.fif,a,1\n2-epo.fif,b,1\n"
    for second, (name, text) in enumerate(files.items()):
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (second, second))
    (tmp_path / "task.yaml").touch()
    with pytest.raises(InputError, match=r"task\.yaml.*edited since"):
        cortally.task_from_arrays(X, Y, tmp_path, sfreq=100, unit="uV")
    os.utime(tmp_path / "task.yaml", (0, 0))
    task = cortally.task_from_arrays(X, Y, tmp_path, sfreq=100, unit="uV")
    np.testing.assert_allclose(samples_from(task), X, rtol=1e-6)
    assert not (tmp_path / "2-epo.fif").exists()


def test_epochs_keep_their_numbers_and_say_which_channels_are_left_out(tmp_path):
    epochs = epochs_of(X * 1e-6, ["eeg", "eeg", "eog"], tmin=-0.1)
    epochs.set_eeg_reference(projection=True, verbose="error")
    with pytest.warns(CortallyWarning) as caught:
        task = cortally.task_from_epochs(epochs, tmp_path)
    assert "apply_proj" in str(caught[0].message)
    assert "E2 are not EEG" in str(caught[1].message)
    np.testing.assert_allclose(samples_from(task), X[:, :2] * 1e-6, rtol=1e-6)
    epochs.del_proj(0)
    task = cortally.task_from_epochs(epochs, tmp_path, channels={"keep": ("E0", "E1", "E2")})
    np.testing.assert_allclose(samples_from(task), X * 1e-6, rtol=1e-6)


def test_channels_of_arrays_keep_their_order_and_can_be_dropped(tmp_path):
    channels = {"names": ["Oz", "Fz", "Trigger"], "drop": ["Trigger"]}
    task = cortally.task_from_arrays(X, Y, tmp_path, sfreq=100, unit="uV", channels=channels)
    np.testing.assert_allclose(samples_from(task), X[:, :2], rtol=1e-6)


def test_epochs_of_different_lengths_are_not_cropped(tmp_path):
    with pytest.raises(InputError, match="differ in their times"):
        cortally.task_from_epochs([epochs_of(X[..., :40]), epochs_of(X)], tmp_path)


def test_classes_stay_apart(tmp_path):
    names = ["1", "01", "1e3", "1000", "a*", "ab", "A*", "null", "n/a"]
    windows = windows_from(cortally.task_from_arrays(X, names * 4, tmp_path, sfreq=100, unit="uV"))
    assert [windows.classes[n] for n in windows.targets] == names * 4
    for twins in (["1", "1.0"], ["a", "a "]):
        with pytest.raises(InputError, match="would be read as one"):
            cortally.task_from_arrays(X, twins * 18, tmp_path, sfreq=100)
    with pytest.raises(InputError, match="objective='regression'"):
        cortally.task_from_arrays(X, X[:, 0, 0], tmp_path, sfreq=100)


@pytest.mark.parametrize("names", [["möglich", "顔"], ["a:b", "c;d"]])
def test_events_may_have_any_name(tmp_path, names):
    epochs = epochs_of(X * 1e-6, event_id=dict(zip(names, (1, 2), strict=True)))
    windows = windows_from(cortally.task_from_epochs(epochs, tmp_path))
    assert [windows.classes[n] for n in windows.targets] == names * 18
    assert list(epochs.event_id) == names


def test_windows_that_are_sorted_by_class_are_told_a_split_that_works(tmp_path):
    with pytest.warns(CortallyWarning, match="sorted by class") as caught:
        cortally.task_from_arrays(X, np.sort(Y), tmp_path, sfreq=100, unit="uV")
    split = ast.literal_eval(str(caught[0].message).rpartition("split=")[2].rstrip("."))
    task = cortally.task_from_arrays(X, np.sort(Y), tmp_path, sfreq=100, unit="uV", split=split)
    assert set(np.sort(Y)[inventory_from(task).split.test]) == {0, 1}


def test_whole_sessions_are_held_out(tmp_path):
    task = cortally.task_from_arrays(X, Y, tmp_path, sfreq=100, unit="uV", sessions=PEOPLE)
    parts = inventory_from(task).parts.reshape(3, 12)
    assert sorted(parts.tolist()) == [[part] * 12 for part in range(3)]


def test_a_cell_runs_again_and_keeps_what_is_the_users(tmp_path):
    def cell(samples=X, **more):
        return cortally.task_from_arrays(samples, Y, tmp_path, sfreq=100, unit="uV", **more)

    first = inventory_from(cell(subjects=PEOPLE)).protocol
    (tmp_path / "notes.txt").write_text("mine")
    assert inventory_from(cell(subjects=PEOPLE)).protocol == first
    (tmp_path / "3-epo.fif").write_text("mine")
    np.testing.assert_allclose(samples_from(cell(2 * X)), 2 * X, rtol=1e-6)
    assert not (tmp_path / "2-epo.fif").exists()
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "3-epo.fif")] == ["mine"] * 2
    with pytest.raises(InputError, match=r"In the settings.*Did you mean 'lowpass'"):
        cell(preprocessing={"lowpas": 30})
    task = tmp_path / "task.yaml"
    task.write_text(edited := task.read_text() + "description: mine\n")
    with pytest.raises(InputError, match=r"task\.yaml.*edited since\. Choose another `folder`"):
        cell()
    assert task.read_text() == edited
    np.testing.assert_allclose(samples_from(task), 2 * X, rtol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_moabbs_arrays_and_epochs_give_the_same_windows(tmp_path, monkeypatch):
    monkeypatch.setenv("MNE_DATA", str(tmp_path))
    installed("moabb")
    from moabb.datasets.fake import FakeDataset
    from moabb.paradigms import LeftRightImagery

    dataset = FakeDataset(
        ["left_hand", "right_hand"], 3, 2, 1, seed=0, n_events=6, duration=30, channels=("C3", "C4")
    )
    samples, y, metadata = LeftRightImagery().get_data(dataset)
    arrays = cortally.task_from_arrays(samples, y, tmp_path / "a", sfreq=128, metadata=metadata)
    triple = LeftRightImagery().get_data(dataset, return_epochs=True)
    for task in (arrays, cortally.task_from_epochs(triple, tmp_path / "e")):
        np.testing.assert_allclose(samples_from(task, "eegnet"), samples, rtol=1e-5)
        examples = inventory_from(task).examples
        assert [examples.spec.dataset.labels.names[n] for n in examples.targets] == list(y)
        found = [[m.recording.session, m.recording.run] for m in examples.recordings]
        assert found == metadata[["session", "run"]].drop_duplicates().to_numpy().tolist()
        assert examples.spec.split.unit == "session"
    assert read_task(arrays).problems()[0].dataset.unit == "uV"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", ["raw", "mne epochs", "trials"])
def test_braindecodes_windows_keep_their_places(tmp_path, way):
    from braindecode.datasets import BaseConcatDataset, RawDataset, create_from_mne_epochs
    from braindecode.preprocessing import create_windows_from_events

    samples = np.random.default_rng(0).normal(0, 1e-5, (2, 4200))
    raw = mne.io.RawArray(samples, mne.create_info(["C3", "C4"], 100, "eeg"), first_samp=70)
    raw.set_annotations(mne.Annotations(np.arange(20) * 2 + 1, 2, ["a", "b"] * 10))
    continuous = BaseConcatDataset([RawDataset(raw, {"subject": 7})])
    cut = {"window_size_samples": 100, "window_stride_samples": 50, "drop_last_window": True}
    if way == "trials":
        epochs = mne.Epochs(raw, tmin=0, tmax=1.99, baseline=None, preload=True)
        dataset = create_from_mne_epochs([epochs], **cut)
    else:
        dataset = create_windows_from_events(continuous, use_mne_epochs=way != "raw", **cut)
    task = cortally.task_from_epochs(dataset, tmp_path)
    np.testing.assert_allclose(samples_from(task), [item[0] for item in dataset], rtol=1e-5)
    examples = inventory_from(task).examples
    assert examples.targets.tolist() == np.repeat([0, 1] * 10, 3).tolist()
    starts = (np.arange(20)[:, None] * 2 + [0, 0.5, 1]).ravel()
    np.testing.assert_allclose(examples.clock - examples.clock[0], starts, atol=1e-6)
    with pytest.raises(InputError, match="share samples"):
        inventory_from(cortally.task_from_epochs(dataset, tmp_path, split={"kind": "random"}))
    by_trial = {"kind": "within_subject", "by": "trial"}
    parts = inventory_from(cortally.task_from_epochs(dataset, tmp_path, split=by_trial)).parts
    assert not np.ptp(parts.reshape(20, 3), axis=1).any()
    with pytest.raises(InputError, match="create_windows_from_events"):
        cortally.task_from_epochs(continuous, tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cortally.run(epochs_of(X), "ridge"), "EpochsArray.*task_from_epochs"),
        (lambda: cortally.run((X, Y), "ridge"), "ndarray.*task_from_arrays"),
        (lambda: cortally.run("demo", n_seeds=[1, 2]), "n_seeds must be a whole number"),
        (lambda: cortally.run("demo", data=X), "data must be text or a path"),
        (lambda: cortally.run(".", "ridge"), r"is a folder.*cortally init \."),
        (lambda: cortally.tune(X, "ridge"), "task_from_arrays"),
        (lambda: cortally.Experiment(task=epochs_of(X)), "task_from_epochs"),
        (lambda: cortally.Experiment(task="eeg/p3", seed="1"), "seed must be a whole number"),
        (lambda: cortally.load_runs(["a", "b"]), "experiment must be text.*one at a time"),
        (lambda: cortally.BenchmarkAggregator(cortally.Experiment(task="t")), "must be a list"),
        (lambda: cortally.run("eeg/p3", train_fractions="0.5"), "must be a number"),
        (lambda: cortally.load_predictions(["a"]), "run_id must be text"),
        (lambda: cortally.load_csv(pd.DataFrame()), "path must be text or a path"),
        (lambda: cortally.task_from_epochs(X, "t"), "ndarray.*task_from_arrays"),
        (lambda: cortally.task_from_epochs((X, Y, pd.DataFrame()), "t"), "metadata=metadata"),
        (lambda: cortally.task_from_arrays(epochs_of(X), Y, "t", sfreq=1), "task_from_epochs"),
        (lambda: cortally.task_from_arrays([X[0], X[1, :2]], Y, "t", sfreq=1), "is no array"),
        (lambda: cortally.task_from_arrays(X, np.eye(2)[Y], "t", sfreq=1), r"shape \(36, 2\)"),
        (lambda: cortally.task_from_arrays(np.ma.masked_less(X, 0), Y, "t", sfreq=1), "masked"),
        (lambda: cortally.task_from_epochs(epochs_of(X * 1j), "t"), "complex numbers"),
        (lambda: cortally.task_from_arrays(X, Y, "t", sfreq=1, channels=[*"aöb"]), "channels ö"),
        (lambda: cortally.task_from_arrays(X, Y, "t", sfreq="250"), "sfreq must be a number"),
        (lambda: cortally.task_from_arrays(X, Y, "t", sfreq=1, subject=Y), "mean 'subjects'"),
    ],
)
def test_a_wrong_type_is_named(tmp_path, monkeypatch, call, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        call()
    assert not list(tmp_path.iterdir())
