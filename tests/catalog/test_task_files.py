from pathlib import Path

import pytest

from cortally import InputError
from cortally.catalog import list_models, list_tasks, read_model, read_task

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[2]
CLEAN = """\
description: Müller's task
window: {duration: 1}
training:
  lr: 1e-3
datasets:
  ours:
    source: {pattern: "{subject}_{label}.edf"}
    labels:
      files: {010: no, 1.10: yes}
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "task.yaml").write_bytes(text.encode(encoding))
    return read_task(tmp_path / "task.yaml").spec


def test_every_shipped_file_is_valid():
    examples = list((ROOT / "examples").glob("*.yaml"))
    assert len(examples) >= 2
    models = {name: read_model(name) for name in list_models()}
    for name in [*list_tasks(), *examples]:
        for problem in read_task(name).problems(["all"]):
            assert [problem.setup(model).name for model in models.values()] == list(models)


def test_values_are_read_as_people_mean_them(tmp_path):
    task = read(tmp_path, CLEAN)
    assert task.name == "task"
    assert task.training.lr == 0.001
    assert task.datasets["ours"].labels.files == {"010": "no", "1.10": "yes"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(tmp_path, encoding, newline):
    assert read(tmp_path, CLEAN.replace("\n", newline), encoding) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("window:", "windw:", "line 2: Unknown key 'windw'. Did you mean 'window'"),
        ("pattern:", "patern:", "line 7: Unknown key 'patern'. Did you mean 'pattern'"),
        ("1e-3", "0,001", "line 4: training.lr: .*valid number.*'0,001'"),
        ("1e-3", "1e-3\n  lr: 1", "line 5: 'lr' is given twice"),
        ("  lr", "\tlr", "line 4: .*Indent with spaces"),
        ("{duration: 1}", "{start: 1}", "line 2: 'duration' is missing under 'window'"),
        ("{duration: 1}", "{duration: 1, baseline: [-0.2, 0]}", "from the window's start"),
        ("_{label}", "", "the pattern needs {label}"),
        (CLEAN, "", "holds no settings"),
        ("1e-3", "!!python/object/apply:os.getcwd []", "line 4"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 5000 + "]" * 5000, "nested over 20"),
        ("a: &a [*a]", "fewer aliases"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
            "fewer aliases",
        ),
        ("#" * 2**21, "limit of 1 MiB"),
    ],
    ids=["nesting", "cycle", "aliases", "size"],
)
def test_files_past_the_limits_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_settings_layer_from_task_to_model_to_dataset(tmp_path):
    text = CLEAN + "    training: {patience: 9}\npreprocessing: {clamp: 5, sfreq: 100}\n"
    read(tmp_path, text + "models: {eegnet: {training: {lr: 0.5}, arguments: {F1: 4}}}\n")
    (problem,) = read_task(tmp_path / "task.yaml").problems()
    eegnet, shallow, handcrafted, chance = (
        problem.setup(read_model(name))
        for name in ("eegnet", "shallow_fbcsp_net", "handcrafted", "chance")
    )
    assert (eegnet.recipe.lr, eegnet.recipe.patience, eegnet.arguments) == (0.5, 9, {"F1": 4})
    assert (shallow.recipe.lr, shallow.recipe.max_epochs, shallow.arguments) == (0.001, 40, {})
    assert (handcrafted.preprocessing.clamp, handcrafted.preprocessing.sfreq) == (None, 100)
    assert eegnet.preprocessing.clamp == 5
    assert chance.recipe is None
