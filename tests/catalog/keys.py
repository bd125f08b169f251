"""The catalogue's keys and every default. ``python -m tests.catalog.keys`` records them."""

import inspect
import json
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from pydantic_core import to_jsonable_python

from cortally.base.hashing import hash_json
from cortally.catalog import list_models, list_tasks, read_model, read_task
from cortally.catalog.benchmark import BenchmarkData
from cortally.catalog.fixes import hashed_fixes
from cortally.catalog.lookup import list_benchmarks, read_benchmark
from cortally.catalog.pretrained import PRESETS
from cortally.catalog.settings import Spec
from cortally.catalog.sources import BUILT_IN_SOURCES
from cortally.mlproject.data.audit import audited_splits
from cortally.mlproject.training import TrainingJob
from cortally.mlproject.tuning.study import plan_studies

RECORD = Path(__file__).with_suffix(".json")
PIPELINES = ["cospectra_log_lr", "cov_ts_lr", "cov_ts_ridge", "xdawn_ts_lr"]


def catalogue_keys():
    """Models have real keys, on simulated data. The others have all that needs no recordings."""
    models = [read_model(name) for name in (*list_models(), *PIPELINES)]
    problem = read_task("demo/simulated").problems()[0]
    (inventory,) = audited_splits(problem, None)
    keys = {f"model {m.name}": TrainingJob(inventory, problem.setup(m), 33).key for m in models}
    logistic = TrainingJob(inventory, problem.setup(read_model("logistic")), 33)
    keys["study logistic"] = plan_studies([logistic], sampler_seed=0, prune=True)[0].key
    keys |= {f"adaptation {name}": hash_json(way.identity()) for name, way in PRESETS.items()}
    usual = [read_model(name) for name in ("eegnet", "handcrafted", "dummy")]
    for task in map(read_task, list_tasks()):
        for problem in task.problems(list(task.spec.datasets)):
            setups = [problem.setup(model) for model in usual]
            parts = [problem.definition, *(setup.config for setup in setups)]
            fixes = [fix.name for fix in hashed_fixes(map(problem.config, setups))]
            keys[f"task {task.spec.name} {problem.dataset_name}"] = hash_json([*parts, *fixes])
    for name in list_benchmarks():
        spec, _ = read_benchmark(name)
        datasets = [BenchmarkData(spec, dataset) for dataset in spec.datasets]
        parts = [spec.identity(exclude={"description", "bibtex", "parent", "datasets"})]
        parts += [recorded_definition(dataset) for dataset in datasets]
        fixes = [fix.name for fix in hashed_fixes(dataset.config() for dataset in datasets)]
        keys[f"benchmark {name}"] = hash_json([*parts, *fixes])
    return {name: key[:16] for name, key in keys.items()}


def recorded_definition(data):
    """Hash a benchmark's dataset in the layout of the record, which is that of a retrieval task."""
    measured = data.dataset.measured()
    encoder = "image" if data.stimulus_kind == "file" else "text"
    measured["labels"]["embedding"] = {"encoder": encoder, "model": "none"}
    return hash_json(
        {
            "version": str(data.benchmark.version),
            "modality": data.modality,
            "objective": "retrieval",
            "data": [[measured, data.window.identity()]],
            "split": data.split.identity(),
            "shuffle_labels": False,
        }
    )


def spec_defaults(spec=Spec):
    """Return each default under the class that declares it."""
    defaults = {}
    for reference in BUILT_IN_SOURCES.values():
        resolve_name(reference)  # A source's class may lie in a module that nothing has imported.
    if spec.__module__.startswith(("cortally.catalog", "cortally.mlproject.data.sources")):
        for name in inspect.get_annotations(spec).keys() & spec.model_fields.keys():
            field = spec.model_fields[name]
            if not field.is_required():
                value = field.get_default(call_default_factory=True)
                if isinstance(value, Spec):
                    value = value.model_dump(exclude_unset=True)
                defaults[f"{spec.__name__}.{name}"] = value
    for child in spec.__subclasses__():
        defaults |= spec_defaults(child)
    return to_jsonable_python(defaults)


def factory_defaults():
    """Return the default arguments of cortally's own models, which no key holds."""
    defaults = {}
    for model in map(read_model, list_models()):
        module, _, name = model.factory.partition(":")
        if module.startswith("cortally."):
            parameters = inspect.signature(getattr(import_module(module), name)).parameters
            defaults |= {
                f"{name}.{key}": parameter.default
                for key, parameter in parameters.items()
                if parameter.default is not parameter.empty
            }
    return to_jsonable_python(defaults)


if __name__ == "__main__":
    first = json.loads(RECORD.read_text())["defaults"] if RECORD.exists() else {}
    record = {"keys": catalogue_keys(), "defaults": spec_defaults() | factory_defaults() | first}
    RECORD.write_text(json.dumps(record, indent=1, sort_keys=True) + "\n")
