"""MLflow's ``authorization_function``: its own login, and the rules that its permissions lack.

Those cover whole experiments that exist. So any account could create an experiment, even with a
folder of the server's own disk for its artifacts, and any editor could change another's result,
but not delete a run of their own. Here a run belongs to the account that created it.

This file imports nothing of cortally, as the server gets a copy of it alone.
"""

import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from flask import Response, after_this_request, current_app, g, request
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from mlflow.server import auth
from mlflow.server.handlers import _get_model_registry_store as _registry
from mlflow.server.handlers import _get_tracking_store as _tracking

_PREFIX = re.compile(r"^.*?/(ajax-)?api/\d\.0/(mlflow/)?")
# Requests that are sent as POST or PATCH although they add nothing to the store.
_HARMLESS = re.compile(
    r"/graphql|/(ajax-)?api/\d\.0/mlflow/("
    r"[\w-]+/(search|search-datasets|get-latest-versions|batchGetInfos|metrics)"
    r"|artifacts/presigned-download-url|users/update-password)"
)
_SKIPPED_BYTES = 2**16  # After a longer body, Gunicorn closes the connection.
# The requests by which a run ends, or gets the scores that go with its artifacts.
_CONFIRMS = ("runs/update", "runs/log-batch")
_on_disk: dict[Path, tuple[int, int]] = {}
_LEAST_FREE_BYTES = 200 * 2**20  # With less, SeaweedFS takes no files.
_DEFAULT_EXPERIMENTS = ("cortally", "Default")
_RUN_ID, _MODEL_ID = re.compile("[0-9a-f]{32}"), re.compile("m-[0-9a-f]{32}")

# What any editor may do to another's run. These tags describe it, and decide no rank:
_NOTES = {"mlflow.note.content"} | {
    f"cortally.{name}"
    for name in (
        *("heartbeat", "error", "trial_state", "study", "checked", "at_chance", "chance_folds"),
        *("caveat", "fit_caveat", "citation", "model_citation", "imported_from"),
        *("settings", "task_settings", "fixes_known", "category", "twin", "twin_config"),
    )
}
# A sweep that reuses a run adds these, if an earlier release left them out:
_ADDED_LATER = {f"cortally.{name}" for name in ("cohort", "edition", "model_hash", "overlap")}
# It adds these to a run whose checkpoint was given as a file:
_OF_REGISTRY = {f"cortally.{name}" for name in ("model_id", "model_uri", "registered_at")}
# cortally sends one of these last, and only from a run that has succeeded.
_COMPLETE = {"cortally.metric", "cortally.inputs"}
_DELIVERED_BY = "cortally.delivered_by"
_REGISTERED_BY = "cortally.registered_by"  # MLflow records no author of a model's version.
_LOGGED_BY = "cortally.logged_by"  # Nor of a logged model.
_AUTHOR_TAGS = {"model-versions/create": _REGISTERED_BY, "logged-models": _LOGGED_BY}
_VERSION_RUN = "cortally.benchmark_run/"
_VERSION_SCORES = ("cortally.mean_normalized/", "cortally.seen_in_pretraining/")
_READS_MODELS = re.compile(r"logged-models/(search|m-[0-9a-f]{32})")
_OUR_DIGEST = re.compile("[0-9a-f]{12}")
_SCORES = ("test/", "val/", "val_best/", "val_fair/")
_RESCORING_TAG = re.compile(r"cortally\.(?:rescored|direction)\.(.+)")
_RESCORED_BY = "cortally.rescored_by."


class _RefusedError(Exception):
    """Says why, and what to do instead."""


def authenticate() -> Any:
    """Return the request's login, or the response that ends the request."""
    # MLflow asks several times for one request, and again after it has made the change.
    if "gate_answer" not in g:
        after_this_request(_finish_reading)
        after_this_request(_say_if_full)
        try:
            g.gate_answer = _answer()
        except _RefusedError as error:
            g.gate_answer = _error("PERMISSION_DENIED", f"Not allowed: {error}", 403)
    return g.gate_answer


def _answer() -> Any:
    login = auth.authenticate_request_basic_auth()
    route = _PREFIX.sub("", request.path, count=1)
    if _READS_MODELS.fullmatch(route):
        after_this_request(_hide_replaced_scores)
    if isinstance(login, Response) or _HARMLESS.fullmatch(request.path):
        return login
    if request.method in ("GET", "HEAD", "OPTIONS"):
        if route == "runs/get":
            after_this_request(_say_if_missing)
        return login
    user = auth.store.get_user(str(login.username))
    roles = set() if user.is_admin else {role.name for role in auth.store.list_user_roles(user.id)}
    if "reader" in roles:
        raise _RefusedError(
            f"The login {user.username} is a reader, and has no permission to write. Ask the "
            "server's admin for the role of editor. 'cortally benchmark --no-log' makes a report "
            "without it."
        )
    if request.method == "PUT" and _is_full():  # SeaweedFS would fail only after many retries.
        return _full_disk()
    if route in _CONFIRMS:
        _sync_bucket()
    if route == "runs/create":
        # MLflow reads this very dictionary next, and no route can change the field afterwards.
        _body().pop("userId", None)
        _body()["user_id"] = user.username
    if route in _AUTHOR_TAGS:
        tags = _keys("tags") | {_AUTHOR_TAGS[route]: user.username}
        _body()["tags"] = [{"key": key, "value": value or ""} for key, value in tags.items()]
    if user.is_admin:
        return login
    for pattern, check in _RULES.items():
        if re.fullmatch(pattern, route):
            check(user, route)
    if _withdraws_own_work(user, route) and "editor" in roles:
        # MLflow's permissions allow this for all of an experiment or a model, or for none.
        return current_app.view_functions[str(request.endpoint)](**request.view_args or {})
    return login


def _withdraws_own_work(user: Any, route: str) -> bool:
    """The rules have refused these requests for a colleague's run, model or version."""
    kind, _, model_id = route.partition("/")
    if kind == "logged-models" and request.method == "DELETE" and _MODEL_ID.fullmatch(model_id):
        return _LOGGED_BY in _tracking().get_logged_model(model_id).tags
    return route in ("runs/delete", "runs/restore", "model-versions/delete")


def _sync_bucket() -> None:
    """SeaweedFS has no setting by which it syncs an object that came over S3, or its index."""
    name = os.environ.get("CORTALLY_BUCKET_FOLDER")
    paths = {Path(name), *Path(name).rglob("*")} if name else set()
    for path in paths | set(_on_disk):
        try:
            status = path.stat()
            if _on_disk.get(path) != (status.st_size, status.st_mtime_ns):
                descriptor = os.open(path, os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)
                _on_disk[path] = (status.st_size, status.st_mtime_ns)
        except (FileNotFoundError, PermissionError):
            # It was merged into a synced file, or is one of the master's, which hold no objects.
            _on_disk.pop(path, None)


def _is_full() -> bool:
    name = os.environ.get("CORTALLY_BUCKET_FOLDER", "")
    return bool(name) and Path(name).is_dir() and shutil.disk_usage(name).free < _LEAST_FREE_BYTES


def _full_disk() -> Response:
    return _error("RESOURCE_EXHAUSTED", "No space left on device: the server's disk is full.", 507)


def _say_if_full(response: Response) -> Response:
    """A service that a full disk has stopped is only reported as being out of reach."""
    return _full_disk() if response.status_code >= 500 and _is_full() else response


def _finish_reading(response: Response) -> Response:
    """Gunicorn skips an unread body after the answer, and can lose the next request in doing so."""
    request.stream.read(_SKIPPED_BYTES)
    return response


def _say_if_missing(response: Response) -> Response:
    """MLflow answers 403 for a run that a restored backup lacks, so its result would stay kept."""
    run_id = request.args.get("run_id") or request.args.get("run_uuid")
    if response.status_code == 403 and run_id and not _unless_absent(_tracking().get_run, run_id):
        return _error("RESOURCE_DOES_NOT_EXIST", f"Run with id={run_id} not found", 404)
    return response


def _hide_replaced_scores(response: Response) -> Response:
    """MLflow sorts models by the latest value of a key, but its table of them shows the first."""
    body = response.get_json(force=True, silent=True) if response.status_code == 200 else None
    if not body:
        return response
    for model in body.get("models") or [body.get("model", {})]:
        data, latest = model.get("data", {}), {}
        metrics = data.get("metrics", [])
        ours = [m for m in metrics if _OUR_DIGEST.fullmatch(m.get("dataset_digest", ""))]
        for metric in sorted(ours, key=lambda m: (int(m.get("step", 0)), int(m["timestamp"]))):
            latest[metric["key"], metric.get("dataset_name"), metric["dataset_digest"]] = metric
        if len(latest) < len(ours):
            others = [m for m in metrics if not _OUR_DIGEST.fullmatch(m.get("dataset_digest", ""))]
            data["metrics"] = [*others, *latest.values()]
            response.set_data(json.dumps(body))
    return response


def _error(code: str, message: str, status: int) -> Response:
    body = json.dumps({"error_code": code, "message": message})
    return Response(body, status, mimetype="application/json")


def _body() -> dict[str, Any]:
    body = request.get_json(force=True, silent=True)
    if not isinstance(body, dict):
        raise _RefusedError("The request is not a JSON object. Send it with MLflow's client.")
    return body


def _field(name: str, item: dict[str, Any] | None = None) -> str:
    """Return a field of the body, or of an item in it, in either spelling that MLflow takes."""
    fields = _body() if item is None else item
    camel = re.sub("_(.)", lambda match: match[1].upper(), name)
    values = {str(fields[spelling]) for spelling in (name, camel) if fields.get(spelling)}
    if len(values) > 1:
        raise _RefusedError(f"The request has two values of {name}. Send it with MLflow's client.")
    return values.pop() if values else ""


def _items(name: str) -> list[dict[str, Any]]:
    items = _body().get(name)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _keys(name: str) -> dict[str, Any]:
    return {str(item.get("key")): item.get("value") for item in _items(name)}


def _unless_absent(fetch: Callable[[str], Any], name: str) -> Any:
    try:
        return fetch(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def _requested_run() -> Run:
    return _tracking().get_run(_field("run_id") or _field("run_uuid"))


def _is_closed(run: Run, user: Any) -> bool:
    """A run is open to its author, and until it has finished to whoever delivers its result."""
    delivers = run.info.status != "FINISHED" and run.data.tags.get(_DELIVERED_BY) == user.username
    return run.info.user_id != user.username and not delivers


def _not_yours(run: Run, change: str) -> _RefusedError:
    author = run.info.user_id or "an unknown user"
    return _RefusedError(
        f"The run {run.info.run_id} belongs to {author}, and only its author or an admin can "
        f"{change}. Ask one of them, or use another experiment, or replace the run with one of "
        "your own, as 'cortally run --force' does."
    )


def _check_withdrawal(user: Any, route: str) -> None:
    run = _requested_run()
    if run.info.user_id != user.username:
        raise _not_yours(run, f"{route.removeprefix('runs/')} it")


def _check_run_change(user: Any, route: str) -> None:
    run = _requested_run()
    if _is_closed(run, user):
        _check_addition(run, user, route)
    _check_links(run, user, [_body()] if route == "runs/log-metric" else _items("metrics"))
    if route == "runs/log-batch":
        for name in {match[1] for match in map(_RESCORING_TAG.fullmatch, _keys("tags")) if match}:
            if f"test/{name}" in _keys("metrics"):
                _body()["tags"].append({"key": _RESCORED_BY + name, "value": user.username})
    elif route == "runs/set-tag" and _field("key") == _DELIVERED_BY:
        _body()["value"] = user.username


def _check_addition(run: Run, user: Any, route: str) -> None:
    metrics: dict[str, Any] = {}
    tags: dict[str, Any] = {}
    if route == "runs/log-batch" and not _keys("params"):
        metrics, tags = _keys("metrics"), _keys("tags")
    elif route == "runs/log-metric":
        metrics = {_field("key"): None}
    elif route == "runs/set-tag":
        tags = {_field("key"): _field("value")}
    elif route == "runs/delete-tag":
        tags = {_field("key"): None}
    elif route == "runs/log-inputs" and _names_its_checkpoint(run):
        return
    elif route != "runs/update":
        raise _not_yours(run, "change its params, inputs or outputs")
    elif not _may_end(run, _field("status")) or _field("run_name"):
        raise _not_yours(run, "change its status or its name")
    for key in metrics:
        if not _may_score(run, user, key):
            raise _not_yours(run, f"change its metric {key}")
    for key, value in tags.items():
        if _may_tag(run, user, key, value):
            continue
        if key == "cortally.metric" and value and key in run.data.tags:
            raise _RefusedError(
                f"The run {run.info.run_id} belongs to {run.info.user_id}, and only its author or "
                f"an admin can change its headline metric from {run.data.tags[key]} to {value}. "
                "Keep the team's metric in your task, and rank by another with 'cortally "
                "benchmark --metric'. To change it for everybody, ask an admin to run your command."
            )
        raise _not_yours(run, f"change its tag {key}")


def _names_its_checkpoint(run: Run) -> bool:
    """A sweep that reuses a run gives it the logged model of its weights, if it has none."""
    held = {model.model_id for model in run.inputs.model_inputs} if run.inputs else set()
    named = {_field("model_id", model) for model in _items("models")}
    has_checkpoint = "cortally.checkpoint" in run.data.tags
    return has_checkpoint and not _items("datasets") and len(named) == len(held | named) == 1


def _check_links(run: Run, user: Any, metrics: list[dict[str, Any]]) -> None:
    """Anybody's own run may score a model, but not in place of the run that made the model."""
    for model_id in {_field("model_id", metric) for metric in metrics} - {""}:
        if _is_closed(run, user):
            raise _not_yours(run, "link its scores to a model")
        model = _unless_absent(_tracking().get_logged_model, model_id)
        held = (
            {m.key for m in model.metrics or () if m.run_id == model.source_run_id} if model else ()
        )
        for metric in metrics:
            if _field("model_id", metric) == model_id and _field("key", metric) in held:
                _check_owner(user, model_id, f"change its model's {_field('key', metric)}")


def _may_end(run: Run, status: str) -> bool:
    """Any editor ends a run of cortally's whose process has died. Two may do so at once."""
    if run.info.status == "FINISHED":
        return status == "FINISHED"
    if "cortally.kind" not in run.data.tags or run.info.status == "KILLED":
        return False
    return status == "FAILED" or (status == "FINISHED" and not _COMPLETE.isdisjoint(run.data.tags))


def _may_score(run: Run, user: Any, key: str) -> bool:
    """A colleague may add a score, and replace one that they added with ``cortally rescore``."""
    tags = run.data.tags
    is_added = key.startswith(_SCORES) and key != tags.get("cortally.metric")
    if run.info.status != "FINISHED" or not is_added:
        return False
    added_by = tags.get(_RESCORED_BY + key.removeprefix("test/"))
    return key not in run.data.metrics or added_by == user.username


def _may_tag(run: Run, user: Any, key: str, value: Any) -> bool:
    """A value of None removes the tag."""
    held = run.data.tags.get(key)
    if key in _NOTES or value == held:
        return True
    if key == _DELIVERED_BY:
        return run.info.status != "FINISHED"
    if key == "cortally.family":  # The versions of a registered model share a family.
        return held is not None and value == re.sub("-v[0-9]+$", "", held)
    if key in _OF_REGISTRY:
        return held is None and "cortally.checkpoint" in run.data.tags
    if key == "cortally.floor_only":  # A sweep that names a floor ranks it.
        return value is None
    if key == "cortally.superseded_by":
        newer = _unless_absent(_tracking().get_run, str(value)) if value else None
        return newer is not None and (
            newer.info.user_id == user.username
            or run.info.run_id in newer.data.tags.get("cortally.supersedes", "")
        )
    if rescored := _RESCORING_TAG.fullmatch(key):
        return _may_score(run, user, f"test/{rescored[1]}")
    return held is None and (key in _ADDED_LATER or not key.startswith(("cortally.", "mlflow.")))


def _check_upload(user: Any, route: str) -> None:
    if route == "upload-artifact":
        owner = request.args.get("run_id") or request.args.get("run_uuid") or ""
    else:
        owner = _field("run_id") or _field("model_id")
    _check_owner(user, owner, "change its files")


def _check_artifact_path(user: Any, route: str) -> None:
    path = route
    while unquote(path) != path:  # MLflow decodes a path until it stays the same.
        path = unquote(path)
    parts = (
        part for part in path.split("/") if _RUN_ID.fullmatch(part) or _MODEL_ID.fullmatch(part)
    )
    owner = next(parts, None)
    if owner:
        _check_owner(user, owner, "change its files")
    elif request.method == "DELETE":
        raise _RefusedError(
            "Only an admin can delete the files of a whole experiment. Name those of one run."
        )


def _check_new_model(user: Any, route: str) -> None:
    """The newest model of a run is what its ``runs:/`` URI loads."""
    _check_owner(user, _field("source_run_id"), "give it a model")


def _check_logged_model(user: Any, route: str) -> None:
    # Registering a model tags it with its versions.
    adds_tags = route.endswith("/tags") and request.method == "PATCH"
    if route.endswith(f"/tags/{_LOGGED_BY}") or (adds_tags and _LOGGED_BY in _keys("tags")):
        raise _RefusedError(f"The server sets the tag {_LOGGED_BY}. Only an admin can change it.")
    if not adds_tags or any(key.startswith("cortally.") for key in _keys("tags")):
        _check_owner(user, route.split("/")[1], "change or delete its model")


def _check_owner(user: Any, owner: str, change: str) -> None:
    """``owner`` is the ID of a run, or of a logged model, which belongs to the run that made it."""
    author = user.username
    if _MODEL_ID.fullmatch(owner):
        model = _unless_absent(_tracking().get_logged_model, owner)
        author = model.tags.get(_LOGGED_BY, author) if model else author
        owner = model.source_run_id if model else ""
    run = _unless_absent(_tracking().get_run, owner) if owner else None
    if run and _is_closed(run, user):
        raise _not_yours(run, change)
    if not run and author != user.username:
        raise _RefusedError(
            f"This model was logged by {author}, and only its author or an admin can change or "
            "delete it. Ask one of them."
        )


def _check_location(user: Any, route: str) -> None:
    for field in ("artifact_location", "artifactLocation"):
        location = _body().get(field)
        if location and not str(location).startswith(("s3://", "mlflow-artifacts:/")):
            raise _RefusedError("An artifact location must begin with s3://, or be left out.")


def _check_experiment_change(user: Any, route: str) -> None:
    action = route.removeprefix("experiments/").replace("update", "rename")
    experiment = _tracking().get_experiment(_field("experiment_id"))
    _check_not_default(experiment, f"{action} it")
    _check_creator(user, "experiment", experiment.experiment_id, experiment.name, action)
    if action == "rename":
        return
    # Both deleting and restoring take every run along, even one that its author had withdrawn.
    others = f"attributes.user_id != {_quoted(user.username)}"
    theirs = _tracking().search_runs([experiment.experiment_id], others, ViewType.ALL, 1)
    if theirs:
        raise _RefusedError(
            f"The experiment {experiment.name} holds runs of {theirs[0].info.user_id}, so only an "
            f"admin can {action} it. Ask one, or {action} your own runs."
        )


def _check_sharing(user: Any, route: str) -> None:
    """MLflow lets whoever created an experiment shut others out of it."""
    if _field("resource_type") == "experiment" and _field("resource_id").strip() != "*":
        experiment = _tracking().get_experiment(_field("resource_id"))
        _check_not_default(experiment, "change who may use it")


def _check_not_default(experiment: Any, change: str) -> None:
    if experiment.name in _DEFAULT_EXPERIMENTS:
        raise _RefusedError(
            f"The experiment {experiment.name} is the whole team's, so only an admin can {change}. "
            "Ask one, or use an experiment of your own."
        )


def _check_model_rename(user: Any, route: str) -> None:
    _check_creator(user, "registered_model", _field("name"), _field("name"), "rename")


def _check_model_deletion(user: Any, route: str) -> None:
    """Unlike a run, a deleted version cannot be restored."""
    name = _field("name")
    if route == "model-versions/delete":
        versions = [_registry().get_model_version(name, _field("version"))]
    else:
        others = f"tags.`{_REGISTERED_BY}` != {_quoted(user.username)}"
        versions = _registry().search_model_versions(f"name = {_quoted(name)} AND {others}", 1)
    for version in versions:
        author = version.tags.get(_REGISTERED_BY)
        if author is None:  # Under release 0.1.0, only a model's creator could add versions.
            _check_creator(user, "registered_model", name, name, "delete from")
        elif author != user.username:
            raise _RefusedError(
                f"Version {version.version} of the model {name} belongs to {author}, and only its "
                "author or an admin can delete it. Ask one of them."
            )


def _check_version_tag(user: Any, route: str) -> None:
    """A score stands beside the link to its benchmark run, and is set by that run's author."""
    key = _field("key")
    if key == _REGISTERED_BY:
        raise _RefusedError(f"The server sets the tag {key}. Only an admin can change it.")
    if not key.startswith((*_VERSION_SCORES, _VERSION_RUN)):
        return
    if route == "model-versions/set-tag" and key.startswith(_VERSION_RUN):
        link = _field("value")
    else:
        tags = _registry().get_model_version(_field("name"), _field("version")).tags
        link = tags.get(_VERSION_RUN + key.partition("/")[2], "")
    run_ids = _RUN_ID.findall(link)
    run = _unless_absent(_tracking().get_run, run_ids[0]) if len(run_ids) == 1 else None
    if not (run and run.info.user_id == user.username and "cortally.inputs" in run.data.tags):
        raise _RefusedError(
            f"The tag {key} can be changed only by the author of the benchmark run that it comes "
            "from, or an admin. Make a benchmark of your own, with 'cortally benchmark'."
        )


def _quoted(text: str) -> str:
    return f'"{text}"' if "'" in text else f"'{text}'"


def _check_creator(user: Any, kind: str, identifier: str, name: str, action: str) -> None:
    """MLflow gives the permission to manage a thing to whoever created it."""
    held = auth.store.get_role_permission_for_resource(user.id, kind, identifier, "default")
    if not (held and held.can_manage):
        raise _RefusedError(
            f"Only whoever created the {kind.replace('_', ' ')} {name}, or an admin, can {action} "
            "it. Ask one of them."
        )


_RULES: dict[str, Callable[[Any, str], None]] = {
    "runs/(delete|restore)": _check_withdrawal,
    "runs/(?!create|delete$|restore$).+": _check_run_change,
    "upload-artifact|artifacts/presigned-upload-url": _check_upload,
    "(?s)mlflow-artifacts/.+": _check_artifact_path,
    "logged-models": _check_new_model,
    "(?s)logged-models/.+": _check_logged_model,
    "experiments/create": _check_location,
    "experiments/(update|delete|restore)": _check_experiment_change,
    "users/permissions/(grant|revoke)": _check_sharing,
    "registered-models/rename": _check_model_rename,
    "(registered-models|model-versions)/delete": _check_model_deletion,
    "model-versions/(set|delete)-tag": _check_version_tag,
}
