"""Who can read and write what. Only the ports of the test's own stack are contacted."""

import select
import socket
import ssl
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
import psycopg
import pytest
import requests
from mlflow import MlflowClient

from cortally.server.ports import GRPC_OFFSET
from tests.server.harness import cortally, files, read_login

PRIVATE = "a result that is not yet published"
HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def run(shared_stack):
    with pytest.MonkeyPatch.context() as patch:
        shared_stack.log_in(patch, "editor")
        client = MlflowClient(shared_stack.uri)
        run = client.create_run(client.create_experiment("private"), tags={"note": PRIVATE})
        client.log_text(run.info.run_id, PRIVATE, "note.txt")
        return client.get_run(run.info.run_id)


def key_of(run):
    return f"{run.info.experiment_id}/{run.info.run_id}/artifacts"


def assert_unchanged(stack, run):
    assert stack.objects(f"{key_of(run)}/") == {"note.txt": PRIVATE.encode()}
    assert MlflowClient(stack.uri).get_run(run.info.run_id).to_dictionary() == run.to_dictionary()


def reads(run):
    ids = {"run_id": run.info.run_id}
    query = '{mlflowGetRun(input: {runId: "ID"}) {run {data {tags {value}}}}}'
    return [
        ("GET", f"/api/2.0/mlflow/runs/get?run_id={run.info.run_id}", None),
        ("POST", "/ajax-api/2.0/mlflow/runs/search", {"experiment_ids": [run.info.experiment_id]}),
        ("POST", "/graphql", {"query": query.replace("ID", ids["run_id"])}),
        ("GET", f"/get-artifact?run_uuid={run.info.run_id}&path=note.txt", None),
        ("GET", f"/api/2.0/mlflow-artifacts/artifacts/{key_of(run)}/note.txt", None),
    ]


def writes(run):
    ids, api = {"run_id": run.info.run_id}, "/api/2.0/mlflow"
    artifact = f"/api/2.0/mlflow-artifacts/artifacts/{key_of(run)}/note.txt"
    return [
        ("POST", f"{api}/runs/create", {"experiment_id": run.info.experiment_id}),
        ("POST", f"{api}/runs/log-metric", ids | {"key": "score", "value": 1, "timestamp": 1}),
        ("POST", f"{api}/runs/set-tag", ids | {"key": "note", "value": "changed"}),
        ("POST", f"{api}/runs/update", ids | {"status": "FAILED"}),
        ("POST", f"{api}/runs/delete", ids),
        ("POST", f"{api}/experiments/create", {"name": "mine"}),
        ("POST", f"{api}/registered-models/create", {"name": "mine"}),
        ("POST", f"{api}/users/create", {"username": "mine", "password": "a long password"}),
        ("PUT", artifact, {}),
        ("DELETE", artifact, None),
    ]


def send(stack, requests_, auth=None):
    return [
        requests.request(method, stack.uri + path, json=body, auth=auth, timeout=60)
        for method, path, body in requests_
    ]


def exchange(port, message, *, tls=False, certificate=None):
    """Return the first bytes of the answer, or none if the connection is refused or ended."""
    address = "127.0.0.1", port
    with suppress(ssl.SSLError, ConnectionError), socket.create_connection(address, 30) as plain:
        if not tls:
            plain.sendall(message)
            return plain.recv(4096)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.set_alpn_protocols(["h2" if message == HTTP2_GREETING else "http/1.1"])
        if certificate:
            context.load_cert_chain(*certificate)
        with context.wrap_socket(plain) as secure:
            secure.sendall(message)
            return secure.recv(4096)
    return b""


def speaks_http2(answer):
    return answer[3:9] == bytes([4, 0, 0, 0, 0, 0])


def listening(stack):
    """Return the stack's network addresses and its socket files, as the system reports them."""
    found = []
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            try:
                found += process.net_connections("all")
            except psutil.AccessDenied:
                # Root in a container cannot look into another account's process.
                assert process.name() == "postgres"
                port = stack.state.settings.internal_ports["postgres"]
                found += [c for c in psutil.net_connections() if c.laddr.port == port]
    network = [c for c in found if c.family != socket.AF_UNIX]
    addresses = {c.laddr for c in network if c.status in ("LISTEN", "NONE")}
    return addresses, {Path(c.laddr) for c in found if c.family == socket.AF_UNIX and c.laddr}


def test_no_port_gives_or_takes_anything_without_credentials(stack, run):
    addresses, socket_files = listening(stack)
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    untried = {address.port for address in addresses}
    internal = stack.state.settings.internal_ports

    untried.remove(stack.port)
    for auth in (None, ("admin", "password1234"), ("admin", "")):
        assert {r.status_code for r in send(stack, reads(run) + writes(run), auth)} == {401}

    untried.remove(internal["postgres"])
    for user, password in (("cortally", ""), ("cortally", "cortally"), ("postgres", "postgres")):
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(
                host="127.0.0.1", port=internal["postgres"], user=user, password=password
            )

    untried.remove(internal["s3"])
    note = f"/cortally/{key_of(run)}/note.txt"
    for method, path in [("GET", "/cortally"), ("PUT", "/new"), ("POST", "/cortally?delete")] + [
        (method, note) for method in ("GET", "PUT", "DELETE")
    ]:
        response = requests.request(method, stack.bucket.endpoint + path, timeout=60)
        assert response.status_code == 403

    # The same message is answered once it comes with the certificate, which shows what refused it.
    certificate = [stack.folder / "s3" / name for name in ("certificate.pem", "key.pem")]
    for part in ("master", "volume", "filer"):
        untried.remove(internal[part])
        for method in ("GET", "PUT"):
            message = f"{method} /buckets{note} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            assert exchange(internal[part], message)[:12] in (b"", b"HTTP/1.0 400")
            assert exchange(internal[part], message, tls=True) == b""
            answer = exchange(internal[part], message, tls=True, certificate=certificate)
            assert answer.startswith(b"HTTP/1.1 401" if part == "filer" else b"HTTP/1.1 ")
    for part in ("master", "volume", "filer", "s3"):
        port = internal[part] + GRPC_OFFSET
        untried.remove(port)
        assert not speaks_http2(exchange(port, HTTP2_GREETING))
        assert exchange(port, HTTP2_GREETING, tls=True) == b""
        assert speaks_http2(exchange(port, HTTP2_GREETING, tls=True, certificate=certificate))

    assert not untried
    assert {path.stat().st_mode & 0o077 for path in socket_files} == {0}
    assert_unchanged(stack, run)


def test_a_reader_reads_everything_and_writes_nothing(stack, run):
    reader = stack.auth("reader")
    assert [PRIVATE in response.text for response in send(stack, reads(run), reader)] == [True] * 5
    assert {response.status_code for response in send(stack, writes(run), reader)} == {403}
    assert_unchanged(stack, run)


def test_an_editor_cannot_point_an_experiment_at_the_server_s_disk(stack, tmp_path):
    def create(**fields):
        request = ("POST", "/api/2.0/mlflow/experiments/create", {"name": "placed"} | fields)
        return send(stack, [request], stack.auth())[0].status_code

    assert create(artifact_location=str(tmp_path)) == 403
    assert create(artifactLocation=tmp_path.as_uri()) == 403
    assert create(artifact_location="s3://cortally/placed") == 200


def test_mlflow_s_assistant_is_not_served(stack):
    route = [("GET", "/ajax-api/3.0/mlflow/assistant/config", None)]
    assert send(stack, route, stack.auth("admin"))[0].status_code == 404


def test_a_reader_makes_the_same_report_without_logging(stack, demo, tmp_path):
    flags = ["benchmark", "--experiment", "demo", "--no-figures", "--output", tmp_path]
    printed = cortally(*flags, "--no-log", env=stack.login("reader"))
    assert printed.status == 0, printed.err
    assert files(tmp_path)["stats/leaderboard.csv"] == files(demo.output)["stats/leaderboard.csv"]
    assert "ridge" in (tmp_path / "report.html").read_text()
    runs = MlflowClient(stack.uri).search_runs([demo.benchmark.info.experiment_id])
    assert len(runs) == len(demo.runs)


def test_a_user_is_added_promoted_given_a_new_password_and_removed(stack, run, tmp_path):
    name, login = "ann.lee@example.org", tmp_path / "ann.env"

    def add(role, *flags):
        assert stack.call("add-user", name, "--role", role, "--output", login, *flags).status == 0
        return name, read_login(login)["MLFLOW_TRACKING_PASSWORD"]

    def create_run(auth):
        return send(stack, writes(run)[:1], auth)[0].status_code

    notes = tmp_path / "notes.txt"
    for text in ("my notes\n", (stack.folder / "logins/editor.env").read_text()):
        notes.write_text(text)
        stack.call("add-user", name, "--role", "reader", "--output", notes).refused("exists")
        assert notes.read_text() == text
    assert name not in stack.call("users", "--format", "json").out

    first = add("reader")
    assert login.stat().st_mode & 0o777 == 0o600
    assert create_run(first) == 403
    assert add("editor") == first
    assert create_run(first) == 200
    assert send(stack, writes(run)[4:5], first)[0].status_code == 403
    second = add("reader", "--new-password")
    assert [create_run(first), create_run(second)] == [401, 403]

    remote = ["--tracking-uri", stack.uri]
    users = stack.call("users", "--format", "json", *remote, env=stack.login("admin")).json()
    assert {"user": name, "role": "reader"} in users
    stack.call("remove-user", name, *remote).refused("as an administrator", status=1)
    assert stack.call("remove-user", name).status == 0
    assert create_run(second) == 401
    stack.call("add-user", "../x", "--role", "reader").refused("cannot be a user's name")
    stack.call("add-user", "admin", "--role", "reader").refused("is an administrator")


def test_secrets_are_in_no_output_log_command_line_or_run(stack, demo):
    secrets = [*stack.state.secrets.model_dump().values(), stack.auth()[1], stack.auth("reader")[1]]
    assert len(set(secrets)) == 7
    texts = [printed.out + printed.err for printed in [*stack.printed, demo.printed]]
    texts += [str(run.to_dictionary()) for run in demo.runs]
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            texts.append(" ".join(process.cmdline()))
    stored = files(stack.folder / "logs") | stack.objects(f"{demo.benchmark.info.experiment_id}/")
    everything = b"".join([*stored.values(), *map(str.encode, texts)])
    everything += (stack.folder / "settings.json").read_bytes()
    assert [secret for secret in secrets if secret.encode() in everything] == []
    for path in (stack.folder, stack.folder / "secrets.json", *(stack.folder / "logins").iterdir()):
        assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("role", "status"), [(None, 401), ("reader", 403)])
def test_the_request_after_a_refusal_is_answered(shared_stack, role, status):
    """A body can arrive late, together with the request that an early refusal has set off."""
    auth = role and shared_stack.auth(role)
    refused = requests.Request("POST", shared_stack.uri, json={}, auth=auth).prepare()
    following = b"GET /health HTTP/1.1\r\nHost: localhost:1\r\n\r\n"
    with closing(HTTPConnection("127.0.0.1", shared_stack.port, timeout=60)) as line:
        line.request("POST", "/api/2.0/mlflow/runs/update", headers=refused.headers)
        early = select.select([line.sock], [], [], 1)[0]
        if not early:
            line.send(refused.body)
        with line.getresponse() as answer:
            assert (answer.status, bool(answer.read())) == (status, True)
        line.send(refused.body + following if early else following)
        assert line.sock.recv(12) == b"HTTP/1.1 200"
