"""One module for each command. Its ``register`` adds the parser and the function to call."""

from cortally.cli.commands import (
    benchmark,
    catalog,
    check,
    check_model,
    diff,
    ibl,
    importing,
    init,
    plan,
    rescore,
    running,
    runs,
    server,
    tables,
    upgrade,
)

REGISTRATIONS = (
    running.register_demo,
    init.register,
    running.register,
    *(module.register for module in (check, check_model, benchmark, plan, diff, rescore, runs)),
    *(module.register for module in (importing, tables, ibl, catalog, server, upgrade)),
)
