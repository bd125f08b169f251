"""One module for each command. Its ``register`` adds the parser and the function to call."""

from cortally.cli.commands import (
    benchmark,
    catalog,
    check,
    demo,
    importing,
    run,
    runs,
    tables,
    train,
)

COMMANDS = (demo, run, train, benchmark, runs, importing, tables, catalog, check)
