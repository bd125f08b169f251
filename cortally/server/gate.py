"""MLflow's ``authorization_function``: its own login, and two rules that its permissions lack.

Those cover things that exist, so any account could create an experiment, and could give it a folder
of the server's own disk for its artifacts, which the server would then read and write for it.
This file imports nothing of cortally, as the server gets a copy of it alone.
"""

import re
from typing import Any

from flask import Response, after_this_request, request
from mlflow.server import auth

# Requests that are sent as POST or PATCH although they add nothing to the store.
_HARMLESS = re.compile(
    r"/graphql|/(ajax-)?api/\d\.0/mlflow/("
    r"[\w-]+/(search|search-datasets|get-latest-versions|batchGetInfos|metrics)"
    r"|users/update-password)"
)
_SKIPPED_BYTES = 2**16  # After a longer body, Gunicorn closes the connection.


def authenticate() -> Any:
    """Return the request's login, or the response that refuses it."""
    after_this_request(_finish_reading)
    login = auth.authenticate_request_basic_auth()
    if (
        isinstance(login, Response)
        or request.method in ("GET", "HEAD", "OPTIONS")
        or _HARMLESS.fullmatch(request.path)
    ):
        return login
    user = auth.store.get_user(str(login.username))
    if user.is_admin:
        return login
    if any(role.name == "reader" for role in auth.store.list_user_roles(user.id)):
        return auth.make_forbidden_response()
    if request.path.endswith("/experiments/create") and not _stays_in_storage():
        return Response("An artifact location must begin with s3://, or be left out.", 403)
    return login


def _finish_reading(response: Response) -> Response:
    """Gunicorn skips an unread body after the answer, and can lose the next request in doing so."""
    request.stream.read(_SKIPPED_BYTES)
    return response


def _stays_in_storage() -> bool:
    body = request.get_json(force=True, silent=True)
    return isinstance(body, dict) and all(
        not body.get(field) or str(body[field]).startswith(("s3://", "mlflow-artifacts:/"))
        for field in ("artifact_location", "artifactLocation")
    )
