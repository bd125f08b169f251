"""Sphinx's settings. `make docs` builds the manual."""

import argparse

from pygments.lexers import TextLexer
from sphinx.application import Sphinx

import cortally
from cortally.cli.program import make_parser

project, release = "cortally", cortally.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxarg.ext"]
html_theme = "furo"
highlight_language = "text"
html_show_copyright = False
myst_heading_anchors = 3
smartquotes = False  # They would turn the two hyphens of a flag into a dash.
napoleon_use_ivar = True
autodoc_member_order = "groupwise"
python_maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"


def command_line() -> argparse.ArgumentParser:
    """Return the parser that cli.md describes."""
    return make_parser()[0]


def setup(app: Sphinx) -> None:
    """Pygments has no lexer for CSV."""
    app.add_lexer("csv", TextLexer)
