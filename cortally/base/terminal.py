"""Progress on standard error. Names are printed as they are, never read as markup."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    """Print one line of progress."""
    _console.print(message, soft_wrap=True)


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[..., None]]:
    """Show a bar on a terminal, and yield ``advance(status="")`` to move it one step."""
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=_console,
        transient=True,
        redirect_stdout=False,
        disable=not _console.is_terminal,
    ) as progress:
        bar = progress.add_task(description, total=total, status="")

        def advance(status: str = "") -> None:
            progress.update(bar, advance=1, status=status)

        yield advance
