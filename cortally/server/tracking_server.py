"""``mlflow server``, with logins and with artifacts passed through it."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from cortally.server import ports
from cortally.server.bucket import Bucket
from cortally.server.database import check_schema, runs_database
from cortally.server.errors import ServerError
from cortally.server.service import Service
from cortally.server.state import ADMIN, LOOPBACK, write_private

# Under uvicorn MLflow also serves its Assistant, which runs commands on this machine for any
# account that connects from loopback. Under gunicorn that route does not exist.
GUNICORN_OPTIONS = "--threads 8 --timeout 300 --graceful-timeout 5 --no-control-socket"
SWITCHES = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
_GATE = Path(__file__).with_name("gate.py")
# Gunicorn replaces a worker that dies. The new one imports whichever MLflow is installed by then,
# which would migrate the database. A failure in this hook stops the whole server instead.
_GUNICORN_HOOKS = """
from importlib.metadata import version

def post_fork(server, worker):
    if version("mlflow") != {started!r}:
        raise RuntimeError("Another MLflow has been installed. Run 'cortally server up'.")
"""


class TrackingServer(Service):
    """The only service that may listen beyond loopback."""

    name = "mlflow"
    title = "MLflow"

    def check_start(self) -> None:
        check_schema(self.state)

    def prepare(self) -> None:
        ports.check_available(self.state.settings.host, self.state.settings.port)
        options = {
            "default_permission": "NO_PERMISSIONS",
            "database_uri": runs_database(self.state).sqlalchemy_url.replace("%", "%%"),
            "admin_username": ADMIN,
            "authorization_function": "gate:authenticate",
            "auth_cache_ttl_seconds": 60,
        }
        lines = ["[mlflow]", *(f"{name} = {value}" for name, value in options.items()), ""]
        write_private(self.folder / "auth.ini", "\n".join(lines))
        hooks = _GUNICORN_HOOKS.format(started=version("mlflow"))
        write_private(self.folder / "gunicorn.conf.py", hooks)
        # MLflow imports from its current folder, wherever and however cortally is installed.
        write_private(self.folder / "gate.py", _GATE.read_text())

    def command(self) -> list[str]:
        return [sys.executable, "-m", "mlflow", "server", *self._flags()]

    def variables(self) -> dict[str, str]:
        database, secrets = runs_database(self.state), self.state.secrets
        store_and_login = {
            "MLFLOW_BACKEND_STORE_URI": database.sqlalchemy_url,
            "MLFLOW_AUTH_CONFIG_PATH": str(self.folder / "auth.ini"),
            "MLFLOW_AUTH_ADMIN_PASSWORD": secrets.admin_password,
            "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.session_key,
        }
        storage = database.variables() | Bucket(self.state).variables()
        return SWITCHES | self._addresses() | storage | store_and_login

    def environment(self) -> dict[str, str]:
        return Bucket(self.state).shell_login() | super().environment()

    def configuration(self) -> Any:
        return [self._flags(), self.variables(), version("mlflow"), _GATE.read_text()]

    def check(self) -> None:
        url = self.state.settings.local_url
        with requests.Session() as session:
            session.trust_env = False
            try:
                session.get(f"{url}/health", timeout=5).raise_for_status()
            except requests.RequestException as error:
                raise ServerError(f"Cannot use MLflow at {url}: {error}.") from error

    def _addresses(self) -> dict[str, str]:
        """MLflow takes these as flags only under uvicorn, but obeys the variables under both."""
        settings = self.state.settings
        local = [settings.local_url, settings.url_of(LOOPBACK), settings.url_of("localhost")]
        urls = list(dict.fromkeys([*settings.public_urls, *local]))
        # A tunnel brings the server to some other port of the user's own machine.
        hosts = [*(urlsplit(url).netloc for url in urls), f"{LOOPBACK}:*", "localhost:*"]
        return {
            "MLFLOW_SERVER_ALLOWED_HOSTS": ",".join(hosts),
            "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": ",".join(urls),
        }

    def _flags(self) -> list[str]:
        settings = self.state.settings
        options = {
            "host": f"[{settings.host}]" if ":" in settings.host else settings.host,
            "port": settings.port,
            "workers": settings.workers,
            "app-name": "basic-auth",
            "artifacts-destination": Bucket(self.state).uri,
            "gunicorn-opts": GUNICORN_OPTIONS,
        }
        return [f"--{name}={value}" for name, value in options.items()]
