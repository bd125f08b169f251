"""Gates a registered model's challenger against its champion, and moves the alias if it passes."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from mlflow import MlflowClient
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from cortally.analyses.gate import GateResult
from cortally.base.errors import InputError, NoRunsError
from cortally.base.notes import collect_notes, warn
from cortally.base.phrases import listing, unknown
from cortally.base.terminal import say
from cortally.benchmark import Judgement
from cortally.catalog import read_model
from cortally.catalog.lookup import is_stored
from cortally.catalog.pretrained import HUB, LOGGED
from cortally.mlproject.data.downloads.transfer import downloads_forbidden
from cortally.mlproject.options import Selection
from cortally.mlproject.plan import Cell, layered_cells, plan, plan_cells
from cortally.mlproject.pretraining import Planned, saw_in_pretraining
from cortally.mlproject.training import TrainingJob
from cortally.mlproject.weights import OWN
from cortally.report.tables import to_records
from cortally.tracking.connection import connect, health_of, identity, resolve_uri
from cortally.tracking.failures import explained, is_absent
from cortally.tracking.registry import StoredModel, resolve_model
from cortally.tracking.schema import CHALLENGER, CHAMPION, PromotionTag
from cortally.tracking.store import Store
from cortally.tracking.succession import Succession, champion_of
from cortally.tracking.writer import user_name
from cortally.workflows import partial
from cortally.workflows.request import FROM_SCRATCH, Request, RunRows
from cortally.workflows.run import run_benchmark

_MOST_RECORDED = 40  # A tag holds 5,000 characters.


@dataclass(frozen=True)
class Promotion:
    """What became of a registered model's challenger.

    Attributes
    ----------
    name : str
        The registered model.
    version : int
        The challenger.
    is_champion : bool
        Whether it passed the gate, or had the alias already.
    sentence : str
        What was done.
    gate : GateResult, optional
        The gate's ``sentence``, and its numbers as a ``table``. A champion needs no gate.
    judgement : Judgement, optional
        The leaderboard of validation scores, with its notes and run.
    """

    name: str
    version: int
    is_champion: bool
    sentence: str
    gate: GateResult | None = None
    judgement: Judgement | None = None


def promote_challenger(request: Request) -> Promotion | RunRows:
    """Gate the challenger against the champion, and again if another one has come meanwhile."""
    _check_one_gate(request.selection)
    uri = resolve_uri(request.destination.tracking_uri)
    client, model = _registered_model(uri, request.promoting.name)
    name, version = model.name, _challenger(uri, client, model, request.promoting.challenger)
    challenger = resolve_model(f"models:/{name}/{version}", uri)
    succession = Succession(uri, client, model)
    _check_rights(succession, is_dry=request.mode.dry_run)
    while True:
        champion = champion_of(model) if request.mode.dry_run else succession.champion()
        if champion == version:
            return Promotion(name, version, True, _already_champion(model, version))
        gated = _with_gate(request, challenger, champion)
        baseline = str(gated.judging.report.baseline)
        rival = baseline if champion is None else f"version {champion}"
        say(f"Version {version} of {name} is held against {rival}, on validation scores.")
        if request.mode.dry_run:
            return partial.dry_run(gated)
        judgement = run_benchmark(_jobs_of(gated), gated, split="val")
        gate = _gate_of(judgement, gated)
        if gate.passed:
            against = baseline if champion is None else f"models:/{name}/{champion}"
            record = _record(against, gate, judgement, gated.destination.open())
            if succession.crown(version, champion, record):
                former = "" if champion is None else f", in place of {rival}"
                sentence = f"Version {version} is now the champion of {name}{former}."
                return Promotion(name, version, True, sentence, gate, judgement)
        elif succession.champion() == champion:
            holder = "has no champion" if champion is None else f"keeps {rival} as its champion"
            sentence = f"Version {version} was not promoted, and {name} {holder}."
            return Promotion(name, version, False, sentence, gate, judgement)
        outcome = "passed" if gate.passed else "failed"
        say(f"The gate {outcome} against {rival}, but @{CHAMPION} has moved since.")
        request = request.replace(training=request.training.replace(force=False))


def _check_one_gate(selection: Selection) -> None:
    if len(selection.models) > 1:
        raise InputError(
            "`models` takes the one model that the versions are loaded into. Name a first "
            "champion's rival with `baseline`."
        )
    if any(map(is_stored, selection.models)):
        raise InputError(
            "`models` takes the architecture that the versions are loaded into, and no URI. Leave "
            "it out to run them by themselves, and choose the version with `challenger`."
        )
    if len(set(selection.train_fractions)) > 1:
        raise InputError(
            "One gate decides, so `train_fractions` takes one share of the labels here. "
            "'cortally run' compares several."
        )


def _registered_model(uri: str, name: str) -> tuple[MlflowClient, RegisteredModel]:
    if not name or name.startswith(LOGGED):
        raise InputError(
            f"Give the name of a registered model, as on MLflow's Models page; got {name!r}. "
            "`challenger` chooses its version."
        )
    try:
        client = connect(uri, create=False)
    except NoRunsError as error:
        raise InputError(
            f"There is no registered model {name!r}, since {identity(uri)} does not exist. Name "
            "its store with `tracking_uri`."
        ) from error
    with explained(uri, f"read the registered model {name!r}"):
        try:
            return client, client.get_registered_model(name)
        except MlflowException as error:
            if not is_absent(error, or_hidden=True):
                raise
            known = [model.name for model in client.search_registered_models()]
            fault = unknown("registered model", name, known)
            raise InputError(f"{fault} The store is {identity(uri)}.") from error


def _challenger(uri: str, client: MlflowClient, model: RegisteredModel, named: int | None) -> int:
    """An older version never stands in for one that is not ready."""
    number = named or model.aliases.get(CHALLENGER) or _newest(model)
    if not number:
        raise InputError(f"The registered model {model.name} has no version yet. Register one.")
    stored = resolve_model(f"models:/{model.name}/{number}", uri)
    with explained(uri, f"read {stored.uri}"):
        version = client.get_model_version(model.name, str(number))
        statuses = {"its registration": version.status}
        if stored.model_id:
            statuses["its logged model"] = client.get_logged_model(stored.model_id).status
    for part, status in statuses.items():
        if status != "READY":
            raise InputError(
                f"Version {number} of {model.name} is not ready: {part} is {status}. Wait for it "
                "or register it again, or choose another version with `challenger`."
            )
    return int(number)


def _newest(model: RegisteredModel) -> int:
    return max((int(version.version) for version in model.latest_versions or []), default=0)


def _check_rights(succession: Succession, *, is_dry: bool) -> None:
    try:
        succession.check_rights()
    except InputError as error:
        if not is_dry:
            raise
        warn(str(error))


def _already_champion(model: RegisteredModel, version: int) -> str:
    sentence = f"Version {version} is the champion of {model.name} already."
    if _newest(model) > version and str(model.aliases.get(CHALLENGER)) == str(version):
        sentence += (
            f" It also has the alias @{CHALLENGER}. To try version {_newest(model)}, move or "
            "delete that alias."
        )
    return sentence


def _with_gate(request: Request, challenger: StoredModel, champion: int | None) -> Request:
    """Return the request of the benchmark: both sides' rows, and the gate between them."""
    promoting, selection, is_dry = request.promoting, request.selection, request.mode.dry_run
    rival = promoting.baseline if champion is None else f"models:/{challenger.name}/{champion}"
    if rival is None:
        raise InputError(
            f"{challenger.name} has no @{CHAMPION} yet, so name the model that its first one must "
            f'beat, as in `baseline="ridge"` or `baseline="{FROM_SCRATCH}"`.'
        )
    pair = _of_pair(selection, challenger.uri, rival)
    with collect_notes(quiet=True), downloads_forbidden() if is_dry else nullcontext():
        cells = [cell for cell in layered_cells(plan_cells(pair), pair) if not cell.floor_only]
    own = [
        c for c in cells if c.setup.checkpoint and c.setup.checkpoint.model_uri == challenger.uri
    ]
    names = {cell.setup.name for cell in own}
    others = [cell for cell in cells if cell.setup.name not in names]
    _check_sides(own, others, request)
    report = request.judging.report.replace(
        candidate=own[0].setup.name, baseline=others[0].setup.name, require=promoting.require
    )
    return request.replace(
        selection=pair.replace(from_scratch=pair.from_scratch or selection.from_scratch),
        judging=request.judging.replace(report=report),
    )


def _of_pair(selection: Selection, challenger: str, rival: Any) -> Selection:
    """Select just the two sides. A rival that is a URI is loaded as the challenger is."""
    is_twin = isinstance(rival, str) and rival == FROM_SCRATCH
    is_uri = isinstance(rival, str) and rival.startswith((*LOGGED, HUB))
    selection = selection.replace(from_scratch=is_twin)
    if not selection.models:
        return selection.replace(models=[challenger] if is_twin else [challenger, rival])
    (model,) = selection.models
    if is_twin or is_uri:
        return selection.replace(checkpoints=[challenger] if is_twin else [challenger, rival])
    spec = read_model(model)
    if not is_stored(rival) and read_model(rival) == spec:
        return selection.replace(checkpoints=[challenger, OWN])
    return selection.replace(models=[model, rival], checkpoints=[f"{spec.name}={challenger}"])


def _check_sides(own: Sequence[Cell], others: Sequence[Cell], request: Request) -> None:
    """Refuse before the training what the gate could not decide after it."""
    for side, cells in (("challenger", own), ("baseline", others)):
        names = list(dict.fromkeys(cell.setup.name for cell in cells))
        if not names:
            raise InputError(
                f"The {side} has no row of its own on these tasks. Check that it applies to them, "
                "and that `baseline` is not the challenger itself."
            )
        if len(names) > 1:
            raise InputError(
                f"One row must decide for the {side}, and it has {listing(names, limit=4)}. Choose "
                "one adaptation and one layer beforehand, with 'cortally run'."
            )
    tasks = [{cell.problem.task.name for cell in cells} for cells in (own, others)]
    if tasks[0] != tasks[1]:
        raise InputError(
            f"Only one of {own[0].setup.name} and {others[0].setup.name} applies to "
            f"{listing(sorted(tasks[0] ^ tasks[1]))}. Leave that out of `tasks`."
        )
    modalities = sorted({cell.problem.task.modality for cell in own})
    if len(modalities) > 1 and not request.judging.table.modality:
        raise InputError(
            f"One gate decides, and these tasks are of {listing(modalities)}. Name those of one, "
            'or rank them as one with `modality="pooled"`.'
        )
    _check_unseen([Planned(cell.setup, cell.problem) for cell in own], request)


def _jobs_of(request: Request) -> list[TrainingJob]:
    """Once the recordings are read, those of the pretraining are known under any name."""
    jobs = plan(request.selection)
    own = [job for job in jobs if job.setup.name == request.judging.report.candidate]
    _check_unseen([Planned(job.setup, job.problem, job.audited.examples) for job in own], request)
    return jobs


def _check_unseen(planned: Sequence[Planned], request: Request) -> None:
    with collect_notes(quiet=True):
        seen = saw_in_pretraining(planned, request.destination.tracking_uri)
    if all(seen):
        datasets = listing(dict.fromkeys(one.problem.dataset_name for one in planned))
        raise InputError(
            f"{planned[0].setup.name} saw {datasets} in pretraining, so its scores there cannot "
            "pass a gate. Add a dataset that it did not see, with `tasks` or `datasets`."
        )


def _gate_of(judgement: Judgement, request: Request) -> GateResult:
    assert judgement.benchmark
    with collect_notes(quiet=True):
        gate = judgement.benchmark.analysis("gate", **request.judging.report.given())
    assert isinstance(gate, GateResult)
    return gate


def _record(against: str, gate: GateResult, judgement: Judgement, store: Store) -> dict[str, str]:
    """Return the tags that say why a version was promoted."""
    assert judgement.benchmark
    (numbers,) = to_records(gate.table.drop(columns=["model", "baseline", "passed"]))
    numbers |= {key: gate.settings[key] for key in ("require", "rope", "level")}
    table = judgement.benchmark.table
    datasets = sorted(set(table["task"] + ": " + table["dataset"]))
    now = datetime.fromtimestamp(health_of(store.uri).now(), UTC)
    tags = {
        PromotionTag.AGAINST: against,
        PromotionTag.REASON: gate.sentence,
        PromotionTag.GATE: json.dumps(numbers),
        PromotionTag.TASKS: listing(datasets, limit=_MOST_RECORDED),
        PromotionTag.RUN: judgement.run_url or str(judgement.run_id),
        PromotionTag.BY: user_name(store),
        PromotionTag.AT: now.isoformat(timespec="seconds"),
    }
    return {tag.value: text for tag, text in tags.items()}
