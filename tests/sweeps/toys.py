"""Jobs that compute next to nothing, in the shapes that the executor supports.

Each work notes its name and its process in the file ``works``.
"""

import os
import signal
import threading
from dataclasses import dataclass
from pathlib import Path

from cortally.mlproject.jobs import Job, Outcome, Parts, Work
from cortally.tracking.schema import Kind
from tests.sweeps.models import lines, until


def note(name):
    with Path("works").open("a") as file:
        print(name, os.getpid(), file=file)


def noted():
    """Return the name and the process of each work that has begun."""
    return [tuple(line.split()) for line in lines(Path("works"))]


@dataclass(eq=False)
class Square(Work):
    """One person's share. With ``meets``, it waits until that other one has begun."""

    number: int
    meets: int | None = None
    name = "square"

    @property
    def key(self):
        return f"square{self.number}"

    def do(self, runs, context):
        note(self.key)
        if self.meets:
            until(lambda: f"square{self.meets}" in dict(noted()))
        if Path(f"die{self.number}").exists():
            Path(f"die{self.number}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        if Path(f"fail{self.number}").exists():
            raise ValueError(f"no square of {self.number}")
        return self.number**2


class Homebound(Square):
    """Cannot be pickled."""

    name = "homebound"

    def __init__(self, number):
        super().__init__(number)
        self.lock = threading.Lock()


@dataclass(eq=False)
class Together(Work):
    """Trains all seeds at once, and writes a curve to the run of each."""

    name = key = "together"
    is_joint = True

    def do(self, runs, context):
        note(self.key)
        if Path("fail-together").exists():
            raise ValueError("no fit")
        for step in range(2):
            for run in runs.values():
                run.log(metrics={"train/loss": 1 / (step + 1)}, step=step)
        return {key: 100 * len(runs) for key in runs}


@dataclass(frozen=True)
class Toy(Job):
    """Its score is its seed, plus the sum of its people's squares or its share of a joint fit."""

    model: str
    seed: int
    people: tuple[int, ...] = ()
    meet: bool = False

    @property
    def key(self):
        return f"{self.model}{self.seed}"

    def __str__(self):
        return f"{self.model} seed {self.seed}"

    @classmethod
    def prepare(cls, jobs, statuses, training, compute):
        return {job.key: job._work() for job in jobs if not statuses[job.key].is_done}

    def _work(self):
        if not self.people:
            return Together()
        if self.model == "homebound":
            return Parts([*map(Homebound, self.people)])
        first, *others = self.people
        return Parts([Square(first, others[0] if self.meet else None), *map(Square, others)])

    def open(self, work, context):
        return context.open_run(self, Kind.TRAIN, {})

    def finish(self, run, work, result, context):
        if Path(f"fail-{self.key}").exists():
            raise ValueError("no room")
        score = self.seed + (sum(result.values()) if self.people else result[self.key])
        run.log(metrics={"test/sum": score})
        run.complete("test/sum")
        return Outcome(self, run.run_id, score)

    def reuse(self, run, store):
        return Outcome(self, run.run_id, run.value("test/sum"), reused=True)
