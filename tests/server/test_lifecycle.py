import pytest
from mlflow import MlflowClient


@pytest.mark.parametrize("name", ["postgres", "s3", "mlflow"])
def test_up_recovers_from_a_crash_and_loses_nothing(stack, name, tmp_path):
    client = MlflowClient(stack.uri)
    run_id = client.create_run(client.create_experiment(f"crash of {name}")).info.run_id
    client.log_metric(run_id, "score", 1 / 3)
    client.log_text(run_id, "kept", "note.txt")

    stack.kill(name)
    status = stack.run("status", "--format", "csv")
    assert status.status == 1
    assert [line[: line.index(",")] for line in status.out.splitlines() if ",down," in line] == [
        name
    ]

    assert stack.up().err.count("Starting") == 1
    assert client.get_run(run_id).data.metrics == {"score": 1 / 3}
    assert (
        tmp_path / client.download_artifacts(run_id, "note.txt", tmp_path)
    ).read_text() == "kept"
