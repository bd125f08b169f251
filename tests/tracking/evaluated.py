"""Runs of registered checkpoints with made-up scores, tagged as a sweep would tag them."""

import mlflow

import cortally


def new_version(client, name="nightly", experiment_id="0", source_run_id=None):
    """Register a logged model without files, and return the tags of its runs."""
    model = client.create_logged_model(experiment_id, "encoder", source_run_id)
    number = mlflow.register_model(model.model_uri, name).version
    return {
        "model": f"enc@{name}-v{number}",
        "base_model": "enc",
        "adaptation": "finetune_mean",
        "family": f"enc@{name}",
        "checkpoint": model.model_id[2:] * 2,
        "model_id": model.model_id,
        "model_uri": f"models:/{name}/{number}",
        "registered_at": client.get_model_version(name, number).creation_timestamp,
    }


def log_run(client, version, score, seed=0, *, experiment="cortally", status="FINISHED", **tags):
    """The validation score is 0.1 above the test score."""
    tags = {"kind": "train", "task": "t", "dataset": "d", "protocol": "p" * 64} | version | tags
    tags = {"config": tags["model"], "seed": seed} | tags
    metrics = {"test/bal_acc": score, "val_fair/bal_acc": score + 0.1}
    if status == "FINISHED":
        tags["metric"] = "test/bal_acc"
    known = client.get_experiment_by_name(experiment)
    experiment_id = known.experiment_id if known else client.create_experiment(experiment)
    tags = {f"cortally.{key}": str(value) for key, value in tags.items()}
    run_id = client.create_run(experiment_id, tags=tags).info.run_id
    client.log_batch(run_id, [mlflow.entities.Metric(*item, 0, 0) for item in metrics.items()])
    client.set_terminated(run_id, status)
    return run_id


def judge(experiment="cortally", **options):
    """Make a benchmark run, and return its ID."""
    cortally.load_runs(experiment, **options).log(figures=False, n_bootstrap=0, n_draws=100)
    newest = mlflow.search_runs(
        experiment_names=[experiment], filter_string="tags.cortally.kind = 'benchmark'"
    )
    return newest["run_id"][0]


def linked(client, version):
    """Return what MLflow's table of models shows: the first value of each key and dataset."""
    metrics = client.get_logged_model(version["model_id"]).metrics or []
    return {(m.dataset_name, m.key): round(m.value, 9) for m in reversed(metrics)}


def registered(client, version):
    return client.get_model_version(*version["model_uri"].split("/")[1:])


def version_scores(client, version):
    """Return each mean normalised score by its tag's name, without the hash that ends that."""
    prefix, tags = "cortally.mean_normalized/", registered(client, version).tags
    return sorted(
        (key.removeprefix(prefix).rpartition("/")[0], float(value))
        for key, value in tags.items()
        if key.startswith(prefix)
    )
