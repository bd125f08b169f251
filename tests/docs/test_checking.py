"""Checks every block of the README and the manual against the code, without running it."""

import ast
import inspect
import pkgutil
import re
import subprocess
import tomllib

import pytest

import cortally
from cortally.catalog import is_file_name, read_task
from cortally.catalog.benchmark import BenchmarkSpec
from cortally.catalog.dataset import DatasetSpec
from cortally.catalog.lookup import is_reference
from cortally.catalog.model import ModelFile, ModelOverrides
from cortally.catalog.task import TaskSpec
from cortally.catalog.yaml_files import read_spec, top_keys
from cortally.cli.commands.running import sweep_request
from cortally.cli.program import make_parser
from cortally.mlproject.cluster.resources import SlurmSpec
from cortally.mlproject.selection import spelled_out
from tests.docs.pages import PAGES, ROOT, Block, blocks, inline_code, name_of

PARSER = make_parser()[0]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
# The first of these keys that a YAML block has says what it is.
SPECS = {
    "kind": BenchmarkSpec,
    "datasets": TaskSpec,
    "source": DatasetSpec,
    "factory": ModelFile,
    "search": ModelOverrides,
    "jobs": SlurmSpec,
}


def check_cortally(words):
    try:
        args = PARSER.parse_args(words)
    except SystemExit as stop:
        assert stop.code == 0, f"cortally refuses {words}"  # noqa: PT017
        return
    if args.command not in ("run", "eeg", "meg", "fmri", "tune"):
        return
    args.slurm = None  # Its file need not exist.
    selection = spelled_out(sweep_request(args).selection)
    for task in selection.tasks:
        if task.startswith("examples/"):
            read_task(ROOT / task)
        elif not is_file_name(task):
            assert set(selection.datasets) <= {"all", *read_task(task).spec.datasets}
    for model in args.models or []:
        if not (model.startswith("all") or is_reference(model) or is_file_name(model)):
            cortally.define_model(model)


def check_sh(block, folder):
    subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)
    for words in block.commands():
        match words:
            case ["cortally", *rest] | ["python", "-m", "cortally", *rest]:
                check_cortally(rest)
            case ["python", script, *_] if script.endswith(".py"):
                assert any((home / script).is_file() for home in (ROOT, *ROOT.glob("examples/*/")))
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for names in re.findall(r"""["'](?:cortally|\.)\[([\w,]+)\]""", block.code):
        assert set(names.split(",")) <= EXTRAS.keys()


def named(node, known):
    """Return the part of cortally that an expression names, or None."""
    if isinstance(node, ast.Name):
        return known.get(node.id)
    if isinstance(node, ast.Attribute) and (owner := named(node.value, known)):
        return getattr(owner, node.attr)
    return None


def check_python(block, folder):
    tree = ast.parse(block.code)
    compile(tree, block.place, "exec")
    known = {"cortally": cortally}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cortally"):
            for each in node.names:
                known[each.asname or each.name] = pkgutil.resolve_name(f"{node.module}.{each.name}")
    for node in ast.walk(tree):
        named(node, known)
        if isinstance(node, ast.Call) and (function := named(node.func, known)):
            signature, keywords = inspect.signature(function), {k.arg: k for k in node.keywords}
            unpacked = keywords.pop(None, None)
            (signature.bind_partial if unpacked else signature.bind)(*node.args, **keywords)


def check_yaml(block, folder):
    path = folder / "block.yaml"
    path.write_text(block.code, encoding="utf-8")
    key = next(key for key in SPECS if key in top_keys(path))
    rest = {"source": {"labels": {"events": ["a", "b"]}}, "search": {}, "jobs": {}}
    read_spec(path, SPECS[key], defaults=rest.get(key, {"name": "block"}))


def check_csv(block, folder):
    (folder / "block.csv").write_text(block.code, encoding="utf-8")
    assert len(cortally.load_csv(folder / "block.csv").table)


CHECKS = {
    "sh": check_sh,
    "python": check_python,
    "yaml": check_yaml,
    "csv": check_csv,
    "toml": lambda block, folder: tomllib.loads(block.code),
}
ALL = [block for page in PAGES for block in blocks(page)]


@pytest.mark.parametrize("block", [b for b in ALL if b.language in CHECKS], ids=lambda b: b.place)
def test_a_block_fits_the_code(block, tmp_path):
    CHECKS[block.language](block, tmp_path)


def test_no_block_escapes_under_another_language():
    unchecked = {"", "text", "{eval-rst}", "{include}", "{toctree}"}
    assert not [b.place for b in ALL if b.language.split(" ")[0] not in {*CHECKS, *unchecked}]


@pytest.mark.parametrize(
    ("language", "code", "error"),
    [
        ("sh", "cortally runs && X=1 cortally benchmark --no-such-flag", AssertionError),
        ("sh", "cortally eeg p3 \\\n -m eegnot", cortally.InputError),
        ("sh", "cortally eeg p3 --dataset nobody", AssertionError),
        ("sh", "pip install 'cortally[nothing]'", AssertionError),
        ("python", "cortally.load_nothing()", AttributeError),
        ("python", "cortally.load_scores(run=1)", TypeError),
        ("yaml", "source: {patern: a.edf}", cortally.InputError),
    ],
)
def test_a_wrong_block_is_found(language, code, error, tmp_path):
    with pytest.raises(error):
        CHECKS[language](Block(language, code, "here", None), tmp_path)


@pytest.mark.quick
def test_the_commands_flags_and_methods_in_the_text_exist():
    commands = PARSER._subparsers._group_actions[0].choices
    wrong = []
    for page in PAGES:
        for text in inline_code(page):
            if found := re.match(r"cortally ([a-z-]+)(?: |$)(.*)", text):
                flags = set(re.findall(r"(?<!\S)--?[a-z][\w-]*", found[2]))
                parser = PARSER if found[1].startswith("-") else commands.get(found[1])
                right = parser and (
                    found[1] == "server" or flags <= {*parser._option_string_actions}
                )
            elif found := re.match(r"(cortally|bench)\.(\w+)\(", text):
                right = hasattr(cortally.Benchmark if found[1] == "bench" else cortally, found[2])
            else:
                continue
            wrong += [] if right else [f"{name_of(page)}: {text}"]
    assert not wrong
