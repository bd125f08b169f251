"""One module for each command. Its ``register`` adds the parser and the function to call."""

from cortally.cli.commands import (
    benchmark,
    catalog,
    check,
    check_model,
    demo,
    diff,
    ibl,
    importing,
    init,
    plan,
    rescore,
    run,
    runs,
    score,
    server,
    tables,
    train,
    tune,
    upgrade,
)

COMMANDS = (
    *(demo, init, run, train, tune, score, check, check_model),
    *(benchmark, plan, diff, rescore, runs, importing, tables, ibl, catalog, server, upgrade),
)
