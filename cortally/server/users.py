"""Accounts, as readers or editors of every experiment and registered model."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import requests

from cortally.base.errors import InputError, redacted
from cortally.server.errors import ServerError
from cortally.server.state import ADMIN, State, new_secret, write_private

ROLES = {"reader": "READ", "editor": "EDIT"}
_COVERED = ("experiment", "registered_model")
_WORKSPACE = "default"


def login_file(state: State, name: str) -> Path:
    """Return the file that holds an account's login."""
    return state.folder / "logins" / f"{name}.env"


def write_login(path: Path, url: str, name: str, password: str) -> None:
    """Write the variables of an MLflow client, for a shell to source."""
    try:
        write_private(path, "".join(_lines(url, name, password)))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _lines(url: str, name: str, password: str) -> list[str]:
    values = {"URI": url, "USERNAME": name, "PASSWORD": password}
    return [f"export MLFLOW_TRACKING_{key}={shlex.quote(text)}\n" for key, text in values.items()]


def _refuse_other_file(path: Path, url: str, name: str) -> None:
    """Only an empty file, or the same user's login to the same server, may be replaced."""
    if not os.path.lexists(path):
        return
    with suppress(OSError, UnicodeError):
        if path.is_file() and not path.is_symlink():
            lines = path.read_text().splitlines(keepends=True)
            if not lines or lines[:-1] == _lines(url, name, "")[:-1]:
                return
    raise InputError(
        f"{path} exists, and is not the login of {name!r} at {redacted(url)}. Name a new file "
        "with --output."
    )


def write_admin_login(state: State) -> None:
    """Write the administrator's login."""
    write_login(login_file(state, ADMIN), state.settings.url, ADMIN, state.secrets.admin_password)


@dataclass(frozen=True)
class Accounts:
    """A server's accounts, through MLflow's REST interface and an administrator's login.

    MLflow's own client for it takes the login from the process's environment, and imports the
    whole server.
    """

    url: str
    admin: str
    password: str = field(repr=False)
    state: State | None = None  # The stack, if it is on this machine.

    @classmethod
    def of(cls, state: State) -> "Accounts":
        """Return the accounts of a stack on this machine."""
        return cls(state.settings.local_url, ADMIN, state.secrets.admin_password, state)

    def roles(self) -> dict[str, str]:
        """Return each account's role."""
        roles = {}
        for user in self._call("GET", "2.0/mlflow/users/list")["users"]:
            name = user["username"]
            roles[name] = "admin" if user["is_admin"] else ", ".join(self._held(name))
        return roles

    def add(self, name: str, role: str, login: Path, url: str, *, new_password: bool) -> bool:
        """Create an account or change its role. Return whether ``login`` was written."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}", name):
            raise InputError(
                f"{name!r} cannot be a user's name. Use up to 64 of the letters a to z, digits "
                "and . _ @ -, and begin with a letter or a digit."
            )
        exists = self._exists(name)
        if new_password or not exists:
            if not (self.state and login == login_file(self.state, name)):
                _refuse_other_file(login, url, name)
            # The file comes first, so that no account has a password that nobody knows.
            account = {"username": name, "password": new_secret()}
            write_login(login, url, name, account["password"])
            if exists:
                self._call("PATCH", "2.0/mlflow/users/update-password", **account)
            else:
                self._call("POST", "2.0/mlflow/users/create", **account)
        held, role_id = self._held(name), self.update_roles()[role]
        if role not in held:
            self._call("POST", "3.0/mlflow/roles/assign", username=name, role_id=role_id)
        for other in held.keys() - {role}:
            self._call("DELETE", "3.0/mlflow/roles/unassign", username=name, role_id=held[other])
        return new_password or not exists

    def remove(self, name: str) -> None:
        """Delete an account. Its runs stay."""
        if not self._exists(name):
            raise InputError(f"There is no user {name!r}. 'cortally server users' lists them.")
        self._call("DELETE", "2.0/mlflow/users/delete", username=name)

    def update_roles(self) -> dict[str, int]:
        """Make the roles, or add what an earlier release left out of them. Return their IDs."""
        known = self._call("GET", "3.0/mlflow/roles/list", workspace=_WORKSPACE).get("roles", [])
        roles = {role["name"]: role for role in known}
        for name, permission in ROLES.items():
            if name not in roles:
                made = self._call(
                    "POST", "3.0/mlflow/roles/create", workspace=_WORKSPACE, name=name
                )
                roles[name] = made["role"]
            held = roles[name].get("permissions", [])
            covered = {grant["resource_type"] for grant in held if grant["resource_pattern"] == "*"}
            for kind in _COVERED:
                if kind in covered:
                    continue
                self._call(
                    "POST",
                    "3.0/mlflow/roles/permissions/add",
                    role_id=roles[name]["id"],
                    resource_type=kind,
                    resource_pattern="*",
                    permission=permission,
                )
        return {name: int(roles[name]["id"]) for name in ROLES}

    def _exists(self, name: str) -> bool:
        for user in self._call("GET", "2.0/mlflow/users/list")["users"]:
            if user["username"] == name and user["is_admin"]:
                raise InputError(f"{name!r} is an administrator. Choose another name.")
            if user["username"] == name:
                return True
            if user["username"].lower() == name.lower():
                raise InputError(
                    f"{name!r} differs only in case from the user {user['username']!r}."
                )
        return False

    def _held(self, name: str) -> dict[str, int]:
        held = self._call("GET", "3.0/mlflow/users/roles/list", username=name).get("roles", [])
        return {role["name"]: role["id"] for role in held if role["name"] in ROLES}

    def _call(self, method: str, route: str, **fields: Any) -> dict[str, Any]:
        server = f"The server at {redacted(self.url)}"
        with requests.Session() as session:
            session.trust_env = not self.state
            try:
                response = session.request(
                    method,
                    f"{self.url.rstrip('/')}/api/{route}",
                    params=fields if method == "GET" else None,
                    json=None if method == "GET" else fields,
                    auth=(self.admin, self.password),
                    timeout=60,
                )
            except requests.RequestException as error:
                raise ServerError(
                    f"{server} cannot be reached ({type(error).__name__}). Start it with "
                    "'cortally server up'."
                ) from None
        if response.status_code in (401, 403):
            where = "admin_password in secrets.json" if self.state else "MLFLOW_TRACKING_PASSWORD"
            raise ServerError(
                f"{server} does not accept {self.admin!r} as an administrator. Correct {where}."
            )
        if not response.ok:
            raise ServerError(
                f"{server} answered {route} with status {response.status_code}. It must be MLflow "
                "3.18 or later, with basic-auth."
            )
        return response.json() if response.content else {}
