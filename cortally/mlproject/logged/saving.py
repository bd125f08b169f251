"""Writes a fit as an MLflow model, and tries the result before it is stored."""

import platform
import shutil
from contextlib import chdir, suppress
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

import numpy as np
import yaml
from mlflow.models import Model, ModelSignature
from mlflow.pyfunc import add_to_model
from mlflow.types import ParamSchema, ParamSpec, Schema, TensorSpec

from cortally.base.errors import InputError, TrainingError, describe
from cortally.base.notes import warn
from cortally.base.version import VERSION
from cortally.catalog.own.importing import imported_files
from cortally.mlproject.data.windows import Windows
from cortally.mlproject.logged.card import CODE, Card
from cortally.mlproject.logged.model import LoggedModel, file_format
from cortally.mlproject.models import Fit
from cortally.mlproject.models.fit import Targets
from cortally.mlproject.training import TrainingJob

_LOADER = "cortally.mlproject.logged"
_FOR_ALL = "mlflow mne numpy scipy"
_FOR_ESTIMATORS = "pyriemann scikit-learn skops"
_FOR_NETWORKS = "braindecode peft safetensors torch torchaudio"
_KNOWN_PACKAGES = {"cortally", "braindecode", "numpy", "pyriemann", "scipy", "sklearn", "torch"}
_N_TRIED = 8


def save_model(job: TrainingJob, windows: Windows, fit: Fit, folder: Path) -> None:
    """Fill an empty folder.

    MLflow's own ``save_model`` would copy the current folder's ``pyproject.toml`` and lock file.
    """
    card = Card.of(job, Targets.of(windows))
    own = job.setup.spec.own
    if own and own.imported_from:
        _copy_code(own.imported_from, folder / CODE)
    try:
        if own and hasattr(own.target, "save_architecture"):  # It was stored whole, in MLflow.
            own.target.save_architecture(folder)
        card.types = file_format(job.setup.spec).write(fit.model, folder)
        card.write(folder)
        model = _read_elsewhere(folder.absolute(), job.setup.name)
        again = model.predict_at_any_scale(windows.take(fit.test.example[:_N_TRIED]))
        with suppress(ValueError, ArithmeticError, TrainingError):  # It may not take noise.
            trial = model.on_noise()
            card.trial = trial if model.gives(trial) else None
        card.write(folder)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # A user's model can raise anything.
        raise InputError(
            f"{job.setup.name} cannot be saved and loaded again, so run it without "
            f"`log_model=True`. {describe(error)}"
        ) from error
    stored = np.asarray(fit.test.y_score[:_N_TRIED])
    if np.abs(again - stored).max() > 1e-3 * np.abs(stored).max():
        warn(
            f"The logged model of {job.setup.name} does not give the run's predictions again. It "
            "draws random numbers, depends on its batch, or keeps something outside its state."
        )
    if fit.test.y_pred is not None:
        warn(
            f"{job.setup.name} does not always predict what it scores highest. Its logged model "
            "gives the scores, and with params={'decide': True} what it predicts."
        )
    _write_environment(card, folder)
    _describe(job, card, folder).save(folder / "MLmodel")


def _copy_code(home: Path, folder: Path) -> None:
    for file in imported_files(home):
        copy = folder / file.relative_to(home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _read_elsewhere(folder: Path, name: str) -> LoggedModel:
    try:
        with chdir(folder):
            return LoggedModel.read(folder)
    except Exception as error:
        model = LoggedModel.read(folder)
        warn(
            f"The logged model of {name} loads only from the current folder, since it reads a file "
            f"there. {describe(error).rstrip('.')}. Keep that file wherever it is loaded."
        )
        return model


def _describe(job: TrainingJob, card: Card, folder: Path) -> Model:
    layout = card.layout
    windows = TensorSpec(np.dtype(np.float32), (-1, len(layout.channels), layout.n_times))
    scores = TensorSpec(np.dtype(np.float64), (-1, layout.n_outputs))
    params = ParamSchema([ParamSpec("decide", "boolean", False)])
    model = Model(
        signature=ModelSignature(Schema([windows]), Schema([scores]), params),
        model_size_bytes=sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()),
        metadata={
            "model": job.setup.name,
            "task": job.problem.task.name,
            "dataset": job.problem.dataset_name,
            "objective": layout.objective,
            "sfreq": float(layout.sfreq),
            "classes": list(card.classes),
            **({} if card.modality == "fmri" else {"channels": list(layout.channels)}),
        },
    )
    code = CODE if (folder / CODE).is_dir() else None
    return add_to_model(
        model, _LOADER, code=code, conda_env="conda.yaml", python_env="python_env.yaml"
    )


def _write_environment(card: Card, folder: Path) -> None:
    python, pins = platform.python_version(), _requirements(card)
    files = {
        "requirements.txt": "".join(f"{pin}\n" for pin in pins),
        "python_env.yaml": yaml.safe_dump(
            {
                "python": python,
                "build_dependencies": ["pip", "setuptools", "wheel"],
                "dependencies": ["-r requirements.txt"],
            }
        ),
        "conda.yaml": yaml.safe_dump(
            {
                "name": "cortally-model",
                "channels": ["conda-forge"],
                "dependencies": [f"python={python}", "pip", {"pip": pins}],
            }
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def _requirements(card: Card) -> list[str]:
    spec = card.setup.spec
    names = {*_FOR_ALL.split()}
    names |= {*(_FOR_ESTIMATORS if spec.kind == "estimator" else _FOR_NETWORKS).split()}
    used = {name.replace(":", ".").partition(".")[0] for name in (spec.factory, *card.types)}
    others = used - _KNOWN_PACKAGES - {"builtins"}
    if others:
        providers = packages_distributions()
        names |= {name for package in others for name in providers.get(package, ())}
    pins = [f"cortally=={VERSION}"]
    for name in sorted(names):
        with suppress(PackageNotFoundError):
            # A build's own suffix, as +cpu, is on no public index.
            pins.append(f"{name}=={version(name).partition('+')[0]}")
    return pins
