"""Promotions without the training: a version passes against any with a lower number.

As a program, it reads ``NAME VERSION [LAST_REQUEST]`` from each line of its input, and promotes
that version. It kills itself after the last request, if one is named.
"""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

from mlflow import MlflowClient

from cortally.tracking import succession
from cortally.tracking.succession import Succession

AGAINST, BY = "cortally.promotion.against", "cortally.promotion.by"


class Watched:
    """A client that calls ``before(method)`` ahead of each request."""

    def __init__(self, client, before):
        self.client, self.before = client, before

    def __getattr__(self, method):
        def request(*arguments, **keywords):
            self.before(method)
            return getattr(self.client, method)(*arguments, **keywords)

        return request


def new_model(client, n_versions=3, champion=1):
    name = f"it's {uuid.uuid4().hex}"
    client.create_registered_model(name)
    for _ in range(n_versions):
        client.create_model_version(name, "s3://nowhere/weights")
    if champion:
        client.set_registered_model_alias(name, "champion", str(champion))
    return name


def contend(client, name, version, before=lambda method: None):
    """Return whether the version became the champion."""
    line = Succession(
        client.tracking_uri, Watched(client, before), client.get_registered_model(name)
    )
    while (champion := line.champion()) != version:
        if version < (champion or 0):
            return False
        if line.crown(version, champion, {AGAINST: str(champion), BY: str(os.getpid())}):
            break
    return True


def champions(client, name):
    """Return the champion, whom it passed against, and so on. Every record must be among them."""
    against = {
        int(version.version): version.tags[AGAINST]
        for version in client.search_model_versions(f'name = "{name}"')
        if AGAINST in version.tags
    }
    chain = [int(client.get_registered_model(name).aliases["champion"])]
    while against.get(chain[-1], "None") != "None":
        chain.append(int(against[chain[-1]]))
    assert set(against) <= set(chain), f"{against} are not all before the champion {chain[0]}"
    return chain


def open_turns(client):
    return client.search_experiments(filter_string="name LIKE 'cortally-promotion-%'")


@contextmanager
def processes(*environments):
    """Start a contender in each environment, and wait until all are ready."""
    command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
    root = Path(__file__).parents[2]
    started = [
        subprocess.Popen(
            command, cwd=root, env=os.environ | env, stdin=pipe, stdout=pipe, text=True
        )
        for env in environments
    ]
    try:
        assert [process.stdout.readline() for process in started] == ["ready\n"] * len(started)
        yield started
    finally:
        for process in started:
            process.kill()
            process.communicate()


def ask(process, *words):
    print(*words, sep="\t", file=process.stdin, flush=True)


def race(client, started, champion):
    """Let each process promote a version of its own at once, and check what they leave."""
    versions = range(2, len(started) + 2)
    name = new_model(client, versions[-1], champion)
    for process, version in zip(started, versions, strict=True):
        ask(process, name, version)
    answers = [process.stdout.readline() for process in started]
    assert set(answers) <= {"True\n", "False\n"}
    promoted = [v for v, answer in zip(versions, answers, strict=True) if answer == "True\n"]
    assert promoted[-1] == versions[-1]
    assert champions(client, name) == [*reversed(promoted), *([champion] if champion else [])]


def main():
    client = MlflowClient()
    client.search_experiments()
    succession.PATIENCE_S = float(os.environ.get("PATIENCE_S", succession.PATIENCE_S))
    print("ready", flush=True)
    for line in sys.stdin:
        name, version, *last = line.rstrip("\n").split("\t")
        made = []

        def before(method, made=made, last=last):
            if last and made[-1:] == last:
                os.kill(os.getpid(), signal.SIGKILL)
            made.append(method)

        print(contend(client, name, int(version), before), flush=True)


if __name__ == "__main__":
    main()
