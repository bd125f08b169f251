"""A source that an installed package adds: a reader with a name, and with checked keys."""

from functools import partial
from pathlib import Path

from cortally.catalog import DataSpec
from cortally.catalog.plugins import origin, package_hashes
from cortally.catalog.sources import PluginSource
from cortally.mlproject.data.recording import Found
from cortally.mlproject.data.sources.folders import root_folder
from cortally.mlproject.data.sources.reader import call_reader, reader_identity


def find(source: PluginSource, spec: DataSpec, data: Path | None) -> Found:
    """Call the plugin. Its whole package counts, as well as its code."""
    reader, keywords = source.load()
    name = f"The source {source.name!r} of the package {origin('source', source.name)}"
    identity = reader_identity(reader, source.arguments, name, spec)
    return call_reader(
        partial(reader, **keywords),
        root_folder(source.root, spec, data).absolute(),
        [*identity, *package_hashes("source", source.name)],
        name=name,
        remedy="Correct its keys, or `data`.",
    )
