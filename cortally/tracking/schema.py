"""The names of tags, metrics, params and artifacts. No other module spells them."""

import re
from collections.abc import Mapping
from enum import StrEnum

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json

SCHEMA_VERSION = 1
DEFAULT_EXPERIMENT = "cortally"
DEFAULT_TRACKING_URI = "sqlite:///mlflow.db"
MODEL_TYPE = "cortally-benchmark"
EVALUATOR = "cortally"
BENCHMARK_RUN_NAME = "benchmark"
PARAM_PREFIX = "cortally."
LAUNCH_PARAM = "cortally.taken_by"  # The process that fills a run which `mlflow run` opened.
CHAMPION, CHALLENGER = "champion", "challenger"  # Aliases of a registered model.
MODALITIES = ("eeg", "meg", "fmri", "emg")
FLOOR_MODELS = ("dummy", "chance")
BASELINE_MODELS = (*FLOOR_MODELS, "handcrafted")

Point = tuple[str, float, int, int]  # Key, value, time and step.
DatasetRow = tuple[str, str, str]  # Name, digest and source.


class Tag(StrEnum):
    """Run tags. ``METRIC`` is written last, and marks a run as complete."""

    SCHEMA = "cortally.schema"
    KIND = "cortally.kind"
    TASK = "cortally.task"
    DATASET = "cortally.dataset"
    MODEL = "cortally.model"
    SEED = "cortally.seed"
    MODALITY = "cortally.modality"
    FOLD = "cortally.fold"
    TRAIN_FRACTION = "cortally.train_fraction"
    PROTOCOL = "cortally.protocol"
    CONFIG = "cortally.config"
    DEFINITION = "cortally.definition"
    TEST_SET = "cortally.test_set"
    TEST_PEOPLE = "cortally.test_people"
    TEST_RECORDINGS = "cortally.test_recordings"
    TEST_TARGETS = "cortally.test_targets"
    TEST_ORDER = "cortally.test_order"
    LOOP = "cortally.loop"
    SUBJECT = "cortally.subject"
    IMPORTED_FROM = "cortally.imported_from"
    PSEUDONYM_KEY = "cortally.pseudonym_key"
    EDITION = "cortally.edition"
    COHORT = "cortally.cohort"
    MODEL_HASH = "cortally.model_hash"
    SETTINGS = "cortally.settings"
    TASK_SETTINGS = "cortally.task_settings"
    LIBRARIES = "cortally.libraries"
    FIXES = "cortally.fixes"
    FIXES_KNOWN = "cortally.fixes_known"
    KEY = "cortally.key"
    METRIC = "cortally.metric"
    DETERMINISTIC = "cortally.deterministic"
    FLOOR_ONLY = "cortally.floor_only"
    CONTROL = "cortally.control"
    CAVEAT = "cortally.caveat"
    FIT_CAVEAT = "cortally.fit_caveat"
    FAILED_SEEDS = "cortally.failed_seeds"
    AT_CHANCE = "cortally.at_chance"
    CHANCE_FOLDS = "cortally.chance_folds"
    NOT_APPLICABLE = "cortally.not_applicable"
    OBJECTIVE = "cortally.objective"
    APPLIES_TO = "cortally.applies_to"
    CHECKED = "cortally.checked"
    SOURCE = "cortally.source"
    RECORDING = "cortally.recording"
    CATEGORY = "cortally.category"
    MODEL_KIND = "cortally.model_kind"
    CORE = "cortally.core"
    OVERLAP = "cortally.overlap"
    ALIASES = "cortally.dataset_aliases"
    OWN_WEIGHTS = "cortally.own_weights"
    TRAINED_WEIGHTS = "cortally.trained_weights"
    BASE_MODEL = "cortally.base_model"
    ADAPTATION = "cortally.adaptation"
    LAYER = "cortally.layer"
    LAYER_DEPTH = "cortally.layer_depth"
    CHECKPOINT = "cortally.checkpoint"
    FAMILY = "cortally.family"
    STEP = "cortally.step"
    MODEL_URI = "cortally.model_uri"
    MODEL_ID = "cortally.model_id"
    REGISTERED_AT = "cortally.registered_at"
    TWIN = "cortally.twin"
    TWIN_CONFIG = "cortally.twin_config"
    STUDY = "cortally.study"
    TUNING_TRIALS = "cortally.tuning_trials"
    TRIAL_STATE = "cortally.trial_state"
    RESUMED_AT = "cortally.resumed_at_epoch"
    LOGGED_MODEL = "cortally.logged_model"
    VERSION = "cortally.version"
    PARENTS = "cortally.parents"
    CEILING_KIND = "cortally.ceiling_kind"
    CITATION = "cortally.citation"
    MODEL_CITATION = "cortally.model_citation"
    METRIC_NAME = "cortally.metric_name"
    SUPERSEDES = "cortally.supersedes"
    SUPERSEDED_BY = "cortally.superseded_by"
    SAME_AS = "cortally.same_as"
    ERROR = "cortally.error"
    DELIVERED_BY = "cortally.delivered_by"
    HEARTBEAT = "cortally.heartbeat"
    INPUTS = "cortally.inputs"
    PARENT = "mlflow.parentRunId"
    USER = "mlflow.user"
    SCRIPT = "mlflow.source.name"
    DESCRIPTION = "mlflow.note.content"


class PromotionTag(StrEnum):
    """The tags that say why a version became the champion. ``TURN`` is written last."""

    AGAINST = "cortally.promotion.against"
    REASON = "cortally.promotion.reason"
    GATE = "cortally.promotion.gate"
    TASKS = "cortally.promotion.tasks"
    RUN = "cortally.promotion.run"
    BY = "cortally.promotion.by"
    AT = "cortally.promotion.at"
    TURN = "cortally.promotion.turn"


class TurnTag(StrEnum):
    """The further tags of the experiment by which a promotion takes its turn."""

    VERSION = "cortally.turn.version"
    FORMER = "cortally.turn.former"
    TOKEN = "cortally.turn.token"


class Kind(StrEnum):
    """What a run is. Only ``SCORED_KINDS``, and runs with no kind, enter a benchmark."""

    TRAIN = "train"
    IMPORT = "import"
    SCORE = "score"
    DEBUG = "debug"
    STUDY = "study"
    TRIAL = "trial"
    BENCHMARK = "benchmark"
    SUMMARY = "summary"
    PRETRAINING = "pretraining"
    MEAN = "mean"


SCORED_KINDS = (Kind.TRAIN, Kind.IMPORT, Kind.SCORE)
# Written in a moment, and made again by repeating the command.
BRIEF_KINDS = (Kind.IMPORT, Kind.SUMMARY, Kind.MEAN, Kind.PRETRAINING)
# Their children need their ID, so they cannot start while the store is away.
PARENT_KINDS = (Kind.BENCHMARK, Kind.STUDY)


class Artifact(StrEnum):
    """The files of a training run."""

    CONFIG = "config.json"
    SPLIT = "split.json"
    ENVIRONMENT = "environment.json"
    PREDICTIONS = "predictions.npz"
    VAL_PREDICTIONS = "val_predictions.npz"
    LEAVE_OUT = "leave_out.json"
    CONFUSION = "confusion_matrix.json"
    METRICS = "metrics.json"
    SUBJECTS = "subjects.json"
    NETWORK = "network.json"
    MODEL = "model"
    TRIALS = "trials.json"
    SCORE = "score.json"


class TrialEnd(StrEnum):
    """How a trial ended. An interrupted one is done again, and the others use up the budget."""

    COMPLETE = "complete"
    PRUNED = "pruned"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Stage(StrEnum):
    """Prefixes of metric keys. ``TRAIN`` and ``VAL`` are curves; the others are logged once."""

    TRAIN = "train"
    VAL = "val"
    CHOSEN = "val_best"
    FAIR = "val_fair"
    TEST = "test"


LINKED_STAGES = (Stage.TEST, Stage.FAIR)  # A logged model has these scores.
# The tags of a registered version. Each is followed by the benchmark's split, tasks and row.
VERSION_SCORE, VERSION_RUN = "cortally.mean_normalized", "cortally.benchmark_run"
VERSION_SEEN, SEEN_KEY = "cortally.seen_in_pretraining", "seen_in_pretraining"

TRAINING_TIME = "training_time_s"
N_SPLITS = "n_splits"
SHARE_LOADED = "share_loaded"
PENALTY = "penalty"
PEAK_MEMORY = "peak_cpu_memory_mb"
RAW, ERROR, CEILING, CEILING_ERROR = "raw", "error", "ceiling", "ceiling_error"

# Columns of the score table that are stored under their own name, where a run has them.
TEXT_TAGS = {
    tag.removeprefix("cortally."): tag
    for tag in (
        *(Tag.MODALITY, Tag.PROTOCOL, Tag.CONFIG, Tag.TEST_SET, Tag.CONTROL, Tag.SOURCE),
        *(Tag.RECORDING, Tag.CATEGORY, Tag.MODEL_KIND, Tag.CAVEAT, Tag.NOT_APPLICABLE),
        *(Tag.OBJECTIVE, Tag.APPLIES_TO, Tag.BASE_MODEL, Tag.ADAPTATION),
        *(Tag.LAYER, Tag.LAYER_DEPTH),
        *(Tag.FAMILY, Tag.STEP, Tag.TUNING_TRIALS, Tag.TWIN, Tag.TWIN_CONFIG),
        *(Tag.MODEL_URI, Tag.MODEL_ID, Tag.REGISTERED_AT),
        *(Tag.TEST_PEOPLE, Tag.PSEUDONYM_KEY, Tag.COHORT, Tag.SETTINGS, Tag.FIXES),
        *(Tag.TEST_RECORDINGS, Tag.TEST_TARGETS, Tag.SUBJECT, Tag.FAILED_SEEDS, Tag.EDITION),
        *(Tag.VERSION, Tag.PARENTS, Tag.CEILING_KIND, Tag.CITATION, Tag.MODEL_CITATION),
    )
} | {"checkpoint_hash": Tag.CHECKPOINT}
FLAG_TAGS = {
    tag.removeprefix("cortally."): tag
    for tag in (Tag.DETERMINISTIC, Tag.FLOOR_ONLY, Tag.AT_CHANCE, Tag.CORE, Tag.OVERLAP)
}
NUMBER_METRICS = (
    *("sd", "n", "perfect", "n_total_params", "n_trainable_params"),
    *(RAW, ERROR, CEILING, CEILING_ERROR),
    *(TRAINING_TIME, PEAK_MEMORY, "peak_gpu_memory_mb", N_SPLITS),
)


def metric_key(stage: Stage, metric: str) -> str:
    """Return a key such as ``test/bal_acc``. MLflow refuses the ``=`` of ``_size=250``."""
    return f"{stage}/{metric.replace('=', '_')}"


def metric_name(key: str) -> str:
    """Return ``bal_acc`` for ``test/bal_acc``. Any other key is its own name."""
    return key.removeprefix(f"{Stage.TEST}/")


def rescoring_tags(metric: str) -> tuple[str, str]:
    """Return the tags that hold the function of a user's metric, and ``min`` or ``max``."""
    return f"cortally.rescored.{metric}", f"cortally.direction.{metric}"


def statements_tag(part: int) -> str:
    """Return the tag with one part of the JSON in which a run says what some weights saw."""
    return f"cortally.statements.{part}"


def named_key(prefix: str, name: str) -> str:
    """Return ``prefix/name``. A name that MLflow would refuse is respelt, with a hash added."""
    parts = [re.sub(r"[^\w\-. ]|^[. ]|[. ]$", "_", part) or "_" for part in name.split("/")]
    safe = "/".join(parts)[:180]
    return f"{prefix}/{name}" if safe == name else f"{prefix}/{safe}-{hash_json(name)[:6]}"


def check_schema(run_id: str, tags: Mapping[str, str]) -> None:
    """Refuse a run that a newer cortally wrote."""
    version = tags.get(Tag.SCHEMA, "1")
    if not version.isdecimal() or int(version) > SCHEMA_VERSION:
        raise InputError(
            f"The run {run_id} has schema {version!r}, and this cortally reads up to "
            f"{SCHEMA_VERSION}. Update cortally."
        )
