from importlib.metadata import distribution

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from cortally import CortallyError
from cortally.catalog import Recipe
from cortally.catalog.task import HEADLINES
from cortally.metrics import chance_test
from cortally.mlproject.data.splits import Split
from cortally.mlproject.models.handcrafted import Handcrafted
from cortally.mlproject.models.lagged_ridge import LaggedRidge
from cortally.mlproject.models.recipe import epochs, make_loss
from tests.planted import KINDS, changed, fit, planted

LEARNERS = [
    *((model, kind) for model in ("eegnet", "ridge", "handcrafted") for kind in KINDS),
    *(("logistic", kind) for kind in KINDS[:3]),
    *((model, kind) for model in ("fmri_linear", "fmri_mlp") for kind in KINDS[1:]),
]


def beats_chance(predictions):
    return chance_test(predictions, predictions.scores(), alpha=0.001).passed


@pytest.mark.parametrize(("model", "kind"), LEARNERS)
def test_models_find_the_signal_of_every_objective(model, kind):
    result = fit(model, planted(kind, 4), lr=0.05) if "fmri" in model else fit(model, planted(kind))
    assert beats_chance(result.test)
    assert beats_chance(result.val)


@pytest.mark.parametrize("kind", KINDS)
def test_dummy_does_not_beat_chance(kind):
    assert not beats_chance(fit("dummy", planted(kind)).test)


@pytest.mark.parametrize("n_times", [1, 4, 31, 32])
@pytest.mark.parametrize("kind", ["multilabel", "retrieval"])
def test_chance_takes_windows_of_any_length(kind, n_times):
    scores = fit("chance", planted(kind, n_times)).test.scores()
    assert 0 <= scores[HEADLINES[kind]] <= 1


@pytest.mark.parametrize(
    ("model", "kind", "arguments"),
    [
        ("ridge", "multiclass", {}),
        ("ridge", "retrieval", {}),
        ("logistic", "multilabel", {}),
        ("lagged_ridge", "vectors", {"n_lags": 3}),
        ("handcrafted", "regression", {}),
        ("handcrafted", "multiclass", {"pipeline": "cov_ts_ridge"}),
        ("handcrafted", "binary", {"pipeline": "xdawn_ts_lr"}),
    ],
)
def test_estimators_predict_the_same_in_tesla(model, kind, arguments):
    plain, tesla = (fit(model, planted(kind, unit=u), arguments=arguments) for u in (1, 2.0**-43))
    np.testing.assert_allclose(tesla.test.y_score, plain.test.y_score, atol=1e-4)


@pytest.mark.parametrize("model", ["dummy", "ridge", "fmri_linear"])
@pytest.mark.parametrize(
    ("kind", "recipe"),
    [
        ("multiclass", {"class_weights": True}),
        ("multiclass", {"sampler": "class_balanced"}),
        ("multilabel", {"class_weights": True}),
        ("regression", {"sampler": "bin_balanced"}),
        ("retrieval", {}),
    ],
)
def test_nothing_is_fitted_on_the_test_part(model, kind, recipe):
    windows = planted(kind, n_times=4)
    if kind == "regression":
        windows = changed(windows, targets=600 * (windows.targets + 0.5))
    windows = changed(windows, standardize=not windows.classes)
    targets, samples, test = windows.targets.copy(), windows.samples.copy(), windows.split.test
    targets[test] = 0
    samples[test[1:]] *= 100
    other = changed(windows, targets=targets, samples=samples)
    first, second = (fit(model, w, max_epochs=2, **recipe) for w in (windows, other))
    assert np.array_equal(first.val.y_score, second.val.y_score)
    assert np.array_equal(first.test.y_score[0], second.test.y_score[0])


def test_dummy_gives_the_mean_of_what_it_may_be_refitted_on():
    windows = planted("vectors")
    split = windows.split
    windows = changed(
        windows, split=Split(split.train[:9], split.val, split.test, split.train[:30])
    )
    result = fit("dummy", windows)
    for predictions, n_seen in ((result.val, 9), (result.test, 30)):
        mean = windows.wanted(np.arange(n_seen)).mean(axis=0)
        np.testing.assert_allclose(predictions.y_score, np.tile(mean, (80, 1)), atol=1e-6)
    assert np.isnan(result.test.scores()["pearsonr"])


def test_dummy_draws_each_label_at_its_frequency():
    drawn = fit("dummy", planted("multilabel", n_times=1, n_windows=20_000)).test.y_score
    assert drawn.mean(axis=0) == pytest.approx([0.5, 0.3, 0.2], abs=0.03)
    assert abs(np.corrcoef(drawn.T)[0, 1]) < 0.05


@pytest.mark.parametrize("model", ["ridge", "logistic", "handcrafted"])
def test_a_label_with_one_or_no_example_is_never_predicted(model):
    windows = planted("multilabel")
    windows.targets[:, 1:] = 0
    windows.targets[0, 2] = 1
    predicted = fit(model, windows).test.y_score > 0.5
    assert predicted.any(axis=0).tolist() == [True, False, False]


def test_an_estimator_of_ones_own_may_answer_with_a_list_for_each_label():
    prior = {"factory": "sklearn.dummy:DummyClassifier", "incremental": False}
    windows = planted("multilabel")
    windows.targets[:, 2] = 0
    expected = windows.targets[windows.split.refit].mean(axis=0)
    assert fit("dummy", windows, spec=prior).test.y_score[0] == pytest.approx(expected)


def test_standardized_regression_is_scored_in_the_targets_unit():
    small = changed(planted("regression", n_times=4), standardize=True)
    large = changed(small, targets=1000 * small.targets + 5000)
    first, second = (fit("fmri_linear", windows).test for windows in (small, large))
    np.testing.assert_allclose(second.y_score, 1000 * first.y_score + 5000, atol=0.1)
    assert second.scores()["mae"] == pytest.approx(1000 * first.scores()["mae"], rel=1e-3)


def test_standardized_retrieval_is_scored_among_vectors_scaled_by_train():
    windows = changed(planted("retrieval"), standardize=True)
    train, test = (windows.wanted(part) for part in (windows.split.train, windows.split.test))
    expected = (test - train.mean(axis=0)) / train.std(axis=0)
    np.testing.assert_allclose(fit("dummy", windows).test.targets[:], expected, atol=1e-5)


def loss_of(windows, outputs, targets, **recipe):
    loss = make_loss(windows, Recipe(**recipe), torch.device("cpu"))
    return loss(torch.tensor(outputs), torch.tensor(targets)).item()


def test_clip_normalises_only_the_targets_and_looks_one_way():
    # The logits are [[2, 1], [0, 3]].
    expected = (np.log1p(np.exp(-1)) + np.log1p(np.exp(-3))) / 2
    for unit in (1, 1e-25):
        targets = [[5.0 * unit, 0], [0, 0.1 * unit]]
        found = loss_of(planted("retrieval"), [[2.0, 1], [0, 3]], targets)
        assert found == pytest.approx(expected)


def test_positives_are_weighted_by_the_training_counts():
    windows = planted("multilabel")
    windows.targets[windows.split.train] = 0
    windows.targets[:60, 0], windows.targets[:120, 1] = 1, 1
    found = loss_of(windows, [[0.0, 0, 0]], [[1.0, 1, 1]], class_weights=True)
    assert found == pytest.approx(np.log(2) * (3 + 1 + 1) / 3)


def test_the_loss_is_scaled_and_a_sampler_leaves_it_unweighted():
    assert loss_of(planted("regression"), [[300.0]], [[100.0]], loss_scale=1e-4) == pytest.approx(4)
    windows = changed(planted("binary"), targets=(np.arange(400) % 4 == 0).astype(int))
    batch, losses = ([[0.0, 0], [0, np.log(3).item()]], [0, 1]), -np.log([1 / 2, 3 / 4])
    assert loss_of(windows, *batch, class_weights=True) == pytest.approx(losses @ [1 / 4, 3 / 4])
    sampled = loss_of(windows, *batch, class_weights=True, sampler="class_balanced")
    assert sampled == pytest.approx(losses.mean())


@pytest.mark.parametrize(
    ("sampler", "values"), [("class_balanced", [0, 1, 2]), ("bin_balanced", [[39.9], [40], [600]])]
)
def test_samplers_draw_each_stratum_equally_often(sampler, values):
    strata = np.minimum(np.arange(20_000) % 20, 2)
    windows = changed(planted("multiclass", 1, 20_000), targets=np.array(values)[strata])
    drawn = next(epochs(windows, Recipe(sampler=sampler)))
    assert len(drawn) == len(windows.split.train)
    assert np.isin(drawn, windows.split.train).all()
    assert np.bincount(strata[drawn]) / len(drawn) == pytest.approx([1 / 3] * 3, abs=0.02)


def test_capped_epochs_draw_other_windows_each_time():
    windows, hours = planted("binary"), 50 * 0.4 / 3600
    drawn = epochs(windows, Recipe(max_hours_per_epoch=hours))
    first, second = set(next(drawn)), set(next(drawn))
    assert len(first) == len(second) == 50
    assert first != second
    assert beats_chance(fit("eegnet", windows, max_hours_per_epoch=hours, patience=12).test)


@pytest.mark.parametrize(
    ("kind", "monitor", "watched", "best"),
    [
        ("multilabel", None, "f1_score_macro", np.argmax),
        ("regression", None, "pearsonr", np.argmax),
        ("regression", "val/mae", "mae", np.argmin),
        ("retrieval", None, "batch_top5_acc", np.argmax),
        ("retrieval", "batch_mean_rank", "batch_mean_rank", np.argmin),
        ("retrieval", "full_retrieval/top1_acc", "full_retrieval/top1_acc", np.argmax),
    ],
)
def test_the_monitor_chooses_the_epoch(kind, monitor, watched, best):
    curve = []
    result = fit("fmri_mlp", planted(kind, n_times=4), curve=curve, monitor=monitor)
    values = [scores[watched] for _, _, scores in curve]
    assert result.usage["best_epoch"] == best(values)
    assert result.val.scores()[watched] == values[best(values)]


def test_the_loss_chooses_where_the_monitor_is_not_defined():
    windows, curve = planted("regression", n_times=4), []
    windows.targets[windows.split.val] = 0.1
    with pytest.warns(match="pearsonr is not defined on the validation part"):
        result = fit("fmri_linear", windows, curve=curve)
    assert result.usage["best_epoch"] == np.argmin([scores["loss"] for _, _, scores in curve])


class Watched:
    """Samples that note the most windows read at once."""

    def __init__(self, samples):
        self.samples, self.shape, self.reads = samples, samples.shape, []

    def __getitem__(self, indices):
        self.reads.append(len(indices))
        return self.samples[indices]


def test_networks_read_only_batches_and_dummy_reads_nothing():
    windows = planted("retrieval")
    windows = changed(windows, samples=Watched(windows.samples))
    fit("dummy", windows)
    assert not windows.samples.reads
    fit("chance", windows)
    fit("eegnet", windows, max_epochs=1)
    assert max(windows.samples.reads) == 64


@pytest.mark.parametrize("kind", ["multiclass", "multilabel", "regression"])
def test_an_estimator_keeps_within_its_megabytes(kind):
    windows = planted(kind)
    windows = changed(windows, samples=Watched(windows.samples))
    with pytest.warns(match=r"at most 10[78] windows, to stay within 0.2 MiB"):
        assert beats_chance(fit("ridge", windows, spec={"max_megabytes": 0.2}).test)
    assert max(windows.samples.reads) * 5 * 48 * 8 <= 0.2 * 2**20


def test_long_predictions_lie_on_disk():
    windows = planted("vectors", n_times=1, n_windows=21_000)
    windows = changed(windows, vectors=np.tile(windows.vectors, 512))
    predictions = fit("dummy", windows).test
    assert isinstance(predictions.y_score, np.memmap)
    mean = windows.vectors[windows.targets[windows.split.refit], 0].mean()
    assert predictions.y_score[-1, 8] == pytest.approx(mean, abs=1e-5)


def test_an_output_of_the_wrong_shape_is_refused():
    with pytest.raises(CortallyError, match=r"a row of 1 for each window.*\(64, 5, 48\)"):
        fit("chance", planted("regression"), spec={"factory": "torch.nn:Identity"})


@pytest.mark.parametrize("cyclic", [True, False])
def test_lagged_ridge_is_scikit_learns_ridge_on_lagged_frames(cyclic):
    rng = np.random.default_rng(0)
    samples, targets = 50 + rng.normal(size=(30, 2, 12)), rng.random((30, 6))
    frames = samples.reshape(30, 2, 6, 2).mean(axis=3)
    if not cyclic:
        frames = np.pad(frames, ((0, 0), (0, 0), (0, 2)))
    lagged = [np.roll(frames, -lag, axis=2)[..., :6] for lag in range(3)]
    rows = np.concatenate(lagged, axis=1).transpose(0, 2, 1).reshape(180, 6)
    rows /= rows.std(axis=0)
    expected = Ridge(0.1 * 180).fit(rows, targets.ravel()).predict(rows)
    model = LaggedRidge(6, n_lags=3, penalty=0.1, cyclic=cyclic)
    model.partial_fit(samples[:7], targets[:7]).partial_fit(samples[7:], targets[7:])
    np.testing.assert_allclose(model.predict(samples).ravel(), expected, atol=1e-8)


@pytest.mark.parametrize(("subject", "reference"), [(1, 0.94), (2, 0.61)])
def test_lagged_ridge_retrieves_unseen_codes_from_real_recordings(subject, reference):
    """The reference is scikit-learn's Ridge(1000) on microvolts, choosing among all 20 codes."""
    path = distribution("pyntbci").locate_file(f"pyntbci/data/thielen2021_sub-0{subject}.npz")
    with np.load(str(path)) as file:
        cycles = np.concatenate(np.split(file["X"].astype(float), 5, axis=2))
        shown, codes = np.tile(file["y"], 5), file["V"][:, ::4] - 0.5
    hits = []
    for unseen in (shown // 4 == fold for fold in range(5)):
        model = LaggedRidge(126).partial_fit(cycles[~unseen], codes[shown[~unseen]])
        hits += [*((model.predict(cycles[unseen]) @ codes.T).argmax(axis=1) == shown[unseen])]
    assert np.mean(hits) == pytest.approx(reference, abs=0.02)


def test_handcrafted_draws_its_windows_from_train_then_validation_as_neuralbench_does(monkeypatch):
    windows = planted("multiclass")
    train, val = windows.split.train, windows.split.val
    windows = changed(windows, split=Split(val, train, windows.split.test, np.r_[val, train]))
    fitted, take = [], Handcrafted.fit
    monkeypatch.setattr(Handcrafted, "fit", lambda *args: fitted.append(args[1]) or take(*args))
    fit("handcrafted", windows, spec={"max_windows": 50})
    drawn = np.sort(np.random.default_rng(0).choice(len(train) + len(val), 50, replace=False))
    assert np.array_equal(fitted[-1], windows.take(np.r_[val, train][drawn]))
