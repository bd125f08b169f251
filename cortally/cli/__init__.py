"""The ``cortally`` program. Parsing imports no heavy library; each command loads its own."""

from cortally.cli.program import main

__all__ = ["main"]
