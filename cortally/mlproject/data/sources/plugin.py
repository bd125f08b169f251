"""A source that an installed package adds: a reader with a name, and with checked keys."""

from functools import partial
from pathlib import Path

from cortally.catalog import DataSpec
from cortally.catalog.plugins import origin
from cortally.catalog.sources import PluginSource
from cortally.mlproject.data.recording import Found
from cortally.mlproject.data.sources.folders import root_folder
from cortally.mlproject.data.sources.reader import call_reader, reader_identity


def find(source: PluginSource, spec: DataSpec, data: Path | None) -> Found:
    """Call the plugin. Its package's version counts too, since that covers more than its code."""
    reader, keywords = source.load()
    package = origin("source", source.name)
    name = f"The source {source.name!r} of the package {package}"
    return call_reader(
        partial(reader, **keywords),
        root_folder(source.root, spec, data).absolute(),
        [*reader_identity(reader, source.arguments, name, spec), package],
        name=name,
        remedy="Correct its keys, or `data`.",
    )
