"""The commands ``run``, ``tune``, ``score``, ``benchmark`` and ``promote`` as functions."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Union, get_args, get_origin

from cortally.base.options import Option
from cortally.base.shortages import shortages_named
from cortally.base.terminal import say
from cortally.base.validation import check_types
from cortally.workflows.dispatch import carry_out
from cortally.workflows.request import (
    BENCHMARK,
    MAPPED,
    PROMOTE,
    RUN,
    SCORE,
    TUNE,
    Form,
    Request,
    RunRows,
)

if TYPE_CHECKING:
    import pandas as pd

    from cortally.benchmark import Judgement
    from cortally.workflows.promotion import Promotion
    from cortally.workflows.tuning import TuningResult

P = ParamSpec("P")
T = TypeVar("T")


def _takes_flags_of(form: Form) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Add a keyword for each flag to a function's signature and docstring, and check its type."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        written = inspect.signature(function)
        *positional, further = written.parameters.values()
        options = [
            option
            for keyword, option in form.options.items()
            if option.flag and keyword not in written.parameters
        ]
        types = {option.keyword: _accepted_type(option) for option in options}

        @wraps(function)
        def checking(*args: P.args, **kwargs: P.kwargs) -> T:
            check_types(SimpleNamespace(__annotations__=types), kwargs)
            with shortages_named():
                return function(*args, **kwargs)

        keywords = [
            inspect.Parameter(
                option.keyword,
                inspect.Parameter.KEYWORD_ONLY,
                default=option.default,
                annotation=types[option.keyword],
            )
            for option in options
        ]
        signature = written.replace(parameters=[*positional, *keywords, further])
        checking.__signature__ = signature  # type: ignore[attr-defined]
        described = "".join(map(_described, options))
        checking.__doc__ = (inspect.getdoc(function) or "").replace(
            "**options\n", f"{described}**options\n"
        )
        return checking

    return decorate


def _accepted_type(option: Option) -> Any:
    """Return what a caller may give: text for a path, and one value for a list of them."""
    accepted: list[Any] = [type(None)] if option.default is None else []
    for kind in reversed(option.types):
        if get_origin(kind) is tuple:
            item = get_args(kind)[0] if get_args(kind)[0] in (float, str | Path) else str
            accepted = [item, Sequence[item], *accepted]  # type: ignore[valid-type]
        else:
            accepted = [str, Path, *accepted] if kind is Path else [kind, *accepted]
    return Any if Any in accepted else Union[tuple(accepted)]  # noqa: UP007


def _described(option: Option) -> str:
    assert option.flag
    flag, text = option.names[-1], option.flag.help % {"default": option.default}
    lead = f"False is ``{flag}``" if option.default is True else f"As ``{flag}``"
    return f"{option.keyword}\n{textwrap.indent(f'{lead}: {text}.', '    ')}\n"


def _result_of(request: Request) -> Any:
    """Carry out a request. Where no benchmark is made, the first run that failed raises."""
    result = carry_out(request, show_status=lambda table: say(table.to_string(index=False)))
    if not isinstance(result, RunRows):
        return result
    if result.failures:
        raise result.failures[0]
    return result.table


@_takes_flags_of(RUN)
def run(tasks: Any = (), models: Any = "eegnet", **options: Any) -> "Judgement | Any":
    """Train what is missing, then make the benchmark run, as ``cortally run`` does.

    Parameters
    ----------
    tasks : str, Path, or a list of them
        Names in the catalogue, task files, ``"all"`` or ``"demo"``.
    models : a model, a list of them, or a dict from names to them
        Whatever :func:`cortally.define_model` takes or returns. An empty list is the command's
        default, which depends on the task.
    **options
        The further options of :func:`cortally.load_df` and :meth:`cortally.Benchmark.report`.

    Returns
    -------
    Judgement
        With the ``leaderboard``, the ``verdict``, the ``benchmark`` and its ``run_id``. With
        ``dry_run`` or ``debug`` it is a DataFrame with a row for each run, with ``download`` or
        ``prepare`` it is None, and with ``detach`` it is SLURM's ``job`` and its ``log``.
    """
    return _result_of(RUN.request({"tasks": tasks, "models": models, **options}))


@_takes_flags_of(TUNE)
def tune(tasks: Any = (), models: Any = (), **options: Any) -> "TuningResult | Any":
    """Tune each model on each task, and benchmark the best settings as ``<model>+tuned``.

    The same call continues its studies, and so does one in another process at the same time.

    Parameters
    ----------
    tasks
        As for :func:`cortally.run`.
    models
        As for :func:`cortally.run`. One with nothing to tune is run as it is.
    **options
        The further options of :func:`cortally.load_df` and :meth:`cortally.Benchmark.report`.

    Returns
    -------
    TuningResult
        With the ``trials``, the ``best`` of each study, and the ``leaderboard``. With ``detach``
        it is SLURM's ``job`` and its ``log``.
    """
    return _result_of(TUNE.request({"tasks": tasks, "models": models, **options}))


@_takes_flags_of(SCORE)
def score(benchmarks: Any, candidates: Any = (), **options: Any) -> "pd.DataFrame | Any":
    """Score each candidate on each benchmark as a run, as ``cortally score`` does.

    Parameters
    ----------
    benchmarks : a benchmark, or a list of them
        An object with Brain-Score's interface, or what ``benchmarks.load_benchmark`` takes.
    candidates : a candidate, a list of them, or a dict from names to them
        Whatever the benchmarks take. The floor ``dummy`` is added where there is one.
    **options
        There are no others.

    Returns
    -------
    DataFrame
        A row for each run. With ``detach`` it is SLURM's ``job`` and its ``log``.
    """
    given = {"benchmarks": benchmarks, "candidates": candidates, **options}
    return _result_of(SCORE.request(given))


@_takes_flags_of(BENCHMARK)
def judge(**options: Any) -> "Judgement":
    """Make the benchmark run of the runs that exist, as ``cortally benchmark`` does.

    Parameters
    ----------
    **options
        The further options of :func:`cortally.load_runs` and :meth:`cortally.Benchmark.report`.
        As there, ``model="params.arch"`` is short for ``fields={"model": "params.arch"}``.

    Returns
    -------
    Judgement
        With a gate, its ``passed`` says whether the claim holds.
    """
    mapped = {name: options.pop(name) for name in MAPPED if name in options and name != "metric"}
    if mapped:
        options["fields"] = options.get("fields", {}) | mapped
    judgement: Judgement = _result_of(BENCHMARK.request(options))
    return judgement


@_takes_flags_of(PROMOTE)
def promote(name: str, tasks: Any = (), models: Any = (), **options: Any) -> "Promotion | Any":
    """Make a version the champion if it passes the gate, as ``cortally promote`` does.

    Parameters
    ----------
    name : str
        A registered model.
    tasks
        As for :func:`cortally.run`.
    models : a model, optional
        The one that the versions' weights are loaded into. Without it, they run by themselves.
    **options
        The further options of :func:`cortally.load_df` and :meth:`cortally.Benchmark.report`.

    Returns
    -------
    Promotion
        Its ``is_champion`` is False if the gate failed. With ``dry_run`` it is a DataFrame with a
        row for each run, unless the version is the champion already.
    """
    return _result_of(PROMOTE.request({"name": name, "tasks": tasks, "models": models, **options}))
