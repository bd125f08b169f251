"""Resuming, NaN, precision, and fits that see no test data."""

import dataclasses
import itertools
import pickle
import threading
from contextlib import suppress

import numpy as np
import pytest
import torch
from torch import nn

from cortally import InputError
from cortally.base.errors import CortallyWarning, TrainingError
from cortally.catalog import ModelSetup, ModelSpec, Preprocessing, Recipe, read_model
from cortally.catalog.pretrained import Adaptation
from cortally.metrics import chance_bound
from cortally.metrics.selection import FairChoice
from cortally.mlproject.models import fit_model, networks, snapshots, validate_model
from cortally.mlproject.models.recipe import epochs
from cortally.mlproject.models.snapshots import TrainingState
from tests.planted import changed, planted
from tests.small_networks import Faulty, Small

pytestmark = pytest.mark.quick

WINDOWS = planted("multiclass")
QUICK = {"lr": 3e-2, "max_epochs": 6, "batch_size": 32, "monitor": "loss"}


class Stop(Exception):
    pass


def setup_of(name="Small", arguments=None, **recipe):
    spec = ModelSpec(name="small", kind="network", factory=f"tests.small_networks:{name}")
    return ModelSetup(spec, arguments or {}, Preprocessing(), Recipe(**QUICK | recipe))


def train(setup, folder=None, stop=None, windows=WINDOWS):
    curve = []

    def on_epoch(*epoch):
        curve.append(epoch)
        if epoch[0] == stop:
            raise Stop

    with suppress(Stop):
        return fit_model(setup, windows, 33, on_epoch, snapshots=folder), curve
    return None, curve


def assert_same(first, second):
    assert first[1] == second[1]
    assert first[0].usage["best_epoch"] == second[0].usage["best_epoch"]
    assert np.array_equal(first[0].test.y_score, second[0].test.y_score)
    assert np.array_equal(first[0].fair.y_score, second[0].fair.y_score)


@pytest.fixture(autouse=True)
def every_epoch_saved(monkeypatch):
    monkeypatch.setattr(snapshots, "_FREE_SECONDS", 1e9)


@pytest.mark.parametrize(
    "recipe",
    [{}, {"sampler": "class_balanced"}, {"precision": "bfloat16", "max_hours_per_epoch": 0.01}],
)
def test_a_training_stopped_after_any_epoch_ends_bit_for_bit_the_same(tmp_path, recipe):
    setup = setup_of(**recipe)
    whole = train(setup)
    assert whole[0].resumed_at is None
    for stop in (0, 3, 5):
        train(setup, tmp_path / str(stop), stop)
        resumed = train(setup, tmp_path / str(stop))
        assert_same(resumed, whole)
        assert resumed[0].resumed_at == stop + 1
        assert resumed[0].model.begun == list(range(stop + 1, 6))


def test_the_best_epoch_and_the_patience_outlast_several_stops(tmp_path):
    setup = setup_of(monitor="bal_acc", max_epochs=30, patience=3)
    whole = train(setup)
    assert whole[0].usage["best_epoch"] + 4 == len(whole[1]) < 30
    for stop in range(len(whole[1])):
        train(setup, tmp_path, stop)
    resumed = train(setup, tmp_path)
    assert_same(resumed, whole)
    assert not resumed[0].model.begun


def test_the_training_time_includes_that_before_the_stop(tmp_path):
    train(setup_of(), tmp_path, stop=2)
    saved = torch.load(tmp_path / "state.pt", weights_only=True)
    assert saved["state"]["seconds"] > 0
    saved["state"]["seconds"] = 1000
    torch.save(saved, tmp_path / "state.pt")
    assert 1000 < train(setup_of(), tmp_path)[0].seconds < 1100


def test_frozen_parameters_are_not_saved_and_come_back_if_they_were_best():
    module = Small(5, 48, 3, thaw=1)
    optimizer = torch.optim.AdamW(module.parameters())
    schedule = torch.optim.lr_scheduler.ConstantLR(optimizer)
    frozen = {f"body.{name}" for name, _ in module.body.named_parameters()}
    first, cpu = module.body[0].weight.clone(), torch.device("cpu")
    progress = TrainingState(module, optimizer, schedule, cpu, frozen, FairChoice("loss"))
    progress.begin_epoch()
    progress.curve.append((1.0, {}))
    progress.keep_as_best()
    assert "body.0.weight" not in {*progress.state()["weights"], *progress.best}
    progress.begin_epoch()
    nn.init.zeros_(module.body[0].weight)
    progress.use_best()
    assert torch.equal(module.body[0].weight, first)


@pytest.mark.parametrize("stop", [1, 2, 4])
def test_a_network_that_thaws_resumes_on_either_side_of_that(tmp_path, monkeypatch, stop):
    plain, build, feed = setup_of(arguments={"thaw": 3}), networks.build_network, networks.make_feed
    whole = train(plain)
    monkeypatch.setattr(networks, "build_network", lambda _, layout: build(plain, layout))
    monkeypatch.setattr(networks, "make_feed", lambda m, _, *a, **k: feed(m, plain, *a, **k))
    adapted = dataclasses.replace(plain, adaptation=Adaptation())
    train(adapted, tmp_path, stop)
    saved = torch.load(tmp_path / "state.pt", weights_only=True)["state"]["weights"]
    assert ("body.0.weight" in saved) == (stop >= 3)
    assert_same(train(adapted, tmp_path), whole)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("damage", ["empty", "cut", "one bit", "pickle", "object"])
def test_a_damaged_snapshot_is_discarded_with_a_warning(tmp_path, damage):
    setup, path = setup_of(max_epochs=3), tmp_path / "state.pt"
    train(setup, tmp_path, stop=1)
    content = bytearray(path.read_bytes())
    weights = torch.load(path, weights_only=True)["state"]["weights"]["body.0.weight"]
    if damage == "one bit":
        content[content.index(weights.cpu().numpy().tobytes())] ^= 1
    path.write_bytes(content[: {"empty": 0, "cut": len(content) // 2}.get(damage)])
    if damage == "pickle":
        path.write_bytes(pickle.dumps(Touches(tmp_path / "ran")))
    if damage == "object":
        torch.save({"state": Touches(tmp_path / "ran")}, path)
    with pytest.warns(CortallyWarning, match="is damaged, so its training starts again"):
        again = train(setup, tmp_path)
    assert again[0].resumed_at is None
    assert not (tmp_path / "ran").exists()
    assert_same(again, train(setup))


def test_a_snapshot_of_other_code_is_not_continued(tmp_path, monkeypatch):
    source = "from tests.small_networks import Small\nclass Net(Small): pass\n"
    (tmp_path / "edited_network.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    setup = setup_of(max_epochs=2)
    spec = setup.spec.model_copy(update={"factory": "edited_network:Net"})
    train(setup := dataclasses.replace(setup, spec=spec), tmp_path, stop=0)
    (tmp_path / "edited_network.py").write_text(source + "Net.other = 1\n")
    with pytest.warns(CortallyWarning, match="another version of the network's code"):
        assert train(setup, tmp_path)[0].resumed_at is None


def test_a_cache_that_cannot_be_written_costs_no_training(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(CortallyWarning, match="Cannot save a snapshot") as caught:
        assert len(train(setup_of(), tmp_path / "file" / "key")[1]) == 6
    assert len(caught) == 1


def test_writers_of_one_key_leave_a_whole_snapshot_at_all_times(tmp_path):
    def write(number):
        own = snapshots.Snapshots(tmp_path, {})
        for _ in range(20):
            own.save(lambda: {"weights": torch.full((50_000,), number)})
            seen.append(own.read()["weights"].unique().tolist())

    seen, threads = [], [threading.Thread(target=write, args=(n,)) for n in (1, 2)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(seen) == 40
    assert all(values in ([1], [2]) for values in seen)
    assert [path.name for path in tmp_path.iterdir()] == ["state.pt"]


@pytest.mark.parametrize(("epoch_s", "n_saved"), [(60, 100), (1, 11)])
def test_saving_takes_a_tenth_of_the_time_at_most(tmp_path, monkeypatch, epoch_s, n_saved):
    clock, saved = [0.0], itertools.count()
    monkeypatch.setattr(snapshots, "_FREE_SECONDS", 0.25)
    monkeypatch.setattr(snapshots, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))

    def one_second_to_save():
        clock[0] += 1
        return {"number": next(saved)}

    own = snapshots.Snapshots(tmp_path, {})
    for _ in range(100):
        clock[0] += epoch_s
        own.save(one_second_to_save)
    assert next(saved) == own.seconds == n_saved


@pytest.mark.parametrize("fault", ["outputs", "loss", "gradients"])
def test_a_fault_is_named_with_its_step_and_stops_the_epoch(fault):
    setup = setup_of("Faulty", {"fault": fault, "at": 60 + 21}, batch_size=4)
    with pytest.raises(TrainingError, match=rf"epoch 1, batch 21 .* the {fault} first became NaN"):
        train(setup, windows=planted("regression"))
    assert Faulty.steps == 60 + 32


def test_faulty_weights_are_named():
    with pytest.raises(TrainingError, match=r"epoch 0, batch 0 .* the weights first .* Lower 'lr'"):
        train(setup_of(lr=1e20, weight_decay=2e19))
    with pytest.raises(TrainingError, match=r"Before training, the weights head\.1\.bias were NaN"):
        train(setup_of("Faulty", {"fault": "first weights"}))


@pytest.mark.parametrize(("field", "name"), [("samples", "input"), ("targets", "targets")])
def test_faulty_data_is_traced_to_its_window(field, name):
    windows = planted("regression")
    in_train = next(epochs(windows, Recipe()))[70]
    places = {in_train: "epoch 0, batch 2 ", 250: "the validation of epoch 0"}
    for window, place in (places | ({399: "the test"} if field == "samples" else {})).items():
        values = getattr(windows, field).copy()
        values[window, 0] = np.nan
        cause = f"In {place}.* the {name} held NaN .*: window {window}, .* r{window // 10}\\."
        with pytest.raises(TrainingError, match=cause):
            train(setup_of(max_epochs=1), windows=changed(windows, **{field: values}))


def test_bfloat16_learns_and_is_used_for_training_steps_alone():
    mixed, plain = (train(setup_of(precision=name))[0] for name in ("bfloat16", "auto"))
    assert (mixed.precision, plain.precision) == ("bfloat16", "float32")
    assert {dtype for training, dtype in mixed.model.seen if training} == {torch.bfloat16}
    assert {dtype for _, dtype in plain.model.seen} == {torch.float32}
    assert {weights.dtype for weights in mixed.model.parameters()} == {torch.float32}
    bound = chance_bound(mixed.test.y_true, mixed.test.y_score, alpha=0.001)
    assert mixed.test.scores()["bal_acc"] > bound
    logits = mixed.model(torch.from_numpy(WINDOWS.take(WINDOWS.split.test)))
    np.testing.assert_allclose(mixed.test.y_score, logits.softmax(1).detach(), atol=1e-5)


def test_auto_is_bfloat16_for_a_heavy_network_that_runs_in_it_on_a_fit_device(monkeypatch):
    def chosen(*network):
        return train(setup_of(*network, max_epochs=1))[0].precision

    assert not networks.has_bfloat16(torch.device("cpu"))
    # One batch: 32 windows, and a convolution to 8 x 40 from 5 x 9, then 8 numbers to 3.
    flops = 2 * 32 * (8 * 40 * 5 * 9 + 8 * 3)
    monkeypatch.setattr(networks, "HEAVY_FLOPS", flops)
    assert chosen() == (
        "bfloat16" if networks.has_bfloat16(networks.current_device()) else "float32"
    )
    monkeypatch.setattr(networks, "has_bfloat16", lambda device: True)
    assert chosen() == "bfloat16"
    monkeypatch.setattr(networks, "HEAVY_FLOPS", flops + 1)
    assert chosen() == "float32"


def test_a_network_that_cannot_run_in_bfloat16_falls_back_or_is_refused(monkeypatch):
    monkeypatch.setattr(networks, "HEAVY_FLOPS", 0)
    monkeypatch.setattr(networks, "has_bfloat16", lambda device: True)
    faulty = ("Faulty", {"fault": "precision"})
    assert train(setup_of(*faulty, max_epochs=1))[0].precision == "float32"
    with pytest.raises(InputError, match=r"does not run in bfloat16 .* auto or float32"):
        train(setup_of(*faulty, precision="bfloat16"))


def test_the_operations_of_a_frozen_transformer_are_counted():
    layer = nn.TransformerEncoderLayer(16, 2, 64, batch_first=True).requires_grad_(False).eval()
    counted = networks.count_flops(lambda: layer(torch.zeros(4, 10, 16)))
    assert counted >= 2 * 4 * 10 * (4 * 16 * 16 + 2 * 16 * 64)


class WithoutTest:
    """Rows that raise when those of the test part are read."""

    def __init__(self, rows):
        self.rows, self.shape = rows, rows.shape

    def __getitem__(self, indices):
        assert not np.isin(indices, WINDOWS.split.test).any()
        return self.rows[indices]


@pytest.mark.parametrize("kind", ["network", "estimator"])
def test_validating_reads_no_test_window_or_target(kind):
    ridge = ModelSetup(read_model("ridge"), {}, Preprocessing(), None)
    setup = setup_of() if kind == "network" else ridge
    guarded = changed(
        WINDOWS, samples=WithoutTest(WINDOWS.samples), targets=WithoutTest(WINDOWS.targets)
    )
    validated = validate_model(setup, guarded, 33, lambda *epoch: None)
    assert np.array_equal(validated.val.y_score, train(setup)[0].val.y_score)
    with pytest.raises(AssertionError):
        train(setup, windows=guarded)


def test_an_exception_from_the_callback_passes_through_and_restores_the_random_state():
    def prune(*epoch):
        raise Stop

    state = torch.get_rng_state()
    with pytest.raises(Stop):
        validate_model(setup_of(), WINDOWS, 33, prune)
    assert torch.equal(torch.get_rng_state(), state)
