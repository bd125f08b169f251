"""Each private name of MLflow still does what cortally needs, and only one module uses any.

``health`` and ``files_on_server`` need a server, and are tested in ``test_lab_servers.py``.
"""

import ast
import getpass
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from sqlalchemy import create_engine, inspect

from cortally.tracking import mlflow_private as private

ROOT = Path(__file__).parents[2]
FOLDERS = ("cortally", "evaluators", "server")
SOURCES = {path: path.read_text() for name in FOLDERS for path in (ROOT / name).rglob("*.py")}
# The modules of MLflow's API reference that cortally uses. Public are the names that they export.
DOCUMENTED = re.compile(
    r"mlflow(\.(data\.pandas_dataset|entities(\.model_registry)?|environment_variables"
    r"|exceptions|models|pyfunc|types))?"
)
# MLflow marks the base class of evaluator plugins as stable for developers.
ALSO_PUBLIC = {"mlflow.__version__", "mlflow.models.evaluation.ModelEvaluator"}
# Importing these starts MLflow's server, so they stay in the one module that runs inside it.
IN_THE_SERVER = (ROOT / "cortally/server/gate.py", "mlflow.server.")


def private_members():
    """Return the private attributes of MLflow's clients and entities that are not also ours."""

    def defined(texts):
        return {name for text in texts for name in re.findall(r"(?:def |self\.)(_[a-z]\w*)", text)}

    folders = (Path(mlflow.__file__).parent / name for name in ("tracking", "entities", "data"))
    theirs = (path.read_text() for folder in folders for path in folder.rglob("*.py"))
    return defined(theirs) - defined(SOURCES.values())


def is_public(name):
    """Whether a dotted name leads to one that a documented module exports."""
    module = DOCUMENTED.match(name)[0]
    member = name.removeprefix(module).lstrip(".").partition(".")[0]
    own = import_module(module)
    exported = getattr(own, "__all__", [n for n in vars(own) if not n.startswith("_")])
    return name in ALSO_PUBLIC or not member or member in exported


def private_names(source, members):
    names, found = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Attribute):
            names.add(ast.unparse(node))
            found |= {node.attr} & members
    return found | {n for n in names if re.fullmatch(r"mlflow(\.\w+)+", n) and not is_public(n)}


def test_no_other_module_uses_a_private_name():
    members = private_members()
    found = {
        (str(path.relative_to(ROOT)), name)
        for path, source in SOURCES.items()
        if path.name != "mlflow_private.py" and re.search(r"mlflow|\.client", source)
        for name in private_names(source, members)
        if not (path == IN_THE_SERVER[0] and name.startswith(IN_THE_SERVER[1]))
    }
    assert not found
    for line in (
        "from mlflow.utils.rest_utils import http_request",
        "from mlflow.tracking import fluent",
        "from mlflow.models.evaluation.artifacts import CsvEvaluationArtifact",
        "import mlflow.store.db.utils",
        "mlflow.tracking.fluent.ActiveRun",
        "store.client._tracking_client",
        "scores._to_mlflow_entity()",
    ):
        assert private_names(line, members), line


def test_every_private_name_has_a_test():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    names = re.findall(r"^def (\w+)", SOURCES[ROOT / "cortally/tracking/mlflow_private.py"], re.M)
    assert [name for name in names if f"private.{name}(" not in tests] == []


def test_context_tags_add_the_user():
    tags = private.context_tags({"a": "b"})
    assert (tags["a"], tags["mlflow.user"]) == ("b", getpass.getuser())


def test_a_batch_is_validated_without_a_store():
    private.validate_batch([Metric("test/acc", 1.0, 0, 0)], [Param("lr", "1")], [])
    with pytest.raises(MlflowException, match="a\\?b"):
        private.validate_batch([Metric("a?b", 1.0, 0, 0)], [], [])


def test_a_database_reads_many_runs_histories_at_once(lab):
    first, second = lab.log("a", "t", 0.5), lab.log("b", "t", 0.7)
    lab.client.log_metric(first, "test/bal_acc", 0.6, step=1)
    points = private.bulk_history(lab.client)([first, second], "test/bal_acc", None)
    assert {(p.run_id, p.value) for p in points} == {(first, 0.5), (first, 0.6), (second, 0.7)}
    assert private.bulk_history(mlflow.MlflowClient("http://127.0.0.1:1")) is None


def test_a_value_is_taken_off_its_model_and_stays_with_its_run(lab):
    run_id, model_id = lab.log("a", "t", 0.5), lab.client.create_logged_model("0").model_id
    for key in ("old", "kept"):
        lab.client.log_metric(run_id, key, 1, model_id=model_id)
    metrics = lab.client.get_logged_model(model_id).metrics
    private.unlink_metrics(lab.client, [metric for metric in metrics if metric.key == "old"])
    assert [metric.key for metric in lab.client.get_logged_model(model_id).metrics] == ["kept"]
    assert lab.client.get_run(run_id).data.metrics["old"] == 1


def test_the_active_model_is_set_aside_for_a_block(lab, monkeypatch):
    model_id = lab.client.create_logged_model("0").model_id
    with mlflow.set_active_model(model_id=model_id), monkeypatch.context() as patch:
        patch.setenv("MLFLOW_ACTIVE_MODEL_ID", model_id)
        with private.no_active_model():
            assert mlflow.get_active_model_id() is None
        assert mlflow.get_active_model_id() == model_id


def test_a_thread_s_workspace_is_its_own():
    assert private.active_workspace() is None
    mlflow.set_workspace("students")
    with private.thread_workspace("clinic"), ThreadPoolExecutor() as other:
        assert private.active_workspace() == "clinic"
        assert other.submit(private.active_workspace).result() == "students"
    assert private.active_workspace() == "students"


def test_the_experiment_s_settings_can_be_read(lab):
    assert (private.chosen_experiment_id(), private.provided_experiment_id()) == (None, "0")
    assert mlflow.set_experiment("mine").experiment_id == private.chosen_experiment_id()


def test_a_scope_chooses_an_experiment_and_drops_its_runs_without_ending_them(lab):
    experiment_id = lab.client.create_experiment("scoped")
    with private.fluent_scope(experiment_id):
        run = mlflow.start_run(log_system_metrics=True)
    assert (mlflow.active_run(), private.chosen_experiment_id()) == (None, None)
    info = mlflow.last_active_run().info
    assert (info.experiment_id, info.status) == (experiment_id, "RUNNING")
    assert not mlflow.tracking.fluent.run_id_to_system_metrics_monitor

    private.activate(run)
    mlflow.log_param("written", "here")
    mlflow.end_run()
    assert lab.client.get_run(run.info.run_id).data.params == {"written": "here"}


def test_a_repository_fetches_files_whose_names_look_like_urls(tmp_path):
    (tmp_path / "step?1.pt").write_text("weights")
    repository = private.artifact_repository(tmp_path.as_uri(), "")
    assert isinstance(repository, private.ArtifactRepository)
    assert Path(repository.download_artifacts("step?1.pt")).read_text() == "weights"
    assert private.local_folder(repository) == str(tmp_path)
    proxied = private.artifact_repository("mlflow-artifacts:/1", "http://127.0.0.1:1")
    assert private.local_folder(proxied) is None


def test_a_client_forgets_where_artifacts_were(lab):
    run_id = lab.log("m", "t", 0.5)
    lab.client.log_text(run_id, "text", "note.txt")
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("UPDATE runs SET artifact_uri = ?", [str(lab.folder / "elsewhere")])
    lab.client.log_text(run_id, "text", "before.txt")
    private.forget_artifact_locations()
    lab.client.log_text(run_id, "text", "after.txt")
    assert [path.name for path in (lab.folder / "elsewhere").iterdir()] == ["after.txt"]


def test_evaluation_artifacts_hold_their_content():
    table = pd.DataFrame({"score": [0.5]})
    assert private.CsvEvaluationArtifact("runs:/1/a.csv", table).content is table
    assert private.JsonEvaluationArtifact("runs:/1/a.json", {"a": 1}).content == {"a": 1}


def test_tables_are_made_in_an_empty_database(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'new.db'}")
    private.initialize_tables(engine)
    assert {"runs", "experiments", "alembic_version"} <= set(inspect(engine).get_table_names())
    engine.dispose()
