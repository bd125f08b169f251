"""A models:/ URI in place of a model's name, on logged scores and a real registry."""

import json
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import cortally
from cortally import InputError, MixedProtocolsError
from tests.nightly import log_night

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("ignore::cortally.CortallyWarning")]

V1, V2 = "enc@nightly-v1:600", "enc@nightly-v2:600"
CHAMPION, CHALLENGER = "models:/nightly@champion", "models:/nightly@challenger"
QUICK = {"figures": False, "n_bootstrap": 20, "n_draws": 50}


def log(lab, model, score, **tags):
    return [lab.log(model, task, score + 0.01 * i * score, **tags) for i, task in enumerate("abc")]


@pytest.fixture
def nights(lab):
    """Two versions of one step with scores, and a third without."""
    aliases = ("champion", "challenger", "next")
    logged = [log_night(lab.client, 600, alias=alias) for alias in aliases]
    log(lab, "ridge", 0.5)
    for night, row, score in zip(logged, (V1, V2), (0.6, 0.8), strict=False):
        log(lab, row, score, adaptation="finetune_mean", **night.tags())
    return logged


def test_every_analysis_takes_a_uri_as_it_takes_the_row(lab, nights):
    bench, pooled = cortally.load_runs(), cortally.load_runs(reference_models="all")
    for call in (
        lambda a, b: bench.gate(a, b),
        lambda a, b: bench.analysis("gate", candidate=a, baseline=b),
        lambda a, b: bench.differences(pairs=[(a, b)]),
        lambda a, b: bench.probability_of_improvement(reference=a, n_bootstrap=20),
        lambda a, b: pooled.elo_ranking(calibration_model=b, n_bootstrap=20),
        lambda a, b: bench.select_models([a, "ridge"]).mean_ranks(),
        lambda a, b: bench.drop_models(b).mean_ranks(),
        lambda a, b: cortally.load_runs(models=[a, "ridge"], reference_models=b).mean_ranks(),
        lambda a, b: cortally.load_runs(metric_type_bounds={"bal_acc": (b, a)}).normalized_scores(),
    ):
        pd.testing.assert_frame_equal(call(CHALLENGER, CHAMPION).table, call(V2, V1).table)
    for uri in ("models:/nightly/2", f"models:/{nights[1].model_id}"):
        assert bench.select_models(uri).models_ == [V2]
    assert bench.mean_ranks()._looks({CHALLENGER: "red"})[V2].color == "red"
    with pytest.raises(InputError, match=f"No score of {V2} and {V1} varies"):
        bench.sample_size(0.1, CHALLENGER, CHAMPION)
    assert pooled.plan("models:/nightly@next").settings["model"] == "models:/nightly/3"


@pytest.mark.slow
def test_what_is_stored_holds_rows_and_does_not_move_with_the_alias(lab, nights):
    gate = f"--candidate {CHALLENGER} --baseline {CHAMPION} --reference-models ridge {CHAMPION}"
    line = f"benchmark --no-figures --output out -m {CHALLENGER} {gate}"
    assert lab.cortally(line).status == 0
    options = json.loads(Path("out/inputs.json").read_text())["options"]
    stored = [options[key] for key in ("candidate", "baseline", "models", "reference_models")]
    assert stored == [V2, V1, [V2], ["ridge", V1]]
    assert lab.runs("benchmark")[0].data.params["cortally.candidate"] == V2

    lab.client.set_registered_model_alias("nightly", "champion", "2")
    lab.client.set_registered_model_alias("nightly", "challenger", "1")
    assert cortally.judge(replay="out", log=False, output="again").passed
    config = QUICK | {"candidate": CHALLENGER, "baseline": CHAMPION}
    result = mlflow.models.evaluate(
        data=pd.DataFrame({"experiment": ["cortally"]}),
        model_type="cortally-benchmark",
        evaluators="cortally",
        evaluator_config=config,
    )
    assert result.artifacts["gate"].content.iloc[0][["model", "passed"]].tolist() == [V1, False]


@pytest.mark.slow
def test_a_uri_of_several_rows_gives_all_to_a_list_and_is_narrowed_by_its_adaptation(lab, nights):
    probe, tags = f"{V2}+ridge_probe", nights[1].tags()
    layers = [f"{probe}[a]", f"{probe}[b]"]
    for row, layer in zip(layers, "ab", strict=True):
        log(lab, row, 0.7, adaptation="ridge_probe", layer=layer, **tags)
    bench = cortally.load_runs()
    assert bench.select_models(CHALLENGER).models_ == [V2, *layers]
    assert bench.drop_models(f"{CHALLENGER}+ridge_probe").models_ == [V1, V2, "ridge"]
    for variant, row in {"+finetune_mean": V2, "+ridge_probe[b]": layers[1]}.items():
        assert bench.gate(CHALLENGER + variant, CHAMPION).table["model"][0] == row
    assert bench.drop_models(layers).gate(CHALLENGER, CHAMPION).table["model"][0] == V2
    with pytest.raises(InputError, match=r"several rows: .*probe\[b\].*challenger\+finetune_mean"):
        bench.gate(CHALLENGER, CHAMPION)
    with pytest.raises(InputError, match=r"no row with \+lpft_mean, only enc@"):
        bench.gate(f"{CHALLENGER}+lpft_mean", CHAMPION)

    # Another model file with the same weights is another row. Another family's name is not.
    log(lab, "big@nightly-v1:600", 0.6, adaptation="finetune_mean", **nights[0].tags("big"))
    renamed = nights[0].tags() | {"family": "enc@old"}
    log(lab, "enc@old-v1:600", 0.6, adaptation="finetune_mean", **renamed)
    assert cortally.load_runs(models=CHAMPION).models_ == ["big@nightly-v1:600", V1]


def test_a_version_without_scores_is_refused_with_the_command_that_evaluates_it(lab, nights):
    printed = lab.cortally(f"benchmark --candidate models:/nightly@next --baseline {CHAMPION}")
    printed.refused(
        "which is models:/nightly/3", "cortally run TASKS -m MODEL -c models:/nightly/3"
    )
    lab.log("labram", "demo/simulated", 0.5, dataset="simulated-2", **nights[0].tags("labram"))
    known = "tags.cortally.task = 'demo/simulated'"
    lab.cortally("benchmark -m models:/nightly/latest+lpft_mean --filter", known).refused(
        "models:/nightly/latest, which is",
        "demo/simulated --dataset simulated-2 -m labram -c models:/nightly/3 -w lpft_mean",
    )
    lab.cortally("benchmark -m models:/nightly@none").refused("There is no models:/nightly@none")
    assert not lab.runs("benchmark")


def test_a_table_finds_a_version_by_its_number_and_knows_no_alias(nights):
    cortally.load_runs().table.to_csv("scores.csv", index=False)
    bench = cortally.load_csv("scores.csv", reference_models="models:/nightly/1")
    assert bench.reference_models_ == [V1]
    assert bench.gate("models:/nightly/2", "ridge").table["model"][0] == V2
    with pytest.raises(InputError, match="number: models:/nightly/1, models:/nightly/2"):
        bench.gate(CHALLENGER, "ridge")
    with pytest.raises(InputError, match="'model_uri' has no models:/nightly/3"):
        bench.select_models("models:/nightly/3")


def test_a_registered_model_that_is_made_again_does_not_inherit_its_scores(lab, nights):
    lab.client.delete_registered_model("nightly")
    assert cortally.load_runs(models="models:/nightly/1").models_ == [V1]
    again = log_night(lab.client, 600)
    with pytest.raises(InputError, match="has no score"):
        cortally.load_runs(models="models:/nightly/1")

    log(lab, V1, 0.9, adaptation="finetune_mean", **again.tags())
    old, new = (f"enc@nightly-v1~{night.sha256[:8]}:600" for night in (nights[0], again))
    bench = cortally.load_runs()
    assert set(bench.models_) == {old, new, V2, "ridge"}
    assert bench.select_models("models:/nightly/1").models_ == [new]
    assert set(bench.select_models(V1).models_) == {old, new}
    assert bench.checkpoint_curves().table["model"].isin([old, new, V2]).sum() == 3


def test_two_files_that_0_1_0_filed_under_one_name_are_both_ranked_and_found(lab):
    nights = [log_night(lab.client, 600) for _ in range(2)]
    log(lab, "ridge", 0.5)
    for night, score in zip(nights, (0.6, 0.8), strict=True):
        tags = {k: night.tags()[k] for k in ("base_model", "checkpoint", "family", "step")}
        for run_id in log(lab, "enc@nightly:600", score, config=night.model_id, **tags):
            record = {"checkpoint": {"origin": night.tags()["model_uri"]}}
            lab.client.log_dict(run_id, record, "config.json")
    lab.log("enc@nightly:600", "a", None, status="FAILED", **tags | {"checkpoint": "f" * 64})
    first, second = (f"enc@nightly~{night.sha256[:8]}:600" for night in nights)

    for choice in ((), "latest"):
        bench = cortally.load_runs(protocol=choice)
        scores = bench.table[bench.table["task"] == "a"].set_index("model")["score"]
        assert scores.to_dict() == {first: 0.6, second: 0.8, "ridge": 0.5}
    assert any("told apart" in note for note in bench.notes)
    gate = bench.gate("models:/nightly/2", "models:/nightly/1").table
    assert gate[["model", "baseline"]].iloc[0].tolist() == [second, first]
    chosen = cortally.load_runs(protocol=nights[0].sha256[:12])
    assert chosen.select_models(first).models_ == ["enc@nightly:600"]


def test_a_model_s_own_weights_that_changed_are_refused_with_a_way_to_rank_both(lab):
    for letter in "ab":
        log(lab, "enc", 0.6, checkpoint=letter * 64, config=letter)
    fields = "tags.cortally.model,tags.cortally.checkpoint"
    with pytest.raises(MixedProtocolsError, match=f"(?s)files of weights.*{fields}"):
        cortally.load_runs()
    assert len(cortally.load_runs(model=fields).models_) == 2


CONFLICTS = {
    "protocols": [{"protocol": "p"}, {"protocol": "q"}],
    "configurations": [{"config": "c"}, {"config": "d"}],
    "weights": [{"checkpoint": "a" * 64}, {"checkpoint": "b" * 64}],
    "duplicates": [{"seed": 0}, {"seed": 0}],
    "versions": [{"version": "old"}, {"version": "new"}],
    "editions": [{"edition": "one"}, {"edition": "two"}],
    "test sets": [{"test_set": "other"}],
    "keys": [{"pseudonym_key": "k"}, {"pseudonym_key": "l"}],
    "metrics": [{"metric": "test/auroc"}],
    "steps": [{"family": "f", "step": 1}, {"family": "f", "step": 2}],
    "no seed": [{"seed": None}],
    "fraction": [{"train_fraction": 7}],
    "fraction of a failure": [{"train_fraction": 7, "status": "FAILED"}],
}


@pytest.mark.slow
def test_no_conflict_among_other_models_blocks_those_that_are_asked_for(lab):
    for model, score in (("ridge", 0.7), ("dummy", 0.5)):
        lab.log(model, "a", score, test_set="usual")
    for name, runs in CONFLICTS.items():
        for seed, tags in enumerate(runs):
            lab.log(name, "a", 0.6, **{"seed": seed} | tags)
    assert cortally.load_runs(models=["ridge", "dummy"]).models_ == ["dummy", "ridge"]
    for name in CONFLICTS:
        with pytest.raises(InputError):
            cortally.load_runs(models=["ridge", name])


def test_a_fault_in_the_runs_of_a_uri_is_not_passed_over(lab, nights):
    lab.log(V2, "a", 0.1, seed=None, **nights[1].tags())
    assert cortally.load_runs(models=CHAMPION).models_ == [V1]
    with pytest.raises(InputError, match=r"no value for cortally\.seed"):
        cortally.load_runs(models=CHALLENGER)


def test_more_models_than_a_benchmark_holds_block_only_a_benchmark_of_all(nights, monkeypatch):
    from cortally.scores.table import tidy

    monkeypatch.setattr("cortally.loading.MAX_MODELS", 2)
    monkeypatch.setitem(tidy.__kwdefaults__, "max_models", 2)
    assert cortally.load_runs(models=[CHAMPION, "ridge"]).models_ == [V1, "ridge"]
    with pytest.raises(InputError, match="over 2 models"):
        cortally.load_runs()
