"""Reads the blocks of code in the README and the manual."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]


@dataclass
class Block:
    language: str
    code: str
    place: str
    shown: str | None
    """The ``text`` block that follows at once, which is what this one prints."""

    @property
    def file_name(self):
        """A block that the reader saves begins with its name, as a comment."""
        found = re.match(r"# (\w+\.(?:py|yaml))\n", self.code)
        return found and found[1]

    def commands(self, *, runnable=False):
        """Return the words of each command of a shell block."""
        found = []
        for line in self.code.replace("\\\n", " ").splitlines():
            if runnable and re.search(r"\s# needs ", line):
                continue
            lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
            lexer.whitespace_split = True
            found.append([])
            for word in lexer:
                if word in (";", "&", "&&", "|", "||"):
                    found.append([])
                elif found[-1] or not re.fullmatch(r"do|\w+=.*", word):
                    found[-1].append(word)
        return [words for words in found if words]


def pattern(shown):
    """Spacing is free. … is one word, or on a line of its own anything."""
    words = [
        ".*" if line == "…" else r"\S+" if word == "…" else re.escape(word)
        for line in shown.splitlines()
        for word in line.split()
    ]
    return " ".join(words)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [
        Block(
            token.info,
            token.content,
            f"{name_of(page)}:{token.map[0] + 1}",
            after.content if after and after.info == "text" else None,
        )
        for token, after in zip(tokens, [*tokens[1:], None], strict=True)
        if token.type == "fence"
    ]


def inline_code(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [c.content for token in tokens for c in token.children or [] if c.type == "code_inline"]


def pages_that_run():
    """The manual's own list, so that it cannot promise more than the tests do."""
    section = (DOCS / "limits.md").read_text(encoding="utf-8").split("## The examples in these")[1]
    return [DOCS / name for name in re.findall(r"\]\((.+?\.md)\)", section)]
