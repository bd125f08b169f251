"""The flags that choose models, data and training, and their values as the library takes them."""

import argparse
from typing import TYPE_CHECKING

from cortally.base.errors import InputError
from cortally.cli.arguments import optional_path
from cortally.cli.device import add_device

if TYPE_CHECKING:
    from cortally.mlproject.options import Selection


def add_cells(parser: argparse.ArgumentParser, about_models: str) -> None:
    """Add the choice of models, and of the datasets or the suite that they are run on."""
    parser.add_argument(
        *("-m", "--model", "--models"),
        dest="models",
        nargs="+",
        action="extend",
        metavar="MODEL",
        help=f"{about_models} (default: eegnet)",
    )
    add_datasets(parser)
    parser.add_argument("--suite", help="core, full or a YAML file: its tasks and datasets")


def add_datasets(parser: argparse.ArgumentParser) -> None:
    """Add the choice of any number of datasets."""
    parser.add_argument(
        "--dataset",
        dest="datasets",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="datasets, or 'all' (default: each task's core dataset)",
    )


def add_data(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say where recordings are, and how they are split."""
    group = parser.add_argument_group("data")
    group.add_argument(
        "--data",
        type=optional_path,
        metavar="DIR",
        help="where the recordings are, or go (default: CORTALLY_DATA)",
    )
    group.add_argument(
        "--edition",
        choices=["paper"],
        help="read the recordings that NeuralBench's paper read, to compare with its scores",
    )
    group.add_argument("--folds", type=int, metavar="K", help="test every group once, in K folds")
    group.add_argument("--repeats", type=int, metavar="N", help="draw the split N times")
    group.add_argument(
        "--train-on",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="train on these other datasets, or 'all', and test on the whole chosen one",
    )


def add_weights(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say what a model starts from, and how it is adapted."""
    group = parser.add_argument_group("pretrained models")
    group.add_argument(
        "-c",
        "--checkpoint",
        dest="checkpoints",
        nargs="+",
        action="extend",
        metavar="SOURCE",
        help="start from these weights: a file, a folder, a glob, an hf://, runs:/ or models:/ "
        "URI, or 'own'. [MODEL][@FAMILY[:STEP]]=SOURCE says whose they are, and names them",
    )
    group.add_argument(
        "--pretraining-datasets",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="what those checkpoints were pretrained on, or 'none' (default: as their model was)",
    )
    group.add_argument(
        "--random-weights",
        action="store_true",
        help="start foundation models from random weights, under another name",
    )
    group.add_argument(
        "-w",
        "--adaptation",
        dest="adaptations",
        nargs="+",
        action="extend",
        metavar="PRESET",
        help="presets of 'cortally list adaptations', or 'all' (default: finetune_mean)",
    )


def add_training(parser: argparse.ArgumentParser) -> None:
    """Add the flags of commands that train."""
    add_data(parser)
    add_weights(parser)
    add_device(parser)
    group = parser.add_argument_group("training")
    group.add_argument("-f", "--force", action="store_true", help="retrain finished runs too")
    group.add_argument(
        "-d",
        "--debug",
        action="store_true",
        help="a quick trial on a few recordings, which never enters a benchmark",
    )
    group.add_argument(
        "--train-fraction",
        dest="train_fractions",
        nargs="+",
        action="extend",
        metavar="SHARE",
        help="train on this share of the training windows; several give a data-scaling curve",
    )
    group.add_argument(
        "--max-neuro-hours-per-epoch",
        type=float,
        dest="max_hours",
        metavar="H",
        help="draw at most this many hours of windows in each epoch",
    )
    group.add_argument(
        "--shuffle-labels",
        action="store_true",
        help="a control: permute the labels, so that every model should be at chance",
    )
    group.add_argument(
        "--precision",
        choices=["auto", "float32", "bfloat16"],
        help="of training steps (default: the recipe's, else auto: bfloat16 for heavy networks "
        "on a GPU)",
    )
    group.add_argument(
        "--no-fast",
        dest="fast",
        action="store_false",
        help="use braindecode's own forward passes, not their faster equals",
    )


def choices(args: argparse.Namespace) -> "Selection":
    """Return what the flags choose. A command need not have them all."""
    from cortally.mlproject.options import Selection

    given = vars(args)
    try:
        fractions = [float(text) for text in given.get("train_fractions", [])]
    except ValueError as error:
        raise InputError(f"--train-fraction takes numbers such as 0.05: {error}.") from error
    plain = ("data", "edition", "shuffle_labels", "folds", "repeats", "grid", "debug", "max_hours")
    return Selection(
        n_seeds=given.get("n_seeds", 1),
        datasets=args.datasets,
        train_on=args.train_on,
        train_fractions=fractions or [1.0],
        checkpoints=given.get("checkpoints", []),
        pretraining_datasets=given.get("pretraining_datasets", []),
        tracking_uri=given.get("tracking_uri") or None,
        adaptations=given.get("adaptations", []),
        **{name: given[name] for name in (*plain, "random_weights", "precision") if name in given},
    )
