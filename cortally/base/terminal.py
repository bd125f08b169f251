"""Progress on standard error. Names are printed as they are, never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from cortally.base.keywords import for_terminal

_console = Console(stderr=True, markup=False, highlight=False, emoji=False)
_display: ContextVar[Progress | None] = ContextVar("display", default=None)
_lines: ContextVar[list[str] | None] = ContextVar("lines", default=None)


def say(message: str) -> None:
    """Print one line of progress, or add it to the lines that are being collected."""
    if (lines := _lines.get()) is None:
        _console.print(for_terminal(message), soft_wrap=True)
    else:
        lines.append(message)


@contextmanager
def collect_lines() -> Iterator[list[str]]:
    """Gather what the block says, for another process to print."""
    lines: list[str] = []
    token = _lines.set(lines)
    try:
        yield lines
    finally:
        _lines.reset(token)


@contextmanager
def progress_bar(
    description: str, total: int, status: object = ""
) -> Iterator[Callable[..., None]]:
    """Show a bar on a terminal, and yield ``advance(status=None)`` to move it one step.

    The status is turned into text at every refresh. A bar within another joins its display.
    """
    with _live_display() as display:
        bar = display.add_task(description, total=total, status=status)

        def advance(new_status: str | None = None) -> None:
            display.update(bar, advance=1, status=new_status or status)

        try:
            yield advance
        finally:
            display.remove_task(bar)


@contextmanager
def _live_display() -> Iterator[Progress]:
    if shown := _display.get():
        yield shown
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=_console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not _console.is_terminal,
    ) as display:
        token = _display.set(display)
        try:
            yield display
        finally:
            _display.reset(token)
