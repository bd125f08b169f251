"""Without an extra, only what needs it fails, and the error names the extra."""

import ast
import shutil
import sys
from pathlib import Path

import pytest

import cortally
from cortally import InputError
from cortally.base.imports import require
from cortally.catalog.labels import Embedding
from cortally.mlproject.ceilinged.features import Stimuli, as_features
from cortally.mlproject.data.embeddings import embed
from cortally.mlproject.data.events import Stimulus

OPTIONAL = {
    *("pyntbci", "av", "soundfile", "spacy", "timm", "torchvision", "transformers", "moabb"),
    *("neuralfetch", "neuralset", "bids", "python_calamine", "dask_jobqueue"),
    *("flask_wtf", "gunicorn", "psycopg"),
}
THIS = Path(__file__)


def remove(monkeypatch, package):
    for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
        monkeypatch.setitem(sys.modules, name, None)


def test_only_the_server_imports_an_extra_at_the_top_of_a_file():
    root, found = Path(cortally.__file__).parent, set()
    for path in root.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) else []
            if OPTIONAL & {name.partition(".")[0] for name in names}:
                found.add(path.relative_to(root).parts[0])
    assert found == {"server"}


@pytest.mark.parametrize(
    ("package", "extra", "line"),
    [
        ("pyntbci", "demo", "train -m ridge --task demo/cvep --dataset sub-01"),
        ("moabb", "moabb", "train -m ridge --task eeg/cvep --data recordings"),
        ("neuralfetch", "neuralfetch", "train -m ridge --task eeg/emotion --data recordings"),
        ("flask_wtf", "server", "server status --dir recordings"),
    ],
)
def test_a_command_names_the_extra(lab, monkeypatch, package, extra, line):
    remove(monkeypatch, package)
    newer = ["Python 3.12 or later"] * (extra == "neuralfetch" and sys.version_info < (3, 12))

    printed = lab.cortally(line)

    status = 1 if extra == "server" else 2
    printed.refused(package, f"pip install 'cortally[{extra}]'", *newer, status=status)
    assert not (lab.folder / "recordings").exists()


def encode(encoder, model):
    embed(Embedding(encoder=encoder, model=model), [Stimulus("a", THIS)], THIS.parent)


def score(candidate):
    as_features(candidate).identity(Stimuli(("a",), "image", [THIS]))


def submit():
    from cortally.mlproject.cluster.slurm import need_slurm

    need_slurm()


def study():
    from cortally.mlproject.tuning.storage import open_storage, storage_url

    with open_storage(storage_url("postgresql://127.0.0.1:1/studies", "")):
        pass


@pytest.mark.parametrize(
    ("package", "extra", "use"),
    [
        ("transformers", "encoders", lambda: encode("text", "./")),
        ("spacy", "encoders", lambda: encode("word", "no_such_vectors")),
        ("soundfile", "encoders", lambda: encode("audio", "./")),
        ("av", "encoders", lambda: encode("video", "./")),
        ("timm", "encoders", lambda: score("timm:resnet18")),
        ("dask_jobqueue", "slurm", submit),
        ("psycopg", "server", study),
    ],
)
def test_a_function_names_the_extra(monkeypatch, package, extra, use):
    monkeypatch.setattr(shutil, "which", lambda name, **_: name if name[0] == "s" else None)
    remove(monkeypatch, package)
    with pytest.raises(InputError, match=rf"needs {package}, .*'cortally\[{extra}\]'") as raised:
        use()
    assert "broken" not in str(raised.value)


def test_a_broken_package_is_not_taken_for_an_absent_one(tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("import its_absent_part")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"half_installed is broken .*its_absent_part.*\[demo\]"):
        require("half_installed", "demo", "This")
