"""The flag ``--log-model``."""

import argparse

_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def add_log_model(parser: argparse.ArgumentParser) -> None:
    """Add the flag. It may have a value, since ``mlflow run`` gives every flag one."""
    parser.add_argument(
        "--log-model",
        nargs="?",
        type=_answer,
        const=True,
        default=False,
        metavar="true|false",
        help="store each trained model as an MLflow model, with its preprocessing",
    )


def _answer(text: str) -> bool:
    if text and text.lower() not in _ANSWERS:
        raise argparse.ArgumentTypeError(
            f"takes true, false or no value; got {text!r}. Put tasks before it."
        )
    return _ANSWERS.get(text.lower(), False)
