"""Moves a registered model's ``@champion``, in one order on which all processes agree.

MLflow has no compare-and-swap on aliases, but only one request can create an experiment of a given
name, and every login that writes may try. So the promotions of a model take numbered turns, and a
turn is an empty experiment whose tags say who succeeds whom, and why. Only its creator writes for
it: the alias, then the record on the version. The experiment is then deleted, which hides it and
keeps its name taken.

A turn that stays open has lost its process. The next promotion takes the following turn with the
same tags, and so completes it. MLflow cannot refuse the write of a process that was only asleep,
so a writer looks for later turns afterwards, and puts their champion back.
"""

import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from mlflow import MlflowClient
from mlflow.entities import Experiment
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from cortally.base.errors import InputError, StoreError
from cortally.base.hashing import hash_json
from cortally.base.terminal import say
from cortally.tracking.connection import health_of
from cortally.tracking.failures import address, explained, is_absent
from cortally.tracking.schema import CHAMPION, PromotionTag, Tag, TurnTag

PATIENCE_S = 60
"""How long a turn, which is a dozen requests, may take before another process completes it."""
_POLL_S = 0.2
_NO_VERSION = str(2**31 - 1)
_ABOUT = "This empty experiment keeps two promotions from moving an alias at once."


@dataclass(frozen=True)
class _Turn:
    """``version`` succeeds ``former``, which is None for a model's first champion."""

    number: int
    version: int
    former: int | None
    record: Mapping[str, str]
    is_open: bool
    taken_at: float

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        tags = experiment.tags
        return cls(
            number=_number(experiment.name),
            version=int(tags[TurnTag.VERSION]),
            former=int(tags[TurnTag.FORMER]) if TurnTag.FORMER in tags else None,
            record={tag.value: tags[tag] for tag in PromotionTag if tag in tags},
            is_open=experiment.lifecycle_stage == "active",
            taken_at=(experiment.creation_time or 0) / 1000,
        )


def champion_of(model: RegisteredModel) -> int | None:
    """Return the number of the version that has the alias."""
    return int(model.aliases[CHAMPION]) if CHAMPION in model.aliases else None


class Succession:
    """The champions of one registered model."""

    def __init__(self, uri: str, client: MlflowClient, model: RegisteredModel) -> None:
        self._uri, self._client, self._name = uri, client, model.name
        self._created_at = model.creation_timestamp
        # A model that is deleted and registered again starts from the first turn.
        key = hash_json([model.name, model.creation_timestamp])[:16]
        self._prefix = f"cortally-promotion-{key}-"

    def check_rights(self) -> None:
        """Refuse a login that could not promote.

        A server checks rights first. Each request is one that it must then turn down as invalid.
        """
        client, name = self._client, self._name
        requests: dict[str, Callable[[], object]] = {
            f"move the aliases of {name}": lambda: client.set_registered_model_alias(
                name, CHAMPION, _NO_VERSION
            ),
            f"tag the versions of {name}": lambda: client.set_model_version_tag(
                name, _NO_VERSION, PromotionTag.BY.value, ""
            ),
            "create experiments": lambda: client.create_experiment(""),
        }
        for action, request in requests.items():
            with explained(self._uri, action):
                try:
                    request()
                except MlflowException as error:
                    if error.get_http_status_code() == 403:
                        raise InputError(
                            f"This login may not {action} at {address(self._uri)}, which a "
                            "promotion does. Ask the server's admin for the role of editor."
                        ) from error
                    if not is_absent(error):
                        raise

    def champion(self) -> int | None:
        """Return the champion, once any promotion that has passed its gate has moved the alias."""
        with explained(self._uri, f"read the champion of {self._name}"):
            self._next_number()
            return self._aliased()

    def crown(self, version: int, former: int | None, record: Mapping[str, str]) -> bool:
        """Make a version the champion and tag it, unless ``former`` no longer is the champion."""
        with explained(self._uri, f"move @{CHAMPION} of {self._name}"):
            while True:
                # In this order, a promotion that moves the alias meanwhile has taken the number.
                number = self._next_number()
                if self._aliased() != former:
                    return False
                turn = self._take(number, version, former, record)
                if turn:
                    self._carry_out(turn)
                    self._next_number()  # Whoever took the turn over completes it first.
                    return self._is_recorded(turn)

    def _next_number(self) -> int:
        """Return the number of the first free turn, when all before it have ended."""
        number, deadline = self._last_recorded() + 1, time.monotonic() + PATIENCE_S
        while turn := self._read(number):
            if turn.is_open and not self._read(number + 1) and self._last_recorded() < number:
                age = health_of(self._uri).now() - turn.taken_at
                if age < PATIENCE_S and time.monotonic() < deadline:
                    time.sleep(_POLL_S)
                    continue
                taken_over = self._take(number + 1, turn.version, turn.former, turn.record)
                if taken_over and self._carry_out(taken_over):
                    say(
                        f"Completed the promotion of {self._name} version {turn.version}, which "
                        "had passed its gate and was interrupted."
                    )
            number, deadline = number + 1, time.monotonic() + PATIENCE_S
        return number

    def _take(
        self, number: int, version: int, former: int | None, record: Mapping[str, str]
    ) -> _Turn | None:
        """Return the turn, if this call is the first to ask for it."""
        token = secrets.token_hex(8)
        tags = {**record, TurnTag.VERSION: version, TurnTag.TOKEN: token, Tag.DESCRIPTION: _ABOUT}
        tags |= {} if former is None else {TurnTag.FORMER: former}
        name = f"{self._prefix}{number}"
        try:
            self._client.create_experiment(name, tags={str(k): str(v) for k, v in tags.items()})
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        # A request whose answer was lost is sent again, and then finds the name taken by itself.
        experiment = self._client.get_experiment_by_name(name)
        if experiment is None:
            raise StoreError(
                f"Another promotion of {self._name} holds the experiment {name}, which this login "
                "cannot read. Repeat the command, and if that fails, ask for the right to read it."
            )
        return _Turn.of(experiment) if experiment.tags.get(TurnTag.TOKEN) == token else None

    def _carry_out(self, turn: _Turn) -> bool:
        """Return False if the turn was taken over, or a person has since moved the alias."""
        is_due = self._aliased() in (turn.former, turn.version) and not self._read(turn.number + 1)
        is_due = is_due and self._set_alias(turn)
        if is_due:
            latest = turn
            while later := self._read(latest.number + 1):
                self._set_alias(later)
                latest = later
            # The turn's name comes last, and says that it has ended.
            tags = {**turn.record, PromotionTag.TURN.value: f"{self._prefix}{turn.number}"}
            for key, value in tags.items():
                self._client.set_model_version_tag(self._name, str(turn.version), key, value)
        self._close(turn.number)
        return is_due

    def _set_alias(self, turn: _Turn) -> bool:
        """Return False if the version has been deleted."""
        try:
            self._client.set_registered_model_alias(self._name, CHAMPION, str(turn.version))
        except MlflowException as error:
            if not is_absent(error):
                raise
            return False
        return True

    def _close(self, number: int) -> None:
        """Delete the turns up to this one. A server lets each login delete only its own."""
        for experiment in self._client.search_experiments(
            filter_string=f"name LIKE '{self._prefix}%'"
        ):
            if _number(experiment.name) <= number:
                with suppress(MlflowException):
                    self._client.delete_experiment(experiment.experiment_id)

    def _read(self, number: int) -> _Turn | None:
        experiment = self._client.get_experiment_by_name(f"{self._prefix}{number}")
        return _Turn.of(experiment) if experiment else None

    def _aliased(self) -> int | None:
        model = self._client.get_registered_model(self._name)
        if model.creation_timestamp != self._created_at:
            raise StoreError(
                f"{self._name} was deleted and registered again during this promotion, so its "
                "versions are not those that were compared. Repeat the command."
            )
        return champion_of(model)

    def _is_recorded(self, turn: _Turn) -> bool:
        tags = self._client.get_model_version(self._name, str(turn.version)).tags
        return turn.record.items() <= tags.items()

    def _last_recorded(self) -> int:
        """The versions keep the count, since 'mlflow gc' frees the names of deleted experiments."""
        promoted = self._client.search_model_versions(
            f"tags.`{PromotionTag.TURN}` LIKE '{self._prefix}%'"
        )
        return max((_number(version.tags[PromotionTag.TURN]) for version in promoted), default=0)


def _number(turn_name: str) -> int:
    return int(turn_name.rpartition("-")[2])
