"""Checkpoints on this machine, and which file of a folder holds the weights."""

import glob
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cortally.base.errors import InputError
from cortally.base.hashing import hash_json
from cortally.base.notes import warn
from cortally.base.phrases import listing
from cortally.catalog.pretrained import Checkpoint, is_glob
from cortally.mlproject.checkpoints import saved_models
from cortally.mlproject.data.cache import content_of

USUAL_FILES = ("model.safetensors", "pytorch_model.bin")
SUFFIXES = (".safetensors", ".pt", ".pth", ".pt2", ".ckpt", ".bin")
MAX_CHECKPOINTS = 500
# The files of a logged network.
LOGGED_WEIGHTS, CARD = "weights.safetensors", "model.json"
_CONFIGS = dict.fromkeys(USUAL_FILES, "config.json") | {LOGGED_WEIGHTS: CARD}
# BENDR's authors save each checkpoint as two files, such as encoder_best.pt and its partner.
_HALF = re.compile(r"(?<![^/])(encoder|contextualizer)(?=[^/]*$)")


@dataclass(frozen=True)
class FoundCheckpoint:
    """A checkpoint that has no name yet.

    Attributes
    ----------
    source : str
        Where it is, for messages.
    parts : tuple of str
        What its name is read from, outermost first, as the folders and stem of a path.
    place : str
        What, besides ``parts``, tells it from others of the same name.
    step : int, optional
        The step that its store states.
    matched : bool
        Whether a glob found it.
    config : callable
        Returns the file that states its arguments, or None.
    is_pickled : bool
        Whether it is an MLflow model that cannot be read without running its code.
    """

    checkpoint: Checkpoint
    source: str
    parts: tuple[str, ...]
    place: str = ""
    step: int | None = None
    matched: bool = False
    config: Callable[[], Path | None] = lambda: None
    is_pickled: bool = False

    @property
    def is_logged_alone(self) -> bool:
        """Whether it is in MLflow, and has a URI of its own rather than a glob."""
        return bool(self.checkpoint.model_uri or self.checkpoint.source_run) and not self.matched


def find_files(source: str) -> list[FoundCheckpoint]:
    """Return the checkpoint of a file or a folder, or those that a glob matches."""
    text = os.path.expanduser(source)  # noqa: PTH111 (pathlib raises for an unknown user)
    if os.path.lexists(text):
        return [_checkpoint_at(Path(text), matched=False)]
    if not is_glob(text):
        raise InputError(
            f"There is no checkpoint {source}. Check the path. A repository of the Hugging Face "
            "Hub is written hf://ORG/REPO."
        )
    matches = [Path(name) for name in sorted(glob.glob(text, recursive=True))]  # noqa: PTH207
    check_count(source, len(matches))
    kept = [path for path in matches if any(map(is_weights, _names(path) or [path.name]))]
    if not kept:
        raise InputError(
            f"{source} matches no checkpoint. Check it: a checkpoint is a file that ends in "
            f"{listing(SUFFIXES)}, or a folder with one."
        )
    others = [path.name for path in matches if path not in kept]
    if others:
        warn(f"Skipped, as no checkpoints: {listing(others, limit=4)}.")
    # Both files of a pair stand for one checkpoint.
    firsts = dict.fromkeys(next(iter(parts_of(path).values())) for path in kept)
    return [_checkpoint_at(path, matched=True) for path in firsts]


def halves(name: str) -> tuple[str, ...]:
    """Return the two files of the pair that a file would be part of, or nothing."""
    if not (is_weights(name) and _HALF.search(name)):
        return ()
    return _HALF.sub("encoder", name), _HALF.sub("contextualizer", name)


def files_of(name: str, names: Collection[str]) -> tuple[str, ...]:
    """Return the files among ``names`` that make one checkpoint with this one."""
    pair = halves(name)
    return pair if pair and all(half in names for half in pair) else (name,)


def parts_of(path: Path) -> dict[str, Path]:
    """Return a checkpoint's files, each by the prefix that its tensors get."""
    pair = [path.with_name(name) for name in halves(path.name)]
    if pair and all(half.is_file() for half in pair):
        return dict(zip(("encoder.", "contextualizer."), pair, strict=True))
    return {"": path}


def config_of(name: str) -> str | None:
    """Return the path of the file that would state these weights' arguments, if any would."""
    folder, slash, file = name.rpartition("/")
    return folder + slash + _CONFIGS[file] if file in _CONFIGS else None


def config_beside(file: Path) -> Path | None:
    """Return the file that states these weights' arguments, if there is one."""
    name = config_of(file.name)
    return file.with_name(name) if name and file.with_name(name).is_file() else None


def check_count(source: str, count: int) -> None:
    """Refuse a glob that matches more than a benchmark can hold, before anything is hashed."""
    if count > MAX_CHECKPOINTS:
        raise InputError(
            f"{source} matches {count:,} files, over the limit of {MAX_CHECKPOINTS}. Narrow it."
        )


def is_weights(name: str) -> bool:
    """Whether a file is named as weights are."""
    return name.lower().endswith(SUFFIXES)


def stem(name: str, *, paired: bool = False) -> str:
    """Return a file's name without the ending of weights, or that of its pair."""
    name = name.rpartition(".")[0] if is_weights(name) else name
    return _HALF.sub("model", name).removesuffix(".0") if paired else name


def weights_among(names: Collection[str], folder: str) -> str:
    """Choose a folder's weights among the relative paths of all its files."""
    usual = [name for name in USUAL_FILES if name in names]
    if usual:
        return usual[0]
    if any(f"{name}.index.json" in names for name in USUAL_FILES):
        raise InputError(
            f"The weights in {folder} are in shards. Save them as one file, with a larger "
            "max_shard_size."
        )
    every = [name for name in names if is_weights(name)]
    safe = [name for name in every if name.lower().endswith(".safetensors")]
    plain = [name for name in every if not name.lower().endswith(".pt2")]
    candidates = sorted({files_of(name, names)[0] for name in safe or plain or every})
    if not candidates:
        raise InputError(f"{folder} has no file that ends in {listing(SUFFIXES)}. Check the path.")
    if len(candidates) > 1:
        raise InputError(
            f"{folder} holds several checkpoints: {listing(candidates, limit=4)}. Name one, or all "
            f"with a glob such as '{folder}/*'."
        )
    return candidates[0]


def needed_of_model(names: Collection[str]) -> list[str]:
    """Return the files to download of a model of ``mlflow.pytorch`` or of cortally, else none."""
    if not (saved_models.own_file(names) or {saved_models.DESCRIPTION, CARD} <= set(names)):
        return []
    small: tuple[str, ...] = (saved_models.DESCRIPTION, saved_models.PICKLE_MARK)
    small += (saved_models.GRAPH, saved_models.PICKLED_ARCHITECTURE)
    return [
        name
        for name in names
        if name in small
        or is_weights(name)
        or name.startswith(f"{saved_models.CODE}/")
        or name.rpartition("/")[2] in _CONFIGS.values()
    ]


def weights_in(folder: Path, source: str) -> Path:
    """Choose the weights in a folder on this machine.

    Beside a pickled model, an extra file of weights comes first, since it needs no trust.
    """
    names = _names(folder)
    own = saved_models.own_file(names)
    if saved_models.DESCRIPTION in names:
        names = [name for name in names if not name.startswith(f"{saved_models.CODE}/")]
    if CARD in names and saved_models.DESCRIPTION in names and not any(map(is_weights, names)):
        raise InputError(
            f"{source} is a fitted estimator, which has no weights that a run could start from. "
            "Name the estimator itself in `models`."
        )
    if not own:
        return folder / weights_among(names, source)
    extras = sorted(name for name in names if is_weights(name) and name != own)
    if own == saved_models.ARCHIVE:
        return folder / saved_models.archive_or_copy(folder, extras, source)
    return folder / weights_among(extras or [own], source)


def content_of_checkpoint(path: Path) -> str:
    """Return the SHA-256 of a file, or one hash for both files of a pair."""
    try:
        contents = [content_of(file) for file in parts_of(path).values()]
    except OSError as error:
        raise InputError(
            f"Cannot read the checkpoint {path.name}: {error.strerror}. Check the file."
        ) from None
    return hash_json(contents) if len(contents) > 1 else contents[0]


def hashed(path: Path, origin: str) -> Checkpoint:
    """Return the checkpoint of a file as it is now."""
    content = content_of_checkpoint(path)
    fetch = partial(_unchanged, path.absolute(), content)
    run_id, datasets = saved_models.stated_pretraining(path)
    return Checkpoint(content, fetch, origin, stated_run=run_id, stated_datasets=datasets)


def _checkpoint_at(path: Path, *, matched: bool) -> FoundCheckpoint:
    file = named = path
    if path.is_dir():
        file = weights_in(path, str(path))
        named = path if (path / saved_models.DESCRIPTION).is_file() else file
    elif path.match(saved_models.ARCHIVE) or path.match(saved_models.PICKLE):
        named = saved_models.folder_of(path.absolute()) or path
    # Links are not followed: the Hub's cache, for one, links to files that are named by hash.
    whole, home = Path(os.path.normpath(named.absolute())), Path.home()
    # A home folder is named after its user.
    homes = (p for p in whole.parents if p == home or p.parent.name in ("home", "Users"))
    root = next(homes, Path(whole.anchor))
    *folders, name = whole.relative_to(root).parts
    return FoundCheckpoint(
        hashed(file, "file"),
        str(file),
        (*folders, stem(name, paired=len(parts_of(file)) > 1)),
        matched=matched,
        config=partial(config_beside, file),
        is_pickled=saved_models.is_pickled_model(file),
    )


def _names(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _unchanged(path: Path, content: str) -> Path:
    """A pretraining that is still running may overwrite its last checkpoint."""
    if content_of_checkpoint(path) != content:
        raise InputError(
            f"The checkpoint {path.name} has changed since this command began. Copy it to a name "
            "that is not written to, and run again."
        )
    return path
