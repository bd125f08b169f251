"""MLflow's ``authorization_function``: its own login, and then no write from a reader.

MLflow's permissions cover things that exist, so alone they let any account create experiments
and registered models. This file imports nothing of cortally, as the compose image copies it alone.
"""

import re
from typing import Any

from flask import Response, request
from mlflow.server import auth

# Requests that are sent as POST or PATCH although they add nothing to the store.
_HARMLESS = re.compile(
    r"/graphql|/(ajax-)?api/\d\.0/mlflow/("
    r"[\w-]+/(search|search-datasets|get-latest-versions|batchGetInfos|metrics)"
    r"|users/update-password)"
)


def authenticate() -> Any:
    """Return the request's login, or the response that refuses it."""
    login = auth.authenticate_request_basic_auth()
    if (
        isinstance(login, Response)
        or request.method in ("GET", "HEAD", "OPTIONS")
        or _HARMLESS.fullmatch(request.path)
    ):
        return login
    user = auth.store.get_user(str(login.username))
    if not user.is_admin and any(
        role.name == "reader" for role in auth.store.list_user_roles(user.id)
    ):
        return auth.make_forbidden_response()
    return login
