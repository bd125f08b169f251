import psycopg
import pytest
from sqlalchemy import make_url

from cortally.server import stack as stacks
from cortally.server.database import create_databases, studies_database
from cortally.server.options import StackOptions
from cortally.server.postgres import Postgres
from tests.server.harness import Stack, need_programs, read_login
from tests.tuning.toys import Team, share_a_study, write_all

VARIABLE = "CORTALLY_STUDY_STORAGE"


@pytest.fixture
def database(tmp_path_factory):
    """A stack of which only PostgreSQL is started."""
    need_programs("postgres", "weed")
    stack = Stack(tmp_path_factory.mktemp("stack") / "server")
    try:
        with stacks.configured(stack.folder, StackOptions(port=stack.port)) as state:
            Postgres(state).ensure()
            create_databases(state)
        yield stack
    finally:
        stack.discard()


def share(stack, *flags):
    printed = stack.call("share-studies", *flags)
    assert printed.status == 0, printed.err
    assert (stack.folder / "studies.env").stat().st_mode & 0o077 == 0
    return read_login(stack.folder / "studies.env")[VARIABLE]


def test_workers_share_a_study_with_a_login_to_nothing_else(
    lab, database, empty_database, monkeypatch
):
    write_all(lab.folder)
    url = share(database)
    assert share(database) == url
    with pytest.raises(psycopg.OperationalError, match="permission denied"):
        psycopg.connect(url.removesuffix("optuna") + "mlflow")

    monkeypatch.setenv(VARIABLE, url)
    texts = share_a_study(Team(lab.folder, empty_database))
    states = studies_database(database.state).query("SELECT state FROM trials")
    assert sorted(states) == [("COMPLETE",)] * 7 + [("FAIL",)]
    assert not (lab.folder / "optuna.db").exists()

    assert share(database, "--new-password") != url
    old = lab.cortally("tune task.yaml -m noisy.yaml --traceback")
    assert (old.status, "password authentication failed" in old.err) == (1, True)
    texts += old.err + "".join(printed.out + printed.err for printed in database.printed)
    texts += "".join(path.read_text() for path in (database.folder / "logs").iterdir())
    assert make_url(url).password not in texts
