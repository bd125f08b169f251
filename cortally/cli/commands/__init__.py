"""The commands, by subject. A ``register`` function adds a parser and the function to call."""

from cortally.cli.commands import (
    catalog,
    checking,
    ibl,
    init,
    judging,
    running,
    runs,
    server,
    tables,
    upgrade,
)

# In the order of ``cortally --help``.
REGISTRATIONS = (
    running.register_demo,
    init.register,
    running.register,
    checking.register_check,
    checking.register_check_model,
    judging.register_benchmark,
    judging.register_plan,
    judging.register_diff,
    runs.register_rescore,
    runs.register_runs,
    runs.register_import,
    tables.register,
    ibl.register,
    catalog.register,
    server.register,
    upgrade.register,
)
